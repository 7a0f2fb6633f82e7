"""Tests the formula of a regression loss against the original, on real labels in their range."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np

from symloss.kernel.terms import Term, num, substitute
from symloss.lift.calling.layouts import Layout
from symloss.lift.calling.reals import LABEL, RealSubject
from symloss.lift.calling.subject import Path
from symloss.lift.checking import pointwise, tails
from symloss.lift.checking.batches import Table
from symloss.lift.checking.coupling import Batches
from symloss.lift.checking.effects import are_proportional, effects, nudged
from symloss.lift.checking.hazards import Hazard, probe
from symloss.lift.checking.ranges import RangeLine, Ranges
from symloss.lift.checking.sampling import between
from symloss.lift.checking.survey import Survey, survey
from symloss.lift.errors import LiftError, couples_real_labels
from symloss.lift.frameworks.frontend import Floats
from symloss.lift.tracing import building as al
from symloss.lift.tracing.inner import inner_losses
from symloss.numeric import bigfloat

Samples = Sequence[Mapping[str, float]]
_POINTS = 80
POOLED = 67  # examples in the largest batch on which an inner loss is tested


def points(subject: RealSubject, samples: Samples, count: int) -> list[dict[str, float]]:
    """Ordinary outputs, each with one of the subject's labels and one sample of the parameters."""
    rows = subject.random_outputs(np.random.default_rng(2), count).tolist()
    return [
        {**dict(zip(subject.names, row, strict=True)), LABEL: label, **samples[k % len(samples)]}
        for k, (row, label) in enumerate(zip(rows, cycle(subject.targets)))
    ]


def output_lines(subject: RealSubject, point: Mapping[str, float]) -> list[RangeLine]:
    """Through the point, along each output."""
    intervals = enumerate(subject.ranges.values())
    return [RangeLine(subject.names, k, point, interval) for k, interval in intervals]


def label_line(subject: RealSubject, ranges: Ranges, point: Mapping[str, float]) -> RangeLine:
    return RangeLine(subject.names, 0, point, ranges.intervals[LABEL], moves_label=True)


def _on_every_piece(path: Path, line: RangeLine) -> Iterator[dict[str, float]]:
    cuts = line.crossings([path.value, *(path.gradient or ())])
    for t in between(cuts):
        yield {name: float(x) for name, x in line.at(t).items()}


def against_original(
    subject: RealSubject, path: Path, ranges: Ranges, samples: Samples
) -> pointwise.Check:
    """Values and gradients: at ordinary points, on each side of each switch, and in the tails."""
    dtype = subject.finest_dtype(samples[0])
    ordinary = points(subject, samples, _POINTS)
    lines = [
        line
        for point in ordinary[:2]
        for line in (*output_lines(subject, point), label_line(subject, ranges, point))
    ]
    check = pointwise.against_original(subject, {0: path}, ordinary, dtype)
    pieces = [
        subject.representable(point, dtype)
        for line in lines
        for point in _on_every_piece(path, line)
        if ranges.allows(LABEL, point[LABEL])
    ]
    # Far out, a NaN is a hazard of floating point, and no fault of the formula.
    pieces = [p for p in pieces if _is_finite(subject, p, dtype)]
    pointwise.against_original(subject, {0: path}, [*ordinary[:8], *pieces], dtype)
    for line in lines:
        if (error := tails.along(subject, 0, path, line, dtype, check.error)) is not None:
            raise error
    return replace(check, points=check.points + len(pieces))


def _is_finite(subject: RealSubject, point: Mapping[str, float], dtype: str) -> bool:
    value, gradient = subject.run_one(point, 0, dtype)
    return bool(np.isfinite(value) and (gradient is None or np.isfinite(gradient).all()))


def in_batches(
    subject: RealSubject, path: Path, parameters: Mapping[str, float], check: pointwise.Check
) -> Survey:
    """In a batch with several labels, each example must count as its formula does."""
    paths = {k: _at_label(path, label) for k, label in enumerate(subject.targets)}
    batches = Batches(subject, parameters)
    # A switch on the batch's mean or maximum shows only in a batch that is full of outliers.
    (point,) = points(subject, [parameters], 1)
    for line in output_lines(subject, point):
        for beyond in _on_every_piece(path, line):
            if batches.couples_at(0, [beyond[name] for name in subject.names]):
                raise couples_real_labels(subject.name, "outputs")
    table = Table(subject, paths, parameters, check.dtype, check.error)
    if len(table.outputs) < 2:
        raise LiftError(
            f"{subject.name} is NaN or infinite for some label at nearly every ordinary output. "
            "Bound the label and the outputs with --where."
        )
    return survey(subject, table, every_shape=len(subject.names) == 1, every_target=False)


def inner_loss(
    subject: RealSubject, path: Path, ranges: Ranges, parameters: Mapping[str, float]
) -> Path | None:
    """The loss of whose sum over a batch the code is an increasing function, if there is one.

    ``path`` is the code for one example among constants.
    """
    # With a label on each side of each switch, so that no factor is lost for being 1 on the rest.
    (point,) = points(subject, [parameters], 1)
    beyond = [x[LABEL] for x in _on_every_piece(path, label_line(subject, ranges, point))]
    beyond = [y for y in beyond if ranges.allows(LABEL, y)]
    subject = replace(subject, targets=(*subject.targets, *beyond))
    generator = np.random.default_rng(8)
    views = [(subject, count) for count in (11, 24, POOLED)]
    if len(subject.names) == 1:
        for layout in (Layout(2, False, spread=(1,), sizes=(5,)), Layout(4, False, spread=(2, 3))):
            view, count = replace(subject, layout=layout), 7 * layout.width
            if view.accepts(parameters, count, subject.dtype) and not view.returns_all_pairs(count):
                views.append((view, count))
    batches = []
    for view, count in views:
        outputs = subject.random_outputs(generator, count)
        labels = generator.permutation(np.resize(subject.labels, count))
        batches.append((outputs, labels, effects(view, outputs, labels, parameters)))

    def pulls(term: Term, outputs: Floats, labels: Iterable[Any]) -> Iterator[list[float]]:
        for row, moved, label in zip(outputs, nudged(outputs), labels, strict=True):
            point = {**parameters, LABEL: subject.targets[label]}
            before, after = (point | dict(zip(subject.names, x, strict=True)) for x in (row, moved))
            if path.gradient is None:
                yield [bigfloat.value(term, after) - bigfloat.value(term, before)]
            else:
                yield [bigfloat.slope(term, before, name) for name in subject.names]

    for inner in reversed([*inner_losses(path.value, subject.names)]):
        for term in (inner, al.neg(inner)):
            if all(
                are_proportional(seen, np.array([*pulls(term, *batch)])) for *batch, seen in batches
            ):
                return replace(path, value=term, gradient=None)
    return None


def _at_label(path: Path, label: float) -> Path:
    values = {LABEL: num(bigfloat.exact(label))}
    return path.mapped(lambda term: substitute(term, values))


def mismatch(subject: RealSubject, path: Path, samples: Samples) -> pointwise.Mismatch | None:
    """The plainest input at which the gradient is not the derivative of the value."""
    if path.gradient is None:
        return None
    ordinary = points(subject, samples, 3 * len(subject.targets))
    for point in ordinary[: max(4 // len(subject.names), 1)]:
        found = pointwise.mismatch({0: path}, {0: output_lines(subject, point)}, [])
        if found is not None:
            return replace(found, label=point[LABEL])
    for point in ordinary:
        for found in pointwise.off_the_lines({0: path}, subject.names, [point]):
            return replace(found, label=point[LABEL])
    return None


def hazards(
    subject: RealSubject, path: Path, parameters: Mapping[str, float], dtype: str, by_value: bool
) -> tuple[Hazard, ...]:
    """Those along each output, at one label."""
    (point,) = points(subject, [parameters], 1)
    found = probe(subject, {0: path}, {0: output_lines(subject, point)}, dtype, by_value)
    return tuple(replace(hazard, label=point[LABEL]) for hazard in found)
