"""What a certificate about two losses says."""

from __future__ import annotations

from typing import Any

from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.classes.statement import ClassStatement
from symloss.kernel.compare import rules  # noqa: F401 (registers them)
from symloss.kernel.compare.pairs import BinaryPair, ClassPair, Pair
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.proofs import conjunction, require
from symloss.kernel.statements import Finding, Statement
from symloss.kernel.terms import Term, all_of
from symloss.kernel.text.reading import Spec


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
        return conjunction(pair.in_range(), *pair.claims(rest))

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
