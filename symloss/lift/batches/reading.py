"""From code that couples a batch to its effective loss, or to the reason why it has none."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from symloss.lift.batches.checking import holding
from symloss.lift.batches.formula import Effective, effective_of
from symloss.lift.batches.function import (
    BatchFunction,
    differs_elsewhere,
    free_shapes,
    function_of,
    pooling_view,
)
from symloss.lift.batches.many_classes import MOST_CLASSES, from_few_classes
from symloss.lift.batches.multilabel import scope_in_rows
from symloss.lift.batches.original import Runnable
from symloss.lift.batches.sums import NotOfMeans
from symloss.lift.batches.weighted import weighted_mean
from symloss.lift.calling.options import Arguments, Request
from symloss.lift.calling.subject import Subject
from symloss.lift.checking.coupling import with_measurements
from symloss.lift.checking.other_labels import Experiment
from symloss.lift.checking.pointwise import Check
from symloss.lift.errors import BatchCoupled, LiftError
from symloss.lift.lifted import Lifted
from symloss.lift.vectors.widening import MAX_NUMBERED
from symloss.losses.batches import LargeBatch
from symloss.losses.evidence import follows_the_label
from symloss.losses.labels import Evidence, Rival
from symloss.losses.notes import Caveat
from symloss.losses.problem import Problem

_FEW_CLASSES = 8  # beyond which a batch with every label is slow to trace
_MOST_TRACED = 24


def lift_coupled(
    given: Arguments, request: Request, problem: Problem, refusal: BatchCoupled
) -> Lifted:
    """The effective loss of code that was refused as a per-example formula.

    If it has none, the refusal is raised again, with the reason.
    """
    try:
        if request.groups is None:
            return _traced(given, request, problem)
        return _of_many_classes(given, request, problem, request.groups.size)
    except NotOfMeans as reason:
        text = f"It has no effective loss for large batches that symloss can give: it {reason}."
        raise with_measurements(refusal, text) from None


def lift_if_coupled(given: Arguments, request: Request, problem: Problem) -> Lifted | None:
    """For code that could not be read one example at a time, perhaps as it needs whole images."""
    groups = request.groups
    with suppress(NotOfMeans, LiftError):
        if groups is None:
            return _traced(given, request, problem)
        if groups.size > MAX_NUMBERED:  # or else it is read again, with its classes numbered
            return _of_many_classes(given, request, problem, groups.size)
    return None


def _traced(given: Arguments, request: Request, problem: Problem) -> Lifted:
    parameters = given.samples[0]
    view = pooling_view(request.bind(given.code, parameters), parameters)
    function = function_of(view, given.samples)
    effective = effective_of(function, given.samples)
    if request.ignore_clamps:
        unclamped = effective_of(function, given.samples, ignore_clamps=True)
        if unclamped.text != effective.text:
            caveat = Caveat("Clamps were left out, as asked: this is not for extreme outputs.")
            effective, given = unclamped, replace(given, notes=(*given.notes, caveat))
    if problem.task == "multilabel":
        scope, note = scope_in_rows(function, parameters)
        function, given = replace(function, scope=scope), replace(given, notes=(*given.notes, note))
    elif request.shapes or differs_elsewhere(function, parameters):
        problem = replace(problem, shapes=free_shapes(view))
    return _lifted(given, function, effective, problem)


def _of_many_classes(given: Arguments, request: Request, problem: Problem, size: int) -> Lifted:
    # Code that was seen to tell its classes apart has no value for the entries of its lists.
    is_grouped = request.groups and request.groups.entries().keys() <= given.samples[0].keys()
    if size > _FEW_CLASSES and is_grouped and (lifted := weighted_mean(given, request, problem)):
        return lifted
    # The parameters with an index stand for the entries of the groups' lists.
    samples = [{n: x for n, x in sample.items() if "[" not in n} for sample in given.samples]
    given = replace(given, code=replace(given.code, groups=None), samples=samples)
    request, problem = replace(request, classes=size, groups=None), replace(problem, classes=size)
    if _FEW_CLASSES < size <= MOST_CLASSES:
        view = pooling_view(request.bind(given.code, samples[0]), samples[0])
        if (found := from_few_classes(view, samples)) is not None:
            return _lifted(given, *found, problem)
    if size > _MOST_TRACED:
        raise NotOfMeans(
            f"is no weighted mean, and other coupled code is read for up to {_MOST_TRACED} "
            f"classes, or up to {MOST_CLASSES} if it is the same formula with a few"
        )
    return _traced(given, request, problem)


def _lifted(
    given: Arguments, function: BatchFunction, effective: Effective, problem: Problem
) -> Lifted:
    subject, trials, parameters = function.subject, function.trials, given.samples[0]
    dtype = subject.finest_dtype(parameters)
    batch = LargeBatch(function.scope, effective.names.constants, effective.is_linear)
    original = None if problem.task == "multilabel" else Runnable(subject, parameters)
    return Lifted(
        name=subject.name,
        framework=subject.frontend.title,
        output=subject.output,
        classes=subject.classes,
        where=(*given.where, *effective.where),
        value=effective.text,
        gradient=None,
        mismatch=None,
        potential=None,
        check=Check(trials.examples, trials.error, dtype, trials.largest),
        roundings=function.roundings,
        dtype=dtype,
        hazards=(),
        notes=(*given.notes, *effective.notes()),
        problem=replace(problem, large_batch=batch),
        evidence=Evidence(_rival(subject, problem, parameters), original=original),
    )


def _rival(subject: Subject, problem: Problem, parameters: Mapping[str, float]) -> Rival | None:
    """Whether a score is more likely meant to follow a real label, as in a root mean square, or
    the label is a rank, which may exceed the number of outputs."""
    if problem.task == "classes" and subject.layout.integer_targets:
        pixels = replace(subject, layout=replace(subject.layout, spread=(), sizes=()))
        return "numeric label" if Experiment(pixels, parameters).takes_a_number() else None
    if problem.task != "binary" or problem.settled_by is not None or subject.output != "z":
        return None
    floats = holding(replace(subject, layout=replace(subject.layout, cast="float")), 4)
    spread = np.array([[-0.5], [-0.25], [0.25], [0.5]])

    def value(output: float, label: float) -> float:
        try:
            return floats.run(output + spread, label + spread, parameters, floats.dtype)[0]
        except LiftError:
            return math.nan

    return "regression" if follows_the_label(value) else None
