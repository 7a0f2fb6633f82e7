"""Objectives that treat their classes alike, which are read at a cost that does not grow with N.

Such code is traced with four distinct scores: z0 for the example's class, z1 and z2 for two others,
and z3 for all the rest. Two entries then describe it: that of z0 and that of z1. The tests here
show that this loses nothing. Like every test of a lift, they are no proof.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np
from numpy.typing import NDArray

from symloss.kernel.terms import Term, call, substitute, var
from symloss.lift.boosting.rehearsal import Crash, Rehearsal
from symloss.lift.frameworks.frontend import Floats
from symloss.numeric import bigfloat

SCORES = ("z0", "z1", "z2", "z3")
_SPREADS = (1, 4, 12, 40)  # of the scores, so that floors and clamps act in some rows
_LEAST_ROWS = 512  # for each spread
_MOST_NUMBERS = 2**20  # in one call


def columns_of(classes: int) -> list[int]:
    """For each class, which of the four scores it gets."""
    return [min(k, len(SCORES) - 1) for k in range(classes)]


def label_weights(rehearsal: Rehearsal) -> tuple[float, ...] | None:
    """The positive weight of each label, as a multiple of the first, if that is all that differs.

    None unless renumbering the classes only renumbers g and h, and multiplies them by a weight.
    """
    weights = np.full(rehearsal.classes or 0, np.nan)
    weights[0] = 1
    try:
        for spread in _SPREADS:
            for labels, expected, actual in _renumbered(rehearsal, spread):
                with np.errstate(all="ignore"):
                    ratios = np.abs(actual).sum((0, 2)) / np.abs(expected).sum((0, 2))
                is_new = np.isnan(weights[labels])
                weights[labels[is_new]] = ratios[is_new]
                if not _close(actual, expected * weights[labels][:, None]):
                    return None
    except Crash:
        return None
    if not (weights > 0).all():
        return None
    return tuple(float(f"{weight:.6g}") for weight in weights)


def _renumbered(
    rehearsal: Rehearsal, spread: float
) -> Iterator[tuple[NDArray[np.intp], Floats, Floats]]:
    """Labels; g and h for rows whose label is 0; and those of the rows with shuffled classes."""
    classes, generator = rehearsal.classes or 0, np.random.default_rng(3)
    every = np.resize(np.arange(classes), max(classes, _LEAST_ROWS))
    for labels in np.array_split(every, 1 + len(every) * classes // _MOST_NUMBERS):
        raw = generator.uniform(-spread, spread, (len(labels), classes))
        # Class k of a row becomes class order[k], and class 0 becomes the label.
        keys = generator.random(raw.shape)
        keys[np.arange(len(labels)), labels] = -1
        order = np.argsort(keys, axis=1)
        shuffled = np.empty_like(raw)
        np.put_along_axis(shuffled, order, raw, axis=1)
        expected = rehearsal.round(raw, rehearsal.training_set(np.zeros(len(labels))))
        actual = rehearsal.round(shuffled, rehearsal.training_set(labels.astype(float)))
        yield labels, expected, np.take_along_axis(actual, order[None], axis=2)


def _close(actual: Floats, expected: Floats) -> bool:
    """Equal but for the order of a sum, which in float32 moves 1 - q by some units of 1e-7."""
    size = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    is_finite = np.isfinite(actual) & np.isfinite(expected)
    return bool(np.allclose(actual[is_finite], expected[is_finite], 1e-5, 2e-6 * size))


def sees_only_their_total(term: Term, classes: int, parameters: Mapping[str, float]) -> bool:
    """Whether an entry depends on z2, z3, ... only through the sum of their exponentials.

    Equal scores can have any such sum. So what holds for all z3 holds for all scores of the rest.
    """
    if classes == len(SCORES):
        return True
    total = call("exp", var("z2")) + (classes - 3) * call("exp", var("z3"))
    even = call("log", total / (classes - 2))
    generator = np.random.default_rng(4)
    points = (
        dict(zip(SCORES, generator.uniform(-spread, spread, len(SCORES)), strict=True))
        for spread, _ in product((*_SPREADS, 300), range(8))
    )
    defined = (
        point
        for scores in points
        if np.isfinite(bigfloat.value(term, point := {**scores, **parameters}))
    )
    return bigfloat.agree(term, substitute(term, {"z2": even, "z3": even}), defined)


def four_scores(row: Floats, label: int) -> tuple[dict[str, float], list[int]]:
    """The values of z0 to z3 that stand for a row, and the classes whose scores z0 and z1 are."""
    order = np.roll(np.arange(len(row)), -label)
    own, second, third, *rest = row[order]
    even = float(np.logaddexp.reduce(rest) - np.log(len(rest)))
    return dict(zip(SCORES, (own, second, third, even), strict=True)), list(order[:2])
