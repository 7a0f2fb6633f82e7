"""How a single score's h relates to g: jumps of g, gaps, and where h is not positive."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, product

from flint import fmpq

from symloss.analysis.boosting.claims import Checker, Z, switches
from symloss.formulas.printing import show
from symloss.kernel.terms import (
    NIL,
    Term,
    all_of,
    any_of,
    between,
    call,
    compare,
    num,
    substitute,
    subterms,
)
from symloss.numeric import bigfloat
from symloss.numeric.evaluation import compiled, mp
from symloss.results.boosting import ByLabel, Consequence, Objective, Stretch
from symloss.results.verdict import Verdict
from symloss.search.claims import find_point

_GRID = [k / 8 + 0.0137 for k in range(-240, 241)]
# Real labels can be large, and so can the scores that fit them.
_WIDE_GRID = sorted([*_GRID, *(side * 31 * 1.2**k for side in (1, -1) for k in range(58))])


def jump(checker: Checker) -> Verdict | None:
    """A refutation of continuity: on the two sides of some score, g stays a fixed gap apart."""
    objective, t = checker.objective, checker.fresh("t")
    for (g,) in objective.gradient.values():
        for test, (then, otherwise) in switches(g, "z").items():
            for edge in (part for part in subterms(test) if part.op == "compare"):
                parted = all_of(
                    compare(edge.args[0], "==", edge.args[1]), compare(then, "!=", otherwise)
                )
                point = find_point(parted, checker.budget, checker.everywhere)
                if point is None:
                    continue
                point = {"z": NIL, **point}
                sides = (substitute(g, {**point, "z": point["z"] + k * t}) for k in (1, -1))
                gap, least = call("abs", next(sides) - next(sides)), num(fmpq(1, 10**12))
                verdict = checker.holds(compare(gap, ">", least), between(NIL, t, least**2))
                if verdict.verdict == "proved":
                    return Consequence(
                        verdict.theorem,
                        certificate=verdict.certificate,
                        follows="refuted",
                        point={name: show(value) for name, value in sorted(point.items())},
                    )
    return None


def largest_gap(objective: Objective, derivative: ByLabel) -> str | None:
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


def not_positive(objective: Objective, labels: Sequence[float]) -> Iterator[Stretch]:
    """The stretches of raw scores on which h <= 0, by sampling and bisection.

    Real labels are taken from ``labels``, or else a few are chosen.
    """
    if objective.task == "binary":
        for y, (h,) in objective.hessian.items():
            yield from _stretches(objective.label_value(y), h, _GRID, (-math.inf, math.inf))
        return
    ranges = objective.ranges
    low, high = (
        side * math.inf if end is None else bigfloat.value(end, {})
        for side, end in zip((-1, 1), ranges.score_ends, strict=True)
    )
    near = [end + side * 2.0**-k for end, side in ((low, 1), (high, -1)) for k in range(1, 20)]
    grid = sorted(z for z in [*_WIDE_GRID, *near] if low < z < high)
    for label in labels or ranges.some_labels():
        plain = int(label) if float(label).is_integer() else label
        yield from _stretches(plain, objective.hessian[0][0], grid, (low, high))


def _stretches(
    label: float, term: Term, grid: Sequence[float], ends: tuple[float, float]
) -> Iterator[Stretch]:
    function = compiled(term)

    def is_low(z: float) -> bool:
        return bool(function({"z": mp.mpf(z), "y": mp.mpf(label)}) <= 0)

    def edge(inside: int, outside: int) -> float:
        if not 0 <= outside < len(grid):
            return ends[outside > 0]
        return round(bigfloat.boundary(grid[inside], grid[outside], is_low, 48), 9) + 0.0

    for low, run in groupby(range(len(grid)), lambda i: is_low(grid[i])):
        if low:
            indices = list(run)
            first, last = indices[0], indices[-1]
            least = min(function({"z": mp.mpf(grid[i]), "y": mp.mpf(label)}) for i in indices)
            yield label, edge(first, first - 1), edge(last, last + 1), float(least)


def where_positive(checker: Checker) -> tuple[str, Verdict] | None:
    """With real labels, a condition on z that holds exactly where h > 0, and the proof of that."""
    h = checker.objective.hessian[0][0]
    roots = checker.roots(h)
    sides: list[Callable[[Term], tuple[Term, Term]]] = [
        lambda root: (compare(Z, "<", root), compare(Z, ">=", root)),
        lambda root: (compare(Z, ">", root), compare(Z, "<=", root)),
    ]
    regions = [side(root) for root, side in product(roots, sides)]
    if len(roots) == 2:
        for low, high in (roots, roots[::-1]):
            outside = any_of(compare(Z, "<=", low), compare(Z, ">=", high))
            regions.append((between(low, Z, high), outside))
    for inside, outside in regions:
        claim = all_of(any_of(outside, compare(h, ">")), any_of(inside, compare(h, "<=")))
        if (verdict := checker.holds(claim)).verdict == "proved":
            return show(inside), verdict
    return None
