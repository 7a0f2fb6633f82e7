"""What each property of a regression loss means, and what counts as a counterexample to it.

====================  ========================================================================
``learns_mean``       for every distribution, the mean is the only minimiser
``learns_median``     for every distribution, the minimisers are exactly the medians
``convex``            for every label, the loss is convex in the output
``mean_recoverable``  some map takes each minimiser, for every distribution, to its mean
====================  ========================================================================

``has`` and ``lacks`` carry the property's name. ``bends_up(f, c)`` says that the limit of f below c
is at most its limit above c.
"""

from __future__ import annotations

from collections.abc import Mapping

from symloss.kernel.binary.shapes import here, order
from symloss.kernel.errors import Rejected
from symloss.kernel.germs import one_sided
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.regression.model import Distribution, Model, model_in
from symloss.kernel.regression.statistics import MEAN_VALUE, PLAIN
from symloss.kernel.rules import body, defined, exists
from symloss.kernel.terms import (
    HALF,
    ONE,
    Term,
    all_of,
    any_of,
    bind,
    compare,
    holds,
    implies,
    negate,
)

PROPERTIES = ("learns_mean", "learns_median", "convex")


def failure(loss: Model, name: str, witness: Mapping[str, Term]) -> Term:
    """What a counterexample has to show, which depends on the keys that it has.

    A distribution has the label ``y_high`` with the chance ``p_high``, and otherwise ``y_low``.
    """
    return all_of(*map(defined, witness.values()), _failure(loss, name, witness))


def _failure(loss: Model, name: str, witness: Mapping[str, Term]) -> Term:
    match sorted(witness):
        case ["p_high", "y_high", "y_low", "z"] if name in PLAIN:
            # z is the mean or a median, and no minimiser: it is out of range, or R falls nearby.
            labels, valid = _two_labels(loss, witness)
            z = witness["z"]
            slope, curvature = (loss.risk(labels, z, count) for count in (1, 2))
            falls = all_of(
                loss.is_interior(z),
                loss.for_each(loss.pieces.smooth, labels, z),
                any_of(compare(slope, "!="), compare(curvature, "<")),
            )
            missed = any_of(negate(loss.is_in_closure(z)), falls)
            return all_of(valid, _is_statistic(name, labels, z), missed)
        case ["p_high", "y_high", "y_low", "z", "z_other"] if name in PLAIN:
            # Another output beats the mean or a median, or ties with it though it is not one.
            labels, valid = _two_labels(loss, witness)
            z, other = witness["z"], witness["z_other"]
            gain = loss.risk(labels, z) - loss.risk(labels, other)
            ties = all_of(negate(_is_statistic(name, labels, other)), compare(gain, ">="))
            in_range = all_of(*map(loss.range.contains, (z, other)))
            beaten = any_of(ties, compare(gain, ">"))
            return all_of(valid, _is_statistic(name, labels, z), in_range, beaten)
        case ["p_high", "y", "y_high", "y_low", "z"] if name == "mean_recoverable":
            # z is a minimiser for two labels, and also for one label y that is not their mean.
            labels, valid = _two_labels(loss, witness)
            y, z = witness["y"], witness["z"]
            both = (labels, Distribution((y,), (ONE,)))
            differs = negate(_is_statistic("learns_mean", labels, y))
            return all_of(valid, differs, *(loss.says("real_minimiser", x.term, z) for x in both))
        case ["left", "middle", "right", "y"] if name == "convex":
            # The loss is above a chord.
            a, b, c, y = (witness[key] for key in ("left", "middle", "right", "y"))
            first, middle, last = (loss.at(loss.derivative(0), x, y) for x in (a, b, c))
            above = compare(middle * (c - a), ">", first * (c - b) + last * (b - a))
            in_order = all_of(compare(a, "<", b), compare(b, "<", c))
            return all_of(loss.is_label(y), in_order, *map(loss.range.contains, (a, c)), above)
        case ["left", "right", "y"] if name == "convex":
            # The slope is lower further on.
            a, b, y = witness["left"], witness["right"], witness["y"]
            first, last = (loss.at(loss.derivative(1), x, y) for x in (a, b))
            smooth = all_of(_is_smooth(loss, a, y), _is_smooth(loss, b, y))
            return all_of(compare(a, "<", b), smooth, compare(first, ">", last))
        case ["y", "z"] if name == "convex":
            # The second derivative is negative.
            z, y = witness["z"], witness["y"]
            return all_of(_is_smooth(loss, z, y), compare(loss.at(loss.derivative(2), z, y), "<"))
    raise Rejected(f"these are not the keys of a counterexample to {name}")


def _two_labels(loss: Model, witness: Mapping[str, Term]) -> tuple[Distribution, Term]:
    """The distribution, and the condition that it is one, with its labels in order."""
    low, high, p = witness["y_low"], witness["y_high"], witness["p_high"]
    labels = Distribution((low, high), (1 - p, p))
    return labels, all_of(loss.is_distribution(labels), compare(low, "<=", high))


def _is_statistic(name: str, labels: Distribution, x: Term) -> Term:
    """x is the mean, or a median, of two labels in order."""
    (low, high), (_, p) = labels
    if name == "learns_mean":
        return compare(x, "==", (1 - p) * low + p * high)
    return any_of(
        all_of(compare(p, "<", HALF), compare(x, "==", low)),
        all_of(compare(p, ">", HALF), compare(x, "==", high)),
        all_of(compare(p, "==", HALF), compare(low, "<=", x), compare(x, "<=", high)),
    )


def _is_smooth(loss: Model, output: Term, label: Term) -> Term:
    smooth = loss.at(loss.pieces.smooth, output, label)
    return all_of(loss.is_label(label), loss.is_interior(output), smooth)


@rule("name*", "formula*")
def real_counterexample(goal: Goal, keys: tuple[str, ...], values: tuple[Term, ...]) -> list[Goal]:
    """A counterexample, which may move with the parameters.

    Conclusion: the loss lacks a property.
    Premises: for some number, which has the output's name, the values are a counterexample.
    Side conditions: each key has one value.
    Why: A loss with a counterexample lacks the property.
    """
    loss, _ = model_in(goal, "lacks")
    require(len(set(keys)) == len(keys) == len(values), "each key needs one value")
    require(loss.output not in goal.claim.names, "the output is already in use")
    shown = failure(loss, goal.claim.data, dict(zip(keys, values, strict=True)))
    return here(goal, exists(loss.output, shown))


@rule("formula*", lemmas=(MEAN_VALUE,))
def convex_by_pieces(goal: Goal, cuts: tuple[Term, ...]) -> list[Goal]:
    """Convexity, between cuts and across them.

    Conclusion: the loss has ``convex``.
    Premises: the loss is continuous. For every label: each interior output but the cuts is smooth,
        with a second derivative that is not negative; and at each cut that is defined and interior,
        the slope bends up.
    Side conditions: no cut mentions the output. They may mention y.
    Why: Between the cuts the slope never falls, by the mean value theorem, and it does not jump
        down at one. A continuous function whose slope never falls is convex.
    """
    loss, _ = model_in(goal, "has")
    require(goal.claim.data == "convex", "the property is not convexity")
    require(all(loss.output not in cut.names for cut in cuts), "a cut depends on the output")
    off_the_cuts = all_of(*(negate(holds(compare(loss.z, "==", cut))) for cut in cuts))
    curved = all_of(loss.pieces.smooth, compare(loss.derivative(2), ">="))
    everywhere = all_of(loss.labels, loss.is_interior(loss.z))
    premises = [
        loss.continuous(goal),
        loss.for_all(goal, everywhere, implies(off_the_cuts, curved)),
    ]
    for cut in cuts:
        bends = Term("bends_up", (bind(loss.output, loss.derivative(1)), cut))
        premises.append(
            loss.for_all(goal, loss.labels, implies(holds(loss.is_interior(cut)), bends))
        )
    return premises


@rule(lemmas=("l'Hopital's rule",))
def bends_by_limits(goal: Goal) -> list[Goal]:
    """A jump of the slope, from its limits.

    Conclusion: ``bends_up(f, c)``.
    Premises: the limit of f below c is at most its limit above c.
    Side conditions: both limits are found, with l'Hopital's rule if need be.
    Why: That is the statement's meaning.
    """
    require(goal.claim.op == "bends_up", "the claim is not about a jump of the slope")
    slope, cut = goal.claim.args
    below, above = (one_sided(goal.context, body(slope), slope.data, cut, s) for s in (-1, 1))
    return here(goal, order(below, "<=", above))
