"""The sign of a factor in one variable: intervals in the middle, derivatives at awkward ends."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from flint import fmpq

from symloss.kernel import algebra
from symloss.kernel.calculus import derivative
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import NEG, NONZERO, ONE, POS, ZERO, Term, num, subterms, var
from symloss.search.points.numbers import Point, rational, sign_of, simplest
from symloss.search.points.roots import hopeful
from symloss.search.prover import closed_end, size
from symloss.search.signs.bounds import extent
from symloss.search.signs.expansions import change_variable
from symloss.search.signs.monotonicity import divided, divisors, plain_zeros, touching

if TYPE_CHECKING:
    from symloss.search.signs.prover import SignProver

BOXES = 2000
_NEAR = num(fmpq(1, 10**12))
_HALVINGS = (*range(13), 15, 18, 22, 27, 33, 40, 50, 64, 80, 100)  # of the distance to an end


def trace(prover: SignProver, goal: Goal) -> Proof | None:
    region, factor, (name,) = goal.context, goal.claim.args[0], goal.claim.names
    ends = extent(region, name)
    if ends is None or goal.claim.data == ZERO:
        return None
    awkward = [side for side, end in zip((-1, 1), ends, strict=True) if not _is_clear(factor, end)]
    if awkward and closed_end(region) is not None:
        return prover.open_up(goal, prover.prove)
    # Bisection would get stuck at an awkward end, before it met any other zero.
    zeros = plain_zeros(region, factor, [name]) if awkward else touching(prover, goal)
    if (gap := next(zeros, None)) is not None:
        return prover.split_at(goal, gap, prover.prove)
    if not awkward:
        return prover.enclose(goal, BOXES)
    if proof := change_variable(prover, goal):
        return proof
    low, high = (None if end.op == "oo" else _value(end) for end in ends)
    ladders = [_ladder(low, high, side) for side in awkward]
    if len(ladders) == 2:
        return prover.split_at(goal, var(name) - ladders[0][0], prover.prove)
    far = high if awkward == [-1] else low
    rungs = ladders[0] if far is None else [far, *ladders[0]]
    points = [x for a, b in pairwise(rungs) for x in ((7 * a + b) / 8, (a + b) / 2, b)]
    waves = any(term.op in ("sin", "cos") for term in subterms(factor))
    for divisor in _best_divisors(goal, name, ends[awkward == [1]]):
        slope = derivative(algebra.quotient(factor, divisor), name)
        steady = max(_steady_from(term, name, points) for term in (slope, divisor))
        if steady >= (len(points) - 3 if ends[awkward == [1]].op != "oo" or not waves else 24):
            continue
        if steady:
            cut = rungs[min(steady // 3 + 2, len(rungs) - 1)]
            return prover.split_at(goal, var(name) - cut, prover.prove)
        if proof := divided(prover, goal, name, divisor):
            return proof
    return prover.enclose(goal, BOXES)


def _value(constant: Term) -> fmpq:
    value = Point({}).value(constant)
    return constant.data if constant.op == "num" or value is None else rational(value)


def _at(term: Term, end: Term) -> int:
    value = None if end.op == "oo" else Point({}).value(end)
    return 0 if value is None else Point(dict.fromkeys(term.names, value)).sign(term)


def _is_clear(factor: Term, end: Term) -> bool:
    """Whether intervals will work up to the end without many halvings."""
    return _at(factor, end) in (POS, NEG) and all(
        _at(factor, end + side * _NEAR * end) in (0, _at(factor, end)) for side in (1, -1)
    )


def _ladder(low: fmpq | None, high: fmpq | None, side: int) -> list[fmpq]:
    """Simple points from the middle of an interval toward one end."""
    end, other = (low, high) if side == -1 else (high, low)
    if end is None:
        start = fmpq(0) if other is None else fmpq(other.floor() + 2 * side)
        return [start + side * (2**k - 1) for k in _HALVINGS]
    length = fmpq(2 * side) if other is None else end - other
    near = (end - length / 2 ** (k + 1) for k in _HALVINGS)
    return [simplest(x - abs(end - x) / 8, x + abs(end - x) / 8) for x in near]


def _steady_from(term: Term, name: str, points: list[fmpq]) -> int:
    """The place from which a term keeps its sign."""
    found = [(k, sign_of(Point({name: x}).value(term)) & NONZERO) for k, x in enumerate(points)]
    signed = [(k, sign) for k, sign in found if sign]
    return max((k for (_, a), (k, b) in pairwise(signed) if a != b), default=0)


def _best_divisors(goal: Goal, name: str, end: Term) -> list[Term]:
    """First those after which the derivative has the fewest atoms that are singular at the end."""
    factor = goal.claim.args[0]

    def cost(divisor: Term) -> tuple[int, int]:
        slope = derivative(algebra.quotient(factor, divisor), name)
        form = hopeful(goal.context, slope, poles=True)
        if form is None:
            return 100, 0
        above = algebra.split(form)[0]
        singular = [g for g in algebra.generators(above) if g.args and g.names and not _at(g, end)]
        return sum(len(algebra.coefficients(above, g)) - 1 for g in singular), size(above)

    return sorted(dict.fromkeys([*divisors(factor, name, 6), ONE]), key=cost)[:2]
