"""Compares two losses, and checks that the relation survives each natural reading of the labels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from symloss.analysis import tasks
from symloss.analysis.binary.construction import time_left
from symloss.analysis.claims import start_budget
from symloss.analysis.compare import batches, other_labels, real_labels
from symloss.analysis.compare.binary import compare_losses
from symloss.analysis.compare.tasks import label_by_label, require_one_task
from symloss.kernel.errors import InputError
from symloss.losses.loss import Loss
from symloss.results.compare import LEVELS, Comparison

_BOTH_REGRESSION = (
    "Both look like regression losses. Here p is the share of labels that are 1, the rest being 0; "
    "ignore sigmoid(z) and the decision unless z is a logit. For real labels, add --regression."
)


def compare_pair(
    first: Loss,
    second: Loss,
    *,
    needed: str | None = None,
    at: Any = None,
    timeout: float | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> Comparison:
    """The comparison, unless labels of another kind would change it.

    A gate says which relation is ``needed``. Only that one then has to survive.
    """
    require_one_task(first, second)
    if first.regression:
        return compare_losses(first, second, at=at, timeout=timeout, progress=progress)
    if batches.is_coupled(first) or batches.is_coupled(second):
        tasks.refuse_rival(first)
        tasks.refuse_rival(second)
        prove = partial(compare_losses, first, second, at=at, timeout=timeout, progress=progress)
        if first.shift_matters or second.shift_matters:
            prove = partial(_as_scores, (first, second), timeout, progress)
        elif first.per_label or second.per_label:
            prove = partial(_label_by_label, first, second, at, timeout, progress)
        return batches.compare_coupled(first, second, prove)
    if first.per_label or second.per_label:
        return _label_by_label(first, second, at, timeout, progress)
    losses = (first, second)
    rivals = [tasks.rival_of(loss) for loss in losses]
    for loss, rival in zip(losses, rivals, strict=True):
        if rival is not None and rival not in ("regression", "multilabel"):
            raise tasks.question(loss, rival)
    budget = start_budget(timeout)
    if first.shift_matters or second.shift_matters:
        comparison = _as_scores(losses, timeout, progress)
    else:
        comparison = compare_losses(first, second, at=at, timeout=timeout, progress=progress)
    if any(loss.labels is not None for loss in losses):
        return comparison
    if comparison.relation not in LEVELS:
        # Two labels that tell the losses apart are real labels too, if the outputs are the same.
        if "regression" in rivals and first.output != second.output:
            real_labels.refuse_sigmoid(losses[rivals.index("regression")], losses)
        if rivals == ["regression", "regression"]:
            return replace(comparison, notes=(_BOTH_REGRESSION,))
        return comparison
    level = max(comparison.relation, needed or comparison.relation, key=LEVELS.index)
    namesakes = [x for x in map(real_labels.namesake, losses) if x is not None]
    if len(namesakes) == 2:
        progress("comparing them for real labels")
        return real_labels.prove_for_namesakes(comparison, namesakes, level, time_left(budget))
    doubted = [loss for loss, rival in zip(losses, rivals, strict=True) if rival == "regression"]
    if doubted and (
        any(loss.is_lifted for loss in doubted) or not any(map(real_labels.is_binary, losses))
    ):
        progress("comparing them for real labels")
        return real_labels.prove_again(comparison, level, budget.remaining())
    other_labels.refuse_differences(comparison, level)
    # A formula does not say what it would do with several labels, so no such test was made of it.
    if "multilabel" in rivals and not all(loss.is_lifted for loss in losses):
        raise tasks.question(losses[rivals.index("multilabel")], "multilabel")
    return comparison


def _label_by_label(
    first: Loss, second: Loss, at: Any, timeout: float | None, progress: Callable[[str], object]
) -> Comparison:
    """Multi-label losses whose parameters differ by label are as close as at their worst label."""
    budget, found = start_budget(timeout), {}
    for index, losses in label_by_label(first, second):
        left = time_left(budget)
        found[index] = compare_losses(*losses, at=at, timeout=left, progress=progress)
        if found[index].relation == "different":
            break

    def distance(index: int) -> tuple[int, int]:
        unmet = sum(found[index].meets(level) != "proved" for level in LEVELS)
        return unmet, [*LEVELS, "unknown", "different"].index(found[index].relation)

    worst = max(found, key=distance)
    note = f"Some parameters differ by label. This is for the label {worst}"
    if found[worst].relation in LEVELS:
        note += ", and for each other label a relation at least as close is proved"
    return replace(found[worst], notes=(f"{note}.",))


def _as_scores(
    losses: Sequence[Loss], timeout: float | None, progress: Callable[[str], object]
) -> Comparison:
    """Compare the scores themselves. Different scores may still have the same softmax."""
    if not all(loss.through_softmax for loss in losses):
        raise InputError(
            "one loss changes when all its scores shift, so the other must be in those scores "
            "too: write softmax(z) for q, or add --independent if the scores are"
        )
    first, second = (loss.given(independent=True) for loss in losses)
    found = compare_losses(first, second, timeout=timeout, progress=progress)
    found = replace(found, losses=(losses[0], losses[1]))
    if found.relation != "different":
        return found
    reason = "their best scores differ, but it was not decided whether their softmax does"
    return replace(found, reason=reason, _main=None, _others=())
