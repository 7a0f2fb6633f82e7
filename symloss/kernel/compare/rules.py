"""The rules for two losses with proportional slopes."""

from __future__ import annotations

from symloss.kernel.binary.minimisers import LIMITS, MEAN_VALUE
from symloss.kernel.binary.shapes import Shape, X, about, for_all, here
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.terms import NIL, ONE, Term, compare, implies


@rule()
def swap(goal: Goal) -> list[Goal]:
    """Put the other loss first, where ``shape`` finds it."""
    require(goal.claim.op == "proportional", "the claim is not about two losses")
    first, second, a, b = goal.claim.args
    return here(goal, Term("proportional", (second, first, b, a)))


@rule(lemmas=MEAN_VALUE + LIMITS)
def same_slopes(goal: Goal) -> list[Goal]:
    """Both losses are continuous, and their slopes agree wherever two pieces overlap."""
    first, (other, a, b) = about(goal, "proportional")
    second, premises = Shape(other), []
    require(first.output == second.output, "the losses have different outputs")
    for label in (ONE, NIL):
        for loss in (first, second):
            premises += here(goal, *(loss.continuous(goal.context, c, label) for c in loss.cuts))
        for i in first.pieces:
            for j in second.pieces:
                equal = compare(
                    a * first.formula(i, label, 1), "==", b * second.formula(j, label, 1)
                )
                overlap = implies(second.inside(X, j), equal)
                premises.append(for_all(goal, first.output, first.inside(X, i), overlap))
    return premises
