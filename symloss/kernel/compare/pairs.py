"""What it means for two losses to be identical, rescaled, alike in their optimum, or different.

A name that both losses use is one parameter. Beside a loss in z, q stands for sigmoid(z), or with
classes for softmax(z). A finding's ``given`` has values for some parameters, and it holds for all
values of the rest.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic, TypeVar

from symloss.kernel.binary.minimisers import all_compare
from symloss.kernel.binary.properties import P, is_posterior
from symloss.kernel.binary.shapes import loss_term, order
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.classes.model import Evaluation
from symloss.kernel.classes.statement import ClassStatement, numbers
from symloss.kernel.compare.findings import (
    Identical,
    OptimaApart,
    Rescaled,
    SameOptimum,
    SamePosteriorMap,
    ThresholdOf,
    Unequal,
    Unscaled,
    UnsharedMinimiser,
)
from symloss.kernel.errors import InputError
from symloss.kernel.findings import (
    Assignment,
    Finding,
    Optimum,
    OptimumAt,
    PosteriorMap,
    Threshold,
    Written,
    no_finding,
)
from symloss.kernel.proofs import conjuncts, require
from symloss.kernel.regression.statement import RegressionStatement
from symloss.kernel.statements import (
    throughout,
)
from symloss.kernel.terms import (
    INFINITY,
    NIL,
    ONE,
    TRUE,
    Term,
    add,
    all_of,
    any_of,
    between,
    call,
    compare,
    implies,
    substitute,
    var,
)
from symloss.kernel.text.reading import PartialLosses, Spec

MAX_COMPARED = 20  # classes
OTHER = var("right")  # a second output, under a name that no parameter may have
Side = TypeVar("Side", bound=LossStatement | ClassStatement | RegressionStatement)


class Pair(Generic[Side]):
    """The two losses with some parameters given values, and the range of the rest.

    ``partials`` holds each loss at each of the ``labels``, in coordinates that both share and that
    range over ``inside``. Each loss's minimisers are stated in q or z, as ``scales`` says.
    """

    labels: Sequence[str]
    partials: Sequence[Sequence[Term]]
    inside: Term
    scales: Sequence[str]
    slopes = False

    def __init__(self, free: Sequence[Side], values: Assignment) -> None:
        names = {name for side in free for name in side.reading.parameters}
        require(values.keys() <= names, "a value is given to something that is no parameter")
        taken = {name for side in free for name in side.reading.fixed}
        self.names: list[str] = sorted(names - values.keys())
        for value in values.values():
            value.formula(set(self.names) - taken)
        self.sides: list[Side] = [type(side)(_pinned(side, values)) for side in free]
        bounds = (part for side in free for part in conjuncts(side.reading.domain))
        self.domain: Term = all_of(*dict.fromkeys(b for b in bounds if b.names.isdisjoint(values)))

    @property
    def output(self) -> str:
        return "z" if "z" in self.scales else "q"

    def point(self, output: Written) -> tuple[dict[str, Term], Term]:
        """The coordinates of an output, and the condition that it is in range."""
        raise NotImplementedError

    def own(self, index: int, output: Term) -> Term:
        """The pair's output, which may be an end, on one loss's scale."""
        if self.scales[index] == self.output:
            return output
        return (ONE if output.data > 0 else NIL) if output.op == "oo" else call("sigmoid", output)

    def in_range(self) -> Term:
        """The values that were given are within their parameters' ranges."""
        bounds = all_of(*(side.reading.domain for side in self.sides))
        return throughout(self.domain, bounds) if self.names else bounds

    def everywhere(self, claim: Term) -> Term:
        return throughout(self.domain, implies(self.inside, claim))

    def claims(self, finding: Finding) -> list[Term]:
        """Those of the findings that speak of the losses' values."""
        require(not self.slopes, "a loss that is given by its derivative has no values")
        rows = list(zip(*self.partials, strict=True))
        match finding:
            case Identical():
                return [self.everywhere(compare(a, "==", b)) for a, b in rows]
            case Rescaled(ratio, tuple(offsets)) if len(offsets) == len(rows):
                factor, *shifts = (part.formula(self.names) for part in (ratio, *offsets))
                equal = (
                    self.everywhere(compare(a, "==", factor * b + shift))
                    for (a, b), shift in zip(rows, shifts, strict=True)
                )
                return [throughout(self.domain, compare(factor, ">")), *equal]
            case Unequal(output, label) if label in self.labels and not self.names:
                a, b = rows[self.labels.index(label)]
                point, inside = self.point(output)
                return [all_of(inside, substitute(compare(a, "!=", b), point))]
            case Unscaled(_, _, None) if not self.names:
                start, first = self.point(finding.start)
                stop, second = self.point(finding.stop)
                (a, b), *others = (
                    [substitute(term, stop) - substitute(term, start) for term in row]
                    for row in rows
                )
                skew = any_of(*(compare(a * d, "!=", b * c) for c, d in others))
                return [all_of(first, second, skew)]
        raise no_finding()

    def both(self, findings: Sequence[Finding]) -> list[Term]:
        return [side.claim(finding) for side, finding in zip(self.sides, findings, strict=True)]

    def apart(self, bounds: Sequence[Sequence[Written]], cut: Written) -> Term:
        """The cut lies strictly between the two losses' intervals."""
        (a, b), (c, d) = (map(Written.end, interval) for interval in bounds)
        one, two = (self.own(index, cut.formula()) for index in (0, 1))
        below = all_of(order(b, "<", one), order(two, "<", c))
        return any_of(below, all_of(order(d, "<", two), order(one, "<", a)))


def _pinned(side: Side, values: Assignment) -> Spec:
    pins = [f"{name}={values[name]}" for name in side.reading.parameters if name in values]
    where = side.spec.get("where")
    return {**side.spec, "where": [*(where if isinstance(where, list | tuple) else ()), *pins]}


class BinaryPair(Pair[LossStatement]):
    """``proportional(A, B, a, b)`` says that A and B are continuous, and that a*A' = b*B' for both
    labels at all but finitely many outputs."""

    labels = ("1", "0")

    def __init__(self, free: Sequence[LossStatement], values: Assignment) -> None:
        super().__init__(free, values)
        self.scales = [side.reading.output for side in free]
        self.x = var(self.output)
        self.inside = between(NIL, self.x, ONE) if self.output == "q" else TRUE
        self.slopes = any(side.reading.slopes for side in free)
        self.partials = [self._partials(side.reading) for side in self.sides]

    def point(self, output: Written) -> tuple[dict[str, Term], Term]:
        point = {self.output: output.formula()}
        return point, substitute(all_of(compare(self.x, "==", self.x), self.inside), point)

    def linked(self, term: Term) -> Term:
        """A formula in either loss's output, in the pair's."""
        return term if self.output == "q" else substitute(term, {"q": call("sigmoid", self.x)})

    def _partials(self, losses: PartialLosses) -> tuple[Term, Term]:
        chain = ONE
        if losses.slopes and losses.output != self.output:
            chain = call("sigmoid", self.x) * call("sigmoid", -self.x)
        return self.linked(losses.one) * chain, self.linked(losses.zero) * chain

    def claims(self, finding: Finding) -> list[Term]:
        match finding:
            case Rescaled(factor, None):
                return self._proportional(factor.formula(self.names))
            case SameOptimum(optima):
                a, b = (best.formula((*self.names, "p")) for best in optima)
                same = compare(self.own(1, a), "==", self.own(0, b))
                equal = throughout(self.domain, implies(is_posterior(P), same))
                return [*self.both([Optimum(best) for best in optima]), equal]
            case SamePosteriorMap(maps):
                return self._same_posterior(maps)
            case OptimaApart(p, bounds, cut, None) if not self.names:
                located = self.both([OptimumAt(p, low, high) for low, high in bounds])
                return [is_posterior(p.formula()), *located, self.apart(bounds, cut)]
            case UnsharedMinimiser(p, side, minimiser, None) if not self.names:
                return self._unshared(p.formula(), side, minimiser.end())
            case ThresholdOf(side, p):
                return [self.sides[side].claim(Threshold(p))]
        return super().claims(finding)

    def _proportional(self, factor: Term) -> list[Term]:
        losses = (
            loss_term(self.output, *partials, slopes=side.reading.slopes)
            for side, partials in zip(self.sides, self.partials, strict=True)
        )
        claims = compare(factor, ">"), Term("proportional", (*losses, ONE, factor))
        return [throughout(self.domain, claim) for claim in claims]

    def _same_posterior(self, maps: Sequence[Written]) -> list[Term]:
        """One rising map undoes both optima, which are then interior."""
        undone = self.both([PosteriorMap(back, (Written("0"), Written("1"))) for back in maps])
        a, b = (self.linked(back.formula((*self.names, "q", "z"))) for back in maps)
        later = between(self.x, OTHER, ONE if self.output == "q" else INFINITY)
        rising = implies(later, compare(a, "<", substitute(a, {self.output: OTHER})))
        return [*undone, self.everywhere(compare(a, "==", b)), self.everywhere(rising)]

    def _unshared(self, p: Term, side: int, x: Term) -> list[Term]:
        mine, other = self.sides[side].loss, self.sides[1 - side].loss
        return [
            is_posterior(p),
            mine.says("minimiser", p, self.own(side, x)),
            all_compare(other, p, "!=", self.own(1 - side, x)),
        ]


class ClassPair(Pair[ClassStatement]):
    """The coordinates are the outputs as probabilities, normalised unless independent."""

    def __init__(self, free: Sequence[ClassStatement], values: Assignment) -> None:
        first, second = (side.loss for side in free)
        if first.size is not second.size or first.size.names or first.count > MAX_COMPARED:
            raise InputError(f"losses are compared at one --classes N, from 2 to {MAX_COMPARED}")
        if first.independent != second.independent:
            raise InputError("one loss has independent outputs: add --independent, for both")
        if first.slopes or second.slopes or first.free or second.free:
            raise InputError("to be compared, a loss needs its values, and each vector its entries")
        super().__init__(free, values)
        self.scales = [side.reported for side in free]
        self.labels = [str(label) for label in range(first.count)]
        self.coordinates = [f"_x{label}" for label in self.labels]
        xs = list(map(var, self.coordinates))
        self.shares = [x / add(*xs) for x in xs]
        bounds = (between(NIL, x, ONE) if first.independent else compare(x, ">") for x in xs)
        self.inside = all_of(*bounds)
        self.partials = [
            side.loss.partials(side.loss.reporting(xs if first.independent else self.shares))
            for side in self.sides
        ]

    def _vector(self, written: Written) -> list[Term]:
        return list(numbers(written, len(self.labels)).args)

    def point(self, output: Written) -> tuple[dict[str, Term], Term]:
        point = dict(zip(self.coordinates, self._vector(output), strict=True))
        whole = TRUE if self.sides[0].loss.independent else compare(add(*point.values()), "==", 1)
        return point, all_of(substitute(self.inside, point), whole)

    def claims(self, finding: Finding) -> list[Term]:
        match finding:
            case SameOptimum(optima):
                a, b = (self._entries(*row) for row in zip(self.sides, optima, strict=True))
                same = (
                    self.everywhere(compare(self.own(1, x), "==", self.own(0, y)))
                    for x, y in zip(a, b, strict=True)
                )
                return [*self.both([Optimum(best) for best in optima]), *same]
            case OptimaApart(p, bounds, cut, str(label)) if label in self.labels and not self.names:
                require(len(p.entries) == len(self.labels), "a vector has the wrong length")
                located = self.both([OptimumAt(p, low, high) for low, high in bounds])
                of_label = [[bound.entries[int(label)] for bound in row] for row in bounds]
                return [*located, self.apart(of_label, cut)]
            case UnsharedMinimiser(p, side, best, Written() as better) if not self.names:
                return self._unshared(p, side, best, better)
        return super().claims(finding)

    def _entries(self, side: ClassStatement, optimum: Written) -> list[Term]:
        """A formula for the minimiser, with the normalised coordinates for the posterior."""
        best = side.entry_formula(optimum.text, "p")
        evaluation = Evaluation(best, {"p": self.shares})
        return [evaluation.value(best, label) for label in range(len(self.labels))]

    def _unshared(self, p: Written, side: int, best: Written, better: Written) -> list[Term]:
        """One side's minimiser has a higher risk, on the other side, than the better output."""
        require(self.scales[side] == "q", "the minimiser is not stated as probabilities")
        risk = add(*map(Term.__mul__, self._vector(p), self.partials[1 - side]))
        at_best, first = self.point(best)
        at_better, second = self.point(better)
        beaten = compare(substitute(risk, at_better), "<", substitute(risk, at_best))
        located = self.sides[side].claim(OptimumAt(p, best, best))
        return [located, all_of(first, second, beaten)]
