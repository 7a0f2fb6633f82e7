"""What it means for two losses to be identical, rescaled, alike in their optimum, or different.

A name that both losses use is one parameter. Beside a loss in z, q stands for sigmoid(z).
A finding's ``"with"`` gives values to some parameters, and it holds for all values of the rest.
``proportional(A, B, a, b)`` says that A and B are continuous, and that a*A' = b*B' for both labels
at all but finitely many outputs.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from symloss.kernel.errors import Rejected
from symloss.kernel.minimisers import LIMITS, MEAN_VALUE, all_compare
from symloss.kernel.proofs import Goal, conjuncts, require, rule
from symloss.kernel.properties import P, is_posterior
from symloss.kernel.reading import PartialLosses, Spec
from symloss.kernel.shapes import Shape, X, about, for_all, here, loss_term, order
from symloss.kernel.statements import Finding, LossStatement, Statement, end, formula, throughout
from symloss.kernel.terms import (
    INFINITY,
    NIL,
    ONE,
    TRUE,
    Term,
    all_of,
    any_of,
    between,
    call,
    compare,
    implies,
    substitute,
    var,
)

OTHER = var("right")  # a second output, under a name that no parameter may have


def each(*claims: Term) -> Term:
    """A conjunction that ``split`` takes apart into exactly these claims."""
    return Term("and", claims)


class Pair:
    """The two losses with some parameters given values, and the range of the rest."""

    def __init__(self, free: list[LossStatement], values: object) -> None:
        if not isinstance(values, dict):
            raise Rejected("the parameters' values are malformed")
        names = {name for side in free for name in side.reading.parameters}
        require(values.keys() <= names, "a value is given to something that is no parameter")
        taken = {name for side in free for name in side.reading.fixed}
        self.names = sorted(names - values.keys())
        for text in values.values():
            formula(text, set(self.names) - taken)
        self.sides = [LossStatement(_pinned(side, values)) for side in free]
        bounds = (part for side in free for part in conjuncts(side.reading.domain))
        self.domain = all_of(*dict.fromkeys(b for b in bounds if b.names.isdisjoint(values)))
        self.output = "q" if all(side.reading.output == "q" for side in free) else "z"
        self.x = var(self.output)
        self.inside = between(NIL, self.x, ONE) if self.output == "q" else TRUE
        self.slopes = any(side.reading.slopes for side in free)
        self.partials = [self._partials(side.reading) for side in self.sides]

    def linked(self, term: Term) -> Term:
        """A formula in either loss's output, in the pair's."""
        return term if self.output == "q" else substitute(term, {"q": call("sigmoid", self.x)})

    def _partials(self, losses: PartialLosses) -> tuple[Term, Term]:
        chain = ONE
        if losses.slopes and losses.output != self.output:
            chain = call("sigmoid", self.x) * call("sigmoid", -self.x)
        return self.linked(losses.one) * chain, self.linked(losses.zero) * chain

    def in_range(self) -> Term:
        """The values that were given are within their parameters' ranges."""
        bounds = all_of(*(side.reading.domain for side in self.sides))
        return throughout(self.domain, bounds) if self.names else bounds

    def everywhere(self, claim: Term) -> Term:
        return throughout(self.domain, implies(self.inside, claim))

    def own(self, index: int, output: Term) -> Term:
        """The pair's output, which may be an end, as one loss takes it."""
        if self.sides[index].reading.output == self.output:
            return output
        return (ONE if output.data > 0 else NIL) if output.op == "oo" else call("sigmoid", output)

    def claims(self, finding: Finding) -> list[Term]:
        first, second = self.partials
        match dict(finding):
            case {"relation": "identical", **rest} if not rest and not self.slopes:
                return [
                    self.everywhere(compare(a, "==", b)) for a, b in zip(first, second, strict=True)
                ]
            case {"relation": "rescaled", "factor": text, **rest}:
                return self._rescaled(formula(text, self.names), rest)
            case {"relation": "same_optimum", "optima": [_, _] as texts, **rest} if not rest:
                a, b = (formula(text, (*self.names, "p")) for text in texts)
                same = compare(self.own(1, a), "==", self.own(0, b))
                equal = throughout(self.domain, implies(is_posterior(P), same))
                return [*self._both([{"optimum": text} for text in texts]), equal]
            case {"relation": "same_optimum", "posteriors": [_, _] as texts, **rest} if not rest:
                return self._same_posterior(texts)
            case {"relation": "different", "p": p, **rest} if not self.names:
                return [is_posterior(formula(p)), *self._different(p, rest)]
            case {"unequal": text, "y": "0" | "1" as y, **rest} if not (rest or self.names):
                require(not self.slopes, "a loss that is given by its derivative has no values")
                differ = compare(first[y == "0"], "!=", second[y == "0"])
                return [substitute(all_of(self.inside, differ), {self.output: formula(text)})]
            case {"unscaled": [_, _] as texts, **rest} if not (rest or self.names):
                require(not self.slopes, "a loss that is given by its derivative has no values")
                start, stop = ({self.output: formula(text)} for text in texts)
                a, b, c, d = (substitute(t, stop) - substitute(t, start) for t in first + second)
                inside = (substitute(self.inside, point) for point in (start, stop))
                return [all_of(*inside, compare(a * d, "!=", b * c))]
            case {"of": "first" | "second" as side, "threshold": text, **rest} if not rest:
                return [self.sides[side == "second"].claim({"threshold": text})]
        raise Rejected("this is no finding about two losses")

    def _both(self, findings: list[Finding]) -> list[Term]:
        return [side.claim(finding) for side, finding in zip(self.sides, findings, strict=True)]

    def _same_posterior(self, texts: Sequence[Any]) -> list[Term]:
        """One rising map undoes both optima, which are then interior."""
        undone = self._both([{"posterior": text, "on": ["0", "1"]} for text in texts])
        a, b = (self.linked(formula(text, (*self.names, "q", "z"))) for text in texts)
        later = between(self.x, OTHER, ONE if self.output == "q" else INFINITY)
        rising = implies(later, compare(a, "<", substitute(a, {self.output: OTHER})))
        return [*undone, self.everywhere(compare(a, "==", b)), self.everywhere(rising)]

    def _different(self, p: Any, rest: Mapping[str, Any]) -> list[Term]:
        match dict(rest):
            case {"optima": [[_, _], [_, _]] as optima, "cut": text, **more} if not more:
                (a, b), (c, d) = (map(end, bounds) for bounds in optima)
                one, two = (self.own(index, formula(text)) for index in (0, 1))
                below = all_of(order(b, "<", one), order(two, "<", c))
                above = all_of(order(d, "<", two), order(one, "<", a))
                located = self._both([{"at": p, "between": bounds} for bounds in optima])
                return [*located, any_of(below, above)]
            case {"only": "first" | "second" as side, "minimiser": text, **more} if not more:
                index, x = int(side == "second"), end(text)
                mine, other = self.sides[index].loss, self.sides[1 - index].loss
                return [
                    mine.says("minimiser", formula(p), self.own(index, x)),
                    all_compare(other, formula(p), "!=", self.own(1 - index, x)),
                ]
        raise Rejected("this is no finding about two losses")

    def _rescaled(self, factor: Term, rest: Mapping[str, Any]) -> list[Term]:
        positive = throughout(self.domain, compare(factor, ">"))
        match dict(rest):
            case {"shifts": [_, _] as texts, **more} if not more and not self.slopes:
                rows = zip(*self.partials, (formula(t, self.names) for t in texts), strict=True)
                equal = (self.everywhere(compare(a, "==", factor * b + c)) for a, b, c in rows)
                return [positive, *equal]
        require(not rest, "this is no finding about two losses")
        losses = (
            loss_term(self.output, *partials, slopes=side.reading.slopes)
            for side, partials in zip(self.sides, self.partials, strict=True)
        )
        return [positive, throughout(self.domain, Term("proportional", (*losses, ONE, factor)))]


def _pinned(side: LossStatement, values: Mapping[str, object]) -> Spec:
    pins = [f"{name}={values[name]}" for name in side.reading.parameters if name in values]
    where = side.spec.get("where")
    return {**side.spec, "where": [*(where if isinstance(where, list | tuple) else ()), *pins]}


class ComparisonStatement(Statement):
    """Two binary losses, each with the spec that a certificate about it alone would have."""

    KEYS = frozenset({"compare"})

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        match spec.get("compare"):
            case [dict(a), dict(b)] if (a.keys() | b.keys()) <= LossStatement.KEYS:
                self.sides = [LossStatement(a), LossStatement(b)]
            case _:
                raise Rejected("a comparison is of two losses")

    def pair(self, values: object) -> Pair:
        return Pair(self.sides, values)

    def claim(self, finding: Finding) -> Term:
        pair = self.pair(finding.get("with", {}))
        rest = {key: value for key, value in finding.items() if key != "with"}
        return each(pair.in_range(), *pair.claims(rest))

    def describe(self, finding: Finding) -> str:
        first, second = (_named(side.spec) for side in self.sides)
        return f"A = {first}; B = {second}: {said(finding)}"


def _named(spec: Spec) -> str:
    options = [f"{key} {value}" for key, value in spec.items() if key != "loss" and value]
    return f"{spec['loss']}" + (f" ({'; '.join(options)})" if options else "")


def said(finding: Finding) -> str:
    """What a finding about losses A and B establishes."""
    match dict(finding):
        case {"relation": "identical"}:
            text = "A and B are identical"
        case {"relation": "rescaled", "factor": factor}:
            text = f"A is ({factor})*B plus a shift that does not depend on the output"
        case {"relation": "same_optimum"}:
            text = "A and B have the same single minimiser at every posterior"
        case {"relation": "different", "p": p}:
            text = f"at p = {p} A and B have different minimisers"
        case {"unequal": output, "y": y}:
            text = f"A and B have different values at the output {output} with y = {y}"
        case {"unscaled": [start, stop]}:
            text = f"between the outputs {start} and {stop}, A's changes are no multiple of B's"
        case _:
            text = f"the {finding['of']} loss's decision flips at p = {finding['threshold']}"
    values = ", ".join(f"{name} = {value}" for name, value in finding.get("with", {}).items())
    return f"with {values}, {text}" if values else text


@rule()
def swap(goal: Goal) -> list[Goal]:
    """Put the other loss first, where ``shape`` finds it."""
    require(goal.claim.op == "proportional", "the claim is not about two losses")
    first, second, a, b = goal.claim.args
    return here(goal, Term("proportional", (second, first, b, a)))


@rule(lemmas=MEAN_VALUE + LIMITS)
def same_slopes(goal: Goal) -> list[Goal]:
    """Both losses are continuous, and their slopes agree wherever two pieces overlap."""
    first, (other, a, b) = about(goal, "proportional")
    second, premises = Shape(other), []
    require(first.output == second.output, "the losses have different outputs")
    for label in (ONE, NIL):
        for loss in (first, second):
            premises += here(goal, *(loss.continuous(goal.context, c, label) for c in loss.cuts))
        for i in first.pieces:
            for j in second.pieces:
                equal = compare(
                    a * first.formula(i, label, 1), "==", b * second.formula(j, label, 1)
                )
                overlap = implies(second.inside(X, j), equal)
                premises.append(for_all(goal, first.output, first.inside(X, i), overlap))
    return premises
