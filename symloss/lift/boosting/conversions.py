"""Lets a PyTorch or JAX objective, which takes and returns NumPy arrays, run on a lift's arrays.

Its conversions to and from NumPy would lose the trace, so in a copy of the function they pass
the framework's own arrays through. Nothing shared is changed.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_CONVERSIONS = {"numpy": ("array", "asarray", "ascontiguousarray"), "torch": ("from_numpy",)}


class _Module:
    """NumPy or PyTorch, as the copy sees it."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        item = getattr(self._module, name)
        return partial(_convert, item) if name in _CONVERSIONS[self._module.__name__] else item


def _convert(conversion: Callable[..., Any], values: Any, *args: Any, **options: Any) -> Any:
    if hasattr(values, "shape") and not isinstance(values, np.ndarray | np.generic):
        return values
    return conversion(values, *args, **options)


def _stand_in(item: Any) -> Any:
    return _Module(item) if isinstance(item, ModuleType) and item.__name__ in _CONVERSIONS else item


def without_conversions(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy of the callable. Functions that it calls are left as they are."""
    if isinstance(function, partial):
        return partial(without_conversions(function.func), *function.args, **function.keywords)
    if inspect.ismethod(function):
        return MethodType(without_conversions(function.__func__), function.__self__)
    if not inspect.isfunction(function):
        call = type(function).__call__
        if inspect.isfunction(call) and not hasattr(function, "forward"):
            return MethodType(without_conversions(call), function)
        return function
    names = {name: _stand_in(item) for name, item in function.__globals__.items()}
    copy = FunctionType(
        function.__code__, names, function.__name__, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    vars(copy).update(vars(function))  # a decorator's __wrapped__ gives the signature
    return copy
