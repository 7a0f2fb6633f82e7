"""Statements about the minimisers of a regression loss for one distribution D, and their rules.

=========================  ===================================================================
``real_minimisers(D, I)``  D is a distribution. There is a minimiser, and each is in one of the
                           closed intervals I, which are in order. With ``data``, all of I is
                           claimed: each of its points is a minimiser.
``real_minimiser(D, t)``   D is a distribution, and t is a minimiser
``trend(D, a, b)``         R(x') - R(x) has a sign in ``data`` whenever a < x < x' < b. This
                           presumes that D is a distribution, that the loss is continuous, and
                           that a and b are in the closed range.
=========================  ===================================================================
"""

from __future__ import annotations

from itertools import pairwise

from symloss.kernel.binary.shapes import here, order
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.regression.model import Distribution, listed, model_in
from symloss.kernel.regression.statistics import MEAN_VALUE
from symloss.kernel.terms import (
    ANY,
    NEG,
    NONNEG,
    NONPOS,
    NONZERO,
    POS,
    ZERO,
    Term,
    all_of,
    between,
    compare,
    implies,
)


@rule(lemmas=(MEAN_VALUE,))
def trend_by_slope(goal: Goal) -> list[Goal]:
    """A trend, from the slope.

    Conclusion: ``trend(D, a, b)``, with signs S.
    Premises: R' has a sign in S at each output between a and b that is regular for every label.
    Side conditions: S does not hold both the positive and the negative sign.
    Why: R is continuous, and that is its derivative at all but countably many outputs. The mean
        value theorem allows for those.
    """
    loss, (stored, low, high) = model_in(goal, "trend")
    labels, allowed = Distribution.of(stored), goal.claim.data
    require(allowed & NONZERO != NONZERO, "slopes of both signs may cancel")
    regular = loss.for_each(loss.pieces.regular, labels, loss.z)
    sloping = implies(regular, compare(loss.risk(labels, loss.z, 1), allowed))
    return [loss.for_all(goal, between(low, loss.z, high), sloping)]


@rule()
def trend_by_convexity(goal: Goal) -> list[Goal]:
    """A trend of a convex risk, from its slope at one output.

    Conclusion: ``trend(D, a, b)``, with signs S.
    Premises: the loss is convex. Let t be b if S holds the negative sign, and a if it holds the
        positive one. Then t is interior and smooth for every label, and R'(t) has a sign in S.
    Side conditions: S holds just one of those two signs.
    Why: R is convex, so its chords before t have slopes of at most R'(t), and those after t have
        slopes of at least that.
    """
    loss, (stored, low, high) = model_in(goal, "trend")
    labels, allowed = Distribution.of(stored), goal.claim.data
    require(allowed & NONZERO in (NEG, POS), "the trend has no one direction")
    t = high if allowed & NEG else low
    require(t.op != "oo", "the output is infinite")
    smooth = all_of(loss.is_interior(t), loss.for_each(loss.pieces.smooth, labels, t))
    sloping = compare(loss.risk(labels, t, 1), allowed)
    return here(goal, loss.says("has", data="convex"), smooth, sloping)


@rule()
def minimiser_by_trends(goal: Goal) -> list[Goal]:
    """The risk falls to an output and rises after it.

    Conclusion: ``real_minimiser(D, t)``.
    Premises: the loss is continuous. D is a distribution, and t is in the closed range. R does not
        rise from the low end to t, nor fall from t to the high end.
    Why: R is continuous at t, or else t is an end, at which R has a limit since it is monotone.
    """
    loss, (stored, best) = model_in(goal, "real_minimiser")
    valid = all_of(loss.is_distribution(Distribution.of(stored)), loss.is_in_closure(best))
    before = loss.says("trend", stored, loss.low, best, data=NONPOS)
    after = loss.says("trend", stored, best, loss.high, data=NONNEG)
    return [loss.continuous(goal), *here(goal, valid, before, after)]


@rule("end*")
def minimiser_among(goal: Goal, ends: tuple[Term, ...]) -> list[Goal]:
    """One of the minimisers.

    Conclusion: ``real_minimiser(D, t)``.
    Premises: ``real_minimisers(D, I)``, with all of I claimed; t is in the first interval of I.
    Side conditions: I has an interval.
    Why: Each point of I is a minimiser.
    """
    loss, (stored, best) = model_in(goal, "real_minimiser")
    require(len(ends) >= 2, "there is no interval")
    inside = all_of(order(ends[0], "<=", best), order(best, "<=", ends[1]))
    return here(goal, loss.says("real_minimisers", stored, listed(*ends), data=True), inside)


@rule("formula*", "signs*", "index*", lemmas=("extreme value theorem", "l'Hopital's rule"))
def minimisers_by_trends(
    goal: Goal, cuts: tuple[Term, ...], trends: tuple[int, ...], places: tuple[int, ...]
) -> list[Goal]:
    """The minimisers, from the trend between each two knots.

    Conclusion: ``real_minimisers(D, I)``.
    Premises: the loss is continuous, and D is a distribution. The knots, which are the cuts and the
        two ends, increase strictly. The ends of the intervals I equal the knots with the numbers
        ``places``. Between each two knots R has its trend, if one is given. Let r be the risk at
        the first end of I. Outside I, R > r at each knot that R neither rises to nor falls from,
        and throughout each gap with no trend. If all of I is claimed, R = r where each further
        interval begins.
    Side conditions: no cut mentions the output or y. A trend is one sign, or is left open; the
        first and the last are not. The places are in order. R is not constant from one interval of
        I to the next. If all of I is claimed, R is constant on each gap within it. A limit at an
        end is found, with l'Hopital's rule if need be.
    Why: R is monotone near each end, so with its limits it is continuous on the closed range, and
        has a minimiser by the extreme value theorem. None is where R is strictly monotone, or at a
        knot that it rises to or falls from, or where R > r. A gap outside I on which R is constant
        has the risk of a knot outside I. So the minimisers are in I. If all of I is claimed, R is r
        throughout it, and so each of its points is as good as a minimiser.
    """
    loss, (stored, intervals) = model_in(goal, "real_minimisers")
    labels, exact = Distribution.of(stored), goal.claim.data
    knots = (loss.low, *cuts, loss.high)
    require(all(x.names.isdisjoint(("y", loss.output)) for x in cuts), "a cut is not fixed")
    require(len(trends) == len(knots) - 1, "each gap needs a trend")
    require(all(trend in (NEG, ZERO, POS, ANY) for trend in trends), "a trend is not one sign")
    require(ANY not in (trends[0], trends[-1]), "the trend at an end is left open")
    require(len(places) == len(intervals.args), "each end of an interval needs a knot")
    require(places and len(places) % 2 == 0, "an interval needs two ends")
    spans = list(zip(places[::2], places[1::2], strict=True))
    in_order = all(a <= b for a, b in spans) and all(a[1] < b[0] for a, b in pairwise(spans))
    require(in_order and places[-1] < len(knots), "the places are not knots in order")
    claimed_knots = {k for first, last in spans for k in range(first, last + 1)}
    claimed_gaps = {k for first, last in spans for k in range(first, last)}

    def risk(knot: int) -> Term:
        return loss.risk_or_limit(goal.context, labels, knots[knot])

    claims = [
        loss.is_distribution(labels),
        all_of(*(order(a, "<", b) for a, b in pairwise(knots))),
        all_of(*(order(x, "==", knots[k]) for x, k in zip(intervals.args, places, strict=True))),
    ]
    for k in range(len(knots)):
        is_passed = (k > 0 and trends[k - 1] == POS) or (k < len(trends) and trends[k] == NEG)
        if k not in claimed_knots and not is_passed:
            claims.append(order(risk(k), ">", risk(places[0])))
    if exact:
        require(all(trends[k] == ZERO for k in claimed_gaps), "the risk varies in an interval")
        claims += [order(risk(first), "==", risk(places[0])) for first, _ in spans[1:]]
    premises = [loss.continuous(goal), *here(goal, *claims)]
    for k, (trend, (low, high)) in enumerate(zip(trends, pairwise(knots), strict=True)):
        if trend != ANY:
            joins_two = trend == ZERO and k not in claimed_gaps and {k, k + 1} <= claimed_knots
            require(not joins_two, "the risk is constant between two intervals")
            premises += here(goal, loss.says("trend", stored, low, high, data=trend))
        elif k not in claimed_gaps:
            worse = order(loss.risk(labels, loss.z), ">", risk(places[0]))
            premises.append(loss.for_all(goal, between(low, loss.z, high), worse))
    return premises
