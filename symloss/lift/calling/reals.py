"""Code whose label and outputs are real numbers, each within its own range."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from symloss.lift.calling.subject import Subject
from symloss.lift.frameworks.frontend import Batch, Floats
from symloss.numeric.bigfloat import Point

LABEL = "y"


@dataclass(frozen=True)
class Interval:
    low: float = -math.inf
    high: float = math.inf

    def at(self, t: float) -> float:
        """Maps the real line onto the interval, in order. t = -9 is 0.1% from a finite end.

        >>> [Interval(0.0).at(t) for t in (-9, 0, 9)]
        [0.001, 1.0, 10.0]
        """
        if math.isinf(self.low):
            return t if math.isinf(self.high) else -Interval(-self.high).at(-t)
        distance = 1 + t if t > 0 else 1 / (1 - t) ** 3
        if math.isinf(self.high):
            return self.low + max(1.0, abs(self.low) / 8) * distance
        half = (self.high - self.low) / 2
        return self.low + half * distance if t <= 0 else self.high - half / (1 + t) ** 3

    def ordinary(self, share: float) -> float:
        """A value of everyday size that float32 holds, for a share between -1 and 1."""
        end = self.high if share > 0 else self.low
        return float(np.float32(self.at(share * (4 if math.isinf(end) else 1.25))))

    def rounded(self, number: float) -> float:
        """A number nearby with few binary digits, which a trace reads exactly.

        >>> Interval(0.0).rounded(0.2170157)
        0.21875
        """
        room = min(number - self.low, self.high - number, 1.0)
        step = 2.0 ** math.floor(math.log2(room / 16)) if room > 0 else 0.0
        return round(number / step) * step if step else number

    def nearest(self, number: float, dtype: str) -> float:
        """The nearest number of the dtype that is strictly inside."""
        kind, tiny = np.dtype(dtype).type, float(np.finfo(dtype).tiny)
        with np.errstate(all="ignore"):
            low, high = kind(self.low), kind(self.high)
            least = max(float(np.nextafter(low, high)), self.low + tiny)
            greatest = min(float(np.nextafter(high, low)), self.high - tiny)
            return min(max(float(kind(number)), least), greatest)


@dataclass(frozen=True)
class RealSubject(Subject):
    """``ranges`` has an interval for each output, by its name. In a batch, the label k stands for
    the number ``targets[k]``. A single point has its own label, as ``y``, which a trace keeps.
    """

    ranges: Mapping[str, Interval] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list(self.ranges)

    @property
    def labels(self) -> range:
        return range(len(self.targets))

    @property
    def batch_size(self) -> int:
        return (6 if len(self.ranges) == 4 else 4) * self.layout.width

    def representable(self, point: Point, dtype: str) -> dict[str, float]:
        inside = {name: x.nearest(float(point[name]), dtype) for name, x in self.ranges.items()}
        return super().representable(point, dtype) | inside

    def random_outputs(self, generator: np.random.Generator, count: int) -> Floats:
        rows = generator.integers(257, size=(count, len(self.ranges)))
        shares = np.linspace(-0.987, 0.993, 257)
        columns = np.array([[x.ordinary(s) for s in shares] for x in self.ranges.values()])
        return np.asarray(columns[np.arange(len(columns)), rows])

    def _batch(
        self, outputs: Floats, labels: Any, parameters: Mapping[str, float], dtype: str
    ) -> Batch:
        rows = np.asarray(labels)
        if rows.ndim == 1:
            rows = np.array(self.targets)[rows.astype(int), None]
        return super()._batch(outputs, rows, parameters, dtype)

    def run_one(self, point: Point, label: int, dtype: str) -> tuple[float, Floats | None]:
        if LABEL not in point:
            return super().run_one(point, label, dtype)
        rest = {name: x for name, x in point.items() if name != LABEL}
        return replace(self, targets=(float(point[LABEL]),)).run_one(rest, 0, dtype)
