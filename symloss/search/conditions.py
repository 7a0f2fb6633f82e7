"""Writes a union of cells as a short condition on the parameters."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, permutations

from symloss.formulas.printing import show
from symloss.kernel import algebra, signs
from symloss.kernel.terms import (
    NEG,
    NONNEG,
    NONPOS,
    NONZERO,
    ONE,
    POS,
    ZERO,
    Term,
    compare,
    num,
    var,
)
from symloss.search.points.grid import Values
from symloss.search.points.numbers import Point, point_at
from symloss.search.points.sampling import linear_in_variable

_ABOVE = {POS: "<", NONNEG: "<="}
_Literal = tuple[Term, set[int]]  # a comparison, and the points at which it is true


def written_fact(factor: Term, allowed: int) -> Term:
    """A sign condition as people write it: ``R > 2`` or ``lo + hi == 1``."""
    rows = list(algebra.monomials(factor))
    if (
        len(factor.names) == 1
        and (line := linear_in_variable(factor, min(factor.names)))
        and line[1].op == "num"
    ):
        relation = allowed if line[1].data > 0 else signs.flip(allowed)
        return compare(var(min(factor.names)), relation, algebra.negative(algebra.quotient(*line)))
    left = algebra.plus(
        *(algebra.times(num(c), unit) for c, unit in rows if c > 0 and unit is not ONE)
    )
    return compare(left, allowed, algebra.minus(left, factor))


def condition_for(cuts: list[Term], labelled: list[tuple[Values, bool]]) -> str | None:
    """A short condition on the cuts' signs that is true at just the points labelled true."""
    if all(label for _, label in labelled):
        return "True"
    wanted = {index for index, (_, label) in enumerate(labelled) if label}
    if not wanted:
        return "False"
    literals = []
    for factor in dict.fromkeys(cuts):
        found = [sign_at(factor, point) for point, _ in labelled]
        if not all(found):
            continue
        for allowed in (ZERO, POS, NEG, NONNEG, NONPOS, NONZERO):
            literals.append(
                (written_fact(factor, allowed), {i for i, s in enumerate(found) if s & allowed})
            )
    options = _short_clauses(literals, wanted)
    clauses: list[list[str]] = []
    covered: set[int] = set()
    while covered != wanted:
        chosen, points = max(
            options, key=lambda option: len(option[1] - covered), default=((), set())
        )
        if covered | points != wanted:
            longer, reached = _long_clause(literals, wanted - covered, wanted)
            if not reached and points <= covered:
                longer, reached = _long_clause(literals, {min(wanted - covered)}, wanted)
            chosen, points = (longer, reached) if reached else (chosen, points)
        if points <= covered:
            return None
        clauses.append(_chained([condition for condition, _ in chosen]))
        covered |= points
    bracket = "({})" if len(clauses) > 1 else "{}"
    texts = [bracket.format(" and ".join(c)) if len(c) > 1 else c[0] for c in clauses]
    return " or ".join(texts)


def _short_clauses(
    literals: list[_Literal], wanted: set[int]
) -> list[tuple[tuple[_Literal, ...], set[int]]]:
    """Conjunctions that are true at wanted points only, the shortest first, with those points."""
    longest = 3 if len(literals) < 80 else 2  # comparisons in one clause
    useful = [literal for literal in literals if literal[1] & wanted]
    return [
        (chosen, points)
        for count in range(1, longest + 1)
        for chosen in combinations(useful, count)
        if (points := _common(chosen)) and points <= wanted
    ]


def _long_clause(
    literals: list[_Literal], seeds: set[int], wanted: set[int]
) -> tuple[tuple[_Literal, ...], set[int]]:
    """All that is true of some points, less what is not needed to keep the unwanted points out."""
    chosen = sorted((x for x in literals if seeds <= x[1]), key=lambda x: len(x[1] & wanted))
    if not chosen or not _common(chosen) <= wanted:
        return (), set()
    for literal in list(chosen):
        rest = [other for other in chosen if other is not literal]
        if rest and _common(rest) <= wanted:
            chosen = rest
    return tuple(chosen), _common(chosen)


def _common(literals: Sequence[_Literal]) -> set[int]:
    return set.intersection(*(points for _, points in literals))


def _chained(conditions: list[Term]) -> list[str]:
    """The conditions as text, with two bounds on one quantity as ``0 <= r <= 1``."""
    for lower, upper in permutations(conditions, 2):
        if lower.args[0] is upper.args[0] and lower.data in _ABOVE and upper.data in (NEG, NONPOS):
            rest = [condition for condition in conditions if condition not in (lower, upper)]
            return [f"{show(lower.args[1])} {_ABOVE[lower.data]} {show(upper)}", *_chained(rest)]
    return list(map(show, conditions))


def sign_at(factor: Term, point: Values) -> int:
    return _point(tuple(point.items())).sign(factor)


@lru_cache(maxsize=4096)
def _point(values: tuple[tuple[str, Term], ...]) -> Point:
    """Every cut is evaluated at the same points."""
    return point_at(dict(values))
