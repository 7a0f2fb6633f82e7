"""A boosting objective whose labels are real numbers: its loss, its link, and what it learns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from symloss.analysis.binary.construction import time_left
from symloss.analysis.boosting.claims import Checker
from symloss.analysis.boosting.links import Target, with_fitting_link
from symloss.analysis.boosting.verdicts import check_pair, loss_with_gradient
from symloss.analysis.regression.driver import analyze
from symloss.analysis.regression.labels import lists_in, read_sample
from symloss.kernel.proofs import conjuncts
from symloss.kernel.regression.reading import RegressionLoss, read_regression
from symloss.kernel.terms import all_of
from symloss.losses.loss import Loss
from symloss.results.boosting import Objective, ObjectiveCheck
from symloss.results.regression import RegressionAnalysis
from symloss.results.verdict import Verdict
from symloss.search.budget import Budget


def check_regression(
    objective: Objective,
    loss: Loss | None,
    link: str | None,
    at: Any,
    budget: Budget,
    progress: Callable[[str], object],
) -> ObjectiveCheck:
    """Every verdict, for labels that were declared real. Without a ``link``, one is fitted."""
    target = None
    if loss is not None:
        target, objective = _held_to(loss, objective)
        target = replace(target, link=link) if link else with_fitting_link(target, objective)
    objective = replace(objective, link=link if target is None else target.link)
    if (lack := Checker(objective, budget).lack_of_example()) is not None:
        return ObjectiveCheck(objective, {"defined": Verdict(reason=lack.reason)})
    result = check_pair(
        objective, target, budget, progress, lambda: None, _labels_in(objective, at)
    )
    if result.verdicts["defined"].verdict == "refuted":
        return result
    return replace(result, regression=statistic_of(objective, budget, progress, at))


def _labels_in(objective: Objective, at: Any) -> list[float]:
    """The first few of the labels that were asked about."""
    reading = read_regression({"regression": "z - y", "where": objective.ranges.texts})
    samples = (read_sample(reading, labels) for labels in lists_in(at).values())
    return list(dict.fromkeys(float(y) for sample in samples for y in sample.labels[:5]))[:5]


def _held_to(loss: Loss, objective: Objective) -> tuple[Target, Objective]:
    """The loss's formula, and the objective within the loss's range of labels and parameters."""
    reading = loss.meaning
    assert isinstance(reading, RegressionLoss)
    labels = all_of(*dict.fromkeys(conjuncts(all_of(objective.ranges.labels, reading.labels))))
    within = replace(
        objective,
        domain=all_of(objective.domain, reading.domain),
        ranges=replace(objective.ranges, labels=labels),
    )
    return Target({0: [reading.loss]}, "z", reading.slopes), within


def statistic_of(
    objective: Objective, budget: Budget, progress: Callable[[str], object], at: Any = ()
) -> RegressionAnalysis | None:
    """The analysis of the loss that has this gradient, unless that ignores the score or label."""
    progress("finding what it learns")
    loss = loss_with_gradient(objective.real_gradient, objective)
    if loss is None:
        return None
    return analyze(loss, at=at, timeout=time_left(budget), progress=progress)
