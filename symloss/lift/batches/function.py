"""Finds the layout in which code pools its examples, and its loss there as a function F of sums."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from symloss.kernel.terms import Term
from symloss.lift.batches import datasets
from symloss.lift.batches.checking import Scope, Trials, holding
from symloss.lift.batches.counts import Counts, Unfitted
from symloss.lift.batches.datasets import Evaluated
from symloss.lift.batches.limit import without_guards
from symloss.lift.batches.pooling import RANKS, traced_batch
from symloss.lift.batches.sums import NotOfMeans, Sums
from symloss.lift.calling.layouts import Layout, other_shapes
from symloss.lift.calling.subject import CodeFailed, Subject
from symloss.lift.checking.coupling import Batches, ignores_labels, rewards_the_label
from symloss.lift.errors import BatchCoupled, LiftError

Samples = Sequence[Mapping[str, float]]

_LARGE = 1e5  # examples, at which a guard against an empty sum has to be idle
_FIRST_TRACES = 5


@dataclass(frozen=True)
class BatchFunction:
    """The code is ``loss``, a term in ``sums`` over the batch or each image, in this layout."""

    subject: Subject
    loss: Term
    sums: Sums
    scope: Scope
    trials: Trials
    roundings: tuple[str, ...]


def views(subject: Subject, parameters: Mapping[str, float]) -> Iterator[Subject]:
    """The layouts that the code accepts. Images come first, with their channels first."""
    own = subject.layout

    def order(layout: Layout) -> tuple[int, ...]:
        is_other_kind = layout.integer_targets != own.integer_targets
        return (
            (2, 3, 1, 0).index(len(layout.spread)),
            layout.class_axis,
            is_other_kind,
            -layout.rank,
        )

    for layout in sorted([own, *other_shapes(own, subject.classes is None)], key=order):
        view = replace(subject, layout=layout)
        sized = holding(view, _few(view))
        images = 7 if subject.columns == 5 else 5
        count = images * sized.layout.width * (1 if layout.spread else 3)
        if not sized.accepts(parameters, count, subject.dtype):
            continue
        # Class indices also broadcast against a row, in code that was written for one-hot rows.
        with suppress(CodeFailed):
            if layout.integer_targets == own.integer_targets or rewards_the_label(view, parameters):
                yield view


def _few(view: Subject) -> int:
    """An even number of examples that holds each label twice, and is no number of classes."""
    count = 2 * (len(view.labels) + 3)
    return count + 4 * (view.columns in (count, count // 2))


def pools(view: Subject, parameters: Mapping[str, float]) -> bool:
    """Whether the examples of one image, or of a plain batch, are coupled, in any order."""
    with suppress(CodeFailed):
        sized, count = holding(view, _few(view)), _few(view)
        # A column that is broadcast against a row meets every label, which is no pooling.
        dtype = view.finest_dtype(parameters)
        if not view.layout.spread and ignores_labels(sized, parameters, count, dtype):
            return False
        return Batches(sized, parameters).pools(count)
    return False


def pooling_view(subject: Subject, parameters: Mapping[str, float]) -> Subject:
    """Code that takes images is read for those: with a plain batch it may be another loss."""
    for view in views(subject, parameters):
        if pools(view, parameters):
            return view
    raise NotOfMeans(
        "depends on the order of the examples, or couples them in some batches only, as code does "
        "that switches on a mean or a count"
    )


def function_of(view: Subject, samples: Samples, *, thoroughly: bool = True) -> BatchFunction:
    """Trace F, and test it against the code."""
    sums = Sums(len(view.labels))
    try:
        loss, roundings = _function_of_sums(view, samples[0], sums)
    except BatchCoupled:
        raise NotOfMeans(RANKS) from None
    except LiftError as error:
        raise NotOfMeans(f"could not be traced on a batch: {str(error).rstrip('.')}") from None
    kind = sums.labels, view.classes is None
    usual, far = datasets.ordinary(*kind), datasets.extreme(*kind, datasets.FARTHEST)
    loss = without_guards(loss, *(Evaluated(data, sums, samples, _LARGE) for data in (usual, far)))
    trials = Trials(loss, sums, samples)
    if (scope := trials.scope(view, thoroughly=thoroughly)) is None:
        raise NotOfMeans(
            "is a function of means in a small batch, but that formula does not give its gradient "
            "in a large one. Look for a detached mean, a cap on a count, or means over both the "
            "batch and each image"
        )
    return BatchFunction(view, loss, sums, scope, trials, roundings)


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
            if np.ptp(row) > 0:  # with equal counts, weighted probabilities would add up to 1
                yield row.tolist()


def differs_elsewhere(function: BatchFunction, parameters: Mapping[str, float]) -> bool:
    """Whether the code also pools its examples in another layout, and is another loss there."""
    trials, own = Trials(function.loss, function.sums, [parameters]), function.subject.layout
    for view in views(function.subject, parameters):
        # Targets of another rank run by broadcasting, if at all.
        is_alike = (view.layout.extra, view.layout.class_axis) == (own.extra, own.class_axis)
        if view.layout != own and is_alike and pools(view, parameters):
            with suppress(CodeFailed):
                if trials.scope(view, thoroughly=False) not in ("batch", function.scope):
                    return True
    return False


def free_shapes(subject: Subject) -> tuple[str, ...]:
    """Those of the outputs and the targets, with letters for the sizes that are free."""
    layout = subject.layout
    sizes = dict(zip((101, 103, 107), ("D", "H", "W")[3 - len(layout.spread) :], strict=False))
    view = replace(subject, layout=replace(layout, sizes=tuple(sizes)))
    return tuple(
        f"({', '.join(['B', *(sizes.get(n, str(n)) for n in shape[1:])])}{',' * (len(shape) == 1)})"
        for shape in view.shapes_of(view.layout.width)
    )
