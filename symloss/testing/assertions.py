"""One-line assertions. Each passes only on a theorem of the kernel, so unknown fails."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

from symloss.analysis.claims import prove
from symloss.kernel.certificate import Theorem
from symloss.kernel.errors import InputError
from symloss.losses.loss import Loss
from symloss.losses.text import Formula, Where, as_text, conditions
from symloss.render.text.theorems import parts_of
from symloss.results.verdict import Verdict, assignment, condition_of
from symloss.testing.journal import Check, CheckStatus, note

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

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
    """The claim is refuted or unknown: for the deliberately wrong twin of a proof.

    >>> assert_unproved("log(x) <= x - 2", "x > 0")
    """
    verdict, subject = _decided(claim, where, timeout)
    if verdict.verdict == "proved":
        raise _failure(f"this was meant to be wrong, but it is proved: {subject}")
    note({"outcome": "unproved", "statement": subject, "hypotheses": [], "lemmas": []})


def assume(statement: str, *, citing: str) -> None:
    """Record that a claim rests on a cited theorem. Its status in the report is ``assumed``.

    >>> assume("a sample mean tends to the expectation", citing="the law of large numbers")
    """
    if not statement.strip() or not citing.strip():
        raise InputError("assume() needs the statement and its source")
    note({"outcome": "assumed", "statement": statement, "hypotheses": [], "lemmas": [citing]})


def expect(
    wanted: CheckStatus, verdict: Verdict, subject: str, loss: Loss | None = None
) -> Theorem:
    """Record the verdict's theorem if the verdict is the one wanted, and fail if not."""
    if verdict.theorem is not None and verdict.verdict == wanted:
        _record(wanted, verdict.theorem, loss)
        return verdict.theorem
    lines = [f"{verdict.verdict.replace('_', ' ')}: {subject}"]
    point = verdict.failing_values()
    details = {
        "expected": wanted if wanted != "proved" else None,
        "counterexample": assignment(point) if point else None,
        "it holds exactly when": condition_of(verdict),
        "undefined there": verdict.undefined,
        "reason": verdict.reason,
        "evidence (not proof)": verdict.evidence,
    }
    raise _failure("\n  ".join(lines + [f"{key}: {text}" for key, text in details.items() if text]))


def _record(
    outcome: CheckStatus,
    theorem: Theorem,
    loss: Loss | None = None,
    *,
    said: str | None = None,
    lemmas: Iterable[str] = (),
) -> None:
    """``loss`` is what the theorem is about. ``said`` follows from it by further ``lemmas``."""
    statement = theorem.statement
    hypotheses: Any = getattr(statement, "hypotheses", statement.spec.get("where") or ())
    check: Check = {
        "outcome": outcome,
        "statement": said or _said(theorem),
        "hypotheses": list(map(str, hypotheses)),
        "lemmas": sorted({*theorem.lemmas, *lemmas}),
    }
    if (parts := parts_of(theorem)) is not None:
        check["parts"] = parts
    if loss is not None:
        check["problem"] = loss.problem.to_dict()
    note(check)


def _said(theorem: Theorem) -> str:
    return theorem.describe().removeprefix("proved: ").removeprefix("refuted: ")


def _failure(message: str) -> AssertionError:
    note({"outcome": "failed", "statement": message, "hypotheses": [], "lemmas": []})
    return AssertionError(message)


def _subject(claim: Formula, where: Where) -> str:
    ranges = ", ".join(conditions(where))
    return f"{as_text(claim)} where {ranges}" if ranges else as_text(claim)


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
