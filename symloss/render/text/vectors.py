"""Formulas about N classes, for display: read as terms, and written with their indices."""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from symloss.formulas.polish import spread
from symloss.formulas.printing import extended
from symloss.formulas.transform import replace
from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.terms import Term, call, rebuild, var
from symloss.kernel.text.parser import FUNCTION_NAMES, Parser
from symloss.kernel.text.source import Source
from symloss.losses.loss import Loss
from symloss.render.text.latex import applied, starred
from symloss.render.text.naming import named, names_in_use
from symloss.render.text.notation import LOSS, RISK
from symloss.render.text.prose import Text, say

_TOTALS = ("sum", "prod", "max", "min")
_LETTERS = "jklmn"
_SHOWN = 8  # entries of a vector


def read_vectors(text: str, fixed: dict[str, Term] | None = None) -> Term:
    """The formula as a term that ``plain_math`` writes back, with ``sum`` and ``q[y]`` in it."""
    return _Reader(Source(text), fixed or {}).read_formula()


class _Reader(Parser):
    def build(self, node: ast.expr) -> Term:
        match node:
            case ast.Subscript(vector, ast.Name(index)) if index not in ("y", "N"):
                return self.formula(vector)
            case ast.Subscript(vector, index):
                return Term("pick", (self.formula(vector),), ast.unparse(index))
            case ast.List(entries) | ast.Tuple(entries):
                return as_vector([self.formula(entry) for entry in entries])
            case ast.Call(ast.Name(name), [vector]) if name in (*_TOTALS, "softmax", "cumsum"):
                return Term(
                    f"{name} of" if name in ("max", "min") else name, (self.formula(vector),)
                )
            case ast.Call(ast.Name("mean"), [vector]):
                return Term("sum", (self.formula(vector),)) / var("N")
            case ast.Call(ast.Name("dot"), [first, second]):
                return Term("sum", (self.formula(first) * self.formula(second),))
            case ast.Call(ast.Name("log_softmax"), [vector]):
                return call("log", Term("softmax", (self.formula(vector),)))
            case ast.Call(ast.Name("logsumexp"), [vector]):
                return call("log", Term("sum", (call("exp", self.formula(vector)),)))
            case ast.Call(ast.Name(name), args) if name not in FUNCTION_NAMES:
                return applied(name, *map(self.formula, args))
        return super().build(node)


def as_vector(entries: Sequence[Term]) -> Term:
    """For display. A long one has its runs of equal entries counted, and at last left out.

    >>> from symloss.render.text.prose import plain_math
    >>> plain_math(as_vector([var("a"), *[var("b")] * 99]))
    '[a, b (99 times)]'
    """
    if len(entries) <= _SHOWN:
        return Term("vector", tuple(entries))
    runs = [(entry, len(list(run))) for entry, run in groupby(entries)]
    parts = [entry if count == 1 else Term("repeated", (entry,), count) for entry, count in runs]
    return Term(
        "vector", tuple(parts if len(parts) <= _SHOWN else [*parts[:4], var("..."), parts[-1]])
    )


def best_of(record: Mapping[str, Any]) -> Term:
    """What the optimum in the JSON is given for: the output, or softmax(z)."""
    subject = record["optimum"]["of"]
    return applied("softmax", starred("z")) if subject == "softmax(z)" else starred(subject)


def within(record: Mapping[str, Any], key: str) -> Text:
    """The range of each of the JSON's ``"outputs"`` or ``"posteriors"`` in which no clamp acts.

    It is empty if there is none.
    """
    ends = (record["within"] or {}).get(key)
    if ends is None:
        return Text()
    entry = var("p" if key == "posteriors" else record["output"])
    if entry is var("z") and not record["independent"]:
        entry = applied("softmax", entry)
    low, high = map(extended, ends)
    return say("if each {}", (low, "<", indexed(entry, "i"), "<", high))


def vectors_of(loss: Loss) -> set[str]:
    """The names that have an entry for each class, in the loss and in what is found of it."""
    meaning = loss.meaning
    lists = (name for name, value in meaning.fixed.items() if value.op == "list")
    free = meaning.loss.free if isinstance(meaning, ClassLosses) else ()
    return ({*"pqyz", "r", "r_", *lists, *free} - set(loss.parameters)) - set(numbers_of(loss))


def numbers_of(loss: Loss) -> dict[str, Term]:
    """The fixed parameters that are no vectors."""
    return {name: x for name, x in loss.meaning.fixed.items() if x.op != "list"}


def is_vector(term: Term, vectors: Collection[str]) -> bool:
    if term.op in ("var", "star"):
        return term.data in vectors
    if term.op in ("vector", "softmax", "cumsum"):
        return True
    if term.op in ("pick", "sum", "prod", "max of", "min of"):
        return False
    return any(is_vector(arg, vectors) for arg in term.args)


class VectorFormula(NamedTuple):
    """Equations, of which all but the first name its parts: as they are typed, and with indices."""

    typed: list[tuple[Term, Term]]
    indexed: list[tuple[Term, Term]]


def vector_formula(left: Term, text: str, loss: Loss) -> VectorFormula:
    """``left`` = the formula that the text has, with names for its long and repeated parts.

    >>> from symloss.render.text.prose import plain_math
    >>> found = vector_formula(var("q"), "p**2/sum(p**2)", Loss("mse", classes=3))
    >>> [plain_math((left, "=", right)) for left, right in found.indexed]
    ['q[i] = p[i]**2/sum_j(p[j]**2)']
    """
    whole, taken = spread(read_vectors(text)), {*names_in_use(loss), "r"}
    softmax = Term("softmax", (var("z"),))
    is_repeated = text.count("softmax(z)") > 2 and "s" not in taken
    shares = [(var("s"), softmax)] if is_repeated else []
    short = named(replace(whole, {part: name for name, part in shares}), taken, loss.meaning.domain)
    short.definitions.extend(shares)
    vectors = vectors_of(loss)
    for _ in short.definitions:  # a part may be named before the parts in it
        parts = (x for x in short.definitions if x[0].op == "var" and is_vector(x[1], vectors))
        vectors = vectors | {name.data for name, _ in parts}
    typed = [(left, short.term), *short.definitions]
    indexed = [(with_indices(a, vectors), with_indices(b, vectors)) for a, b in typed]
    return VectorFormula(typed, indexed)


def primed(primes: int) -> Term:
    """The vector of the risk's derivatives, of which each is in its own class's output."""
    return Term("primed", (), primes)


def indexed(term: Term, index: str) -> Term:
    """One entry of a vector, such as q_i. It is for display only."""
    return Term("pick", (term,), index)


def with_indices(term: Term, vectors: Collection[str], index: str = "i") -> Term:
    """The entry ``index`` of a formula, with an index on each vector and on each sum.

    >>> from symloss.render.text.prose import plain_math
    >>> plain_math(with_indices(read_vectors("w*p/sum(w*p)"), "pw"))
    'w[i]*p[i]/sum_j(w[j]*p[j])'
    """
    letters = [letter for letter in _LETTERS if letter not in term.names]

    def entry(part: Term, own: str, depth: int) -> Term:
        kind, inner = part.op.removesuffix(" of"), letters[depth % len(letters)]
        if part.op in ("var", "star"):
            return indexed(part, own) if part.data in vectors else part
        if part.op in ("primed", "vector") or (part.op == "apply" and part.data[0] == "softmax"):
            return indexed(part, own)
        if part.op == "apply" and part.data[0] in (LOSS, RISK):
            return part
        if part.op == "pick":
            return entry(part.args[0], part.data, depth)
        if part.op == "softmax":
            return indexed(applied("softmax", *part.args), own)
        if part.op == "cumsum":
            return Term(
                "total", (entry(part.args[0], inner, depth + 1),), ("sum", inner, ("<=", own))
            )
        if kind in _TOTALS and len(part.args) == 1:
            return Term("total", (entry(part.args[0], inner, depth + 1),), (kind, inner, None))
        if not part.args:
            return part
        return rebuild(part, tuple(entry(arg, own, depth) for arg in part.args))

    return entry(term, index, 0)
