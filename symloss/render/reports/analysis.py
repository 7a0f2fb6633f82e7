"""What the reports on a binary loss and on one of N classes share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from symloss.kernel.findings import Fails
from symloss.losses.loss import Loss
from symloss.losses.properties import ALL_PROPERTIES
from symloss.render.reports.formulas import spans
from symloss.render.reports.headline import free_names
from symloss.render.reports.loss import definition_of
from symloss.render.reports.report import Row, Section, Span, Words
from symloss.render.reports.verdict import answer, evidence
from symloss.render.text.counterexamples import explained
from symloss.results.analysis import LossResult
from symloss.results.base import found_in

RECOVER, OPTIMUM = "  to recover the posterior", "  the optimal output"
_QUESTIONS = {
    ("binary", "calibrated"): "Is its 50% decision right?",
    ("multilabel", "calibrated"): "Is its 50% decision right?",
    ("multilabel", "symmetric"): "Are 1 and 0 treated alike?",
    ("classes", "calibrated"): "Is its top class right?",
    ("preference", "sigmoid_is_posterior"): "Is sigmoid(z) the chance?",
    ("preference", "calibrated"): "Is its choice of item right?",
    ("preference", "symmetric"): "Are both items treated alike?",
}


def sections(
    result: LossResult,
    headline: Sequence[Words],
    learns: Sequence[Row],
    theory: Sequence[Row],
    derivation: Sequence[Row],
    *,
    strictness: bool,
    ranges: Mapping[str, tuple[Span, ...]] | None = None,
) -> list[Section]:
    """After the ``headline`` comes whether the output is a probability, and what it ``learns``.

    ``strictness`` asks for strict properness even if properness is refuted. ``ranges`` says where
    a refuted property is proved to hold all the same.
    """
    verdicts = result.properties
    first = "sigmoid_is_posterior" if "sigmoid_is_posterior" in verdicts else "proper"
    others = [name for name in verdicts if name not in (first, "noise_tolerant")]
    if verdicts["proper"].verdict == "refuted" and not strictness:
        others.remove("strictly_proper")
    rows = {name: list(_property_rows(result, name, (ranges or {}).get(name))) for name in verdicts}
    parts = [
        Section(lines=[definition_of(result.loss), result.problem.sentence]),
        Section(lines=headline),
        Section(lines=result.notes),
        Section("What it learns", [*rows[first], *learns]),
        Section("Verdicts", [row for name in others for row in rows[name]]),
        Section("Theory", [*rows.get("noise_tolerant", ()), *theory]),
        Section("Derivation", [*derivation, _cross_check(result)], aligned=False),
    ]
    return [section for section in parts if section.lines or section.rows]


def question(loss: Loss, name: str) -> str:
    """What a report asks, for which the answer is the verdict on this property."""
    if name == "proper" and loss.classes and loss.output == "z":
        return "Is softmax(z) a probability?"
    return _QUESTIONS.get((loss.problem.task, name), ALL_PROPERTIES[name].question)


def _property_rows(result: LossResult, name: str, scope: tuple[Span, ...] | None) -> Iterator[Row]:
    verdict = result.properties[name]
    if verdict.verdict != "not_applicable":
        failure = found_in(verdict.theorem, Fails)
        why = None if failure is None else explained(result.loss, failure)
        has_parameters = bool(result.loss.parameters or free_names(result.loss))
        text = answer(verdict, has_parameters=has_parameters, why=spans(why) if why else None)
        yield Row(question(result.loss, name), text)
    if scope is not None:
        yield Row("", ("but it is proved ", *scope))
    if verdict.verdict == "unknown":
        yield from (Row("", line) for line in evidence(verdict))


def _cross_check(result: LossResult) -> Row:
    check = result.cross_check
    if check.status == "agrees":
        return Row("cross-check", f"mpmath agrees to {check.digits} digits")
    return Row("cross-check", f"inconclusive: {check.reason}")
