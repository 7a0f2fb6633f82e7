"""Tactics for claims about a loss of N classes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import combinations, islice
from typing import Any

from symloss.kernel.classes.model import OWN, Classes, entry
from symloss.kernel.classes.rewriting import addends, sum_of, with_body
from symloss.kernel.classes.sums import Summed
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import NIL, ONE, Term, substitute
from symloss.search.binary.exclusion import ONE_TRY
from symloss.search.binary.prover import LossProver
from symloss.search.budget import Budget
from symloss.search.classes import structure
from symloss.search.classes.recognising import recognise
from symloss.search.points.sampling import samples

Move = tuple[Any, ...]  # a rule's name and its arguments
_BY_VALUES = ("beats_truth", "over_chord", "outranked")


def as_sum(region: Context, loss: Classes) -> Classes:
    """The loss in vector form, if it numbers its classes and is recognised as a sum."""
    found = recognise(region, loss.term) if len(loss.bodies) > 1 else None
    if found is None:
        return loss
    *formulas, entries = found
    columns = [list(entries[k : k + loss.count]) for k in range(0, len(entries), loss.count)]
    return Classes(sum_of(loss, formulas[0], formulas[1], formulas[2], formulas[3], columns))


def distinct_classes(loss: Classes) -> int:
    """How many classes may need a proof of their own."""
    return 1 if loss.symmetric or loss.size.op != "num" else loss.count


def notable(loss: Classes) -> list[int]:
    """A few classes that stand for all."""
    if loss.symmetric or loss.size.op != "num":
        return [0]
    return list(dict.fromkeys([*range(min(loss.count, 4)), loss.count - 1]))


def flat_moves(chart: tuple[Term, Term] | None) -> list[Move]:
    """The ways to show that no posterior has a positive Hessian."""
    return [("nowhere_curved", *chart)] if chart else [("piecewise_linear",), ("scale_free",)]


def _partitions(region: Context, loss: Classes) -> Iterator[Move]:
    """Part the addends that are a sum in one and the same r from the others."""
    if len(loss.bodies) != 1:
        return
    groups = defaultdict(list)
    for index, part in enumerate(addends(loss.bodies[0])):
        with suppress(Rejected):
            groups[structure.chart(region, with_body(loss, part).term)].append(index)
    for chart, chosen in groups.items():
        if chart and len(groups) > 1:
            yield "add_losses", tuple(chosen)


def _own_parts(goal: Goal) -> Iterator[Term]:
    """Guesses at the part of a coupled loss that has the label's output alone."""
    yield NIL
    with suppress(Rejected):
        loss = Summed(goal, ONE, ONE)
        yield loss.form(substitute(loss.whole, dict.fromkeys(loss.bodies, ONE)))


class ClassProver(LossProver):
    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self._hints: dict[str, Move] = {}

    def solve_by(self, goal: Goal, hints: dict[str, Move]) -> Proof | None:
        """Prove a goal by the move that a numerical search found for each kind of claim."""
        self._hints = hints
        try:
            return self.solve(goal)
        finally:
            self._hints = {}

    def statement(self, goal: Goal) -> Proof | None:
        if goal.claim.args[0].op != "classes":
            return super().statement(goal)
        if not samples(goal.context) and (proof := self.absurd(goal)):
            return proof
        try:
            proof = self._first(goal, self._options(goal))
        except SignNeeded as error:
            return self.settle(goal, error.factor, self.solve)
        return proof or (self.open_up(goal, self.solve) if goal.claim.names else None)

    def _first(self, goal: Goal, moves: Iterable[Move]) -> Proof | None:
        for move in moves:
            with self.budget.allowance(
                3 * ONE_TRY + 100 * distinct_classes(Classes(goal.claim.args[0]))
            ):
                if proof := self.use(goal, *move):
                    return proof
        return None

    def _options(self, goal: Goal) -> Iterator[Move]:
        loss, kind = Classes(goal.claim.args[0]), goal.claim.op
        hint = self._hints.get(kind)
        numbered = len(loss.bodies) > 1 and (hint is None or hint[0] not in _BY_VALUES)
        if numbered and (found := recognise(goal.context, loss.term)):
            yield "written_as_sum", *found
        if hint is not None:
            yield hint
            return
        chart = structure.chart(goal.context, loss.term)
        if kind == "classes_have":
            yield from self._for_property(goal, loss, chart)
        elif kind == "classes_lack":
            yield from self._against_property(goal, loss, chart)
        elif kind == "enclosed":
            yield ("each_enclosed",)
        else:
            if goal.claim.args[1] in (entry("p", OWN), entry("q", OWN)):
                yield ("truthful",)
            if loss.independent:
                yield "term_by_term", 0
            elif chart and kind == "undone_by":
                yield "solve_for_posterior", *chart
            elif chart:
                yield from self._stationary(goal, chart)
            yield ("two_classes",)

    def _stationary(self, goal: Goal, chart: tuple[Term, Term]) -> Iterator[Move]:
        truthful = goal.claim.data in ("proper", "strictly_proper")
        with suppress(Rejected):
            for best in islice(structure.optima(Summed(goal, *chart)), 1 if truthful else 4):
                yield from (("common_slope", *chart, best, convex) for convex in (1, 0))

    def _for_property(
        self, goal: Goal, loss: Classes, chart: tuple[Term, Term] | None
    ) -> Iterator[Move]:
        name = goal.claim.data
        strict = Goal(goal.context, loss.says("classes_have", data="strictly_proper"))
        if name in ("proper", "calibrated") and strict in self.proved:
            yield ("truthful",)
        if name == "convex":
            yield ("convex_by_parts",)
            if chart:
                yield "convex_terms", *chart
            yield from (("term_by_term", 0), ("two_classes",))
            if not chart:
                yield from _partitions(goal.context, loss)
            yield ("convex_pivots",)
        elif loss.independent:
            yield "term_by_term", 0
            if name == "calibrated":
                yield "term_by_term", 1
            yield ("scale_free",)
        else:
            if chart and name == "calibrated":
                yield "swap_outputs", chart[0]
            elif chart:
                if name == "hessian_positive":
                    yield "steep_at_zero", *chart
                yield from self._stationary(goal, chart)
            elif name == "calibrated":
                yield from (("swap_coupled", alone) for alone in _own_parts(goal))
            else:
                yield from _partitions(goal.context, loss)
            yield from (("two_classes",), ("tangent_pivots",))
            if chart and name == "hessian_positive":
                yield from (("curved_in_scores", *chart), ("none_left_out", chart[0]))
        if name in ("proper", "calibrated"):
            yield ("truthful",)

    def _against_property(
        self, goal: Goal, loss: Classes, chart: tuple[Term, Term] | None
    ) -> Iterator[Move]:
        if chart and not loss.symmetric:
            yield from (("uneven", *chart, *pair) for pair in combinations(notable(loss), 2))
        if chart and goal.claim.data == "calibrated":
            yield "reverse_outputs", chart[0]
        if goal.claim.data == "hessian_positive":
            yield from flat_moves(chart)
        yield from (("lacks_on_a_line", index) for index in notable(loss))
