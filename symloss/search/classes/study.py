"""Everything that the search can establish about one loss of N classes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice
from typing import Any

from symloss.formulas.printing import show
from symloss.kernel import algebra
from symloss.kernel.binary.shapes import Shape, at, loss_term
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.caching import cached_property
from symloss.kernel.certificate import Theorem
from symloss.kernel.classes.binary import line_for, line_of, term_of
from symloss.kernel.classes.model import MAX_CLASSES, Classes, each_once, entries_in, vector
from symloss.kernel.classes.statement import ClassStatement, given
from symloss.kernel.classes.sums import P, Q, Summed, Table, opened
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Written
from symloss.kernel.normal import Undecided
from symloss.kernel.proofs import Goal, Proof, suppose
from symloss.kernel.signs import is_single
from symloss.kernel.terms import (
    NEG,
    NIL,
    NONZERO,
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
from symloss.kernel.text.parser import parse_formula
from symloss.kernel.text.reading import PartialLosses
from symloss.search.binary.regions import in_cells
from symloss.search.binary.study import Study
from symloss.search.binary.verdicts import Cell, Survey
from symloss.search.budget import Budget, OutOfTime, Unknown
from symloss.search.classes import structure
from symloss.search.classes.levels import Minimiser
from symloss.search.classes.prover import ClassProver, Move, as_sum, distinct_classes
from symloss.search.classes.witnesses import Witnesses, is_cornered
from symloss.search.inquiry import FIRST_TRY, FULL_TRY
from symloss.search.points.grid import Values, confirmed
from symloss.search.points.sampling import seen_signs
from symloss.search.prover import Tactic, closed_end

_COUNTS = (3, 2, 4, 5, 10, 100)  # tried when N is free, the most telling first
_DISTINCT = 40  # outputs that differ, at most, as the work grows with their square


def listed(values: Iterable[Term]) -> str:
    return f"[{', '.join(each_once(show, list(values)))}]"


class _Binary(LossStatement):
    """A binary loss inside one of N classes. Only the proofs about it are kept."""

    def __init__(self, loss: Shape, domain: Term) -> None:
        one, zero = (at(loss.given(label), var(loss.output)) for label in (1, 0))
        self.spec, self.loss = {}, loss
        self.reading = PartialLosses(loss.output, one, zero, loss.slopes, domain, {})


class ClassStudy(Study):
    """``loss`` is a binary loss inside ``classes``, which shows where to cut the parameters."""

    prover: ClassProver

    def __init__(self, statement: ClassStatement, budget: Budget) -> None:
        self.about, self.classes, self.reading = statement, statement.loss, statement.reading
        constant = add(*map(var, self.reading.parameters))  # tells the cells apart, and cuts none
        guide = Shape(loss_term("q", constant, constant, slopes=False))
        super().__init__(_Binary(guide, self.reading.domain), budget)
        self.statement = statement  # type: ignore[assignment]
        self.style: Callable[[Term, Context], Term] = lambda term, region: term
        self.prover, self.parameters = ClassProver(budget), self.reading.parameters

    def _binary(self, loss: Shape, domain: Term = TRUE) -> Study:
        study = Study(_Binary(loss, domain), self.budget)
        study.prover = self.prover
        return study

    def conditions(self) -> Term:
        return all_of(self.domain, opened(self.classes.each))

    def undefined_point(self) -> Values | None:
        """Parameters and one output at which the loss is undefined, if some are found."""
        with suppress(OutOfTime), self.budget.watching():
            return self._undefined_point()
        return None

    def _undefined_point(self) -> Values | None:
        loss, domain = self.classes, self.conditions()
        views = [term_of(loss)] if _succeeds(term_of, loss) else []
        for setting in self._settings[:1] if not views else ():
            fixed = {name: x for name, x in setting.items() if name == "N" or x.op == "list"}
            whole, domain = self.specialised(fixed), substitute(self.domain, fixed)
            with suppress(Rejected):
                outputs = [var(loss.output) / min(k + 1, _DISTINCT) for k in range(whole.count)]
                if loss.independent:
                    one, zero, *_ = whole.partials(outputs)
                    views = [Shape(loss_term(loss.output, one, zero, slopes=False))]
                else:
                    views = [line_of(whole, 0, loss.output)]
        table = Table(structure.about(context(), loss))
        for view in views:
            for row, _ in islice(table.rows(view.term.names), 20):
                binary = self._binary(Shape(substitute(view.term, row)), domain)
                if (point := binary.undefined_point()) is not None:
                    return point
        return None

    @cached_property
    def _settings(self) -> list[Values]:
        """Simple values of the parameters, with a whole N and lists for the free vectors."""
        loss, rows = self.classes, []
        counts = [num(n) for n in _COUNTS] if loss.size.names else [loss.size]
        if loss.size.names:
            counts += [x["N"] for x in self._binary(self.loss, self.domain).samples()]
        for count in filter(_is_count, dict.fromkeys(counts)):
            sized = substitute(all_of(self.domain, opened(loss.each)), {"N": count})
            study = self._binary(self.loss, sized)
            study.parameters = (*(n for n in self.parameters if n != "N"), *loss.free)
            found = study.samples() if sized.names or confirmed(sized, {}) else []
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
        numbers = {name: x for name, x in setting.items() if x.op != "list"}
        vectors = {name: x for name, x in setting.items() if x.op == "list"}
        return given(substitute(self.classes.term, numbers), vectors)

    def _hinted(self, finding: dict[str, Any], hints: dict[str, Move]) -> Theorem | None:
        self.prover.hints = hints
        try:
            return self._establish(finding, 3 * FULL_TRY)
        finally:
            self.prover.hints = {}

    def verdict(self, name: str) -> Theorem | Unknown:
        proved = {"property": name, "verdict": "proved"}
        quick = FIRST_TRY // 8 + 20 * distinct_classes(self.classes)

        def work() -> Theorem | None:
            return (
                (None if name == "convex" else self._establish(proved, quick))
                or self._refute(name, self._settings[:2], thorough=False)
                or self._establish(proved, 2 * FULL_TRY + 5 * quick)
                or self._refute(name, self._settings[2:], thorough=False)
                or self._refute(name, self._settings[:3], thorough=True)
                or self._by_cells(name, proved)
            )

        found = self._guarded(work, "the search found neither a proof nor a counterexample")
        if isinstance(found, Unknown) and self.budget.remaining() != 0:
            return Unknown(found.reason.partition(": ")[0] + self._limitation())
        return found

    def _limitation(self) -> str:
        try:
            with suppress(Rejected), self.budget.watching():
                if _succeeds(term_of, self.plain[1]) or self.summed():
                    return ""
        except OutOfTime:
            return ""
        advice = "; try a number of classes" if self.classes.size.names else ""
        return f": the loss couples the classes{advice}"

    def _refute(self, name: str, settings: Iterable[Values], *, thorough: bool) -> Theorem | None:
        for setting in settings:
            with suppress(Rejected):
                search = Witnesses(self.specialised(setting), self.budget, thorough=thorough)
                for vectors, hints in search.against(name):
                    values = {key: text_of(x) for key, x in {**setting, **vectors}.items()}
                    finding = {"property": name, "verdict": "refuted", "counterexample": values}
                    if theorem := self._hinted(finding, hints):
                        return theorem
        return None

    def _survey(self, name: str) -> Survey:
        if self.classes.free:
            return Survey([], [], complete=False)
        with suppress(Rejected):
            loss = self.plain[1]
            row = Table(structure.about(context(), loss)).row(0)
            guide = term_of(loss) if loss.independent else line_for(loss, name)
            if not any(entry.names for entry in entries_in(loss.term)):
                self.loss = Shape(substitute(guide.term, row))
        return super()._survey(name)

    def _cellwise(self, name: str, leaf: Tactic, cuts: list[Term]) -> Tactic:
        """Where a list has parameters, cut at the differences of its entries first."""
        lists = (part.args for part in entries_in(self.classes.term))
        gaps = [a - b for row in lists if len(row) <= 4 for a, b in combinations(row, 2)]

        def inside(goal: Goal) -> Proof | None:
            for gap in gaps:
                parts = algebra.factors(goal.context.normal(self.prover.now(gap)))[1]
                for factor, _ in parts:
                    if not is_single(goal.context.factor_signs(factor)):
                        cuts.append(factor)
                        return self.prover.cases(goal, factor, inside)
            return in_cells(self.prover, goal, self.loss.term, name, leaf, cuts)

        return lambda goal: self.prover.under(goal, self.domain, inside)

    def _decide(self, cell: Cell, name: str) -> bool | None:
        classes = Classes(substitute(self.classes.term, cell.solved))
        for label, op in ((True, "classes_have"), (False, "classes_lack")):
            with self.budget.allowance(FULL_TRY // 2):
                if self.prover.solve(Goal(cell.region, classes.says(op, data=name))):
                    return label
        return None

    @cached_property
    def plain(self) -> tuple[Context, Classes]:
        """An open cell of the range, and the loss in vector form if that is found."""
        region = suppose(context(), self.domain, TRUE).context
        while True:
            try:
                factor = closed_end(region)
                if factor is None:
                    loss = as_sum(region, self.classes)
                    structure.chart(region, loss.term)
                    return region, loss
            except Undecided as error:
                factor = error.factor
            found = seen_signs(region, factor)
            if not found & NONZERO:
                raise Rejected("the range has no interior")
            region = region.given(factor, POS if found & POS else NEG)

    def summed(self) -> Summed | None:
        """The loss as a sum on the simplex, in a typical cell."""
        region, loss = self.plain
        chart = structure.chart(region, loss.term)
        return chart and Summed(structure.about(region, loss), *chart)

    def names(self) -> dict[str, Term]:
        """How to write each listed vector: by the name that it was given, or in full."""
        columns = Table(structure.about(*self.plain)).columns
        known = {x.args: name for name, x in self.reading.fixed.items() if x.op == "list"}
        return {key: var(known.get(column) or listed(column)) for key, column in columns.items()}

    def _term_study(self) -> Study:
        """The binary loss of an independent output, or of the first of two classes."""
        loss = self.plain[1]
        if not loss.independent:
            return self._binary(line_of(loss, 0, "q"), self.domain)
        columns = Table(structure.about(context(), loss)).columns
        signs = (
            compare(var(name), ">")
            for name, column in columns.items()
            if all(seen_signs(self.plain[0], x) == POS for x in set(column))
        )
        return self._binary(term_of(loss), all_of(self.domain, opened(loss.each), *signs))

    def _proposals(self, key: str) -> Iterator[str]:
        strict = self.classes.says("classes_have", data="strictly_proper")
        if any(strict in (goal.claim, *goal.claim.args) for goal in self.prover.proved):
            yield "p" if key == "optimum" else "q"
        writer = structure.Writer(self.names(), self.style)
        if loss := self.summed():
            if key == "posterior" and seen_signs(loss.region, loss.form(loss.term(2, P))) & POS:
                yield writer.shares(*structure.posterior(loss))
            for best in islice(structure.optima(loss), 4) if key == "optimum" else ():
                with suppress(Rejected):
                    yield writer.shares(loss, structure.optimum(loss, best))
        by_terms = self.classes.independent and _succeeds(term_of, self.plain[1])
        is_pair = self.classes.size is num(2) and not self.classes.independent
        if by_terms or (is_pair and key == "optimum"):
            study = self._term_study()
            found = study.closed_form() if key == "optimum" else study.posterior()
            if isinstance(found, Theorem):
                self.prover.rivals = [proposal := parse_formula(found.finding[key])]
                region = suppose(self.plain[0], between(NIL, P, ONE), TRUE).context
                region = suppose(region, between(NIL, Q, ONE), TRUE).context
                for term in (self.style(proposal, region), proposal):
                    yield show(substitute(term, writer.names))

    def _formula(self, key: str, proposals: Iterable[str], what: str) -> Theorem | Unknown:
        def work() -> Theorem | None:
            try:
                tries = (self._establish({key: text}, 2 * FULL_TRY) for text in proposals)
                return next(filter(None, tries), None)
            finally:
                self.prover.rivals, self.prover.obstacle = [], ""

        return self._guarded(work, what)

    def closed_form(self, proposals: Iterable[Term | str] = ()) -> Theorem | Unknown:
        """A formula for each entry of the only minimiser: one of the proposals, if any."""
        texts = [x if isinstance(x, str) else show(x) for x in proposals]
        return self._formula(
            "optimum", texts or self._proposals("optimum"), "no closed form was found"
        )

    def posterior(self, proposals: Iterable[Term] = ()) -> Theorem | Unknown:
        """A formula that gives the posterior back from any interior minimiser."""
        what = "no map from the outputs back to the posterior was found"
        return self._formula("posterior", self._proposals("posterior"), what)

    def optimum_in(self, p: Sequence[Term]) -> Theorem | Unknown:
        """The only minimiser at one posterior, exactly or between close bounds."""

        def work() -> Theorem | None:
            whole = Classes(substitute(self.classes.term, {"N": num(len(p))}))
            obstacle = "the loss couples the classes"
            for method in (self._by_truth, self._by_levels, self._by_outputs, self._by_corner):
                try:
                    lows, highs, hints = method(as_sum(context(), whole), p)
                except Rejected as error:
                    obstacle = str(error) or obstacle
                    continue
                finding = {"at": listed(p), "between": [listed(lows), listed(highs)]}
                if theorem := self._hinted(finding, hints):
                    return theorem
            self.prover.obstacle = obstacle
            return None

        return self._guarded(work, "no unique minimiser was established")

    def _by_truth(self, loss: Classes, p: Sequence[Term]) -> _Found:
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
                found = self._binary(Shape(key[0])).optimum_at(show(share))
                if isinstance(found, Unknown):
                    raise Rejected(found.reason.partition(": ")[2])
                known[key] = [Written(text).end() for text in found.finding["between"]]
            rows.append(known[key])
        return [low for low, _ in rows], [high for _, high in rows], {}


_Found = tuple[Sequence[Term], Sequence[Term], dict[str, Move]]


def _is_count(count: Term) -> bool:
    return count.op == "num" and count.data.q == 1 and count.data <= MAX_CLASSES


def _succeeds(view: Any, loss: Classes) -> bool:
    try:
        view(loss)
    except Rejected:
        return False
    return True


def text_of(value: Term | Sequence[Term] | int) -> str:
    if isinstance(value, Term):
        return listed(value.args) if value.op == "list" else show(value)
    return str(value) if isinstance(value, int) else listed(value)
