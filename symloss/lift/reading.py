"""Traces code into a formula for each label, and tests each against the original."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from symloss.kernel.terms import Term, subterms
from symloss.lift import checks
from symloss.lift.branches import explore, ordinary_points
from symloss.lift.coupling import Batches, coupled
from symloss.lift.errors import LiftError
from symloss.lift.options import Arguments
from symloss.lift.sampling import Line, between, lines
from symloss.lift.subject import Path, Subject, bindings
from symloss.lift.tidying import without_repeats, without_shifts

_POINTS = 40  # for each label of a binary loss
_MAX_SIZE = 5000  # of a formula written out


@dataclass(frozen=True)
class Reading:
    """The tested formula for each label, and lines through the outputs to look along."""

    subject: Subject
    paths: Mapping[int, Path]
    along: Mapping[int, Sequence[Line]]
    check: checks.Check

    @property
    def roundings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(r for path in self.paths.values() for r in path.roundings))


def read(
    given: Arguments,
    output: str,
    classes: int | None,
    targets: tuple[float, float],
    dtype: str | None,
) -> Reading:
    samples = given.samples
    traced = None if dtype == "float16" else dtype
    candidates = bindings(given.code, output, classes, targets, traced, samples[0])
    batched = _uncoupled(candidates, samples[0])
    subject = batched.for_one_example(samples[0])
    points = ordinary_points(subject, samples, max(2 * _POINTS // len(subject.labels), 6))
    paths, along = {}, {}
    for label in subject.labels:
        along[label] = [line for sample in samples for line in lines(subject.names, label, sample)]
        path = explore(subject, label, samples, given.domain)
        _refuse_unwritable(subject, label, path)
        value, *slopes = (
            without_repeats(without_shifts(term, points[:4], along[label][:2]))
            for term in (path.value, *(path.gradient or ()))
        )
        paths[label] = replace(path, value=value, gradient=tuple(slopes) or None)
    batches = Batches(batched, samples[0])
    check = checks.against_original(subject, paths, points, batches.dtype)
    for label in subject.labels[:2]:
        for line in lines(subject.names, label, samples[0]):
            cuts = line.crossings([paths[label].value, *(paths[label].gradient or ())])
            for t in [*between(cuts), *(t + math.copysign(1 + abs(t) / 2, t) for t in cuts)]:
                point = line.at(t)
                if batches.couples_at(label, [float(point[name]) for name in subject.names]):
                    raise batches.diagnosis(["outputs"])
    checks.in_batches(batches, paths)
    return Reading(subject, paths, along, check)


def _uncoupled(candidates: Iterable[Subject], parameters: Mapping[str, float]) -> Subject:
    """The first layout in which examples stay apart. A wrong shape can couple by broadcasting."""
    first = None
    for subject in candidates:
        if first and subject.layout.rank > 2:
            continue  # broadcasting accidents are between vectors and columns
        if first and subject.layout.integer_targets != first[0].subject.layout.integer_targets:
            continue  # another kind of target can select another loss
        found = coupled(subject, parameters)
        if found is None and (first is None or subject.try_batch(parameters, 6, subject.dtype)):
            return subject
        first = first or found
        if found and found[0].subject.layout.spread:
            break  # pixels are not coupled by an accident of shapes
    assert first is not None
    raise first[0].diagnosis(first[1])


def _refuse_unwritable(subject: Subject, label: int, path: Path) -> None:
    for what, terms in (("value", [path.value]), ("gradient", path.gradient or ())):
        sizes: dict[Term, int] = {}
        for part in subterms(*terms):
            sizes[part] = 1 + sum(sizes[arg] for arg in part.args)
            if part.op in ("nan", "oo"):
                raise LiftError(
                    f"at y = {label}, the {what} of {subject.name} is "
                    f"{'NaN' if part.op == 'nan' else 'infinite'} on a whole range of outputs, "
                    "even in exact arithmetic"
                )
            if sizes[part] > _MAX_SIZE * (1 if what == "value" else 20):
                raise LiftError(f"the {what} of {subject.name} is too long to write as a formula")
