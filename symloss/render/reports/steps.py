"""Writes a step function of the label with one branch for each step."""

from __future__ import annotations

from itertools import groupby, pairwise

from symloss.formulas.printing import show
from symloss.kernel.terms import Term, num, rebuild, substitute, subterms, var
from symloss.kernel.text.parser import parse_formula
from symloss.numeric.evaluation import evaluate


def as_steps(text: str) -> str:
    """The same function, if it only compares y with numbers and that is much shorter.

    >>> middle = "where(y > 2, 1, 0)*where(y < 9, 1, 0)"
    >>> as_steps(f"1 + 3*{middle} + 9*where(y >= 9, 1, 0) + {middle}")
    'where(y <= 2, 1, where(y < 9, 5, 10))'
    """
    term, y = parse_formula(text), var("y")
    users = [part for part in subterms(term) if y in part.args]
    others = [arg for part in users for arg in part.args if arg is not y]
    if not users or any(x.op != "compare" for x in users) or any(x.op != "num" for x in others):
        return text

    # It is constant below each cut, at it, and above the last. Each stretch has a test and a point.
    cuts = sorted({x.data for x in others})
    stretches = []
    for low, high in pairwise([cuts[0] - 2, *cuts]):
        stretches += [(f"y < {high}", (low + high) / 2), (f"y <= {high}", high)]
    stretches.append(("", cuts[-1] + 1))
    values = [
        (test, show(_decided(substitute(term, {"y": num(point)})))) for test, point in stretches
    ]
    *steps, (_, last) = [list(run)[-1] for _, run in groupby(values, key=lambda step: step[1])]
    nested = "".join(f"where({test}, {value}, " for test, value in steps) + last + ")" * len(steps)
    return nested if 2 * len(nested) < len(text) else text


def _decided(term: Term) -> Term:
    """The term with the chosen branch in place of each test of numbers."""
    if term.op == "where" and not term.args[0].names:
        test, then, otherwise = term.args
        return _decided(then if evaluate(test) else otherwise)
    return rebuild(term, tuple(map(_decided, term.args))) if term.args else term
