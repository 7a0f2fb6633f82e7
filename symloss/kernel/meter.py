"""Lets a caller interrupt the kernel, which reports its work as it goes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LISTENER: ContextVar[Callable[[int], None] | None] = ContextVar("listener", default=None)


def tick(work: int) -> None:
    """Report work, in units of about a tenth of a microsecond."""
    listener = _LISTENER.get()
    if listener is not None:
        listener(work)


@contextmanager
def metered(listener: Callable[[int], None]) -> Iterator[None]:
    """Pass each report to a listener, which stops the work by raising."""
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)
