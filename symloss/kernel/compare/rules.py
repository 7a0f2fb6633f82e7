"""The rules for two losses with proportional slopes.

``proportional(A, B, a, b)`` says that A and B are continuous, and that a*A' = b*B' for both labels
at all but finitely many outputs.
"""

from __future__ import annotations

from symloss.kernel.binary.minimisers import LIMITS, MEAN_VALUE
from symloss.kernel.binary.shapes import Shape, X, about, for_all, here
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.terms import NIL, ONE, Term, compare, implies


@rule()
def swap(goal: Goal) -> list[Goal]:
    """Put the other loss first, where ``shape`` finds it.

    Conclusion: ``proportional(A, B, a, b)``.
    Premises: ``proportional(B, A, b, a)``.
    Why: The two say the same.
    """
    require(goal.claim.op == "proportional", "the claim is not about two losses")
    first, second, a, b = goal.claim.args
    return here(goal, Term("proportional", (second, first, b, a)))


@rule(lemmas=MEAN_VALUE + LIMITS)
def same_slopes(goal: Goal) -> list[Goal]:
    """Compare the slopes piece by piece.

    Conclusion: ``proportional(A, B, a, b)``.
    Premises: for each label, both losses are continuous at their cuts, and a*A' == b*B' wherever a
        piece of one overlaps a piece of the other.
    Side conditions: both losses have shapes, and the same kind of output. The limits at the cuts
        are worked out with l'Hopital's rule.
    Why: A loss is analytic inside its pieces, so it is continuous if it is so at its cuts. Every
        output but the finitely many cuts is in a piece of each. By the mean value theorem, a*A -
        b*B is then constant for each label, which is what the claim is used for.
    """
    first, (other, a, b) = about(goal, "proportional")
    second = Shape(other)
    require(first.output == second.output, "the losses have different outputs")
    premises = []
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
