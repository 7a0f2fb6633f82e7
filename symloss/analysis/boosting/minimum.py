"""Whether a boosting objective's steps lead to a minimum of the expected loss.

With h > 0, each step goes downhill on the loss whose gradient is g. That leads to the least
expected loss if, for every distribution of the label, the expected loss is

- ``unimodal``: each stationary point is a global minimum; and
- ``bounded`` below. The least value may still be a limit, as with a label that is certain.

Each verdict rests on an ordinary claim, and the docstrings say why that claim suffices.
All of it assumes that g is continuous, which the kernel confirmed along with its derivatives.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, product

from flint import fmpq

from symloss.analysis.boosting.claims import Checker, Y, Z
from symloss.analysis.compare.matching import plain_settings
from symloss.formulas.printing import show
from symloss.kernel.findings import PosteriorMap, Written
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
)
from symloss.numeric.evaluation import evaluate
from symloss.results.binary import Analysis
from symloss.results.boosting import Consequence
from symloss.results.verdict import Verdict

Jacobians = Mapping[int, Sequence[Sequence[Term]]]

_FAR = (8, 100)  # where the tails are taken to begin
_NO_BOUND = Verdict(reason="no lower bound on the expected loss was found")
_NOT_CONVEX = Verdict(reason="the loss was not proved convex, and no local maximum was found")


def _first_proved(verdicts: Iterable[Verdict]) -> Verdict | None:
    return next((verdict for verdict in verdicts if verdict.verdict == "proved"), None)


def _at(term: Term, score: Term | int) -> Term:
    return substitute(term, {"z": num(score)})


def _convex(checker: Checker, jacobians: Jacobians) -> Verdict:
    slopes = {y: matrix[0] for y, matrix in jacobians.items()}
    return checker.relates(slopes, ">=", {y: [NIL] for y in slopes})


def _no_maximum(checker: Checker, g: Sequence[Term], slopes: Sequence[Term]) -> Term:
    """Two labels that pull opposite ways cancel in some mixture, where g must not be falling."""
    rise = (g[1] * slopes[0] - g[0] * slopes[1]) * (g[1] - g[0])
    return any_of(*checker.at_kink(slopes), compare(g[0] * g[1], ">="), compare(rise, ">="))


def of_two_labels(
    checker: Checker, jacobians: Jacobians, learns: Callable[[], Analysis | None]
) -> dict[str, Verdict]:
    """The verdicts for every posterior strictly between 0 and 1."""
    optimum = _has_optimum(learns())
    return {
        "unimodal": _unimodal(checker, jacobians),
        "bounded": _bounded(checker) if optimum is None else optimum,
    }


def _unimodal(checker: Checker, jacobians: Jacobians) -> Verdict:
    """Convex, or else the posterior at which a score is stationary rises with the score.

    That posterior is r = g0/(g0 - g1), and the expected gradient is (g0 - g1)*(r - p). So where
    g1 < g0 and r does not fall, the expected gradient turns only from negative to positive.
    """
    if (convex := _convex(checker, jacobians)).verdict == "proved":
        return convex
    one, zero = (checker.objective.gradient[y][0] for y in (1, 0))
    slopes = [jacobians[y][0][0] for y in (1, 0)]
    rises = any_of(*checker.at_kink(slopes), compare(zero * slopes[0] - one * slopes[1], ">="))
    everywhere = all_of(compare(one, "<", zero), rises)
    if (verdict := checker.holds(everywhere)).verdict == "proved":
        return verdict
    if (verdict := checker.holds(_no_maximum(checker, [one, zero], slopes))).verdict == "refuted":
        return verdict
    # Where both labels pull the same way, no score is stationary.
    verdict = checker.holds(any_of(compare(one * zero, ">"), everywhere))
    return verdict if verdict.verdict == "proved" else _NOT_CONVEX


def _has_optimum(analysis: Analysis | None) -> Verdict | None:
    """If the optimum gives every posterior back, then every posterior has a finite optimum."""
    if analysis is None:
        return None
    for theorem in analysis.theorems:
        found = theorem.found
        if isinstance(found, PosteriorMap) and found.on == (Written("0"), Written("1")):
            return Consequence(theorem, certificate=analysis.certificate)
    return None


def _levels_off(gradient: Term, side: int, far: int) -> Term:
    """On one side, the loss falls no faster than 1/z**2 allows, and so by a finite amount."""
    size = far * (1 + call("abs", _at(gradient, 0))) if gradient.names - {"z"} else num(far)
    return any_of(compare(side * Z, "<=", far), compare(side * gradient * Z**2, ">=", -size))


def _outweighed(pull: Term, brake: Term, side: int, far: int) -> Term:
    """On one side, one label's gradient outgrows the other's, so that every mixture turns back."""
    turns = all_of(compare(side * brake, ">"), compare(pull * Z + side * far * brake, ">="))
    return any_of(compare(side * Z, "<=", far), turns)


def _bounded(checker: Checker) -> Verdict:
    one, zero = (checker.objective.gradient[y][0] for y in (1, 0))
    chances = (fmpq(1, 2), fmpq(9, 10), fmpq(1, 10), fmpq(999, 1000), fmpq(1, 1000))
    mixtures = [({"p": num(p)}, num(p) * one + num(1 - p) * zero) for p in chances]
    if (refuted := _runs_off(checker, mixtures)) is not None:
        return refuted

    def tails(pull: Term, brake: Term, side: int, far: int) -> list[Term]:
        level = all_of(_levels_off(pull, side, far), _levels_off(brake, side, far))
        return [level, _outweighed(pull, brake, side, far)]

    claims = (
        all_of(*both)
        for far in _FAR
        for both in product(tails(one, zero, 1, far), tails(zero, one, -1, far))
    )
    found = _first_proved(map(checker.holds, claims))
    return _NO_BOUND if found is None else found


def _runs_off(checker: Checker, cases: Sequence[tuple[Mapping[str, Term], Term]]) -> Verdict | None:
    """A refutation, if one of these expected gradients keeps pushing the score outwards."""
    objective, least = checker.objective, num(fmpq(1, 10**4))
    settings = plain_settings(objective.parameters, objective.domain)
    for setting, (case, expected), side in product(settings, cases, (1, -1)):
        point = {**case, **{k: num(fmpq(x.numerator, x.denominator)) for k, x in setting.items()}}
        push = substitute(-side * expected, point)
        try:
            if any(evaluate(_at(push, side * z)) < 1e-4 for z in (_FAR[-1], 10**4)):
                continue
        except ArithmeticError:
            continue
        allowed = substitute(all_of(objective.domain, objective.label_range), point)
        beyond = compare(side * Z, ">=", _FAR[-1])
        verdict = checker.holds(all_of(allowed, compare(push, ">=", least)), beyond)
        if verdict.verdict == "proved":
            return Consequence(
                verdict.theorem,
                certificate=verdict.certificate,
                follows="refuted",
                point={name: show(value) for name, value in point.items()},
            )
    return None


def of_real_labels(checker: Checker, jacobians: Jacobians) -> dict[str, Verdict]:
    """The verdicts for every distribution on finitely many labels. Only convexity proves them."""
    g, slope = checker.objective.real_gradient, jacobians[0][0][0]
    labels = [num(y) for y in (1, 0, 3, -3, 10**3, -(10**3))]
    bounded = _runs_off(checker, [({"y": y}, g) for y in labels])
    unimodal = _convex(checker, jacobians)
    if unimodal.verdict != "proved":
        larger = {"y": checker.fresh("y2")}
        pairs = [g, substitute(g, larger)], [slope, substitute(slope, larger)]
        unimodal = checker.holds(_no_maximum(checker, *pairs), compare(Y, "<", larger["y"]))
        if unimodal.verdict != "refuted":
            unimodal = _NOT_CONVEX
    elif bounded is None:
        bounded = _each_label_is_fitted(checker, g, slope)
    return {"unimodal": unimodal, "bounded": _NO_BOUND if bounded is None else bounded}


def _each_label_is_fitted(checker: Checker, g: Term, slope: Term) -> Verdict | None:
    """A convex loss has a minimum between a score where g <= 0 and one where g >= 0."""
    size, newton = 1 + call("abs", Y), -_at(g, 0) / _at(slope, 0)
    brackets = [(Y, Y), (newton, newton), *((-far * size, far * size) for far in _FAR)]
    given = TRUE
    if checker.objective.label_range is not TRUE:
        # Labels are not negative, and the score is likely their logarithm. Then 0 is a limit.
        given, log = compare(Y, ">"), call("log", Y)
        log1p = call("log", 1 + Y)
        brackets = [(log, log), (log1p, log1p), *brackets]
        brackets += [(log - far, log + far) for far in _FAR]
    if checker.objective.real_labels == "nonnegative":
        zero, rate = (substitute(term, {"y": NIL}) for term in (g, slope))
        tails = [all_of(*(_levels_off(zero, side, far) for side in (1, -1))) for far in _FAR]
        # If g <= c*g' to the left of 0, its integral there is at most c*g(0), as for exp(z/c).
        decays = any_of(compare(Z, ">="), compare(zero * _at(rate, 0), "<=", _at(zero, 0) * rate))
        tails.insert(0, all_of(compare(_at(zero, 0), ">"), compare(_at(rate, 0), ">"), decays))
        if _first_proved(map(checker.holds, tails)) is None:
            return None
    return _first_proved(
        checker.holds(all_of(compare(_at(g, low), "<="), compare(_at(g, high), ">=")), given)
        for low, high in brackets
    )


def of_classes(checker: Checker, jacobians: Jacobians, stationary: Verdict) -> dict[str, Verdict]:
    """The verdicts for every posterior with no zero entry. Only convexity proves them.

    ``stationary`` is the verdict on softmax(z) = p.
    """
    unimodal = checker.decide({y: _semidefinite(checker, H) for y, H in jacobians.items()})
    if unimodal.verdict != "proved":
        unimodal = checker.holds(_no_maximum_at_origin(checker, jacobians))
        if unimodal.verdict != "refuted":
            unimodal = _NOT_CONVEX
        return {"unimodal": unimodal, "bounded": _NO_BOUND}
    bounded: Verdict | None = stationary  # a convex loss is least where it is stationary
    if stationary.verdict != "proved":
        bounded = _first_proved(map(checker.decide, _each_class_is_fitted(checker, jacobians)))
    return {"unimodal": unimodal, "bounded": _NO_BOUND if bounded is None else bounded}


def _semidefinite(checker: Checker, H: Sequence[Sequence[Term]]) -> Term:
    """The Jacobian is symmetric and diagonally dominant, so g is a convex loss's gradient."""
    size = range(len(H))
    symmetric = [compare(H[i][j], "==", H[j][i]) for i, j in combinations(size, 2)]
    dominant = [
        compare(H[i][i], ">=", add(*(call("abs", H[i][j]) for j in size if j != i))) for i in size
    ]
    kinks = checker.at_kink(entry for row in H for entry in row)
    return any_of(*kinks, all_of(*symmetric, *dominant))


def _no_maximum_at_origin(checker: Checker, jacobians: Jacobians) -> Term:
    """If equal classes make z = 0 stationary, the loss must not curve down along a score there."""
    g, scores = checker.objective.gradient, checker.objective.scores
    size = range(len(scores))
    moves = [compare(add(*(g[y][k] for y in g)), "!=") for k in size]
    curves = [add(*(jacobians[y][k][k] for y in g)) for k in size]
    claim = any_of(*moves, *checker.at_kink(curves), all_of(*(compare(c, ">=") for c in curves)))
    return substitute(claim, dict.fromkeys(scores, NIL))


def _each_class_is_fitted(checker: Checker, jacobians: Jacobians) -> Iterator[dict[int, Term]]:
    """Claims for each class, any of which bounds its convex loss below."""
    g, scores = checker.objective.gradient, checker.objective.scores
    origin = dict.fromkeys(scores, NIL)

    def along(y: int, point: Iterable[Term]) -> list[Term]:
        values = dict(zip(scores, point, strict=True))
        return [substitute(entry, values) for entry in g[y]]

    # The loss lies above its tangent planes, and along this ray they tend to a level one.
    t, far = checker.fresh("t"), _FAR[0]
    claims = {}
    for y in g:
        ray = along(y, (t if k == y else -t for k in range(len(scores))))
        size = far * (1 + call("abs", substitute(g[y][y], origin)))
        small = all_of(*(compare(call("abs", entry) * t**2, "<=", size) for entry in ray))
        claims[y] = any_of(compare(t, "<=", far), small)
    yield claims

    # Or g is zero at the optimum for soft targets: of a softmax, of sigmoids, or of squared error.
    guesses: list[Callable[[Term, Term], Term]] = [
        lambda start, _: call("log", num(fmpq(1, len(scores))) - start),
        lambda start, _: call("logit", num(fmpq(1, 2)) - start),
        lambda start, slope: -start / slope,
    ]
    for guess in guesses:
        claims = {}
        for y, H in jacobians.items():
            point = (substitute(guess(g[y][k], H[k][k]), origin) for k in range(len(scores)))
            claims[y] = all_of(*(compare(entry, "==") for entry in along(y, point)))
        yield claims
