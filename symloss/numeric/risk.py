"""Minimises the risk numerically, from the loss's values alone."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from symloss.formulas.derivatives import without_zeros
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import POS, Term, var
from symloss.kernel.text.reading import PartialLosses
from symloss.numeric.evaluation import Point, Real, compiled, evaluate, mp, tied

_POSTERIORS = [mp.mpf(tenths) / 10 for tenths in (1, 3, 8)]
_TOLERANCE = mp.mpf(10) ** -33
_GOLDEN = (3 - mp.sqrt(5)) / 2
_MAX_STEPS = 250
_VALLEYS = 3  # how many of the lowest local minima are refined
_TAIL = 6  # outputs at each end of the grid that may be out of the working precision's reach


@cache
def grid(output: str) -> list[Real]:
    """Outputs that are even in the middle, and crowd towards the ends. It is symmetric."""
    if output == "z":
        half = [mp.mpf(k) / 7 - mp.mpf(1) / 13 for k in range(1, 22)]
        half += [mp.mpf(k) for k in (3.5, 4.25, 5.5, 7.5, 11, 17, 28, 45)]
        return [-z for z in reversed(half)] + half
    half = [mp.mpf(10) ** -k for k in (31, 20, 13, 9, 6, 4, 3, 2)]
    half += [mp.mpf(k) / 47 for k in range(1, 24)]
    return half + [1 - q for q in reversed(half)]


def _posteriors(bounds: Term, setting: Point) -> list[Real]:
    """The usual posteriors to try, moved in proportion to lie within some bounds."""
    low, high = mp.zero, mp.one
    for bound in conjuncts(bounds):
        is_first = bound.args[0] is var("p")
        value = evaluate(bound.args[is_first], setting)
        if bool(bound.data & POS) == is_first:
            low = max(low, value)
        else:
            high = min(high, value)
    return [low + (high - low) * p for p in _POSTERIORS]


class Landscape:
    """The two partial losses along the output's range, at one setting of the parameters."""

    def __init__(self, losses: PartialLosses, setting: Point) -> None:
        self.output, self.slopes, self.setting = losses.output, losses.slopes, setting
        self.ends = (mp.zero, mp.one) if self.output == "q" else (-mp.inf, mp.inf)
        self.grid = grid(self.output)
        self.posteriors = _posteriors(losses.posteriors, setting)
        self._bounds = losses.posteriors
        self._partials = [compiled(without_zeros(term)) for term in (losses.zero, losses.one)]
        self._minimisers: dict[Real, Real | None] = {}
        self._valleys: dict[Real, list[tuple[Real, Real]]] = {}
        for _ in range(_TAIL):
            try:
                self.partials(self.grid[0]), self.partials(self.grid[-1])
                break
            except ArithmeticError:  # as when 1 + erf(z) rounds to 0
                self.grid = self.grid[1:-1]
        self.values = [self.partials(x) for x in self.grid]  # indexed by the label

    def allows(self, p: Real) -> bool:
        """Whether a posterior is within the loss's bounds on it."""
        return bool(evaluate(self._bounds, {**self.setting, "p": p}))

    def partials(self, x: Real) -> list[Real]:
        point = {**self.setting, self.output: x}
        return [partial(point) for partial in self._partials]

    def risk(self, x: Real, p: Real) -> Real:
        """The risk, or its slope if the loss is given by its derivative."""
        zero, one = self.partials(x)
        return p * one + (1 - p) * zero

    def minimiser(self, p: Real) -> Real | None:
        """The best output found, which may be an end. None if several are as good."""
        if p not in self._minimisers:
            self._minimisers[p] = self._by_slope(p) if self.slopes else self._by_value(p)
        return self._minimisers[p]

    def risks(self, p: Real) -> list[Real]:
        """At each output of the grid."""
        rest = 1 - p
        return [p * one + rest * zero for zero, one in self.values]

    def valleys(self, p: Real) -> list[tuple[Real, Real]]:
        """The risk and the output at the lowest few local minima, the lowest first."""
        if p not in self._valleys:
            self._valleys[p] = self._refined(p)
        return self._valleys[p]

    def _refined(self, p: Real) -> list[tuple[Real, Real]]:
        risks = self.risks(p)
        last = len(risks) - 1
        lows = [i for i, risk in enumerate(risks) if risk <= min(risks[max(0, i - 1) : i + 2])]
        found = []
        for i in sorted(lows, key=risks.__getitem__)[:_VALLEYS]:
            if i in (0, last):
                found.append((risks[i], self.ends[i == last]))
            elif risks[i - 1] == risks[i] == risks[i + 1]:
                found.append((risks[i], self.grid[i]))
            else:
                found.append(_brent(lambda x: self.risk(x, p), *self.grid[i - 1 : i + 2]))
        return sorted(found)

    def _by_value(self, p: Real) -> Real | None:
        risks = self.risks(p)
        least = min(risks)
        if sum(tied(risk, least) for risk in risks) > 1:
            return None
        found = self.valleys(p)
        return None if len(found) > 1 and tied(found[0][0], found[1][0]) else found[0][1]

    def _by_slope(self, p: Real) -> Real | None:
        """Without values to compare, only a single valley is conclusive."""
        rising = [p * one + (1 - p) * zero > 0 for zero, one in self.values]
        if rising != sorted(rising):
            return None
        if rising[0] or not rising[-1]:
            return self.ends[not rising[0]]
        high = self.grid[rising.index(True)]
        low = self.grid[rising.index(True) - 1]
        while high - low > _TOLERANCE:
            middle = (low + high) / 2
            low, high = (low, middle) if self.risk(middle, p) > 0 else (middle, high)
        return low


def _brent(
    function: Callable[[Real], Real], low: Real, best: Real, high: Real
) -> tuple[Real, Real]:
    """The least value in a bracket and its place, by parabolas guarded by golden sections."""
    seen = [(function(best), best)]
    step = older = mp.zero
    for _ in range(_MAX_STEPS):
        if high - low < 8 * _TOLERANCE:
            break
        far = high - best if high - best > best - low else low - best
        jump = _vertex(seen) if len(seen) == 3 else None
        if jump is not None and abs(jump) < abs(older) / 2 and low < best + jump < high:
            older, step = step, jump
        else:
            older, step = far, _GOLDEN * far
        if abs(step) < _TOLERANCE:
            step = _TOLERANCE if far > 0 else -_TOLERANCE
        x = best + step
        value = function(x)
        if value < seen[0][0]:
            low, high, best = (best, high, x) if x > best else (low, best, x)
        else:
            low, high = (low, x) if x > best else (x, high)
        seen = sorted([*seen, (value, x)], key=lambda pair: pair[0])[:3]
    return seen[0]


def _vertex(points: list[tuple[Real, Real]]) -> Real | None:
    """How far the vertex of the parabola through three points lies from the first."""
    (fx, x), (fw, w), (fv, v) = points
    r, s = (x - w) * (fx - fv), (x - v) * (fx - fw)
    return None if r == s else ((x - w) * r - (x - v) * s) / (2 * (s - r))
