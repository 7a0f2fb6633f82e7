"""The process in which SymPy runs, so that it can be killed when it hangs.

It starts on first use and is reused. It ends as soon as its connection closes, however this
process ends, and it needs no ``__main__`` guard and no fork, so it works in notebooks.
"""

from __future__ import annotations

import os
import pickle
import shlex
import sys
import threading
from typing import Any

import execnet

from symloss.kernel.errors import SymlossError

_START = """
import gc, os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:], sys.lifeline = channel.receive()
sys.lifeline.setcallback(lambda _: os._exit(0), endmarker=None)
gc.set_threshold(200_000)  # importing SymPy would otherwise spend much of its time collecting
"""
_RUN = """
import pickle, pkgutil
function, args = pickle.loads(channel.receive())
channel.send(pickle.dumps(pkgutil.resolve_name(function)(*args)))
"""


class WorkerFailed(SymlossError):
    """The job ran out of time, raised an exception, or lost its process."""


class Process:
    """A Python process for jobs, besides the one that they share by default."""

    def __init__(self) -> None:
        self.owner = os.getpid()
        self.group = execnet.Group()
        spec = execnet.XSpec("popen")
        spec.python = shlex.join([sys.executable, "-P"])  # import nothing from the current folder
        self.gateway = self.group.makegateway(spec)
        self.lifeline = self.gateway.newchannel()
        setup = self.gateway.remote_exec(_START)
        setup.send(([entry for entry in sys.path if entry], self.lifeline))
        setup.waitclose()
        self.stopped = False

    def is_usable(self) -> bool:
        return self.owner == os.getpid() and not self.stopped and self.gateway.hasreceiver()

    def stop(self) -> None:
        self.stopped = True
        self.group.terminate(timeout=0.2)


_LOCK = threading.Lock()
_current: Process | None = None


def _running() -> Process:
    global _current
    with _LOCK:
        if _current is None or not _current.is_usable():
            _current = Process()
        return _current


def warm_up() -> None:
    """Have the worker import SymPy while this process is busy with its own imports."""
    _running().gateway.remote_exec("import sympy")


class Job:
    """A call of ``"module:function"`` in the worker. It starts at once.

    Leaving a ``with`` block kills the worker if the call is still running.
    """

    def __init__(self, function: str, *args: object, process: Process | None = None) -> None:
        self._process = process or _running()
        self._channel = self._process.gateway.remote_exec(_RUN)
        self._channel.send(pickle.dumps((function, args)))
        self._finished = False

    def result(self, seconds: float | None) -> Any:
        """The call's value. Past the time limit, the worker is killed."""
        try:
            value = pickle.loads(self._channel.receive(seconds))
        except execnet.TimeoutError:
            self.cancel()
            raise WorkerFailed("SymPy ran out of time") from None
        except execnet.RemoteError as error:
            self._finished = True
            raise WorkerFailed(f"SymPy failed: {str(error).strip().splitlines()[-1]}") from None
        except EOFError:
            self._process.stop()
            raise WorkerFailed("SymPy's process ended") from None
        self._finished = True
        return value

    def cancel(self) -> None:
        if not self._finished and not self._channel.isclosed():
            self._process.stop()
        self._finished = True

    def __enter__(self) -> Job:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()
