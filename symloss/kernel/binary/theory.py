"""The claims behind every minimiser, the minimal risk, the regret bound and the weight.

Most reduce to statements about minimisers, of the loss or of another that is made from it. These
two statements are new:

=================  ==========================================================================
``infimum(p, h)``  the infimum of the risk is h, which may be minus infinity
``bends(w)``       in each piece, w is minus the derivative of order ``data`` of the loss for
                   the label 1. At each cut it is a limit of that, from one side.
=================  ==========================================================================
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import pairwise

from symloss.kernel.binary.findings import (
    Case,
    HoldsOn,
    Interval,
    Minimisers,
    RegretAtLeast,
    RegretBound,
    StronglyProper,
    Weight,
)
from symloss.kernel.binary.minimisers import LIMITS, all_compare, all_minimisers
from symloss.kernel.binary.properties import OF_POSTERIORS, P, is_posterior
from symloss.kernel.binary.shapes import BOUND, Shape, X, about, at, here, order
from symloss.kernel.findings import Written
from symloss.kernel.germs import one_sided
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.rules import body
from symloss.kernel.terms import (
    HALF,
    NIL,
    ONE,
    TRUE,
    Term,
    all_of,
    any_of,
    between,
    bind,
    call,
    compare,
    implies,
    negate,
    substitute,
    subterms,
    var,
)

REGRET = var("regret")
_MIDDLE = var("middle")  # which no parameter may be called
Names = Collection[str]


@rule("end", lemmas=LIMITS)
def infimum_at(goal: Goal, output: Term) -> list[Goal]:
    """The risk at a minimiser.

    Conclusion: ``infimum(p, h)``.
    Premises: m is interior and C(m) = h, or m is an end and the limit of C there is h;
        ``minimiser(p, m)``.
    Side conditions: the loss itself is known. The limit is found, with l'Hopital's rule if need be.
    Why: No value of C is below the risk at a minimiser, which is a value or a limit of values.
    """
    loss, (p, least) = about(goal, "infimum")
    if output in (loss.low, loss.high):
        inwards = 1 if output is loss.low else -1
        limit = one_sided(goal.context, loss.risk(p, X), BOUND, output, inwards)
        reached = order(limit, "==", least)
    else:
        require(output.op != "oo", "the output is out of range")
        reached = all_of(loss.inside(output), order(loss.risk(p, output), "==", least))
    return here(goal, reached, loss.says("minimiser", p, output))


@rule()
def infimum_of_all(goal: Goal) -> list[Goal]:
    """The risk at every minimiser.

    Conclusion: ``infimum(p, h)``.
    Premises: ``attained(p)``; every minimiser is interior, and its risk is h.
    Side conditions: the loss itself is known.
    Why: There is a minimiser, and no value of C is below its risk.
    """
    loss, (p, least) = about(goal, "infimum")
    reached = order(loss.risk(p, X), "==", least)
    return here(goal, loss.says("attained", p), all_minimisers(loss, p, reached))


@rule(lemmas=LIMITS)
def bends(goal: Goal) -> list[Goal]:
    """A derivative, piece by piece.

    Conclusion: ``bends(w)``.
    Premises: in each piece, w is minus the derivative. At each cut, w is minus one of its limits.
    Side conditions: those limits are found, with l'Hopital's rule if need be.
    Why: That is the statement's meaning.
    """
    loss, (function,) = about(goal, "bends")
    count, weight = goal.claim.data, body(function)
    premises = [
        loss.every_output(goal, piece, compare(-weight, "==", loss.formula(piece, ONE, count)))
        for piece in loss.pieces
    ]
    for cut in loss.cuts:
        value = -at(weight, loss.knots[cut])
        limits = (loss.limit(goal.context, cut, side, ONE, count) for side in (-1, 1))
        premises += here(goal, any_of(*(order(value, "==", limit) for limit in limits)))
    return premises


def as_loss(formula: Term, *, slopes: bool = False) -> Shape:
    """A function of 0 < X < 1, as a loss that is the same for both labels."""
    return Shape(Term("loss", (bind(BOUND, formula),) * 2, ("q", slopes)))


def _composed(loss: Shape, inner: Term, output: str) -> Shape:
    """The loss at a function of X. Slopes are only moved, and not multiplied by its slope."""
    parts = tuple(bind(BOUND, at(loss.given(label), inner)) for label in (0, 1))
    return Shape(Term("loss", parts, (output, loss.slopes)))


def wrong_side(loss: Shape, side: int) -> Shape:
    """The loss with its output held at or below the centre, for p above 1/2 (side 1), or above."""
    require(not loss.slopes, "only the loss's slopes are known")
    return _composed(loss, call("min" if side == 1 else "max", X, loss.centre), loss.output)


def every_minimiser(loss: Shape, finding: Minimisers, names: Names) -> Term:
    """For each posterior some case applies, and each that does has just its minimisers."""
    names = (*names, "p")
    conditions = [case.when.condition_on(names) for case in finding.cases]
    claims = (_just_these(loss, case, names) for case in finding.cases)
    return implies(loss.allows(P), all_of(any_of(*conditions), *map(implies, conditions, claims)))


def _end(written: Written, names: Names) -> Term:
    return written.term if written.term.op == "oo" else written.formula(names)


def _within(output: Term, interval: Interval, names: Names) -> Term:
    low, high = _end(interval.low, names), _end(interval.high, names)
    if interval.is_point:
        return order(output, "==", low)
    above = order(output, ">=" if interval.brackets[0] == "[" else ">", low)
    return all_of(above, order(output, "<=" if interval.brackets[1] == "]" else "<", high))


def _just_these(loss: Shape, case: Case, names: Names) -> Term:
    """The minimisers at P are exactly the case's intervals, which are in order and apart."""
    if case.is_unique:
        only = _end(case.intervals[0].low, names)
        return all_of(loss.says("attained", P), all_compare(loss, P, "==", only))
    among = (
        any_of(*(_within(x, interval, names) for interval in case.intervals))
        for x in (X, loss.low, loss.high)
    )
    apart = (_apart(first, second, names) for first, second in pairwise(case.intervals))
    each = (_all_minimise(loss, interval, names) for interval in case.intervals)
    return all_of(*apart, all_minimisers(loss, P, *among), *each)


def _apart(first: Interval, second: Interval, names: Names) -> Term:
    """Some output lies between the two. It may be one end that both leave out."""
    both_open = first.brackets[1] == ")" and second.brackets[0] == "("
    return order(_end(first.high, names), "<=" if both_open else "<", _end(second.low, names))


def _all_minimise(loss: Shape, interval: Interval, names: Names) -> Term:
    """The interval is a part of the closed range, is not empty, and holds only minimisers."""
    low, high = _end(interval.low, names), _end(interval.high, names)
    if interval.is_point:
        return loss.says("minimiser", P, low)
    in_order = order(low, "<=" if interval.brackets == "[]" else "<", high)
    in_range = order(loss.low, "<=", low), order(high, "<=", loss.high)
    interior = all_of(loss.inside(_MIDDLE), _within(_MIDDLE, interval, names))
    ends = (
        implies(_within(end, interval, names), loss.says("minimiser", P, end))
        for end in (loss.low, loss.high)
    )
    return all_of(in_order, *in_range, implies(interior, loss.says("minimiser", P, _MIDDLE)), *ends)


def holds_on(loss: Shape, finding: HoldsOn, names: Names) -> Term:
    """The property, of the loss with fewer posteriors, or for convexity with fewer outputs."""
    low, high = (bound.formula(names) for bound in finding.on)
    if finding.name == "convex":
        # An increasing affine map keeps convexity, and multiplies slopes by a positive constant.
        part, (first, last) = _composed(loss, low + (high - low) * X, "q"), (loss.low, loss.high)
    else:
        require(finding.name in OF_POSTERIORS, "the property is not about posteriors")
        # The interval replaces any bounds that the loss has, outside which anything would hold.
        unbounded = Shape(Term("loss", loss.loss.args[:2], loss.loss.data))
        part, (first, last) = unbounded.for_posteriors(between(low, P, high)), (NIL, ONE)
    in_order = order(first, "<=", low), compare(low, "<", high), order(high, "<=", last)
    return all_of(*in_order, part.says("has", data=finding.name))


def in_each_branch(value: Term, claim: Callable[[Term], Term]) -> Term:
    """The claim about a formula, taken apart as far as is needed to bare its infinities."""
    if value.op != "where" or all(part.op != "oo" for part in subterms(value)):
        return claim(value)
    test, then, otherwise = value.args
    return all_of(
        implies(test, in_each_branch(then, claim)),
        implies(negate(test), in_each_branch(otherwise, claim)),
    )


def minimal_risk(loss: Shape, formula: Written, names: Names) -> Term:
    """The formula is the infimum of the risk, at each posterior."""
    least = formula.extended((*names, "p"))
    return implies(loss.allows(P), in_each_branch(least, lambda h: loss.says("infimum", P, h)))


def wrong_side_risk(loss: Shape, wrong: Term) -> Term:
    """On each side of p = 1/2, the formula is the infimum of the risk over the wrong outputs."""
    above = implies(compare(P, ">", HALF), wrong_side(loss, 1).says("infimum", P, wrong))
    below = implies(compare(P, "<", HALF), wrong_side(loss, -1).says("infimum", P, wrong))
    return implies(is_posterior(P), all_of(above, below))


def is_convex_bound(psi: Term) -> Term:
    """psi(0) <= 0, and psi(|2X - 1|) is convex for 0 < X < 1. So psi is convex on [0, 1)."""
    even = as_loss(substitute(psi, {"regret": call("abs", 2 * X - 1)}))
    return all_of(compare(substitute(psi, {"regret": NIL}), "<="), even.says("has", data="convex"))


def lesser_gap(gap: Term, *, symmetric: bool = False) -> Term:
    """The lesser of a formula in p at the two posteriors with |2p - 1| = regret."""
    above, below = (substitute(gap, {"p": (1 + side * REGRET) / 2}) for side in (1, -1))
    return above if symmetric else call("min", above, below)


def gap_from_centre(loss: Shape, least: Term) -> Term:
    """C(centre) - H, at p = (1 + regret)/2."""
    return lesser_gap(loss.risk(P, loss.centre) - least, symmetric=True)


def _psi(loss: Shape, formula: Written, names: Names) -> Term:
    require("regret" not in names, "a parameter is called regret")
    require(not loss.is_bounded, "a regret bound is about every posterior")
    return formula.formula((*names, "regret"))


def regret_bound(loss: Shape, finding: RegretBound, names: Names) -> Term:
    """psi is the largest convex function that is at most the gap g = W - H, which is 0 at 0.

    Either psi is convex and equals g. Or psi = c*regret is at most g, and within slack*(1 - regret)
    of it: then a convex function below g is at most 0 at 0 and c at 1, and so is below psi.

    Mirror images have equal risks if the loss is symmetric, so then one side of 1/2 will do. H is
    concave, as an infimum of linear functions. So C(centre) - H is convex and continuous, and it is
    0 at p = 1/2 if the centre is a minimiser there.
    """
    psi = _psi(loss, finding.formula, names)
    least, wrong = (x.formula((*names, "p")) for x in (finding.minimal_risk, finding.wrong))
    gap = lesser_gap(wrong - least, symmetric=finding.symmetric)
    convex = is_convex_bound(psi)
    if finding.centred:
        from_centre = implies(
            is_posterior(REGRET), compare(psi, "==", gap_from_centre(loss, least))
        )
        convex = all_of(from_centre, loss.says("minimiser", HALF, loss.centre))
    is_gap = all_of(implies(is_posterior(REGRET), compare(psi, "==", gap)), convex)
    if finding.chord is None:
        largest = is_gap
    else:
        when, slack = finding.chord.when.condition_on(names), finding.chord.slack.formula(names)
        close = all_of(
            compare(psi, "==", substitute(psi, {"regret": ONE}) * REGRET),
            compare(psi, "<=", gap),
            compare(gap, "<=", psi + slack * (1 - REGRET)),
        )
        is_chord = implies(is_posterior(REGRET), close)
        largest = all_of(implies(when, is_chord), implies(negate(when), is_gap))
    return all_of(
        loss.says("has", data="symmetric") if finding.symmetric else TRUE,
        minimal_risk(loss, finding.minimal_risk, names),
        wrong_side_risk(loss, wrong),
        compare(substitute(psi, {"regret": NIL}), "=="),
        largest,
    )


def regret_at_least(loss: Shape, finding: RegretAtLeast, names: Names) -> Term:
    """psi is convex, and at most W - C(m) for an interior output m. That is at most W - H.

    W - H is not negative either, so of max(0, psi) it is enough to show this for psi.
    """
    psi = _psi(loss, finding.formula, names)
    if psi.op == "max" and psi.args[0] is NIL:
        psi = psi.args[1]
    output, wrong = (x.formula((*names, "p")) for x in (finding.output, finding.wrong))
    below = compare(psi, "<=", lesser_gap(wrong - loss.risk(P, output)))
    return all_of(
        implies(is_posterior(P), loss.inside(output)),
        wrong_side_risk(loss, wrong),
        implies(is_posterior(REGRET), below),
        is_convex_bound(psi),
    )


def weight(loss: Shape, finding: Weight, names: Names) -> Term:
    """The formula is -H''."""
    function = bind(BOUND, substitute(finding.formula.formula((*names, "p")), {"p": X}))
    if finding.minimal_risk is not None:
        curve = as_loss(substitute(finding.minimal_risk.formula((*names, "p")), {"p": X}))
        is_least = minimal_risk(loss, finding.minimal_risk, names)
        return all_of(is_least, curve.says("bends", function, data=2))
    # If p is a minimiser, then H(p) = C(p) and C'(p) = 0. So H' = loss(p, 1) - loss(p, 0).
    require(loss.slopes and loss.output == "q", "the minimal risk is needed")
    slope = as_loss(loss.given(1) - loss.given(0), slopes=True)
    return all_of(loss.says("has", data="proper"), slope.says("bends", function, data=1))


def strongly_proper(loss: Shape, finding: StronglyProper, names: Names) -> Term:
    """The formula is the infimum of the weight."""
    require(not loss.is_bounded, "strong properness is about every posterior")
    curve = as_loss(substitute(finding.weight.formula.formula((*names, "p")), {"p": X}))
    least = curve.says("infimum", HALF, finding.formula.formula(names))
    return all_of(weight(loss, finding.weight, names), least)
