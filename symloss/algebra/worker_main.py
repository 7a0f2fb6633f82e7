"""The script that a process of ``worker`` runs. Its arguments are the parent's ``sys.path``.

A request or a reply is a pickle of the bytes of a pickle, so one that cannot be understood still
leaves the pipe at the start of the next.
"""

from __future__ import annotations

import gc
import os
import pickle
import signal
import sys
from pkgutil import resolve_name
from queue import SimpleQueue
from threading import Thread


def _listen(requests: SimpleQueue[bytes]) -> None:
    """Ends the process when its input closes, even in the middle of a job."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _answer(request: bytes) -> bytes | None:
    wants_reply = True
    try:
        function, args, wants_reply = pickle.loads(request)
        value = resolve_name(function)(*args)
        return pickle.dumps((value, None)) if wants_reply else None
    except Exception as error:
        return pickle.dumps((None, f"{type(error).__name__}: {error}")) if wants_reply else None


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.path[:] = sys.argv[1:]
    gc.set_threshold(200_000)  # importing SymPy would otherwise spend much of its time collecting
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # whatever a job prints must stay out of a reply
    requests: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        reply = _answer(requests.get())
        if reply is not None:
            pickle.dump(reply, replies)
            replies.flush()


if __name__ == "__main__":
    try:
        _serve()
    except BrokenPipeError:  # the parent has ended
        os._exit(0)
