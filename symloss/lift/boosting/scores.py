"""The raw scores at which an objective is sampled, and the loss that the samples suggest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from symloss.losses.evidence import Value

SCORES = [-80, -30, -12, -6, -3, -1.6, -0.7, -0.2, 0, 0.3, 0.8, 1.4, 2.1, 3.5, 6, 12, 30, 80]
Curve = NDArray[np.float64]  # a gradient at some scores, with NaN where it has no value

_SIZES = 2 ** (np.arange(-16, 69) / 4)  # of scores, each a fifth above the last


def loss_with(curve: Callable[[float, Sequence[float]], Curve]) -> Value:
    """Roughly the loss that has this gradient, and is zero at the score 0.

    >>> value = loss_with(lambda y, z: np.array(z) - y)
    >>> round(value(2, 0), 6)
    2.0
    """
    edges = np.concatenate([[0], _SIZES])
    middles, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)

    @cache
    def table(side: int, label: float) -> Curve:
        with np.errstate(all="ignore"):
            return np.cumsum([0, *(side * widths * curve(label, list(side * middles)))])

    def value(score: float, label: float) -> float:
        return float(np.interp(abs(score), edges, table(1 if score > 0 else -1, label)))

    return value
