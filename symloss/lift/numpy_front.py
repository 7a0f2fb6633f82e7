"""Runs NumPy code on object arrays whose elements carry terms. NumPy has no gradient to lift."""

from __future__ import annotations

import builtins
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn
from unittest.mock import patch

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from symloss.kernel.terms import Term, var
from symloss.lift import algebra as al
from symloss.lift.code import Code, globals_of
from symloss.lift.errors import LiftError, unknown_operation
from symloss.lift.frontend import Batch, Shape, wrong_result
from symloss.lift.interpreter import ELEMENTWISE, Terms, Tracer, apply, contract, each, fold


def _huber(delta: Term, error: Term) -> Term:
    near = al.minimum(al.absolute(error), delta)
    return al.mul(near, al.sub(al.absolute(error), al.div(near, 2)))


_TRACER: ContextVar[Tracer] = ContextVar("tracer")
_UFUNCS: dict[str, Callable[..., Term]] = {
    **ELEMENTWISE,
    **{f"arc{name[1:]}": ELEMENTWISE[name] for name in ("asin", "acos", "atan", "asinh", "atanh")},
    **{f"bitwise_{name}": ELEMENTWISE[f"logical_{name}"] for name in ("and", "or", "xor")},
    **{
        alias: ELEMENTWISE[name]
        for name, aliases in {
            "sub": "subtract",
            "mul": "multiply",
            "div": "divide true_divide",
            "neg": "negative",
            "pow": "power float_power",
            "abs": "absolute fabs",
            "maximum": "fmax",
            "minimum": "fmin",
            "sigmoid": "expit",
            "log_sigmoid": "log_expit",
            "logical_not": "invert",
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
_REDUCTIONS = {
    "add": "sum",
    "multiply": "prod",
    "maximum": "max",
    "minimum": "min",
    "logical_and": "all",
    "logical_or": "any",
    "logaddexp": "logsumexp",
}
_SKIPPING_NAN: dict[Any, Any] = {np.nanmean: np.mean, np.nansum: np.sum}
_FLOAT_EXIT = "a conversion to a float, or a copy into a float array"


def _terms(item: Any) -> Terms:
    tracer = _TRACER.get()
    if isinstance(item, _Scalar):
        return np.array(item.term, dtype=object)
    array = item.view(np.ndarray) if isinstance(item, _Array) else np.asarray(item)
    if array.dtype != object:
        return tracer.constants(array)
    return each(lambda x: x.term if isinstance(x, _Scalar) else tracer.constant(x), array)


def _wrap(terms: Terms) -> Any:
    if terms.ndim == 0:
        return _Scalar(terms.item())
    return np.array([*map(_Scalar, terms.flat)], dtype=object).reshape(terms.shape).view(_Array)


def _ufunc(_: Any, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    name, args = ufunc.__name__, [_terms(item) for item in inputs]
    plain = options.get("where", True) is True and "initial" not in options
    if plain and method == "reduce" and name in _REDUCTIONS:
        axes, keep = options.get("axis", 0), options.get("keepdims", False)
        result = fold(_REDUCTIONS[name], args[0], axes, keep)
    elif plain and method == "__call__" and name in _UFUNCS:
        result = each(_UFUNCS[name], *args)
    elif method == "__call__" and name == "rint":
        result = each(lambda term: _TRACER.get().rounded(term, "numpy.round"), args[0])
    elif method == "__call__" and name == "matmul":
        result = contract(*args)
    else:
        raise unknown_operation(f"numpy.{name}" + ("" if method == "__call__" else f".{method}"))
    (out,) = options.get("out", (None,))
    if isinstance(out, np.ndarray) and out.dtype == object:
        out[...] = _wrap(result)
        return out
    return _wrap(result)  # `weights *= term` rebinds the name; an alias would fail the check


def _refuse_ranking(items: Any) -> None:
    _TRACER.get().check_ranking(list(_terms(items).flat))


def _special(function: Any, args: Any, options: Any) -> Any:
    """The result of a NumPy function that would otherwise branch on each element."""
    if function is np.where and len(args) == 3:
        return _wrap(apply("where", *map(_terms, args)))
    if function is np.select:
        result = args[2] if len(args) > 2 else options.get("default", 0)
        for condition, choice in reversed(list(zip(*args[:2], strict=True))):
            result = _wrap(apply("where", *map(_terms, (condition, choice, result))))
        return result
    if function in _SKIPPING_NAN:  # where the formula is undefined, the analysis says so
        return _SKIPPING_NAN[function](*args, **options)
    if function in (np.round, np.around) and len(args) == 1 and not options:
        return np.rint(args[0])
    if function in (np.sort, np.argsort, np.partition, np.argpartition):
        _refuse_ranking(args[0])
    if function is np.nan_to_num:
        return _wrap(each(lambda x: al.number(0) if x is al.NAN else x, _terms(args[0])))
    if function is np.clip:
        given = [*args, None, None]
        low = options.get("a_min", options.get("min", given[1]))
        high = options.get("a_max", options.get("max", given[2]))
        result = args[0] if low is None else np.maximum(args[0], low)
        return result if high is None else np.minimum(result, high)
    return NotImplemented


class _Scalar(NDArrayOperatorsMixin):
    """One element. Plain object arrays find ufuncs as its methods, so np.asarray is harmless."""

    __array_ufunc__ = _ufunc
    shape, ndim, size = (), 0, 1

    def __init__(self, term: Term) -> None:
        self.term = term

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        result = _special(function, args, options)
        return function._implementation(*args, **options) if result is NotImplemented else result

    def __getattr__(self, name: str) -> Any:
        if name in _UFUNCS:
            return lambda *others: _wrap(each(_UFUNCS[name], self.term, *map(_terms, others)))
        if name in ("sum", "mean", "copy", "squeeze", "astype", "item", "tolist"):
            return lambda *_, **__: self
        if name == "reshape":
            return lambda *shape: _wrap(_terms(self).reshape(*shape))
        if isinstance(getattr(np, name, None), np.ufunc):
            raise unknown_operation(f"numpy.{name}")
        raise AttributeError(name)

    def __bool__(self) -> bool:
        return _TRACER.get().decide(self.term)

    def __float__(self) -> float:
        return _TRACER.get().pin(self.term, _FLOAT_EXIT)

    def __int__(self) -> int:
        return int(_TRACER.get().pin(self.term, "int()"))

    def __round__(self, digits: int | None = None) -> NoReturn:
        raise unknown_operation("round")


def _index(key: Any) -> Any:
    """The key with each symbolic mask as it is in this run, which is a branch."""
    if isinstance(key, tuple):
        return tuple(map(_index, key))
    if isinstance(key, _Array):
        terms = _terms(key)
        if all(al.truth(term) is term for term in terms.flat):
            return each(_TRACER.get().decide, terms).astype(bool)
        return each(lambda term: _TRACER.get().pin(term, "an index"), terms).astype(int)
    return key


class _Array(np.ndarray[Any, Any]):
    __array_ufunc__ = _ufunc

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        result = _special(function, args, options)
        if result is NotImplemented:
            result = function._implementation(*args, **options)
        symbolic = isinstance(result, np.ndarray) and result.dtype == object
        return result.view(_Array) if symbolic else result

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(_index(key))

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(_index(key), value)

    def sort(self, *args: Any, **options: Any) -> None:
        _refuse_ranking(self)
        super().sort(*args, **options)

    def argsort(self, *args: Any, **options: Any) -> Any:
        _refuse_ranking(self)
        return self.view(np.ndarray).argsort(*args, **options)

    def astype(self, dtype: Any, *_: Any, **__: Any) -> Any:
        casts = {"b": al.truth, "i": _TRACER.get().whole, "u": _TRACER.get().whole}
        return _wrap(each(casts.get(np.dtype(dtype).kind, al.number), _terms(self)))


@contextmanager
def _conversions_keep_terms() -> Iterator[None]:
    """NumPy offers no hook in ``asarray(x, float)`` or ``zeros(n)``, so a trace wraps them."""

    def holding(create: Callable[..., Any]) -> Callable[..., Any]:
        def wrapped(*args: Any, **options: Any) -> Any:
            array = create(*args, **options)
            return _wrap(_terms(array)) if array.dtype.kind == "f" and array.ndim else array

        return wrapped

    def keeping(convert: Callable[..., Any]) -> Callable[..., Any]:
        def wrapped(*args: Any, **options: Any) -> Any:
            if not args or not isinstance(args[0], _Array):
                return convert(*args, **options)
            dtype = args[1] if len(args) > 1 else options.get("dtype")
            return args[0].copy() if dtype is None else args[0].astype(dtype)

        return wrapped

    names = ("array", "asarray", "asanyarray", "ascontiguousarray")
    wrappers: dict[str, Any] = {name: keeping(getattr(np, name)) for name in names}
    for name in ("zeros", "ones", "full", "zeros_like", "ones_like", "full_like"):
        wrappers[name] = holding(getattr(np, name))
    wrappers["empty"], wrappers["empty_like"] = wrappers["zeros"], wrappers["zeros_like"]
    with patch.multiple(np, **wrappers):
        yield


def _logsumexp(a: Any, axis: Any = None, b: Any = 1, keepdims: bool = False) -> Any:
    return np.log(np.sum(b * np.exp(a), axis=axis, keepdims=keepdims))


def _extreme(name: str) -> Callable[..., Any]:
    """Python's max or min, without a branch for each element."""

    def wrapped(*args: Any, **options: Any) -> Any:
        if len(args) == 2 and not options and any(isinstance(arg, _Scalar) for arg in args):
            return _wrap(apply(f"{name}imum", *map(_terms, args)))
        return getattr(builtins, name)(*args, **options)

    return wrapped


def _sorted(items: Any, **options: Any) -> list[Any]:
    items = list(items)
    if all(isinstance(item, _Scalar) for item in items):
        _refuse_ranking(items)
    return sorted(items, **options)


class _LikeFloat(type):
    def __instancecheck__(cls, item: object) -> bool:
        return isinstance(item, float)

    def __call__(cls, item: Any = 0.0) -> Any:
        if isinstance(item, _Scalar | _Array):
            return _Scalar(al.number(_terms(item).item()))
        return float(item)


class _Float(metaclass=_LikeFloat):
    """Python's float, which keeps a term: without a gradient, nothing is lost in it."""

    dtype = np.dtype(float)


def _normal(name: str, plain: Callable[..., Any]) -> Callable[..., Any]:
    """A method of ``scipy.stats.norm``."""

    def wrapped(x: Any, loc: Any = 0, scale: Any = 1) -> Any:
        if not isinstance(x, _Scalar | _Array):
            return plain(x, loc, scale)
        x = (x - loc) / scale
        if name.endswith("pdf"):
            result = np.exp(-(x**2) / 2) / (scale * math.sqrt(2 * math.pi))
        else:
            result = _wrap(apply("ndtr", _terms(-x if name.endswith("sf") else x)))
        return np.log(result) if name.startswith("log") else result

    return wrapped


@contextmanager
def _libraries_keep_terms(function: Any) -> Iterator[None]:
    """Stands in for the functions of math and SciPy that take floats only, under any name."""

    def on_terms(plain: Any, name: str) -> Callable[..., Any]:
        def wrapped(*args: Any) -> Any:
            if len(args) == 1 and isinstance(args[0], _Scalar):
                return _Scalar(_UFUNCS[name](args[0].term))
            return plain(*args)

        return wrapped

    plain = {name: getattr(math, name) for name in _UFUNCS if hasattr(math, name)}
    stand_ins = {id(item): on_terms(item, name) for name, item in plain.items()}
    spaces = [vars(math), globals_of(function)]
    if (special := sys.modules.get("scipy.special")) is not None:
        stand_ins[id(special.logsumexp)] = _logsumexp
        spaces.append(vars(special))
    own = {"max": _extreme("max"), "min": _extreme("min"), "sorted": _sorted, "float": _Float}
    added = [(spaces[1], name, item) for name, item in own.items()]
    if (stats := sys.modules.get("scipy.stats")) is not None:
        names = [prefix + name for prefix in ("", "log") for name in ("pdf", "cdf", "sf")]
        added += [(vars(stats.norm), n, _normal(n, getattr(stats.norm, n))) for n in names]
    added = [(space, key, item) for space, key, item in added if key not in space]
    replaced = [(s, key, item) for s in spaces for key, item in s.items() if id(item) in stand_ins]
    try:
        for space, key, item in added:
            space[key] = item
        for space, key, item in replaced:
            space[key] = stand_ins[id(item)]
        yield
    finally:
        for space, key, _ in added:
            del space[key]
        for space, key, item in replaced:
            space[key] = item


class NumpyFrontend:
    title = "NumPy"
    default_dtype = "float64"

    def __init__(self, code: Code) -> None:
        self.code = code
        self.result_shapes: dict[tuple[Shape, Shape], Shape] = {}

    def run(self, batch: Batch) -> tuple[float, None]:
        dtype = batch.outputs.dtype
        scalars = {name: dtype.type(number) for name, number in batch.parameters.items()}
        with np.errstate(all="ignore"):
            result = self.code.evaluate_batch(
                batch.outputs.copy(), batch.targets, scalars, lambda items: np.array(items, dtype)
            )
            if not isinstance(result, np.ndarray | np.number | float | int):
                raise wrong_result(result, "an array or a number")
            self.result_shapes[batch.outputs.shape, batch.targets.shape] = np.shape(result)
            return float(np.sum(result)), None

    def trace(self, batch: Batch, symbols: Terms, tracer: Tracer) -> tuple[Terms, None]:
        token = _TRACER.set(tracer)
        try:
            scalars = {name: _Scalar(var(name)) for name in batch.parameters}
            libraries = _libraries_keep_terms(self.code.function)
            with np.errstate(all="ignore"), _conversions_keep_terms(), libraries:
                result = self.code.evaluate_batch(_wrap(symbols), batch.targets, scalars, np.array)
            return fold("sum", _terms(result), None), None
        except ValueError as error:
            # NumPy reports a failed element conversion as "setting an element with a sequence".
            if isinstance(error.__cause__, LiftError):
                raise error.__cause__ from None
            raise
        finally:
            _TRACER.reset(token)
