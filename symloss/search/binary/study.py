"""Everything that the search can establish about one binary loss: its verdicts and its formulas."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice, product

from flint import arb, fmpq

from symloss.formulas.printing import show
from symloss.kernel.binary.shapes import Shape
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.caching import cached_property
from symloss.kernel.certificate import Theorem
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import (
    Fails,
    Holds,
    HoldsIff,
    Optimum,
    PosteriorMap,
    Threshold,
    Written,
    assignment_of,
)
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.rules import defined
from symloss.kernel.terms import HALF, NEG, POS, Term, all_of, holds, num, substitute, var
from symloss.search.binary import formulas as optimum
from symloss.search.binary.counterexamples import counterexamples
from symloss.search.binary.enclosures import optimum_at
from symloss.search.binary.evidence import Evidence
from symloss.search.binary.inverses import tidy
from symloss.search.binary.landscape import Best, RiskCurve, value_of
from symloss.search.binary.prover import LONG_LINK, MAX_WITNESSES, LossProver
from symloss.search.binary.regions import in_cells
from symloss.search.binary.shaping import pieces, shaped
from symloss.search.budget import Budget
from symloss.search.cells import Cell, LossStudy, in_lowest_terms
from symloss.search.points.grid import PointSearch, Values
from symloss.search.points.numbers import rational, sign_of, spell
from symloss.search.prover import Tactic, size
from symloss.search.settings import settings_in
from symloss.search.study import FIRST_TRY, FULL_TRY, NO_VERDICT, Outcome

_MANY_PARAMETERS = 3
_MAX_VIEWS = 8  # of cells in which a formula is tried with numbers
_TEST_POSTERIORS = [fmpq(text) for text in ("3/10", "17/20", "1/1000", "999/1000", "1/2")]


class _Reached(Exception):
    """Ends a visit at its first cell."""


class BinaryStudy(LossStudy):
    """A ``prover`` may be shared with another study, whose proofs are then reused."""

    statement: LossStatement
    prover: LossProver

    def __init__(
        self, statement: LossStatement, budget: Budget, prover: LossProver | None = None
    ) -> None:
        reading = statement.reading
        super().__init__(
            statement, prover or LossProver(budget), reading.domain, reading.parameters
        )
        self.loss = statement.loss
        self._unrefuted: set[tuple[Term, str, bool]] = set()
        self._refuting: list[Values] = []  # where one property fails, others are likely to
        self._refuted: set[str] = set()
        self._views: dict[Term, Evidence] = {}
        # The posteriors that a map has got wrong. No range that holds one need be tried again.
        self._misses: dict[Term, list[tuple[Values, Evidence, arb]]] = defaultdict(list)

    def undefined_point(self) -> Values | None:
        reading = self.statement.reading
        domain = all_of(self.domain, self.loss.inside(var(reading.output)))
        return self._point_outside(all_of(defined(reading.one), defined(reading.zero)), domain)

    def verdict(self, name: str) -> Outcome:
        proved = Holds(name)

        def work() -> Theorem | None:
            return (
                self._refute(name, (*self.settings[:3], *self._refuting), thorough=False)
                or self._refute(name, self._unlike_the_simplest(), thorough=False)
                or self.establish(proved, FIRST_TRY // 6)
                or self._refute(name, self._extremes(), thorough=False)
                or self.establish(proved, FIRST_TRY // 4)
                or self._refute(name, self._in_cells(name), thorough=False)
                or self._refute(name, self.settings[:1], thorough=True)
                or self.establish(proved, FIRST_TRY // 2)
                or self._by_cells(name)
                or self._refute(name, self.settings[1:], thorough=True)
                or self.establish(proved)
            )

        return self.guarded(work, NO_VERDICT)

    def _refute(self, name: str, settings: Iterable[Values], *, thorough: bool) -> Theorem | None:
        for setting in settings:
            loss = Shape(substitute(self.loss.term, setting))
            if (loss.term, name, thorough) in self._unrefuted:
                continue
            try:
                witnesses = counterexamples(loss, name, self.budget, thorough=thorough)
                for witness in islice(witnesses, MAX_WITNESSES if thorough else 2):
                    values = {key: spell(value) for key, value in (setting | witness).items()}
                    finding = Fails(assignment_of(values), name)
                    if theorem := self.establish(finding, FIRST_TRY):
                        self._refuted.add(name)
                        if setting not in self._refuting:
                            self._refuting.append(setting)
                        return theorem
            except Rejected as error:
                self.prover.obstacle = str(error)
            self._unrefuted.add((loss.term, name, thorough))
        return None

    @cached_property
    def _grid(self) -> list[Values]:
        """Many settings, the simplest first."""
        search = PointSearch(self.domain, holds(self.domain), self.budget, self.parameters)
        return list(search.grid(100))

    def _unlike_the_simplest(self) -> Iterator[Values]:
        """A setting that shares no value with the first, where one parameter may idle another."""
        if len(self.parameters) < 2:
            return
        for setting in self._grid:
            if all(setting[name] is not self._grid[0][name] for name in self.parameters):
                yield setting
                return

    def _extremes(self) -> Iterator[Values]:
        """Simple settings toward each end of each parameter's range."""
        if not self._grid:
            return
        for name, pick in product(self.parameters, (min, max)):
            yield pick(self._grid, key=lambda setting: setting[name].data)

    def _in_cells(self, name: str) -> Iterator[Values]:
        """The simplest point of each cell, and then one that is well inside it."""
        cells = self._partition(name).cells if self.parameters else []
        for place in (0, 1):
            points = [cell.points[place] for cell in cells if len(cell.points) > place]
            yield from map(in_lowest_terms, sorted(points, key=lambda point: len(repr(point)))[:6])

    def _has(self, name: str) -> Term:
        return self.loss.says("has", data=name)

    def _cut(self, goal: Goal, name: str, leaf: Tactic, cuts: list[Term]) -> Proof | None:
        return in_cells(self.prover, goal, self.loss.term, name, leaf, cuts)

    def _decide(self, cell: Cell, name: str) -> bool | None:
        try:
            example = Shape(substitute(self.loss.term, cell.points[:2][-1]))
            fails = any(islice(counterexamples(example, name, self.budget, thorough=False), 1))
        except Rejected:
            fails = False
        efforts = (FIRST_TRY // 8,) if self._is_unwieldy else (FIRST_TRY // 3, FULL_TRY // 2)
        for steps, label in product(efforts, (not fails, fails)):
            loss = Shape(substitute(self.loss.term, cell.solved))
            claim = loss.says("has" if label else "lacks", data=name)
            with self.budget.allowance(steps):
                if self.prover.solve(Goal(cell.region, claim)):
                    return label
        return None

    @cached_property
    def _is_unwieldy(self) -> bool:
        """Whether there are so many cells, and such slow steps, that only easy ones are tried."""
        if len(self.parameters) < _MANY_PARAMETERS:
            return False
        links = (piece.link for piece in pieces(*self.typical()))
        return any(link is not None and size(link) >= LONG_LINK for link in links)

    def _first_cell(self, name: str) -> Cell | None:
        cells: list[Cell] = []

        def leaf(goal: Goal) -> Proof | None:
            cells.append(self.sampled(goal.context, self.parameters))
            raise _Reached

        if name not in self._partitions:
            with suppress(_Reached):
                self._visit(name, leaf, [])
        return cells[0] if cells else None

    def _never(self, name: str) -> Theorem | None:
        if not self._is_unwieldy:
            return None
        return self.establish(HoldsIff(name, Written("False")), FIRST_TRY // 16)

    def typical(self) -> tuple[Context, Shape]:
        """An open cell of the range, with the loss's shape in it."""
        return self._in_open_cell(lambda region: shaped(region, self.loss))

    def optimum_at(self, text: str) -> Outcome:
        """The only minimiser at one posterior, exactly or between two close decimals."""
        return optimum_at(self, self.prover, self.loss, text)

    def _evidence(self) -> Iterator[tuple[Values, Evidence]]:
        """Some settings, each with its numerical view.

        They are the latest at which a property failed, the simplest, and one from further away.
        If the optimum does not always rise with p, each way in which it behaves has one too.
        """
        settings = [*self._refuting[:-3:-1], *self.settings[:3], *self.settings[3:][-1:]]
        yield from self._viewed(settings)
        if "rank_preserving" in self._refuted and 0 < len(self.parameters) < _MANY_PARAMETERS:
            cells = [cell for cell in self._partition("rank_preserving").cells if cell.points]
            yield from self._viewed(cell.points[:2][-1] for cell in cells[:_MAX_VIEWS])

    def _viewed(self, settings: Iterable[Values]) -> Iterator[tuple[Values, Evidence]]:
        losses = {substitute(self.loss.term, setting): setting for setting in settings}
        for term, setting in losses.items():
            if term not in self._views:
                loss = shaped(context(), Shape(term))
                self._views[term] = Evidence(context(), loss, [{}], self.budget, thorough=False)
            yield setting, self._views[term]

    def _minimisers(self) -> Iterator[tuple[Values, list[Best]]]:
        """Numerical minimisers at some settings and posteriors."""
        for setting, evidence in self._evidence():
            usual = filter(evidence.allows, map(num, _TEST_POSTERIORS))
            for p in (*usual, *evidence.special):
                yield setting | {"p": p}, evidence.minimisers(p)[0]

    def closed_form(self, proposals: Iterable[Term] = ()) -> Outcome:
        """A formula for the only minimiser, at every posterior."""

        def fits(proposal: Term) -> bool:
            return all(
                len(row) == 1 and _agree(substitute(proposal, values), row[0].x)
                for values, row in self._minimisers()
            )

        def work() -> Theorem | None:
            if any(len(row) != 1 for _, row in self._minimisers()):
                self.prover.obstacle = "numerically, the minimiser is not always unique"
                return None
            for proposal in islice(filter(fits, self._optima(proposals)), 4):
                finding = Optimum(Written(show(proposal)))
                tactic = partial(self.prover.solve_with, rivals=[proposal])
                if theorem := self.establish(finding, 2 * FIRST_TRY, tactic):
                    return theorem
            return None

        return self.guarded(work, "no closed form was found")

    def _optima(self, proposals: Iterable[Term]) -> Iterator[Term]:
        yield from proposals
        yield from optimum.optima(*self.typical())

    def posterior(self, proposals: Iterable[Term] = ()) -> Outcome:
        """The map from the optimum back to the posterior, on as wide an interval as is found."""

        def work() -> Theorem | None:
            offered = list(proposals)
            maps = (m for m in optimum.posterior_maps(*self.typical()) if self._undoes(*m))
            for link, low, high in islice(maps, 1 if self._is_unwieldy else 3):
                on = Written(show(low)), Written(show(high))
                tidier = (m for m in offered if link.op != "where" and self._undoes(m, low, high))
                for choice in dict.fromkeys([*islice(tidier, 1), link]):
                    finding = PosteriorMap(Written(show(choice)), on)
                    if theorem := self.establish(finding, FIRST_TRY):
                        return theorem
            return None

        return self.guarded(work, "no map from the output back to the posterior was found")

    def _undoes(self, link: Term, low: Term, high: Term) -> bool:
        """Whether a map seems to take each minimiser to its posterior, between two posteriors."""
        for setting, evidence, p in self._misses[link]:
            first, last = (evidence.values(substitute(end, setting))[0] for end in (low, high))
            if first < p < last:
                return False
        failed = [(setting, evidence) for setting, evidence, _ in self._misses[link][-1:]]
        for setting, evidence in chain(failed, self._evidence()):
            first, last = (evidence.values(substitute(end, setting))[0] for end in (low, high))
            if not first < last:
                return False
            special = [evidence.values(p)[0] for p in evidence.special]
            tests = [first + (last - first) * share for share in _TEST_POSTERIORS]
            beside = [first * fmpq(101, 100), 1 - (1 - last) * fmpq(101, 100)]
            tests += [p for p in (*special, *beside) if first < p < last]
            self.budget.spend(len(tests))
            own = substitute(link, setting)
            for p in tests:
                if not _recovers(own, evidence.views[0], p):
                    self._misses[link].append((setting, evidence, p))
                    return False
        return True

    def threshold(self) -> Outcome:
        """The posterior at which the minimiser crosses the centre."""

        def work() -> Theorem | None:
            for p in filter(self._flips, self._thresholds()):
                finding = Threshold(Written(show(p)))
                tactics: list[Tactic] = [self._by_shapes]
                if self.parameters:
                    tactics.append(self._solving_cells("calibrated"))
                for tactic in tactics:
                    if theorem := self.establish(finding, FIRST_TRY // 3, tactic):
                        return theorem
            return None

        return self.guarded(work, "no single posterior was found at which the decision flips")

    def _by_shapes(self, goal: Goal) -> Proof | None:
        """Take the cases of the parameters first, as a verdict does, so that its proofs serve."""

        def in_range(premise: Goal) -> Proof | None:
            return in_cells(self.prover, premise, self.loss.term, None, self.prover.solve, [])

        return self.prover.under(goal, self.domain, in_range)

    def _thresholds(self) -> Iterator[Term]:
        yield HALF
        region, loss = self.typical()
        settings = settings_in(region, loss.term.names, 2)
        critical = Evidence(region, loss, settings, self.budget, thorough=False).critical
        yield from (tidy(region, p) for p in critical if p is not HALF)

    def _flips(self, threshold: Term) -> bool:
        for setting, evidence in self._evidence():
            p, centre = substitute(threshold, setting), evidence.values(self.loss.centre)[0]
            for side, end in ((NEG, 0), (POS, 1)):
                if not 0 < evidence.values(p)[0] < 1:
                    return False
                (row,) = evidence.minimisers(p + (end - p) / 10**50)
                if not row or any(sign_of(best.x - centre) != side for best in row):
                    return False
        return True


def _recovers(link: Term, view: RiskCurve, p: arb) -> bool:
    row, ends = view.minimisers(p), (0, len(view.knots) - 1)
    if not row or any(best.knot in ends for best in row):
        return False
    outputs = (view.loss.knots[b.knot] if b.knot else num(rational(b.x)) for b in row)
    for x, best in zip(outputs, row, strict=True):
        is_blurred = view.loss.output == "q" and 1 - best.x < 1e-40  # 1 - q has too few digits
        if not is_blurred and not _agree(substitute(link, {view.loss.output: x}), p):
            return False
    return True


def _agree(constant: Term, expected: arb) -> bool:
    value = value_of(constant)
    if value is None:
        try:
            value = value_of(context().normal(constant))
        except Rejected:
            return False
    if value is None or not expected.is_finite():
        return value is not None and bool(value == expected)
    return bool(abs(value - expected) <= 1e-48 * (1e-60 + abs(expected)))
