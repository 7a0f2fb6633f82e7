"""Statements about what a regression loss learns from every distribution, and their rules.

====================================  ========================================================
``proportional(V)``                   the loss is continuous, and for each label its slope is
                                      m*V at all but countably many outputs, where m is
                                      positive and the same for all labels
``statistic(g, h, w, level)``         the finding ``Learns``; ``data`` has its kind, and whether
                                      it is clipped
``leans(h, w, low, high)``            the finding ``Leans``, for labels between two ends
====================================  ========================================================

With the labels reweighted by w, let S(t) be the mean of t - h for a mean; of [t > h] - level for a
quantile; and of (t - h) times 1 - level where t > h, and times level elsewhere, for an expectile. S
never falls. The statistic's values are the closed interval that lies between the t with S(t) < 0
and those with S(t) > 0. If no label has any weight, S is zero and every number is a value.
"""

from __future__ import annotations

from symloss.kernel.binary.shapes import here, order
from symloss.kernel.germs import one_sided
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.regression.model import Model, Y, model_in
from symloss.kernel.regression.pieces import is_continuous, pieces_of
from symloss.kernel.regression.reading import Range
from symloss.kernel.rules import body, defined
from symloss.kernel.statements import throughout
from symloss.kernel.terms import HALF, NIL, ONE, Term, all_of, between, bind, call, compare, implies

MEAN_VALUE = "mean value theorem"
PLAIN = {"learns_mean": "mean", "learns_median": "quantile"}  # the kind that each property names


def proportional(loss: Model, equation: Term) -> Term:
    return loss.says("proportional", bind("y", bind(loss.output, equation)))


def statistic(
    loss: Model, kind: str, link: Term, of: Term, weight: Term, level: Term, *, clipped: bool
) -> Term:
    """A mean ignores the level."""
    parts = bind(loss.output, link), bind("y", of), bind("y", weight), level
    return loss.says("statistic", *parts, data=(kind, clipped))


def identification(kind: str, link: Term, of: Term, weight: Term, level: Term) -> Term:
    """The formula whose mean has the sign of S at the link."""
    above = compare(link, ">", of)
    if kind == "quantile":
        return weight * call("where", above, 1 - level, -level)
    if kind == "expectile":
        return weight * call("where", above, 1 - level, level) * (link - of)
    require(kind == "mean", "there is no such kind of statistic")
    return weight * (link - of)


@rule("formula")
def slope_in_proportion(goal: Goal, factor: Term) -> list[Goal]:
    """The slope, up to a positive factor.

    Conclusion: ``proportional(V)``.
    Premises: the loss is continuous. At every interior output, m > 0. For every label and every
        interior output that is regular, the slope of the loss's piece is m*V.
    Side conditions: m does not mention y.
    Why: At all but countably many outputs, the loss equals its piece nearby and is regular.
    """
    loss, (equation,) = model_in(goal, "proportional")
    require("y" not in factor.names, "the factor depends on the label")
    interior = loss.is_interior(loss.z)
    same = compare(loss.derivative(1), "==", factor * body(body(equation)))
    return [
        loss.continuous(goal),
        loss.for_all(goal, interior, compare(factor, ">")),
        loss.for_all(goal, all_of(loss.labels, interior), implies(loss.pieces.regular, same)),
    ]


@rule("side", lemmas=(MEAN_VALUE, "l'Hopital's rule"))
def identified(goal: Goal, side: int) -> list[Goal]:
    """A statistic, from the slope.

    Conclusion: ``statistic(g, h, w, level)``.
    Premises: 0 < level < 1. For every label, h is defined and w >= 0. At every interior output g is
        continuous, and where it is regular side*g' >= 0. ``proportional(g'*V)``, where the mean of
        V has the sign of S(g). Unless the statistic is clipped, h lies between the limits of g at
        the two ends, for every label.
    Side conditions: those limits are found, with l'Hopital's rule if need be.
    Why: Take side 1; the other is its mirror image. R and g are continuous, and at all but
        countably many outputs R' has the sign of g'*S(g). By the mean value theorem g never falls.
        Between two outputs with the same g, R is constant. Between two with different g, g' > 0 on
        some interval, so R falls strictly if g is below the statistic's values there, is constant
        if g is among them, and rises strictly if g is above. Being monotone near each end, R has a
        limit there, which at a closed end is its value. So the minimisers are the outputs and ends
        at which g, or its limit, is closest to the statistic's values. Those lie between the least
        and the greatest h, so with the last premise g reaches them all. If no label has weight, R
        is constant.
    """
    loss, (*bound, level) = model_in(goal, "statistic")
    (link, of, weight), (kind, clipped) = map(body, bound), goal.claim.data
    interior, slopes = loss.is_interior(loss.z), pieces_of(link, loss.output)
    rising = implies(slopes.regular, compare(side * slopes.derivatives[1], ">="))
    equation = slopes.derivatives[1] * identification(kind, link, of, weight, level)
    premises = [
        *here(goal, between(NIL, level, ONE)),
        loss.for_all(goal, loss.labels, all_of(defined(of), compare(weight, ">="))),
        loss.for_all(goal, interior, all_of(is_continuous(link, loss.output), rising)),
        *here(goal, proportional(loss, equation)),
    ]
    if clipped:
        return premises
    first = one_sided(goal.context, link, loss.output, loss.low, 1)
    last = one_sided(goal.context, link, loss.output, loss.high, -1)
    least, greatest = (first, last) if side == 1 else (last, first)
    reached = all_of(order(least, "<=", of), order(of, "<=", greatest))
    return [*premises, loss.for_all(goal, loss.labels, reached)]


@rule()
def plain_statistic(goal: Goal) -> list[Goal]:
    """The mean or the median itself.

    Conclusion: the loss has ``learns_mean``, or ``learns_median``.
    Premises: ``statistic(z, y, 1, 1/2)``, as a mean or as a quantile, and not clipped.
    Why: That says the same.
    """
    loss, _ = model_in(goal, "has")
    require(goal.claim.data in PLAIN, "the property names no statistic")
    return here(goal, statistic(loss, PLAIN[goal.claim.data], loss.z, Y, ONE, HALF, clipped=False))


def leans(labels: Range, of: Term, weight: Term, side: int) -> Term:
    low, high, *closed = labels
    return Term("leans", (bind("y", of), bind("y", weight), low, high), (side, *closed))


@rule(lemmas=(MEAN_VALUE, "Chebyshev's sum inequality", "Jensen's inequality"))
def leaning(goal: Goal) -> list[Goal]:
    """The side to which a weight and a transform move a statistic.

    Conclusion: ``leans(h, w, low, high)``, for a side.
    Premises: on the labels' interval h and w are continuous, and w >= 0. Inside it h is smooth,
        with h' > 0 and side*h'' >= 0; and side*w' >= 0 where w is regular.
    Why: Take side -1. By the mean value theorem w never rises, so by Chebyshev's sum inequality the
        reweighting does not raise the mean of any rising function. It thus raises no mean, quantile
        or expectile. And h is concave and rises strictly, so by Jensen's inequality the label at
        which h has its mean is at most the mean label.
    """
    require(goal.claim.op == "leans", "the claim is not about the side of a statistic")
    require("y" not in goal.context.names | goal.claim.names, "the label is already in use")
    transform, reweighting, low, high = goal.claim.args
    side, *closed = goal.claim.data
    of, weight = body(transform), body(reweighting)
    continuous = all_of(is_continuous(of, "y"), is_continuous(weight, "y"), compare(weight, ">="))
    h, w = pieces_of(of, "y"), pieces_of(weight, "y")
    bent = all_of(h.smooth, compare(h.derivatives[1], ">"), compare(side * h.derivatives[2], ">="))
    monotone = implies(w.regular, compare(side * w.derivatives[1], ">="))
    return here(
        goal,
        throughout(Range(low, high, *closed).contains(Y), continuous),
        throughout(between(low, Y, high), all_of(bent, monotone)),
    )
