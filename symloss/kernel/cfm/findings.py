"""The findings that only a figure of merit has. The margin is d, and the largest posterior p."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from symloss.kernel.findings import Finding, Stored, Written, common_finding


@dataclass(frozen=True)
class MoveFromTie(Finding):
    """As one of the equal outputs moves by t, the score changes by jump + slope*t + o(t)."""

    move: str
    jump: Written
    slope: Written

    def stored(self) -> dict[str, Any]:
        return {"move": self.move, "jump": self.jump.text, "slope": self.slope.text}


@dataclass(frozen=True)
class TieThreshold(Finding):
    """Equal outputs are optimal if p <= low, and are not if p > high."""

    low: Written
    high: Written

    def stored(self) -> dict[str, Any]:
        return {"threshold": [self.low.text, self.high.text]}


@dataclass(frozen=True)
class OnlyMargin(Finding):
    """Where ``when`` holds, exactly one margin is optimal, and it meets the condition."""

    when: Written
    condition: Written

    @property
    def margin(self) -> Written | None:
        """Its formula, if the condition is ``d == formula``."""
        text = self.condition.text
        return Written(text.removeprefix("d == ")) if text.startswith("d == ") else None

    def stored(self) -> dict[str, Any]:
        return {"when": self.when.text, "only": self.condition.text}


@dataclass(frozen=True)
class AllMargins(Finding):
    """Where ``when`` holds, the optimal margins are just those that meet the condition."""

    when: Written
    condition: Written
    such_as: Written

    def stored(self) -> dict[str, Any]:
        return {"when": self.when.text, "all": self.condition.text, "such_as": self.such_as.text}


def cfm_finding(stored: Stored) -> Finding:
    match stored:
        case {"move": str(move), "jump": jump, "slope": slope}:
            return MoveFromTie(move, Written(jump), Written(slope))
        case {"threshold": [low, high]}:
            return TieThreshold(Written(low), Written(high))
        case {"when": when, "only": condition}:
            return OnlyMargin(Written(when), Written(condition))
        case {"when": when, "all": condition, "such_as": margin}:
            return AllMargins(Written(when), Written(condition), Written(margin))
    return common_finding(stored)
