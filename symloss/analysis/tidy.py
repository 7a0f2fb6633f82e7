"""Writes formulas as a person would: ``1 - q`` and not ``q - 1``."""

from __future__ import annotations

from collections.abc import Iterable

from symloss.kernel.printing import show
from symloss.kernel.terms import HALF, ONE, Term, add, ipow, mul, rebuild, substitute, subterms


def length(term: Term) -> int:
    return len(show(term))


def shortest(terms: Iterable[Term]) -> Term:
    return min(terms, key=length)


def upright(term: Term) -> Term:
    """An equal term whose factors are positive for 0 < q < 1 where that is easy to arrange.

    >>> from symloss.kernel.parser import parse_formula
    >>> show(upright(parse_formula("(p - q)/(q*(q - 1))")))
    '(q - p)/(q*(1 - q))'
    """
    done: dict[Term, Term] = {}
    for node in subterms(term):
        new = rebuild(node, tuple(done[arg] for arg in node.args)) if node.args else node
        done[node] = _signed(new) if new.op in ("mul", "div", "ipow") else new
    return done[term]


def _factors(term: Term) -> list[tuple[Term, int]]:
    parts = term.args if term.op == "mul" else (term,)
    return [(part.args[0], part.data) if part.op == "ipow" else (part, 1) for part in parts]


def _middle_value(term: Term) -> Term | None:
    """The value at 1/2 of a polynomial in q alone, or in p alone."""
    if term.op != "add" or term.names not in ({"q"}, {"p"}):
        return None
    value = substitute(term, dict.fromkeys(term.names, HALF))
    return value if value.op == "num" and value.data != 0 else None


def _signed(term: Term) -> Term:
    sides = [_factors(side) for side in (term.args if term.op == "div" else (term, ONE))]
    negative, spare = False, []
    for side in sides:
        for index, (base, power) in enumerate(side):
            value = base if base.op == "num" else _middle_value(base)
            if value is not None and value.data < 0:
                side[index] = _negated(base), power
                negative ^= power % 2 == 1
            elif value is None and base.op == "add" and power % 2 == 1:
                spare.append((side, index))
    for side, index in spare if negative else []:
        base, power = side[index]
        if length(_negated(base)) <= length(base):
            side[index], negative = (_negated(base), power), False
            break
    above, below = (mul(*(ipow(base, power) for base, power in side)) for side in sides)
    return (-above if negative else above) / below


def _negated(term: Term) -> Term:
    return add(*(-arg for arg in term.args)) if term.op == "add" else -term
