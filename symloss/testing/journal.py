"""What the assertions of one test have checked. Imports nothing of the prover."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

if TYPE_CHECKING:
    from symloss.render.text.theorems import Parts

CheckStatus = Literal["proved", "refuted", "unproved", "assumed", "failed"]


class Check(TypedDict):
    """One assertion, as plain data that can pass between pytest-xdist's processes."""

    outcome: CheckStatus
    statement: str
    hypotheses: list[str]
    lemmas: list[str]
    parts: NotRequired[Parts]
    problem: NotRequired[dict[str, Any]]


_open: list[list[Check]] = []


@contextmanager
def recording() -> Iterator[list[Check]]:
    """Collect the checks that are made inside the block."""
    _open.append([])
    try:
        yield _open[-1]
    finally:
        _open.pop()


def note(check: Check) -> None:
    if _open:
        _open[-1].append(check)
