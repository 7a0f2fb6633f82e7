"""The operations that all three front ends share, on NumPy arrays of terms."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cmp_to_key, partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symloss.kernel.functions import KEYS, MAX_POLYGAMMA, POLYGAMMAS
from symloss.kernel.terms import (
    FALSE,
    HALF,
    INFINITY,
    MINUS_INFINITY,
    NEG,
    NIL,
    ONE,
    TRUE,
    Term,
    num,
    subterms,
    var,
)
from symloss.lift.errors import LiftError, escape, ranks_the_batch, unknown_operation
from symloss.lift.tracing import building as al
from symloss.lift.tracing import runs
from symloss.lift.tracing.constants import read_float
from symloss.lift.tracing.signs import sign
from symloss.lift.tracing.undefined import is_nan
from symloss.lift.vectors.groups import Groups
from symloss.numeric import bigfloat

Terms = NDArray[Any]  # of dtype object
_LONG = 64  # elements, from which equal ones are worked on together
_COMPARISONS = {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}


def _comparison(relation: str) -> Callable[[Term, Term], Term]:
    def compare(left: Term, right: Term) -> Term:
        unordered = al.any_of(is_nan(left), is_nan(right))
        if unordered is FALSE:
            return al.compare(left, relation, right)
        if relation == "!=":  # the one comparison that holds for NaN
            return al.any_of(unordered, al.compare(left, relation, right))
        return al.all_of(al.negate(unordered), al.compare(left, relation, right))

    return compare


def unless_nan(term: Term, replacement: Term) -> Term:
    return al.where(is_nan(term), replacement, term)


def _skipping_nan(extreme: Callable[[Term, Term], Term]) -> Callable[[Term, Term], Term]:
    return lambda a, b: al.where(is_nan(a), b, al.where(is_nan(b), a, extreme(a, b)))


def _logaddexp(a: Term, b: Term) -> Term:
    return al.number(a) if b is MINUS_INFINITY else al.add(b, al.softplus(al.sub(a, b)))


def _sign(x: Term) -> Term:
    return al.where(al.compare(x, ">", 0), 1, al.where(al.compare(x, "<", 0), -1, 0))


def _normal_cdf(x: Term) -> Term:
    return al.div(al.add(al.elementary("erf", al.div(x, al.power(2, HALF))), 1), 2)


def _polygamma(order: Term, x: Term) -> Term:
    if order.op != "num" or order.data.q != 1 or not 0 <= order.data <= MAX_POLYGAMMA:
        raise unknown_operation("polygamma of this order")
    return al.elementary(POLYGAMMAS[int(order.data.p)], x)


def _is_infinite(x: Term) -> Term:
    return al.compare(al.absolute(x), "==", INFINITY)


ELEMENTWISE: dict[str, Callable[..., Term]] = {
    "add": al.add,
    "sub": al.sub,
    "mul": al.mul,
    "div": al.div,
    "neg": al.neg,
    "pow": al.power,
    "square": lambda x: al.power(x, 2),
    "sqrt": lambda x: al.power(x, HALF),
    "rsqrt": lambda x: al.power(x, -HALF),
    "reciprocal": lambda x: al.power(x, -1),
    "exp": al.exp,
    "exp2": lambda x: al.power(2, x),
    "expm1": lambda x: al.sub(al.exp(x), 1),
    "log": al.log,
    "log1p": lambda x: al.log(al.add(x, 1)),
    "log2": lambda x: al.div(al.log(x), al.log(num(2))),
    "log10": lambda x: al.div(al.log(x), al.log(num(10))),
    "logaddexp": _logaddexp,
    "xlogy": lambda x, y: NIL if x is NIL else al.mul(x, al.log(y)),
    "sigmoid": al.sigmoid,
    "log_sigmoid": lambda x: al.neg(al.softplus(al.neg(x))),
    "softplus": al.softplus,
    "erfc": lambda x: al.sub(1, al.elementary("erf", x)),
    "abs": al.absolute,
    "sign": _sign,
    "heaviside": lambda x, at_zero: al.where(
        al.compare(x, "==", 0), at_zero, al.compare(x, ">", 0)
    ),
    "ndtr": _normal_cdf,
    "log_ndtr": lambda x: al.log(_normal_cdf(x)),
    "relu": lambda x: al.maximum(x, 0),
    "maximum": al.maximum,
    "minimum": al.minimum,
    "fmax": _skipping_nan(al.maximum),
    "fmin": _skipping_nan(al.minimum),
    "where": al.where,
    "logical_and": al.all_of,
    "logical_or": al.any_of,
    "logical_not": al.negate,
    "logical_xor": lambda a, b: al.where(a, al.negate(b), al.truth(b)),
    "isnan": is_nan,
    "isinf": _is_infinite,
    "isfinite": lambda x: al.negate(al.any_of(is_nan(x), _is_infinite(x))),
    **{name: _comparison(relation) for name, relation in _COMPARISONS.items()},
    "polygamma": _polygamma,
}
# Each other function is itself. A framework's logit has options, and so a rule of its own.
for _key in KEYS.values():
    if _key != "logit":
        ELEMENTWISE.setdefault(_key, partial(al.elementary, _key))
REDUCTIONS: dict[str, Callable[[Sequence[Term]], Term]] = {
    "sum": lambda items: al.add(*items),
    "mean": lambda items: al.div(al.add(*items), len(items)),
    "prod": lambda items: al.mul(*items),
    "max": lambda items: reduce(al.maximum, items),
    "min": lambda items: reduce(al.minimum, items),
    "fmax": lambda items: reduce(ELEMENTWISE["fmax"], items),
    "fmin": lambda items: reduce(ELEMENTWISE["fmin"], items),
    "all": lambda items: al.all_of(*items),
    "any": lambda items: al.any_of(*items),
    "logsumexp": lambda items: al.log(al.add(*map(al.exp, items))),
}


def each(function: Callable[..., Any], *arrays: Any) -> Terms:
    """The function of the arrays' elements, broadcast together."""
    on_arrays = np.frompyfunc(function, len(arrays), 1)
    with np.errstate(all="ignore"):
        if all(getattr(array, "size", 1) < _LONG for array in arrays):
            return np.asarray(on_arrays(*arrays), dtype=object)
        wide = np.broadcast_arrays(*arrays)
        at = runs.few_starts(*wide)
        return runs.repeated(on_arrays(*(array.flat[at] for array in wide)), at, wide[0].shape)


def _reduced(name: str, items: Terms) -> Term:
    if items.size < _LONG:
        return REDUCTIONS[name](list(items.flat))
    counts = runs.tally(items)
    match name:
        case "sum" | "mean":
            total = al.add(*(al.mul(count, item) for item, count in counts.items()))
            return total if name == "sum" else al.div(total, items.size)
        case "logsumexp":
            return al.log(al.add(*(al.mul(count, al.exp(item)) for item, count in counts.items())))
        case "prod":
            return al.mul(*(al.power(item, count) for item, count in counts.items()))
    return REDUCTIONS[name](list(counts))


def apply(name: str, *arrays: Any) -> Terms:
    return each(ELEMENTWISE[name], *arrays)


def fold(name: str, array: Terms, axes: int | Sequence[int] | None, keep: bool = False) -> Terms:
    """One of REDUCTIONS over the axes, or over all of them for None."""
    listed = range(array.ndim) if axes is None else [axes] if isinstance(axes, int) else axes
    gone = sorted(axis % array.ndim for axis in listed) if array.ndim else []
    stay = [axis for axis in range(array.ndim) if axis not in gone]
    moved = array.transpose(stay + gone)
    result = np.empty(moved.shape[: len(stay)], dtype=object)
    if result.size >= _LONG and 0 < array.size <= 16 * result.size:  # many short rows
        columns = np.moveaxis(moved.reshape(*result.shape, -1), -1, 0)
        result = each(lambda *items: REDUCTIONS[name](items), *columns)
    else:
        for index in np.ndindex(result.shape):
            result[index] = _reduced(name, np.asarray(moved[index], dtype=object))
    return np.expand_dims(result, gone) if keep else result


def contract(left: Terms, right: Terms) -> Terms:
    """The matrix product, with NumPy's conventions for vectors and stacks."""
    if right.ndim == 1:
        return fold("sum", apply("mul", left, right), -1)
    if left.ndim == 1:
        return fold("sum", apply("mul", left[:, None], right), -2)
    return fold("sum", apply("mul", left[..., None], right[..., None, :, :]), -2)


def linear(
    kernel: Callable[[list[NDArray[np.float64]]], Any], inputs: Sequence[Terms], tracer: Tracer
) -> Terms:
    """Any linear map, from its coefficients: what the real kernel does to each term's places."""
    basis = [np.zeros(array.shape) for array in inputs]
    origin = np.array(kernel(basis), dtype=float)
    images = []
    for array, vector in zip(inputs, basis, strict=True):
        for term in runs.tally(array):
            if term is not NIL:
                vector[...] = array == term
                images.append((term, np.array(kernel(basis), dtype=float)))
        vector[...] = 0

    def entry(at: int) -> Term:
        start = origin.flat[at]
        ends = ((term, image.flat[at]) for term, image in images)
        moved = [(term, end) for term, end in ends if math.isfinite(end) and end != start]
        parts = [al.mul(tracer.constant(end - start), term) for term, end in moved]
        return al.add(tracer.constant(start), *parts)

    heads = runs.few_starts(origin, *(image for _, image in images))
    return runs.repeated(np.array([*map(entry, heads)], dtype=object), heads, origin.shape)


@dataclass
class Tracer:
    """What one run of the code has met: the branches it took and the constants it rounded."""

    point: bigfloat.Point
    groups: Groups | None = None
    path: list[Term] = field(default_factory=list)
    roundings: dict[str, None] = field(default_factory=dict)
    unknowns: dict[str, LiftError] = field(default_factory=dict)
    lost_write: LiftError | None = None  # why an array that cannot hold terms was filled with NaN

    def unknown(self, error: LiftError, shape: Sequence[int] = ()) -> Terms:
        """The result of a step that has no rule. It does no harm unless the loss depends on it."""

        def fresh(_: object) -> Term:
            self.unknowns[name := f"unknown{len(self.unknowns)}"] = error
            return var(name)

        return each(fresh, np.empty(shape, dtype=object))

    def require_known(self, *terms: Term) -> None:
        for name, error in self.unknowns.items():
            if any(name in term.names for term in terms):
                raise error

    def is_known(self, term: Term) -> bool:
        return term.names.isdisjoint(self.unknowns)

    def rounded(self, term: Term, name: str, to_even: bool = True) -> Term:
        """The nearest whole number, which for a probability is the decision at 1/2.

        A half goes to the even neighbour, or else away from zero.
        """
        term = al.number(term)
        if term.op in ("oo", "nan"):
            return term
        if not term.names:
            number = bigfloat.value(term, {})
            return num(round(number) if to_even else int(number + math.copysign(0.5, number)))
        if not (sign(term) | sign(al.sub(1, term))) & NEG:
            return al.number(al.compare(term, ">" if to_even else ">=", HALF))
        return self.unknown(unknown_operation(name)).item()  # type: ignore[no-any-return]

    def constant(self, item: Any, dtype: Any = np.float64) -> Term:
        if isinstance(item, bool | np.bool_):
            return TRUE if item else FALSE
        if isinstance(item, int | np.integer):
            self.mention(int(item))
            return num(int(item))
        classes = None if self.groups is None else self.groups.size
        term, rounding = read_float(float(item), dtype, classes)
        if rounding is not None:
            self.roundings[rounding] = None
        return term

    def constants(self, values: Any) -> Terms:
        array = np.asarray(values)
        dtype = array.dtype.type if array.dtype.kind == "f" else np.float64
        if self.groups is None or not self.groups.is_list(array):
            return each(lambda item: self.constant(item, dtype), array)
        symbols = self.groups.symbols(array)
        self.point = {**self.groups.entries(), **self.point}
        return symbols

    def mention(self, *numbers: int) -> None:
        """Note whole numbers of the code, any of which may be a class that it singles out."""
        if self.groups is not None:
            self.groups.mentioned.update(k for k in numbers if 0 <= k < self.groups.size)

    def decide(self, condition: Term, taken: bool | None = None) -> bool:
        """Follow the branch that this run's point takes, and record the condition for it."""
        condition = al.truth(condition)
        self.require_known(condition)
        if taken is None:
            taken = bigfloat.is_true(condition, self.point)
        if condition.names:
            self.path.append(condition if taken else al.negate(condition))
        return taken

    def pin(self, term: Term, through: str) -> float:
        """A plain number, such as a count, that depends on the output only through conditions."""
        term = al.number(term)
        self.require_known(term)
        if not is_stepwise(term):
            raise escape(through)
        for part in subterms(term):
            if part.op == "where":
                self.decide(part.args[0])
        return bigfloat.value(term, self.point)

    def whole(self, term: Term) -> Term:
        """The term cast to an integer type."""
        term = al.number(term)
        if not is_stepwise(term):
            error = unknown_operation("of casting a real number to an integer")
            cast: Term = self.unknown(error).item() if self.is_known(term) else term
            return cast
        integral = all(leaf.op == "num" and leaf.data.q == 1 for leaf in _leaves(term))
        if integral and all(part.op != "div" for part in subterms(term)):
            return term
        return num(int(self.pin(term, "a cast")))

    def unsigned(self, term: Term, bits: int) -> Term:
        """The term cast to an unsigned type, in which a negative number wraps around."""
        term = self.whole(term)
        if not (sign(term) & NEG and self.is_known(term)):
            return term
        return num(int(self.pin(term, "a cast")) % 2**bits)

    def check_ranking(self, items: Sequence[Term]) -> None:
        """A trace's batch holds copies of one example, so to sort just those is to sort a batch."""
        if len(set(items)) == 1 and items[0].names:
            raise ranks_the_batch()

    def order(self, items: Sequence[Term], descending: bool = False) -> list[int]:
        """The indices that sort the items, stably."""
        self.check_ranking(items)

        def before(i: int, j: int) -> int:
            relation = ">" if descending else "<"
            return -1 if self.decide(al.compare(items[i], relation, items[j])) else 1

        places: dict[Term, list[int]] = {}
        for i, item in enumerate(items):
            places.setdefault(item, []).append(i)
        firsts = sorted((equal[0] for equal in places.values()), key=cmp_to_key(before))
        return [i for first in firsts for i in places[items[first]]]

    def argsort(self, array: Terms, axis: int, descending: bool = False) -> NDArray[np.intp]:
        if array.size == 0:  # as when a mask has selected nothing
            return np.zeros(array.shape, dtype=np.intp)
        return np.apply_along_axis(lambda row: self.order(list(row), descending), axis, array)

    def best(self, array: Terms, axis: int, largest: bool) -> NDArray[np.intp]:
        """The index of the first largest or smallest item along the axis."""

        def first(row: Terms) -> int:
            at = runs.few_starts(row)
            for i, item in enumerate(row[at[:-1]]):
                wins = (al.compare(item, ">=" if largest else "<=", x) for x in row[at[i:]])
                if self.decide(al.all_of(*wins)):
                    return int(at[i])
            return int(at[-1])

        return np.asarray(np.apply_along_axis(first, axis, array))


def _leaves(term: Term) -> set[Term]:
    """The numbers and variables that the term's value is made of, conditions aside."""
    args = term.args[1:] if term.op == "where" else term.args
    return set().union(*map(_leaves, args)) if args else {term}


def is_stepwise(term: Term) -> bool:
    return not any(leaf.names for leaf in _leaves(term))


def indicator(condition: Terms) -> Terms:
    return each(lambda item: al.where(item, ONE, NIL), condition)
