"""Decides the properties of a loss, and where in its parameters' range each holds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import Any, NamedTuple

from symloss.kernel.binary.shapes import Shape
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.certificate import Theorem
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, Proof, Step
from symloss.kernel.statements import throughout
from symloss.kernel.terms import (
    TRUE,
    Term,
    all_of,
    compare,
    holds,
    substitute,
    var,
)
from symloss.search.binary.counterexamples import counterexamples
from symloss.search.binary.prover import MAX_WITNESSES, settings_in
from symloss.search.binary.regions import describe, in_cells
from symloss.search.budget import Budget
from symloss.search.inquiry import FIRST_TRY, FULL_TRY, Inquiry, Outcome
from symloss.search.points.grid import PointSearch, Values
from symloss.search.points.numbers import spell
from symloss.search.prover import Tactic, is_ordinary


class Cell(NamedTuple):
    """A part of the range, with the parameters that it ties to others and some of its points."""

    region: Context
    solved: Values
    points: list[Values]


class Survey(NamedTuple):
    cuts: list[Term]
    cells: list[Cell]
    complete: bool


class Verdicts(Inquiry):
    def __init__(self, statement: LossStatement, budget: Budget) -> None:
        super().__init__(statement, budget)
        self._surveys: dict[str, Survey] = {}
        self._labels: dict[tuple[object, ...], bool | None] = {}
        self._unrefuted: set[tuple[Term, str, bool]] = set()
        self._refuting: list[Values] = []  # where one property fails, others are likely to

    def verdict(self, name: str) -> Outcome:
        proved = {"property": name, "verdict": "proved"}

        def work() -> Theorem | None:
            return (
                self._refute(name, (*self._settings[:3], *self._refuting), thorough=False)
                or self._establish(proved, FIRST_TRY // 16)
                or self._refute(name, self._extremes(), thorough=False)
                or self._establish(proved, FIRST_TRY // 4)
                or self._refute(name, self._in_cells(name), thorough=False)
                or self._refute(name, self._settings[:1], thorough=True)
                or self._establish(proved, FIRST_TRY // 2)
                or self._by_cells(name, proved)
                or self._refute(name, self._settings[1:], thorough=True)
                or self._establish(proved)
            )

        return self._guarded(work, "the search found neither a proof nor a counterexample")

    def _refute(self, name: str, settings: Iterable[Values], *, thorough: bool) -> Theorem | None:
        for setting in settings:
            loss = Shape(substitute(self.loss.term, setting))
            if (loss.term, name, thorough) in self._unrefuted:
                continue
            try:
                witnesses = counterexamples(loss, name, self.budget, thorough=thorough)
                for witness in islice(witnesses, MAX_WITNESSES if thorough else 2):
                    values = {key: spell(value) for key, value in (setting | witness).items()}
                    finding = {"property": name, "verdict": "refuted", "counterexample": values}
                    if theorem := self._establish(finding, FIRST_TRY):
                        if setting not in self._refuting:
                            self._refuting.append(setting)
                        return theorem
            except Rejected as error:
                self.prover.obstacle = str(error)
            self._unrefuted.add((loss.term, name, thorough))
        return None

    def _extremes(self) -> Iterator[Values]:
        """Simple settings toward each end of each parameter's range."""
        search = PointSearch(self.domain, holds(self.domain), self.budget, self.parameters)
        settings = list(search.grid(100))
        for name, pick in product(self.parameters, (min, max)) if settings else ():
            yield pick(settings, key=lambda setting: setting[name].data)

    def _solving_cells(self, name: str) -> Tactic:
        return self._cellwise(name, self.prover.solve, [])

    def _cellwise(self, name: str, leaf: Tactic, cuts: list[Term]) -> Tactic:
        def inside(goal: Goal) -> Proof | None:
            return in_cells(self.prover, goal, self.loss.term, name, leaf, cuts)

        return lambda goal: self.prover.under(goal, self.domain, inside)

    def _survey(self, name: str) -> Survey:
        """The cells in which a property seems to be constant. Nothing is proved in them yet."""
        if name in self._surveys:
            return self._surveys[name]
        cuts: list[Term] = []
        cells: list[Cell] = []

        def leaf(goal: Goal) -> Proof | None:
            cells.append(self._sampled(goal.context))
            return Step(goal, "evident").close([])

        anything = throughout(self.domain, Term("or", (TRUE, self.loss.says("has", data=name))))
        complete, known = False, set(self.prover.proved)
        try:
            with self.budget.allowance(FULL_TRY):
                complete = bool(self._cellwise(name, leaf, cuts)(Goal(context(), anything)))
        finally:  # an interrupted survey has to visit every cell again
            for goal in self.prover.proved.keys() - known:
                if not is_ordinary(goal.claim):
                    del self.prover.proved[goal]
        return self._surveys.setdefault(name, Survey(cuts, cells, complete))

    def _sampled(self, region: Context) -> Cell:
        values = {name: self.prover.now(var(name)) for name in self.parameters}
        free = frozenset().union(*(value.names for value in values.values()))
        facts = all_of(*(compare(*fact) for fact in region.facts))
        simple = islice(PointSearch(facts, TRUE, self.budget, free).grid(100), 1)
        points = [
            {name: substitute(value, point) for name, value in values.items()}
            for point in (*simple, *settings_in(region, free, 12))
        ]
        return Cell(region, values, points)

    def _in_cells(self, name: str) -> Iterator[Values]:
        """The simplest point of each cell, and then one that is well inside it."""
        cells = self._survey(name).cells if self.parameters else []
        for place in (0, 1):
            points = [cell.points[place] for cell in cells if len(cell.points) > place]
            for point in sorted(points, key=lambda point: len(repr(point)))[:6]:
                yield {key: context().normal(value) for key, value in point.items()}

    def _label(self, cell: Cell, name: str) -> bool | None:
        """Whether the property holds in a cell, if that can be proved."""
        key = (name, cell.region, *cell.solved.values())
        if key not in self._labels:
            self._labels[key] = self._decide(cell, name) if cell.points else None
        return self._labels[key]

    def _decide(self, cell: Cell, name: str) -> bool | None:
        try:
            example = Shape(substitute(self.loss.term, cell.points[:2][-1]))
            fails = any(islice(counterexamples(example, name, self.budget, thorough=False), 1))
        except Rejected:
            fails = False
        for steps, label in product((FIRST_TRY // 4, FULL_TRY // 2), (not fails, fails)):
            loss = Shape(substitute(self.loss.term, cell.solved))
            claim = loss.says("has" if label else "lacks", data=name)
            with self.budget.allowance(steps):
                if self.prover.solve(Goal(cell.region, claim)):
                    return label
        return None

    def _by_cells(self, name: str, proved: dict[str, Any]) -> Theorem | None:
        survey = self._survey(name) if self.parameters else Survey([], [], complete=False)
        doubtful = next((cell for cell in survey.cells if not self._label(cell, name)), None)
        if doubtful is not None:
            points = ({n: context().normal(v) for n, v in x.items()} for x in doubtful.points[:4])
            return self._refute(name, points, thorough=True)
        return (
            self._establish(proved, tactic=self._solving_cells(name)) if survey.complete else None
        )

    def region(self, name: str) -> Outcome:
        """The exact condition on the parameters under which a property holds."""

        def work() -> Theorem | None:
            survey, labelled = self._survey(name), []
            for cell in survey.cells:
                if not survey.complete or (label := self._label(cell, name)) is None:
                    return None
                labelled += [(point, label) for point in cell.points]
            if not labelled or (condition := describe(survey.cuts, labelled)) is None:
                return None
            finding = {"property": name, "holds_iff": condition}
            return self._establish(finding, 2 * FULL_TRY, self._solving_cells(name))

        return self._guarded(work, "the property was not decided on every part of the range")
