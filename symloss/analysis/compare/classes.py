"""The steps of a comparison that are particular to losses of N classes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

from symloss.analysis.classes.driver import read_posterior
from symloss.analysis.compare import matching
from symloss.analysis.compare.steps import Comparer
from symloss.analysis.domains import refuse_undefined
from symloss.formulas.derivatives import differentiate
from symloss.kernel.certificate import Theorem
from symloss.kernel.compare.findings import OptimaApart, PairFinding, SameOptimum, UnsharedMinimiser
from symloss.kernel.compare.pairs import ClassPair
from symloss.kernel.compare.statement import ComparisonStatement
from symloss.kernel.findings import Assignment, Optimum, OptimumAt, Written
from symloss.kernel.terms import HALF, Term, add
from symloss.losses.loss import Loss
from symloss.numeric.evaluation import compiled, evaluate
from symloss.results.classes import vector_text
from symloss.results.compare import Comparison
from symloss.search.budget import Budget
from symloss.search.classes.study import ClassStudy, show_vector
from symloss.search.compare.prover import cut_between
from symloss.search.study import Outcome

_ROUNDS = 8  # of a descent, each of which may double the odds of every class
_STEPS = tuple(map(Fraction, ("2", "9/8", "65/64", "4097/4096")))


def _shares(weights: Sequence[Fraction | int]) -> str:
    return f"[{', '.join(str(Fraction(weight) / sum(weights)) for weight in weights)}]"


def _spreads(count: int) -> list[list[int]]:
    """Weights for the classes: equal, then uneven in several ways."""
    falling = [*range(count, 0, -1)]
    return [[1] * count, [6, 3, *[1] * (count - 2)], falling[::-1], [x**3 for x in falling]]


class _Classes(Comparer[ClassPair]):
    def slopes(self, pair: ClassPair) -> matching.Slopes:
        first, second = (
            [differentiate(term, name) for term in terms for name in pair.coordinates[:2]]
            for terms in pair.partials
        )
        outputs = [
            {name: evaluate(x) for name, x in pair.point(Written(text))[0].items()}
            for text in self.anchors(pair)[1:]
        ]
        return matching.Slopes(first, second, outputs)

    def anchors(self, pair: ClassPair) -> Sequence[str]:
        return [_shares(weights) for weights in _spreads(len(pair.labels))]

    def written(self, pair: ClassPair, point: Mapping[str, Term]) -> str:
        values = [point.get(name, HALF) for name in pair.coordinates]
        return show_vector(
            x if pair.sides[0].loss.independent else x / add(*values) for x in values
        )

    def same_optimum(self, pair: ClassPair, given: Assignment, likely: bool) -> Theorem | None:
        known = []
        for side in pair.sides:
            if not isinstance(found := ClassStudy(side, self.budget).closed_form(), Theorem):
                return None
            known.append(found)
        a, b = (theorem.found_as(Optimum).formula for theorem in known)
        return self.prover.establish(SameOptimum((a, b), given=given), known)

    def different(self, at: str | None) -> list[Theorem]:
        for pair, given in self.points():
            studies = [ClassStudy(side, self.budget) for side in pair.sides]
            for p in map(Written, filter(None, [at, *self.anchors(pair)[1:]])):
                found = [study.optimum_in([x.term for x in p.entries]) for study in studies]
                known = [x for x in found if isinstance(x, Theorem)]
                for finding in _differences(pair, p, found):
                    if theorem := self.prover.establish(replace(finding, given=given), known):
                        return [theorem]
        return []


def _differences(pair: ClassPair, p: Written, outcomes: Sequence[Outcome]) -> Iterator[PairFinding]:
    """Ways to show that the minimisers differ, given what is known of each."""
    known = {
        side: x.found_as(OptimumAt) for side, x in enumerate(outcomes) if isinstance(x, Theorem)
    }
    if len(known) == 2:
        optima = known[0].bounds, known[1].bounds
        for index, label in enumerate(pair.labels):
            intervals = [(low.entries[index], high.entries[index]) for low, high in optima]
            if (cut := cut_between(pair, intervals)) is not None:
                yield OptimaApart(p, optima, cut, label)
        return
    for side, best in known.items():
        if best.is_exact and pair.scales[side] == "q":
            with suppress(ArithmeticError, ValueError):
                better = _descend(pair, pair.partials[1 - side], p, best.low)
                yield UnsharedMinimiser(p, side, best.low, Written(better))


def _descend(pair: ClassPair, partials: Sequence[Term], p: Written, start: Written) -> str:
    """Rational outputs with a lower risk than the start, found one class at a time."""
    independent = pair.sides[0].loss.independent
    risk = compiled(add(*(s.term * t for s, t in zip(p.entries, partials, strict=True))))

    def outputs(odds: Sequence[Fraction]) -> list[Fraction]:
        return [x / (1 + x if independent else sum(odds)) for x in odds]

    def height(odds: Sequence[Fraction]) -> Any:
        return risk(dict(zip(pair.coordinates, map(matching.real, outputs(odds)), strict=True)))

    shares = [Fraction(entry.text) for entry in start.entries]
    best = first = [x / (1 - x) if independent else x for x in shares]
    for step in _STEPS:
        for _, k, factor in product(range(_ROUNDS), range(len(first)), (step, 1 / step)):
            best = min(best, [*best[:k], best[k] * factor, *best[k + 1 :]], key=height)
        if best != first:
            break
    return f"[{', '.join(map(str, outputs(best)))}]"


def compare_classes(
    statement: ComparisonStatement,
    losses: Sequence[Loss],
    at: Any,
    budget: Budget,
    progress: Callable[[str], object],
) -> Comparison:
    studies = [ClassStudy(side, budget) for side in statement.sides]
    for loss, study in zip(losses, studies, strict=True):
        refuse_undefined(loss, study, budget)
    p = None if at is None else show_vector(read_posterior(vector_text(at), studies[0]))
    return _Classes(statement, budget).run(losses, p, progress)
