"""The claim report: what each test checked, gathered by claim, as JSON, Markdown or LaTeX."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypedDict

from symloss.testing.journal import Check
from symloss.testing.outline import WORST_FIRST, by_status, outline, references, tally
from symloss.testing.typesetting import as_latex

SCHEMA = 1

ClaimReport = dict[str, Any]


class ClaimPart(TypedDict):
    """One test's part in one claim."""

    id: str
    test: str
    status: str
    checks: list[Check]


def status_of(checks: list[Check], *, corrected: bool) -> str:
    """The status that a passing test gives its claims."""
    outcomes = {check["outcome"] for check in checks}
    if "assumed" in outcomes:
        return "assumed"
    if corrected:
        return "corrected"
    return next((x for x in ("proved", "refuted") if x in outcomes), "unproved")


def gather(entries: Iterable[ClaimPart]) -> ClaimReport:
    """The report. Its order does not depend on the order in which the tests ran."""
    claims: dict[str, list[ClaimPart]] = {}
    for entry in sorted(entries, key=lambda e: (_natural(e["id"]), e["id"], e["test"])):
        claims.setdefault(entry["id"], []).append(entry)
    return {"schema": SCHEMA, "claims": [_claim(name, parts) for name, parts in claims.items()]}


def _natural(text: str) -> list[str]:
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"([0-9]+)", text)]


def _claim(name: str, entries: list[ClaimPart]) -> dict[str, Any]:
    checks = [check for entry in entries for check in entry["checks"]]
    proved = [check for check in checks if check["outcome"] == "proved"]
    return {
        "id": name,
        "status": min((entry["status"] for entry in entries), key=WORST_FIRST.index),
        "hypotheses": list(dict.fromkeys(h for check in proved for h in check["hypotheses"])),
        "lemmas": sorted({lemma for check in checks for lemma in check["lemmas"]}),
        "tests": [entry["test"] for entry in entries],
        "checks": checks,
    }


def as_json(report: ClaimReport) -> str:
    return json.dumps(report, indent=1) + "\n"


def as_markdown(report: ClaimReport) -> str:
    """The counts, a table with a short row for each claim, and then a section for each."""
    statuses = by_status(report)
    counts = ", ".join(f"{len(ids)} {status}" for status, ids in statuses.items())
    blocks = [f"Claims: {counts or 'none'}."]
    for status in ("failed", "skipped", "assumed", "unproved"):
        if status in statuses:
            blocks.append(f"**{status.capitalize()}:** {', '.join(map(_text, statuses[status]))}")
    rows = [f"| {_text(x['id'])} | {x['status']} | {tally(x)} |" for x in report["claims"]]
    blocks.append("\n".join(["| Claim | Status | Checks |", "| --- | --- | --- |", *rows]))
    blocks += (block for claim in report["claims"] for block in _section(claim) if block)
    return "\n\n".join(blocks) + "\n"


def _section(claim: dict[str, Any]) -> Iterator[str]:
    lines, hypotheses = outline(claim)
    yield f"### {_text(claim['id'])}: {claim['status']}"
    items = []
    for line in lines:
        given = f", given {', '.join(references(line.given, ' to '))}" if line.given else ""
        point = f", at {_text(', '.join(line.at))}" if line.at else ""
        items.append(f"- *{line.verdict.capitalize()}:* {_text(line.statement)}{given}{point}")
    yield "\n".join(items)
    yield "<br>\n".join(f"({n}) {_text(text)}" for n, text in enumerate(hypotheses, 1))
    if claim["lemmas"]:
        yield f"Lemmas: {_text('; '.join(claim['lemmas']))}."


def _text(line: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$!#@])", r"\\\1", " ".join(line.split()))


FORMATS: dict[str, Callable[[ClaimReport], str]] = {
    ".json": as_json,
    ".md": as_markdown,
    ".tex": as_latex,
}
