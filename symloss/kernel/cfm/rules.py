"""The rules for a figure of merit with the function s, where G(d) = p*s(d) + (1 - p)*s(-d).

==========================  =================================================================
``one_margin(s, p, A)``     exactly one margin is optimal, and it meets A
``starts(f, v)``            f(t) tends to v as t falls to 0
``totals(A, terms, B)``     for any finite list of items that meet A, the sums meet B
==========================  =================================================================
"""

from __future__ import annotations

from symloss.kernel.binary.minimisers import LIMITS, MEAN_VALUE, all_compare, all_minimisers
from symloss.kernel.binary.properties import is_posterior
from symloss.kernel.binary.shapes import BOUND, Shape, X, at, for_all, here, loss_term, order
from symloss.kernel.calculus import derivative
from symloss.kernel.errors import Rejected
from symloss.kernel.germs import one_sided
from symloss.kernel.proofs import Goal, conjunction, require, rule
from symloss.kernel.terms import (
    NIL,
    ONE,
    Term,
    all_of,
    any_of,
    between,
    compare,
    implies,
    negate,
    num,
    substitute,
    var,
)
from symloss.kernel.text.parser import settle


def within(low: Term, middle: Term, high: Term) -> Term:
    return all_of(compare(middle, ">=", low), compare(middle, "<=", high))


def score(sigma: Term, p: Term, margin: Term) -> Term:
    """G at a margin, for a sigma in X."""
    return p * at(sigma, margin) + (1 - p) * at(sigma, -margin)


def as_loss(sigma: Term) -> Shape:
    return Shape(loss_term("q", -sigma, -at(sigma, -X), slopes=False))


def parts_of_totals(claim: Term) -> tuple[Term, ...]:
    """The items' condition, the summands and the conclusion, with the bound names free."""
    require(claim.op == "totals", "the claim is not about the sums of a list")
    body = claim.args[0]
    while body.op == "bind":
        body = body.args[0]
    return body.args


def _about_margin(goal: Goal) -> tuple[Term, Term, Term, Term | None]:
    """Sigma, the posterior, the condition, and the margin if the condition names it."""
    require(goal.claim.op == "one_margin", "the claim is not about an optimal margin")
    require("q" not in goal.claim.names, "q is already in use")
    bound_sigma, p, bound_condition = goal.claim.args
    sigma, condition = bound_sigma.args[0], bound_condition.args[0]
    if condition.op == "compare":
        value = condition.args[1]
        if BOUND not in value.names and condition is compare(X, "==", value):
            return sigma, p, condition, value
    return sigma, p, condition, None


@rule()
def best_margin(goal: Goal) -> list[Goal]:
    """The margin that is named scores more than every other.

    Conclusion: ``one_margin(s, p, d == best)``.
    Premises: 0 <= best <= 1; and G(d) < G(best) for every other d in [0, 1].
    Side conditions: ``best`` does not depend on d.
    Why: That is what it means for ``best`` to be the only maximiser of G on [0, 1].
    """
    sigma, p, _, best = _about_margin(goal)
    if best is None:
        raise Rejected("the claim names no margin")
    worse = compare(score(sigma, p, X), "<", score(sigma, p, best))
    others = all_of(within(NIL, X, ONE), compare(X, "!=", best))
    return [*here(goal, within(NIL, best, ONE)), for_all(goal, "q", others, worse)]


@rule("formula*", "formula", lemmas=("intermediate value theorem", *MEAN_VALUE))
def single_peak(goal: Goal, marks: tuple[Term, ...], form: Term) -> list[Goal]:
    """G has one peak where it is concave, and is lower elsewhere.

    Conclusion: ``one_margin(s, p, low < d < high)``.
    Premises: with the marks start, low, middle, high and stop: 0 <= start <= stop <= 1, and low <
        high. The three inner marks are between start and stop. The slope of ``form`` is positive at
        low and negative at high. Between start and stop, G equals the form, whose second derivative
        is negative. On [0, start] and on [stop, 1], G < G(middle).
    Side conditions: the marks are constants, and the form is analytic where it is defined.
    Why: By the intermediate value theorem the slope is 0 somewhere between low and high. By the
        mean value theorem it falls strictly, so that point is the only maximiser between start and
        stop. Its score is at least G(middle), which is above every score outside.
    """
    sigma, p, condition, _ = _about_margin(goal)
    require(len(marks) == 5 and not any(mark.names for mark in marks), "give five numbers")
    start, low, middle, high, stop = marks
    require(condition is between(low, X, high), "the claim is about another interval")
    form, value = substitute(form, {"q": X}), score(sigma, p, X)
    slope = derivative(form, BOUND)
    inside = between(start, X, stop)
    ordered = (within(NIL, start, stop), compare(stop, "<=", 1), compare(low, "<", high))
    turning = (compare(at(slope, low), ">"), compare(at(slope, high), "<"))
    concave = conjunction(compare(value, "==", form), compare(derivative(slope, BOUND), "<"))
    worse = compare(value, "<", score(sigma, p, middle))
    return [
        *here(goal, *ordered, *(at(inside, mark) for mark in marks[1:4]), *turning),
        for_all(goal, "q", inside, concave),
        *(for_all(goal, "q", within(a, X, b), worse) for a, b in ((NIL, start), (stop, ONE))),
    ]


@rule(lemmas=LIMITS)
def margin_as_loss(goal: Goal) -> list[Goal]:
    """The optimal margin is the minimiser of the binary loss whose risk is -G.

    Conclusion: ``one_margin(s, p, A)``.
    Premises: 0 < p < 1. At 0 and at 1, G is at most its limit from inside, and equals it unless A
        fails there. The loss has exactly one minimiser at p, and it meets A.
    Side conditions: those limits exist, as worked out with l'Hopital's rule.
    Why: A loss has its limits at 0 and 1 as its values there. So G, with its limits in place of its
        values at the ends, has one maximiser m, which meets A. Putting the values back raises
        nothing. It does not lower the score of m, since if m is an end, A holds there. So m is the
        only maximiser of G too.
    """
    sigma, p, condition, best = _about_margin(goal)
    loss = as_loss(sigma)
    at_ends = [settle(at(condition, end)) for end in (NIL, ONE)]
    claims = [is_posterior(p)]
    for end, side, possible in zip((NIL, ONE), (1, -1), at_ends, strict=True):
        value = score(sigma, p, end)
        nearby = one_sided(goal.context, score(sigma, p, X), BOUND, end, side)
        claims += [order(value, "<=", nearby), any_of(order(value, "==", nearby), negate(possible))]
    claims.append(loss.says("attained", p))
    if best is not None:
        return here(goal, *claims, all_compare(loss, p, "==", best))
    return here(goal, *claims, loss.says("unique", p), all_minimisers(loss, p, condition, *at_ends))


@rule(lemmas=LIMITS)
def from_above(goal: Goal) -> list[Goal]:
    """Work out a limit at 0.

    Conclusion: ``starts(f, v)``.
    Premises: the limit that the kernel finds equals v.
    Why: ``germs.one_sided``, which rests on l'Hopital's rule, returns the limit from above at every
        point of the context.
    """
    require(goal.claim.op == "starts", "the claim is not about a limit at 0")
    function, value = goal.claim.args
    found = one_sided(goal.context, function.args[0], BOUND, NIL, 1)
    return here(goal, order(found, "==", value))


@rule("condition", lemmas=("induction",))
def over_items(goal: Goal, invariant: Term) -> list[Goal]:
    """An invariant of the partial sums holds of the whole sums.

    Conclusion: ``totals(A, terms, B)``.
    Premises: the invariant holds when the sums are 0. If it holds and an item meets A, it holds
        with that item's terms added to the sums. And it implies B.
    Side conditions: the context says nothing of the items' or the sums' names, and the invariant
        uses none of the items'.
    Why: By induction on the length of the list, the invariant holds of its sums, and so B does.
    """
    item, summands, claim = parts_of_totals(goal.claim)
    own, totals = goal.claim.data  # the names of one item's values, and of the sums
    require(goal.context.names.isdisjoint(own + totals), "a bound name is already in use")
    require(invariant.names.isdisjoint(own), "the invariant depends on one item")
    longer = {name: var(name) + term for name, term in zip(totals, summands.args, strict=True)}
    step = implies(all_of(item, invariant), substitute(invariant, longer))
    start = substitute(invariant, dict.fromkeys(totals, num(0)))
    return here(goal, start, step, implies(invariant, claim))
