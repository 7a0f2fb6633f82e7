"""The verdicts on an objective of N classes, each for every posterior with no zero entry.

If the classes are treated alike, the claims are about the label 0 and four scores, of which z3
stands for all from the fourth on (see ``lift.boosting.alike``). g then depends on those only by the
sum of their exponentials. So its derivatives in them all have one sign, and the derivative in z3 is
their sum. A positive weight for each label changes no verdict but ``softmax_is_stationary``.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations

import numpy as np
from flint import fmpq

from symloss.analysis.boosting.claims import Checker, Jacobians, exactly, first_proved
from symloss.analysis.boosting.minimum import FAR, NO_BOUND, NOT_CONVEX
from symloss.analysis.compare.matching import real, real_settings
from symloss.kernel.terms import (
    NIL,
    TRUE,
    Term,
    add,
    all_of,
    any_of,
    call,
    compare,
    num,
    substitute,
    var,
)
from symloss.numeric.evaluation import evaluate
from symloss.results.boosting import Consequence, Objective, swapped
from symloss.results.verdict import Verdict

Matrix = Sequence[Sequence[Term]]


def own_and_other(objective: Objective) -> list[tuple[Term, Term]]:
    """For each score, g when the label is its class and when it is some other."""
    g = objective.gradient
    if objective.is_alike:
        return [(g[0][0], swapped(g[0][1], "z0", "z1"))]
    return [(g[k][k], g[y][k]) for k in g for y in g if y != k]


def _completed(objective: Objective, H: Matrix) -> Matrix:
    """For classes that are alike, the Jacobian with a third row, which mirrors the second."""
    if not objective.is_alike:
        return H
    return [*H, [swapped(H[1][j], "z1", "z2") for j in (0, 2, 1, 3)]]


def _symmetric(objective: Objective, H: Matrix) -> Term:
    H = _completed(objective, H)
    pairs = [(0, 1), (1, 2)] if objective.is_alike else combinations(range(len(H)), 2)
    return all_of(*(compare(H[i][j], "==", H[j][i]) for i, j in pairs))


def _dominant(matrix: Matrix) -> Term:
    """Each diagonal entry is at least the sum of the sizes of the others in its row."""
    return all_of(
        *(
            compare(row[i], ">=", add(*(call("abs", x) for j, x in enumerate(row) if j != i)))
            for i, row in enumerate(matrix)
        )
    )


def dominates(checker: Checker, jacobians: Jacobians) -> tuple[Verdict, float | None]:
    """Whether diag(h) - H is positive semidefinite, and if not a negative eigenvalue of it."""
    objective = checker.objective
    gaps = {y: _gap(objective, objective.hessian[y], H) for y, H in jacobians.items()}
    claims = {}
    for y, H in jacobians.items():
        symmetric = _symmetric(objective, H) if objective.is_alike else TRUE
        claims[y] = all_of(symmetric, _dominant(gaps[y][: len(H)]))
    verdict = checker.decide(claims)
    if verdict.verdict != "refuted":
        return verdict, None
    along = {
        y: all_of(
            *(
                compare(m[i][i] + m[j][j], ">=", 2 * call("abs", m[i][j]))
                for i, j in combinations(range(len(m)), 2)
            )
        )
        for y, m in gaps.items()
    }
    verdict = checker.decide(along)
    if verdict.verdict != "refuted":
        return Verdict(reason="diag(h) - H is not diagonally dominant"), None
    return verdict, None if objective.is_alike else _least_eigenvalue(objective, gaps, verdict)


def _gap(objective: Objective, h: Sequence[Term], H: Matrix) -> Matrix:
    """diag(h) less the symmetric part of H. Where H has no row for a score, it is symmetric."""
    H = _completed(objective, H)
    if objective.is_alike:
        h = [*h, swapped(h[1], "z1", "z2")]
    return [
        [
            h[i] - x if i == j else -((x + H[j][i]) / 2 if j < len(H) else x)
            for j, x in enumerate(row)
        ]
        for i, row in enumerate(H)
    ]


def _least_eigenvalue(objective: Objective, gaps: Jacobians, refuted: Verdict) -> float:
    point = {name: evaluate(text) for name, text in (refuted.failing_values() or {}).items()}
    setting = {**dict.fromkeys(objective.scores, real(Fraction(0))), **point}
    setting = {**real_settings(objective.parameters, objective.domain, 1)[0], **setting}
    matrix = [[float(evaluate(x, setting)) for x in row] for row in gaps[int(point.get("y", 0))]]
    return float(np.linalg.eigvalsh(matrix)[0])


def softmax_is_stationary(checker: Checker) -> Verdict:
    """Whether the expected gradient is zero where softmax(z) is the posterior."""
    objective = checker.objective
    odds = [call("exp", var(score)) for score in objective.scores]
    if not objective.is_alike:
        g = objective.gradient
        means = (add(*(w * g[y][k] for y, w in enumerate(odds))) for k in range(len(odds)))
        return checker.holds(all_of(*(compare(mean, "==") for mean in means)))
    ((own, other),) = own_and_other(objective)
    weights = [exactly(weight) for weight in objective.weights]
    if len(set(weights)) > 1:
        # At z = 0, for the lightest class and the heaviest.
        ends = (choose(weights, key=lambda w: w.data) for choose in (min, max))
        claim = all_of(*(compare(w * own + (add(*weights) - w) * other, "==") for w in ends))
        verdict = checker.holds(substitute(claim, dict.fromkeys(objective.scores, NIL)))
        if verdict.verdict == "proved":
            return Verdict(reason="the labels have different weights")
        return _placed(verdict, dict.fromkeys(objective.scores, "0"))
    # This suffices, as it gives g_0 one value for all other labels. If their scores are equal, it
    # is also necessary.
    others = odds[1] + odds[2] + (len(weights) - 3) * odds[3]
    claim = compare(odds[0] * own + others * other, "==")
    if (verdict := checker.holds(claim)).verdict != "refuted":
        return verdict
    verdict = checker.holds(substitute(claim, {"z2": var("z1"), "z3": var("z1")}))
    if verdict.verdict == "proved":
        return Verdict(reason="g for one score differs between the other labels")
    point = {"z0": "0", "z1": "0", **(verdict.failing_values() or {})}
    return _placed(verdict, point | dict.fromkeys(("z2", "z3"), point["z1"]))


def _placed(verdict: Verdict, scores: Mapping[str, str]) -> Verdict:
    """A refutation, with the scores that its claim had fixed."""
    if verdict.verdict != "refuted":
        return verdict
    point = {**scores, **(verdict.failing_values() or {})}
    return Consequence(
        verdict.theorem, certificate=verdict.certificate, follows="refuted", point=point
    )


def minimum(checker: Checker, jacobians: Jacobians, stationary: Verdict) -> dict[str, Verdict]:
    """``unimodal`` and ``bounded``, which only convexity proves.

    ``stationary`` is the verdict on softmax(z) = p.
    """
    unimodal = checker.decide({y: _semidefinite(checker, H) for y, H in jacobians.items()})
    if unimodal.verdict != "proved":
        unimodal = checker.holds(_no_maximum_at_origin(checker, jacobians))
        if unimodal.verdict != "refuted":
            unimodal = NOT_CONVEX
        return {"unimodal": unimodal, "bounded": NO_BOUND}
    bounded: Verdict | None = stationary  # a convex loss is least where it is stationary
    if stationary.verdict != "proved":
        bounded = first_proved(map(checker.decide, _each_class_is_fitted(checker, jacobians)))
    return {"unimodal": unimodal, "bounded": NO_BOUND if bounded is None else bounded}


def _semidefinite(checker: Checker, H: Matrix) -> Term:
    """The Jacobian is symmetric and diagonally dominant, so g is a convex loss's gradient."""
    kinks = checker.at_kink(entry for row in H for entry in row)
    return any_of(*kinks, all_of(_symmetric(checker.objective, H), _dominant(H)))


def _no_maximum_at_origin(checker: Checker, jacobians: Jacobians) -> Term:
    """If equal classes make z = 0 stationary, the loss must not curve down along a score there."""
    objective, g = checker.objective, checker.objective.gradient
    if objective.is_alike:
        others, H = len(objective.weights) - 1, jacobians[0]
        means, curves = [g[0][0] + others * g[0][1]], [H[0][0] + others * H[1][1]]
    else:
        means = [add(*(g[y][k] for y in g)) for k in g]
        curves = [add(*(jacobians[y][k][k] for y in g)) for k in g]
    moves = [compare(mean, "!=") for mean in means]
    claim = any_of(*moves, *checker.at_kink(curves), all_of(*(compare(c, ">=") for c in curves)))
    return substitute(claim, dict.fromkeys(objective.scores, NIL))


def _each_class_is_fitted(checker: Checker, jacobians: Jacobians) -> Iterator[dict[int, Term]]:
    """Claims for each class, any of which bounds its convex loss below."""
    objective = checker.objective
    g, scores = objective.gradient, objective.scores
    origin = dict.fromkeys(scores, NIL)

    def along(y: int, point: Sequence[Term]) -> list[Term]:
        """If the classes are alike, the last coordinate serves for all the other classes."""
        values = {score: point[min(k, len(point) - 1)] for k, score in enumerate(scores)}
        return [substitute(entry, values) for entry in g[y]]

    # The loss lies above its tangent planes, and along this ray they tend to a level one.
    t, far = checker.fresh("t"), FAR[0]
    claims = {}
    for y in g:
        ray = along(y, [t if k == y else -t for k in range(len(scores))])
        size = far * (1 + call("abs", substitute(g[y][y], origin)))
        small = all_of(*(compare(call("abs", entry) * t**2, "<=", size) for entry in ray))
        claims[y] = any_of(compare(t, "<=", far), small)
    yield claims

    # Or g is zero at the optimum for soft targets: of a softmax, of sigmoids, or of squared error.
    guesses: list[Callable[[Term, Term], Term]] = [
        lambda start, _: call("log", num(fmpq(1, objective.classes or 1)) - start),
        lambda start, _: call("logit", num(fmpq(1, 2)) - start),
        lambda start, slope: -start / slope,
    ]
    for guess in guesses:
        claims = {}
        for y, H in jacobians.items():
            point = [substitute(guess(entry, H[k][k]), origin) for k, entry in enumerate(g[y])]
            claims[y] = all_of(*(compare(entry, "==") for entry in along(y, point)))
        yield claims
