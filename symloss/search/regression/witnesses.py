"""Proposes counterexamples to the properties of a regression loss."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, islice, pairwise, permutations, product
from math import isnan
from typing import NamedTuple

from flint import arb, fmpq

from symloss.kernel.context import Context, context
from symloss.kernel.regression.model import Distribution, Model
from symloss.kernel.regression.properties import failure
from symloss.kernel.regression.reading import Range
from symloss.kernel.terms import HALF, INFINITY, NEG, NIL, POS, ZERO, Term, compare, num, substitute
from symloss.search.budget import Budget
from symloss.search.points.grid import Values, confirmed
from symloss.search.points.numbers import Point, rational, recognise, sign_of, simplest
from symloss.search.points.roots import roots
from symloss.search.regression.forms import (
    everywhere,
    gaps,
    inner_points,
    kinks,
    sides,
    tidy_root,
    value_of,
)

_THIRD, _QUARTER, _RARE = num(fmpq(1, 3)), num(fmpq(1, 4)), num(fmpq(1, 10))
_LADDER = (1, 2, 3, 4, 6, 9, 13, 20, 40, 100)  # powers of ten


def _sign(term: Term) -> int:
    return Point({}).sign(term)


def _simple(interval: Range, count: int, *, closed: bool = False) -> list[Term]:
    """Whole numbers first, since people can check those in their heads."""
    points = inner_points(interval, closed=closed)
    return sorted(points, key=lambda x: x.op != "num" or x.data.q != 1 or x.data < 0)[:count]


def _far(interval: Range) -> list[Term]:
    """Points ever closer to each end."""
    low, high = (
        None if end.op == "oo" else rational(Point({}).value(end) or arb(0)) for end in interval[:2]
    )
    if low is None and high is None:
        return [num(side * 10**n) for n in _LADDER for side in (1, -1)]
    powers = [fmpq(10) ** (side * n) for n in _LADDER for side in (1, -1)]
    options = [] if low is None else [low + step for step in powers]
    options += [] if high is None else [high - step for step in powers]
    return [num(x) for x in options if (low is None or low < x) and (high is None or x < high)]


def _labels(loss: Model, points: list[Term]) -> list[Term]:
    return [
        y for y in points if Point({}).truth(loss.is_label(y)) or confirmed(loss.labels, {"y": y})
    ]


def _label_pairs(loss: Model, *, thorough: bool) -> Iterator[tuple[Term, Term]]:
    simple = _labels(loss, _simple(loss.label_range, 12 if thorough else 4))
    pairs = list(combinations(simple, 2))
    if thorough:
        far = _labels(loss, _far(loss.label_range))
        ends = _labels(loss, [end for end in loss.label_range[:2] if end.op != "oo"])
        pairs += [(y, y) for y in ends + simple[:2]]
        pairs += [(a, b) for a in simple[:2] for b in ends + far] + list(
            zip(far, far[2:], strict=False)
        )
        # A kink may be far out, or the loss may change its ways only at some label.
        for place in _kink_labels(loss, simple[:1]):
            near = _labels(loss, [place - 1, place + 1, place / 2, 2 * place, 4 * place])
            pairs += [(a, b) for a in simple[:2] + near for b in near]
        special = _labels(loss, _switching_labels(loss))
        pairs += [(a, b) for a in simple[:2] + special for b in special]
    for pair in pairs:
        low, high = sorted(pair, key=value_of)
        yield low, high


def _switching_labels(loss: Model) -> list[Term]:
    """Labels at and beside those at which the loss changes formula, whatever the output."""
    places = set()
    for gap in gaps(loss.given, "y"):
        for part, form in sides(context(), gap) if gap.names == {"y"} else ():
            values = map(Point({}).value, roots(part, form, "y"))
            places |= {recognise(x) or rational(x) for x in values if x is not None}
    if not places:
        return []
    beside = pairwise([None, *sorted(places), None])
    return [num(x) for x in (*(simplest(a, b) for a, b in beside), *sorted(places))]


def _kink_labels(loss: Model, labels: list[Term]) -> list[Term]:
    places = [substitute(cut, {"y": y}) for cut in kinks(context(), loss.term) for y in labels]
    return [num(rational(x)) for x in map(Point({}).value, places) if x is not None]


def distributions(
    loss: Model, name: str, pairs: Iterator[tuple[Term, Term]]
) -> Iterator[dict[str, Term]]:
    """Two labels with their chances, and as ``z`` their mean or one of their medians."""
    for low, high in pairs:
        if name == "learns_mean":
            options = [(p, (1 - p) * low + p * high) for p in (HALF, _THIRD, 1 - _QUARTER)]
        else:
            options = [(_THIRD, low), (1 - _THIRD, high)]
            options += [(HALF, (1 - t) * low + t * high) for t in (_QUARTER, HALF)]
        for p, z in options:
            yield {"y_low": low, "y_high": high, "p_high": p, "z": z}


def distribution_of(witness: Values) -> Distribution:
    p = witness["p_high"]
    return Distribution((witness["y_low"], witness["y_high"]), (1 - p, p))


class _Risk:
    """A loss with no free parameter, in numbers. It remembers each value."""

    def __init__(self, loss: Model) -> None:
        self.loss, self.constants = loss, Point({})
        self._points: dict[tuple[Term, Term], Point] = {}

    def at(self, labels: Distribution, output: Term, derivatives: int = 0) -> arb | None:
        total = arb(0)
        for y, weight in zip(*labels, strict=True):
            if (output, y) not in self._points:
                values = {self.loss.output: output, "y": y}
                self._points[output, y] = Point({k: self.number(x) for k, x in values.items()})
            value = self._points[output, y].value(self.loss.derivative(derivatives))
            if value is None:
                return None
            total += self.number(weight) * value
        return total

    def number(self, term: Term) -> arb:
        value = self.constants.value(term)
        return arb.nan() if value is None else value

    def is_interior(self, output: Term) -> bool:
        return bool(self.number(self.loss.low) < self.number(output) < self.number(self.loss.high))


def at_a_setting(loss: Model, name: str, budget: Budget, *, thorough: bool) -> Iterator[Values]:
    """Counterexamples that numbers bear out, for a loss with no free parameter."""
    if name == "convex":
        yield from _bulges(loss, budget, thorough=thorough)
        return
    risk, ties = _Risk(loss), []
    for witness in distributions(loss, name, _label_pairs(loss, thorough=thorough)):
        budget.spend(2)
        z, labels = witness["z"], distribution_of(witness)
        if not risk.is_interior(z):
            if Point({}).truth(loss.is_in_closure(z)) is False:
                yield witness
        elif loss.slopes:
            slope, curvature = (sign_of(risk.at(labels, z, count)) for count in (1, 2))
            if slope in (NEG, POS) or curvature == NEG:
                yield witness
        elif (own := risk.at(labels, z)) is not None:
            for other in _rivals(risk, witness):
                value = risk.at(labels, other)
                gain = 0 if value is None else sign_of(own - value)
                if gain == POS:
                    yield witness | {"z_other": other}
                    break
                if gain == ZERO and not _is_a_median(name, witness, other):
                    ties.append(witness | {"z_other": other})
    for tie in ties[:200]:
        budget.spend(2)
        if confirmed(failure(loss, name, tie), {}):
            yield tie


def _is_a_median(name: str, witness: Values, output: Term) -> bool:
    is_between = _sign((output - witness["y_low"]) * (output - witness["y_high"])) != POS
    return name == "learns_median" and witness["p_high"] is HALF and is_between


def _rivals(risk: _Risk, witness: Values) -> Iterator[Term]:
    """Outputs that may do as well as the statistic: simple ones, then ever closer ones downhill."""
    z, low, high = witness["z"], witness["y_low"], witness["y_high"]
    options = [low, high, (low + high) / 2, z - 1, z + 1]
    slope = sign_of(risk.at(distribution_of(witness), z, 1))
    if slope in (NEG, POS):
        start, side = rational(risk.number(z)), 1 if slope == NEG else -1
        for step in (fmpq(1, 2), *(fmpq(1, 10**n) for n in (*_LADDER, 60))):
            ends = sorted((start + side * step / 4, start + side * step))
            options.append(num(simplest(*ends)) if step.q < 10**9 else z + side * step)
    elif slope != ZERO or z in (low, high):  # perhaps at a kink
        options += [z + side * (high - low) / 10**n for n in (1, 3) for side in (1, -1)]
    return (x for x in dict.fromkeys(options) if x is not z and risk.is_interior(x))


def _bulges(loss: Model, budget: Budget, *, thorough: bool) -> Iterator[Values]:
    labels = _simple(loss.label_range, 6 if thorough else 3, closed=True)
    if thorough:
        labels += inner_points(loss.label_range)[:7] + _far(loss.label_range)
        labels = list(dict.fromkeys(labels + _switching_labels(loss)))
    for y in _labels(loss, labels):
        grids = [_simple(loss.range, 8)]
        if thorough:
            steps = [num(fmpq(1, 10**n)) for n in (0, 2, 6, 30)]
            centres = [y, *_kink_labels(loss, [y])]
            grids += [inner_points(loss.range), _far(loss.range)]
            grids += [[x - step, x, x + step] for x in centres for step in steps]
            grids.append([y + num(fmpq(k, 4)) for k in range(-40, 41)])
        for grid in grids:
            budget.spend(len(grid) // 2)
            outputs = sorted(
                (x for x in grid if Point({}).truth(loss.is_interior(x))), key=value_of
            )
            yield from _bulges_among(loss, y, outputs)


def _bulges_among(loss: Model, y: Term, outputs: list[Term]) -> Iterator[Values]:
    given = substitute(loss.given, {"y": y})
    rows = [(x, Point({}).value(x)) for x in outputs]
    points = [(x, t, Point({loss.output: t}).value(given)) for x, t in rows if t is not None]
    known = [(x, t, value) for x, t, value in points if value is not None]
    if loss.slopes:
        for (a, _, first), (b, _, last) in pairwise(known):
            if first > last:
                yield {"y": y, "left": a, "right": b}
        return
    for (a, s, first), (b, t, middle), (c, u, last) in zip(
        known, known[1:], known[2:], strict=False
    ):
        if middle * (u - s) > first * (u - t) + last * (t - s):
            yield {"y": y, "left": a, "middle": b, "right": c}


class Family(NamedTuple):
    """A counterexample for a range of parameters. Its values may have the output's name.

    It is then meant for all values of that close enough to ``point``, on one ``side``.
    """

    witness: Values
    point: Term | None = None
    side: int = 1


def families(region: Context, loss: Model, name: str) -> Iterator[Family]:
    """Counterexamples that move with the parameters, or go to a limit, to serve all of them."""
    x, labels = loss.z, _simple(loss.label_range, 3)
    if name == "convex":
        yield from _bulging_families(region, loss, labels)
        return
    first = labels[0]
    witnesses = list(distributions(loss, name, iter([(first, first + x)])))
    limits = [(INFINITY, -1), (NIL, 1)] if loss.label_range.high is INFINITY else [(NIL, 1)]
    yield from (Family(witness, *limit) for limit in limits for witness in witnesses)
    if not loss.slopes:  # where the slope is zero, another output may tie
        for limit, witness in product(limits, witnesses):
            for other in (witness["y_low"], witness["y_high"]):
                yield Family(witness | {"z_other": other}, *limit)
    yield Family({"y_low": x, "y_high": x, "p_high": HALF, "z": x}, loss.label_range.low, 1)
    yield Family({"y_low": x, "y_high": x, "p_high": HALF, "z": x}, loss.label_range.high, -1)


def _bulging_families(region: Context, loss: Model, labels: list[Term]) -> Iterator[Family]:
    x, ends = loss.z, ((loss.high, -1), (loss.low, 1))
    for y in labels:
        yield from (Family({"y": y, "z": x}, *end) for end in ends)
        for cut in (substitute(cut, {"y": y}) for cut in kinks(region, loss.term)):
            yield from (Family({"y": y, "z": x}, cut, side) for side in (1, -1))
            around = {"y": y, "left": cut - x, "right": cut + x}
            yield Family(around, NIL, 1)
            for middle in () if loss.slopes else (cut, cut + x**2, cut - x**2):  # for a jump
                yield Family(around | {"middle": middle}, NIL, 1)
        yield Family({"y": y, "z": y})
    for z in _simple(loss.range, 2):
        yield Family({"y": x, "z": z}, loss.label_range.high, -1)
        yield Family({"y": x, "z": z}, loss.label_range.low, 1)


def shared_minimisers(loss: Model) -> Iterator[Values]:
    """An output that seems best for one label, and also for two labels with another mean."""
    simple = _labels(loss, _simple(loss.label_range, 5))
    special = _labels(loss, _switching_labels(loss))
    balanced: list[Values] = []
    outweighed: list[Values] = []
    for y in simple[:3]:
        others = [*simple, *special, y - HALF, y + _QUARTER, y - _QUARTER / 4, y + _QUARTER / 8]
        others += [2 * place for place in _kink_labels(loss, [y])]
        others = _labels(loss, others)
        for z in islice(_best_for(loss, y), 2):
            slopes = {x: loss.at(loss.derivative(1), z, x) for x in others if x is not y}
            balanced += _balanced(slopes, y, z)
            # At a kink, or if the other label exerts no pull, a rare label does not move it.
            is_kink = not confirmed(loss.at(loss.pieces.smooth, z, y), {})
            for x in (x for x in slopes if is_kink or confirmed(compare(slopes[x], "=="), {})):
                low, high, p = (y, x, _RARE) if _sign(x - y) == POS else (x, y, 1 - _RARE)
                outweighed.append({"y_low": low, "y_high": high, "p_high": p, "y": y, "z": z})
    balanced.sort(key=lambda w: w["p_high"].op != "num")
    # Labels that are close together give even a loss that is not convex a single valley.
    close = sorted(balanced, key=lambda w: value_of(w["y_high"] - w["y_low"]))
    return iter([*outweighed[:1], *balanced[:1], *close[:1], *outweighed[1:3], *balanced[1:3]])


def _balanced(slopes: dict[Term, Term], y: Term, z: Term) -> Iterator[Values]:
    """Two labels, with the chances at which their slopes at the output cancel."""
    signs = {x: _sign(slope) for x, slope in slopes.items()}
    for low, high in permutations(slopes, 2):
        if {signs[low], signs[high]} == {NEG, POS} and _sign(high - low) == POS:
            p = slopes[low] / (slopes[low] - slopes[high])
            if _sign((1 - p) * low + p * high - y) in (NEG, POS):
                p = tidy_root(context(), p)
                yield {"y_low": low, "y_high": high, "p_high": p, "y": y, "z": z}


def _best_for(loss: Model, y: Term) -> Iterator[Term]:
    """Interior outputs at which one label's loss seems to turn from falling to rising."""
    slope = substitute(loss.derivative(1), {"y": y})
    options = [y, *(substitute(cut, {"y": y}) for cut in kinks(context(), loss.term))]
    for part, form in sides(everywhere(context(), loss), slope):
        options += roots(part, form, loss.output)
    step = num(fmpq(1, 10**20))
    for z in dict.fromkeys(tidy_root(context(), x) for x in options if not isnan(value_of(x))):
        before, after = (_sign(substitute(slope, {loss.output: x})) for x in (z - step, z + step))
        if Point({}).truth(loss.is_interior(z)) and before in (NEG, ZERO) and after in (POS, ZERO):
            yield z
