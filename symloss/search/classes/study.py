"""Everything that the search can establish about one loss of N classes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations, islice

from symloss.formulas.printing import show
from symloss.kernel import algebra
from symloss.kernel.binary.shapes import Shape, loss_term
from symloss.kernel.caching import cached_property
from symloss.kernel.certificate import Theorem
from symloss.kernel.classes.binary import line_for, line_of, term_of
from symloss.kernel.classes.findings import BayesAbove, ProperWithin
from symloss.kernel.classes.lists import with_free_vectors
from symloss.kernel.classes.model import (
    MAX_CLASSES,
    Classes,
    each_once,
    entries_in,
    vector,
)
from symloss.kernel.classes.statement import ClassStatement, given
from symloss.kernel.classes.stationary import centred_slopes, coupled_slopes, unclamped
from symloss.kernel.classes.sums import P, Q, Summed, Sums, Table, opened
from symloss.kernel.classes.variants import in_probabilities
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import (
    Fails,
    Finding,
    Holds,
    Optimum,
    OptimumAt,
    PosteriorMap,
    Written,
    assignment_of,
)
from symloss.kernel.proofs import Goal, Proof, suppose
from symloss.kernel.signs import is_single
from symloss.kernel.terms import (
    HALF,
    NIL,
    ONE,
    POS,
    TRUE,
    Term,
    add,
    all_of,
    between,
    compare,
    num,
    substitute,
    var,
)
from symloss.search.binary.parts import PartStudy
from symloss.search.binary.regions import in_cells
from symloss.search.budget import Budget, OutOfTime, Unknown
from symloss.search.cells import Cell, LossStudy
from symloss.search.classes import kinked, structure
from symloss.search.classes.levels import Minimiser
from symloss.search.classes.lists import coarsened, has_long_list
from symloss.search.classes.optimum import Optima
from symloss.search.classes.prover import ClassProver, Move, as_sum, distinct_classes
from symloss.search.classes.witnesses import Witnesses, is_cornered
from symloss.search.points.grid import Values, confirmed
from symloss.search.points.sampling import seen_signs
from symloss.search.prover import Tactic
from symloss.search.settings import simple_settings
from symloss.search.study import FIRST_TRY, FULL_TRY, NO_VERDICT, Outcome

_COUNTS = (3, 2, 4, 5, 10, 100)  # tried when N is free, the most telling first
_REFUTED_FIRST = ("convex", "noise_tolerant")  # where a counterexample is cheap to find
_DISTINCT = 40  # outputs that differ, at most, as the work grows with their square
_Found = tuple[Sequence[Term], Sequence[Term], dict[str, Move]]  # bounds, and hints at their proof
_Proposal = tuple[str, list[Term]]  # a formula, and the minimisers of a part that its proof needs


def show_vector(values: Iterable[Term]) -> str:
    return f"[{', '.join(each_once(show, list(values)))}]"


class ClassStudy(LossStudy):
    """``style`` rewrites a formula, in a context, before it is proposed."""

    statement: ClassStatement
    prover: ClassProver

    def __init__(self, statement: ClassStatement, budget: Budget) -> None:
        self.classes, self.reading = statement.loss, statement.reading
        super().__init__(
            statement, ClassProver(budget), self.reading.domain, self.reading.parameters
        )
        self.style: Callable[[Term, Context], Term] = lambda term, region: term
        self._refuted: set[str] = set()
        self._guide: Shape | None = None  # a part of the loss that shows where to cut the range

    def undefined_point(self) -> Values | None:
        with suppress(OutOfTime), self.budget.watching():
            return self._undefined_point()
        return None

    def _undefined_point(self) -> Values | None:
        loss, domain = self.classes, all_of(self.domain, opened(self.classes.each))
        view: Shape | None = None
        if has_long_list(loss.term):
            loss = Classes(coarsened(loss.term))
        with suppress(Rejected):
            loss = kinked.clamped(loss) or loss
        if _has_term(loss):
            view = term_of(loss)
        elif self.settings:
            fixed = {
                name: x for name, x in self.settings[0].items() if name == "N" or x.op == "list"
            }
            view, domain = _line_through(_given(loss, fixed)), substitute(self.domain, fixed)
        if view is None:
            return None
        table = Table(structure.about(context(), loss))
        for row, _ in islice(table.rows(view.term.names), 20):
            part = PartStudy(self.prover, Shape(substitute(view.term, row)), domain)
            if (point := part.undefined_point()) is not None:
                return point
        return None

    @cached_property
    def settings(self) -> list[Values]:
        """Simple values of the parameters, with a whole N and lists for the free vectors."""
        loss, rows = self.classes, []
        counts = [num(n) for n in _COUNTS] if loss.size.names else [loss.size]
        if loss.size.names:
            counts += [x["N"] for x in simple_settings(self.domain, self.parameters, self.budget)]
        names = [*(name for name in self.parameters if name != "N"), *loss.free]
        for count in filter(_is_count, dict.fromkeys(counts)):
            sized = substitute(all_of(self.domain, opened(loss.each)), {"N": count})
            found = []
            if sized.names or confirmed(sized, {}):
                found = simple_settings(sized, names, self.budget)
            rows.append([self._with_vectors(x, found, count) for x in found])
        order = sorted((k + 2 * r, k, r) for r, row in enumerate(rows) for k in range(len(row)))
        return [rows[r][k] for _, k, r in order][:10]

    def _with_vectors(self, setting: Values, others: list[Values], count: Term) -> Values:
        """Each free vector has one entry from another setting."""
        free = self.classes.free
        scalars = {name: x for name, x in setting.items() if name not in free}
        alike = (x for x in others if x != setting and scalars.items() <= x.items())
        other, rest = next(alike, setting), int(count.data.p) - 1
        vectors = {name: vector([*[setting[name]] * rest, other[name]]) for name in free}
        return ({"N": count} if self.classes.size.names else {}) | scalars | vectors

    def specialised(self, setting: Mapping[str, Term]) -> Classes:
        return _given(self.classes, setting)

    def _hinted(self, finding: Finding, hints: dict[str, Move]) -> Theorem | None:
        return self.establish(finding, 3 * FULL_TRY, partial(self.prover.solve_by, hints=hints))

    def verdict(self, name: str) -> Outcome:
        proved = Holds(name)
        quick = FIRST_TRY // 8 + 20 * distinct_classes(self.classes)

        is_large = self.classes.size.op == "num" and self.classes.count > _DISTINCT
        refutes_first = name in _REFUTED_FIRST and not is_large

        def work() -> Theorem | None:
            return (
                (None if refutes_first else self.establish(proved, quick))
                or self._refute(name, self.settings[:2], thorough=False)
                or self.establish(proved, 2 * FULL_TRY + 5 * quick)
                or self._refute(name, self.settings[2:], thorough=False)
                or self._refute(name, self.settings[:3], thorough=True)
                or self._by_cells(name)
            )

        found = self.guarded(work, NO_VERDICT)
        if isinstance(found, Theorem) and isinstance(found.found, Fails):
            self._refuted.add(name)
        if isinstance(found, Unknown) and self.budget.remaining() != 0:
            return Unknown(found.reason.partition(": ")[0] + self._limitation())
        return found

    def _limitation(self) -> str:
        try:
            with suppress(Rejected), self.budget.watching():
                if _has_term(kinked.clamped(self.plain[1]) or self.plain[1]) or self.summed():
                    return ""
        except OutOfTime:
            return ""
        advice = "; try a number of classes" if self.classes.size.names else ""
        return f": the loss couples the classes{advice}"

    def _refute(self, name: str, settings: Iterable[Values], *, thorough: bool) -> Theorem | None:
        for setting in settings:
            with suppress(Rejected):
                search = Witnesses(self.specialised(setting), self.prover, thorough=thorough)
                for vectors, hints in search.against(name):
                    if self.statement.spec.get("sum_zero"):
                        vectors = {key: _centred(key, x) for key, x in vectors.items()}
                    values = {key: text_of(x) for key, x in {**setting, **vectors}.items()}
                    finding = Fails(assignment_of(values), name)
                    if theorem := self._hinted(finding, hints):
                        return theorem
        return None

    def _visit(self, name: str, leaf: Tactic, cuts: list[Term]) -> bool:
        if self.classes.free or name == "noise_tolerant":
            return False
        with suppress(Rejected):
            loss = self.plain[1]
            row = Table(structure.about(context(), loss)).row(0)
            guide = term_of(loss) if loss.independent else line_for(loss, name)
            if not any(entry.names for entry in entries_in(loss.term)):
                self._guide = Shape(substitute(guide.term, row))
        return super()._visit(name, leaf, cuts)

    def _has(self, name: str) -> Term:
        return self.classes.says("classes_have", data=name)

    def _cut(self, goal: Goal, name: str, leaf: Tactic, cuts: list[Term]) -> Proof | None:
        """Where a list has parameters, cut at the differences of its entries first."""
        lists = (part.args for part in entries_in(self.classes.term))
        for gap in [a - b for row in lists if len(row) <= 4 for a, b in combinations(row, 2)]:
            for factor, _ in algebra.factors(goal.context.normal(self.prover.now(gap)))[1]:
                if not is_single(goal.context.factor_signs(factor)):
                    cuts.append(factor)
                    return self.prover.cases(
                        goal, factor, lambda case: self._cut(case, name, leaf, cuts)
                    )
        guide = None if self._guide is None else self._guide.term
        return in_cells(self.prover, goal, guide, name, leaf, cuts)

    def _decide(self, cell: Cell, name: str) -> bool | None:
        classes = Classes(substitute(self.classes.term, cell.solved))
        for label, op in ((True, "classes_have"), (False, "classes_lack")):
            with self.budget.allowance(FULL_TRY // 2):
                if self.prover.solve(Goal(cell.region, classes.says(op, data=name))):
                    return label
        return None

    @cached_property
    def _general(self) -> tuple[Classes, dict[str, tuple[Term, ...]]]:
        """The loss with free vectors in place of long lists, and those vectors' entries."""
        if not has_long_list(self.classes.term):
            return self.classes, {}
        term, columns = with_free_vectors(self.classes.term)
        return Classes(term), columns

    @cached_property
    def plain(self) -> tuple[Context, Classes]:
        """An open cell of the range, and the loss in vector form if that is found."""

        def view(region: Context) -> Classes:
            loss = as_sum(region, self._general[0])
            structure.chart(region, loss.term)  # which may need a smaller cell
            return loss

        return self._in_open_cell(view)

    def summed(self) -> Summed | None:
        """The loss as a sum on the simplex, in a typical cell."""
        region, loss = self.plain
        chart = structure.chart(region, loss.term)
        return chart and Summed(structure.about(region, loss), *chart)

    def names(self) -> dict[str, Term]:
        """How to write each listed vector: by the name that it was given, or in full."""
        columns = Table(structure.about(*self.plain)).columns | self._general[1]
        known = {x.args: name for name, x in self.reading.fixed.items() if x.op == "list"}
        return {
            key: var(known.get(column) or show_vector(column)) for key, column in columns.items()
        }

    def _term_study(self) -> PartStudy:
        """The binary loss of an independent output, or of the first of two classes."""
        loss = self.plain[1]
        if not loss.independent:
            return PartStudy(self.prover, line_of(loss, 0, "q"), self.domain)
        columns = Table(structure.about(context(), loss)).columns
        signs = (
            compare(var(name), ">")
            for name, column in columns.items()
            if all(seen_signs(self.plain[0], x) == POS for x in set(column))
        )
        return PartStudy(self.prover, term_of(loss), all_of(self.domain, opened(loss.each), *signs))

    def _is_strictly_proper(self) -> bool:
        """Whether that has been proved by now, at least in some cell."""
        strict = self._has("strictly_proper")
        return any(strict in (goal.claim, *goal.claim.args) for goal in self.prover.proved)

    def _optima(self) -> Iterator[_Proposal]:
        if self._is_strictly_proper():
            yield "p", []
        notation = structure.Notation(self.names(), self.style)
        if loss := self.summed():
            for best in islice(structure.optima(loss), 4):
                with suppress(Rejected):
                    if structure.is_stationary(loss, best):
                        yield notation.shares(loss, structure.optimum(loss, best)), []
        elif self.statement.spec.get("sum_zero"):
            with suppress(Rejected):
                sums = Sums(structure.about(*self.plain))
                for size in structure.centred_optima(sums):
                    yield show(size / Term("sum", (size,))), []
        is_pair = self.classes.size is num(2) and not self.classes.independent
        if is_pair or self._is_by_terms():
            yield from self._for_each_class(self._term_study().closed_form(), notation)

    def _posterior_maps(self) -> Iterator[_Proposal]:
        if self._is_strictly_proper():
            yield "q", []
        notation = structure.Notation(self.names(), self.style)
        loss = self.summed()
        if loss and seen_signs(loss.region, loss.form(loss.term(2, P))) & POS:
            yield notation.shares(*structure.posterior(loss)), []
        if self._is_by_terms():
            yield from self._for_each_class(self._term_study().posterior(), notation)
        if loss is None:
            with suppress(Rejected):
                yield show(structure.posterior_of_free_scores(self.plain[1])), []
            goal = structure.about(*self.plain)
            with suppress(Rejected):
                sums = Sums(goal)
                own, other = centred_slopes(sums, Q)
                back = structure.solved_posterior(sums, own - other, other)
                yield notation.shares(sums, sums.form(back)), []
            with suppress(Rejected):
                sums = Summed(goal, ONE, ONE)
                back = structure.solved_posterior(sums, *coupled_slopes(sums))
                yield notation.shares(sums, sums.form(back)), []

    def _unclamped(self) -> tuple[Summed, Term, Term] | None:
        """The loss as a sum, between the outputs at which its clamps act, and those outputs."""
        region, plain = self.plain
        loss = kinked.clamped(plain) if kinked.kinks_in(plain) else plain
        if loss is None or loss.independent:
            return None
        loss = Classes(in_probabilities(loss.term))
        low, high = map(num, kinked.smooth_range(loss))
        smooth = unclamped(region, loss, low, high)
        chart = structure.chart(region, smooth.term)
        return chart and (Summed(structure.about(region, smooth), *chart), low, high)

    def _posterior_between_clamps(self) -> Theorem | None:
        if (found := self._unclamped()) is None:
            return None
        loss, low, high = found
        if loss.power is loss.tilt is ONE:
            high = structure.last_falling(loss, low, high)
        if (low, high) == (NIL, ONE):
            return None
        if not (low is NIL or low.data * 100 <= 1) or 2 * high.data <= 1:
            return None  # few posteriors, or none, would have all their outputs in between
        solved = structure.posterior(loss, between(low, Q, high))
        text = structure.Notation(self.names(), self.style).shares(*solved)
        return self.establish(
            PosteriorMap(Written(text), (Written(show(low)), Written(show(high))))
        )

    def proper_within(self) -> Outcome:
        """The posteriors at which a loss that is proper but for its clamps is least at q = p."""

        def work() -> Theorem | None:
            if (found := self._unclamped()) is None:
                return None
            loss, low, high = found
            if not loss.form(substitute(loss.term(1), {"q": P})).names.isdisjoint(loss.vectors):
                return None
            # Just above a clamp it can still pay to give a class up: below e*low, for a log loss.
            for margin in (1, 3, 10, 100):
                bounds = margin * low, 1 - margin * (1 - high) if margin > 3 else high
                if theorem := self.establish(ProperWithin(*(Written(show(x)) for x in bounds))):
                    return theorem
            return None

        return self.guarded(work, "no range of posteriors was found on which the loss is proper")

    def bayes_above(self) -> Outcome:
        """That the decision is Bayes's wherever one class is more likely than all the rest."""
        finding = BayesAbove(Written(show(HALF)))
        return self.guarded(lambda: self.establish(finding), "no such posteriors were found")

    def _is_by_terms(self) -> bool:
        return self.classes.independent and _has_term(self.plain[1])

    def _for_each_class(
        self, outcome: Outcome, notation: structure.Notation
    ) -> Iterator[_Proposal]:
        """The formula that was proved of one output, as a formula for each."""
        if isinstance(outcome, Theorem) and isinstance(outcome.found, Optimum | PosteriorMap):
            proved = outcome.found.formula.term
            region = suppose(self.plain[0], between(NIL, P, ONE), TRUE).context
            region = suppose(region, between(NIL, Q, ONE), TRUE).context
            for term in (self.style(proved, region), proved):
                yield show(substitute(term, notation.names)), [proved]

    def _formula(
        self, kind: type[Optimum | PosteriorMap], proposals: Iterable[_Proposal], what: str
    ) -> Outcome:
        def work() -> Theorem | None:
            try:
                for text, rivals in proposals:
                    tactic = partial(self.prover.solve_with, rivals=rivals)
                    if theorem := self.establish(kind(Written(text)), 2 * FULL_TRY, tactic):
                        return theorem
                return None
            finally:
                self.prover.obstacle = ""  # it is about one proposal, which the user never sees

        return self.guarded(work, what)

    def closed_form(self, texts: Iterable[str] = ()) -> Outcome:
        """A formula for each entry of the only minimiser: one of these, if any are given."""
        offered: list[_Proposal] = [(text, []) for text in texts]
        return self._formula(Optimum, offered or self._optima(), "no closed form was found")

    def posterior(self) -> Outcome:
        """A formula that gives the posterior back from any interior minimiser."""
        what = "no map from the outputs back to the posterior was found"
        found = self._formula(PosteriorMap, self._posterior_maps(), what)
        if isinstance(found, Unknown):
            within = self.guarded(self._posterior_between_clamps, what)
            return within if isinstance(within, Theorem) else found
        return found

    def optimum_in(self, p: Sequence[Term]) -> Outcome:
        """The only minimiser at one posterior, exactly or between close bounds."""

        def work() -> Theorem | None:
            whole = Classes(substitute(self.classes.term, {"N": num(len(p))}))
            obstacle = ""
            for method in (self._by_truth, self._by_levels, self._by_outputs, self._by_corner):
                try:
                    lows, highs, hints = method(as_sum(context(), whole), p)
                except Rejected as error:
                    obstacle = str(error) or obstacle
                    continue
                if theorem := self.enclosed(p, lows, highs, hints):
                    return theorem
            optima = Optima(p, self.prover.is_convex)
            for proposal in optima.of(whole):
                if theorem := self.enclosed(p, *proposal):
                    return theorem
            self.prover.obstacle = obstacle or optima.obstacle
            return None

        return self.guarded(work, "no unique minimiser was established")

    def enclosed(
        self, p: Sequence[Term], lows: Sequence[Term], highs: Sequence[Term], hints: dict[str, Move]
    ) -> Theorem | None:
        return self._hinted(OptimumAt(*(Written(show_vector(x)) for x in (p, lows, highs))), hints)

    def _by_truth(self, loss: Classes, p: Sequence[Term]) -> _Found:
        if "strictly_proper" in self._refuted and not self.parameters:
            raise Rejected
        with self.budget.allowance(FIRST_TRY + 40 * len(p)):
            if self.prover.solve(
                Goal(context(), loss.says("classes_have", data="strictly_proper"))
            ):
                return p, p, {"enclosed": ("truthful",)}
        raise Rejected

    def _by_levels(self, loss: Classes, p: Sequence[Term]) -> _Found:
        chart = structure.chart(context(), loss.term)
        if chart is None:
            raise Rejected
        found = Minimiser(Summed(structure.about(context(), loss), *chart), p, self.budget).bounds()
        return found.lows, found.highs, {"enclosed": found.move}

    def _by_corner(self, loss: Classes, p: Sequence[Term]) -> _Found:
        winner = max(range(len(p)), key=lambda i: p[i].data)
        if not is_cornered(loss, p, winner):
            raise Rejected
        corner = [num(int(i == winner)) for i in range(len(p))]
        return corner, corner, {"enclosed": ("takes_all", winner)}

    def _by_outputs(self, loss: Classes, p: Sequence[Term]) -> _Found:
        if not loss.independent and len(p) > 2:
            raise Rejected
        table, known, rows = Table(structure.about(context(), loss)), {}, []
        for index, share in enumerate(p):
            binary = term_of(loss) if loss.independent else line_of(loss, index, "q")
            key = substitute(binary.term, table.row(index)), share
            if key not in known:
                found = PartStudy(self.prover, Shape(key[0])).optimum_at(show(share))
                if isinstance(found, Unknown):
                    raise Rejected(found.reason.partition(": ")[2])
                enclosed = found.found_as(OptimumAt)
                known[key] = enclosed.low.term, enclosed.high.term
            rows.append(known[key])
        return [low for low, _ in rows], [high for _, high in rows], {}


def _centred(key: str, value: tuple[Term, ...] | int) -> tuple[Term, ...] | int:
    """A counterexample's scores, shifted so that they add up to 0."""
    if key == "p" or isinstance(value, int):
        return value
    mean = context().normal(add(*(n * x for x, n in Counter(value).items())) / len(value))
    return tuple(each_once(lambda x: context().normal(x - mean), value))


def _given(loss: Classes, setting: Mapping[str, Term]) -> Classes:
    numbers = {name: x for name, x in setting.items() if x.op != "list"}
    vectors = {name: x for name, x in setting.items() if x.op == "list"}
    return given(substitute(loss.term, numbers), vectors)


def _is_count(count: Term) -> bool:
    return count.op == "num" and count.data.q == 1 and count.data <= MAX_CLASSES


def _has_term(loss: Classes) -> bool:
    """Whether the loss is a sum of one binary loss for each output."""
    try:
        term_of(loss)
    except Rejected:
        return False
    return True


def _line_through(loss: Classes) -> Shape | None:
    """The loss as a function of one number, on which all the outputs depend."""
    try:
        if not loss.independent:
            return line_of(loss, 0, loss.output)
        outputs = [var(loss.output) / min(k + 1, _DISTINCT) for k in range(loss.count)]
        one, zero, *_ = loss.partials(outputs)
        return Shape(loss_term(loss.output, one, zero, slopes=False))
    except Rejected:
        return None


def text_of(value: Term | Sequence[Term] | int) -> str:
    if isinstance(value, Term):
        return show_vector(value.args) if value.op == "list" else show(value)
    return str(value) if isinstance(value, int) else show_vector(value)
