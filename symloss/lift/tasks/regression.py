"""Reads code whose label is a real number, for a model with one output or several."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

from symloss.formulas.printing import show
from symloss.kernel.terms import Term, all_of, num, var
from symloss.lift.calling.further import with_further_inputs
from symloss.lift.calling.interface import settle_call
from symloss.lift.calling.options import Arguments, Request
from symloss.lift.calling.outputs import among_constants, best_layout, bind_reals, with_outputs
from symloss.lift.calling.reals import LABEL, RealSubject
from symloss.lift.calling.subject import Path
from symloss.lift.checking import reals
from symloss.lift.checking.batches import is_multiple
from symloss.lift.checking.hazards import Hazard
from symloss.lift.checking.pointwise import Check, Mismatch
from symloss.lift.checking.ranges import RangeLine, Ranges, read_ranges, renamed
from symloss.lift.checking.survey import Survey
from symloss.lift.errors import LiftError, couples_real_labels
from symloss.lift.lifted import Lifted
from symloss.lift.reading import refuse_unwritable
from symloss.lift.tracing import building as al
from symloss.lift.tracing.branches import explore
from symloss.lift.tracing.ranges import within
from symloss.lift.tracing.tidying import TAIL, without_clamps, without_repeats, without_shifts
from symloss.losses.batches import LargeBatch
from symloss.losses.labels import Evidence
from symloss.losses.notes import Caveat
from symloss.losses.problem import Ambiguous, Problem
from symloss.losses.sharing import names_in
from symloss.numeric import bigfloat

_POOLED = "It is an increasing function of this loss's sum over the batch, as RMSE is."
_RANGE_OF = {"probability": "0<{}<1", "log-probability": "{}<0"}


@dataclass(frozen=True)
class _Reading:
    """The tested formula, the code for one example, and what was seen on the way."""

    subject: RealSubject
    path: Path
    check: Check
    mismatch: Mismatch | None
    hazards: tuple[Hazard, ...]
    survey: Survey
    large_batch: LargeBatch | None = None


def _read(given: Arguments, ranges: Ranges, request: Request) -> _Reading:
    parameters = given.samples[0]
    batched, causes = best_layout(given.code, ranges, request.traced_dtype, parameters)
    refusal: LiftError = couples_real_labels(batched.name, " and ".join(causes))
    if not causes:
        try:
            alone = _tested(batched.for_one_example(parameters), given, ranges, request.dtype)
        except LiftError as error:
            refusal = error  # a mean may leave some labels out, and so have no value for them
        else:
            survey = reals.in_batches(batched, alone.path, parameters, alone.check)
            return replace(alone, survey=survey)
    with suppress(LiftError):
        whole = _tested(among_constants(batched), given, ranges, request.dtype)
        inner = reals.inner_loss(batched, whole.path, ranges, parameters)
        if inner is not None and whole.mismatch is None:
            batch = LargeBatch("batch", is_linear=_is_linear(whole, inner, parameters))
            survey = Survey(reals.POOLED, (_POOLED,))
            return replace(whole, path=inner, survey=survey, large_batch=batch)
    raise refusal


def _is_linear(whole: _Reading, inner: Path, parameters: Mapping[str, float]) -> bool:
    """Whether the code is the inner loss times a factor that the labels alone settle."""
    subject = whole.subject
    for label in subject.targets:
        points = [{**x, LABEL: label} for x in reals.points(subject, [parameters], 6)]
        terms = whole.path.value, inner.value
        values = np.array([bigfloat.values(terms, point) for point in points])
        outer, own = (values[1:] - values[0]).T
        if own.any() and not is_multiple(outer, own):
            return False
    return True


def _tested(subject: RealSubject, given: Arguments, ranges: Ranges, dtype: str | None) -> _Reading:
    parameters, dtype = given.samples[0], dtype or subject.dtype
    path = _traced(subject, given, ranges)
    check = reals.against_original(subject, path, ranges, given.samples)
    mismatch = reals.mismatch(subject, path, given.samples)
    if not subject.accepts(parameters, subject.batch_size, dtype):
        raise LiftError(f"{subject.name} does not run in {dtype}")
    hazards = reals.hazards(subject, path, parameters, dtype, by_value=mismatch is None)
    return _Reading(subject, path, check, mismatch, hazards, Survey(1, ()))


def lift_regression(function: Callable[..., Any], request: Request) -> Lifted:
    given, ranges, arguments = _arguments(function, request)
    bind = bind_reals(ranges, request.traced_dtype)
    given, _ = settle_call(with_further_inputs(given, request, bind), bind)
    reading = _read(given, ranges, request)
    subject, path, mismatch = reading.subject, reading.path, reading.mismatch
    notes = [*given.notes, *reading.survey.notes]
    unclamped, idle = _without_guards(subject, path, ranges, given.samples[0])
    where = " and ".join(idle)
    if idle and request.ignore_clamps:
        path, mismatch = unclamped, reals.mismatch(subject, unclamped, given.samples)
        notes.append(Caveat(f"Clamps were left out, as asked: this is the code only for {where}."))
    elif idle and mismatch and len(subject.names) > 1:
        # In several outputs, no loss has a gradient that passes straight through a clamp.
        if reals.mismatch(subject, unclamped, given.samples) is None:
            path, mismatch = unclamped, None
            ranges = replace(ranges, where=(*ranges.where, *idle))
            notes.append(Caveat(f"Its clamps keep it to {where}, so that is the range analysed."))
    elif idle:
        notes.append(f"Its clamps are idle for {where}; --ignore-clamps leaves them out.")
    problem = Problem(
        "regression",
        "value",
        output_arg=", ".join(arguments or [given.code.roles.output]),
        target_arg=given.code.roles.target,
        entry=given.code.seen.taken,
        shapes=subject.shapes if reading.survey.one_shape or request.shapes else None,
        settled_by="--regression",
        outputs=request.outputs,
        large_batch=reading.large_batch,
    )
    return Lifted(
        name=subject.name,
        framework=subject.frontend.title,
        output="z",
        classes=None,
        where=(*given.where, *ranges.where),
        value=show(path.value),
        gradient=tuple(map(show, path.gradient or ())) or None,
        mismatch=mismatch,
        potential=None,
        check=replace(reading.check, largest_batch=reading.survey.largest),
        roundings=path.roundings,
        dtype=request.dtype or subject.dtype,
        hazards=reading.hazards,
        notes=tuple(notes),
        problem=problem,
        evidence=Evidence(),
    )


def _arguments(
    function: Callable[..., Any], request: Request
) -> tuple[Arguments, Ranges, Sequence[str]]:
    """The code's settings, the ranges of its variables, and the arguments that take the outputs."""
    outputs = request.outputs or ("z",)
    roles, arguments, feeds = with_outputs(function, request)
    # A condition may call a variable by the name of its argument.
    aliases = {roles.target: LABEL, **dict(zip(arguments, outputs, strict=False))}
    if len(outputs) == 1:
        aliases[roles.output] = outputs[0]
    variables = {LABEL, *outputs}
    aliases = {name: variable for name, variable in aliases.items() if name not in variables}
    conditions = [renamed(text, aliases) for text in request.where]
    bounds = [text for text in conditions if names_in(text) & variables]
    others = tuple(text for text in conditions if text not in bounds)
    if request.output in _RANGE_OF:
        bounds += map(_RANGE_OF[request.output].format, outputs)
    given = replace(request, where=others).arguments_of(function, roles if arguments else None)
    if clash := variables & set(given.samples[0]):
        raise LiftError(f"{min(clash)} names both an output and a parameter: rename one")
    given = replace(given, code=replace(given.code, label_symbol=LABEL)).fed(*feeds)
    ranges = read_ranges(others, bounds, outputs)
    labels = ranges.intervals[LABEL]
    if request.output in _RANGE_OF and not 0 <= labels.low < labels.high <= 1:
        raise Ambiguous(
            f"the output is said to be a {request.output}, but the labels are not probabilities.",
            [
                ("If they are soft labels or fractions, add", '--where "0<=y<=1"'),
                ("If the output is a real number, use", "--output value"),
            ],
        )
    return given, ranges, arguments


def _traced(subject: RealSubject, given: Arguments, ranges: Ranges) -> Path:
    """One formula in the label and the outputs, for the whole of their ranges."""
    labels = ranges.ordinary_labels
    samples = [{**sample, LABEL: y} for sample, y in zip(cycle(given.samples), labels)]
    domain = all_of(given.domain, ranges.domain)
    path = explore(subject, 0, samples, domain)
    points = reals.points(subject, given.samples, 24)
    along = reals.output_lines(subject, points[0])

    def tidy(term: Term) -> Term:
        return without_repeats(within(without_shifts(term, points[:4], along), domain, points))

    path = path.mapped(tidy)
    for label in ranges.special_labels:
        # xlogy(y, y) is y*log(y), but for y = 0.
        if math.isnan(bigfloat.value(path.value, {**points[0], LABEL: label})):
            alone = replace(subject, targets=(label,))
            own = explore(alone, 0, given.samples, domain).mapped(tidy)
            path = _joined(al.compare(var(LABEL), "==", num(bigfloat.exact(label))), own, path)
    refuse_unwritable(subject, path)
    if path.value.names.isdisjoint(subject.names):
        raise LiftError(f"what {subject.name} returns does not depend on its output")
    if LABEL not in path.value.names:
        raise LiftError(f"what {subject.name} returns does not depend on its label")
    for name in subject.names:
        if name not in path.value.names:
            raise LiftError(f"--outputs names {name}, which {subject.name} does not use")
    return path


def _joined(condition: Term, then: Path, otherwise: Path) -> Path:
    slopes = zip(then.gradient or (), otherwise.gradient or (), strict=True)
    gradient = tuple(al.where(condition, a, b) for a, b in slopes) or None
    value = al.where(condition, then.value, otherwise.value)
    return replace(otherwise, value=value, gradient=gradient)


def _without_guards(
    subject: RealSubject, path: Path, ranges: Ranges, parameters: Mapping[str, float]
) -> tuple[Path, list[str]]:
    """The path without clamps that act only at extremes, and the bounds within which they idle."""
    (point,) = reals.points(subject, [parameters], 1)
    bounds: list[str] = []
    for name, interval in ranges.intervals.items():
        line = RangeLine([name], 0, point, interval)
        simpler = path.mapped(partial(without_clamps, along=[line]))
        before = {*line.crossings([path.value, *(path.gradient or ())])}
        cuts = before - {*line.crossings([simpler.value, *(simpler.gradient or ())])}
        cuts = {t for t in cuts if abs(t) > TAIL}
        # A large label is no extreme: only a guard at an end of the labels' range is one.
        ends = (interval.high if t > 0 else interval.low for t in cuts)
        if cuts and (name != LABEL or all(map(math.isfinite, ends))):
            path = simpler
            bounds += _between_cuts(line, sorted(cuts))
    return path, bounds


def _between_cuts(line: RangeLine, cuts: Sequence[float]) -> Iterator[str]:
    if below := [t for t in cuts if t < 0]:
        yield f"{line.name}>{line.describe(below[-1])}"
    if above := [t for t in cuts if t > 0]:
        yield f"{line.name}<{line.describe(above[0])}"
