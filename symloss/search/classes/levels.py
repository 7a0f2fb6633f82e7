"""Minimises a sum of convex terms on the simplex, by finding the slope that they share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from flint import arb, fmpq

from symloss.kernel.balls import enclose
from symloss.kernel.classes.sums import Summed
from symloss.kernel.errors import Rejected
from symloss.kernel.terms import NIL, Term, num, substitute
from symloss.search.budget import Budget
from symloss.search.classes.prover import Move
from symloss.search.points.numbers import Point, precision, rational, recognise, simplest

_DIGITS, _SHOWN = 70, 40  # decimal places of the bounds on r, and of those on the outputs


class Enclosure(NamedTuple):
    """Bounds on the outputs at the minimiser, and the move that proves them."""

    lows: tuple[Term, ...]
    highs: tuple[Term, ...]
    move: Move


def _zero(function: Callable[[arb], tuple[arb, arb]], low: arb, high: arb, x: arb) -> arb:
    """Where an increasing function, given with its derivative, is zero: Newton, or else halve."""
    for _ in range(400):
        value, slope = function(x)
        if abs(value) < arb(10) ** -95:
            break
        low, high = (x, high) if value.mid() < 0 else (low, x)
        step = (value / slope).mid() if slope > 0 else high - low
        if not abs(step) > arb(10) ** -85 * abs(x):
            break
        x = (x - step if low < x - step < high else (low + high) / 2).mid()
    return x


class _Term:
    """One class's term of the risk."""

    def __init__(self, slope: Term, curvature: Term, budget: Budget) -> None:
        self.formulas, self.budget, self.x = (slope, curvature), budget, arb(1) / 3
        self.edge = arb(10) ** -100
        with precision(4000):  # a multiplied-out power of 1 - q cancels there
            self.ends = self.at(self.edge)[0], self.at(1 - self.edge.mid())[0]

    def at(self, x: arb) -> tuple[arb, arb]:
        self.budget.spend(0)
        point = Point({"q": x})
        slope, curvature = map(point.value, self.formulas)
        if slope is None or curvature is None or curvature < 0:
            raise Rejected("a class's term is not convex")
        return slope.mid(), curvature.mid()

    def share(self, level: arb) -> tuple[arb, arb]:
        """Where the slope is at the level, and how fast that place moves with it."""
        if level <= self.ends[0] or level >= self.ends[1]:
            return arb(int(level > self.ends[0])), arb(0)

        def gap(x: arb) -> tuple[arb, arb]:
            slope, curvature = self.at(x)
            return slope - level, curvature

        self.x = _zero(gap, self.edge, 1 - self.edge, self.x)
        return self.x, 1 / self.at(self.x)[1]


class Minimiser:
    """``shares`` is r at the minimiser, for a loss with no free parameter."""

    def __init__(self, loss: Summed, p: Sequence[Term], budget: Budget) -> None:
        self.loss, self.classes = loss, range(len(p))
        self.keys = list(zip(loss.terms_at(1, p), loss.terms_at(2, p), strict=True))
        counts = Counter(self.keys)
        self.terms = {key: _Term(key[0], key[1], budget) for key in counts}

        def excess(level: arb) -> tuple[arb, arb]:
            parts = [(n, *self.terms[key].share(level)) for key, n in counts.items()]
            return sum((n * x for n, x, _ in parts), arb(-1)), sum(
                (n * d for n, _, d in parts), arb(0)
            )

        even = sorted(term.at(arb(1) / len(p))[0] for term in self.terms.values())
        self.level = _zero(excess, even[0], even[-1], ((even[0] + even[-1]) / 2).mid())
        found = {key: term.share(self.level)[0] for key, term in self.terms.items()}
        self.shares = [found[key] for key in self.keys]
        if not abs(sum(self.shares, arb(-1))) < arb(10) ** -(_DIGITS + 2):
            raise Rejected("numerically, the minimiser is not unique")

    def bounds(self) -> Enclosure:
        exact = [recognise(x, 60) for x in self.shares]
        level = num(recognise(self.level) or simplest(*_around(self.level, _DIGITS + 8)))
        if all(x is not None for x in exact) and sum(x or 0 for x in exact) == 1:
            first = last = [x or fmpq(0) for x in exact]
            inner = next((i for i, x in enumerate(first) if 0 < x < 1), None)
            if inner is not None:
                level = substitute(self.keys[inner][0], {"q": num(first[inner])})
        else:
            pairs = [_within_unit(x, _DIGITS) for x in self.shares]
            first, last = [a for a, _ in pairs], [b for _, b in pairs]
        flat = (i for i in self.classes if not self.terms[self.keys[i]].at(arb(1) / 3)[1] > 0)
        loss, sides = self.loss, (tuple(map(num, first)), tuple(map(num, last)))
        move = ("slopes_cross", loss.power, loss.tilt, level, *sides, next(flat, len(first)))
        slack = sum(last) - sum(first)
        small = self._unscaled([max(x - slack, fmpq(0)) for x in first])
        large = self._unscaled([x + slack for x in last])
        least, most = sum(small, arb(0)), sum(large, arb(0))
        lows, highs = [x / most for x in small], [x / least for x in large]
        if not slack and None not in (outputs := [recognise(x) for x in lows]):
            point = tuple(num(x or 0) for x in outputs)
            return Enclosure(point, point, move)
        return Enclosure(
            tuple(num(max(_around(x, _SHOWN)[0], fmpq(0))) for x in lows),
            tuple(num(_around(x, _SHOWN)[1]) for x in highs),
            move,
        )

    def _unscaled(self, shares: list[fmpq]) -> list[arb]:
        terms = (
            substitute(self.loss.unscaled(num(x)), self.loss.row(i)) for i, x in enumerate(shares)
        )
        return [enclose(term, {}) for term in terms]

    def starving(self) -> Move | None:
        """The move that shows that a class gets nothing, if one does."""
        empty = [i for i in self.classes if self.shares[i].is_zero()]
        if not empty:
            return None
        index = max(empty, key=lambda i: rational(self.terms[self.keys[i]].ends[0]))
        ends = (NIL if x.is_zero() else num(_within_unit(x, 20)[1]) for x in self.shares)
        return "starved", self.loss.power, self.loss.tilt, index, tuple(ends)


def _around(x: arb, places: int) -> tuple[fmpq, fmpq]:
    whole = (rational(x) * 10**places).floor()
    return fmpq(whole - 1, 10**places), fmpq(whole + 2, 10**places)


def _within_unit(x: arb, places: int) -> tuple[fmpq, fmpq]:
    low, high = (rational(x),) * 2 if x.is_zero() or (x - 1).is_zero() else _around(x, places)
    return max(low, fmpq(0)), min(high, fmpq(1))
