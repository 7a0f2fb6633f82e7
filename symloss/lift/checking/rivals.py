"""Finds which other task code may be meant for: regression, several labels, or distillation."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from symloss.formulas.printing import show
from symloss.kernel.terms import all_of
from symloss.kernel.text.reading import read_where
from symloss.lift.calling.code import Seen
from symloss.lift.calling.options import Arguments
from symloss.lift.calling.subject import Subject
from symloss.lift.checking import pointwise
from symloss.lift.checking.other_labels import Experiment, observe, with_float_targets
from symloss.lift.checking.sampling import lines
from symloss.lift.errors import BatchCoupled, LiftError
from symloss.lift.reading import read
from symloss.lift.tracing.branches import ordinary_points
from symloss.losses import evidence
from symloss.losses.labels import REAL_LABEL, Evidence, OtherLabel, Rival
from symloss.numeric import bigfloat

_REAL_SAMPLES = (2.5, -1.75, 7.0, 0.375)


def evidence_of(given: Arguments, subject: Subject, dtype: str | None) -> Evidence:
    """What other labels the code may be meant for, and what it does with them."""
    parameters = given.samples[0]
    if subject.classes is None:
        value = value_of(subject, parameters)
        rival = evidence.rival_reading(value, subject.output_kind)
        if rival == "regression":
            return _as_regression(given, subject, dtype)
        # Part of a parameter's range may turn a label round, so each sample has to agree.
        values = (value_of(subject, sample) for sample in given.samples)
        if rival is None and all(evidence.prefers_one_side(v, subject.output_kind) for v in values):
            rival = "one-sided"
        if rival is None and evidence.weighs_by_the_label(value, subject.output_kind):
            rival = "amount"
        if rival is not None:
            return Evidence(rival)
    others = tuple(observe(subject, parameters))
    return Evidence(_rival_among(others, subject, parameters), other_labels=others)


def _rival_among(
    others: Sequence[OtherLabel], subject: Subject, parameters: Mapping[str, float]
) -> Rival | None:
    for other in others:
        if other.kind == "several" and other.natural:
            return "multilabel"
        if other.kind == "padding" and other.natural and other.treatment != "ignored":
            return "third label"
    if subject.classes is None:
        return None
    experiment = Experiment(subject, parameters)
    if experiment.by_index:
        return "numeric label" if experiment.takes_a_number() else None
    return "teacher" if experiment.takes_scores() or experiment.takes_logarithms() else None


def refuse_as_regression(
    subject: Subject, parameters: Mapping[str, float], error: LiftError
) -> None:
    """A lift may fail only because 0 is no label of a regression loss, as for gamma deviance."""
    if subject.classes is not None or isinstance(error, BatchCoupled):
        return
    value = value_of(subject.for_one_example(parameters), parameters)
    if not math.isfinite(value(0.5, 0)) and evidence.follows_the_label(value):
        raise LiftError(
            f"{subject.name} has no value at the label 0, and looks like a regression loss: its "
            "best output follows the label. For real labels, replace --output by --regression."
        ) from error


def _as_regression(given: Arguments, subject: Subject, dtype: str | None) -> Evidence:
    """Lift the code again, with a parameter in place of the label."""
    value = value_of(subject, given.samples[0])
    for bound in evidence.label_ranges(value):
        _, domain = read_where(list(bound), {REAL_LABEL})
        values = [x for x in _REAL_SAMPLES if bigfloat.is_true(domain, {REAL_LABEL: x})]
        samples = [{**sample, REAL_LABEL: x} for sample, x in zip(cycle(given.samples), values)]
        code = replace(given.code, label_symbol=REAL_LABEL, seen=Seen())
        wider = replace(given, code=code, domain=all_of(given.domain, domain), samples=samples)
        try:
            path = read(wider, subject.output_kind, None, (1, 0), dtype).paths[1]
        except LiftError:
            continue
        points = ordinary_points(subject, samples, 6)
        if pointwise.mismatch({0: path}, {0: lines(subject.names, 0, samples[0])}, points) is None:
            return Evidence("regression", show(path.value), bound)
    return Evidence("regression")


def value_of(subject: Subject, parameters: Mapping[str, float]) -> evidence.Value:
    """A binary loss as a function of any output and any label."""
    dtype = subject.finest_dtype(parameters)
    floats = with_float_targets(subject, parameters) or subject

    def value(output: float, label: float) -> float:
        outputs, rows = (np.full((subject.copies, 1), float(x)) for x in (output, label))
        try:
            return floats.run(outputs, rows, parameters, dtype)[0] / subject.total
        except LiftError:
            return math.nan

    return value
