"""Tests whether code, on a whole batch of some shape, is the sum of its formula over the examples.

A batch is drawn from a small table of outputs, so its size costs nothing on the formula's side.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from symloss.lift.calling.subject import Path, Subject
from symloss.lift.frameworks.frontend import Floats
from symloss.numeric import bigfloat

Indices = NDArray[np.intp]
_GRADIENT_TOLERANCE = 2e-4  # leaves room for code that casts to float32 on the way


@dataclass(frozen=True)
class _Run:
    """A batch, as a row of the table and a label for each example, and the original's results."""

    rows: Indices
    labels: Indices
    total: float
    gradient: Floats | None


class Table:
    """The formula at a few outputs and each label, and experiments on batches made of those.

    ``error`` is the relative error that the formula showed on single examples.
    Each experiment raises ``CodeFailed`` if the code does not accept the batch.
    """

    def __init__(
        self,
        subject: Subject,
        paths: Mapping[int, Path],
        parameters: Mapping[str, float],
        dtype: str,
        error: float,
    ) -> None:
        self.parameters, self.dtype, self.error = parameters, dtype, error
        self.generator = np.random.default_rng(3)
        self.labels = np.array(list(paths))
        self.fastest = math.inf  # seconds for a run, in the latest call of `agrees`
        outputs = subject.random_outputs(self.generator, 24 if subject.classes is None else 8)
        terms = [term for path in paths.values() for term in (path.value, *(path.gradient or ()))]
        points = ({**dict(zip(subject.names, row, strict=True)), **parameters} for row in outputs)
        numbers = np.array([bigfloat.values(terms, point) for point in points])
        defined = np.isfinite(numbers).all(axis=1)
        numbers = numbers.reshape(len(outputs), len(paths), -1)[defined]
        self.outputs, self.values, self.slopes = outputs[defined], numbers[..., 0], numbers[..., 1:]

    def _rows(self, count: int) -> Indices:
        return self.generator.integers(len(self.outputs), size=count)

    def _other_rows(self, rows: Indices) -> Indices:
        size = len(self.outputs)
        return (rows + self.generator.integers(1, size, size=len(rows))) % size

    def _mixed(self, count: int) -> Indices:
        return self.generator.permutation(np.arange(count) % len(self.labels))

    def _rare(self, count: int) -> Iterator[Indices]:
        """Batches with one example of a label among those of another, and with one label only."""
        for common, rare in ((0, -1), (-1, 0)):
            labels = np.full(count, common % len(self.labels))
            yield labels.copy()
            labels[self.generator.integers(count)] = rare % len(self.labels)
            yield labels

    def _run(self, subject: Subject, rows: Indices, labels: Indices) -> _Run:
        start = time.perf_counter()
        results = subject.run(self.outputs[rows], self.labels[labels], self.parameters, self.dtype)
        self.fastest = min(self.fastest, time.perf_counter() - start)
        return _Run(rows, labels, *results)

    def _rounding(self, *runs: _Run) -> float:
        """How far floating point may move a sum or a difference of these totals."""
        totals = np.array([run.total for run in runs])
        relative = 1e-7 + 30 * self.error
        with np.errstate(all="ignore"):
            if np.array_equal(totals, totals.astype(np.float32)):
                relative += 1e-6 + 1e-7 * math.sqrt(len(runs[0].rows))
        return relative * float(np.abs(totals).sum())

    def agrees(self, subject: Subject, count: int, rare: bool = True) -> bool:
        """Whether each example counts as its formula does, times one positive number.

        That number may depend on the shape of the batch, but not on what the batch holds.
        """
        self.fastest = math.inf
        patterns = [self._mixed(count)]
        if rare:
            patterns.extend(self._rare(count))
        runs = [self._run(subject, self._rows(count), labels) for labels in patterns]
        if runs[0].gradient is not None:
            actual = np.array([run.gradient for run in runs])
            expected = np.array([self.slopes[run.rows, run.labels] for run in runs])
            return is_multiple(actual, expected)
        # Without a gradient, move every output, and see what that adds to the total.
        pairs = [
            (run, self._run(subject, self._other_rows(run.rows), run.labels))
            for run in [runs[0], runs[0], *runs]
        ]
        expected = np.array(
            [
                (self.values[b.rows, b.labels] - self.values[a.rows, a.labels]).sum()
                for a, b in pairs
            ]
        )
        actual = np.array([b.total - a.total for a, b in pairs])
        return is_multiple(actual, expected, max(self._rounding(*pair) for pair in pairs))

    def meets_every_label(self, subject: Subject, count: int) -> bool:
        """Whether each output is scored against all labels of its item, as in ``y.T @ log(q)``."""
        labels = self._mixed(count)
        items = labels.reshape(-1, subject.layout.width)
        tallies = np.eye(len(self.labels))[items].sum(axis=1).repeat(items.shape[1], axis=0)
        first, *runs = (self._run(subject, self._rows(count), labels) for _ in range(4))
        actual = np.array([run.total - first.total for run in runs])
        changes = (self.values[run.rows] - self.values[first.rows] for run in runs)
        expected = np.array([(change * tallies).sum() for change in changes])
        return is_multiple(actual, expected, self._rounding(first, *runs))

    def is_separable(self, subject: Subject, count: int) -> bool:
        """Whether the total is a sum of terms that each see one example, and its place at most.

        Two batches then have the same sum after they exchange some of their examples.
        """
        for labels in self._rare(count):
            first = self._run(subject, self._rows(count), self._mixed(count))
            second = self._run(subject, self._rows(count), labels)
            chosen = self.generator.random(count) < 0.5
            third, fourth = (
                self._run(
                    subject, np.where(chosen, a.rows, b.rows), np.where(chosen, a.labels, b.labels)
                )
                for a, b in ((first, second), (second, first))
            )
            gap = first.total + second.total - third.total - fourth.total
            if not abs(gap) <= self._rounding(first, second, third, fourth):
                return False
        return True

    def never_meet(self, subject: Subject, examples: NDArray[np.bool_]) -> bool:
        """Whether the outputs of the marked examples have the same effect whatever their labels."""
        rows, labels = self._rows(len(examples)), self._mixed(len(examples))
        moved = np.where(examples, self._other_rows(rows), rows)
        relabelled = np.where(examples, (labels + 1) % len(self.labels), labels)
        a, b, c, d = (self._run(subject, r, k) for r in (rows, moved) for k in (labels, relabelled))
        return abs(a.total - b.total - c.total + d.total) <= self._rounding(a, b, c, d)


def is_multiple(actual: Floats, expected: Floats, rounding: float | None = None) -> bool:
    """Whether one positive factor turns each expected number into the actual one."""
    if not np.isfinite(actual).all():
        return False
    factor = 1.0
    if (largest := np.abs(expected).max()) > 0:
        expected = expected / largest
        factor = float(np.vdot(actual, expected) / np.vdot(expected, expected))
    scaled = factor * expected
    sizes = np.abs(scaled)
    slack = _GRADIENT_TOLERANCE * (sizes + sizes.mean()) if rounding is None else 3 * rounding
    return bool(factor > 0 and (np.abs(actual - scaled) <= slack).all())
