"""The processes in which SymPy runs, so that it can be killed when it hangs.

A job has a process to itself, so killing it harms no other thread's job. A process is reused once
its job has ended. It ends as soon as its input closes, however this process ends, and it needs no
``__main__`` guard and no fork, so it works in notebooks.
"""

from __future__ import annotations

import atexit
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from threading import RLock, Thread
from typing import Any

from symloss.kernel.errors import SymlossError

_MAX_IDLE = 4  # processes that are kept for later jobs
_SERVER = os.path.join(os.path.dirname(__file__), "worker_main.py")


class WorkerFailed(SymlossError):
    """The job ran out of time, raised an exception, or lost its process."""


class Process:
    """A Python process that runs one job at a time."""

    def __init__(self) -> None:
        paths = [os.fspath(entry) for entry in sys.path if entry]  # not the current folder
        with _LOCK:
            self._child = subprocess.Popen(
                [sys.executable, "-P", _SERVER, *paths],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # so that Ctrl-C in a terminal does not reach it
            )
            self._requests: Any = self._child.stdin
            self._replies: Any = self._child.stdout
            _started.add(self)

    def is_running(self) -> bool:
        return self._child.poll() is None

    def send(self, request: bytes) -> None:
        with suppress(OSError, ValueError):  # it has ended, which ``receive`` reports
            pickle.dump(request, self._requests)
            self._requests.flush()

    def receive(self, seconds: float | None) -> bytes:
        """The reply to the last request."""
        replies: list[bytes] = []

        def read() -> None:
            with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
                replies.append(pickle.load(self._replies))

        # A thread is the one way to read a pipe with a time limit on every system. Past the limit
        # it still gets a moment, to read a reply that is already there.
        reader = Thread(target=read, daemon=True)
        reader.start()
        reader.join(None if seconds is None else max(seconds, 0.02))
        if reader.is_alive():
            raise WorkerFailed("SymPy ran out of time")
        if not replies:
            raise WorkerFailed("SymPy's process ended")
        return replies[0]

    def kill(self) -> None:
        self._child.kill()

    def stop(self) -> None:
        self.kill()
        self._child.wait()
        with _LOCK:
            with suppress(OSError):  # a request may be left unsent
                self._requests.close()
            self._replies.close()
            _started.discard(self)

    def disown(self) -> None:
        """Let go of it in a forked child, without a word to it. It belongs to the parent."""
        self._requests.raw.close()
        self._replies.raw.close()
        self._child.returncode = 0  # so that no signal is ever sent to it from here


_LOCK = RLock()
_started: set[Process] = set()
_idle: list[Process] = []


def _take() -> Process:
    with _LOCK:
        while _idle:
            process = _idle.pop()
            if process.is_running():
                return process
            process.stop()
        return Process()


def _put_back(process: Process) -> None:
    with _LOCK:
        if len(_idle) < _MAX_IDLE:
            _idle.append(process)
        else:
            process.stop()


def warm_up() -> None:
    """Have a worker import SymPy while this process is busy with its own imports."""
    process = _take()
    process.send(pickle.dumps(("importlib:import_module", ("sympy",), False)))
    _put_back(process)


def interrupt() -> None:
    """Kill every worker, so that each job fails at once. A signal handler may call this."""
    for process in list(_started):
        process.kill()


class Job:
    """A call of ``"module:function"`` in a worker, or in the ``process`` given. It starts at once.

    Leaving a ``with`` block kills the process if the call's result has not been collected.
    """

    def __init__(self, function: str, *args: object, process: Process | None = None) -> None:
        request = pickle.dumps((function, args, True))
        self._borrowed = process is None
        self._process = process or _take()
        self._finished = False
        self._process.send(request)

    def result(self, seconds: float | None) -> Any:
        """The call's value. Past the time limit, the process is killed."""
        with self:
            reply = self._process.receive(seconds)
            self._finished = True
        if self._borrowed:
            _put_back(self._process)
        value, error = pickle.loads(reply)
        if error is not None:
            raise WorkerFailed(f"SymPy failed: {error}")
        return value

    def cancel(self) -> None:
        if not self._finished:
            self._finished = True
            self._process.stop()

    def __enter__(self) -> Job:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()


@atexit.register
def _stop_all() -> None:
    for process in list(_started):
        process.stop()


def _disown_all() -> None:
    for process in _started:
        process.disown()
    _started.clear()
    _idle.clear()
    _LOCK.release()


if hasattr(os, "register_at_fork"):  # Windows has no fork
    # The lock keeps a fork from copying the pipes of a process that is only half started.
    os.register_at_fork(
        before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_disown_all
    )
