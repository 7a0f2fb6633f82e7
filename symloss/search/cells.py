"""Decides a property of a loss cell by cell, and says where in its parameters' range it holds."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from symloss.kernel.certificate import Theorem
from symloss.kernel.context import Context, context
from symloss.kernel.findings import Holds, HoldsIff, Written
from symloss.kernel.proofs import Goal, Proof, Step
from symloss.kernel.statements import Statement, throughout
from symloss.kernel.terms import TRUE, Term, all_of, compare, substitute, var
from symloss.search.conditions import condition_for
from symloss.search.points.grid import PointSearch, Values
from symloss.search.prover import Prover, Tactic
from symloss.search.settings import settings_in
from symloss.search.study import FULL_TRY, Outcome, Study


class Cell(NamedTuple):
    """A part of the range, with the parameters that it ties to others and some of its points."""

    region: Context
    solved: Values
    points: list[Values]


class Partition(NamedTuple):
    """The factors at whose zeros a range was cut, and its cells: all of them, if ``complete``."""

    cuts: list[Term]
    cells: list[Cell]
    complete: bool


NO_PARTITION = Partition([], [], complete=False)


class LossStudy(Study, ABC):
    """The study of a loss of any kind. A subclass says where to cut, and how to decide one cell."""

    def __init__(
        self, statement: Statement, prover: Prover, domain: Term, parameters: tuple[str, ...]
    ) -> None:
        super().__init__(statement, prover, domain, parameters)
        self._partitions: dict[str, Partition] = {}
        self._labels: dict[tuple[object, ...], bool | None] = {}

    @abstractmethod
    def verdict(self, name: str) -> Outcome:
        """A proof that the property holds throughout the range, or a counterexample."""

    @abstractmethod
    def undefined_point(self) -> Values | None:
        """Parameters and an output at which the loss is undefined, if some are found."""

    @abstractmethod
    def _refute(self, name: str, settings: Iterable[Values], *, thorough: bool) -> Theorem | None:
        """A counterexample at one of the settings."""

    @abstractmethod
    def _has(self, name: str) -> Term:
        """The claim that the loss has the property."""

    @abstractmethod
    def _cut(self, goal: Goal, name: str, leaf: Tactic, cuts: list[Term]) -> Proof | None:
        """Prove a goal by ``leaf`` in each cell. The factors that were cut at go to ``cuts``."""

    @abstractmethod
    def _decide(self, cell: Cell, name: str) -> bool | None:
        """Whether the property holds in a cell, if that can be proved."""

    def region(self, name: str) -> Outcome:
        """The exact condition on the parameters under which a property holds."""

        def work() -> Theorem | None:
            # The first cell is an open one, and shows whether the rest is worth cutting up.
            first = self._first_cell(name)
            if first is not None and self._label(first, name) is None:
                return None
            if first is not None and not self._label(first, name) and (never := self._never(name)):
                return never
            partition, labelled = self._partition(name), []
            if not partition.complete:
                return None
            for cell in partition.cells:
                if (label := self._label(cell, name)) is None:
                    return None
                labelled += [(point, label) for point in cell.points]
            if not labelled or (condition := condition_for(partition.cuts, labelled)) is None:
                return None
            finding = HoldsIff(name, Written(condition))
            return self.establish(finding, 2 * FULL_TRY, self._solving_cells(name))

        return self.guarded(work, "the property was not decided on every part of the range")

    def _never(self, name: str) -> Theorem | None:
        """A proof without cells that the property holds nowhere, if a subclass finds that quick."""
        return None

    def _by_cells(self, name: str) -> Theorem | None:
        """A proof of the property in every cell, or a counterexample in the first that has none."""
        partition = self._partition(name) if self.parameters else NO_PARTITION
        for cell in partition.cells:
            if not self._label(cell, name):
                return self._refute(name, map(in_lowest_terms, cell.points[:4]), thorough=True)
        if not partition.complete:
            return None
        return self.establish(Holds(name), tactic=self._solving_cells(name))

    def _solving_cells(self, name: str) -> Tactic:
        return self._cellwise(name, self.prover.solve, [])

    def _cellwise(self, name: str, leaf: Tactic, cuts: list[Term]) -> Tactic:
        def in_range(goal: Goal) -> Proof | None:
            return self._cut(goal, name, leaf, cuts)

        return lambda goal: self.prover.under(goal, self.domain, in_range)

    def _partition(self, name: str) -> Partition:
        """The cells in which a property seems to be constant. Nothing is proved in them yet."""
        if name in self._partitions:
            return self._partitions[name]
        cuts: list[Term] = []
        cells: list[Cell] = []

        def leaf(goal: Goal) -> Proof | None:
            cells.append(self.sampled(goal.context, self.parameters))
            return Step(goal, "evident").close([])

        complete = self._visit(name, leaf, cuts)
        return self._partitions.setdefault(name, Partition(cuts, cells, complete))

    def _first_cell(self, name: str) -> Cell | None:
        """The first cell of the partition, if a subclass can find it without the others."""
        return None

    def _visit(self, name: str, leaf: Tactic, cuts: list[Term]) -> bool:
        """Call ``leaf`` in each cell, and say whether it was called in them all."""
        # This is evident. The loss tells the cells apart, and a mark makes it a new goal.
        anything = Term("or", (TRUE, self._has(name), Term("visit", (), object())))
        goal = Goal(context(), throughout(self.domain, anything))
        with self.budget.allowance(FULL_TRY):
            return bool(self._cellwise(name, leaf, cuts)(goal))
        return False

    def sampled(self, region: Context, names: Iterable[str]) -> Cell:
        """The cell of a context that the prover is in, with values for these names."""
        values = {name: self.prover.now(var(name)) for name in names}
        free = frozenset().union(*(value.names for value in values.values()))
        facts = all_of(*(compare(*fact) for fact in region.facts))
        simple = islice(PointSearch(facts, TRUE, self.budget, free).grid(100), 1)
        points = [
            {name: substitute(value, point) for name, value in values.items()}
            for point in (*simple, *settings_in(region, free, 12))
        ]
        return Cell(region, values, points)

    def _label(self, cell: Cell, name: str) -> bool | None:
        key = (name, cell.region, *cell.solved.values())
        if key not in self._labels:
            self._labels[key] = self._decide(cell, name) if cell.points else None
        return self._labels[key]


def in_lowest_terms(setting: Values) -> Values:
    return {name: context().normal(value) for name, value in setting.items()}
