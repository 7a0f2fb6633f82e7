"""A compass search, for a low point of a function of many variables. It needs no derivatives."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product
from math import inf
from random import Random

from flint import arb, fmpq

from symloss.kernel.terms import NEG, POS, Term, num, var
from symloss.search.budget import Budget
from symloss.search.points.grid import Values, box_of, confirmed
from symloss.search.points.numbers import Point, precision, simplest

Sides = Sequence[tuple[float, float]]
Objective = Callable[[list[float]], float]

_STARTS, _MAX_TURNS = 3, 200
_UNBOUNDED = 8.0  # the width that is searched first, of a range that has no end


def low_points(value: Objective, sides: Sides) -> Iterator[list[float]]:
    """Where the search ends, from each of the best few of some corners and random points."""
    near = [_finite(low, high) for low, high in sides]
    random = Random(0)
    starts = [list(corner) for corner in islice(product(*near), 64)]
    starts += [[random.uniform(low, high) for low, high in near] for _ in range(40 * len(near))]
    for start in sorted(starts, key=value)[:_STARTS]:
        yield _descend(value, start, sides)


def _finite(low: float, high: float) -> tuple[float, float]:
    if low == -inf and high == inf:
        return -_UNBOUNDED / 2, _UNBOUNDED / 2
    return (high - _UNBOUNDED if low == -inf else low, low + _UNBOUNDED if high == inf else high)


def _descend(value: Objective, point: list[float], sides: Sides) -> list[float]:
    widths = [high - low for low, high in (_finite(*side) for side in sides)]
    best, stride = value(point), 0.25
    for _ in range(_MAX_TURNS):
        before = best
        for (index, (low, high)), direction in product(enumerate(sides), (-1, 1)):
            moved = list(point)
            moved[index] = min(high, max(low, point[index] + direction * stride * widths[index]))
            if (found := value(moved)) < best:
                best, point = found, moved
        if best == before:
            stride /= 4
        if stride < 1e-8:
            break
    return point


def worst_point(domain: Term, claim: Term, failure: Term, budget: Budget) -> Values | None:
    """A point at which the kernel confirms the failure, near where the claim has least to spare."""
    names, region = sorted(failure.names), box_of(domain)
    spans = [region.span(var(name)) for name in names]
    sides = [
        (-inf if low is None else float(low), inf if high is None else float(high))
        for low, high, *_ in spans
    ]
    evaluations = 0

    def spare(values: list[float]) -> float:
        nonlocal evaluations
        evaluations += 1
        budget.spend(evaluations % 3 == 0)
        point = Point(dict(zip(names, map(arb, values), strict=True)))
        return inf if point.truth(domain) is False else _margin(claim, point)

    with precision(64):
        ends = list(low_points(spare, sides))
    for digits, end in product((1, 2, 3, 4, 6, 9), ends):
        slack = fmpq(1, 10**digits)
        exact = (fmpq(*x.as_integer_ratio()) for x in end)
        point = {
            name: num(simplest(x - slack, x + slack)) for name, x in zip(names, exact, strict=True)
        }
        if confirmed(failure, point):
            return point
    return None


def _margin(condition: Term, point: Point) -> float:
    """Positive where the condition is true and negative where it is false. Infinite if unsure."""
    if condition.op == "compare":
        value = point.value(condition.args[0] - condition.args[1])
        if value is None or not value.is_finite():
            return inf
        above, below = (1 if condition.data & side else -1 for side in (POS, NEG))
        return float(abs(value.mid())) * (above if value.mid() > 0 else below)
    margins = [_margin(part, point) for part in condition.args]
    if condition.op == "not":
        return inf if margins[0] == inf else -margins[0]
    return max(margins, default=-inf) if condition.op == "or" else min(margins, default=inf)
