"""Reads a claim, which may use ``diff``."""

from __future__ import annotations

import ast

from symloss.kernel.errors import Rejected
from symloss.kernel.terms import Term, substitute, var
from symloss.kernel.text.parser import CONSTANTS, Parser
from symloss.kernel.text.source import names_in

MAX_ORDER = 6


class ClaimParser(Parser):
    """``diff(f, x)`` is the chain rule's result, and ``diff(f, x, n)`` that of n uses of it.

    Wherever that is defined, f has this derivative. It has no value at a kink of any part of f.

    >>> from symloss.kernel.text.source import Source
    >>> ClaimParser(Source("diff(x**2, x)")).read_formula()
    add(mul(0, ipow(2, x)), mul(2, x))
    """

    def apply(self, name: str, args: list[ast.expr], node: ast.Call) -> Term:
        if name != "diff":
            return super().apply(name, args, node)
        body, variable, order = self._operands(args, node)
        free = {other: value for other, value in self.fixed.items() if other != variable}
        if variable in self.fixed and names_in(body) & free.keys():
            # The other value may have been worked out from this one, and then would not vary.
            problem = f"{variable} and another name in this derivative are both fixed"
            raise self.source.error(problem, node, "Put the other name's value in the formula.")
        inner = type(self)(self.source, free)
        inner._depth = self._depth
        value = inner.formula(body)
        for _ in range(order):
            value = self.differentiate(value, variable, node)
        return substitute(value, {variable: self.fixed.get(variable, var(variable))})

    def differentiate(self, term: Term, variable: str, node: ast.Call) -> Term:
        from symloss.kernel.theory.language import slope

        try:
            return slope(term, variable)
        except Rejected as error:
            raise self.source.error(str(error), node) from None

    def _operands(self, args: list[ast.expr], node: ast.Call) -> tuple[ast.expr, str, int]:
        match args:
            case [body, ast.Name(id=variable), *rest] if len(rest) < 2 and not node.keywords:
                order = self.formula(rest[0]).data if rest else 1
                if variable not in CONSTANTS and order in range(1, MAX_ORDER + 1):
                    return body, variable, int(order)
        fix = f"Write diff(formula, x), or diff(formula, x, n) with n up to {MAX_ORDER}."
        raise self.source.error("diff is misused", node, fix)
