"""The report on a loss of N classes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from symloss.kernel.terms import Term, var
from symloss.losses.loss import Loss
from symloss.render.reports.analysis import OPTIMUM, RECOVER, sections
from symloss.render.reports.classes_headline import headline, proved_ranges
from symloss.render.reports.formulas import expression, rows_of_equations, spans, too_long
from symloss.render.reports.report import Equation, Expression, Report, Row, Span
from symloss.render.text.latex import applied, starred
from symloss.render.text.notation import RISK
from symloss.render.text.prose import plain_math
from symloss.render.text.vectors import best_of, primed, vector_formula, within
from symloss.results.classes import ClassAnalysis

_LONGEST = 300  # characters of a derived formula; the JSON has it in full
_SHOWN = 8  # entries of a vector


def report(result: ClassAnalysis) -> Report:
    record = result.to_dict()
    learns, derivation = list(_learns(result.loss, record)), list(_derivation(result.loss, record))
    parts = sections(
        result,
        list(headline(result, record)),
        learns,
        [],
        derivation,
        strictness=False,
        ranges=proved_ranges(record),
    )
    return Report(parts, shorten=abridged)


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


def _equation_rows(
    label: str, left: Term, text: str, loss: Loss, after: tuple[Span, ...] = ()
) -> Iterator[Row]:
    """A terminal has the formula as it would be typed, and a notebook has it with indices."""
    if len(abridged(text)) > 4 * _LONGEST:
        return iter([Row(label, too_long(text))])
    equations = [
        Equation(*(Expression(plain_math(x), y) for x, y in zip(typed, indexed, strict=True)))
        for typed, indexed in zip(*vector_formula(left, text, loss), strict=True)
    ]
    return rows_of_equations(label, equations, after, text)


def _learns(loss: Loss, record: Mapping[str, Any]) -> Iterator[Row]:
    optimum, reasons, best = record["optimum"], record["reasons"], expression(best_of(record))
    if record["posterior"] is None:
        yield Row(RECOVER, reasons["posterior"])
    else:
        limits: tuple[Span, ...] = ()
        if scope := within(record, "outputs"):
            limits = (", ", *spans(scope))
        elif not record["posterior_range"]:
            limits = (", if no optimal output is 0",)
        yield from _equation_rows(RECOVER, var("p"), record["posterior"], loss, limits)
    if optimum["closed_form"] is None and optimum["within"]:
        limits = (", ", *spans(within(record, "posteriors")))
        shares = applied("softmax", starred("z")) if loss.output == "z" else best_of(record)
        yield from _equation_rows(OPTIMUM, shares, optimum["within"], loss, limits)
    elif optimum["closed_form"] is None and record["posterior"] is not None:
        yield Row(OPTIMUM, ("implicit: ", best, " solves the equation above"))
    elif optimum["closed_form"] is None:
        yield Row(OPTIMUM, reasons["optimum"])
    else:
        yield from _equation_rows(OPTIMUM, best_of(record), optimum["closed_form"], loss)
    for p, value in optimum["at"].items():
        found = (best, f" = {value}") if value else (reasons[f"at {p}"],)
        yield Row("", (f"at p = {p}: ", *found))
    for p, value in optimum["examples"].items():
        if value is not None:
            yield Row("", (f"at p = {p}: ", best, f" = {_rounded(value)}"))


def _rounded(vector: str) -> str:
    short = re.sub(r"[\d.]{12,}(e-?\d+)?", lambda x: f"{float(x[0]):.6g}", vector)
    return vector if short == vector else f"{short} (rounded)"


def _derivation(loss: Loss, record: Mapping[str, Any]) -> Iterator[Row]:
    stationary = " = 0" if record["independent"] else " is the same for every class"
    for label, key, left, after in (
        ("in terms of", "r", var("r"), ()),
        ("risk", "risk", var(RISK), ()),
        ("f' condition", "slope", primed(1), (stationary,)),
        ("Hessian", "hessian", primed(2), (" on the diagonal, and 0 off it",)),
    ):
        if record[key] is not None:
            yield from _equation_rows(label, left, record[key], loss, after)
