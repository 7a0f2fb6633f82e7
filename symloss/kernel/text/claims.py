"""Reads a claim, which may use ``diff``."""

from __future__ import annotations

import ast

from symloss.kernel.errors import Rejected
from symloss.kernel.functions import DEFINITIONS
from symloss.kernel.terms import ONE, Term, substitute, subterms, var
from symloss.kernel.text.parser import CONSTANTS, Parser
from symloss.kernel.text.source import names_in

MAX_ORDER = 6
_KINKS = frozenset({"abs", "max", "min", "where", "pow"})


class ClaimParser(Parser):
    """``diff(f, x)`` is the chain rule's result, and ``diff(f, x, n)`` that of n uses of it.

    Wherever that is defined, f has this derivative. It has no value at a kink of any part of f,
    though f may have a derivative there. ``kinked`` says whether such an f has been read.

    >>> from symloss.kernel.text.source import Source
    >>> ClaimParser(Source("diff(x**2, x)")).read_formula()
    add(mul(0, ipow(2, x)), mul(2, x))
    """

    kinked = False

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
        self.kinked |= inner.kinked or _has_kink(value, variable)
        for _ in range(order):
            value = self._differentiate(value, variable, node)
        return substitute(value, {variable: self.fixed.get(variable, var(variable))})

    def _differentiate(self, term: Term, variable: str, node: ast.Call) -> Term:
        from symloss.kernel.theory.language import slope

        try:
            return slope(term, variable)
        except Rejected as error:
            raise self.source.error(str(error), node) from None

    def _operands(self, args: list[ast.expr], node: ast.Call) -> tuple[ast.expr, str, int]:
        match args:
            case [body, ast.Name(id=variable), *rest] if len(rest) < 2 and not node.keywords:
                order = self.formula(rest[0]) if rest else ONE
                is_order = order.op == "num" and order.data in range(1, MAX_ORDER + 1)
                if is_order and variable not in CONSTANTS:
                    return body, variable, int(order.data)
        fix = f"Write diff(formula, x), or diff(formula, x, n) with n up to {MAX_ORDER}."
        raise self.source.error("diff is misused", node, fix)


def _has_kink(term: Term, name: str) -> bool:
    """Without one, the chain rule gives every derivative wherever the term is defined."""
    operations = {part.op for part in subterms(term) if name in part.names}
    return not operations.isdisjoint(_KINKS) or any(
        _has_kink(DEFINITIONS[op](var(name)), name) for op in operations & DEFINITIONS.keys()
    )
