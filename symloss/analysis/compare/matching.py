"""Guesses how two losses are related, and the parameter values that relate them. Never a proof."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, islice, product
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from symloss.formulas.derivatives import KINKS, branches
from symloss.formulas.transform import transform
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import ONE, Term, add, all_of, call, mul, num, var
from symloss.numeric.evaluation import compiled, mp
from symloss.search.budget import Budget

Setting = Mapping[str, Any]
_SIZES = [Fraction(n, 16) for n in (2, 6, 10, 4, 24, 40, 14, 3, 56, 1, 20, 7, 32, 12, 5, 80, 9)]
_PLAIN = [Fraction(text) for text in ("2", "1/4", "1/10", "3", "1", "-1")]
_SOLVED = 1e-11


@dataclass(frozen=True)
class Slopes:
    """The two losses' slopes, label by label, and the outputs at which to compare them."""

    first: Sequence[Term]
    second: Sequence[Term]
    outputs: Sequence[Mapping[str, Any]]

    def residual(self, level: str, setting: Setting) -> Any:
        """Numbers that all vanish if the losses are related at that level. None if undefined."""
        try:
            a, b = (
                np.array(
                    [[float(compiled(t)({**setting, **x})) for t in side] for x in self.outputs]
                )
                for side in (self.first, self.second)
            )
        except ArithmeticError:
            return None
        if level == "identical":
            return ((a - b) / (np.abs(a).max() or 1)).ravel()
        if level == "same_optimum":  # the slopes may differ by any positive function of the output
            a, b = (x / np.maximum(np.abs(x).sum(1, keepdims=True), 1e-300) for x in (a, b))
            return (a - b).ravel()
        return (a / (np.abs(a).sum() or 1) - b / (np.abs(b).sum() or 1)).ravel()

    def seem(self, level: str, settings: Sequence[Setting]) -> bool:
        found = (self.residual(level, setting) for setting in settings)
        return all(r is not None and np.abs(r).max() < _SOLVED for r in found)


def holds(domain: Term, setting: Setting) -> bool:
    try:
        return bool(compiled(domain)(setting))
    except ArithmeticError:
        return False


def branch_at(term: Term, setting: Setting) -> Term:
    """The term with each kink that the setting decides replaced by the branch that it takes."""

    def taken(part: Term) -> Term:
        if part.op not in KINKS:
            return part
        test, then, otherwise = branches(part)
        if not test.names <= setting.keys():
            return part
        return then if holds(test, setting) else otherwise

    return transform(term, taken)


def real(number: Fraction | float) -> Any:
    return (
        mp.mpf(number.numerator) / number.denominator
        if isinstance(number, Fraction)
        else mp.mpf(number)
    )


def settings(names: Sequence[str], domain: Term, count: int) -> list[dict[str, Fraction]]:
    """Simple rational points of the domain, as different from one another as chance makes them."""
    generator = np.random.default_rng(0)
    found: list[dict[str, Fraction]] = []
    for scale in (1, -1, Fraction(1, 64), 16):
        for _ in range(40 * count):
            point = {
                name: _SIZES[generator.integers(len(_SIZES))]
                * (scale if generator.random() < 0.7 else 1)
                for name in names
            }
            if point not in found and holds(domain, {k: real(x) for k, x in point.items()}):
                found.append(point)
            if len(found) == (count if names else 1):
                return found
    return found


def real_settings(names: Sequence[str], domain: Term, count: int) -> list[Setting]:
    return [{k: real(x) for k, x in point.items()} for point in settings(names, domain, count)]


def plain_settings(names: Sequence[str], domain: Term) -> list[dict[str, Fraction]]:
    """A few points of the domain for a counterexample, with the plainest numbers first."""
    grid = (dict(zip(names, row, strict=True)) for row in product(_PLAIN, repeat=len(names)))
    inside = (p for p in islice(grid, 2000) if holds(domain, {k: real(x) for k, x in p.items()}))
    points = [*islice(inside, 1), *settings(names, domain, 3)]
    for base, name, value in product(points[:1], names[:4], (-1, 0)):
        if holds(domain, {k: real(x) for k, x in base.items()} | {name: real(value)}):
            points.append(base | {name: Fraction(value)})
    return [point for index, point in enumerate(points) if point not in points[:index]]


def conditions_on(domain: Term, names: Sequence[str]) -> Term:
    return all_of(*(part for part in conjuncts(domain) if part.names <= set(names)))


def _solve(residual: Callable[[Any], Any], start: Any, budget: Budget) -> Any:
    """A zero of the residual near the start, by Gauss-Newton steps that are halved as needed."""
    point, now = start, residual(start)
    if now is not None:
        for _ in range(40):
            budget.spend()
            size = np.linalg.norm(now)
            moved = [residual(point + step) for step in 1e-7 * np.eye(len(point))]
            if size < 1e-15 or any(row is None for row in moved):
                break
            step = np.linalg.lstsq((np.array(moved) - now).T / 1e-7, -now, rcond=1e-5)[0]
            trials = ((point + step / 2**k, residual(point + step / 2**k)) for k in range(8))
            better = next(
                ((x, r) for x, r in trials if r is not None and np.linalg.norm(r) < size), None
            )
            if better is None:
                break
            point, now = better
            if np.linalg.norm(now) > 0.99 * size:
                break
    return point if now is not None and np.abs(now).max() < _SOLVED else None


def _rational(number: float) -> fmpq | None:
    close = Fraction(number).limit_denominator(200_000)
    near = abs(close - Fraction(number)) < 2e-13 * max(1, abs(number))
    return fmpq(close.numerator, close.denominator) if near else None


def _fraction_through(
    points: Sequence[Mapping[str, Fraction]], values: Sequence[fmpq]
) -> Term | None:
    """The simplest ratio of multilinear polynomials with these values, if the data confirm it."""
    names = sorted(points[0])
    if len(set(map(str, values))) == 1:
        return num(values[0])
    for used in (subset for size in (1, 2) for subset in combinations(names, size)):
        monomials = [part for size in range(len(used) + 1) for part in combinations(used, size)]
        rows = []
        for point, value in zip(points, values, strict=True):
            sizes = [mul(*(fmpq(*point[n].as_integer_ratio()) for n in m)).data for m in monomials]
            rows.append([*sizes, *(-value * size for size in sizes)])
        kernel, nullity = fmpq_mat(rows).numer_denom()[0].nullspace()
        if nullity and len(rows) >= len(rows[0]):
            weights = [fmpq(kernel[i, 0]) for i in range(len(rows[0]))]
            above, below = weights[: len(monomials)], weights[len(monomials) :]
            scale = next((weight for weight in below if weight != 0), None)
            if scale is not None:
                top, bottom = (
                    add(
                        *(
                            mul(w / scale, *map(var, m))
                            for w, m in zip(row, monomials, strict=True)
                            if w != 0
                        )
                    )
                    for row in (above, below)
                )
                return top if bottom is ONE else top / bottom
    return None


_WARPS: list[tuple[Callable[[Any], Any], Callable[[Term], Term]]] = [
    (lambda x: x, lambda term: term),
    (np.exp, lambda term: call("log", term)),
    (np.log, lambda term: call("exp", term)),
    (np.square, lambda term: call("sqrt", term)),
]


def _recognise(points: Sequence[Mapping[str, Fraction]], values: Sequence[float]) -> Term | None:
    for warp, undo in _WARPS:
        with np.errstate(all="ignore"):
            warped = warp(np.array(values))
        exact = [x for value in warped if abs(value) < 1e9 and (x := _rational(value)) is not None]
        if len(exact) == len(values) and (term := _fraction_through(points, exact)) is not None:
            return undo(term)
    return None


def fit(
    slopes: Slopes,
    level: str,
    unknown: Sequence[str],
    ranges: Term,
    points: Sequence[Mapping[str, Fraction]],
    budget: Budget,
) -> dict[str, Term] | None:
    """Formulas for the unknowns, in the parameters of ``points``, that seem to fit."""
    solutions: list[Any] = []
    starts = [
        np.array([float(s[name]) for name in unknown])
        for s in settings(sorted(ranges.names | set(unknown)), ranges, 3)
    ]
    for point in points:
        known = {name: real(value) for name, value in point.items()}

        def residual(guess: Any, known: Setting = known) -> Any:
            if np.abs(guess).max() > 1e4:
                return None
            return slopes.residual(
                level, {**known, **dict(zip(unknown, map(real, guess), strict=True))}
            )

        found = (_solve(residual, start, budget) for start in [*solutions[-1:], *starts])
        solution = next((x for x in found if x is not None), None)
        if solution is None:
            return None
        solutions.append(solution)
    terms = [_recognise(points, column) for column in np.array(solutions).T.tolist()]
    if any(term is None for term in terms):
        return None
    return {name: term for name, term in zip(unknown, terms, strict=True) if term is not None}


def special_values(names: Sequence[str]) -> Iterator[dict[str, str]]:
    """Values at which a parameter often has no effect."""
    for name, value in product(names, ("0", "1", "2", "1/2")):
        yield {name: value}
