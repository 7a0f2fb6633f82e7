"""Evaluates terms with very long floats, to test a lift. Nothing here is a proof."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from operator import truediv

from flint import arb, fmpq

from symloss.formulas.spellings import SPELLINGS
from symloss.kernel.precision import precision
from symloss.kernel.terms import NEG, ONE, POS, ZERO, Term
from symloss.numeric.evaluator import Arithmetic, Evaluator

BITS = 1600
_STEP = fmpq(1, 2**600)
Real = float | fmpq | arb
Point = Mapping[str, Real]


def _compare(left: arb, right: arb, signs: int) -> bool:
    """NaN has no sign, so no comparison with it holds."""
    sign = POS if left > right else NEG if left < right else ZERO if left == right else 0
    return bool(sign & signs)


def _strict(function: Callable[..., arb]) -> Callable[..., arb]:
    """For an operation that might otherwise lose a NaN."""
    return lambda *args: function(*args) if all(map(arb.is_finite, args)) else arb.nan()


def _power(base: arb, power: arb) -> arb:
    return arb(0) if base == 0 and power > 0 else (power * base.log()).exp()


_LONG_FLOATS: Arithmetic = {
    "num": lambda number: arb(number.data),
    "oo": lambda infinity: arb.nan(),
    "nan": arb.nan,
    "var": arb,
    "pi": arb.pi,
    "add": lambda *args: sum(args, arb(0)),
    "mul": _strict(lambda *args: math.prod(args, start=arb(1))),
    "div": _strict(truediv),
    "ipow": lambda base, power: base**power if base.is_finite() else base,
    "pow": _strict(_power),
    "max": _strict(max),
    "min": _strict(min),
    "compare": _compare,
    **{key: _strict(spelling.arb) for key, spelling in SPELLINGS.items()},
}


class _Evaluation(Evaluator):
    """Keeps only the midpoint of each ball, as a float would."""

    def __init__(self, point: Point) -> None:
        super().__init__(_LONG_FLOATS, point, {})

    def compute(self, term: Term) -> arb | bool:
        if term.op == "add" and term.args[0].op == "erf" and term.args[1:] == (ONE,):
            found = (-self.value(term.args[0].args[0])).erfc()  # the sum would cancel
        else:
            found = Evaluator.compute(self, term)
        if isinstance(found, bool):
            return found
        midpoint: arb = found.mid() if found.is_finite() else arb.nan()
        self.known[term] = midpoint
        return midpoint


def precise(term: Term, point: Point) -> arb:
    """The term's value, which is NaN where it is undefined."""
    with precision(BITS):
        number: arb = _Evaluation(point).value(term)
        return number


def value(term: Term, point: Point) -> float:
    return float(precise(term, point))


def values(terms: Iterable[Term], point: Point) -> list[float]:
    """The values of several terms, whose shared parts are evaluated once."""
    with precision(BITS):
        evaluation = _Evaluation(point)
        return [float(evaluation.value(term)) for term in terms]


def is_true(condition: Term, point: Point) -> bool:
    with precision(BITS):
        return bool(_Evaluation(point).value(condition))


def slope(term: Term, point: Point, name: str, side: int = 1) -> float:
    """The derivative from the right, or from the left for ``side=-1``."""
    with precision(BITS):
        near, far = ({**point, name: arb(point[name]) + k * side * _STEP} for k in (1, 2))
        return float((precise(term, far) - precise(term, near)) / (side * _STEP))


def beside(term: Term, point: Point, name: str, side: int) -> float:
    """The value just to the right of the point, or just to the left for ``side=-1``."""
    with precision(BITS):
        return value(term, {**point, name: arb(point[name]) + side * _STEP})


def shares(score: float, others: int) -> tuple[arb, arb]:
    """The softmax of a score and some zeros: its own share, and each other's. Neither rounds."""
    with precision(BITS):
        weight = arb(score).exp()
        return (weight / (weight + others)).mid(), (1 / (weight + others)).mid()


def exact(number: float | Fraction) -> fmpq:
    return fmpq(*number.as_integer_ratio())


def close(left: float, right: float, tolerance: float, floor: float = 0.0) -> bool:
    """Whether the numbers agree, relative to their size plus a floor. NaN agrees with NaN."""
    if not (math.isfinite(left) and math.isfinite(right)):
        return not (math.isfinite(left) or math.isfinite(right))
    return abs(left - right) <= tolerance * (max(abs(left), abs(right)) + floor)


def boundary(inside: float, outside: float, test: Callable[[float], bool], steps: int) -> float:
    """A point that passes the test, as ``inside`` does, bisected towards ``outside``."""
    for _ in range(steps):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if test(middle) else (inside, middle)
    return inside


def agree(left: Term, right: Term, points: Iterable[Point]) -> bool:
    """Whether the terms have the same value, to 100 digits, at each point."""
    with precision(BITS):
        pairs = ((precise(left, point), precise(right, point)) for point in points)
        return all(abs(a - b) <= (abs(a) + _STEP) * 2**-333 for a, b in pairs)
