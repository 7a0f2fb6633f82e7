"""Verdicts. They hold text in the formula language, and give SymPy expressions on demand."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from symloss.kernel.certificate import Theorem
from symloss.kernel.text.source import Source
from symloss.losses.display import Displayed
from symloss.results.base import lemmas_of
from symloss.results.errors import Undecided
from symloss.results.undefined import undefined_part

if TYPE_CHECKING:
    import sympy

SCHEMA = 1
Status = Literal["proved", "refuted", "unknown", "not_applicable"]


def symbolic(text: str | None) -> Any:
    """The formula in SymPy, which is imported only now."""
    from symloss.algebra.bridge import expression

    return None if text is None else expression(text)


def _value(text: str) -> Any:
    """A value in an example or a counterexample. A draw becomes a SymPy function of its options."""
    import sympy

    from symloss.algebra.bridge import to_sympy
    from symloss.kernel.theory.witness import options_of

    if "draw" in text and (options := options_of(Source(text))):
        return sympy.Function("draw")(*map(to_sympy, options))
    return symbolic(text)


def assignment(point: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in point.items())


@dataclass(frozen=True, repr=False)
class Verdict(Displayed):
    """Proved or refuted by a theorem of the kernel, or else unknown for a reason.

    It is true when proved and false when refuted. ``bool()`` of any other raises ``Undecided``.
    ``evidence`` describes floating-point samples, and proves nothing.

    >>> from symloss import prove
    >>> verdict = prove("log(x) < x - 1", "x > 0")
    >>> verdict.verdict, verdict.counterexample
    ('refuted', {'x': 1})
    """

    _kind = "verdict"
    theorem: Theorem | None = None
    region: Theorem | None = None
    reason: str | None = None
    evidence: str | None = None
    applicable: bool = True
    certificate: Mapping[str, Any] | None = field(default=None, compare=False)
    subject: str | None = field(default=None, compare=False)  # what is unknown, for messages

    @property
    def verdict(self) -> Status:
        if self.theorem is None:
            return "unknown" if self.applicable else "not_applicable"
        return "proved" if self.theorem.finding["verdict"] == "proved" else "refuted"

    @property
    def counterexample(self) -> dict[str, sympy.Expr] | None:
        """The exact values at which it fails."""
        point = self.to_dict()["counterexample"]
        return None if point is None else {name: _value(text) for name, text in point.items()}

    @property
    def example(self) -> dict[str, sympy.Expr] | None:
        """Exact values that meet the range or the hypotheses, so that the proof is not vacuous."""
        point = self.to_dict()["example"]
        return None if point is None else {name: _value(text) for name, text in point.items()}

    @property
    def undefined(self) -> str | None:
        """The part of a claim that has no value at the counterexample, if that is why it fails."""
        return None if self.theorem is None else undefined_part(self.theorem)

    @property
    def holds_iff(self) -> sympy.Basic | None:
        """The exact condition on the parameters under which a refuted property holds."""
        from symloss.algebra.bridge import condition

        return None if self.region is None else condition(self.region.finding["holds_iff"])

    @property
    def lemmas(self) -> tuple[str, ...]:
        """The textbook theorems that the proof rests on."""
        theorems = [theorem for theorem in (self.theorem, self.region) if theorem is not None]
        return tuple(lemmas_of(theorems))

    def to_dict(self) -> dict[str, Any]:
        """The verdict as it appears in JSON output."""
        point = None if self.theorem is None else self.theorem.finding.get("counterexample")
        general = self.theorem if point is None else self.region  # about the whole range
        return {
            "verdict": self.verdict,
            "holds_iff": None if self.region is None else self.region.finding["holds_iff"],
            "counterexample": None if point is None else dict(point),
            "undefined": self.undefined,
            "example": None if general is None else general.example,
            "reason": self.reason,
            "evidence": self.evidence,
            "lemmas": list(self.lemmas),
        }

    def __bool__(self) -> bool:
        if self.theorem is None:
            raise Undecided(f"the verdict is {self}, which is neither true nor false")
        return self.verdict == "proved"

    def __str__(self) -> str:
        record = self.to_dict()
        text = self.verdict.replace("_", " ")
        if record["counterexample"]:
            text += f" at {assignment(record['counterexample'])}"
        if record["undefined"]:
            text += f"; the claim is undefined, since {record['undefined']} has no value"
        if record["holds_iff"]:
            text += f"; holds iff {record['holds_iff']}"
        return f"{text} ({self.reason})" if self.reason else text

    def __repr__(self) -> str:
        return f"<{self}>"


@dataclass(frozen=True)
class CrossCheck:
    """Whether a numerical minimisation agrees with the theorems, and to how many digits."""

    status: Literal["agrees", "inconclusive"]
    digits: int
    reason: str | None = None
