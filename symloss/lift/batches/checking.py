"""Tests a function of sums against the original code, and finds what its sums run over."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from symloss.kernel.terms import Term
from symloss.lift.batches.datasets import Point, on_floats, outputs_of, totals
from symloss.lift.batches.sums import Sums
from symloss.lift.calling.feeds import EveryLabel
from symloss.lift.calling.subject import CodeFailed, Subject
from symloss.lift.checking.batches import Indices
from symloss.lift.frameworks.frontend import Floats
from symloss.numeric.arrays import sigmoid

Scope = Literal["batch", "image"]

TOLERANCE = 1e-3
STEP = 1e-6
DIRECTIONS = 4
_MOST_NUMBERS = 2**17  # in the outputs of one batch


def holding(subject: Subject, examples: int) -> Subject:
    """The code in its layout, with an even number of examples in each image, if it takes images."""
    axes = len(subject.layout.spread)
    feeds = subject.frontend.code.feeds
    channels = {subject.columns, *(feed.count for feed in feeds if isinstance(feed, EveryLabel))}
    # No side is as long as the channels, so that the code cannot take it for them.
    sides = (2, examples // 2) if channels.isdisjoint((2, examples // 2)) else (1, examples)
    sizes = {0: (), 1: (examples,), 2: sides, 3: (1, *sides)}[axes]
    return replace(subject, layout=replace(subject.layout, sizes=sizes))


@dataclass(frozen=True)
class Drawn:
    subject: Subject
    outputs: Floats
    labels: Indices
    images: Indices  # that of each example

    def direction(self, generator: np.random.Generator, group: Any) -> Floats:
        """A random one in which the outputs of a group of examples can move."""
        room = self.outputs * (1 - self.outputs) if self.subject.output == "q" else 1
        return np.asarray(generator.normal(size=self.outputs.shape) * group[:, None] * room)

    def variables(self, outputs: Floats) -> Point:
        """Those of a summand."""
        if self.subject.output == "z":
            return outputs_of(outputs)
        return dict(zip(self.subject.names, outputs.T, strict=True))


def drawn(
    generator: np.random.Generator,
    subject: Subject,
    images: int,
    pixels: int,
    *,
    is_rare: bool = False,
) -> Drawn:
    """Images that differ in their labels' shares and the model's skill. Each has all labels."""
    count = len(subject.labels)
    rows = []
    for _ in range(images):
        shares = generator.dirichlet(np.full(count, 0.3 if is_rare else 3.0))
        others = generator.choice(count, pixels - 2 * count, p=shares)
        rows.append(generator.permutation([*others, *range(count), *range(count)]))
    labels, owners = np.concatenate(rows), np.arange(images).repeat(pixels)
    signs = (
        1.0 * (labels[:, None] == np.arange(subject.classes))
        if subject.classes
        else 2.0 * labels[:, None] - 1
    )
    scores = generator.uniform(-2, 2, signs.shape)
    scores += generator.uniform(-1, 3, images)[owners, None] * signs
    if subject.output == "q" and subject.classes:
        scores = np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
    elif subject.output == "q":
        scores = sigmoid(scores)
    outputs = scores.astype(np.float32).astype(float)
    return Drawn(holding(subject, pixels), outputs, labels, owners)


def misfit(slopes: Iterable[tuple[float, float]]) -> float:
    """How far the actual slopes are from one positive multiple of the expected ones."""
    actual, expected = np.array(list(slopes)).T
    with np.errstate(all="ignore"):
        factor = actual @ expected / (expected @ expected)
        error = np.abs(actual - factor * expected).max() / np.abs(actual).max()
    return float(error) if factor > 0 else math.inf


class Trials:
    """Experiments on ``loss``, a term in ``sums``. ``error`` is the largest that passed."""

    def __init__(self, loss: Term, sums: Sums, samples: Sequence[Mapping[str, float]]) -> None:
        self.loss, self.sums, self.samples = loss, sums, samples
        self.generator = np.random.default_rng(9)
        self.error, self.examples, self.largest = 0.0, 0, 0

    def scope(self, subject: Subject, *, thoroughly: bool = True) -> Scope | None:
        """What the sums run over in this layout, or None if the code is another loss there."""
        small = 2 * (4 * self.sums.labels + 23)
        if not all(
            self._has_value(drawn(self.generator, subject, 1, small), x) for x in self.samples
        ):
            return None
        largest = _MOST_NUMBERS // len(subject.names) // 4 * 2
        sizes = [(5, small), (3, 2 * (small + 257)), (2, largest)][: 3 if thoroughly else 1]
        scopes: list[Scope] = ["batch", "image"] if subject.layout.spread else ["batch"]
        for images, pixels in sizes:
            for is_rare in (False, True):
                batch = drawn(self.generator, subject, images, pixels, is_rare=is_rare)
                try:
                    scopes = [scope for scope in scopes if self._has_slopes(batch, scope)]
                except CodeFailed:
                    if pixels == small:
                        raise
                    break  # it may take one size of image only
                self.examples += len(batch.labels)
                self.largest = max(self.largest, len(batch.labels))
        return scopes[0] if scopes else None

    def value(
        self, batch: Drawn, outputs: Floats, labels: Indices, parameters: Mapping[str, float]
    ) -> float:
        variables = batch.variables(outputs)
        point = totals(self.sums, variables, np.eye(self.sums.labels)[labels], parameters)
        return float(on_floats([self.loss], point)[0])

    def _has_value(self, batch: Drawn, parameters: Mapping[str, float]) -> bool:
        dtype = batch.subject.finest_dtype(parameters)
        actual = batch.subject.run(batch.outputs, batch.labels, parameters, dtype)[0]
        expected = self.value(batch, batch.outputs, batch.labels, parameters)
        return math.isclose(actual, expected, rel_tol=TOLERANCE, abs_tol=1e-6)

    def _has_slopes(self, batch: Drawn, scope: Scope) -> bool:
        """Whether the gradient is a multiple of F's: in the batch, or in each of two images."""
        groups = [batch.images >= 0]
        if scope == "image":
            groups = [batch.images == 0, batch.images == batch.images[-1]]
        for group in groups:
            if not (error := misfit(self._slopes(batch, group))) <= TOLERANCE:
                return False
            self.error = max(self.error, error)
        return True

    def _slopes(self, batch: Drawn, group: Any) -> Iterator[tuple[float, float]]:
        """The slopes of the code and of F, as the group's outputs move in random directions."""
        subject, outputs, labels = batch.subject, batch.outputs, batch.labels
        parameters = self.samples[0]
        dtype = subject.finest_dtype(parameters)
        gradient = subject.run(outputs, labels, parameters, dtype)[1]
        for _ in range(DIRECTIONS):
            direction = batch.direction(self.generator, group)
            ends = [outputs + side * STEP * direction for side in (1, -1)]
            after, before = (self.value(batch, x[group], labels[group], parameters) for x in ends)
            expected = (after - before) / (2 * STEP)
            if gradient is not None:
                yield float(np.vdot(gradient, direction)), expected
            else:
                after, before = (subject.run(x, labels, parameters, dtype)[0] for x in ends)
                yield (after - before) / (2 * STEP), expected
