"""Branch and bound: finds the cuts for the kernel's interval rule."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

from flint import fmpq

from symloss.kernel import signs
from symloss.kernel.proofs import Goal
from symloss.kernel.rules import TextBox, enclosed_signs, halves
from symloss.kernel.terms import ANY, NONZERO, POS, Term, compare, var
from symloss.search.budget import Budget
from symloss.search.points.numbers import Point, rational, simplest
from symloss.search.signs.bounds import known_bounds

MAX_HALVINGS = 150  # of one variable


class Bisection(NamedTuple):
    """The rule's arguments, or the box at which the search gave up."""

    args: tuple[int, int, tuple[int, ...]] | None = None
    stuck: dict[str, tuple[fmpq, fmpq]] | None = None


def bisect(goal: Goal, limit: int, budget: Budget) -> Bisection:
    term, names = goal.claim.args[0] - goal.claim.args[1], sorted(goal.claim.names)
    spans = [goal.context.span(var(name)) for name in names]
    ends = [(s.low, s.high) for s in spans if s.low is not None and s.high is not None]
    allowed = goal.claim.data & NONZERO
    if len(ends) < len(names) or len(names) > 4:
        return Bisection()

    def is_clear(values: tuple[fmpq, ...]) -> bool:
        return bool(Point(dict(zip(names, values, strict=True))).sign(term) & allowed)

    if not all(map(is_clear, product(*ends))):
        return Bisection()
    order, bits = (
        (6 if len(names) == 1 else 2),
        128 + 2 * max((e.height_bits() for pair in ends for e in pair), default=0),
    )
    bits = min(bits, 4096)
    cuts: list[int] = []
    pending: list[tuple[TextBox, int]] = [(tuple((str(a), str(b)) for a, b in ends), 0)]
    while pending:
        budget.spend(len(cuts) % 2)
        box, depth = pending.pop()
        found = enclosed_signs(term, box, order, bits)
        if found != ANY and signs.within(found, goal.claim.data):
            cuts.append(-1)
            continue
        sides = [(fmpq(a), fmpq(b)) for a, b in box]
        hopeless = not names or not is_clear(tuple((a + b) / 2 for a, b in sides))
        if hopeless or len(cuts) > limit or depth > MAX_HALVINGS * len(names):
            return Bisection(stuck=dict(zip(names, sides, strict=True)))
        cuts.append(depth % len(names))
        pending.extend((half, depth + 1) for half in reversed(halves(box, cuts[-1])))
    return Bisection((order, bits, tuple(cuts)))


def rational_bound(goal: Goal) -> Term | None:
    """A rational bound just outside an irrational one, where that would tighten the box."""
    region, term = goal.context, goal.claim.args[0] - goal.claim.args[1]
    allowed = goal.claim.data & NONZERO
    for name in sorted(term.names):
        span = region.span(var(name))
        for bound in known_bounds(region, var(name)):
            value = None if bound.value.op == "num" else Point({}).value(bound.value)
            if bound.value.names or value is None:
                continue
            edge, known = rational(value), span.low if bound.side == 1 else span.high
            for margin in (abs(edge) / 2**40, abs(edge) / 2**200):
                outer = simplest(*sorted(edge - bound.side * margin * k / 2 for k in (1, 2)))
                if term.names > {name} or Point({name: outer}).sign(term) & allowed:
                    if known is None or bound.side * (outer - known) > 0:
                        return compare(bound.side * (var(name) - outer), POS)
                    break
    return None
