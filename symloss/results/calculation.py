"""The steps of a calculation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from symloss.losses.display import Displayed
from symloss.results.verdict import Verdict


class Line(NamedTuple):
    """The formula before this one stands in the ``relation`` to it, if that is proved."""

    relation: str
    formula: str
    verdict: Verdict
    because: str = ""


@dataclass(frozen=True, repr=False)
class Steps(Displayed):
    """A first formula, the range, and the steps from it."""

    _kind = "calculation"
    start: str
    where: tuple[str, ...]
    steps: tuple[Line, ...] = ()

    @property
    def last(self) -> str:
        return self.steps[-1].formula if self.steps else self.start

    def __bool__(self) -> bool:
        return all(line.verdict for line in self.steps)
