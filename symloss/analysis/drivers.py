"""Hands a loss whose problem is settled to the driver for its kind."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from symloss.losses.loss import Loss

if TYPE_CHECKING:
    from symloss.results.binary import Analysis
    from symloss.results.classes import ClassAnalysis
    from symloss.results.regression import RegressionAnalysis


def analyze_loss(
    subject: Loss, *, theory: bool = False, **settings: Any
) -> Analysis | ClassAnalysis | RegressionAnalysis:
    """``analyze``, for a loss whose problem has been settled."""
    result = _by_driver(subject, theory, settings)
    if not subject.symbols:
        return result
    verdicts = {name: replace(x, symbols=subject.symbols) for name, x in result.properties.items()}
    return replace(result, properties=verdicts)


def _by_driver(
    subject: Loss, theory: bool, settings: dict[str, Any]
) -> Analysis | ClassAnalysis | RegressionAnalysis:
    """Only the loss's own driver is imported."""
    if subject.regression:
        from symloss.analysis.regression.driver import analyze as analyze_regression

        return analyze_regression(subject, **settings)
    if theory:
        settings["theory"] = True
    if subject.problem.task == "multilabel":
        from symloss.analysis.multilabel import analyze as analyze_labels

        return analyze_labels(subject, **settings)
    if subject.classes is None:
        from symloss.analysis.binary.driver import analyze as analyze_binary

        return analyze_binary(subject, **settings)
    from symloss.analysis.classes.driver import analyze as analyze_classes

    return analyze_classes(subject, **settings)
