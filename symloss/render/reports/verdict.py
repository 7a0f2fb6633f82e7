"""The one wording of a verdict, and the reports on a single claim and on a certificate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from symloss.formulas.printing import show
from symloss.kernel.certificate import Theorem
from symloss.kernel.findings import Fails
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import FALSE, TRUE
from symloss.render.reports.report import Condition, Report, Section, Span, Words
from symloss.render.text.theorems import Parts, parts_of
from symloss.results.base import lemmas_of
from symloss.results.verdict import Verdict, assignment, condition_of


def point(values: Mapping[str, str]) -> tuple[Span, ...]:
    """As in "x = 1, y = 2"."""
    return _with_commas([f"{name} = {value}" for name, value in values.items()])


def _with_commas(equations: Sequence[str]) -> tuple[Span, ...]:
    spans: list[Span] = []
    for equation in equations:
        spans += [", ", Condition(equation)]
    return tuple(spans[1:])


def outcome(verdict: Verdict) -> tuple[Span, ...]:
    """Proved, refuted with where it fails and where it holds, or else the reason."""
    if verdict.verdict == "proved":
        return ("proved",)
    if verdict.verdict != "refuted":
        return (f"{verdict.verdict.replace('_', ' ')}: {verdict.reason}",)
    values, region = verdict.failing_values(), condition_of(verdict)
    refuted = ("refuted at ", *point(values)) if values else ("refuted",)
    if region is None:
        return refuted
    if region.text == "False":
        return ("never, ", *refuted)
    return ("only if ", Condition(region.text, region.text), " (", *refuted, ")")


def answer(
    verdict: Verdict, *, has_parameters: bool = False, why: tuple[Span, ...] | None = None
) -> tuple[Span, ...]:
    """The outcome, as the answer to a question. ``why`` is its counterexample in words."""
    from symloss.render.reports.formulas import condition  # which ``prove`` has no need to load

    if verdict.verdict == "proved":
        return ("yes, ", *outcome(verdict))
    if verdict.verdict != "refuted":
        return outcome(verdict)
    values, region = verdict.failing_values(), condition_of(verdict)
    refuted: tuple[Span, ...] = ("refuted at ", *point(values)) if values else ("refuted",)
    if why is not None:
        refuted = ("refuted: ", *why)
    if region is None:
        return ("not always, " if has_parameters else "no, ", *refuted)
    if region.condition is FALSE:
        return ("never, ", *refuted)
    return ("only if ", condition(region.condition), " (", *refuted, ")")


def evidence(verdict: Verdict) -> list[str]:
    """A line on what samples suggest, if there are any."""
    return [f"evidence, not proof: {verdict.evidence}"] if verdict.evidence else []


def report(verdict: Verdict) -> Report:
    """For a notebook: with the claim, if it is one of ``prove`` or of a ``Theory``."""
    line, theorem = outcome(verdict), verdict.theorem
    if theorem and "theorem" in theorem.statement.spec and (parts := parts_of(theorem)):
        return _theorem_report(parts)
    if theorem and isinstance(theorem.statement, ClaimStatement):
        reading = theorem.statement.reading
        claim: list[Span] = [Condition(show(reading.claim), reading.claim)]
        if reading.domain is not TRUE:
            claim += [" for ", Condition(show(reading.domain), reading.domain)]
        line = (*claim, ": ", *line)
    return Report([Section(lines=[line, *verdict.remaining, *evidence(verdict)])])


def _theorem_report(parts: Parts) -> Report:
    """A verdict about unknown functions, with everything that it supposes."""
    items: list[Words] = [("given that ", Condition(text)) for text in parts["given"]]
    if parts["at"]:
        items.append(("at ", *_with_commas(parts["at"])))
    claim = (f"{parts['verdict']}: ", Condition(parts["claim"]))
    return Report([Section(lines=[claim], items=items)])


def claim_report(verdict: Verdict, rewritten: Sequence[str] = ()) -> Report:
    """The answer to ``symloss prove``. ``rewritten`` is what any LaTeX was read as."""
    first = outcome(verdict) if verdict.theorem is None else str(verdict)
    lines = [*(f"read as: {text}" for text in rewritten), first, *verdict.remaining]
    return Report([Section(lines=[*lines, *evidence(verdict), *_lemmas(verdict.lemmas)])])


def certificate_report(theorems: Sequence[Theorem]) -> Report:
    """The answer to ``symloss verify``: what a certificate establishes."""
    claims = [" ".join(theorem.describe().split()) for theorem in theorems]
    subject = claims[0].partition(": ")[0] + ": "
    title = "The certificate checks:"
    if len(claims) > 1 and all(claim.startswith(subject) for claim in claims):
        title = f"The certificate checks. For {subject.strip()}"
        claims = [claim.removeprefix(subject) for claim in claims]
    lines = [title, *(f"  {claim}" for claim in claims), *_lemmas(lemmas_of(theorems))]
    return Report([Section(lines=[*lines, *_example(theorems)])])


def _lemmas(names: Sequence[str]) -> list[str]:
    return [f"lemmas: {', '.join(names)}"] if names else []


def _example(theorems: Sequence[Theorem]) -> list[str]:
    """What shows that the range is not empty. A counterexample is itself a point of it."""
    example = theorems[0].example
    if example:
        return [" ".join(f"example: {assignment(example)}".split())]
    if example is None and not all(isinstance(theorem.found, Fails) for theorem in theorems):
        return [
            "The certificate carries no example, so it does not show that the range or the "
            "hypotheses can be met."
        ]
    return []
