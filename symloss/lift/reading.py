"""Traces code into a formula for each label, and tests each against the original."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from symloss.kernel.terms import Term, subterms
from symloss.lift.calling.layouts import TARGET_DTYPES
from symloss.lift.calling.options import Arguments
from symloss.lift.calling.subject import Path, Subject, bindings
from symloss.lift.checking import pointwise, tails
from symloss.lift.checking.batches import Table
from symloss.lift.checking.coupling import Batches, coupled, ignores_labels
from symloss.lift.checking.sampling import Line, between, lines
from symloss.lift.checking.survey import Survey, survey
from symloss.lift.errors import LiftError
from symloss.lift.tracing.branches import explore, ordinary_points
from symloss.lift.tracing.tidying import without_repeats, without_shifts

_POINTS = 40  # for each label of a binary loss
_MAX_SIZE = 5000  # of a formula written out


@dataclass(frozen=True)
class Reading:
    """The tested formula for each label, and lines through the outputs to look along."""

    subject: Subject
    paths: Mapping[int, Path]
    along: Mapping[int, Sequence[Line]]
    check: pointwise.Check
    notes: tuple[str, ...] = ()  # on inputs that the code accepts, and that were set aside
    one_shape: bool = False  # in some other usual shape, the code is another loss

    @property
    def roundings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(r for path in self.paths.values() for r in path.roundings))


def read(
    given: Arguments,
    output: str,
    classes: int | None,
    targets: tuple[float, float],
    dtype: str | None,
    target_dtype: str | None = None,
) -> Reading:
    """``target_dtype`` is one of TARGET_DTYPES. Without it, all of them that run must agree."""
    if target_dtype not in (None, *TARGET_DTYPES):
        choices = ", ".join(TARGET_DTYPES)
        raise LiftError(f"the targets' dtype must be one of {choices}, not {target_dtype!r}")
    samples = given.samples
    traced = None if dtype == "float16" else dtype
    candidates = bindings(given.code, output, classes, targets, traced, samples[0], target_dtype)
    batched = _uncoupled(candidates, samples[0])
    alone = read_alone(batched, given)
    subject, paths = alone.subject, alone.paths
    batches = Batches(batched, samples[0])
    for label in subject.labels[:2]:
        for line in lines(subject.names, label, samples[0]):
            cuts = line.crossings([paths[label].value, *(paths[label].gradient or ())])
            for t in [*between(cuts), *(t + math.copysign(1 + abs(t) / 2, t) for t in cuts)]:
                point = line.at(t)
                if batches.couples_at(label, [float(point[name]) for name in subject.names]):
                    raise batches.diagnosis(["outputs"])
    pointwise.in_batches(batches, paths)
    found = _at_real_sizes(batched, paths, samples[0], alone.check, target_dtype is None)
    check = replace(alone.check, largest_batch=found.largest)
    return replace(alone, check=check, notes=found.notes, one_shape=found.one_shape)


def read_alone(batched: Subject, given: Arguments) -> Reading:
    """The formula of one example on its own, which says nothing yet about batches."""
    samples = given.samples
    subject = batched.for_one_example(samples[0])
    points = ordinary_points(subject, samples, max(2 * _POINTS // len(subject.labels), 6))
    paths, along = {}, {}
    for label in subject.labels:
        along[label] = [line for sample in samples for line in lines(subject.names, label, sample)]
        path = explore(subject, label, samples, given.domain)
        refuse_unwritable(subject, path, f"at y = {label}, ")
        value, *slopes = (
            without_repeats(without_shifts(term, points[:4], along[label][:2]))
            for term in (path.value, *(path.gradient or ()))
        )
        paths[label] = replace(path, value=value, gradient=tuple(slopes) or None)
    check = pointwise.against_original(subject, paths, points, batched.finest_dtype(samples[0]))
    _check_tails(subject, paths, given, check)
    return Reading(subject, paths, along, check)


def _check_tails(
    subject: Subject, paths: Mapping[int, Path], given: Arguments, check: pointwise.Check
) -> None:
    parameters = given.samples[0]
    error = tails.difference(subject, paths, parameters, check.dtype, check.error)
    if error is not None and subject.dtype != check.dtype:
        # The code may take an epsilon from its dtype, so test the trace in the dtype of the test.
        wide = replace(subject, dtype=check.dtype)
        paths = {label: explore(wide, label, given.samples, given.domain) for label in paths}
        error = tails.difference(wide, paths, parameters, check.dtype, check.error)
    if error is not None:
        raise error


def _at_real_sizes(
    subject: Subject,
    paths: Mapping[int, Path],
    parameters: Mapping[str, float],
    check: pointwise.Check,
    every_target: bool,
) -> Survey:
    code = subject.frontend.code
    is_loss = code.select is None  # a boosting objective only ever gets its library's arrays
    if is_loss and all(path.value.names.isdisjoint(subject.names) for path in paths.values()):
        return Survey(subject.batch_size, ())  # the caller refuses it, with advice
    table = Table(subject, paths, parameters, check.dtype, check.error)
    if len(table.outputs) < 2:
        raise LiftError(
            f"{subject.name} is NaN or infinite at nearly every ordinary output, so it cannot be "
            "tested on a batch. Check that --output names what the code takes."
        )
    # Where the label is a parameter, the targets are replaced, so their forms tell nothing.
    uses_targets = len({(path.value, path.gradient) for path in paths.values()}) > 1
    return survey(subject, table, is_loss and uses_targets, every_target)


def _uncoupled(candidates: Iterable[Subject], parameters: Mapping[str, float]) -> Subject:
    """The first layout in which examples stay apart, and each output meets its own label.

    A wrong shape can couple by broadcasting, and a wrong dtype can hide the label, as ~1 and ~0
    are both true.
    """
    first, blind = None, None
    for subject in candidates:
        if first and subject.layout.rank > 2:
            continue  # broadcasting accidents are between vectors and columns
        if first and subject.layout.integer_targets != first[0].subject.layout.integer_targets:
            continue  # another kind of target can select another loss
        if blind and subject.layout.rank != blind.layout.rank:
            continue  # only other targets can bring the label to light
        found = coupled(subject, parameters)
        if found is None and (first is None or subject.try_batch(parameters, 6, subject.dtype)):
            is_objective = subject.frontend.code.select is not None  # a Hessian may ignore them
            dtype = subject.finest_dtype(parameters)
            if is_objective or not ignores_labels(subject, parameters, 64, dtype):
                return subject
            blind = blind or subject
        first = first or found
    if blind is not None:
        return blind
    assert first is not None
    raise first[0].diagnosis(first[1])


def refuse_unwritable(subject: Subject, path: Path, place: str = "") -> None:
    for what, terms in (("value", [path.value]), ("gradient", path.gradient or ())):
        sizes: dict[Term, int] = {}
        for part in subterms(*terms):
            sizes[part] = 1 + sum(sizes[arg] for arg in part.args)
            if part.op in ("nan", "oo"):
                raise LiftError(
                    f"{place}the {what} of {subject.name} is "
                    f"{'NaN' if part.op == 'nan' else 'infinite'} on a whole range of outputs, "
                    "even in exact arithmetic"
                )
            if sizes[part] > _MAX_SIZE * (1 if what == "value" else 20):
                raise LiftError(f"the {what} of {subject.name} is too long to write as a formula")
