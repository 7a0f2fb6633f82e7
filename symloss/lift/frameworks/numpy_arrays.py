"""Object arrays whose elements carry terms, and what NumPy's operations mean on them."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from operator import is_
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from symloss.formulas.spellings import SPELLINGS
from symloss.kernel.terms import INFINITY, MINUS_INFINITY, NIL, ONE, Term
from symloss.lift.errors import refusal, unknown_operation
from symloss.lift.tracing import building as al
from symloss.lift.tracing import runs
from symloss.lift.tracing.interpreter import (
    ELEMENTWISE,
    Terms,
    Tracer,
    apply,
    contract,
    each,
    fold,
    is_stepwise,
    unless_nan,
)
from symloss.lift.tracing.undefined import is_nan


def _huber(delta: Term, error: Term) -> Term:
    near = al.minimum(al.absolute(error), delta)
    return al.mul(near, al.sub(al.absolute(error), al.div(near, 2)))


TRACER: ContextVar[Tracer] = ContextVar("tracer")
UFUNCS: dict[str, Callable[..., Term]] = {
    **ELEMENTWISE,
    **{name: ELEMENTWISE[s.key] for s in SPELLINGS.values() for name in s.ufuncs},
    **{
        alias: ELEMENTWISE[name]
        for name, aliases in {
            "sub": "subtract",
            "mul": "multiply",
            "div": "divide true_divide",
            "neg": "negative",
            "pow": "power float_power",
            "log_sigmoid": "log_expit",
            "lt": "less",
            "le": "less_equal",
            "eq": "equal",
            "ne": "not_equal",
            "ge": "greater_equal",
            "gt": "greater",
        }.items()
        for alias in aliases.split()
    },
    "positive": al.number,
    "conjugate": al.number,
    "logit": lambda x: al.log(al.div(x, al.sub(1, x))),
    "xlog1py": lambda x, y: ELEMENTWISE["xlogy"](x, al.add(y, 1)),
    "rel_entr": lambda x, y: ELEMENTWISE["xlogy"](x, al.div(x, y)),
    "entr": lambda x: al.neg(ELEMENTWISE["xlogy"](x, x)),
    "huber": _huber,
    "clip": lambda x, low, high: al.minimum(al.maximum(x, low), high),
}
# What these do if every argument is a boolean.
_ON_BOOLEANS = {
    **dict.fromkeys(("add", "maximum", "fmax", "bitwise_or"), "logical_or"),
    **dict.fromkeys(("multiply", "minimum", "fmin", "bitwise_and"), "logical_and"),
    "bitwise_xor": "logical_xor",
    "invert": "logical_not",
}
_ON_BITS = ("bitwise_and", "bitwise_or", "bitwise_xor", "invert", "left_shift", "right_shift")
_REDUCTIONS = {
    "add": "sum",
    "multiply": "prod",
    "maximum": "max",
    "minimum": "min",
    "fmax": "fmax",
    "fmin": "fmin",
    "logical_and": "all",
    "logical_or": "any",
    "logaddexp": "logsumexp",
}
# What an element that `where=` leaves out counts as.
_NEUTRAL = {
    **dict.fromkeys(("sum", "any"), NIL),
    **dict.fromkeys(("prod", "all"), ONE),
    **dict.fromkeys(("max", "logsumexp"), MINUS_INFINITY),
    **dict.fromkeys(("fmax", "fmin"), al.NAN),
    "min": INFINITY,
}
_SKIPPING_NAN: dict[Any, tuple[Any, Term]] = {
    np.nansum: (np.sum, NIL),
    np.nanprod: (np.prod, ONE),
}
_COMPARISONS = ("less", "less_equal", "equal", "not_equal", "greater_equal", "greater")
_NOT_GIVEN = inspect.signature(np.sum).parameters["initial"].default
_HARMLESS_OPTIONS = frozenset({"casting", "order", "subok"})
_FLOAT_EXIT = "a conversion to a float, or a copy into a float array"


def terms_of(item: Any) -> Terms:
    tracer = TRACER.get()
    if isinstance(item, Scalar):
        return np.array(item.term, dtype=object)
    array = item.view(np.ndarray) if isinstance(item, Array) else np.asarray(item)
    if array.dtype != object:
        return tracer.constants(array)
    return each(lambda x: x.term if isinstance(x, Scalar) else tracer.constant(x), array)


def wrap(terms: Terms) -> Any:
    if terms.ndim == 0:
        return Scalar(terms.item())
    return each(Scalar, terms).view(Array)


def is_boolean(terms: Terms) -> bool:
    return terms.size > 0 and all(al.truth(term) is term for term in runs.tally(terms))


def _cast(terms: Terms, dtype: Any) -> Terms:
    tracer, dtype = TRACER.get(), np.dtype(dtype)
    match dtype.kind:
        case "O":
            return terms
        case "b":
            return each(al.truth, terms)
        case "i":
            return each(tracer.whole, terms)
        case "u":
            return each(lambda term: tracer.unsigned(term, 8 * dtype.itemsize), terms)
        case "f":
            return each(al.number, terms)
    raise unknown_operation(f"of a cast to {dtype}")


def _numbers(terms: Terms, through: str) -> Any:
    """Plain numbers, for terms that depend on the output only through conditions."""
    return each(lambda term: TRACER.get().pin(term, through), terms)


def _store(result: Terms, out: Any, mask: Any = True) -> Any:
    """Write to ``out=`` where the mask holds, and return what the operation then returns."""
    if not isinstance(out, np.ndarray):  # `number += term` binds the name anew
        return wrap(result)
    result = np.broadcast_to(result, out.shape)
    if mask is not True:
        result = apply("where", terms_of(mask), result, terms_of(out))
    if out.dtype == object:
        out.view(Array)[...] = wrap(result)
        return out
    result = _cast(result, out.dtype)
    if out.dtype.kind != "f" or all(map(is_stepwise, result.flat)):
        out[...] = _numbers(result, "an array of numbers")
        return out
    # After `weights *= term` the name is bound to what is returned. No other name for the array
    # can be given the terms, so make sure that it cannot be read unnoticed.
    out[...] = np.nan
    TRACER.get().lost_write = refusal(
        "a value that depends on the output is written in place to an array of plain numbers, "
        "which is then read under another name",
        "Assign the result, as in w = w * x, or create the array with np.zeros(shape).",
    )
    return wrap(result)


def _elementwise(ufunc: np.ufunc, args: list[Terms]) -> Terms:
    name = ufunc.__name__
    if name in _ON_BOOLEANS and all(map(is_boolean, args)):
        return apply(_ON_BOOLEANS[name], *args)
    if name in _ON_BITS:
        integers = (_numbers(arg, f"numpy.{name}").astype(int) for arg in args)
        return terms_of(ufunc(*integers))
    if name == "rint":
        return each(lambda term: TRACER.get().rounded(term, "numpy.round"), args[0])
    if name == "matmul":
        product = contract(*args)
        return each(al.truth, product) if all(map(is_boolean, args)) else product
    if name in UFUNCS:
        return each(UFUNCS[name], *args)
    raise unknown_operation(f"numpy.{name}")


def _reduce(
    name: str, array: Terms, mask: Any, axis: Any = 0, keepdims: bool = False, initial: Any = None
) -> Terms:
    stays_boolean = name in ("max", "min") and is_boolean(array)
    if mask is not True:
        array = apply("where", terms_of(mask), array, _NEUTRAL[name])
    axes = None if axis is None else np.atleast_1d(axis).tolist()
    result = fold(name, array, axes, keepdims)
    if initial is not None:
        result = fold(name, np.stack(np.broadcast_arrays(result, terms_of(initial))), 0)
    return each(al.truth, result) if stays_boolean else result


def _ufunc(_: Any, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    name, args = ufunc.__name__, [terms_of(item) for item in inputs]
    title = f"numpy.{name}" + ("" if method == "__call__" else f".{method}")
    out, *_ = options.pop("out", (None,))
    mask, dtype = options.pop("where", True), options.pop("dtype", None)
    # np.mean and its kin pass on their own mark for an argument that was not given.
    options = {
        key: item
        for key, item in options.items()
        if key not in _HARMLESS_OPTIONS and item is not _NOT_GIVEN
    }
    known = {"reduce": {"axis", "keepdims", "initial"}, "accumulate": {"axis"}}.get(method, set())
    if unknown := options.keys() - known:
        raise unknown_operation(f"{title} with {min(unknown)}=")
    if dtype is not None and name not in _COMPARISONS:  # the dtype in which it computes
        args = [_cast(arg, dtype) for arg in args]
    if method == "__call__":
        if mask is not True and out is None:
            raise unknown_operation(f"{title} with where= and no out=, which leaves entries unset")
        return _store(_elementwise(ufunc, args), out, mask)
    if method == "outer":
        left = args[0].reshape(args[0].shape + (1,) * args[1].ndim)
        return _store(_elementwise(ufunc, [left, args[1]]), out, mask)
    if method == "reduce" and name in _REDUCTIONS:
        result = _reduce(_REDUCTIONS[name], args[0], mask, **options)
    elif method == "accumulate" and name in _REDUCTIONS:
        axis = options.get("axis", 0)
        heads = (args[0].take(range(n + 1), axis) for n in range(args[0].shape[axis]))
        result = np.stack([_reduce(_REDUCTIONS[name], head, True, axis) for head in heads], axis)
    else:
        raise unknown_operation(title)
    return _store(result if dtype is None else _cast(result, dtype), out)


def refuse_ranking(items: Any) -> None:
    TRACER.get().check_ranking(list(terms_of(items).flat))


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    result = terms_of(default)
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        result = _where(condition, choice, wrap(result))
    return wrap(result)


def _where(condition: Any, then: Any, otherwise: Any) -> Terms:
    then, otherwise = terms_of(then), terms_of(otherwise)
    result = apply("where", terms_of(condition), then, otherwise)
    return result if is_boolean(then) and is_boolean(otherwise) else each(al.number, result)


def _nan_to_num(
    x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    def replaced(term: Term, if_nan: Term, high: Term, low: Term) -> Term:
        return {INFINITY: high, MINUS_INFINITY: low}.get(term, unless_nan(term, if_nan))

    largest = np.finfo(float).max
    limits = (largest if posinf is None else posinf, -largest if neginf is None else neginf)
    terms = terms_of(x)
    if not any(term.op == "oo" for term in terms.flat):
        limits = (0, 0)  # unused, so they are not among the constants that were read
    return _store(each(replaced, terms, *map(terms_of, (nan, *limits))), None if copy else x)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, **options: Any) -> Any:
    low, high = options.pop("min", a_min), options.pop("max", a_max)
    raised = np.maximum(wrap(terms_of(a)), -np.inf if low is None else low)
    return np.minimum(raised, np.inf if high is None else high, out=out, **options)


def _round(a: Any, decimals: int = 0, out: Any = None) -> Any:
    if decimals:
        raise unknown_operation("numpy.round with decimals")
    return np.rint(a, out=out)


def _mean(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    where: Any = True,
) -> Any:
    terms = terms_of(a) if dtype is None else _cast(terms_of(a), dtype)
    total, count = (
        _reduce("sum", array, where, axis, keepdims)
        for array in (terms, each(lambda _: ONE, terms))
    )
    result = apply("div", total, count)
    return _store(result if dtype is None else _cast(result, dtype), out)


def _nanmean(a: Any, *args: Any, where: Any = True, **options: Any) -> Any:
    counted = each(
        lambda x, kept: al.all_of(al.negate(is_nan(x)), kept), *map(terms_of, (a, where))
    )
    options["where"] = wrap(counted)
    return _mean(a, *args, **options)


def _copyto(dst: Any, src: Any, casting: str = "same_kind", where: Any = True) -> None:
    _store(terms_of(src), dst, where)


# The functions that would otherwise branch on each element, or act on objects unlike on numbers.
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.select: _select,
    np.nan_to_num: _nan_to_num,
    np.clip: _clip,
    np.round: _round,
    np.around: _round,
    np.mean: _mean,
    np.nanmean: _nanmean,
    np.nanmax: lambda a, axis=None, **options: np.fmax.reduce(a, axis, **options),
    np.nanmin: lambda a, axis=None, **options: np.fmin.reduce(a, axis, **options),
    np.copyto: _copyto,
}


def _array_function(self: Any, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
    if func is np.where and len(args) == 3:
        return wrap(_where(*args))
    if func in _FUNCTIONS:
        return _FUNCTIONS[func](*args, **kwargs)
    if func in _SKIPPING_NAN and args:
        plain, neutral = _SKIPPING_NAN[func]
        return plain(wrap(each(unless_nan, terms_of(args[0]), neutral)), *args[1:], **kwargs)
    if func in (np.sort, np.argsort, np.partition, np.argpartition):
        refuse_ranking(args[0])
    result = func._implementation(*args, **kwargs)
    symbolic = isinstance(result, np.ndarray) and result.dtype == object
    return result.view(Array) if symbolic else result


class Scalar(NDArrayOperatorsMixin):
    """One element. Plain object arrays find ufuncs as its methods, so np.asarray is harmless."""

    __array_ufunc__ = _ufunc
    __array_function__ = _array_function
    shape, ndim, size = (), 0, 1

    def __init__(self, term: Term) -> None:
        self.term = term

    def __getattr__(self, name: str) -> Any:
        if name in ("sum", "mean"):
            return lambda *_, **__: Scalar(al.number(self.term))
        if name in UFUNCS:
            return lambda *others: wrap(each(UFUNCS[name], self.term, *map(terms_of, others)))
        if name in ("copy", "squeeze", "item", "tolist"):
            return lambda *_, **__: self
        if name == "real":
            return self
        if name == "reshape":
            return lambda *shape: wrap(terms_of(self).reshape(*shape))
        if isinstance(getattr(np, name, None), np.ufunc):
            raise unknown_operation(f"numpy.{name}")
        raise AttributeError(name)

    def astype(self, dtype: Any, **_: Any) -> Any:
        return wrap(_cast(terms_of(self), dtype))

    def clip(self, *args: Any, **options: Any) -> Any:
        return _clip(self, *args, **options)

    def __bool__(self) -> bool:
        return TRACER.get().decide(self.term)

    def __float__(self) -> float:
        return TRACER.get().pin(self.term, _FLOAT_EXIT)

    def __int__(self) -> int:
        return int(TRACER.get().pin(self.term, "int()"))

    def __round__(self, digits: int | None = None) -> NoReturn:
        raise unknown_operation("round")


def _index(key: Any) -> Any:
    """The key with each symbolic mask as it is in this run, which is a branch."""
    if isinstance(key, tuple):
        return tuple(map(_index, key))
    if isinstance(key, Array):
        terms = terms_of(key)
        if is_boolean(terms):
            return each(TRACER.get().decide, terms).astype(bool)
        return _numbers(terms, "an index").astype(int)
    return key


class Array(np.ndarray[Any, Any]):
    __array_ufunc__ = _ufunc
    __array_function__ = _array_function

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(_index(key))

    def __setitem__(self, key: Any, value: Any) -> None:
        # The value takes this array's type, which its present contents show.
        unset = any(item is None for item in self.view(np.ndarray).flat)
        if not unset:
            value = wrap(_cast(terms_of(value), bool if is_boolean(terms_of(self)) else float))
        super().__setitem__(_index(key), value)

    def sort(self, *args: Any, **options: Any) -> None:
        refuse_ranking(self)
        super().sort(*args, **options)

    def argsort(self, *args: Any, **options: Any) -> Any:
        refuse_ranking(self)
        return self.view(np.ndarray).argsort(*args, **options)

    def mean(self, *args: Any, **options: Any) -> Any:
        return _mean(self, *args, **options)

    def round(self, *args: Any, **options: Any) -> Any:
        return _round(self, *args, **options)

    def astype(self, dtype: Any, *_: Any, **options: Any) -> Any:
        before = terms_of(self)
        after = _cast(before, dtype)
        same = np.dtype(dtype) in (object, np.float64, bool) and all(
            map(is_, before.flat, after.flat)
        )
        return self if same and not options.get("copy", True) else wrap(after)
