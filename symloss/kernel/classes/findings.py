"""Findings about a loss of N classes that hold for some posteriors only."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from symloss.kernel.findings import Finding, Stored, Written, common_finding


@dataclass(frozen=True)
class ProperWithin(Finding):
    """If every entry of the posterior is strictly between two bounds, it is the only minimiser."""

    low: Written
    high: Written

    def stored(self) -> dict[str, Any]:
        return {"proper_within": [self.low.text, self.high.text]}


@dataclass(frozen=True)
class BayesAbove(Finding):
    """If a class's posterior exceeds ``share``, a minimiser exists, and at each that class wins."""

    share: Written

    def stored(self) -> dict[str, Any]:
        return {"bayes_above": self.share.text}


def class_finding(stored: Stored) -> Finding:
    match stored:
        case {"proper_within": [low, high]}:
            return ProperWithin(Written(low), Written(high))
        case {"bayes_above": share}:
            return BayesAbove(Written(share))
    return common_finding(stored)
