"""Simple points that meet some linear inequalities, by Fourier-Motzkin elimination."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from flint import fmpq

from symloss.kernel import algebra
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import conjuncts
from symloss.kernel.spans import Span
from symloss.kernel.terms import NEG, NIL, NONNEG, NONPOS, POS, Term, num, substitute, var
from symloss.search.budget import Budget
from symloss.search.points.grid import Values, simple_in

_MAX_ROWS = 200  # Elimination can square their number. Those beyond this are left out.
_CHOICES = 4  # of a value for each name


class _Row(NamedTuple):
    """The linear form is positive, or if not ``strict`` at least zero."""

    form: Term
    strict: bool


def linear_form(comparison: Term) -> Term | None:
    """The difference of the two sides, if it is a polynomial of degree one in variables."""
    try:
        form = context().normal(comparison.args[0] - comparison.args[1])
    except Rejected:
        return None
    if form.op == "div" or not form.names:
        return None
    is_polynomial = all(generator.op == "var" for generator in algebra.generators(form))
    return form if is_polynomial and algebra.expanded(form).total_degree() == 1 else None


def points_between(condition: Term, budget: Budget) -> Iterator[Values]:
    """Points that meet the condition's linear inequalities. Its other parts are ignored."""
    rows = []
    for part in conjuncts(condition):
        is_inequality = part.op == "compare" and part.data in (POS, NONNEG, NEG, NONPOS)
        if is_inequality and (form := linear_form(part)) is not None:
            oriented = form if part.data & POS else algebra.negative(form)
            rows.append(_Row(oriented, part.data in (POS, NEG)))
    return _points(rows, sorted(condition.names), budget)


def _points(rows: list[_Row], names: list[str], budget: Budget) -> Iterator[Values]:
    budget.spend(1 + len(rows) // 10)
    if not names:
        if all(row.form.data > 0 if row.strict else row.form.data >= 0 for row in rows):
            yield {}
        return
    *earlier, name = names
    slopes = {row: _slope(row.form, name) for row in rows}
    lower = [row for row in rows if slopes[row] > 0]
    upper = [row for row in rows if slopes[row] < 0]
    rest = [row for row in rows if slopes[row] == 0]
    for low, high in product(lower, upper):
        form = context().normal(low.form / slopes[low] - high.form / slopes[high])
        rest.append(_Row(form, low.strict or high.strict))
    for point in _points(list(dict.fromkeys(rest))[:_MAX_ROWS], earlier, budget):
        span = Span()
        for row in (*lower, *upper):
            offset = context().normal(substitute(row.form, point | {name: NIL})).data
            above, below = (POS, NEG) if row.strict else (NONNEG, NONPOS)
            span = span.meet(-offset / slopes[row], above if slopes[row] > 0 else below)
        yield from (point | {name: num(value)} for value in simple_in(span)[:_CHOICES])


def _slope(form: Term, name: str) -> fmpq:
    slope: fmpq = algebra.coefficients(form, var(name))[1].data if name in form.names else fmpq(0)
    return slope
