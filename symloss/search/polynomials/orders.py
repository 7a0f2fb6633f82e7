"""Uses the order of variables: the bounds that it implies, and f(x) against f(y)."""

from __future__ import annotations

from itertools import combinations

from symloss.kernel import algebra
from symloss.kernel.calculus import derivative
from symloss.kernel.context import Context
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import NEG, NONZERO, POS, ZERO, Term, compare, num, substitute, var
from symloss.search.points.sampling import seen_signs
from symloss.search.polynomials.cuts import is_polynomial
from symloss.search.prover import Tactic, closed_end
from symloss.search.signs.monotonicity import follow
from symloss.search.signs.prover import SignProver


def with_implied_bounds(prover: SignProver, goal: Goal, then: Tactic) -> Proof | None:
    """Go on with each missing bound that a linear fact gives, as x < y < 1 gives x < 1."""
    bound = _implied_bound(goal.context)
    if bound is None:
        return then(goal)
    step = prover.step(goal, "have", bound)
    if step is None or step.premises[1] == goal:
        return then(goal)
    with prover.at_depth(1):
        if prover.prove(step.premises[0]) is None:
            return None
    return prover.close(step, lambda premise: with_implied_bounds(prover, premise, then))


def _implied_bound(region: Context) -> Term | None:
    for factor, allowed in region.facts:
        if len(factor.names) < 2 or not is_polynomial(factor):
            continue
        if algebra.expanded(factor).total_degree() != 1 or allowed & NONZERO == NONZERO:
            continue
        for line, excluded in ((factor, NEG), (algebra.negative(factor), POS)):
            if not allowed & excluded and (
                bound := _bound_from(region, line, POS | allowed & ZERO)
            ):
                return bound
    return None


def _bound_from(region: Context, line: Term, allowed: int) -> Term | None:
    """The fact about a line, with all but one variable at the ends that make it largest."""
    largest, unbounded = {}, []
    for x in algebra.generators(line):
        low, high, *_ = region.span(x)
        rises = algebra.coefficients(line, x)[1].data > 0
        largest[x.data] = high if rises else low
        if (low if rises else high) is None:
            unbounded.append(x.data)
    for name in unbounded:
        ends = {other: end for other, end in largest.items() if other != name}
        if None not in ends.values():
            values = {other: num(end) for other, end in ends.items() if end is not None}
            return compare(substitute(line, values), allowed)
    return None


def by_monotonicity(prover: SignProver, goal: Goal) -> Proof | None:
    """Compare f(x) with f(y) by the sign of f' between them, without factoring the difference."""
    region, wanted = goal.context, goal.claim.data
    form = algebra.minus(*map(region.normal, goal.claim.args))
    names = next((x for x in combinations(sorted(form.names), 2) if _is_rise(region, form, *x)), ())
    if not names:
        return None

    gap = region.normal(var(names[0]) - var(names[1]))
    if region.signs(gap) not in (NEG, POS):
        return prover.split_at(goal, gap, prover.prove)
    seen = seen_signs(region, form)
    if seen not in (NEG, POS) or not wanted & seen:
        return None
    sharp = Goal(region, compare(form, wanted & (seen | ZERO)))
    for name in names:
        if follow(prover, sharp, form, name):
            return prover.close(prover.step(goal, "add", (sharp.claim,)))
    if closed_end(region) is not None:
        return prover.open_up(goal, prover.prove)
    return None


def _is_rise(region: Context, form: Term, x: str, y: str) -> bool:
    """Whether the form seems to be f(x) - f(y)."""
    swapped = substitute(form, {x: var(y), y: var(x)})
    if seen_signs(region, form + swapped) != ZERO:
        return False
    return seen_signs(region, derivative(derivative(form, x), y)) == ZERO
