"""Guards against a refutation that only holds at constants which a calibrated model never has.

The analysis lets each constant range freely, but training settles them together with the outputs.
A penalty such as (mean(q) - mean(y))**2 has the coefficient 0 as soon as the model is calibrated.
Its effective loss is improper for every other value, and yet the code is proper.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from symloss.kernel.terms import Term
from symloss.lift.batches import datasets
from symloss.lift.batches.constants import Constants
from symloss.lift.batches.datasets import on_floats
from symloss.lift.batches.sums import NotOfMeans

_STEP = 1e-5


def refuse_if_self_correcting(terms: Sequence[Term], constants: Constants) -> None:
    """``terms`` holds the effective loss of each label."""
    data = datasets.calibrated(len(terms), constants.binary)
    reached = constants.on(data)
    used = {name for term in terms for name in term.names & constants.quantities.keys()}
    for row, parameters in enumerate(constants.samples):
        own, free = (
            {name: values(constants.quantities[name].term)[row, :8, None] for name in used}
            for values in (reached, constants.ordinary)
        )
        if _rests(terms, data, {**own, **parameters}) and not _rests(
            terms, data, {**free, **parameters}
        ):
            raise NotOfMeans(
                "has a term that vanishes once the model is calibrated. The true posterior was "
                "seen to be a stationary point, and an effective loss would hide that"
            )


def _rests(terms: Sequence[Term], data: datasets.Datasets, values: Mapping[str, Any]) -> bool:
    """Whether the risk has no slope at the true posterior."""
    direction = np.random.default_rng(11).normal(size=data.scores.shape)
    after, before = (
        on_floats(terms, {**datasets.outputs_of(data.scores + side * _STEP * direction), **values})
        for side in (1, -1)
    )
    slopes = np.array(
        [(a - b) * data.joint[..., k] for k, (a, b) in enumerate(zip(after, before, strict=True))]
    )
    return bool((np.abs(slopes.sum(0)) <= 1e-6 * np.abs(slopes).sum(0)).all())
