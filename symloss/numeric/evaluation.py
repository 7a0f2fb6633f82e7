"""Evaluates terms with mpmath. Nothing that is computed here is a proof."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache, partial, reduce
from operator import add, mul
from typing import Any

import mpmath

from symloss.formulas.printing import extended, plain
from symloss.formulas.spellings import SPELLINGS
from symloss.kernel.meter import tick
from symloss.kernel.terms import NEG, POS, ZERO, Term, subterms

DIGITS = 30  # that are reported
_NODE_WORK = 50  # of one operation of mpmath, in the units of ``tick``
Real = Any
Point = Mapping[str, Real]


class _Context(mpmath.MPContext):  # type: ignore[misc]
    """Our own context, so that the user's precision is left alone. Its precision is fixed.

    Some of mpmath's functions add guard bits to ``prec`` and then put it back, which threads would
    do out of order. We need no guard bits, with 80 digits for the 30 that are reported.
    """

    prec = property(mpmath.MPContext.prec.fget, lambda context, bits: None)


mp = _Context()
mp.dps = 80
_HUGE = mp.mpf(10) ** 15  # past this, exp and sin take very long


def _power(base: Real, exponent: Real) -> Real:
    if base < 0 or (base == 0 and exponent <= 0):
        raise ArithmeticError("a power is undefined")
    return base**exponent


def _tame(function: Callable[[Real], Real]) -> Callable[[Real], Real]:
    def guarded(x: Real) -> Real:
        if abs(x) > _HUGE:
            raise OverflowError("an argument is too large")
        return function(x)

    return guarded


_OPERATIONS: dict[str, Callable[..., Real]] = {
    "add": lambda *args: reduce(add, args),
    "mul": lambda *args: reduce(mul, args),
    "div": lambda above, below: above / below,
    "pow": _power,
    "pi": lambda: +mp.pi,
    "max": max,
    "min": min,
    **{key: partial(spelling.mpmath, mp) for key, spelling in SPELLINGS.items()},
}
for _key in ("exp", "sigmoid", "softplus", "sin", "cos", "tan", "sinh", "cosh"):
    _OPERATIONS[_key] = _tame(_OPERATIONS[_key])


@lru_cache(maxsize=256)
def compiled(term: Term) -> Callable[[Point], Any]:
    """The term as a function of a point. It raises ArithmeticError where the term is undefined.

    Each call reports its work, so that a budget which is watching can stop a numerical search.
    """
    done: dict[Term, Callable[[Point], Any]] = {}
    term = plain(term)
    for node in subterms(term):
        done[node] = _compile(node, [done[arg] for arg in node.args])
    function, work = done[term], _NODE_WORK * len(done)

    def metered(point: Point) -> Any:
        tick(work)
        return function(point)

    return metered


def _compile(node: Term, args: list[Callable[[Point], Any]]) -> Callable[[Point], Any]:
    data = node.data
    match node.op:
        case "num" | "oo":
            value = data * mp.inf if node.op == "oo" else mp.mpf(int(data.p)) / int(data.q)
            return lambda point: value
        case "var":
            return lambda point: point[data]
        case "ipow":
            return lambda point: args[0](point) ** data
        case "where":
            return lambda point: args[1 if args[0](point) else 2](point)
        case "compare":
            return lambda point: bool(data & _sign(args[0](point), args[1](point)))
        case "not":
            return lambda point: not args[0](point)
        case "and" | "or" | "holds":
            join = any if node.op == "or" else all
            return lambda point: join(arg(point) for arg in args)
    operation = _OPERATIONS[node.op]
    if node.op in ("add", "mul", "div"):
        return lambda point: operation(*[arg(point) for arg in args])

    def checked(point: Point) -> Real:
        result = operation(*[arg(point) for arg in args])
        if not isinstance(result, mp.mpf) or mp.isinf(result) or mp.isnan(result):
            raise ArithmeticError(f"{node.op} is undefined")
        return result

    return checked


def _sign(left: Real, right: Real) -> int:
    return ZERO if tied(left, right) else POS if left > right else NEG


_NOISE = mp.mpf(10) ** -72


def tied(left: Real, right: Real) -> bool:
    """Whether two values differ by no more than rounding might."""
    return bool(abs(left - right) <= _NOISE * (abs(left) + abs(right)))


def evaluate(term: Term | str, point: Point | None = None) -> Any:
    """The value of a term, or of a formula's text, which may be ``oo`` or ``-oo``."""
    return compiled(extended(term) if isinstance(term, str) else term)(point or {})


def decimal(value: Real, digits: int = DIGITS) -> str:
    """A value in the formula language, without trailing zeros.

    >>> decimal(evaluate("1/3"), 5), decimal(evaluate("2")), decimal(evaluate("-oo"))
    ('0.33333', '2', '-oo')
    """
    if mp.isinf(value):
        return "oo" if value > 0 else "-oo"
    return str(mp.nstr(value, digits)).removesuffix(".0")
