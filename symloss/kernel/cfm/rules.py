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
    sigma, p, condition = goal.claim.args[0].args[0], goal.claim.args[1], goal.claim.args[2].args[0]
    value = condition.args[-1] if condition.op == "compare" else X
    named = BOUND not in value.names and condition is compare(X, "==", value)
    return sigma, p, condition, value if named else None


@rule()
def best_margin(goal: Goal) -> list[Goal]:
    """The margin that is named scores more than every other."""
    sigma, p, _, best = _about_margin(goal)
    if best is None:
        raise Rejected("the claim names no margin")
    worse = compare(score(sigma, p, X), "<", score(sigma, p, best))
    others = all_of(within(NIL, X, ONE), compare(X, "!=", best))
    return [*here(goal, within(NIL, best, ONE)), for_all(goal, "q", others, worse)]


@rule("formula*", "formula", lemmas=("intermediate value theorem", *MEAN_VALUE))
def single_peak(goal: Goal, marks: tuple[Term, ...], form: Term) -> list[Goal]:
    """G is strictly concave from the first mark to the last, and turns between the inner two.

    Outside that interval it is less than at the middle mark.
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
    """The loss whose risk is -G has one minimiser. A loss has its limits at 0 and 1 as values.

    So G may not be above its limit at either end, nor below it where the minimiser can be.
    """
    sigma, p, condition, best = _about_margin(goal)
    loss, at_ends = as_loss(sigma), [settle(at(condition, end)) for end in (NIL, ONE)]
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
    """Work the limit out."""
    require(goal.claim.op == "starts", "the claim is not about a limit at 0")
    function, value = goal.claim.args
    found = one_sided(goal.context, function.args[0], BOUND, NIL, 1)
    return here(goal, order(found, "==", value))


@rule("condition", lemmas=("induction",))
def over_items(goal: Goal, invariant: Term) -> list[Goal]:
    """An invariant holds of the empty sums, survives one more item, and gives the claim."""
    (item, summands, claim), (own, totals) = parts_of_totals(goal.claim), goal.claim.data
    require(goal.context.names.isdisjoint(own + totals), "a bound name is already in use")
    require(invariant.names.isdisjoint(own), "the invariant depends on one item")
    longer = {name: var(name) + term for name, term in zip(totals, summands.args, strict=True)}
    step = implies(all_of(item, invariant), substitute(invariant, longer))
    start = substitute(invariant, dict.fromkeys(totals, num(0)))
    return here(goal, start, step, implies(invariant, claim))
