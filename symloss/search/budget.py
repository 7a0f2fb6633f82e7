"""Limits on the search: steps, which are the same on every machine, and an overall deadline."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from math import inf
from time import monotonic

from symloss.kernel.meter import metered
from symloss.kernel.precision import give_way
from symloss.search.memory import trim_caches
from symloss.search.watch import current_watch

_WATCH_EVERY = 10_000  # units of the kernel's work, about a millisecond


@dataclass(frozen=True)
class Unknown:
    """Neither a proof nor a refutation was found."""

    reason: str


class OutOfTime(Exception):
    """The deadline has passed."""


class OutOfSteps(Exception):
    """An allowance of steps is used up."""


class OutOfShare(Exception):
    """One question has had its share of the time."""


class Budget:
    """``timeout`` is in seconds from now."""

    def __init__(self, timeout: float | None = None) -> None:
        trim_caches()  # every search starts with a budget
        self._deadline = inf if timeout is None else monotonic() + timeout
        self._share_ends = inf
        self.watch = current_watch()
        self.used = 0
        self._limit = inf
        self._unwatched = 0  # the kernel's work since the clock was last read for it

    def remaining(self) -> float | None:
        if self.watch.stopped:
            return 0.0
        return None if self._deadline == inf else max(0.0, self._deadline - monotonic())

    def spend(self, steps: int = 1) -> None:
        self.used += steps
        give_way()
        self._read_the_clock()
        if self.used > self._limit:
            raise OutOfSteps

    def _watch(self, work: int) -> None:
        """The kernel's work depends on its caches, so it counts against the deadline only."""
        self._unwatched += work
        if self._unwatched > _WATCH_EVERY:
            self._unwatched = 0
            self._read_the_clock()

    def _read_the_clock(self) -> None:
        now = monotonic()
        if now > self._deadline or self.watch.stopped:
            raise OutOfTime
        if now > self._share_ends:
            raise OutOfShare

    def is_past_its_share(self) -> bool:
        return monotonic() > self._share_ends

    def watching(self) -> AbstractContextManager[None]:
        """Have the kernel's work in the block raise OutOfTime once the deadline has passed."""
        return metered(self._watch)

    @contextmanager
    def keeping_some_time(self, fraction: float = 0) -> Iterator[None]:
        """Bring the deadline forward for the block, so that what follows it can still run.

        That gets a moment, or this ``fraction`` of the time that is left.
        """
        deadline = self._deadline
        left = self.remaining() or 0.0
        self._deadline -= max(min(2.0, left / 6), fraction * left)
        try:
            yield
        finally:
            self._deadline = deadline

    @contextmanager
    def share(self, fraction: float) -> Iterator[None]:
        """Raise OutOfShare in the block once it has used this much of the time that is left."""
        outer, now = self._share_ends, monotonic()
        self._share_ends = min(outer, now + fraction * (min(outer, self._deadline) - now))
        try:
            yield
        finally:
            self._share_ends = outer

    @contextmanager
    def allowance(self, steps: int) -> Iterator[None]:
        """Leave the block quietly once it has used this many steps."""
        outer = self._limit
        self._limit = min(outer, self.used + steps)
        try:
            with self.watching():
                yield
        except OutOfSteps:
            if self.used > outer:
                raise
        finally:
            self._limit = outer


TIMED_OUT = Unknown("the time ran out")
