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
from symloss.kernel.cfm.findings import MoveFromTie, TieThreshold
from symloss.kernel.cfm.rules import within
from symloss.kernel.cfm.statement import ORDERS, CfmStatement, D, gain
from symloss.kernel.classes.model import rewrite
from symloss.kernel.findings import Fails, Holds, Written, assignment_of
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.rules import defined
from symloss.kernel.statements import formula
from symloss.kernel.terms import (
    NIL,
    ONE,
    TRUE,
    ZERO,
    Term,
    all_of,
    call,
    compare,
    holds,
    negate,
    num,
    substitute,
    var,
)
from symloss.search.binary.enclosures import optimum_at
from symloss.search.binary.inverses import tidy
from symloss.search.binary.landscape import close, value_of
from symloss.search.binary.shaping import shaped
from symloss.search.budget import Budget
from symloss.search.cfm.margins import MarginSearch, Regime, Tie
from symloss.search.cfm.prover import CfmProver
from symloss.search.claims import find_point
from symloss.search.points.grid import PointSearch, Values, confirmed
from symloss.search.points.numbers import approximations, rational, simplest
from symloss.search.settings import settings_in
from symloss.search.study import FIRST_TRY, NO_VERDICT, Outcome, Study

THRESHOLD_DIGITS = 12  # of one that has no closed form
_NONE = "the optimal margins were not established"


class CfmStudy(Study):
    statement: CfmStatement
    prover: CfmProver

    def __init__(self, statement: CfmStatement, budget: Budget) -> None:
        reading = statement.reading
        super().__init__(statement, CfmProver(budget), reading.domain, reading.parameters)
        self.sigma, self.chance = statement.sigma, statement.chance
        self._ties: Sequence[Tie] = ()  # those that gave the threshold, which calibration rests on

    def undefined_point(self) -> Values | None:
        """Parameters and a margin at which sigma is undefined, if some are found."""
        domain = all_of(self.domain, within(-ONE, D, ONE))
        return self._point_outside(defined(at(self.sigma, D)), domain)

    def optimum_at(self, text: str) -> Outcome:
        """The only optimal margin at one posterior, exactly or between two close decimals."""
        return optimum_at(self, self.prover, self.statement.loss, text)

    @cached_property
    def survey(self) -> MarginSearch:
        region, loss = self._in_open_cell(lambda cell: shaped(cell, self.statement.loss))
        facts = all_of(*(compare(*fact) for fact in region.facts))
        simple = [point for point in self.settings if confirmed(facts, point)]
        others = settings_in(region, frozenset(self.parameters), 3)
        return MarginSearch(self.sigma, region, loss, (simple + others)[:8] or [{}])

    @cached_property
    def cells(self) -> list[tuple[Term, MarginSearch]]:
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

    def _cell(self, name: str, relation: str, value: Term) -> tuple[Term, MarginSearch] | None:
        condition = compare(var(name), relation, value)
        inside = all_of(self.domain, condition)
        if next(PointSearch(inside, holds(inside), self.budget).grid(40), None) is None:
            return None
        spec = {**self.statement.spec, "where": [*self.statement.where, show(condition)]}
        return condition, CfmStudy(CfmStatement(spec), self.budget).survey

    def order(self, name: str) -> Outcome:
        """Whether sigma is non-decreasing, or strictly increasing."""
        left, right = var("left"), var("right")
        margins = all_of(self.domain, within(-ONE, left, ONE), within(-ONE, right, ONE))
        ordered = compare(at(self.sigma, left), ORDERS[name], at(self.sigma, right))
        fails = all_of(compare(left, "<", right), negate(ordered))

        def refuted(point: Values | None) -> Theorem | None:
            return None if point is None else self._refuted(name, point)

        def work() -> Theorem | None:
            search = PointSearch(margins, holds(fails), self.budget, self.parameters)
            proved = Holds(name)
            return (
                refuted(next(search.grid(60), None))
                or self.establish(proved, FIRST_TRY)
                or refuted(search.thorough())
                or self.establish(proved)
            )

        return self.guarded(work, NO_VERDICT)

    def _refuted(self, name: str, point: Values) -> Theorem | None:
        values = {key: show(value) for key, value in point.items()}
        return self.establish(Fails(assignment_of(values), name))

    def slope(self, move: str) -> Outcome:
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
            jump, slope = (Written(show(tidy(region, form))) for form in forms)
            return self.establish(MoveFromTie(move, jump, slope))

        return self.guarded(work, "no slope was found")

    def threshold(self) -> Outcome:
        """The largest posterior up to which equal outputs are optimal."""

        def work() -> Theorem | None:
            ties = self.survey.first_ties
            if not self.parameters and (enclosed := self._enclosed_threshold(ties)):
                finding, self._ties = enclosed
                return self.establish(
                    finding, tactic=self.prover.beating(self._ties, self.prover.solve)
                )
            self._ties = [tie for _, cell in self.cells for tie in cell.first_ties]
            cells = sorted(self.cells, key=lambda cell: cell[0].data == ZERO)
            whole = cells[0][1].threshold
            for condition, cell in cells[1:]:
                if not _covers(whole, condition, cell):
                    whole = call("where", condition, cell.threshold, whole)
            exact, tactic = Written(show(whole)), self.prover.beating(self._ties, self._by_cell)
            return self.establish(TieThreshold(exact, exact), tactic=tactic)

        return self.guarded(work, "no threshold was established")

    def _by_cell(self, goal: Goal) -> Proof | None:
        """Prove a finding whose last part is about the margins, one cell at a time."""
        prover, cut = self.prover, self.cells[0][0]

        def in_range(rest: Goal) -> Proof | None:
            split = cut.args and prover.split_at(rest, cut.args[0] - cut.args[1], prover.solve)
            return split or prover.solve(rest)

        last = partial(prover.under, domain=self.domain, then=in_range)
        return prover.close(prover.step(goal, "split"), prover.solve, prover.solve, last)

    def _enclosed_threshold(self, ties: Sequence[Tie]) -> tuple[TieThreshold, list[Tie]] | None:
        """Two close decimals and a margin that wins above them, if no closed form gives one."""
        dips = self.survey.numerical_ties()
        p, margin = min(dips, key=lambda dip: dip[0].mid(), default=(arb(1), arb(1)))
        known = (value_of(tie.p) for tie in ties)
        if not p < 1 or any(value is not None and not value - p > 1e-50 for value in known):
            return None
        whole = int((rational(p) * 10**THRESHOLD_DIGITS).floor())
        low, high = (Written(f"0.{n:0{THRESHOLD_DIGITS}}") for n in (whole - 1, whole + 2))
        *_, simple = approximations(rational(margin), THRESHOLD_DIGITS)
        return TieThreshold(low, high), [Tie(high.term, num(simple))]

    def calibrated(self, threshold: Term) -> Outcome:
        """Whether the decision is Bayes's at every posterior, given a bound on the threshold."""

        def work() -> Theorem | None:
            above = holds(all_of(self.domain, compare(threshold, ">", self.chance)))
            point = next(
                PointSearch(self.domain, above, self.budget, self.parameters).grid(200), None
            )
            if point is None:
                tactic = self.prover.beating(self._ties, self.prover.solve)
                proved = self.establish(Holds("calibrated"), FIRST_TRY, tactic)
                if proved or (point := find_point(above, self.budget, self.domain)) is None:
                    return proved
            value = rational(value_of(substitute(threshold, point)) or arb(0))
            p = simplest(self.chance.data, value - (value - self.chance.data) / fmpq(1000))
            return self._refuted("calibrated", point | {"p": num(p)})

        return self.guarded(work, NO_VERDICT)

    def margins(self, bounds: Sequence[str] = ()) -> list[tuple[str, Outcome]]:
        """Conditions that cover every case, and the optimal margins under each.

        ``bounds`` are the decimals that enclose a threshold with no closed form.
        """
        decimals = {formula(text): var(text) for text in bounds}  # so that they show as decimals
        cases: list[tuple[str, MarginSearch, Regime]] = []

        def work() -> None:
            found = []
            for condition, cell in self.cells:
                for regime in cell.regimes(list(decimals)):
                    when = rewrite(all_of(condition, regime.when), decimals.get)
                    found.append((show(when), cell, regime))
            cases.extend(found)

        failure = self.guarded(work, _NONE)
        if not cases:
            return [("True", failure)]
        return [(when, self._margins_in(when, cell, regime)) for when, cell, regime in cases]

    def _margins_in(self, when: str, cell: MarginSearch, regime: Regime) -> Outcome:
        def work() -> Theorem | None:
            findings = cell.findings(Written(when), regime)
            found = (self.establish(finding, 3 * FIRST_TRY) for finding in findings)
            return next(filter(None, found), None)

        return self.guarded(work, _NONE)


def _covers(threshold: Term, condition: Term, cell: MarginSearch) -> bool:
    """Whether a formula seems to give the threshold in a cell as well."""
    if condition.data == ZERO:
        threshold = substitute(threshold, {condition.args[0].data: condition.args[1]})
    pairs = zip(cell.values(threshold), cell.values(cell.threshold), strict=True)
    return all(a is not None and b is not None and close(a, b) for a, b in pairs)
