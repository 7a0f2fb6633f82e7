"""Tests the function of one label's sums on rows in which every label has its own outputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from symloss.lift.batches.checking import DIRECTIONS, STEP, TOLERANCE, Drawn, Scope, drawn, misfit
from symloss.lift.batches.function import BatchFunction
from symloss.lift.batches.sums import NotOfMeans
from symloss.lift.calling.code import Seen
from symloss.lift.calling.feeds import EveryLabel

_IMAGES = 3
_MOST_NUMBERS = 2**17
_NOTES = {
    False: "Each label has its own means, and so its own constants.",
    True: "The means run over all labels together, so the labels share their constants.",
}


def scope_in_rows(function: BatchFunction, parameters: Mapping[str, float]) -> tuple[Scope, str]:
    """What the sums run over, and a sentence on whether they run over the labels too."""
    rows = _Rows(function, parameters)
    scopes: list[Scope] = ["batch", "image"] if function.subject.layout.spread else ["batch"]
    for is_shared, scope in product((False, True), scopes):
        if all(misfit(rows.slopes(group)) <= TOLERANCE for group in rows.groups(scope, is_shared)):
            return scope, _NOTES[is_shared]
    raise NotOfMeans("is not the same function of means for each of its labels")


class _Rows:
    """A batch in which each entry of a row is a binary example. They are listed label by label."""

    def __init__(self, function: BatchFunction, parameters: Mapping[str, float]) -> None:
        self.trials, self.parameters = function.trials, parameters
        one, code = function.subject, function.subject.frontend.code
        (self.count,) = (feed.count for feed in code.feeds if isinstance(feed, EveryLabel))
        pixels = max(_MOST_NUMBERS // (2 * _IMAGES * self.count), 53) * 2
        self.batch: Drawn = drawn(self.trials.generator, one, _IMAGES * self.count, pixels)
        feeds = tuple(feed for feed in code.feeds if not isinstance(feed, EveryLabel))
        layout = replace(
            self.batch.subject.layout, integer_targets=False, cast=one.layout.target_dtype
        )
        whole = one.with_code(replace(code, feeds=feeds, seen=Seen()))
        self.subject = replace(whole, classes=self.count, layout=layout)
        self.dtype = one.finest_dtype(parameters)

    def groups(self, scope: Scope, is_shared: bool) -> Iterator[Any]:
        label, image = np.divmod(self.batch.images, _IMAGES)
        for own in dict.fromkeys((0, self.count // 2, self.count - 1)):
            yield (is_shared | (label == own)) & ((scope == "batch") | (image == own % _IMAGES))

    def _run(self, outputs: Any) -> tuple[float, Any]:
        targets = np.where(self.batch.labels == 1, *self.subject.targets)
        rows = (x.reshape(self.count, -1).T for x in (outputs, targets))
        total, gradient = self.subject.run(next(rows), next(rows), self.parameters, self.dtype)
        return total, None if gradient is None else gradient.T.reshape(-1, 1)

    def slopes(self, group: Any) -> Iterator[tuple[float, float]]:
        batch = self.batch
        gradient = self._run(batch.outputs)[1]
        for _ in range(DIRECTIONS):
            direction = batch.direction(self.trials.generator, group)
            ends = [batch.outputs + side * STEP * direction for side in (1, -1)]
            after, before = (
                self.trials.value(batch, x[group], batch.labels[group], self.parameters)
                for x in ends
            )
            if gradient is None:
                yield self._run(ends[0])[0] - self._run(ends[1])[0], after - before
            else:
                yield float(np.vdot(gradient, direction)), after - before
