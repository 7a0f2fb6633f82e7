"""Limits on the search: steps, which are the same on every machine, and an overall deadline."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from time import monotonic

from symloss.kernel.meter import metered


@dataclass(frozen=True)
class Unknown:
    """Neither a proof nor a refutation was found."""

    reason: str


class OutOfTime(Exception):
    """The deadline has passed."""


class OutOfSteps(Exception):
    """An allowance of steps is used up."""


class Budget:
    """``timeout`` is in seconds from now."""

    def __init__(self, timeout: float | None = None) -> None:
        self._deadline = inf if timeout is None else monotonic() + timeout
        self.used = 0
        self._limit = inf

    def remaining(self) -> float | None:
        return None if self._deadline == inf else max(0.0, self._deadline - monotonic())

    def spend(self, steps: int = 1) -> None:
        self.used += steps
        if monotonic() > self._deadline:
            raise OutOfTime
        if self.used > self._limit:
            raise OutOfSteps

    def _watch(self, work: int) -> None:
        """The kernel's work depends on its caches, so it counts against the deadline only."""
        if work > 1000 and monotonic() > self._deadline:
            raise OutOfTime

    @contextmanager
    def keeping_some_time(self) -> Iterator[None]:
        """Bring the deadline forward for the block, so that what follows it can still run."""
        deadline = self._deadline
        self._deadline -= min(2.0, (self.remaining() or 0.0) / 6)
        try:
            yield
        finally:
            self._deadline = deadline

    @contextmanager
    def allowance(self, steps: int) -> Iterator[None]:
        """Leave the block quietly once it has used this many steps."""
        outer = self._limit
        self._limit = min(outer, self.used + steps)
        try:
            with metered(self._watch):
                yield
        except OutOfSteps:
            if self.used > outer:
                raise
        finally:
            self._limit = outer


TIMED_OUT = Unknown("the time ran out")
