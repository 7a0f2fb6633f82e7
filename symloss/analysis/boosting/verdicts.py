"""Checks a (gradient, Hessian) pair as XGBoost and LightGBM take it, for one kind of label."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, groupby

import numpy as np

from symloss.analysis.binary.driver import analyze
from symloss.analysis.boosting import minimum
from symloss.analysis.boosting.claims import Checker, Y, bearing_on
from symloss.analysis.boosting.links import Target, against_loss
from symloss.analysis.compare.matching import real, real_settings
from symloss.formulas.printing import show
from symloss.kernel.terms import (
    NIL,
    TRUE,
    Term,
    add,
    all_of,
    any_of,
    call,
    compare,
    substitute,
    var,
)
from symloss.losses.loss import Loss
from symloss.numeric.evaluation import compiled, evaluate, mp
from symloss.results.binary import Analysis
from symloss.results.boosting import ByLabel, Consequence, Objective, ObjectiveCheck
from symloss.results.verdict import Verdict
from symloss.search.budget import Budget

_GRID = [k / 8 + 0.0137 for k in range(-240, 241)]


def _not_positive(objective: Objective) -> Iterator[tuple[float, float, float, float]]:
    """The stretches of raw scores on which h <= 0, by sampling and bisection."""
    for y, (term,) in objective.hessian.items():

        def h(z: float, term: Term = term) -> float:
            return float(compiled(term)({"z": mp.mpf(z)}))

        def edge(inside: float, index: int) -> float:
            if not 0 <= index < len(_GRID):
                return math.copysign(math.inf, inside)
            outside = _GRID[index]
            for _ in range(40):
                middle = (inside + outside) / 2
                inside, outside = (middle, outside) if h(middle) <= 0 else (inside, middle)
            return round(inside, 9) + 0.0

        for negative, run in groupby(range(len(_GRID)), lambda i: h(_GRID[i]) <= 0):
            if negative:
                indices = list(run)
                first, last = indices[0], indices[-1]
                least = min(h(_GRID[i]) for i in range(first, last + 1))
                low, high = edge(_GRID[first], first - 1), edge(_GRID[last], last + 1)
                yield objective.label_value(y), low, high, least


def _largest_gap(objective: Objective, derivative: ByLabel) -> str | None:
    """How far h is from the derivative, which tells a finite difference from a mistake."""
    if objective.task != "binary" or objective.parameters:
        return None
    gaps = [compiled(h - derivative[y][0]) for y, (h,) in objective.hessian.items()]
    try:
        largest = max(abs(gap({"z": mp.mpf(z)})) for gap in gaps for z in _GRID[::4])
    except ArithmeticError:
        return None
    if largest < 1e-40:  # the rounding of the evaluation itself
        return "for -30 < z < 30, h was not seen to differ from it"
    return f"for -30 < z < 30, h was seen to differ from it by at most {float(largest):.2g}"


def _dominates(
    checker: Checker, jacobians: Mapping[int, list[list[Term]]]
) -> tuple[Verdict, float | None]:
    """Whether diag(h) - H is positive semidefinite, and if not a negative eigenvalue of it."""
    objective, size = checker.objective, range(len(checker.objective.scores))
    gaps = {
        y: [
            [(objective.hessian[y][i] if i == j else NIL) - (H[i][j] + H[j][i]) / 2 for j in size]
            for i in size
        ]
        for y, H in jacobians.items()
    }
    dominant = {
        y: all_of(
            *(
                compare(m[i][i], ">=", add(*(call("abs", m[i][j]) for j in size if j != i)))
                for i in size
            )
        )
        for y, m in gaps.items()
    }
    verdict = checker.decide(dominant)
    if verdict.verdict != "refuted":
        return verdict, None
    along = {
        y: all_of(
            *(
                compare(m[i][i] + m[j][j], ">=", 2 * call("abs", m[i][j]))
                for i, j in combinations(size, 2)
            )
        )
        for y, m in gaps.items()
    }
    verdict = checker.decide(along)
    if verdict.verdict != "refuted":
        return Verdict(reason="diag(h) - H is not diagonally dominant"), None
    point = {name: evaluate(text) for name, text in (verdict.failing_values() or {}).items()}
    setting = {**dict.fromkeys(objective.scores, real(Fraction(0))), **point}
    setting = {**real_settings(objective.parameters, objective.domain, 1)[0], **setting}
    matrix = [
        [float(evaluate(entry, setting)) for entry in row] for row in gaps[int(point.get("y", 0))]
    ]
    return verdict, float(np.linalg.eigvalsh(matrix)[0])


def _descends(checker: Checker) -> Verdict:
    """Where two labels disagree, the larger pulls the score up; and somewhere they do disagree.

    With classes, the larger label is the score's own class.
    """
    objective, g, given = checker.objective, checker.objective.gradient, TRUE
    if objective.task == "classes":
        pairs = [(g[k][k], g[y][k]) for k in g for y in g if y != k]
    elif objective.task == "binary":
        pairs = [(g[1][0], g[0][0])]
    else:
        larger, gradient = checker.fresh("y2"), objective.real_gradient
        pairs, given = [(substitute(gradient, {"y": larger}), gradient)], compare(Y, "<", larger)

    agree = checker.holds(all_of(*(compare(up * down, ">=") for up, down in pairs)), given)
    if agree.verdict == "proved":
        return Consequence(agree.theorem, certificate=agree.certificate, follows="refuted")
    if agree.verdict == "unknown":
        return agree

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
    slope = checker.slope(objective.real_gradient, "y") if objective.real_labels == "any" else None
    if slope is None:
        return checker.unchecked()
    return checker.holds(any_of(*checker.at_kink([slope], ["y"]), compare(slope, "<=")))


def _softmax_is_stationary(checker: Checker) -> Verdict:
    g = checker.objective.gradient
    weights = [call("exp", var(score)) for score in checker.objective.scores]
    means = (add(*(w * g[y][k] for y, w in enumerate(weights))) for k in range(len(weights)))
    return checker.holds(all_of(*(compare(mean, "==") for mean in means)))


def check_pair(
    objective: Objective,
    target: Target | None,
    budget: Budget,
    progress: Callable[[str], object],
    learns: Callable[[], Analysis | None],
) -> ObjectiveCheck:
    """Every verdict on the pair. ``learns`` gives the analysis of a binary objective."""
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
    jacobians = checker.jacobians()
    if jacobians is None:
        verdicts["exact"] = verdicts["bound"] = checker.unchecked()
    else:
        diagonal = {y: [row[k] for k, row in enumerate(matrix)] for y, matrix in jacobians.items()}
        verdicts["exact"] = verdicts["bound"] = checker.relates(h, "==", diagonal)
        result = replace(result, derivative=objective.written(diagonal))
        if verdicts["exact"].verdict != "proved":
            verdicts["bound"] = checker.relates(h, ">=", diagonal)
            factor = checker.factor(h, diagonal)
            verdicts["exact"] = replace(
                verdicts["exact"], evidence=_largest_gap(objective, diagonal)
            )
            result = replace(result, factor=None if factor is None else show(factor))
        if objective.task == "classes":
            verdicts["dominates"], eigenvalue = _dominates(checker, jacobians)
            result = replace(result, eigenvalue=eigenvalue)
    verdicts["positive"] = checker.decide({y: all_of(*(compare(t, ">") for t in h[y])) for y in h})
    measurable = objective.task == "binary" and not objective.parameters
    if measurable and verdicts["positive"].verdict != "proved":
        with suppress(ArithmeticError):
            result = replace(result, not_positive=tuple(_not_positive(objective)))

    progress("checking where the steps lead")
    if objective.task == "classes":
        verdicts["softmax_is_stationary"] = _softmax_is_stationary(checker)
    if jacobians is None:
        verdicts["unimodal"] = verdicts["bounded"] = checker.unchecked()
    elif objective.task == "classes":
        verdicts |= minimum.of_classes(checker, jacobians, verdicts["softmax_is_stationary"])
    elif objective.task == "binary":
        verdicts |= minimum.of_two_labels(checker, jacobians, learns)
    else:
        verdicts |= minimum.of_real_labels(checker, jacobians)
    return result


def what_it_learns(
    objective: Objective, budget: Budget, progress: Callable[[str], object]
) -> Analysis | None:
    """The analysis of the loss that has a binary objective's gradient, unless that is constant."""
    progress("finding what it learns")
    one, zero = (objective.gradient[y][0] for y in (1, 0))
    gradient = call("where", compare(Y, "==", 1), one, zero)
    if "z" not in gradient.names:
        return None
    own, linked = bearing_on(gradient.names, objective.domain)
    if linked is not TRUE:  # a parameter of h bounds one of g, and so belongs to the loss
        gradient = call("where", linked, gradient, 0)
    domain = all_of(own, linked)
    text, where = show(gradient), [] if domain is TRUE else [show(domain)]
    example = {k: x for k, x in objective.example.items() if k in domain.names}
    loss = Loss(text, where, form="gradient", example=example)
    remaining = budget.remaining()
    return analyze(
        loss, timeout=None if remaining is None else max(remaining, 1e-3), progress=progress
    )
