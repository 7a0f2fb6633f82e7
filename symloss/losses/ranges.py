"""The ranges of a real label and of a raw score, as ``--where`` gives them to an objective."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from symloss.formulas.printing import show
from symloss.kernel.errors import InputError
from symloss.kernel.proofs import conjuncts
from symloss.kernel.regression.reading import Range, read_regression
from symloss.kernel.terms import TRUE, Term, all_of, subterms, var
from symloss.kernel.text.reading import empty_range
from symloss.losses.sharing import names_in
from symloss.numeric import bigfloat


@dataclass(frozen=True)
class Ranges:
    """A condition on the label y, and an interval for the score z.

    >>> ranges, rest = Ranges.split(["y >= 0", "-1 < z < 5", "w > 0"])
    >>> ranges.score_ends, rest
    ((-1, 5), ['w > 0'])
    """

    labels: Term = TRUE
    interval: Range = field(default_factory=Range)

    @classmethod
    def split(cls, where: Sequence[str]) -> tuple[Ranges, list[str]]:
        """The ranges, and the conditions that are about parameters."""
        own = [text for text in where if names_in(text) & {"y", "z"}]
        reading = read_regression({"regression": "z - y", "where": own})
        if reading.parameters:
            raise InputError(
                f"an objective's ranges cannot depend on {reading.parameters[0]}\n"
                "Bound y and z by numbers, as in --where 'y>=0' --where 'z>-1'."
            )
        ranges = cls(reading.labels, reading.ranges["z"])
        if len(ranges.some_labels()) < 2 or not ranges.some_scores():
            raise empty_range(own)
        return ranges, [text for text in where if text not in own]

    @property
    def scores(self) -> Term:
        return self.interval.contains(var("z"))

    @property
    def texts(self) -> list[str]:
        parts = conjuncts(all_of(self.labels, self.scores))
        return [show(part) for part in dict.fromkeys(parts) if part is not TRUE]

    @property
    def score_ends(self) -> tuple[Term | None, Term | None]:
        """The lower and the upper end, with None where there is none."""
        low, high = (None if end.op == "oo" else end for end in self.interval[:2])
        return low, high

    @property
    def label_ends(self) -> list[Term]:
        """The numbers that bound the labels, and are labels themselves."""
        return [x for x in _numbers(self.labels) if self.has_label(_value(x))]

    def has_label(self, label: float) -> bool:
        return bigfloat.is_true(self.labels, {"y": label})

    def some_labels(self, wanted: Sequence[float] = (1, 10, 100)) -> list[float]:
        """The wanted labels that are in range, and others if fewer than two are."""
        return _inside(self.labels, "y", wanted)

    def some_scores(self, wanted: Sequence[float] = (0, 1)) -> list[float]:
        return _inside(self.scores, "z", wanted)


def _value(number: Term) -> float:
    return bigfloat.value(number, {})


def _numbers(condition: Term) -> list[Term]:
    sides = (x for part in subterms(condition) if part.op == "compare" for x in part.args)
    return sorted(dict.fromkeys(x for x in sides if not x.names), key=_value)


def _inside(condition: Term, name: str, wanted: Sequence[float]) -> list[float]:
    found = [x for x in wanted if bigfloat.is_true(condition, {name: x})]
    if len(found) >= 2:
        return found
    ends = [_value(x) for x in _numbers(condition)]
    near = [low + (high - low) * k / 4 for low in ends for high in ends for k in (1, 2, 3)]
    near += [end + step * max(1, abs(end)) for end in ends for step in (1, 4, -1, -4)]
    near = [x for x in dict.fromkeys(near) if x not in ends and x not in found]
    return sorted([*found, *(x for x in near if bigfloat.is_true(condition, {name: x}))][:3])
