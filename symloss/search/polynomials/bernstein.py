"""The sign of a polynomial on a box, by its Bernstein coefficients on ever smaller boxes.

The kernel finds a sign evident where those coefficients share it, so the search only chooses cuts.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import prod

from flint import fmpq

from symloss.kernel import algebra, signs
from symloss.kernel.context import MAX_COEFFICIENTS, Context
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import NEG, NONNEG, NONZERO, POS, Term, compare, num, var
from symloss.search.points.compass import low_points
from symloss.search.points.numbers import simplest
from symloss.search.polynomials.cuts import contradicted, cut_at, is_bound, is_polynomial
from symloss.search.prover import Prover

MAX_CUTS = 14  # of one variable, on the way to one box

Box = dict[str, tuple[fmpq, fmpq]]


def box_around(region: Context, names: Iterable[str]) -> Box | None:
    """The bounds on the variables, if each has both."""
    box = {}
    for name in sorted(names):
        low, high, *_ = region.span(var(name))
        if low is None or high is None:
            return None
        box[name] = low, high
    return box


def on_box(prover: Prover, goal: Goal) -> Proof | None:
    """Prove the sign of one factor, if it is a polynomial in bounded variables."""
    factor, wanted = goal.claim.args[0], goal.claim.data
    if not is_polynomial(factor) or wanted & NONZERO not in (POS, NEG):
        return None
    box = box_around(goal.context, factor.names)
    if box is None:
        return None
    if proof := _part_by_part(prover, goal, box):
        return proof
    if _coefficient_count(factor) > MAX_COEFFICIENTS:
        return None
    constraints = [
        (fact, allowed)
        for fact, allowed in goal.context.facts
        if is_polynomial(fact) and not is_bound(fact) and fact.names <= factor.names
    ]
    return _subdivide(prover, goal, constraints, MAX_CUTS * len(box))


def _coefficient_count(polynomial: Term) -> int:
    return prod(int(degree) + 1 for degree in algebra.expanded(polynomial).degrees())


def _subdivide(
    prover: Prover, goal: Goal, constraints: list[tuple[Term, int]], cuts_left: int
) -> Proof | None:
    factor, wanted = goal.claim.args[0], goal.claim.data
    prover.budget.spend(_coefficient_count(factor) // 200)
    if signs.within(goal.context.factor_signs(factor), wanted):
        return prover.close(prover.step(goal, "evident"))
    if constraints and (proof := contradicted(prover, goal)):
        return proof
    box = box_around(goal.context, factor.names)
    if box is None or not cuts_left:
        return None
    centre = {name: _middle(*ends) for name, ends in box.items()}
    is_inside = all(_sign_at(fact, centre) & allowed for fact, allowed in constraints)
    if is_inside and not _sign_at(factor, centre) & wanted:
        return None
    if constraints:  # which any variable may help to rule out
        name = list(box)[cuts_left % len(box)]
    else:
        name = max(box, key=lambda name: _bend(factor, name, box))

    def half(premise: Goal) -> Proof | None:
        return _subdivide(prover, premise, constraints, cuts_left - 1)

    return cut_at(prover, goal, var(name), centre[name], half)


def _middle(low: fmpq, high: fmpq) -> fmpq:
    """A simple number near the middle, since polynomials tend to touch zero at simple numbers."""
    return simplest((3 * low + 2 * high) / 5, (2 * low + 3 * high) / 5)


def _sign_at(polynomial: Term, point: Mapping[str, fmpq]) -> int:
    values = (point[member.data] for member in algebra.generators(polynomial))
    return signs.of(algebra.expanded(polynomial)(*values))


def _bend(polynomial: Term, name: str, box: Box) -> fmpq:
    """Roughly how far the coefficients stray from the values, on account of one variable."""
    names = [member.data for member in algebra.generators(polynomial)]
    index = names.index(name)
    second = algebra.expanded(polynomial).derivative(index).derivative(index)
    places = (
        [box[other][0] + (box[other][1] - box[other][0]) * share for other in names]
        for share in (fmpq(1, 7), fmpq(1, 2), fmpq(8, 9))
    )
    low, high = box[name]
    bend: fmpq = (high - low) ** 2 * max(abs(second(*place)) for place in places)
    return bend


def _part_by_part(prover: Prover, goal: Goal, box: Box) -> Proof | None:
    """Bound each part of a sum whose parts share no variable. They share out what is to spare."""
    factor, wanted = goal.claim.args[0], goal.claim.data
    side = 1 if wanted & POS else -1
    oriented = algebra.times(num(side), factor)
    parts = _independent_parts(oriented)
    if len(parts) < 2:
        return None
    constant = algebra.minus(oriented, algebra.plus(*parts)).data
    prover.budget.spend(20 * len(parts))
    least = [fmpq(*_least_value(part, box).as_integer_ratio()) for part in parts]
    share = (constant + sum(least)) / len(parts)
    if share > fmpq(1, 10**12):
        bounds = [simplest(value - share, value - share * 3 / 4) for value in least]
    else:
        margin = fmpq(1, 10**9)
        bounds = [simplest(value - margin, value + margin) for value in least]
    rest = constant + sum(bounds)
    if rest < 0:
        return None

    def turned(allowed: int) -> int:
        return allowed if side == 1 else signs.flip(allowed)

    summands = [
        compare(algebra.times(num(side), algebra.minus(part, num(bound))), turned(NONNEG))
        for part, bound in zip(parts, bounds, strict=True)
    ]
    summands.append(compare(side * rest, turned(signs.of(rest))))
    return prover.close(prover.step(goal, "add", tuple(summands)))


def _independent_parts(polynomial: Term) -> list[Term]:
    """Polynomials that have no variable in common, and add up to this one but for a constant."""
    parts: list[Term] = []
    for coefficient, monomial in algebra.monomials(polynomial):
        if monomial.names:
            joined = [part for part in parts if part.names & monomial.names]
            parts = [part for part in parts if part not in joined]
            parts.append(algebra.plus(algebra.times(num(coefficient), monomial), *joined))
    return parts


def _least_value(polynomial: Term, box: Box) -> float:
    """The least value that a numerical search finds."""
    ends = (box[member.data] for member in algebra.generators(polynomial))
    sides = [(float(low), float(high)) for low, high in ends]
    rows = [(float(c), list(map(int, n))) for n, c in algebra.expanded(polynomial).terms()]

    def value(point: list[float]) -> float:
        return sum(c * prod(map(pow, point, powers)) for c, powers in rows)

    return min(map(value, low_points(value, sides)))
