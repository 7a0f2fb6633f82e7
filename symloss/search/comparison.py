"""Proves findings about two losses, from theorems about each where it is given them."""

from __future__ import annotations

from collections.abc import Iterable

from symloss.kernel.certificate import Theorem, goal_of
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.printing import plain
from symloss.kernel.proofs import Goal, Proof, Step, suppose
from symloss.kernel.statements import Finding, Statement
from symloss.kernel.terms import NIL, TRUE, Term
from symloss.search.budget import Budget
from symloss.search.numbers import precision
from symloss.search.optimality import OptimalityProver
from symloss.search.optimum import tidy
from symloss.search.solving import hopeful

STEPS = 12_000  # for one finding


class _Tactics(OptimalityProver):
    def proportional(self, goal: Goal) -> Proof | None:
        """The first loss has its shape by now."""
        return self.use(goal, "swap" if goal.claim.args[1].op == "loss" else "same_slopes")


class PairProver:
    def __init__(self, statement: Statement, budget: Budget) -> None:
        self.statement, self.budget, self.tactics = statement, budget, _Tactics(budget)

    def establish(self, finding: Finding, known: Iterable[Theorem] = ()) -> Theorem | None:
        """``known`` are theorems that prove some of the finding's parts just as they stand."""
        proofs = {theorem.proof.goal: theorem.proof for theorem in known}
        with precision(), self.budget.allowance(STEPS):
            try:
                step = Step(goal_of(self.statement, finding), "split")
                proof = self.tactics.close(step, lambda g: proofs.get(g) or self.tactics.solve(g))
            except (Rejected, InputError, RecursionError):
                return None
            return None if proof is None else Theorem(self.statement, finding, proof)
        return None


def simplified(term: Term, domain: Term) -> Term | None:
    """A short formula that seems to equal the term inside the parameters' range."""
    with precision():
        region = suppose(context(), domain, TRUE).context
        form = hopeful(region, term, poles=True)
        return form if form is None or form is NIL else plain(tidy(region, form))
