"""The walk over a term that mpmath, NumPy and long floats share. The kernel has its own."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from symloss.kernel.terms import Term

# What each operation means in one kind of number. "num" and "oo" take the term itself, "var" takes
# the variable's value, and "ipow" and "compare" take the term's data after its arguments' values.
# If "where", "and", "or" and "not" are left out, only what decides the result is evaluated.
Arithmetic = Mapping[str, Callable[..., Any]]


class Evaluator:
    """The values of formulas and conditions at one point.

    ``known`` holds any values that are the same at every point, and gains those of the parts.
    """

    def __init__(
        self, arithmetic: Arithmetic, point: Mapping[str, Any], known: dict[Term, Any]
    ) -> None:
        self.arithmetic, self.point, self.known = arithmetic, point, known

    def value(self, term: Term) -> Any:
        return self.known[term] if term in self.known else self.compute(term)

    def compute(self, term: Term) -> Any:
        operation, known = self.arithmetic.get(term.op), self.known
        if operation is None:
            result = self._logic(term)
        elif not term.args and term.data is not None:
            result = operation(self.point[term.data] if term.op == "var" else term)
        else:
            args = []
            for arg in term.args:  # written out, since this loop is where numerical searches run
                args.append(known[arg] if arg in known else self.compute(arg))
            result = operation(*args) if term.data is None else operation(*args, term.data)
        known[term] = result
        return result

    def _logic(self, term: Term) -> Any:
        match term.op:
            case "where":
                test, then, otherwise = term.args
                return self.value(then if self.value(test) else otherwise)
            case "not":
                return not self.value(term.args[0])
            case "and" | "holds":
                return all(map(self.value, term.args))
            case "or":
                return any(map(self.value, term.args))
        raise NotImplementedError(f"{term.op} has no numerical value")
