"""Writes a polynomial as a combination of the facts, by Fourier-Motzkin elimination."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from flint import fmpq

from symloss.kernel import algebra, signs
from symloss.kernel.context import Context, context
from symloss.kernel.terms import ANY, NEG, NONZERO, POS, ZERO, Term, compare, num

MAX_ROWS = 120
MAX_MONOMIALS = 8


class _Row(NamedTuple):
    """The sum of the entries is positive, or not negative. It is this combination of the inputs."""

    entries: dict[Term, fmpq]
    strict: bool
    weights: dict[int, fmpq]


@lru_cache(maxsize=4096)
def _entries(polynomial: Term) -> dict[Term, fmpq] | None:
    if len(algebra.expanded(polynomial)) > MAX_MONOMIALS:
        return None
    return {unit: c for c, unit in algebra.monomials(polynomial)}


def _mix(left: _Row, right: _Row, unit: Term) -> _Row:
    a, b = -right.entries[unit], left.entries[unit]
    entries = {
        k: a * left.entries.get(k, 0) + b * right.entries.get(k, 0)
        for k in left.entries | right.entries
    }
    weights = {
        k: a * left.weights.get(k, 0) + b * right.weights.get(k, 0)
        for k in left.weights | right.weights
    }
    return _Row({k: c for k, c in entries.items() if c != 0}, left.strict or right.strict, weights)


def _eliminated(rows: list[_Row]) -> list[_Row]:
    """Combinations of the rows that use the first, and in which only constants are left."""
    while units := list(dict.fromkeys(k for row in rows for k in row.entries if k.names)):
        sides = {
            k: [[r for r in rows if s * r.entries.get(k, 0) > 0] for s in (1, -1)] for k in units
        }
        unit = min(units, key=lambda k: len(sides[k][0]) * len(sides[k][1]))
        if len(sides[unit][0]) * len(sides[unit][1]) > MAX_ROWS:
            return []
        mixed = [_mix(a, b, unit) for a in sides[unit][0] for b in sides[unit][1]]
        rows = [row for row in rows if unit not in row.entries] + mixed
        if not any(0 in row.weights for row in rows):
            return []
    return [row for row in rows if 0 in row.weights]


def combination(region: Context, factor: Term, wanted: int) -> tuple[Term, ...] | None:
    """Signed multiples of facts, and a constant, that add up to the factor."""
    inputs = [(factor, ANY ^ wanted), *dict(region.facts).items()]
    if wanted & NONZERO not in (POS, NEG) or _entries(factor) is None:
        return None
    rows = [
        _Row({k: side * c for k, c in entries.items()}, not allowed & ZERO, {index: fmpq(side)})
        for index, (polynomial, allowed) in enumerate(inputs)
        for side, opposite in ((1, NEG), (-1, POS))
        if not allowed & opposite and (entries := _entries(polynomial)) is not None
    ]
    for entries, strict, weights in _eliminated(rows):
        constant = algebra.plus(*(algebra.times(num(c), unit) for unit, c in entries.items()))
        if (sign := context().signs(constant)) == NEG or (sign == ZERO and strict):
            scales = [(inputs[i], -w / weights[0]) for i, w in weights.items() if i and w != 0]
            parts = [
                compare(num(c) * f, signs.product(signs.of(c), allowed))
                for (f, allowed), c in scales
            ]
            rest = compare(constant / weights[0], signs.product(sign, signs.of(weights[0])))
            return *parts, rest
    return None
