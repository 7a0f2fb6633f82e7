"""Evaluates terms with very long floats, to test a lift. Nothing here is a proof."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction

from flint import arb, fmpq

from symloss.formulas.spellings import SPELLINGS
from symloss.kernel.precision import precision
from symloss.kernel.terms import NEG, ONE, POS, ZERO, Term

BITS = 1600
_STEP = fmpq(1, 2**600)
Real = float | fmpq | arb
Point = Mapping[str, Real]

_FUNCTIONS: dict[str, Callable[..., arb]] = {
    "add": lambda *args: sum(args, arb(0)),
    "mul": lambda *args: math.prod(args, start=arb(1)),
    "div": lambda above, below: above / below,
    "pow": lambda base, power: arb(0) if base == 0 and power > 0 else (power * base.log()).exp(),
    "max": max,
    "min": min,
    "pi": arb.pi,
    "nan": arb.nan,
    **{key: spelling.arb for key, spelling in SPELLINGS.items()},
}


class _Evaluation:
    def __init__(self, point: Point) -> None:
        self.point = point
        self.known: dict[Term, arb] = {}

    def number(self, term: Term) -> arb:
        if term not in self.known:
            value = self._compute(term)
            self.known[term] = value.mid() if value.is_finite() else arb.nan()
        return self.known[term]

    def _compute(self, term: Term) -> arb:
        match term.op:
            case "num":
                return arb(term.data)
            case "var":
                return arb(self.point[term.data])
            case "oo":
                return arb.nan()
            case "add" if term.args[0].op == "erf" and term.args[1:] == (ONE,):
                return (-self.number(term.args[0].args[0])).erfc()  # the sum would cancel
            case "where":
                return self.number(term.args[1 if self.truth(term.args[0]) else 2])
        args = [self.number(arg) for arg in term.args]
        if not all(arg.is_finite() for arg in args):
            return arb.nan()
        if term.op == "ipow":
            power: arb = args[0] ** term.data
            return power
        return _FUNCTIONS[term.op](*args)

    def truth(self, term: Term) -> bool:
        if term.op == "compare":
            left, right = map(self.number, term.args)
            signs = POS if left > right else NEG if left < right else ZERO if left == right else 0
            return bool(signs & term.data)
        if term.op == "not":
            return not self.truth(term.args[0])
        return (all if term.op == "and" else any)(map(self.truth, term.args))


def precise(term: Term, point: Point) -> arb:
    """The term's value, which is NaN where it is undefined."""
    with precision(BITS):
        return _Evaluation(point).number(term)


def value(term: Term, point: Point) -> float:
    return float(precise(term, point))


def values(terms: Iterable[Term], point: Point) -> list[float]:
    """The values of several terms, whose shared parts are evaluated once."""
    with precision(BITS):
        evaluation = _Evaluation(point)
        return [float(evaluation.number(term)) for term in terms]


def is_true(condition: Term, point: Point) -> bool:
    with precision(BITS):
        return _Evaluation(point).truth(condition)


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
