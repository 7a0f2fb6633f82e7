"""The report on a figure of merit, for a terminal and for a notebook."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from symloss.kernel.text.parser import parse_condition, parse_formula
from symloss.render.reports.terminal import Record, Row
from symloss.render.text.escaping import one_line
from symloss.render.text.notation import USUAL
from symloss.render.text.prose import Writer, in_words, say
from symloss.results.verdict import assignment

_WIDEST = 40  # label that has its answer on the same line
_MOVES = {
    "up": "raising it",
    "down": "lowering it, of 3 or more",
    "down_of_two": "lowering it, of 2",
}


class _Text:
    """Writes the report's parts as they are."""

    def words(self, text: str) -> str:
        return one_line(text)

    def formula(self, text: str) -> str:
        return one_line(text)

    def condition(self, text: str) -> str:
        """With ``0 < d and d <= 1`` as one chain."""
        parts = text.split(" and ")
        joined = parts[:1]
        for part in parts[1:]:
            name, _, rest = part.partition(" ")
            if name in ("p", "d") and joined[-1].endswith((f"< {name}", f"<= {name}")):
                joined[-1] += f" {rest}"
            else:
                joined.append(part)
        return " and ".join(joined).replace("==", "=")


class _Markdown(_Text):
    writer = Writer("markdown", USUAL)

    def words(self, text: str) -> str:
        return self.writer.words(text)

    def formula(self, text: str) -> str:
        return self.writer.inline(say("{}", parse_formula(text)))

    def condition(self, text: str) -> str:
        if "." in text:  # a certified decimal stays one
            return self.words(super().condition(text))
        return self.writer.inline(in_words(parse_condition(text)))


def report(record: Record) -> str:
    style = _Text()
    sections = list(_sections(record, style))
    width = max(len(label) for _, rows in sections for label, _ in rows if len(label) <= _WIDEST)

    def line(label: str, text: str) -> str:
        return f"  {label:{width}}  {text}" if len(label) <= width else f"  {label}\n      {text}"

    blocks = ["\n".join([title, *(line(*row) for row in rows)]) for title, rows in sections]
    return "\n\n".join(["\n".join(_heading(record, style)), *blocks, _cross_check(record)])


def markdown(record: Record) -> str:
    style = _Markdown()
    tables = [
        "\n".join([f"| {title} | |", "|:--|:--|", *(f"| {a} | {b} |" for a, b in rows)])
        for title, rows in _sections(record, style)
    ]
    return "\n\n".join([*_heading(record, style), *tables, _cross_check(record)])


def _heading(record: Record, style: _Text) -> Iterator[str]:
    ranges = style.words(", ".join(record["where"]))
    count = "any number of" if record["classes"] == "any" else record["classes"]
    sigma = style.formula(record["cfm"])
    yield f"CFM with sigma(d) = {sigma}{ranges and f', where {ranges}'}, for {count} classes"
    yield style.words(f"Problem: {record['problem']['text']}.")
    yield "p is the largest posterior, and the margin d is the top output's lead."


def _sections(record: Record, style: _Text) -> Iterator[tuple[str, list[Row]]]:
    yield "Is the decision Bayes's?", list(_decision(record, style))
    yield "The optimal margin", list(_margins(record, style))
    slopes = [(_MOVES[move], _slope(move, record, style)) for move in record["slopes"]]
    yield "The slope from equal outputs, for an output whose posterior is p", slopes
    questions = {"non_decreasing": "non-decreasing?", "strictly_increasing": "strictly increasing?"}
    answers = [(text, _answer(name, record, style.words)) for name, text in questions.items()]
    yield "Is sigma", answers


def _answer(name: str, record: Record, words: Callable[[str], str]) -> str:
    verdict = record["properties"][name]
    if verdict["verdict"] == "refuted":
        answer = "not always" if record["parameters"] else "no"
        return words(f"{answer}, refuted at {assignment(verdict['counterexample'])}")
    return (
        "yes, proved" if verdict["verdict"] == "proved" else words(f"unknown: {verdict['reason']}")
    )


def _decision(record: Record, style: _Text) -> Iterator[Row]:
    if record["threshold_between"] is None:
        yield "the threshold", style.words(f"unknown: {record['reasons']['threshold']}")
        return
    low, high = record["threshold_between"]
    if high != "1":
        yield f"if {style.condition(f'p > {high}')}", "yes, proved"
    if record["properties"]["calibrated"]["verdict"] != "proved":
        yield f"if {style.condition(f'p <= {low}')}", "no, proved: equal outputs are optimal"
    yield "at every posterior?", _answer("calibrated", record, style.words)


def _margins(record: Record, style: _Text) -> Iterator[Row]:
    for row in record["margins"]:
        label = "for every p" if row["when"] == "True" else f"if {style.condition(row['when'])}"
        if row["condition"] is None:
            yield label, style.words(f"unknown: {row['reason']}")
        else:
            lead = "" if row["closed_form"] else "the one with " if row["unique"] else "any with "
            yield label, lead + style.condition(row["condition"])
    for p, value in record["at"].items():
        text = f"d = {value}" if value else record["reasons"][f"at {p}"]
        yield style.words(f"at p = {p}"), style.words(text)


def _slope(move: str, record: Record, style: _Text) -> str:
    row = record["slopes"][move]
    if row is None:
        return style.words(f"unknown: {record['reasons'][move]}")
    jump = "" if row["jump"] == "0" else f", after a jump of {style.formula(row['jump'])}"
    return style.formula(row["slope"]) + jump


def _cross_check(record: Record) -> str:
    if count := record["cross_check"]["outputs"]:
        return f"cross-check: mpmath finds that none of {count} other outputs scores more"
    return "cross-check: inconclusive"
