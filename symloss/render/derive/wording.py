"""Reads the wordings in the table of properties, whose formulas stand between dollars."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping

from symloss.kernel.terms import HALF, NIL, Term, var
from symloss.kernel.text.parser import Parser
from symloss.kernel.text.source import Source
from symloss.render.text.latex import applied, starred
from symloss.render.text.notation import LOSS, RISK
from symloss.render.text.prose import Math, Text

_FUNCTIONS = {"loss": LOSS, "risk": RISK}


def worded(wording: str, output: str) -> Text:
    """The wording for a loss in this output."""
    centre = HALF if output == "q" else NIL
    names = {"x": var(output), "best": starred(output), "centre": centre}
    spans: list[str | Math] = []
    for index, part in enumerate(wording.split("$")):
        if index % 2 == 1:
            spans.append(_math(part, names))
        elif part:
            spans.append(part)
    return Text(spans)


def _math(text: str, names: Mapping[str, Term]) -> Math:
    first, *rest = re.split(r" (<=|>=|<|>|=) ", text)
    chain: list[Term | str] = [_Reader(Source(first), names).read_formula()]
    for relation, side in zip(rest[::2], rest[1::2], strict=True):
        chain += [relation, _Reader(Source(side), names).read_formula()]
    return tuple(chain)


class _Reader(Parser):
    def build(self, node: ast.expr) -> Term:
        match node:
            case ast.Call(ast.Name(name), args, []) if name.rstrip("'") in _FUNCTIONS:
                function = _FUNCTIONS[name.rstrip("'")]
                return applied(function, *map(self.formula, args), primes=name.count("'"))
        return super().build(node)
