"""Proposals for a loss with a long list, such as a weight for each of a thousand classes.

Nothing here evaluates the loss class by class.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import permutations

from flint import fmpq

from symloss.kernel.classes.lists import extremes, with_free_vectors
from symloss.kernel.classes.model import Classes, entries_in, entry, rewrite
from symloss.kernel.context import context
from symloss.kernel.terms import Term, num, substitute
from symloss.search.classes import structure

MANY = 8  # distinct entries of a list, beyond which it is studied as any vector within its bounds
_Proposal = tuple[dict[str, tuple[Term, ...]], tuple[object, ...]]  # vectors, and a move


@lru_cache(maxsize=64)
def has_long_list(loss: Term) -> bool:
    """Whether the loss has one formula, with a list in which many numbers differ."""
    lists = (part.args for part in entries_in(loss) if part.args)
    return len(Classes(loss).bodies) == 1 and any(len(set(x)) > MANY and extremes(x) for x in lists)


@lru_cache(maxsize=16)
def coarsened(term: Term) -> Term:
    """The term with each list's greatest number for class 0, and its least for all the others.

    What is proved for any vector within a list's bounds holds for this one too.
    """

    def change(node: Term) -> Term | None:
        if node.op != "entry":
            return None
        if not node.args or not extremes(node.args):
            return node
        low, high = extremes(node.args)
        return entry("", node.data[1], (high, *[low] * (len(node.args) - 1)))

    return rewrite(term, change)


def _extreme_pairs(columns: list[tuple[Term, ...]]) -> Iterator[tuple[int, int]]:
    for column in columns:
        yield from permutations(map(column.index, extremes(column)))


def two_class_witnesses(loss: Classes, name: str) -> Iterator[_Proposal]:
    """Counterexamples in which only the classes with a list's extremes take part."""
    term, columns = with_free_vectors(loss.term)
    chart = structure.chart(context(), term)
    if chart is None:
        return
    count, tilt = loss.count, chart[1]
    for first, second in _extreme_pairs(list(columns.values())):
        for lead in (fmpq(1, 100), fmpq(1, 10**8)) if name == "calibrated" else (fmpq(0),):
            p = [num(fmpq(1, 5 * (count - 2)))] * count
            p[first], p[second] = num(fmpq(2, 5) + lead), num(fmpq(2, 5) - lead)
            if name == "calibrated":
                yield {"p": tuple(p)}, ("outbid", tilt, first, second)
                continue
            tilts = [
                substitute(tilt, {k: x[i] for k, x in columns.items()}) for i in (first, second)
            ]
            for step in (fmpq(1, 100), fmpq(1, 10**8)):
                shares = list(p)
                shares[first] -= step * tilts[1] / (tilts[0] + tilts[1])
                shares[second] += step * tilts[0] / (tilts[0] + tilts[1])
                vectors = {"p": tuple(p), loss.output: tuple(loss.reporting(shares))}
                yield vectors, ("two_terms", tilt, first, second)
