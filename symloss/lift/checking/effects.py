"""Measures how each example of a batch pulls on its own output."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from symloss.lift.calling.subject import Subject
from symloss.lift.frameworks.frontend import Floats

_STEP = 2**-20
_TOLERANCE = 2e-3


def nudged(outputs: Floats) -> Floats:
    """Each output after a small step, which is another for each column."""
    return outputs * (1 - _STEP * np.linspace(1, 8, outputs.shape[1]))


def effects(
    subject: Subject, outputs: Floats, labels: Any, parameters: Mapping[str, float]
) -> Floats:
    """For each example, its gradient; or without gradients, what nudging it adds to the loss."""
    dtype = subject.finest_dtype(parameters)
    total, gradient = subject.run(outputs, labels, parameters, dtype)
    if gradient is not None:
        return gradient
    changes = []
    for row, after in enumerate(nudged(outputs)):
        moved = outputs.copy()
        moved[row] = after
        changes.append([subject.run(moved, labels, parameters, dtype)[0] - total])
    return np.array(changes)


def are_proportional(actual: Floats, expected: Floats) -> bool:
    """Whether one positive factor turns the expected effects into the actual ones."""
    if not (np.isfinite([actual, expected]).all() and expected.any()):
        return False
    factor = np.vdot(actual, expected) / np.vdot(expected, expected)
    slack = _TOLERANCE * (np.abs(actual) + np.abs(actual).mean() / 20)
    return bool(factor > 0 and (np.abs(actual - factor * expected) <= slack).all())
