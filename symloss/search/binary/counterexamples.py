"""Proposes counterexamples with numbers in them, for a loss whose parameters are all fixed."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, pairwise

from flint import arb, fmpq

from symloss.kernel.binary.shapes import Shape, at
from symloss.kernel.context import context
from symloss.kernel.terms import NEG, NIL, ONE, POS, Term, num
from symloss.search.binary.evidence import landscape
from symloss.search.binary.landscape import RiskCurve, simple_between
from symloss.search.binary.shaping import pieces, seems_convex, shaped
from symloss.search.binary.witnesses import Witnesses, exact_sign
from symloss.search.budget import Budget
from symloss.search.points.grid import Values
from symloss.search.points.numbers import LADDER, approximations, complexity, rational, sign_of

_OUTPUTS = {"q": "1/2 1/4 3/4 1/10 9/10", "z": "0 1 -1 2 -2 -5 5"}


def counterexamples(loss: Shape, name: str, budget: Budget, *, thorough: bool) -> Iterator[Values]:
    whole = shaped(context(), loss)
    if name == "symmetric":
        return _skewed(whole)
    if name == "convex":
        return _bulging(whole, budget)
    return Witnesses(context(), whole, [{}], budget, thorough=thorough).against(name)


def _simple_outputs(loss: Shape) -> list[Term]:
    return [num(fmpq(text)) for text in _OUTPUTS[loss.output].split()]


def _skewed(loss: Shape) -> Iterator[Values]:
    view = landscape(loss.term)
    marks = [*(piece.middle for piece in pieces(context(), loss)), *loss.knots[1:-1]]
    outputs = [*_simple_outputs(loss), *marks, *map(loss.mirror, marks)]
    outputs += [simple_between(a[0], b[0]) for grid in view.grids for a, b in pairwise(grid[2:-2])][
        ::3
    ]
    for x in dict.fromkeys(outputs):
        one, zero = at(loss.given(1), x), at(loss.given(0), loss.mirror(x))
        if exact_sign(one + zero if loss.slopes else one - zero) in (POS, NEG):
            yield {loss.output: x}


def _bulging(loss: Shape, budget: Budget) -> Iterator[Values]:
    view = landscape(loss.term)
    simple = sorted(_simple_outputs(loss), key=lambda x: x.data)
    triples = sorted(combinations(simple, 3), key=lambda t: sum(complexity(x.data) for x in t))
    if loss.slopes or seems_convex(context(), loss):  # at most a narrow bulge is left to find
        triples = []
    for label in (ONE, NIL):
        for a, b, c in (*triples[:12], *_around(view, label)):
            budget.spend()
            if (
                exact_sign(a - loss.low if loss.low.op != "oo" else ONE) == POS
                and exact_sign(loss.high - c if loss.high.op != "oo" else ONE) == POS
                and _bulges(view, label, a, b, c)
            ):
                yield {"y": label, "left": a, "middle": b, "right": c}


def _bulges(view: RiskCurve, label: Term, a: Term, b: Term, c: Term) -> bool:
    loss = view.loss
    if loss.slopes:
        left, right = (at(loss.given(int(label is ONE)), x) for x in (a, c))
        return exact_sign(left - right) == POS
    left, middle, right = (loss.risk(label, x) for x in (a, b, c))
    return exact_sign(middle * (c - a) - left * (c - b) - right * (b - a)) == POS


def _around(view: RiskCurve, label: Term) -> Iterator[tuple[Term, Term, Term]]:
    """Ever narrower triples, about the concave places of the pieces and about each cut."""
    loss = view.loss
    middles: list[Term] = []
    for piece, grid in enumerate(view.grids):
        concave = [
            (a[0], b[0])
            for a, b in pairwise(grid)
            if sign_of(view.at(piece, a[0], arb(label.data), 2)) == NEG
        ]
        options = [
            x
            for a, b in concave
            for x in (simple_between(a, b).data, *list(approximations(rational(a), 10))[2:4])
        ]
        options = [
            x
            for x in options
            if view.piece_of(arb(x)) == piece
            and sign_of(view.at(piece, arb(x), arb(label.data), 2)) == NEG
        ]
        middles += map(num, sorted(options, key=complexity)[:2])
    for power in (1, *LADDER[:-2]):
        step = num(fmpq(1, 10**power))
        for x in middles:
            yield x - step, x, x + step
        for x in loss.knots[1:-1]:
            yield from (
                (x - step, x, x + step),
                (x, x + step, x + 2 * step),
                (x - 2 * step, x - step, x),
            )
