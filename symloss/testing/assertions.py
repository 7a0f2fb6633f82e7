"""One-line assertions. Each passes only on a theorem of the kernel, so unknown fails."""

from __future__ import annotations

from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, TypeAlias

from symloss.analysis.claims import prove, start_budget
from symloss.analysis.domains import study_of
from symloss.analysis.properties import decided_for, properties_of
from symloss.analysis.results import Verdict, assignment
from symloss.kernel.certificate import Theorem
from symloss.kernel.errors import InputError
from symloss.kernel.parser import parse_formula
from symloss.kernel.printing import show
from symloss.kernel.terms import substitute
from symloss.losses.loss import Loss, LossLike, as_loss
from symloss.losses.text import Formula, Where, as_text, conditions
from symloss.render.theorems import parts_of
from symloss.search.budget import Unknown
from symloss.search.study import Study
from symloss.testing.journal import Check, Outcome, note

if TYPE_CHECKING:
    from collections.abc import Mapping

Claim: TypeAlias = "Formula | Verdict | Theorem"

__tracebackhide__ = True


def assert_proved(claim: Claim, where: Where = (), *, timeout: float | None = None) -> Theorem:
    """The claim is proved. It is a condition as for ``prove``, or any verdict or theorem.

    >>> assert_proved("log(x) <= x - 1", "x > 0")
    <Theorem proved: log(x) <= x - 1 where x > 0>
    """
    verdict, subject = _decided(claim, where, timeout)
    return expect("proved", verdict, subject)


def assert_refuted(
    claim: Claim,
    where: Where = (),
    *,
    at: Mapping[str, Formula] | None = None,
    timeout: float | None = None,
) -> Theorem:
    """The claim is refuted. With ``at``, that point is in range and is a counterexample.

    >>> assert_refuted("log(x) < x - 1", "x > 0", at={"x": 1}).finding["counterexample"]
    {'x': '1'}
    """
    if at is None:
        return expect("refuted", *_decided(claim, where, timeout))
    if isinstance(claim, Verdict | Theorem):
        raise InputError("at= goes with a claim's text, not with a verdict")
    from symloss.analysis.witness import refute_at

    return expect("refuted", refute_at(claim, where, at), _subject(claim, where))


def assert_unproved(claim: Claim, where: Where = (), *, timeout: float | None = None) -> None:
    """The claim is refuted or unknown: for the deliberately wrong twin of a proof."""
    verdict, subject = _decided(claim, where, timeout)
    if verdict.verdict == "proved":
        raise _failure(f"this was meant to be wrong, but it is proved: {subject}")
    note({"outcome": "unproved", "statement": subject, "hypotheses": [], "lemmas": []})


def assert_property(
    loss: LossLike, *properties: str, where: Where = (), timeout: float | None = None
) -> None:
    """The loss has each property, for every value of its parameters.

    >>> assert_property("(q-y)**2", "strictly_proper", "convex")
    """
    for verdict, subject in _properties(as_loss(loss, where), properties, timeout):
        expect("proved", verdict, subject)


def assert_lacks(
    loss: LossLike, *properties: str, where: Where = (), timeout: float | None = None
) -> None:
    """Each property is refuted, at some value of the loss's parameters."""
    for verdict, subject in _properties(as_loss(loss, where), properties, timeout):
        expect("refuted", verdict, subject)


def assert_optimum(
    loss: LossLike, optimum: Formula, where: Where = (), *, timeout: float | None = None
) -> Theorem:
    """For every posterior p, the loss's only minimiser is this formula in p.

    >>> assert_optimum("-3*y*log(q) - (1-y)*log(1-q)", "3*p/(1 + 2*p)").lemmas
    (...)
    """
    from symloss.analysis.witness import decide_optimum

    loss = as_loss(loss, where)
    if loss.classes is not None:
        return _assert_class_optimum(loss, as_text(optimum), timeout)
    typed = parse_formula(as_text(optimum), loss.reading.fixed)
    for name in sorted(typed.names - {"p", *loss.parameters}):
        raise InputError(f"the optimum may use p and the loss's parameters, but not {name}")
    subject = f"the only minimiser of {_named(loss)} is {loss.output} = {as_text(optimum)}"
    outcome = decide_optimum(_study(loss, timeout), typed)
    if isinstance(outcome, Theorem):
        _record("proved", outcome)
        return outcome
    if isinstance(outcome, Unknown):
        raise _failure(f"unknown: {subject}\n  reason: {outcome.reason}")
    point, found = outcome
    place = assignment({name: show(value) for name, value in point.items()})
    claimed = show(substitute(typed, point))
    raise _failure(f"refuted: {subject}\n  counterexample: {place}\n  it is {found}, not {claimed}")


def _assert_class_optimum(loss: Loss, optimum: str, timeout: float | None) -> Theorem:
    from symloss.analysis.classes_optimum import decide_class_optimum

    subject = f"the only minimiser of {_named(loss)} is {optimum}"
    outcome = decide_class_optimum(loss, start_budget(timeout), optimum)
    if isinstance(outcome, Unknown):
        raise _failure(f"unknown: {subject}\n  reason: {outcome.reason}")
    if isinstance(outcome, str):
        raise _failure(f"refuted: {subject}\n  counterexample: {outcome}")
    _record("proved", outcome)
    return outcome


def assume(statement: str, *, citing: str) -> None:
    """Record that a claim rests on a cited theorem. Its status in the report is ``assumed``."""
    if not statement.strip() or not citing.strip():
        raise InputError("assume() needs the statement and its source")
    note({"outcome": "assumed", "statement": statement, "hypotheses": [], "lemmas": [citing]})


def expect(wanted: Outcome, verdict: Verdict, subject: str) -> Theorem:
    """Record the verdict's theorem if the verdict is the one wanted, and fail if not."""
    if verdict.theorem is not None and _status(verdict) == wanted:
        _record(wanted, verdict.theorem)
        return verdict.theorem
    lines = [f"{_status(verdict).replace('_', ' ')}: {subject}"]
    point = verdict.theorem and verdict.theorem.finding.get("counterexample")
    details = {
        "expected": wanted if wanted != "proved" else None,
        "counterexample": point and assignment(point),
        "it holds exactly when": verdict.region and verdict.region.finding["holds_iff"],
        "reason": verdict.reason,
        "evidence (not proof)": verdict.evidence,
    }
    raise _failure("\n  ".join(lines + [f"{key}: {text}" for key, text in details.items() if text]))


def _status(verdict: Verdict) -> str:
    """A finding without a verdict, such as an optimum, is something proved."""
    if verdict.theorem is not None and "verdict" not in verdict.theorem.finding:
        return "proved"
    return verdict.verdict


def _record(outcome: Outcome, theorem: Theorem) -> None:
    statement = theorem.statement
    hypotheses: Any = getattr(statement, "hypotheses", statement.spec.get("where") or ())
    check: Check = {
        "outcome": outcome,
        "statement": _said(theorem),
        "hypotheses": list(map(str, hypotheses)),
        "lemmas": list(theorem.lemmas),
    }
    if (parts := parts_of(theorem)) is not None:
        check["parts"] = parts
    note(check)


def _said(theorem: Theorem) -> str:
    return theorem.describe().removeprefix("proved: ").removeprefix("refuted: ")


def _failure(message: str) -> AssertionError:
    note({"outcome": "failed", "statement": message, "hypotheses": [], "lemmas": []})
    return AssertionError(message)


def _subject(claim: Formula, where: Where) -> str:
    ranges = ", ".join(conditions(where))
    return as_text(claim) + (ranges and f" where {ranges}")


def _decided(claim: Claim, where: Where, timeout: float | None) -> tuple[Verdict, str]:
    if isinstance(claim, bool):
        raise InputError("the claim is already True or False: give it as text, in quotes")
    where = conditions(where)
    if not isinstance(claim, Verdict | Theorem):
        return prove(claim, where, timeout=timeout), _subject(claim, where)
    if where or timeout is not None:
        raise InputError("a verdict is already decided, so it takes no where or timeout")
    verdict = claim if isinstance(claim, Verdict) else Verdict(claim)
    return verdict, _said(verdict.theorem) if verdict.theorem else verdict.subject or "the claim"


def _named(loss: Loss) -> str:
    return _subject(loss.name or loss.formula, loss.where)


def _study(loss: Loss, timeout: float | None) -> Study:
    return study_of(loss, start_budget(timeout))


def _properties(
    loss: Loss, names: tuple[str, ...], timeout: float | None
) -> list[tuple[Verdict, str]]:
    known = properties_of(loss.output) if loss.classes is None else decided_for(loss)
    if not names:
        raise InputError(f"name at least one property: {', '.join(known)}")
    for name in names:
        if name not in known:
            close = "".join(f"Did you mean {x}? " for x in get_close_matches(str(name), known, 1))
            raise InputError(
                f"{name!r} is no property of a loss in {loss.output}\n"
                f"{close}They are: {', '.join(known)}. Give ranges as where=..."
            )
    study, verdicts = _study(loss, timeout), []
    for name in names:
        if name not in decided_for(loss):
            verdict = Verdict(reason="z is a score: ask for sigmoid_is_posterior", applicable=False)
        elif isinstance(outcome := study.verdict(name), Unknown):
            verdict = Verdict(reason=outcome.reason)
        else:
            verdict = Verdict(outcome)
        verdicts.append((verdict, f"{_named(loss)} is {name}"))
    return verdicts
