"""The last touches to a proved formula before it is shown. Each keeps its value exactly."""

from __future__ import annotations

from symloss.formulas.derivatives import coefficient, differentiate
from symloss.formulas.odds import with_positive_powers
from symloss.formulas.printing import plain
from symloss.formulas.readability import length, size
from symloss.formulas.simplify import known_signs, neat
from symloss.formulas.transform import transform
from symloss.kernel.context import Context
from symloss.kernel.terms import NEG, NONZERO, ONE, POS, ZERO, Term, add, call, mul, subterms

_LARGEST = 40  # size of a part that is looked at
_POWERS_OF_TEN = [10**k for k in range(2, 13)]


def polished(term: Term, region: Context) -> Term:
    """With ``min`` for a choice by size, one root for several, and exponents that are positive.

    >>> from symloss.formulas.printing import show
    >>> from symloss.formulas.simplify import setting
    >>> from symloss.kernel.text.parser import parse_condition, parse_formula
    >>> for text in ("where(p > 1/2, 2 - 2*p, 2*p)", "sqrt(1 - p)*sqrt(1 + p)"):
    ...     print(show(polished(parse_formula(text), setting(parse_condition("True")))))
    2*min(p, 1 - p)
    sqrt(1 - p**2)
    """

    def rewrite(part: Term) -> Term:
        if part.op == "div":
            positive = with_positive_powers(part, region)
            return positive if size(positive) <= size(part) + 2 else part
        if size(part) > _LARGEST:
            return part
        if part.op == "where":
            return _extreme(part, region)
        if part.op in ("min", "max"):
            return _scaled(part.op, part.args, region)
        return _one_root(part, region) if part.op == "mul" else part

    return transform(plain(term), rewrite)


def spread(term: Term) -> Term:
    """With a tiny factor multiplied into a sum of numbers and multiples, as in 9*p/10 + 0.0001."""

    def rewrite(part: Term) -> Term:
        if part.op != "mul" or [x.op for x in part.args] != ["num", "add"]:
            return part
        factor, total = part.args
        return add(*(factor * x for x in total.args)) if factor.data.q in _POWERS_OF_TEN else part

    return transform(term, rewrite)


def with_signs(slope: Term) -> Term:
    """With sign(x) for where(x >= 0, 1, -1). They differ only at the kink, where it is no slope."""

    def rewrite(part: Term) -> Term:
        if part.op != "where" or part.args[1:] != (ONE, -ONE) or part.args[0].op != "compare":
            return part
        test = part.args[0]
        return call("sign", test.args[0] - test.args[1]) if test.data & NONZERO == POS else part

    return transform(slope, rewrite)


def is_equal(first: Term, second: Term, region: Context) -> bool:
    """Whether the kernel's algebra sees them to be equal throughout the region, with no search."""
    return known_signs(first - second, region) == ZERO


def _one_root(product: Term, region: Context) -> Term:
    roots = [factor for factor in product.args if factor.op == "sqrt"]
    if len(roots) < 2:
        return product
    ways = [neat(mul(*(root.args[0] for root in roots)), region)]
    if ways[0].op == "mul" and [x.op for x in ways[0].args] == [
        "add",
        "add",
    ]:  # as in (1 - t)*(1 + t)
        left, right = (x.args for x in ways[0].args)
        ways.append(_without_opposites([neat(a * b, region) for a in left for b in right]))
    others = (factor for factor in product.args if factor.op != "sqrt")
    return mul(*others, call("sqrt", min(ways, key=length)))


def _without_opposites(parts: list[Term]) -> Term:
    kept: list[Term] = []
    for part in parts:
        if -part in kept:
            kept.remove(-part)
        else:
            kept.append(part)
    return add(*kept)


def _scaled(name: str, sides: tuple[Term, ...], region: Context) -> Term:
    """The minimum or the maximum, with a positive number that its sides share taken out."""
    if len(sides) != 2 or not all("p" in side.names for side in sides):
        return call(name, *sides)
    first, second = sorted((neat(x, region, cancel=True) for x in sides), key=size)
    scale = coefficient(first).gcd(coefficient(second))
    return scale * call(name, neat(first / scale, region), neat(second / scale, region))


def _extreme(choice: Term, region: Context) -> Term:
    """It is one if the branches differ by a multiple, of one sign, of the gap that is tested."""
    test, then, otherwise = choice.args
    if test.op != "compare" or test.data & NONZERO not in (POS, NEG):
        return choice
    if any(part.op in ("oo", "where") for part in subterms(then, otherwise)):
        return choice
    gap, difference = test.args[0] - test.args[1], then - otherwise
    slope = differentiate(gap, "p")
    if "p" in slope.names or known_signs(slope, region) not in (POS, NEG):
        return choice
    ratio = neat(differentiate(difference, "p") / slope, region, cancel=True)
    if "p" in ratio.names or not is_equal(difference, ratio * gap, region):
        return choice
    direction = known_signs(ratio, region)
    if direction not in (POS, NEG):
        return choice
    name = "max" if direction == test.data & NONZERO else "min"
    return _scaled(name, (then, otherwise), region)
