"""Writes a formula in the posterior as a paper would. The kernel checks whichever is chosen."""

from __future__ import annotations

from collections.abc import Iterator
from math import lcm

from symloss.formulas.derivatives import coefficient
from symloss.formulas.printing import plain, show
from symloss.formulas.readability import negated, size
from symloss.formulas.simplify import known_signs, neat
from symloss.formulas.transform import replace, transform
from symloss.kernel import algebra
from symloss.kernel.binary.properties import P
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Written
from symloss.kernel.terms import (
    HALF,
    NEG,
    NIL,
    ONE,
    POS,
    Term,
    add,
    call,
    mul,
    num,
    substitute,
    subterms,
    var,
)
from symloss.search.binary.inverses import tidy
from symloss.search.points.roots import hopeful

_MAX_SIZE = 400  # of a formula that is worth simplifying
_LONGEST = 4_000  # characters, of a formula that is worth reporting
_SHORT = 10  # the size of one that needs no second look
_A, _B = var("_a"), var("_b")


def written(term: Term) -> Written:
    """The term as a finding holds it. Raises Rejected if it is too long to be of use."""
    if len(text := show(term)) > _LONGEST:
        raise Rejected("the formula is too long to be of use")
    return Written(text)


def shortest(cell: Context, term: Term, region: Context) -> Term:
    """A short way to write a term, that is right in a cell. ``region`` is the whole range."""
    if term.op == "oo":
        return term
    forms = [term]
    if (form := hopeful(cell, term)) is not None:
        forms = [form, tidy(cell, form), term]
    small = [x for x in map(plain, forms) if size(x) < _MAX_SIZE]
    found = [*(neat(x, region, cancel=True) for x in small), plain(forms[0])]
    if min(map(size, found)) > _SHORT:
        found[:0] = _in_the_powers(cell, plain(term), region)
    return _joined_roots(min(found, key=_length), region)


def _length(term: Term) -> float:
    """Forms split the logarithm of a number into those of its primes, which nobody would."""
    return size(term) + 3 * sum(x.op == "log" and not x.names for x in subterms(term))


def _in_the_powers(cell: Context, term: Term, region: Context) -> Iterator[Term]:
    """Simplify in a = p**k and b = (1 - p)**k as if they were unrelated, as by hand.

    A form knows that b is a function of a, and so expands what would have been factors.
    """
    powers = [x for x in subterms(term) if x.op in ("pow", "sqrt") and x.args[0] in (P, 1 - P)]
    exponents = [HALF if x.op == "sqrt" else x.args[1] for x in powers]
    if not exponents:
        return
    k = min(exponents, key=size)
    if all(x.op == "num" for x in exponents):
        k = ONE / lcm(*(int(x.data.q) for x in exponents))
    if known_signs(k, cell) == NEG:
        k = neat(1 / negated(k.args[1]), region) if k.op == "div" and k.args[0] is ONE else -k
    images = {1 - P: call("pow", _B, 1 / k), P: call("pow", _A, 1 / k)}
    unrelated = cell.without("p").given(_A, POS).given(_B, POS)
    if (form := hopeful(unrelated, replace(term, images))) is None:
        return
    above, below = algebra.split(form)
    parts = [form]
    for mixed in (g for g in algebra.generators(above) if {_A.data, _B.data} <= g.names):
        rows = enumerate(algebra.coefficients(above, mixed))
        products = (algebra.times(c, algebra.power(mixed, n)) for n, c in rows if c is not NIL)
        parts = [algebra.quotient(product, below) for product in products]
    whole = add(*(_restored(cell, part, k, region) for part in parts))
    if size(whole) < _MAX_SIZE:
        yield neat(whole, region)


def _restored(cell: Context, form: Term, k: Term, region: Context) -> Term:
    """A form in a and b as a product in p. Such a factor as p + (1 - p) then drops out."""
    back = {_A.data: call("pow", P, k), _B.data: call("pow", 1 - P, k)}
    constant, parts = algebra.factors(form)
    factors = []
    for factor, exponent in parts:
        restored = plain(substitute(plain(factor), back))
        ways = [x for x in (restored, hopeful(cell, restored)) if x is not None]
        tidied = [neat(x, region) for x in ways if size(plain(x)) < _MAX_SIZE] or [restored]
        factors.append(min(tidied, key=size) ** exponent)
    product = mul(constant, *factors)
    if (value := hopeful(cell, product)) is not None and "p" not in value.names:
        return plain(value)
    return product


def _joined_roots(term: Term, region: Context) -> Term:
    """With sqrt(a)*sqrt(b) as sqrt(a*b), which is multiplied out if that is shorter."""

    def join(part: Term) -> Term:
        roots = [x for x in part.args if x.op == "sqrt" and known_signs(x.args[0], region) == POS]
        if part.op != "mul" or len(roots) < 2:
            return part
        product = mul(*sorted((x.args[0] for x in roots), key=size))
        inner = min(product, plain(region.normal(product)), key=size)
        return mul(*(x for x in part.args if x not in roots), call("sqrt", inner))

    return transform(term, join)


def envelope(name: str, values: list[Term], region: Context) -> Term:
    """The ``min`` or ``max`` of some values, with a positive factor that they share in front."""
    common = [
        x for x in _factors(values[0]) if known_signs(x, region) == POS and not x.names & {"p"}
    ]
    common = [x for x in common if x.op != "num" and all(x in _factors(y) for y in values)]
    if len({coefficient(value) for value in values}) == 1 and coefficient(values[0]) > 0:
        common.insert(0, num(coefficient(values[0])))
    scale = mul(*common)
    first, *rest = sorted(
        (x if scale is ONE else neat(x / scale, region) for x in values), key=size
    )
    for value in rest:
        first = call(name, first, value)
    return first if scale is ONE else scale * first


def _factors(term: Term) -> tuple[Term, ...]:
    return term.args if term.op == "mul" else (term,)
