"""What the reports on a binary loss and on one of N classes share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from symloss.losses.properties import PROPERTIES
from symloss.render.reports.loss import definition_of
from symloss.render.reports.report import Row, Section
from symloss.render.reports.verdict import answer, evidence
from symloss.results.analysis import LossResult

RECOVER, OPTIMUM = "  to recover the posterior", "  the optimal output"


def sections(
    result: LossResult, learns: Sequence[Row], derivation: Sequence[Row], *, strictness: bool
) -> list[Section]:
    """They start with whether the output is a probability, and then what it ``learns``.

    ``strictness`` asks for strict properness even if properness is refuted.
    """
    verdicts = result.properties
    first = "sigmoid_is_posterior" if "sigmoid_is_posterior" in verdicts else "proper"
    others = [name for name in verdicts if name != first]
    if verdicts["proper"].verdict == "refuted" and not strictness:
        others.remove("strictly_proper")
    lead = list(_property_rows(result, first))
    if result.loss.through_softmax:
        lead[0] = lead[0]._replace(label="Is softmax(z) a probability?")
    return [
        Section(lines=[definition_of(result.loss), result.problem.sentence, *result.notes]),
        Section("What it learns", [*lead, *learns]),
        Section("Verdicts", [row for name in others for row in _property_rows(result, name)]),
        Section("Derivation", [*derivation, _cross_check(result)], aligned=False),
    ]


def _property_rows(result: LossResult, name: str) -> Iterator[Row]:
    verdict = result.properties[name]
    if verdict.verdict != "not_applicable":
        text = answer(verdict, has_parameters=bool(result.loss.parameters))
        yield Row(PROPERTIES[name].question, text)
    if verdict.verdict == "unknown":
        yield from (Row("", line) for line in evidence(verdict))


def _cross_check(result: LossResult) -> Row:
    check = result.cross_check
    if check.status == "agrees":
        return Row("cross-check", f"mpmath agrees to {check.digits} digits")
    return Row("cross-check", f"inconclusive: {check.reason}")


def too_long(formula: str) -> str:
    return f"{len(formula)} characters: see --json"
