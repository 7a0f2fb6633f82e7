"""The formulas in a table's row for a binary loss."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from symloss.formulas.simplify import neat, setting
from symloss.formulas.transform import transform
from symloss.kernel.binary.properties import P
from symloss.kernel.terms import NIL, Term, call, substitute, var
from symloss.render.derive.piecewise import derivatives_by_cases
from symloss.render.table.cells import MISSING, Cell, equation_cell
from symloss.render.text.latex import applied, starred
from symloss.render.text.minimisers import (
    as_a_sign,
    by_cases,
    case_in_words,
    is_one_posterior,
    is_unique,
    map_back,
    minimiser_cases,
)
from symloss.render.text.naming import Named, named, names_in_use
from symloss.render.text.prose import Text, joined, say, terms_in
from symloss.render.text.statement import definition, risk_of
from symloss.render.text.theory import psi_through_h, theory_equations
from symloss.results.binary import Analysis, terms_of


def formulas(analysis: Analysis, columns: Collection[str]) -> Iterator[tuple[str, Cell]]:
    row, loss = _Row(analysis), analysis.loss
    chain = definition(loss)
    typed = Cell(math=chain, plain=None if loss.form else terms_in(chain)[-1])
    yield "formula", typed
    yield "margin", row.margin() or typed
    yield "optimum", row.optimum()
    yield "posterior", row.posterior()
    threshold = row.terms.get("threshold")
    yield "threshold", MISSING if threshold is None else row.equation(P, threshold)
    if "condition" in columns or "hessian" in columns:
        slope, hessian = derivatives_by_cases(analysis)
        equation = (NIL, "=", slope) if slope.op == "cases" else (slope, "=", NIL)
        yield "condition", Cell(math=equation, plain=(row.terms["slope"], "==", NIL))
        curvature = row.equation(risk_of(var(loss.output), 2), hessian)
        yield "hessian", curvature._replace(plain=row.terms["hessian"])
    yield from row.theory(through_h="minimal_risk" in columns)


def _spelt_out(part: Term) -> Term:
    """In exponentials, since a table has no place to define softplus or the sigmoid."""
    if part.op == "softplus":
        return call("log", 1 + call("exp", *part.args))
    return 1 / (1 + call("exp", neat(-part.args[0]))) if part.op == "sigmoid" else part


class _Row:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.loss, self.terms = analysis, analysis.loss, terms_of(analysis)

    def equation(self, left: Term, right: Term) -> Cell:
        short = named(right, names_in_use(self.loss), self.loss.meaning.domain)
        return equation_cell(left, short, right)

    def margin(self) -> Cell | None:
        """phi(u), if the loss is proved to be that function of the margin u = (2y - 1)z."""
        reading = self.loss.reading
        is_symmetric = self.analysis.properties["symmetric"].verdict == "proved"
        if reading.output != "z" or reading.slopes or not is_symmetric or "u" in reading.parameters:
            return None
        phi = substitute(neat(reading.one, setting(reading.domain)), {"z": var("u")})
        phi = transform(phi, _spelt_out)
        return equation_cell(applied("phi", var("u")), Named(phi, []), phi)

    def optimum(self) -> Cell:
        """A tie at a single posterior is a note, so that it does not hide the formula."""
        best, cases = Term("at", (starred(self.loss.output), P)), minimiser_cases(self.analysis)
        if not cases:
            return Cell("implicit") if self.analysis.optimum_kind == "implicit" else MISSING
        ties = [x for x in cases if is_one_posterior(x.condition) and not is_unique(x)]
        rest = [case for case in cases if case not in ties]
        if len(cases) == 1 and is_unique(cases[0]):
            cell = self.equation(best, cases[0].values[0])
        elif (sign := as_a_sign(rest)) is not None:
            cell = equation_cell(best, Named(sign, []), sign)
        else:
            chain = by_cases(best, rest)
            cell = Cell(math=chain, plain=self.terms.get("optimum", terms_in(chain)[-1]))
        return cell._replace(note=joined(map(case_in_words, ties), "; "))

    def posterior(self) -> Cell:
        if (found := map_back(self.analysis)) is None:
            return Cell("none") if self.analysis.no_posterior_map else MISSING
        formula, scope = found
        cell = self.equation(P, formula)._replace(text=say(" {}", scope) if scope else Text())
        if formula.op == "cases" and "posterior" in self.terms:
            cell = cell._replace(plain=self.terms["posterior"])
        return cell

    def theory(self, *, through_h: bool) -> Iterator[tuple[str, Cell]]:
        """``through_h`` allows psi to be written in terms of H, which then has a column."""
        equations = theory_equations(self.loss, self.terms)
        cells = {key: self.equation(*sides) for key, sides in equations.items()}
        if "regret_bound" in cells and through_h and (psi := psi_through_h(self.loss, self.terms)):
            left, in_full = equations["regret_bound"]
            cells["regret_bound"] = equation_cell(left, Named(psi, []), in_full)
        if "regret_at_least" in cells:
            bound = cells["regret_at_least"]._replace(note=say("a bound that may not be tight"))
            cells.setdefault("regret_bound", bound)
        if "minimal_risk_by_output" in cells:
            note = say("{} is the optimum for {}", var(self.loss.output), P)
            cells.setdefault("minimal_risk", cells["minimal_risk_by_output"]._replace(note=note))
        for name in ("minimal_risk", "regret_bound", "weight", "strongly_proper"):
            yield name, cells.get(name, MISSING)
