"""Limits, and what is true close enough to a point.

The variable is written in z, which tends to infinity. Each form is then ``(c + o(1)) * g``, where
c does not depend on z and ``g = exp(a*z**2 + b*z) * z**m * log(z)**n``. The *growth* is
(a, b, m, n), which may depend on the other variables. Those are held fixed, so nothing is uniform.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar

from symloss.kernel import algebra
from symloss.kernel.algebra import minus, plus, power, quotient, times
from symloss.kernel.atoms import exponential
from symloss.kernel.balls import PRECISIONS
from symloss.kernel.calculus import derivative
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.functions import PRIMITIVES
from symloss.kernel.normal import Region, Undefined, exponential_formula
from symloss.kernel.precision import precision
from symloss.kernel.terms import (
    INFINITY,
    MINUS_INFINITY,
    NEG,
    NIL,
    NONZERO,
    ONE,
    POS,
    ZERO,
    Term,
    num,
    substitute,
    var,
)

NAME = "$z"  # no formula or certificate can spell it
Z = var(NAME)
LOG_Z = Term("log", (Z,))
MAX_DEPTH = 14  # of repeated uses of l'Hopital's rule

_T = TypeVar("_T")
Growth = tuple[Term, ...]
Lead = tuple[Term, Growth]
FLAT: Growth = (NIL, NIL, NIL, NIL)
_LINEAR: Growth = (NIL, NIL, ONE, NIL)
_LOGARITHMIC: Growth = (NIL, NIL, NIL, ONE)
_SCALES = ((power(Z, 2), (NIL, NIL, num(2), NIL)), (Z, _LINEAR), (LOG_Z, _LOGARITHMIC))


class NoLimit(Rejected):
    """The behaviour at the point is beyond these rules."""


def _join(left: Growth, right: Growth, exponent: int = 1) -> Growth:
    """The growth of left * right**exponent."""
    return tuple(
        a if b is NIL else plus(a, times(num(exponent), b))
        for a, b in zip(left, right, strict=True)
    )


def _log_growth(growth: Growth) -> Term:
    """log(g), leaving out the power of log(z)."""
    return plus(*(times(rate, scale) for rate, (scale, _) in zip(growth, _SCALES, strict=False)))


class Germ(Region):
    """For each point of a context, every z that is large enough."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context, self._depth = context, 0
        self._leads: dict[Term, Lead] = {}

    def _factor_signs(self, factor: Term) -> int:
        if NAME not in factor.names:
            return self.context.factor_signs(factor)
        return self.context.choose(self._sharp(factor)[0], POS, NEG)

    def _log_factor(self, factor: Term) -> Term:
        """Take the unbounded part out, so that it can cancel exactly."""
        growth = FLAT if factor is Z or NAME not in factor.names else self._sharp(factor)[1]
        if growth[3] is not NIL:
            raise NoLimit("a logarithm of a logarithm")
        unbounded = _log_growth(growth)
        return plus(unbounded, Term("log", (quotient(factor, exponential(unbounded)),)))

    def _order(self, left: Growth, right: Growth = FLAT) -> int:
        """POS if the left grows faster than the right, NEG if slower, ZERO if they are one."""
        for a, b in zip(left, right, strict=True):
            if a is not b and (found := self.context.choose(minus(a, b), POS, NEG, ZERO)) != ZERO:
                return found
        return ZERO

    def _sharp(self, form: Term) -> Lead:
        """The lead, with a coefficient that is not zero."""
        coefficient, growth = self._lead(form)
        if self.context.choose(coefficient, NONZERO, ZERO) == ZERO:
            raise NoLimit("the leading coefficient vanishes")
        return coefficient, growth

    def _lead(self, form: Term) -> Lead:
        if NAME not in form.names:
            return form, FLAT
        if form not in self._leads:
            if form.op == "div":
                (top, fast), (bottom, slow) = self._lead(form.args[0]), self._sharp(form.args[1])
                self._leads[form] = quotient(top, bottom), _join(fast, slow, -1)
            else:
                leads = self._monomials(form) if form.op == "poly" else [self._atom(form)]
                top_growth = leads[0][1]
                for _, growth in leads:
                    top_growth = growth if self._order(growth, top_growth) == POS else top_growth
                total = plus(*(c for c, growth in leads if self._order(growth, top_growth) == ZERO))
                self._leads[form] = (
                    self._cancelled(form, top_growth) if total is NIL else (total, top_growth)
                )
        return self._leads[form]

    def _monomials(self, polynomial: Term) -> list[Lead]:
        """The leads of the parts that are polynomials in the other variables times one monomial."""
        moving = next((g for g in algebra.generators(polynomial) if NAME in g.names), None)
        if moving is None or polynomial is moving:
            return [self._lead(polynomial)]
        unit, rate = self._lead(moving)
        return [
            (times(c, power(unit, n)), _join(growth, rate, n))
            for n, part in enumerate(algebra.coefficients(polynomial, moving))
            if part is not NIL
            for c, growth in self._monomials(part)
        ]

    def _atom(self, atom: Term) -> Lead:
        if atom is Z or atom is LOG_Z:
            return ONE, _LINEAR if atom is Z else _LOGARITHMIC
        if atom.op == "expk":
            formula = exponential_formula(atom)
            if formula is not None and self.limit(atom.args[0]).op == "oo":
                return self._lead(self.normal(formula))
            return self._exponential(times(num(atom.data), atom.args[0]))
        end = self.limit(atom.args[0])
        function = PRIMITIVES[atom.op]
        if end.op != "oo" and end not in function.asymptotes:
            with suppress(Undefined):
                return self.context.normal(Term(atom.op, (end,))), FLAT
            # The argument stays in the domain and its limit does not, so that is the domain's end.
            if function.above is None:
                raise NoLimit(f"{atom.op} leaves its domain")
            if self.context.signs(minus(end, self.context.normal(function.above))) == ZERO:
                end = function.above
        if end not in function.asymptotes:
            raise NoLimit(f"{atom.op} has no known asymptote there")
        # Two functions whose ratio tends to 1 have the same lead.
        return self._lead(self.normal(function.asymptotes[end](atom.args[0])))

    def _exponential(self, exponent: Term) -> Lead:
        rates = list(FLAT)
        for index, (scale, scale_growth) in enumerate(_SCALES):
            coefficient, growth = self._lead(exponent)
            if growth == scale_growth:
                rates[index], exponent = coefficient, minus(exponent, times(coefficient, scale))
        rest = self.limit(exponent)
        if rest.op == "oo":
            raise NoLimit("an exponent grows at a rate that is not covered")
        return exponential(rest), tuple(rates)

    def _cancelled(self, form: Term, growth: Growth) -> Lead:
        """The lead of a form that is o(growth), by l'Hopital's rule."""
        if self._depth >= MAX_DEPTH:
            raise NoLimit("too many terms cancel")
        divisor = ONE
        for generator in algebra.generators(form):
            # Dividing by an atom's coefficient lets the derivative remove it. Any divisor is sound.
            removable = generator.op in PRIMITIVES and generator.op != "cos"
            if removable and generator is not LOG_Z and NAME in generator.names:
                divisor = algebra.coefficients(form, generator)[-1]
                break
        if NAME not in divisor.names or self._order(growth, self._sharp(divisor)[1]) == POS:
            divisor = ONE
            if self._order(growth) == POS:
                divisor = times(
                    exponential(_log_growth(growth)),
                    self.normal(Term("pow", (LOG_Z, growth[3]))) if growth[3] is not NIL else ONE,
                )
        self._depth += 1
        try:
            small = quotient(form, divisor)  # tends to zero
            slope = self.normal(derivative(small, NAME))
            if slope is NIL:
                return NIL, FLAT
            coefficient, rate = self._integral(*self._sharp(slope))
        finally:
            self._depth -= 1
        unit, extra = self._lead(divisor)
        return times(coefficient, unit), _join(rate, extra)

    def _integral(self, coefficient: Term, growth: Growth) -> Lead:
        a, b, m, _ = growth
        for rate, exponent in ((times(num(2), a), -1), (b, 0), (plus(m, ONE), 1)):
            if self.context.choose(rate, NONZERO, ZERO) == NONZERO:
                return quotient(coefficient, rate), _join(growth, _LINEAR, exponent)
        raise NoLimit("an integral of logarithmic size")

    def limit(self, form: Term) -> Term:
        """The limit of a form of this region: a form of the context, or an infinity."""
        above, below = algebra.split(form)
        unit, rate = self._sharp(below) if NAME in below.names else (below, FLAT)
        leads = self._monomials(above)
        orders = [self._order(growth, rate) for _, growth in leads]
        if POS in orders:
            leads = [self._lead(above)]
            orders = [self._order(leads[0][1], rate)]
        if POS in orders and leads[0][0] is not NIL:
            sign = self.context.choose(quotient(self._sharp(above)[0], unit), POS, NEG)
            return INFINITY if sign == POS else MINUS_INFINITY
        return quotient(
            plus(*(c for (c, _), o in zip(leads, orders, strict=True) if o == ZERO)), unit
        )


_germ = lru_cache(maxsize=256)(Germ)


def _approach(
    context: Context, term: Term, name: str, point: Term, side: int, ask: Callable[[Germ, Term], _T]
) -> _T:
    """Ask about the term along paths to the point, each of which passes every value near it."""
    if name in context.names or name in point.names or side not in (-1, 1):
        raise Rejected(f"{name} is not free to approach the point")
    if point.op == "oo" and point.data == side:
        raise Rejected("nothing lies beyond infinity")
    for large in (Z, LOG_Z, exponential(Z)):
        path = point.data * large if point.op == "oo" else context.normal(point) + side / large
        try:
            with precision(PRECISIONS[0]):  # a germ counts its depth, so threads take turns
                return ask(_germ(context), substitute(term, {name: path}))
        except NoLimit as error:
            failure = error
    raise failure


def eventually(context: Context, condition: Term, name: str, point: Term, side: int) -> bool:
    """The value of a condition as the variable nears the point from above (1) or below (-1)."""
    return _approach(context, condition, name, point, side, Germ.truth)


def one_sided(context: Context, term: Term, name: str, point: Term, side: int) -> Term:
    """The one-sided limit of any term, which may have a kink or a jump at the point."""
    return _approach(context, term, name, point, side, lambda germ, t: germ.limit(germ.normal(t)))


def limit(context: Context, form: Term, name: str, point: Term, side: int) -> Term:
    """The one-sided limit of a term that has a derivative: a form, or an infinity."""
    derivative(form, name)

    def ask(germ: Germ, moved: Term) -> Term:
        if point.op != "oo":
            with suppress(Undefined):  # such a term is continuous wherever it is defined
                return context.normal(substitute(form, {name: point}))
        return germ.limit(germ.normal(moved))

    return _approach(context, form, name, point, side, ask)
