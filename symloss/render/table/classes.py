"""The formulas in a table's row for a loss of N classes."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from symloss.kernel.terms import NIL, Term, var
from symloss.render.table.cells import MISSING, Cell, equation_cell
from symloss.render.text.naming import Named
from symloss.render.text.prose import say
from symloss.render.text.statement import definition
from symloss.render.text.vectors import best_of, primed, read_vectors, vector_formula, within
from symloss.results.classes import ClassAnalysis


def formulas(result: ClassAnalysis, columns: Collection[str]) -> Iterator[tuple[str, Cell]]:
    loss, record = result.loss, result.to_dict()

    def equation(left: Term, text: str | None) -> Cell:
        if text is None:
            return MISSING
        (name, value), *definitions = vector_formula(left, text, loss).indexed
        return equation_cell(name, Named(value, definitions), read_vectors(text))

    yield "formula", Cell(math=definition(loss), plain=None if loss.form else var(loss.formula))
    optimum = equation(best_of(record), record["optimum"]["closed_form"])
    if optimum is MISSING and (scope := within(record, "posteriors")) and not loss.sum_zero:
        optimum = equation(best_of(record), record["optimum"]["within"])._replace(note=scope)
    yield "optimum", Cell("implicit") if optimum is MISSING and record["posterior"] else optimum
    posterior = equation(var("p"), record["posterior"])
    if scope := within(record, "outputs"):
        posterior = posterior._replace(note=scope)
    elif posterior.math is not None and not record["posterior_range"]:
        posterior = posterior._replace(note=say("at an interior optimum"))
    yield "posterior", posterior

    slope, hessian = equation(primed(1), record["slope"]), equation(primed(2), record["hessian"])
    change = equation(var("r"), record["r"])
    note = say("in terms of {}{}", change.math, change.parts) if change.math else say("")
    if slope.math is not None:
        constant = NIL if loss.independent else var("const")
        slope = slope._replace(math=(slope.math[-1], "=", constant), note=note)
        slope = slope._replace(plain=(read_vectors(record["slope"]), "==", constant))
    yield "condition", slope
    yield "hessian", hessian._replace(note=note) if hessian.math else hessian
