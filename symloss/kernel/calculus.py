"""The derivative of a term."""

from __future__ import annotations

from functools import lru_cache

from symloss.kernel.algebra import Polynomial
from symloss.kernel.errors import Rejected
from symloss.kernel.functions import PRIMITIVES
from symloss.kernel.meter import tick
from symloss.kernel.terms import NIL, ONE, Term, add, mul


@lru_cache(maxsize=8192)
def derivative(term: Term, name: str) -> Term:
    """The partial derivative, which is defined wherever the term is.

    Only operations that are analytic on an open domain are accepted. So if this returns, the term
    is analytic in the variable around every point at which it is defined.
    """
    if name not in term.names:
        return NIL
    if term.op == "var":
        return ONE
    moving = [index for index, arg in enumerate(term.args) if name in arg.names]
    tick(50 + 2 * len(moving) * len(term.args))
    return add(
        *(mul(_partial(term, index), derivative(term.args[index], name)) for index in moving)
    )


def _partial(term: Term, index: int) -> Term:
    """The derivative in one of the arguments."""
    args = term.args
    match term.op:
        case "add":
            return ONE
        case "mul":
            return mul(*args[:index], *args[index + 1 :])
        case "div":
            return -term / args[1] if index else 1 / args[1]
        case "ipow":
            return term.data * args[0] ** (term.data - 1) if term.data else NIL
        case "poly":
            return Term("poly", args, Polynomial(term.data.value.derivative(index)))
        case "expk":
            return mul(term.data, term)
        case op if op in PRIMITIVES:
            return PRIMITIVES[op].slope(args[0])
    raise Rejected(f"{term.op} may have no derivative")
