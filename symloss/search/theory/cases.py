"""Case analysis for generic claims, where each case needs its own instances or lemmas."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.signs import flip
from symloss.kernel.terms import (
    ANY,
    NEG,
    NONPOS,
    NONZERO,
    POS,
    ZERO,
    Term,
    all_of,
    compare,
    subterms,
)
from symloss.kernel.theory.language import atoms_in
from symloss.kernel.theory.logic import Sequent
from symloss.search.theory.reasoner import GUARD, Reasoner, denial


class CaseReasoner(Reasoner):
    def _just_from(self, goal: Goal, *facts: Term) -> Proof | None:
        """The claim follows by arithmetic from just these hypotheses."""
        numbers = tuple(map(Sequent.of(goal).hypotheses.index, facts))
        step = self.step(goal, "arithmetic", numbers)
        if step is None or not self.real(step.premises[0], 4 * GUARD):
            return None
        return self.close(step, lambda g: self.prover.proved.get(g) or self.prove(g, 1))

    def by_elimination(self, goal: Goal, depth: int) -> Proof | None:
        """All but one of a hypothesis's alternatives are false, and the claim follows from that."""
        sequent = Sequent.of(goal)
        for fact in (fact for fact in sequent.hypotheses if fact.op == "or"):
            denied = [denial(part) for part in fact.args if self.is_denied(sequent, part)]
            left = [part for part in fact.args if not self.is_denied(sequent, part)]
            if len(left) != 1 or not denied or not self.prove(sequent.using(left[0]), 0):
                continue

            def rest(
                premise: Goal, facts: tuple[Term, ...] = (fact, *denied), it: Term = left[0]
            ) -> Proof | None:
                step = self.step(premise, "interpose", it)
                return self.close(step, lambda g: self._just_from(g, *facts), self.within(0))

            if proof := self.close(
                self.step(goal, "interpose", all_of(*denied)), self.within(0), rest
            ):
                return proof
        return None

    def by_alternative(self, goal: Goal, depth: int) -> Proof | None:
        """Prove "A or B" by proving B where A fails."""
        claim = Sequent.of(goal).claim
        if claim.op != "or" or len(claim.args) != 2:
            return None
        first, second = claim.args
        if first.op != "compare" or first.data == ANY:
            return None
        step = self.step(goal, "alternatives", (first, denial(first)))
        if step is None:
            return None
        covered, holding, failing = step.premises
        other = self.step(failing, "interpose", second)
        proofs = [
            self.close(
                other, self.within(depth + 1), lambda g: self._just_from(g, denial(first), second)
            ),
            self.prove(covered, 1),
            self._just_from(holding, first),
        ]
        found = [proof for proof in (*proofs[1:], proofs[0]) if proof is not None]
        return step.close(found) if len(found) == len(proofs) else None

    def by_both_signs(self, goal: Goal, depth: int) -> Proof | None:
        """A bound on an absolute value holds if it holds with either sign."""
        claim = Sequent.of(goal).claim
        left, right = claim.args
        for size, bound, relation in ((left, right, claim.data), (right, left, flip(claim.data))):
            if size.op == "abs" and relation in (NEG, NONPOS) and any(atoms_in(size)):
                parts = [compare(x, relation, bound) for x in (size.args[0], -size.args[0])]
                step = self.step(goal, "interpose", all_of(*parts))
                return self.close(step, self.within(depth + 1), self.within(1))
        return None

    def by_cases(self, goal: Goal, depth: int) -> Proof | None:
        sequent = Sequent.of(goal)
        for options in _options(sequent):
            if set(options).isdisjoint(sequent.hypotheses):
                return self.close(self.step(goal, "alternatives", options), self.within(depth + 1))
        return None


def _options(sequent: Sequent) -> Iterator[tuple[Term, ...]]:
    """Whether a ``where`` finds two terms equal; which of two unequal variables is larger."""
    names = sequent.claim.names
    for test in (part.args[0] for part in subterms(sequent.claim) if part.op == "where"):
        is_equation = test.op == "compare" and test.data == ZERO
        if is_equation and test.names <= names and test.args[0] is not test.args[1]:
            yield test, denial(test)
    for fact in sequent.hypotheses:
        simple = fact.op == "compare" and not any(side.args for side in fact.args)
        if simple and fact.data == NONZERO and fact.names <= names:
            yield tuple(compare(fact.args[0], side, fact.args[1]) for side in (POS, NEG))
