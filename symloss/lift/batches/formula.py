"""From a tested function of sums to the text of its effective loss."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from symloss.kernel.terms import Term, substitute
from symloss.lift.batches.calibration import refuse_if_self_correcting
from symloss.lift.batches.constants import Constants
from symloss.lift.batches.effective import effective_loss
from symloss.lift.batches.function import BatchFunction, Samples
from symloss.lift.batches.limit import Limit
from symloss.lift.batches.naming import Names, named
from symloss.lift.batches.quotients import flattened
from symloss.lift.batches.sums import NotOfMeans, follows_outputs
from symloss.lift.batches.writing import (
    ClassSum,
    as_sum,
    collected,
    for_reading,
    label_by_label,
    without_shift,
)
from symloss.lift.checking.sampling import Line
from symloss.lift.tracing.tidying import without_clamps
from symloss.losses.notes import Caveat


@dataclass(frozen=True)
class Effective:
    """An effective loss. If it is one sum over the classes, ``total`` is that."""

    text: str
    total: ClassSum | None
    names: Names
    is_linear: bool
    limit: Limit

    @property
    def where(self) -> tuple[str, ...]:
        return (*(self.total.lists() if self.total else ()), *self.names.where)

    def notes(self) -> Iterator[str]:
        if self.limit.swamped:
            yield Caveat(
                "A smoothing constant is left out, but it stands beside terms that shrink as the "
                "sums grow. Unless it is small beside them, the smoothed ratio is what counts."
            )
        elif self.limit.smoothed:
            yield Caveat(
                "Smoothing constants are left out, as they fade beside large sums. Where a label "
                "is rare or absent, they do not."
            )


def effective_of(
    function: BatchFunction, samples: Samples, *, ignore_clamps: bool = False
) -> Effective:
    subject, sums, taken = function.subject, function.sums, samples[0].keys()
    limit = Limit()
    of_means = flattened(limit.of(function.loss))
    if not follows_outputs(of_means):
        raise NotOfMeans("does not depend on its outputs in a large batch")
    constants = Constants(sums, subject.classes is None, samples)
    linear = effective_loss(of_means, constants)
    terms = [without_shift(sums.for_label(linear, label)) for label in range(sums.labels)]
    terms = [collected(constants.merged(collected(term))) for term in terms]
    if ignore_clamps and (subject.classes is None or subject.output == "q"):
        along = [Line(subject.names, k, samples[0]) for k in range(len(subject.names))]
        terms = [without_clamps(for_reading(term, subject.output), along) for term in terms]
    refuse_if_self_correcting(terms, constants)
    used = {name for term in terms for name in term.names & constants.quantities.keys()}
    if subject.classes is not None:
        names = named(constants, used, taken, subject.output, vectors=True)
        total = as_sum([substitute(term, names.letters) for term in terms], taken)
        if total is not None:
            return Effective(total.text(subject.output), total, names, _is_linear(of_means), limit)
    names = named(constants, used, taken, subject.output, vectors=False)
    spelt = [substitute(term, names.letters) for term in terms]
    text = label_by_label(spelt, subject.output, subject.classes is None)
    return Effective(text, None, names, _is_linear(of_means), limit)


def _is_linear(of_means: Term) -> bool:
    """Whether the loss is a combination of the means, with weights from the labels alone."""
    if of_means.op == "var" or not follows_outputs(of_means):
        return True
    varying = [arg for arg in of_means.args if follows_outputs(arg)]
    is_scaled = len(varying) == 1 and (
        of_means.op == "mul" or (of_means.op == "div" and varying[0] is of_means.args[0])
    )
    return (of_means.op == "add" or is_scaled) and all(map(_is_linear, varying))
