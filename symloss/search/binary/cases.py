"""Cuts the range of the parameters and of one more variable into cases, each with one answer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from symloss.formulas.printing import show
from symloss.formulas.simplify import known_signs, neat, setting
from symloss.kernel import signs
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, Proof, Step, conjuncts
from symloss.kernel.statements import throughout
from symloss.kernel.terms import (
    NEG,
    NONNEG,
    NONPOS,
    POS,
    TRUE,
    Term,
    call,
    compare,
    implies,
    substitute,
    var,
)
from symloss.kernel.text.parser import fold, parse_condition
from symloss.search.binary.landscape import close, value_of
from symloss.search.binary.writing import envelope
from symloss.search.cells import LossStudy
from symloss.search.conditions import condition_for, sign_at
from symloss.search.points.grid import Values
from symloss.search.points.roots import hopeful
from symloss.search.points.sampling import linear_in_variable
from symloss.search.prover import Tactic

_BELOW = {POS: "<", NONNEG: "<="}


class Answer(NamedTuple):
    """Some formulas. Two answers can be the same only if they are of one ``kind``."""

    formulas: tuple[Term, ...]
    kind: tuple[str, ...] = ()


ANY_ANSWER = Answer((), ("any",))  # for a part in which the answer does not matter


class _Part(NamedTuple):
    answer: Answer
    points: list[Values]
    dimension: int
    parameters: tuple[Term, ...]  # each one itself, or the value that it has here


class Cases:
    """``answer`` gives the answer throughout a context, or raises SignNeeded to have it cut.

    ``name`` is the further variable, and ``bounds`` its range.
    """

    def __init__(
        self,
        study: LossStudy,
        answer: Callable[[Context], Answer],
        name: str | None = None,
        bounds: Term = TRUE,
    ) -> None:
        self.study, self.prover, self.answer = study, study.prover, answer
        self.name, self.bounds = name, bounds
        self._cuts: list[Term] = []
        self._parts: list[_Part] = []

    def tactic(self, leaf: Callable[[Goal, Answer], Proof | None]) -> Tactic:
        """Proves a claim about the whole range, by ``leaf`` in each part."""

        def visit(goal: Goal) -> Proof | None:
            self.prover.budget.spend(10)
            try:
                answer = self.answer(goal.context)
            except SignNeeded as error:
                self._cuts.append(error.factor)
                return self.prover.settle(goal, error.factor, visit)
            except Rejected:
                if proof := self.prover.absurd(goal):
                    return proof
                raise
            return leaf(goal, answer)

        def in_range(goal: Goal) -> Proof | None:
            return self.prover.under(goal, self.bounds, visit)

        return lambda goal: self.prover.under(goal, self.study.domain, in_range)

    def found(self) -> list[tuple[str, Answer]]:
        """Each answer with its condition, the most general first. Raises Rejected on failure."""
        names = (*self.study.parameters, *filter(None, [self.name]))

        def note(goal: Goal, answer: Answer) -> Proof | None:
            cell = self.study.sampled(goal.context, names)
            free = frozenset().union(*(value.names for value in cell.solved.values()))
            if cell.points and answer is not ANY_ANSWER:
                values = tuple(cell.solved[name] for name in self.study.parameters)
                self._parts.append(_Part(answer, cell.points, len(free), values))
            return Step(goal, "evident").close([])

        # This is evident, so that proving it only visits each part. Its mark makes it a new goal.
        mark = Term("visit", tuple(map(var, names)), object())
        anything = throughout(self.study.domain, implies(self.bounds, Term("or", (TRUE, mark))))
        self._parts.clear()
        if self.tactic(note)(Goal(context(), anything)) is None or not self._parts:
            raise Rejected("the range could not be cut into cases")
        groups: dict[Answer, list[_Part]] = {}
        for part in sorted(self._parts, key=lambda part: -part.dimension):
            # An edge should join a part that it bounds, so those with its parameters come first.
            beside = (x for x in groups if any(y.parameters == part.parameters for y in groups[x]))
            same = next((x for x in (*beside, *groups) if _agree(x, part)), part.answer)
            groups.setdefault(same, []).append(part)
        return [(self._condition(members), answer) for answer, members in groups.items()]

    def formula(self) -> Term:
        """The one formula of each answer, as a formula for the whole range."""
        cases = [(parse_condition(when), answer.formulas[0]) for when, answer in self.found()]
        values = [value for _, value in cases]
        if len(values) > 1 and all(value.op != "oo" for value in values):
            for name in ("min", "max"):
                if all(_agree(Answer((fold(name, values),)), part) for part in self._parts):
                    return envelope(name, values, setting(self.study.domain))
        *others, (_, whole) = sorted(cases, key=lambda case: len(show(case[0])))
        for when, value in reversed(others):
            whole = call("where", when, value, whole)
        return whole

    def parameters_at_which(self, test: Callable[[Values], bool]) -> str:
        """The condition for those cells of the parameters in which some point passes a test."""
        cuts = [cut for cut in dict.fromkeys(self._cuts) if self.name not in cut.names]
        cells: dict[tuple[int, ...], list[Values]] = {}
        for point in (point for part in self._parts for point in part.points):
            cell = tuple(sign_at(cut, point) for cut in cuts)
            cells.setdefault(cell, []).append(point)
        labelled = [(points[0], any(map(test, points[:8]))) for points in cells.values()]
        return _described(cuts, labelled)

    def _condition(self, members: list[_Part]) -> str:
        labelled = [(point, part in members) for part in self._parts for point in part.points]
        text = _described(self._cuts, labelled)
        if self.name is None or text == "True":
            return text
        condition, region = parse_condition(text), setting(self.study.domain)
        clauses = condition.args if condition.op == "or" else (condition,)
        texts = [_clause(conjuncts(clause), self.name, region) for clause in clauses]
        return " or ".join(f"({x})" if " and " in x and len(texts) > 1 else x for x in texts)


def _described(cuts: list[Term], labelled: list[tuple[Values, bool]]) -> str:
    text = condition_for([cut for cut in dict.fromkeys(cuts) if _varies(cut, labelled)], labelled)
    if text is None:
        raise Rejected("the cases have no short description")
    return text


def _varies(cut: Term, labelled: list[tuple[Values, bool]]) -> bool:
    return len({sign_at(cut, point) for point, _ in labelled}) > 1


def _agree(answer: Answer, part: _Part) -> bool:
    """Whether an answer has the values of a part's own, at that part's points."""
    if answer.kind != part.answer.kind:
        return False
    for formula, own in zip(answer.formulas, part.answer.formulas, strict=True):
        for point in [] if formula is own else part.points[:6]:
            first, second = (value_of(substitute(term, point)) for term in (formula, own))
            if first is None or second is None or not close(first, second):
                return False
    return True


def _clause(comparisons: Sequence[Term], name: str, region: Context) -> str:
    """A conjunction as people write it: the parameters first, then ``low < p <= high``."""
    x, solved = var(name), [_solved(comparison, name, region) for comparison in comparisons]
    own = [comparison for comparison in solved if comparison.args[0] is x]
    texts = [show(comparison) for comparison in solved if comparison not in own]
    lower = next((bound for bound in own if bound.data in _BELOW), None)
    upper = next((bound for bound in own if bound.data in (NEG, NONPOS)), None)
    if lower is not None and upper is not None:
        texts.append(f"{show(lower.args[1])} {_BELOW[lower.data]} {show(upper)}")
        own = [bound for bound in own if bound not in (lower, upper)]
    return " and ".join(texts + list(map(show, own)))


def _solved(comparison: Term, name: str, region: Context) -> Term:
    """The comparison with the variable alone on the left, if that is easily arranged."""
    form = hopeful(region, comparison.args[0] - comparison.args[1])
    line = None if form is None or form.op == "div" else linear_in_variable(form, name)
    if line is None or (side := known_signs(line[1], region)) not in (POS, NEG):
        return comparison
    relation = comparison.data if side == POS else signs.flip(comparison.data)
    return compare(var(name), relation, neat(-line[0] / line[1], region, cancel=True))
