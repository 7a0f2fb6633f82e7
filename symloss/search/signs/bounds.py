"""Bounds on a generator: from its range, from the facts, and from a ladder of inequalities."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from symloss.kernel import algebra
from symloss.kernel.context import Context
from symloss.kernel.terms import (
    INFINITY,
    MINUS_INFINITY,
    NEG,
    NONZERO,
    PI,
    POS,
    ZERO,
    Term,
    all_of,
    call,
    compare,
    implies,
    num,
    substitute,
    var,
)
from symloss.search.points.roots import hopeful
from symloss.search.points.sampling import linear_in, samples, seen_signs

T = var("_t")


class Bound(NamedTuple):
    """``fact`` says that side*(generator - value) is positive, or not negative."""

    side: int
    value: Term
    fact: Term
    general: Term | None = None  # the inequality in T that the fact is an instance of
    argument: Term = T


def _bound(generator: Term, side: int, value: Term, *, strict: bool) -> Bound:
    return Bound(side, value, compare(side * (generator - value), POS if strict else POS | ZERO))


def known_bounds(region: Context, generator: Term) -> list[Bound]:
    """Those from the generator's span, then those from facts that are linear in it."""
    span, found = region.span(generator), []
    if generator.names:
        for side, end, closed in (
            (1, span.low, span.low_closed),
            (-1, span.high, span.high_closed),
        ):
            if end is not None and not (generator.op == "atan" and abs(end) > 1):
                found.append(_bound(generator, side, num(end), strict=not closed))
    for factor, _ in region.facts:
        allowed, line = region.factor_signs(factor), linear_in(factor, generator)
        if line is None or allowed & NONZERO not in (POS, NEG) or line[0].op == line[1].op == "num":
            continue
        if (direction := seen_signs(region, line[1])) in (POS, NEG):
            side = 1 if allowed & direction else -1
            value = algebra.negative(algebra.quotient(*line))
            found.append(_bound(generator, side, value, strict=not allowed & ZERO))
    return list(dict.fromkeys(found))


def tightest(region: Context, bounds: list[Bound], side: int) -> list[Bound]:
    """The bounds on one side, without those that another always beats."""
    mine = [bound for bound in bounds if bound.side == side]
    return [
        bound
        for bound in mine
        if not any(
            seen_signs(region, side * (other.value - bound.value)) == POS
            for other in mine
            if other is not bound
        )
    ]


_ABOVE_ONE, _BELOW_ONE = compare(T, ">", 1), all_of(compare(T, ">", 0), compare(T, "<", 1))
_POSITIVE, _NEGATIVE = compare(T, ">", 0), compare(T, "<", 0)
_ANYWHERE = compare(T, "==", T)
_LOG_RUNGS = (
    (T - 1, 1 - 1 / T),
    ((T - 1 / T) / 2, 2 * (T - 1) / (T + 1)),
    ((T - 1) * (T + 5) / (4 * T + 2), (T - 1) * (5 * T + 1) / (2 * T * (T + 2))),
)

# For each function: where a bound holds, its side, its value, and whether it is strict.
# These are proved like any other claim, the first time that one is used.
_LADDER: dict[str, list[tuple[Term, int, Term, bool]]] = {
    "log": [
        *(
            (where, side, value, True)
            for where in (_ABOVE_ONE, _BELOW_ONE)
            for side, value in zip((-1, 1), _LOG_RUNGS[0], strict=True)
        ),
        *(
            (_POSITIVE, side, value, False)
            for side, value in zip((-1, 1), _LOG_RUNGS[0], strict=True)
        ),
        *(
            (_ABOVE_ONE, side, value, True)
            for side, value in zip((-1, 1), _LOG_RUNGS[1], strict=True)
        ),
        *(
            (_BELOW_ONE, side, value, True)
            for side, value in zip((1, -1), _LOG_RUNGS[1], strict=True)
        ),
        *(
            (where, side, value, True)
            for where in (_ABOVE_ONE, _BELOW_ONE)
            for side, value in zip((-1, 1), _LOG_RUNGS[2], strict=True)
        ),
    ],
    "exp": [
        (_POSITIVE, 1, 1 + T + T**2 / 2, True),
        (_NEGATIVE, 1, 1 + T, True),
        (_NEGATIVE, -1, 1 / (1 - T), True),
        (_ANYWHERE, 1, 1 + T, False),
    ],
    "atan": [
        (_ANYWHERE, -1, PI / 2, True),
        (_ANYWHERE, 1, -PI / 2, True),
        (_POSITIVE, -1, T, True),
        (_POSITIVE, 1, T / (1 + T**2), True),
        (_NEGATIVE, 1, T, True),
        (_NEGATIVE, -1, T / (1 + T**2), True),
    ],
    "sin": [
        (all_of(_POSITIVE, compare(T, "<", PI)), 1, num(0), True),
        (_POSITIVE, -1, T, True),
        (_NEGATIVE, 1, T, True),
        (_POSITIVE, 1, T - T**3 / 6, True),
        (_NEGATIVE, -1, T - T**3 / 6, True),
    ],
    "cos": [
        (all_of(compare(T, ">", -PI / 2), compare(T, "<", PI / 2)), 1, num(0), True),
        (all_of(compare(T, ">", PI / 2), compare(T, "<", 3 * PI / 2)), -1, num(0), True),
        (_ANYWHERE, 1, 1 - T**2 / 2, False),
    ],
}


def ladder_bounds(region: Context, generator: Term) -> Iterator[Bound]:
    if not generator.args or not generator.names or algebra.radicand(generator) is not None:
        return
    function, argument = generator.op, generator.args[0]
    if function == "expk":
        function, argument = "exp", algebra.times(num(generator.data), argument)
    points, strict_seen = samples(region, generator), set()
    for where, side, value, strict in _LADDER.get(function, []):
        general = implies(
            where, compare(side * (call(function, T) - value), POS if strict else POS | ZERO)
        )
        premise, fact, special = (
            substitute(t, {T.data: argument}) for t in (where, general.args[1], value)
        )
        if (side, value) in strict_seen or any(point.truth(premise) is False for point in points):
            continue
        if (form := hopeful(region, special)) is not None:
            strict_seen.add((side, value))
            yield Bound(side, form, fact, general, argument)


def extent(region: Context, name: str) -> tuple[Term, Term] | None:
    """The ends of a variable's range, if they are constants or infinite."""
    bounds = [b for b in known_bounds(region, var(name)) if not b.value.names]
    lows, highs = ([b.value for b in tightest(region, bounds, side)] for side in (1, -1))
    if any(f.names > {name} for f, _ in region.facts):
        return None
    return next(iter(lows), MINUS_INFINITY), next(iter(highs), INFINITY)
