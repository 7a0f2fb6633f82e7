"""Everything that the search can establish about one binary loss."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any, TypeVar

from flint import arb, fmpq

from symloss.kernel.certificate import Theorem, goal_of
from symloss.kernel.context import Context, context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.normal import Undecided
from symloss.kernel.printing import show
from symloss.kernel.proofs import Goal, Proof, suppose
from symloss.kernel.rules import defined
from symloss.kernel.shapes import Shape
from symloss.kernel.statements import LossStatement, formula, throughout
from symloss.kernel.terms import (
    NEG,
    NONZERO,
    POS,
    TRUE,
    Term,
    all_of,
    compare,
    holds,
    negate,
    num,
    substitute,
    var,
)
from symloss.search import optimum
from symloss.search.budget import TIMED_OUT, Budget, OutOfTime, Unknown
from symloss.search.claims import QUICK, attempt, find_point
from symloss.search.counterexamples import counterexamples
from symloss.search.landscape import Best, value_of
from symloss.search.numbers import precision, rational, recognise, sign_of
from symloss.search.points import PointSearch, Values
from symloss.search.properties import MAX_WITNESSES, LossProver, settings_in
from symloss.search.prover import closed_end
from symloss.search.regions import describe, in_cells
from symloss.search.sampling import seen_signs
from symloss.search.shaping import shaped
from symloss.search.witnesses import Evidence, landscape

FIRST_TRY, FULL_TRY = 8_000, 40_000  # steps
_TEST_POSTERIORS = [fmpq(text) for text in ("3/10", "17/20", "1/1000", "999/1000", "1/2")]
_Result = TypeVar("_Result")


class Study:
    """Each method gives a theorem, or says why there is none. Later ones reuse earlier proofs."""

    def __init__(self, statement: LossStatement, budget: Budget) -> None:
        self.statement, self.budget, self.prover = statement, budget, LossProver(budget)
        self.loss, self.domain = statement.loss, statement.reading.domain
        self.parameters = statement.reading.parameters
        self._cells: dict[str, tuple[list[Term], list[tuple[Values, bool | None]]]] = {}

    def _guarded(self, work: Callable[[], Theorem | None], what: str) -> Theorem | Unknown:
        self.prover.obstacle = ""
        try:
            found = None
            with precision(), self.budget.allowance(10 * FULL_TRY):
                found = work()
        except OutOfTime:
            return TIMED_OUT
        except (Rejected, RecursionError) as error:
            return Unknown(f"{what}: {error}")
        return found or Unknown(f"{what}: {self.prover.obstacle}" if self.prover.obstacle else what)

    def _establish(
        self,
        finding: dict[str, Any],
        steps: int = FULL_TRY,
        tactic: Callable[[Goal], Proof | None] | None = None,
    ) -> Theorem | None:
        with self.budget.allowance(steps):
            try:
                proof = (tactic or self.prover.solve)(goal_of(self.statement, finding))
                return proof and Theorem(self.statement, finding, proof)
            except (Rejected, InputError) as error:
                self.prover.obstacle = str(error)
        return None

    def undefined_point(self) -> Values | None:
        """Parameters and an output at which the loss is undefined, if some are found."""
        reading = self.statement.reading
        domain = all_of(self.domain, self.loss.inside(var(reading.output)))
        both = all_of(defined(reading.one), defined(reading.zero))
        try:
            if attempt(self.prover, Goal(context(), throughout(domain, both)), QUICK):
                return None
        except OutOfTime:
            return None
        return find_point(negate(holds(both)), self.budget, domain)

    def samples(self) -> list[Values]:
        """Simple values of the parameters, in range."""
        return self._settings

    @cached_property
    def _settings(self) -> list[Values]:
        with precision():
            search = PointSearch(self.domain, holds(self.domain), Budget(), self.parameters)
            found = list(islice(search.grid(300), 8))
        point = None if found else find_point(self.domain, Budget(5))
        return found or ([] if point is None else [dict.fromkeys(self.parameters, num(1)) | point])

    def verdict(self, name: str) -> Theorem | Unknown:
        proved = {"property": name, "verdict": "proved"}

        def work() -> Theorem | None:
            return (
                self._refute(name, self._settings[:3], thorough=False)
                or self._establish(proved, FIRST_TRY // 3)
                or self._refute(name, self._settings[:1], thorough=True)
                or self._by_cells(name, proved)
                or self._refute(name, self._settings[1:], thorough=True)
                or self._establish(proved)
            )

        return self._guarded(work, "the search found neither a proof nor a counterexample")

    def _refute(self, name: str, settings: Iterable[Values], *, thorough: bool) -> Theorem | None:
        for setting in settings:
            loss = Shape(substitute(self.loss.term, setting))
            try:
                for witness in islice(
                    counterexamples(loss, name, self.budget, thorough=thorough),
                    MAX_WITNESSES if thorough else 2,
                ):
                    values = {key: show(value) for key, value in (setting | witness).items()}
                    finding = {"property": name, "verdict": "refuted", "counterexample": values}
                    if theorem := self._establish(finding, FIRST_TRY):
                        return theorem
            except Rejected as error:
                self.prover.obstacle = str(error)
        return None

    def _cellwise(
        self, name: str, leaf: Callable[[Goal], Proof | None], cuts: list[Term]
    ) -> Callable[[Goal], Proof | None]:
        def inside(goal: Goal) -> Proof | None:
            return in_cells(self.prover, goal, self.loss.term, name, leaf, cuts)

        return lambda goal: self.prover.under(goal, self.domain, inside)

    def _survey(self, name: str) -> tuple[list[Term], list[tuple[Values, bool | None]]]:
        """The cuts of the range, and points of each cell with what was proved there."""
        if name in self._cells:
            return self._cells[name]
        cuts, labelled = self._cells[name] = [], []

        def leaf(goal: Goal) -> Proof | None:
            loss, values = (
                Shape(self.prover.now(self.loss.term)),
                {n: self.prover.now(var(n)) for n in self.parameters},
            )
            free = frozenset().union(*(value.names for value in values.values()))
            search = PointSearch(
                all_of(*(compare(*fact) for fact in goal.context.facts)), TRUE, self.budget, free
            )
            points = [*islice(search.grid(100), 1), *settings_in(goal.context, free, 12)]
            label = self._label(goal.context, loss, name, points[0]) if points else None
            labelled.extend(
                ({n: substitute(v, point) for n, v in values.items()}, label) for point in points
            )
            return self.prover.close(self.prover.step(goal, "evident"))

        with self.budget.allowance(4 * FULL_TRY):
            anything = Term("or", (TRUE, self.loss.says("has", data=name)))
            if self._cellwise(name, leaf, cuts)(Goal(context(), throughout(self.domain, anything))):
                return cuts, labelled
        labelled.append(({}, None))
        return cuts, labelled

    def _label(self, region: Context, loss: Shape, name: str, point: Values) -> bool | None:
        """Whether the property holds in a cell, if that can be proved."""
        try:
            example = Shape(substitute(loss.term, point))
            fails = (
                next(counterexamples(example, name, self.budget, thorough=False), None) is not None
            )
        except Rejected:
            fails = False
        for label in (not fails, fails):
            with self.budget.allowance(FULL_TRY // 2):
                if self.prover.solve(
                    Goal(region, loss.says("has" if label else "lacks", data=name))
                ):
                    return label
        return None

    def _by_cells(self, name: str, proved: dict[str, Any]) -> Theorem | None:
        if not self.parameters:
            return None
        _, labelled = self._survey(name)
        if labelled and all(label for _, label in labelled):
            return self._establish(proved, tactic=self._cellwise(name, self.prover.solve, []))
        doubtful = sorted(
            (point for point, label in labelled if point and not label),
            key=lambda point: len(repr(point)),
        )
        plain = ({n: context().normal(v) for n, v in point.items()} for point in doubtful[:4])
        return self._refute(name, plain, thorough=True)

    def region(self, name: str) -> Theorem | Unknown:
        """The exact condition on the parameters under which a property holds."""

        def work() -> Theorem | None:
            cuts, labelled = self._survey(name)
            known = [(point, label) for point, label in labelled if label is not None]
            condition = describe(cuts, known) if known and len(known) == len(labelled) else None
            finding = {"property": name, "holds_iff": show(condition or TRUE)}
            return condition and self._establish(
                finding, 2 * FULL_TRY, self._cellwise(name, self.prover.solve, [])
            )

        return self._guarded(work, "the property was not decided on every part of the range")

    def optimum_at(self, text: str) -> Theorem | Unknown:
        """The only minimiser at one posterior, exactly or between two close decimals."""
        if self.loss.term.names:
            return Unknown("the optimum depends on parameters that are not fixed")

        def work() -> Theorem | None:
            view, p = landscape(shaped(context(), self.loss).term), value_of(formula(text))
            found = [] if p is None else view.minimisers(p)
            if len(found) != 1 or found[0].flat:
                self.prover.obstacle = (
                    "numerically, there are several" if found else "numerically, there is none"
                )
                return None
            best = found[0]
            if best.knot is not None or best.piece is None:
                return self._establish(
                    {"at": text, "between": [show(view.loss.knots[best.knot or 0])] * 2}
                )
            exact = (
                recognise(best.x, 55) if abs(best.x) > 1e-50 or self.loss.output == "z" else None
            )
            if exact is not None and (
                theorem := self._establish({"at": text, "between": [str(exact)] * 2})
            ):
                return theorem
            bounds = optimum.enclosure(best.x, *view.knots[best.piece : best.piece + 2])
            self.prover.enclosure = formula(bounds[0]), formula(bounds[1])
            try:
                return self._establish({"at": text, "between": list(bounds)})
            finally:
                self.prover.enclosure = None

        return self._guarded(work, "no unique minimiser was established")

    def _typical(self) -> tuple[Context, Shape]:
        """An open cell of the range, with the loss's shape in it."""
        region = suppose(context(), self.domain, TRUE).context
        while True:
            try:
                if (factor := closed_end(region)) is None:
                    return region, shaped(region, self.loss)
            except Undecided as error:
                factor = error.factor
            found = seen_signs(region, factor)
            if not found & NONZERO:
                raise Rejected("the range has no interior")
            region = region.given(factor, POS if found & POS else NEG)

    def _minimisers(self) -> Iterator[tuple[Values, list[Best]]]:
        """Numerical minimisers at some settings and posteriors."""
        for setting in self._settings[:4]:
            loss = shaped(context(), Shape(substitute(self.loss.term, setting)))
            evidence = Evidence(context(), loss, [{}], self.budget, thorough=False)
            for p in (*map(num, _TEST_POSTERIORS), *evidence.posteriors[7:]):
                yield setting | {"p": p}, evidence.minimisers(p)[0]

    def closed_form(self, proposals: Iterable[Term] = ()) -> Theorem | Unknown:
        """A formula for the only minimiser, at every posterior."""

        def fits(proposal: Term) -> bool:
            return all(
                len(row) == 1 and _agree(substitute(proposal, values), row[0].x)
                for values, row in self._minimisers()
            )

        def work() -> Theorem | None:
            if any(len(row) != 1 for _, row in self._minimisers()):
                self.prover.obstacle = "numerically, the minimiser is not always unique"
                return None
            own = (x for _ in (0,) for x in optimum.optima(*self._typical()))
            for proposal in islice(filter(fits, chain(proposals, own)), 4):
                self.prover.rivals = [proposal]
                try:
                    if theorem := self._establish({"optimum": show(proposal)}, 2 * FIRST_TRY):
                        return theorem
                finally:
                    self.prover.rivals = []
            return None

        return self._guarded(work, "no closed form was found")

    def posterior(self, proposals: Iterable[Term] = ()) -> Theorem | Unknown:
        """The map from the optimum back to the posterior, on as wide an interval as is found."""

        def fits(link: Term, low: Term, high: Term) -> bool:
            for setting in self._settings[:4]:
                first, last = (value_of(substitute(end, setting)) for end in (low, high))
                view = landscape(shaped(context(), Shape(substitute(self.loss.term, setting))).term)
                if first is None or last is None or not first < last:
                    return False
                for share in _TEST_POSTERIORS:
                    self.budget.spend()
                    p = first + (last - first) * share
                    row = view.minimisers(p)
                    if len(row) == 0 or any(
                        b.flat or b.knot in (0, len(view.knots) - 1) for b in row
                    ):
                        return False
                    values = [
                        setting
                        | {
                            self.loss.output: view.loss.knots[b.knot]
                            if b.knot
                            else num(rational(b.x))
                        }
                        for b in row
                    ]
                    if not all(
                        _agree(substitute(link, v), p) or abs(1 - b.x) < 1e-40
                        for v, b in zip(values, row, strict=True)
                    ):
                        return False
            return True

        def work() -> Theorem | None:
            offered = list(proposals)
            maps = (m for m in optimum.posterior_maps(*self._typical()) if fits(*m))
            for link, low, high in islice(maps, 3):
                tidier = (
                    [] if link.op == "where" else [m for m in offered if fits(m, low, high)][:1]
                )
                for choice in dict.fromkeys([*tidier, link]):
                    if theorem := self._establish(
                        {"posterior": show(choice), "on": [show(low), show(high)]}, FIRST_TRY
                    ):
                        return theorem
            return None

        return self._guarded(work, "no map from the output back to the posterior was found")

    def threshold(self) -> Theorem | Unknown:
        """The posterior at which the minimiser crosses the centre."""

        def work() -> Theorem | None:
            if (
                goal_of(self.statement, {"property": "calibrated", "verdict": "proved"})
                in self.prover.proved
            ):
                if theorem := self._establish({"threshold": "1/2"}, FIRST_TRY):
                    return theorem
            region, loss = self._typical()
            settings = settings_in(region, loss.term.names, 2)
            evidence = Evidence(region, loss, settings, self.budget, thorough=False)
            centre = evidence.values(loss.centre)[0]
            for p in evidence.critical:
                rows = (
                    (side, evidence.minimisers(p + (end - p) / 10**50))
                    for side, end in ((NEG, 0), (POS, 1))
                )
                if all(
                    row and all(sign_of(b.x - centre) == side for b in row)
                    for side, both in rows
                    for row in both
                ):
                    if theorem := self._establish(
                        {"threshold": show(optimum.tidy(region, p))}, FIRST_TRY
                    ):
                        return theorem
            return None

        return self._guarded(work, "no single posterior was found at which the decision flips")


def _agree(constant: Term, expected: arb) -> bool:
    value = value_of(constant)
    if value is None:
        try:
            value = value_of(context().normal(constant))
        except Rejected:
            return False
    return value is not None and bool(abs(value - expected) <= 1e-30 * (1 + abs(expected)))
