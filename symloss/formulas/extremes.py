"""Writes a choice between two formulas as their minimum or maximum, where that is what it is."""

from __future__ import annotations

from contextlib import suppress

from symloss.formulas.derivatives import coefficient
from symloss.formulas.readability import size
from symloss.formulas.simplify import known_signs, neat
from symloss.formulas.transform import transform
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.terms import NEG, NONZERO, POS, Term, call

_LARGEST = 40  # size of a choice that is looked at


def with_extremes(term: Term, region: Context) -> Term:
    """An equal term, in which ``min`` or ``max`` stands for each ``where`` that picks by size.

    >>> from symloss.formulas.printing import show
    >>> from symloss.formulas.simplify import setting
    >>> from symloss.kernel.text.parser import parse_condition, parse_formula
    >>> term = parse_formula("where(p > 1/2, 2 - 2*p, 2*p)")
    >>> show(with_extremes(term, setting(parse_condition("True"))))
    '2*min(p, 1 - p)'
    """
    return transform(term, lambda node: _extreme(node, region) if node.op == "where" else node)


def _extreme(choice: Term, region: Context) -> Term:
    """It is one if the branches differ by a multiple, of one sign, of the gap that is tested."""
    test, then, otherwise = choice.args
    if test.op != "compare" or test.data & NONZERO not in (POS, NEG) or size(choice) > _LARGEST:
        return choice
    if then.op in ("oo", "where") or otherwise.op in ("oo", "where"):
        return choice
    ratio = choice
    with suppress(Rejected):
        ratio = neat((then - otherwise) / (test.args[0] - test.args[1]), region, cancel=True)
    # A ratio that is free of what is tested has no pole at the join, so the branches meet there.
    if "p" not in test.names or "p" in ratio.names:
        return choice
    direction = known_signs(ratio, region)
    if direction not in (POS, NEG):
        return choice
    name = "max" if direction == test.data & NONZERO else "min"
    sides = sorted((neat(x, region, cancel=True) for x in (then, otherwise)), key=size)
    scale = coefficient(sides[0]).gcd(coefficient(sides[1]))
    return scale * call(name, *(neat(side / scale, region) for side in sides))
