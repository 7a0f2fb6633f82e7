"""The findings about two losses, A and B. A field that is a pair has A's part first."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, TypeVar

from symloss.kernel.findings import (
    Assignment,
    Bounds,
    Finding,
    Stored,
    Written,
    assignment_of,
    no_finding,
    texts_of,
)
from symloss.kernel.regression.findings import Learns, MinimisersAt, regression_finding

Relation = Literal["identical", "rescaled", "same_optimum", "different"]
_Kind = TypeVar("_Kind", bound=Finding)
SIDES = ("first", "second")  # how a certificate names the sides 0 and 1


@dataclass(frozen=True)
class PairFinding(Finding):
    """It holds when some parameters have the ``given`` values, for all values of the rest."""

    given: Assignment = field(default_factory=dict, kw_only=True)

    def stored(self) -> dict[str, Any]:
        if not self.given:
            return self._stored()
        return self._stored() | {"with": texts_of(self.given)}

    def _stored(self) -> dict[str, Any]:
        raise NotImplementedError


class Related(PairFinding):
    """A finding that can be the answer of a comparison. The others are remarks on it."""

    relation: ClassVar[Relation]


@dataclass(frozen=True)
class Identical(Related):
    """A = B."""

    relation = "identical"

    def _stored(self) -> dict[str, Any]:
        return {"relation": self.relation}


@dataclass(frozen=True)
class Rescaled(Related):
    """A = factor*B + a shift for each label. A loss that is given by its slope has no shifts."""

    relation = "rescaled"
    factor: Written
    shifts: tuple[Written, ...] | None = None

    def _stored(self) -> dict[str, Any]:
        stored: dict[str, Any] = {"relation": self.relation, "factor": self.factor.text}
        if self.shifts is not None:
            stored["shifts"] = _texts(self.shifts)
        return stored


@dataclass(frozen=True)
class SameOptimum(Related):
    """Each loss has one minimiser, and the two formulas for it agree."""

    relation = "same_optimum"
    optima: tuple[Written, Written]

    def _stored(self) -> dict[str, Any]:
        return {"relation": self.relation, "optima": _texts(self.optima)}


@dataclass(frozen=True)
class SamePosteriorMap(Related):
    """One rising map takes each loss's minimiser back to the posterior."""

    relation = "same_optimum"
    maps: tuple[Written, Written]

    def _stored(self) -> dict[str, Any]:
        return {"relation": self.relation, "posteriors": _texts(self.maps)}


@dataclass(frozen=True)
class OptimaApart(Related):
    """At p, the minimisers lie on either side of the cut: with classes, in one label's entry."""

    relation = "different"
    p: Written
    optima: tuple[Bounds, Bounds]
    cut: Written
    label: str | None = None

    def _stored(self) -> dict[str, Any]:
        optima = [_texts(bounds) for bounds in self.optima]
        stored = {"relation": self.relation, "p": self.p.text, "optima": optima}
        if self.label is not None:
            stored["class"] = self.label
        return stored | {"cut": self.cut.text}


@dataclass(frozen=True)
class UnsharedMinimiser(Related):
    """At p, an output minimises one side's risk only. With classes, ``better`` shows that."""

    relation = "different"
    p: Written
    side: int
    minimiser: Written
    better: Written | None = None

    def _stored(self) -> dict[str, Any]:
        stored = {
            "relation": self.relation,
            "p": self.p.text,
            "only": SIDES[self.side],
            "minimiser": self.minimiser.text,
        }
        if self.better is not None:
            stored["better"] = self.better.text
        return stored


@dataclass(frozen=True)
class SameStatistics(Related):
    """For real labels: what A and B learn in each output, and that those statistics are equal."""

    relation = "same_optimum"
    statistics: tuple[tuple[Learns, Learns], ...]

    def _stored(self) -> dict[str, Any]:
        rows = [[learns.stored() for learns in row] for row in self.statistics]
        return {"relation": self.relation, "statistics": rows}


@dataclass(frozen=True)
class MinimisersApart(Related):
    """For one distribution of real labels, A's and B's minimisers differ in this output."""

    relation = "different"
    minimisers: tuple[MinimisersAt, MinimisersAt]
    output: str

    def _stored(self) -> dict[str, Any]:
        both = [found.stored() for found in self.minimisers]
        return {"relation": self.relation, "minimisers": both, "output": self.output}


@dataclass(frozen=True)
class Unequal(PairFinding):
    """A and B have different values at this output and label."""

    output: Written
    label: str

    def _stored(self) -> dict[str, Any]:
        return {"unequal": self.output.text, "y": self.label}


@dataclass(frozen=True)
class Unscaled(PairFinding):
    """From one output to another, A's changes at the labels are no multiple of B's.

    Of real labels, two are named.
    """

    start: Written
    stop: Written
    labels: tuple[Written, Written] | None = None

    def _stored(self) -> dict[str, Any]:
        stored = {"unscaled": [self.start.text, self.stop.text]}
        return stored if self.labels is None else stored | {"y": _texts(self.labels)}


@dataclass(frozen=True)
class ThresholdOf(PairFinding):
    """The posterior at which one side's decision flips."""

    side: int
    p: Written

    def _stored(self) -> dict[str, Any]:
        return {"of": SIDES[self.side], "threshold": self.p.text}


def _texts(formulas: Iterable[Written]) -> list[str]:
    return [formula.text for formula in formulas]


def _of_both(stored: object, kind: type[_Kind]) -> tuple[_Kind, _Kind]:
    """A finding about each of two regression losses."""
    match stored:
        case [dict(a), dict(b)]:
            first, second = regression_finding(a), regression_finding(b)
            if isinstance(first, kind) and isinstance(second, kind):
                return first, second
    raise no_finding()


def pair_finding(stored: Stored) -> PairFinding:
    match stored:
        case {"with": dict(values)}:
            return replace(_without_values(stored), given=assignment_of(values))
    return _without_values(stored)


def _without_values(stored: Stored) -> PairFinding:
    match stored:
        case {"relation": "identical"}:
            return Identical()
        case {"relation": "rescaled", "factor": factor, "shifts": list(shifts)}:
            return Rescaled(Written(factor), tuple(map(Written, shifts)))
        case {"relation": "rescaled", "factor": factor}:
            return Rescaled(Written(factor))
        case {"relation": "same_optimum", "optima": [a, b]}:
            return SameOptimum((Written(a), Written(b)))
        case {"relation": "same_optimum", "posteriors": [a, b]}:
            return SamePosteriorMap((Written(a), Written(b)))
        case {"relation": "different", "p": p, "optima": [[a, b], [c, d]], "cut": cut}:
            optima = (Written(a), Written(b)), (Written(c), Written(d))
            return OptimaApart(Written(p), optima, Written(cut), stored.get("class"))
        case {"relation": "different", "p": p, "only": side, "minimiser": x} if side in SIDES:
            better = Written(stored["better"]) if "better" in stored else None
            return UnsharedMinimiser(Written(p), SIDES.index(side), Written(x), better)
        case {"relation": "same_optimum", "statistics": list(rows)}:
            return SameStatistics(tuple(_of_both(row, Learns) for row in rows))
        case {"relation": "different", "minimisers": both, "output": str(output)}:
            return MinimisersApart(_of_both(both, MinimisersAt), output)
        case {"unscaled": [start, stop], "y": [one, other]}:
            return Unscaled(Written(start), Written(stop), (Written(one), Written(other)))
        case {"unequal": output, "y": str(label)}:
            return Unequal(Written(output), label)
        case {"unscaled": [start, stop]}:
            return Unscaled(Written(start), Written(stop))
        case {"of": side, "threshold": p} if side in SIDES:
            return ThresholdOf(SIDES.index(side), Written(p))
    raise no_finding()
