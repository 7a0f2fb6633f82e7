"""The findings about a binary loss that go beyond one verdict or one optimum.

Each is said of every posterior p in range, and of all the parameters in theirs. Their claims are in
``theory.py``.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from symloss.kernel.findings import (
    Bounds,
    Finding,
    PosteriorMap,
    Stored,
    Written,
    common_finding,
    no_finding,
)
from symloss.kernel.proofs import require


@dataclass(frozen=True)
class Interval:
    """The outputs from ``low`` to ``high``, which may be ``-oo`` and ``oo``.

    ``brackets`` says which ends belong to it. Only a jump of the loss leaves one out.

    >>> str(Interval(Written("0"), Written("oo"), "(]")), str(Interval(Written("p"), Written("p")))
    ('(0, oo]', 'p')
    """

    low: Written
    high: Written
    brackets: str = "[]"

    def __post_init__(self) -> None:
        require(self.brackets in ("[]", "[)", "(]", "()"), "an interval is malformed")

    @property
    def is_point(self) -> bool:
        return self.low == self.high and self.brackets == "[]"

    def __str__(self) -> str:
        if self.is_point:
            return self.low.text
        return f"{self.brackets[0]}{self.low}, {self.high}{self.brackets[1]}"


@dataclass(frozen=True)
class Case:
    """``when`` a condition on p and the parameters holds, the minimisers are just these intervals.

    They are in increasing order, with gaps between them. With none, the risk has no minimiser.
    """

    when: Written
    intervals: tuple[Interval, ...]

    @property
    def is_unique(self) -> bool:
        return len(self.intervals) == 1 and self.intervals[0].is_point

    @property
    def is_interval(self) -> bool:
        """Whether every output between two minimisers is one too."""
        return len(self.intervals) <= 1

    @property
    def moves_with_p(self) -> bool:
        return any("p" in end.term.names for x in self.intervals for end in (x.low, x.high))

    def __str__(self) -> str:
        return f"{' and '.join(map(str, self.intervals)) or 'none'} if {self.when}"


@dataclass(frozen=True)
class Minimisers(Finding):
    """Every global minimiser, in cases that cover the range."""

    cases: tuple[Case, ...]

    @property
    def hides_the_posterior(self) -> bool:
        """Whether it follows that no map takes the minimisers back to p, on any interval of p.

        If no case moves with p, there are finitely many sets of minimisers at each setting of the
        parameters. So any interval holds two posteriors with the same set.
        """
        return not any(case.moves_with_p for case in self.cases)

    def stored(self) -> dict[str, Any]:
        rows = [
            [case.when.text, [[x.low.text, x.high.text, x.brackets] for x in case.intervals]]
            for case in self.cases
        ]
        return {"minimisers": rows}


@dataclass(frozen=True)
class PartialPosteriorMap(Finding):
    """A posterior map for just those parameters that meet the condition ``when``."""

    when: Written
    map: PosteriorMap

    def stored(self) -> dict[str, Any]:
        return self.map.stored() | {"when": self.when.text}


@dataclass(frozen=True)
class HoldsOn(Finding):
    """The property holds ``on`` an open interval: of outputs for convexity, else of posteriors."""

    name: str
    on: Bounds

    def stored(self) -> dict[str, Any]:
        return {"property": self.name, "holds_on": [bound.text for bound in self.on]}


@dataclass(frozen=True)
class MinimalRisk(Finding):
    """H(p), the infimum of the risk. A branch of the formula may be ``-oo``."""

    formula: Written

    def stored(self) -> dict[str, Any]:
        return {"minimal_risk": self.formula.text}


@dataclass(frozen=True)
class MinimalRiskByOutput(Finding):
    """H as a formula in the minimiser, for the posteriors in an open interval."""

    formula: Written
    on: Bounds

    def stored(self) -> dict[str, Any]:
        return {"minimal_risk_by_output": self.formula.text, "on": [x.text for x in self.on]}


@dataclass(frozen=True)
class Chord:
    """``when`` the parameters meet a condition, psi is the chord of W - H from 0 to 1.

    W - H is then at most ``slack``*(1 - regret) above it.
    """

    when: Written
    slack: Written


@dataclass(frozen=True)
class RegretBound(Finding):
    """psi, the largest convex function of ``regret`` = |2p - 1| that is at most W(p) - H(p).

    ``wrong`` is W, the infimum of the risk over the outputs at the centre or on its wrong side.
    ``chord`` is given if W - H is not always convex. Two facts spare most losses the hard
    parts of the proof: that the loss is ``symmetric``, and that it is ``centred``, which means that
    W is the risk at the centre.
    """

    formula: Written
    minimal_risk: Written
    wrong: Written
    chord: Chord | None = None
    symmetric: bool = False
    centred: bool = False

    def stored(self) -> dict[str, Any]:
        risks = [self.minimal_risk.text, self.wrong.text]
        stored: dict[str, Any] = {"regret_bound": self.formula.text, "risks": risks}
        if self.chord is not None:
            stored["chord"] = [self.chord.when.text, self.chord.slack.text]
        return stored | {"symmetric": self.symmetric, "centred": self.centred}


@dataclass(frozen=True)
class RegretAtLeast(Finding):
    """A convex function of ``regret`` that is at most psi, by comparing W with one ``output``."""

    formula: Written
    output: Written
    wrong: Written

    def stored(self) -> dict[str, Any]:
        return {"regret_at_least": self.formula.text, "by": [self.output.text, self.wrong.text]}


@dataclass(frozen=True)
class Weight(Finding):
    """w = -H'', away from finitely many posteriors, where it is a one-sided limit of that.

    A loss given by its slopes has no ``minimal_risk``, and has to be proper.
    """

    formula: Written
    minimal_risk: Written | None

    def stored(self) -> dict[str, Any]:
        risk = None if self.minimal_risk is None else self.minimal_risk.text
        return {"weight": self.formula.text, "of": risk}


@dataclass(frozen=True)
class StronglyProper(Finding):
    """The infimum of the weight over 0 < p < 1."""

    formula: Written
    weight: Weight

    def stored(self) -> dict[str, Any]:
        return {"strongly_proper": self.formula.text} | self.weight.stored()


def _case(row: Any) -> Case:
    match row:
        case [when, list(intervals)]:
            return Case(Written(when), tuple(map(_interval, intervals)))
    raise no_finding()


def _interval(row: Any) -> Interval:
    match row:
        case [low, high, str(brackets)]:
            return Interval(Written(low), Written(high), brackets)
    raise no_finding()


def _chord(row: Any) -> Chord | None:
    match row:
        case [when, slack]:
            return Chord(Written(when), Written(slack))
    return None


def binary_finding(stored: Stored) -> Finding:
    """The finding that has these keys. ``Statement.read_finding`` refuses any other key."""
    match stored:
        case {"minimisers": list(rows)}:
            return Minimisers(tuple(map(_case, rows)))
        case {"posterior": formula, "on": [low, high], "when": when}:
            back = PosteriorMap(Written(formula), (Written(low), Written(high)))
            return PartialPosteriorMap(Written(when), back)
        case {"property": str(name), "holds_on": [low, high]}:
            return HoldsOn(name, (Written(low), Written(high)))
        case {"minimal_risk": formula}:
            return MinimalRisk(Written(formula))
        case {"minimal_risk_by_output": formula, "on": [low, high]}:
            return MinimalRiskByOutput(Written(formula), (Written(low), Written(high)))
        case {
            "regret_bound": formula,
            "risks": [least, wrong],
            "symmetric": bool(symmetric),
            "centred": bool(centred),
        }:
            formulas = Written(formula), Written(least), Written(wrong)
            return RegretBound(*formulas, _chord(stored.get("chord")), symmetric, centred)
        case {"regret_at_least": formula, "by": [output, wrong]}:
            return RegretAtLeast(Written(formula), Written(output), Written(wrong))
        case {"weight": formula, "of": risk}:
            weight = Weight(Written(formula), None if risk is None else Written(risk))
            if "strongly_proper" in stored:
                return StronglyProper(Written(stored["strongly_proper"]), weight)
            return weight
    return common_finding(stored)
