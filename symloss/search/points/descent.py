"""Newton's method in several variables, for a dip that no search along lines would meet."""

from __future__ import annotations

from collections.abc import Mapping

from flint import arb, arb_mat, fmpq

from symloss.kernel.terms import Term
from symloss.search.points.numbers import Point, rational

TURNS = 40
MAX_VARIABLES = 4


def stationary_point(term: Term, start: Mapping[str, Term]) -> dict[str, fmpq] | None:
    """Where the gradient is zero, by differences. It needs about 2000 bits of precision."""
    names = sorted(term.names)
    if len(names) > MAX_VARIABLES:
        return None
    place = {name: Point({}).value(value) or arb(0) for name, value in start.items()}
    for _ in range(TURNS):
        step = _newton(term, place, names)
        if step is None:
            return None
        place |= {name: (place[name] - step[k, 0]).mid() for k, name in enumerate(names)}
        if all(abs(step[k, 0]) < 1e-120 for k in range(len(names))):
            return {name: rational(x) for name, x in place.items()}
    return None


def _newton(term: Term, place: Mapping[str, arb], names: list[str]) -> arb_mat | None:
    width = arb(2) ** -500

    def value(*moved: str) -> arb:
        found = Point({n: x + width * moved.count(n) for n, x in place.items()}).value(term)
        return arb.nan() if found is None else found

    here, near = value(), {name: value(name) for name in names}
    gradient = arb_mat([[((near[a] - here) / width).mid()] for a in names])
    hessian = arb_mat(
        [
            [((value(a, b) - near[a] - near[b] + here) / width**2).mid() for b in names]
            for a in names
        ]
    )
    try:
        step = hessian.solve(gradient)
    except ZeroDivisionError:
        return None
    return step if all(abs(step[k, 0]) < 1e30 for k in range(len(names))) else None
