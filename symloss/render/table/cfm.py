"""The formulas in a table's row for a figure of merit."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from symloss.kernel.binary.properties import P
from symloss.kernel.cfm.findings import TieThreshold
from symloss.kernel.terms import TRUE, Term
from symloss.numeric.evaluation import decimal, evaluate
from symloss.render.table.cells import MISSING, Cell
from symloss.render.text.merit import (
    BEST,
    margin_cases,
    margins_in_words,
    sigma_definition,
    statement_of,
)
from symloss.render.text.prose import joined, terms_in
from symloss.results.cfm import FigureOfMerit


def formulas(result: FigureOfMerit, columns: Collection[str]) -> Iterator[tuple[str, Cell]]:
    chain = sigma_definition(statement_of(result))
    yield "formula", Cell(math=chain, plain=terms_in(chain)[-1])
    yield "optimum", _margin(result)
    yield "threshold", _threshold(result)


def _margin(result: FigureOfMerit) -> Cell:
    """The cases that have a formula, with a note on the others."""
    cases = list(margin_cases(result))
    rows = [(case.value, case.when) for case in cases if case.value is not None]
    note = joined((margins_in_words(case) for case in cases if case.value is None), "; ")
    if not rows:
        return Cell("noted", note=note) if note else MISSING
    value = (
        rows[0][0] if rows[0][1] is TRUE else Term("cases", tuple(x for row in rows for x in row))
    )
    return Cell(math=(Term("at", (BEST, P)), "=", value), plain=value, note=note)


def _threshold(result: FigureOfMerit) -> Cell:
    for theorem in result.theorems:
        if isinstance(tie := theorem.found, TieThreshold):
            if tie.low == tie.high:
                return Cell(math=(P, "=", tie.low.term), plain=tie.low.term)
            digits = Term("decimal", (), decimal(evaluate(tie.low.term), 6))
            return Cell(math=(P, "~", digits))
    return MISSING
