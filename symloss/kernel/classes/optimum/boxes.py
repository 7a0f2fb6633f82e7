"""Shows that a function on the simplex has its minimisers in one box, by ruling out the rest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce

from flint import arb, fmpq

from symloss.kernel.classes.kinks import partial
from symloss.kernel.classes.optimum.ranges import Range, Ranges, negative, plus, range_of
from symloss.kernel.proofs import require
from symloss.kernel.terms import Term

MAX_BOXES = 200_000
_THIN = 2.0**-200  # the width of a box that stands for a face of the simplex
Box = list[Range]


def confine(
    function: Term,
    names: Sequence[str],
    home: Mapping[str, tuple[fmpq, fmpq]],
    ceiling: arb,
    limit: int,
    constants: Mapping[str, arb] | None = None,
) -> None:
    """Refuse unless, by looking at ``limit`` boxes, all the minimisers are seen to be in ``home``.

    The variables ``names`` are positive, with sum 1, and ``home`` bounds all but one of them. The
    caller has to show that the function f is piecewise smooth there, and that in ``home`` it is
    continuous up to the boundary, and somewhere at most the ceiling. On the boundary f is its lower
    limit. The result holds for all values of the ``constants``.

    The simplex is halved again and again. A box is dropped if it lies in ``home``, or if f is above
    the ceiling throughout it. If every slope in x[i] exceeds every slope in some x[j], the box is
    cut down to where x[i] is all but 0, and dropped if there is no such part.

    Why that is enough: take the least value of f where every x[i] >= d, for a small d. There no
    x[i] above d has a slope that exceeds another's, or moving a little would gain. As d falls to 0
    these values tend to the infimum, so the points end up in ``home``, and the infimum is finite.
    Now let m be any minimiser, and do the same with f + |x - m|**2. These points tend to m, and the
    extra slopes to 0. The finitely many boxes were dropped or cut by strict inequalities, so these
    points too end up in ``home``. It is closed, so it holds m.
    """
    require(limit <= MAX_BOXES, "too many boxes are asked for")
    fixed = [range_of(ball) for ball in (constants or {}).values()]
    variables = [*names, *(constants or {})]
    value = Ranges([function], variables)
    slopes = Ranges([partial(function, name) for name in names], variables)
    top = range_of(ceiling)[1]
    inner = {
        names.index(name): (range_of(arb(low))[1], range_of(arb(high))[0])
        for name, (low, high) in home.items()
    }
    require(all(low < high for low, high in inner.values()), "the home box is too small")
    pending: list[Box] = [[(0.0, 1.0)] * len(names)]
    for _ in range(limit):
        if not pending:
            return
        box = _on_simplex(pending.pop())
        if box is None or value.on(box + fixed)[0][0] > top:
            continue
        box = _where_stationary(box, slopes.on(box + fixed))
        if box is None or all(a <= box[k][0] and box[k][1] <= b for k, (a, b) in inner.items()):
            continue
        pending += _halves(box, inner)
    require(not pending, "other minimisers were not ruled out")


def _on_simplex(box: Box) -> Box | None:
    """The box, narrowed by the sum of 1. None if it has no such point."""
    narrowed = []
    for k, (low, high) in enumerate(box):
        least, most = plus((1.0, 1.0), negative(reduce(plus, box[:k] + box[k + 1 :])))
        if least > high or most < low:
            return None
        narrowed.append((max(low, least), min(high, most)))
    return narrowed


def _where_stationary(box: Box, slopes: Sequence[Range]) -> Box | None:
    least = min(high for _, high in slopes)
    narrowed = []
    for (low, high), (slope, _) in zip(box, slopes, strict=True):
        if slope > least and low > 0:
            return None
        narrowed.append((low, min(high, _THIN) if slope > least else high))
    return narrowed


def _halves(box: Box, home: Mapping[int, Range]) -> list[Box]:
    """Cut the side that is longest, in proportion to that of the home box."""
    k = max(home, key=lambda k: (box[k][1] - box[k][0]) / (home[k][1] - home[k][0]))
    low, high = box[k]
    middle = (low + high) / 2
    return [[*box[:k], side, *box[k + 1 :]] for side in ((low, middle), (middle, high))]
