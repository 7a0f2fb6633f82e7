"""Writes a claim as a rational combination of its hypotheses, with each monomial as an unknown."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from flint import fmpq

from symloss.kernel import algebra, signs
from symloss.kernel.terms import ANY, NEG, NONZERO, ONE, POS, ZERO, Term, num
from symloss.kernel.theory.logic import Abstraction, Sequent

MAX_ROWS = 200
_CLAIM = -1  # stands for the claim's negation among the numbers of the hypotheses


class _Row(NamedTuple):
    """The entries add up to something with these signs. It is this combination of the inputs."""

    entries: dict[Term, fmpq]
    signs: int
    weights: dict[int, fmpq]

    def plus(self, scale: fmpq, other: _Row) -> _Row:
        entries, weights = dict(self.entries), dict(self.weights)
        for unit, value in other.entries.items():
            entries[unit] = entries.get(unit, 0) + scale * value
        for number, value in other.weights.items():
            weights[number] = weights.get(number, 0) + scale * value
        left = {unit: value for unit, value in entries.items() if value != 0}
        return _Row(left, signs.total(self.signs, other.signs), weights)

    def without(self, unit: Term, other: _Row) -> _Row:
        if unit not in self.entries:
            return self
        return self.plus(-self.entries[unit] / other.entries[unit], other)


@lru_cache(maxsize=4096)
def _row(abstract: Abstraction, fact: Term, allowed: int, number: int) -> _Row:
    side = fmpq(-1 if allowed & NEG else 1)
    gap = abstract.key(fact.args[0] - fact.args[1])
    entries = {unit: side * c for c, unit in algebra.monomials(gap)}
    return _Row(entries, signs.flip(allowed) if allowed & NEG else allowed, {number: side})


def combinations_for(
    sequent: Sequent, abstract: Abstraction
) -> Iterator[tuple[tuple[int, ...], tuple[Term, ...]]]:
    """The numbers of some hypotheses, and weights with which they give the claim."""
    claim = sequent.claim
    if claim.op != "compare" or claim.data == ANY:
        return
    rows = [
        _row(abstract, fact, fact.data, number)
        for number, fact in enumerate(sequent.hypotheses)
        if fact.op == "compare" and fact.data & NONZERO != NONZERO
    ]
    for wanted in (POS, NEG) if claim.data == NONZERO else (claim.data,):
        denied = _row(abstract, claim, POS if wanted == ZERO else ANY & ~wanted, _CLAIM)
        usable = _linked(denied, [row for row in rows if wanted != ZERO or row.signs == ZERO])
        for entries, allowed, weights in _eliminated([denied, *usable]):
            if _CLAIM in weights and not signs.of(entries.get(ONE, fmpq(0))) & allowed:
                used = [number for number in weights if number != _CLAIM]
                yield tuple(used), tuple(num(-weights[n] / weights[_CLAIM]) for n in used)
                return


def _linked(start: _Row, rows: list[_Row]) -> list[_Row]:
    """The rows that share an unknown with the first, or with such a row."""
    units, found = start.entries.keys() - {ONE}, []
    while new := [row for row in rows if not units.isdisjoint(row.entries)]:
        rows = [row for row in rows if units.isdisjoint(row.entries)]
        units = units.union(*(row.entries for row in new)) - {ONE}
        found += new
    return found


def _eliminated(rows: list[_Row]) -> list[_Row]:
    """Consequences without unknowns: by substitution for equations, then Fourier and Motzkin's."""
    while (pivot := next((row for row in rows if row.signs == ZERO), None)) is not None:
        unit = next((unit for unit in pivot.entries if unit is not ONE), None)
        rows = [row.without(unit, pivot) if unit else row for row in rows if row is not pivot]
    while any(_CLAIM in row.weights for row in rows):
        sides: dict[Term, tuple[list[_Row], list[_Row]]] = {}
        for row in rows:
            for unit, value in row.entries.items():
                if unit is not ONE:
                    sides.setdefault(unit, ([], []))[int(value < 0)].append(row)
        if not sides:
            return rows
        unit = min(sides, key=lambda u: len(sides[u][0]) * len(sides[u][1]))
        above, below = sides[unit]
        if len(above) * len(below) + len(rows) > MAX_ROWS:
            break
        mixed = [a.without(unit, b) for a in above for b in below]
        rows = [row for row in rows if unit not in row.entries] + mixed
    return []
