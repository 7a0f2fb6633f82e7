"""The steps of a comparison that are particular to regression losses."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice, pairwise, product
from typing import Any

from flint import fmpq

from symloss.analysis.compare import matching
from symloss.analysis.compare.steps import Comparer
from symloss.analysis.regression.domains import refuse_undefined
from symloss.analysis.regression.labels import MAX_CERTIFIED, read_sample
from symloss.formulas.derivatives import differentiate, without_zeros
from symloss.formulas.printing import show
from symloss.kernel.certificate import Theorem
from symloss.kernel.compare.findings import MinimisersApart, SameStatistics, Unequal, Unscaled
from symloss.kernel.compare.regression import RegressionPair
from symloss.kernel.compare.statement import ComparisonStatement
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Assignment, Written
from symloss.kernel.regression.findings import Learns, MinimisersAt
from symloss.kernel.terms import NIL, Term, all_of, compare, num, substitute
from symloss.losses.loss import Loss
from symloss.numeric.evaluation import evaluate
from symloss.numeric.regression import minimise
from symloss.results.compare import Comparison
from symloss.search.budget import Budget, OutOfTime
from symloss.search.claims import find_point
from symloss.search.regression.forms import inner_points
from symloss.search.regression.study import RegressionStudy

Labels = tuple[tuple[Written, ...], tuple[Written, ...]]  # and their weights

_LABELS = ("1", "2", "7", "0", "-3", "3/8", "20")
# Skewed lists, since most statistics of a symmetric one agree; then other scales and signs.
_LISTS = (
    "1,2,7", "1,2,3,5,20", "0,0,1", "1/10,1/5,7/10", "-7,-2,-1", "-3,1,2", "10,20,700",
    "1,1,1,1,1,1,1,1,1,2,3", "1,2,3,3,3,3,3,3,3,3,3", "1/1000,1/500,7/1000", "1000,2000,7000000",
    "1,3", "1,2,7,20",
)  # fmt: skip
_MOST_CERTIFIED = 4  # distributions, at each setting of the parameters


class _Regression(Comparer[RegressionPair]):
    def _labels(self, pair: RegressionPair) -> list[Term]:
        """Simple labels that both losses allow. The ends of the range may be formulas."""
        points = [x for side in pair.sides for x in inner_points(side.reading.ranges["y"])]
        candidates = dict.fromkeys([*(Written(text).term for text in _LABELS), *points])
        settings = matching.real_settings(pair.names, pair.domain, 3)
        allowed = (
            y
            for y in candidates
            if all(matching.holds(substitute(pair.label_range, {"y": y}), x) for x in settings)
        )
        return list(islice(allowed, len(_LABELS)))

    def slopes(self, pair: RegressionPair) -> matching.Slopes:
        labels, sides = self._labels(pair), []
        for side in pair.sides:
            reading = side.reading
            slopes = [
                reading.loss if reading.slopes else differentiate(reading.loss, name)
                for name in pair.outputs
            ]
            sides.append([without_zeros(substitute(x, {"y": y})) for x in slopes for y in labels])
        points = (pair.point(Written(text))[0] for text in self.anchors(pair))
        outputs = [{k: evaluate(x) for k, x in point.items()} for point in points]
        return matching.Slopes(sides[0], sides[1], outputs)

    def anchors(self, pair: RegressionPair) -> Sequence[str]:
        """None is a label, since a loss often has a kink or no slope there."""
        ranges, labels = pair.sides[0].reading.ranges, self._labels(pair)
        columns = []
        for name in pair.outputs:
            points = [x for x in inner_points(ranges[name])[:5] if not x.names]
            between = [a + (b - a) * num(fmpq(5, 13)) for a, b in pairwise(points)]
            columns.append([x for x in (*points, *between) if x not in labels][:6])
        rows = zip(*columns, strict=False)
        return [self.written(pair, dict(zip(pair.outputs, row, strict=True))) for row in rows]

    def offsets(self, pair: RegressionPair) -> Iterator[Mapping[str, Term]]:
        """Where the output is the label, most losses are simplest."""
        if len(pair.outputs) == 1:
            yield {pair.outputs[0]: Written("y").term}
        yield from super().offsets(pair)

    def written(self, pair: RegressionPair, point: Mapping[str, Term]) -> str:
        ranges = pair.sides[0].reading.ranges
        texts = [show(point.get(name) or inner_points(ranges[name])[0]) for name in pair.outputs]
        return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"

    def region(self, pair: RegressionPair) -> Term:
        return all_of(pair.domain, pair.label_range)

    def same_optimum(self, pair: RegressionPair, given: Assignment, likely: bool) -> Theorem | None:
        studies = [RegressionStudy(side, self.budget) for side in pair.sides]
        known, rows = [], []
        for name in pair.outputs:
            for study in studies:
                if not isinstance(theorem := study.statistic(name), Theorem):
                    return None
                known.append(theorem)
            rows.append((known[-2].found_as(Learns), known[-1].found_as(Learns)))
        rows.sort(key=lambda row: len(_outputs_in(row[0]) & set(pair.outputs)))
        return self.prover.establish(SameStatistics(tuple(rows), given=given), known)

    def different(self, at: Any) -> list[Theorem]:
        for pair, given in self.points():
            studies = [RegressionStudy(side, self.budget) for side in pair.sides]
            for labels, output in islice(self._telling(pair, at), _MOST_CERTIFIED):
                found = [study.minimisers(*labels) for study in studies]
                known = [x for x in found if isinstance(x, Theorem)]
                if len(known) < 2:
                    continue
                first, second = (theorem.found_as(MinimisersAt) for theorem in known)
                finding = MinimisersApart((first, second), output, given=given)
                if theorem := self.prover.establish(finding, known):
                    return [theorem]
        return []

    def _telling(self, pair: RegressionPair, at: Any) -> Iterator[tuple[Labels, str]]:
        """Distributions, each with an output in which the minimisers seem to differ."""
        readings = [side.reading for side in pair.sides]
        own = (",".join(map(show, row)) for row in combinations(self._labels(pair)[:4], 3))
        for labels in dict.fromkeys([*([] if at is None else [at]), *_LISTS, *own]):
            self.budget.spend()
            try:
                samples = [read_sample(reading, labels) for reading in readings]
                first, second = (minimise(x, *samples[0][:2]) for x in readings)
            except (InputError, ArithmeticError):  # a label is out of range, or nothing was found
                continue
            for name in pair.outputs:
                ends = zip(first[name], second[name], strict=True)
                # Rounding is far below this, and an epsilon in the loss may not be.
                if samples[0].exact and any(
                    abs(a - b) > 1e-13 * min(abs(a), abs(b)) for a, b in ends
                ):
                    yield samples[0].exact, name

    def unequal(self) -> Theorem | None:
        free = self.free
        if free.slopes:
            return None
        (first,), (second,) = free.partials
        everywhere = all_of(free.domain, free.inside)
        if (point := find_point(compare(first, "!=", second), self.budget, everywhere)) is None:
            return None
        given = {name: Written(show(point.get(name, NIL))) for name in free.names}
        output, label = Written(self.written(free, point)), show(point.get("y", NIL))
        return self.prover.establish(Unequal(output, label, given=given))

    def unscaled(self) -> Theorem | None:
        for pair, given in self.points():
            if pair.slopes:
                return None
            start, *others = map(Written, self.anchors(pair))
            first, *labels = (Written(show(y)) for y in self._labels(pair))
            for stop, label in product(others, labels):
                finding = Unscaled(start, stop, (first, label), given=given)
                if theorem := self.prover.establish(finding):
                    return theorem
        return None

    def no_difference(self) -> str:
        return "neither a relation nor labels for which the minimisers differ was proved"


def _outputs_in(learns: Learns) -> set[str]:
    return {name for part in (learns.link, learns.of, learns.weight) for name in part.term.names}


def compare_regression(
    statement: ComparisonStatement,
    losses: Sequence[Loss],
    at: Any,
    budget: Budget,
    progress: Callable[[str], object],
) -> Comparison:
    """``at`` is a list of labels to try as the counterexample."""
    for loss, side in zip(losses, statement.sides, strict=True):
        refuse_undefined(loss, RegressionStudy(side, budget))
    if at is not None:
        if any(read_sample(side.reading, at).exact is None for side in statement.sides):
            raise InputError(f"a counterexample has at most {MAX_CERTIFIED} distinct labels")
        at = at if isinstance(at, str) else tuple(at)
    comparison = _Regression(statement, budget).run(losses, at, progress)
    if comparison.relation == "different":
        with suppress(OutOfTime), budget.watching():
            return replace(comparison, notes=tuple(_other_links(statement, losses[0], budget)))
    return comparison


def _other_links(statement: ComparisonStatement, loss: Loss, budget: Budget) -> Iterator[str]:
    """Outputs that differ may hold the same statistic, as a rate and a log rate do."""
    studies = [RegressionStudy(side, budget) for side in statement.sides]
    for name in loss.outputs or "z":
        known = [x for x in (study.statistic(name) for study in studies) if isinstance(x, Theorem)]
        found = [theorem.found for theorem in known if isinstance(theorem.found, Learns)]
        if len(found) < 2:
            continue
        first, second = found
        if first.link != second.link and replace(first, link=second.link) == second:
            yield (
                f"Both learn the same statistic, on different scales: it is {first.link.text} "
                f"in A, and {second.link.text} in B."
            )
