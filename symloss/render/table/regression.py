"""The formulas in a table's row for a regression loss."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from symloss.formulas.polish import with_signs
from symloss.kernel.terms import NIL, var
from symloss.render.table.cells import MISSING, Cell
from symloss.render.text.prose import Chain, Text, joined, say, terms_in
from symloss.render.text.statement import definition, risk_of
from symloss.render.text.statistics import expectation, statistic_equation
from symloss.results.regression import RegressionAnalysis


def formulas(result: RegressionAnalysis, columns: Collection[str]) -> Iterator[tuple[str, Cell]]:
    chain = definition(result.loss)
    yield "formula", Cell(math=chain, plain=None if result.loss.form else terms_in(chain)[-1])
    known = {name: x for name, x in result.statistics.items() if x is not None}
    yield "optimum", _cell([statistic_equation(x, name) for name, x in known.items()])
    slopes = result.slopes.values()
    yield (
        "condition",
        _cell([((expectation(with_signs(slope)), "=", NIL), Text()) for slope in slopes]),
    )
    hessians = (
        (risk_of(var(name), 2), "=", expectation(x) if "y" in x.names else x)
        for name, x in result.hessians.items()
    )
    yield "hessian", _cell([(hessian, Text()) for hessian in hessians])


def _cell(equations: Sequence[tuple[Chain, Text]]) -> Cell:
    """One equation for each output, with the words that follow it."""
    if not equations:
        return MISSING
    (first, words), *others = equations
    return Cell(math=first, text=joined([words, *(say("; {}{}", *x) for x in others)], ""))
