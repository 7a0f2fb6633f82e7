"""Finds the values of one parameter for which a claim holds, and so a best constant.

A claim stops holding where it is tight: at an end of a variable's range, at a zero that the two
sides share, or where they touch. Those places, along a few lines through the range, give both the
candidates for a boundary and the witnesses for failure beyond it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from flint import fmpq

from symloss.formulas.printing import plain, show
from symloss.kernel import algebra
from symloss.kernel.calculus import derivative
from symloss.kernel.certificate import Theorem, goal_of
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Written
from symloss.kernel.germs import eventually, one_sided
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.rules import defined
from symloss.kernel.statements import ClaimStatement, HoldsFor
from symloss.kernel.terms import (
    INFINITY,
    MINUS_INFINITY,
    NIL,
    ONE,
    POS,
    Term,
    all_of,
    compare,
    holds,
    num,
    substitute,
    subterms,
    var,
)
from symloss.search.budget import TIMED_OUT, Budget, OutOfTime, Unknown
from symloss.search.claims import FULL, QUICK, lack_of_example
from symloss.search.points.grid import Values, box_of, confirmed, simple_values, switches
from symloss.search.points.numbers import Point, precision, rational, simplest
from symloss.search.points.roots import hopeful, roots
from symloss.search.polynomials.prover import ClaimProver
from symloss.search.prover import undecided
from symloss.search.signs.bounds import known_bounds

_MAX_ROOTS = 6  # of one formula
_MAX_ORDER = 6  # of a zero that the two sides share


class Witness(NamedTuple):
    """Values for the variables. With a ``side``, the last variable only comes near its value."""

    values: tuple[Term, ...]
    side: int = 0


class Cell(NamedTuple):
    """A value of the parameter, which stands for itself or for the open interval around it."""

    value: Term
    low: Term | None
    high: Term | None

    @property
    def is_point(self) -> bool:
        return self.value is self.low


def condition_on(statement: ClaimStatement, name: str, budget: Budget) -> Theorem | Unknown:
    """The exact condition on a name, under which the claim holds for all values of the others."""
    try:
        if lack := lack_of_example(statement, budget):
            return lack
        with precision(), budget.allowance(3 * FULL):
            return _Search(statement, name, budget).theorem()
    except OutOfTime:
        return TIMED_OUT
    except (Rejected, RecursionError):
        pass
    return Unknown("the search did not find it")


class _Search:
    def __init__(self, statement: ClaimStatement, name: str, budget: Budget) -> None:
        self._statement, self._name, self._prover = statement, name, ClaimProver(budget)
        self._claim, self._domain = statement.reading.claim, statement.reading.domain
        self._others = sorted(statement.names - {name})
        self._failure = all_of(self._domain, statement.reading.denial)
        self._witnesses: dict[Witness, None] = {}
        self._cuts: dict[fmpq, Term] = {}  # by their rough values

    def theorem(self) -> Theorem | Unknown:
        self._survey()
        cells = [cell for cell in self._cells() if self._is_in_range(cell.value)]
        runs = [list(run) for _, run in groupby(cells, key=self._seems_to_hold)]
        true_runs = runs[0::2] if cells and self._seems_to_hold(cells[0]) else runs[1::2]
        if true_runs == [cells]:
            return Unknown("no boundary was found")
        intervals = [_interval(self._name, run, cells) for run in true_runs]
        condition = " or ".join(intervals) or "False"
        stored = HoldsFor(self._name, Written(condition)).stored()
        proof = self._prover.prove(goal_of(self._statement, stored), self._fails)
        if proof is None:
            return Unknown(f"the guess {condition} could not be proved")
        return Theorem(self._statement, stored, proof)

    def _survey(self) -> None:
        """Collect the witnesses, and the values of the parameter at which they start to work."""
        self._add_zeros_of(self._statement.range_of(self._name))
        if not self._others:
            self._witnesses[Witness(())] = None
            self._add_zeros_of(self._failure)
        for x, line in self._lines():
            self._prover.budget.spend(50)
            with suppress(Rejected):
                self._survey_line(x, line)

    def _lines(self) -> Iterator[tuple[str, Values]]:
        """A variable that moves, and each variable as a formula in that one."""
        region = box_of(self._domain)
        plainest = {x: num(next(iter(simple_values(region, x)), 1)) for x in self._others}
        for x in reversed(self._others):
            bases = [plainest, *(dict.fromkeys(self._others, v) for v in (ONE, NIL, var(x)))]
            lines = (tuple((base | {x: var(x)}).items()) for base in bases)
            yield from ((x, dict(line)) for line in dict.fromkeys(lines))

    def _survey_line(self, x: str, line: Values) -> None:
        failure, claim = substitute(self._failure, line), substitute(self._claim, line)
        region = box_of(substitute(self._domain, line))
        differences = [t.args[0] - t.args[1] for t in subterms(claim) if t.op == "compare"]
        bounds = [bound.value for bound in known_bounds(region, var(x))]
        places = [*map(num, simple_values(region, x)[:3]), *bounds]
        for term in switches(failure):
            places += self._roots(region, term, x)
        # The value of the parameter at which the claim is tight, as a formula in x.
        tight = [value for term in differences for value in self._roots(region, term, self._name)]
        for curve in (*differences, *tight):
            if (form := hopeful(region, curve, poles=True)) is not None:
                places += self._roots(region, derivative(form, x), x)
                places += self._roots(region, algebra.split(form)[1], x)
        places += [NIL, ONE, INFINITY, MINUS_INFINITY]
        for place in dict.fromkeys(place for place in places if x not in place.names):
            self._prover.budget.spend(10)
            if place.op != "oo":
                at_place = tuple(substitute(line[other], {x: place}) for other in self._others)
                self._witnesses[Witness(at_place)] = None
                with suppress(Rejected):
                    self._add_zeros_of(substitute(failure, {x: place}))
            if not place.names:
                self._approach(x, line, place, differences, tight)

    def _approach(
        self, x: str, line: Values, place: Term, differences: list[Term], tight: list[Term]
    ) -> None:
        """What happens as x comes near a place, from either side."""
        sides = (-place.data,) if place.op == "oo" else (1, -1)
        fixed = tuple(line[other] for other in self._others[:-1])
        for side in sides:
            if not any(value.names for value in fixed):
                self._witnesses[Witness((*fixed, place), side)] = None
            for curve in tight:
                with suppress(Rejected):
                    self._add_cut(one_sided(context(), curve, x, place, side))
        for difference in differences if place.op != "oo" else ():
            with suppress(Rejected):
                self._add_leading_zeros(difference, x, place)

    def _add_leading_zeros(self, difference: Term, x: str, place: Term) -> None:
        """Cut where the first derivative that is not always zero at the place vanishes."""
        region = box_of(self._domain)
        form = hopeful(region, difference, poles=True)
        for _ in range(_MAX_ORDER):
            value = form and hopeful(region, substitute(form, {x: place}), poles=True)
            if form is None or value is None:
                return
            for root in self._roots(region, value, self._name):
                self._add_cut(root)
            if value is not NIL:
                return
            form = hopeful(region, derivative(form, x), poles=True)

    def _roots(self, region: Context, term: Term, name: str) -> list[Term]:
        form = hopeful(region, term, poles=True)
        try:
            return [] if form is None else list(islice(roots(region, form, name), _MAX_ROOTS))
        except Rejected:
            return []

    def _add_zeros_of(self, condition: Term) -> None:
        """Cut where a condition on the parameter alone may change."""
        for term in switches(condition):
            for root in self._roots(box_of(self._statement.range_of(self._name)), term, self._name):
                self._add_cut(root)

    def _add_cut(self, value: Term) -> None:
        if value.names or value.op == "oo" or (form := hopeful(context(), value)) is None:
            return
        if (ball := Point({}).value(form)) is not None and ball.is_finite():
            rough = fmpq((rational(ball) * 2**100 + fmpq(1, 3)).floor(), 2**100)
            self._cuts.setdefault(rough, plain(form))

    def _cells(self) -> Iterator[Cell]:
        """The cuts and the intervals between them, in order."""
        margin = fmpq(1, 2**90)
        ends: list[fmpq | None] = [None, *sorted(self._cuts), None]
        for low, high in pairwise(ends):
            below = None if low is None else self._cuts[low]
            above = None if high is None else self._cuts[high]
            inside = simplest(
                None if low is None else low + margin, None if high is None else high - margin
            )
            yield Cell(num(inside), below, above)
            if above is not None:
                yield Cell(above, above, above)

    def _is_in_range(self, value: Term) -> bool:
        return confirmed(holds(self._statement.range_of(self._name)), {self._name: value})

    def _seems_to_hold(self, cell: Cell) -> bool:
        self._prover.budget.spend(len(self._witnesses) // 4)
        return not any(self._works(witness, cell.value) for witness in self._witnesses)

    def _works(self, witness: Witness, value: Term) -> bool:
        point = dict(zip(self._others, witness.values, strict=True))
        try:
            if not witness.side:
                at_point = all_of(*map(defined, witness.values), substitute(self._failure, point))
                return confirmed(at_point, {self._name: value})
            x, place = point.popitem()
            on_line = substitute(self._failure, point | {self._name: value})
            return eventually(context(), on_line, x, place, witness.side)
        except Rejected:
            return False

    def _fails(self, goal: Goal) -> Proof | None:
        """Show that the claim fails somewhere, for each value of the parameter in the context."""
        prover = self._prover
        current = prover.now(var(self._name))
        values = [current]
        if current.names:
            facts = all_of(*(compare(*fact) for fact in goal.context.facts))
            values = [cell.value for cell in self._cells()]
            values += map(num, simple_values(goal.context, self._name)[:8])
            values = [value for value in values if confirmed(facts, {self._name: value})]
        if not values:
            return prover.absurd(goal)
        everywhere = (w for w in self._witnesses if all(self._works(w, x) for x in values))
        for witness in islice(everywhere, 4):
            with prover.budget.allowance(QUICK):
                if proof := self._show(goal, witness.values, witness.side):
                    return proof
        for cut in self._cuts.values() if current.names else ():
            gap = current - cut
            if undecided(goal.context, compare(gap, POS)) is not None:
                return prover.split_at(goal, gap, self._fails)
        return None

    def _show(self, goal: Goal, values: tuple[Term, ...], side: int) -> Proof | None:
        prover, value = self._prover, self._prover.now(values[0])
        if side and len(values) == 1:
            return prover.apply(goal, "near", value, side)
        return prover.apply(goal, "pick", value, then=lambda g: self._show(g, values[1:], side))


def _interval(name: str, run: list[Cell], cells: list[Cell]) -> str:
    """A run of cells as a condition, without the ends that the parameter's range already gives."""
    first, last = run[0], run[-1]
    if len(run) == 1 and first.is_point:
        return f"{name} == {show(first.value)}"
    low = None if first is cells[0] else first.low
    high = None if last is cells[-1] else last.high
    upper = "" if high is None else f" {'<=' if last.is_point else '<'} {show(high)}"
    if low is None:
        return name + upper
    if high is None:
        return f"{name} {'>=' if first.is_point else '>'} {show(low)}"
    return f"{show(low)} {'<=' if first.is_point else '<'} {name}{upper}"
