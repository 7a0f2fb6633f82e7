"""Finds how a batch's loss depends on the number of examples with each label.

Code sums its labels, counts a mask or asks for a length, so a trace holds these as plain numbers.
Traces of batches with other counts differ in those numbers alone. Each is fitted exactly, with
equations to spare, and the whole is later tested on batches of real sizes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

from flint import fmpq, fmpq_mat

from symloss.kernel.terms import ONE, Term, num
from symloss.lift.batches.sums import SIZE, NotOfMeans, count, rebuilt
from symloss.lift.tracing import building as al
from symloss.numeric.bigfloat import exact

Numbers = tuple[fmpq, ...]  # one for each trace
Feature = tuple[Term, Numbers]

_SPARE = 2  # equations that a fit must meet beyond those that settle it


class Unfitted(NotOfMeans):
    """More traces may still settle it."""

    def __init__(self) -> None:
        super().__init__(
            "depends on the counts of the labels in a way that no formula was found for"
        )


class Counts:
    """``counts`` holds, for each trace, the number of examples with each label."""

    def __init__(self, counts: Sequence[Sequence[int]]) -> None:
        self.one: Feature = ONE, (fmpq(1),) * len(counts)
        self.size: Feature = SIZE, tuple(fmpq(sum(row)) for row in counts)
        columns = zip(*counts, strict=True)
        self.each = [(count(k), tuple(map(fmpq, column))) for k, column in enumerate(columns)]
        other = {count(k): num(101 + k**3) for k in range(len(self.each))}
        self.elsewhere = other | {SIZE: al.add(*other.values())}  # counts that no trace has
        self.done: dict[tuple[Term, ...], Term] = {}
        self.fitted: dict[Numbers, Term] = {}

    def unified(self, terms: tuple[Term, ...]) -> Term:
        """One term in the counts, which is each of these at its own trace's counts."""
        if len(set(terms)) == 1:
            return terms[0]
        if terms not in self.done:
            is_condition = terms[0].op in ("compare", "and", "or", "not")
            self.done[terms] = self._operation(terms) if is_condition else self._sum(terms)
        return self.done[terms]

    def _sum(self, terms: tuple[Term, ...]) -> Term:
        rows = [_by_shape(term) for term in terms]
        result = []
        for key in dict.fromkeys(key for row in rows for key in row):
            # A part is missing from a trace in which its coefficient happens to be 0.
            weights = tuple(row[key][1] if key in row else fmpq(0) for row in rows)
            parts = tuple(row[key][0] for row in rows if key in row)
            if len(parts) < len(rows) and len(set(parts)) > 1:
                raise Unfitted
            result.append(al.mul(self._number(weights), self._operation(parts)))
        return al.add(*result)

    def _operation(self, terms: tuple[Term, ...]) -> Term:
        if len(set(terms)) == 1:
            return terms[0]
        if len({(term.op, term.data, len(term.args)) for term in terms}) > 1:
            raise Unfitted
        columns = zip(*(term.args for term in terms), strict=True)
        return rebuilt(terms[0], tuple(map(self.unified, columns)))

    def _number(self, values: Numbers) -> Term:
        if len(set(values)) == 1:
            return num(values[0])
        if values not in self.fitted:
            # A guard such as 1/(n**2 + 1e-6), or a division in floats, leaves a near miss.
            tries = [values, *(tuple(_simplest(x, floor) for x in values) for floor in (0, 10))]
            found = next(filter(None, map(self._fit, tries)), None)
            if found is None:
                raise Unfitted
            self.fitted[values] = found
        return self.fitted[values]

    def _fit(self, values: Numbers) -> Term | None:
        for family in self._families():
            for power in (0, 1, 2, -1):
                scaled = tuple(x * n**power for x, n in zip(values, self.size[1], strict=True))
                fits = [
                    fit
                    for above, below in family
                    if len(above) + len(below) - 1 + _SPARE <= len(values)
                    and (fit := _quotient(scaled, above, below)) is not None
                ]
                if len({al.replace(fit, self.elsewhere) for fit in fits}) > 1:
                    raise Unfitted  # two counts happen to move together in these traces
                if fits:
                    parts = al.parts(fits[0]).items()
                    return al.add(*(al.mul(n, x, al.power(SIZE, -power)) for x, n in parts))
        return None

    def _families(self) -> Iterator[list[tuple[list[Feature], list[Feature]]]]:
        """What a numerator and a denominator may be linear in, the simplest first."""
        one, size, each = self.one, self.size, self.each
        of_one_count = [[one, size, own] for own in each]
        for spaces in (
            [[one, size]],
            [[one, own] for own in each],
            [[one, _power(own, 2)] for own in each],
            of_one_count,
            [[one, *each]],
            [[one, *(_power(own, -1) for own in each)]],
        ):
            yield [(space, [one]) for space in spaces]
            yield [([one], space) for space in spaces]
        yield [(space, space) for space in of_one_count]


def _power(feature: Feature, power: int) -> Feature:
    return al.power(feature[0], power), tuple(x**power for x in feature[1])


def _quotient(values: Numbers, above: list[Feature], below: list[Feature]) -> Term | None:
    """The quotient of combinations of these features that takes the values, if just one does."""
    rows = [
        [x[t] for _, x in above] + [-value * x[t] for _, x in below]
        for t, value in enumerate(values)
    ]
    reduced, rank = fmpq_mat(rows).rref()
    last = len(above) + len(below) - 1
    if rank != last:
        return None
    pivots = [next(j for j in range(last + 1) if reduced[i, j] != 0) for i in range(rank)]
    free = next(j for j in range(last + 1) if j not in pivots)
    weights = {free: fmpq(1)} | {j: -reduced[i, free] for i, j in enumerate(pivots)}
    lower = [weights[len(above) + j] for j in range(len(below))]
    if any(
        sum(w * x[t] for w, (_, x) in zip(lower, below, strict=True)) == 0
        for t in range(len(values))
    ):
        return None
    # The largest weight below the line is made 1, so that equal denominators are written alike.
    scale = max(lower[1:] if any(lower[1:]) else lower, key=abs)
    numerator = al.add(*(al.mul(weights[j] / scale, term) for j, (term, _) in enumerate(above)))
    denominator = al.add(*(al.mul(w / scale, x) for w, (x, _) in zip(lower, below, strict=True)))
    return al.div(numerator, denominator)


def _simplest(value: fmpq, floor: int) -> fmpq:
    """The plainest fraction within a part in 100,000 of the value's size plus the floor."""
    number = Fraction(int(value.p), int(value.q))
    for limit in (10, 100, 1000, 10_000, 100_000):
        near = number.limit_denominator(limit)
        if abs(near - number) <= (abs(number) + floor) / 100_000:
            return exact(near)
    return value


def _by_shape(term: Term) -> dict[tuple[object, int], tuple[Term, fmpq]]:
    """The parts of a sum and their coefficients, each under a key that ignores its numbers."""
    found: dict[tuple[object, int], tuple[Term, fmpq]] = {}
    for part, weight in al.parts(term).items():
        shape = part.op, part.names
        place = next(k for k in range(len(found) + 1) if (shape, k) not in found)
        found[shape, place] = part, weight
    return found
