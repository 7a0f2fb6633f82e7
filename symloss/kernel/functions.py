"""All that the kernel takes on trust about each function of one argument.

A function is either *defined* in terms of others, or *primitive*. A primitive function is analytic
on its domain, which is the real line or an open half of it. Only ``abs`` is neither, since the
kernel decides it by a sign, as it does ``max``. Certificates store the keys of ``FUNCTIONS``.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import factorial
from operator import methodcaller
from typing import Any

from flint import arb, arb_series, fmpq

from symloss.kernel.errors import TooBig
from symloss.kernel.spans import Span
from symloss.kernel.terms import (
    HALF,
    INFINITY,
    MINUS_INFINITY,
    NIL,
    ONE,
    PI,
    Term,
    call,
    compare,
    num,
)

Ball = Any  # an arb, or an arb_series whose coefficients are enclosed at every point of a box
Formula = Callable[[Term], Term]  # in the function's argument, x
EVEN, ODD = 1, -1
MAX_POLYGAMMA = 32  # the highest order


@dataclass(frozen=True)
class Function:
    """The facts about a function f. All but the first three may be left out, at a cost in proofs.

    ================  ==========================================================================
    ``slope``         f'(x), wherever both this formula and f are defined. For a primitive
                      function it is defined wherever f is, and calls only primitives of x.
    ``definition``    a formula that equals f(x), and has exactly its domain
    ``enclose``       for a primitive function: Arb's enclosure, at a ball or a series that lies
                      in the domain. It may be NaN.
    ``above``         a primitive function's domain is x > ``above``, or else every x
    ``range``         holds every value of f
    ``root``          f(x) has the sign of x - ``root``
    ``parity``        f(-x) = ``parity`` * f(x)
    ``periodic``      f has the period 2*pi
    ``values``        f at some rationals
    ``step``          f(x + 1) - f(x), for every x in the domain
    ``inverse``       f(``inverse``(t)) = t, for every t strictly inside ``range``
    ``exponential``   exp(f(x)), wherever both this formula and f are defined
    ``asymptotes``    for a point, or an end of the domain: a g with f(x) = (1 + o(1))*g(x) near it
    ``names``         what a formula may call it, if that is not just its key
    ================  ==========================================================================
    """

    slope: Formula
    definition: Formula | None = None
    enclose: Callable[[Ball], Ball] | None = None
    above: Term | None = None
    range: Span = field(default_factory=Span)
    root: Term | None = None
    parity: int | None = None
    periodic: bool = False
    values: Mapping[Term, Term] = field(default_factory=dict)
    step: Formula | None = None
    inverse: Formula | None = None
    exponential: Formula | None = None
    asymptotes: Mapping[Term, Formula] = field(default_factory=dict)
    names: tuple[str, ...] | None = None

    @property
    def is_positive(self) -> bool:
        low = self.range.low
        return low is not None and (low > 0 or (low == 0 and not self.range.low_closed))


def _exp(x: Term) -> Term:
    return call("exp", x)


def _log(x: Term) -> Term:
    return call("log", x)


def _sqrt(x: Term) -> Term:
    return call("sqrt", x)


def _levels_off(height: Term) -> dict[Term, Formula]:
    """The asymptotes of an odd function that tends to a height."""
    return {INFINITY: lambda x: height, MINUS_INFINITY: lambda x: -height}


def _by_ends(monotone: Callable[[arb], arb], x: arb) -> arb:
    """A monotone function lies between its values at the ends, where Arb is far more precise."""
    if x.is_exact():
        return monotone(x)
    first, last = monotone(x.lower()), monotone(x.upper())
    return first.union(last) if first.is_finite() and last.is_finite() else arb.nan()


_POSITIVE = Span(fmpq(0))
_NEGATIVE = Span(None, fmpq(0))
_WITHIN_ONE = Span(fmpq(-1), fmpq(1))
_UP_TO_ONE = Span(fmpq(-1), fmpq(1), low_closed=True, high_closed=True)

FUNCTIONS: dict[str, Function] = {
    "abs": Function(slope=lambda x: x / call("abs", x), parity=EVEN),
    "exp": Function(slope=_exp, enclose=methodcaller("exp"), range=_POSITIVE),
    "log": Function(
        slope=lambda x: 1 / x, enclose=methodcaller("log"), above=NIL, root=ONE, inverse=_exp
    ),
    "sin": Function(
        slope=lambda x: call("cos", x),
        enclose=methodcaller("sin"),
        range=_UP_TO_ONE,
        parity=ODD,
        periodic=True,
    ),
    "cos": Function(
        slope=lambda x: -call("sin", x),
        enclose=methodcaller("cos"),
        range=_UP_TO_ONE,
        parity=EVEN,
        periodic=True,
        values={NIL: ONE},
    ),
    "atan": Function(
        slope=lambda x: 1 / (1 + x**2),
        enclose=methodcaller("atan"),
        range=Span(fmpq(-355, 226), fmpq(355, 226)),  # 355/113 is above pi
        root=NIL,
        parity=ODD,
        values={ONE: PI / 4},
        asymptotes=_levels_off(PI / 2),
    ),
    "erf": Function(
        slope=lambda x: 2 * _exp(-(x**2)) / _sqrt(PI),
        enclose=methodcaller("erf"),
        range=_WITHIN_ONE,
        root=NIL,
        parity=ODD,
        asymptotes=_levels_off(ONE),
    ),
    "sqrt": Function(slope=lambda x: 1 / (2 * _sqrt(x)), definition=lambda x: call("pow", x, HALF)),
    "sigmoid": Function(
        slope=lambda x: call("sigmoid", x) * call("sigmoid", -x),
        definition=lambda x: 1 / (1 + _exp(-x)),
        range=Span(fmpq(0), fmpq(1)),
    ),
    "logit": Function(slope=lambda x: 1 / (x * (1 - x)), definition=lambda x: _log(x / (1 - x))),
    "softplus": Function(
        slope=lambda x: call("sigmoid", x), definition=lambda x: _log(1 + _exp(x)), range=_POSITIVE
    ),
    "sinh": Function(
        slope=lambda x: call("cosh", x),
        definition=lambda x: (_exp(x) - _exp(-x)) / 2,
        root=NIL,
        parity=ODD,
    ),
    "cosh": Function(
        slope=lambda x: call("sinh", x),
        definition=lambda x: (_exp(x) + _exp(-x)) / 2,
        range=Span(fmpq(1), low_closed=True),
        parity=EVEN,
        values={NIL: ONE},
    ),
    "tanh": Function(
        slope=lambda x: 1 / call("cosh", x) ** 2,
        definition=lambda x: 1 - 2 / (1 + _exp(2 * x)),
        range=_WITHIN_ONE,
        root=NIL,
        parity=ODD,
        asymptotes=_levels_off(ONE),
    ),
    "asinh": Function(
        slope=lambda x: 1 / _sqrt(1 + x**2),
        definition=lambda x: _log(x + _sqrt(1 + x**2)),
        root=NIL,
    ),
    "atanh": Function(
        slope=lambda x: 1 / (1 - x**2), definition=lambda x: _log((1 + x) / (1 - x)) / 2, root=NIL
    ),
    "tan": Function(
        slope=lambda x: 1 / call("cos", x) ** 2,
        definition=lambda x: call("sin", x) / call("cos", x),
        parity=ODD,
        periodic=True,
    ),
    "asin": Function(
        slope=lambda x: 1 / _sqrt(1 - x**2),
        definition=lambda x: 2 * call("atan", x / (1 + _sqrt(1 - x**2))),
        root=NIL,
        parity=ODD,
    ),
    "acos": Function(
        slope=lambda x: -1 / _sqrt(1 - x**2),
        definition=lambda x: PI / 2 - call("asin", x),
        values={NIL: PI / 2},
    ),
}


# Lambert's W is the w >= -1 with w*exp(w) = x. It has the value -1 at x = -1/e, but no derivative,
# so the primitive function is W without that point.
_BRANCH_POINT = -_exp(num(-1))


def _lambertw_slope(w: Term) -> Term:
    return _exp(-w) / (1 + w)


def _enclose_lambertw(x: Ball) -> Ball:
    return x.lambertw() if isinstance(x, arb_series) else _by_ends(arb.lambertw, x)


FUNCTIONS["lambertw"] = Function(
    slope=lambda x: _lambertw_slope(call("lambertw", x)),
    definition=lambda x: call(
        "where", compare(x, "==", _BRANCH_POINT), -1, call("lambertw_interior", x)
    ),
    root=NIL,
    names=("lambertw", "LambertW"),
)
FUNCTIONS["lambertw_interior"] = Function(
    slope=lambda x: _lambertw_slope(call("lambertw_interior", x)),
    enclose=_enclose_lambertw,
    above=_BRANCH_POINT,
    range=Span(fmpq(-1)),
    root=NIL,
    inverse=lambda t: t * _exp(t),
    exponential=lambda x: x / call("lambertw_interior", x),
    asymptotes={_BRANCH_POINT: lambda x: -ONE, NIL: lambda x: x, INFINITY: _log},
    names=(),
)


# lgamma is the logarithm of the gamma function, for x > 0. POLYGAMMAS[n] is its derivative of order
# n + 1. For n > 0 that is (-1)**(n + 1) * n! times the sum over k >= 0 of 1/(x + k)**(n + 1), from
# which the sign, the step and the asymptotes follow. So each polygamma function is monotone.
POLYGAMMAS = ("digamma", "trigamma", *(f"polygamma{n}" for n in range(2, MAX_POLYGAMMA + 1)))


def polygamma(order: int, x: Term) -> Term:
    if order > MAX_POLYGAMMA:
        raise TooBig(f"the limit on the order of polygamma is {MAX_POLYGAMMA}")
    return call(POLYGAMMAS[order], x)


def _enclose_polygamma(order: int, x: Ball) -> Ball:
    if isinstance(x, arb_series):
        # Taylor's series about the constant coefficient, by Horner's rule.
        offset = arb_series([0, *x.coeffs()[1:]], prec=x.prec)
        total = arb_series([], prec=x.prec)
        for k in reversed(range(x.prec)):
            total = total * offset + _enclose_polygamma(order + k, x[0]) / factorial(k)
        return total
    if order == 0:
        return _by_ends(arb.digamma, x)
    return (-1) ** (order + 1) * factorial(order) * _by_ends(arb(order + 1).zeta, x)


def _polygamma_facts(n: int) -> Function:
    sign = 1 if n % 2 else -1

    def pole(x: Term) -> Term:
        return sign * factorial(n) / x ** (n + 1)

    def tail(x: Term) -> Term:
        return sign * factorial(n - 1) / x**n if n else _log(x)

    signed = _POSITIVE if sign > 0 else _NEGATIVE
    return Function(
        slope=lambda x: polygamma(n + 1, x),
        enclose=lambda x: _enclose_polygamma(n, x),
        above=NIL,
        range=signed if n else Span(),
        values={ONE: PI**2 / 6, HALF: PI**2 / 2} if n == 1 else {},
        step=lambda x: -pole(x),
        asymptotes={NIL: pole, INFINITY: tail},
        names=None if n < 2 else (),  # the others are written polygamma(n, x)
    )


FUNCTIONS["lgamma"] = Function(
    slope=lambda x: polygamma(0, x),
    enclose=methodcaller("lgamma"),
    above=NIL,
    range=Span(fmpq(-1, 8)),  # its least value is -0.1214...
    values={ONE: NIL, HALF: _log(PI) / 2},
    step=_log,
    asymptotes={NIL: lambda x: -_log(x), INFINITY: lambda x: x * _log(x)},
    names=("lgamma", "gammaln", "loggamma"),
)
FUNCTIONS.update({name: _polygamma_facts(n) for n, name in enumerate(POLYGAMMAS)})


DEFINITIONS = {key: f.definition for key, f in FUNCTIONS.items() if f.definition is not None}
PRIMITIVES = {key: f for key, f in FUNCTIONS.items() if f.enclose is not None}
KEYS = {
    name: key for key, f in FUNCTIONS.items() for name in ((key,) if f.names is None else f.names)
}  # of the function that each name calls
