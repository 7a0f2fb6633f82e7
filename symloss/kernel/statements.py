"""What a certificate says. A statement and one of its findings give the claim to be proved."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, ClassVar, NamedTuple

from symloss.kernel.binary import sigmoid  # noqa: F401 (registers its rule)
from symloss.kernel.binary.minimisers import all_compare, all_minimisers
from symloss.kernel.binary.properties import PROPERTIES, P, failure, flips_at, is_posterior
from symloss.kernel.binary.shapes import Shape, X, loss_term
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
    between,
    compare,
    holds,
    implies,
    negate,
    substitute,
)
from symloss.kernel.text.parser import parse_condition, parse_formula
from symloss.kernel.text.reading import Spec, read_claim, read_loss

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


def _listed(values: Mapping[str, object]) -> str:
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
        point = _listed(finding.get("counterexample", {}))
        return f"{finding['verdict']}: {self.spec['claim']}{self._range()}" + (
            point and f", at {point}"
        )


class LossStatement(Statement):
    """A binary loss, with a range for its parameters."""

    KEYS = frozenset({"loss", "where", "form", "targets", "soft_targets"})

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.reading = reading = read_loss(spec)
        self.loss = Shape(
            loss_term(reading.output, reading.one, reading.zero, slopes=reading.slopes)
        )

    @property
    def names(self) -> frozenset[str]:
        return frozenset(self.reading.parameters)

    @property
    def conditions(self) -> Term:
        return self.reading.domain

    def claim(self, finding: Finding) -> Term:
        if "property" in finding:
            name = finding["property"]
            require(
                isinstance(name, str) and self.loss.output in PROPERTIES.get(name, ""),
                "no such property",
            )
        match dict(finding):
            case {
                "property": name,
                "verdict": "refuted",
                "counterexample": dict(values),
                **rest,
            } if not rest:
                point, in_range = point_in(self.reading.domain, self.reading.parameters, values)
                witness = {key: end(value) for key, value in values.items() if key not in point}
                return all_of(
                    in_range, failure(Shape(substitute(self.loss.term, point)), name, witness)
                )
        return throughout(self.reading.domain, self._for_all_parameters(finding))

    def _for_all_parameters(self, finding: Finding) -> Term:
        loss, names = self.loss, self.reading.parameters
        attained = loss.says("attained", P)
        match dict(finding):
            case {"property": name, "verdict": "proved", **rest} if not rest:
                return loss.says("has", data=name)
            case {"property": name, "holds_iff": str(text), **rest} if not rest:
                region = parse_condition(text)
                require(region.names <= set(names), "the condition is not on the parameters")
                has, lacks = loss.says("has", data=name), loss.says("lacks", data=name)
                return all_of(implies(region, has), implies(negate(region), lacks))
            case {"optimum": text, **rest} if not rest:
                only = all_compare(loss, P, "==", formula(text, (*names, "p")))
                return implies(is_posterior(P), all_of(attained, only))
            case {"at": text, "between": [low, high], **rest} if not rest:
                p = formula(text)
                if low == high:
                    return all_of(
                        is_posterior(p),
                        loss.says("attained", p),
                        all_compare(loss, p, "==", end(low)),
                    )
                within = all_minimisers(loss, p, between(formula(low), X, formula(high)))
                return all_of(
                    is_posterior(p), loss.says("attained", p), loss.says("unique", p), within
                )
            case {"posterior": text, "on": [low, high], **rest} if not rest:
                undone = compare(loss.bound(formula(text, (*names, loss.output))), "==", P)
                first, last = formula(low, names), formula(high, names)
                among = all_of(is_posterior(P), between(first, P, last))
                claim = all_of(attained, all_minimisers(loss, P, undone))
                return all_of(compare(first, "<", last), implies(among, claim))
            case {"threshold": text, **rest} if not rest:
                threshold = formula(text, names)
                return all_of(
                    is_posterior(threshold), implies(is_posterior(P), flips_at(loss, threshold))
                )
        raise Rejected("this is no finding about a loss")

    def describe(self, finding: Finding) -> str:
        options = [
            f"{key} {self.spec[key]}"
            for key in ("form", "targets", "soft_targets")
            if self.spec.get(key)
        ]
        subject = f"{self.spec['loss']}{self._range()}" + (
            f" ({'; '.join(options)})" if options else ""
        )
        output = self.loss.output
        match dict(finding):
            case {"property": name, "holds_iff": region}:
                said = f"{name} holds exactly when {region}"
            case {"property": name, "counterexample": values}:
                said = f"{name} is refuted at {_listed(values)}"
            case {"property": name}:
                said = f"{name} is proved"
            case {"optimum": text}:
                said = f"the only minimiser is {output} = {text}"
            case {"at": p, "between": [low, high]}:
                place = f"{output} = {low}" if low == high else f"between {low} and {high}"
                said = f"at p = {p} the only minimiser is {place}"
            case {"posterior": text, "on": [low, high]}:
                said = f"for a posterior with {low} < p < {high}, every minimiser has p = {text}"
            case _:
                said = f"the decision flips at p = {finding['threshold']}"
        return f"{subject}: {said}"
