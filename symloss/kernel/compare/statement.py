"""What a certificate about two losses says."""

from __future__ import annotations

from typing import Any

from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.classes.statement import ClassStatement
from symloss.kernel.compare import rules as slope_rules
from symloss.kernel.compare.findings import (
    SIDES,
    Identical,
    MinimisersApart,
    OptimaApart,
    PairFinding,
    Rescaled,
    SameOptimum,
    SamePosteriorMap,
    SameStatistics,
    ThresholdOf,
    Unequal,
    Unscaled,
    UnsharedMinimiser,
    pair_finding,
)
from symloss.kernel.compare.pairs import BinaryPair, ClassPair, Pair
from symloss.kernel.compare.regression import RegressionPair
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.findings import (
    Assignment,
    Finding,
    Stored,
    equations,
    no_finding,
)
from symloss.kernel.proofs import conjunction, require, rules_in
from symloss.kernel.regression.statement import RegressionStatement
from symloss.kernel.statements import (
    Statement,
)
from symloss.kernel.terms import Term, all_of
from symloss.kernel.text.reading import Spec

_OWN_RULES = rules_in(slope_rules)


class ComparisonStatement(Statement):
    """Two losses, each with the spec that a certificate about it alone would have."""

    KEYS = frozenset({"compare"})

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        match spec.get("compare"):
            case [dict(a), dict(b)] if "regression" in a or "regression" in b:
                require("regression" in a and "regression" in b, "only one loss has real labels")
                require(
                    a.keys() | b.keys() <= RegressionStatement.KEYS, "a loss has unknown options"
                )
                self.sides: list[Any] = [RegressionStatement(a), RegressionStatement(b)]
                self.rules = RegressionStatement.rules
            case [dict(a), dict(b)] if ("classes" in a) != ("classes" in b):
                raise InputError("one loss is binary, and the other has classes: add --classes N")
            case [dict(a), dict(b)]:
                kind = ClassStatement if "classes" in a else LossStatement
                require(a.keys() | b.keys() <= kind.KEYS, "a loss has unknown options")
                self.sides = [kind(a), kind(b)]
                if kind is LossStatement and any(side.loss.is_bounded for side in self.sides):
                    raise InputError("two losses are compared at every posterior: p has no bounds")
                self.rules = kind.rules | _OWN_RULES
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

    def pair(self, values: Assignment) -> Pair[Any]:
        if "regression" in self.sides[0].spec:
            return RegressionPair(self.sides, values)
        return (ClassPair if "classes" in self.sides[0].spec else BinaryPair)(self.sides, values)

    def _finding_with_keys(self, stored: Stored) -> Finding:
        return pair_finding(stored)

    def claim(self, finding: Finding) -> Term:
        if not isinstance(finding, PairFinding):
            raise no_finding()
        pair = self.pair(finding.given)
        return conjunction(pair.in_range(), *pair.claims(finding))

    def describe(self, finding: Finding) -> str:
        first, second = (_named(side.spec) for side in self.sides)
        text = _said(finding)
        if isinstance(finding, PairFinding) and finding.given:
            text = f"with {equations(finding.given)}, {text}"
        text = f"A = {first}; B = {second}: {text}"
        if "regression" in self.sides[0].spec:
            return f"{text} (real labels)"
        if not isinstance(finding, Unequal | Unscaled):
            return text
        scores = any("classes" not in side.spec and side.loss.output == "z" for side in self.sides)
        return f"{text} (outputs are given as {'scores' if scores else 'probabilities'})"


def _named(spec: Spec) -> str:
    kind = "regression" if "regression" in spec else "loss"
    options = [f"{key} {value}" for key, value in spec.items() if key != kind and value]
    return f"{spec[kind]}" + (f" ({'; '.join(options)})" if options else "")


def _said(finding: Finding) -> str:
    match finding:
        case Identical():
            return "A and B are identical"
        case Rescaled(factor):
            return f"A is ({factor})*B plus a shift that does not depend on the output"
        case SameOptimum() | SamePosteriorMap():
            return "A and B have the same single minimiser at every posterior"
        case OptimaApart(p) | UnsharedMinimiser(p):
            return f"at p = {p} A and B have different minimisers"
        case SameStatistics():
            return "A and B learn the same statistic of every distribution"
        case MinimisersApart((first, _), output):
            rows = (f"{y} (weight {w})" for y, w in zip(first.labels, first.weights, strict=True))
            return (
                f"for the labels {', '.join(rows)}, A and B have different minimisers in {output}"
            )
        case Unequal(output, label):
            return f"A and B have different values at the output {output} with y = {label}"
        case Unscaled(start, stop):
            return f"between the outputs {start} and {stop}, A's changes are no multiple of B's"
        case ThresholdOf(side, p):
            return f"the {SIDES[side]} loss's decision flips at p = {p}"
    raise no_finding()
