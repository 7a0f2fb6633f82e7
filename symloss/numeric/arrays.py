"""A term in one variable as a NumPy function that keeps its relative accuracy in the tails.

The axis is cut into cells at the logits 0, ±1, ±2, ±4 and so on. Where float64 agrees with Arb at
a cell's test points, the formula is used as it is. In any other cell it is replaced by a Chebyshev
interpolant of its logarithm, or failing that it is evaluated with Arb point by point.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial, reduce
from operator import truediv
from typing import Any, TypeAlias

import numpy as np
from flint import arb
from numpy.polynomial import Chebyshev
from numpy.typing import NDArray

from symloss.formulas.printing import plain
from symloss.formulas.spellings import SPELLINGS, Spelling
from symloss.formulas.transform import transform
from symloss.kernel.precision import precision
from symloss.kernel.terms import NEG, ONE, POS, ZERO, Term, add, call
from symloss.numeric.evaluator import Arithmetic, Evaluator

Array: TypeAlias = NDArray[np.float64]

CHUNK = 1 << 13  # values at a time, so that the intermediate ones stay in the cache
TINY, BELOW_ONE = float(np.finfo(float).tiny), 1 - 2.0**-53
_TOLERANCE = 1e-13
_EDGES = [0.0, *(2.0**k for k in range(11))]
_TESTS = np.array([0.013, 0.29, 0.61, 0.987])


def sigmoid(t: Any) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-t)))


def logit(q: Any) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(q) - np.log1p(-q))


def _each(function: Callable[[float], float]) -> Callable[[Any], Array]:
    return lambda x: np.fromiter(map(function, np.ravel(x).tolist()), float).reshape(np.shape(x))


def _on_floats(spelling: Spelling) -> Callable[[Any], Any]:
    if spelling.floats is not None:
        return partial(spelling.floats, np)

    def by_arb(x: Any) -> Array:
        with precision(80):
            return _each(lambda item: float(spelling.arb(arb(item))))(x)

    return by_arb


def _compare(left: Any, right: Any, signs: int) -> Any:
    sides = {NEG: left < right, ZERO: left == right, POS: left > right}
    return sum(side for sign, side in sides.items() if sign & signs) > 0


_OPERATORS: Arithmetic = {
    "var": lambda value: value,
    "add": lambda first, *rest: sum(rest, first),
    "mul": lambda first, *rest: math.prod(rest, start=first),
    "div": truediv,
    "ipow": pow,
    "compare": _compare,
}
_FLOAT: Arithmetic = {
    **_OPERATORS,
    "num": lambda number: np.float64(float(arb(number.data))),
    "pi": lambda: np.pi,
    "pow": np.power,
    "max": np.maximum,
    "min": np.minimum,
    "log1p": np.log1p,
    "expm1": np.expm1,
    "erfc": _each(math.erfc),
    "where": np.where,
    "and": lambda *args: reduce(np.logical_and, args, np.True_),
    "or": lambda *args: reduce(np.logical_or, args, np.False_),
    "not": np.logical_not,
    **{key: _on_floats(spelling) for key, spelling in SPELLINGS.items()},
}
_BALL: Arithmetic = {
    **_OPERATORS,
    "num": lambda number: arb(number.data),
    "pi": arb.pi,
    "pow": lambda base, exponent: base if base == 0 else base**exponent,
    "max": arb.max,
    "min": arb.min,
    "log1p": arb.log1p,
    "expm1": arb.expm1,
    "erfc": arb.erfc,
    **{key: spelling.arb for key, spelling in SPELLINGS.items()},
}


def _value(term: Term, x: Any, arithmetic: Arithmetic) -> Any:
    return Evaluator(arithmetic, dict.fromkeys(term.names, x), {}).value(term)


def on_arrays(term: Term, point: Mapping[str, Any]) -> Any:
    """A formula or condition at floats or arrays, which broadcast. It is NaN where undefined."""
    with np.errstate(all="ignore"):
        return Evaluator(_FLOAT, point, {}).value(plain(term))


def in_floats(term: Term) -> Callable[[Array], Any]:
    """A formula or condition in one variable, on arrays, with no care for its accuracy."""
    term = plain(term)

    def function(x: Array) -> Any:
        with np.errstate(all="ignore"):
            return np.broadcast_to(_value(term, x, _FLOAT), x.shape)

    return function


def _stable(term: Term) -> Term:
    """With log1p, expm1 or erfc as its outermost operation, if one applies."""
    if term.op == "log" and term.args[0].op == "add" and term.args[0].args[-1] is ONE:
        return call("log1p", add(*term.args[0].args[:-1]))
    if term.op == "add" and len(term.args) == 2 and term.args[1] in (ONE, -ONE):
        part, sign = term.args
        if (-sign * part).op == "exp":
            return -sign * call("expm1", *(-sign * part).args)
        if "erf" in (part.op, (-part).op):
            side = ONE if part.op == "erf" else -ONE
            return sign * call("erfc", -sign * side * (side * part).args[0])
    return term


class Curve:
    """``on_unit`` says that the variable is a probability, and not any real number."""

    def __init__(self, term: Term, *, on_unit: bool) -> None:
        self._term = transform(plain(term), _stable)
        self.on_unit = on_unit
        self._fits: dict[float, Callable[[Array], Array]] = {}
        self._low, self._high = self._reach(-1), self._reach(1)

    def _reach(self, side: int) -> float:
        """How far float64 will do, going down (-1) or up (1) from the middle."""
        reached = 0.0
        for edge in _EDGES[1:]:
            if not self._is_good(side * edge):
                break
            reached = edge
        return float(self._at(np.array(side * reached)))

    def _at(self, t: Array) -> Array:
        return np.clip(sigmoid(t), TINY, BELOW_ONE) if self.on_unit else t

    def _rounded(self, x: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.array(np.broadcast_to(_value(self._term, x, _FLOAT), x.shape), float)

    def _exact(self, x: float, *, is_logit: bool = False) -> Any:
        for bits in (100, 400, 1600, 6400):
            with precision(bits):
                point = _BALL["sigmoid"](arb(x)) if is_logit and self.on_unit else arb(x)
                value = _value(self._term, point, _BALL)
            if value.rel_accuracy_bits() > 55:
                break
        return value

    def _points(self, x: Array) -> Array:
        distinct, places = np.unique(x, return_inverse=True)
        return np.array([float(self._exact(value).mid()) for value in distinct.tolist()])[places]

    def _is_good(self, edge: float) -> bool:
        """Whether float64 will do in the cell that ends at this logit."""
        x = self._at(edge * (_TESTS if abs(edge) == 1 else (1 + _TESTS) / 2))
        tolerance = _TOLERANCE * max(1, abs(edge) / 16)
        return bool(np.allclose(self._rounded(x), self._points(x), tolerance, TINY))

    def _fit(self, edge: float) -> Callable[[Array], Array]:
        if self._is_good(edge):
            return self._rounded
        signs = set[int]()

        def logarithms(logits: Array) -> Array:
            values = [self._exact(t, is_logit=True) for t in logits.tolist()]
            signs.update(1 if value > 0 else -1 if value < 0 else 0 for value in values)
            return np.array([float(abs(value).log()) for value in values])

        span = sorted((edge, 0 if abs(edge) == 1 else edge / 2))
        with np.errstate(all="ignore"):
            fit = Chebyshev.interpolate(logarithms, 32, span)
        sizes = np.abs(fit.coef)
        if len(signs) > 1 or not sizes[-4:].max() < _TOLERANCE / 10 * max(1, sizes[0]):
            return self._points
        sign = signs.pop()
        return lambda x: sign * np.exp(fit(logit(x) if self.on_unit else x))

    def _tails(self, x: Array) -> Array:
        t = logit(x) if self.on_unit else x
        result, ends = self._rounded(x), np.isinf(t)
        inward = ends & np.isnan(result)  # where the formula has only a limit
        if inward.any():
            result[inward] = self._points(self._at(np.sign(t[inward]) * 1e30))
        edges = np.copysign(np.ldexp(1.0, np.clip(np.frexp(t)[1], 0, 1000)), t)
        for edge in np.unique(edges[~ends]).tolist():
            chosen = (edges == edge) & ~ends
            if edge not in self._fits:
                self._fits[edge] = self._fit(edge)
            with np.errstate(all="ignore"):
                result[chosen] = self._fits[edge](x[chosen])
        return result

    def __call__(self, x: Array) -> Array:
        result = self._rounded(x)
        beyond = (x < self._low) | (x > self._high)
        if beyond.any():
            result[beyond] = self._tails(x[beyond])
        return result
