"""Writes a share a/(a + b) as an author would: common factors cancelled, and exponents positive."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.formulas.readability import is_negative, negated, size
from symloss.formulas.simplify import known_signs, neat
from symloss.kernel.context import Context
from symloss.kernel.terms import HALF, NEG, NIL, ONE, POS, Term, add, call, mul, num


def with_positive_powers(share: Term, region: Context) -> Term:
    """a/(a + b), in which each factor with a negative exponent has moved between a and b.

    Any other term is returned as it is.

    >>> from symloss.formulas.printing import show
    >>> from symloss.formulas.simplify import setting
    >>> from symloss.kernel.text.parser import parse_condition, parse_formula
    >>> share = parse_formula("(1 - p)**(a - 1)/((1 - p)**(a - 1) + p**(a - 1)*w**(a - 1))")
    >>> show(with_positive_powers(share, setting(parse_condition("a < 1 and w > 0"))))
    '(w*p)**(1 - a)/((w*p)**(1 - a) + (1 - p)**(1 - a))'
    """
    if share.op != "div" or share.args[1].op != "add":
        return share
    above, parts = share.args[0], list(share.args[1].args)
    if len(parts) != 2 or above not in parts:
        return share
    parts.remove(above)
    above, below = _positive(above, parts[0], region)
    return above / add(above, below)


def _positive(above: Term, below: Term, region: Context) -> tuple[Term, Term]:
    """Two products in the same ratio."""
    exponents: dict[Term, Term] = {}
    for side, sign in ((above, 1), (below, -1)):
        for base, exponent in _powers(side):
            exponents[base] = add(exponents.get(base, NIL), sign * exponent)
    top: dict[Term, list[Term]] = {}
    bottom: dict[Term, list[Term]] = {}
    for base, total in exponents.items():
        exponent = neat(total, region, cancel=True)
        signs = known_signs(exponent, region)
        if signs == NEG or (signs != POS and is_negative(exponent)):
            bottom.setdefault(neat(negated(exponent), region, cancel=True), []).append(base)
        elif exponent is not NIL:
            top.setdefault(exponent, []).append(base)
    return _product(top, region), _product(bottom, region)


def _powers(product: Term) -> Iterator[tuple[Term, Term]]:
    for factor in product.args if product.op == "mul" else (product,):
        if factor.op == "div":
            yield from _powers(factor.args[0])
            yield from ((base, -exponent) for base, exponent in _powers(factor.args[1]))
        elif factor.op == "pow":
            yield factor.args[0], factor.args[1]
        elif factor.op == "ipow":
            yield factor.args[0], num(factor.data)
        elif factor.op == "sqrt":
            yield factor.args[0], HALF
        elif factor is not ONE:
            yield factor, ONE


def _product(bases_by_exponent: dict[Term, list[Term]], region: Context) -> Term:
    """Bases share an exponent that is long to write, as in (w*p)**(1/(1 - a))."""
    factors = []
    for exponent, bases in bases_by_exponent.items():
        if size(exponent) > 1 and all(known_signs(base, region) == POS for base in bases):
            bases = [neat(mul(*bases), region)]
        factors += [base if exponent is ONE else call("pow", base, exponent) for base in bases]
    return neat(mul(*factors), region)
