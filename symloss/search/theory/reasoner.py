"""Takes a generic claim apart, instantiates its hypotheses, and hands the rest to the prover."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from symloss.kernel import algebra
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, Proof, Step, conjuncts
from symloss.kernel.terms import (
    ANY,
    NONNEG,
    NONPOS,
    NONZERO,
    ZERO,
    Term,
    compare,
    substitute,
    subterms,
    var,
)
from symloss.kernel.theory.language import atoms_in, is_plain, order_of
from symloss.kernel.theory.logic import (
    Abstraction,
    Sequent,
    evaluated,
    instance_of,
    sought,
    vouches,
)
from symloss.kernel.theory.reading import Slope
from symloss.search.budget import Budget, OutOfTime
from symloss.search.claims import FULL, attempt
from symloss.search.signs.prover import SignProver
from symloss.search.theory.linear import combinations_for
from symloss.search.theory.matching import Relevance, candidates, unused_name

Tactic = Callable[[Goal], Proof | None]
Chain = list[tuple[Step, list[Proof]]]  # steps that each wait for their last premise

GUARD, EASY, HARD = 100, 1_000, 8_000  # steps for one claim about reals
ROUNDS = ((2, EASY), (4, EASY), (2, HARD))  # of depth and effort
SPARE = "t\N{MIDDLE DOT}"  # a name that is never free
_LONG = "_" * 64  # than any name in use
MAX_INSTANCES = 80  # in one round


class Reasoner:
    """Every method returns a proof of its goal, or None. A subclass applies the lemmas."""

    def __init__(self, budget: Budget, slopes: Sequence[Slope] = ()) -> None:
        self.budget, self.slopes = budget, list(slopes)
        self.prover = SignProver(budget)
        self._failed: dict[Goal, int] = {}
        self._proved: dict[Goal, Proof] = {}
        self._tried: dict[Goal, int] = {}
        self._effort = EASY
        self.abstract = Abstraction(frozenset({_LONG}))  # the kernel makes its own, for each step
        self._relevant = Relevance(self.abstract)

    def search(self, goal: Goal) -> Proof | None:
        """Try ever more nested lemmas, and only then work hard on the arithmetic."""
        for depth, self._effort in ROUNDS:
            self._tried.clear()
            with self.budget.allowance(FULL // 2):
                if proof := self.prove(goal, depth):
                    return proof
        return None

    def is_contradictory(self, goal: Goal) -> bool:
        """Whether a hypothesis is denied by a linear combination of others and their instances."""
        with suppress(OutOfTime, Rejected), self.budget.allowance(EASY):
            sequent = Sequent.of(self._instances(goal, [], widely=True))
            for fact in Sequent.of(goal).hypotheses:
                if any(atoms_in(fact)) and self.is_denied(sequent, fact):
                    return True
        return False

    def is_denied(self, sequent: Sequent, fact: Term) -> bool:
        """Whether a linear combination of the hypotheses shows a comparison to be false."""
        possible = fact.op != "compare" or fact.data == ANY
        return not possible and any(
            combinations_for(sequent._replace(claim=denial(fact)), self.abstract)
        )

    def by_lemma(self, goal: Goal, depth: int) -> Proof | None:
        raise NotImplementedError

    def step(self, goal: Goal, rule: str, *args: Any) -> Step | None:
        return self.prover.step(goal, rule, *args)

    def close(self, step: Step | None, tactic: Tactic, last: Tactic | None = None) -> Proof | None:
        """Prove a step's premises. With ``last``, that is tried first, on the last one."""
        if step is None:
            return None
        proofs, premises = [], list(step.premises)
        ending = [last(premises.pop())] if last else []
        if all(ending):
            for premise in premises:
                proofs.append(tactic(premise))
                if proofs[-1] is None:
                    break
        found = [proof for proof in (*proofs, *ending) if proof is not None]
        return step.close(found) if len(found) == len(step.premises) else None

    def prove(self, goal: Goal, depth: int) -> Proof | None:
        """At depth 0 only arithmetic is used, at 1 instances too, and each lemma takes one more."""
        if goal not in self._proved and self._tried.get(goal, -1) < depth:
            self._tried[goal] = depth
            self.budget.spend(len(goal.claim.args) // 4)
            if (proof := self._prove(goal, depth)) is not None:
                self._proved[goal] = proof
        return self._proved.get(goal)

    def within(self, depth: int) -> Tactic:
        return lambda goal: self.prove(goal, depth)

    def _prove(self, goal: Goal, depth: int) -> Proof | None:
        sequent = Sequent.of(goal)
        claim = sequent.claim
        if claim.op == "and" or claim in sequent.hypotheses:
            return self.close(self.step(goal, "hypothesis"), self.within(depth))
        if claim.op == "forall":
            return self._generalise(goal, depth)
        if depth and (proof := self._equate(goal, depth)):
            return proof
        if proof := self.directly(goal, depth, EASY if depth else GUARD):
            return proof
        return self._with_instances(goal, depth) if depth else None

    def _generalise(self, goal: Goal, depth: int) -> Proof | None:
        bound = Sequent.of(goal).claim.args[0].data
        name = unused_name(goal.claim, bound)
        self.rename({bound: var(name)})
        return self.close(self.step(goal, "generalise", name), self.within(depth))

    def rename(self, values: dict[str, Term]) -> None:
        """Keep track of the derivatives that were typed, when their variables are replaced."""
        for known in list(self.slopes):
            with suppress(Rejected):
                moved = Slope(*(substitute(part, values) for part in known))
                self.slopes += [moved] if moved not in self.slopes else []

    def _equate(self, goal: Goal, depth: int) -> Proof | None:
        """Replace a variable that a hypothesis equates with a number or another variable."""
        for fact in reversed(Sequent.of(goal).hypotheses):
            if fact.op == "compare" and fact.data == ZERO:
                for name, value in (fact.args, fact.args[::-1]):
                    if name.op == "var" and not value.args and name is not value:
                        self.rename({name.data: value})
                        step = self.step(goal, "equate", name.data, value)
                        return self.close(step, self.within(0), self.within(depth))
        return None

    def directly(self, goal: Goal, depth: int, steps: int) -> Proof | None:
        """Without a new fact."""
        sequent = Sequent.of(goal)
        if (atom := sought(sequent.claim)) is not None:
            return self._exists(goal, atom, depth)
        if not is_plain(sequent.claim):
            return None
        for numbers, weights in combinations_for(sequent, self.abstract):
            step = self.step(goal, "combine", numbers, weights)
            if proof := self.close(step, self.within(depth)):
                return proof
        if proof := self._squeezed(goal):
            return proof
        if steps == GUARD and _is_linear(sequent.claim, self.abstract):
            return None
        for numbers in self._relevant(sequent, thorough=steps == HARD):
            step = self.step(goal, "arithmetic", numbers)
            if step is not None and self.real(step.premises[0], steps):
                return self.close(step, lambda g: self.prover.proved.get(g) or self.prove(g, depth))
        return None

    def _squeezed(self, goal: Goal) -> Proof | None:
        """An equation from the two weak inequalities."""
        claim = Sequent.of(goal).claim
        if claim.op != "compare" or claim.data != ZERO:
            return None
        sides = [
            Sequent.of(goal).need(compare(claim.args[0], s, claim.args[1]))
            for s in (NONNEG, NONPOS)
        ]
        if not all(any(combinations_for(Sequent.of(side), self.abstract)) for side in sides):
            return None
        return self.close(self.step(goal, "squeeze"), self.within(0))

    def real(self, goal: Goal, steps: int) -> Proof | None:
        if goal in self.prover.proved:
            return self.prover.proved[goal]
        if self._failed.get(goal, 0) >= steps:
            return None
        self._failed[goal] = steps
        if proof := attempt(self.prover, goal, steps):
            self.prover.proved[goal] = proof
        return proof

    def _exists(self, goal: Goal, atom: Term, depth: int) -> Proof | None:
        sequent, name = Sequent.of(goal), unused_name(goal.claim, "i")
        total = atom.op == "sum" or (atom.op == "apply" and order_of(atom) == 0)
        known = [(n, k) for n, fact in enumerate(sequent.hypotheses) for k in evaluated(fact)]
        for number, other in sorted(known, key=lambda pair: pair[1] is not atom):
            if other is atom or (not total and vouches(other, atom, self.abstract)):
                step = self.step(goal, "mentioned", number, other, name)
                if proof := self.close(step, self.within(depth)):
                    return proof
        step = self.step(goal, "everywhere", name) if total else None
        return self.close(step, self.within(depth))

    def _with_instances(self, goal: Goal, depth: int) -> Proof | None:
        """Instances for the claim's own terms; then the lemmas; then for every term in sight."""
        chain: Chain = []
        near = self._instances(self._bounded(goal, chain), chain, widely=False)
        proof = self.directly(near, depth, EASY) if near != goal else None
        if proof is None:
            wide = self._instances(near, longer := list(chain), widely=True)
            proof = self.directly(wide, depth, EASY) if wide != near else None
            if proof is None and depth > 1:
                proof = self.by_lemma(wide, depth - 1)
            if proof is None and sought(Sequent.of(goal).claim) is None:
                proof = self.directly(wide, depth, self._effort)
            chain = longer
        for step, sides in reversed(chain):
            proof = proof and step.close([*sides, proof])
        return proof

    def _bounded(self, goal: Goal, chain: Chain) -> Goal:
        """Spell out that a variable between others is positive, or below 1. Signs then show."""
        sequent = Sequent.of(goal)
        pairs = (fact for fact in sequent.hypotheses if fact.op == "compare")
        linked = (f.names for f in pairs if all(side.op == "var" for side in f.args))
        for name in sorted(sequent.claim.names & frozenset().union(*linked)):
            for bound in (compare(var(name), ">", 0), compare(var(name), "<", 1)):
                if self.is_denied(sequent, denial(bound)):
                    step = self.step(goal, "interpose", bound)
                    if (
                        step
                        and step.premises[1] != goal
                        and (side := self.prove(step.premises[0], 0))
                    ):
                        chain.append((step, [side]))
                        goal = step.premises[1]
        return goal

    def _instances(self, goal: Goal, chain: Chain, *, widely: bool) -> Goal:
        """Add the instances whose guards can be proved. A guard may need another instance."""
        waiting = list(self._offers(Sequent.of(goal), widely))[:MAX_INSTANCES]
        for _ in range(3):
            before, offers, waiting = goal, waiting, []
            for number, values in offers:
                step = self.step(goal, "specialise", number, values)
                if step is None or step.premises[1] == goal:
                    continue
                if (asked := self.prove(step.premises[0], 0)) is None:
                    waiting.append((number, values))
                else:
                    chain.append((step, [asked]))
                    goal = step.premises[1]
            if goal == before:
                break
        for number, fact in enumerate(Sequent.of(goal).hypotheses):
            step = self.step(goal, "large_numbers", number, SPARE) if fact.op == "iid" else None
            if step is not None and step.premises[0] != goal:
                chain.append((step, []))
                goal = step.premises[0]
        return goal

    def _offers(self, sequent: Sequent, widely: bool) -> Iterator[tuple[int, tuple[Term, ...]]]:
        ground = [fact for fact in sequent.hypotheses if is_plain(fact)]
        sources = [sequent.claim, *ground] if widely else [sequent.claim]
        for number, fact in enumerate(sequent.hypotheses):
            if fact.op != "forall":
                continue
            for values in candidates(fact, sources, self.abstract):
                try:
                    asked, _ = instance_of(fact, values)
                except Rejected:
                    continue
                if all(part in ground for part in conjuncts(asked) if _is_membership(part)):
                    yield number, values


def denial(comparison: Term) -> Term:
    return compare(comparison.args[0], ANY & ~comparison.data, comparison.args[1])


def _is_linear(claim: Term, abstract: Abstraction) -> bool:
    """Whether a comparison is of the first degree, and so a matter for ``combinations_for``."""
    if claim.op != "compare" or claim.data in (ANY, NONZERO):
        return False
    gap = claim.args[0] - claim.args[1]
    simple = all(t.op in ("add", "mul", "num", "var") for t in subterms(abstract(gap)))
    return simple and algebra.expanded(abstract.key(gap)).total_degree() <= 1


def _is_membership(part: Term) -> bool:
    return part.op == "compare" and part.data != ANY and part.args[0].data == "index"
