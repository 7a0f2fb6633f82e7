"""A binary loss as the written proofs see it: each label's loss, and its slope piece by piece."""

from __future__ import annotations

from functools import partial
from itertools import product

from symloss.analysis.arguments.pieces import Piece, derivatives, pieces_of
from symloss.analysis.arguments.scope import NoArgument, Scope, evaluated
from symloss.formulas.simplify import neat
from symloss.kernel.binary.properties import P
from symloss.kernel.terms import (
    HALF,
    INFINITY,
    MINUS_INFINITY,
    NIL,
    ONE,
    Term,
    between,
    call,
    substitute,
    var,
)
from symloss.kernel.text.reading import PartialLosses
from symloss.render.text.latex import applied
from symloss.render.text.notation import LOSS

LABELS = (ONE, NIL)


def loss_at(output: Term, label: Term, primes: int = 0) -> Term:
    return applied(LOSS, output, label, primes=primes)


class Partials:
    """``scope`` bounds the parameters and the posterior, and ``inside`` the output as well."""

    def __init__(self, reading: PartialLosses, scope: Scope, values: dict[str, Term]) -> None:
        self.reading, self.scope, self.values = reading, scope, values
        self.name, self.x = reading.output, var(reading.output)
        self.is_probability = reading.output == "q"
        self.low, self.high = (NIL, ONE) if self.is_probability else (MINUS_INFINITY, INFINITY)
        self.centre = HALF if self.is_probability else NIL
        self.inside = scope.given(between(self.low, self.x, self.high))
        given = zip(LABELS, (reading.one, reading.zero), strict=True)
        self.given = {label: evaluated(substitute(term, values)) for label, term in given}

    def at(self, values: dict[str, Term]) -> Partials:
        """With some parameters fixed."""
        return Partials(self.reading, self.scope.at(values), self.values | values)

    def supposing(self, condition: Term) -> Partials:
        return Partials(self.reading, self.scope.given(condition), self.values)

    def mirror(self, output: Term) -> Term:
        return neat(2 * self.centre - output)

    def truthful(self, p: Term) -> Term:
        """The output that reports this posterior."""
        if self.is_probability:
            return p
        return NIL if p is HALF else call("log", neat(p / (1 - p)))

    def value(self, output: Term, label: Term) -> Term:
        if self.reading.slopes:
            raise NoArgument
        return self.scope.value(self.given[label], self.name, output)

    def slopes(self, label: Term) -> list[Piece]:
        """If it is open which cuts are in range, the formula is followed past an end."""
        ranges = dict.fromkeys(product((self.low, MINUS_INFINITY), (self.high, INFINITY)))
        ways = (partial(self._slopes, self.given[label], *ends) for ends in ranges)
        return self.scope.draft.first(ways)

    def risk_slopes(self) -> list[Piece]:
        return self._slopes(P * self.given[ONE] + (1 - P) * self.given[NIL], self.low, self.high)

    def _slopes(self, term: Term, low: Term, high: Term) -> list[Piece]:
        pieces = pieces_of(self.scope, term, self.name, low, high)
        return pieces if self.reading.slopes else derivatives(self.scope, pieces, self.x)

    def smooth_slope(self, label: Term) -> Term:
        first, *others = self.slopes(label)
        if others:
            raise NoArgument
        return first.formula
