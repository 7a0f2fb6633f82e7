"""A theory's functions as text, whether they were given as text, in LaTeX or in SymPy."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from symloss.formulas.latex.tokens import is_latex
from symloss.kernel.errors import InputError
from symloss.losses.text import as_text, assumptions, is_sympy


def declaration(function: Any, earlier: Collection[str]) -> str:
    """``f(u)`` or ``g(u) = formula``. The formula may use the ``earlier`` functions."""
    if isinstance(function, str):
        head, equals, body = function.partition("=")
        if equals and is_latex(body):
            return f"{head.strip('$ ')} = {as_text(body, earlier)}"
        return function
    if not is_sympy(function):
        raise InputError('give each function as an argument: Theory("f(u)", "g(u)", given=...)')
    if function.is_Equality:
        return f"{as_text(function.lhs)} = {as_text(function.rhs)}"
    return as_text(function)


def _head(function: Any) -> Any:
    return function.lhs if function.is_Equality else function


def heads_in(functions: Sequence[Any]) -> dict[str, Any]:
    """The SymPy functions among those declared, by name."""
    heads = (_head(function) for function in functions if is_sympy(function))
    return {head.func.__name__: head.func for head in heads if head.args}


def declared_signs(functions: Sequence[Any], given: Any) -> tuple[str, ...]:
    """Those of the SymPy symbols in the hypotheses, and of the definitions' constants."""
    found: list[str] = []
    for function in filter(is_sympy, functions):
        found += assumptions(function, besides=map(str, _head(function).args))
    for hypothesis in given if isinstance(given, list | tuple) else [given]:
        found += assumptions(hypothesis)
    return tuple(dict.fromkeys(found))
