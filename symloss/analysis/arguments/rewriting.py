"""Guesses at ways to write a formula in which its sign can be seen. None is checked here."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from math import comb, factorial

from symloss.analysis.arguments.scope import Scope
from symloss.formulas.derivatives import differentiate, has_kinks
from symloss.formulas.printing import plain
from symloss.formulas.readability import size
from symloss.formulas.simplify import neat
from symloss.kernel import algebra
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Proof
from symloss.kernel.terms import NIL, ONE, Term, add, ipow, mul, substitute, subterms, var

_DEGREE = 4  # the highest to which a formula is expanded in one name
_RING = ("add", "mul", "ipow", "var")


def rewritings(scope: Scope, term: Term) -> Iterator[Term]:
    """As it is, tidied, factored, and by powers of the distance of a name from its bounds."""
    yield term
    yield neat(term, scope.region, cancel=True)
    with suppress(Rejected):
        yield factored(scope, term)
    for name in sorted(term.names):
        yield from _expansions(scope, term, name)


def factored(scope: Scope, term: Term) -> Term:
    constant, parts = algebra.factors(scope.region.normal(term))
    powers = [(neat(factor, scope.region), n) for factor, n in parts]
    above = mul(constant, *(ipow(x, n) for x, n in powers if n > 0))
    whole = above / mul(*(ipow(x, -n) for x, n in powers if n < 0))
    return neat(whole, scope.region)


def taylor(scope: Scope, term: Term, name: str, point: Term) -> list[Term] | None:
    """The coefficients about a point, if the term is a polynomial of low degree in the name."""
    for part in subterms(term):
        is_quotient = part.op == "div" and name not in part.args[1].names
        if name in part.names and part.op not in _RING and not is_quotient:
            return None
    coefficients = []
    for order in range(_DEGREE + 1):
        value = substitute(term, {name: point}) / factorial(order)
        coefficients.append(neat(value, scope.region, cancel=True))
        term = neat(differentiate(term, name), scope.region, cancel=True)
        if term is NIL:
            return coefficients
    return None


def _expansions(scope: Scope, term: Term, name: str) -> Iterator[Term]:
    x, (low, high) = var(name), scope.ends(name)
    if (rising := taylor(scope, term, name, NIL if low.op == "oo" else low)) is None:
        return
    degree = len(rising) - 1
    if low.op != "oo":
        yield _sum([(c, _power(x - low, k)) for k, c in enumerate(rising)])
    if high.op != "oo" and (falling := taylor(scope, term, name, high)):
        parts = [(neat((-1) ** k * c), _power(high - x, k)) for k, c in enumerate(falling)]
        yield _sum(parts)
    if "oo" not in (low.op, high.op):  # Bernstein's basis
        parts = []
        for k in range(degree + 1):
            shares = (
                comb(degree - j, k - j) * rising[j] * _power(high - low, j) for j in range(k + 1)
            )
            weight = neat(add(*shares) / _power(high - low, degree), scope.region, cancel=True)
            parts.append((weight, _power(x - low, k) * _power(high - x, degree - k)))
        yield _sum(parts)
    if degree == 2 and size(term) < 40 and (about_zero := taylor(scope, term, name, NIL)):
        c, b, a = about_zero  # complete the square
        shift, rest = (
            neat(t, scope.region, cancel=True) for t in (b / (2 * a), c - b * b / (4 * a))
        )
        yield a * neat(x + shift) ** 2 + rest


def _power(base: Term, exponent: int) -> Term:
    return ipow(neat(base), exponent) if exponent else ONE


def _sum(products: list[tuple[Term, Term]]) -> Term:
    return add(*(power * weight for weight, power in products if weight is not NIL))


def as_in_proof(scope: Scope, proof: Proof) -> Term:
    """The sum of products into which a kernel proof of a sign takes its formula apart."""
    if proof.rule in ("assume", "weaken"):
        return as_in_proof(scope, proof.premises[0])
    if proof.rule == "add":
        return add(*(as_in_proof(scope, part) for part in proof.premises))
    if proof.rule == "multiply":
        powers = zip((as_in_proof(scope, x) for x in proof.premises), proof.args[1], strict=True)
        above, below = list[Term](), list[Term]()
        for base, exponent in powers:
            (above if exponent > 0 else below).append(ipow(base, abs(exponent)))
        return mul(*above) / mul(*below)
    if proof.goal.claim.op != "compare":
        raise Rejected("the proof is not of one sign")
    left, right = proof.goal.claim.args
    term = plain(left - right)
    return term if has_kinks(term) else neat(term, scope.region)
