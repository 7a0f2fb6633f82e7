"""Seeded sample points of a context. They steer the search and prove nothing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import combinations, islice, product
from random import Random

from flint import arb

from symloss.kernel import algebra, signs
from symloss.kernel.context import Context, context
from symloss.kernel.proofs import Goal
from symloss.kernel.terms import ANY, NEG, NONZERO, POS, ZERO, Term, var
from symloss.search.points.numbers import Point, precision, sign_of

_EXTREMES, _FAR, _FURTHEST = (1, 1, 1, 2, 2, 3, 5, 9, 14), 14, 55  # powers of ten


@lru_cache(maxsize=4096)
def linear_in(polynomial: Term, generator: Term) -> tuple[Term, Term] | None:
    """Offset and slope, if the polynomial is of degree one in the generator."""
    members = algebra.generators(polynomial)
    if (
        generator not in members
        or algebra.expanded(polynomial).degrees()[members.index(generator)] != 1
    ):
        return None
    offset, slope = algebra.coefficients(polynomial, generator)
    return offset, slope


def linear_in_variable(polynomial: Term, name: str) -> tuple[Term, Term] | None:
    """The same, for a variable that is inside none of the atoms."""
    line = linear_in(polynomial, var(name))
    return line if line and name not in line[0].names | line[1].names else None


def _draw(random: Random, low: arb | None, high: arb | None, toward: int | None) -> arb:
    """A value anywhere; an ordinary one (``toward`` 0); or one within 10**-|toward| of an end."""
    unit = arb(random.uniform(0.03, 0.97))
    if toward is None and random.random() < 0.4:
        toward = random.choice(_EXTREMES) * random.choice((-1, 1))
    if toward:
        tiny = unit / 10 ** abs(toward)
        unit = tiny if toward < 0 else 1 - tiny
    if low is not None and high is not None:
        return (low + (high - low) * unit).mid()
    end = high if low is None else low
    if end is None:
        if toward and abs(toward) >= _FAR:
            return ((2 * unit - 1) / (unit * (1 - unit))).mid()
        return (2 * random.choice((-1, 1)) * unit / (1 - unit)).mid()
    length = (1 + abs(end) if abs(end) > 1 else 2) * unit / (1 - unit)
    return (end - length if low is None else end + length).mid()


@lru_cache(maxsize=1024)
def _plan(
    region: Context, names: tuple[str, ...]
) -> list[tuple[str, Term, list[tuple[tuple[Term, Term], int]]]]:
    """For each variable, the facts that bound it once the earlier ones have values."""
    plan = []
    for count, name in enumerate(names, 1):
        lines = [
            (line, allowed)
            for factor, allowed in region.facts
            if allowed & NONZERO in (NEG, POS) and factor.names.issubset(names[:count])
            if (line := linear_in_variable(factor, name))
        ]
        plan.append((name, var(name), lines))
    return plan


def _bound(point: Point, line: tuple[Term, Term]) -> tuple[arb, bool] | None:
    """Where a line crosses zero, and whether it rises, given the earlier variables."""
    offset, slope = point.value(line[0]), point.value(line[1])
    direction = sign_of(slope)
    if offset is None or slope is None or direction == ZERO:
        return None
    return (-offset / slope).mid(), direction == POS


@lru_cache(maxsize=1024)
def _fixed_bound(line: tuple[Term, Term]) -> tuple[arb, bool] | None:
    with precision():
        return _bound(Point({}), line)


def _attempt(
    region: Context, names: list[str], random: Random, far: Mapping[str, int] | None = None
) -> Point | None:
    """Draw the variables in turn, each between the bounds that the earlier ones give it."""
    point = Point({})
    for name, x, lines in _plan(region, tuple(names)):
        low = high = None
        for line, allowed in lines:
            found = _bound(point, line) if line[0].names or line[1].names else _fixed_bound(line)
            if found is None:
                return None
            bound, rises = found
            if bool(allowed & POS) == rises:
                low = bound if low is None or bound > low else low
            else:
                high = bound if high is None or bound < high else high
        if low is not None and high is not None and not low < high:
            return None
        point.known[x] = _draw(random, low, high, None if far is None else far.get(name, 0))
    for factor, allowed in reversed(region.facts):  # the newest is the likeliest to fail
        if not _meets(point, factor, allowed):
            return None
    return point


def _meets(point: Point, factor: Term, allowed: int) -> bool:
    """An equation is ignored, since no random point would meet it."""
    found = point.sign(factor)
    return bool(found) if allowed == ZERO else bool(found & allowed & NONZERO)


@lru_cache(maxsize=1024)
def _samples(region: Context, names: frozenset[str]) -> tuple[Point, ...]:
    wanted = min(16 * len(names), 36) or 1
    points: list[Point] = []
    if region.facts and len(region.facts) < 40:
        wider = _samples(context(region.facts[:-1]), names)
        points = [point for point in wider if _meets(point, *region.facts[-1])]
    random, order = Random(len(region.facts)), sorted(names)
    far = [
        dict(zip(pair, sides, strict=True))
        for pair in islice(combinations(order[::-1], 2), 1)
        for sides in product((_FAR, -_FAR), repeat=2)
    ]
    depths = (_FAR, _FURTHEST) if len(order) < 3 else (_FAR,)
    far += [{name: side * depth} for name in order for side in (1, -1) for depth in depths]
    for turn in range(4 * wanted if names else 1):
        if len(points) >= wanted * (0.7 if not turn else 1):
            break
        if not points and turn > (30 if len(names) > 1 else 20):
            break
        aim = far.pop() if far else None
        if aim is None and turn % 2 and 8 * len(points) < turn:  # it may be small, as a disc is
            aim = {name: -1 for name, _, lines in _plan(region, tuple(order)) if not lines} or None
        if (point := _attempt(region, order, random, aim)) is None:
            random.shuffle(order)
        else:
            points.append(point)
    return tuple(points)


def samples(region: Context, *terms: Term) -> tuple[Point, ...]:
    """Points of the context, with values for the variables of the terms as well."""
    return _samples(region, region.names.union(*(term.names for term in terms)))


@lru_cache(maxsize=16384)
def seen_signs(region: Context, term: Term) -> int:
    """The strict signs that the term is seen to take; ZERO if it never stands out from zero."""
    found = 0
    for point in samples(region, term):
        found |= point.sign(term)
        if found & NONZERO == NONZERO:
            return NONZERO
    if found & NONZERO and term.op in ("poly", "var") and _reaches(region, term, NONZERO & ~found):
        return NONZERO
    return found & NONZERO or found


def first_sign(region: Context, term: Term) -> int:
    """The strict sign at the first sample, or 0. It is a quick way to rule the other one out."""
    points = samples(region, term)
    return points[0].sign(term) & NONZERO if points else 0


def _reaches(region: Context, polynomial: Term, side: int) -> bool:
    """Aim at the other side of a simple polynomial, which may be too thin to hit by chance."""
    simple = all(g.op == "var" or not g.names for g in algebra.generators(polynomial))
    if not simple or not any(linear_in_variable(polynomial, name) for name in polynomial.names):
        return False
    other, random = region.given(polynomial, side), Random(0)
    order = sorted(other.names)
    for _ in range(1 + 3 * (len(order) - 1)):
        if _attempt(other, order, random) is not None:
            return True
        random.shuffle(order)
    return False


def failures(goal: Goal) -> Iterator[Point]:
    """The sample points at which an ordinary claim is false."""
    return (
        point for point in samples(goal.context, goal.claim) if point.truth(goal.claim) is False
    )


def plausible(goal: Goal) -> bool:
    claim = goal.claim
    if claim.op == "compare" and claim.data != ANY:
        gap = claim.args[0] - claim.args[1]
        if not signs.within(first_sign(goal.context, gap), claim.data):
            return False
        return signs.within(seen_signs(goal.context, gap), claim.data)
    return next(failures(goal), None) is None


def is_moderate(point: Point, region: Context, names: frozenset[str]) -> bool:
    """Whether a sample is neither huge, for its range, nor very close to an edge of it."""
    for x in map(var, names):
        scale = max((abs(end) for end in region.span(x)[:2] if end is not None), default=0)
        if not abs(point.known[x]) < 30 + 4 * arb(scale):
            return False
    gaps = [point.value(factor) for factor, allowed in region.facts if allowed != ZERO]
    return all(gap is None or abs(gap) > 1e-3 for gap in gaps)


def is_inside(point: Point, region: Context) -> bool:
    return all(point.sign(factor) & allowed & NONZERO for factor, allowed in region.facts)
