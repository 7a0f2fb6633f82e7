"""Signs that can be read off a term's shape, which decide range checks and idle clamps."""

from __future__ import annotations

import re
from functools import lru_cache, reduce

from symloss.kernel.functions import FUNCTIONS
from symloss.kernel.terms import ANY, NEG, NIL, NONNEG, POS, ZERO, Term

# q, q[2] and, for another row of the batch, q'.
_PROBABILITY = re.compile(r"q(\[\d+\])?'*")


def flipped(signs: int) -> int:
    return signs & ZERO | (POS if signs & NEG else 0) | (NEG if signs & POS else 0)


def _negated(term: Term) -> Term:
    return -term.args[0] / term.args[1] if term.op == "div" else -term


def _of_product(left: int, right: int) -> int:
    zero = (left | right) & ZERO
    return zero | (right if left & POS else 0) | (flipped(right) if left & NEG else 0)


def _of_sum(left: int, right: int) -> int:
    if (left | right) & POS and (left | right) & NEG:
        return ANY
    return (left | right) & ~ZERO | left & right & ZERO


def of_extreme(op: str, each: list[int]) -> int:
    """The signs of the ``"max"`` or ``"min"`` of numbers with these signs."""
    wins = POS if op == "max" else NEG
    if wins in each:
        return wins
    union = reduce(int.__or__, each)
    return union if all(signs & flipped(wins) for signs in each) else union & ~flipped(wins)


def _is_at_least(term: Term, part: Term) -> bool:
    """Whether the term is the part, once or more."""
    if term.op == "mul" and term.args[0].op == "num" and term.args[1:] == (part,):
        return bool(term.args[0].data >= 1)
    return term is part


def _is_fraction(term: Term) -> bool:
    """Whether the term lies strictly between 0 and 1."""
    match term.op:
        case "var":
            return _PROBABILITY.fullmatch(term.data) is not None
        case "num":
            return bool(0 < term.data < 1)
        case "mul":
            return all(map(_is_fraction, term.args))
        case "div":
            above, below = term.args
            is_share = below.op == "add" and any(_is_at_least(x, above) for x in below.args)
            return is_share and set(map(sign, below.args)) == {POS}
        case "ipow":
            return term.data > 0 and _is_fraction(term.args[0])
        case "add" if len(term.args) == 2 and term.args[1].op == "num":
            return term.args[1].data == 1 and _is_fraction(_negated(term.args[0]))
    return term.op == "sigmoid"


@lru_cache(maxsize=1 << 14)
def sign(term: Term) -> int:
    """A set of signs that holds the term's, wherever it is defined."""
    args = term.args
    if _is_fraction(term):
        return POS
    match term.op:
        case "num" | "oo":
            return POS if term.data > 0 else NEG if term.data < 0 else ZERO
        case "pi":
            return POS
        case op if op in FUNCTIONS and FUNCTIONS[op].is_positive:
            return POS
        case "mul":
            return reduce(_of_product, map(sign, args))
        case "div":
            return _of_product(sign(args[0]), sign(args[1]) & ~ZERO)
        case "add":
            if len(args) == 2 and args[1].op == "num":
                if args[1].data >= 1 and _is_fraction(_negated(args[0])):
                    return POS
                if args[1].data <= -1 and _is_fraction(args[0]):
                    return NEG
            return reduce(_of_sum, map(sign, args))
        case "ipow" if term.data % 2:
            return sign(args[0])
        case "ipow" | "abs" | "sqrt" | "pow":
            return NONNEG if sign(args[0]) & ZERO else POS
        case "log" if _is_fraction(args[0]):
            return NEG
        case "max" | "min":
            return of_extreme(term.op, [sign(arg) for arg in args])
        case "where":
            return sign(args[1]) | sign(args[2])
        case op if op in FUNCTIONS and FUNCTIONS[op].root is NIL:
            return sign(args[0])
    return ANY
