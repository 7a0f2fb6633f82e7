"""What it means for two losses to be identical, rescaled, alike in their optimum, or different.

A name that both losses use is one parameter. Beside a loss in z, q stands for sigmoid(z), or with
classes for softmax(z). A finding's ``"with"`` gives values to some parameters, and it holds for all
values of the rest.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from symloss.kernel.binary.minimisers import all_compare
from symloss.kernel.binary.properties import P, is_posterior
from symloss.kernel.binary.shapes import loss_term, order
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.classes.model import Evaluation
from symloss.kernel.classes.statement import ClassStatement, items_of
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.proofs import conjuncts, require
from symloss.kernel.statements import Finding, end, formula, throughout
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
Side = TypeVar("Side", bound=LossStatement | ClassStatement)


def no_finding() -> Rejected:
    return Rejected("this is no finding about two losses")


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

    def __init__(self, free: Sequence[Side], values: object) -> None:
        if not isinstance(values, dict):
            raise Rejected("the parameters' values are malformed")
        names = {name for side in free for name in side.reading.parameters}
        require(values.keys() <= names, "a value is given to something that is no parameter")
        taken = {name for side in free for name in side.reading.fixed}
        self.names: list[str] = sorted(names - values.keys())
        for text in values.values():
            formula(text, set(self.names) - taken)
        self.sides: list[Side] = [type(side)(_pinned(side, values)) for side in free]
        bounds = (part for side in free for part in conjuncts(side.reading.domain))
        self.domain: Term = all_of(*dict.fromkeys(b for b in bounds if b.names.isdisjoint(values)))

    @property
    def output(self) -> str:
        return "z" if "z" in self.scales else "q"

    def point(self, text: object) -> tuple[dict[str, Term], Term]:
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
        match dict(finding):
            case {"relation": "identical", **rest} if not rest:
                return [self.everywhere(compare(a, "==", b)) for a, b in rows]
            case {"relation": "rescaled", "factor": text, "shifts": list(texts), **rest} if (
                not rest and len(texts) == len(rows)
            ):
                factor, *shifts = (formula(text, self.names) for text in (text, *texts))
                equal = (
                    self.everywhere(compare(a, "==", factor * b + shift))
                    for (a, b), shift in zip(rows, shifts, strict=True)
                )
                return [throughout(self.domain, compare(factor, ">")), *equal]
            case {"unequal": text, "y": y, **rest} if y in self.labels and not (rest or self.names):
                (a, b), (point, inside) = rows[self.labels.index(y)], self.point(text)
                return [all_of(inside, substitute(compare(a, "!=", b), point))]
            case {"unscaled": [_, _] as texts, **rest} if not (rest or self.names):
                (start, first), (stop, second) = map(self.point, texts)
                (a, b), *others = (
                    [substitute(term, stop) - substitute(term, start) for term in row]
                    for row in rows
                )
                skew = any_of(*(compare(a * d, "!=", b * c) for c, d in others))
                return [all_of(first, second, skew)]
        raise no_finding()

    def both(self, findings: Sequence[Finding]) -> list[Term]:
        return [side.claim(finding) for side, finding in zip(self.sides, findings, strict=True)]

    def apart(self, bounds: Sequence[Sequence[object]], cut: object) -> Term:
        """The cut lies strictly between the two losses' intervals."""
        (a, b), (c, d) = (map(end, interval) for interval in bounds)
        one, two = (self.own(index, formula(cut)) for index in (0, 1))
        below = all_of(order(b, "<", one), order(two, "<", c))
        return any_of(below, all_of(order(d, "<", two), order(one, "<", a)))


def _pinned(side: Side, values: Mapping[str, object]) -> Spec:
    pins = [f"{name}={values[name]}" for name in side.reading.parameters if name in values]
    where = side.spec.get("where")
    return {**side.spec, "where": [*(where if isinstance(where, list | tuple) else ()), *pins]}


class BinaryPair(Pair[LossStatement]):
    """``proportional(A, B, a, b)`` says that A and B are continuous, and that a*A' = b*B' for both
    labels at all but finitely many outputs."""

    labels = ("1", "0")

    def __init__(self, free: Sequence[LossStatement], values: object) -> None:
        super().__init__(free, values)
        self.scales = [side.reading.output for side in free]
        self.x = var(self.output)
        self.inside = between(NIL, self.x, ONE) if self.output == "q" else TRUE
        self.slopes = any(side.reading.slopes for side in free)
        self.partials = [self._partials(side.reading) for side in self.sides]

    def point(self, text: object) -> tuple[dict[str, Term], Term]:
        point = {self.output: formula(text)}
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
        match dict(finding):
            case {"relation": "rescaled", "factor": text, **rest} if not rest:
                return self._proportional(formula(text, self.names))
            case {"relation": "same_optimum", "optima": [_, _] as texts, **rest} if not rest:
                a, b = (formula(text, (*self.names, "p")) for text in texts)
                same = compare(self.own(1, a), "==", self.own(0, b))
                equal = throughout(self.domain, implies(is_posterior(P), same))
                return [*self.both([{"optimum": text} for text in texts]), equal]
            case {"relation": "same_optimum", "posteriors": [_, _] as texts, **rest} if not rest:
                return self._same_posterior(texts)
            case {"relation": "different", "p": p, **rest} if not self.names:
                return [is_posterior(formula(p)), *self._different(p, rest)]
            case {"of": "first" | "second" as side, "threshold": text, **rest} if not rest:
                return [self.sides[side == "second"].claim({"threshold": text})]
        return super().claims(finding)

    def _proportional(self, factor: Term) -> list[Term]:
        losses = (
            loss_term(self.output, *partials, slopes=side.reading.slopes)
            for side, partials in zip(self.sides, self.partials, strict=True)
        )
        claims = compare(factor, ">"), Term("proportional", (*losses, ONE, factor))
        return [throughout(self.domain, claim) for claim in claims]

    def _same_posterior(self, texts: Sequence[Any]) -> list[Term]:
        """One rising map undoes both optima, which are then interior."""
        undone = self.both([{"posterior": text, "on": ["0", "1"]} for text in texts])
        a, b = (self.linked(formula(text, (*self.names, "q", "z"))) for text in texts)
        later = between(self.x, OTHER, ONE if self.output == "q" else INFINITY)
        rising = implies(later, compare(a, "<", substitute(a, {self.output: OTHER})))
        return [*undone, self.everywhere(compare(a, "==", b)), self.everywhere(rising)]

    def _different(self, p: Any, rest: Mapping[str, Any]) -> list[Term]:
        match dict(rest):
            case {"optima": [[_, _], [_, _]] as optima, "cut": cut, **more} if not more:
                located = self.both([{"at": p, "between": bounds} for bounds in optima])
                return [*located, self.apart(optima, cut)]
            case {"only": "first" | "second" as side, "minimiser": text, **more} if not more:
                index, x = int(side == "second"), end(text)
                mine, other = self.sides[index].loss, self.sides[1 - index].loss
                return [
                    mine.says("minimiser", formula(p), self.own(index, x)),
                    all_compare(other, formula(p), "!=", self.own(1 - index, x)),
                ]
        raise no_finding()


class ClassPair(Pair[ClassStatement]):
    """The coordinates are the outputs as probabilities, normalised unless independent."""

    def __init__(self, free: Sequence[ClassStatement], values: object) -> None:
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

    def _vector(self, text: object) -> list[str]:
        items = items_of(text)
        require(len(items) == len(self.labels), "a vector has the wrong length")
        return items

    def point(self, text: object) -> tuple[dict[str, Term], Term]:
        point = dict(zip(self.coordinates, map(formula, self._vector(text)), strict=True))
        whole = TRUE if self.sides[0].loss.independent else compare(add(*point.values()), "==", 1)
        return point, all_of(substitute(self.inside, point), whole)

    def claims(self, finding: Finding) -> list[Term]:
        match dict(finding):
            case {"relation": "same_optimum", "optima": [_, _] as texts, **rest} if not rest:
                a, b = (self._entries(*row) for row in zip(self.sides, texts, strict=True))
                same = (
                    self.everywhere(compare(self.own(1, x), "==", self.own(0, y)))
                    for x, y in zip(a, b, strict=True)
                )
                return [*self.both([{"optimum": text} for text in texts]), *same]
            case {"relation": "different", "p": p, **rest} if not self.names:
                return self._different(p, rest)
        return super().claims(finding)

    def _entries(self, side: ClassStatement, text: object) -> list[Term]:
        """A formula for the minimiser, with the normalised coordinates for the posterior."""
        best = side.entry_formula(text, "p")
        evaluation = Evaluation(best, {"p": self.shares})
        return [evaluation.value(best, label) for label in range(len(self.labels))]

    def _different(self, p: Any, rest: Mapping[str, Any]) -> list[Term]:
        posterior = map(formula, self._vector(p))
        match dict(rest):
            case {"optima": [[_, _], [_, _]] as optima, "class": k, "cut": cut, **more} if (
                k in self.labels and not more
            ):
                bounds = [[self._vector(text)[int(k)] for text in row] for row in optima]
                located = self.both([{"at": p, "between": row} for row in optima])
                return [*located, self.apart(bounds, cut)]
            case {"only": "first" | "second" as side, "minimiser": x, "better": other, **more} if (
                not more
            ):
                index = int(side == "second")
                require(self.scales[index] == "q", "the minimiser is not stated as probabilities")
                risk = add(*map(Term.__mul__, posterior, self.partials[1 - index]))
                (best, first), (better, second) = self.point(x), self.point(other)
                beaten = compare(substitute(risk, better), "<", substitute(risk, best))
                located = [self.sides[index].claim({"at": p, "between": [x, x]})]
                return [*located, all_of(first, second, beaten)]
        raise no_finding()
