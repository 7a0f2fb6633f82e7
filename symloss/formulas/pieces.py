"""Splits a term at its kinks, so that SymPy only ever differentiates smooth expressions."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

from symloss.formulas.derivatives import KINKS, branches, choose, differentiate, without_zeros
from symloss.formulas.simplify import neat
from symloss.formulas.transform import replace
from symloss.kernel.errors import SymlossError
from symloss.kernel.terms import (
    NEG,
    NIL,
    POS,
    RELATIONS,
    Term,
    compare,
    substitute,
    subterms,
    var,
)

MAX_PIECES = 24
Interval = tuple[Fraction | float, Fraction | float]
RANGES: dict[str, Interval] = {"q": (0, 1), "z": (-math.inf, math.inf)}


class TooManyPieces(SymlossError):
    """Written piece by piece, the term would be longer than it is useful."""


def piecewise(term: Term, output: str, smooth: Callable[[Term], Term]) -> Term:
    """A tree of ``where``, equal away from kinks to ``smooth`` of each of the term's pieces."""
    if sum(part.op in KINKS for part in subterms(term)) > MAX_PIECES:
        raise TooManyPieces
    pieces = 0

    def split(term: Term, interval: Interval) -> Term:
        nonlocal pieces
        kink = next((t for t in subterms(term) if t.op in KINKS and output in t.names), None)
        if kink is None:
            pieces += 1
            if pieces > MAX_PIECES:
                raise TooManyPieces
            return smooth(without_zeros(term))
        test, *values = branches(kink)
        test, *sides = _sides(test, output, interval)
        results = [
            split(replace(term, {kink: value}), side)
            for value, side in zip(values, sides, strict=True)
            if side[0] < side[1]
        ]
        return choose(test, results[0], results[-1])

    return split(term, RANGES[output])


def _sides(test: Term, output: str, interval: Interval) -> tuple[Term, Interval, Interval]:
    """The test solved for the output if it is linear, and where it may be true, and false."""
    if test.op == "compare" and test.data not in (RELATIONS["=="], RELATIONS["!="]):
        gap = test.args[0] - test.args[1]
        slope, start = differentiate(gap, output), substitute(gap, {output: NIL})
        if slope.op == start.op == "num" and slope is not NIL:
            root = -start / slope
            cut = Fraction(int(root.data.p), int(root.data.q))
            below = interval[0], min(interval[1], cut)
            above = max(interval[0], cut), interval[1]
            signs = test.data if slope.data > 0 else test.data ^ (NEG | POS)
            sides = (above, below) if signs & POS else (below, above)
            return compare(var(output), signs, root), *sides
        if slope.op == "num" and slope is not NIL:  # the root has parameters
            signs = test.data if slope.data > 0 else test.data ^ (NEG | POS)
            return compare(var(output), signs, neat(-start / slope)), interval, interval
    return test, interval, interval
