"""What it means for two regression losses to be related.

Both have the same outputs, on the same ranges. A finding is about the labels that both allow.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from symloss.kernel.binary.shapes import order
from symloss.kernel.compare.findings import (
    Identical,
    MinimisersApart,
    Rescaled,
    SameStatistics,
    Unequal,
    Unscaled,
)
from symloss.kernel.compare.pairs import Pair
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Assignment, Finding, Written, no_finding
from symloss.kernel.proofs import conjuncts, require
from symloss.kernel.regression.findings import Learns, Place
from symloss.kernel.regression.statement import RegressionStatement
from symloss.kernel.rules import defined
from symloss.kernel.statements import throughout
from symloss.kernel.terms import Term, all_of, any_of, compare, holds, substitute, var


class RegressionPair(Pair[RegressionStatement]):
    """The coordinates are the outputs and the label y. Each side has one partial loss, in both."""

    def __init__(self, free: Sequence[RegressionStatement], values: Assignment) -> None:
        super().__init__(free, values)
        first, second = (side.reading for side in self.sides)
        if first.outputs != second.outputs:
            raise InputError("to be compared, two regression losses need the same --outputs")
        for name in first.outputs:
            if first.ranges[name] != second.ranges[name]:
                raise InputError(f"to be compared, two losses need the same range of {name}")
        self.outputs = first.outputs
        self.slopes = first.slopes or second.slopes
        self.partials = [[first.loss], [second.loss]]
        self.label_range = all_of(*dict.fromkeys(conjuncts(all_of(first.labels, second.labels))))
        ranges = (first.ranges[name].contains(var(name)) for name in self.outputs)
        self.output_range = all_of(*ranges)
        self.inside = all_of(self.label_range, self.output_range)

    def everywhere(self, claim: Term) -> Term:
        return throughout(all_of(self.domain, self.inside), claim)

    def point(self, output: Written) -> tuple[dict[str, Term], Term]:
        """Several outputs are written as a list."""
        entries = output.entries if len(self.outputs) > 1 else [output]
        require(len(entries) == len(self.outputs), "each output needs one value")
        point = {name: x.formula() for name, x in zip(self.outputs, entries, strict=True)}
        return point, all_of(*map(defined, point.values()), substitute(self.output_range, point))

    def _at(self, output: Written, label: Written) -> tuple[list[Term], Term]:
        """The two losses there, and the condition that the output and the label are in range."""
        (point, inside), y = self.point(output), label.formula()
        is_label = all_of(defined(y), holds(substitute(self.label_range, {"y": y})))
        values = [substitute(loss, {**point, "y": y}) for (loss,) in self.partials]
        return values, all_of(inside, is_label)

    def claims(self, finding: Finding) -> list[Term]:
        match finding:
            case SameStatistics():
                return self._same_statistics(finding)
            case MinimisersApart() if not self.names:
                return [*self.both(finding.minimisers), self._apart(finding)]
        require(not self.slopes, "a loss that is given by its derivative has no values")
        (first,), (second,) = self.partials
        match finding:
            case Identical():
                return [self.everywhere(compare(first, "==", second))]
            case Rescaled(ratio, (offset,)):
                factor, shift = ratio.formula(self.names), offset.formula([*self.names, "y"])
                equal = compare(first, "==", factor * second + shift)
                return [throughout(self.domain, compare(factor, ">")), self.everywhere(equal)]
            case Unequal(output, label) if not self.names:
                (a, b), inside = self._at(output, Written(label))
                return [all_of(inside, compare(a, "!=", b))]
            case Unscaled(start, stop, (one, other)) if not self.names:
                (a, b), inside = self._changes(start, stop, one)
                (c, d), also = self._changes(start, stop, other)
                return [all_of(inside, also, compare(a * d, "!=", b * c))]
        raise no_finding()

    def _changes(self, start: Written, stop: Written, label: Written) -> tuple[list[Term], Term]:
        (before, first), (after, second) = self._at(start, label), self._at(stop, label)
        return [b - a for a, b in zip(before, after, strict=True)], all_of(first, second)

    def _same_statistics(self, found: SameStatistics) -> list[Term]:
        """Each output's statistic may mention only the outputs before it.

        Whatever the later outputs are, the first is then best at the same values in both losses;
        given it, so is the second, and so on. So the two have the same minimisers.
        """
        outputs = [first.output for first, _ in found.statistics]
        require(sorted(outputs) == sorted(self.outputs), "each output needs one statistic")
        claims = []
        for index, (first, second) in enumerate(found.statistics):
            heads = [(x.output, x.kind, x.clipped) for x in (first, second)]
            require(heads[0] == heads[1], "the statistics are of different kinds")
            names = [*self.names, "y", *outputs[: index + 1]]
            parts = zip(_parts(first, names), _parts(second, names), strict=True)
            same = all_of(*(compare(a, "==", b) for a, b in parts))
            # A link need not exist at a closed end of the range, where it stands for its limit.
            low, high, *_ = self.sides[0].reading.ranges[first.output]
            z = var(first.output)
            interior = all_of(order(low, "<", z), order(z, "<", high))
            region = all_of(self.domain, self.inside, interior)
            claims += [*self.both([first, second]), throughout(region, same)]
        return claims

    def _apart(self, found: MinimisersApart) -> Term:
        """In one output, no minimiser of A is one of B's; or one side has one that the other lacks.

        A place holds every minimiser, and if it is exact then each of its ends is a minimiser.
        """
        first, second = found.minimisers
        same = (first.labels, first.weights) == (second.labels, second.weights)
        require(same, "the minimisers are for different distributions")
        places = [[x for x in side.places if x.output == found.output] for side in (first, second)]
        require(all(len(row) == 1 for row in places), "there is no such output")
        (a,), (b,) = places
        pairs = product(_intervals(a), _intervals(b))
        ways = [all_of(*(_disjoint(mine, other) for mine, other in pairs))]
        for mine, other in ((a, b), (b, a)):
            if mine.exact and len(self.outputs) == 1:
                for end in (x for interval in _intervals(mine) for x in interval):
                    ways.append(all_of(*(_disjoint((end, end), x) for x in _intervals(other))))
        return any_of(*ways)


def _parts(learns: Learns, names: Sequence[str]) -> list[Term]:
    parts = (learns.link, learns.of, learns.weight, learns.level or Written("0"))
    return [part.formula(names) for part in parts]


def _intervals(place: Place) -> list[tuple[Term, Term]]:
    require(place.intervals, "a place has no interval")
    return [(low.end(), high.end()) for low, high in place.intervals]


def _disjoint(first: tuple[Term, Term], second: tuple[Term, Term]) -> Term:
    return any_of(order(first[1], "<", second[0]), order(second[1], "<", first[0]))
