"""The terminal report on a loss of N classes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from symloss.render.reports.terminal import (
    Record,
    Row,
    _answer,
    _cross_check,
    columns,
    heading,
    stated,
)

_LONGEST = 300  # characters of a derived formula; the JSON has it in full
_SHOWN = 8  # entries of a vector


def report(record: Record) -> str:
    """The account of a loss, starting with whether its output is a probability."""
    verdicts = record["properties"]
    first = "sigmoid_is_posterior" if "sigmoid_is_posterior" in verdicts else "proper"
    others = [name for name in verdicts if name != first]
    if verdicts["proper"]["verdict"] == "refuted":
        others.remove("strictly_proper")  # it adds little
    lead = [*_answer(first, record), *_what_it_learns(record)]
    if record["optimum"]["of"] == "softmax(z)":
        lead[0] = "Is softmax(z) a probability?", lead[0][1]
    questions = [row for name in others for row in _answer(name, record)]
    width = max(len(label) for label, _ in lead + questions)
    blocks = [
        "\n".join([heading(record), stated(record), *record["notes"]]),
        columns(lead, width),
        columns(questions, width),
        columns([*_derivation(record), _cross_check(record["cross_check"])]),
    ]
    return abridged("\n\n".join(blocks))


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


def _what_it_learns(record: Record) -> Iterator[Row]:
    optimum, reasons = record["optimum"], record["reasons"]
    best = "softmax(z*)" if optimum["of"] == "softmax(z)" else f"{optimum['of']}*"
    limits = "" if record["posterior_range"] else ", if no optimal output is 0"
    recovered = record["posterior"] and f"p = {record['posterior']}{limits}"
    yield "  to recover the posterior", recovered or reasons["posterior"]
    formula = optimum["closed_form"]
    yield "  the optimal output", f"{best} = {formula}" if formula else reasons["optimum"]
    for p, value in optimum["at"].items():
        yield "", f"at p = {p}: " + (f"{best} = {value}" if value else reasons[f"at {p}"])
    for p, value in optimum["examples"].items():
        if value is not None:
            short = re.sub(r"[\d.]{12,}(e-?\d+)?", lambda x: f"{float(x[0]):.6g}", value)
            yield "", f"at p = {p}: {best} = {short}" + " (rounded)" * (short != value)


def _derivation(record: Record) -> Iterator[Row]:
    common = " = 0" if record["independent"] else " is the same for every class"
    for label, key, layout in (
        ("in terms of", "r", "r = {}"),
        ("risk", "risk", "C = {}"),
        ("f' condition", "slope", "C' = {}" + common),
        ("Hessian", "hessian", "C'' = diag({})"),
    ):
        if (formula := record[key]) is not None:
            formula = abridged(formula)
            long = f"{len(formula)} characters: see --json"
            yield label, layout.format(formula) if len(formula) <= _LONGEST else long
