"""Looks for a point on a range's equations, which no grid would meet, by solving them first."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from symloss.formulas.printing import plain
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import conjuncts
from symloss.kernel.rules import defined
from symloss.kernel.terms import ONE, ZERO, Term, all_of, holds, negate, substitute
from symloss.search.budget import Budget
from symloss.search.points.compass import worst_point
from symloss.search.points.grid import PointSearch, Values, box_of, confirmed
from symloss.search.points.ranges import solved_points, tidied
from symloss.search.points.roots import hopeful, roots

_MAX_SOLUTIONS = 6  # of one equation
_STEPS = 1500  # for solving with the claim as one more equation


def point_on_equations(domain: Term, claim: Term, budget: Budget) -> Values | None:
    """A point of a domain that has equations, at which the kernel finds that the claim fails."""
    if not _equations(domain):
        return None
    failure = negate(holds(claim))
    # These include the points at which the claim only just fails.
    with budget.allowance(_STEPS):
        for point in islice(solved_points(all_of(domain, negate(claim)), budget), 4):
            if confirmed(all_of(domain, failure), point):
                return point
    return _after_solving(domain, claim, failure, budget)


def _equations(domain: Term) -> list[Term]:
    return [x for x in conjuncts(domain) if x.op == "compare" and x.data == ZERO and x.names]


def _after_solving(domain: Term, claim: Term, condition: Term, budget: Budget) -> Values | None:
    """Solve each equation for one name, and search the others for a point of the condition."""
    equations = _equations(domain)
    if not equations:
        return None
    equation = min(equations, key=lambda x: len(x.names))
    others = all_of(*(part for part in conjuncts(domain) if part is not equation))
    for name, value in islice(_solutions(equation, others), _MAX_SOLUTIONS):
        try:
            rest = all_of(substitute(others, {name: value}), defined(value))
            wanted = substitute(all_of(equation, condition), {name: value})
            reduced = substitute(claim, {name: value})
            point = _after_solving(rest, reduced, wanted, budget)
            if point is None and len(wanted.names) > 1:
                on_equation = all_of(rest, substitute(equation, {name: value}))
                point = worst_point(on_equation, reduced, all_of(rest, wanted), budget)
            if point is None:
                point = PointSearch(rest, holds(all_of(rest, wanted)), budget).thorough()
            if point is None:
                continue
            point = dict.fromkeys(sorted(domain.names | condition.names), ONE) | point
            point[name] = tidied(substitute(value, point))
        except Rejected:
            continue
        if confirmed(all_of(domain, condition), point):
            return point
    return None


def _solutions(equation: Term, others: Term) -> Iterator[tuple[str, Term]]:
    """Formulas for one name in the others, at which the equation may hold."""
    region = box_of(others)
    form = hopeful(region, equation.args[0] - equation.args[1], poles=True)
    if form is None:
        return
    for name in sorted(form.names, reverse=True):
        try:
            found = list(islice(roots(region, form, name), _MAX_SOLUTIONS))
        except Rejected:
            continue
        yield from ((name, plain(value)) for value in found)
