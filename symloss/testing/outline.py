"""What the claim report says in any format: a summary, and each claim with its hypotheses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

WORST_FIRST = ("failed", "skipped", "assumed", "corrected", "proved", "refuted", "unproved")


class Line(NamedTuple):
    """One check. If it ``is_formula``, the statement is a claim in the formula language."""

    verdict: str
    statement: str
    is_formula: bool
    given: list[int]  # the numbers of its hypotheses
    at: list[str]


def by_status(report: Mapping[str, Any]) -> dict[str, list[str]]:
    """The ids of the claims, with those that need attention first."""
    ids = {x: [c["id"] for c in report["claims"] if c["status"] == x] for x in WORST_FIRST}
    return {status: names for status, names in ids.items() if names}


def tally(claim: Mapping[str, Any]) -> str:
    """How many of a claim's checks had each outcome.

    >>> tally({"checks": [{"outcome": x} for x in ("refuted", "proved", "proved")]})
    '1 refuted, 2 proved'
    """
    counts = Counter(check["outcome"] for check in claim["checks"])
    return ", ".join(f"{n} {outcome}" for outcome, n in counts.items() if outcome != "unproved")


def outline(claim: Mapping[str, Any]) -> tuple[list[Line], list[str]]:
    """The checks, and the hypotheses and definitions that they refer to, counting from 1."""
    numbers: dict[str, int] = {}
    lines = []
    for check in claim["checks"]:
        if check["outcome"] == "unproved":
            continue
        if (parts := check.get("parts")) is None:
            lines.append(Line(check["outcome"], check["statement"], False, [], []))
            continue
        used = sorted({numbers.setdefault(text, len(numbers) + 1) for text in parts["given"]})
        lines.append(Line(parts["verdict"], parts["claim"], True, used, parts["at"]))
    return lines, list(numbers)


def references(numbers: list[int], dash: str) -> Iterator[str]:
    """With a run of three or more as a range.

    >>> list(references([1, 2, 3, 5, 6], "--"))
    ['(1)--(3)', '(5)', '(6)']
    """
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [f"({number})" for _, number in pairs]
        yield from run if len(run) < 3 else [f"{run[0]}{dash}{run[-1]}"]
