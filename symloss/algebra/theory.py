"""Writes a term with unknown functions, sums, integrals and limits in SymPy."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any

import sympy

from symloss.algebra.bridge import to_sympy
from symloss.formulas.transform import transform
from symloss.kernel.terms import Term, subterms, var
from symloss.kernel.theory.language import TOTALS, order_of

_TOTALS: dict[str, Callable[..., Any]] = {
    "sum": lambda body, i, size: sympy.Sum(body, (i, 1, size)),
    "integral": lambda body, x, space: sympy.Integral(body, (x, space)),
    "limit": sympy.Limit,
}


def with_unknowns(term: Term, functions: Mapping[str, Any] = MappingProxyType({})) -> Any:
    """An unknown f, and each of its derivatives, becomes a ``Function`` such as ``f'``.

    One of the user's own ``functions`` stays itself, and has SymPy's derivatives.
    """
    builders = {**_TOTALS, "var": _symbol(term)}

    def for_sympy(part: Term) -> Term:
        if part.op == "apply":
            name = part.data + "'" * order_of(part)
            builders[f"{name}()"] = sympy.Function(name)
            if part.data in functions:
                builders[f"{name}()"] = partial(_derivative, functions[part.data], order_of(part))
            return Term(f"{name}()", part.args[1:])
        if part.op in TOTALS:
            size, binder = part.args
            return Term(part.op, (binder.args[0], var(binder.data), size))
        return part

    rewritten = transform(term, for_sympy)
    zero = (lambda x: isinstance(x, sympy.Sum) and x.function == 0, lambda _: sympy.S.Zero)
    return to_sympy(rewritten, builders).replace(*zero)


def _derivative(function: Any, order: int, point: Any, *others: Any) -> Any:
    variable = sympy.Dummy("xi")
    return function(variable, *others).diff(variable, order).subs(variable, point)


def _symbol(term: Term) -> Callable[[str], Any]:
    """A bound variable has the name that was typed, unless another variable has it too."""
    names = {node.data for node in subterms(term) if node.op in ("var", "bind")}
    typed = [name.partition("\N{MIDDLE DOT}")[0] for name in names]

    def symbol(name: str) -> Any:
        stem = name.partition("\N{MIDDLE DOT}")[0]
        return sympy.Symbol(stem if typed.count(stem) == 1 else name.replace("\N{MIDDLE DOT}", "_"))

    return symbol
