"""The report on a loss of N classes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from symloss.render.reports.analysis import OPTIMUM, RECOVER, sections, too_long
from symloss.render.reports.report import Equation, Expression, Report, Row
from symloss.render.text.latex import applied, starred
from symloss.results.classes import ClassAnalysis

_LONGEST = 300  # characters of a derived formula; the JSON has it in full
_SHOWN = 8  # entries of a vector


def report(result: ClassAnalysis) -> Report:
    record = result.to_dict()
    learns, derivation = list(_learns(record)), list(_derivation(record))
    return Report(sections(result, learns, derivation, strictness=False), shorten=abridged)


def abridged(text: str) -> str:
    """The text with its long vectors cut short.

    >>> abridged("p = [1/2" + ", 1/20" * 10 + "]")
    'p = [1/2, 1/20 (10 times)]'
    """

    def shorter(match: re.Match[str]) -> str:
        items = match[1].split(",")
        if len(items) <= _SHOWN:
            return match[0]
        runs = [(item, len(list(run))) for item, run in groupby(map(str.strip, items))]
        parts = [item if count == 1 else f"{item} ({count} times)" for item, count in runs]
        return f"[{', '.join(parts if len(parts) <= _SHOWN else [*parts[:4], '...', parts[-1]])}]"

    return re.sub(r"\[([^\[\]]*)\]", shorter, text)


def _learns(record: Mapping[str, Any]) -> Iterator[Row]:
    optimum, reasons = record["optimum"], record["reasons"]
    if optimum["of"] == "softmax(z)":
        best = Expression("softmax(z*)", applied("softmax", starred("z")))
    else:
        best = Expression(f"{optimum['of']}*", starred(optimum["of"]))
    if record["posterior"] is None:
        yield Row(RECOVER, reasons["posterior"])
    else:
        limits = "" if record["posterior_range"] else ", if no optimal output is 0"
        yield Row(RECOVER, (Equation(Expression("p"), Expression(record["posterior"])), limits))
    formula = optimum["closed_form"]
    yield Row(OPTIMUM, Equation(best, Expression(formula)) if formula else reasons["optimum"])
    for p, value in optimum["at"].items():
        found = (best, f" = {value}") if value else (reasons[f"at {p}"],)
        yield Row("", (f"at p = {p}: ", *found))
    for p, value in optimum["examples"].items():
        if value is not None:
            yield Row("", (f"at p = {p}: ", best, f" = {_rounded(value)}"))


def _rounded(vector: str) -> str:
    short = re.sub(r"[\d.]{12,}(e-?\d+)?", lambda x: f"{float(x[0]):.6g}", vector)
    return vector if short == vector else f"{short} (rounded)"


def _derivation(record: Mapping[str, Any]) -> Iterator[Row]:
    stationary = " = 0" if record["independent"] else " is the same for every class"
    for label, key, before, after in (
        ("in terms of", "r", "r = ", ""),
        ("risk", "risk", "C = ", ""),
        ("f' condition", "slope", "C' = ", stationary),
        ("Hessian", "hessian", "C'' = diag(", ")"),
    ):
        if record[key] is None:
            continue
        text = abridged(record[key])
        yield Row(
            label, too_long(text) if len(text) > _LONGEST else (before, Expression(text), after)
        )
