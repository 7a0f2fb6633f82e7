"""What a certificate about two losses says, and the rules for losses with proportional slopes."""

from __future__ import annotations

from typing import Any

from symloss.kernel.binary.minimisers import LIMITS, MEAN_VALUE
from symloss.kernel.binary.shapes import Shape, X, about, for_all, here
from symloss.kernel.classes.statement import ClassStatement
from symloss.kernel.compare.pairs import BinaryPair, ClassPair, Pair
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.statements import Finding, LossStatement, Statement
from symloss.kernel.terms import NIL, ONE, Term, all_of, compare, implies
from symloss.kernel.text.reading import Spec


def each(*claims: Term) -> Term:
    """A conjunction that ``split`` takes apart into exactly these claims."""
    return Term("and", claims)


class ComparisonStatement(Statement):
    """Two losses, each with the spec that a certificate about it alone would have."""

    KEYS = frozenset({"compare"})

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        match spec.get("compare"):
            case [dict(a), dict(b)] if ("classes" in a) != ("classes" in b):
                raise InputError("one loss is binary, and the other has classes: add --classes N")
            case [dict(a), dict(b)]:
                kind = ClassStatement if "classes" in a else LossStatement
                require(a.keys() | b.keys() <= kind.KEYS, "a loss has unknown options")
                self.sides: list[Any] = [kind(a), kind(b)]
            case _:
                raise Rejected("a comparison is of two losses")

    @property
    def names(self) -> frozenset[str]:
        return frozenset(name for side in self.sides for name in side.names)

    @property
    def conditions(self) -> Term:
        """A name that both losses use is one parameter, so it has to be in both ranges at once."""
        return all_of(*(side.conditions for side in self.sides))

    @property
    def counts(self) -> frozenset[str]:
        return frozenset(name for side in self.sides for name in side.counts)

    def pair(self, values: object) -> Pair[Any]:
        return (ClassPair if "classes" in self.sides[0].spec else BinaryPair)(self.sides, values)

    def claim(self, finding: Finding) -> Term:
        pair = self.pair(finding.get("with", {}))
        rest = {key: value for key, value in finding.items() if key != "with"}
        return each(pair.in_range(), *pair.claims(rest))

    def describe(self, finding: Finding) -> str:
        first, second = (_named(side.spec) for side in self.sides)
        text = f"A = {first}; B = {second}: {said(finding)}"
        if "unequal" not in finding and "unscaled" not in finding:
            return text
        scores = any("classes" not in side.spec and side.loss.output == "z" for side in self.sides)
        return f"{text} (outputs are given as {'scores' if scores else 'probabilities'})"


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
