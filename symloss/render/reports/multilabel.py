"""The report on a multi-label loss: one label's, and the optimum of each label in a row."""

from __future__ import annotations

from dataclasses import replace

from symloss.render.reports import binary
from symloss.render.reports.report import Report, Row, Section
from symloss.results.multilabel import MultilabelAnalysis


def report(result: MultilabelAnalysis) -> Report:
    whole = binary.report(result)
    rows = [
        Row(
            f"Each label at p = {typed}",
            f"{result.loss.output}* = {', '.join(map(_short, optima))}",
        )
        for typed, optima in result.row_optima().items()
    ]
    if not rows:
        return whole
    *answers, derivation = whole.sections
    return replace(whole, sections=[*answers, Section("Optima", rows), derivation])


def _short(digits: str | None) -> str:
    if digits is None:
        return "unknown"
    return digits if "oo" in digits else f"{float(digits):.6g}"
