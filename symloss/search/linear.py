"""Writes a polynomial as a combination of the facts, by Fourier-Motzkin elimination on monomials."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from flint import fmpq

from symloss.kernel import algebra, signs
from symloss.kernel.context import Context
from symloss.kernel.terms import NEG, NONZERO, ONE, POS, ZERO, Term, compare, num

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


def combination(region: Context, factor: Term, wanted: int) -> tuple[Term, ...] | None:
    """Signed multiples of facts, and a constant, that add up to the factor."""
    known = dict(region.facts)
    inputs = [(factor, signs.flip(wanted) ^ ZERO), *known.items()]
    if wanted & NONZERO not in (POS, NEG) or _entries(factor) is None:
        return None
    rows = []
    for index, (polynomial, allowed) in enumerate(inputs):
        if allowed & NONZERO in (POS, NEG) and (entries := _entries(polynomial)) is not None:
            side = fmpq(1 if allowed & POS else -1)
            rows.append(
                _Row({k: side * c for k, c in entries.items()}, not allowed & ZERO, {index: side})
            )
    while units := list(dict.fromkeys(k for row in rows for k in row.entries if k is not ONE)):
        sides = {
            k: [[r for r in rows if s * r.entries.get(k, 0) > 0] for s in (1, -1)] for k in units
        }
        unit = min(units, key=lambda k: len(sides[k][0]) * len(sides[k][1]))
        if len(sides[unit][0]) * len(sides[unit][1]) > MAX_ROWS:
            return None
        mixed = [_mix(a, b, unit) for a in sides[unit][0] for b in sides[unit][1]]
        rows = [row for row in rows if unit not in row.entries] + mixed
        if not any(0 in row.weights for row in rows):
            return None
    for entries, strict, weights in rows:
        constant = entries.get(ONE, fmpq(0))
        if 0 in weights and (constant < 0 or (constant == 0 and strict)):
            scales = [(inputs[i], -weight / weights[0]) for i, weight in weights.items() if i]
            parts = [
                compare(num(c) * f, signs.product(signs.of(c), allowed))
                for (f, allowed), c in scales
            ]
            return (*parts, compare(constant / weights[0], signs.of(constant / weights[0])))
    return None
