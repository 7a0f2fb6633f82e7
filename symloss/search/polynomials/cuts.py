"""Steps that the methods share: cutting a variable's range, and closing a piece that is empty."""

from __future__ import annotations

from symloss.kernel import algebra
from symloss.kernel.context import context
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import NONNEG, NONPOS, Operand, Term
from symloss.search.prover import Prover, Tactic


def is_polynomial(form: Term) -> bool:
    """Whether the form is a polynomial in variables, with rational coefficients."""
    return form.op != "div" and all(member.op == "var" for member in algebra.generators(form))


def is_bound(factor: Term) -> bool:
    """Whether a fact about this factor is a rational bound on one variable."""
    is_linear = is_polynomial(factor) and algebra.expanded(factor).total_degree() == 1
    return is_linear and len(factor.names) == 1


def cut_at(prover: Prover, goal: Goal, x: Term, cut: Operand, then: Tactic) -> Proof | None:
    """Prove the goal on each side of a rational value of a variable. Both sides include it."""
    _, ((factor, _),) = algebra.factors(goal.context.normal(x - cut))
    return prover.close(prover.step(goal, "cases", factor, (NONPOS, NONNEG)), then)


def contradicted(prover: Prover, goal: Goal) -> Proof | None:
    """A proof of anything, if the bounds on the variables rule out one of the other facts."""
    facts = goal.context.facts
    for index, (factor, allowed) in enumerate(facts):
        if is_bound(factor):
            continue
        others = context(facts[:index] + facts[index + 1 :])
        if not others.factor_signs(factor) & allowed:
            step = prover.step(goal, "absurd", index)
            return prover.close(step, lambda premise: prover.close(prover.step(premise, "evident")))
    return None
