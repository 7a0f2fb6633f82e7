"""Reads a custom objective in the calling conventions of XGBoost and LightGBM."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from symloss.analysis.objective import Objective
from symloss.kernel.terms import Term, substitute, var
from symloss.lift.checks import Check
from symloss.lift.lifted import provenance
from symloss.lift.lifting import read
from symloss.lift.options import check_options, sort_arguments


class _Dataset(np.ndarray[Any, Any]):
    """The labels, which also answer as a DMatrix or a Dataset with unit weights does."""

    def get_label(self) -> Any:
        return self.view(np.ndarray)

    def get_weight(self) -> Any:
        return np.ones(len(self))

    def num_row(self) -> int:
        return len(self)

    num_data = num_row
    label = property(get_label)


def _as_dataset(target: Any) -> Any:
    return target.view(_Dataset) if isinstance(target, np.ndarray) else target


def _column(part: int, score: int | None, result: Any, output: Any) -> Any:
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise TypeError("what it returned is not the pair (gradient, hessian)")
    values = result[part]
    if np.ndim(values) == 0:
        values = np.zeros(output.shape) + values
    values = values.reshape(output.shape)
    return values if score is None else values[:, score]


def read_objective(
    function: Callable[..., Any],
    where: Sequence[str],
    arguments: Mapping[str, Any],
    classes: int | None,
) -> Objective:
    """From ``f(raw_scores, dataset)`` or ``f(y_true, raw_scores)``, which returns (g, h)."""
    check_options(classes, (1, 0), None)
    given = sort_arguments(function, arguments, where)
    scores = ("z",) if classes is None else tuple(f"z{k}" for k in range(classes))
    parts: list[dict[int, list[Term]]] = [{}, {}]
    readings = []
    for part in (0, 1):
        for score in [None] if classes is None else range(classes):
            code = replace(
                given.code, select=partial(_column, part, score), wrap_target=_as_dataset
            )
            reading = read(replace(given, code=code), "z", classes, (1, 0), None)
            names = dict(zip(reading.subject.names, map(var, scores), strict=True))
            for label, path in reading.paths.items():
                parts[part].setdefault(label, []).append(substitute(path.value, names))
            readings.append(reading)
    first = readings[0]
    check = Check(first.check.points, max(r.check.error for r in readings), first.check.dtype)
    roundings = tuple(dict.fromkeys(note for reading in readings for note in reading.roundings))
    notes = tuple(provenance(first.subject.frontend.title, check, roundings))
    return Objective(scores, parts[0], parts[1], given.domain, first.subject.name, notes)
