"""Exponentials, logarithms, sines and cosines of forms, reduced to few atoms by their identities.

Every atom is analytic on its domain, and that domain is open.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from flint import fmpq, fmpz

from symloss.kernel.algebra import (
    expanded,
    monomials,
    negative,
    plus,
    power,
    radicand,
    ring_of,
    split,
    times,
)
from symloss.kernel.meter import tick
from symloss.kernel.terms import NIL, ONE, PI, Term, call, num

MAX_ROOT = 200  # a root of higher order is an exponential that keeps no relation to its base


@lru_cache(maxsize=4096)
def exponential(form: Term) -> Term:
    """One factor for each monomial of the exponent."""
    ring = ring_of(form)
    above, below = map(ring.lift, split(form))
    whole, rest = divmod(above, below)
    parts = list(monomials(ring.lower(whole)))
    parts += [(c, ring.fraction(ring.flint.term(exp_vec=n), below)) for n, c in rest.terms()]
    return times(*(_exponential(scale, unit) for scale, unit in parts))


def _exponential(scale: fmpq, unit: Term) -> Term:
    base = radicand(Term("expk", (unit,), scale))
    if base is None:
        rough = _rough_part(scale)
        atom = Term("expk", (times(num(rough), unit),), abs(scale) / rough)
        return power(atom, 1 if scale > 0 else -1)
    if scale.q > MAX_ROOT:
        whole = int((scale + fmpq(1, 2)).floor())
        rest = Term("expk", (times(num(abs(scale - whole)), unit),), fmpq(1))
        return times(power(base, whole), power(rest, 1 if scale > whole else -1))
    whole, rest_power = divmod(int(scale.p), int(scale.q))
    return times(power(base, whole), power(Term("expk", (unit,), fmpq(1, scale.q)), rest_power))


def _rough_part(scale: fmpq) -> fmpq:
    """What of a long scale stays in the atom, so that exp(x) is no huge power of exp(scale*x)."""
    if max(abs(scale.p), scale.q) <= MAX_ROOT:
        return fmpq(1)
    above, below = (n // n.gcd(fmpz(2) ** n.bit_length()) for n in (abs(scale.p), scale.q))
    return abs(scale) if max(above, below) <= MAX_ROOT else fmpq(above, below)


@lru_cache(maxsize=1024)
def rational_logarithm(value: fmpq) -> Term:
    """The logarithm of a positive rational, in those of its small prime factors."""
    tick(100 + 10 * value.height_bits())
    return plus(
        *(
            times(num(side * int(count)), Term("log", (num(fmpq(prime)),)))
            for side, whole in ((1, value.p), (-1, value.q))
            for prime, count in fmpz(whole).factor_smooth(12)
        )
    )


def leads_negative(form: Term) -> bool:
    """True of just one of a form and its negative, unless they are zero."""
    return bool(expanded(split(form)[0]).leading_coefficient() < 0)


def wave(form: Term, quarters: int, normal: Callable[[Term], Term]) -> Term:
    """sin(form + quarters*pi/2). ``normal`` gives the form of a term that is always defined."""
    turns = fmpq(0)
    if form.op != "div":
        turns = next((c for c, unit in monomials(form) if unit is PI), turns)
    whole = int((2 * turns).floor())
    form, quarters = plus(form, times(num(fmpq(-whole, 2)), PI)), (quarters + whole) % 4
    if quarters >= 2:
        return negative(wave(form, quarters - 2, normal))
    if form is NIL:
        return num(quarters)
    if leads_negative(form):
        return wave(negative(form), 2 - quarters, normal)
    if form.op == "atan":
        slope = form.args[0]
        return normal((ONE if quarters else slope) / call("sqrt", 1 + slope**2))
    for part, square in ((6, fmpq(1, 4)), (4, fmpq(1, 2)), (3, fmpq(3, 4))):
        if form is times(num(fmpq(1, part)), PI):
            return normal(call("sqrt", 1 - square if quarters else square))
    return Term("cos" if quarters else "sin", (form,))
