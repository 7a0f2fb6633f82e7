"""Rules for a coupled loss that treats its classes alike and is analytic on the closed simplex."""

from __future__ import annotations

from symloss.kernel.binary.shapes import here
from symloss.kernel.calculus import derivative
from symloss.kernel.classes.model import about_classes, vector
from symloss.kernel.classes.separable import REARRANGEMENT, claimed, refuted
from symloss.kernel.classes.sums import Q, Summed, Sums
from symloss.kernel.proofs import Goal, require, rule, suppose
from symloss.kernel.rules import defined
from symloss.kernel.terms import (
    MINUS_INFINITY,
    NIL,
    ONE,
    Term,
    add,
    all_of,
    between,
    compare,
    implies,
    num,
    substitute,
    var,
)

MAX_VARIABLES = 8


def on_closure(goal: Goal, alone: Term = NIL) -> tuple[Sums, Term]:
    """The loss as a form in the label's q and in sums. Through softmax, q is softmax(z).

    ``alone`` is a part in the label's q only, which may rise to infinity at 0 or 1.
    """
    inner, closed = Summed(goal, ONE, ONE), Sums(goal, closed=True)
    require(inner.loss.symmetric, "the classes are not treated alike")
    alone = inner.form(inner.argument(alone, "q"))
    ends = [inner.limit(alone, end) for end in (NIL, ONE)]
    require(MINUS_INFINITY not in ends, "the risk is not bounded below")
    rest = inner.form(inner.whole - alone)
    needed, totals = set(rest.names), dict[str, Term]()
    for name, body in reversed(inner.bodies.items()):  # a sum comes after those inside it
        needed |= body.names if name in needed else set()
    for name, body in inner.bodies.items():
        if name in needed:
            totals[name] = closed.form(closed.summed(substitute(body, totals)))
    return closed, closed.form(substitute(rest, totals)) + alone


@rule("formula", lemmas=(*REARRANGEMENT, "Fermat's theorem"))
def swap_coupled(goal: Goal, alone: Term) -> list[Goal]:
    """The loss falls with the label's output while the sums, which a swap keeps, are held."""
    claimed(goal, "classes_have", "calibrated")
    sums, loss = on_closure(goal, alone)
    return sums.every(implies(between(NIL, Q, ONE), compare(derivative(loss, "q"), "<")))


@rule("index", lemmas=("mean value theorem",))
def takes_all(goal: Goal, winner: int) -> list[Goal]:
    """The risk falls whenever output moves from another class to this one, which so gets it all."""
    loss, (p, lows, highs) = about_classes(goal, "enclosed")
    require(winner < loss.count <= MAX_VARIABLES, "there is no such class, or there are too many")
    corner = vector([num(int(i == winner)) for i in range(loss.count)])
    require(lows is corner and highs is corner, "the bounds are not that corner")
    sums, form = on_closure(goal)
    x, totals = [var(f"_x{i}") for i in range(loss.count)], dict[str, Term]()
    for name, body in sums.bodies.items():
        totals[name] = add(*(substitute(body, totals | {"q": each}) for each in x))
    pairs = zip(p.args, x, strict=True)
    risk = add(*(share * substitute(form, totals | {"q": each}) for share, each in pairs))
    cube = all_of(*(all_of(compare(each, ">="), compare(each, "<=", 1)) for each in x))
    slopes = [derivative(risk, each.data) for each in x]
    best = slopes.pop(winner)
    claims = (defined(risk), *(compare(best, "<", slope) for slope in slopes))
    return [suppose(goal.context, cube, claim) for claim in claims]


@rule("index")
def cornered(goal: Goal, winner: int) -> list[Goal]:
    """The minimiser gives everything to one class, so it is not interior."""
    loss, p = refuted(goal, "hessian_positive")
    require(not loss.independent, "the outputs are not on the simplex")
    corner = vector([num(int(i == winner)) for i in range(loss.count)])
    return here(goal, loss.says("enclosed", vector(p), corner, corner))
