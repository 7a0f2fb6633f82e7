"""Rules for a loss on the simplex that is a sum over the classes. They hold for every N.

Each rule reads the loss as a ``Summed``, with its arguments ``power`` and ``tilt``, and is
refused if that fails. The risk is then a positive multiple of the sum of the terms

    T(r[i]) = p[i]*one(r[i]) + (1 - p[i])*zero(r[i]),

where r stands for the outputs and p is the weighted posterior. Both range over the simplex.
``one`` and ``zero`` are analytic on (0, 1), and may differ between classes. A premise about T holds
for every class, every p in (0, 1) and every r in (0, 1). The proofs share three facts:

Existence: if each term has limits above -oo at 0 and 1, as a convex one has, the risk is continuous
    on the closed simplex, with values in (-oo, oo]. By the extreme value theorem it has a
    minimiser, and its value there is finite.
Exchange: at a minimiser, moving a little of r from one class to another gains nothing. So at an
    interior one all terms have the same slope (Lagrange multipliers).
Hessian: in r it is diagonal, with the entries T''. Inside the simplex r is a smooth function of q,
    or of z up to a shift, with a smooth inverse. So by the chain rule, at a stationary point the
    Hessian is positive definite in all of these coordinates or in none.
"""

from __future__ import annotations

from symloss.kernel.binary.shapes import order
from symloss.kernel.calculus import derivative
from symloss.kernel.classes.claims import (
    CHAIN_RULE,
    COMPOSITION,
    EXTREME_VALUE,
    FERMAT,
    L_HOPITAL,
    LAGRANGE,
    LINEARITY,
    LOG_SUM_EXP,
    MEAN_VALUE,
    REARRANGEMENT,
    claimed,
    never,
)
from symloss.kernel.classes.model import about_classes
from symloss.kernel.classes.sums import P, Q, Summed, opened
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.terms import (
    INFINITY,
    MINUS_INFINITY,
    NIL,
    ONE,
    Term,
    compare,
    implies,
    num,
    substitute,
)


@rule(
    "formula", "formula", "formula", "index",
    lemmas=(CHAIN_RULE, LAGRANGE, LINEARITY, MEAN_VALUE),
)  # fmt: skip
def common_slope(goal: Goal, power: Term, tilt: Term, best: Term, convex: int) -> list[Goal]:
    """The minimiser is where all the terms have one slope.

    Conclusion: the loss is proper, strictly_proper or hessian_positive, or ``sole_optimum(F)``.
    Premises: if ``convex``, T'' > 0. Otherwise T' < level for r < s and T' > level for r > s, and
        for hessian_positive also T''(s) > 0. For proper, the inequalities on T' and T'' are weak.
    Side conditions: the linearity of sums splits the risk into terms T. ``best`` is positive and
        uses no output; in it, p is the weighted posterior. With s = best/sum(best), the level T'(s)
        is the same for every class. Except for hessian_positive, the outputs at r = s are F, or the
        posterior if the claim has no F.
    Why: This is the method of Lagrange multipliers. By the mean value theorem, the premises make
        T(r) - level*r fall up to s and rise after it, so it is least at s, and its limits at 0 and
        1 are no lower. The r add up to 1, so the sum of these functions is the sum of the terms
        less a constant. Hence s is a minimiser, and if the inequalities are strict it is the only
        one. It is interior, since N >= 2 positive numbers with sum 1 are each below 1. The Hessian
        in r is diagonal with the positive entries T''(s), and the chain rule carries that over to
        the outputs.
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
        implies(compare(Q, "<", share), compare(loss.term(1), below, level)),
        implies(compare(Q, ">", share), compare(loss.term(1), above, level)),
    ]
    if name == "hessian_positive":
        claims.append(compare(substitute(loss.term(2), {"q": share}), ">"))
    return loss.every(*claims)


@rule("formula", "formula", lemmas=(CHAIN_RULE, EXTREME_VALUE, L_HOPITAL, LINEARITY, MEAN_VALUE))
def steep_at_zero(goal: Goal, power: Term, tilt: Term) -> list[Goal]:
    """Strictly convex terms that fall infinitely fast from 0 have an interior minimiser.

    Conclusion: the loss is hessian_positive.
    Premises: T'' > 0.
    Side conditions: the linearity of sums splits the risk into terms T. T' tends to -oo at 0, as
        worked out with l'Hopital's rule.
    Why: The terms are strictly convex by the mean value theorem, so there is a minimiser
        (Existence, by the extreme value theorem), and only one. Suppose that it has r[k] = 0, and
        move a small t to class k from a class with r > 0. That class's term is convex, so it rises
        by at most a fixed multiple of t, while the term of k falls by more than any multiple of t.
        That would be a gain, so the minimiser is interior. The Hessian in r has the positive
        entries T'', and the chain rule carries that over to the outputs.
    """
    claimed(goal, "classes_have", "hessian_positive")
    loss = Summed(goal, power, tilt)
    require(loss.limit(loss.term(1, P), NIL) is MINUS_INFINITY, "the slope at 0 is not infinite")
    return loss.every(compare(loss.term(2, P), ">"))


@rule("formula", lemmas=(CHAIN_RULE, EXTREME_VALUE, L_HOPITAL, LINEARITY, MEAN_VALUE))
def none_left_out(goal: Goal, power: Term) -> list[Goal]:
    """Strictly convex terms with a finite slope at 0 can still have an interior minimiser.

    Conclusion: the loss is hessian_positive.
    Premises: with level = zero'(0+), gap = zero' - one' and eta = (zero' - level)/gap: T'' > 0;
        T'(0+) < level; gap > 0; eta(r) + eta(1 - r) >= 1; and, unless N is 2 or 3, eta(r)/r does
        not rise for r < 1/2.
    Side conditions: the linearity of sums splits the risk into terms T. All classes are treated
        alike, no term tends to -oo, and the level is finite. The limits are worked out with
        l'Hopital's rule.
    Why: The terms are strictly convex, so there is one minimiser (Existence, by the extreme value
        theorem). If it is interior, the chain rule gives it a positive Hessian. Suppose that it has
        r[k] = 0. By Exchange, each class j with r[j] > 0 has a slope of at most that of k at 0,
        which is below the level. As T' = zero' - p*gap, that says p[j] > eta(r[j]). These p[j] add
        up to less than 1, so it is a contradiction if the eta(r[j]) add up to at least 1. They do:
        - One such class. Then r[j] = 1, and as T' rises, p[j] > eta(r) for every r. The second
          premise keeps gap away from 0 near 0, so eta tends to 0 there, and by the fourth its lower
          limit at 1 is at least 1.
        - Two. This is the fourth premise. For N <= 3 there are no more cases.
        - More, all with r[j] <= 1/2. The fourth premise gives eta(1/2) >= 1/2, so by the fifth and
          the mean value theorem eta(r[j]) >= r[j], and these add up to 1.
        - More, one with r[j] = 1 - s > 1/2. Each other has eta(r) >= r*eta(s)/s by the fifth
          premise, so together they have at least eta(s), and the fourth applies.
    """
    size = claimed(goal, "classes_have", "hessian_positive").size
    loss = _alike(goal, power)
    gap = loss.term(1, NIL) - loss.term(1, ONE)
    level = loss.limit(loss.term(1, NIL), NIL)
    require(level.op != "oo", "the level is infinite")
    eta = (loss.term(1, NIL) - level) / gap
    claims = [
        compare(loss.term(2, P), ">"),
        order(loss.limit(loss.term(1, P), NIL), "<", level),
        compare(gap, ">"),
        compare(eta + substitute(eta, {"q": 1 - Q}), ">=", 1),
    ]
    if size not in (num(2), num(3)):
        claims.append(implies(compare(2 * Q, "<", 1), compare(derivative(eta / Q, "q"), "<=")))
    return loss.every(*claims)


@rule("formula", "formula", lemmas=(CHAIN_RULE, LINEARITY))
def nowhere_curved(goal: Goal, power: Term, tilt: Term) -> list[Goal]:
    """Concave terms give no positive Hessian.

    Conclusion: the loss lacks hessian_positive, or a given p refutes it.
    Premises: T'' <= 0.
    Side conditions: the linearity of sums splits the risk into terms T. The loss has no free
        vector, whose range might be empty.
    Why: At any p, an interior minimiser is stationary, and its Hessian in r has no positive entry.
        By the chain rule it is not positive definite in the outputs either.
    """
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


@rule("formula", lemmas=(EXTREME_VALUE, FERMAT, L_HOPITAL, LINEARITY, MEAN_VALUE, REARRANGEMENT))
def swap_outputs(goal: Goal, power: Term) -> list[Goal]:
    """The loss is calibrated if a larger output always favours its own label.

    Conclusion: the loss is calibrated.
    Premises: one' < zero'.
    Side conditions: the linearity of sums splits the risk into terms T. All classes are treated
        alike, and no term tends to -oo. The limits are worked out with l'Hopital's rule.
    Why: There is a minimiser (Existence, by the extreme value theorem), and r is in the same order
        as the outputs. The risk is the sum of zero(r[i]) + p[i]*D(r[i]), where D = one - zero falls
        strictly by the mean value theorem. The limits hold for every p, so where the risk is
        finite, so is D. Suppose that class k has a largest output, and that p[j] > p[k]. If r[j] <
        r[k], swapping the two lowers the risk, by the rearrangement inequality. If r[j] = r[k],
        that value is in (0, 1/2], so the two terms have equal slopes by Fermat's theorem. But their
        slopes differ by (p[j] - p[k])*D', which is not 0.
    """
    claimed(goal, "classes_have", "calibrated")
    loss = _alike(goal, power)
    return loss.every(compare(loss.term(1, ONE), "<", loss.term(1, NIL)))


@rule("formula", lemmas=(EXTREME_VALUE, L_HOPITAL, LINEARITY, MEAN_VALUE, REARRANGEMENT))
def reverse_outputs(goal: Goal, power: Term) -> list[Goal]:
    """The loss is not calibrated if a larger output never favours its own label.

    Conclusion: the loss lacks calibrated.
    Premises: one' >= zero'.
    Side conditions: the linearity of sums splits the risk into terms T. All classes are treated
        alike, and no term tends to -oo. The limits are worked out with l'Hopital's rule.
    Why: Take a p whose entries all differ, and a minimiser (Existence, by the extreme value
        theorem). The risk is the sum of zero(r[i]) + p[i]*D(r[i]), where D = one - zero never
        falls, by the mean value theorem. By the rearrangement inequality, sorting r into the
        opposite order to p does not raise the risk. That gives a minimiser at which the least
        probable class has a largest output.
    """
    claimed(goal, "classes_lack", "calibrated")
    loss = _alike(goal, power)
    return loss.every(compare(loss.term(1, ONE), ">=", loss.term(1, NIL)))


@rule("formula", "formula", lemmas=(COMPOSITION, LINEARITY, LOG_SUM_EXP, MEAN_VALUE))
def convex_terms(goal: Goal, power: Term, tilt: Term) -> list[Goal]:
    """A sum of convex parts is convex.

    Conclusion: the loss is convex.
    Premises: for f = one and for f = zero: in q, f'' >= 0; through softmax, (r*(1 - r)*f')' >= 0
        and f' <= 0.
    Side conditions: the linearity of sums splits the risk into terms T. In q, the power and the
        tilt are 1, so that r = q.
    Why: A label's loss is a positive weight times a sum of such f, so it is enough that each
        f(r[i]) is convex. In q that is the mean value theorem. Through softmax, r = softmax(u) for
        a u that is affine in z. Then t = logit(r[i]) is u[i] less the log-sum-exp of the other u,
        so it is concave in z by the convexity of log-sum-exp. The slope of f in t is r*(1 - r)*f',
        so by the premises f is convex and does not rise in t. By the composition of convex
        functions, it is convex in z.
    """
    softmax = claimed(goal, "classes_have", "convex").softmax
    require(softmax or (power is ONE and tilt is ONE), "r is not linear in q")
    return _convex_terms(Summed(goal, power, tilt), ">=")


def _convex_terms(loss: Summed, own: str) -> list[Goal]:
    """The premises of ``convex_terms``, with the relation ``own`` for the curvature of ``one``."""
    claims = []
    for label, relation in ((ONE, own), (NIL, ">=")):
        slope = loss.term(1, label)
        if loss.loss.softmax:
            slope_in_logit = Q * (1 - Q) * slope
            claims.append(compare(derivative(slope_in_logit, "q"), relation))
            claims.append(compare(slope, "<="))
        else:
            claims.append(compare(derivative(slope, "q"), relation))
    return loss.every(*claims)


@rule(
    "formula",
    "formula",
    lemmas=(COMPOSITION, EXTREME_VALUE, L_HOPITAL, LINEARITY, LOG_SUM_EXP, MEAN_VALUE),
)
def curved_in_scores(goal: Goal, power: Term, tilt: Term) -> list[Goal]:
    """A loss that is strictly convex in z, and infinite on the boundary, has a positive Hessian.

    Conclusion: the loss is hessian_positive.
    Premises: those of ``convex_terms`` through softmax, with (r*(1 - r)*one')' > 0.
    Side conditions: the linearity of sums splits the risk into terms T. The outputs go through
        softmax. ``one`` tends to oo at 0, and ``one`` and ``zero`` have finite limits at 1, as
        worked out with l'Hopital's rule.
    Why: Neither part rises, so each is at least its limit at 1. The risk therefore tends to oo as
        any r[i] falls to 0, and by the extreme value theorem it has a minimiser, which is interior.
        As in ``convex_terms``, by the convexity of log-sum-exp and the composition of convex
        functions, every part has a positive semidefinite Hessian in z. That of one(r[i]) is
        positive along a direction v unless v leaves logit(r[i]) stationary, which means that v[i]
        is an average of the other entries of v, with positive weights. If that is so for the
        largest entry, all are equal. So the Hessian is positive definite across shifts, everywhere,
        and by the mean value theorem softmax(z) has only one minimiser.
    """
    require(claimed(goal, "classes_have", "hessian_positive").softmax, "the outputs are no scores")
    loss = Summed(goal, power, tilt)
    one, zero, _ = loss.parts
    require(loss.limit(one, NIL) is INFINITY, "the loss is finite on the boundary")
    require(all(loss.limit(part, ONE).op != "oo" for part in (one, zero)), "a term is unbounded")
    return _convex_terms(loss, ">")


@rule("formula", "formula", lemmas=(LAGRANGE, LINEARITY))
def solve_for_posterior(goal: Goal, power: Term, tilt: Term) -> list[Goal]:
    """The posterior is the one that makes the slopes equal.

    Conclusion: ``undone_by(F)``.
    Premises: one' < zero'.
    Side conditions: the linearity of sums splits the risk into terms T. F uses no p, and has sum 1.
        With F for the posterior, every term has the same slope, whatever the outputs are.
    Why: At an interior minimiser, each slope zero' - p[i]*(zero' - one') has one value (Lagrange
        multipliers). By the premise this gives each p[i] as a strictly falling function of that
        value, so only one vector with sum 1 makes the slopes equal. The weighted posterior and the
        weighted F both do, so they are the same. Then F is a multiple of the posterior, and both
        have sum 1.
    """
    _, (formula,) = about_classes(goal, "undone_by")
    return posterior_premises(Summed(goal, power, tilt), formula)


def posterior_premises(loss: Summed, formula: Term) -> list[Goal]:
    falling = compare(loss.term(1, ONE), "<", loss.term(1, NIL))
    premises = loss.every(falling)
    loss.assume(falling)
    p = loss.form(loss.in_r(opened(formula)))
    require("p" not in p.names and loss.form(loss.summed(p)) is ONE, "the formula's sum is not 1")
    require(
        loss.is_common(loss.form(loss.term(1, loss.weighted(p)))),
        "the terms have different slopes there",
    )
    return premises
