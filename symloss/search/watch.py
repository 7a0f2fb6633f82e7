"""Lets the caller of a search see each result as it is settled, and stop the search early."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from symloss.kernel.certificate import Theorem


@dataclass
class Watch:
    """Once it is ``stopped``, each budget made under it acts as if its time had run out."""

    settled: list[Theorem] = field(default_factory=list)
    on_change: Callable[[], object] = lambda: None
    stopped: bool = False

    def add(self, theorem: Theorem) -> None:
        self.settled.append(theorem)
        self.on_change()


_WATCH: ContextVar[Watch | None] = ContextVar("watch", default=None)


def current_watch() -> Watch:
    """The watch of the innermost ``watching`` block, or else one that nobody looks at."""
    return _WATCH.get() or Watch()


@contextmanager
def watching() -> Iterator[Watch]:
    """Watch the searches that start in the block.

    >>> import symloss
    >>> with watching() as watch:
    ...     watch.on_change = lambda: setattr(watch, "stopped", True)
    ...     result = symloss.analyze("mse")
    >>> result.proper, result.convex.verdict
    (<proved>, 'unknown')
    """
    watch = Watch()
    token = _WATCH.set(watch)
    try:
        yield watch
    finally:
        _WATCH.reset(token)
