"""Turns the API's arguments into text, which is all that the kernel reads."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

from symloss.formulas.latex.tokens import is_latex
from symloss.formulas.printing import show
from symloss.kernel.errors import InputError
from symloss.kernel.text.source import Source

if TYPE_CHECKING:
    import sympy

Formula: TypeAlias = "str | float | Fraction | Decimal | sympy.Basic"
Where: TypeAlias = "str | sympy.Basic | Iterable[str | sympy.Basic] | Mapping[str, Formula]"

# The kernel would read K.maximum(a, b) as a method of a parameter K, and so as max(K, a, b).
_KERAS_BACKEND = re.compile(r"(?<![\w.])K\.(epsilon|\w+\s*\(\s*[^\s)])")
_NAME_OF_A_LOSS = re.compile(
    r"[\s$]*(\\ell|\\phi|L|\\(mathcal|mathrm|text)\s*\{\w+\})(_\w|_\{[^=]*\})?\s*(\([^()=]*\))?\s*:?="
)
_SIGNS = {"positive": ">0", "negative": "<0", "nonnegative": ">=0", "nonpositive": "<=0"}


def is_sympy(value: object) -> bool:
    return "sympy" in sys.modules and isinstance(value, sys.modules["sympy"].Basic)


def as_text(value: object, functions: Collection[str] = ()) -> str:
    """A formula, condition or number in the formula language. The float 0.1 means 1/10.

    Text may be LaTeX, in which ``functions`` are the names that a theory has declared.

    >>> as_text(0.1), as_text(Fraction(1, 3))
    ('0.1', '1/3')
    """
    if isinstance(value, str):
        if is_latex(value):
            from symloss.formulas.latex.reader import from_latex

            return from_latex(value, functions)
        if _KERAS_BACKEND.search(value):
            source = Source(value)
            place = next((x for x in source.tokens if x.text == "K"), source.tokens[0])
            raise source.mistake("tensorflow", "K. is not read in a formula", place)
        return value
    if is_sympy(value):
        from symloss.algebra.bridge import from_sympy

        return show(from_sympy(value))
    if isinstance(value, Real | Decimal):
        return str(value)
    raise InputError(f"expected text, a number or a SymPy expression, not {type(value).__name__}")


def loss_text(value: object) -> str:
    r"""The same for a loss, whose LaTeX may begin with the loss's own name.

    >>> loss_text(r"\ell(q, y) = (q - y)^2")
    '(q - y)**2'
    """
    if isinstance(value, str) and is_latex(value) and (head := _NAME_OF_A_LOSS.match(value)):
        value = f"${value[head.end() :]}"
    return as_text(value)


def conditions(where: Where | None, functions: Collection[str] = ()) -> tuple[str, ...]:
    """One condition, several, or a mapping of names to the values that fix them.

    >>> conditions({"gamma": 2, "w": [1, 0.5]})
    ('gamma=2', 'w=[1, 0.5]')
    """
    if isinstance(where, Mapping):
        return tuple(f"{name}={_value(value)}" for name, value in where.items())
    if isinstance(where, Iterable) and not isinstance(where, str):
        return tuple(as_text(condition, functions) for condition in where)
    return () if where is None else (as_text(where, functions),)


def values_as_text(values: Mapping[str, Formula]) -> dict[str, str]:
    """A value for each name, in the formula language.

    >>> values_as_text({"a": 0.5, "w": [1, 2]})
    {'a': '0.5', 'w': '[1, 2]'}
    """
    if not isinstance(values, Mapping):
        raise InputError(f"an example maps each name to its value, as {{'a': 2}}, not {values!r}")
    return {str(name): _value(value) for name, value in values.items()}


def _value(value: Any) -> str:
    """A formula, or a list of them with one for each class."""
    value = value.tolist() if hasattr(value, "tolist") else value
    listed = isinstance(value, list | tuple)
    return f"[{', '.join(map(as_text, value))}]" if listed else as_text(value)


def symbols_in(*values: Any) -> dict[str, Any]:
    """The SymPy symbols by name, in formulas and in lists of them, so that results can use them."""
    found: dict[str, Any] = {}
    for value in values:
        if isinstance(value, list | tuple):
            found |= symbols_in(*value)
        elif is_sympy(value):
            found |= {symbol.name: symbol for symbol in value.free_symbols}
    return found


def in_own_symbols(value: Any, symbols: Mapping[str, Any]) -> Any:
    """SymPy results, with the user's symbols in place of the plain ones of the same names."""
    if not symbols:
        return value
    if type(value) is tuple:
        return tuple(in_own_symbols(part, symbols) for part in value)
    if type(value) is dict:
        return {key: in_own_symbols(part, symbols) for key, part in value.items()}
    if not is_sympy(value):
        return value
    return value.xreplace({x: symbols[x.name] for x in value.free_symbols if x.name in symbols})


def assumptions(value: Any, besides: Iterable[str] = ()) -> tuple[str, ...]:
    """The signs that a SymPy expression's symbols were declared with, as conditions."""
    symbols = sorted(value.free_symbols, key=str) if is_sympy(value) else []
    found = []
    for symbol in symbols:
        signs = [text for kind, text in _SIGNS.items() if getattr(symbol, f"is_{kind}")]
        if signs and symbol.name not in set(besides):
            found.append(symbol.name + signs[0])
    return tuple(found)
