"""The report on a boosting objective."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from symloss.formulas.printing import show
from symloss.formulas.simplify import neat
from symloss.kernel.text.parser import parse_formula
from symloss.losses.properties import PROPERTIES
from symloss.render.reports import regression
from symloss.render.reports.analysis import RECOVER
from symloss.render.reports.binary import optimum, posterior_map
from symloss.render.reports.formulas import too_long
from symloss.render.reports.report import (
    Condition,
    Equation,
    Expression,
    OwnLine,
    Report,
    Row,
    Section,
    Words,
)
from symloss.render.reports.verdict import answer
from symloss.results.binary import Analysis, terms_of
from symloss.results.boosting import LIBRARIES, Objective, ObjectiveCheck
from symloss.results.verdict import Verdict

_QUESTIONS = {
    "defined": "Is it defined at every score?",
    "matches_loss": "Is g the loss's gradient?",
    "descends": "Does a label pull its score up?",
    "continuous": "Is g continuous?",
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
    "stand_in": "h is a stand-in, since g jumps and has no derivative there: h only sets the size "
    "of the steps, and leaves the optimum alone",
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
_START = (
    "Start from a score among the labels (init_score or base_score): while all are on one side of "
    "it, the trees may find no split"
)
_LONGEST = 300


def report(check: ObjectiveCheck) -> Report:
    record = check.to_dict()
    suffix = "" if len(record["scores"]) == 1 else "0"
    head: list[Words] = [record["name"]] if record["name"] else []
    head += [OwnLine(Equation(Expression(key + suffix), _short(record[key]))) for key in "gh"]
    head += [check.problem.sentence, *_classes(check.objective), *record["notes"]]

    rows = []
    for name in _QUESTIONS:
        if name in check.verdicts:
            rows += list(_rows(name, check.verdicts[name], record))
    if check.problem.task == "binary" and check.analysis is not None:
        rows += list(_learns(check.analysis))
    learned = []
    if check.regression is not None and not _runs_off(check):
        learned.append(regression.summary(check.regression))
        rows += list(regression._learns(check.regression))

    refuted = [name for name, verdict in check.verdicts.items() if verdict.verdict == "refuted"]
    summary = [] if "defined" in refuted else [_HESSIANS[check.hessian]]
    if check.hessian == "stand_in" and check.objective.is_real and check.derivative == "0":
        summary.append(_START)
    summary += [_FAULTS[name] for name in refuted if name in _FAULTS]
    closing = [f"{line}." for line in (*summary, *_coverage(record))]
    closing = learned + closing
    return Report([Section(lines=head), Section("Verdicts", rows), Section(lines=closing)])


def _runs_off(check: ObjectiveCheck) -> bool:
    """Whether there may be no minimiser, and nothing is known of one but that g averages 0."""
    statistic = check.regression.statistic if check.regression else None
    if statistic is not None and (statistic.clipped or statistic).kind != "implicit":
        return False
    return "bounded" in check.verdicts and check.verdicts["bounded"].verdict == "refuted"


def _classes(objective: Objective) -> Iterator[str]:
    if not objective.is_alike:
        return
    weights, rest = objective.weights, ""
    if len(weights) > len(objective.scores):
        rest = f", and z3 stands for each of z3 to z{len(weights) - 1}"
    yield f"The classes are treated alike, so a counterexample has the label 0{rest}."
    if len(set(weights)) > 1:
        yield (
            f"Each label also multiplies g and h by a weight: 1 for the label 0, and from "
            f"{min(weights):g} to {max(weights):g} for all."
        )


def _coverage(record: Mapping[str, Any]) -> Iterator[str]:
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
    if problem["task"] != "regression" or problem["settled_by"]:
        return
    if record["status"] == "refuted":
        yield "It is refuted for the labels 1 and 0 too"
    else:
        yield "If the labels are 1 or 0, add --labels 1 0. To bound y or z, add --regression"


def _short(formula: str) -> Expression:
    text = formula
    if len(formula) <= 10 * _LONGEST:  # a longer one will not become short enough
        text = min(formula, show(neat(parse_formula(formula))), key=len)
    return Expression(text if len(text) <= _LONGEST else f"({too_long(text)})")


def _rows(name: str, verdict: Verdict, record: Mapping[str, Any]) -> Iterator[Row]:
    if name == "bound" and verdict.verdict == "proved" and record["hessian"] == "derivative":
        return
    question = _QUESTIONS[name]
    if name == "exact" and "continuous" in record["verdicts"]:
        question = "Is h its derivative between jumps?"
    yield Row(question, answer(verdict))
    if verdict.verdict == "proved":
        return
    if name == "matches_loss":
        if record["mistake"]:
            yield Row("  the mistake", record["mistake"])
        yield Row("  the loss's gradient", _short(record["loss_gradient"]))
    elif name == "descends" and verdict.verdict == "refuted":
        if verdict.failing_values() is None:
            yield Row("", "all labels pull the same way, at every score")
        else:
            yield Row(
                "", "boosting subtracts g, so a round moves away from the label: check its sign"
            )
    elif name == "exact" and record["derivative"]:
        yield Row("  the derivative", _short(record["derivative"]))
        if record["factor"]:
            yield Row("  the factor", f"h is ({record['factor']}) times it, proved")
        elif verdict.evidence:
            yield Row("  evidence, not proof", verdict.evidence)
    elif name == "dominates" and record["eigenvalue"] is not None:
        yield Row("", f"there diag(h) - H has the eigenvalue {record['eigenvalue']:.4g}")
    elif name == "positive":
        if record["positive_iff"]:
            yield Row("  h > 0 exactly where", (Condition(record["positive_iff"]), ", proved"))
        for part in record["not_positive"]:
            stretch = f"{part['from']} < z < {part['to']}"
            yield Row(
                f"  with y = {part['y']}",
                f"h <= 0 for {stretch}, down to {part['least']} (measured)",
            )


def _learns(analysis: Analysis) -> Iterator[Row]:
    record, terms = analysis.to_dict(), terms_of(analysis)
    name = "sigmoid_is_posterior"
    yield Row(PROPERTIES[name].question, answer(replace(analysis.properties[name], region=None)))
    yield Row(RECOVER, posterior_map(record, terms))
    if "optimum" in terms:
        yield Row("  the optimal score", optimum(record, terms))
