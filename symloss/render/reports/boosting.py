"""The report on a boosting objective."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from symloss.formulas.printing import show
from symloss.formulas.simplify import neat
from symloss.kernel.text.parser import parse_formula
from symloss.render.reports.terminal import Record, Row, columns
from symloss.results.boosting import LIBRARIES
from symloss.results.verdict import assignment

if TYPE_CHECKING:
    from symloss.results.boosting import ObjectiveCheck

_QUESTIONS = {
    "defined": "Is it defined at every score?",
    "matches_loss": "Is g the loss's gradient?",
    "descends": "Does a label pull its score up?",
    "exact": "Is h the derivative of g?",
    "bound": "Is h at least that derivative?",
    "dominates": "Does h bound the whole Hessian?",
    "positive": "Is h positive?",
    "unimodal": "Is each stationary point a minimum?",
    "bounded": "Is the loss bounded below?",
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
    "unimodal": "For some data, the steps lead away from a stationary point, and where they end "
    "depends on where they start",
    "bounded": "For some data the loss has no minimum, and the scores run off without end",
}
_WEIGHTS = {
    "applied": "with or without sample weights",
    "ignored": "where it ignores sample weights",
    "required": "on weighted data only: without weights it fails",
    "rejected": "on unweighted data only: with weights it fails",
}
_LONGEST = 300


def report(check: ObjectiveCheck) -> str:
    record = check.to_dict()
    suffix = "" if len(record["scores"]) == 1 else "0"
    head = [*filter(None, [record["name"]])]
    head += [f"{key}{suffix} = {_short(record[key])}" for key in "gh"]
    rows = [row for name in _QUESTIONS if name in record["verdicts"] for row in _rows(name, record)]
    if record["problem"]["task"] == "binary" and record["analysis"] is not None:
        rows += _learns(record["analysis"])
    undefined = record["verdicts"]["defined"]["verdict"] == "refuted"
    summary = [] if undefined else [_HESSIANS[record["hessian"]]]
    verdicts = record["verdicts"].items()
    summary += [_FAULTS[k] for k, v in verdicts if k in _FAULTS and v["verdict"] == "refuted"]
    summary += _coverage(record)
    closing = "\n".join(f"{line}." for line in summary)
    head += [check.problem.sentence, *record["notes"]]
    return "\n\n".join(["\n".join(head), columns(rows), closing])


def _coverage(record: Record) -> Iterator[str]:
    """Which libraries and labels the verdicts are for."""
    for library, use in record["libraries"].items():
        if use["error"] is not None:
            yield f"NOT for {LIBRARIES[library]}, where it fails with {use['error'].rstrip('.')}"
        else:
            interfaces = " and ".join(use["interfaces"])
            interfaces += " interfaces" if len(use["interfaces"]) > 1 else " interface"
            yield f"Checked for {LIBRARIES[library]}'s {interfaces}, {_WEIGHTS[use['weights']]}"
    problem = record["problem"]
    scikit = any("scikit-learn" in use["interfaces"] for use in record["libraries"].values())
    if scikit and record["status"] == "refuted":
        yield "That interface passes the labels first, whatever the arguments are named"
    if scikit and problem["labels"] not in (None, ["1", "0"]):
        yield "Only the regressors pass these labels on: the classifiers pass 1 and 0"
    if problem["task"] == "regression" and record["status"] == "refuted":
        yield "It is refuted for the labels 1 and 0 too"
    elif problem["task"] == "regression":
        yield "What it learns from real labels (--regression) is not supported yet"
        yield "If the labels are 1 or 0, add --labels 1 0"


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
        if verdict["counterexample"] is None:
            yield "", "all labels pull the same way, at every score"
        else:
            yield "", "boosting subtracts g, so a round moves away from the label: check its sign"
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
