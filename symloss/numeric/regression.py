"""The minimisers of a regression loss for many labels, in float64. Nothing here is a proof.

The risk's valleys are found on a grid, for a summary of the labels. The best few are then followed
to the bottom with all the labels, by the sign of the slope, which stays accurate where values tie.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from symloss.formulas.derivatives import differentiate
from symloss.formulas.simplify import neat
from symloss.kernel.context import context
from symloss.kernel.regression.reading import RegressionLoss
from symloss.numeric.arrays import Array, on_arrays

_SUMMARY = 1_000  # labels that stand for all of them on the grid
_VALLEYS = 3  # that are followed to the bottom
_SWEEPS = 200  # over several outputs
_ROUNDING = 1e-13  # of a sum, relative to the sum of its terms' sizes
_CHUNK = 1 << 15  # labels at a time, so that the intermediate values stay in the cache


def minimise(
    loss: RegressionLoss,
    labels: Any,
    weights: Any = None,
    setting: Mapping[str, float] | None = None,
) -> dict[str, tuple[float, float]]:
    """For each output, the least and the greatest value in the risk's lowest valley.

    ``setting`` gives the parameters' values. Several outputs are improved in turn, until none
    moves. Raises ArithmeticError if the risk has no value anywhere, or if they do not settle.

    >>> from symloss import Loss
    >>> minimise(Loss("abs(z-y)", regression=True).meaning, [1, 2, 4, 9])
    {'z': (2.0, 4.0)}
    """
    values, places = np.unique(np.asarray(labels, float), return_inverse=True)
    chances = np.bincount(places.ravel(), weights).astype(float)
    values, chances = values[chances > 0], chances[chances > 0] / chances.sum()
    point = {name: np.float64(value) for name, value in (setting or {}).items()}
    risks = [_Risk(loss, name, values, chances, point) for name in loss.outputs]
    point.update({risk.output: risk.start() for risk in risks})
    found: dict[str, tuple[float, float]] = {}
    for _ in range(_SWEEPS):
        moved = False
        for risk in risks:
            found[risk.output] = low, high = risk.minimisers()
            best = risk.within(low if low == high else low / 2 + high / 2)
            moved |= not math.isclose(best, point[risk.output], rel_tol=1e-11, abs_tol=1e-300)
            point[risk.output] = best
        if len(risks) == 1 or not moved:
            return found
    raise ArithmeticError("the outputs did not settle")


def _summary(labels: Array, chances: Array) -> tuple[Array, Array]:
    """Sorted labels, merged into runs that have about the same chance. The extremes are kept."""
    if len(labels) <= _SUMMARY:
        return labels, chances
    runs = (np.cumsum(chances) * _SUMMARY).astype(int) + 1
    runs[0], runs[-1] = 0, _SUMMARY + 2
    starts = np.flatnonzero(np.diff(runs, prepend=-1))
    middles = (starts + np.append(starts[1:], len(labels)) - 1) // 2
    return labels[middles], np.add.reduceat(chances, starts)


class _Risk:
    """The risk as a function of one output. ``point`` holds the other names' current values."""

    def __init__(
        self,
        loss: RegressionLoss,
        output: str,
        labels: Array,
        chances: Array,
        point: dict[str, Any],
    ) -> None:
        self.output, self.labels, self.chances, self.point = output, labels, chances, point
        self.loss = None if loss.slopes else loss.loss
        self.slope = loss.loss if loss.slopes else neat(differentiate(loss.loss, output), context())
        self.low, self.high = (
            end.data * math.inf if end.op == "oo" else float(on_arrays(end, point))
            for end in (loss.ranges[output].low, loss.ranges[output].high)
        )
        self.summary = _summary(labels, chances)
        self.grid = self._grid()

    def _grid(self) -> Array:
        labels = self.summary[0]
        lengths = np.concatenate([2.0 ** np.arange(-60, 61), np.arange(1, 160) / 8])
        parts = [labels, labels[1:] / 2 + labels[:-1] / 2, lengths, -lengths, np.zeros(1)]
        if len(labels) <= 50:
            parts += list(np.linspace(labels[:-1], labels[1:], 16))
        parts += [
            labels[0] - lengths,
            labels[-1] + lengths,
            self.low + lengths,
            self.high - lengths,
        ]
        if math.isfinite(self.high - self.low):
            parts.append(np.linspace(self.low, self.high, 200))
        grid: Array = np.unique(np.concatenate(parts))
        return grid[(self.low < grid) & (grid < self.high)]

    def start(self) -> Any:
        return self.grid[np.argmin(np.abs(self.grid - 1))]

    def within(self, output: float) -> Any:
        """An end becomes the nearest point of the grid, at which the loss has a value."""
        if self.low < output < self.high:
            return np.float64(output)
        return self.start() if math.isnan(output) else np.clip(output, self.grid[0], self.grid[-1])

    def _terms(self, term: Any, output: Any, labels: Array) -> Array:
        values = on_arrays(term, {**self.point, self.output: output, "y": labels})
        return np.broadcast_to(values, np.broadcast_shapes(np.shape(output), labels.shape))

    def _mean(self, term: Any, output: float) -> tuple[float, float]:
        """The mean of a term over all the labels, and the mean of its size."""
        total = size = 0.0
        with np.errstate(all="ignore"):
            for start in range(0, len(self.labels), _CHUNK):
                part = slice(start, start + _CHUNK)
                terms = (
                    self._terms(term, np.float64(output), self.labels[part]) * self.chances[part]
                )
                total, size = total + float(terms.sum()), size + float(np.abs(terms).sum())
        return total, size

    def _sign(self, output: float, rounding: float = _ROUNDING) -> int:
        """That of the slope. It is 0 if the slope is lost in rounding, or has no value."""
        total, size = self._mean(self.slope, output)
        if not (abs(total) > rounding * size or math.isinf(total)):
            return 0
        return 1 if total > 0 else -1

    def _on_grid(self, term: Any) -> tuple[Array, Array]:
        labels, chances = self.summary
        with np.errstate(all="ignore"):
            terms = self._terms(term, self.grid[:, None], labels) * chances
            return terms.sum(axis=1), np.abs(terms).sum(axis=1)

    def minimisers(self) -> tuple[float, float]:
        slopes, sizes = self._on_grid(self.slope)
        known = np.flatnonzero((np.abs(slopes) > _ROUNDING * sizes) | np.isinf(slopes))
        # Beyond the ends, the risk is taken to rise.
        places = [-1, *known.tolist(), len(self.grid)]
        rises = [False, *(slopes[known] > 0).tolist(), True]
        valleys = [
            (places[k], places[k + 1]) for k in range(len(rises) - 1) if rises[k + 1] > rises[k]
        ]
        heights = self._heights(slopes)
        if not np.isfinite(heights).any() and len(valleys) > 1:
            raise ArithmeticError("the risk has no value")
        valleys.sort(key=lambda span: heights[max(span[0], 0) : span[1] + 1].min())
        found = [self._bottom(*span) for span in valleys[:_VALLEYS]]
        if self.loss is None:
            return found[0]
        # A loss that jumps can be lowest where no slope leads.
        lowest = float(self.grid[np.argmin(heights)])
        risks = [max(self._value(x) for x in (a, a / 2 + b / 2, b)) for a, b in found]
        least, (rival, size) = min(risks), self._mean(self.loss, lowest)
        if rival < least - 1e-9 * size or (self._is_stepped(sizes) and rival < math.inf):
            return self._plateau(lowest, rival + _ROUNDING * size)
        return found[risks.index(least)]

    def _plateau(self, output: float, height: float) -> tuple[float, float]:
        """The interval around a point of the grid on which the risk is no higher than there."""
        ends = []
        for side in (-1, 1):
            index, step = int(np.searchsorted(self.grid, output)), 1
            while 0 <= index < len(self.grid) and self._value(self.grid[index]) <= height:
                index, step = index + side * step, 2 * step
            if not 0 <= index < len(self.grid):
                ends.append(self.low if side < 0 else self.high)
                continue
            edge = _boundary(output, float(self.grid[index]), lambda x: self._value(x) <= height)
            ends.append(self._snapped(edge))
        is_point = math.isclose(*ends, rel_tol=1e-5, abs_tol=1e-9)
        return (output, output) if is_point else (ends[0], ends[1])

    def _is_stepped(self, sizes: Array) -> bool:
        """Whether the loss changes, though its slope is always zero."""
        return not sizes.any() and bool(np.ptp(self._on_grid(self.loss)[0]) > 0)

    def _heights(self, slopes: Array) -> Array:
        if self.loss is not None:
            heights = self._on_grid(self.loss)[0]
        else:  # by the trapezium rule, outwards from the labels
            steps = np.nan_to_num(np.diff(self.grid) * (slopes[1:] + slopes[:-1]) / 2)
            middle = int(np.searchsorted(self.grid[:-1], np.median(self.summary[0])))
            before = -np.cumsum(steps[:middle][::-1])[::-1]
            heights = np.concatenate([before, [0], np.cumsum(steps[middle:])])
        return np.where(np.isnan(heights), np.inf, heights)

    def _value(self, output: float) -> float:
        value = self._mean(self.loss, self.within(output))[0]
        return math.inf if math.isnan(value) else value

    def _bottom(self, first: int, last: int) -> tuple[float, float]:
        """The floor of the valley that the summary has between two points of the grid."""
        first, last = self._widened(first, -1), self._widened(last, 1)
        left, right = (float(self.grid[np.clip(k, 0, len(self.grid) - 1)]) for k in (first, last))
        if first < 0 and last == len(self.grid):
            return self.low, self.high
        if first < 0:
            high = _boundary(right, left, lambda x: self._sign(x) > 0)
            return self.low, high if self._is_edge(high, left, 1) else self.low
        low = _boundary(left, right, lambda x: self._sign(x) < 0)
        if last == len(self.grid):
            return low if self._is_edge(low, right, -1) else self.high, self.high
        gap = 1e-9 * max(abs(low), 1e-3 * min(right - left, 1))
        if self._sign(low + gap) > 0:  # so the floor is one point, which rounding has blurred
            best = _boundary(max(left, low - gap), low + gap, lambda x: self._sign(x, 0) < 0)
            best = 0.0 if abs(best) < 1e-5 * gap else self._snapped(best)
            return best, best
        high = _boundary(right, left, lambda x: self._sign(x) > 0)
        return self._snapped(low), self._snapped(high)

    def _is_edge(self, output: float, far: float, side: int) -> bool:
        """Whether the risk is flat from an output to a far one, and not just very gentle."""
        slope = self._mean(self.slope, output + side * 1e-3 * (1 + abs(output)))[0]
        return not math.isclose(output, far, abs_tol=1e-15) and abs(slope) > 1e-12

    def _widened(self, index: int, side: int) -> int:
        """A point of the grid from here on at which the risk rises outwards, or one beyond it."""
        step = 1
        while 0 <= index < len(self.grid) and self._sign(self.grid[index]) != side:
            index, step = index + side * step, 2 * step
        return int(np.clip(index, -1, len(self.grid)))

    def _snapped(self, output: float) -> float:
        """The nearest label, if only rounding tells the output from it."""
        nearest = float(self.labels[np.argmin(np.abs(self.labels - output))])
        return nearest if abs(nearest - output) <= 4 * math.ulp(nearest) + 1e-30 else output


def _boundary(inside: float, outside: float, test: Callable[[float], bool]) -> float:
    """The first point on the way outside at which a test fails, by bisection."""
    for _ in range(120):
        middle = inside / 2 + outside / 2
        if middle in (inside, outside):
            break
        inside, outside = (middle, outside) if test(middle) else (inside, middle)
    return outside
