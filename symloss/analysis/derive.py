"""``derive``: analyses one loss of any kind, and has its steps written out."""

from __future__ import annotations

from collections.abc import Callable

from symloss.analysis.rows import LossRow, notation_of, result_of
from symloss.render.derive.derivation import Derivation, derivation
from symloss.render.text.notation import Symbols


def derive_row(
    row: LossRow,
    symbols: Symbols,
    *,
    theory: bool,
    timeout: float | None,
    progress: Callable[[str], object],
) -> Derivation:
    notation = notation_of([row], symbols)  # so that a bad symbol is refused before the search
    return derivation(result_of(row, theory=theory, timeout=timeout, progress=progress), notation)
