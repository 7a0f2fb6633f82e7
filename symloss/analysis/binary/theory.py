"""Adds to an analysis what papers tabulate: ``analyze --all``."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from symloss.analysis.binary.cross_check import BinaryChecker
from symloss.analysis.claims import start_budget
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.certificate import Theorem
from symloss.kernel.findings import Fails, Optimum, PosteriorMap
from symloss.losses.properties import decided_for
from symloss.results.base import found_in
from symloss.results.binary import Analysis
from symloss.results.loss_theory import QUANTITIES, LossTheory
from symloss.results.verdict import Verdict
from symloss.search.binary.study import BinaryStudy
from symloss.search.binary.theory import TheoryStudy
from symloss.search.budget import Unknown
from symloss.search.study import Outcome

_NOISE = "noise_tolerant"
_ONLY_FIRST_ORDER = Unknown("the effective loss has the slopes of the batch's, but not its values")
_NO_MAP = Unknown("it is for a loss with a posterior map")


def with_theory(analysis: Analysis, timeout: float | None) -> Analysis:
    """The analysis with its theory, which is looked for within a new timeout."""
    statement = analysis._statement
    assert isinstance(statement, LossStatement)
    return add_theory(analysis, BinaryStudy(statement, start_budget(timeout)), lambda step: None)


def add_theory(
    analysis: Analysis, study: BinaryStudy, progress: Callable[[str], object]
) -> Analysis:
    """The same, within the budget of a study that may already have some of the proofs."""
    if "convex" not in decided_for(analysis.loss):  # as for Dice
        outcomes = dict.fromkeys(QUANTITIES, _ONLY_FIRST_ORDER)
        tolerance = Verdict(reason=_ONLY_FIRST_ORDER.reason, applicable=False)
        properties = {**analysis.properties, _NOISE: tolerance}
        return replace(
            analysis,
            properties=properties,
            _theory=LossTheory(outcomes, tolerance, analysis.loss.symbols),
        )
    progress("finding the minimal risk and the regret bound")
    optimum = found_in(analysis._formulas["optimum"], Optimum)
    posterior = found_in(analysis._formulas["posterior"], PosteriorMap)
    theory = TheoryStudy(study, [] if optimum is None else [optimum.formula.term])
    verdict = cache(study.verdict)

    def where_tolerant() -> Outcome:
        is_refuted = study.parameters and found_in(verdict(_NOISE), Fails)
        return study.region(_NOISE) if is_refuted else Unknown("the property is not refuted")

    questions: dict[str, Callable[[], Outcome]] = {
        _NOISE: partial(verdict, _NOISE),
        "minimal_risk": theory.minimal_risk,
        "region": where_tolerant,
        "regret_bound": theory.regret_bound,
        "weight": theory.weight if posterior else lambda: _NO_MAP,
        "strongly_proper": theory.strongly_proper if posterior else lambda: _NO_MAP,
    }
    with study.budget.keeping_some_time():
        answers = study.in_rounds(questions)
        substitutes: dict[str, Callable[[], Outcome]] = {}
        if posterior and isinstance(answers["minimal_risk"], Unknown):
            substitutes["minimal_risk_by_output"] = partial(
                theory.minimal_risk_by_output, posterior
            )
        if posterior and isinstance(answers["regret_bound"], Unknown):
            substitutes["regret_at_least"] = theory.regret_at_least
        answers |= study.in_rounds(substitutes)
    noise, region = answers.pop(_NOISE), answers.pop("region")

    checker = BinaryChecker(analysis.loss.reading, study.settings, study.budget)
    findings = [x.found for x in (noise, *answers.values()) if isinstance(x, Theorem)]
    cross_check = checker.check_further(analysis.cross_check, findings)
    if isinstance(noise, Unknown):
        tolerance = Verdict(reason=noise.reason, evidence=checker.evidence(_NOISE))
    else:
        tolerance = Verdict(noise, region=region if isinstance(region, Theorem) else None)
    return replace(
        analysis,
        properties={**analysis.properties, _NOISE: tolerance},
        cross_check=cross_check,
        _theory=LossTheory(answers, tolerance, analysis.loss.symbols),
    )
