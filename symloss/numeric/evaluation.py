"""Evaluates terms with mpmath. Nothing that is computed here is a proof."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from operator import add, mul, truediv
from typing import Any

import mpmath

from symloss.formulas.printing import extended, plain
from symloss.formulas.spellings import SPELLINGS
from symloss.kernel.meter import tick
from symloss.kernel.terms import NEG, POS, ZERO, Term, subterms
from symloss.numeric.evaluator import Arithmetic, Evaluator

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
_HUGE = mp.mpf(10) ** 15
_SLOW_WHEN_HUGE = frozenset({"exp", "sigmoid", "softplus", "sin", "cos", "tan", "sinh", "cosh"})


def _power(base: Real, exponent: Real) -> Real:
    if base < 0 or (base == 0 and exponent <= 0):
        raise ArithmeticError("a power is undefined")
    return base**exponent


def _function(key: str) -> Callable[[Real], Real]:
    function, is_slow = SPELLINGS[key].mpmath, key in _SLOW_WHEN_HUGE

    def checked(x: Real) -> Real:
        if is_slow and abs(x) > _HUGE:
            raise OverflowError("an argument is too large")
        return _real(key, function(mp, x))

    return checked


def _real(op: str, result: Any) -> Real:
    if not isinstance(result, mp.mpf) or mp.isinf(result) or mp.isnan(result):
        raise ArithmeticError(f"{op} is undefined")
    return result


def _rational(number: Term) -> Real:
    return mp.mpf(int(number.data.p)) / int(number.data.q)


def _compare(left: Real, right: Real, signs: int) -> bool:
    return bool(signs & (ZERO if tied(left, right) else POS if left > right else NEG))


_MPMATH: Arithmetic = {
    "num": _rational,
    "oo": lambda infinity: infinity.data * mp.inf,
    "var": lambda value: value,
    "pi": lambda: +mp.pi,
    "add": lambda *args: reduce(add, args),
    "mul": lambda *args: reduce(mul, args),
    "div": truediv,
    "ipow": pow,
    "pow": lambda base, exponent: _real("pow", _power(base, exponent)),
    "max": lambda *args: _real("max", max(args)),
    "min": lambda *args: _real("min", min(args)),
    "compare": _compare,
    **{key: _function(key) for key in SPELLINGS},
}


@lru_cache(maxsize=256)
def compiled(term: Term) -> Callable[[Point], Any]:
    """The term as a function of a point. It raises ArithmeticError where the term is undefined.

    Each call reports its work, so that a budget which is watching can stop a numerical search.
    """
    term = plain(term)
    parts = list(subterms(term))
    work = _NODE_WORK * len(parts)
    numbers = {part: _rational(part) for part in parts if part.op == "num"}

    def function(point: Point) -> Any:
        tick(work)
        return Evaluator(_MPMATH, point, numbers.copy()).value(term)

    return function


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
