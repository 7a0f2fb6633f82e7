"""Decides a claim about polynomials in one variable, by cutting the line between their roots.

Once a piece holds a single root, each other polynomial has a sign there that the kernel finds
evident, and the three signs of the last one are the cases.
"""

from __future__ import annotations

from functools import lru_cache
from math import prod
from typing import Any

from flint import arb, fmpq, fmpq_poly

from symloss.kernel import algebra
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import NEG, POS, ZERO, Term, var
from symloss.search.points.numbers import precision, rational, simplest
from symloss.search.polynomials.cuts import contradicted, cut_at, is_polynomial
from symloss.search.prover import Prover

MAX_DEGREE = 100  # of a polynomial whose roots the kernel can count


def along_line(prover: Prover, goal: Goal) -> Proof | None:
    """A proof, if the claim and the facts are about polynomials in one variable, and it is true."""
    region = goal.context
    names = region.names | goal.claim.names
    if len(names) != 1:
        return None
    prover.budget.spend()
    needed = None
    try:
        if region.truth(goal.claim):
            return prover.close(prover.step(goal, "evident"))
    except SignNeeded as error:
        needed = error.factor
    except Rejected:
        pass
    if proof := contradicted(prover, goal):
        return proof
    if needed is not None and not _is_tractable(needed):
        return None

    def again(premise: Goal) -> Proof | None:
        return along_line(prover, premise)

    x = var(min(names))
    if needed is None or _degree(needed) > 1:
        curved = {factor for factor, _ in region.facts if _is_tractable(factor)}
        curved = {factor for factor in {*curved, needed or x} if _degree(factor) > 1}
        low, high, *_ = region.span(x)
        inside = [root for root in _real_roots(frozenset(curved)) if _is_between(low, root, high)]
        if len(inside) > 1:
            below, above = inside[len(inside) // 2 - 1], inside[len(inside) // 2]
            cut = simplest(rational(below.upper()), rational(above.lower()))
            return cut_at(prover, goal, x, cut, again)
    if needed is None:
        return None  # the claim is false on this piece
    groups = tuple(sign for sign in (NEG, ZERO, POS) if sign & region.factor_signs(needed))
    if len(groups) < 2:
        return None
    return prover.close(prover.step(goal, "cases", needed, groups), again)


def real_roots_of(factor: Term) -> list[fmpq]:
    """A close rational for each real root, if the factor is a polynomial in one variable."""
    if len(factor.names) != 1 or not _is_tractable(factor):
        return []
    return [rational(root) for root in _real_roots(frozenset([factor]), bits=200)]


def _is_tractable(factor: Term) -> bool:
    return is_polynomial(factor) and 0 < _degree(factor) <= MAX_DEGREE


def _degree(polynomial: Term) -> int:
    return int(algebra.expanded(polynomial).total_degree())


def _is_between(low: fmpq | None, root: arb, high: fmpq | None) -> bool:
    return (low is None or root > arb(low)) and (high is None or root < arb(high))


@lru_cache(maxsize=256)
def _real_roots(polynomials: frozenset[Term], bits: int = 64) -> list[arb]:
    """A ball around each real root of any of them, in increasing order. No two overlap."""
    product = prod(map(_in_one_variable, polynomials), start=fmpq_poly([1]))
    with precision(bits):
        roots: list[Any] = product.numer().complex_roots()  # each with its multiplicity
    return sorted((root.real for root, _ in roots if root.imag == 0), key=arb.mid)


def _in_one_variable(polynomial: Term) -> fmpq_poly:
    by_power = {int(powers[0]): c for powers, c in algebra.expanded(polynomial).terms()}
    return fmpq_poly([by_power.get(n, 0) for n in range(max(by_power) + 1)])
