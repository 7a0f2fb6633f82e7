"""Reads a weighted mean over a batch, for many classes: sum(w[y]*loss)/sum(w[y]).

On one example the weight cancels. So the formula is read from one example, and the weights are
found from how the examples of a batch count beside each other.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from symloss.lift.calling.options import Arguments, Request
from symloss.lift.checking.coupling import Batches
from symloss.lift.errors import BatchCoupled, LiftError
from symloss.lift.examining import examined
from symloss.lift.lifted import Lifted
from symloss.lift.reading import read_alone
from symloss.lift.vectors.widening import MAX_NUMBERED
from symloss.losses.batches import LargeBatch
from symloss.losses.labels import Evidence
from symloss.losses.problem import Problem


def lift_weighted_mean(
    given: Arguments, request: Request, problem: Problem, refusal: BatchCoupled
) -> Lifted:
    """The refusal stands unless the labels of a batch only rescale its whole gradient."""
    subject = request.bind(given.code, given.samples[0])
    batches = Batches(subject, given.samples[0])
    if batches.causes() == ["labels"] and batches.shares_one_factor():
        with suppress(LiftError):
            reading = read_alone(subject, given)
            if reading.paths[0].gradient is not None:  # it shows each example's share of a batch
                problem = replace(problem, large_batch=LargeBatch("batch"))
                return examined(given, reading, problem, Evidence(), request)
    if sum(subject.counts) <= MAX_NUMBERED:
        raise refusal  # it is read again, class by class
    limit = (
        f"Above {MAX_NUMBERED} classes, the only coupling that is read is a mean with class "
        "weights. Analyse the same loss with fewer classes."
    )
    raise BatchCoupled(f"{refusal}\n{limit}")
