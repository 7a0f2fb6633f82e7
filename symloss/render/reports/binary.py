"""The report on a binary loss."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from symloss.kernel.terms import Term, var
from symloss.render.reports.analysis import OPTIMUM, RECOVER, sections, too_long
from symloss.render.reports.report import Condition, Equation, Expression, Report, Row, Words
from symloss.render.text.latex import starred
from symloss.render.text.statement import risk_of
from symloss.results.binary import Analysis, terms_of

_LONGEST = 400  # characters of a derived formula; the JSON has it in full


def report(analysis: Analysis) -> Report:
    record, terms = analysis.to_dict(), terms_of(analysis)
    learns, derivation = list(_learns(record, terms)), list(_derivation(record, terms))
    # Without parameters, strict properness fails just where properness does.
    return Report(sections(analysis, learns, derivation, strictness=bool(record["parameters"])))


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


def _learns(record: Mapping[str, Any], terms: Mapping[str, Term]) -> Iterator[Row]:
    yield Row(RECOVER, posterior_map(record, terms))
    yield Row(OPTIMUM, optimum(record, terms))
    for p, value in record["optimum"]["at"].items():
        found = (_best(record), f" = {value}") if value else record["reasons"][f"at {p}"]
        yield Row(f"    at p = {p}", found)
    for p, value in record["optimum"]["examples"].items():
        if value is not None:
            yield Row(f"    at p = {p}", (_best(record), f" = {_rounded(value)}"))
    if record["threshold"] is not None:
        threshold = Expression(record["threshold"], terms["threshold"])
        yield Row("  the decision flips at", Equation(Expression("p"), threshold))


def _rounded(value: str) -> str:
    return value if len(value) < 12 else f"{float(value):.6g} (rounded)"


def _derivation(record: Mapping[str, Any], terms: Mapping[str, Term]) -> Iterator[Row]:
    for label, key, primes, after in (
        ("risk", "risk", 0, ""),
        ("f' condition", "slope", 1, " = 0"),
        ("Hessian", "hessian", 2, ""),
    ):
        if (text := record[key]) is None:
            continue
        if len(text) > _LONGEST:
            yield Row(label, too_long(text))
        else:
            risk = Expression("C" + "'" * primes, risk_of(var(record["output"]), primes))
            yield Row(label, (Equation(risk, Expression(text, terms[key])), after))
