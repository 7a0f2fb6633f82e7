"""Numbers that are known only as roots, such as the real solution of x**5 = x + 1.

In an example or a counterexample, x may be ``root_of(f, a, b)``: some x between a and b at which
the formula f in x is zero. What is claimed of the point is then that such an x exists.
"""

from __future__ import annotations

import ast
from typing import NamedTuple

from symloss.kernel.proofs import require
from symloss.kernel.rules import exists
from symloss.kernel.terms import Term, all_of, between, compare, var
from symloss.kernel.text.parser import Parser
from symloss.kernel.text.source import source_of


class Root(NamedTuple):
    """A value of ``name``, strictly between two numbers, at which a formula in it is zero."""

    name: str
    formula: Term
    low: Term
    high: Term

    @property
    def conditions(self) -> Term:
        return all_of(between(self.low, var(self.name), self.high), compare(self.formula, "=="))

    def exists_with(self, condition: Term) -> Term:
        """The claim that there is such a value at which the condition holds."""
        return exists(self.name, all_of(self.conditions, condition))


def root_in(name: str, text: str) -> Root | None:
    """The root that the text gives as the name's value. Any other text gives None.

    >>> root_in("x", "root_of(x**5 - x - 1, 1, 2)").high, root_in("x", "1/2")
    (2, None)
    """
    source = source_of(text)
    match source.tree:
        case ast.Call(ast.Name("root_of"), [_, _, _] as nodes, []):
            formula, low, high = map(Parser(source).formula, nodes)
            require(formula.names == {name}, f"a root for {name} is of a formula in {name} alone")
            require(not low.names and not high.names, "the ends around a root are numbers")
            return Root(name, formula, low, high)
    return None
