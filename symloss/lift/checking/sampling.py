"""Where to test a lift: parameter values in range, and points between a formula's switches."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from symloss.kernel.terms import Term, subterms
from symloss.numeric import bigfloat
from symloss.numeric.bigfloat import Real

# Offset so that no point falls on a round number, where kinks are.
_STEPS = [*np.arange(0.25, 8, 0.5), *range(8, 40, 2), 45, 60, 80, 95, 110, 150, 200, 250]
_GRID = sorted(side * (float(step) + 0.0137) for step in _STEPS for side in (-1, 1))
_FAR = [side * 1.0137 * 10**power for power in (3, 4, 5, 6) for side in (-1, 1)]
_GENERIC = (0.375, 1.75, 2.5, 0.125, 0.625, 3.25, -0.375, -2.5, 12.5)


@dataclass(frozen=True)
class Line:
    """The outputs at which one class, or the only output, has logit t and the rest have 0."""

    names: Sequence[str]
    index: int
    parameters: Mapping[str, float]

    @property
    def name(self) -> str:
        return self.names[self.index]

    @property
    def is_probability(self) -> bool:
        return self.name.startswith("q")

    def at(self, t: float) -> dict[str, Real]:
        if not self.is_probability:
            return {**dict.fromkeys(self.names, 0.0), self.name: t, **self.parameters}
        own, other = bigfloat.shares(t, max(len(self.names) - 1, 1))
        return {**dict.fromkeys(self.names, other), self.name: own, **self.parameters}

    def describe(self, t: float) -> str:
        """The moving output's value, in a form that tells 1 from 1 - 1e-12."""
        if not self.is_probability:
            return f"{t:.4g}".replace("inf", "oo")
        if math.isinf(t):
            return "1" if t > 0 else "0"
        others = max(len(self.names) - 1, 1)
        own, other = map(float, bigfloat.shares(t, others))
        return f"1 - {others * other:.3g}" if own > 0.999 else f"{own:.4g}"

    def grid(self) -> list[float]:
        return _GRID if self.is_probability else sorted(_GRID + _FAR)

    def crossings(self, terms: Iterable[Term]) -> list[float]:
        """Where a condition, abs, max or min in the terms changes sides."""
        found: set[float] = set()
        for switch in switches(terms):
            # An inner switch marks where an outer one can change twice between grid points.
            found.update(self.zeros(switch, sorted({*self.grid(), *found})))
        return sorted(found)

    def zeros(self, switch: Term, grid: list[float]) -> Iterator[float]:
        def positive(t: float) -> bool:
            return bool(bigfloat.precise(switch, self.at(t)) > 0)

        for (low, before), (high, after) in pairwise((t, positive(t)) for t in grid):
            if before != after:
                inside, outside = (low, high) if before else (high, low)
                zero = bigfloat.boundary(inside, outside, positive, 56)
                yield float(f"{zero:.13g}") if abs(zero) > 1e-13 else 0.0

    def cover(self, terms: Iterable[Term]) -> list[float]:
        """The grid, and points in every piece into which the terms' switches cut the line."""
        return sorted({*self.grid(), *between(self.crossings(terms))})


def between(cuts: Sequence[float]) -> list[float]:
    """A point in each piece into which the sorted cuts divide the line."""
    inner = [low + (high - low) * 0.4863 for low, high in pairwise(cuts) if high - low > 1e-9]
    return [cuts[0] - 0.4863, *inner, cuts[-1] + 0.4863] if cuts else []


def switches(terms: Iterable[Term]) -> list[Term]:
    """The quantities whose signs choose between branches, innermost first."""
    found: dict[Term, None] = {}
    for term in subterms(*terms):
        if term.op in ("compare", "max", "min"):
            found[term.args[0] - term.args[1]] = None
        elif term.op == "abs":
            found[term.args[0]] = None
    return [switch for switch in found if switch.names]


def lines(names: Sequence[str], label: int, parameters: Mapping[str, float]) -> list[Line]:
    """For several classes, the true class's line and a wrong class's."""
    indices = {label % len(names), (label + 1) % len(names)}
    return [Line(names, index, parameters) for index in sorted(indices)]


def parameter_samples(names: Sequence[str], domain: Term, count: int) -> list[dict[str, float]]:
    """Up to ``count`` different points of the domain, with values that float32 holds exactly."""
    if not names:
        return [{}]
    sides = (side for term in subterms(domain) if term.op == "compare" for side in term.args)
    ends = sorted({bigfloat.value(side, {}) for side in sides if not side.names})
    near = [low + (high - low) * share for low, high in pairwise(ends) for share in (0.25, 0.625)]
    near += [end + step * max(1, abs(end)) for end in ends for step in (-0.75, 0.75, 1.5)]
    generator = np.random.default_rng(0)
    found: list[dict[str, float]] = []
    for pool in (_GENERIC[:6], [*_GENERIC, *near], [*_GENERIC, *near, *ends]):
        values = [float(np.float32(value)) for value in pool if math.isfinite(value)]
        for _ in range(300):
            point = {name: float(generator.choice(values)) for name in names}
            if point not in found and bigfloat.is_true(domain, point):
                found.append(point)
            if len(found) == count:
                return found
    return found
