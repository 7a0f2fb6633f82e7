"""Typesets text with vectors, sums or unknown functions as it was typed. It is for display only."""

from __future__ import annotations

import ast

from symloss.kernel.errors import InputError
from symloss.kernel.terms import INFINITY, Term, var
from symloss.kernel.text.parser import FUNCTION_NAMES, Parser
from symloss.kernel.text.source import Source
from symloss.render.text.latex import Typesetter, applied
from symloss.render.text.notation import LOSS, RISK, Notation, Symbol, name_in_tex
from symloss.render.text.prose import ProseWriter, Text, in_words, joined, say, series

_TOTALS = {
    "sum": r"\sum_{%s=1}^{%s}",
    "integral": r"\int_{%s \in %s}",
    "limit": r"\lim_{%s \to %s}",
}
_OPERATORS = {"sum": r"\sum", "prod": r"\prod", "": ""}
_OPERATORS |= {name: name_in_tex(name) for name in (LOSS, RISK)}  # which are just names here
_PREDICATES = {
    ("defined", 1): "{} is defined",
    ("continuous", 1): "{} is continuous",
    ("index", 2): "{} is a whole number from 1 to {}",
    ("iid", 3): "over {}, the draws {} are independent and alike, with mean {}",
}


class Verbatim:
    """Reads texts, and keeps the symbols that they need. Text that it cannot read stays text."""

    def __init__(self) -> None:
        self._symbols = {name: Symbol(name, tex) for name, tex in _OPERATORS.items()}
        self.writer = ProseWriter("markdown", Notation(self._symbols))

    def formula(self, text: str) -> Term | str:
        try:
            return _Reader(Source(text), self._symbols).read_formula()
        except InputError:
            return text

    def sentence(self, text: str) -> Text:
        name, equals, value = text.partition("=")
        try:
            if equals and not name.endswith(tuple("<>!")) and "=" not in value:  # a definition
                sides = (_Reader(Source(x), self._symbols).read_formula() for x in (name, value))
                return say("{}", (next(sides), "=", next(sides)))
            source = Source(text)
            return _Reader(source, self._symbols).sentence(source.tree)
        except InputError:
            return say("{}", text)


class _Reader(Parser):
    def __init__(self, source: Source, symbols: dict[str, Symbol]) -> None:
        super().__init__(source)
        self._symbols, self._setter = symbols, Typesetter(Notation(symbols))

    def _tex(self, node: ast.expr) -> str:
        return self._setter.inline(self.formula(node)).tex

    def _named(self, tex: str) -> str:
        self._symbols[tex] = Symbol(tex, tex)
        return tex

    def build(self, node: ast.expr) -> Term:
        match node:
            case ast.Name(id="oo"):
                return INFINITY
            case ast.List(elts=[_, _, *_] as entries) | ast.Tuple(elts=entries):
                return applied("", *map(self.formula, entries))
            case ast.Subscript(value=ast.Name() | ast.Call() as vector, slice=index):
                return var(self._named(f"{{{self._tex(vector)}}}_{{{self._tex(index)}}}"))
            case ast.Call(ast.Name(name), [letter, end, body], []) if name in _TOTALS:
                head = _TOTALS[name] % (self._tex(letter), self._tex(end))
                if self.formula(end) is not INFINITY:  # a limit at a number is from above
                    head = head.replace(r"\to", r"\downarrow", 1)
                return applied(self._named(head), self.formula(body))
            case ast.Call(ast.Name("diff"), [body, letter, *times], []):
                power = "".join(f"^{{{self._tex(n)}}}" for n in times if self._tex(n) != "1")
                head = rf"\frac{{\partial{power}}}{{\partial {self._tex(letter)}{power}}}"
                return applied(self._named(head), self.formula(body))
            case ast.Call(ast.Name(name), args, []) if name not in FUNCTION_NAMES:
                return applied(name.rstrip("'"), *map(self.formula, args), primes=name.count("'"))
            case ast.Call(ast.Name("max" | "min" as name), [vector], []):
                return applied(self._named(f"\\{name}"), self.formula(vector))
        return super().build(node)

    def sentence(self, node: ast.expr, *, inner: bool = False) -> Text:
        """``inner`` asks for brackets around anything that has parts."""
        match node:
            case ast.Call(ast.Name("forall"), args):
                names = [self.formula(x) for x in args if isinstance(x, ast.Name)]
                *given, claim = (self.sentence(x) for x in args[len(names) :])
                scope = say(" such that {}", series(given)) if given else Text()
                text = say("for all {}{}, {}", series(names), scope, claim)
            case ast.Call(ast.Name(name), args) if (name, len(args)) in _PREDICATES:
                return say(_PREDICATES[name, len(args)], *map(self.formula, args))
            case ast.BoolOp(op, values):
                parts = (self.sentence(value, inner=True) for value in values)
                text = joined(parts, " and " if isinstance(op, ast.And) else " or ")
            case _:
                text = in_words(self.condition(node))
                inner &= len(text) > 1
        return say("({})", text) if inner else text
