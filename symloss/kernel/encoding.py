"""Terms and rule arguments as JSON. Reading checks the kind of everything that it builds."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from flint import fmpq

from symloss.kernel.algebra import MAX_DEGREE, MAX_TERMS, from_rows
from symloss.kernel.functions import FUNCTIONS
from symloss.kernel.meter import tick
from symloss.kernel.proofs import require
from symloss.kernel.terms import ANY, Term, subterms

MAX_DEPTH = 150  # of a term
MAX_CLAUSES = 10_000  # of a condition, with its shared parts written out
_RATIONAL = re.compile(r"-?[0-9]{1,4000}(/[1-9][0-9]{0,3999})?")

# For each operation: the kind of its result, of its data and of its arguments.
Operations = Mapping[str, tuple[str, str | None, str | tuple[str, ...]]]

# Those of formulas and conditions in real numbers.
REAL_OPERATIONS: Operations = {
    "num": ("formula", "rational", ()),
    "var": ("formula", "name", ()),
    "pi": ("formula", None, ()),
    "oo": ("infinity", "side", ()),
    "ipow": ("formula", "integer", ("formula",)),
    "expk": ("formula", "rational", ("formula",)),
    "poly": ("formula", "rows", "formula"),
    "where": ("formula", None, ("condition", "formula", "formula")),
    "compare": ("condition", "signs", ("formula", "formula")),
    **dict.fromkeys(("add", "mul", "max", "min"), ("formula", None, "formula")),
    **dict.fromkeys(("div", "pow"), ("formula", None, ("formula", "formula"))),
    **dict.fromkeys(FUNCTIONS, ("formula", None, ("formula",))),
    **dict.fromkeys(("and", "or"), ("condition", None, "condition")),
    **dict.fromkeys(("not", "holds"), ("condition", None, ("condition",))),
}
_INTEGERS = {
    "index": range(10**6),
    "integer": range(-(10**6), 10**6),
    "signs": range(ANY + 1),
    "side": (-1, 1),
}


class TermWriter:
    """Builds a table of terms, each of which refers to earlier rows by number."""

    def __init__(self) -> None:
        self.rows: list[list[Any]] = []
        self._numbers: dict[Term, int] = {}

    def write(self, value: Any) -> Any:
        """A rule's argument as JSON."""
        if isinstance(value, tuple):
            return [self.write(item) for item in value]
        if not isinstance(value, Term):
            return value
        if value not in self._numbers:
            for term in subterms(value):
                if term not in self._numbers:
                    self._numbers[term] = len(self.rows)
                    self.rows.append([term.op, _data(term), [self._numbers[a] for a in term.args]])
        return self._numbers[value]


def _data(term: Term) -> Any:
    if term.op == "poly":
        return [[str(c), *map(int, powers)] for powers, c in term.data.value.terms()]
    return str(term.data) if isinstance(term.data, fmpq) else term.data


class TermReader:
    """Reads such a table, and arguments that refer to it. It knows just these operations."""

    def __init__(self, rows: object, operations: Operations) -> None:
        self._operations = operations
        self._terms: list[Term] = []
        clauses: dict[Term, int] = {}
        for row in as_list(rows):
            op, data, numbers = as_list(row, 3)
            require(isinstance(op, str) and op in operations, "a term has an unknown operation")
            result, data_kind, kinds = operations[op]
            if isinstance(kinds, str):
                require(as_list(numbers) or result == "condition", "a term has no arguments")
                kinds = (kinds,) * len(numbers)
            args = tuple(map(self.read, kinds, as_list(numbers, len(kinds))))
            tick((50 + len(args) // 10) * sum(len(arg.names) for arg in args))  # to join the names
            if data_kind == "rows":
                data = self._polynomial(data, len(args))
            elif data_kind is None:
                require(data is None, "a term has stray data")
            else:
                data = self.read(data_kind, data)
            self._terms.append(term := Term(op, args, data))
            require(term.depth <= MAX_DEPTH, "a term is nested too deeply")
            if result == "condition":
                clauses[term] = 1 + sum(clauses.get(arg, 0) for arg in args)
                require(clauses[term] <= MAX_CLAUSES, "a condition is too long")

    def _polynomial(self, rows: object, size: int) -> Any:
        require(len(as_list(rows)) <= MAX_TERMS and size <= 200, "a polynomial is too large")
        parts = [
            (self.read("index*", as_list(row, size + 1)[1:]), self.read("rational", row[0]))
            for row in as_list(rows)
        ]
        require(all(max(powers) <= MAX_DEGREE for powers, _ in parts), "a degree is too large")
        return from_rows(size, parts)

    def read(self, kind: str, value: Any) -> Any:
        tick(20)
        if kind.endswith("*"):
            return tuple(self.read(kind[:-1], item) for item in as_list(value))
        if kind in _INTEGERS:
            require(
                type(value) is int and value in _INTEGERS[kind],
                f"a value is not of the kind {kind}",
            )
            return value
        if kind == "name":
            require(isinstance(value, str) and value.isidentifier(), "a name is malformed")
            return value
        if kind == "rational":
            require(isinstance(value, str) and _RATIONAL.fullmatch(value), "a number is malformed")
            return fmpq(value)
        require(
            type(value) is int and 0 <= value < len(self._terms), "a reference to a term is wrong"
        )
        term = self._terms[value]
        accepted = ("formula", "infinity") if kind == "end" else (kind,)
        require(self._operations[term.op][0] in accepted, f"a term is not of the kind {kind}")
        return term


def as_list(value: Any, length: int | None = None) -> list[Any]:
    require(isinstance(value, list) and length in (None, len(value)), "a list is malformed")
    return list(value)
