"""Whether a boosting objective's steps lead to a minimum of the expected loss.

With h > 0, each step goes downhill on the loss whose gradient is g. That leads to the least
expected loss if, for every distribution of the label, the expected loss is

- ``unimodal``: each stationary point is a global minimum; and
- ``bounded`` below. The least value may still be a limit, as with a label that is certain.

Each verdict rests on an ordinary claim, and the docstrings say why that claim suffices.
The kernel confirmed that g is continuous along with its derivatives. If instead g ``jumps``, the
loss is unimodal only where g, or a positive multiple, is proved to rise.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product

from flint import fmpq

from symloss.analysis.boosting.claims import (
    Checker,
    Jacobians,
    Y,
    Z,
    exactly,
    first_proved,
    switches,
)
from symloss.analysis.compare.matching import plain_settings
from symloss.formulas.derivatives import has_kinks
from symloss.formulas.printing import show
from symloss.kernel.findings import PosteriorMap, Written
from symloss.kernel.terms import (
    NIL,
    ONE,
    TRUE,
    Term,
    all_of,
    any_of,
    call,
    compare,
    negate,
    num,
    substitute,
)
from symloss.numeric.evaluation import evaluate
from symloss.results.binary import Analysis
from symloss.results.boosting import Conjunction, Consequence
from symloss.results.verdict import Verdict

FAR = (8, 100)  # where the tails are taken to begin
NO_BOUND = Verdict(reason="no lower bound on the expected loss was found")
NOT_CONVEX = Verdict(reason="the loss was not proved convex, and no local maximum was found")


def _at(term: Term, score: Term | int) -> Term:
    return substitute(term, {"z": num(score)})


def _convex(checker: Checker, jacobians: Jacobians) -> Verdict:
    slopes = {y: matrix[0] for y, matrix in jacobians.items()}
    return checker.relates(slopes, ">=", {y: [NIL] for y in slopes})


def _rises(checker: Checker, w: Term = ONE) -> Verdict:
    """g/w never falls, where w > 0 depends on the score alone. This needs no derivative."""
    later, objective = checker.fresh("z2"), checker.objective
    outside = [compare(later, "<=", Z), negate(_at(objective.ranges.scores, later))]
    claims = {}
    for y, (g,) in objective.gradient.items():
        rises = compare(g / w, "<=", _at(g / w, later))
        claims[y] = all_of(compare(w, ">"), any_of(*outside, rises))
    verdict = checker.decide(claims)
    return NOT_CONVEX if verdict.verdict == "refuted" else verdict


def _rises_across_jumps(checker: Checker) -> Verdict:
    """Convex, or else so once g is divided by the size of its jump, as under a link."""
    objective = checker.objective
    label = {"y": exactly(objective.ranges.some_labels()[0])}
    scales = [ONE]
    for then, otherwise in switches(objective.real_gradient, "z").values():
        size = substitute(then - otherwise, label)
        if "z" in size.names and not has_kinks(size):
            scales += [size, -size]
    verdict = first_proved(_rises(checker, w) for w in scales)
    return NOT_CONVEX if verdict is None else verdict


def _no_maximum(checker: Checker, g: Sequence[Term], slopes: Sequence[Term]) -> Term:
    """Two labels that pull opposite ways cancel in some mixture, where g must not be falling."""
    rise = (g[1] * slopes[0] - g[0] * slopes[1]) * (g[1] - g[0])
    return any_of(*checker.at_kink(slopes), compare(g[0] * g[1], ">="), compare(rise, ">="))


def of_two_labels(
    checker: Checker, jacobians: Jacobians, jumps: bool, learns: Callable[[], Analysis | None]
) -> dict[str, Verdict]:
    """The verdicts for every posterior strictly between 0 and 1."""
    optimum = _has_optimum(learns())
    return {
        "unimodal": _rises(checker) if jumps else _unimodal(checker, jacobians),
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
    return verdict if verdict.verdict == "proved" else NOT_CONVEX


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
        for far in FAR
        for both in product(tails(one, zero, 1, far), tails(zero, one, -1, far))
    )
    found = first_proved(map(checker.holds, claims))
    return NO_BOUND if found is None else found


def _runs_off(checker: Checker, cases: Sequence[tuple[Mapping[str, Term], Term]]) -> Verdict | None:
    """A refutation, if one of these expected gradients keeps pushing the score outwards."""
    objective, least = checker.objective, num(fmpq(1, 10**4))
    settings = plain_settings(objective.parameters, objective.domain)
    ends = zip((1, -1), objective.ranges.score_ends[::-1], strict=True)
    open_sides = [side for side, end in ends if end is None]
    for setting, (case, expected), side in product(settings, cases, open_sides):
        point = {**case, **{k: num(fmpq(x.numerator, x.denominator)) for k, x in setting.items()}}
        push = substitute(-side * expected, point)
        try:
            if any(evaluate(_at(push, side * z)) < 1e-4 for z in (FAR[-1], 10**4)):
                continue
        except ArithmeticError:
            continue
        allowed = substitute(all_of(objective.domain, objective.ranges.labels), point)
        beyond = compare(side * Z, ">=", FAR[-1])
        verdict = checker.holds(all_of(allowed, compare(push, ">=", least)), beyond)
        if verdict.verdict == "proved":
            return Consequence(
                verdict.theorem,
                certificate=verdict.certificate,
                follows="refuted",
                point={name: show(value) for name, value in point.items()},
            )
    return None


def of_real_labels(checker: Checker, jacobians: Jacobians, jumps: bool) -> dict[str, Verdict]:
    """The verdicts for every distribution on finitely many labels."""
    g, slope = checker.objective.real_gradient, jacobians[0][0][0]
    labels = checker.objective.ranges.some_labels((1, 0, 3, -3, 10**3, -(10**3)))
    bounded = _runs_off(checker, [({"y": exactly(y)}, g) for y in labels])
    if jumps:
        unimodal = _rises_across_jumps(checker)
    else:
        unimodal = _unimodal_for_real_labels(checker, jacobians)
    if unimodal.verdict == "proved" and bounded is None:
        bounded = _each_label_is_fitted(checker, g, slope)
    return {"unimodal": unimodal, "bounded": NO_BOUND if bounded is None else bounded}


def _unimodal_for_real_labels(checker: Checker, jacobians: Jacobians) -> Verdict:
    """Convex, or else g/w rises for every label, where w > 0 depends on the score alone.

    The expected gradient is then w times a rising function. If g is linear in some function of the
    label, the gap between two labels' gradients is such a w.
    """
    if (convex := _convex(checker, jacobians)).verdict == "proved":
        return convex
    g, slope = checker.objective.real_gradient, jacobians[0][0][0]
    low, high, *_ = ({"y": exactly(y)} for y in checker.objective.ranges.some_labels())
    w, rate = (substitute(term, low) - substitute(term, high) for term in (g, slope))
    rises = any_of(*checker.at_kink([slope, rate]), compare(slope * w - g * rate, ">="))
    if (verdict := checker.holds(all_of(compare(w, ">"), rises))).verdict == "proved":
        return verdict
    larger, given = checker.larger_label()
    pairs = ([term, substitute(term, {"y": larger})] for term in (g, slope))
    verdict = checker.holds(_no_maximum(checker, *pairs), given)
    return verdict if verdict.verdict == "refuted" else NOT_CONVEX


def _each_label_is_fitted(checker: Checker, g: Term, slope: Term) -> Verdict | None:
    """A unimodal loss has a minimum between a score where g <= 0 and one where g >= 0.

    For a label at an end of its range, such as a count of 0, the least loss may be a limit.
    """
    ranges = checker.objective.ranges
    size, newton = 1 + call("abs", Y), -_at(g, 0) / _at(slope, 0)
    brackets = [(Y, Y), (Y - 1, Y + 1), (newton, newton)]
    brackets += [(-far * size, far * size) for far in FAR]

    def fitted(candidates: Iterable[tuple[Term, Term]], given: Term) -> Verdict | None:
        claims = (
            all_of(
                *(_at(ranges.scores, end) for end in (low, high)),
                compare(_at(g, low), "<="),
                compare(_at(g, high), ">="),
            )
            for low, high in candidates
        )
        return first_proved(checker.holds(claim, given) for claim in claims)

    if (verdict := fitted(brackets, TRUE)) is not None:
        return verdict
    parts = []
    for label in ranges.label_ends:
        of_label = [substitute(term, {"y": label}) for term in (g, slope)]
        if (part := first_proved(map(checker.holds, _tails(checker, *of_label)))) is None:
            return None
        parts.append(part)
    # The score is likely the logarithm of the label, or its logit.
    log, inside = call("log", Y), all_of(*(compare(Y, "!=", end) for end in ranges.label_ends))
    brackets = [(x, x) for x in (log, call("log", 1 + Y), call("logit", Y), Y)]
    brackets += [(log - far, log + far) for far in FAR] + [(Y / 2, 2 * Y)]
    verdict = fitted(brackets, inside)
    if verdict is None:
        verdict = fitted(((root, root) for root in checker.roots(g)), inside)
    if verdict is None or not parts:
        return verdict
    return Conjunction(verdict.theorem, certificate=verdict.certificate, parts=(verdict, *parts))


def _tails(checker: Checker, g: Term, slope: Term) -> Iterator[Term]:
    """Claims, any of which bounds one label's unimodal loss below at both ends of the scores."""
    low, high = checker.objective.ranges.score_ends
    if low is None:
        # If g <= c*g' to the left of 0, its integral there is at most c*g(0), as for exp(z/c).
        decays = any_of(compare(Z, ">="), compare(g * _at(slope, 0), "<=", _at(g, 0) * slope))
        starts = all_of(compare(_at(g, 0), ">"), compare(_at(slope, 0), ">"))
        yield all_of(_at(checker.objective.ranges.scores, 0), starts, decays)

    def levels_off(side: int, end: Term | None, far: int) -> Term:
        if end is None:
            return _levels_off(g, side, far)
        # Towards a finite end, a loss with a bounded slope falls by a finite amount.
        return any_of(compare(side * (end - Z), ">=", 1), compare(side * g, ">=", -far))

    for far in FAR:
        yield all_of(levels_off(-1, low, far), levels_off(1, high, far))
