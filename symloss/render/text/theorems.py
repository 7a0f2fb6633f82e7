"""A theorem in parts, each of which can be typeset: what it says, and what it supposes."""

from __future__ import annotations

from typing import Any, TypedDict

from symloss.kernel.certificate import Theorem
from symloss.kernel.findings import Fails


class Parts(TypedDict):
    """``given`` holds definitions and hypotheses, and ``at`` the values of a counterexample."""

    verdict: str
    claim: str
    given: list[str]
    at: list[str]


def parts_of(theorem: Theorem) -> Parts | None:
    """None unless it is a verdict on a formula, with or without unknown functions."""
    spec: Any = theorem.statement.spec
    if spec.keys().isdisjoint({"claim", "theorem"}):
        return None
    chained = (
        f"each part of {name} has a derivative where the whole is given one"
        for name in getattr(theorem.statement, "chained", ())
    )
    definitions = (text for text in spec.get("functions") or () if "=" in text)
    point = theorem.found.counterexample if isinstance(theorem.found, Fails) else {}
    return {
        "verdict": theorem.describe().partition(":")[0],
        "claim": spec.get("claim") or spec["theorem"],
        "given": [*definitions, *(spec.get("where") or ()), *chained],
        "at": [f"{name} = {value}" for name, value in point.items()],
    }
