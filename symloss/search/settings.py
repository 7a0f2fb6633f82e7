"""Settings: values for all the parameters, at which a guess can be tried with numbers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import islice

from flint import fmpq

from symloss.kernel.context import Context
from symloss.kernel.terms import Term, holds, num, var
from symloss.search.budget import Budget
from symloss.search.claims import find_point
from symloss.search.points.grid import PointSearch, Values
from symloss.search.points.numbers import Point, approximations, precision, rational
from symloss.search.points.sampling import is_moderate, samples


def simple_settings(
    domain: Term, names: Sequence[str], budget: Budget, known: Values | None = None
) -> list[Values]:
    """A few simple points of a range. ``known`` is one to fall back on."""
    with precision():
        found = list(islice(PointSearch(domain, holds(domain), Budget(), names).grid(300), 8))
    if found:
        return found
    left = budget.remaining()
    point = find_point(domain, Budget(5 if left is None else min(5, left)))
    if point is None:
        point = known
    return [] if point is None else [dict.fromkeys(names, num(1)) | point]


def settings_in(region: Context, names: frozenset[str], count: int) -> list[Values]:
    """Rational points of a context, with each parameter's moderate extremes among the first."""
    every = samples(region, *map(var, names))
    points = [point for point in every if is_moderate(point, region, names)]
    extremes = [
        pick(points, key=partial(_coordinate, name))
        for name in sorted(names)
        for pick in (min, max)
        if points
    ]
    chosen = [*points[:1], *extremes, *points]
    if count > 3 or not chosen:
        chosen += every
    found = (_rounded(point, names | region.names, region) for point in dict.fromkeys(chosen))
    return list(islice((setting for setting in found if setting is not None), count))


def _coordinate(name: str, point: Point) -> fmpq:
    return rational(point.known[var(name)])


@lru_cache(maxsize=4096)  # a context shares most of its samples with the wider ones
def _shortened(point: Point, name: str, count: int | None) -> fmpq:
    return [*islice(approximations(_coordinate(name, point)), count)][-1]


def _rounded(point: Point, names: frozenset[str], region: Context) -> Values | None:
    """A rational point near a sample, as short as will stay in the context."""
    for count in (3, 6, 10, None):
        values = {name: _shortened(point, name, count) for name in sorted(names)}
        rounded = Point(values)
        if all(rounded.sign(f) == point.sign(f) for f, _ in region.facts):
            return {name: num(value) for name, value in values.items()}
    return None
