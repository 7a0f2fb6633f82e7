"""The report on a binary loss, on one label of several, or on a pair of items."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from symloss.kernel.terms import Term, var
from symloss.render.reports.analysis import OPTIMUM, RECOVER, sections
from symloss.render.reports.binary_headline import headline, proved_ranges
from symloss.render.reports.formulas import (
    beside_a_decimal,
    case_rows,
    equation_rows,
    expression,
    rounded,
    spans,
)
from symloss.render.reports.report import Condition, Equation, Expression, Report, Row, Words
from symloss.render.text.latex import starred
from symloss.render.text.minimisers import is_unique, map_back, minimiser_cases
from symloss.render.text.prose import Text
from symloss.render.text.statement import risk_of
from symloss.render.text.theory import theory_equations
from symloss.results.binary import Analysis, terms_of


def report(analysis: Analysis) -> Report:
    record, terms = analysis.to_dict(), terms_of(analysis)
    parts = sections(
        analysis,
        list(headline(analysis)),
        list(_learns(analysis, record, terms)),
        list(_theory(analysis, record, terms)),
        list(_derivation(analysis, terms)),
        # Without parameters, strict properness fails just where properness does.
        strictness=bool(analysis.loss.parameters),
        ranges={name: ("for ", scope) for name, scope in proved_ranges(analysis).items()},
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

    formula, scope = map_back(analysis) or (None, Text())
    limits = (", ", *spans(scope)) if scope else ()
    if formula is not None:
        yield from equation_rows(recover, Expression("p"), formula, loss, limits)
    elif analysis.no_posterior_map:
        yield Row(recover, "there is no map, proved: the output tells only which case below holds")
    else:
        yield Row(recover, posterior_map(record, terms))

    cases = minimiser_cases(analysis)
    if len(cases) == 1 and is_unique(cases[0]):
        yield from equation_rows(optimal, best, cases[0].values[0], loss)
    elif cases:
        yield from case_rows(optimal, best, cases, loss)
    elif formula is var("q"):
        yield Row(optimal, (Equation(best, Expression("p")), *limits))
    elif analysis.optimum_kind == "implicit":
        yield Row(optimal, ("implicit: ", best, " solves the equation above", *limits))
    else:
        yield Row(optimal, optimum(record, terms))

    for p, value in record["optimum"]["at"].items():
        found = (best, f" = {value}") if value else record["reasons"][f"at {p}"]
        yield Row(f"    at p = {p}", found)
    is_plain = bool(cases) and not any(value.names for case in cases for value in case.values)
    is_plain |= formula is var("q")
    for p, value in sorted(record["optimum"]["examples"].items()):
        if value is not None and not is_plain:
            yield Row(f"    at p = {p}", (best, f" = {rounded(value)}"))
    if "threshold" in terms:
        threshold = Expression(beside_a_decimal(terms["threshold"]), terms["threshold"])
        yield Row("  the decision flips at", Equation(Expression("p"), threshold))


def _theory(
    analysis: Analysis, record: Mapping[str, Any], terms: Mapping[str, Term]
) -> Iterator[Row]:
    """What ``--all`` adds. A weaker result stands in for a quantity that has no formula."""
    if "theory" not in record:
        return
    equations, output = theory_equations(analysis.loss, terms), analysis.loss.output
    for label, key, weaker, caveat in (
        (
            "The minimal risk",
            "minimal_risk",
            "minimal_risk_by_output",
            f", where {output} is the optimum for p",
        ),
        ("The regret bound", "regret_bound", "regret_at_least", ", which may not be tight"),
        ("The weight, -H''", "weight", None, ""),
        ("Strong properness", "strongly_proper", None, ""),
    ):
        if key in equations or weaker in equations:
            left, right = equations[key if key in equations else str(weaker)]
            after = () if key in equations else (caveat,)
            yield from equation_rows(label, expression(left), right, analysis.loss, after)
            if key == "regret_bound":
                yield Row("", "so that psi(excess error rate) <= excess risk")
        else:
            yield Row(label, f"not given: {record['reasons'].get(key, 'none was found')}")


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
