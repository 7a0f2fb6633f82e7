"""Writes a claim as a rational combination of its hypotheses, with each monomial as an unknown."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from flint import fmpq

from symloss.kernel import algebra, signs
from symloss.kernel.terms import ANY, NEG, NONZERO, ONE, POS, ZERO, Term, num
from symloss.kernel.theory.logic import Abstraction, Sequent
from symloss.search.elimination import CLAIM, Row, eliminated

MAX_ROWS = 200


@lru_cache(maxsize=4096)
def _row(abstract: Abstraction, fact: Term, allowed: int, number: int) -> Row:
    side = fmpq(-1 if allowed & NEG else 1)
    gap = abstract.key(fact.args[0] - fact.args[1])
    entries = {unit: side * c for c, unit in algebra.monomials(gap)}
    return Row(entries, signs.flip(allowed) if allowed & NEG else allowed, {number: side})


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
        denied = _row(abstract, claim, POS if wanted == ZERO else ANY & ~wanted, CLAIM)
        usable = _linked(denied, [row for row in rows if wanted != ZERO or row.signs == ZERO])
        left = _without_equations([denied, *usable])
        for entries, allowed, weights in eliminated(left, _is_unknown, max_rows=MAX_ROWS):
            if not signs.of(entries.get(ONE, fmpq(0))) & allowed:
                used = [number for number in weights if number != CLAIM]
                yield tuple(used), tuple(num(-weights[n] / weights[CLAIM]) for n in used)
                return


def _linked(start: Row, rows: list[Row]) -> list[Row]:
    """The rows that share an unknown with the first, or with such a row."""
    units, found = start.entries.keys() - {ONE}, []
    while new := [row for row in rows if not units.isdisjoint(row.entries)]:
        rows = [row for row in rows if units.isdisjoint(row.entries)]
        units = units.union(*(row.entries for row in new)) - {ONE}
        found += new
    return found


def _is_unknown(monomial: Term) -> bool:
    return monomial is not ONE


def _without_equations(rows: list[Row]) -> list[Row]:
    """The other rows, once each equation has been used to cancel an unknown in them."""
    while (pivot := next((row for row in rows if row.signs == ZERO), None)) is not None:
        rows = [row for row in rows if row is not pivot]
        if (unknown := next(filter(_is_unknown, pivot.entries), None)) is not None:
            rows = [row.without(unknown, pivot) for row in rows]
    return rows
