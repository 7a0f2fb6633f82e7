"""Fourier-Motzkin elimination, which finds how linear facts contradict the negation of a claim."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import inf
from typing import NamedTuple, TypeVar

from flint import fmpq

from symloss.kernel import signs
from symloss.kernel.terms import Term

CLAIM = -1  # stands for the claim's negation among the numbers of the facts
_Key = TypeVar("_Key")


class Row(NamedTuple):
    """A coefficient for each monomial. Their sum has one of ``signs``, none of which is negative.

    ``weights`` says which combination of the numbered facts the row is.
    """

    entries: dict[Term, fmpq]
    signs: int
    weights: dict[int, fmpq]

    def without(self, monomial: Term, other: Row) -> Row:
        """A positive multiple of this row, plus the multiple of the other that cancels a monomial.

        The other is an equation, or else has the monomial with the opposite sign.
        """
        if monomial not in self.entries:
            return self
        a = abs(other.entries[monomial])
        b = -a * self.entries[monomial] / other.entries[monomial]
        entries = _combined(a, self.entries, b, other.entries)
        return Row(
            {key: value for key, value in entries.items() if value != 0},
            signs.total(self.signs, other.signs),
            _combined(a, self.weights, b, other.weights),
        )


def _combined(
    a: fmpq, left: Mapping[_Key, fmpq], b: fmpq, right: Mapping[_Key, fmpq]
) -> dict[_Key, fmpq]:
    return {key: a * left.get(key, 0) + b * right.get(key, 0) for key in {**left, **right}}


def eliminated(
    rows: list[Row],
    is_unknown: Callable[[Term], bool],
    *,
    max_pairs: float = inf,
    max_rows: float = inf,
) -> list[Row]:
    """The rows' consequences that use the claim and have no unknown, unless there are too many."""
    while any(CLAIM in row.weights for row in rows):
        sides: dict[Term, tuple[list[Row], list[Row]]] = {}
        for row in rows:
            for monomial, value in row.entries.items():
                if is_unknown(monomial):
                    above, below = sides.setdefault(monomial, ([], []))
                    (below if value < 0 else above).append(row)
        if not sides:
            return [row for row in rows if CLAIM in row.weights]
        unknown = min(sides, key=lambda key: len(sides[key][0]) * len(sides[key][1]))
        above, below = sides[unknown]
        pairs = len(above) * len(below)
        if pairs > max_pairs or pairs + len(rows) > max_rows:
            break
        mixed = [a.without(unknown, b) for a in above for b in below]
        rows = [row for row in rows if unknown not in row.entries] + mixed
    return []
