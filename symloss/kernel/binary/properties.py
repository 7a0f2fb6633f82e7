"""What each property of a loss means, and what counts as a counterexample to it.

``has`` and ``lacks`` carry the property's name. A property that speaks of minimisers needs one for
every posterior. ``bulges(a, b, c)`` says that the loss for the label ``data`` is above its chord at
b, given that a < b < c are interior. ``skew(x)`` says that the symmetry fails at an interior x.
``skips(p1, p2, t)`` says that between two posteriors that the loss allows, one has two minimisers.
"""

from __future__ import annotations

from collections.abc import Mapping

from symloss.kernel.binary.minimisers import (
    all_compare,
    all_minimisers,
)
from symloss.kernel.binary.shapes import Shape, X, order
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, require, suppose
from symloss.kernel.terms import (
    HALF,
    NEG,
    NIL,
    NONPOS,
    ONE,
    Term,
    all_of,
    between,
    call,
    compare,
    implies,
    negate,
    var,
)

P = var("p")
PROPERTIES = {
    "proper": "q",
    "strictly_proper": "q",
    "rank_preserving": "qz",
    "calibrated": "qz",
    "convex": "qz",
    "symmetric": "qz",
    "hessian_positive": "qz",
    "sigmoid_is_posterior": "z",
    "noise_tolerant": "qz",
}  # with the outputs that each applies to
TRUTHFUL = ("proper", "strictly_proper", "sigmoid_is_posterior")
OF_POSTERIORS = (*TRUTHFUL, "rank_preserving", "calibrated", "hessian_positive")


def is_posterior(p: Term) -> Term:
    return between(NIL, p, ONE)


def report(loss: Shape, p: Term) -> Term:
    """The output that reports a posterior truthfully."""
    return p if loss.output == "q" else call("logit", p)


def every_posterior(goal: Goal, *claims: Term) -> list[Goal]:
    """The goals that the claims hold for every P that the goal's loss allows."""
    require("p" not in goal.context.names | goal.claim.names, "p is already in use")
    allowed = Shape(goal.claim.args[0]).allows(P)
    return [suppose(goal.context, allowed, claim) for claim in claims]


def flips_at(loss: Shape, threshold: Term) -> Term:
    """At P there is a minimiser, and each is on P's side of the threshold."""
    above, below = compare(P, ">", threshold), compare(P, "<", threshold)
    inner = all_of(
        implies(above, compare(X, ">", loss.centre)), implies(below, compare(X, "<", loss.centre))
    )
    return all_of(
        loss.says("attained", P), all_minimisers(loss, P, inner, negate(above), negate(below))
    )


def failure(loss: Shape, name: str, witness: Mapping[str, Term]) -> Term:
    """What a counterexample has to show, which depends on the keys that it has."""
    require(all(witness), "a key is empty")
    # Outputs are keyed by their own name, such as q_other. Below, that name is x.
    keys = {
        "x" + key[1:] if key[0] == loss.output else key: value for key, value in witness.items()
    }
    require(len(keys) == len(witness) and not any(key[0] == "x" for key in witness), "unknown keys")
    posteriors = [value for key, value in keys.items() if key[0] == "p"]
    shown = _failure(loss, name, keys)
    return all_of(*map(loss.allows, posteriors), shown)


def _failure(loss: Shape, name: str, witness: dict[str, Term]) -> Term:
    ordering = name in ("rank_preserving", "hessian_positive")
    match sorted(witness):
        case ["p", "x"] if name in TRUTHFUL:
            # Another output beats the truthful one, or ties with it where that has to be alone.
            p, x = witness["p"], witness["x"]
            rivalry = loss.says(
                "change", p, report(loss, p), x, data=NEG if name == "proper" else NONPOS
            )
            return all_of(loss.inside(x), compare(x, "!=", report(loss, p)), rivalry)
        case ["p", "x"] if name == "calibrated":
            # If there is a minimiser, one is at the centre or on the wrong side of it.
            p, x = witness["p"], witness["x"]
            too_low = all_of(order(loss.centre, ">=", x), loss.says("reaches", p, x, data=-1))
            too_high = all_of(order(loss.centre, "<=", x), loss.says("reaches", p, x, data=1))
            return all_of(
                compare(p, "!=", HALF),
                implies(compare(p, ">", HALF), too_low),
                implies(compare(p, "<", HALF), too_high),
            )
        case ["p_high", "p_low", "x"] if name == "rank_preserving":
            # The lower posterior has a minimiser at or above one of the higher, or one has none.
            low, high, x = witness["p_low"], witness["p_high"], witness["x"]
            return all_of(
                compare(low, "<", high),
                loss.says("reaches", low, x, data=1),
                loss.says("reaches", high, x, data=-1),
            )
        case ["p"] if ordering:
            # This and the next two: some posterior does not have exactly one minimiser.
            return loss.says("tied", witness["p"])
        case ["p", "x", "x_other"] if ordering:
            p, x, other = witness["p"], witness["x"], witness["x_other"]
            return all_of(
                order(x, "!=", other),
                loss.says("minimiser", p, x),
                loss.says("minimiser", p, other),
            )
        case ["p_high", "p_low", "x_skipped"] if ordering:
            return loss.says("skips", witness["p_low"], witness["p_high"], witness["x_skipped"])
        case ["p", "x"] if name == "hessian_positive":
            # No output but x can be the minimiser, and it is not a regular one.
            p, x = witness["p"], witness["x"]
            return all_of(all_compare(loss, p, "==", x), loss.says("regular", p, data=False))
        case ["x"] if name == "symmetric":
            # The symmetry fails at an interior output.
            return all_of(loss.inside(witness["x"]), loss.says("skew", witness["x"]))
        case ["x", "x_other"] if name == "noise_tolerant":
            # The sum of the two losses is twice the risk at p = 1/2, and it is lower at the other.
            x, other = witness["x"], witness["x_other"]
            lower = loss.says("change", HALF, x, other, data=NEG)
            return all_of(loss.inside(x), loss.inside(other), lower)
        case ["left", "middle", "right", "y"] if name == "convex" and witness["y"] in (ONE, NIL):
            # The loss for one label is above a chord between interior outputs.
            a, b, c = witness["left"], witness["middle"], witness["right"]
            bulges = loss.says("bulges", a, b, c, data=int(witness["y"] is ONE))
            return all_of(between(loss.low, a, b), between(b, c, loss.high), bulges)
    raise Rejected(f"these are not the keys of a counterexample to {name}")
