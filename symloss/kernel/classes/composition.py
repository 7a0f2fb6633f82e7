"""Rules that read convexity off the way in which a loss of N classes is built."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.kernel.classes.model import (
    OTHER,
    OWN,
    Classes,
    as_own,
    entries_in,
)
from symloss.kernel.classes.separable import LINEARITY, LOG_SUM_EXP, claimed, never
from symloss.kernel.classes.sums import Table, opened
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.rules import defined
from symloss.kernel.terms import (
    NIL,
    Term,
    compare,
    subterms,
)


def _moves(term: Term) -> bool:
    return any(part.data[0] in ("q", "z") for part in entries_in(term))


def _bends(term: Term, way: int) -> Iterator[Term]:
    """Conditions on constants under which a term is convex (1), concave (-1) or affine (0)."""
    op, args = term.data[0] if term.op == "over" else term.op, term.args
    moving = [arg for arg in args if _moves(arg)]
    if not _moves(term):
        yield defined(term)
    elif op in ("add", "sum") or (op, way) in (("max", 1), ("min", -1)):
        for arg in args:
            yield from _bends(arg, way)
    elif len(moving) == 1 and (op == "mul" or (op == "div" and moving[0] is args[0])):
        constants = [1 / arg if op == "div" else arg for arg in args if arg is not moving[0]]
        sign = -1 if constants[0].op == "num" and constants[0].data < 0 else 1
        straight = all(part.op in _STRAIGHT for part in subterms(moving[0]) if _moves(part))
        for constant in (sign * constants[0], *constants[1:]):
            yield defined(constant) if straight else compare(constant, ">=")
        yield from _bends(moving[0], 0 if straight else way * sign)
    elif way == 1 and (op == "abs" or (op == "ipow" and term.data > 0)):
        inner = args[0]
        clipped = op == "ipow" and (inner.op == "abs" or (inner.op == "max" and NIL in inner.args))
        require(op == "abs" or clipped or term.data % 2 == 0, "an odd power is not convex")
        yield from _bends(inner, int(clipped))
    elif way == 1 and op in ("exp", "softplus"):
        yield from _bends(args[0], 1)
    elif (op, way) == ("log", -1) and args[0].op == "entry" and args[0].data[0] == "q":
        return
    elif (op, way) == ("log", 1):
        yield from _log_convex(args[0])
    elif op != "entry":
        raise Rejected(f"no rule of composition covers {op}")


_STRAIGHT = ("entry", "add", "mul", "div")


def _log_convex(term: Term) -> Iterator[Term]:
    if not _moves(term):
        yield compare(term, ">")
    elif term.op == "exp":
        yield from _bends(term.args[0], 1)
    else:
        summed = term.op == "over" and term.data[0] == "sum"
        require(summed or term.op in ("add", "mul"), "this is no sum of exponentials")
        for arg in term.args:
            yield from _log_convex(arg)


def _composed(goal: Goal, loss: Classes) -> list[Goal]:
    require(not loss.slopes, "only the loss's slopes are known")
    table, premises = Table(goal), []
    for condition in dict.fromkeys(c for body in loss.bodies for c in _bends(body, 1)):
        sides = {part.data[1] for part in entries_in(condition)}
        plain = all(part.op != "over" for part in subterms(condition))
        require(plain and sides != {OWN, OTHER}, "a coefficient couples the classes")
        premises += table.every(opened(as_own(condition)))
    return premises


@rule(lemmas=(LINEARITY, LOG_SUM_EXP, "composition of convex functions"))
def convex_by_parts(goal: Goal) -> list[Goal]:
    """The loss is built from affine parts by operations that keep convexity."""
    return _composed(goal, claimed(goal, "classes_have", "convex"))


@rule()
def piecewise_linear(goal: Goal) -> list[Goal]:
    """Wherever such a risk has a Hessian, it is zero."""
    loss = never(goal, "hessian_positive")
    kinds = {part.op for part in subterms(*loss.bodies) if _moves(part)}
    require(kinds <= {*_STRAIGHT, "over", "max", "min", "abs"}, "the loss is not piecewise linear")
    return _composed(goal, loss)
