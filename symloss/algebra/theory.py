"""Writes a term with unknown functions, sums, integrals and limits in SymPy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy

from symloss.algebra.bridge import to_sympy
from symloss.kernel.terms import Term, rebuild, subterms, var
from symloss.kernel.theory.language import TOTALS, order_of

_TOTALS: dict[str, Callable[..., Any]] = {
    "sum": lambda body, i, size: sympy.Sum(body, (i, 1, size)),
    "integral": lambda body, x, _: sympy.Integral(body, x),
    "limit": sympy.Limit,
}


def with_unknowns(term: Term) -> Any:
    """An unknown f, and each of its derivatives, becomes a ``Function`` such as ``f'``."""
    builders, done = dict(_TOTALS), dict[Term, Term]()
    builders["var"] = _symbol(term)
    for node in subterms(term):
        args = tuple(done[arg] for arg in node.args)
        if node.op == "apply":
            name = node.data + "'" * order_of(node)
            builders[f"{name}()"] = sympy.Function(name)
            done[node] = Term(f"{name}()", args[1:])
        elif node.op in TOTALS:
            done[node] = Term(node.op, (args[1].args[0], var(args[1].data), args[0]))
        else:
            done[node] = rebuild(node, args) if args else node
    zero = (lambda x: isinstance(x, sympy.Sum) and x.function == 0, lambda _: sympy.S.Zero)
    return to_sympy(done[term], builders).replace(*zero)


def _symbol(term: Term) -> Callable[[str], Any]:
    """A bound variable has the name that was typed, unless another variable has it too."""
    names = {node.data for node in subterms(term) if node.op in ("var", "bind")}
    typed = [name.partition("\N{MIDDLE DOT}")[0] for name in names]

    def symbol(name: str) -> Any:
        stem = name.partition("\N{MIDDLE DOT}")[0]
        return sympy.Symbol(stem if typed.count(stem) == 1 else name.replace("\N{MIDDLE DOT}", "_"))

    return symbol
