"""The claim report: what each test checked, gathered by claim, as JSON, Markdown or LaTeX."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypedDict

from symloss.testing.journal import Check
from symloss.testing.typesetting import as_latex

SCHEMA = 1
_WORST_FIRST = ("failed", "skipped", "assumed", "corrected", "proved", "refuted", "unproved")
_COLUMNS = ("Claim", "Status", "Checked", "Hypotheses", "Lemmas")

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
        "status": min((entry["status"] for entry in entries), key=_WORST_FIRST.index),
        "hypotheses": list(dict.fromkeys(h for check in proved for h in check["hypotheses"])),
        "lemmas": sorted({lemma for check in checks for lemma in check["lemmas"]}),
        "tests": [entry["test"] for entry in entries],
        "checks": checks,
    }


def _rows(report: ClaimReport) -> Iterator[list[list[str]]]:
    """Each claim's cells, each of which is a list of lines."""
    for claim in report["claims"]:
        checked = [
            f"{check['outcome']}: {check['statement']}"
            for check in claim["checks"]
            if check["outcome"] != "unproved"
        ]
        cells = [[claim["id"]], [claim["status"]], checked, claim["hypotheses"], claim["lemmas"]]
        yield [[" ".join(line.split()) for line in cell] for cell in cells]


def as_json(report: ClaimReport) -> str:
    return json.dumps(report, indent=1) + "\n"


def as_markdown(report: ClaimReport) -> str:
    def text(line: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$!#@])", r"\\\1", line)

    rows = [["<br>".join(map(text, cell)) for cell in row] for row in _rows(report)]
    table = [list(_COLUMNS), ["---"] * len(_COLUMNS), *rows]
    return "".join(f"| {' | '.join(row)} |\n" for row in table)


FORMATS: dict[str, Callable[[ClaimReport], str]] = {
    ".json": as_json,
    ".md": as_markdown,
    ".tex": as_latex,
}
