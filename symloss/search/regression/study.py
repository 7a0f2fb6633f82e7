"""The questions about one regression loss."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from symloss.formulas.printing import plain, show
from symloss.formulas.simplify import neat
from symloss.kernel.certificate import Theorem
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Fails, Holds, HoldsIff, Written
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.regression.findings import Leans, Learns, MinimisersAt, Place, Stationary
from symloss.kernel.regression.model import Distribution, Model, Y
from symloss.kernel.regression.pieces import pieces_of
from symloss.kernel.regression.statement import RegressionStatement
from symloss.kernel.rules import defined
from symloss.kernel.terms import NEG, NONZERO, ONE, POS, Term, substitute, subterms
from symloss.search.budget import Budget, Unknown
from symloss.search.cells import Cell, LossStudy
from symloss.search.points.grid import Values
from symloss.search.points.numbers import precision, spell
from symloss.search.points.sampling import seen_signs
from symloss.search.prover import Tactic, closed_end
from symloss.search.regression.forms import inner_points, narrowed
from symloss.search.regression.optima import Plan, Profile
from symloss.search.regression.prover import RegressionProver
from symloss.search.regression.regions import next_cut
from symloss.search.regression.statistics import direction, guesses
from symloss.search.regression.witnesses import at_a_setting, shared_minimisers
from symloss.search.study import FIRST_TRY, FULL_TRY, NO_VERDICT, Outcome

MAX_CUTS = 6  # nested, in the parameters' range
_EXACT_TRY = 4_000  # steps for a minimiser's formula, if a bracket would do instead


def _written(term: Term) -> Written:
    return Written(spell(term) if term.op == "num" and term.data.q > 10**6 else show(term))


class RegressionStudy(LossStudy):
    """Each question gives a theorem, or says why there is none.

    >>> study = RegressionStudy(RegressionStatement({"regression": "abs(z - y)"}), Budget())
    >>> study.verdict("learns_median").finding
    {'property': 'learns_median', 'verdict': 'proved'}
    """

    statement: RegressionStatement
    prover: RegressionProver

    def __init__(self, statement: RegressionStatement, budget: Budget) -> None:
        self.reading = reading = statement.reading
        super().__init__(statement, RegressionProver(budget), reading.domain, reading.parameters)
        self.loss = statement.model(reading.output)
        self._statistics: dict[str, Outcome] = {}

    def undefined_point(self, part: Term | None = None) -> Values | None:
        """A point of the range at which the loss, or a part of it, is undefined."""
        with precision():
            parts = self.statement.summands() if part is None else [part]
            found = (self._point_outside(defined(x), self.reading.everywhere) for x in parts)
            point = next((x for x in found if x is not None), None)
        return None if point is None else dict.fromkeys(self.statement.names, ONE) | point

    def some_settings(self) -> list[Values]:
        """Simple values for the parameters alone."""
        if not self.parameters:
            return [{}]
        return [{name: x[name] for name in self.parameters} for x in self.settings]

    def _at(self, setting: Values) -> Model:
        return Model(substitute(self.loss.term, setting))

    def _region_beside(self, output: str) -> Context:
        return narrowed(context(), self.statement.range_beside(output))

    def verdict(self, name: str) -> Outcome:
        def work() -> Theorem | None:
            settings = self.some_settings()
            return (
                self._refute(name, settings[:3], thorough=False)
                or self.establish(Holds(name), FIRST_TRY)
                or self._refute(name, settings, thorough=True)
                or self._by_cells(name)
                or self.establish(Holds(name))
            )

        return self.guarded(work, NO_VERDICT)

    def _refute(self, name: str, settings: Iterable[Values], *, thorough: bool) -> Theorem | None:
        for setting in settings:
            witnesses = at_a_setting(self._at(setting), name, self.budget, thorough=thorough)
            if theorem := self._failure(name, setting, islice(witnesses, 12)):
                return theorem
        return None

    def _failure(self, name: str, setting: Values, witnesses: Iterable[Values]) -> Theorem | None:
        for witness in witnesses:
            values = {key: _written(_short(x)) for key, x in (setting | witness).items()}
            if theorem := self.establish(Fails(values, name), FIRST_TRY // 2):
                return theorem
        return None

    def region(self, name: str) -> Outcome:
        def never() -> Theorem | None:
            if not self._fails_widely(name):
                return None
            return self.establish(HoldsIff(name, Written("False")), FIRST_TRY // 2)

        # One family of counterexamples may serve the whole range, which then needs no cuts.
        outcome = self.guarded(never, NO_VERDICT)
        return outcome if isinstance(outcome, Theorem) else super().region(name)

    def _fails_widely(self, name: str) -> bool:
        with precision():
            searches = (
                at_a_setting(self._at(x), name, self.budget, thorough=False)
                for x in self.some_settings()
            )
            return all(next(search, None) for search in searches)

    def _has(self, name: str) -> Term:
        return self.loss.says("has", data=name)

    def _cut(self, goal: Goal, name: str, leaf: Tactic, cuts: list[Term]) -> Proof | None:
        def cut(part: Goal, depth: int) -> Proof | None:
            term = next((x for x in subterms(part.claim) if x.op == "real_loss"), None)
            if term is None or depth == MAX_CUTS:
                return leaf(part)
            factor = closed_end(part.context) or next_cut(part.context, Model(term), name)
            if factor is None:
                return leaf(part)
            cuts.append(factor)
            return self.prover.cases(part, factor, lambda g: cut(g, depth + 1))

        return cut(goal, 0)

    def _decide(self, cell: Cell, name: str) -> bool | None:
        loss = self._at(cell.solved)
        witnesses = at_a_setting(self._at(cell.points[0]), name, self.budget, thorough=False)
        for has in (False, True) if next(witnesses, None) else (True, False):
            with self.budget.allowance(FIRST_TRY):
                claim = loss.says("has" if has else "lacks", data=name)
                if self.prover.solve(Goal(cell.region, claim)):
                    return has
        return None

    def statistic(self, output: str) -> Outcome:
        """The mean, quantile or expectile that an output learns."""

        def work() -> Theorem | None:
            found = guesses(self._region_beside(output), self.statement.model(output))[:6]
            for clipped in (False, True):
                for kind, *parts, level in found:
                    link, of, weight = map(_written, parts)
                    written = None if kind == "mean" else _written(level)
                    finding = Learns(output, kind, link, of, weight, written, clipped)
                    if theorem := self.establish(finding, FIRST_TRY):
                        return theorem
            return None

        if output not in self._statistics:
            self._statistics[output] = self.guarded(
                work, "no mean, quantile or expectile was found"
            )
        return self._statistics[output]

    def equation(self, output: str, slopes: Sequence[Term]) -> Outcome:
        """The f' condition, written with the first of these formulas that is the slope."""

        def work() -> Theorem | None:
            theorems = (self.establish(Stationary(output, _written(x)), FIRST_TRY) for x in slopes)
            return next(filter(None, theorems), None)

        return self.guarded(work, "the loss was not shown to be continuous, with a known slope")

    def leaning(self, found: Learns) -> Outcome:
        """The side to which a statistic's weight and transform move it, if they agree on one."""
        of, weight = found.of.term, found.weight.term

        def work() -> Theorem | None:
            is_plain = of is Y and weight is ONE
            if is_plain or (of is not Y and found.kind != "mean"):
                return None
            if not (of.names | weight.names).isdisjoint(self.reading.outputs):
                return None
            region = narrowed(context(), self.domain, self.reading.labels)
            bend = seen_signs(region, pieces_of(of, "y").derivatives[2]) & NONZERO
            side = direction(region, weight, "y") or {POS: 1, NEG: -1}.get(bend, 0)
            return self.establish(Leans(found.of, found.weight, side), FIRST_TRY) if side else None

        return self.guarded(work, "the statistic was not shown to lean to one side")

    def no_map_to_the_mean(self) -> Outcome:
        """Two distributions with different means and a minimiser in common."""

        def work() -> Theorem | None:
            for setting in self.some_settings()[:3]:
                loss = self._at(setting)
                with self.budget.allowance(FIRST_TRY // 8):
                    self.prover.solve(Goal(context(), loss.says("has", data="convex")))
                if theorem := self._failure("mean_recoverable", setting, shared_minimisers(loss)):
                    return theorem
            return None

        return self.guarded(
            work, "neither a map to the mean nor a proof that there is none was found"
        )

    def minimisers(self, labels: Sequence[Written], weights: Sequence[Written]) -> Outcome:
        """Where the minimisers are, for a loss with no free parameter."""
        if self.parameters:
            return Unknown(f"a number needs a value for {', '.join(self.parameters)}")
        distribution = Distribution(*(tuple(x.term for x in row) for row in (labels, weights)))

        def work() -> Theorem | None:
            order = self._order()
            found = list(self._plans(order, distribution, {}))
            for index, plans in enumerate(found):
                self.prover.plans = dict(plans)
                places = tuple(_place(name, plans[name]) for name in order)
                steps = 4 * FULL_TRY if index == len(found) - 1 else _EXACT_TRY
                if theorem := self.establish(MinimisersAt((*labels,), (*weights,), places), steps):
                    return theorem
            return None

        return self.guarded(work, "the minimisers were not certified")

    def _learns(self, output: str) -> Learns | None:
        outcome = self.statistic(output)
        return outcome.found_as(Learns) if isinstance(outcome, Theorem) else None

    def _order(self) -> list[str]:
        """The outputs, each after those that its statistic depends on."""
        order: list[str] = []
        while waiting := [name for name in self.reading.outputs if name not in order]:
            for name in waiting:
                found = self._learns(name)
                parts = [] if found is None else [found.link, found.of, found.weight, found.level]
                needs = {x for part in parts if part for x in part.term.names} & set(waiting)
                if len(waiting) == 1 or (found is not None and needs <= {name}):
                    order.append(name)
                    break
            else:
                raise Rejected("the outputs cannot be solved for one after another")
        return order

    def _plans(
        self, order: Sequence[str], labels: Distribution, known: Values
    ) -> Iterator[Mapping[str, Plan]]:
        """Plans for the outputs in turn. Those that come later are held at any values."""
        output, *later = order
        held = {name: inner_points(self.reading.ranges[name])[0] for name in later}
        loss = Model(substitute(self.statement.model(output).term, known | held))
        convex = len(self.reading.outputs) == 1 and self._is_convex()
        is_named = self._learns(output) is not None
        profile = Profile(loss, labels, self.budget, unimodal=convex or is_named)
        for plan in profile.plans(convex=convex, closed_forms=is_named or bool(later)):
            if not later:
                yield {output: plan}
            elif plan.exact and (value := plan.knots[plan.places[0]]).op != "oo":
                for rest in self._plans(later, labels, known | {output: value}):
                    yield {output: plan, **rest}

    def _is_convex(self) -> bool:
        if self._refute("convex", [{}], thorough=False):
            return False
        return self.establish(Holds("convex"), FIRST_TRY // 2) is not None


def _short(value: Term) -> Term:
    return value if value.op == "num" else neat(plain(value), context())


def _place(output: str, plan: Plan) -> Place:
    ends = [Written(show(plan.knots[k])) for k in plan.places]
    return Place(output, tuple(zip(ends[::2], ends[1::2], strict=True)), plan.exact)
