"""Logic and case analysis: takes a goal apart until only signs are left."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from symloss.kernel import algebra, signs
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, Proof, Step, conjuncts
from symloss.kernel.terms import (
    ANY,
    NEG,
    NONNEG,
    NONPOS,
    NONZERO,
    POS,
    TRUE,
    ZERO,
    Term,
    compare,
    substitute,
    subterms,
    var,
)
from symloss.search.budget import Budget
from symloss.search.points.numbers import Point
from symloss.search.points.roots import hopeful, roots
from symloss.search.points.sampling import (
    failures,
    is_inside,
    linear_in_variable,
    plausible,
    samples,
    seen_signs,
)
from symloss.search.signs.linear import combination

Tactic = Callable[[Goal], Proof | None]
_BRIEFLY = 150  # steps
_CONNECTIVES = ("and", "or", "not", "holds")


def is_ordinary(claim: Term) -> bool:
    """Whether a claim is made of comparisons alone."""
    return claim.op == "compare" or (claim.op in _CONNECTIVES and all(map(is_ordinary, claim.args)))


def is_implication(claim: Term) -> bool:
    return claim.op == "or" and len(claim.args) == 2 and claim.args[0].op == "not"


@lru_cache(maxsize=16384)
def size(form: Term) -> int:
    """Roughly how much work a form is."""
    parts = [part for part in subterms(form) if part.op == "poly" or part.args]
    return sum(len(part.data.value) if part.op == "poly" else 3 for part in parts)


def undecided(region: Context, condition: Term) -> Term | None:
    """The factor whose sign the condition is waiting for."""
    try:
        region.truth(condition)
    except SignNeeded as error:
        return error.factor
    except Rejected:
        pass
    return None


def _moved(value: Any, values: dict[str, Term]) -> Any:
    if isinstance(value, tuple):
        return tuple(_moved(item, values) for item in value)
    return substitute(value, values) if isinstance(value, Term) else value


class Prover:
    """Every method returns a proof of its goal, or None. A subclass finds signs."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.proved: dict[Goal, Proof] = {}
        self.obstacle = ""  # what stopped the last search, if that is known
        self._open: set[Goal] = set()
        self._broken: dict[Term, list[Point]] = defaultdict(list)
        self._substituted: list[dict[str, Term]] = []

    def sign(self, goal: Goal) -> Proof | None:
        """Prove a comparison whose sides are known to be defined."""
        raise NotImplementedError

    def solve(self, goal: Goal) -> Proof | None:
        """Prove a goal of any kind that this prover knows."""
        return self.prove(goal)

    def now(self, value: Any, since: int = 0) -> Any:
        """Terms from before a case analysis, with the variables that it has replaced replaced."""
        for values in self._substituted[since:]:
            value = _moved(value, values)
        return value

    def step(self, goal: Goal, rule: str, *args: Any) -> Step | None:
        self.budget.spend()
        try:
            return Step(goal, rule, *args)
        except Rejected:
            return None

    def close(self, step: Step | None, *tactics: Tactic) -> Proof | None:
        """Prove a step's premises with the tactics in turn. The last one serves for the rest."""
        if step is None:
            return None
        tactics, proofs = tactics or (self.prove,), []
        for index, premise in enumerate(step.premises):
            proof = self.proved.get(premise) or tactics[min(index, len(tactics) - 1)](premise)
            if proof is None:
                return None
            proofs.append(proof)
        self.proved[step.goal] = step.close(proofs)
        return self.proved[step.goal]

    def apply(self, goal: Goal, rule: str, *args: Any, then: Tactic | None = None) -> Proof | None:
        """Use a rule, in as many cases as it needs. ``then`` is as for ``prove``."""
        self.budget.spend()
        try:
            step = Step(goal, rule, *args)
        except SignNeeded as error:
            mark = len(self._substituted)
            return self.settle(
                goal, error.factor, lambda g: self.apply(g, rule, *self.now(args, mark), then=then)
            )
        except Rejected:
            return self.absurd(goal)
        if not all(plausible(premise) for premise in step.premises if is_ordinary(premise.claim)):
            return self.absurd(goal)
        return self.close(step, lambda premise: self.prove(premise, then))

    def prove(self, goal: Goal, then: Tactic | None = None) -> Proof | None:
        """``then`` proves the parts of the claim that are not comparisons."""
        if goal in self.proved:
            return self.proved[goal]
        if not is_ordinary(goal.claim):
            return self._structure(goal, then)
        if goal in self._open:
            return None
        self._open.add(goal)
        try:
            return self._ordinary(goal)
        finally:
            self._open.discard(goal)

    def _structure(self, goal: Goal, then: Tactic | None) -> Proof | None:
        def again(premise: Goal) -> Proof | None:
            return self.prove(premise, then)

        if self.solved(goal) is not None:
            return self.eliminate(goal, again)
        if goal.claim.op == "and":
            return self.close(self.step(goal, "split"), again)
        if is_implication(goal.claim):
            return self._assume(goal, again)
        return then(goal) if then else None

    def _ordinary(self, goal: Goal) -> Proof | None:
        region, claim = goal
        self.budget.spend()
        try:
            return (
                self.close(self.step(goal, "evident")) if region.truth(claim) else self.absurd(goal)
            )
        except SignNeeded as error:
            factor, defined = error.factor, error.defined
        except algebra.TooBig:
            return self.sign(goal) if claim.op == "compare" else self._structure(goal, None)
        except Rejected:
            return self.absurd(goal)
        if self.solved(goal) is not None:
            return self.eliminate(goal, self.prove)
        if claim.op == "and" or is_implication(claim):
            return self._structure(goal, None)
        if not samples(region) and (proof := self.absurd(goal)):
            return proof
        if not self.unbroken(goal) and not self._equations(region):
            return None
        if claim.op == "compare" and defined:
            return self.sign(goal)
        if claim.op == "compare" and (proof := self.enclose(goal, 60)):
            return proof
        if claim.op != "compare":
            for fact in self._sufficient(goal, claim, True):
                if proof := self.close(self.step(goal, "have", fact)):
                    return proof
        proof = self.settle(goal, self._easiest(region, claim) or factor, self.prove)
        return proof or (self.enclose(goal, 3000) if claim.op == "compare" else None)

    def unbroken(self, goal: Goal) -> bool:
        """Whether no sample breaks the claim, counting those of narrower contexts tried earlier."""
        broken = self._broken[goal.claim]
        if any(is_inside(point, goal.context) for point in broken):
            return False
        if plausible(goal):
            return True
        if len(broken) < 4:
            broken.extend(islice(failures(goal), 1))
        return False

    def enclose(self, goal: Goal, boxes: int) -> Proof | None:
        """Prove a comparison by interval arithmetic, on at most this many boxes."""
        raise NotImplementedError

    def _sufficient(self, goal: Goal, claim: Term, value: bool) -> Iterator[Term]:
        """Comparisons that seem true and that would each give the claim this value."""
        if claim.op == "compare":
            fact = claim if value else compare(claim.args[0], ANY & ~claim.data, claim.args[1])
            if undecided(goal.context, fact) is not None and plausible(Goal(goal.context, fact)):
                after = self.step(goal, "have", fact)
                if (
                    after
                    and after.premises[1].context != goal.context
                    and after.premises[1].claim is goal.claim
                ):
                    yield fact
        elif claim.op in ("not", "holds") or (claim.op == "or") == value:
            for part in claim.args:
                yield from self._sufficient(goal, part, value != (claim.op == "not"))

    def _easiest(self, region: Context, condition: Term) -> Term | None:
        """The smallest factor that a comparison in the condition is waiting for."""
        waiting = []
        if condition.op == "compare":
            try:
                form = algebra.minus(*map(region.normal, condition.args))
            except SignNeeded as error:
                return error.factor
            except Rejected:
                return None
            if undecided(region, condition) is not None:
                parts = algebra.factors(form)[1]
                waiting = [f for f, _ in parts if not signs.is_single(region.factor_signs(f))]
        elif undecided(region, condition) is not None:
            waiting = [f for part in condition.args if (f := self._easiest(region, part))]
        return min(waiting, key=size, default=None)

    def settle(self, goal: Goal, factor: Term, then: Tactic) -> Proof | None:
        """Go on knowing a factor's sign: prove the sign if it seems fixed, or take each case."""
        region = goal.context
        possible = region.factor_signs(factor)
        if not possible or signs.is_single(possible):
            return None
        if not samples(region) and (proof := self.absurd(goal)):
            return proof
        seen = seen_signs(region, factor)
        if signs.is_single(seen):
            for guess in (seen, seen | ZERO):
                fact = compare(factor, guess)
                if not signs.within(possible, guess) and self.prove(Goal(region, fact)):
                    return self.close(self.step(goal, "have", fact), then)
        return self.cases(goal, factor, then)

    def cases(self, goal: Goal, factor: Term, then: Tactic) -> Proof | None:
        """Take each sign that a factor may have."""
        possible = goal.context.factor_signs(factor)
        groups = tuple(group for group in (POS, NEG, ZERO) if group & possible)
        if len(groups) < 2:
            return None

        def branch(premise: Goal) -> Proof | None:
            if premise.context.facts[-1][1] == ZERO:
                return self._vanishing(premise, factor, then)
            return self.absurd(premise) or then(premise)

        return self.close(self.step(goal, "cases", factor, groups), branch)

    def split_at(self, goal: Goal, difference: Term, then: Tactic) -> Proof | None:
        """Take each sign of a term, whether or not it is one factor."""
        condition, mark = compare(difference, POS), len(self._substituted)

        def again(premise: Goal) -> Proof | None:
            current = self.now(condition, mark)
            factor = self._easiest(premise.context, current)
            return then(premise) if factor is None else self.settle(premise, factor, again)

        return None if undecided(goal.context, condition) is None else again(goal)

    def open_up(self, goal: Goal, then: Tactic) -> Proof | None:
        """Make a closed end a case of its own. None if there is no closed end."""
        factor = closed_end(goal.context)
        return None if factor is None else self.cases(goal, factor, then)

    def _equations(self, region: Context) -> list[Term]:
        return [factor for factor, _ in region.facts if region.factor_signs(factor) == ZERO]

    def solved(self, goal: Goal) -> tuple[str, Term] | None:
        """A variable that an equation of the context gives in terms of the others."""
        for factor in self._equations(goal.context):
            for name, (offset, slope) in _lines(factor):
                if signs.within(goal.context.signs(slope), NONZERO):
                    return name, algebra.negative(algebra.quotient(offset, slope))
        return None

    def eliminate(self, goal: Goal, then: Tactic) -> Proof | None:
        """Replace a solved variable, and go on once its facts are back in the context."""
        solution = self.solved(goal)
        step = solution and self.step(goal, "substitute", *solution)
        if not solution or not step:
            return None
        if not self.prove(step.premises[0]) and not self._divided(step.premises[0], solution[0]):
            return None
        mark = len(self._substituted)

        def restored(premise: Goal) -> Proof | None:
            if premise.claim is self.now(goal.claim, mark):
                return self.eliminate(premise, then) if self.solved(premise) else then(premise)
            return self._assume(premise, restored)

        self._substituted.append(dict([solution]))
        try:
            return self.close(step, restored)
        finally:
            self._substituted.pop()

    def _divided(self, goal: Goal, name: str) -> Proof | None:
        """x = t, from an equation that is x - t times a slope which roots hide as a factor."""
        for factor in self._equations(goal.context):
            if (line := linear_in_variable(factor, name)) is not None:
                parts = (compare(factor, ZERO), compare(line[1], NONZERO))
                if proof := self.close(self.step(goal, "multiply", parts, (1, -1))):
                    return proof
        return None

    def _assume(self, goal: Goal, then: Tactic) -> Proof | None:
        """Take one step toward having an implication's premise as facts."""
        if not is_implication(goal.claim):
            return self.close(self.step(goal, "evident"))
        step = self.step(goal, "assume")
        if step is not None and (factor := _domain_edge(goal, step.premises[0])) is not None:
            return self.settle(goal, factor, then)
        if step is not None and step.premises != (goal,):
            added = step.premises[0].context.facts[len(goal.context.facts) :]
            factor = next((f for f, allowed in added if allowed == ZERO and _lines(f)), None)
            return self.close(
                step, lambda g: self._vanishing(g, factor, then) if factor else then(g)
            )
        factor = self._easiest(goal.context, conjuncts(goal.claim.args[0].args[0])[0])
        if factor is None:
            return self.close(self.step(goal, "evident")) or self.absurd(goal)
        return self.settle(goal, factor, then)

    def under(self, goal: Goal, domain: Term, then: Tactic) -> Proof | None:
        """Make a domain's conditions facts, and go on with what is claimed throughout it."""
        if domain is TRUE:
            return then(goal)
        mark = len(self._substituted)

        def assumed(premise: Goal) -> Proof | None:
            if premise.claim is not self.now(goal.claim.args[1], mark):
                return self._assume(premise, assumed)
            return self.eliminate(premise, then) if self.solved(premise) else then(premise)

        return assumed(goal)

    def _vanishing(self, goal: Goal, factor: Term, then: Tactic) -> Proof | None:
        """Go on in the case that a factor is zero, by solving for a variable if possible."""
        solution, lines = self.solved(goal), _lines(factor)
        if solution is not None and (solution[0] == "p" or "p" not in dict(lines)):
            return self.eliminate(goal, then)
        if "p" not in dict(lines) and (proof := self.absurd(goal)):
            return proof
        region, mark = goal.context, len(self._substituted)

        def again(premise: Goal) -> Proof | None:
            return (
                then(premise)
                if len(self._substituted) > mark
                else self._vanishing(premise, factor, then)
            )

        for _, (offset, slope) in lines:
            if (waiting := self._easiest(region, compare(slope, NONZERO))) is not None:
                return self.settle(goal, waiting, again)
            rest = (compare(factor, ZERO), compare(algebra.minus(offset, factor), ZERO))
            if region.signs(offset) != ZERO and self.close(
                self.step(Goal(region, compare(offset, ZERO)), "add", rest)
            ):
                return self._known_zero(goal, offset, then)
        if (gap := _gap_to_root(region, factor)) is not None:
            return self.split_at(goal, gap, again) or then(goal)
        return then(goal)

    def _known_zero(self, goal: Goal, term: Term, then: Tactic) -> Proof | None:
        """Go on with a term that has been proved to be zero."""
        mark = len(self._substituted)

        def known(premise: Goal) -> Proof | None:
            if premise.claim is not self.now(goal.claim, mark):
                return self._assume(premise, known)
            return self.eliminate(premise, then) if self.solved(premise) else then(premise)

        return self.close(self.step(goal, "have", compare(term, ZERO)), known)

    def absurd(self, goal: Goal) -> Proof | None:
        """Show that the context is empty, if it seems to be."""
        region = goal.context
        equations, seems_empty = self._equations(region), not samples(region)
        if len(equations) > 1 and not seems_empty and (proof := self._at_roots(goal, equations)):
            return proof
        suspects = [i for i, (f, _) in enumerate(region.facts) if f in equations or seems_empty]
        steps = [Step(goal, "absurd", index) for index in reversed(suspects)]
        for step in steps[:2]:
            others, claim = step.premises[0]
            parts = combination(others, claim.args[0], claim.data)
            if parts and self.close(self.step(step.premises[0], "add", parts)):
                return self.close(step)
        steps.sort(key=lambda step: _promise(step.premises[0].claim.args[0], equations))
        likely = (s for s in steps if samples(s.premises[0].context) and plausible(s.premises[0]))
        tried, failed = [], []
        for step in islice(likely, 3):  # each briefly at first, since one of them is often easy
            tried.append(step)
            with self.budget.allowance(_BRIEFLY):
                if proof := self.close(step):
                    return proof
                failed.append(step)
        for step in (step for step in tried if step not in failed):
            if proof := self.close(step):
                return proof
        if not tried and seems_empty and len(region.facts) > 1 and closed_end(region) is None:
            return self.close(self.step(goal, "absurd", len(region.facts) - 1))
        return None

    def _at_roots(self, goal: Goal, equations: list[Term]) -> Proof | None:
        """Show that equations conflict by trying each root of one that has a single variable.

        Samples ignore equations, so they would not steer the search for such a proof.
        """
        for factor in equations:
            if len(factor.names) == 1 and (gap := _gap_to_root(goal.context, factor)) is not None:
                with self.budget.allowance(4 * _BRIEFLY):
                    return self.split_at(goal, gap, self.absurd)
        return None


def _promise(factor: Term, equations: list[Term]) -> tuple[bool, int]:
    """The order in which to contradict facts: an equation in one variable, then the largest."""
    return factor not in equations or len(factor.names) > 1, -size(factor)


def _gap_to_root(region: Context, factor: Term) -> Term | None:
    """A variable less a value at which the factor is zero, if the region lies on both sides."""
    for name in _by_preference(factor.names):
        for root in roots(region, factor, name):
            gap = hopeful(region, var(name) - root)
            if gap is not None and seen_signs(region, gap) == NONZERO:
                return gap
    return None


def _domain_edge(goal: Goal, assumed: Goal) -> Term | None:
    """A factor whose sign says where a range's next condition is defined, if it takes both."""
    if goal.claim.args[0].args[0].op != "holds" or assumed.claim in (goal.claim.args[1], TRUE):
        return None
    try:
        assumed.context.truth(conjuncts(assumed.claim.args[0].args[0])[0])
    except SignNeeded as error:
        if not error.defined and seen_signs(assumed.context, error.factor) == NONZERO:
            return error.factor
    except Rejected:
        pass
    return None


def closed_end(region: Context) -> Term | None:
    """A factor that is known to have a weak sign, and may be zero."""
    return next((f for f, _ in region.facts if region.factor_signs(f) in (NONNEG, NONPOS)), None)


def _by_preference(names: frozenset[str]) -> Sequence[str]:
    """The order in which to solve for variables: the posterior, the output, then parameters."""
    return sorted(names, key=lambda name: (name != "p", name not in ("q", "z"), name))


def _lines(factor: Term) -> list[tuple[str, tuple[Term, Term]]]:
    lines = ((name, linear_in_variable(factor, name)) for name in _by_preference(factor.names))
    return [(name, line) for name, line in lines if line is not None]
