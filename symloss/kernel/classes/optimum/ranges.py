"""Interval arithmetic with infinite ends, for boxes that reach the boundary of the simplex.

A range holds every value that a term has at those points of a box where it is defined. So log(q)
on [0, 1/2] has the range [-oo, log(1/2)], where a ball would give nothing. Ends are floats. Sums,
products and quotients of floats are correctly rounded (IEEE 754), and are then moved one float
outwards. Every other function comes from Arb. A low end is never +oo, nor a high end -oo.

Unless the ranges show strictly which branch of a ``where`` is taken, its range holds both.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce
from math import inf, isfinite, nextafter
from typing import Any

from flint import arb

from symloss.kernel.balls import Unsure, enclose
from symloss.kernel.errors import Rejected
from symloss.kernel.functions import DEFINITIONS, PRIMITIVES
from symloss.kernel.meter import tick
from symloss.kernel.precision import precision
from symloss.kernel.terms import NEG, POS, Term, call, var

Range = tuple[float, float]
EVERYTHING: Range = (-inf, inf)
_BITS = 80
_X = var("x")


def range_of(ball: arb) -> Range:
    """Floats that enclose a ball.

    >>> range_of(arb(3))
    (3.0, 3.0)
    """
    if not ball.is_finite():
        return EVERYTHING
    low, high = float(ball.lower()), float(ball.upper())
    while not (low == -inf or (low != inf and arb(low) <= ball)):
        low = nextafter(low, -inf)
    while not (high == inf or (high != -inf and arb(high) >= ball)):
        high = nextafter(high, inf)
    return low, high


def plus(a: Range, b: Range) -> Range:
    """A sum of floats that comes out as 0 is exact."""
    low, high = a[0] + b[0], a[1] + b[1]
    return nextafter(low, -inf) if low else 0.0, nextafter(high, inf) if high else 0.0


def negative(a: Range) -> Range:
    return -a[1], -a[0]


def times(a: Range, b: Range) -> Range:
    """An infinite end is never reached, so 0 times it is 0."""
    low, high = inf, -inf
    for x in a:
        for y in b:
            if x and y:
                below, above = nextafter(x * y, -inf), nextafter(x * y, inf)
            else:
                below = above = 0.0
            if below < low:
                low = below
            if above > high:
                high = above
    return low, high


def _reciprocal(a: Range) -> Range:
    low, high = a
    if low < 0 < high or low == high == 0:
        return EVERYTHING
    if high <= 0:
        return negative(_reciprocal(negative(a)))
    return max(0.0, nextafter(1 / high, -inf)), nextafter(1 / low, inf) if low else inf


def _power(exponent: int, a: Range) -> Range:
    if exponent < 0:
        return _power(-exponent, _reciprocal(a))
    if exponent <= 1:
        return a if exponent else (1.0, 1.0)
    half = _size(_power(exponent // 2, a))
    low, high = times(half, half)
    square = max(low, 0.0), high
    return times(square, a) if exponent % 2 else square


def _size(a: Range) -> Range:
    return max(0.0, a[0], -a[1]), max(-a[0], a[1])


@lru_cache(maxsize=1 << 14)
def _function(op: str, a: Range) -> Range:
    """A primitive function, on a bounded range inside its domain."""
    if not all(map(isfinite, a)):
        return EVERYTHING
    with precision(_BITS):
        try:
            return range_of(enclose(call(op, _X), {_X: arb(a[0]).union(arb(a[1]))}))
        except Unsure:
            return EVERYTHING


def _exp(a: Range) -> Range:
    low, high = (_function("exp", (x, x)) for x in a)
    return max(0.0, low[0]), high[1]


def _log(a: Range) -> Range:
    """At 0, the base of a power that is 0, it is below every float."""
    low, high = (_function("log", (x, x)) for x in a)
    return low[0], nextafter(-inf, inf) if a[1] == 0 else high[1]


def _compare(allowed: int, a: Range, b: Range) -> bool | None:
    if a[0] > b[1]:
        return bool(allowed & POS)
    return bool(allowed & NEG) if a[1] < b[0] else None


def _connective(decisive: bool, *parts: bool | None) -> bool | None:
    if decisive in parts:
        return decisive
    return None if None in parts else not decisive


def _choice(condition: bool | None, first: Range, second: Range) -> Range:
    if condition is None:
        return min(first[0], second[0]), max(first[1], second[1])
    return first if condition else second


def _operation(term: Term) -> Callable[..., Any]:
    """What gives a part's range, or a condition's value, from those of its arguments."""
    match term.op:
        case "add":
            return plus if len(term.args) == 2 else lambda *parts: reduce(plus, parts)
        case "mul" if term.args[0].op == "num" and term.args[0].data == -1:
            return lambda _, *parts: negative(reduce(times, parts))  # so that 1 - q is exact at 1
        case "mul":
            return times if len(term.args) == 2 else lambda *parts: reduce(times, parts)
        case "div":
            return lambda a, b: times(a, _reciprocal(b))
        case "ipow":
            return partial(_power, term.data)
        case "pow":
            return lambda a, b: _exp(times(b, _log(a)))
        case "exp":
            return _exp
        case "log":
            return _log
        case "abs":
            return _size
        case "max" | "min":
            pick = max if term.op == "max" else min
            return lambda *parts: tuple(map(pick, zip(*parts, strict=True)))
        case "where":
            return _choice
        case "compare":
            return partial(_compare, term.data)
        case "and" | "or":
            return partial(_connective, term.op == "or")
        case "not":
            return lambda part: None if part is None else not part
        case op if op in PRIMITIVES:
            return partial(_function, op)
    raise Rejected(f"{term.op} has no range")


class Ranges:
    """Some terms, ready to be bounded on many boxes.

    >>> x = var("x")
    >>> Ranges([call("max", 1 / x, 5)], ["x"]).on([(0.0, 0.5)])
    [(5.0, inf)]
    """

    def __init__(self, terms: Sequence[Term], names: Sequence[str]) -> None:
        self._places = {var(name): place for place, name in enumerate(names)}
        self._start: list[Any] = [None] * len(names)  # the constants, each in its place
        self._steps: list[tuple[int, Callable[..., Any], list[int]]] = []
        self._results = [self._place(term) for term in terms]

    def _place(self, term: Term) -> int:
        if term in self._places:
            return self._places[term]
        if term.op in DEFINITIONS:
            return self._place(DEFINITIONS[term.op](*term.args))
        if term.op in ("num", "pi"):
            with precision(_BITS):
                self._start.append(range_of(enclose(term, {})))
        else:
            operation, arguments = _operation(term), [self._place(arg) for arg in term.args]
            self._steps.append((len(self._start), operation, arguments))
            self._start.append(None)
        return self._places.setdefault(term, len(self._start) - 1)

    def on(self, box: Sequence[Range]) -> list[Range]:
        tick(30 * len(self._steps))
        values = [*box, *self._start[len(box) :]]
        for place, operation, arguments in self._steps:
            values[place] = operation(*[values[k] for k in arguments])
        return [values[place] for place in self._results]
