"""The report on a figure of merit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from symloss.render.reports.report import Condition, Expression, Report, Row, Section, Span, Words
from symloss.render.reports.verdict import answer
from symloss.render.text.escaping import one_line
from symloss.results.cfm import FigureOfMerit

_MOVES = {
    "up": "raising it",
    "down": "lowering it, of 3 or more",
    "down_of_two": "lowering it, of 2",
}


def report(result: FigureOfMerit) -> Report:
    record = result.to_dict()
    answers = {
        name: answer(verdict, has_parameters=bool(record["parameters"]))
        for name, verdict in result.properties.items()
    }
    slopes = [Row(_MOVES[move], _slope(move, record)) for move in record["slopes"]]
    order = [
        Row("non-decreasing?", answers["non_decreasing"]),
        Row("strictly increasing?", answers["strictly_increasing"]),
    ]
    legend = "p is the largest posterior, and the margin d is the top output's lead."
    sections = [
        Section(lines=[_heading(record), result.problem.sentence, legend]),
        Section("Is the decision Bayes's?", list(_decision(record, answers["calibrated"]))),
        Section("The optimal margin", list(_margins(record))),
        Section("The slope from equal outputs, for an output whose posterior is p", slopes),
        Section("Is sigma", order),
        Section(lines=[_cross_check(record)]),
    ]
    return Report(sections, outline=True)


def _heading(record: Mapping[str, Any]) -> Words:
    ranges = one_line(f", where {', '.join(record['where'])}") if record["where"] else ""
    count = "any number of" if record["classes"] == "any" else record["classes"]
    sigma = Expression(one_line(record["cfm"]))
    return "CFM with sigma(d) = ", sigma, f"{ranges}, for {count} classes"


def _condition(source: str) -> Span:
    """With ``0 < d and d <= 1`` as one chain."""
    first, *others = source.split(" and ")
    chains = [first]
    for part in others:
        name, _, rest = part.partition(" ")
        if name in ("p", "d") and chains[-1].endswith((f"< {name}", f"<= {name}")):
            chains[-1] += f" {rest}"
        else:
            chains.append(part)
    text = " and ".join(chains).replace("==", "=")
    return text if "." in source else Condition(text, source)  # a certified decimal stays one


def _decision(record: Mapping[str, Any], everywhere: Words) -> Iterator[Row]:
    if record["threshold_between"] is None:
        yield Row("the threshold", f"unknown: {record['reasons']['threshold']}")
        return
    low, high = record["threshold_between"]
    if high != "1":
        yield Row(("if ", _condition(f"p > {high}")), "yes, proved")
    if record["properties"]["calibrated"]["verdict"] != "proved":
        yield Row(("if ", _condition(f"p <= {low}")), "no, proved: equal outputs are optimal")
    yield Row("at every posterior?", everywhere)


def _margins(record: Mapping[str, Any]) -> Iterator[Row]:
    for case in record["margins"]:
        label = "for every p" if case["when"] == "True" else ("if ", _condition(case["when"]))
        if case["condition"] is None:
            yield Row(label, f"unknown: {case['reason']}")
        elif case["closed_form"]:
            yield Row(label, _condition(case["condition"]))
        else:
            lead = "the one with " if case["unique"] else "any with "
            yield Row(label, (lead, _condition(case["condition"])))
    for p, value in record["at"].items():
        text = f"d = {value}" if value else record["reasons"][f"at {p}"]
        yield Row(one_line(f"at p = {p}"), text)


def _slope(move: str, record: Mapping[str, Any]) -> Words:
    found = record["slopes"][move]
    if found is None:
        return f"unknown: {record['reasons'][move]}"
    if found["jump"] == "0":
        return Expression(found["slope"])
    return Expression(found["slope"]), ", after a jump of ", Expression(found["jump"])


def _cross_check(record: Mapping[str, Any]) -> str:
    if count := record["cross_check"]["outputs"]:
        return f"cross-check: mpmath finds that none of {count} other outputs scores more"
    return "cross-check: inconclusive"
