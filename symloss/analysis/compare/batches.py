"""Compares two losses of which one or both couple the examples of a batch.

Two effective losses that read alike need not be one loss: each has its own constants, and has lost
a factor. So theorems count only where that cannot matter, and the code is run to tell the rest.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from symloss.kernel.compare.statement import ComparisonStatement
from symloss.losses.batches import Original
from symloss.losses.loss import Loss
from symloss.results.batches import BatchComparison, BatchDifference
from symloss.results.compare import LEVELS, Comparison

_CLEARLY = 1e-4  # a difference that float32 does not explain
_SETS = 24  # of outputs, for each batch
_OWN_CONSTANTS = "each effective loss has its own constants, so it proves nothing about the other"
_BY_IMAGE = "they agree within one image, but the means of each image also weigh it against others"


def is_coupled(loss: Loss) -> bool:
    return loss.problem.large_batch is not None


def compare_coupled(first: Loss, second: Loss, prove: Callable[[], Comparison]) -> BatchComparison:
    """``prove`` compares the two formulas."""
    batches = [x for loss in (first, second) if (x := loss.problem.large_batch) is not None]
    with_constants = sum(bool(batch.constants) for batch in batches)
    if with_constants == 2:
        statement = ComparisonStatement({"compare": [first.spec, first.spec]})
        found = Comparison((first, second), _OWN_CONSTANTS, statement, None)
    else:
        found = prove()
    if found.relation in LEVELS and with_constants:
        reason = "they agree only for some values of constants that training settles"
        found = replace(found, reason=reason, _main=None)
    elif found.relation in LEVELS and any(batch.over == "image" for batch in batches):
        found = replace(found, reason=_BY_IMAGE, _main=None)
    runs = first.evidence.original, second.evidence.original
    difference, notes = None, found.notes
    if runs[0] is not None and runs[1] is not None and _is_settled(first) and _is_settled(second):
        difference = _difference(runs[0], runs[1], first.classes)
        if difference is None:
            notes += ("The two gave the same values on every batch that was tried.",)
    return BatchComparison(
        found.losses, found.reason, found._statement, found._main, (), notes, difference
    )


def _is_settled(loss: Loss) -> bool:
    """Whether the code has no free arguments, so that it is one function to run."""
    batch = loss.problem.large_batch
    constants = {x.name.removesuffix("[i]") for x in batch.constants} if batch else set()
    return set(loss.parameters) <= constants


def _difference(first: Original, second: Original, classes: Any) -> BatchDifference | None:
    """The first batch that shows the most: an opposite ranking, no rescaling, or other values."""
    best = None
    for labels, sets in _batches(classes):
        values = [(first(chances, labels), second(chances, labels)) for chances in sets]
        defined = [k for k, pair in enumerate(values) if all(map(math.isfinite, pair))]
        chosen = _telling({k: values[k] for k in defined})
        if not chosen:
            continue
        found = BatchDifference(labels, [sets[k] for k in chosen], [values[k] for k in chosen])
        if found.is_reversal:
            return found
        if best is None or len(found.values) > len(best.values):
            best = found
    return best


def _telling(values: dict[int, tuple[float, float]]) -> tuple[int, ...]:
    """The sets of outputs that tell the two losses apart most plainly."""
    if not values:
        return ()
    noise = _CLEARLY * np.abs(list(values.values())).max(axis=0) + 1e-12

    def change(i: int, j: int) -> Any:
        return (np.array(values[j]) - values[i]) / noise

    def reversal(pair: tuple[int, int]) -> float:
        a, b = change(*pair)
        return float(min(abs(a), abs(b))) if a * b < 0 else 0.0

    def bend(triple: tuple[int, int, int]) -> float:
        (a, b), (c, d) = change(*triple[:2]), change(*triple[1:])
        return float(abs(a * d - b * c) / (abs(a) + abs(b) + abs(c) + abs(d) + 1))

    pair = max(combinations(values, 2), key=reversal, default=None)
    if pair is not None and reversal(pair) > 1:
        return pair
    triple = max(combinations(list(values)[:8], 3), key=bend, default=None)
    if triple is not None and bend(triple) > 1:
        return triple
    widest = max(values, key=lambda k: abs(values[k][0] - values[k][1]))
    return (widest,) if abs(values[widest][0] - values[widest][1]) > noise.max() else ()


def _batches(classes: int | None) -> Iterator[tuple[list[list[int]], list[Any]]]:
    """Labels by image and pixel, with sets of probabilities for them. Some images lack a label."""
    generator = np.random.default_rng(0)
    last = 1 if classes is None else classes - 1
    middle = (last + 1) // 2
    for labels in (
        [[last, middle, 0, 0]],
        [[last, 0, 0, 0], [last, middle, middle, 0]],
        [[last, middle, 0, 0], [0, 0, 0, 0]],
        [[0, 0, 0, 0]],
    ):
        shape = _SETS, len(labels), len(labels[0])
        if classes is None:
            yield labels, (generator.integers(1, 10, shape) / 10).tolist()
        else:
            # Twentieths, for a few classes, and so short to print.
            units = max(20, 2 * classes)
            shares = generator.dirichlet(np.ones(classes), shape)
            yield labels, ((generator.multinomial(units - classes, shares) + 1) / units).tolist()
