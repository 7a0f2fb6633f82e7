"""A calculation: one row for each step, with its verdict."""

from __future__ import annotations

from symloss.render.reports.report import Condition, Expression, Report, Row, Section, Span
from symloss.render.reports.verdict import evidence, outcome
from symloss.results.calculation import Line, Steps

_SIGNS = {"==": "=", "<=": "\N{LESS-THAN OR EQUAL TO}", ">=": "\N{GREATER-THAN OR EQUAL TO}"}


def report(calculation: Steps) -> Report:
    scope: list[Span] = []
    for condition in calculation.where:
        scope += [", " if scope else "For ", Condition(condition)]
    rows = [Row(Expression(calculation.start), ""), *map(_row, calculation.steps)]
    last = calculation.steps[-1].verdict if calculation.steps else None
    lines = [] if last is None else [*last.remaining, *evidence(last)]
    head = [Section(lines=[(*scope, ":")])] if scope else []
    return Report([*head, Section(rows=rows, lines=lines)])


def _row(line: Line) -> Row:
    sign = _SIGNS.get(line.relation, line.relation)
    remark = f" ({line.because})" if line.because else ""
    return Row((f"  {sign} ", Expression(line.formula)), (*outcome(line.verdict), remark))
