"""What a certificate says. A statement and one of its findings give the claim to be proved."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, ClassVar, NamedTuple

from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, Proof, require
from symloss.kernel.rules import defined
from symloss.kernel.terms import (
    INFINITY,
    MINUS_INFINITY,
    TRUE,
    Term,
    all_of,
    holds,
    implies,
    negate,
    substitute,
)
from symloss.kernel.text.parser import parse_formula
from symloss.kernel.text.reading import Spec, read_claim

Finding = Mapping[str, Any]


class Example(NamedTuple):
    """Values that meet a statement's range or hypotheses, and the proof that they do."""

    values: dict[str, str]
    proof: Proof


class Statement:
    """The top level of a certificate, read afresh. ``KEYS`` are all that its spec may hold.

    Everything is true of an empty range. ``example``, once there is one, shows that this is not.
    """

    KEYS: ClassVar[frozenset[str]]
    example: Example | None = None

    def __init__(self, spec: Spec) -> None:
        self.spec = dict(spec)

    def __reduce__(self) -> tuple[object, ...]:
        """Only the text and the example are pickled. They are read and checked again."""
        return type(self), (self.spec,), self.example

    def __setstate__(self, example: Example) -> None:
        self.add_example(*example)

    def claim(self, finding: Finding) -> Term:
        """The condition that has to hold at every point."""
        raise NotImplementedError

    def describe(self, finding: Finding) -> str:
        """One line that says what the finding establishes."""
        raise NotImplementedError

    @property
    def names(self) -> frozenset[str]:
        """The names to which an example may give values."""
        raise NotImplementedError

    @property
    def conditions(self) -> Term:
        """All that is given: the range or the hypotheses. TRUE if nothing is."""
        raise NotImplementedError

    @property
    def counts(self) -> frozenset[str]:
        """The names that are whole numbers, though the conditions do not say so."""
        return frozenset()

    def conditions_at(self, values: Mapping[str, object]) -> Term:
        """The claim that the values meet the conditions."""
        require(values.keys() <= self.names, "the example has a stray name")
        require(values.keys() >= self.conditions.names, "the example leaves a name without a value")
        point, in_range = point_in(self.conditions, values.keys(), values)
        for name in self.counts:
            require(is_whole(point[name]), f"{name} is not a whole number")
        return in_range

    def example_goal(self, values: Mapping[str, object]) -> Goal:
        return Goal(context(), self.conditions_at(values))

    def add_example(self, values: Mapping[str, str], proof: Proof) -> None:
        require(
            type(proof) is Proof and proof.goal == self.example_goal(values),
            "the proof is not of this example",
        )
        self.example = Example(dict(values), proof)

    @property
    def example_values(self) -> dict[str, str] | None:
        """Empty if nothing is given, so that no example is needed. None if one is lacking."""
        if self.example is not None:
            return dict(self.example.values)
        return {} if self.conditions is TRUE else None

    def _range(self) -> str:
        where = self.spec.get("where")
        return f" where {', '.join(where)}" if isinstance(where, list | tuple) and where else ""


def throughout(domain: Term, claim: Term) -> Term:
    """The claim holds wherever the domain's conditions are defined and true."""
    return claim if domain is TRUE else implies(holds(domain), claim)


def formula(text: object, names: Collection[str] = ()) -> Term:
    """A finding's formula, which may use just these names."""
    require(isinstance(text, str), "a formula is not a string")
    term = parse_formula(str(text))
    require(term.names <= set(names), f"{text!s:.40} uses a name that it may not")
    return term


def end(text: object) -> Term:
    """A finding's number, which may be infinite."""
    return INFINITY if text == "oo" else MINUS_INFINITY if text == "-oo" else formula(text)


def is_whole(term: Term) -> bool:
    """Whether the term is an integer, written as one."""
    return term.op == "num" and term.data.q == 1


def point_in(
    domain: Term, names: Collection[str], values: Mapping[str, object]
) -> tuple[dict[str, Term], Term]:
    """The values of the names, and the condition that they are a point of the domain."""
    require(
        all(name in values for name in names), "the counterexample leaves a name without a value"
    )
    point = {name: formula(values[name]) for name in sorted(names)}
    return point, all_of(*map(defined, point.values()), substitute(domain, point))


def assignments(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


class ClaimStatement(Statement):
    """A condition on real variables."""

    KEYS = frozenset({"claim", "where"})

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.reading = read_claim(spec)

    @property
    def names(self) -> frozenset[str]:
        return self.reading.claim.names | self.reading.domain.names

    @property
    def conditions(self) -> Term:
        return self.reading.domain

    def claim(self, finding: Finding) -> Term:
        claim, domain = self.reading.claim, self.reading.domain
        match dict(finding):
            case {"verdict": "proved", **rest} if not rest:
                return throughout(domain, claim)
            case {"verdict": "refuted", "counterexample": dict(values), **rest} if not rest:
                require(set(values) <= self.names, "the counterexample has a stray name")
                point, in_range = point_in(domain, self.names, values)
                return all_of(in_range, negate(holds(substitute(claim, point))))
        raise Rejected("this is no finding about a claim")

    def describe(self, finding: Finding) -> str:
        point = assignments(finding.get("counterexample", {}))
        return f"{finding['verdict']}: {self.spec['claim']}{self._range()}" + (
            point and f", at {point}"
        )
