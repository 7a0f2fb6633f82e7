"""The tactics for statements about a regression loss."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice

from flint import fmpq

from symloss.formulas.printing import plain
from symloss.formulas.transform import transform
from symloss.kernel import algebra
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.regression.model import Distribution, Model
from symloss.kernel.regression.properties import failure
from symloss.kernel.rules import body
from symloss.kernel.terms import (
    HALF,
    NEG,
    NIL,
    NONZERO,
    ONE,
    POS,
    TRUE,
    ZERO,
    Term,
    add,
    all_of,
    call,
    compare,
    num,
    substitute,
    var,
)
from symloss.search.budget import Budget
from symloss.search.points.grid import Values, confirmed
from symloss.search.points.numbers import Point, rational, simplest
from symloss.search.points.sampling import samples, seen_signs
from symloss.search.prover import Tactic, closed_end, is_implication
from symloss.search.regression.forms import everywhere, kinks, sides
from symloss.search.regression.optima import Plan, Profile
from symloss.search.regression.statistics import direction, reversal
from symloss.search.regression.witnesses import Family, at_a_setting, families
from symloss.search.settings import settings_in
from symloss.search.signs.prover import SignProver

_ONE_FAMILY = 1_500  # steps
_BOXES = 3_000
_NEAR = 10**30  # stands for infinity, and its inverse for "close to", in a test with numbers


class RegressionProver(SignProver):
    """``plans`` holds, by output, the proof that is planned for its minimisers."""

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.plans: dict[str, Plan] = {}

    def solve(self, goal: Goal) -> Proof | None:
        return self.prove(goal, self._statement)

    def _statement(self, goal: Goal) -> Proof | None:
        claim = goal.claim
        match claim.op:
            case "has" if claim.data == "convex":
                cuts = kinks(goal.context, claim.args[0])
                return self._using(goal, "convex_by_pieces", cuts)
            case "has":
                return self._using(goal, "plain_statistic")
            case "lacks":
                return self._lacks(goal)
            case "statistic":
                return self._statistic(goal)
            case "proportional":
                return self._proportional(goal)
            case "real_minimisers":
                return self._minimisers(goal)
            case "trend":
                return self._trend(goal)
            case "bends_up":
                return self._using(goal, "bends_by_limits")
            case "leans":
                return self._using(goal, "leaning")
            case "real_minimiser":
                return self._minimiser(goal)
        return self.close(self.step(goal, "evident"))

    def _using(self, goal: Goal, rule: str, *args: object) -> Proof | None:
        return self.apply(goal, rule, *args, then=self._statement)

    def _statistic(self, goal: Goal) -> Proof | None:
        loss, link = Model(goal.claim.args[0]), body(goal.claim.args[1])
        inside = everywhere(goal.context, loss)
        if (factor := reversal(inside, loss, link)) is not None:
            return self.cases(goal, factor, self.solve)
        return self._using(goal, "identified", direction(inside, link, loss.output) or 1)

    def _proportional(self, goal: Goal) -> Proof | None:
        loss, equation = Model(goal.claim.args[0]), body(body(goal.claim.args[1]))
        inside = everywhere(goal.context, loss)
        ratios: dict[Term, Term] = {}  # under each condition on the output
        for part, form in sides(inside, equation):
            if form is NIL:
                continue
            for smaller, ratio in sides(part, loss.derivative(1) / form):
                if "y" in ratio.names or ratio is NIL:
                    return None
                facts = smaller.facts[len(inside.facts) :]
                # A boundary in the output is exceptional, but one in the parameters is not.
                own = (
                    compare(plain(f), s if loss.output in f.names else s | ZERO)
                    for f, s in facts
                    if "y" not in f.names
                )
                ratios[all_of(*own)] = plain(ratio)
        factors = list(dict.fromkeys(ratios.values())) or [ONE]
        if len(factors) == 1 and (proof := self._using(goal, "slope_in_proportion", factors[0])):
            return proof
        if TRUE in ratios:
            return None
        factor = ONE
        for condition, ratio in ratios.items():
            factor = call("where", condition, ratio, factor)
        return self._using(goal, "slope_in_proportion", factor)

    def _lacks(self, goal: Goal) -> Proof | None:
        """By one family of counterexamples that serves the whole context."""
        loss, name = Model(goal.claim.args[0]), goal.claim.data
        settings = settings_in(goal.context, goal.claim.names, 8)
        for family in self._families(goal.context, loss, name, settings):
            self.budget.spend(2)
            if all(_seems_to_serve(loss, name, family, setting) for setting in settings):
                with self.budget.allowance(_ONE_FAMILY):
                    keys, values = zip(*family.witness.items(), strict=True)
                    witnessed = partial(self._witnessed, family)
                    if proof := self.apply(
                        goal, "real_counterexample", keys, values, then=witnessed
                    ):
                        return proof
        return self.open_up(goal, self.solve)

    def _families(
        self, region: Context, loss: Model, name: str, settings: list[Values]
    ) -> Iterator[Family]:
        fixed: list[Values] = []
        for setting in settings[:1]:
            special = Model(substitute(loss.term, setting))
            fixed = list(islice(at_a_setting(special, name, self.budget, thorough=False), 4))
            if not fixed and not loss.term.names:
                fixed += islice(at_a_setting(special, name, self.budget, thorough=True), 4)
        # A slope at one point is simpler than a difference of values, and changes sign less often.
        fixed.sort(key=lambda witness: witness.get("p_high") is not HALF)
        for witness in fixed:
            if "z_other" in witness:
                yield Family({key: x for key, x in witness.items() if key != "z_other"})
            elif "middle" in witness:
                yield Family({"y": witness["y"], "z": witness["middle"]})
        yield from families(region, loss, name)
        yield from map(Family, fixed)

    def _witnessed(self, family: Family, goal: Goal) -> Proof | None:
        if family.point is None:
            return self.apply(goal, "pick", NIL)
        return self.apply(goal, "near", self.now(family.point), family.side)

    def _minimiser(self, goal: Goal) -> Proof | None:
        """As the bottom of the only valley, or else of the lowest."""
        with self.budget.allowance(_ONE_FAMILY):
            if proof := self._using(goal, "minimiser_by_trends"):
                return proof
        loss, labels = Model(goal.claim.args[0]), Distribution.of(goal.claim.args[1])
        profile = Profile(loss, labels, self.budget, unimodal=False)
        plan = next(profile.plans(convex=False, closed_forms=False), None)
        if plan is None or not plan.exact:
            return None
        self.plans[loss.output] = plan
        return self._using(goal, "minimiser_among", tuple(plan.knots[k] for k in plan.places))

    def _minimisers(self, goal: Goal) -> Proof | None:
        plan = self.plans[Model(goal.claim.args[0]).output]
        return self._using(goal, "minimisers_by_trends", plan.knots[1:-1], plan.trends, plan.places)

    def _trend(self, goal: Goal) -> Proof | None:
        loss = Model(goal.claim.args[0])
        is_convex = Goal(goal.context, loss.says("has", data="convex")) in self.proved
        step = self.step(goal, "trend_by_convexity") if is_convex else None
        if step is not None and (proof := self.close(step, self._at_a_point)):
            return proof
        labels = Distribution.of(goal.claim.args[1])
        sloping = partial(self._sloping, loss, labels)
        return self.close(self.step(goal, "trend_by_slope"), partial(self._supposing, sloping))

    def _at_a_point(self, goal: Goal) -> Proof | None:
        """A claim about numbers: by one enclosure if that will do, since that needs no algebra."""
        if goal.claim.op == "compare" and Point({}).truth(goal.claim):
            return self.close(self.step(goal, "intervals", 0, 512, (-1,))) or self.prove(goal)
        return self.close(self.step(goal, "evident"))

    def _supposing(self, then: Tactic, goal: Goal) -> Proof | None:
        """Make all the premises of an implication facts, and go on with its conclusion."""
        if not is_implication(goal.claim):
            return then(goal) if goal.claim.op == "compare" else self.prove(goal)
        return self._assume(goal, partial(self._supposing, then))

    def _sloping(self, loss: Model, labels: Distribution, goal: Goal) -> Proof | None:
        """The sign of the risk's slope on an interval: label by label, on boxes, or by algebra."""
        region, slope, allowed = goal.context, goal.claim.args[0], goal.claim.data
        points = samples(region, slope)
        is_curve = region.names == slope.names == {loss.output}
        if not is_curve or not points or not allowed & NONZERO or closed_end(region):
            return self.prove(goal)
        shares = [
            _piece_at(w * loss.at(loss.derivative(1), loss.z, y), points[0])
            for y, w in zip(*labels, strict=True)
        ]
        parts = tuple(compare(x, seen_signs(region, x)) for x in shares)
        if {part.data for part in parts} - {ZERO} == {allowed & NONZERO}:
            with self.budget.allowance(_ONE_FAMILY):
                if proof := self.apply(goal, "add", parts):
                    return proof
        span = region.span(loss.z)
        if span.low is None or span.high is None:
            return self.prove(goal)
        for end, far in ((span.low, span.high), (span.high, span.low)):
            steep = [x for x in shares if Point({loss.output: end}).value(x) is None]
            if steep and len(steep) < len(shares):
                rest = add(*(x for x in shares if x not in steep))
                again = partial(self._sloping, loss, labels)
                return self._beside_a_cusp(goal, add(*steep), rest, end, far, again)
        piece, boxes = compare(add(*shares), allowed), partial(self.enclose, boxes=_BOXES)
        return self._via(goal, piece, boxes) or self.prove(goal)

    def _beside_a_cusp(
        self, goal: Goal, steep: Term, rest: Term, end: fmpq, far: fmpq, then: Tactic
    ) -> Proof | None:
        """Close to an end, an unbounded part outweighs the rest. ``then`` serves further off."""
        (name,), side = goal.claim.names, 1 if goal.claim.data & POS else -1
        for digits in (1, 2, 4, 8, 16):
            cut = simplest(*sorted(end + (far - end) * k / 10**digits for k in (1, 2)))
            values = [Point({name: x}).value(rest) for x in (end, cut)]
            large = Point({name: cut}).value(side * steep)
            if large is None or not all(x is not None and large > 4 * abs(x) for x in values):
                continue
            bound = side * num(simplest(rational(large) / 3, rational(large) / 2))
            parts = compare(steep - bound, goal.claim.data), compare(rest + bound, goal.claim.data)
            factor = goal.context.normal(var(name) - num(cut))
            ((factor, _),) = algebra.factors(factor)[1]
            near, away = (NEG, POS) if far > end else (POS, NEG)

            def outweighed(part: Goal, parts: tuple[Term, ...] = parts) -> Proof | None:
                self.enclose(Goal(part.context, parts[1]), _BOXES)
                return self.apply(part, "add", parts)

            step = self.step(goal, "cases", factor, (near, away, ZERO))
            return self.close(step, outweighed, then, self.prove) or self.prove(goal)
        return self.prove(goal)

    def _via(self, goal: Goal, same: Term, then: Tactic) -> Proof | None:
        """By a comparison with the same form, whose proof is sought first."""
        proof = then(Goal(goal.context, same))
        if proof is None or same is goal.claim:
            return proof
        return self.apply(goal, "add", (same,))


def _piece_at(term: Term, point: Point) -> Term:
    """The term with the branch of each ``where`` that a point takes."""

    def rewrite(node: Term) -> Term:
        truth = point.truth(node.args[0]) if node.op == "where" else None
        return node if truth is None else node.args[1 if truth else 2]

    return transform(term, rewrite)


def _seems_to_serve(loss: Model, name: str, family: Family, setting: Values) -> bool:
    """Whether numbers leave it open that the family is a counterexample at one setting."""
    values = dict(setting)
    if family.point is not None:
        point = substitute(family.point, setting)
        near = point.data * num(_NEAR) if point.op == "oo" else point + num(family.side) / _NEAR
        values[loss.output] = near
    try:
        claim = substitute(failure(loss, name, family.witness), values)
    except Rejected:
        return False
    if family.point is None:
        return confirmed(claim, {})
    return all(Point({}).truth(part) is not False for part in claim.args)
