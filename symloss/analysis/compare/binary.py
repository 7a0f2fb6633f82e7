"""``compare``: the entry point, and the steps that are particular to binary losses."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from symloss.analysis.claims import start_budget
from symloss.analysis.compare import matching
from symloss.analysis.compare.steps import Comparer
from symloss.analysis.domains import refuse_undefined
from symloss.analysis.examples import check_range
from symloss.formulas.derivatives import differentiate, without_zeros
from symloss.formulas.printing import show
from symloss.kernel.certificate import Theorem
from symloss.kernel.compare.findings import OptimaApart, SameOptimum, SamePosteriorMap, ThresholdOf
from symloss.kernel.compare.pairs import BinaryPair
from symloss.kernel.compare.statement import ComparisonStatement
from symloss.kernel.findings import Assignment, Optimum, OptimumAt, PosteriorMap, Threshold, Written
from symloss.kernel.terms import HALF, Term
from symloss.losses.loss import Loss
from symloss.numeric.evaluation import evaluate, mp
from symloss.numeric.risk import Landscape
from symloss.results.binary import posterior_text
from symloss.results.compare import Comparison
from symloss.search.binary.study import BinaryStudy
from symloss.search.claims import lack_of_example
from symloss.search.compare.prover import cut_between, unshared_minimisers
from symloss.search.study import Outcome

_OUTPUTS = {"q": (0.0731, 0.23, 0.4177, 0.61, 0.8913), "z": (-2.371, -0.83, 0.4177, 1.13, 2.693)}
_ANCHORS = {"q": ("1/2", "1/4", "7/8"), "z": ("0", "1/2", "-2", "3")}
_POSTERIORS = ("1/2", "1/5", "4/5", "1/10", "9/10", "2/5", "3/5", "1/100", "99/100")
_TAILS = tuple(f"{side}1e-{k}" for k in (3, 5, 7, 9, 13, 17) for side in ("", "1 - "))


class _Binary(Comparer[BinaryPair]):
    def slopes(self, pair: BinaryPair) -> matching.Slopes:
        sides = [
            [term if side.reading.slopes else differentiate(term, pair.output) for term in terms]
            for side, terms in zip(pair.sides, pair.partials, strict=True)
        ]
        outputs = [{pair.output: mp.mpf(x)} for x in _OUTPUTS[pair.output]]
        first, second = ([without_zeros(term) for term in side] for side in sides)
        return matching.Slopes(first, second, outputs)

    def anchors(self, pair: BinaryPair) -> Sequence[str]:
        return _ANCHORS[pair.output]

    def written(self, pair: BinaryPair, point: Mapping[str, Term]) -> str:
        return show(point.get(pair.output, HALF))

    def same_optimum(self, pair: BinaryPair, given: Assignment, likely: bool) -> Theorem | None:
        settings = matching.real_settings(pair.names, pair.domain, 1)
        if not likely and any(_gaps(pair, setting, ("1/5", "9/10")) for setting in settings):
            return None
        studies = [BinaryStudy(side, self.budget) for side in pair.sides]
        known = _theorems(study.closed_form() for study in studies)
        if len(known) == 2:
            a, b = (theorem.found_as(Optimum).formula for theorem in known)
            if theorem := self.prover.establish(SameOptimum((a, b), given=given), known):
                return theorem
        known = _theorems(study.posterior() for study in studies)
        if len(known) == 2:
            a, b = (theorem.found_as(PosteriorMap).formula for theorem in known)
            return self.prover.establish(SamePosteriorMap((a, b), given=given), known)
        return None

    def different(self, at: str | None) -> list[Theorem]:
        """A posterior at which the minimisers differ, and where each decision flips."""
        for pair, given in self.points():
            studies = [BinaryStudy(side, self.budget) for side in pair.sides]
            gaps = _gaps(pair, {}, _POSTERIORS) or _gaps(pair, {}, _TAILS)
            widest = sorted(gaps, key=lambda p: -round(gaps[p], 2))[:2] or ["1/5"]
            for p in [at, *widest] if at else widest:
                known = _theorems(study.optimum_at(p) for study in studies)
                if len(known) < 2:
                    continue
                a, b = (theorem.found_as(OptimumAt).bounds for theorem in known)
                if (cut := cut_between(pair, (a, b))) is not None:
                    finding = OptimaApart(Written(p), (a, b), cut, given=given)
                    if theorem := self.prover.establish(finding, known):
                        return [theorem, *self._thresholds(studies, given)]
        for pair, given in self.points():
            posteriors = [*filter(None, [at]), *_POSTERIORS, *_TAILS]
            for unshared in islice(unshared_minimisers(pair, posteriors, self.budget), 6):
                if theorem := self.prover.establish(replace(unshared, given=given)):
                    return [theorem]
        return []

    def _thresholds(self, studies: Sequence[BinaryStudy], given: Assignment) -> Iterator[Theorem]:
        for side, study in enumerate(studies):
            if isinstance(known := study.threshold(), Theorem):
                finding = ThresholdOf(side, known.found_as(Threshold).p, given=given)
                if theorem := self.prover.establish(finding, [known]):
                    yield theorem


def _theorems(outcomes: Iterable[Outcome]) -> list[Theorem]:
    return [outcome for outcome in outcomes if isinstance(outcome, Theorem)]


def _gaps(
    pair: BinaryPair, setting: Mapping[str, Any], posteriors: Sequence[str]
) -> dict[str, float]:
    """How far apart the minimisers seem to be, as probabilities, where they seem to differ."""
    gaps = {}
    with suppress(ArithmeticError):
        landscapes = [Landscape(side.reading, setting) for side in pair.sides]
        for p in posteriors:
            found = [(view, view.minimiser(evaluate(p))) for view in landscapes]
            shares = [
                mp.sigmoid(x) if view.output == "z" else x for view, x in found if x is not None
            ]
            if len(shares) == 2 and abs(shares[0] - shares[1]) > 1e-20:
                gaps[p] = float(abs(shares[0] - shares[1]))
    return gaps


def compare_losses(
    first: Loss,
    second: Loss,
    *,
    at: Any = None,
    timeout: float | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> Comparison:
    """Compare two losses, whose conditions have been shared between them."""
    budget = start_budget(timeout)
    statement = ComparisonStatement({"compare": [first.spec, second.spec]})
    check_range(statement, {**first.example, **second.example}, budget)
    if (lack := lack_of_example(statement, budget)) is not None:
        return Comparison((first, second), lack.reason, statement, None)
    if first.regression:
        from symloss.analysis.compare.regression import compare_regression

        return compare_regression(statement, (first, second), at, budget, progress)
    if first.classes is not None:
        from symloss.analysis.compare.classes import compare_classes

        return compare_classes(statement, (first, second), at, budget, progress)
    p = None if at is None else posterior_text(at)
    for loss, side in zip((first, second), statement.sides, strict=True):
        refuse_undefined(loss, BinaryStudy(side, budget), budget)
    return _Binary(statement, budget).run((first, second), p, progress)
