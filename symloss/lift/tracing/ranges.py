"""Resolves the switches of a formula that the range of its variables decides."""

from __future__ import annotations

from collections.abc import Sequence

from symloss.kernel.terms import FALSE, TRUE, Term, all_of, subterms
from symloss.lift.tracing import building as al
from symloss.numeric import bigfloat
from symloss.search.budget import Budget
from symloss.search.claims import is_empty


def within(term: Term, domain: Term, points: Sequence[bigfloat.Point]) -> Term:
    """The term without each abs, max, min and test that is proved to go one way on the domain.

    ``points`` of the domain save the attempt where a switch is seen to go both ways.

    >>> from symloss.kernel.terms import compare, var
    >>> within(al.absolute(var("y")), compare(var("y"), ">"), [{"y": 2.0}])
    y
    """

    def always(condition: Term) -> bool:
        if not all(bigfloat.is_true(condition, point) for point in points):
            return False
        return is_empty(all_of(domain, al.negate(condition)), Budget())

    for part in subterms(term):
        for condition, simpler in _choices(part):
            if condition.names and condition.names <= domain.names and always(condition):
                return within(al.replace(term, {part: simpler}), domain, points)
    return term


def _choices(part: Term) -> list[tuple[Term, Term]]:
    """Conditions, each with what the part is where it holds."""
    if part.op == "compare":
        return [(part, TRUE), (al.negate(part), FALSE)]
    if part.op == "abs":
        (inner,) = part.args
        return [(al.compare(inner, ">=", 0), inner), (al.compare(inner, "<=", 0), al.neg(inner))]
    if part.op in ("max", "min") and len(part.args) == 2:
        wins = ">=" if part.op == "max" else "<="
        return [(al.compare(a, wins, b), a) for a, b in (part.args, part.args[::-1])]
    return []
