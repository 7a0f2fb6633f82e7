"""The rules by which a binary loss has a property, or lacks it."""

from __future__ import annotations

from symloss.kernel.binary.minimisers import (
    LIMITS,
    MEAN_VALUE,
    all_compare,
    all_minimisers,
    rising,
    sloping,
    unbroken,
)
from symloss.kernel.binary.properties import (
    TRUTHFUL,
    P,
    every_posterior,
    failure,
    flips_at,
    report,
)
from symloss.kernel.binary.shapes import BOUND, Shape, X, about, at, here
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.rules import exists
from symloss.kernel.terms import (
    HALF,
    MINUS_INFINITY,
    NEG,
    NIL,
    ONE,
    POS,
    Term,
    all_of,
    any_of,
    call,
    compare,
    implies,
    negate,
    num,
)


def _skew(loss: Shape, x: Term) -> Term:
    """The symmetry fails at x. Slopes are compared inside pieces, and fix no constant."""
    if not loss.slopes:
        return compare(loss.risk(ONE, x), "!=", loss.risk(NIL, loss.mirror(x)))
    image, differences = loss.mirror(x), []
    for i in loss.pieces:
        for j in loss.pieces:
            one, zero = at(loss.formula(i, ONE, 1), x), at(loss.formula(j, NIL, 1), image)
            differences.append(
                all_of(loss.inside(x, i), loss.inside(image, j), compare(one, "!=", -zero))
            )
    return any_of(*differences)


@rule()
def definition(goal: Goal) -> list[Goal]:
    """The definition of a property.

    Conclusion: the loss has the property.
    Premises: for every posterior p: if proper, p is a minimiser; if strictly proper or
        sigmoid_is_posterior, there is a minimiser and each reports p; if calibrated, there is one
        and each is on p's side of the centre, unless p = 1/2; if hessian_positive, there is exactly
        one and it is regular. If symmetric: the symmetry fails at no interior output. If
        noise_tolerant: the risk at p = 1/2 is the same at every interior output as at the centre.
    Side conditions: the property is one of these. The name p, or that of the output, is not in use.
    Why: These are the definitions. For a loss given by slopes, symmetry is that of the slopes,
        wherever an output and its mirror image both lie in pieces. Such a loss is continuous, so
        its risk is constant if the slope of that is zero in every piece.
    """
    loss, _ = about(goal, "has")
    attained = loss.says("attained", P)
    match goal.claim.data:
        case "proper":
            return every_posterior(goal, loss.says("minimiser", P, P))
        case "strictly_proper" | "sigmoid_is_posterior":
            return every_posterior(goal, attained, all_compare(loss, P, "==", report(loss, P)))
        case "calibrated":
            return every_posterior(goal, flips_at(loss, HALF))
        case "hessian_positive":
            return every_posterior(
                goal, attained, loss.says("unique", P), loss.says("regular", P, data=True)
            )
        case "symmetric":
            return [loss.every_output(goal, None, negate(_skew(loss, X)))]
        case "noise_tolerant" if loss.slopes:
            return [
                loss.every_output(goal, piece, compare(loss.formula(piece, HALF, 1), "=="))
                for piece in loss.pieces
            ]
        case "noise_tolerant":
            level = compare(loss.risk(HALF, X), "==", loss.risk(HALF, loss.centre))
            return [loss.every_output(goal, None, level)]
    raise Rejected("the property has a rule of its own")


@rule(lemmas=MEAN_VALUE)
def convex(goal: Goal) -> list[Goal]:
    """Convexity, piece by piece.

    Conclusion: the loss is convex.
    Premises: for each label: the second derivative is not negative in any piece; and at each cut
        the loss is continuous, with finite one-sided slopes that do not drop.
    Why: By the mean value theorem the slope never decreases within a piece, and so nowhere. By the
        same theorem, and continuity at the cuts, the slope of a chord lies between the slopes at
        its ends. So of two adjacent chords the second is at least as steep, which is convexity.
    """
    loss, _ = about(goal, "has")
    require(goal.claim.data == "convex", "the claim is about another property")
    premises = []
    for label in (ONE, NIL):
        premises += [
            loss.every_output(goal, k, compare(loss.formula(k, label, 2), ">="))
            for k in loss.pieces
        ]
        premises += here(goal, *(loss.convex_at(goal.context, cut, label) for cut in loss.cuts))
    return premises


@rule("end*", "formula*", lemmas=MEAN_VALUE)
def ranked(goal: Goal, knots: tuple[Term, ...], formulas: tuple[Term, ...]) -> list[Goal]:
    """One increasing function recovers the posterior.

    Conclusion: the loss is rank preserving.
    Premises: the formulas make a strictly increasing g between the given knots, as in ``rising``.
        For every posterior p there is a minimiser, and each is interior, lies between the outer
        knots and has g = p.
    Side conditions: those of ``rising``. Neither the knots nor the formulas mention p.
    Why: g increases strictly by the mean value theorem. So the minimiser is the one solution of g =
        p, which increases strictly with p.
    """
    loss, _ = about(goal, "has")
    require(goal.claim.data == "rank_preserving", "the claim is about another property")
    require(all("p" not in term.names for term in knots + formulas), "the function depends on p")
    premises, undone = rising(goal, loss, knots, formulas, P)
    return [
        *premises,
        *every_posterior(goal, loss.says("attained", P), all_minimisers(loss, P, undone)),
    ]


@rule(lemmas=("Fermat's theorem", *MEAN_VALUE))
def ranked_by_weight(goal: Goal) -> list[Goal]:
    """A positive weight orders the minimisers.

    Conclusion: the loss is rank preserving.
    Premises: D = loss(., 1) - loss(., 0) has D' < 0 in every piece. The loss is continuous. For
        every posterior there is exactly one minimiser, and it is no knot.
    Why: D falls strictly, by the mean value theorem, and C = loss(., 0) + p*D. Let a and b be the
        minimisers for p < r. Each does at least as well as the other at its own posterior, and
        these two inequalities add up to (r - p)*(D(b) - D(a)) <= 0. So a <= b. If a = b, Fermat's
        theorem makes C'(a) zero for both posteriors, and then D'(a) = 0, which is not so.
    """
    loss, _ = about(goal, "has")
    require(goal.claim.data == "rank_preserving", "the claim is about another property")
    weights = [compare(loss.formula(k, NIL, 1), ">", loss.formula(k, ONE, 1)) for k in loss.pieces]
    in_piece = all_of(*(compare(X, "!=", loss.knots[cut]) for cut in loss.cuts))
    single = (loss.says("attained", P), loss.says("unique", P), all_minimisers(loss, P, in_piece))
    return [
        *(loss.every_output(goal, piece, claim) for piece, claim in enumerate(weights)),
        *unbroken(goal, loss),
        *every_posterior(goal, *single),
    ]


@rule("name*", "end*")
def counterexample(goal: Goal, keys: tuple[str, ...], values: tuple[Term, ...]) -> list[Goal]:
    """A counterexample, which may depend on the parameters.

    Conclusion: the loss lacks the property.
    Premises: the condition that ``failure`` gives for these keys and values.
    Side conditions: the keys are those of a counterexample to this property.
    Why: Each case of ``failure`` contradicts the definition, as its comment says.
    """
    loss, _ = about(goal, "lacks")
    require(len(keys) == len(values), "each key needs one value")
    return here(goal, failure(loss, goal.claim.data, dict(zip(keys, values, strict=True))))


@rule("index", "index", lemmas=("Fermat's theorem", "second derivative test"))
def fails_somewhere(goal: Goal, piece: int, label: int) -> list[Goal]:
    """A local condition fails at some output.

    Conclusion: the loss lacks the property.
    Premises: some x in the piece fails the property's test. For a property that says that x is a
        minimiser for the posterior that it reports: at that posterior C'(x) != 0 or C''(x) < 0. For
        convexity: the label's loss has a negative second derivative. For symmetry: it fails at x.
        For noise tolerance: C'(x) != 0 at p = 1/2. A posterior has to be one that the loss allows.
    Side conditions: the property is one of these, and the piece and the label exist.
    Why: By Fermat's theorem and the second derivative test, such an x is no minimiser. A convex
        function less its tangent at x is least at x, so the second derivative test applies to it
        too. Symmetry fails by definition, and a constant has no slope.
    """
    loss, _ = about(goal, "lacks")
    name = goal.claim.data
    if name in TRUTHFUL:
        p = X if loss.output == "q" else call("sigmoid", X)
        fails = any_of(
            compare(loss.formula(piece, p, 1), "!="), compare(loss.formula(piece, p, 2), "<")
        )
        if loss.is_bounded:
            fails = all_of(loss.allows(p), fails)
    elif name == "noise_tolerant":
        fails = compare(loss.formula(piece, HALF, 1), "!=")
    elif name == "convex":
        require(label in (0, 1), "there is no such label")
        fails = compare(loss.formula(piece, num(label), 2), "<")
    else:
        require(name == "symmetric", "the property is not about single outputs")
        fails = _skew(loss, X)
    return here(goal, exists(BOUND, all_of(loss.inside(X, piece), fails)))


@rule("index", "index", lemmas=LIMITS)
def kinked(goal: Goal, cut: int, label: int) -> list[Goal]:
    """Convexity fails at a cut.

    Conclusion: the loss is not convex.
    Premises: for this label it is false that the loss is continuous at the cut, with finite limits
        of the slope that do not drop.
    Side conditions: the cut and the label exist. The limits are found, with l'Hopital's rule if
        need be.
    Why: A convex function on an open interval lies between two of its chords near each point, so it
        is continuous. Its slope never decreases, so each limit at the cut lies between slopes on
        the two sides, and they are in order.
    """
    loss, _ = about(goal, "lacks")
    require(goal.claim.data == "convex" and cut in loss.cuts and label in (0, 1), "no such join")
    return here(goal, negate(loss.convex_at(goal.context, cut, num(label))))


@rule("index", lemmas=MEAN_VALUE)
def off_centre(goal: Goal, piece: int) -> list[Goal]:
    """A convex risk slopes at the centre.

    Conclusion: the loss is not calibrated.
    Premises: the centre lies in the piece; C' is not zero there for p = 1/2; the loss is convex.
        If it has bounds on the posterior, 1/2 is strictly within them.
    Why: Say that slope is positive. It is linear in p, so it is positive for some p > 1/2. That
        risk is convex, so its slope is positive from just below the centre onwards, and by the mean
        value theorem it rises there. No minimiser is then above the centre, though calibration
        needs one. A negative slope is the mirror image.
    """
    loss, _ = about(goal, "lacks")
    require(goal.claim.data == "calibrated", "the claim is about another property")
    slopes = compare(at(loss.formula(piece, HALF, 1), loss.centre), "!=")
    convex = loss.says("has", data="convex")
    return [*here(goal, loss.inside(loss.centre, piece), slopes, convex), *_around_half(goal, loss)]


def _around_half(goal: Goal, loss: Shape) -> list[Goal]:
    """Goals for "the loss allows posteriors on both sides of 1/2". They make an interval."""
    if not loss.is_bounded:
        return []
    sides = (all_of(compare(X, side, HALF), loss.allows(X)) for side in (POS, NEG))
    return here(goal, *(exists(BOUND, side) for side in sides))


@rule("formula")
def irregular(goal: Goal, p: Term) -> list[Goal]:
    """No regular minimiser at one posterior.

    Conclusion: the loss lacks hessian_positive.
    Premises: the loss allows p; no minimiser for p is regular.
    Why: The property needs a regular minimiser for every posterior.
    """
    loss, _ = about(goal, "lacks")
    require(goal.claim.data == "hessian_positive", "the claim is about another property")
    return here(goal, loss.allows(p), loss.says("regular", p, data=False))


@rule()
def skew(goal: Goal) -> list[Goal]:
    """The symmetry fails at an output.

    Conclusion: ``skew(x)``.
    Premises: the loss for the label 1 at x differs from that for 0 at the mirror image. For a loss
        given by slopes: both outputs lie in pieces, and the slopes are not opposite.
    Why: That is the statement's meaning.
    """
    loss, (x,) = about(goal, "skew")
    return here(goal, _skew(loss, x))


@rule()
def above_chord(goal: Goal) -> list[Goal]:
    """Above the chord, by values.

    Conclusion: ``bulges(a, b, c)``, for the loss f of one label.
    Premises: f(b)*(c - a) > f(a)*(c - b) + f(c)*(b - a).
    Side conditions: the loss itself is known, not just its slopes.
    Why: Divide by c - a, which is positive. The right side is then the chord's height at b.
    """
    loss, (a, b, c) = about(goal, "bulges")
    left, middle, right = (loss.risk(num(goal.claim.data), x) for x in (a, b, c))
    return here(goal, compare(middle * (c - a), ">", left * (c - b) + right * (b - a)))


@rule("formula", lemmas=MEAN_VALUE)
def slope_drops(goal: Goal, level: Term) -> list[Goal]:
    """Above the chord, by slopes.

    Conclusion: ``bulges(a, b, c)``, for the loss f of one label.
    Premises: a < b < c, and the loss is continuous. In every piece, f' is above the level between a
        and b, and below it between b and c.
    Why: By the mean value theorem on each piece, the chord from a to b is steeper than the level,
        and that from b to c less steep. So f(b) is above the chord from a to c.
    """
    loss, (a, b, c) = about(goal, "bulges")
    label = num(goal.claim.data)
    return [
        *sloping(goal, loss, label, a, b, POS, level),
        *sloping(goal, loss, label, b, c, NEG, level),
    ]


@rule(lemmas=("extreme value theorem", "intermediate value theorem", *LIMITS))
def jumps_over(goal: Goal) -> list[Goal]:
    """The minimiser passes an output without taking it.

    Conclusion: ``skips(p1, p2, t)``.
    Premises: t is interior. Every minimiser is below t for p1, and above t for p2. For no posterior
        between them is t a minimiser. The loss is continuous.
    Side conditions: the loss itself is known. For each label its limits at the ends are found, with
        l'Hopital's rule if need be, and none is minus infinity.
    Why: By the extreme value theorem C has a least value L(p) at or below t, and R(p) at or above
        t. Both are continuous in p: add a constant so that the loss is not negative, and then a
        small change of p changes every risk by a factor close to 1. L < R at p1 and L > R at p2, so
        by the intermediate value theorem L = R somewhere between. There each side of t holds a
        minimiser, and neither is t.
    """
    loss, (first, second, skipped) = about(goal, "skips")
    premises = here(
        goal,
        loss.inside(skipped),
        all_compare(loss, first, "<", skipped),
        all_compare(loss, second, ">", skipped),
    )
    among = compare((P - first) * (P - second), "<=")
    never = every_posterior(goal, implies(among, all_compare(loss, P, "!=", skipped)))
    return [*premises, *_continuous_and_bounded(goal, loss), *never]


@rule("side", lemmas=("maximum theorem", *LIMITS))
def lopsided(goal: Goal, side: int) -> list[Goal]:
    """At p = 1/2 the minimisers are all on one side.

    Conclusion: the loss is not calibrated.
    Premises: for p = 1/2 every minimiser is above (side 1) or below (-1) the centre. The loss is
        continuous. If it has bounds on the posterior, 1/2 is strictly within them.
    Side conditions: the loss itself is known. For each label its limits at the ends are found, with
        l'Hopital's rule if need be, and none is minus infinity.
    Why: Take side 1, and suppose that the loss is calibrated. Then each p < 1/2 has a minimiser
        below the centre. As p rises to 1/2, these have a limit point in the closed range, at or
        below the centre. By the maximum theorem it is a minimiser for 1/2, against the premise.
        Side -1 is the mirror image.
    """
    loss, _ = about(goal, "lacks")
    require(goal.claim.data == "calibrated", "the claim is about another property")
    aside = all_compare(loss, HALF, ">" if side == 1 else "<", loss.centre)
    return [*here(goal, aside), *_continuous_and_bounded(goal, loss), *_around_half(goal, loss)]


def _continuous_and_bounded(goal: Goal, loss: Shape) -> list[Goal]:
    """Goals for continuity. With the limits checked here, the loss is then bounded below."""
    for label in (ONE, NIL):
        ends = (
            loss.limit(goal.context, 0, 1, label),
            loss.limit(goal.context, len(loss.knots) - 1, -1, label),
        )
        require(MINUS_INFINITY not in ends, "the loss is not bounded below")
    return unbroken(goal, loss)
