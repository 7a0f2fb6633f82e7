"""Tactics for what is true of the minimisers at one posterior."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from symloss.kernel import algebra
from symloss.kernel.binary.properties import P
from symloss.kernel.binary.shapes import Shape
from symloss.kernel.binary.sigmoid import probability
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, Proof, Step
from symloss.kernel.terms import HALF, NONZERO, POS, ZERO, Term, compare, subterms
from symloss.search.binary.evidence import Evidence
from symloss.search.binary.exclusion import MAX_SPLITS, ONE_TRY, Excluder, parts
from symloss.search.binary.inverses import risk_by_link
from symloss.search.binary.shaping import discover, is_simpler, parameters_only, pieces, shaped
from symloss.search.binary.valleys import lowest
from symloss.search.budget import Budget
from symloss.search.points.roots import hopeful
from symloss.search.points.sampling import plausible, samples, seen_signs
from symloss.search.prover import Tactic, closed_end, is_implication, is_ordinary, undecided

_LINEAR = ("and", "or", "not", "compare", "var", "num", "add", "mul")
_LOGISTIC = ("sigmoid", "softplus", "exp", "tanh", "cosh", "sinh")


class OptimalityProver(Excluder):
    """A method named for an operation proves claims of that kind.

    ``enclosure`` is an interval that is thought to hold the only minimiser.
    """

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.enclosure: tuple[Term, Term] | None = None
        self._alone: set[tuple[Context, Term]] = set()  # where an output seems the only minimiser

    def solve(self, goal: Goal) -> Proof | None:
        return self.prove(goal, self.statement)

    def solve_with(
        self, goal: Goal, rivals: Sequence[Term] = (), enclosure: tuple[Term, Term] | None = None
    ) -> Proof | None:
        """Prove a goal with guesses at the minimiser: formulas in p, or an interval."""
        with self._guessing(rivals, enclosure):
            return self.solve(goal)

    @contextmanager
    def _guessing(
        self, rivals: Sequence[Term], enclosure: tuple[Term, Term] | None
    ) -> Iterator[None]:
        before = self.rivals, self.enclosure
        self.rivals, self.enclosure = list(rivals), enclosure
        try:
            yield
        finally:
            self.rivals, self.enclosure = before

    def use(self, goal: Goal, rule: str, *args: Any) -> Proof | None:
        return self.apply(goal, rule, *args, then=self.statement)

    def statement(self, goal: Goal) -> Proof | None:
        claim = goal.claim
        if not samples(goal.context) and (proof := self.absurd(goal)):
            return proof
        if claim.args[0].op == "loss" and not self._needs_no_shape(claim):
            ways = [self._with_shape, self._as_probability]
            first, second = ways[::-1] if self._is_simpler_in_q(goal) else ways
            return first(goal) or second(goal)
        tactic: Tactic = getattr(self, claim.op)
        return tactic(goal)

    def _needs_no_shape(self, claim: Term) -> bool:
        by_values = claim.op in ("change", "bulges", "skew", "infimum") or (
            claim.op == "has" and claim.data in ("symmetric", "noise_tolerant")
        )
        return by_values and not Shape(claim.args[0]).slopes

    def _through_sigmoid(self, goal: Goal) -> Step | None:
        is_open = closed_end(parameters_only(goal.context)) is None
        wanted = is_open and parts(goal)[0].output == "z"
        return self.step(goal, "through_sigmoid") if wanted else None

    def _is_simpler_in_q(self, goal: Goal) -> bool:
        """Many a loss in z is a simpler one in sigmoid(z)."""
        step = self._through_sigmoid(goal)
        return step is not None and is_simpler(
            parameters_only(goal.context), step.premises[0].claim.args[0], goal.claim.args[0]
        )

    def _as_probability(self, goal: Goal) -> Proof | None:
        step = self._through_sigmoid(goal)
        if step is None or not any(t.op in _LOGISTIC for t in subterms(goal.claim.args[0])):
            return None
        enclosure = self.enclosure
        if enclosure is not None:
            enclosure = probability(enclosure[0]), probability(enclosure[1])
        with self._guessing(list(map(probability, self.rivals)), enclosure):
            return self.close(step, self.solve)

    def _with_shape(self, goal: Goal) -> Proof | None:
        region = parameters_only(goal.context)
        if (factor := closed_end(region)) is not None:
            return self.cases(goal, factor, self.solve)
        try:
            step = Step(goal, "shape", *discover(region, goal.claim.args[0]))
        except SignNeeded as error:
            return self.settle(goal, error.factor, self.solve)
        except Rejected as error:
            self.obstacle = str(error)
            return None
        return self.close(step, self.solve)

    def minimisers(self, goal: Goal) -> Proof | None:
        return self.use(goal, "locate")

    def regular(self, goal: Goal) -> Proof | None:
        return self.use(goal, "locate_regular")

    def on_piece(self, goal: Goal) -> Proof | None:
        """Rule out the outputs that break the condition, or solve C' = 0 for the posterior."""
        loss, (p, _, condition) = parts(goal)
        if undecided(goal.context, condition) is None and (proof := self._anyway(goal)):
            return proof
        if self._is_slope(goal) and (proof := self._by_fermat(goal)):
            return proof
        piece = pieces(goal.context, loss)[goal.claim.data]
        forms = (piece.form(piece.formula(P, 1)), piece.link)
        hints = [algebra.split(form)[1] for form in forms if form is not None]
        self.divisors += hints
        try:
            moving = (t for t in subterms(condition) if t.names & {"p", loss.output})
            simple = all(t.op in _LINEAR for t in moving)
            if "p" not in p.names or simple:
                with self.budget.allowance(2 * ONE_TRY):
                    if (proof := self._judge(goal)) or "p" not in p.names:
                        return proof
            return self.apply(goal, "stationary", then=self._judge) if "p" in p.names else None
        finally:
            del self.divisors[len(self.divisors) - len(hints) :]

    def on_knot(self, goal: Goal, sides: tuple[int, ...] = (1, -1)) -> Proof | None:
        if undecided(goal.context, goal.claim.args[-1]) is None and (proof := self._anyway(goal)):
            return proof
        if not sides:
            return self._judge(goal)
        self.budget.spend(3)
        try:
            step = Step(goal, "descent", sides[0])
        except SignNeeded as error:
            return self.settle(goal, error.factor, lambda g: self.on_knot(g, sides))
        except Rejected:
            return self.on_knot(goal, sides[1:])
        return self.close(step, lambda g: self.prove(g, lambda rest: self.on_knot(rest, sides[1:])))

    def _anyway(self, goal: Goal) -> Proof | None:
        step = self.step(goal, "anyway")
        if step is not None and (
            self.step(step.premises[0], "evident") or plausible(step.premises[0])
        ):
            with self.budget.allowance(ONE_TRY):
                return self.close(step)
        return None

    def _judge(self, goal: Goal) -> Proof | None:
        """Show what is claimed of a candidate, or that it is no minimiser where that fails."""
        region, condition = goal.context, goal.claim.args[-1]
        if (proof := self.absurd(goal) or self._anyway(goal)) is not None:
            return proof
        factor = self._easiest(region, condition)
        if factor is None:
            return self._exclude(goal, MAX_SPLITS)
        if goal.claim.op == "on_piece" and "p" not in goal.claim.names and self._is_slope(goal):
            return self.apply(goal, "stationary", then=self._anyway)
        return self.settle(goal, factor, self._judge)

    def _by_fermat(self, goal: Goal) -> Proof | None:
        """Assume that the slope is zero, without solving for anything."""

        def assumed(premise: Goal) -> Proof | None:
            if is_implication(premise.claim):
                step = self.step(premise, "assume")
                if step is not None and step.premises != (premise,):
                    return self.close(step, assumed)
                factor = self._easiest(premise.context, premise.claim.args[0].args[0])
                if factor is None:
                    return None
                groups = (premise.context.factor_signs(factor) & NONZERO, ZERO)
                return self.close(self.step(premise, "cases", factor, groups), assumed)
            rule = "evident" if is_ordinary(premise.claim) else "anyway"
            return self.close(self.step(premise, rule), assumed)

        with self.budget.allowance(ONE_TRY // 20):
            return self.close(self.step(goal, "stationary"), assumed)
        return None

    def _is_slope(self, goal: Goal) -> bool:
        """Whether the claim asks only that the slope be zero."""
        loss, (p, _, condition) = parts(goal)
        last = condition.args[-1] if condition.op == "and" and condition.args else condition
        slope = pieces(goal.context, loss)[goal.claim.data].formula(p, 1)
        others = condition.args[:-1] if condition.op == "and" else ()
        return last is compare(slope, "==") and all(
            undecided(goal.context, c) is None and goal.context.truth(c) for c in others
        )

    def attained(self, goal: Goal) -> Proof | None:
        loss, (p,) = parts(goal)
        options = [piece.middle for piece in pieces(goal.context, loss)] + list(loss.knots[1:-1])
        chosen = []
        if not loss.slopes:
            for cut in loss.cuts:
                for side in (-1, 1):
                    try:
                        nearby = loss.limit(goal.context, cut, side, p)
                    except SignNeeded as error:
                        return self.settle(goal, error.factor, self.solve)
                    except Rejected:
                        return None
                    own = loss.knots[cut]
                    rivals = [own, *self.now(tuple(self.rivals)), *self._best(goal), *options]
                    good = (
                        x
                        for x in rivals
                        if nearby.op == "oo"
                        or plausible(Goal(goal.context, compare(self._risk(goal, x), "<=", nearby)))
                    )
                    chosen.append(next(good, None))
                    if chosen[-1] is None:
                        return self.split_at(goal, loss.risk(p, own) - nearby, self.solve)
        return self.use(goal, "compact", tuple(chosen))

    def _risk(self, goal: Goal, output: Term) -> Term:
        """The risk at an output, with its branches chosen if that is evident."""
        loss, (p, *_) = parts(goal)
        return hopeful(goal.context, loss.risk(p, output)) or loss.risk(p, output)

    def minimiser(self, goal: Goal) -> Proof | None:
        loss, (_, best) = parts(goal)
        by_values = "lowest_end" if best in (loss.low, loss.high) else "lowest"
        rules = ["valley", "sole"] if loss.slopes else ["valley", by_values, "sole"]
        # What is known of every minimiser may serve again.
        if (goal.context, best) in self._alone or (loss.is_bounded and best is P):
            rules.insert(0, rules.pop())
        for rule in rules:
            with self.budget.allowance(2 * ONE_TRY):
                if proof := self.use(goal, rule):
                    return proof
        return None

    def infimum(self, goal: Goal) -> Proof | None:
        loss, (p, _) = parts(goal)
        self.budget.spend(10)
        try:
            region = parameters_only(goal.context)
            if p is P and not closed_end(region) and risk_by_link(region, shaped(region, loss)):
                with self.budget.allowance(ONE_TRY):
                    if proof := self.use(goal, "infimum_of_all"):
                        return proof
            found = lowest(goal.context, loss.term, p, self.now(tuple(self.rivals)))
        except SignNeeded as error:
            return self.settle(goal, error.factor, self.solve)
        except Rejected as error:
            self.obstacle = str(error)
            return self.absurd(goal)
        for output in found.outputs[:2]:
            if found.is_unique:
                self._alone.add((goal.context, output))
            with self._guessing([output] if "p" in output.names else [], None):
                if proof := self.use(goal, "infimum_at", output):
                    return proof
        return None

    def bends(self, goal: Goal) -> Proof | None:
        return self.use(goal, "bends")

    def exists(self, goal: Goal) -> Proof | None:
        """That there is a posterior in range just beside 1/2."""
        return self.use(goal, "near", HALF, 1) or self.use(goal, "near", HALF, -1)

    def reaches(self, goal: Goal) -> Proof | None:
        loss, (p, bound) = parts(goal)
        outputs = [bound, *loss.knots, *(piece.middle for piece in pieces(goal.context, loss))]
        several = False
        if not goal.claim.names:
            evidence = Evidence(goal.context, loss, [{}], self.budget, thorough=False)
            row = evidence.minimisers(p)[0][:: -goal.claim.data]
            outputs = [x for best in row if (x := evidence.place(p, [best])) is not None]
            several = len(row) > 1
        tries: list[tuple[Any, ...]] = [("one_reaches", x) for x in dict.fromkeys(outputs)]
        tries.insert(len(tries) if several else 0, ("all_reach",))
        for rule, *args in tries:
            with self.budget.allowance(2 * ONE_TRY):
                if proof := self.use(goal, rule, *args):
                    return proof
        return None

    def tied(self, goal: Goal) -> Proof | None:
        loss, (p,) = parts(goal)
        if p is HALF and (proof := self.use(goal, "mirrored")):
            return proof
        return self.use(goal, "unattained") if loss.cuts and not loss.slopes else None

    def skips(self, goal: Goal) -> Proof | None:
        return self.use(goal, "jumps_over")

    def change(self, goal: Goal) -> Proof | None:
        loss, (_, start, end) = parts(goal)
        if not loss.slopes:
            return self.use(goal, "change_by_values")
        return self.use(
            goal, "change_by_slopes", 1 if seen_signs(goal.context, end - start) == POS else -1
        )
