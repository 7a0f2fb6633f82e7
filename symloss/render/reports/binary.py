"""The report on a binary loss, on one label of several, or on a pair of items."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from symloss.kernel.terms import NIL, ONE, Term, var
from symloss.render.reports.analysis import OPTIMUM, RECOVER, sections
from symloss.render.reports.binary_headline import headline, map_in_range
from symloss.render.reports.formulas import (
    beside_a_decimal,
    equation_rows,
    minimiser_rows,
    posteriors_between,
    rounded,
)
from symloss.render.reports.report import Condition, Equation, Expression, Report, Row, Words
from symloss.render.text.cases import cases_of
from symloss.render.text.latex import starred
from symloss.render.text.statement import risk_of
from symloss.results.binary import Analysis, terms_of


def report(analysis: Analysis) -> Report:
    record, terms = analysis.to_dict(), terms_of(analysis)
    parts = sections(
        analysis,
        list(headline(analysis)),
        list(_learns(analysis, record, terms)),
        [],
        list(_derivation(analysis, terms)),
        # Without parameters, strict properness fails just where properness does.
        strictness=bool(analysis.loss.parameters),
    )
    return Report(parts)


def posterior_map(record: Mapping[str, Any], terms: Mapping[str, Term]) -> Words:
    """The map with the range that it holds for, or why there is none."""
    if record["posterior"] is None:
        return str(record["reasons"]["posterior"])
    equation = Equation(Expression("p"), Expression(record["posterior"], terms["posterior"]))
    low, high = record["posterior_range"]
    if (low, high) == ("0", "1"):
        return equation
    return equation, ", for ", Condition(f"{low} < p < {high}")


def optimum(record: Mapping[str, Any], terms: Mapping[str, Term]) -> Words:
    """The closed form, or why there is none."""
    if (formula := record["optimum"]["closed_form"]) is None:
        return str(record["reasons"]["optimum"])
    return Equation(_best(record), Expression(formula, terms["optimum"]))


def _best(record: Mapping[str, Any]) -> Expression:
    return Expression(f"{record['output']}*", starred(record["output"]))


def _learns(
    analysis: Analysis, record: Mapping[str, Any], terms: Mapping[str, Term]
) -> Iterator[Row]:
    loss, best = analysis.loss, _best(record)
    is_a_pair = analysis.problem.task == "preference"
    recover = "  to recover the chance" if is_a_pair else RECOVER
    optimal = "  the optimal margin" if is_a_pair else OPTIMUM

    if "posterior" in terms:
        is_whole = (terms["low"], terms["high"]) == (NIL, ONE)
        scope = () if is_whole else (", for ", posteriors_between(terms["low"], terms["high"]))
        yield from equation_rows(recover, Expression("p"), map_in_range(terms), loss, scope)
    else:
        yield Row(recover, posterior_map(record, terms))

    ends = [terms.get("optimum") or terms.get(key) for key in ("least", "greatest")]
    cases = cases_of([end for end in ends if end], loss.meaning.domain) if all(ends) else []
    if not cases:
        yield Row(optimal, optimum(record, terms))
    elif len(cases) == 1 and ends[0] is ends[1]:
        yield from equation_rows(optimal, best, cases[0].values[0], loss)
    else:
        is_convex = analysis.properties["convex"].verdict == "proved"
        yield from minimiser_rows(optimal, best, cases, are_intervals=is_convex)

    for p, value in record["optimum"]["at"].items():
        found = (best, f" = {value}") if value else record["reasons"][f"at {p}"]
        yield Row(f"    at p = {p}", found)
    for p, value in record["optimum"]["examples"].items():
        if value is not None:
            yield Row(f"    at p = {p}", (best, f" = {rounded(value)}"))
    if "threshold" in terms:
        threshold = Expression(beside_a_decimal(terms["threshold"]), terms["threshold"])
        yield Row("  the decision flips at", Equation(Expression("p"), threshold))


def _derivation(analysis: Analysis, terms: Mapping[str, Term]) -> Iterator[Row]:
    loss = analysis.loss
    for label, key, primes, after in (
        ("risk", "risk", 0, ()),
        ("f' condition", "slope", 1, (" = 0",)),
        ("Hessian", "hessian", 2, ()),
    ):
        if key in terms:
            risk = Expression("C" + "'" * primes, risk_of(var(loss.output), primes))
            yield from equation_rows(label, risk, terms[key], loss, after)
