"""Tactics for claims about a classification figure of merit."""

from __future__ import annotations

from collections.abc import Sequence

from flint import fmpq

from symloss.kernel.binary.properties import P
from symloss.kernel.cfm.rules import parts_of_totals, score
from symloss.kernel.cfm.statement import D
from symloss.kernel.proofs import Goal, Proof, suppose
from symloss.kernel.terms import NIL, NONZERO, ONE, TRUE, ZERO, Term, between, compare, num
from symloss.kernel.text.parser import parse_condition
from symloss.search.binary.exclusion import ONE_TRY
from symloss.search.binary.prover import LossProver
from symloss.search.budget import Budget
from symloss.search.cfm.margins import Tie
from symloss.search.points.numbers import simplest
from symloss.search.points.roots import hopeful
from symloss.search.points.sampling import seen_signs
from symloss.search.prover import Tactic


class CfmProver(LossProver):
    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self._ties: Sequence[Tie] = ()

    def beating(self, ties: Sequence[Tie], tactic: Tactic) -> Tactic:
        """The tactic, with margins to try that may beat the margin 0, each above some posterior."""

        def hinted(goal: Goal) -> Proof | None:
            self._ties = ties
            try:
                return tactic(goal)
            finally:
                self._ties = ()

        return hinted

    def statement(self, goal: Goal) -> Proof | None:
        if goal.claim.op == "exists":
            return self._beat(goal, self._ties)
        return super().statement(goal)

    def starts(self, goal: Goal) -> Proof | None:
        return self.use(goal, "from_above")

    def totals(self, goal: Goal) -> Proof | None:
        """What is known of each value is true of their weighted sum."""
        relation = "==" if parts_of_totals(goal.claim)[0].op == "compare" else "<="
        invariant = parse_condition(f"rest {relation} mass*low")
        step = self.step(goal, "over_items", invariant)
        return self.close(step, lambda premise: self._besides(premise, invariant))

    def _besides(self, goal: Goal, invariant: Term) -> Proof | None:
        """Prove an inequality as the invariant plus a product whose sign is evident."""
        if invariant.data == ZERO or "rest" not in goal.claim.names:
            return self.prove(goal)
        if goal.claim.op != "compare":
            return self.close(self.step(goal, "assume"), lambda g: self._besides(g, invariant))
        (left, right), (total, bound) = goal.claim.args, invariant.args
        product = compare(left - right, goal.claim.data, total - bound)
        return self.close(self.step(goal, "add", (invariant, product)))

    def one_margin(self, goal: Goal) -> Proof | None:
        _, p, condition = goal.claim.args
        if proof := self.split_at(goal, 1 - p, self.solve):  # a loss knows nothing of p = 1
            return proof
        if not goal.claim.names and (proof := self._single_peak(goal)):
            return proof
        rules = ["best_margin", "margin_as_loss"]
        fixed = "p" in p.names - condition.names or condition.args[0].args[-1] in (NIL, ONE)
        for rule in rules if fixed else reversed(rules):
            with self.budget.allowance(2 * ONE_TRY):
                if proof := self.use(goal, rule):
                    return proof
        return None

    def _single_peak(self, goal: Goal) -> Proof | None:
        """Around the enclosure, look for an interval on which G is concave."""
        if self.enclosure is None:
            return None
        sigma, p = goal.claim.args[0].args[0], goal.claim.args[1]
        low, high = self.enclosure
        room = min(low.data, 1 - high.data)
        for share in (2, 8, 64, 1024):
            reach = room / share
            start, middle, stop = (
                num(simplest(low.data + k * reach - reach / 99, low.data + k * reach))
                for k in (fmpq(-9, 10), 0, 1)
            )
            region = suppose(goal.context, between(start, D, stop), TRUE).context
            if (form := hopeful(region, score(sigma, p, D))) is not None:
                with self.budget.allowance(ONE_TRY):
                    marks = start, low, middle, high, stop
                    if proof := self.apply(goal, "single_peak", marks, form):
                        return proof
        return None

    def _beat(self, goal: Goal, ties: Sequence[Tie]) -> Proof | None:
        """Try each margin, where the posterior is above its tie."""
        if not ties:
            return self.absurd(goal)
        gap, margin = self.now((P - ties[0].p, ties[0].margin))
        if len(ties) > 1 and seen_signs(goal.context, gap) == NONZERO:
            return self.split_at(goal, gap, lambda case: self._beat(case, ties))
        witness = ("near", margin, ties[0].side) if ties[0].side else ("pick", margin)
        with self.budget.allowance(ONE_TRY):
            if proof := self.apply(goal, *witness):
                return proof
        return self._beat(goal, ties[1:])
