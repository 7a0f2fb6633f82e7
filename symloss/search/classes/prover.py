"""Tactics for claims about a loss of N classes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations, islice
from typing import Any

from symloss.kernel.classes.decisions import (
    normalised_part,
    posterior_of_scores,
    tie_premises,
    vote_premises,
)
from symloss.kernel.classes.lists import for_label
from symloss.kernel.classes.model import OWN, Classes, entry
from symloss.kernel.classes.rewriting import addends, sum_of, with_body
from symloss.kernel.classes.stationary import unclamped
from symloss.kernel.classes.sums import P, Summed
from symloss.kernel.classes.variants import in_probabilities
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import HALF, INFINITY, NIL, ONE, Term, num, substitute
from symloss.search.binary.exclusion import ONE_TRY
from symloss.search.binary.prover import LossProver
from symloss.search.budget import Budget
from symloss.search.classes import kinked, structure
from symloss.search.classes.lists import has_long_list
from symloss.search.classes.recognising import recognise
from symloss.search.points.sampling import samples

Move = tuple[Any, ...]  # a rule's name and its arguments
IN_Q = "in q"  # a hint that the move for an enclosure is for the loss as a formula in q
_GLANCE = 600  # steps
# Moves that work on the loss as it is written, with no need to recognise a sum in it.
_BY_VALUES = (
    "beats_truth", "over_chord", "outranked", "left_out", "softmax_between",
    "convex_minimum", "convex_ridge", "convex_corner", "lowest_box", "lowest_terms",
)  # fmt: skip
_FOR_ANY_ENTRIES = ("classes_have", "sole_optimum", "undone_by", "undone_within", "constant_total")


def as_sum(region: Context, loss: Classes) -> Classes:
    """The loss in vector form, if it numbers its classes and is recognised as a sum."""
    if loss.output == "q" and (plain := kinked.clamped(loss)):
        return plain
    found = recognise(region, loss.term) if len(loss.bodies) > 1 else None
    if found is None:
        return loss
    *formulas, entries = found
    columns = [list(entries[k : k + loss.count]) for k in range(0, len(entries), loss.count)]
    return Classes(sum_of(loss, formulas[0], formulas[1], formulas[2], formulas[3], columns))


def normalised_addend(loss: Classes) -> int | None:
    """Which addend of a loss in q is a multiple of f(q[y])/sum(f(q)), if one is."""
    for index in range(len(addends(loss.bodies[0]))):
        with suppress(Rejected):
            normalised_part(loss, index)
            return index
    return None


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


def _for_scores(goal: Goal, loss: Classes) -> Iterator[Move]:
    """Moves for a convex loss of scores that treats its classes alike."""
    if loss.output != "z" or not loss.symmetric:
        return
    if goal.claim.data == "calibrated":
        yield "swap_pieces", -1 / (2 * loss.size), INFINITY, 0
        yield from (("parts_ties", x) for x in kinked.signs_for(partial(tie_premises, goal)))
        yield "swap_penalised", *_where_ties_win(loss)
    elif goal.claim.data == "hessian_positive":
        yield from (("curved_addend", k) for k in range(len(addends(loss.bodies[0]))))


def _where_ties_win(loss: Classes) -> tuple[Term, Term]:
    """Bounds on two largest probabilities that are equal, with a little room."""
    return 1 / (loss.size + 1), HALF + num(1) / 1000


def _by_swapping(loss: Classes) -> Iterator[Move]:
    """Moves for a sum that favours the label only weakly, or only where that matters."""
    middle = _where_ties_win(loss)
    if loss.softmax:
        yield ("on_the_simplex",)
        return
    yield from (("swap_pieces", *middle, capped) for capped in (0, 1))
    yield from (("swap_normalised", k, *middle) for k in range(len(addends(loss.bodies[0]))))


def _growing(goal: Goal, loss: Classes) -> Iterator[Move]:
    for floor in (NIL, -loss.size, num(-(10**6))):
        yield from (("rises_on_rays", floor, num(step)) for step in (1, 100))


def _outvoting(goal: Goal, loss: Classes) -> Iterator[Move]:
    """A hinge has the slope 1, or 1/N if it is averaged over the classes."""
    for scale in (num(2), 2 / loss.size, 2 / (loss.size - 1)):
        for signs in kinked.signs_for(partial(vote_premises, goal, scale)):
            yield "outvoted", scale, signs


def _without_clamps(goal: Goal, loss: Classes) -> Iterator[Move]:
    with suppress(Rejected):
        plain = unclamped(goal.context, loss, *goal.claim.args[-2:])
        chart = structure.chart(goal.context, plain.term)
        if chart and goal.claim.op == "undone_within":
            yield "between_kinks", *chart
        elif chart:
            terms = Summed(structure.about(goal.context, plain), ONE, ONE)
            yield "priced_terms", terms.form(substitute(terms.term(1), {"q": P}))


def _totals(goal: Goal, loss: Classes) -> Iterator[Move]:
    yield from (("total_by_sums",), ("total_by_terms",), ("total_written_out",))


_OTHER_CLAIMS = {
    "classes_grow": _growing,
    "bayes_above": _outvoting,
    "undone_within": _without_clamps,
    "proper_within": _without_clamps,
    "constant_total": _totals,
}


class ClassProver(LossProver):
    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self._hints: dict[str, Move] = {}
        self._not_convex: set[Goal] = set()  # as far as a glance shows

    def solve_by(self, goal: Goal, hints: dict[str, Move]) -> Proof | None:
        """Prove a goal by the move that a numerical search found for each kind of claim."""
        self._hints = hints
        try:
            return self.solve(goal)
        finally:
            self._hints = {}

    def is_convex(self, loss: Classes) -> bool:
        """Whether a loss with no free parameter is proved convex, with little effort."""
        goal = Goal(context(), loss.says("classes_have", data="convex"))
        if goal not in self.proved and goal not in self._not_convex:
            with self.budget.allowance(_GLANCE):
                self.solve_by(goal, {})
            self._not_convex.add(goal)
        return goal in self.proved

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
        if hint is not None and hint[0] == "over_chord" and has_long_list(loss.term):
            plainer = for_label(loss, int(goal.claim.args[-1].data.p))
            if plainer.term is not loss.term:
                yield ("entries_of_label",)
        if kind in _FOR_ANY_ENTRIES and has_long_list(loss.term):
            yield ("any_entries",)
            return
        if self._needs_probabilities(goal, loss):
            yield ("on_the_simplex",)
            return
        numbered = len(loss.bodies) > 1 and (hint is None or hint[0] not in _BY_VALUES)
        if numbered and (found := recognise(goal.context, loss.term)):
            yield "written_as_sum", *found
        if kind == "enclosed" and (index := normalised_addend(loss)) is not None:
            yield "normalised_corner", index
        if hint is not None:
            yield hint
            return
        if kind in _OTHER_CLAIMS:
            yield from _OTHER_CLAIMS[kind](goal, loss)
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
                for signs in kinked.signs_for(partial(posterior_of_scores, goal)):
                    yield "solve_scores", signs
            elif chart and kind == "undone_by":
                yield "solve_for_posterior", *chart
            elif chart:
                yield from self._stationary(goal, chart)
            else:
                yield from (("level_scores",), ("solve_coupled",))
            yield ("two_classes",)

    def _needs_probabilities(self, goal: Goal, loss: Classes) -> bool:
        kind, name = goal.claim.op, goal.claim.data
        if loss.independent or in_probabilities(loss.term) is loss.term:
            return False
        if kind in self._hints:
            return kind == "enclosed" and IN_Q in self._hints
        if kind == "undone_within":
            return True
        is_about_z = kind in ("classes_grow", "bayes_above") or (loss.softmax and name == "convex")
        return not is_about_z and kinked.clamped(loss) is not None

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
            yield from _for_scores(goal, loss)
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
            if not chart:
                yield from _for_scores(goal, loss)
            if name == "hessian_positive" and not chart and loss.symmetric:
                parts = [NIL] if loss.softmax else list(_own_parts(goal))[1:]
                yield from (("definite_pivots", alone) for alone in parts)
            if name == "calibrated" and loss.symmetric:
                yield from _by_swapping(loss)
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
