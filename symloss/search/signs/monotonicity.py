"""Analytic moves on a factor: follow its derivative from an end, or cut its region up."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING

from flint import fmpq

from symloss.kernel import algebra, signs
from symloss.kernel.calculus import derivative
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.functions import PRIMITIVES
from symloss.kernel.proofs import Goal, Proof, suppose
from symloss.kernel.terms import (
    HALF,
    INFINITY,
    MINUS_INFINITY,
    NEG,
    NIL,
    NONZERO,
    ONE,
    POS,
    TRUE,
    ZERO,
    Term,
    between,
    compare,
    num,
    substitute,
    var,
)
from symloss.search.points.numbers import Point, rational, simplest
from symloss.search.points.roots import hopeful, roots
from symloss.search.points.sampling import linear_in_variable, samples, seen_signs
from symloss.search.prover import size
from symloss.search.signs.bounds import known_bounds, tightest
from symloss.search.signs.boxes import bisect

if TYPE_CHECKING:
    from symloss.search.signs.prover import SignProver


def _variables(factor: Term) -> list[str]:
    """The output first, then those inside the most atoms."""
    members = algebra.generators(factor)
    return sorted(
        factor.names,
        key=lambda n: (n not in ("q", "z"), -sum(n in g.names for g in members if g.args), n),
    )


def divisors(factor: Term, name: str, count: int = 3) -> list[Term]:
    """What to divide by, so that differentiating removes an atom."""
    found = []
    for generator in algebra.generators(factor):
        if generator.args and name in generator.names:
            row = algebra.coefficients(factor, generator)
            if generator.op in PRIMITIVES and not PRIMITIVES[generator.op].periodic:
                found.append(row[-1])
            elif generator.op == "expk" and algebra.radicand(generator) is None:
                found += [ONE, algebra.times(row[-1], algebra.power(generator, len(row) - 1))]
    return list(dict.fromkeys(d if name in d.names else ONE for d in [*found, ONE]))[:count]


def ends(region: Context, name: str) -> Iterator[tuple[Term, Term]]:
    bounds = [b for b in known_bounds(region, var(name)) if name not in b.value.names]
    lows, highs = ([b.value for b in tightest(region, bounds, side)] for side in (1, -1))
    return ((low, high) for low in lows or [MINUS_INFINITY] for high in highs or [INFINITY])


def differentiate(prover: SignProver, goal: Goal, *, hinted: bool) -> Proof | None:
    factor = goal.claim.args[0]
    choices: list[tuple[str, Term]]
    if hinted:
        members = set(algebra.generators(factor))
        hints = [d for d in prover.divisors if set(algebra.generators(d)) <= members]
        hints = [d for d in hints if size(d) < size(factor)]
        choices = [(name, d) for d in hints[-2:] for name in ("q", "z") if name in d.names]
    else:
        choices = [(name, d) for name in _variables(factor) for d in divisors(factor, name)]
    for name, divisor in choices:
        if proof := divided(prover, goal, name, divisor):
            return proof
    return None


def divided(prover: SignProver, goal: Goal, name: str, divisor: Term) -> Proof | None:
    region, factor, wanted = goal.context, goal.claim.args[0], goal.claim.data
    if divisor is ONE:
        return follow(prover, goal, factor, name)
    direction = seen_signs(region, divisor)
    if direction == NONZERO:
        simple = all(
            linear_in_variable(f, name)
            for f, _ in algebra.factors(divisor)[1]
            if seen_signs(region, f) == NONZERO
        )
        return prover.split_at(goal, divisor, prover.prove) if simple else None
    if direction not in (POS, NEG):
        return None
    ratio = algebra.quotient(factor, divisor)
    facts = compare(divisor, direction), compare(ratio, signs.product(wanted, direction))

    def follow_ratio(premise: Goal) -> Proof | None:
        return when_defined(prover, premise, name)

    inner = Goal(region, facts[1])
    prover.budget.spend(size(ratio) // 4)
    if not _promising(region, ratio, name) or not prover.prove(Goal(region, facts[0])):
        return None
    if prover.proved.get(inner) or follow_ratio(inner):
        return prover.apply(goal, "multiply", facts, (1, 1))
    return None


def when_defined(prover: SignProver, goal: Goal, name: str) -> Proof | None:
    """Follow a comparison's left side, once the signs that make it defined are known."""
    from_here = goal.claim.args[0]
    try:
        form = goal.context.normal(from_here)
    except Rejected as error:
        factor = getattr(error, "factor", None)
        return factor and prover.settle(goal, factor, lambda g: when_defined(prover, g, name))
    return follow(prover, goal, form, name) if name in form.names else prover.prove(goal)


def _inner(region: Context, name: str, low: Term, high: Term) -> Context:
    return suppose(region.without(name), between(low, var(name), high), TRUE).context


def _promising(region: Context, form: Term, name: str) -> bool:
    slope = derivative(form, name)
    return seen_signs(region, slope) != NONZERO or _turning_point(region, slope, name) is not None


def _turning_point(region: Context, slope: Term, name: str) -> Term | None:
    """The distance to a simple root of the derivative."""
    form = hopeful(region, slope)
    if form is None:
        return None
    for factor, exponent in algebra.factors(form)[1]:
        if exponent > 0 and size(factor) < 60 and seen_signs(region, factor) == NONZERO:
            if name not in factor.names:
                return factor
            if (gap := next(plain_zeros(region, factor, [name]), None)) is not None:
                return gap
            if linear_in_variable(factor, name):
                return factor if size(factor) < 30 else None
            if size(factor) < 30:
                for solution in roots(region, factor, name):
                    gap = hopeful(region, var(name) - solution)
                    simple = gap is not None and (factor.names == {name} or size(gap) < 7)
                    if gap is not None and simple and seen_signs(region, gap) == NONZERO:
                        return gap
    return None


def plain_zeros(region: Context, factor: Term, names: list[str], *more: Term) -> Iterator[Term]:
    """Distances to the plain values, and the other variables, at which a factor is zero."""
    for name in names:
        for value in (NIL, ONE, HALF, *map(var, sorted(factor.names - {name})), *more):
            gap = var(name) - value
            if (
                seen_signs(region, gap) == NONZERO
                and seen_signs(region, substitute(factor, {name: value})) == ZERO
            ):
                yield gap


def follow(prover: SignProver, goal: Goal, form: Term, name: str) -> Proof | None:
    """Use the monotone rule on a goal whose form this is, cutting at a turning point if need be."""
    region, wanted = goal.context, goal.claim.data
    slope = derivative(form, name)
    prover.budget.spend(2 + size(form) // 4)
    direction = seen_signs(region, slope)
    if direction == NONZERO or (direction == ZERO and wanted != ZERO):
        gap = _turning_point(region, slope, name)
        if gap is None:
            return None
        return prover.split_at(goal, gap, lambda g: when_defined(prover, g, name))
    weak, strict = wanted | ZERO, wanted & NONZERO
    for low, high in ends(region, name):
        if not direction or seen_signs(_inner(region, name, low, high), slope) != direction:
            continue
        if wanted == ZERO:
            options = [(side, ZERO, ZERO) for side in (1, -1)]
        else:
            side = 1 if direction == strict else -1
            options = [(side, weak, direction), (side, wanted, direction | ZERO)]
            options = options[1:] if wanted == weak else options
        for side, start, moving in options:
            if proof := prover.apply(goal, "monotone", name, low, high, side, start, moving):
                return proof
    if wanted != ZERO and (gap := _stationary_point(region, slope, name)):
        return prover.split_at(goal, gap, lambda g: when_defined(prover, g, name))
    return None


def _stationary_point(region: Context, slope: Term, name: str) -> Term | None:
    """A factor at which the derivative touches zero."""
    form = hopeful(region, slope)
    parts = algebra.factors(form)[1] if form is not None else ()
    return next(
        (
            f
            for f, n in parts
            if n > 0 and linear_in_variable(f, name) and seen_signs(region, f) == NONZERO
        ),
        None,
    )


def subdivide(prover: SignProver, goal: Goal) -> Proof | None:
    """Cut where the factor touches zero, else near an awkward end, else in the middle."""
    region, factor = goal.context, goal.claim.args[0]
    if (zero := next(touching(prover, goal), None)) is not None:
        return prover.split_at(goal, zero, prover.prove)
    names = _variables(factor)
    if len(names) == 1 and (cut := _end_cut(region, factor, names[0])) is not None:
        return prover.split_at(goal, var(names[0]) - cut, prover.prove)
    gaps = [var(a) - var(b) for a, b in combinations(names, 2) if _symmetric(region, factor, a, b)]
    gaps += sorted(
        (var(name) - _middle(region, name) for name in names),
        key=lambda gap: _times_cut(region, gap),
    )
    gap = next((gap for gap in gaps if seen_signs(region, gap) == NONZERO), None)
    return None if gap is None else prover.split_at(goal, gap, prover.prove)


def _times_cut(region: Context, gap: Term) -> int:
    return sum(factor.names == gap.names for factor, _ in region.facts)


def _symmetric(region: Context, factor: Term, a: str, b: str) -> bool:
    return seen_signs(region, factor - substitute(factor, {a: var(b), b: var(a)})) == ZERO


def _middle(region: Context, name: str) -> Term:
    low, high = region.span(var(name))[:2]
    if low is not None and high is not None:
        return num(simplest((2 * low + high) / 3, (low + 2 * high) / 3))
    if low is not None and low >= 0:
        return num(fmpq(3 * low.ceil() + 1))
    return num(fmpq(3 * high.floor() - 1)) if high is not None and high <= 0 else NIL


def touching(prover: SignProver, goal: Goal) -> Iterator[Term]:
    """Distances to the places inside the region where the factor is zero."""
    region, factor, names = goal.context, goal.claim.args[0], sorted(goal.claim.names)
    yield from plain_zeros(region, factor, names)
    if len(names) == 1 and (stuck := bisect(goal, 300, prover.budget).stuck):
        low, high = stuck[names[0]]
        place = simplest(low - 8 * (high - low), high + 8 * (high - low))
        yield from plain_zeros(region, factor, names, num(place))


def _end_cut(region: Context, factor: Term, name: str) -> Term | None:
    """A cut that leaves an end at which intervals fail with a piece that is monotone."""
    span, values = (
        region.span(var(name)),
        [point.known[var(name)] for point in samples(region, factor)],
    )
    if not values:
        return None
    slopes = [derivative(algebra.quotient(factor, d), name) for d in divisors(factor, name)]
    centre = _middle(region, name).data
    if seen_signs(region, var(name) - centre) != NONZERO:
        centre = simplest(*sorted(map(rational, (min(values), max(values)))))
    for side, end in ((-1, span.low), (1, span.high)):
        if end is not None and Point({name: end}).sign(factor) in (POS, NEG):
            continue
        if end is None:
            ladder = [centre + side * (2**k - 1) for k in range(24)]
        else:
            ladder = [end + (centre - end) / 2**k for k in range(24)]
        start = len(ladder)
        for slope in slopes:
            found = [Point({name: x}).sign(slope) & NONZERO for x in ladder]
            changes = [k for k in range(1, len(found)) if found[k] and found[k] != found[k - 1]]
            start = min(start, changes[-1] + 1 if changes else 0)
        if start < len(ladder):
            return num(ladder[start])
    return None
