"""A regression loss's formulas on each side of its kinks, and where those kinks are."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from flint import fmpq

from symloss.kernel import algebra
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import conjuncts, suppose
from symloss.kernel.regression.model import Model, Y
from symloss.kernel.regression.pieces import fork, written_out
from symloss.kernel.regression.reading import Range
from symloss.kernel.spans import Span
from symloss.kernel.terms import NEG, POS, ZERO, Term, num
from symloss.search.points.grid import simple_in
from symloss.search.points.numbers import Point
from symloss.search.points.roots import roots
from symloss.search.points.sampling import samples, seen_signs

MAX_SIDES = 40


def narrowed(region: Context, *conditions: Term) -> Context:
    """The region, with as many of the conditions as can be facts."""
    for part in (part for condition in conditions for part in conjuncts(condition)):
        with suppress(Rejected):
            found = suppose(region, part, Y).context
            region = found if len(found.facts) >= len(region.facts) else region
    return region


def everywhere(region: Context, loss: Model) -> Context:
    """The region, with every label and every interior output."""
    return narrowed(region, loss.labels, loss.is_interior(loss.z))


@lru_cache(maxsize=256)
def sides(region: Context, term: Term) -> tuple[tuple[Context, Term], ...]:
    """The term's form in each open part of the region that samples reach."""
    found: list[tuple[Context, Term]] = []
    pending = [region]
    while pending and len(found) + len(pending) <= MAX_SIDES:
        part = pending.pop()
        try:
            found.append((part, part.normal(term)))
        except SignNeeded as error:
            possible = part.factor_signs(error.factor)
            options = [part.given(error.factor, s) for s in (NEG, POS) if s & possible != possible]
            pending += [x for x in options if x.facts[-1][1] & possible and samples(x)]
        except Rejected:
            continue
    return tuple(found)


def gaps(term: Term, name: str) -> list[Term]:
    """The gaps of a term's kinks that move with a variable."""
    found: dict[Term, None] = {}
    seen: set[Term] = set()
    pending = [written_out(term, name)]
    while pending and len(seen) < 10 * MAX_SIDES:
        part = pending.pop()
        if part in seen or (kink := fork(part, name)) is None:
            continue
        seen.add(part)
        pending += [kink.branches[POS], kink.branches[NEG]]
        if name in kink.gap.names:
            found[kink.gap] = None
        else:
            pending.append(kink.branches[ZERO])
    return list(found)


@lru_cache(maxsize=256)
def kinks(region: Context, term: Term) -> tuple[Term, ...]:
    """The outputs at which a loss may have a kink, as formulas in y and the parameters."""
    loss = Model(term)
    inside, labelled = everywhere(region, loss), narrowed(region, loss.labels)
    found: dict[Term, None] = {}
    for gap in gaps(loss.given, loss.output):
        for part, form in sides(inside, gap):
            for root in roots(part, form, loss.output):
                if any(point.value(root) is not None for point in samples(labelled, root)):
                    found[tidy_root(labelled, root)] = None
    return tuple(found)


def tidy_root(region: Context, root: Term) -> Term:
    """As a form if that needs no guess at a sign, so that equal roots are one term."""
    try:
        return region.normal(root)
    except Rejected:
        return root


def changing_factors(region: Context, term: Term, variables: frozenset[str]) -> Iterator[Term]:
    """Those factors of a form that are free of the variables, and take both signs."""
    for factor, _ in algebra.factors(term)[1]:
        is_free = factor.names and factor.names.isdisjoint(variables)
        if is_free and seen_signs(region, factor) == NEG | POS:
            yield factor


def inner_points(interval: Range, *, closed: bool = False) -> list[Term]:
    """Points of an interval, the simplest first. With ``closed``, closed ends count too."""
    low, high = interval.low, interval.high
    if low.op in ("num", "oo") and high.op in ("num", "oo"):
        ends = [None if end.op == "oo" else end.data for end in (low, high)]
        shut = (closed and interval.low_closed, closed and interval.high_closed)
        return [num(x) for x in simple_in(Span(ends[0], ends[1], *shut))] or [low]
    steps = [fmpq(text) for text in ("1", "2", "1/2", "3", "4", "1/4", "10")]
    if high.op == "oo":
        return [low + step for step in steps]
    if low.op == "oo":
        return [high - step for step in steps]
    return [low + (high - low) * (step / (1 + step)) for step in steps]


def value_of(term: Term) -> float:
    """A constant, roughly; NaN if it is undefined."""
    value = Point({}).value(term)
    return float("nan") if value is None else float(value.mid())
