"""Reads code whose label is one of two classes, or of N."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from symloss.lift.batches.reading import lift_coupled, lift_if_coupled
from symloss.lift.batches.weighted import is_moved_by_labels
from symloss.lift.calling.code import name_of
from symloss.lift.calling.further import with_further_inputs, with_indices
from symloss.lift.calling.interface import settle_call
from symloss.lift.calling.options import Request
from symloss.lift.calling.teacher import is_taught, with_teacher_as_label
from symloss.lift.checking.rivals import evidence_of, refuse_as_regression
from symloss.lift.errors import BatchCoupled, LiftError, NotAlike
from symloss.lift.examining import examined
from symloss.lift.lifted import Lifted
from symloss.lift.reading import read
from symloss.lift.vectors.widening import by_groups, with_lists
from symloss.losses.labels import Evidence
from symloss.losses.problem import USUAL_LABELS, Problem


def lift_classification(function: Callable[..., Any], request: Request) -> Lifted:
    """Many classes are read in groups. A few are numbered, if the code tells them apart."""
    return by_groups(partial(_lift, function), request, name_of(function))


def _lift(function: Callable[..., Any], request: Request) -> Lifted:
    given = request.arguments_of(function)
    if has_teacher := is_taught(given, request):
        request = replace(request, target_dtype="float")
        given = with_teacher_as_label(given, request)
    given = with_further_inputs(given, request, request.bind)
    given, subject = settle_call(given, request.bind)
    classes, dtype = request.classes, request.dtype
    problem = Problem(
        "binary" if classes is None else "classes",
        request.output,
        request.labels or USUAL_LABELS,
        classes,
        output_arg=given.code.roles.output,
        target_arg=given.code.roles.target,
        entry=given.code.seen.taken,
        settled_by=None if request.labels is None else "--labels",
    )
    try:
        given = with_lists(given, subject)
        if is_moved_by_labels(subject, given.samples[0]):
            raise BatchCoupled(f"{subject.name} couples the examples of a batch by their labels.")
        reading = read(given, request.output, classes, request.targets, dtype, request.target_dtype)
    except BatchCoupled as refusal:
        return lift_coupled(given, request, problem, refusal)
    except LiftError as error:
        if (coupled := lift_if_coupled(given, request, problem)) is not None:
            return coupled
        if request.labels is None and not isinstance(error, NotAlike):
            refuse_as_regression(subject, given.samples[0], error)
        raise
    if reading.one_shape or request.shapes:
        problem = replace(problem, shapes=reading.subject.shapes)
    evidence = Evidence()
    if request.labels is None and not has_teacher:
        evidence = evidence_of(given, reading.subject, dtype)
    try:
        lifted = examined(given, reading, problem, evidence, request)
    except LiftError:
        if (coupled := lift_if_coupled(given, request, problem)) is None:
            raise
        return coupled
    potential = lifted.potential and with_indices(lifted.potential, given.code)
    return replace(lifted, value=with_indices(lifted.value, given.code), potential=potential)
