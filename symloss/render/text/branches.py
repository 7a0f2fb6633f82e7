"""Turns nested ``where`` into the rows of a definition by cases, and conditions into chains."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import inf

from symloss.formulas.paths import opposite
from symloss.kernel import signs
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import (
    NEG,
    NONZERO,
    POS,
    RELATIONS,
    Term,
    all_of,
    compare,
)

SYMBOLS = {allowed: symbol for symbol, allowed in RELATIONS.items()} | {RELATIONS["=="]: "="}
Chain = Sequence[Term | str]  # terms, with a relation between each two


def rows(term: Term) -> list[tuple[Term, Term | None]]:
    """Each value with the whole condition for it. The last may have None, for "otherwise"."""
    if term.op == "cases":  # for display only: values and conditions by turns
        return list(zip(term.args[::2], term.args[1::2], strict=True))
    found = [(value, all_of(*_tightest(path))) for value, path in _leaves(term, [])]
    bounds = [[_bound(part) for part in conjuncts(condition)] for _, condition in found]
    if len({b and b[0] for row in bounds for b in row}) > 1 or bounds[0][0] is None:
        return [*found[:-1], (found[-1][0], None)]
    starts = [max((b[2] for b in row if b and not b[1] & NEG), default=-inf) for row in bounds]
    return [found[index] for index in sorted(range(len(found)), key=starts.__getitem__)]


def _leaves(term: Term, path: list[Term]) -> Iterator[tuple[Term, list[Term]]]:
    if term.op != "where":
        yield term, path
        return
    test, then, otherwise = term.args
    yield from _leaves(then, [*path, *conjuncts(test)])
    yield from _leaves(otherwise, [*path, opposite(test)])


def _facing(condition: Term) -> Term:
    """A comparison with its number, if it has one, on the right."""
    if condition.op == "compare" and not condition.args[0].names and condition.args[1].names:
        return compare(condition.args[1], signs.flip(condition.data), condition.args[0])
    return condition


def _bound(condition: Term) -> tuple[Term, int, float] | None:
    condition = _facing(condition)
    if condition.op != "compare" or condition.args[1].op != "num" or condition.data == NONZERO:
        return None
    return condition.args[0], condition.data, float(condition.args[1].data)


def _tightest(conditions: Sequence[Term]) -> list[Term]:
    """Without the bounds that another one implies."""

    def implies(strong: Term, weak: Term) -> bool:
        a, b = _bound(strong), _bound(weak)
        if a is None or b is None or a[0] is not b[0] or strong is weak:
            return False
        _, strong_signs, strong_limit = a
        _, weak_signs, weak_limit = b
        if _facing(strong).args[1] is _facing(weak).args[1]:
            return signs.within(strong_signs, weak_signs)
        if strong_limit == weak_limit:
            return False
        side = POS if strong_limit > weak_limit else NEG
        return bool(weak_signs & side) and not strong_signs & signs.flip(side)

    distinct = list(dict.fromkeys(map(_facing, conditions)))
    return [weak for weak in distinct if not any(implies(strong, weak) for strong in distinct)]


def chains(condition: Term) -> list[Chain | Term]:
    """The parts of a conjunction, with two bounds on one thing joined, as in 0 < a <= 1."""
    parts: list[Chain | Term] = []
    pending = _tightest(conjuncts(condition))
    while pending:
        part = pending.pop(0)
        if part.op != "compare" or part.data not in SYMBOLS:
            parts.append(part)
            continue
        subject, ways = part.args[0], {part.data & NONZERO: part}
        for other in pending:
            if other.op == "compare" and other.args[0] is subject:
                ways.setdefault(other.data & NONZERO, other)
        if part.data & NONZERO in (POS, NEG) and ways.keys() >= {POS, NEG}:
            low, high = ways[POS], ways[NEG]
            pending.remove(high if part is low else low)
            lower: Chain = [low.args[1], SYMBOLS[signs.flip(low.data)]]
            parts.append([*lower, subject, SYMBOLS[high.data], high.args[1]])
        else:
            parts.append([subject, SYMBOLS[part.data], part.args[1]])
    return parts
