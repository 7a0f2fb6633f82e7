"""The report of a comparison in which a loss couples the examples of a batch."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import replace

from symloss.render.reports import compare
from symloss.render.reports.report import Report, Row
from symloss.results.batches import BatchComparison, BatchDifference

_SHOWS = {
    1: "their values differ",
    2: "they rank two sets of outputs oppositely",
    3: "neither is a rescaling of the other",
}
_WIDTH = 200


def report(comparison: BatchComparison) -> Report:
    *sections, last = compare.report(comparison).sections
    rows = list(last.rows)
    if comparison.relation == "different" and not comparison.theorems:
        rows = [Row("relation", "different, as the batch below shows")]
    elif comparison.relation != "unknown":
        rows.append(Row("", "That is about the effective losses, and so for large batches."))
    if comparison.batch is not None:
        rows += _rows(comparison.batch)
    return Report([*sections, replace(last, rows=rows)])


def _rows(batch: BatchDifference) -> Iterator[Row]:
    yield Row("on one batch", f"{_SHOWS[len(batch.values)]} (seen by running the code)")
    yield Row("  labels, by image", str(batch.labels))
    for chances, (first, second) in zip(batch.probabilities, batch.values, strict=True):
        yield Row("  probabilities", textwrap.shorten(str(chances), _WIDTH, placeholder=" ..."))
        yield Row("", f"A = {first:.6g}, B = {second:.6g}")
