"""Verdicts. They hold text in the formula language, and give SymPy expressions on demand."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from symloss.kernel.certificate import Theorem
from symloss.kernel.findings import Fails, HoldsIff, Written, texts_of
from symloss.kernel.roots import root_in
from symloss.kernel.text.source import Source
from symloss.losses.display import Displayed
from symloss.losses.text import Formula, in_own_symbols, values_as_text
from symloss.results.base import found_in, lemmas_of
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


def _value(name: str, text: str) -> Any:
    """A value in an example or a counterexample. A draw becomes a SymPy function of its options."""
    import sympy

    from symloss.algebra.bridge import to_sympy
    from symloss.kernel.theory.witness import options_of

    if "draw" in text and (options := options_of(Source(text))):
        return sympy.Function("draw")(*map(to_sympy, options))
    if "root_of" in text and (root := root_in(name, text)):
        return _root_in_sympy(*map(to_sympy, root[1:]))
    return symbolic(text)


def _root_in_sympy(formula: Any, low: Any, high: Any) -> Any:
    """SymPy's own exact root if the formula is a polynomial, or else a function as written."""
    import sympy

    polynomial = formula.as_poly(*formula.free_symbols)
    if polynomial is not None and (polynomial.domain.is_ZZ or polynomial.domain.is_QQ):
        between = [root for root in polynomial.real_roots() if low < root < high]
        if len(set(between)) == 1:
            return between[0]
    return sympy.Function("root_of")(formula, low, high)


def _in_sympy(point: Mapping[str, str] | None) -> dict[str, Any] | None:
    return None if point is None else {name: _value(name, text) for name, text in point.items()}


def assignment(point: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in point.items())


@dataclass(frozen=True, repr=False)
class Verdict(Displayed):
    """Proved or refuted by a theorem of the kernel, or else unknown for a reason.

    It is true when proved and false when refuted. ``bool()`` of any other raises ``Undecided``.
    ``evidence`` describes floating-point samples, and proves nothing. ``remaining`` says what was
    left to show when the search gave up.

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
    remaining: tuple[str, ...] = field(default=(), compare=False)  # where the search got stuck
    used_at: Mapping[str, str] = field(default_factory=dict, compare=False)
    symbols: Mapping[str, Any] = field(default_factory=dict, compare=False)  # the user's own

    def at(self, **values: Formula) -> Verdict:
        """This claim as a lemma, to be used at these values of its names.

        >>> from symloss import prove
        >>> tangent = prove("log(x) <= x - 1", "x > 0")
        >>> prove("log(a*b) < a*b", ["a > 0", "b > 0"], using=tangent.at(x="a*b"))
        <proved>
        """
        return replace(self, used_at=values_as_text(values))

    @property
    def verdict(self) -> Status:
        if self.theorem is None:
            return "unknown" if self.applicable else "not_applicable"
        return "refuted" if isinstance(self.theorem.found, Fails) else "proved"

    @property
    def counterexample(self) -> dict[str, sympy.Expr] | None:
        """The exact values at which it fails."""
        return _in_sympy(self.failing_values())

    @property
    def example(self) -> dict[str, sympy.Expr] | None:
        """Exact values that meet the range or the hypotheses, so that the proof is not vacuous."""
        return _in_sympy(self._example())

    def failing_values(self) -> dict[str, str] | None:
        """The counterexample as it is written, which needs no SymPy."""
        failure = found_in(self.theorem, Fails)
        return None if failure is None else texts_of(failure.counterexample)

    def _example(self) -> dict[str, str] | None:
        about_the_range = self.region if found_in(self.theorem, Fails) else self.theorem
        return None if about_the_range is None else about_the_range.example

    @property
    def undefined(self) -> str | None:
        """The part of a claim that has no value at the counterexample, if that is why it fails."""
        return None if self.theorem is None else undefined_part(self.theorem)

    @property
    def holds_iff(self) -> sympy.Basic | None:
        """The exact condition on the parameters under which a refuted property holds."""
        from symloss.algebra.bridge import to_sympy

        region = condition_of(self)
        return None if region is None else in_own_symbols(to_sympy(region.condition), self.symbols)

    @property
    def lemmas(self) -> tuple[str, ...]:
        """The textbook theorems that the proof rests on."""
        theorems = [theorem for theorem in (self.theorem, self.region) if theorem is not None]
        return tuple(lemmas_of(theorems))

    def to_dict(self) -> dict[str, Any]:
        """The verdict as it appears in JSON output."""
        region = condition_of(self)
        return {
            "verdict": self.verdict,
            "holds_iff": None if region is None else region.text,
            "counterexample": self.failing_values(),
            "undefined": self.undefined,
            "example": self._example(),
            "reason": self.reason,
            "evidence": self.evidence,
            **({"remaining": list(self.remaining)} if self.remaining else {}),
            "lemmas": list(self.lemmas),
        }

    def __bool__(self) -> bool:
        if self.theorem is None:
            raise Undecided(f"the verdict is {self}, which is neither true nor false")
        return self.verdict == "proved"

    def __str__(self) -> str:
        text = self.verdict.replace("_", " ")
        if point := self.failing_values():
            text += f" at {assignment(point)}"
        if part := self.undefined:
            text += f"; the claim is undefined, since {part} has no value"
        if region := condition_of(self):
            text += f"; holds iff {region}"
        return f"{text} ({self.reason})" if self.reason else text

    def __repr__(self) -> str:
        return f"<{self}>"


def condition_of(verdict: Verdict) -> Written | None:
    """The exact condition under which a refuted property holds, if one was proved."""
    found = found_in(verdict.region, HoldsIff)
    return None if found is None else found.region


@dataclass(frozen=True)
class CrossCheck:
    """Whether a numerical minimisation agrees with the theorems, and to how many digits."""

    status: Literal["agrees", "inconclusive"]
    digits: int
    reason: str | None = None
