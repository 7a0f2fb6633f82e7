"""Rules that solve the first-order condition where ``separable`` cannot: for a loss that is
clamped, coupled, or a sum over scores that add up to 0."""

from __future__ import annotations

from symloss.kernel.binary.minimisers import all_compare
from symloss.kernel.binary.shapes import Shape, here, loss_term
from symloss.kernel.calculus import derivative
from symloss.kernel.classes.claims import LAGRANGE, LINEARITY, MEAN_VALUE
from symloss.kernel.classes.kinks import KINKS, branches, partial
from symloss.kernel.classes.model import Classes, about_classes, as_own, entries_in, rewrite
from symloss.kernel.classes.separable import posterior_premises
from symloss.kernel.classes.sums import P, Q, Summed, Sums, opened
from symloss.kernel.classes.variants import has_sum, split, uncentred
from symloss.kernel.context import Context
from symloss.kernel.proofs import Goal, require, rule, suppose
from symloss.kernel.rules import defined
from symloss.kernel.terms import (
    NIL,
    ONE,
    TRUE,
    Term,
    all_of,
    between,
    call,
    compare,
    implies,
    substitute,
)


def unclamped(region: Context, loss: Classes, low: Term, high: Term) -> Classes:
    """The loss with the branch of each kink that outputs between low and high take."""
    require(loss.output == "q" and not loss.independent, "the loss is not in q on the simplex")
    require(low.op == high.op == "num" and 0 <= low.data < high.data <= 1, "the range is empty")
    inside = suppose(region, between(low, Q, high), TRUE).context

    def change(node: Term) -> Term | None:
        if node.op == "entry":
            return node
        if node.op not in KINKS or not entries_in(node):
            return None
        condition, first, second = branches(node)
        sides = {part.data for part in entries_in(condition)}
        is_of_one_output = len(sides) == 1 and sides.pop()[0] == "q" and not has_sum(condition)
        require(is_of_one_output, "a kink couples the classes")
        return rewrite(first if inside.truth(opened(as_own(condition))) else second, change)

    bodies = (rewrite(body, change) for body in loss.bodies)
    return Classes(Term("classes", (loss.size, loss.each, *bodies), loss.term.data))


@rule("formula", "formula", lemmas=(LAGRANGE, LINEARITY))
def between_kinks(goal: Goal, power: Term, tilt: Term) -> list[Goal]:
    """Where no clamp acts, the posterior is the one that makes the slopes equal.

    Conclusion: ``undone_within(F, low, high)``.
    Premises: those of ``solve_for_posterior``, for the loss with each kink replaced by a branch. If
        r is q, they are asked for between low and high only.
    Side conditions: those of ``solve_for_posterior`` for that loss, which rest on the linearity of
        sums. The outputs are q on the simplex. Each kink depends on one output, and evidently takes
        that branch between low and high.
    Why: Near a minimiser whose outputs are all strictly between low and high, the two losses are
        the same. So it is a stationary point of the second, and the argument by Lagrange
        multipliers in ``solve_for_posterior`` uses no more than that.
    """
    loss, (formula, low, high) = about_classes(goal, "undone_within")
    plain = unclamped(goal.context, loss, low, high)
    terms = Summed(Goal(goal.context, plain.says("undone_by", formula)), power, tilt)
    if power is ONE and tilt is ONE:
        terms.assume(between(low, Q, high))
    return posterior_premises(terms, formula)


@rule("formula", lemmas=(LAGRANGE, LINEARITY))
def priced_terms(goal: Goal, level: Term) -> list[Goal]:
    """The posterior is optimal if each entry minimises its own term, less a common price.

    Conclusion: ``proper_within(low, high)``.
    Premises: 0 <= low, low*N < 1 and high <= 1. For low < p < high, the binary loss (one -
        level*q, zero - level*q) has a minimiser, and each is p.
    Side conditions: the outputs are q on the simplex, and all classes are treated alike. The
        linearity of sums splits the loss into ``one`` and ``zero``. The level is a number.
    Why: As in the method of Lagrange multipliers, the sum of those binary risks is the risk less
        the level. On the boundary its lower limit is at least the sum of their limits. Each is
        least at q[i] = p[i] and nowhere else, and these add up to 1.
    """
    loss, (low, high) = about_classes(goal, "proper_within")
    require(loss.output == "q" and not loss.independent, "the loss is not in q on the simplex")
    require(loss.symmetric and not level.names, "the terms or the level differ between classes")
    parts = (opened(part) - level * Q for part in split(loss.bodies[0]))
    priced = Shape(loss_term("q", *parts, slopes=loss.slopes))
    truthful = all_of(priced.says("attained", P), all_compare(priced, P, "==", P))
    in_range = all_of(compare(low, ">="), compare(low * loss.size, "<", 1), compare(high, "<=", 1))
    return here(goal, in_range, implies(between(low, P, high), truthful))


def coupled_slopes(loss: Summed) -> tuple[Term, Term]:
    """G and B, such that the risk's derivative in an output is p*G + B. Both are free of p.

    Apart from a term in the label's output, the loss has to be the same for every label.
    """
    whole, base = loss.whole, NIL
    rates = {name: loss.form(derivative(whole, name)) for name in loss.bodies}
    require(all(map(loss.is_common, rates.values())), "the label's term is tied to a sum")
    for name, body in reversed(list(loss.bodies.items())):  # a sum comes after those inside it
        if name in rates and loss.form(rates[name]) is not NIL:
            base += rates[name] * derivative(body, "q")
            for inner in sorted(body.names & rates.keys()):
                rates[inner] += rates[name] * loss.form(loss.summed(derivative(body, inner)))
    return loss.form(derivative(whole, "q")), loss.form(base)


def _solved(sums: Sums, formula: Term, gap: Term, base: Term) -> None:
    """Refuse unless the formula has sum 1, and as the posterior makes the slopes equal."""
    p = sums.form(opened(formula))
    require("p" not in p.names and sums.form(sums.summed(p)) is ONE, "the formula's sum is not 1")
    require(sums.is_common(sums.form(p * gap + base)), "the slopes differ there")


@rule(lemmas=(LAGRANGE, LINEARITY))
def solve_coupled(goal: Goal) -> list[Goal]:
    """The posterior can be solved for if the label has a term of its own, whatever the rest is.

    Conclusion: ``undone_by(F)``.
    Premises: G < 0.
    Side conditions: the outputs are on the simplex. By the linearity of sums, the loss is a term in
        the label's output, with the slope G, plus an analytic function of sums over all classes,
        with the partial derivatives B. F uses no p and has sum 1, and F*G + B is the same for every
        class.
    Why: At an interior minimiser p[i]*G[i] + B[i] has one value (Lagrange multipliers). By the
        premise, each p[i] is a strictly falling function of that value. So only one vector with sum
        1 makes the slopes equal, and F is such a vector.
    """
    _, (formula,) = about_classes(goal, "undone_by")
    loss = Summed(goal, ONE, ONE)
    gap, base = coupled_slopes(loss)
    require(gap.names.isdisjoint(loss.bodies), "the label's term is tied to a sum")
    premises = loss.every(compare(gap, "<"))
    loss.assume(compare(gap, "<"))
    _solved(loss, formula, gap, base)
    return premises


def centred_slopes(sums: Sums, shares: Term) -> tuple[Term, Term]:
    """one' and zero' of a sum over centred scores, at the scores whose softmax is ``shares``."""
    logarithm = sums.form(call("log", shares))
    score = sums.form(logarithm - sums.summed(logarithm) / sums.loss.size)
    one, zero = (partial(opened(part), "z") for part in split(uncentred(sums.loss)))
    return sums.form(substitute(one, {"z": score})), sums.form(substitute(zero, {"z": score}))


@rule(lemmas=(LAGRANGE, LINEARITY, MEAN_VALUE))
def level_scores(goal: Goal) -> list[Goal]:
    """Scores that add up to 0 are optimal where their terms have one slope.

    Conclusion: ``sole_optimum(F)`` or ``undone_by(F)``.
    Premises: for sole_optimum, T'' > 0, where T = p*one + (1 - p)*zero. For undone_by, one' <
        zero'.
    Side conditions: by the linearity of sums, the loss is a sum of terms in z - mean(z), which are
        analytic at every score. F has sum 1. For sole_optimum it is positive, uses no output, and
        at z = log(F) - mean(log(F)) every T has the same slope. For undone_by it uses no p, and as
        the posterior it gives every T the same slope, at any scores.
    Why: By the mean value theorem, a strictly convex T(z) - level*z is least just where its slope
        is 0. The scores add up to 0, so the sum of these functions is the risk, as in the method of
        Lagrange multipliers. It tends to oo with the scores. For undone_by, the argument is that of
        ``solve_for_posterior``.
    """
    loss, (formula,) = about_classes(goal, "sole_optimum", "undone_by")
    require(not loss.slopes, "only the loss's slopes are known")
    sums, everywhere = Sums(goal), Sums(goal)
    one, zero = (everywhere.form(opened(part)) for part in split(uncentred(loss)))
    one, zero = derivative(one, "z"), derivative(zero, "z")
    if goal.claim.op == "undone_by":
        own, other = centred_slopes(sums, Q)
        _solved(sums, formula, own - other, other)
        return everywhere.every(defined(one + zero), compare(one, "<", zero))
    shares = sums.form(opened(formula))
    require("q" not in shares.names, "the optimum uses the outputs")
    require(sums.form(sums.summed(shares)) is ONE, "the formula's sum is not 1")
    own, other = centred_slopes(sums, shares)
    require(sums.is_common(sums.form(P * own + (1 - P) * other)), "the slopes differ there")
    return everywhere.every(compare(derivative(P * one + (1 - P) * zero, "z"), ">"))
