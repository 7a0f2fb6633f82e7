"""The report on a boosting objective."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from symloss.analysis.neat import neat
from symloss.analysis.results import assignment
from symloss.kernel.parser import parse_formula
from symloss.kernel.printing import show
from symloss.render.terminal import Record, Row, columns

if TYPE_CHECKING:
    from symloss.analysis.objective import ObjectiveCheck

_QUESTIONS = {
    "defined": "Is it defined at every score?",
    "matches_loss": "Is g the loss's gradient?",
    "descends": "Does a label pull its score up?",
    "exact": "Is h the derivative of g?",
    "bound": "Is h at least that derivative?",
    "dominates": "Does h bound the whole Hessian?",
    "positive": "Is h positive?",
    "softmax_is_stationary": "Is softmax(z) = p stationary?",
}
_HESSIANS = {
    "derivative": "h is the gradient's derivative",
    "upper_bound": "h is an upper bound on the derivative: a shorter step, the same optimum",
    "wrong": "h is wrong: it is neither the derivative of a descending gradient nor a bound on one",
    "unknown": "How h relates to the gradient's derivative is unknown",
}
_FAULTS = {
    "defined": "The objective is undefined at some raw scores",
    "matches_loss": "g is not the gradient of the loss",
    "positive": "Where h is not positive, a Newton step can go uphill: use a positive substitute",
}
_LONGEST = 300


def report(check: ObjectiveCheck) -> str:
    record = check.to_dict()
    suffix = "" if len(record["scores"]) == 1 else "0"
    head = [*filter(None, [record["name"]])]
    head += [f"{key}{suffix} = {_short(record[key])}" for key in "gh"]
    rows = [row for name in _QUESTIONS if name in record["verdicts"] for row in _rows(name, record)]
    if record["analysis"] is not None:
        rows += _learns(record["analysis"])
    undefined = record["verdicts"]["defined"]["verdict"] == "refuted"
    summary = [] if undefined else [_HESSIANS[record["hessian"]]]
    verdicts = record["verdicts"].items()
    summary += [_FAULTS[k] for k, v in verdicts if k in _FAULTS and v["verdict"] == "refuted"]
    closing = "\n".join(f"{line}." for line in summary)
    return "\n\n".join(["\n".join([*head, *record["notes"]]), columns(rows), closing])


def _short(formula: str) -> str:
    formula = min(formula, show(neat(parse_formula(formula))), key=len)
    return formula if len(formula) <= _LONGEST else f"({len(formula)} characters: see --json)"


def _answer(verdict: Record) -> str:
    if verdict["verdict"] == "refuted":
        point = verdict["counterexample"]
        return f"no, refuted at {assignment(point)}" if point else "no, refuted"
    return "yes, proved" if verdict["verdict"] == "proved" else f"unknown: {verdict['reason']}"


def _rows(name: str, record: Record) -> Iterator[Row]:
    verdict = record["verdicts"][name]
    if name == "bound" and verdict["verdict"] == "proved" and record["hessian"] != "upper_bound":
        return
    yield _QUESTIONS[name], _answer(verdict)
    if verdict["verdict"] == "proved":
        return
    if name == "matches_loss":
        if record["mistake"]:
            yield "  the mistake", record["mistake"]
        yield "  the loss's gradient", _short(record["loss_gradient"])
    elif name == "descends" and verdict["verdict"] == "refuted":
        yield "", "boosting subtracts g, so each round moves away from the label: check its sign"
    elif name == "exact" and record["derivative"]:
        yield "  the derivative", _short(record["derivative"])
        if record["factor"]:
            yield "  the factor", f"h is ({record['factor']}) times it, proved"
        elif verdict["evidence"]:
            yield "  evidence, not proof", verdict["evidence"]
    elif name == "dominates" and record["eigenvalue"] is not None:
        yield "", f"there diag(h) - H has the eigenvalue {record['eigenvalue']:.4g}"
    elif name == "positive":
        for part in record["not_positive"]:
            stretch = f"{part['from']} < z < {part['to']}"
            yield (
                f"  with y = {part['y']}",
                f"h <= 0 for {stretch}, down to {part['least']} (measured)",
            )


def _learns(analysis: Record) -> Iterator[Row]:
    yield "Is sigmoid(z) a probability?", _answer(analysis["properties"]["sigmoid_is_posterior"])
    if analysis["posterior"] is None:
        yield "  to recover the posterior", analysis["reasons"]["posterior"]
    else:
        low, high = analysis["posterior_range"]
        limits = "" if (low, high) == ("0", "1") else f", for {low} < p < {high}"
        yield "  to recover the posterior", f"p = {analysis['posterior']}{limits}"
    if analysis["optimum"]["closed_form"] is not None:
        yield "  the optimal score", f"z* = {analysis['optimum']['closed_form']}"
