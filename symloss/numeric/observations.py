"""What the properties' observers share. They give evidence, and never a verdict."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.numeric.evaluation import Real, mp
from symloss.numeric.risk import Landscape

Failure = dict[str, Real]  # named as in a counterexample

_MARGIN = mp.mpf(10) ** -40  # between values
NEAR = mp.mpf(10) ** -7  # between minimisers, which a flat valley blurs


def exceeds(left: Real, right: Real) -> bool:
    return bool(left - right > _MARGIN * (1 + abs(left) + abs(right)))


def minimisers(landscape: Landscape) -> Iterator[tuple[Real, Real]]:
    return ((p, x) for p in landscape.posteriors if (x := landscape.minimiser(p)) is not None)
