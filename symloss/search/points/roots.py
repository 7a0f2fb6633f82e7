"""Proposes the roots of a form in one variable. Some of them may be spurious or undefined."""

from __future__ import annotations

from collections.abc import Iterator

from flint import fmpq

from symloss.kernel import algebra
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.functions import PRIMITIVES
from symloss.kernel.normal import SignNeeded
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
    num,
    substitute,
    var,
)
from symloss.search.points.sampling import linear_in, plausible, seen_signs

_VALUE = var("_value")
_MAX_CONJUGATED = 12  # terms


def hopeful(region: Context, term: Term, *, poles: bool = False) -> Term | None:
    """The term's form, if every sign that is needed is the one that the samples show.

    With ``poles``, a factor that takes both signs is taken to be merely not zero.
    """
    for _ in range(40):
        try:
            return region.normal(term)
        except SignNeeded as error:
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
    elif {g.op for g in moving} == {"sin", "cos"} and len({g.args for g in moving}) == 1:
        yield from _wave_roots(region, factor, moving[0].args[0], name)
    else:
        if sides := two_sides(factor, name):
            size = [call("log", call("abs", side)) for side in sides]
            if (form := hopeful(region, size[0] - size[1])) is not None:
                yield from log_roots(region, algebra.split(form)[0], name)
        if (cleared := _without_root(factor, moving)) is not None:
            yield from roots(region, cleared, name)


def _without_root(factor: Term, moving: list[Term]) -> Term | None:
    """The factor times its conjugate in a square root, while that stays small."""
    square_roots = [g for g in moving if algebra.radicand(g) is not None and g.data.q == 2]
    if not square_roots or len(moving) > 3 or len(algebra.expanded(factor)) > _MAX_CONJUGATED:
        return None
    rest = algebra.coefficients(factor, max(square_roots, key=lambda g: g.depth))[0]
    return algebra.times(factor, algebra.minus(algebra.plus(rest, rest), factor))


def _wave_roots(region: Context, factor: Term, angle: Term, name: str) -> Iterator[Term]:
    """Solve a*sin + b*cos = 0 by the tangent, and other equations by that of the half angle."""
    t = var(f"{_VALUE.data}{factor.depth}t")
    sin, cos = (Term(op, (angle,)) for op in ("sin", "cos"))
    row = [c for c in algebra.coefficients(factor, cos) if c is not NIL]
    if len(row) == 2 and not angle.names & algebra.quotient(row[0], sin).names & {name}:
        images, multiple = {sin: t, cos: ONE}, 1
    else:
        images, multiple = {sin: 2 * t / (1 + t**2), cos: (1 - t**2) / (1 + t**2)}, 2
    whole = Term(factor.op, tuple(images.get(g, g) for g in factor.args), factor.data)
    form = hopeful(region, whole)
    if not form or name in form.names:
        return
    for value in roots(region, form, t.data):
        for turn in (NIL, multiple * PI):
            yield from _equal(region, angle, multiple * call("atan", value) + turn, name)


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
        signed = _signed_root(algebra.quotient(row[0], row[-1])) if degree == 2 else None
        return [size, -size, signed, -signed] if signed else [size, -size]
    if degree > 2:
        return _shifted_roots(row)
    c, b, a = row
    gap = call("sqrt", algebra.minus(algebra.power(b, 2), algebra.times(4 * ONE, a, c)))
    usual = [(gap - b) / (2 * a), -(gap + b) / (2 * a)]
    return usual if a.op == "num" else [-2 * c / (b + gap), 2 * c / (gap - b), *usual]


def _signed_root(form: Term) -> Term | None:
    """A square root of the form's size that changes sign with its squared factors."""
    constant, parts = algebra.factors(form)
    outside = [factor ** (n // 2) for factor, n in parts if n % 2 == 0]
    inside = [factor**n for factor, n in parts if n % 2]
    return mul(*outside, call("sqrt", call("abs", mul(constant, *inside)))) if outside else None


def _shifted_roots(row: tuple[Term, ...]) -> list[Term]:
    """The roots of a*(x - c)**n + b, or of a quadratic in (x - c)**2."""
    degree = len(row) - 1
    centre = algebra.negative(algebra.quotient(row[-2], algebra.times(num(degree), row[-1])))
    if degree > 8 or centre.op != "num":
        return []
    moved = shifted(row, centre)
    if all(c is NIL for c in moved[1:-1]):
        power = algebra.negative(algebra.quotient(moved[0], moved[-1]))
        size = call("pow", call("abs", power), fmpq(1, degree))
        either = call("where", compare(power, ">="), centre + size, centre - size)
        pair = [centre + size, centre - size]
        return [*pair, either] if degree % 2 else pair
    if degree == 4 and moved[1] is NIL:
        sizes = [call("sqrt", square) for square in _polynomial_roots(moved[::2])]
        return [centre + side * size for size in sizes for side in (1, -1)]
    return []


def shifted(row: tuple[Term, ...], centre: Term) -> tuple[Term, ...]:
    """A polynomial's coefficients in powers of the distance from a centre."""
    moved, degree = list(row), len(row) - 1
    if centre is not NIL:
        for start in range(degree):
            for index in range(degree - 1, start - 1, -1):
                moved[index] = algebra.plus(moved[index], algebra.times(centre, moved[index + 1]))
    return tuple(moved)


def _inverse(region: Context, generator: Term, value: Term, name: str) -> Iterator[Term]:
    """Where a generator takes a value."""
    match generator.op:
        case "var":
            yield value
            return
        case op if op in PRIMITIVES and (inverse := PRIMITIVES[op].inverse) is not None:
            inner = [inverse(value)]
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
