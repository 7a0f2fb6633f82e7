"""Tactics for what is true of the minimisers at one posterior."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

from symloss.kernel import algebra
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import Undecided
from symloss.kernel.proofs import Goal, Proof, Step, suppose
from symloss.kernel.properties import P
from symloss.kernel.shapes import Shape
from symloss.kernel.sigmoid import probability
from symloss.kernel.terms import (
    ANY,
    NEG,
    NONZERO,
    POS,
    TRUE,
    ZERO,
    Term,
    call,
    compare,
    negate,
    num,
    subterms,
    var,
)
from symloss.search.budget import Budget
from symloss.search.inequalities import SignProver
from symloss.search.landscape import simple_between, value_of
from symloss.search.monotonicity import when_defined
from symloss.search.prover import closed_end, is_implication, is_ordinary, size, undecided
from symloss.search.sampling import plausible, samples, seen_signs
from symloss.search.shaping import discover, is_simpler, parameters_only, pieces
from symloss.search.solving import hopeful
from symloss.search.witnesses import Evidence, landscape

_LINEAR = ("and", "or", "not", "compare", "var", "num", "add", "mul")
MAX_SPLITS = 6  # nested, of the outputs or posteriors that one rival does not cover
ONE_TRY = 6_000  # steps, for one of several ways forward


def parts(goal: Goal) -> tuple[Shape, tuple[Term, ...]]:
    return Shape(goal.claim.args[0]), goal.claim.args[1:]


def _violation(step: Step) -> tuple[Goal, ...]:
    """Goals that say that a condition which every minimiser meets is not met."""
    region, necessary = step.goal.context, step.premises[-1].claim.args[0].args[0]
    if step.rule.name == "stationary":
        side = seen_signs(region, necessary.args[0])
        return (Goal(region, compare(necessary.args[0], side)),) if side in (POS, NEG) else ()
    broken = negate(necessary)
    if necessary.op == "compare":
        broken = compare(necessary.args[0], ANY & ~necessary.data, necessary.args[1])
    return *step.premises[:-1], Goal(region, broken)


class OptimalityProver(SignProver):
    """A method named for an operation proves claims of that kind.

    ``rivals`` are outputs, in p, that are likely to be minimisers. ``enclosure`` is an interval
    that is thought to hold the only one.
    """

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.rivals: list[Term] = []
        self.enclosure: tuple[Term, Term] | None = None
        self.obstacle = ""

    def solve(self, goal: Goal) -> Proof | None:
        return self.prove(goal, self.statement)

    def use(self, goal: Goal, rule: str, *args: Any) -> Proof | None:
        return self.apply(goal, rule, *args, then=self.statement)

    def statement(self, goal: Goal) -> Proof | None:
        claim = goal.claim
        if not samples(goal.context) and (proof := self.absurd(goal)):
            return proof
        if claim.args[0].op == "loss" and not self._needs_no_shape(claim):
            return self._as_probability(goal) or self._with_shape(goal)
        tactic = getattr(self, claim.op)
        proof: Proof | None = tactic(goal)
        return proof

    def _needs_no_shape(self, claim: Term) -> bool:
        by_values = claim.op in ("change", "bulges", "skew") or (claim.op, claim.data) == (
            "has",
            "symmetric",
        )
        return by_values and not Shape(claim.args[0]).slopes

    def _as_probability(self, goal: Goal) -> Proof | None:
        """Many a loss in z is a simpler one in sigmoid(z)."""
        step = self.step(goal, "through_sigmoid") if parts(goal)[0].output == "z" else None
        if step is None or closed_end(region := parameters_only(goal.context)) is not None:
            return None
        if not is_simpler(region, step.premises[0].claim.args[0], goal.claim.args[0]):
            return None
        rivals, enclosure = self.rivals, self.enclosure
        self.rivals = list(map(probability, rivals))
        self.enclosure = enclosure and (probability(enclosure[0]), probability(enclosure[1]))
        try:
            return self.close(step, self.solve)
        finally:
            self.rivals, self.enclosure = rivals, enclosure

    def _with_shape(self, goal: Goal) -> Proof | None:
        region = parameters_only(goal.context)
        if (factor := closed_end(region)) is not None:
            return self.cases(goal, factor, self.solve)
        try:
            step = Step(goal, "shape", *discover(region, goal.claim.args[0]))
        except Undecided as error:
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
        loss, (p, x, condition) = parts(goal)
        if undecided(goal.context, condition) is None and (proof := self._anyway(goal)):
            return proof
        if self._is_slope(goal) and (proof := self._by_fermat(goal)):
            return proof
        piece = pieces(goal.context, loss)[goal.claim.data]
        forms = (piece.form(piece.formula(P, 1)), piece.link)
        hints = [algebra.split(form)[1] for form in forms if form is not None]
        self.divisors += hints
        try:
            simple = all(t.op in _LINEAR for t in subterms(condition))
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
        except Undecided as error:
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
                possible = factor and premise.context.factor_signs(factor) & NONZERO
                step = factor and self.step(premise, "cases", factor, (possible, ZERO))
                return self.close(step, assumed)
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

    def _exclusions(self, goal: Goal) -> Iterator[tuple[Any, ...]]:
        """Rules that give a condition that every minimiser meets."""
        loss, (p, *rest) = parts(goal)
        on_piece, last = goal.claim.op == "on_piece", len(loss.knots) - 1
        if on_piece:
            yield from (("stationary",), ("curved",))
        if loss.slopes:
            return
        here = rest[0] if on_piece else loss.knots[goal.claim.data]
        outputs = [*self.now(tuple(self.rivals)), *self._best(goal)]
        outputs += [] if here.op == "oo" else [loss.mirror(here)]
        outputs += [p if loss.output == "q" else call("logit", p), *loss.knots[1:-1]]
        yield from (
            ("rival", x)
            for x in dict.fromkeys(outputs)
            if x.names <= goal.context.names | goal.claim.names
        )
        yield from (("rival_limit", 0, 1), ("rival_limit", last, -1))
        yield from (("rival", piece.middle) for piece in pieces(goal.context, loss))
        yield from (("rival_limit", cut, side) for cut in loss.cuts for side in (1, -1))

    def _best(self, goal: Goal) -> list[Term]:
        """A simple output that beats every other valley, if nothing is left to vary."""
        loss, (p, *_) = parts(goal)
        if loss.term.names or p.names or (value := value_of(p)) is None:
            return []
        found = landscape(loss.term).close_to_best(value)
        return [] if found is None else [num(found)]

    def _exclude(self, goal: Goal, splits: int) -> Proof | None:
        """Try each argument that seems to work briefly, then at length; else cut the region."""
        region, hopes = goal.context, []
        if proof := self._downhill(goal):
            return proof
        for rule, *args in self._exclusions(goal):
            self.budget.spend(2)
            try:
                step = Step(goal, rule, *args)
            except Undecided as error:
                if hopes or (seen_signs(region, error.factor) == NONZERO and not splits):
                    continue
                return self.settle(
                    goal, error.factor, lambda g: self._exclude(g, max(splits - 1, 0))
                )
            except Rejected:
                continue
            checks = _violation(step)
            if checks and all(map(plausible, checks)):
                hopes.append((step, checks))
                if proof := self._exclude_by(step, checks, ONE_TRY // 20):
                    return proof
                if len(hopes) > 3:
                    break
        for step, checks in hopes:
            if proof := self._exclude_by(step, checks, ONE_TRY):
                return proof
        gap = self._dividing_line(goal) if splits and samples(region) else None
        return gap and self.split_at(goal, gap, lambda g: self._exclude(g, splits - 1))

    def _exclude_by(self, step: Step, checks: tuple[Goal, ...], steps: int) -> Proof | None:
        """The last check says that the step's necessary condition fails."""
        if step.rule.name == "stationary" and checks[0] not in self.proved:
            with self.budget.allowance(ONE_TRY // 30):
                self.prove(checks[0])
        with self.budget.allowance(2 * steps):
            if step.rule.name == "stationary" and checks[0] not in self.proved:
                self._along_slope(checks[0], step.goal, steps)
            if all(map(self.prove, checks)):
                return self.close(step, lambda g: self._refute(g, checks[-1].claim, checks))
        return None

    def _downhill(self, goal: Goal) -> Proof | None:
        """Exclude a flat piece, or a knot beside one, by the slope of the next piece."""
        loss, (p, *_) = parts(goal)
        every, place = pieces(goal.context, loss), goal.claim.data
        flat = [seen_signs(piece.inside, piece.formula(p, 1)) == ZERO for piece in every]
        above = place if goal.claim.op == "on_piece" else place - 1
        for side, first in ((1, place), (-1, above)):
            run = list(takewhile(lambda k: k in loss.pieces and flat[k], count(first, side)))
            if not run or run[-1] + side not in loss.pieces or loss.output in p.names:
                continue
            piece = every[run[-1] + side]
            start, far = (piece.low, piece.high)[::side]
            stops = (
                far,
                loss.centre,
                piece.middle,
                *self._best(goal),
                *self.now(tuple(self.rivals)),
            )
            for stop in dict.fromkeys([*stops, p if loss.output == "q" else call("logit", p)]):
                step = self.step(goal, "downhill", side, start, stop)
                if step and all(map(plausible, step.premises)):
                    with self.budget.allowance(ONE_TRY // 3):
                        if proof := self.close(step):
                            return proof
        return None

    def _along_slope(self, signed: Goal, goal: Goal, steps: int) -> None:
        """Where the risk is convex, its slope has the sign that it has at an end."""
        loss, (p, x, _) = parts(goal)
        piece, region = pieces(goal.context, loss)[goal.claim.data], goal.context
        form = hopeful(region, signed.claim.args[0])
        if x is piece.x and form is not None and size(form) > 12 and closed_end(region) is None:
            whole = suppose(region.without(x.data), loss.inside(x, piece.index), TRUE).context
            if seen_signs(whole, piece.formula(p, 2)) == POS:
                with self.budget.allowance(steps):
                    when_defined(self, signed, x.data)

    def _refute(self, goal: Goal, broken: Term, checks: tuple[Goal, ...]) -> Proof | None:
        """Prove an implication whose premise is known to be false."""
        if goal in checks:
            return self.proved.get(goal)
        return self.apply(goal, "have", broken, then=self.absurd)

    def _dividing_line(self, goal: Goal) -> Term | None:
        """Where to cut a region that no one argument covers."""
        region, (loss, (p, *_)) = goal.context, parts(goal)
        name = next((n for n in (loss.output, "p") if n in region.names), None)
        if name is None:
            return None
        x = var(name)
        value = None if loss.term.names or p.names else value_of(p)
        if goal.claim.op == "on_piece" and value is not None:
            gaps = (x - cut for cut in landscape(loss.term).shoulders(goal.claim.data, value))
            if gap := next((gap for gap in gaps if seen_signs(region, gap) == NONZERO), None):
                return gap
        values = sorted((point.known[x] for point in samples(region)), key=lambda v: v.mid())
        low, high = values[len(values) // 3], values[2 * len(values) // 3]
        return x - simple_between(low, high) if low < high else None

    def attained(self, goal: Goal) -> Proof | None:
        loss, (p,) = parts(goal)
        options = [piece.middle for piece in pieces(goal.context, loss)] + list(loss.knots[1:-1])
        chosen = []
        for cut in () if loss.slopes else loss.cuts:
            for side in (-1, 1):
                try:
                    nearby = loss.limit(goal.context, cut, side, p)
                except Undecided as error:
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
        for rule in ("valley", "sole") if loss.slopes else ("valley", by_values, "sole"):
            with self.budget.allowance(2 * ONE_TRY):
                if proof := self.use(goal, rule):
                    return proof
        return None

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
        return self.use(goal, "mirrored")

    def skips(self, goal: Goal) -> Proof | None:
        return self.use(goal, "jumps_over")

    def change(self, goal: Goal) -> Proof | None:
        loss, (_, start, end) = parts(goal)
        if not loss.slopes:
            return self.use(goal, "change_by_values")
        return self.use(
            goal, "change_by_slopes", 1 if seen_signs(goal.context, end - start) == POS else -1
        )
