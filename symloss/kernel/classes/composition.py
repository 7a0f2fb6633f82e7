"""Rules that read convexity off the way in which a loss of N classes is built."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.kernel.classes.claims import (
    COMPOSITION,
    LINEARITY,
    LOG_SUM_EXP,
    claimed,
    never,
)
from symloss.kernel.classes.model import (
    OTHER,
    OWN,
    Classes,
    as_own,
    entries_in,
)
from symloss.kernel.classes.sums import Table, opened
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.rules import defined
from symloss.kernel.terms import (
    ANY,
    NIL,
    Term,
    compare,
    subterms,
)

CONVEX, AFFINE, CONCAVE = 1, 0, -1  # so that a negative factor negates the curvature
_ARITHMETIC = ("entry", "add", "mul", "div")


def _moves(term: Term) -> bool:
    """Whether a term depends on the outputs. The other terms are constants here."""
    return any(part.data[0] in ("q", "z") for part in entries_in(term))


def _conditions(term: Term, curvature: int) -> Iterator[Term]:
    """Conditions on constants under which a term is defined, and has the curvature."""
    op = term.data[0] if term.op == "over" else term.op
    args = term.args
    moving = [arg for arg in args if _moves(arg)]
    if not _moves(term):
        yield defined(term)
    elif op in ("add", "sum") or (op, curvature) in (("max", CONVEX), ("min", CONCAVE)):
        for arg in args:
            yield from _conditions(arg, curvature)
    elif len(moving) == 1 and (op == "mul" or (op == "div" and moving[0] is args[0])):
        constants = [1 / arg if op == "div" else arg for arg in args if arg is not moving[0]]
        yield from _multiple(constants, moving[0], curvature)
    elif curvature == CONVEX and op == "abs":
        yield from _conditions(args[0], AFFINE)
    elif curvature == CONVEX and op == "ipow" and term.data > 0:
        base = args[0]
        if base.op == "abs" or (base.op == "max" and NIL in base.args):  # it is never negative
            yield from _conditions(base, CONVEX)
        else:
            require(term.data % 2 == 0, "an odd power is not convex")
            yield from _conditions(base, AFFINE)
    elif curvature == CONVEX and op in ("exp", "softplus"):
        yield from _conditions(args[0], CONVEX)
    elif curvature == CONVEX and op == "log":
        yield from _log_convex(args[0])
    elif curvature == CONCAVE and op == "log" and args[0].op == "entry" and args[0].data[0] == "q":
        return
    elif op != "entry":
        raise Rejected(f"no rule of composition covers {op}")


def _multiple(constants: list[Term], factor: Term, curvature: int) -> Iterator[Term]:
    """The same for a product. Only a multiple of an affine factor may have either sign."""
    first, *rest = constants
    sign = -1 if first.op == "num" and first.data < 0 else 1
    if all(part.op in _ARITHMETIC for part in subterms(factor) if _moves(part)):
        yield from map(defined, (sign * first, *rest))
        yield from _conditions(factor, AFFINE)
    else:
        yield from (compare(constant, ">=") for constant in (sign * first, *rest))
        yield from _conditions(factor, sign * curvature)


def _log_convex(term: Term) -> Iterator[Term]:
    """Conditions on constants under which a term is positive, and has a convex logarithm."""
    if not _moves(term):
        yield compare(term, ">")
    elif term.op == "exp":
        yield from _conditions(term.args[0], CONVEX)
    else:
        summed = term.op == "over" and term.data[0] == "sum"
        require(summed or term.op in ("add", "mul"), "this is no sum of exponentials")
        for arg in term.args:
            yield from _log_convex(arg)


def _is_total(term: Term) -> bool:
    """Whether a constant is plainly defined, whatever its parameters and entries are."""
    match term.op:
        case "num" | "var" | "entry" | "add" | "mul" | "exp" | "over":
            return all(map(_is_total, term.args))
        case "div":
            return _is_total(term.args[0]) and _is_positive(term.args[1])
        case "log":
            return _is_positive(term.args[0])
    return False


def _is_positive(term: Term) -> bool:
    """Whether a constant is plainly defined and positive, as an entry of a softmax is."""
    if term.op in ("add", "mul", "div", "over"):
        return all(map(_is_positive, term.args))
    return _is_total(term) and (term.op == "exp" or (term.op == "num" and term.data > 0))


def _is_plain(condition: Term) -> bool:
    """Whether a condition that a constant is defined, not negative or positive is plainly true."""
    constant = condition.args[0]
    return _is_total(constant) if condition.data == ANY else _is_positive(constant)


def _composed(goal: Goal, loss: Classes) -> list[Goal]:
    """Goals under which each label's loss is convex."""
    require(not loss.slopes, "only the loss's slopes are known")
    table, premises = Table(goal), []
    for condition in dict.fromkeys(c for body in loss.bodies for c in _conditions(body, CONVEX)):
        sides = {part.data[1] for part in entries_in(condition)}
        plain = all(part.op != "over" for part in subterms(condition))
        if not plain and _is_plain(condition):
            continue
        require(plain and sides != {OWN, OTHER}, "a coefficient couples the classes")
        premises += table.every(opened(as_own(condition)))
    return premises


@rule(lemmas=(COMPOSITION, LINEARITY, LOG_SUM_EXP))
def convex_by_parts(goal: Goal) -> list[Goal]:
    """A loss that is built from affine parts by operations that keep convexity is convex.

    Conclusion: the loss is convex.
    Premises: for every class, each constant is defined, is not negative where it multiplies a part
        that is not affine, and is positive where it is added or multiplied inside a logarithm.
    Side conditions: each label's loss is built by the steps below, and no constant couples two
        classes, unless its premise is plain from its form.
    Why: Each step is a case of the composition of convex functions, or of the linearity of sums. An
        output is affine, and log(q) is concave. Sums keep each curvature, maxima keep convexity,
        and minima concavity. A non-negative factor keeps the curvature, and a negative number
        reverses it. The absolute value and the even powers of an affine part are convex. So are exp
        and softplus of a convex part, and the powers of one that is never negative. Positive
        constants and exponentials of convex parts have convex logarithms. So have their products,
        and by the convexity of log-sum-exp their sums, which are not empty as N >= 2.
    """
    return _composed(goal, claimed(goal, "classes_have", "convex"))


@rule()
def piecewise_linear(goal: Goal) -> list[Goal]:
    """A piecewise linear risk has no positive Hessian.

    Conclusion: the loss lacks hessian_positive, or a given p refutes it.
    Premises: those of ``convex_by_parts``.
    Side conditions: those of ``convex_by_parts``. The outputs pass only through arithmetic, sums,
        max, min and abs, and the loss has no free vector.
    Why: ``convex_by_parts`` multiplies and divides only by constants, and its premises make them
        defined. So the risk is made of finitely many affine pieces, and from any point it is affine
        for a short way in each direction. Wherever it has a Hessian, that is 0.
    """
    loss = never(goal, "hessian_positive")
    kinds = {part.op for part in subterms(*loss.bodies) if _moves(part)}
    require(
        kinds <= {*_ARITHMETIC, "over", "max", "min", "abs"}, "the loss is not piecewise linear"
    )
    return _composed(goal, loss)
