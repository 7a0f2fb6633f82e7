"""Derivatives of terms as typed, away from kinks. They are for display: no proof uses them."""

from __future__ import annotations

from flint import fmpq

from symloss.formulas.transform import transform
from symloss.kernel.functions import FUNCTIONS
from symloss.kernel.terms import (
    NIL,
    ONE,
    Term,
    add,
    call,
    compare,
    ipow,
    mul,
    subterms,
    var,
)
from symloss.kernel.text.reading import PartialLosses

KINKS = frozenset({"abs", "max", "min", "where"})


def has_kinks(*terms: Term, outputs: str = "qz") -> bool:
    """Whether some kink moves with one of these one-letter names."""
    return any(part.op in KINKS and part.names & set(outputs) for part in subterms(*terms))


def branches(kink: Term) -> tuple[Term, Term, Term]:
    """A condition, and what the kink is when it holds and when it does not."""
    first, *rest = kink.args
    if kink.op == "where":
        return first, rest[0], rest[1]
    if kink.op == "abs":
        return compare(first, ">=", 0), first, -first
    return compare(first, ">=" if kink.op == "max" else "<=", rest[0]), first, rest[0]


def choose(condition: Term, then: Term, otherwise: Term) -> Term:
    return then if then is otherwise else call("where", condition, then, otherwise)


def without_zeros(term: Term) -> Term:
    """The term without the products that the label has made zero, and with -1/x as -(1/x)."""
    return transform(term, _without_zero)


def _without_zero(term: Term) -> Term:
    args = term.args
    if (term.op == "mul" and NIL in args) or (term.op == "div" and args[0] is NIL):
        return NIL
    if term.op == "ipow" and term.data == 0:
        return ONE
    if term.op == "div" and coefficient(args[0]) < 0:
        return -(-args[0] / args[1])
    return term


def coefficient(term: Term) -> fmpq:
    first = term.args[0] if term.op == "mul" else term
    return fmpq(first.data if first.op == "num" else 1)


def differentiate(term: Term, name: str) -> Term:
    """The derivative by the chain rule, with no simplification.

    >>> from symloss.kernel.text.parser import parse_formula
    >>> from symloss.formulas.printing import show
    >>> show(differentiate(parse_formula("max(0, z)"), "z"))
    'where(0 >= z, 0, 1)'
    """
    slopes: dict[Term, Term] = {}
    for node in subterms(term):
        if name not in node.names or node.op in ("compare", "and", "or", "not"):
            slopes[node] = NIL
        else:
            slopes[node] = _rule(node, [slopes[arg] for arg in node.args])
    return without_zeros(slopes[term])


def _rule(node: Term, slopes: list[Term]) -> Term:
    args = node.args
    match node.op:
        case "var":
            return ONE
        case "add":
            return add(*slopes)
        case "mul":
            return _product_rule(args, slopes)
        case "div":
            return slopes[0] / args[1] - args[0] * slopes[1] / args[1] ** 2
        case "abs":
            return choose(branches(node)[0], slopes[0], -slopes[0])
        case "max" | "min" | "where":
            return choose(branches(node)[0], *slopes[-2:])
        case "ipow":
            return mul(node.data, ipow(args[0], node.data - 1), slopes[0])
        case "pow":
            slope = args[1] * call("pow", args[0], args[1] - 1) * slopes[0]
            slope += node * call("log", args[0]) * slopes[1]
        case "tanh":  # as authors write it
            slope = (1 - node**2) * slopes[0]
        case op:
            slope = FUNCTIONS[op].slope(args[0]) * slopes[0]
    if node.op in ("pow", "sqrt") and any(part.op in KINKS for part in subterms(args[0])):
        return choose(compare(args[0], ">", 0), slope, NIL)  # the base may rest at zero
    return slope


def _product_rule(factors: tuple[Term, ...], slopes: list[Term]) -> Term:
    """By halves, so that the result is not quadratic in the number of factors."""
    if len(factors) == 1:
        return slopes[0]
    half = len(factors) // 2
    left, right = factors[:half], factors[half:]
    first, second = _product_rule(left, slopes[:half]), _product_rule(right, slopes[half:])
    return mul(first, *right) + mul(*left, second)


def mixed(one: Term, zero: Term) -> Term:
    """The expectation over the label."""
    return without_zeros(var("p") * one + (1 - var("p")) * zero)


def partial_slopes(losses: PartialLosses) -> tuple[Term, Term]:
    """The derivatives in the output of the loss at y = 1 and at y = 0."""
    one, zero = without_zeros(losses.one), without_zeros(losses.zero)
    if losses.slopes:
        return one, zero
    return differentiate(one, losses.output), differentiate(zero, losses.output)
