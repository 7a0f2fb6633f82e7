"""Whether a loss is noise tolerant: whether its sum over all the labels is constant.

Uniform label noise turns the risk into a multiple of itself plus a multiple of that sum. Below the
rate (N - 1)/N the first multiple is positive, so that a constant sum moves no minimiser.
"""

from __future__ import annotations

from symloss.kernel.classes.claims import LINEARITY
from symloss.kernel.classes.model import Classes, Vector, about_classes
from symloss.kernel.classes.reading import MAX_INDEXED
from symloss.kernel.classes.sums import Summed, Table, opened
from symloss.kernel.classes.variants import split
from symloss.kernel.proofs import Goal, require, rule, suppose
from symloss.kernel.terms import (
    HALF,
    NIL,
    ONE,
    TRUE,
    Term,
    add,
    between,
    compare,
    substitute,
    var,
)


def total_at(loss: Classes, outputs: Vector) -> Term:
    """The sum of the loss over all the labels."""
    return loss.risk([ONE] * len(outputs), outputs)


@rule(lemmas=(LINEARITY,))
def total_by_sums(goal: Goal) -> list[Goal]:
    """The sum over the labels, worked out for any number of classes.

    Conclusion: ``constant_total``.
    Premises: none.
    Side conditions: the outputs are on the simplex. By the linearity of sums and sum(q) = 1, the
        sum of the loss over the labels has a form without the outputs.
    Why: The form has the same value as the sum.
    """
    about_classes(goal, "constant_total")
    loss = Summed(goal, ONE, ONE)
    names = set(loss.form(loss.summed(loss.whole)).names)
    for name, body in reversed(loss.bodies.items()):  # a sum comes after those inside it
        if name in names:
            names |= body.names
    require("q" not in names, "the sum over the labels depends on the outputs")
    return []


@rule(lemmas=(LINEARITY,))
def total_by_terms(goal: Goal) -> list[Goal]:
    """The sum over the labels is constant if each output's part in it is.

    Conclusion: ``constant_total``.
    Premises: for every class, one + (N - 1)*zero has the same value at every output.
    Side conditions: the linearity of sums splits the loss into ``one`` and ``zero``.
    Why: In the sum over the labels, each output is the label's once, and another's N - 1 times.
    """
    loss, _ = about_classes(goal, "constant_total")
    require(len(loss.bodies) == 1 and not loss.slopes, "there is no one formula")
    one, zero = map(opened, split(loss.bodies[0]))
    part, x = one + (loss.size - 1) * zero, var(loss.output)
    inside, centre = (between(NIL, x, ONE), HALF) if loss.output == "q" else (TRUE, NIL)
    same = compare(part, "==", substitute(part, {loss.output: centre}))
    return [suppose(g.context, inside, g.claim) for g in Table(goal).every(same)]


@rule()
def total_written_out(goal: Goal) -> list[Goal]:
    """The sum over the labels, written out.

    Conclusion: ``constant_total``.
    Premises: at every interior output, that sum has the value that it has at equal outputs.
    Side conditions: N is at most MAX_INDEXED, and the loss has no free vector.
    Why: That is what the claim means.
    """
    loss, _ = about_classes(goal, "constant_total")
    require(loss.count <= MAX_INDEXED, "there are too many classes")
    x = [var(f"_x{k}") for k in range(loss.count)]
    if loss.output == "q" and not loss.independent:
        x[-1] = 1 - add(*x[:-1])
    equal = [1 / loss.size if loss.output == "q" else NIL] * loss.count
    same = compare(total_at(loss, x), "==", total_at(loss, equal))
    return [suppose(goal.context, TRUE if loss.output == "z" else loss.inside(x), same)]
