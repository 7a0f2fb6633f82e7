"""What a certificate says. A statement and one of its findings give the claim to be proved."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from symloss.kernel import rules as core
from symloss.kernel.context import context
from symloss.kernel.encoding import REAL_OPERATIONS, Operations
from symloss.kernel.findings import (
    Assignment,
    Fails,
    Finding,
    Holds,
    HoldsIff,
    Stored,
    Written,
    assignment_of,
    common_finding,
    equations,
    no_finding,
)
from symloss.kernel.proofs import Goal, Proof, conjuncts, require, rules_in
from symloss.kernel.roots import root_in
from symloss.kernel.rules import defined, exists
from symloss.kernel.terms import (
    TRUE,
    Term,
    all_of,
    holds,
    implies,
    negate,
    substitute,
)
from symloss.kernel.text.reading import Spec, read_claim


class Example(NamedTuple):
    """Values that meet a statement's range or hypotheses, and the proof that they do."""

    values: dict[str, str]
    proof: Proof


class Statement:
    """The top level of a certificate, read afresh. ``KEYS`` are all that its spec may hold.

    A proof about it may use just its ``rules``, and a certificate's terms just its ``operations``.
    Everything is true of an empty range. ``example``, once there is one, shows that this is not.
    """

    KEYS: ClassVar[frozenset[str]]
    rules: frozenset[str] = rules_in(core)
    operations: Operations = REAL_OPERATIONS
    example: Example | None = None

    def __init__(self, spec: Spec) -> None:
        self.spec = dict(spec)

    def __reduce__(self) -> tuple[object, ...]:
        """Only the text and the example are pickled. They are read and checked again."""
        return type(self), (self.spec,), self.example

    def __setstate__(self, example: Example) -> None:
        self.add_example(*example)

    def read_finding(self, stored: Stored) -> Finding:
        """The finding that is stored as exactly this, with no key or value left unread."""
        finding = self._finding_with_keys(stored)
        if finding.stored() != stored:
            raise no_finding()
        return finding

    def _finding_with_keys(self, stored: Stored) -> Finding:
        return common_finding(stored)

    def check(self, proof: Proof, goal: Goal) -> None:
        """Refuse anything but a proof of the goal by this statement's own rules."""
        require(type(proof) is Proof and proof.goal == goal, "the proof is of something else")
        foreign = ", ".join(sorted(proof.rules - self.rules))
        require(not foreign, f"the proof uses rules of another kind of statement: {foreign}")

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
        point, in_range = point_in(self.conditions, values.keys(), assignment_of(values))
        for name in self.counts:
            require(is_whole(point[name]), f"{name} is not a whole number")
        return in_range

    def example_goal(self, values: Mapping[str, object]) -> Goal:
        return Goal(context(), self.conditions_at(values))

    def add_example(self, values: Mapping[str, str], proof: Proof) -> None:
        self.check(proof, self.example_goal(values))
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


def formula(text: Any, names: Collection[str] = ()) -> Term:
    """The finite formula with this text, which may use just these names."""
    return Written(text).formula(names)


def is_whole(term: Term) -> bool:
    """Whether the term is an integer, written as one."""
    return term.op == "num" and term.data.q == 1


def point_in(
    domain: Term, names: Collection[str], values: Assignment
) -> tuple[dict[str, Term], Term]:
    """The values of the names, and the condition that they are a point of the domain."""
    require(
        all(name in values for name in names), "the counterexample leaves a name without a value"
    )
    point = {name: values[name].formula() for name in sorted(names)}
    return point, all_of(*map(defined, point.values()), substitute(domain, point))


@dataclass(frozen=True)
class HoldsFor(HoldsIff):
    """A claim is true throughout its range for just those values of ``name`` in ``region``."""

    def stored(self) -> dict[str, Any]:
        return {"parameter": self.name, "holds_iff": self.region.text}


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

    def range_of(self, name: str) -> Term:
        """The conditions that are about this name alone."""
        return all_of(*(part for part in conjuncts(self.conditions) if part.names == {name}))

    def _finding_with_keys(self, stored: Stored) -> Finding:
        match stored:
            case {"parameter": str(name), "holds_iff": region}:
                return HoldsFor(name, Written(region))
        return common_finding(stored)

    def claim(self, finding: Finding) -> Term:
        claim, domain = self.reading.claim, self.reading.domain
        failure = all_of(domain, self.reading.denial)
        match finding:
            case Holds(None):
                return throughout(domain, claim)
            case Fails(values, None):
                require(set(values) <= self.names, "the counterexample has a stray name")
                return _at_point(failure, self.names, values)
            case HoldsFor(name, region):
                require(name in self.names, "the parameter is not in the claim")
                for other in sorted(self.names - {name}, reverse=True):
                    failure = exists(other, failure)
                fails = throughout(self.range_of(name), failure)
                return exactly_when(region, [name], throughout(domain, claim), fails)
        raise no_finding()

    def conditions_at(self, values: Mapping[str, object]) -> Term:
        require(values.keys() <= self.names, "the example has a stray name")
        require(values.keys() >= self.conditions.names, "the example leaves a name without a value")
        return _at_point(self.conditions, values.keys(), assignment_of(values))

    def describe(self, finding: Finding) -> str:
        subject = f"{self.spec['claim']}{self._range()}"
        if isinstance(finding, Fails):
            return f"refuted: {subject}{place_of(finding)}"
        if isinstance(finding, HoldsFor):
            return f"proved: {subject} holds throughout exactly when {finding.region}"
        return f"proved: {subject}"


def _at_point(condition: Term, names: Collection[str], values: Assignment) -> Term:
    """The claim that a condition holds at a point, some of whose values may be roots."""
    found = (root_in(name, values[name].text) for name in sorted(names) if name in values)
    rooted = {root.name: root for root in found if root is not None}
    _, claim = point_in(condition, [name for name in names if name not in rooted], values)
    for root in rooted.values():
        claim = root.exists_with(claim)
    return claim


def place_of(failure: Fails) -> str:
    """The end of a description: the counterexample, unless it has no names."""
    return f", at {equations(failure.counterexample)}" if failure.counterexample else ""


def said_of_property(finding: Finding) -> str:
    """What a finding about a property establishes."""
    match finding:
        case Holds(name):
            return f"{name} is proved"
        case Fails(values, name):
            return f"{name} is refuted at {equations(values)}"
        case HoldsIff(name, region):
            return f"{name} holds exactly when {region}"
    raise no_finding()


def exactly_when(region: Written, names: Collection[str], has: Term, lacks: Term) -> Term:
    """The claim that a property holds in a region of the parameters, and fails outside it."""
    inside = region.condition
    require(inside.names <= set(names), "the condition is not on the parameters")
    return all_of(implies(inside, has), implies(negate(inside), lacks))
