"""Reads coupled code with a few classes, carries the formula over to N, and tests it there."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from flint import fmpq

from symloss.kernel.terms import Term, num
from symloss.lift.batches.checking import DIRECTIONS, STEP, TOLERANCE, Drawn, drawn, misfit
from symloss.lift.batches.counts import Counts
from symloss.lift.batches.datasets import on_floats
from symloss.lift.batches.formula import Effective, effective_of
from symloss.lift.batches.function import BatchFunction, Samples, function_of, pools
from symloss.lift.batches.sums import LOGSUMEXP, SIZE, NotOfMeans
from symloss.lift.batches.writing import ClassSum
from symloss.lift.calling.subject import Subject
from symloss.lift.tracing import building as al

MOST_CLASSES = 1000  # a test needs an image with every label, and so the square of this in outputs
_FEW = (3, 4, 5, 6)
_NUMBERS = 2**21  # outputs in one image, unless it needs more
_WITH_SMOOTHING = 0.05  # the tolerance, for a formula that leaves out a constant beside each sum


def from_few_classes(view: Subject, samples: Samples) -> tuple[BatchFunction, Effective] | None:
    """None if the code needs its own number of classes, or is another formula with a few."""
    assert view.classes is not None
    few = [replace(view, classes=count) for count in _FEW]
    if not all(pools(each, samples[0]) for each in few):
        return None
    try:
        functions = [function_of(each, samples, thoroughly=each is few[0]) for each in few]
        effectives = [effective_of(function, samples) for function in functions]
        totals = [effective.total for effective in effectives if effective.total is not None]
        if (
            len(totals) < len(few)
            or len({(x.names.constants, x.names.where) for x in effectives}) > 1
        ):
            return None
        total = _carried_over(totals, view.classes)
    except NotOfMeans:
        return None
    function = replace(functions[0], subject=view)
    effective = replace(effectives[0], text=total.text(view.output), total=total)
    if len(effective.names.means) < len(effective.names.constants):
        return None
    return (function, effective) if _agrees(function, effective, total, samples[0]) else None


def _carried_over(totals: Sequence[ClassSum], size: int) -> ClassSum:
    fit = Counts([[count] for count in _FEW])

    def at_size(terms: Sequence[Term]) -> Term:
        return al.replace(fit.unified(tuple(terms)), {SIZE: num(size)})

    weights: dict[str, Sequence[fmpq]] = {}
    for name, (first, middle, last) in totals[0].weights.items():
        # Only a class at either end, such as the background, can have a weight of its own.
        lists = [[first, *[middle] * (count - 2), last] for count in (*_FEW, size)]
        if [total.weights.get(name) for total in totals] != lists[:-1]:
            raise NotOfMeans("weighs its classes by their numbers")
        weights[name] = lists[-1]
    outside, summand = at_size([x.outside for x in totals]), at_size([x.summand for x in totals])
    return ClassSum(outside, summand, weights)


def _agrees(
    function: BatchFunction, effective: Effective, total: ClassSum, parameters: Mapping[str, float]
) -> bool:
    """Whether, in one image, the code has the gradient of the formula at that image's constants."""
    subject, trials = function.subject, function.trials
    size = len(subject.names)
    batch = drawn(trials.generator, subject, 1, 2 * max(_NUMBERS // size // 2, 3 * size))
    error = misfit(_slopes(batch, effective, total, parameters))
    trials.examples += len(batch.labels)
    return error <= (_WITH_SMOOTHING if effective.limit.smoothed else TOLERANCE)


def _slopes(
    batch: Drawn, effective: Effective, total: ClassSum, parameters: Mapping[str, float]
) -> Iterator[tuple[float, float]]:
    subject, outputs = batch.subject, batch.outputs
    known: dict[str, Any] = {
        **parameters,
        "y[i]": 1.0 * (batch.labels[:, None] == np.arange(outputs.shape[1])),
        **{f"{name}[i]": np.array(list(map(float, x))) for name, x in total.weights.items()},
    }

    def point(rows: Any) -> dict[str, Any]:
        if subject.output == "q":
            return {**known, "q[i]": rows}
        whole = np.log(np.exp(rows).sum(1, keepdims=True))
        return {**known, "z[i]": rows, "q[i]": np.exp(rows - whole), LOGSUMEXP.data: whole}

    def formula(rows: Any) -> Any:
        outside, summand = on_floats([total.outside, total.summand], point(rows))
        return outside + summand.sum(1, keepdims=True)

    for name, terms in effective.names.means.items():
        above, below = (np.broadcast_to(x, outputs.shape) for x in on_floats(terms, point(outputs)))
        known[name] = above.mean(0) / below.mean(0)
    dtype = subject.finest_dtype(parameters)
    gradient = subject.run(outputs, batch.labels, parameters, dtype)[1]
    generator = np.random.default_rng(12)
    for _ in range(DIRECTIONS):
        direction = batch.direction(generator, batch.images == 0)
        ends = [outputs + side * STEP * direction for side in (1, -1)]
        expected = float((formula(ends[0]) - formula(ends[1])).sum())
        if gradient is None:
            after, before = (subject.run(x, batch.labels, parameters, dtype)[0] for x in ends)
            yield after - before, expected
        else:
            yield float(np.vdot(gradient, direction)), expected
