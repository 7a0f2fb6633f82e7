"""Proposes exact points of a range, including ranges whose only points are irrational."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product

from flint import fmpq

from symloss.formulas.printing import plain, show
from symloss.formulas.transform import replace, transform
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import (
    NONNEG,
    NONPOS,
    ONE,
    ZERO,
    Term,
    all_of,
    compare,
    holds,
    num,
    substitute,
    subterms,
    var,
)
from symloss.search.budget import Budget
from symloss.search.points.grid import PointSearch, Values, box_of, simple_points, simple_values
from symloss.search.points.numbers import Point, rational
from symloss.search.points.polytopes import linear_form, points_between
from symloss.search.points.roots import hopeful, roots
from symloss.search.points.sampling import samples

_OF_POSITIVES = ("log", "sqrt", "pow")
_COUNTS = (3, 2, 4, 5, 10, 100)
_MAX_CASES = 16  # of the alternatives in one range


def points_in(condition: Term, budget: Budget) -> Iterator[Values]:
    """Points at which the condition seems to hold, the simplest first. None of them is proved."""
    if not seems_to_hold(all_of(*(part for part in conjuncts(condition) if not part.names))):
        return
    yield from _on_grid(condition, budget, 12)
    yield from solved_points(condition, budget)
    if (point := PointSearch(condition, holds(condition), budget).thorough()) is not None:
        yield point


def solved_points(condition: Term, budget: Budget) -> Iterator[Values]:
    """Those of the points that come from solving the equations and the linear inequalities."""
    cases = list(islice(_cases(condition), _MAX_CASES))
    for case in cases:
        yield from _completed(condition, _solutions(case, _with_signs(case, ZERO), budget))
    # A range may also be just the boundary of an inequality, as (x**2 - 2)**2 <= 0 is.
    for case in cases:
        for bound in _with_signs(case, NONNEG, NONPOS):
            equations = [bound, *_with_signs(case, ZERO)]
            yield from _completed(condition, _solutions(case, equations, budget))


def whole_values(condition: Term, name: str, budget: Budget) -> Iterator[Term]:
    """Whole numbers to try for one name: small ones, then those beside some points of the range."""
    yield from map(num, _COUNTS)
    low, high, *_ = box_of(condition).span(var(name))
    near = [end for end in (low, high) if end is not None]
    yield from (num(int(end.floor()) + step) for end in near for step in (1, 0, -1))
    for point in islice(points_in(condition, budget), 8):
        if (value := Point({}).value(point[name])) is not None:
            yield from (num(int(rational(value).floor()) + step) for step in (0, 1))


def seems_to_hold(condition: Term) -> bool:
    """Whether, as far as numbers can tell, a condition without variables is defined and true."""
    point = Point({})
    for part in conjuncts(condition):
        truth = point.truth(part)
        if truth is False:
            return False
        if truth is None and part.op == "compare":
            is_level = part.data & ZERO and point.sign(part.args[0] - part.args[1]) == ZERO
            if not is_level and _exactly(part) is not True:
                return False
    return True


def _with_signs(condition: Term, *allowed: int) -> list[Term]:
    return [x for x in conjuncts(condition) if x.op == "compare" and x.data in allowed]


def _exactly(condition: Term) -> bool | None:
    try:
        return context().truth(condition)
    except Rejected:
        return None


def _on_grid(condition: Term, budget: Budget, count: int) -> Iterator[Values]:
    for point in islice(simple_points(condition), count):
        budget.spend()
        if _seems_in(condition, point):
            yield point


def _seems_in(condition: Term, point: Values) -> bool:
    try:
        return seems_to_hold(substitute(condition, point))
    except Rejected:
        return False


def _completed(condition: Term, points: Iterator[Values]) -> Iterator[Values]:
    """The points, with a value for each name that only another alternative has."""
    for point in points:
        whole = dict.fromkeys(sorted(condition.names), ONE) | point
        if _seems_in(condition, whole):
            yield whole


def _cases(condition: Term) -> Iterator[Term]:
    """Conjunctions, one of which holds wherever the condition does, without abs, max or min."""
    if condition.op == "or":
        for option in condition.args:
            yield from _cases(option)
    elif condition.op == "and":
        rows = [list(islice(_cases(part), _MAX_CASES)) for part in condition.args]
        yield from (all_of(*choice) for choice in product(*rows))
    elif condition.op == "compare" and (kink := _first_kink(condition)) is not None:
        branches = (kink.args[0], -kink.args[0]) if kink.op == "abs" else kink.args
        for branch in branches[1:] if kink.op == "where" else branches:
            yield from _cases(replace(condition, {kink: branch}))
    elif condition.op == "not" and (inner := condition.args[0]).op == "compare":
        yield from _cases(compare(inner.args[0], (NONNEG | NONPOS) & ~inner.data, inner.args[1]))
    else:
        yield condition


def _first_kink(term: Term) -> Term | None:
    kinks = (part for part in subterms(term) if part.op in ("abs", "max", "min", "where"))
    return next((part for part in kinks if part.names), None)


def _solutions(condition: Term, equations: list[Term], budget: Budget) -> Iterator[Values]:
    """Solve the easiest equation for one of them, then the others for the rest."""
    budget.spend(10)
    equations = sorted((x for x in equations if x.names), key=_difficulty)
    if not equations:
        yield from islice(_inner_points(condition, budget), 3)
        return
    equation, *others = equations
    bounds = (part for part in conjuncts(condition) if part.data != ZERO and part is not equation)
    positive = (compare(x.args[0], ">") for x in subterms(equation) if x.op in _OF_POSITIVES)
    region = box_of(all_of(*positive, *bounds))
    form = hopeful(region, equation.args[0] - equation.args[1], poles=True)
    if form is not None and not form.names:  # it follows from those already solved, or is false
        yield from _solutions(condition, others, budget)
        return
    for name in sorted(equation.names):
        try:
            found = [] if form is None else list(islice(roots(region, form, name), 6))
        except Rejected:
            found = []
        for value in found:
            yield from _with(name, value, condition, others, budget)
    if len(equation.names) <= 1:
        return
    for name in sorted(equation.names):
        for number in simple_values(region, name)[:6]:
            yield from _with(name, num(number), condition, equations, budget)


def _difficulty(equation: Term) -> tuple[bool, int]:
    return linear_form(equation) is None, len(equation.names)


def _with(
    name: str, value: Term, condition: Term, equations: list[Term], budget: Budget
) -> Iterator[Values]:
    """The solutions in which the name has this value, which may depend on the other names."""
    try:
        rest, *left = (substitute(part, {name: plain(value)}) for part in (condition, *equations))
        if not seems_to_hold(all_of(*(part for part in conjuncts(rest) if not part.names))):
            return
        for point in _solutions(rest, left, budget):
            whole = dict.fromkeys(sorted(value.names), ONE) | point
            yield whole | {name: tidied(substitute(plain(value), whole))}
    except Rejected:
        return


def _inner_points(condition: Term, budget: Budget) -> Iterator[Values]:
    """Points of a range whose equations have all been solved: simple ones, then random ones."""
    for point in islice(points_between(condition, budget), 60):
        if _seems_in(condition, point):
            yield point
    yield from _on_grid(condition, budget, 60)
    names = sorted(condition.names)
    strict = all_of(*(x for x in conjuncts(condition) if x.op != "compare" or x.data != ZERO))
    if not names:
        return
    for sample in samples(box_of(strict), *map(var, names)):
        for scale in (10, 1000, 10**9):
            close = (rational(sample.known[var(name)]) * scale for name in names)
            point = {k: num(fmpq(x.floor(), scale)) for k, x in zip(names, close, strict=True)}
            budget.spend()
            if _seems_in(condition, point):
                yield point


def tidied(term: Term) -> Term:
    """The shortest way to write a formula, of a few."""
    return transform(term, _shortest)


def _shortest(term: Term) -> Term:
    form = hopeful(context(), term)
    return term if form is None else min(plain(form), term, key=lambda x: len(show(x)))
