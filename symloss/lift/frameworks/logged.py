"""Numbers that ``.item()`` takes out of a traced tensor, for a log or a running total."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from unittest.mock import patch

import numpy as np

from symloss.lift.errors import escape

_WATCHED = ContextVar("watched", default=False)
_GUARDS = ("isnan", "isinf", "isfinite")


class Logged:
    """It may be printed, stored, added up and tested for NaN. It may not reach the loss.

    Once the trace is over, one that the code has stored acts as the plain number.
    """

    def __init__(self, number: float) -> None:
        self.number = number

    def __format__(self, spec: str) -> str:
        return format(self.number, spec)

    def __repr__(self) -> str:
        return repr(self.number)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc.__name__ not in _GUARDS:
            self.refuse()
        return getattr(ufunc, method)(*map(_plain, inputs), **options)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        self.refuse()
        return np.array(self.number, dtype)

    def refuse(self) -> None:
        if _WATCHED.get():
            raise escape(".item()")


def _plain(item: Any) -> Any:
    return item.number if isinstance(item, Logged) else item


def _method(operation: Callable[..., Any], *, harmless: bool, swapped: bool = False) -> Any:
    def method(self: Logged, *others: Any) -> Any:
        plain = [_plain(item) for item in ((*others, self) if swapped else (self, *others))]
        if not (harmless and all(isinstance(item, int | float) for item in plain)):
            self.refuse()
        result = operation(*plain)
        return Logged(result) if _WATCHED.get() else result

    return method


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(Logged, f"__{_name}__", _method(getattr(operator, _name), harmless=True))
    setattr(Logged, f"__r{_name}__", _method(getattr(operator, _name), harmless=True, swapped=True))
for _name, _operation in {"neg": operator.neg, "abs": abs, "round": round}.items():
    setattr(Logged, f"__{_name}__", _method(_operation, harmless=True))  # type: ignore[arg-type]
for _name in ("lt", "le", "eq", "ne", "ge", "gt"):
    setattr(Logged, f"__{_name}__", _method(getattr(operator, _name), harmless=False))
for _kind in (bool, float, int):
    setattr(Logged, f"__{_kind.__name__}__", _method(_kind, harmless=False))


@contextmanager
def watching() -> Iterator[None]:
    def guard(test: Callable[[float], bool]) -> Callable[[Any], bool]:
        return lambda item: test(_plain(item))

    guards: dict[str, Any] = {name: guard(getattr(math, name)) for name in _GUARDS}
    token = _WATCHED.set(True)
    try:
        with patch.multiple(math, **guards):
            yield
    finally:
        _WATCHED.reset(token)
