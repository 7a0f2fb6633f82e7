"""The constants of an effective loss: what each is, and between which bounds it lies."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import numpy as np

from symloss.kernel.caching import cached_property
from symloss.kernel.terms import Term, compare, num, var
from symloss.lift.batches import datasets
from symloss.lift.batches.datasets import Evaluated
from symloss.lift.batches.sums import Sums, classes_in, count, follows_outputs, is_linear, rebuilt
from symloss.lift.frameworks.frontend import Floats
from symloss.lift.tracing import building as al
from symloss.numeric.bigfloat import exact

Bounds = tuple[Fraction | None, Fraction | None]

_NEAR, _FAR = 12.0, 24.0  # a bound that still moves between these reaches is infinite
_SAME = 1e-9


@dataclass(frozen=True)
class Quantity:
    """A mean, or a ratio of two. ``owner`` is the class that it is about, if it is about one."""

    above: Term
    below: Term | None
    bounds: Bounds
    owner: int | None

    @property
    def term(self) -> Term:
        return self.above if self.below is None else al.div(self.above, self.below)


class Constants:
    """Gives out a variable for each quantity of the data set that a coefficient needs."""

    def __init__(self, sums: Sums, binary: bool, samples: Sequence[Mapping[str, float]]) -> None:
        self.sums, self.binary, self.samples = sums, binary, samples
        self.quantities: dict[str, Quantity] = {}
        self._values: dict[str, Floats] = {}
        self.ordinary = self.on(datasets.ordinary(sums.labels, binary))

    def on(self, data: datasets.Datasets) -> Evaluated:
        return Evaluated(data, self.sums, self.samples)

    @cached_property
    def _extremes(self) -> list[Evaluated]:
        return [self.on(datasets.extreme(self.sums.labels, self.binary, x)) for x in (_NEAR, _FAR)]

    def spelt_out(self, term: Term) -> Term:
        """The term with each constant's definition in its place."""
        named = term.names & self.quantities.keys()
        return al.replace(term, {var(name): self.quantities[name].term for name in named})

    def merged(self, term: Term) -> Term:
        """The term with one constant for each sum of several means, which are not independent."""
        if not term.names & self.quantities.keys() or not term.args:
            return term
        if term.op == "add":
            means = [x for x in term.args if x.names and x.names <= self.quantities.keys()]
            means = [x for x in means if is_linear(self.spelt_out(x))]
            if len(means) > 1:
                others = (self.merged(x) for x in term.args if x not in means)
                return al.add(self.mean(self.spelt_out(al.add(*means))), *others)
        return rebuilt(term, [self.merged(arg) for arg in term.args])

    def mean(self, term: Term) -> Term:
        """The term as a constant, or through one that it is a linear function of."""
        if not follows_outputs(term):
            # The share of a label is the plainest constant of all.
            for label in [1] if self.binary else range(self.sums.labels):
                if (line := _line(self.ordinary(count(label)), self.ordinary(term))) is not None:
                    if line[0] == 0:
                        return num(exact(line[1]))
                    share = self._named(count(label), None)
                    return al.add(al.mul(exact(line[0]), share), exact(line[1]))
        return self._named(term, None)

    def ratio(self, above: Term, below: Term) -> Term:
        """The quotient, through a constant that is scaled to reach 1 if it is bounded."""
        low, high = self._bounds(al.div(above, below))
        scale = exact(high if low == 0 and high else low if high == 0 and low else Fraction(1))
        return al.mul(scale, self._named(al.div(above, scale), below))

    def _named(self, above: Term, below: Term | None) -> Term:
        term = above if below is None else al.div(above, below)
        values = self.ordinary(term)
        if (
            np.ptp(values) <= _SAME * np.abs(values).max()
            and (fixed := _plain(values.mean(), _SAME)) is not None
        ):
            return num(exact(fixed))  # as the sum of a softmax is
        owner = self._owner(term)
        for name, known in self._values.items():
            line = _line(known, values)
            if line is not None and self.quantities[name].owner == owner:
                return al.add(al.mul(exact(line[0]), var(name)), exact(line[1]))
        name = f"@{len(self.quantities)}"
        self.quantities[name] = Quantity(above, below, self._bounds(term), owner)
        self._values[name] = values
        return var(name)

    def _owner(self, term: Term) -> int | None:
        if self.binary:
            return None
        summands = [self.sums.terms[name][1] for name in term.names & self.sums.terms.keys()]
        owners = set().union(*map(classes_in, summands))
        if not summands:
            owners = {k for k in range(self.sums.labels) if count(k).data in term.names}
        return owners.pop() if len(owners) == 1 else None

    def _bounds(self, term: Term) -> Bounds:
        """Its infimum and supremum. One that is no plain number gives way to 0, or to none."""
        usual = self.ordinary(term)
        near, far = (np.hstack([usual, level(term)]) for level in self._extremes)
        low, high = _infimum(near, far), _infimum(-near, -far)
        return low, None if high is None else -high

    def ties(self, ratio: str, mean: str) -> Iterator[Term]:
        """Bounds that a ratio and its own denominator meet together, beyond those of each.

        The numerator and the denominator are means, so they lie in the convex hull of what single
        examples give. A large denominator of Dice's, for one, forces an overlap.
        """
        quantity = self.quantities[ratio]
        if quantity.below is not self.quantities[mean].term:
            return
        far = self._extremes[1]
        points = np.stack([far(quantity.above).ravel(), far(quantity.below).ravel()], axis=1)
        if not np.abs(points).max() < 1e3:
            return
        corners = {
            (_plain(u, 1e-7, 20), _plain(v, 1e-7, 20))
            for u, v in np.unique(points.round(8), axis=0)
        }
        plain = sorted((u, v) for u, v in corners if u is not None and v is not None)
        found = set()
        for (u0, v0), (u1, v1) in combinations(plain, 2):
            if v0 == v1 or u0 * v1 == u1 * v0:
                continue  # such an edge bounds the denominator or the ratio alone
            slope = (u1 - u0) / (v1 - v0)
            gaps = points[:, 0] - float(u0) - float(slope) * (points[:, 1] - float(v0))
            if gaps.min() > -1e-7 or gaps.max() < 1e-7:
                found.add((slope, u0 - slope * v0, ">" if gaps.min() > -1e-7 else "<"))
        for slope, offset, relation in sorted(found):
            edge = al.add(al.mul(exact(slope), var(mean)), exact(offset))
            yield compare(var(ratio) * var(mean), relation, edge)


def _infimum(near: Floats, far: Floats) -> Fraction | None:
    before, after = np.nanmin(near, axis=1), np.nanmin(far, axis=1)
    if np.ptp(after) < 1e-4 and np.abs(before - after).max() < 1e-2:
        bound = _plain(after.min(), 1e-5)
        if bound is not None and bound <= after.min() + _SAME:
            return bound
    return Fraction(0) if after.min() >= 0 else None


def _plain(number: float, tolerance: float, largest: int = 1000) -> Fraction | None:
    """The fraction with a small denominator that the number is close to, if there is one."""
    if not np.isfinite(number):
        return None
    for limit in (1, 20, largest):
        fraction = Fraction(float(number)).limit_denominator(limit)
        if abs(fraction - number) <= tolerance / limit:
            return fraction
    return None


def _line(known: Floats, values: Floats) -> tuple[Fraction, Fraction] | None:
    """The plain slope and offset with which the values follow from the known ones, if they do."""
    if not (np.isfinite(known).all() and np.isfinite(values).all()):
        return None
    columns = np.stack([known.ravel(), np.ones(known.size)], axis=1)
    fitted = np.linalg.lstsq(columns, values.ravel(), rcond=None)[0]
    slope, offset = (_plain(x, 1e-7) for x in fitted)
    if slope is None or offset is None:
        return None
    gaps = values - float(slope) * known - float(offset)
    return (slope, offset) if np.abs(gaps).max() <= _SAME * np.abs(values).max() else None
