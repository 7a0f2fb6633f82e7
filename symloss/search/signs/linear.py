"""Writes a polynomial as a sum of the facts, or as the product of two."""

from __future__ import annotations

from functools import lru_cache
from itertools import combinations

from flint import fmpq

from symloss.kernel import algebra, signs
from symloss.kernel.context import Context, context
from symloss.kernel.terms import ANY, NEG, NIL, NONNEG, NONZERO, POS, ZERO, Term, compare, num
from symloss.search.elimination import CLAIM, Row, eliminated

MAX_PAIRS = 120
MAX_MONOMIALS = 8


@lru_cache(maxsize=4096)
def _entries(polynomial: Term) -> dict[Term, fmpq] | None:
    if len(algebra.expanded(polynomial)) > MAX_MONOMIALS:
        return None
    return {unit: c for c, unit in algebra.monomials(polynomial)}


def combination(region: Context, factor: Term, wanted: int) -> tuple[Term, ...] | None:
    """Signed multiples of facts, and a constant, that add up to the factor."""
    if wanted & NONZERO not in (POS, NEG) or _entries(factor) is None:
        return None
    facts = list(dict(region.facts).items())
    rows = _rows(CLAIM, factor, ANY ^ wanted)
    for number, (polynomial, allowed) in enumerate(facts):
        rows += _rows(number, polynomial, allowed)
    for row in eliminated(rows, lambda monomial: bool(monomial.names), max_pairs=MAX_PAIRS):
        constant = algebra.plus(*(algebra.times(num(c), unit) for unit, c in row.entries.items()))
        sign, own = context().signs(constant), row.weights[CLAIM]
        if sign == NEG or (sign == ZERO and row.signs == POS):
            parts = []
            for number, weight in row.weights.items():
                if number != CLAIM and weight != 0:
                    (polynomial, allowed), scale = facts[number], -weight / own
                    parts.append(
                        compare(num(scale) * polynomial, signs.product(signs.of(scale), allowed))
                    )
            return *parts, compare(constant / own, signs.product(sign, signs.of(own)))
    return None


def _rows(number: int, polynomial: Term, allowed: int) -> list[Row]:
    """The inequalities that a fact gives: two if it is an equation."""
    entries = _entries(polynomial)
    if entries is None:
        return []
    size = NONNEG if allowed & ZERO else POS
    return [
        Row({unit: side * c for unit, c in entries.items()}, size, {number: fmpq(side)})
        for side, opposite in ((1, NEG), (-1, POS))
        if not allowed & opposite
    ]


def conjugates(region: Context, factor: Term) -> tuple[Term, Term, Term] | None:
    """A constant and two facts with a square root in them, whose product is the factor.

    They are the distances to the two roots of a quadratic, which does not factor without them.
    """
    facts = [f for f, _ in region.facts if any(map(algebra.radicand, algebra.generators(f)))]
    for first, second in combinations(dict.fromkeys(facts), 2):
        if first.names != factor.names or algebra.generators(first) != algebra.generators(second):
            continue
        product = algebra.times(first, second)
        if product is not NIL and (scale := algebra.quotient(factor, product)).op == "num":
            left, right = (compare(f, region.factor_signs(f)) for f in (first, second))
            return compare(scale, signs.of(scale.data)), left, right
    return None
