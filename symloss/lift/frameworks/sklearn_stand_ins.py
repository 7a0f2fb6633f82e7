"""Lets terms pass the checks that scikit-learn's metrics make of their input, during a trace.

Only validation and conversions are replaced. The arithmetic is the library's own, and the formula
is tested against the library untouched.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from symloss.lift.frameworks.numpy_arrays import TRACER, Array, Scalar, terms_of, wrap

_MODULES = ("sklearn.metrics._classification", "sklearn.metrics._regression")


def metric_namespaces() -> Iterator[dict[str, Any]]:
    """The globals of the modules that define the metrics, if they have been imported."""
    return (vars(sys.modules[name]) for name in _MODULES if name in sys.modules)


def _holds_terms(item: Any) -> bool:
    return isinstance(item, Array | Scalar)


class _Namespace:
    """scikit-learn's array namespace, for which an array of terms is one of float64."""

    def __init__(self, own: Any) -> None:
        self.own = own

    def __getattr__(self, name: str) -> Any:
        return getattr(self.own, name)

    def finfo(self, dtype: Any) -> Any:
        return np.finfo(np.float64 if dtype == np.dtype(object) else dtype)

    def astype(self, array: Any, dtype: Any, **options: Any) -> Any:
        return array.astype(np.float64 if dtype == np.dtype(object) else dtype)

    def clip(self, array: Any, low: Any, high: Any) -> Any:
        return np.clip(array, low, high)


class _Extended:
    """array_api_extra, whose ``isclose`` only decides whether to warn."""

    def __init__(self, own: Any) -> None:
        self.own = own

    def __getattr__(self, name: str) -> Any:
        return getattr(self.own, name)

    def isclose(self, left: Any, right: Any, **options: Any) -> Any:
        return np.True_ if _holds_terms(left) else self.own.isclose(left, right, **options)


def _average(
    a: Any, axis: Any = None, weights: Any = None, normalize: bool = True, xp: Any = None
) -> Any:
    if normalize:
        return np.average(a, axis, weights) if weights is not None else np.mean(a, axis)
    return np.sum(a if weights is None else a * weights, axis)


def _on_terms(stand_in: Callable[..., Any], original: Callable[..., Any]) -> Callable[..., Any]:
    def replacement(first: Any, *args: Any, **options: Any) -> Any:
        return (stand_in if _holds_terms(first) else original)(first, *args, **options)

    return replacement


def _with_namespace(original: Callable[..., Any]) -> Callable[..., Any]:
    def replacement(*args: Any, **options: Any) -> Any:
        namespace, *rest = original(*args, **options)
        return namespace if TRACER.get(None) is None else _Namespace(namespace), *rest

    return replacement


_CONVERSIONS: dict[str, Callable[..., Any]] = {
    "check_array": lambda array, *_, **__: array,
    "column_or_1d": lambda array, *_, **__: wrap(terms_of(array).reshape(len(array))),
    "assert_all_finite": lambda *_, **__: None,
    "_average": _average,
}


def stand_ins_in(space: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """What replaces each helper that a module of metrics has."""
    for name, original in space.items():
        if name in _CONVERSIONS:
            yield name, _on_terms(_CONVERSIONS[name], original)
        elif name in ("get_namespace", "get_namespace_and_device"):
            yield name, _with_namespace(original)
        elif name == "xpx":
            yield name, _Extended(original)
