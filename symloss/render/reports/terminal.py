"""Reports for a terminal. They are plain text, and no formula is wrapped, so each can be copied."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from symloss.losses.properties import QUESTIONS
from symloss.results.verdict import Verdict, assignment

if TYPE_CHECKING:
    from symloss.kernel.certificate import Theorem
    from symloss.results.binary import Analysis

Record = Mapping[str, Any]
Row = tuple[str, str]

_LONGEST = 400  # characters of a derived formula; the JSON has it in full
_FORMS = {"f": "f(u) = ", "f-prime": "f'(u) = ", "h-prime": "h'(u) = ", "gradient": "gradient "}
_COLOURS = {
    r"(?m)(?:^|(?<=  ))(?:yes, )?proved\b": "green",
    r"(?m)(?:^|(?<=  ))(?:no, |never, |not always, )?refuted\b": "red",
    r"(?m)(?<=  )only if\b": "cyan",
    r"(?m)(?:^|(?<=  ))unknown\b": "yellow",
}


def report(analysis: Analysis) -> str:
    """The account of a loss, starting with whether its output is a probability."""
    record = analysis.to_dict()
    verdicts = record["properties"]
    first = "proper" if record["output"] == "q" else "sigmoid_is_posterior"
    others = [name for name in verdicts if name != first]
    if verdicts["proper"]["verdict"] == "refuted" and not record["parameters"]:
        others.remove("strictly_proper")  # it adds nothing
    questions = [row for name in others for row in _answer(name, record)]
    lead = [*_answer(first, record), *_what_it_learns(record)]
    width = max(len(label) for label, _ in lead + questions)
    blocks = [
        "\n".join([heading(record), stated(record), *record["notes"]]),
        columns(lead, width),
        columns(questions, width),
        columns([*_derivation(record), _cross_check(record["cross_check"])]),
    ]
    return "\n\n".join(blocks)


def columns(rows: Sequence[Row], width: int = 0) -> str:
    width = max([width, *(len(label) for label, _ in rows)])
    return "\n".join(f"{label:{width}}  {text}".rstrip() for label, text in rows)


def heading(record: Record) -> str:
    """The loss or claim at the top of a result or a certificate, on one line."""
    text = _FORMS.get(record.get("form", ""), "") + record.get("loss", record.get("claim", ""))
    if record.get("where"):
        text += f", where {', '.join(record['where'])}"
    return " ".join((f"{record['name']}: {text}" if record.get("name") else text).split())


def stated(record: Record) -> str:
    """The line that says which problem a result is about."""
    return f"Problem: {record['problem']['text']}."


def _answer(name: str, analysis: Record) -> list[Row]:
    record = analysis["properties"][name]
    verdict, region = record["verdict"], record["holds_iff"]
    if verdict == "not_applicable":
        return []
    if verdict == "proved":
        return [(QUESTIONS[name], "yes, proved")]
    if verdict == "unknown":
        rows = [(QUESTIONS[name], f"unknown: {record['reason']}")]
        return rows + [("", f"evidence, not proof: {record['evidence']}")] * bool(
            record["evidence"]
        )
    point = record["counterexample"]
    refuted = f"refuted at {assignment(point)}" if point else "refuted"
    if region in (None, "False"):
        answer = "never" if region else "not always" if analysis["parameters"] else "no"
        return [(QUESTIONS[name], f"{answer}, {refuted}")]
    return [(QUESTIONS[name], f"only if {region} ({refuted})")]


def _what_it_learns(record: Record) -> Iterator[Row]:
    output, optimum, reasons = record["output"], record["optimum"], record["reasons"]
    if record["posterior"] is None:
        yield "  to recover the posterior", reasons["posterior"]
    else:
        low, high = record["posterior_range"]
        limits = "" if (low, high) == ("0", "1") else f", for {low} < p < {high}"
        yield "  to recover the posterior", f"p = {record['posterior']}{limits}"
    if optimum["closed_form"] is None:
        yield "  the optimal output", reasons["optimum"]
    else:
        yield "  the optimal output", f"{output}* = {optimum['closed_form']}"
    for p, value in optimum["at"].items():
        yield f"    at p = {p}", f"{output}* = {value}" if value else reasons[f"at {p}"]
    for p, value in optimum["examples"].items():
        if value is not None:
            yield f"    at p = {p}", f"{output}* = {_rounded(value)}"
    if record["threshold"] is not None:
        yield "  the decision flips at", f"p = {record['threshold']}"


def _rounded(value: str) -> str:
    return value if len(value) < 12 else f"{float(value):.6g} (rounded)"


def _derivation(record: Record) -> Iterator[Row]:
    for label, key, layout in (
        ("risk", "risk", "C = {}"),
        ("f' condition", "slope", "C' = {} = 0"),
        ("Hessian", "hessian", "C'' = {}"),
    ):
        if (formula := record[key]) is not None:
            long = f"{len(formula)} characters: see --json"
            yield label, layout.format(formula) if len(formula) <= _LONGEST else long


def _cross_check(record: Record) -> Row:
    if record["status"] == "agrees":
        return "cross-check", f"mpmath agrees to {record['digits']} digits"
    return "cross-check", f"inconclusive: {record['reason']}"


def verdict_report(verdict: Verdict) -> str:
    """The answer to ``prove``."""
    lines = [f"unknown: {verdict.reason}" if verdict.verdict == "unknown" else str(verdict)]
    if verdict.evidence:
        lines.append(f"evidence, not proof: {verdict.evidence}")
    return "\n".join(lines + _lemmas(verdict.lemmas))


def certificate_report(theorems: Sequence[Theorem]) -> str:
    """What a certificate establishes."""
    lemmas = sorted({lemma for theorem in theorems for lemma in theorem.lemmas})
    lines = [" ".join(theorem.describe().split()) for theorem in theorems]
    subject = lines[0].partition(": ")[0] + ": "
    title = "The certificate checks:"
    if len(lines) > 1 and all(line.startswith(subject) for line in lines):
        title = f"The certificate checks. For {subject.strip()}"
        lines = [line.removeprefix(subject) for line in lines]
    return "\n".join([title, *(f"  {line}" for line in lines), *_lemmas(lemmas)])


def _lemmas(names: Sequence[str]) -> list[str]:
    return [f"lemmas: {', '.join(names)}"] if names else []


def emit(text: str) -> None:
    """Print a report, with its verdicts in colour on a terminal."""
    if not sys.stdout.isatty():
        print(text)
        return
    from rich.console import Console
    from rich.text import Text

    styled = Text(text)
    for pattern, colour in _COLOURS.items():
        styled.highlight_regex(pattern, colour)
    Console(soft_wrap=True).print(styled)


@contextmanager
def progress(wanted: bool = True) -> Iterator[Callable[[str], object]]:
    """A function that shows the current step beside a spinner, if stderr is a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda step: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("starting") as status:
        yield lambda step: status.update(Text(step))
