"""The claims about a loss of N classes, and the names of the lemmas that their rules share.

============================  ===============================================================
``classes_have``              the loss has the property ``data``; ``classes_lack``: it has not
``sole_optimum(F)``           for every p the only minimiser is the vector F
``undone_by(F)``              for every p, F is p at each interior minimiser
``enclosed(p, low, high)``    at p there is one minimiser, and low <= it <= high in each entry
``softmax_enclosed(...)``     the same for independent scores, with bounds on their softmax
``undone_within(F, a, b)``    F is p at each minimiser whose outputs are all strictly in (a, b)
``proper_within(a, b)``       if every p[i] is strictly in (a, b), the only minimiser is p
``bayes_above(t)``            if p[j] > t, there is a minimiser, and at each only j's is largest
``constant_total``            the sum of the loss over all labels is the same at every output
``classes_grow``              see ``decisions``
``refutes(...)``              the vectors are a counterexample; ``data`` is (property, keys)
============================  ===============================================================

The loss is each claim's first argument. A claim presumes that its p is a posterior and that its
outputs are interior, so whoever relies on it has to show that. The properties mean, for every p:

====================  =======================================================================
proper                q = p is a minimiser; strictly_proper: and it is the only one
calibrated            there is a minimiser, and at every one each largest output is that of a
                      most probable class
convex                the loss for each label is convex in the output, q or z
hessian_positive      the minimiser is unique and interior, and the Hessian there is positive
                      definite along the simplex, or across shifts of z
====================  =======================================================================
"""

from __future__ import annotations

from symloss.kernel.classes.model import Classes, about_classes
from symloss.kernel.proofs import Goal, require
from symloss.kernel.terms import Term

CHAIN_RULE = "chain rule"
COMPOSITION = "composition of convex functions"
EXTREME_VALUE = "extreme value theorem"
FERMAT = "Fermat's theorem"
JENSEN = "Jensen's inequality"
L_HOPITAL = "l'Hopital's rule"
LAGRANGE = "Lagrange multipliers"
LINEARITY = "linearity of sums"
LOG_SUM_EXP = "convexity of log-sum-exp"
MEAN_VALUE = "mean value theorem"
REARRANGEMENT = "rearrangement inequality"
SYLVESTER = "Sylvester's criterion"
TAYLOR = "Taylor's theorem"


def claimed(goal: Goal, op: str, *names: str) -> Classes:
    """The loss of a claim that it has, or lacks, one of these properties."""
    loss, _ = about_classes(goal, op)
    require(goal.claim.data in names, "the claim is about another property")
    return loss


def refuted(goal: Goal, name: str) -> tuple[Classes, tuple[Term, ...]]:
    """The loss and the posterior of a counterexample that consists of a posterior."""
    loss, vectors = about_classes(goal, "refutes")
    require(goal.claim.data == (name, ("p",)), "the claim is about another property")
    require(not loss.free, "a vector has no value")
    return loss, vectors[0].args


def never(goal: Goal, name: str) -> Classes:
    """The loss of a claim that follows if the property fails at every posterior."""
    if goal.claim.op != "classes_lack":
        return refuted(goal, name)[0]
    loss = claimed(goal, "classes_lack", name)
    require(not loss.free, "a vector's range may be empty")
    return loss
