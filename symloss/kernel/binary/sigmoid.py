"""Carries a statement about a loss in a score z over to the same loss in q = sigmoid(z)."""

from __future__ import annotations

from symloss.kernel.binary.shapes import BOUND, Shape, X, at, here
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.rules import body
from symloss.kernel.terms import INFINITY, NIL, ONE, Term, bind, call, compare

_PROPERTIES = {
    "sigmoid_is_posterior": "strictly_proper",
    **{name: name for name in ("rank_preserving", "calibrated", "symmetric", "hessian_positive")},
}  # convexity depends on how the output is measured
_SCORE = call("logit", X)


def probability(score: Term) -> Term:
    """The sigmoid of a score that may be infinite."""
    if score.op == "oo":
        return ONE if score is INFINITY else NIL
    return call("sigmoid", score)


def _carried(condition: Term) -> Term:
    """A condition on a score, as one on its sigmoid."""
    if condition.op in ("and", "or", "not"):
        return Term(condition.op, tuple(map(_carried, condition.args)))
    if condition.op == "compare":
        left, right = condition.args
        if left is X and BOUND not in right.names and right.op != "oo":
            return compare(X, condition.data, probability(right))
    return at(condition, _SCORE)


@rule(lemmas=("chain rule",))
def through_sigmoid(goal: Goal) -> list[Goal]:
    """From a score to its sigmoid.

    Conclusion: a statement about a plain loss in z.
    Premises: the same statement about the loss at z = logit(q), with each output that it names
        replaced by its sigmoid. sigmoid_is_posterior becomes strictly_proper. Slopes are divided by
        q*(1 - q).
    Side conditions: the statement is about minimisers, or about a property other than convexity.
    Why: The sigmoid is an increasing bijection between the closed ranges, and the two risks agree
        at matching outputs. So it keeps minimisers and their order, and it takes the centre to the
        centre and mirror images to mirror images. It and its inverse are smooth. By the chain rule,
        the slope in q is the slope in z over q*(1 - q), and at an interior minimiser the two second
        derivatives exist together and have one sign.
    """
    op, args, data = goal.claim.op, goal.claim.args, goal.claim.data
    require(args and args[0].op == "loss", "the claim is not about a plain loss")
    scores = Shape(args[0])
    require(scores.output == "z", "the output is not a score")
    parts = [at(scores.given(label), _SCORE) for label in (0, 1)]
    if scores.slopes:
        parts = [part / (X * (1 - X)) for part in parts]
    functions, bounds = (bind(BOUND, part) for part in parts), scores.loss.args[2:]
    loss = Shape(Term("loss", (*functions, *bounds), ("q", scores.slopes)))
    if op in ("has", "lacks"):
        require(data in _PROPERTIES, "the property is not kept")
        return here(goal, loss.says(op, data=_PROPERTIES[data]))
    if op == "minimisers":
        p, condition, low, high = args[1:]
        return here(goal, loss.says(op, p, bind(BOUND, _carried(body(condition))), low, high))
    if op in ("minimiser", "reaches", "skips"):
        return here(goal, loss.says(op, *args[1:-1], probability(args[-1]), data=data))
    require(op in ("attained", "unique", "tied", "regular"), "the claim is not kept")
    return here(goal, loss.says(op, *args[1:], data=data))
