"""Rules for a coupled loss that treats its classes alike and is analytic on the closed simplex."""

from __future__ import annotations

from symloss.kernel.binary.shapes import here
from symloss.kernel.calculus import derivative
from symloss.kernel.classes.claims import (
    EXTREME_VALUE,
    FERMAT,
    L_HOPITAL,
    LINEARITY,
    MEAN_VALUE,
    REARRANGEMENT,
    claimed,
    refuted,
)
from symloss.kernel.classes.model import about_classes, vector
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
    substitute,
    var,
)

MAX_VARIABLES = 8


def _corner(winner: int, count: int) -> Term:
    return vector([ONE if i == winner else NIL for i in range(count)])


def on_closure(goal: Goal, alone: Term = NIL) -> tuple[Sums, Term]:
    """The loss as a form in the label's q and in sums. Through softmax, q is softmax(z).

    ``alone`` is a part in the label's q only, which may rise to infinity at 0 or 1. The rest is
    put into form again on the closed simplex, which shows that it is analytic there.
    """
    inner, closed = Summed(goal, ONE, ONE), Sums(goal, closed=True)
    require(inner.loss.symmetric, "the classes are not treated alike")
    alone = inner.form(inner.argument(alone, "q"))
    ends = [inner.limit(alone, end) for end in (NIL, ONE)]
    require(MINUS_INFINITY not in ends, "the risk is not bounded below")
    rest = inner.form(inner.whole - alone)
    needed = set(rest.names)
    for name, body in reversed(inner.bodies.items()):  # a sum comes after those inside it
        if name in needed:
            needed |= body.names
    totals: dict[str, Term] = {}
    for name, body in inner.bodies.items():
        if name in needed:
            totals[name] = closed.form(closed.summed(substitute(body, totals)))
    return closed, closed.form(substitute(rest, totals)) + alone


@rule("formula", lemmas=(EXTREME_VALUE, FERMAT, L_HOPITAL, LINEARITY, MEAN_VALUE, REARRANGEMENT))
def swap_coupled(goal: Goal, alone: Term) -> list[Goal]:
    """A loss is calibrated if it falls with the label's output while its sums are held.

    Conclusion: the loss is calibrated.
    Premises: with the loss as L(q[y], S), where S are sums over all the classes, L has a negative
        derivative in its first argument on (0, 1), for every S with the signs that the sums have.
    Side conditions: the outputs are on the simplex, and all classes are treated alike. L less
        ``alone`` is analytic on the closed simplex. ``alone`` depends on q[y] only, and has limits
        above -oo at 0 and 1, as worked out with l'Hopital's rule.
    Why: The linearity of sums gives L. The risk is continuous on the closed simplex, with values in
        (-oo, oo], so by the extreme value theorem it has a minimiser q, with a finite risk. Suppose
        that class k has a largest output, and that p[j] > p[k]. If q[j] < q[k], swap the two. That
        keeps S, and L falls strictly by the mean value theorem, so the risk falls by the
        rearrangement inequality. If q[j] = q[k], that value is in (0, 1/2]. Moving output from k to
        j leaves S stationary, by symmetry, so the risk has the derivative p[j] - p[k] times that of
        L. This is not 0, against Fermat's theorem.
    """
    claimed(goal, "classes_have", "calibrated")
    sums, loss = on_closure(goal, alone)
    return sums.every(implies(between(NIL, Q, ONE), compare(derivative(loss, "q"), "<")))


@rule("index", lemmas=(LINEARITY, MEAN_VALUE))
def takes_all(goal: Goal, winner: int) -> list[Goal]:
    """One class gets all the output if the risk always falls towards it.

    Conclusion: ``enclosed(p, corner, corner)``, where the corner is 1 for ``winner`` and 0 for the
        rest.
    Premises: on the closed unit cube the risk's formula is defined, and its derivative in the
        winner's output is below that in each other output.
    Side conditions: the outputs are on the simplex, all classes are treated alike, the loss is
        analytic on the closed simplex, and N is at most MAX_VARIABLES.
    Why: The linearity of sums gives the formula. It is continuous, so it is the risk on the
        boundary too. From any other point of the simplex, the segment to the corner moves output
        from other classes to the winner. The derivative along it is negative, so by the mean value
        theorem the corner has a strictly lower risk.
    """
    loss, (p, lows, highs) = about_classes(goal, "enclosed")
    require(winner < loss.count <= MAX_VARIABLES, "there is no such class, or there are too many")
    corner = _corner(winner, loss.count)
    require(lows is corner and highs is corner, "the bounds are not that corner")
    sums, form = on_closure(goal)
    x = [var(f"_x{i}") for i in range(loss.count)]
    totals: dict[str, Term] = {}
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
    """A minimiser at a corner is not interior.

    Conclusion: p refutes hessian_positive.
    Premises: ``enclosed(p, corner, corner)``, where the corner is 1 for ``winner`` and 0 for the
        rest.
    Side conditions: the outputs are on the simplex.
    Why: N >= 2, so the only minimiser has an output of 0, and the property asks for an interior
        one.
    """
    loss, p = refuted(goal, "hessian_positive")
    require(not loss.independent, "the outputs are not on the simplex")
    corner = _corner(winner, loss.count)
    return here(goal, loss.says("enclosed", vector(p), corner, corner))
