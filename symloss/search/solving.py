"""Proposes the roots of a form in one variable. Some of them may be spurious or undefined."""

from __future__ import annotations

from collections.abc import Iterator

from flint import fmpq

from symloss.kernel import algebra
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import Undecided
from symloss.kernel.proofs import Goal, conjuncts
from symloss.kernel.terms import (
    NEG,
    NIL,
    NONZERO,
    ONE,
    PI,
    POS,
    Term,
    call,
    compare,
    mul,
    substitute,
    var,
)
from symloss.search.sampling import linear_in, plausible, seen_signs

_VALUE = var("_value")


def hopeful(region: Context, term: Term, *, poles: bool = False) -> Term | None:
    """The term's form, if every sign that is needed is the one that the samples show.

    With ``poles``, a factor that takes both signs is taken to be merely not zero.
    """
    for _ in range(40):
        try:
            return region.normal(term)
        except Undecided as error:
            found = seen_signs(region, error.factor)
            fresh = poles and found == NONZERO != region.factor_signs(error.factor)
            if found not in (NEG, POS) and not fresh:
                return None
            region = region.given(error.factor, found)
        except Rejected:
            return None
    return None


def roots(region: Context, form: Term, name: str) -> Iterator[Term]:
    for factor, exponent in algebra.factors(form)[1]:
        if exponent > 0 and name in factor.names:
            yield from _factor_roots(region, factor, name)


def _factor_roots(region: Context, factor: Term, name: str) -> Iterator[Term]:
    moving = [g for g in algebra.generators(factor) if name in g.names]
    if len(moving) == 1:
        for value in _polynomial_roots(algebra.coefficients(factor, moving[0])):
            yield from _inverse(region, moving[0], value, name)
    elif all(g.op == "log" for g in moving):
        yield from log_roots(region, factor, name)
    elif all(
        g.op in ("log", "var") and (line := linear_in(factor, g)) and line[1].op == "num"
        for g in moving
    ):
        form = hopeful(region, call("exp", factor) - 1)
        if form is not None and sum(name in g.names for g in algebra.generators(form)) == 1:
            yield from roots(region, form, name)
    elif sides := two_sides(factor, name):
        size = [call("log", call("abs", side)) for side in sides]
        if (form := hopeful(region, size[0] - size[1])) is not None:
            yield from log_roots(region, algebra.split(form)[0], name)


def two_sides(polynomial: Term, name: str | None = None) -> tuple[Term, Term] | None:
    """A and B with the sum A + B, each a single product of exponentials times something else."""
    parts = [polynomial]
    for generator in algebra.generators(polynomial):
        if generator.op == "expk" and (name in generator.names if name else generator.names):
            parts = [piece for part in parts for piece in _by_powers(part, generator)]
    return (parts[0], parts[1]) if len(parts) == 2 else None


def _by_powers(polynomial: Term, generator: Term) -> list[Term]:
    own = next(
        (
            g
            for g in algebra.generators(polynomial)
            if (g.op, g.args) == (generator.op, generator.args)
        ),
        None,
    )
    if own is None:
        return [polynomial]
    rows = enumerate(algebra.coefficients(polynomial, own))
    return [algebra.times(c, algebra.power(own, n)) for n, c in rows if c is not NIL]


def log_roots(region: Context, polynomial: Term, name: str) -> Iterator[Term]:
    """Solve c*log(A) + k*c*log(B) + ... + rest = 0 as A * B**k * ... = exp(-rest/c)."""
    moving = [g for g in algebra.generators(polynomial) if name in g.names]
    if len(moving) == 1:
        yield from _factor_roots(region, polynomial, name)
        return
    rows = [algebra.coefficients(polynomial, g) for g in moving]
    if not rows or any(
        g.op != "log" or len(row) != 2 or name in row[1].names
        for g, row in zip(moving, rows, strict=True)
    ):
        return
    ratios = [algebra.quotient(row[1], rows[0][1]) for row in rows]
    if any(ratio.op != "num" or ratio.data.height_bits() > 4 for ratio in ratios):
        return
    unit = fmpq(1)
    for ratio in ratios:
        unit = unit.gcd(ratio.data)
    powers = [
        algebra.power(g.args[0], int((r.data / unit).p))
        for g, r in zip(moving, ratios, strict=True)
    ]
    rest = algebra.minus(
        polynomial,
        algebra.plus(*(algebra.times(g, row[1]) for g, row in zip(moving, rows, strict=True))),
    )
    yield from _equal(
        region, algebra.times(*powers), call("exp", -rest / mul(unit, rows[0][1])), name
    )


def _polynomial_roots(row: tuple[Term, ...]) -> list[Term]:
    degree = len(row) - 1
    if degree == 1:
        return [algebra.negative(algebra.quotient(*row))]
    if all(c is NIL for c in row[1:-1]):
        size = call("pow", call("abs", row[0] / row[-1]), fmpq(1, degree))
        return [size, -size]
    if degree > 2:
        return []
    c, b, a = row
    gap = call("sqrt", algebra.minus(algebra.power(b, 2), algebra.times(4 * ONE, a, c)))
    usual = [(gap - b) / (2 * a), -(gap + b) / (2 * a)]
    return usual if a.op == "num" else [-2 * c / (b + gap), 2 * c / (gap - b), *usual]


def _inverse(region: Context, generator: Term, value: Term, name: str) -> Iterator[Term]:
    """Where a generator takes a value."""
    match generator.op:
        case "var":
            yield value
            return
        case "log":
            inner = [call("exp", value)]
        case "expk" if (base := algebra.radicand(generator)) is not None:
            yield from _equal(region, base, value ** int(generator.data.q), name)
            return
        case "expk":
            inner = [call("log", value) / generator.data]
        case "atan":
            inner = [call("tan", value)]
        case "sin":
            inner = [call("asin", value), PI - call("asin", value)]
        case "cos":
            inner = [call("acos", value), -call("acos", value)]
        case _:
            inner = [NIL] if value is NIL else []
    for argument in inner:
        yield from _equal(region, generator.args[0], argument, name)


def _equal(region: Context, form: Term, value: Term, name: str) -> Iterator[Term]:
    """Where a form equals a term, which need not have a form."""
    fresh = var(f"{_VALUE.data}{form.depth}")
    for solution in roots(region, algebra.minus(form, fresh), name):
        yield substitute(solution, {fresh.data: value})


def seems_true(region: Context, conjunction: Term) -> bool:
    """Whether no sample breaks any part, with the branches that numbers cannot choose chosen."""
    for part in conjuncts(conjunction):
        if part.op == "compare" and (form := hopeful(region, part.args[0] - part.args[1])):
            part = compare(form, part.data)
        if not plausible(Goal(region, part)):
            return False
    return True
