"""What each property of a loss means, and what counts as a counterexample to it.

``has`` and ``lacks`` carry the property's name. ``bulges(a, b, c)`` says that the loss for the
label ``data`` is above its chord at b, and ``skew(x)`` that the symmetry fails at x.
``skips(p1, p2, t)`` says that between two posteriors there is one with two minimisers.
"""

from __future__ import annotations

from collections.abc import Mapping

from symloss.kernel.binary.minimisers import (
    LIMITS,
    MEAN_VALUE,
    all_compare,
    all_minimisers,
    rising,
    sloping,
    unbroken,
)
from symloss.kernel.binary.shapes import BOUND, Shape, X, about, at, here, order
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, require, rule, suppose
from symloss.kernel.rules import exists
from symloss.kernel.terms import (
    HALF,
    MINUS_INFINITY,
    NEG,
    NIL,
    NONPOS,
    ONE,
    POS,
    ZERO,
    Term,
    all_of,
    any_of,
    between,
    call,
    compare,
    implies,
    negate,
    num,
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
}  # with the outputs that each applies to
_TRUTHFUL = ("proper", "strictly_proper", "sigmoid_is_posterior")


def is_posterior(p: Term) -> Term:
    return between(NIL, p, ONE)


def _report(loss: Shape, p: Term) -> Term:
    """The output that reports a posterior truthfully."""
    return p if loss.output == "q" else call("logit", p)


def every_posterior(goal: Goal, *claims: Term) -> list[Goal]:
    require("p" not in goal.context.names | goal.claim.names, "p is already in use")
    return [suppose(goal.context, is_posterior(P), claim) for claim in claims]


def flips_at(loss: Shape, threshold: Term) -> Term:
    """At P there is a minimiser, and each is on P's side of the threshold."""
    above, below = compare(P, ">", threshold), compare(P, "<", threshold)
    inner = all_of(
        implies(above, compare(X, ">", loss.centre)), implies(below, compare(X, "<", loss.centre))
    )
    return all_of(
        loss.says("attained", P), all_minimisers(loss, P, inner, negate(above), negate(below))
    )


def _convex_join(goal: Goal, loss: Shape, cut: int, label: Term) -> Term:
    return all_of(
        loss.continuous(goal.context, cut, label), loss.joined(goal.context, cut, label, 1, "<=")
    )


def _skew(loss: Shape, x: Term) -> Term:
    """The symmetry fails at x. Slopes are compared inside pieces, and fix no constant."""
    if not loss.slopes:
        return compare(loss.risk(ONE, x), "!=", loss.risk(NIL, loss.mirror(x)))
    return any_of(
        *(
            all_of(
                loss.inside(x, i),
                loss.inside(loss.mirror(x), j),
                compare(
                    at(loss.formula(i, ONE, 1), x),
                    "!=",
                    -at(loss.formula(j, NIL, 1), loss.mirror(x)),
                ),
            )
            for i in loss.pieces
            for j in loss.pieces
        )
    )


@rule()
def definition(goal: Goal) -> list[Goal]:
    """A property is what its definition says."""
    loss, _ = about(goal, "has")
    attained = loss.says("attained", P)
    match goal.claim.data:
        case "proper":
            return every_posterior(goal, loss.says("minimiser", P, P))
        case "strictly_proper" | "sigmoid_is_posterior":
            return every_posterior(goal, attained, all_compare(loss, P, "==", _report(loss, P)))
        case "calibrated":
            return every_posterior(goal, flips_at(loss, HALF))
        case "hessian_positive":
            return every_posterior(
                goal, attained, loss.says("unique", P), loss.says("regular", P, data=True)
            )
        case "symmetric":
            return [loss.every_output(goal, None, negate(_skew(loss, X)))]
    raise Rejected("the property has a rule of its own")


@rule(lemmas=MEAN_VALUE)
def convex(goal: Goal) -> list[Goal]:
    """Each partial loss is continuous, and its slope never decreases."""
    loss, _ = about(goal, "has")
    require(goal.claim.data == "convex", "the claim is about another property")
    premises = []
    for label in (ONE, NIL):
        premises += [
            loss.every_output(goal, k, compare(loss.formula(k, label, 2), ">="))
            for k in loss.pieces
        ]
        premises += here(goal, *(_convex_join(goal, loss, cut, label) for cut in loss.cuts))
    return premises


@rule("end*", "formula*", lemmas=MEAN_VALUE)
def ranked(goal: Goal, knots: tuple[Term, ...], formulas: tuple[Term, ...]) -> list[Goal]:
    """One strictly increasing function takes every minimiser back to its posterior."""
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
    """loss(., 1) - loss(., 0) falls strictly, and each posterior has one minimiser, in a piece.

    Adding the two inequalities that say so for two posteriors puts their minimisers in order,
    and an output with a positive weight is stationary for one posterior only.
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


def failure(loss: Shape, name: str, witness: Mapping[str, Term]) -> Term:
    """What a counterexample has to show, which depends on the keys that it has."""
    require(all(witness), "a key is empty")
    keys = {
        "x" + key[1:] if key[0] == loss.output else key: value for key, value in witness.items()
    }
    require(len(keys) == len(witness) and not any(key[0] == "x" for key in witness), "unknown keys")
    posteriors = [value for key, value in keys.items() if key[0] == "p"]
    shown = _failure(loss, name, keys)
    return all_of(*map(is_posterior, posteriors), shown)


def _failure(loss: Shape, name: str, witness: dict[str, Term]) -> Term:
    ordering = name in ("rank_preserving", "hessian_positive")
    match sorted(witness):
        case ["p", "x"] if name in _TRUTHFUL:
            p, x = witness["p"], witness["x"]
            rivalry = loss.says(
                "change", p, _report(loss, p), x, data=NEG if name == "proper" else NONPOS
            )
            return all_of(loss.inside(x), compare(x, "!=", _report(loss, p)), rivalry)
        case ["p", "x"] if name == "calibrated":
            p, x = witness["p"], witness["x"]
            sides = (
                implies(
                    compare(p, side, HALF),
                    all_of(
                        order(loss.centre, side | ZERO, x), loss.says("reaches", p, x, data=way)
                    ),
                )
                for side, way in ((POS, -1), (NEG, 1))
            )
            return all_of(compare(p, "!=", HALF), *sides)
        case ["p_high", "p_low", "x"] if name == "rank_preserving":
            low, high, x = witness["p_low"], witness["p_high"], witness["x"]
            return all_of(
                compare(low, "<", high),
                loss.says("reaches", low, x, data=1),
                loss.says("reaches", high, x, data=-1),
            )
        case ["p"] if ordering:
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
            p, x = witness["p"], witness["x"]
            return all_of(all_compare(loss, p, "==", x), loss.says("regular", p, data=False))
        case ["x"] if name == "symmetric":
            return all_of(loss.inside(witness["x"]), loss.says("skew", witness["x"]))
        case ["left", "middle", "right", "y"] if name == "convex" and witness["y"] in (ONE, NIL):
            a, b, c = witness["left"], witness["middle"], witness["right"]
            bulges = loss.says("bulges", a, b, c, data=int(witness["y"] is ONE))
            return all_of(between(loss.low, a, b), between(b, c, loss.high), bulges)
    raise Rejected(f"these are not the keys of a counterexample to {name}")


@rule("name*", "end*")
def counterexample(goal: Goal, keys: tuple[str, ...], values: tuple[Term, ...]) -> list[Goal]:
    """Give a counterexample, which may depend on the parameters."""
    loss, _ = about(goal, "lacks")
    require(len(keys) == len(values), "each key needs one value")
    return here(goal, failure(loss, goal.claim.data, dict(zip(keys, values, strict=True))))


@rule("index", "index", lemmas=("Fermat's theorem", "second derivative test"))
def fails_somewhere(goal: Goal, piece: int, label: int) -> list[Goal]:
    """A condition that the property implies at each output of a piece fails at one of them."""
    loss, _ = about(goal, "lacks")
    name = goal.claim.data
    if name in _TRUTHFUL:
        p = X if loss.output == "q" else call("sigmoid", X)
        fails = any_of(
            compare(loss.formula(piece, p, 1), "!="), compare(loss.formula(piece, p, 2), "<")
        )
    elif name == "convex":
        require(label in (0, 1), "there is no such label")
        fails = compare(loss.formula(piece, num(label), 2), "<")
    else:
        require(name == "symmetric", "the property is not about single outputs")
        fails = _skew(loss, X)
    return here(goal, exists(BOUND, all_of(loss.inside(X, piece), fails)))


@rule("index", "index", lemmas=LIMITS)
def kinked(goal: Goal, cut: int, label: int) -> list[Goal]:
    """A convex function is continuous, with finite one-sided slopes that do not drop."""
    loss, _ = about(goal, "lacks")
    require(goal.claim.data == "convex" and cut in loss.cuts and label in (0, 1), "no such join")
    return here(goal, negate(_convex_join(goal, loss, cut, num(label))))


@rule("index", lemmas=MEAN_VALUE)
def off_centre(goal: Goal, piece: int) -> list[Goal]:
    """A convex risk that slopes at the centre for p = 1/2 does so for p on both sides of 1/2."""
    loss, _ = about(goal, "lacks")
    require(goal.claim.data == "calibrated", "the claim is about another property")
    slopes = compare(at(loss.formula(piece, HALF, 1), loss.centre), "!=")
    return here(goal, loss.inside(loss.centre, piece), slopes, loss.says("has", data="convex"))


@rule("formula")
def irregular(goal: Goal, p: Term) -> list[Goal]:
    """At this posterior no minimiser is interior with a positive second derivative."""
    loss, _ = about(goal, "lacks")
    require(goal.claim.data == "hessian_positive", "the claim is about another property")
    return here(goal, is_posterior(p), loss.says("regular", p, data=False))


@rule()
def skew(goal: Goal) -> list[Goal]:
    """Compare the two sides of the symmetry."""
    loss, (x,) = about(goal, "skew")
    return here(goal, _skew(loss, x))


@rule()
def above_chord(goal: Goal) -> list[Goal]:
    """Compare the middle value with the chord."""
    loss, (a, b, c) = about(goal, "bulges")
    left, middle, right = (loss.risk(num(goal.claim.data), x) for x in (a, b, c))
    return here(goal, compare(middle * (c - a), ">", left * (c - b) + right * (b - a)))


@rule("formula", lemmas=MEAN_VALUE)
def slope_drops(goal: Goal, level: Term) -> list[Goal]:
    """The slope is above a level before the middle, and below it after."""
    loss, (a, b, c) = about(goal, "bulges")
    label = num(goal.claim.data)
    return [
        *sloping(goal, loss, label, a, b, POS, level),
        *sloping(goal, loss, label, b, c, NEG, level),
    ]


@rule(lemmas=("extreme value theorem", "intermediate value theorem", *LIMITS))
def jumps_over(goal: Goal) -> list[Goal]:
    """The minimiser passes an output without taking it.

    The least risk on each side of that output is attained and concave in p, so it is continuous,
    and the two are equal somewhere. That needs a continuous loss that is bounded below.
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
    """Minimisers that are all above (1) or below (-1) the centre for p = 1/2 are so for p near 1/2.

    That needs a continuous loss that is bounded below.
    """
    loss, _ = about(goal, "lacks")
    require(goal.claim.data == "calibrated", "the claim is about another property")
    aside = all_compare(loss, HALF, ">" if side == 1 else "<", loss.centre)
    return [*here(goal, aside), *_continuous_and_bounded(goal, loss)]


def _continuous_and_bounded(goal: Goal, loss: Shape) -> list[Goal]:
    for label in (ONE, NIL):
        ends = (
            loss.limit(goal.context, 0, 1, label),
            loss.limit(goal.context, len(loss.knots) - 1, -1, label),
        )
        require(MINUS_INFINITY not in ends, "the loss is not bounded below")
    return unbroken(goal, loss)
