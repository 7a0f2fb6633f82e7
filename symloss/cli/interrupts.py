"""What Ctrl-C does to a command."""

from __future__ import annotations

import _thread
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Timer, current_thread, main_thread
from typing import Any

from symloss.search.watch import watching


@contextmanager
def insisting_on_ctrl_c() -> Iterator[None]:
    """Python discards a Ctrl-C that falls in any library's finaliser. Raise that one again."""
    usual = sys.unraisablehook

    def hook(discarded: Any) -> None:
        if issubclass(discarded.exc_type, KeyboardInterrupt):
            Timer(0.05, _thread.interrupt_main).start()  # raised here, it would be discarded too
        else:
            usual(discarded)

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = usual


@contextmanager
def keeping_what_is_settled(is_wanted: Callable[[], bool]) -> Iterator[None]:
    """Once something is settled, the first Ctrl-C only ends the search.

    The command then goes on to its report and its certificate, and is interrupted after that.
    """
    with watching() as watch:

        def handle(*_: object) -> None:
            if watch.stopped or not (watch.settled and is_wanted()):
                raise KeyboardInterrupt
            watch.stopped = True
            if worker := sys.modules.get("symloss.algebra.worker"):
                worker.interrupt()

        # A command that was started with Ctrl-C ignored, or in a thread, is left as it is.
        is_ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        is_ours = is_ours and current_thread() is main_thread()
        if is_ours:
            signal.signal(signal.SIGINT, handle)
        try:
            yield
        except SystemExit:
            if not watch.stopped:
                raise
        finally:
            if is_ours:
                signal.signal(signal.SIGINT, signal.default_int_handler)
        if watch.stopped:
            raise KeyboardInterrupt
