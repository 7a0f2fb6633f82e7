"""Flint's working precision, which the whole process shares, lent to one thread at a time.

Arb's enclosures are right at any precision, so no proof depends on this module. But whether an
enclosure is narrow enough does, and a step that checks in one run has to check in the next.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock, RLock, get_ident
from time import monotonic

from flint import ctx

_SERIES_TERMS = 10  # flint's default, which the user may have lowered
_SLICE = 0.05  # seconds for which a thread keeps its turn while another waits


class _Turns:
    """Says which thread has flint, and keeps the user's settings meanwhile."""

    def __init__(self) -> None:
        self.owner: int | None = None
        self.since = 0.0
        self.users_settings = ctx.prec, ctx.cap
        self.lock = RLock()
        # Python's locks are not fair. The thread that is next holds this one while it waits, so
        # that a thread which has just given way cannot take the turn straight back.
        self.next_in_line = Lock()

    def begin(self) -> None:
        thread = get_ident()
        with self.next_in_line:
            try:
                self.lock.acquire()
            except BaseException:  # Ctrl-C, during the wait or just after it
                with suppress(RuntimeError):
                    self.lock.release()
                raise
            self.users_settings = ctx.prec, ctx.cap
            self.owner = thread
        self.since = monotonic()
        ctx.cap = _SERIES_TERMS

    def end(self) -> None:
        ctx.prec, ctx.cap = self.users_settings
        self.owner = None
        self.lock.release()


_turns = _Turns()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work with this many bits. Other threads wait, unless the block calls ``give_way``.

    >>> from flint import arb
    >>> with precision(20):
    ...     print(arb(2).sqrt())
    [1.4142 +/- 1.51e-5]
    """
    thread = get_ident()
    outer_bits = ctx.prec if _turns.owner == thread else None
    try:
        if outer_bits is None:
            _turns.begin()
        ctx.prec = bits
        yield
    finally:
        if _turns.owner == thread:  # it is not, if Ctrl-C came while this thread was waiting
            if outer_bits is None:
                _turns.end()
            else:
                ctx.prec = outer_bits


def give_way() -> None:
    """Let waiting threads have their turns, if this one has had a fair share."""
    if (
        _turns.next_in_line.locked()
        and _turns.owner == get_ident()
        and monotonic() - _turns.since > _SLICE
    ):
        bits = ctx.prec
        _turns.end()
        _turns.begin()
        ctx.prec = bits


def _forget_other_threads() -> None:
    """A forked child has only the thread that forked, so no other will ever end its turn."""
    _turns.next_in_line = Lock()
    if _turns.owner != get_ident():
        if _turns.owner is not None:
            ctx.prec, ctx.cap = _turns.users_settings
        _turns.owner, _turns.lock = None, RLock()


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(after_in_child=_forget_other_threads)
