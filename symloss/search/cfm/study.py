"""Everything that the search can establish about one classification figure of merit."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from flint import arb, fmpq

from symloss.formulas.printing import show
from symloss.kernel.binary.properties import P
from symloss.kernel.binary.shapes import X, at
from symloss.kernel.caching import cached_property
from symloss.kernel.certificate import Theorem
from symloss.kernel.cfm.rules import parts_of_totals, score, within
from symloss.kernel.cfm.statement import ORDERS, D, MeritStatement, gain
from symloss.kernel.context import context
from symloss.kernel.proofs import Goal, Proof, suppose
from symloss.kernel.rules import defined
from symloss.kernel.statements import formula, throughout
from symloss.kernel.terms import (
    NIL,
    NONZERO,
    ONE,
    TRUE,
    ZERO,
    Term,
    all_of,
    between,
    call,
    compare,
    holds,
    negate,
    num,
    substitute,
    var,
)
from symloss.kernel.text.parser import parse_condition
from symloss.search.binary import formulas
from symloss.search.binary.exclusion import ONE_TRY
from symloss.search.binary.landscape import close, value_of
from symloss.search.binary.prover import LossProver, settings_in
from symloss.search.binary.study import Study
from symloss.search.budget import Budget, OutOfTime, Unknown
from symloss.search.cfm.margins import Regime, Survey, Tie
from symloss.search.claims import QUICK, attempt, find_point
from symloss.search.inquiry import FIRST_TRY
from symloss.search.points.grid import PointSearch, Values, confirmed
from symloss.search.points.numbers import approximations, rational, simplest
from symloss.search.points.roots import hopeful
from symloss.search.points.sampling import seen_signs

THRESHOLD_DIGITS = 12  # of one that has no closed form
_NONE = "the optimal margins were not established"


class MeritProver(LossProver):
    """``ties`` give margins that may beat the margin 0, each above some posterior."""

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.ties: Sequence[Tie] = ()

    def statement(self, goal: Goal) -> Proof | None:
        if goal.claim.op == "exists":
            return self._beat(goal, self.ties)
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


class MeritStudy(Study):
    """``optimum_at`` gives the optimal margin at one posterior."""

    statement: MeritStatement
    prover: MeritProver

    def __init__(self, statement: MeritStatement, budget: Budget) -> None:
        super().__init__(statement, budget)
        self.sigma, self.chance, self.prover = (
            statement.sigma,
            statement.chance,
            MeritProver(budget),
        )

    def undefined_point(self) -> Values | None:
        domain, exists = all_of(self.domain, within(-ONE, D, ONE)), defined(at(self.sigma, D))
        try:
            if attempt(self.prover, Goal(context(), throughout(domain, exists)), QUICK):
                return None
        except OutOfTime:
            return None
        return find_point(negate(holds(exists)), self.budget, domain)

    @cached_property
    def survey(self) -> Survey:
        region, loss = self._typical()
        facts = all_of(*(compare(*fact) for fact in region.facts))
        simple = [point for point in self.samples() if confirmed(facts, point)]
        others = settings_in(region, frozenset(self.parameters), 3)
        return Survey(self.sigma, region, loss, (simple + others)[:8] or [{}])

    @cached_property
    def cells(self) -> list[tuple[Term, Survey]]:
        """The parameters' range, cut at one value if the optimum changes its form there."""
        for name in self.parameters:
            ends = self.survey.region.span(var(name))[:2]
            for value in dict.fromkeys(num(x) for x in (*ends, 0, 1, 2) if x is not None):
                below, on, above = (self._cell(name, sign, value) for sign in ("<", "==", ">"))
                sides = list(filter(None, (below, above)))
                differs = len({cell.pattern for _, cell in sides}) == 2
                if differs or (on and len(sides) == 1 and not _covers(sides[0][1].threshold, *on)):
                    return list(filter(None, (below, on, above)))
        return [(TRUE, self.survey)]

    def _cell(self, name: str, relation: str, value: Term) -> tuple[Term, Survey] | None:
        condition = compare(var(name), relation, value)
        inside = all_of(self.domain, condition)
        if next(PointSearch(inside, holds(inside), self.budget).grid(40), None) is None:
            return None
        spec = {**self.statement.spec, "where": [*self.statement.where, show(condition)]}
        return condition, MeritStudy(MeritStatement(spec), self.budget).survey

    def order(self, name: str) -> Theorem | Unknown:
        """Whether sigma is non-decreasing, or strictly increasing."""
        left, right = var("left"), var("right")
        margins = all_of(self.domain, within(-ONE, left, ONE), within(-ONE, right, ONE))
        ordered = compare(at(self.sigma, left), ORDERS[name], at(self.sigma, right))
        fails = all_of(compare(left, "<", right), negate(ordered))

        def refuted(point: Values | None) -> Theorem | None:
            return None if point is None else self._refuted(name, point)

        def work() -> Theorem | None:
            search = PointSearch(margins, holds(fails), self.budget, self.parameters)
            proved = {"property": name, "verdict": "proved"}
            return (
                refuted(next(search.grid(60), None))
                or self._establish(proved, FIRST_TRY)
                or refuted(search.thorough())
                or self._establish(proved)
            )

        return self._guarded(work, "the search found neither a proof nor a counterexample")

    def _refuted(self, name: str, point: Values) -> Theorem | None:
        values = {key: show(value) for key, value in point.items()}
        return self._establish({"property": name, "verdict": "refuted", "counterexample": values})

    def slope(self, move: str) -> Theorem | Unknown:
        """How C changes as one output leaves a tie: by a jump, if sigma has one, and a slope."""

        def work() -> Theorem | None:
            region, change = self.survey.region, gain(self.sigma, move)
            jumps, slopes = [], []
            for label in (ONE, NIL):  # the change is linear in p
                part = substitute(change, {"p": label})
                jumps.append(self.survey.limit(part, NIL, 1))
                slopes.append(self.survey.limit((part - jumps[-1]) / X, NIL, 1))
            if any(term.op == "oo" for term in slopes):
                self.prover.obstacle = "sigma seems to have an infinite slope at 0"
                return None
            forms = (region.normal(P * one + (1 - P) * zero) for one, zero in (jumps, slopes))
            jump, slope = (show(formulas.tidy(region, form)) for form in forms)
            return self._establish({"move": move, "jump": jump, "slope": slope})

        return self._guarded(work, "no slope was found")

    def threshold(self) -> Theorem | Unknown:
        """The largest posterior up to which equal outputs are optimal."""

        def work() -> Theorem | None:
            ties = self.survey.first_ties
            if not self.parameters and (bounds := self._enclosed_threshold(ties)):
                return self._establish({"threshold": bounds})
            self.prover.ties = [tie for _, cell in self.cells for tie in cell.first_ties]
            cells = sorted(self.cells, key=lambda cell: cell[0].data == ZERO)
            whole = cells[0][1].threshold
            for condition, cell in cells[1:]:
                if not _covers(whole, condition, cell):
                    whole = call("where", condition, cell.threshold, whole)
            return self._establish({"threshold": [show(whole)] * 2}, tactic=self._by_cell)

        return self._guarded(work, "no threshold was established")

    def _by_cell(self, goal: Goal) -> Proof | None:
        """Prove a finding whose last part is about the margins, one cell at a time."""
        prover, cut = self.prover, self.cells[0][0]

        def in_range(rest: Goal) -> Proof | None:
            split = cut.args and prover.split_at(rest, cut.args[0] - cut.args[1], prover.solve)
            return split or prover.solve(rest)

        last = partial(prover.under, domain=self.domain, then=in_range)
        return prover.close(prover.step(goal, "split"), prover.solve, prover.solve, last)

    def _enclosed_threshold(self, ties: Sequence[Tie]) -> list[str] | None:
        """Two close decimals, if the first tie is at a margin that has no closed form."""
        dips = self.survey.numerical_ties()
        p, margin = min(dips, key=lambda dip: dip[0].mid(), default=(arb(1), arb(1)))
        known = (value_of(tie.p) for tie in ties)
        if not p < 1 or any(value is not None and not value - p > 1e-50 for value in known):
            return None
        whole = int((rational(p) * 10**THRESHOLD_DIGITS).floor())
        low, high = (f"0.{n:0{THRESHOLD_DIGITS}}" for n in (whole - 1, whole + 2))
        *_, simple = approximations(rational(margin), THRESHOLD_DIGITS)
        self.prover.ties = [Tie(formula(high), num(simple))]
        return [low, high]

    def calibrated(self, threshold: Term) -> Theorem | Unknown:
        """Whether the decision is Bayes's at every posterior, given a bound on the threshold."""

        def work() -> Theorem | None:
            above = holds(all_of(self.domain, compare(threshold, ">", self.chance)))
            point = next(
                PointSearch(self.domain, above, self.budget, self.parameters).grid(200), None
            )
            if point is None:
                proved = self._establish({"property": "calibrated", "verdict": "proved"}, FIRST_TRY)
                if proved or (point := find_point(above, self.budget, self.domain)) is None:
                    return proved
            value = rational(value_of(substitute(threshold, point)) or arb(0))
            p = simplest(self.chance.data, value - (value - self.chance.data) / fmpq(1000))
            return self._refuted("calibrated", point | {"p": num(p)})

        return self._guarded(work, "the search found neither a proof nor a counterexample")

    def margins(self, bounds: Sequence[str] = ()) -> list[tuple[str, Theorem | Unknown]]:
        """Conditions that cover every case, and the optimal margins under each.

        ``bounds`` are the decimals that enclose a threshold with no closed form.
        """
        cases: list[tuple[str, Survey, Regime]] = []

        def work() -> None:
            found = []
            for condition, cell in self.cells:
                for regime in cell.regimes([formula(text) for text in bounds]):
                    when = show(all_of(condition, regime.when))
                    for text in bounds:
                        when = when.replace(show(formula(text)), text)
                    found.append((when, cell, regime))
            cases.extend(found)

        failure = self._guarded(work, _NONE)
        if not cases:
            return [("True", failure)]
        return [(when, self._margins_in(when, cell, regime)) for when, cell, regime in cases]

    def _margins_in(self, when: str, cell: Survey, regime: Regime) -> Theorem | Unknown:
        def work() -> Theorem | None:
            findings = ({"when": when, **finding} for finding in cell.findings(regime))
            found = (self._establish(finding, 3 * FIRST_TRY) for finding in findings)
            return next(filter(None, found), None)

        return self._guarded(work, _NONE)


def _covers(threshold: Term, condition: Term, cell: Survey) -> bool:
    """Whether a formula seems to give the threshold in a cell as well."""
    if condition.data == ZERO:
        threshold = substitute(threshold, {condition.args[0].data: condition.args[1]})
    pairs = zip(cell.values(threshold), cell.values(cell.threshold), strict=True)
    return all(a is not None and b is not None and close(a, b) for a, b in pairs)
