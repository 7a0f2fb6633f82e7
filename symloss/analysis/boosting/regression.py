"""A boosting objective whose labels are real numbers: its loss, its link, and what it learns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from symloss.analysis.boosting.claims import Checker
from symloss.analysis.boosting.links import Target, with_fitting_link
from symloss.analysis.boosting.verdicts import check_pair
from symloss.kernel.proofs import conjuncts
from symloss.kernel.regression.reading import RegressionLoss
from symloss.kernel.terms import all_of
from symloss.losses.loss import Loss
from symloss.results.boosting import Objective, ObjectiveCheck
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
    result = check_pair(objective, target, budget, progress, lambda: None)
    return result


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
