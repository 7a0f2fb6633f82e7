"""Looks for a failure of each property in a landscape. This is evidence, and never a verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise

from symloss.numeric.evaluation import Real, mp
from symloss.numeric.risk import Landscape

Failure = dict[str, Real]  # named as in a counterexample

POSTERIORS = [mp.mpf(tenths) / 10 for tenths in (1, 3, 8)]
_MARGIN = mp.mpf(10) ** -40  # between values
_NEAR = mp.mpf(10) ** -7  # between minimisers, which a flat valley blurs


def exceeds(left: Real, right: Real) -> bool:
    return bool(left - right > _MARGIN * (1 + abs(left) + abs(right)))


def _minimisers(landscape: Landscape) -> Iterator[tuple[Real, Real]]:
    return ((p, x) for p in POSTERIORS if (x := landscape.minimiser(p)) is not None)


def _proper(landscape: Landscape) -> Iterator[Failure]:
    return ({"p": p, "q": q} for p, q in _minimisers(landscape) if abs(q - p) > _NEAR)


def _sigmoid_is_posterior(landscape: Landscape) -> Iterator[Failure]:
    return ({"p": p, "z": z} for p, z in _minimisers(landscape) if abs(mp.sigmoid(z) - p) > _NEAR)


def _rank_preserving(landscape: Landscape) -> Iterator[Failure]:
    for (p1, low), (p2, high) in pairwise(_minimisers(landscape)):
        if not low < high - _NEAR**4:
            yield {"p1": p1, "p2": p2}


def _calibrated(landscape: Landscape) -> Iterator[Failure]:
    centre = mp.mpf(0.5 if landscape.output == "q" else 0)
    for p, x in _minimisers(landscape):
        if (x - centre) * (2 * p - 1) <= 0:
            yield {"p": p, landscape.output: x}


def _convex(landscape: Landscape) -> Iterator[Failure]:
    xs = landscape.grid
    for y in (0, 1):
        fs = [values[y] for values in landscape.values]
        for a, b, c, fa, fb, fc in zip(xs, xs[1:], xs[2:], fs, fs[1:], fs[2:], strict=False):
            bound = fc if landscape.slopes else (fa * (c - b) + fc * (b - a)) / (c - a)
            if exceeds(fb, bound):
                yield {"y": mp.mpf(y), "left": a, "middle": b, "right": c}


def _symmetric(landscape: Landscape) -> Iterator[Failure]:
    mirrored = zip(landscape.grid, landscape.values, reversed(landscape.values), strict=True)
    for x, (_, one), (zero, _) in mirrored:
        other = -zero if landscape.slopes else zero
        if exceeds(one, other) or exceeds(other, one):
            yield {landscape.output: x}


def _hessian_positive(landscape: Landscape) -> Iterator[Failure]:
    return ({"p": p} for p, x in _minimisers(landscape) if x in landscape.ends)


OBSERVERS: dict[str, Callable[[Landscape], Iterator[Failure]]] = {
    "proper": _proper,
    "strictly_proper": _proper,
    "sigmoid_is_posterior": _sigmoid_is_posterior,
    "rank_preserving": _rank_preserving,
    "calibrated": _calibrated,
    "convex": _convex,
    "symmetric": _symmetric,
    "hessian_positive": _hessian_positive,
}
