"""Tactics for showing that no output of a region is a minimiser."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import count, takewhile
from typing import Any

from symloss.kernel.binary.shapes import Shape
from symloss.kernel.calculus import derivative
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, Proof, Step, suppose
from symloss.kernel.terms import (
    ANY,
    NEG,
    NIL,
    NONZERO,
    POS,
    TRUE,
    ZERO,
    Term,
    call,
    compare,
    negate,
    num,
    substitute,
    var,
)
from symloss.search.binary.evidence import landscape
from symloss.search.binary.landscape import simple_between, value_of
from symloss.search.binary.shaping import pieces, seems_convex
from symloss.search.budget import Budget
from symloss.search.points.roots import hopeful
from symloss.search.points.sampling import linear_in_variable, plausible, samples, seen_signs
from symloss.search.prover import closed_end, size
from symloss.search.signs.bounds import known_bounds, tightest
from symloss.search.signs.monotonicity import when_defined
from symloss.search.signs.prover import SignProver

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


class Excluder(SignProver):
    """``rivals`` are outputs, in p, that are likely to be minimisers."""

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.rivals: list[Term] = []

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
        """A simple output that beats every other valley, or one where a linear slope is zero."""
        loss, (p, *_) = parts(goal)
        if loss.term.names or p.names or (value := value_of(p)) is None:
            live = [k for k in pieces(goal.context, loss) if loss.cuts and k.is_live]
            slopes = [k.form(k.formula(p, 1)) for k in live if loss.output not in p.names]
            lines = (linear_in_variable(s, loss.output) for s in slopes if s and s.op == "poly")
            return [-line[0] / line[1] for line in lines if line and line[1].op == "num"]
        found = landscape(loss.term).close_to_best(value)
        return [] if found is None else [num(found)]

    def _exclude(self, goal: Goal, splits: int) -> Proof | None:
        """Try each argument that seems to work briefly, then at length; else cut the region."""
        region = goal.context
        hopes: list[tuple[Step, tuple[Goal, ...]]] = []
        if proof := self._tangent(goal) or self._plateau(goal) or self._downhill(goal):
            return proof
        for rule, *args in self._exclusions(goal):
            self.budget.spend(2)
            try:
                step = Step(goal, rule, *args)
            except SignNeeded as error:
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
        if gap is None:
            return None
        return self.split_at(goal, gap, lambda g: self._exclude(g, splits - 1))

    def _exclude_by(self, step: Step, checks: tuple[Goal, ...], steps: int) -> Proof | None:
        """The last check says that the step's necessary condition fails."""
        if step.rule.name == "stationary" and checks[0] not in self.proved:
            with self.budget.allowance(ONE_TRY // 30):
                self.prove(checks[0])
        with self.budget.allowance(2 * steps):
            if step.rule.name == "stationary" and checks[0] not in self.proved:
                self._along_slope(checks[0], step.goal, steps)
            if step.rule.name == "stationary" and checks[0] not in self.proved:
                self._along_link(checks[0], step.goal, steps)
            if all(map(self.prove, checks)):
                return self.close(step, partial(self._refute, checks=checks))
        return None

    def _tangent(self, goal: Goal) -> Proof | None:
        """Exclude outputs of a convex loss by its slope at the nearest bound on them."""
        loss, (_, *rest) = parts(goal)
        region, x = goal.context, var(loss.output)
        if goal.claim.op != "on_piece" or rest[0] is not x or not seems_convex(region, loss):
            return None
        bounds = [b for b in known_bounds(region, x) if x.data not in b.value.names]
        for bound in (*tightest(region, bounds, 1), *tightest(region, bounds, -1)):
            if not plausible(Goal(region, loss.inside(bound.value, goal.claim.data))):
                continue
            step = self.step(goal, "tangent", goal.claim.data, bound.value)
            if step is None:
                continue
            convex, *checks = _violation(step)
            if not all(map(plausible, checks)):
                continue
            with self.budget.allowance(ONE_TRY // 3):
                if not all(map(self.prove, checks)):
                    continue
                if self.proved.get(convex) or self.apply(convex, "convex"):
                    return self.close(step, partial(self._refute, checks=tuple(checks)))
        return None

    def _plateau(self, goal: Goal) -> Proof | None:
        """Exclude a level piece, or a knot beside one, since the risk falls from its far knot."""
        loss, (p, *_) = parts(goal)
        every, place = pieces(goal.context, loss), goal.claim.data
        if loss.output in p.names:
            return None
        for side in (1, -1):
            index = place - 1 if goal.claim.op == "on_knot" and side == -1 else place
            if index not in loss.pieces or index + side not in loss.pieces:
                continue
            piece, beyond = every[index], every[index + side]
            if piece.form(piece.formula(p, 1)) is not NIL:
                continue
            step = self.step(goal, "plateau", side)
            if step is None:
                continue
            onward = beyond.form(side * beyond.formula(p, 1))
            knot = beyond.low if side == 1 else beyond.high
            start = None if onward is None else substitute(onward, {loss.output: knot})
            if start is not None and not seen_signs(goal.context, start) & POS:
                with self.budget.allowance(ONE_TRY // 3):
                    if proof := self.close(step, partial(self._onward, side=side)):
                        return proof
        return None

    def _onward(self, goal: Goal, side: int) -> Proof | None:
        """A premise of ``plateau``. The knot is excluded by what lies beyond it."""
        if goal.claim.op != "on_knot":
            return self.prove(goal)

        def descends(premise: Goal) -> Proof | None:
            return self.apply(premise, "descent", side)

        return self.prove(goal, descends)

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

    def _along_link(self, signed: Goal, goal: Goal, steps: int) -> None:
        """Where the weight is positive and the link rises, link - p has the sign of an end too."""
        loss, (p, x, _) = parts(goal)
        piece, region = pieces(goal.context, loss)[goal.claim.data], goal.context
        if x is not piece.x or piece.link is None or closed_end(region) is not None:
            return
        if not loss.term.names and landscape(loss.term).link_falls(piece.index):
            return  # over a stretch that the samples may miss
        rates = (piece.weight, derivative(piece.link, x.data))
        if x.data not in p.names and all(seen_signs(piece.inside, r) == POS for r in rates):
            facts = compare(piece.weight, POS), compare(piece.link - p, signed.claim.data)
            with self.budget.allowance(steps):
                if self.prove(Goal(region, facts[0])) and when_defined(
                    self, Goal(region, facts[1]), x.data
                ):
                    self.apply(signed, "multiply", facts, (1, 1))

    def _refute(self, goal: Goal, checks: tuple[Goal, ...]) -> Proof | None:
        """Prove an implication whose premise the last of the checks has shown to be false."""
        if goal in checks:
            return self.proved.get(goal)
        return self.apply(goal, "have", checks[-1].claim, then=self.absurd)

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
