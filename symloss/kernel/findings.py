"""What a certificate can establish about its statement, and how each finding is stored.

A finding holds its formulas as they are written, and their terms come from that text alone. So a
finding means the same to the search that proposes it and to anyone who reads it from a certificate.
Which findings a statement has, and the claim that each one makes, is up to that statement.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from symloss.kernel.caching import cached_property
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import require
from symloss.kernel.terms import INFINITY, MINUS_INFINITY, Term, call, subterms
from symloss.kernel.text.parser import parse_condition, parse_formula

Stored = Mapping[str, Any]  # a finding as JSON

_INFINITIES = {"oo": INFINITY, "-oo": MINUS_INFINITY}


@dataclass(frozen=True)
class Written:
    """A formula, a condition or a vector, as a certificate spells it. It is parsed when first used.

    >>> half, end = Written("[0.50, oo]").entries
    >>> half.text, half.term is Written("1/2").term, end.term is INFINITY
    ('0.50', True, True)
    """

    text: str

    def __post_init__(self) -> None:
        require(isinstance(self.text, str), "a formula is not a string")

    def __str__(self) -> str:
        return self.text

    @cached_property
    def _parsed(self) -> Term:
        return parse_formula(self.text)

    @cached_property
    def term(self) -> Term:
        """The formula. It, or a branch of the ``where`` that it is, may be ``oo`` or ``-oo``."""
        if "oo" not in self.text:
            return self._parsed
        return _with_infinities(parse_formula(self.text, {"oo": INFINITY}))

    @cached_property
    def condition(self) -> Term:
        return parse_condition(self.text)

    @cached_property
    def entries(self) -> tuple[Written, ...]:
        """Those of ``[1/2, 1/4, 1/4]``. They have no commas of their own."""
        require(self.text[:1] + self.text[-1:] == "[]", "a vector is malformed")
        texts = [item.strip() for item in self.text[1:-1].split(",")]
        distinct = {text: Written(text) for text in texts}  # so that each is parsed once
        return tuple(distinct[text] for text in texts)

    def formula(self, names: Collection[str] = ()) -> Term:
        """The formula, which has to be finite and may use just these names."""
        return self._using(self._parsed, names)

    def end(self) -> Term:
        """The number, which may be infinite."""
        return _INFINITIES.get(self.text) or self.formula()

    def extended(self, names: Collection[str]) -> Term:
        """The formula, which may have infinite branches and may use just these names."""
        return self._using(self.term, names)

    def condition_on(self, names: Collection[str]) -> Term:
        """The condition, which may use just these names."""
        return self._using(self.condition, names)

    def _using(self, term: Term, names: Collection[str]) -> Term:
        require(term.names <= set(names), f"{self.text:.40} uses a name that it may not")
        return term


def _with_infinities(term: Term) -> Term:
    """The term with -1*oo as minus infinity. No arithmetic may be done on either."""
    if term is INFINITY:
        return term
    if term is -INFINITY:
        return MINUS_INFINITY
    if term.op != "where":
        require(INFINITY not in subterms(term), "oo can only be a whole branch of a formula")
        return term
    test, *branches = term.args
    require(INFINITY not in subterms(test), "oo can only be a whole branch of a formula")
    return call("where", test, *map(_with_infinities, branches))


Bounds = tuple[Written, Written]
Assignment = Mapping[str, Written]


def assignment_of(texts: Mapping[str, Any]) -> dict[str, Written]:
    return {name: Written(text) for name, text in texts.items()}


def texts_of(values: Assignment) -> dict[str, str]:
    return {name: value.text for name, value in values.items()}


def equations(values: Assignment) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


class Finding:
    """One thing that can be established about a statement."""

    def stored(self) -> dict[str, Any]:
        """The finding as a certificate holds it. Released keys never change, nor their order."""
        raise NotImplementedError


@dataclass(frozen=True)
class Holds(Finding):
    """The property holds throughout the range. With no ``name``, the statement itself does."""

    name: str | None = None

    def stored(self) -> dict[str, Any]:
        return _property(self.name) | {"verdict": "proved"}


@dataclass(frozen=True)
class Fails(Finding):
    """The property fails at a point of the range. With no ``name``, the statement itself does."""

    counterexample: Assignment
    name: str | None = None

    def stored(self) -> dict[str, Any]:
        values = texts_of(self.counterexample)
        return _property(self.name) | {"verdict": "refuted", "counterexample": values}


def _property(name: str | None) -> dict[str, Any]:
    return {} if name is None else {"property": name}


@dataclass(frozen=True)
class HoldsIff(Finding):
    """The property holds at just those parameters in range that meet the condition ``region``."""

    name: str
    region: Written

    def stored(self) -> dict[str, Any]:
        return {"property": self.name, "holds_iff": self.region.text}


@dataclass(frozen=True)
class Optimum(Finding):
    """The only minimiser, as a formula in the posterior p."""

    formula: Written

    def stored(self) -> dict[str, Any]:
        return {"optimum": self.formula.text}


@dataclass(frozen=True)
class OptimumAt(Finding):
    """At one posterior, the only minimiser is between two bounds, or is both if they are equal."""

    p: Written
    low: Written
    high: Written

    @property
    def bounds(self) -> Bounds:
        return self.low, self.high

    @property
    def is_exact(self) -> bool:
        return self.low == self.high

    def stored(self) -> dict[str, Any]:
        return {"at": self.p.text, "between": [self.low.text, self.high.text]}


@dataclass(frozen=True)
class PosteriorMap(Finding):
    """A formula in the output that takes each minimiser back to its posterior.

    For a binary loss it does so ``on`` an open interval of posteriors.
    """

    formula: Written
    on: Bounds | None = None

    def stored(self) -> dict[str, Any]:
        if self.on is None:
            return {"posterior": self.formula.text}
        return {"posterior": self.formula.text, "on": [bound.text for bound in self.on]}


@dataclass(frozen=True)
class Threshold(Finding):
    """The posterior at which a binary loss's decision flips."""

    p: Written

    def stored(self) -> dict[str, Any]:
        return {"threshold": self.p.text}


def no_finding() -> Rejected:
    return Rejected("this is no finding of this kind of statement")


def common_finding(stored: Stored) -> Finding:
    """The finding above that has these keys. ``Statement.read_finding`` refuses any other key."""
    match stored:
        case {"property": str(name), "verdict": "proved"}:
            return Holds(name)
        case {"property": str(name), "verdict": "refuted", "counterexample": dict(values)}:
            return Fails(assignment_of(values), name)
        case {"property": str(name), "holds_iff": region}:
            return HoldsIff(name, Written(region))
        case {"verdict": "proved"}:
            return Holds()
        case {"verdict": "refuted", "counterexample": dict(values)}:
            return Fails(assignment_of(values))
        case {"optimum": formula}:
            return Optimum(Written(formula))
        case {"at": p, "between": [low, high]}:
            return OptimumAt(Written(p), Written(low), Written(high))
        case {"posterior": formula, "on": [low, high]}:
            return PosteriorMap(Written(formula), (Written(low), Written(high)))
        case {"posterior": formula}:
            return PosteriorMap(Written(formula))
        case {"threshold": p}:
            return Threshold(Written(p))
    raise no_finding()
