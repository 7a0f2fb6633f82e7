"""Rules for a loss on the simplex that is a sum over the classes. They hold for every N.

============================  ===============================================================
``classes_have``              the loss has the property ``data``; ``classes_lack``: it has not
``sole_optimum(F)``           for every p the only minimiser is the vector F
``undone_by(F)``              for every p, F is p at each interior minimiser
``enclosed(p, low, high)``    at p there is one minimiser, and it lies between the bounds
``refutes(...)``              the vectors are a counterexample; ``data`` is (property, keys)
============================  ===============================================================

Each rule's first two arguments are the ``power`` and the ``tilt`` of ``Summed``.
"""

from __future__ import annotations

from flint import fmpq

from symloss.kernel.binary.shapes import here, order
from symloss.kernel.calculus import derivative
from symloss.kernel.classes.model import Classes, about_classes, combine
from symloss.kernel.classes.sums import P, Q, Summed, opened
from symloss.kernel.germs import limit
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.terms import (
    INFINITY,
    MINUS_INFINITY,
    NIL,
    ONE,
    TRUE,
    Term,
    add,
    all_of,
    any_of,
    compare,
    implies,
    num,
    substitute,
)

LINEARITY = "linearity of sums"
LAGRANGE = (LINEARITY, "Lagrange multipliers", "mean value theorem", "extreme value theorem")
REARRANGEMENT = (LINEARITY, "rearrangement inequality", "extreme value theorem")
LOG_SUM_EXP = "convexity of log-sum-exp"


def claimed(goal: Goal, op: str, *names: str) -> Classes:
    """The loss of a claim that it has, or lacks, one of these properties."""
    loss, _ = about_classes(goal, op)
    require(goal.claim.data in names, "the claim is about another property")
    return loss


def refuted(goal: Goal, name: str) -> tuple[Classes, tuple[Term, ...]]:
    """The loss and the posterior of a counterexample that consists of a posterior."""
    loss, vectors = about_classes(goal, "refutes")
    require(goal.claim.data == (name, ("p",)), "the claim is about another property")
    require(not loss.free, "a vector has no value")
    return loss, vectors[0].args


def never(goal: Goal, name: str) -> Classes:
    """The loss of a claim that follows if the property fails at every posterior."""
    if goal.claim.op != "classes_lack":
        return refuted(goal, name)[0]
    loss = claimed(goal, "classes_lack", name)
    require(not loss.free, "a vector's range may be empty")
    return loss


@rule("formula", "formula", "formula", "index", lemmas=LAGRANGE)
def common_slope(goal: Goal, power: Term, tilt: Term, best: Term, convex: int) -> list[Goal]:
    """Where r is a multiple of ``best``, all terms have one slope, which each passes only there.

    Each term less that slope times r is then least there, and the r have a constant sum. In
    ``best``, p is the weighted posterior.
    """
    _, formulas = about_classes(goal, "classes_have", "sole_optimum")
    name = goal.claim.data
    require(formulas or name in ("proper", "strictly_proper", "hessian_positive"), "wrong property")
    loss = Summed(goal, power, tilt)
    loss.argument(best, *loss.vectors - {"q", "z"})
    require(loss.evident(compare(best, ">")), "the optimum is not interior")
    best = substitute(best, {"p": loss.weighted(P)})
    share = loss.form(best / loss.summed(best))
    loss.assume(compare(share, "<", 1))
    level = loss.form(substitute(loss.term(1), {"q": share}))
    require(loss.is_common(level), "the terms have different slopes there")
    if name != "hessian_positive":
        target = opened(formulas[0]) if formulas else P
        require(loss.form(target - loss.output(share)) is NIL, "the optimum is another")
    below, above = ("<=", ">=") if name == "proper" else ("<", ">")
    if convex:
        return loss.every(compare(loss.term(2), above))
    claims = [
        implies(compare(Q, side[0], share), compare(loss.term(1), side, level))
        for side in (below, above)
    ]
    if name == "hessian_positive":
        claims.append(compare(substitute(loss.term(2), {"q": share}), ">"))
    return [premise for claim in claims for premise in loss.every(claim)]


@rule("formula", "formula", lemmas=(*LAGRANGE, "l'Hopital's rule"))
def steep_at_zero(goal: Goal, power: Term, tilt: Term) -> list[Goal]:
    """The terms are strictly convex, and fall so steeply from 0 that no output stays there."""
    claimed(goal, "classes_have", "hessian_positive")
    loss = Summed(goal, power, tilt)
    require(loss.limit(loss.term(1, P), NIL) is MINUS_INFINITY, "the slope at 0 is not infinite")
    return loss.every(compare(loss.term(2, P), ">"))


@rule("formula", lemmas=(*LAGRANGE, "l'Hopital's rule"))
def none_left_out(goal: Goal, power: Term) -> list[Goal]:
    """The terms are strictly convex, and start with slopes below one level.

    Beside an output of 0, every other's slope would be below it too, so that p > eta(r). But
    their r add up to 1, and then their eta to at least 1, which their p do not.
    """
    size = claimed(goal, "classes_have", "hessian_positive").size
    loss = _alike(goal, power)
    weight = loss.term(1, NIL) - loss.term(1, ONE)
    level = loss.limit(loss.term(1, NIL), NIL)
    require(level.op != "oo", "the level is infinite")
    eta = (loss.term(1, NIL) - level) / weight
    claims = [
        compare(loss.term(2, P), ">"),
        order(loss.limit(loss.term(1, P), NIL), "<", level),
        compare(weight, ">"),
        compare(eta + substitute(eta, {"q": 1 - Q}), ">=", 1),
    ]
    if size not in (num(2), num(3)):  # splitting a small r does not lower the total of eta
        claims.append(implies(compare(2 * Q, "<", 1), compare(derivative(eta / Q, "q"), "<=")))
    return [premise for claim in claims for premise in loss.every(claim)]


@rule("formula", "formula", lemmas=(LINEARITY,))
def nowhere_curved(goal: Goal, power: Term, tilt: Term) -> list[Goal]:
    """No term has a positive second derivative."""
    never(goal, "hessian_positive")
    loss = Summed(goal, power, tilt)
    return loss.every(compare(loss.term(2, P), "<="))


def _alike(goal: Goal, power: Term) -> Summed:
    """The terms of a loss that treats all classes alike, with a risk that is bounded below."""
    loss = Summed(goal, power, ONE)
    require(loss.loss.symmetric, "the classes are not treated alike")
    ends = [loss.limit(loss.term(), end) for end in (NIL, ONE)]
    require(MINUS_INFINITY not in ends, "the risk is not bounded below")
    return loss


@rule("formula", lemmas=(*REARRANGEMENT, "Fermat's theorem", "l'Hopital's rule"))
def swap_outputs(goal: Goal, power: Term) -> list[Goal]:
    """one - zero falls, so outputs out of order gain by a swap, and tied ones by parting."""
    claimed(goal, "classes_have", "calibrated")
    loss = _alike(goal, power)
    return loss.every(compare(loss.term(1, ONE), "<", loss.term(1, NIL)))


@rule("formula", lemmas=(*REARRANGEMENT, "l'Hopital's rule"))
def reverse_outputs(goal: Goal, power: Term) -> list[Goal]:
    """one - zero never falls, so some minimiser has its outputs in reverse order."""
    claimed(goal, "classes_lack", "calibrated")
    loss = _alike(goal, power)
    return loss.every(compare(loss.term(1, ONE), ">=", loss.term(1, NIL)))


@rule("formula", "formula", lemmas=(LINEARITY, LOG_SUM_EXP, "mean value theorem"))
def convex_terms(goal: Goal, power: Term, tilt: Term) -> list[Goal]:
    """Both terms are convex in q, or convex and falling in logit(r), which is concave in z."""
    softmax = claimed(goal, "classes_have", "convex").softmax
    require(softmax or power is tilt is ONE, "r is not linear in q")
    return _convex_terms(Summed(goal, power, tilt), ">=")


def _convex_terms(loss: Summed, own: str) -> list[Goal]:
    softmax, claims = loss.loss.softmax, []
    for slope, relation in ((loss.term(1, ONE), own), (loss.term(1, NIL), ">=")):
        claims.append(compare(derivative(Q * (1 - Q) * slope if softmax else slope, "q"), relation))
        claims += [compare(slope, "<=")] * softmax
    return [premise for claim in claims for premise in loss.every(claim)]


@rule("formula", "formula", lemmas=(*LAGRANGE, LOG_SUM_EXP, "l'Hopital's rule"))
def curved_in_scores(goal: Goal, power: Term, tilt: Term) -> list[Goal]:
    """As in ``convex_terms``, and ``one`` is strictly convex, and infinite where r is 0.

    Only a shift of z leaves every logit(r) stationary, so the Hessian is positive across shifts.
    """
    require(claimed(goal, "classes_have", "hessian_positive").softmax, "the outputs are no scores")
    loss = Summed(goal, power, tilt)
    one, zero, _ = loss.parts
    require(loss.limit(one, NIL) is INFINITY, "the loss is finite on the boundary")
    require(all(loss.limit(part, ONE).op != "oo" for part in (one, zero)), "a term is unbounded")
    return _convex_terms(loss, ">")


@rule("formula", "formula", lemmas=(LINEARITY, "Lagrange multipliers"))
def solve_for_posterior(goal: Goal, power: Term, tilt: Term) -> list[Goal]:
    """The slopes fall strictly with p, so one p with sum 1 makes them equal. The formula does."""
    _, (formula,) = about_classes(goal, "undone_by")
    loss = Summed(goal, power, tilt)
    falling = compare(loss.term(1, ONE), "<", loss.term(1, NIL))
    premises = loss.every(falling)
    loss.assume(falling)
    p = loss.form(loss.charted(opened(formula)))
    require("p" not in p.names and loss.form(loss.summed(p)) is ONE, "the formula's sum is not 1")
    require(
        loss.is_common(loss.form(loss.term(1, loss.weighted(p)))),
        "the terms have different slopes there",
    )
    return premises


class _Terms:
    """The convex terms of the risk at one posterior."""

    def __init__(self, goal: Goal, power: Term, tilt: Term, p: tuple[Term, ...]) -> None:
        self.goal, self.loss = goal, Summed(goal, power, tilt)
        self.derivatives = {n: self.loss.terms_at(n, p) for n in (1, 2)}
        self.convex = self.loss.every(compare(self.loss.term(2, P), ">="))

    def derivative(self, count: int, index: int, x: Term) -> Term:
        term = self.derivatives[count][index]
        if x in (NIL, ONE):
            return limit(self.goal.context, term, "q", x, 1 if x is NIL else -1)
        return substitute(term, {"q": x})

    def curved(self, index: int) -> Term:
        """Its second derivative is analytic and not always zero, so the term is strictly convex."""
        return compare(self.derivative(2, index, num(fmpq(13, 29))), ">")

    def passes(self, index: int, x: Term, relation: str, level: Term) -> Term:
        """The slope is above (>) the level everywhere after x, or below it (<) before x."""
        if x is (ONE if relation == ">" else NIL):
            return TRUE
        slope = self.derivative(1, index, x)
        touches = all_of(order(slope, "==", level), self.curved(index))
        return any_of(order(slope, relation, level), touches)


@rule("formula", "formula", "index", "index", lemmas=(*LAGRANGE, "maximum theorem"))
def uneven(goal: Goal, power: Term, tilt: Term, first: int, second: int) -> list[Goal]:
    """At the uniform posterior, equal outputs give two terms different slopes.

    So they are not optimal. If the minimiser is unique it moves continuously with p, and a small
    change of p makes the class with the least output the most probable.
    """
    loss = claimed(goal, "classes_lack", "proper", "strictly_proper", "calibrated")
    require(not loss.free and max(first, second) < loss.count, "there is no such class")
    summed, classes = Summed(goal, power, tilt), range(loss.count)
    tilts = [substitute(tilt, summed.row(i)) for i in classes]
    slopes, total = summed.terms_at(1, [1 / loss.size for _ in classes]), add(*tilts)
    left, right = (substitute(slopes[i], {"q": tilts[i] / total}) for i in (first, second))
    unique = summed.every(compare(summed.term(2, P), ">")) * (goal.claim.data == "calibrated")
    return [*here(goal, compare(left, "!=", right)), *unique]


def _shares(values: tuple[Term, ...], count: int) -> list[fmpq]:
    require(len(values) == count, "each class needs one value")
    require(all(x.op == "num" and 0 <= x.data <= 1 for x in values), "a value is not in [0, 1]")
    return [x.data for x in values]


@rule("formula", "formula", "formula", "formula*", "formula*", "index", lemmas=LAGRANGE)
def slopes_cross(
    goal: Goal,
    power: Term,
    tilt: Term,
    level: Term,
    lows: tuple[Term, ...],
    highs: tuple[Term, ...],
    straight: int,
) -> list[Goal]:
    """Each slope crosses one level between its bounds on r.

    A minimiser with one r above its bounds and one below would gain by evening them out. It is
    unique if the bounds meet, or if every term but the ``straight`` one is strictly convex.
    """
    loss, (p, least, most) = about_classes(goal, "enclosed")
    require(not loss.free, "a vector has no value")
    terms, classes = _Terms(goal, power, tilt, p.args), range(loss.count)
    first, last = _shares(lows, loss.count), _shares(highs, loss.count)
    require(all(a <= b for a, b in zip(first, last, strict=True)), "the bounds are out of order")
    require(sum(first) <= 1 <= sum(last), "the bounds miss the simplex")
    terms.loss.argument(level)
    slack = sum(last) - sum(first)
    claims = [terms.curved(i) for i in classes if slack and i != straight]
    claims += [terms.passes(i, lows[i], "<", level) for i in classes]
    claims += [terms.passes(i, highs[i], ">", level) for i in classes]
    small, large = (
        [substitute(terms.loss.unscaled(num(x)), terms.loss.row(i)) for i, x in enumerate(side)]
        for side in ([max(x - slack, fmpq(0)) for x in first], [x + slack for x in last])
    )
    least_total, most_total = (combine("sum", [(x, ONE) for x in side]) for side in (small, large))
    claims += [compare(least.args[i] * most_total, "<=", small[i]) for i in classes]
    claims += [compare(most.args[i] * least_total, ">=", large[i]) for i in classes]
    return [*terms.convex, *here(goal, *dict.fromkeys(claims))]


@rule("formula", "formula", "index", "formula*", lemmas=LAGRANGE)
def starved(goal: Goal, power: Term, tilt: Term, index: int, ends: tuple[Term, ...]) -> list[Goal]:
    """No minimiser is interior: the other classes take everything at slopes below this one's."""
    loss, p = refuted(goal, "hessian_positive")
    require(index < loss.count, "there is no such class")
    require(sum(_shares(ends, loss.count)) >= 1 and ends[index] is NIL, "something is left over")
    terms = _Terms(goal, power, tilt, p)
    least = terms.derivative(1, index, NIL)
    slopes = (terms.derivative(1, i, x) for i, x in enumerate(ends) if x is not NIL)
    return [*terms.convex, *here(goal, *dict.fromkeys(order(x, "<", least) for x in slopes))]
