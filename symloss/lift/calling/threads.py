"""Keeps what a lift does to the process, such as silencing prints, from other threads."""

from __future__ import annotations

import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TextIO

_lock = threading.RLock()
_DESTINATION: ContextVar[TextIO | None] = ContextVar("destination", default=None)
_QUIET = ContextVar("quiet", default=False)


def _new_lock() -> None:
    global _lock
    _lock = threading.RLock()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_new_lock)  # the thread that held it is not in the child


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Lifts take turns: each replaces attributes of shared modules, and must put back its own."""
    with _lock:
        yield


class _Stdout:
    """Stands in for ``sys.stdout``, and sends each thread's text where that thread wants it."""

    latest: _Stdout | None = None  # print does not own its stream, so this one has to stay alive

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def __getattr__(self, name: str) -> Any:
        destination = _DESTINATION.get()
        return getattr(self.stream if destination is None else destination, name)


@contextmanager
def printing_to(destination: TextIO) -> Iterator[None]:
    """As ``contextlib.redirect_stdout``, for this thread alone."""
    with one_at_a_time():
        stream = sys.stdout
        if stream is None or isinstance(stream, _Stdout):
            stand_in = stream
        elif _Stdout.latest is not None and _Stdout.latest.stream is stream:
            stand_in = _Stdout.latest
        else:
            stand_in = _Stdout.latest = _Stdout(stream)
        # sys.stderr may itself be the stand-in, which must not be sent to itself.
        token = _DESTINATION.set(None if isinstance(destination, _Stdout) else destination)
        sys.stdout = stand_in
        try:
            yield
        finally:
            _DESTINATION.reset(token)
            if sys.stdout is stand_in:
                sys.stdout = stream


class _InQuietThread:
    """Takes the place of the pattern in a warning filter."""

    def match(self, message: str) -> bool:
        return _QUIET.get()


_IGNORE = ("ignore", _InQuietThread(), Warning, None, 0)


@contextmanager
def without_warnings() -> Iterator[None]:
    """As ``warnings.catch_warnings(action="ignore")``, for this thread alone."""
    filters: Any = warnings.filters
    token = _QUIET.set(True)
    filters.insert(0, _IGNORE)
    try:
        yield
    finally:
        _QUIET.reset(token)
        with suppress(ValueError):  # the code may have reset the filters
            filters.remove(_IGNORE)
