"""Finds the minimisers for one distribution with numbers, and plans their proof."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import floor, log10
from typing import NamedTuple

from flint import arb, fmpq

from symloss.formulas.printing import plain, show
from symloss.formulas.simplify import neat
from symloss.kernel import algebra
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.regression.model import Distribution, Model
from symloss.kernel.terms import ANY, NEG, POS, ZERO, Term, between, num, substitute
from symloss.search.budget import Budget
from symloss.search.points.numbers import (
    Point,
    along,
    rational,
    recognise,
    root,
    sign_of,
    simplest,
    spread,
)
from symloss.search.points.roots import roots
from symloss.search.regression.forms import everywhere, kinks, narrowed, sides, tidy_root

DIGITS = 34  # of a bracket around a minimiser that has no formula
_LADDER = (2, 3, 5, 8, 13, 25)
_LONGEST = 120  # characters of a closed form


class Plan(NamedTuple):
    """The arguments of the rule ``minimisers_by_trends``, and what it then shows."""

    knots: tuple[Term, ...]
    trends: tuple[int, ...]
    places: tuple[int, ...]
    exact: bool


class _Knot(NamedTuple):
    """An end or a kink, with its formula; or a stationary point, which has none yet."""

    value: arb
    formula: Term | None


def _value(term: Term) -> arb:
    found = Point({}).value(term)
    if found is None:
        raise Rejected("a number could not be evaluated")
    return found


def _bound(knot: _Knot) -> fmpq | None:
    return rational(knot.value) if knot.value.is_finite() else None


def _standstills(loss: Model) -> Iterator[Term]:
    """Outputs at which every label's slope is zero, so that the risk's may be with no turn."""
    for part, form in sides(everywhere(context(), loss), loss.derivative(1)):
        for factor, exponent in algebra.factors(form)[1]:
            if exponent > 0 and factor.names == {loss.output}:
                yield from roots(part, factor, loss.output)


class Profile:
    """Where the risk falls and rises. It is ``unimodal`` if the slope's sign never falls."""

    def __init__(
        self, loss: Model, labels: Distribution, budget: Budget, *, unimodal: bool
    ) -> None:
        self.loss, self.labels, self.budget, self.unimodal = loss, labels, budget, unimodal
        self._slope_term = loss.risk(labels, loss.z, 1)
        self._slope = along(self._slope_term, loss.output)
        self.knots = [_Knot(_value(loss.low), loss.low)]
        self.trends: list[int] = []
        for low, high in pairwise(self._corners()):
            self._scan(low, high)

    def _corners(self) -> list[_Knot]:
        loss = self.loss
        low, high = (_Knot(_value(end), end) for end in (loss.low, loss.high))
        found = []
        for cut in (*kinks(context(), loss.term), *_standstills(loss)):
            for y in self.labels.labels:
                place = substitute(cut, {"y": y})
                value = Point({}).value(place)
                if value is not None and low.value < value < high.value:
                    found.append(_Knot(value, tidy_root(context(), place)))
        distinct = [low]
        for knot in sorted(found, key=lambda knot: knot.value.mid()):
            if distinct[-1].value < knot.value:
                distinct.append(knot)
        return [*distinct, high]

    def _grid(self, low: _Knot, high: _Knot) -> list[fmpq]:
        grid = spread(_bound(low), _bound(high), 2 if self.unimodal else 16, _LADDER)
        labels = sorted(rational(_value(y)) for y in self.labels.labels)
        if not self.unimodal:
            labels += [a + (b - a) * fmpq(k, 8) for a, b in pairwise(labels) for k in range(1, 8)]
            labels += [y + fmpq(k, 4) for y in labels[: len(self.labels.labels)] for k in (-1, 1)]
        return sorted({*grid, *(y for y in labels if low.value < y < high.value)})

    def _signs(self, grid: Sequence[fmpq]) -> list[tuple[fmpq, int]]:
        """The slope's signs. If they never fall, points between two that agree are left out."""

        def at(index: int) -> tuple[fmpq, int]:
            self.budget.spend(1 + len(self.labels.labels) // 8)
            return grid[index], sign_of(self._slope(arb(grid[index])))

        def inner(first: int, below: int, last: int, above: int) -> list[tuple[fmpq, int]]:
            if last - first < 2 or (self.unimodal and below == above and below in (NEG, POS)):
                return []
            middle = (first + last) // 2
            row = at(middle)
            return [*inner(first, below, middle, row[1]), row, *inner(middle, row[1], last, above)]

        start, end = at(0), at(len(grid) - 1)
        return [start, *inner(0, start[1], len(grid) - 1, end[1]), end]

    def _scan(self, low: _Knot, high: _Knot) -> None:
        if self.unimodal and self.trends[-1:] == [POS]:
            rows = [(fmpq(0), POS)]
        else:
            rows = [row for row in self._signs(self._grid(low, high)) if row[1] in (NEG, POS)]
        for (a, before), (b, after) in pairwise(rows):
            if before != after:
                self.trends.append(before)
                self.knots.append(_Knot(root(self._slope, arb(a).mid(), arb(b).mid()), None))
        self.trends.append(rows[-1][1] if rows else ZERO)
        self.knots.append(high)

    def valleys(self) -> list[tuple[int, int]]:
        """The first and the last knot of each local minimum."""
        found, start = [], 0
        for index, after in enumerate([*self.trends, POS]):
            if after != ZERO:
                if after == POS and (start == 0 or self.trends[start - 1] == NEG):
                    found.append((start, index))
                start = index + 1
        return found

    def _height(self, index: int) -> arb:
        knot = self.knots[index]
        if index in (0, len(self.knots) - 1) and knot.formula is not None:
            return _value(self.loss.risk_or_limit(context(), self.labels, knot.formula))
        place = num(rational(knot.value)) if knot.formula is None else knot.formula
        risk = self.loss.risk(self.labels, place)
        return Point({}).value(risk) or _value(tidy_root(context(), risk))

    def winners(self) -> list[tuple[int, int]]:
        """The valleys that seem to be the lowest."""
        valleys = self.valleys()
        if len(valleys) == 1:
            return valleys
        heights = [self._height(first).mid() for first, _ in valleys]
        best = min(heights)
        slack = abs(best) * arb(10) ** -50 if best.is_finite() else arb(0)
        return [valley for valley, x in zip(valleys, heights, strict=True) if not x > best + slack]

    def plans(self, *, convex: bool, closed_forms: bool) -> Iterator[Plan]:
        """With formulas for the minimisers if there are any, and then with a bracket."""
        winners = self.winners()
        chosen = [k for span in winners for k in span]
        wanted = closed_forms or len(winners) > 1
        exact = {k: self.knots[k].formula or self._formula(k, closed_form=wanted) for k in chosen}
        if all(exact.values()):
            yield self._plan(chosen, exact, convex=convex)
        if len(winners) == 1 and self.knots[chosen[0]].formula is None:
            yield self._plan(chosen, {}, convex=convex)

    def _formula(self, index: int, *, closed_form: bool) -> Term | None:
        """For a stationary point."""
        value = self.knots[index].value
        if (number := recognise(value, 50)) is not None:
            return num(number)
        if not closed_form:
            return None
        low, high = self._bracket(index, 6)
        around = between(low, self.loss.z, high)
        for part, form in sides(narrowed(context(), around), self._slope_term):
            for solution in roots(part, form, self.loss.output):
                found = Point({}).value(solution)
                if found is not None and abs(found - value) < abs(value) * arb(10) ** -50:
                    formula = neat(plain(solution), context())
                    return formula if len(show(formula)) <= _LONGEST else None
        return None

    def _bracket(self, index: int, digits: int) -> tuple[Term, Term]:
        """Two decimals around a stationary point, well within the gaps on each side of it."""
        value = self.knots[index].value
        gaps = [abs(self.knots[index + side].value - value) for side in (-1, 1)]
        is_zero = recognise(value, 50) == 0
        scale = min(x.mid() for x in (arb(1) if is_zero else abs(value), *gaps) if x.is_finite())
        unit = fmpq(10) ** (floor(log10(max(float(scale), 1e-300))) - digits)
        centre = (rational(value) / unit + fmpq(1, 2)).floor() * unit
        return num(centre - unit), num(centre + unit)

    def _plan(self, chosen: list[int], exact: dict[int, Term | None], *, convex: bool) -> Plan:
        knots: list[Term] = []
        trends: list[int] = []
        numbers: dict[int, tuple[int, int]] = {}  # where each knot starts and ends among the new
        for index, knot in enumerate(self.knots):
            if (formula := exact.get(index) or knot.formula) is not None:
                new = [formula]
            else:
                new = list(self._bracket(index, DIGITS if index in chosen else 4))
                trends.append(ANY)
            numbers[index] = len(knots), len(knots) + len(new) - 1
            knots += new
            trends += self.trends[index : index + 1]
        places = [numbers[k][end % 2] for end, k in enumerate(chosen)]
        plan = Plan(tuple(knots), tuple(trends), tuple(places), exact=bool(exact))
        return _pruned(plan) if convex else self._with_tails(plan)

    def _with_tails(self, plan: Plan) -> Plan:
        """With a knot before each end, so that what is left of an unbounded gap is simple."""
        knots, trends, places = list(plan.knots), list(plan.trends), list(plan.places)
        if self.unimodal or len(knots) < 3:
            return plan
        labels = [_value(y).mid() for y in self.labels.labels]
        if knots[-1].op == "oo" and trends[-1] != ZERO:
            knots.insert(-1, num(int(rational(max(*labels, _value(knots[-2]).mid())).ceil()) + 2))
            trends.append(trends[-1])
            places = [k + (k == len(plan.knots) - 1) for k in places]
        if knots[0].op == "oo" and trends[0] != ZERO:
            knots.insert(1, num(int(rational(min(*labels, _value(knots[1]).mid())).floor()) - 2))
            trends.insert(0, trends[0])
            places = [k + (k > 0) for k in places]
        return Plan(tuple(knots), tuple(trends), tuple(places), plan.exact)


def _pruned(plan: Plan) -> Plan:
    """For a convex risk, one point on each side of the minimisers stands for all knots beyond."""
    knots, trends, (first, last) = list(plan.knots), list(plan.trends), plan.places

    def inside(gap: int) -> Term:
        return num(simplest(*(_inward(knots[gap + k], 1 - 2 * k) for k in (0, 1))))

    if last < len(knots) - 2:
        knots[last + 1 :] = [inside(last), knots[-1]]
        trends[last:] = [POS, POS]
    if first > 1:
        knots[:first] = [knots[0], inside(first - 1)]
        trends[:first] = [NEG, NEG]
        first, last = 2, last - first + 2
    return Plan(tuple(knots), tuple(trends), (first, last), plan.exact)


def _inward(knot: Term, side: int) -> fmpq:
    """A rational just beside a knot."""
    if knot.op == "num":
        return fmpq(knot.data)
    value = rational(_value(knot))
    return value + side * abs(value) / 10**50
