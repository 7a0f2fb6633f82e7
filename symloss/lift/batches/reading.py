"""From code that couples a batch to its effective loss, or to the reason why it has none."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from symloss.kernel.terms import Term, substitute
from symloss.lift.batches import datasets
from symloss.lift.batches.calibration import refuse_if_self_correcting
from symloss.lift.batches.checking import Scope, Trials, holding
from symloss.lift.batches.constants import Constants
from symloss.lift.batches.counts import Counts, Unfitted
from symloss.lift.batches.datasets import Evaluated
from symloss.lift.batches.effective import effective_loss
from symloss.lift.batches.limit import Limit, without_guards
from symloss.lift.batches.naming import Names, named
from symloss.lift.batches.pooling import traced_batch
from symloss.lift.batches.sums import NotOfMeans, Sums, follows_outputs
from symloss.lift.batches.writing import as_sum, label_by_label, without_shift
from symloss.lift.calling.layouts import other_shapes
from symloss.lift.calling.options import Arguments, Request
from symloss.lift.calling.subject import CodeFailed, Subject
from symloss.lift.checking.coupling import Batches, with_measurements
from symloss.lift.checking.pointwise import Check
from symloss.lift.errors import BatchCoupled, LiftError
from symloss.lift.lifted import Lifted
from symloss.losses.batches import LargeBatch
from symloss.losses.labels import Evidence
from symloss.losses.notes import Caveat
from symloss.losses.problem import Problem

Samples = Sequence[Mapping[str, float]]

_LARGE = 1e5  # examples, at which a guard against an empty sum has to be idle
_FIRST_TRACES = 5


@dataclass(frozen=True)
class _Reading:
    """The code is ``loss``, a term in ``sums`` over the batch or each image, in this layout."""

    subject: Subject
    loss: Term
    sums: Sums
    scope: Scope
    trials: Trials
    roundings: tuple[str, ...]


def lift_coupled(
    given: Arguments, request: Request, problem: Problem, refusal: BatchCoupled
) -> Lifted:
    """The effective loss of code that was refused as a per-example formula.

    If it has none, the refusal is raised again, with the reason.
    """
    if request.groups is not None:
        raise refusal
    subject = request.bind(given.code, given.samples[0])
    try:
        return _lifted(given, _read(subject, given.samples), subject, problem)
    except NotOfMeans as reason:
        text = f"It has no effective loss for large batches that symloss can give: it {reason}."
        raise with_measurements(refusal, text) from None


def _views(subject: Subject, parameters: Mapping[str, float]) -> Iterator[Subject]:
    """The layouts that the code accepts, with its kind of targets. Images come first."""
    own = subject.layout
    layouts = [
        x
        for x in other_shapes(own, subject.classes is None)
        if x.integer_targets == own.integer_targets
    ]
    for layout in sorted(
        [own, *layouts], key=lambda x: ((2, 3, 1, 0).index(len(x.spread)), -x.rank)
    ):
        view = replace(subject, layout=layout)
        sized = holding(view, 2 * (len(subject.labels) + 3))
        images = 7 if subject.classes == 5 else 5
        count = images * sized.layout.width * (1 if layout.spread else 3)
        if sized.accepts(parameters, count, subject.dtype):
            yield view


def _pools(view: Subject, parameters: Mapping[str, float]) -> bool:
    """Whether the examples of one image, or of a plain batch, are coupled, in any order."""
    count = 2 * (len(view.labels) + 3)
    batches = Batches(holding(view, count), parameters)
    with suppress(CodeFailed):
        return batches.pools(count)
    return False


def _read(subject: Subject, samples: Samples) -> _Reading:
    reasons = []
    for view in _views(subject, samples[0]):
        if not _pools(view, samples[0]):
            continue
        try:
            return _read_in(view, samples)
        except NotOfMeans as reason:
            reasons.append(reason)
        except BatchCoupled:
            reasons.append(NotOfMeans("ranks or compares the examples"))
        except LiftError as error:
            reasons.append(NotOfMeans(f"could not be traced on a batch: {str(error).rstrip('.')}"))
        if view.layout.spread:
            break  # it takes images, so what it does with a plain batch would be another problem
    unordered = "depends on the order of the examples, or couples them only at some sizes"
    raise reasons[0] if reasons else NotOfMeans(unordered)


def _read_in(view: Subject, samples: Samples) -> _Reading:
    sums = Sums(len(view.labels))
    loss, roundings = _function_of_sums(view, samples[0], sums)
    large = Evaluated(datasets.ordinary(sums.labels, view.classes is None), sums, samples, _LARGE)
    loss = without_guards(loss, large)
    trials = Trials(loss, sums, samples)
    if (scope := trials.scope(view)) is None:
        raise NotOfMeans(
            "is a function of means in a small batch, but that formula does not give its gradient "
            "in a large one. Look for a detached mean, a cap on a count, or means over both the "
            "batch and each image"
        )
    return _Reading(view, loss, sums, scope, trials, roundings)


def _function_of_sums(
    view: Subject, parameters: Mapping[str, float], sums: Sums
) -> tuple[Term, tuple[str, ...]]:
    counts: list[list[int]] = []
    traces: list[Term] = []
    rows = _label_counts(sums.labels)
    # Few traces settle a number that depends on one count. One that depends on all takes more.
    for wanted in sorted({_FIRST_TRACES, 7, max(sums.labels + 3, 7)}):
        for row in islice(rows, wanted - len(counts)):
            trace, roundings = traced_batch(holding(view, sum(row)), row, parameters, sums)
            counts.append(row)
            traces.append(trace)
        with suppress(Unfitted):
            return Counts(counts).unified(tuple(traces)), roundings
    raise Unfitted


def _label_counts(labels: int) -> Iterator[list[int]]:
    """Small batches of an even size. Each label's count goes through several values in turn."""
    generator = np.random.default_rng(10)
    values = np.arange(2, 9 if labels == 2 else 7)
    while True:
        for row in np.array([generator.permutation(values) for _ in range(labels)]).T:
            row[generator.integers(labels)] += row.sum() % 2
            yield row.tolist()


def _lifted(given: Arguments, reading: _Reading, bound: Subject, problem: Problem) -> Lifted:
    subject, sums, trials = reading.subject, reading.sums, reading.trials
    limit = Limit()
    of_means = limit.of(reading.loss)
    if not follows_outputs(of_means):
        raise NotOfMeans("does not depend on its outputs in a large batch")
    constants = Constants(sums, subject.classes is None, given.samples)
    linear = effective_loss(of_means, constants)
    terms = [without_shift(sums.for_label(linear, label)) for label in range(sums.labels)]
    refuse_if_self_correcting(terms, constants)
    formula, names, lists = _written(terms, constants, subject, given.samples[0].keys())
    check = Check(
        trials.examples, trials.error, subject.finest_dtype(given.samples[0]), trials.largest
    )
    batch = LargeBatch(reading.scope, names.constants, _is_linear(of_means))
    shapes = _shapes(subject) if _differs_elsewhere(reading, bound, given.samples[0]) else None
    return Lifted(
        name=subject.name,
        framework=subject.frontend.title,
        output=subject.output,
        classes=subject.classes,
        where=(*given.where, *lists, *names.where),
        value=formula,
        gradient=None,
        mismatch=None,
        potential=None,
        check=check,
        roundings=reading.roundings,
        dtype=check.dtype,
        hazards=(),
        notes=(*given.notes, *_notes(limit)),
        problem=replace(problem, large_batch=batch, shapes=shapes),
        evidence=Evidence(),
    )


def _is_linear(of_means: Term) -> bool:
    """Whether the loss is a combination of the means, with weights from the labels alone."""
    if of_means.op == "var" or not follows_outputs(of_means):
        return True
    varying = [arg for arg in of_means.args if follows_outputs(arg)]
    is_scaled = len(varying) == 1 and (
        of_means.op == "mul" or (of_means.op == "div" and varying[0] is of_means.args[0])
    )
    return (of_means.op == "add" or is_scaled) and all(map(_is_linear, varying))


def _written(
    terms: Sequence[Term], constants: Constants, subject: Subject, taken: Sequence[str]
) -> tuple[str, Names, list[str]]:
    """The formula, the names in it, and the conditions that list its weights."""
    used = {name for term in terms for name in term.names & constants.quantities.keys()}
    if subject.classes is not None:
        names = named(constants, used, taken, subject.output, vectors=True)
        spelt = [substitute(term, names.letters) for term in terms]
        if (found := as_sum(spelt, subject.output, taken)) is not None:
            return found[0], names, found[1]
    names = named(constants, used, taken, subject.output, vectors=False)
    spelt = [substitute(term, names.letters) for term in terms]
    return label_by_label(spelt, subject.output, subject.classes is None), names, []


def _differs_elsewhere(reading: _Reading, bound: Subject, parameters: Mapping[str, float]) -> bool:
    """Whether the code also couples the examples in another layout, and is another loss there."""
    trials, own = Trials(reading.loss, reading.sums, [parameters]), reading.subject.layout
    for view in _views(bound, parameters):
        # Targets of another rank run by broadcasting, if at all.
        if view.layout != own and view.layout.extra == own.extra and _pools(view, parameters):
            with suppress(CodeFailed):
                if trials.scope(view, thoroughly=False) != reading.scope:
                    return True
    return False


def _shapes(subject: Subject) -> tuple[str, ...]:
    """Those of the outputs and the targets, with letters for the sizes that are free."""
    layout = subject.layout
    sizes = dict(zip((101, 103, 107), ("D", "H", "W")[3 - len(layout.spread) :], strict=False))
    view = replace(subject, layout=replace(layout, sizes=tuple(sizes)))
    return tuple(
        f"({', '.join(['B', *(sizes.get(n, str(n)) for n in shape[1:])])}{',' * (len(shape) == 1)})"
        for shape in view.shapes_of(view.layout.width)
    )


def _notes(limit: Limit) -> Iterator[str]:
    if limit.swamped:
        yield Caveat(
            "A smoothing constant is left out, but it stands beside terms that shrink as the sums "
            "grow. Where it is not small beside them, the ratio that counts is the smoothed one."
        )
    elif limit.smoothed:
        yield (
            "Smoothing constants are left out, as they fade beside large sums. Where a label is "
            "rare or absent, they do not."
        )
