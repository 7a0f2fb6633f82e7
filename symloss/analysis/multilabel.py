"""Analyses a multi-label loss as one label's binary loss, with optima and maps label by label."""

from __future__ import annotations

from dataclasses import fields
from functools import cache, partial
from numbers import Real
from typing import Any

from symloss.analysis.binary.driver import analyze as analyze_binary
from symloss.analysis.claims import start_budget
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.errors import InputError
from symloss.losses.loss import Loss
from symloss.results.multilabel import MultilabelAnalysis, Row, row_of
from symloss.search.binary.study import BinaryStudy
from symloss.search.study import Outcome

MAX_EXPORTED = 200  # kinds of label, each of which is analysed by itself


def analyze(
    loss: Loss, *, at: Any = (), timeout: float | None = None, **settings: Any
) -> MultilabelAnalysis:
    """``at`` holds rows of probabilities, or single ones. One row may stand alone."""
    count, at = loss.problem.classes, at.tolist() if hasattr(at, "tolist") else at
    is_one_row = isinstance(at, list | tuple) and len(at) == count and isinstance(at[0], Real)
    singles, rows = [], {}
    for value in at if isinstance(at, list | tuple) and not is_one_row else [at]:
        if (row := row_of(value, count)) is None:
            singles.append(value)
        else:
            rows[value if isinstance(value, str) else ",".join(row)] = row
    if loss.per_label:  # the optimum then differs by label, even at one probability
        rows |= {str(p): row_of([p] * _count(loss), count) or () for p in singles}
        singles = []
    optima = {typed: _optima(loss, row, timeout) for typed, row in rows.items()}
    analysis = analyze_binary(loss, at=singles, timeout=timeout, **settings)
    parts = {part.name: getattr(analysis, part.name) for part in fields(analysis)}
    return MultilabelAnalysis(**parts, _rows=optima, _certify_row=partial(_optima, loss))


def export_labels(loss: Loss, to: str, timeout: float | None) -> str:
    """A map for each kind of label, and one that applies to each column its own."""
    from symloss.analysis.export import check_exportable, export_binary
    from symloss.render.export.multilabel import labels_source

    settings = [_values_for(loss, label) for label in range(_count(loss))]
    kinds = list(dict.fromkeys(settings))
    if len(kinds) > MAX_EXPORTED:
        raise InputError(
            f"the labels have {len(kinds)} settings, and export takes at most {MAX_EXPORTED}\n"
            "analyze gives the map as one formula in the parameters."
        )
    sources = []
    for values in kinds:
        check_exportable(loss.given(values), to)
        sources.append(export_binary(loss.given(values), to, timeout))
    return labels_source(loss, sources, [kinds.index(values) for values in settings], to)


def _values_for(loss: Loss, label: int) -> tuple[str, ...]:
    return tuple(f"{name}={column[label]}" for name, column in loss.per_label.items())


def _count(loss: Loss) -> int:
    return len(next(iter(loss.per_label.values())))


def _optima(loss: Loss, row: Row, timeout: float | None) -> list[Outcome]:
    """Each label's optimum, which is a theorem about the loss with that label's values."""
    if loss.per_label and len(row) != _count(loss):
        raise InputError(f"--at takes one probability for each of the {_count(loss)} labels")
    if free := [name for name in loss.parameters if name not in loss.per_label]:
        raise InputError(f"a number needs a value for {', '.join(free)}")
    budget = start_budget(timeout)

    @cache
    def study(values: tuple[str, ...]) -> BinaryStudy:
        return BinaryStudy(LossStatement(loss.given(values).spec), budget)

    return [study(_values_for(loss, label)).optimum_at(p) for label, p in enumerate(row)]
