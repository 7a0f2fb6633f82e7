"""Looks a tested formula over: its gradient, its clamps, and the original's floating point."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from symloss.kernel.terms import NIL
from symloss.lift.calling.options import Arguments, Request
from symloss.lift.calling.subject import Path
from symloss.lift.checking import pointwise
from symloss.lift.checking.hazards import dead_zones, probe
from symloss.lift.checking.sampling import Line
from symloss.lift.errors import LiftError
from symloss.lift.lifted import Lifted
from symloss.lift.reading import Reading
from symloss.lift.tracing.branches import ordinary_points
from symloss.lift.tracing.potential import potentials
from symloss.lift.tracing.tidying import TAIL, without_clamps
from symloss.lift.tracing.writing import by_label
from symloss.lift.vectors.widening import widened
from symloss.losses.labels import Evidence
from symloss.losses.notes import Caveat
from symloss.losses.problem import Problem


def examined(
    given: Arguments, reading: Reading, problem: Problem, evidence: Evidence, request: Request
) -> Lifted:
    """The lift, once its gradient, its clamps and its floating point have been looked at."""
    dtype, ignore_clamps = request.dtype, request.ignore_clamps
    subject, paths, along = reading.subject, reading.paths, reading.along
    classes = subject.classes
    still = all(slope is NIL for path in paths.values() for slope in path.gradient or ())
    if still and all(path.value.names.isdisjoint(subject.names) for path in paths.values()):
        advice = "If it takes a row of scores for each example, add --classes N."
        if classes is not None:
            advice = "It gets one position an example, so shift a sequence outside the loss."
        raise LiftError(f"what {subject.name} returns does not depend on its output. {advice}")
    ordinary = ordinary_points(subject, given.samples, 6)
    mismatch = pointwise.mismatch(paths, along, ordinary)
    first = {
        label: [x for x in along[label] if x.parameters is given.samples[0]] for label in paths
    }
    probed = dtype or subject.dtype
    if not subject.accepts(given.samples[0], subject.batch_size, probed):
        raise LiftError(f"{subject.name} does not run in {probed}")
    hazards = probe(subject, paths, first, probed, by_value=mismatch is None)
    notes = list(_notes(given, reading, mismatch is not None, first))
    grouped = subject.groups is not None
    paths, note = _offer_unclamped(paths, first[1][0], mismatch is not None, ignore_clamps, grouped)
    if ignore_clamps and note:
        mismatch = pointwise.mismatch(paths, along, ordinary)
    found = None
    if classes is not None and mismatch is not None:
        tails = [line.at(t) for line in along[0] for t in (-90.1, -20.1, 20.1, 90.1)]
        found = potentials(subject, paths, given.domain, [*ordinary, *tails])
    gradient = None
    if paths[0].gradient is not None and subject.groups is None:
        gradient = tuple(
            by_label(subject, {label: (path.gradient or ())[k] for label, path in paths.items()})
            for k in range(len(subject.names))
        )
    lifted = Lifted(
        name=subject.name,
        framework=subject.frontend.title,
        output=subject.output,
        classes=classes,
        where=given.where,
        value=by_label(subject, {label: path.value for label, path in paths.items()}),
        gradient=gradient,
        mismatch=mismatch,
        potential=by_label(subject, found) if found else None,
        check=reading.check,
        roundings=reading.roundings,
        dtype=probed,
        hazards=hazards,
        notes=(*notes, *note),
        problem=problem,
        evidence=evidence,
    )
    if subject.groups is None:
        return lifted
    return widened(lifted, reading, given.samples[0], paths, found)


def _notes(
    given: Arguments, reading: Reading, mismatched: bool, along: Mapping[int, Sequence[Line]]
) -> Iterable[str]:
    subject, paths = reading.subject, reading.paths
    yield from given.notes
    yield from reading.notes
    if subject.layout.target_dtype == "boolean":
        yield "The targets were given as booleans."
    if subject.layout.extra != -(subject.classes is not None and subject.layout.integer_targets):
        yield "It was called with outputs of shape {} and targets of shape {}.".format(
            *subject.shapes
        )
    if free := {name: x for name, x in given.samples[0].items() if "[" not in name}:
        values = ", ".join(f"{name} = {x:g}" for name, x in free.items())
        yield f"Floating point was probed at {values}."
    if subject.classes is not None:
        kind = "class indices" if subject.layout.integer_targets else "one-hot rows"
        yield f"The targets were given as {kind}. This holds for {subject.columns} classes only."
        points = ordinary_points(subject, given.samples, 2)
        if mismatched and not all(
            pointwise.has_potential(path, subject.names, points) for path in paths.values()
        ):
            yield "No function has this gradient: its Jacobian is not symmetric."
        return
    for label, region in dead_zones(paths, along[1][0]):
        yield f"With y = {label}, a mistake with {region} gets no gradient, in any precision."


def _offer_unclamped(
    paths: Mapping[int, Path], line: Line, mismatched: bool, accepted: bool, grouped: bool
) -> tuple[Mapping[int, Path], list[str]]:
    """The paths to analyse, and a note if clamps act in the tails."""
    simpler, cuts = {}, []
    every = [replace(line, index=index) for index in range(len(line.names))]
    for label, path in paths.items():
        gradient = path.gradient and tuple(without_clamps(s, every) for s in path.gradient)
        simpler[label] = replace(path, value=without_clamps(path.value, every), gradient=gradient)
        pairs = [(path.value, simpler[label].value)]
        pairs += zip(path.gradient or (), gradient or (), strict=True) if mismatched else ()
        changed = [old for old, new in pairs if old is not new]
        cuts += [t for each in every for t in each.crossings(changed)]
    cuts = [t for t in cuts if abs(t) > TAIL]
    if not cuts:
        return paths, []
    low = line.describe(max((t for t in cuts if t < 0), default=-math.inf))
    high = line.describe(min((t for t in cuts if t > 0), default=math.inf))
    interval = f"{low} < {line.name} < {high}"
    if grouped:
        interval = "outputs that are not extreme"
    elif len(every) > 1:
        interval = f"outputs that are not extreme (with the others equal, {interval})"
    if accepted:
        caveat = f"Clamps were left out, as asked: this is the code only for {interval}."
        return simpler, [Caveat(caveat)]
    return paths, [f"Its clamps are idle for {interval}; --ignore-clamps leaves them out."]
