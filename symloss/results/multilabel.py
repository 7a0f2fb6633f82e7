"""The result of ``analyze`` for a multi-label loss: one label's, with optima for whole rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from symloss.kernel.errors import InputError
from symloss.kernel.findings import OptimumAt
from symloss.losses.text import as_text
from symloss.numeric.evaluation import DIGITS
from symloss.results.base import found_in
from symloss.results.binary import Analysis, posterior_text
from symloss.results.verdict import symbolic
from symloss.search.study import Outcome

Row = tuple[str, ...]  # each label's own probability


def row_of(at: Any, count: int | str | None) -> Row | None:
    """The probabilities in ``"0.6,0.3"`` or in a list. None if it is one number, for any label.

    >>> row_of("0.6, 0.3", 2), row_of(0.6, 2)
    (('0.6', '0.3'), None)
    """
    at = at.tolist() if hasattr(at, "tolist") else at
    if isinstance(at, str) and "," in at:
        at = at.strip("[]() ").split(",")
    if not isinstance(at, list | tuple):
        return None
    if count not in ("any", len(at)):
        raise InputError(
            f"--at takes one probability for each of the {count} labels, not {len(at)}"
        )
    return tuple(posterior_text(as_text(p).strip()) for p in at)


@dataclass(frozen=True, repr=False, eq=False)
class MultilabelAnalysis(Analysis):
    """Its verdicts and formulas hold for each label, with p that label's own probability.

    >>> from symloss import analyze
    >>> result = analyze("weighted-cross-entropy", "w=[1, 3]", classes=2, multilabel=True)
    >>> result.optimum_at([0.25, 0.25])
    (1/4, 1/2)
    """

    _kind = "multilabel"
    _rows: Mapping[str, Sequence[Outcome]] = field(default_factory=dict)  # by --at, as typed
    _certify_row: Callable[[Row, float | None], Sequence[Outcome]] | None = None

    def optimum_at(self, p: Any, *, timeout: float | None = None) -> Any:
        """The certified minimiser; for a list of probabilities, a tuple with one for each label."""
        row = row_of(p, self.problem.classes)
        if row is None or self._certify_row is None:
            return super().optimum_at(p, timeout=timeout)
        found = (found_in(outcome, OptimumAt) for outcome in self._certify_row(row, timeout))
        return tuple(None if x is None else _value(x) for x in found)

    def row_optima(self) -> dict[str, list[str | None]]:
        """For each row that was asked for, each label's optimum in decimals."""
        return {
            typed: [self._decimals({typed: outcome})[typed] for outcome in outcomes]
            for typed, outcomes in self._rows.items()
        }

    def _optima(self) -> dict[str, Any]:
        optima = super()._optima()
        return optima | {"at": optima["at"] | self.row_optima()}


def _value(found: OptimumAt) -> Any:
    value = symbolic(found.low.text)
    return value if found.is_exact else value.evalf(DIGITS)
