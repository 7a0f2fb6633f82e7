"""A cached attribute that never makes one thread wait for another."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")


class cached_property(Generic[_Value]):
    """As in ``functools`` from Python 3.12. Threads that ask at once may each compute the value.

    In Python 3.11, that one holds a lock that all instances share. A search that gave way to
    another thread while it held the lock would wait for that thread, and that thread for it.
    """

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> _Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value: _Value = vars(instance).setdefault(self._name, self._compute(instance))
        return value
