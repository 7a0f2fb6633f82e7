"""Proposes counterexamples to the properties of a regression loss."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, islice, pairwise, permutations
from math import isnan
from typing import NamedTuple

from flint import fmpq

from symloss.kernel.context import Context, context
from symloss.kernel.regression.model import Distribution, Model
from symloss.kernel.regression.reading import Range
from symloss.kernel.terms import HALF, INFINITY, NEG, NIL, POS, ZERO, Term, num, substitute
from symloss.search.budget import Budget
from symloss.search.points.grid import Values, confirmed
from symloss.search.points.numbers import Point, rational, simplest
from symloss.search.points.roots import roots
from symloss.search.regression.forms import (
    everywhere,
    inner_points,
    kinks,
    sides,
    tidy_root,
    value_of,
)

_THIRD, _QUARTER = num(fmpq(1, 3)), num(fmpq(1, 4))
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
        None if end.op == "oo" else rational(Point({}).value(end) or 0) for end in interval[:2]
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
        pairs += [(a, b) for a in simple[:2] for b in ends + far] + list(
            zip(far, far[2:], strict=False)
        )
        # A kink may be far out, or the loss may change its ways only at some label.
        for place in _kink_labels(loss, simple[:1]):
            near = _labels(loss, [place - 1, place + 1, place / 2, 2 * place, 4 * place])
            pairs += [(a, b) for a in simple[:2] + near for b in near]
    for pair in pairs:
        low, high = sorted(pair, key=value_of)
        if _sign(high - low) == POS:
            yield low, high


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


def at_a_setting(loss: Model, name: str, budget: Budget, *, thorough: bool) -> Iterator[Values]:
    """Counterexamples that numbers bear out, for a loss with no free parameter."""
    if name == "convex":
        yield from _bulges(loss, budget, thorough=thorough)
        return
    ties = []
    for witness in distributions(loss, name, _label_pairs(loss, thorough=thorough)):
        budget.spend(2)
        z, labels = witness["z"], distribution_of(witness)
        if Point({}).truth(loss.is_in_closure(z)) is False:
            yield witness
        elif not Point({}).truth(loss.is_interior(z)):
            continue
        elif loss.slopes:
            if (
                _sign(loss.risk(labels, z, 1)) & (NEG | POS)
                or _sign(loss.risk(labels, z, 2)) == NEG
            ):
                yield witness
        else:
            for other in _rivals(loss, witness):
                gain = _sign(loss.risk(labels, z) - loss.risk(labels, other))
                if gain == POS:
                    yield witness | {"z_other": other}
                    break
                if gain == ZERO and len(ties) < 20:
                    ties.append(witness | {"z_other": other})
    yield from ties


def _rivals(loss: Model, witness: Values) -> Iterator[Term]:
    """Outputs that may do as well as the statistic: simple ones, then ever closer ones downhill."""
    z, low, high = witness["z"], witness["y_low"], witness["y_high"]
    options = [low, high, (low + high) / 2, z - 1, z + 1]
    slope = _sign(loss.risk(distribution_of(witness), z, 1))
    if slope in (NEG, POS):
        start, side = rational(Point({}).value(z) or 0), 1 if slope == NEG else -1
        for step in (fmpq(1, 2), *(fmpq(1, 10**n) for n in (*_LADDER, 60))):
            ends = sorted((start + side * step / 4, start + side * step))
            options.append(num(simplest(*ends)) if step.q < 10**9 else z + side * step)
    elif not slope:  # at a kink
        options += [z + side * (high - low) / 10**n for n in (1, 3) for side in (1, -1)]
    inside = (x for x in dict.fromkeys(options) if Point({}).truth(loss.is_interior(x)))
    return (x for x in inside if _sign(x - z) != ZERO)


def _bulges(loss: Model, budget: Budget, *, thorough: bool) -> Iterator[Values]:
    labels = _simple(loss.label_range, 6 if thorough else 3, closed=True)
    labels += _far(loss.label_range) if thorough else []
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
    pairs = [(first, first + x), (first - x, first)]
    witnesses = list(distributions(loss, name, iter(pairs)))
    if loss.label_range.high is INFINITY:
        yield from (Family(w, INFINITY, -1) for w in witnesses if w["y_low"] is first)
    yield from (Family(w, NIL, 1) for w in witnesses if w["y_low"] is first)
    if not loss.slopes:  # for a loss that is constant
        other = _simple(loss.range, 2)
        yield from (
            Family({"y_low": first, "y_high": first, "p_high": HALF, "z": first, "z_other": z})
            for z in other
        )
    yield Family({"y_low": x, "y_high": x, "p_high": HALF, "z": x}, loss.label_range.low, 1)
    yield Family({"y_low": x, "y_high": x, "p_high": HALF, "z": x}, loss.label_range.high, -1)


def _bulging_families(region: Context, loss: Model, labels: list[Term]) -> Iterator[Family]:
    x, ends = loss.z, ((loss.high, -1), (loss.low, 1))
    for y in labels:
        yield from (Family({"y": y, "z": x}, *end) for end in ends)
        for cut in (substitute(cut, {"y": y}) for cut in kinks(region, loss.term)):
            yield from (Family({"y": y, "z": x}, cut, side) for side in (1, -1))
            yield Family({"y": y, "left": cut - x, "right": cut + x}, NIL, 1)
        yield Family({"y": y, "z": y})
    for z in _simple(loss.range, 2):
        yield Family({"y": x, "z": z}, loss.label_range.high, -1)
        yield Family({"y": x, "z": z}, loss.label_range.low, 1)


def shared_minimisers(loss: Model) -> Iterator[Values]:
    """An output that seems best for one label, and also for two labels with another mean."""
    found = []
    simple = _labels(loss, _simple(loss.label_range, 5))
    for y in simple[:3]:
        others = [*simple, y - HALF, y + _QUARTER, y - _QUARTER / 4, y + _QUARTER / 8]
        for z in islice(_best_for(loss, y), 2):
            slopes = {x: loss.at(loss.derivative(1), z, x) for x in _labels(loss, others)}
            signs = {x: _sign(slope) for x, slope in slopes.items()}
            for low, high in permutations(slopes, 2):
                if {signs[low], signs[high]} != {NEG, POS} or _sign(high - low) != POS:
                    continue
                p = tidy_root(context(), slopes[low] / (slopes[low] - slopes[high]))
                if _sign((1 - p) * low + p * high - y) in (NEG, POS):
                    found.append({"y_low": low, "y_high": high, "p_high": p, "y": y, "z": z})
    found.sort(key=lambda w: w["p_high"].op != "num")
    close = sorted(found, key=lambda w: value_of(w["y_high"] - w["y_low"]))
    # Labels that are close together give even a loss that is not convex a single valley.
    return iter([*found[:1], *close[:1], *found[1:3]])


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
