"""Numerical minimisers of the risk, for a shaped loss without parameters. They guide the search."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from flint import arb, fmpq

from symloss.kernel.binary.shapes import BOUND, Shape
from symloss.kernel.caching import cached_property
from symloss.kernel.calculus import derivative
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.functions import PRIMITIVES
from symloss.kernel.terms import NEG, NIL, NONZERO, ONE, POS, Term, call, num, subterms
from symloss.search.points.numbers import (
    Point,
    along,
    approximations,
    rational,
    recognise,
    root,
    sign_changes,
    sign_of,
    simplest,
    spread,
)
from symloss.search.points.roots import hopeful

_LADDER = (2, 3, 6, 13, 30, 60, 90)
_ATOMS = {"expk", *(key for key, function in PRIMITIVES.items() if not function.periodic)}


class Best(NamedTuple):
    """A minimiser, at a knot or in a piece. A ``flat`` one stands for its whole piece."""

    x: arb
    knot: int | None = None
    piece: int | None = None
    flat: bool = False


_Slopes = list[tuple[arb, int]]  # outputs, each with the sign of the slope there
_Candidate = tuple[arb | None, Best | None]  # a risk, and the output that attains it, if one does


def value_of(term: Term) -> arb | None:
    return Point({}).value(term)


def close(left: arb, right: arb) -> bool:
    """Equal as far as the working precision can tell."""
    if not (left.is_finite() and right.is_finite()):
        return bool(left == right)
    return not abs(left - right) > (abs(left) + abs(right)) * arb(10) ** -105


def simple_between(low: arb, high: arb) -> Term:
    """A simple rational well inside an interval."""
    first, last = (rational(end) if end.is_finite() else None for end in (low, high))
    margin = fmpq(0) if first is None or last is None else (last - first) / 20
    return num(
        simplest(None if first is None else first + margin, None if last is None else last - margin)
    )


def _features(*formulas: Term, line: list[fmpq]) -> Iterator[tuple[fmpq, fmpq]]:
    """The place and width of each narrow feature, where an argument turns or crosses zero fast."""
    parts = list(subterms(*formulas))
    inner = [t.data * t.args[0] if t.op == "expk" else t.args[0] for t in parts if t.op in _ATOMS]
    inner += [t.args[1] for t in parts if t.op == "div"]
    for argument in dict.fromkeys(a for a in inner if a.names):
        slope = derivative(argument, BOUND)
        for level, rate, order in ((argument, slope, 1), (slope, derivative(slope, BOUND), 2)):
            for x in sign_changes(along(level, BOUND), line[5:-5], 100)[:8]:
                at_x = Point({BOUND: x})
                size, speed = at_x.value(argument), at_x.value(rate)
                if size is None or speed is None or speed.contains(0):
                    continue
                for scale in (arb(1), abs(size)):
                    width = rational((scale / abs(speed)).mid().root(order))
                    if fmpq(1, 10**25) < width < fmpq(1, 30):
                        yield x, width


class RiskCurve:
    """The risk of one loss as a function of the output, at any posterior."""

    def __init__(self, loss: Shape) -> None:
        self.loss = loss
        self.knots = [arb.nan() if (x := value_of(knot)) is None else x for knot in loss.knots]
        self._formulas: dict[tuple[int, int], list[Term]] = {}  # by piece and order of derivative
        self._minimisers: dict[str, list[Best]] = {}

    def partials(self, piece: int, x: arb, derivatives: int) -> tuple[arb, arb] | None:
        if (piece, derivatives) not in self._formulas:
            formulas = [self.loss.formula(piece, y, derivatives) for y in (ONE, NIL)]
            self._formulas[piece, derivatives] = formulas
        one, zero = map(Point({BOUND: x}).value, self._formulas[piece, derivatives])
        return None if one is None or zero is None else (one, zero)

    def at(self, piece: int, x: arb, p: arb, derivatives: int = 0) -> arb | None:
        if derivatives == 0 and self.loss.slopes:
            return self._integrated(piece, x, p)
        pair = self.partials(piece, x, derivatives)
        return None if pair is None else p * pair[0] + (1 - p) * pair[1]

    def _line(self, piece: int) -> list[fmpq]:
        low, high = (rational(x) if x.is_finite() else None for x in self.knots[piece : piece + 2])
        return spread(low, high, 24, _LADDER)

    @cached_property
    def features(self) -> list[list[tuple[fmpq, fmpq]]]:
        """Those of each piece. A form splits an exponent, which the loss as given keeps whole."""
        loss, rows = self.loss, []
        exponentials = (t for t in subterms(loss.given(1), loss.given(0)) if t.op == "exp")
        whole = [call("exp", x) for t in exponentials if (x := hopeful(context(), t.args[0]))]
        for piece in loss.pieces:
            formulas = (loss.formula(piece, y, loss.slopes) for y in (ONE, NIL))
            rows.append(list(_features(*whole, *formulas, line=self._line(piece))))
        return rows

    @cached_property
    def grids(self) -> list[list[tuple[arb, arb, arb]]]:
        """For each piece, outputs with the slopes of the two partial losses."""
        rows = []
        for piece, features in enumerate(self.features):
            plain = self._line(piece)
            across = (x + width * k / 2 for x, width in features for k in range(-12, 13))
            extra = [x for x in across if plain[0] < x < plain[-1]]
            line = (arb(x).mid() for x in sorted({*plain, *extra}))
            rows.append([(x, *pair) for x in line if (pair := self.partials(piece, x, 1))])
        return rows

    def _integrated(self, piece: int, x: arb, p: arb) -> arb:
        """A rough risk from its slopes, measured from the middle of the first piece."""
        row = [entry for grid in self.grids for entry in grid]
        start, stop = (
            len(self.grids[0]) // 2,
            min(bisect_left([e[0] for e in row], x), len(row) - 1),
        )
        steps = pairwise(row[min(start, stop) : max(start, stop) + 1])
        total = sum(
            ((b[0] - a[0]) * (p * (a[1] + b[1]) + (1 - p) * (a[2] + b[2])) / 2 for a, b in steps),
            arb(0),
        )
        return total if stop > start else -total

    def piece_of(self, x: arb) -> int | None:
        return next((k for k, (a, b) in enumerate(pairwise(self.knots)) if a < x < b), None)

    def link_falls(self, piece: int) -> bool:
        """Whether the posterior at which an output is stationary is seen to fall somewhere."""
        links = [zero / (zero - one) for _, one, zero in self.grids[piece]]
        return any(before > after for before, after in pairwise(links))

    def slope_signs(self, piece: int, p: arb) -> _Slopes:
        rest = 1 - p
        found = [(x, sign_of(p * one + rest * zero)) for x, one, zero in self.grids[piece]]
        return [(x, sign) for x, sign in found if sign & NONZERO]

    def stationary(self, piece: int, p: arb, wanted: int = NONZERO) -> list[arb]:
        """Where the slope changes to one of the wanted signs."""
        return self._turns(piece, p, self.slope_signs(piece, p), wanted)

    def _turns(self, piece: int, p: arb, slopes: _Slopes, wanted: int) -> list[arb]:
        changes = pairwise(slopes)
        return [
            root(lambda x: self.at(piece, x, p, 1), a, b)
            for (a, before), (b, after) in changes
            if before != after and after & wanted
        ]

    def _exact(self, p: arb, knot: int, side: int) -> arb | None:
        """The risk at a cut (side 0), or its limit on one side of a knot."""
        if self.loss.slopes:
            return self._integrated(0, self.knots[knot], p)
        try:
            pair = [self._partial(label, knot, side) for label in (ONE, NIL)]
            total = p * pair[0] + (1 - p) * pair[1]
            if total.is_nan():
                return value_of(self.loss.limit(context(), knot, side, num(rational(p))))
        except Rejected:
            grid = self.grids[self.loss.beside(knot, side or 1)]
            return (
                self.at(self.loss.beside(knot, side or 1), grid[0 if side >= 0 else -1][0], p)
                if grid
                else None
            )
        return total

    def _partial(self, label: Term, knot: int, side: int) -> arb:
        if side:
            term = self.loss.limit(context(), knot, side, label)
        else:
            term = context().normal(self.loss.risk(label, self.loss.knots[knot]))
        return arb.nan() if (value := value_of(term)) is None else value

    def minimisers(self, p: arb) -> list[Best]:
        """In increasing order. Empty if the least risk seems not to be attained."""
        key = p.mid().str(80, radius=False)
        if key not in self._minimisers:
            self._minimisers[key] = self._search(p)
        return self._minimisers[key]

    def close_to_best(self, p: arb) -> fmpq | None:
        """A simple output near a minimiser, whose risk is well below that of any other valley."""
        best = next((b for b in self.minimisers(p) if b.piece is not None), None)
        if best is None or best.piece is None or (least := self.at(best.piece, best.x, p)) is None:
            return None
        others = [value for value, _ in self._candidates(p) if not close(value, least)]
        for x in islice(approximations(rational(best.x)), 1, None):
            value = self.at(best.piece, arb(x), p) if self.piece_of(arb(x)) == best.piece else None
            if value is not None and all(4 * (value - least) < v - least for v in others):
                return x
        return None

    def shoulders(self, piece: int, p: arb) -> Iterator[Term]:
        """Outputs on each side of a minimiser, well short of the next turn or knot."""
        marks = [self.knots[piece], *self.stationary(piece, p), self.knots[piece + 1]]
        for best in self.minimisers(p):
            below, above = ([x for x in marks if side * (x - best.x) > 1e-60] for side in (-1, 1))
            if not best.x.is_finite():
                continue
            for x in (*below[-1:], *above[:1]):
                reach = x - best.x if x.is_finite() else arb(3 if x > 0 else -3)
                yield simple_between(*sorted((best.x + reach * k / 3).mid() for k in (1, 2)))

    def _search(self, p: arb) -> list[Best]:
        known = self._candidates(p)
        least = min((value for value, _ in known), key=lambda value: value.mid(), default=arb(0))
        return [best for value, best in known if best is not None and close(value, least)]

    def _candidates(self, p: arb) -> list[tuple[arb, Best | None]]:
        """The local minima, and with None the limits that are not attained."""
        found: list[_Candidate] = []
        last = len(self.knots) - 1
        rows = [self.slope_signs(piece, p) for piece in self.loss.pieces]
        for knot in range(last + 1):
            falls = {}  # whether the risk falls away from the knot, on each side that it has
            if knot < last:
                falls[1] = bool(rows[knot]) and rows[knot][0][1] == NEG
            if knot > 0:
                falls[-1] = bool(rows[knot - 1]) and rows[knot - 1][-1][1] == POS
            if 0 < knot < last:
                found += self._at_cut(p, knot, falls)
            else:
                (side,) = falls
                if not falls[side]:
                    found.append(self._end(p, knot, side))
            if knot < last:
                found += self._in_piece(p, knot, rows[knot])
        return [(value, best) for value, best in found if value is not None and not value.is_nan()]

    def _at_cut(self, p: arb, knot: int, falls: dict[int, bool]) -> Iterator[_Candidate]:
        """The cut, unless the risk falls from it without a jump, and each limit that is missed."""
        value = self._exact(p, knot, 0)
        limits = {side: self._exact(p, knot, side) for side in falls}
        joined = {
            side: value is not None and limit is not None and close(limit, value)
            for side, limit in limits.items()
        }
        if not any(falls[side] and joined[side] for side in falls):
            yield value, Best(self.knots[knot], knot)
        for side, limit in limits.items():
            if not falls[side] and not joined[side]:
                yield limit, None

    def _in_piece(self, p: arb, piece: int, slopes: _Slopes) -> Iterator[_Candidate]:
        """The local minima inside a piece, or the middle of one that is flat."""
        grid = self.grids[piece]
        if slopes:
            for x in self._turns(piece, p, slopes, POS):
                yield self.at(piece, x, p), Best(x, piece=piece)
        elif grid:
            middle = grid[len(grid) // 2][0]
            yield self.at(piece, middle, p), Best(middle, piece=piece, flat=True)

    def _end(self, p: arb, knot: int, side: int) -> tuple[arb | None, Best]:
        """An end that the grid slopes down to, or a minimiser beyond the grid."""
        piece, end = self.loss.beside(knot, side), self.knots[knot]
        try:
            beyond = self.loss.falls(context(), knot, side, num(recognise(p) or rational(p)))
        except Rejected:
            beyond = False
        if not beyond or not self.grids[piece]:
            return self._exact(p, knot, side), Best(end, knot)
        x = self.grids[piece][0 if side == 1 else -1][0]
        if side == 1 and end.is_zero():
            for _ in range(12):
                x, outer = (x * arb(10) ** -80).mid(), x
                if sign_of(self.at(piece, x, p, 1)) == NEG:
                    x = root(lambda v: self.at(piece, v, p, 1), x, outer)
                    break
        return self.at(piece, x, p), Best(x, None, piece)
