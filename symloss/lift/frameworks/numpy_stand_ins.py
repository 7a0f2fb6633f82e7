"""Replaces, during a trace, the functions of NumPy, SciPy and Python that would drop a term.

The replacements are seen by every thread, and act as the originals in all but the tracing one.
"""

from __future__ import annotations

import builtins
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np

from symloss.lift.calling.code import globals_of
from symloss.lift.errors import unknown_operation
from symloss.lift.frameworks.numpy_arrays import (
    TRACER,
    UFUNCS,
    Array,
    Scalar,
    is_boolean,
    refuse_ranking,
    terms_of,
    wrap,
)
from symloss.lift.frameworks.sklearn_stand_ins import metric_namespaces, stand_ins_in
from symloss.lift.tracing import building as al
from symloss.lift.tracing.interpreter import apply


def _when_tracing(stand_in: Callable[..., Any], original: Callable[..., Any]) -> Callable[..., Any]:
    def replacement(*args: Any, **options: Any) -> Any:
        return (original if TRACER.get(None) is None else stand_in)(*args, **options)

    return replacement


def _when_named(name: str, stand_in: Callable[..., Any]) -> Callable[..., Any]:
    """For a function of NumPy, when the traced Python code calls it by name.

    Compiled code calls these too, and writes raw floats to whatever array it is given.
    """
    original = getattr(np, name)

    def replacement(*args: Any, **options: Any) -> Any:
        traced = TRACER.get(None) is not None and name in sys._getframe(1).f_code.co_names
        return (stand_in if traced else original)(*args, **options)

    return replacement


@contextmanager
def conversions_keep_terms() -> Iterator[None]:
    """NumPy offers no hook in ``asarray(x, float)`` or ``zeros(n)``, so a trace wraps them."""

    def holding(create: Callable[..., Any]) -> Callable[..., Any]:
        def wrapped(*args: Any, **options: Any) -> Any:
            array = create(*args, **options)
            if array.dtype == object and args and isinstance(args[0], Array):  # one like it
                return array.view(Array).astype(bool if is_boolean(terms_of(args[0])) else float)
            return wrap(terms_of(array)) if array.dtype.kind == "f" and array.ndim else array

        return wrapped

    def keeping(convert: Callable[..., Any], copies: bool) -> Callable[..., Any]:
        def wrapped(*args: Any, **options: Any) -> Any:
            if not args or not isinstance(args[0], Array):
                return convert(*args, **options)
            dtype = args[1] if len(args) > 1 else options.get("dtype")
            # SciPy passes a member of NumPy's enum of modes, which may have no truth value.
            copy = options.get("copy", copies) in (True, np._CopyMode.ALWAYS)
            array = args[0].astype(object if dtype is None else dtype, copy=copy)
            missing = options.get("ndmin", 0) - array.ndim
            return array[(None,) * missing] if missing > 0 else array

        return wrapped

    wrappers: dict[str, Any] = {}
    for name in ("array", "asarray", "asanyarray", "ascontiguousarray"):
        wrappers[name] = keeping(getattr(np, name), copies=name == "array")
    for name in ("zeros", "ones", "full", "zeros_like", "ones_like", "full_like"):
        wrappers[name] = holding(getattr(np, name))
    wrappers["empty"], wrappers["empty_like"] = wrappers["zeros"], wrappers["zeros_like"]
    wrappers = {name: _when_named(name, item) for name, item in wrappers.items()}
    with patch.multiple(np, **wrappers):
        yield


def _logsumexp(a: Any, axis: Any = None, b: Any = None, keepdims: bool = False) -> Any:
    return np.log(np.sum((1 if b is None else b) * np.exp(a), axis=axis, keepdims=keepdims))


def _polygamma(n: Any, x: Any) -> Any:
    return wrap(apply("polygamma", terms_of(n), terms_of(x)))


def _lambertw(z: Any, k: Any = 0, tol: float = 0) -> Any:
    if np.any(k != 0):
        raise unknown_operation("scipy.special.lambertw on a branch other than k=0")
    return wrap(apply("lambertw", terms_of(z)))


# The functions of scipy.special that are written in Python. The others are ufuncs.
_SPECIAL: dict[str, Callable[..., Any]] = {
    "logsumexp": _logsumexp,
    "polygamma": _polygamma,
    "lambertw": _lambertw,
}


def _extreme(name: str) -> Callable[..., Any]:
    """Python's max or min, without a branch for each element."""

    def wrapped(*args: Any, **options: Any) -> Any:
        if len(args) == 2 and not options and any(isinstance(arg, Scalar) for arg in args):
            return wrap(apply(f"{name}imum", *map(terms_of, args)))
        return getattr(builtins, name)(*args, **options)

    return wrapped


def _sorted(items: Any, **options: Any) -> list[Any]:
    items = list(items)
    if items and all(isinstance(item, Scalar) for item in items):
        refuse_ranking(items)
    return sorted(items, **options)


class _LikeFloat(type):
    def __instancecheck__(cls, item: object) -> bool:
        return isinstance(item, float)

    def __subclasscheck__(cls, other: type) -> bool:
        return issubclass(other, float)

    def __getattr__(cls, name: str) -> Any:
        return getattr(float, name)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is float

    def __hash__(cls) -> int:
        return hash(float)

    def __call__(cls, item: Any = 0.0) -> Any:
        if isinstance(item, Scalar | Array):
            return Scalar(al.number(terms_of(item).item()))
        return float(item)


class _Float(metaclass=_LikeFloat):
    """Python's float, which keeps a term: without a gradient, nothing is lost in it."""

    dtype = np.dtype(float)


def _normal(name: str, plain: Callable[..., Any]) -> Callable[..., Any]:
    """A method of ``scipy.stats.norm``."""

    def wrapped(x: Any, loc: Any = 0, scale: Any = 1) -> Any:
        if not isinstance(x, Scalar | Array):
            return plain(x, loc, scale)
        x = (x - loc) / scale
        if name.endswith("pdf"):
            result = np.exp(-(x**2) / 2) / (scale * math.sqrt(2 * math.pi))
        else:
            result = wrap(apply("ndtr", terms_of(-x if name.endswith("sf") else x)))
        return np.log(result) if name.startswith("log") else result

    return wrapped


@contextmanager
def libraries_keep_terms(function: Any) -> Iterator[None]:
    """Stands in for the functions of math, SciPy and scikit-learn that take floats only."""

    def on_terms(plain: Any, name: str) -> Callable[..., Any]:
        def wrapped(*args: Any) -> Any:
            if len(args) == 1 and isinstance(args[0], Scalar):
                return Scalar(UFUNCS[name](args[0].term))
            return plain(*args)

        return wrapped

    plain = {name: getattr(math, name) for name in UFUNCS if hasattr(math, name)}
    stand_ins = {id(item): on_terms(item, name) for name, item in plain.items()}
    spaces = [vars(math), globals_of(function)]
    if (special := sys.modules.get("scipy.special")) is not None:
        for name, stand_in in _SPECIAL.items():
            original = getattr(special, name)
            stand_ins[id(original)] = _when_tracing(stand_in, original)
        spaces.append(vars(special))
    own = {"max": _extreme("max"), "min": _extreme("min"), "sorted": _sorted, "float": _Float}
    added = [(spaces[1], name, item) for name, item in own.items()]
    if (stats := sys.modules.get("scipy.stats")) is not None:
        names = [prefix + name for prefix in ("", "log") for name in ("pdf", "cdf", "sf")]
        added += [(vars(stats.norm), n, _normal(n, getattr(stats.norm, n))) for n in names]
    added += [(space, "float", _Float) for space in metric_namespaces()]
    added = [(space, key, item) for space, key, item in added if key not in space]
    replaced = [(s, key, item) for s in spaces for key, item in s.items() if id(item) in stand_ins]
    for space in metric_namespaces():
        for key, stand_in in stand_ins_in(space):
            stand_ins.setdefault(id(space[key]), stand_in)
            replaced.append((space, key, space[key]))
    try:
        for space, key, item in added:
            space[key] = item
        for space, key, item in replaced:
            space[key] = stand_ins[id(item)]
        yield
    finally:
        for space, key, _ in added:
            space.pop(key, None)
        for space, key, item in replaced:
            space[key] = item
