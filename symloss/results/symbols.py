"""Gives results back in the SymPy symbols that the user wrote the input in."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from symloss.losses.text import in_own_symbols

_Getter = TypeVar("_Getter", bound=Callable[[Any], Any])


def in_users_symbols(getter: _Getter) -> _Getter:
    """For an attribute in SymPy, of a result whose ``_symbols`` has the user's symbols by name.

    A symbol with assumptions is not the plain one of its name, so a derivative in it would be 0.
    """

    @wraps(getter)
    def get(result: Any) -> Any:
        return in_own_symbols(getter(result), result._symbols)

    return cast(_Getter, get)
