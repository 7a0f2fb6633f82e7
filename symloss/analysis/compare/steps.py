"""The steps of a comparison: guess how two losses are related, and have the kernel check it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Generic, TypeVar, cast

from symloss.analysis.compare import matching
from symloss.formulas.printing import show
from symloss.kernel.certificate import Theorem
from symloss.kernel.compare.findings import (
    Identical,
    PairFinding,
    Related,
    Rescaled,
    Unequal,
    Unscaled,
)
from symloss.kernel.compare.pairs import BinaryPair, ClassPair
from symloss.kernel.compare.regression import RegressionPair
from symloss.kernel.compare.statement import ComparisonStatement
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.findings import Assignment, Written, assignment_of
from symloss.kernel.terms import NIL, Term, all_of, compare, substitute
from symloss.results.compare import LEVELS, Comparison
from symloss.search.budget import TIMED_OUT, Budget, OutOfTime
from symloss.search.claims import find_point
from symloss.search.compare.prover import PairProver, simplified

Kind = TypeVar("Kind", BinaryPair, ClassPair, RegressionPair)
_FITTED = 9  # settings through which a matching formula must pass


class Comparer(ABC, Generic[Kind]):
    """The steps of a comparison. A subclass supplies those that depend on the kind of loss."""

    def __init__(self, statement: ComparisonStatement, budget: Budget) -> None:
        self.statement, self.budget = statement, budget
        self.prover = PairProver(statement, budget)
        self.free: Kind = cast(Kind, statement.pair({}))

    @abstractmethod
    def slopes(self, pair: Kind) -> matching.Slopes:
        """Derivatives of the two losses that are proportional if the losses are."""

    @abstractmethod
    def anchors(self, pair: Kind) -> Sequence[str]:
        """Simple outputs at which to read off a factor and a shift."""

    @abstractmethod
    def written(self, pair: Kind, point: Mapping[str, Term]) -> str:
        """The output that has these coordinates."""

    @abstractmethod
    def same_optimum(self, pair: Kind, given: Assignment, likely: bool) -> Theorem | None:
        """``likely`` says that the slopes suggest it."""

    @abstractmethod
    def different(self, at: Any) -> list[Theorem]:
        """A posterior at which the minimisers differ, ``at`` if it can be; then any remarks."""

    def offsets(self, pair: Kind) -> Iterator[Mapping[str, Term]]:
        """Outputs at which to read off the shifts."""
        yield pair.point(Written(self.anchors(pair)[0]))[0]

    def region(self, pair: Kind) -> Term:
        """The range of the names that a shift may have."""
        return pair.domain

    def no_difference(self) -> str:
        return "neither a relation nor a posterior at which the minimisers differ was proved"

    def _pair(self, given: Assignment) -> Kind | None:
        try:
            return cast(Kind, self.statement.pair(given))
        except (Rejected, InputError):  # the values are out of range
            return None

    def relate(self, given: Assignment, levels: Sequence[str] = LEVELS) -> Theorem | None:
        """The closest of these relations that can be proved, with some parameters given values."""
        pair = self._pair(given)
        if pair is None:
            return None
        slopes = self.slopes(pair)
        points = matching.real_settings(pair.names, pair.domain, 3)
        if not points:
            return None
        if slopes.seem("rescaled", points):
            for finding in self._scalings(pair, slopes):
                if theorem := self.prover.establish(replace(finding, given=given)):
                    return theorem
        if "same_optimum" in levels:
            return self.same_optimum(pair, given, slopes.seem("same_optimum", points))
        return None

    def _scalings(self, pair: Kind, slopes: matching.Slopes) -> Iterator[PairFinding]:
        anchors = [pair.point(Written(text))[0] for text in self.anchors(pair)]
        (setting,) = matching.real_settings(pair.names, pair.domain, 1)

        def simple(term: Term, region: Term) -> Term | None:
            """Where a parameter decides on the branch, any branch serves as a guess."""
            return simplified(term, region) or simplified(matching.branch_at(term, setting), region)

        ratios = (
            simple(substitute(a / b, anchor), pair.domain)
            for anchor in anchors
            for a, b in zip(slopes.first, slopes.second, strict=True)
        )
        factor = min(filter(None, ratios), key=lambda term: len(show(term)), default=None)
        if factor is None:
            return
        written = Written(show(factor))
        if pair.slopes:
            yield Rescaled(written)
            return
        gaps = [a - factor * b for a, b in zip(*pair.partials, strict=True)]
        for output in self.offsets(pair):
            found = [simple(substitute(gap, output), self.region(pair)) for gap in gaps]
            shifts = tuple(Written(show(shift)) for shift in found if shift is not None)
            has_all = len(shifts) == len(gaps)
            if written.text == "1" and (not has_all or all(shift.text == "0" for shift in shifts)):
                yield Identical()
            if has_all:
                yield Rescaled(written, shifts)

    def match(self, unknown: Sequence[str]) -> Theorem | None:
        """A relation that holds for some values of these parameters, and all values of the rest."""
        free = self.free
        rest = [name for name in free.names if name not in unknown]
        bounds = free.domain
        own = matching.conditions_on(bounds, rest)
        points = matching.settings(rest, own, _FITTED)
        if not (0 < len(unknown) <= 4 and points):
            return None
        for level in LEVELS:
            terms = matching.fit(self.slopes(free), level, unknown, bounds, points, self.budget)
            if terms and (theorem := self.relate({k: Written(show(v)) for k, v in terms.items()})):
                return theorem
        if len(unknown) == 1:  # the place of a kink leaves no trace in slopes that are constant
            values = map(assignment_of, matching.special_values(unknown))
            return next(filter(None, (self.relate(given, LEVELS[:2]) for given in values)), None)
        return None

    def points(self) -> Iterator[tuple[Kind, Assignment]]:
        """The pair at simple values of all its parameters."""
        free = self.free
        for setting in matching.plain_settings(free.names, free.domain):
            given = {name: Written(str(value)) for name, value in setting.items()}
            if (pair := self._pair(given)) is not None:
                yield pair, given

    def unequal(self) -> Theorem | None:
        """An output at which the two values differ."""
        free = self.free
        if free.slopes:
            return None
        for y, a, b in zip(free.labels, *free.partials, strict=True):
            point = find_point(compare(a, "!=", b), self.budget, all_of(free.domain, free.inside))
            if point is not None:
                given = {name: Written(show(point.get(name, NIL))) for name in free.names}
                output = Written(self.written(free, point))
                return self.prover.establish(Unequal(output, y, given=given))
        return None

    def unscaled(self) -> Theorem | None:
        """Two outputs between which the changes of one loss are no multiple of the other's."""
        for pair, given in self.points():
            if pair.slopes:
                continue
            start, *others = map(Written, self.anchors(pair))
            for stop in others:
                if theorem := self.prover.establish(Unscaled(start, stop, given=given)):
                    return theorem
        return None

    def coincidences(self, own: Sequence[str]) -> Iterator[Theorem]:
        """Values of the parameters at which different losses are nevertheless the same."""
        matched = self.match(own)
        if matched is not None:
            yield matched
        for given in map(assignment_of, matching.special_values(self.free.names[:4])):
            is_new = matched is None or given != matched.found_as(Related).given
            if is_new and (theorem := self.relate(given, LEVELS[:2])):
                yield theorem

    def run(self, losses: Sequence[Any], at: Any, progress: Callable[[str], object]) -> Comparison:
        first, second = (set(loss.parameters) for loss in losses)
        main: Theorem | None = None
        others: list[Theorem] = []
        with suppress(OutOfTime), self.budget.watching():
            progress("comparing")
            main = self.relate({})
            if main is None or _relation(main) != "identical":
                progress("matching parameters")
                matched = self.match(sorted(second - first))
                if matched and (main is None or _rank(matched) < _rank(main)):
                    if main is None:
                        main = matched
                    else:
                        others = [matched]
            if main is None:
                progress("looking for a counterexample")
                found = self.different(at)
                main, others = next(iter(found), None), found[1:]
                others += self.coincidences(sorted(first - second))
            if main is None or _relation(main) in LEVELS[1:] or _is_matched(main):
                others += filter(None, [self.unequal()])
            if main is None or _relation(main) == "same_optimum":
                others += filter(None, [self.unscaled()])
        reason = None if main else self._reason()
        return Comparison((losses[0], losses[1]), reason, self.statement, main, tuple(others))

    def _reason(self) -> str:
        with suppress(OutOfTime), self.budget.watching():
            self.budget.spend(0)
            return self._obstacle()
        return TIMED_OUT.reason

    def _obstacle(self) -> str:
        free = self.free
        slopes, points = self.slopes(free), matching.real_settings(free.names, free.domain, 3)
        if slopes.seem("rescaled", points):
            return (
                "no relation was proved, though the slopes are proportional at the ordinary "
                "outputs sampled (evidence, not proof); a clamp in a tail can cause this"
            )
        return self.no_difference()


def _relation(theorem: Theorem) -> str:
    return theorem.found_as(Related).relation


def _rank(theorem: Theorem) -> int:
    return LEVELS.index(_relation(theorem))


def _is_matched(theorem: Theorem) -> bool:
    return bool(theorem.found_as(Related).given) and _relation(theorem) != "different"
