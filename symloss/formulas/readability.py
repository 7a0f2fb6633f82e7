"""How long a formula is to read, and which way round its signs are."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from symloss.formulas.printing import show
from symloss.formulas.transform import transform
from symloss.kernel.terms import HALF, ONE, Term, add, ipow, mul, substitute, subterms, var

COMPLEMENTS = frozenset(1 - var(name) for name in "pquy")
_ERROR = var("q") - var("p")


def length(term: Term) -> int:
    return len(show(term))


def shortest(terms: Iterable[Term]) -> Term:
    return min(terms, key=length)


@lru_cache(maxsize=8192)
def size(term: Term) -> float:
    """How much there is to read."""
    if term is _ERROR or (
        len(term.names) == 1 and term.depth == 2 and term is 1 - var(*term.names)
    ):
        return 1.2
    if term.op == "num":
        digits = int(term.data.height_bits()) // 16
        if term.data == -1:
            return 0.1
        is_two_numbers = term.data.q != 1 and abs(term.data.p) != 1
        return digits + (2 if is_two_numbers else 1)
    own = {"mul": 0, "add": 0.3 * len(term.args), "ipow": 0.6, "pow": 0}.get(term.op, 1)
    if term.op == "div":
        above, below = term.args
        if any(part.op == "div" for part in subterms(above, below)):
            own += 2
        if below.op == "add" and above in below.args:  # a share, whose numerator is read once
            return own + min(size(above), 2) + size(below)
    return own + sum(map(size, term.args))


def is_negative(term: Term) -> bool:
    """Whether the term is written with a minus sign in front."""
    if term.op == "div" or (term.op == "mul" and term.args[0].op == "num"):
        return is_negative(term.args[0])
    return term.op in ("num", "oo") and bool(term.data < 0)


def negated(term: Term) -> Term:
    if term.op == "add":
        return add(*map(negated, term.args))
    if term.op == "oo":
        return Term("oo", (), -term.data)
    return negated(term.args[0]) / term.args[1] if term.op == "div" else -term


def summands(term: Term) -> list[Term]:
    return [x for arg in term.args for x in summands(arg)] if term.op == "add" else [term]


def upright(term: Term) -> Term:
    """An equal term whose factors are positive for 0 < q < 1 where that is easy to arrange.

    >>> from symloss.kernel.text.parser import parse_formula
    >>> show(upright(parse_formula("(p - q)/(q*(q - 1))")))
    '(q - p)/(q*(1 - q))'
    """
    return transform(term, _signed)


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
    if term.op not in ("mul", "div", "ipow"):
        return term
    sides = [_factors(side) for side in (term.args if term.op == "div" else (term, ONE))]
    negative, spare = False, []
    for side in sides:
        for index, (base, power) in enumerate(side):
            value = base if base.op == "num" else _middle_value(base)
            if value is not None and value.data < 0:
                side[index] = negated(base), power
                negative ^= power % 2 == 1
            elif value is None and base.op == "add" and power % 2 == 1:
                spare.append((side, index))
    for side, index in spare:
        base, power = side[index]
        if negative and length(negated(base)) <= length(base):
            side[index], negative = (negated(base), power), False
            break
    above, below = (mul(*(ipow(base, power) for base, power in side)) for side in sides)
    return (-above if negative else above) / below
