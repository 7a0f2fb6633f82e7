"""Rules that compare the slopes of a sum's terms at one posterior. They need N to be given.

The terms T, the outputs r, and the facts Existence and Exchange are those of ``separable``.
"""

from __future__ import annotations

from flint import fmpq

from symloss.kernel.binary.shapes import here, order
from symloss.kernel.classes.claims import (
    EXTREME_VALUE,
    L_HOPITAL,
    LAGRANGE,
    LINEARITY,
    MEAN_VALUE,
    claimed,
    refuted,
)
from symloss.kernel.classes.model import about_classes, combine
from symloss.kernel.classes.sums import P, Summed
from symloss.kernel.germs import limit
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.terms import NIL, ONE, TRUE, Term, add, all_of, any_of, compare, num, substitute

_SAMPLE = num(fmpq(13, 29))  # any point of (0, 1) would do; a second derivative is rarely 0 at this


class _Terms:
    """The terms of the risk at one posterior. ``convex`` holds the premises that T'' >= 0."""

    def __init__(self, goal: Goal, power: Term, tilt: Term, p: tuple[Term, ...]) -> None:
        self.goal, self.loss = goal, Summed(goal, power, tilt)
        self.derivatives = {n: self.loss.terms_at(n, p) for n in (1, 2)}
        self.convex = self.loss.every(compare(self.loss.term(2, P), ">="))

    def derivative(self, count: int, index: int, x: Term) -> Term:
        """A derivative of one class's term at x, or at 0 and 1 its limit, which may be infinite."""
        term = self.derivatives[count][index]
        if x in (NIL, ONE):
            return limit(self.goal.context, term, "q", x, 1 if x is NIL else -1)
        return substitute(term, {"q": x})

    def unscaled(self, index: int, r: fmpq) -> Term:
        """One class's output at this r, before the outputs are scaled to have sum 1."""
        return substitute(self.loss.unscaled(num(r)), self.loss.row(index))

    def curved(self, index: int) -> Term:
        """A condition under which a convex term is strictly convex.

        T'' is analytic and not always 0. By the identity theorem it is 0 on no interval.
        """
        return compare(self.derivative(2, index, _SAMPLE), ">")

    def passes(self, index: int, x: Term, relation: str, level: Term) -> Term:
        """A condition under which the slope is above (>) the level after x, or below (<) before."""
        if x is (ONE if relation == ">" else NIL):
            return TRUE
        slope = self.derivative(1, index, x)
        touches = all_of(order(slope, "==", level), self.curved(index))
        return any_of(order(slope, relation, level), touches)


@rule(
    "formula", "formula", "index", "index",
    lemmas=(EXTREME_VALUE, LAGRANGE, LINEARITY, MEAN_VALUE, "maximum theorem"),
)  # fmt: skip
def uneven(goal: Goal, power: Term, tilt: Term, first: int, second: int) -> list[Goal]:
    """Equal outputs are not optimal for the uniform posterior.

    Conclusion: the loss lacks proper, strictly_proper or calibrated.
    Premises: at the uniform posterior and equal outputs, the terms of the classes ``first`` and
        ``second`` have different slopes. For calibrated, also T'' > 0.
    Side conditions: the linearity of sums splits the risk into terms T. The loss has no free
        vector.
    Why: By Lagrange multipliers q = p is not a minimiser there, so the loss is not proper. If T'' >
        0 for every p, then ``one`` and ``zero`` are convex by the mean value theorem, so the risk
        is bounded below and continuous in p and r together, with oo as a value. Each p has one
        minimiser (extreme value theorem), which by the maximum theorem moves continuously with p.
        At the uniform p the outputs are not all equal, so some class's is below the largest. Make
        that class a little more probable than the rest. Its output is still below the largest, so
        the loss is not calibrated.
    """
    loss = claimed(goal, "classes_lack", "proper", "strictly_proper", "calibrated")
    require(not loss.free and max(first, second) < loss.count, "there is no such class")
    summed = Summed(goal, power, tilt)
    classes = range(loss.count)
    tilts = [substitute(tilt, summed.row(i)) for i in classes]
    slopes = summed.terms_at(1, [1 / loss.size for _ in classes])
    total = add(*tilts)  # at equal outputs, r is the tilt over its total
    left, right = (substitute(slopes[i], {"q": tilts[i] / total}) for i in (first, second))
    premises = here(goal, compare(left, "!=", right))
    if goal.claim.data == "calibrated":
        premises += summed.every(compare(summed.term(2, P), ">"))
    return premises


def _shares(values: tuple[Term, ...], count: int) -> list[fmpq]:
    require(len(values) == count, "each class needs one value")
    require(all(x.op == "num" and 0 <= x.data <= 1 for x in values), "a value is not in [0, 1]")
    return [x.data for x in values]


@rule(
    "formula", "formula", "formula", "formula*", "formula*", "index",
    lemmas=(EXTREME_VALUE, L_HOPITAL, LAGRANGE, LINEARITY, MEAN_VALUE, "identity theorem"),
)  # fmt: skip
def slopes_cross(
    goal: Goal,
    power: Term,
    tilt: Term,
    level: Term,
    lows: tuple[Term, ...],
    highs: tuple[Term, ...],
    straight: int,
) -> list[Goal]:
    """The minimiser is close to where the slopes cross one level.

    Conclusion: ``enclosed(p, least, most)``.
    Premises: T'' >= 0. Each class's slope is below the level before its entry of ``lows``, and
        above it after its entry of ``highs``. Unless the slack sum(highs) - sum(lows) is 0, every
        term but the ``straight`` one has T'' > 0 at one point. Outputs whose r are within the slack
        of their bounds lie between ``least`` and ``most``.
    Side conditions: the linearity of sums splits the risk into terms T. The bounds are rationals
        with 0 <= lows <= highs <= 1 and sum(lows) <= 1 <= sum(highs). Neither the loss nor the
        level has a free vector. Slopes at 0 and 1 are limits, worked out with l'Hopital's rule.
    Why: The slopes never fall, by the mean value theorem, and there is a minimiser r (Existence, by
        the extreme value theorem). It cannot have both r[i] > highs[i] and r[j] < lows[j], since
        the slope of i would be above the level and that of j below, against Exchange (Lagrange
        multipliers). So if r[i] > highs[i], every other r[j] is at least lows[j], and r[i] <= 1 -
        sum(lows) + lows[i] <= highs[i] + slack. Likewise r[i] >= lows[i] - slack.

        If the slack is 0, that leaves one point. Otherwise, two minimisers would differ in at least
        two classes. One of their terms has T'' > 0 somewhere, and is analytic, so it is strictly
        convex by the identity theorem. The midpoint would then be better.

        An output is u[i]/sum(u), where u[i] rises with r[i]. So it is at least the smallest u[i]
        over the largest sum, and at most the largest u[i] over the smallest sum, which the last
        premises compare with ``least`` and ``most``.
    """
    loss, (p, least, most) = about_classes(goal, "enclosed")
    require(not loss.free, "a vector has no value")
    terms = _Terms(goal, power, tilt, p.args)
    classes = range(loss.count)
    lower, upper = _shares(lows, loss.count), _shares(highs, loss.count)
    require(all(a <= b for a, b in zip(lower, upper, strict=True)), "the bounds are out of order")
    require(sum(lower) <= 1 <= sum(upper), "the bounds miss the simplex")
    terms.loss.argument(level)
    slack = sum(upper) - sum(lower)
    claims = []
    if slack != 0:
        claims += [terms.curved(i) for i in classes if i != straight]
    claims += [terms.passes(i, lows[i], "<", level) for i in classes]
    claims += [terms.passes(i, highs[i], ">", level) for i in classes]
    small = [terms.unscaled(i, max(lower[i] - slack, fmpq(0))) for i in classes]
    large = [terms.unscaled(i, upper[i] + slack) for i in classes]
    least_total = combine("sum", [(x, ONE) for x in small])
    most_total = combine("sum", [(x, ONE) for x in large])
    claims += [compare(least.args[i] * most_total, "<=", small[i]) for i in classes]
    claims += [compare(most.args[i] * least_total, ">=", large[i]) for i in classes]
    return [*terms.convex, *here(goal, *dict.fromkeys(claims))]


@rule(
    "formula", "formula", "index", "formula*",
    lemmas=(L_HOPITAL, LAGRANGE, LINEARITY, MEAN_VALUE),
)  # fmt: skip
def starved(goal: Goal, power: Term, tilt: Term, index: int, ends: tuple[Term, ...]) -> list[Goal]:
    """A class gets nothing if the others can take everything at lower slopes.

    Conclusion: p refutes hessian_positive.
    Premises: T'' >= 0. Each class with a positive entry of ``ends`` has a slope there that is below
        the slope of the class ``index`` at 0.
    Side conditions: the linearity of sums splits the risk into terms T. ``ends`` are rationals in
        [0, 1] with a sum of at least 1, and that of ``index`` is 0. Slopes at 0 and 1 are limits,
        worked out with l'Hopital's rule.
    Why: At an interior point the other classes' r add up to less than 1, so one of them is before
        its end. Slopes never fall, by the mean value theorem, so its slope is below that of
        ``index``. So by Lagrange multipliers no interior point is a minimiser.
    """
    loss, p = refuted(goal, "hessian_positive")
    require(index < loss.count, "there is no such class")
    require(sum(_shares(ends, loss.count)) >= 1 and ends[index] is NIL, "something is left over")
    terms = _Terms(goal, power, tilt, p)
    least = terms.derivative(1, index, NIL)
    slopes = (terms.derivative(1, i, x) for i, x in enumerate(ends) if x is not NIL)
    return [*terms.convex, *here(goal, *dict.fromkeys(order(x, "<", least) for x in slopes))]
