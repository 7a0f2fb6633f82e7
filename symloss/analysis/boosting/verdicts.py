"""Checks a (gradient, Hessian) pair as XGBoost and LightGBM take it, for one kind of label."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from symloss.analysis.binary.construction import time_left
from symloss.analysis.binary.driver import analyze
from symloss.analysis.boosting import classes, curvature, minimum
from symloss.analysis.boosting.claims import Checker, Jacobians, Y, texts_of
from symloss.analysis.boosting.links import Target, against_loss
from symloss.analysis.conditions import bearing_on
from symloss.formulas.printing import show
from symloss.kernel.errors import InputError
from symloss.kernel.terms import (
    TRUE,
    Term,
    all_of,
    any_of,
    call,
    compare,
    substitute,
)
from symloss.losses.loss import Loss
from symloss.results.binary import Analysis
from symloss.results.boosting import Consequence, Objective, ObjectiveCheck
from symloss.results.verdict import Verdict
from symloss.search.budget import Budget


def _descends(checker: Checker) -> Verdict:
    """Where two labels disagree, the larger pulls the score up; and somewhere they do disagree.

    With classes, the larger label is the score's own class.
    """
    objective, g, given = checker.objective, checker.objective.gradient, TRUE
    if objective.task == "classes":
        pairs = classes.own_and_other(objective)
    elif objective.task == "binary":
        pairs = [(g[1][0], g[0][0])]
    else:
        (larger, given), gradient = checker.larger_label(), objective.real_gradient
        pairs = [(substitute(gradient, {"y": larger}), gradient)]

    agree = checker.holds(all_of(*(compare(up * down, ">=") for up, down in pairs)), given)
    if agree.verdict == "proved":
        return Consequence(agree.theorem, certificate=agree.certificate, follows="refuted")
    if agree.verdict == "unknown":
        return agree

    if objective.task == "classes":  # two signs are easier to prove than one comparison
        signs = (all_of(compare(up, "<="), compare(down, ">=")) for up, down in pairs)
        verdict = checker.holds(all_of(*signs))
    else:
        verdict = _falls_with_the_label(checker)
    if verdict.verdict != "proved":
        verdict = checker.holds(all_of(*(compare(up, "<=", down) for up, down in pairs)), given)
    if verdict.verdict == "proved":
        return verdict
    # A label with more weight may push harder, where both push the same way.
    claims = (any_of(compare(up, "<=", down), compare(up * down, ">")) for up, down in pairs)
    return checker.holds(all_of(*claims), given)


def _falls_with_the_label(checker: Checker) -> Verdict:
    """dg/dy <= 0, which for real labels is easier to prove than a claim about two of them."""
    objective = checker.objective
    is_free = objective.is_real and objective.ranges.labels is TRUE
    slope = checker.slope(objective.real_gradient, "y") if is_free else None
    if slope is None:
        return checker.unchecked()
    return checker.holds(any_of(*checker.at_kink([slope], ["y"]), compare(slope, "<=")))


def check_pair(
    objective: Objective,
    target: Target | None,
    budget: Budget,
    progress: Callable[[str], object],
    learns: Callable[[], Analysis | None],
    labels: Sequence[float] = (),
) -> ObjectiveCheck:
    """Every verdict on the pair. ``learns`` gives the analysis of a binary objective.

    ``labels`` are real labels for which to measure where h is not positive.
    """
    checker, g, h = Checker(objective, budget), objective.gradient, objective.hessian
    progress("checking that the objective is defined")
    whole = {y: all_of(*(compare(t, "==", t) for t in (*g[y], *h[y]))) for y in g}
    verdicts = {"defined": checker.decide(whole)}
    result = ObjectiveCheck(objective, verdicts)
    if target is not None:
        progress("comparing with the loss's gradient")
        verdicts["matches_loss"], right, mistake = against_loss(checker, target)
        result = replace(result, loss_gradient=objective.written(right), mistake=mistake)
    if verdicts["defined"].verdict == "refuted":
        return result

    progress("checking the Hessian")
    verdicts["descends"] = _descends(checker)
    jacobians: Jacobians | None = checker.jacobians()
    if jacobians is None and objective.task != "classes":
        slopes = {y: checker.slope_between_jumps(row[0]) for y, row in g.items()}
        if None not in slopes.values() and (jump := curvature.jump(checker)) is not None:
            verdicts["continuous"] = jump
            jacobians = {y: [[slope]] for y, slope in slopes.items() if slope is not None}
    result = _against_derivative(checker, jacobians, result)
    result = _where_positive(checker, labels, result)

    progress("checking where the steps lead")
    verdicts, jumps = dict(result.verdicts), "continuous" in verdicts
    if objective.task == "classes":
        verdicts["softmax_is_stationary"] = classes.softmax_is_stationary(checker)
    if jacobians is None:
        verdicts["unimodal"] = verdicts["bounded"] = checker.unchecked()
    elif objective.task == "classes":
        verdicts |= classes.minimum(checker, jacobians, verdicts["softmax_is_stationary"])
    elif objective.task == "binary":
        verdicts |= minimum.of_two_labels(checker, jacobians, jumps, learns)
    else:
        verdicts |= minimum.of_real_labels(checker, jacobians, jumps)
    return replace(result, verdicts=verdicts)


def _against_derivative(
    checker: Checker, jacobians: Jacobians | None, result: ObjectiveCheck
) -> ObjectiveCheck:
    """The result, with the verdicts ``exact``, ``bound`` and ``dominates``."""
    objective, verdicts = checker.objective, dict(result.verdicts)
    if jacobians is None:
        verdicts["exact"] = verdicts["bound"] = checker.unchecked()
        return replace(result, verdicts=verdicts)
    h = objective.hessian
    diagonal = {y: [row[k] for k, row in enumerate(matrix)] for y, matrix in jacobians.items()}
    verdicts["exact"] = verdicts["bound"] = checker.relates(h, "==", diagonal)
    result = replace(result, derivative=objective.written(diagonal))
    if verdicts["exact"].verdict != "proved":
        verdicts["bound"] = checker.relates(h, ">=", diagonal)
        gap, factor = curvature.largest_gap(objective, diagonal), checker.factor(h, diagonal)
        verdicts["exact"] = replace(verdicts["exact"], evidence=gap)
        result = replace(result, factor=None if factor is None else show(factor))
    if objective.task == "classes":
        verdicts["dominates"], eigenvalue = classes.dominates(checker, jacobians)
        result = replace(result, eigenvalue=eigenvalue)
    return replace(result, verdicts=verdicts)


def _where_positive(
    checker: Checker, labels: Sequence[float], result: ObjectiveCheck
) -> ObjectiveCheck:
    """The result, with the verdict ``positive`` and the places where that fails."""
    objective, h = checker.objective, checker.objective.hessian
    positive = checker.decide({y: all_of(*(compare(t, ">") for t in h[y])) for y in h})
    verdicts = {**result.verdicts, "positive": positive}
    if positive.verdict != "proved" and objective.task != "classes" and not objective.parameters:
        with suppress(ArithmeticError):
            result = replace(result, not_positive=tuple(curvature.not_positive(objective, labels)))
    is_refuted = positive.verdict == "refuted"
    if is_refuted and objective.is_real and (found := curvature.where_positive(checker)):
        condition, verdicts["positive_iff"] = found
        result = replace(result, positive_iff=condition)
    return replace(result, verdicts=verdicts)


def what_it_learns(
    objective: Objective, budget: Budget, progress: Callable[[str], object]
) -> Analysis | None:
    """The analysis of the loss that has a binary objective's gradient, unless that is constant."""
    progress("finding what it learns")
    one, zero = (objective.gradient[y][0] for y in (1, 0))
    gradient = call("where", compare(Y, "==", 1), one, zero)
    loss = loss_with_gradient(gradient, objective)
    return None if loss is None else analyze(loss, timeout=time_left(budget), progress=progress)


def loss_with_gradient(gradient: Term, objective: Objective) -> Loss | None:
    """None if the gradient ignores the score or the label, or is too long to state."""
    if not gradient.names >= {"y", "z"}:
        return None
    own, linked = bearing_on(gradient.names, objective.domain)
    if linked is not TRUE:  # a parameter of h bounds one of g, and so belongs to the loss
        gradient = call("where", linked, gradient, 0)
    domain = all_of(own, linked)
    example = {k: x for k, x in objective.example.items() if k in domain.names}
    where = [*texts_of(domain), *objective.ranges.texts]
    try:
        return Loss(
            show(gradient), where, form="gradient", regression=objective.is_real, example=example
        )
    except InputError:
        return None
