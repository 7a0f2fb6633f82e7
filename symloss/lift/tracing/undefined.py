"""Where a step of the code gives NaN, for the operations that test for it or skip it."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from functools import lru_cache

from symloss.kernel.terms import FALSE, TRUE, Term, subterms
from symloss.lift.tracing import building as al
from symloss.numeric import bigfloat

_SCALES = (1.0, 4.0, 30.0, 200.0)
_DRAWS = 12  # at each scale


def _own_condition(term: Term) -> Term:
    """Where the outermost operation is given an argument outside its domain."""
    if term is al.NAN:
        return TRUE
    if term.op in ("log", "sqrt", "pow"):
        return al.compare(term.args[0], "<", 0)
    if term.op in ("asin", "acos", "atanh"):
        return al.compare(al.absolute(term.args[0]), ">", 1)
    return FALSE


def _propagated(term: Term, own: dict[Term, Term]) -> Term:
    found: dict[Term, Term] = {}
    for part in subterms(term):
        if part.op == "where":  # only the branch that is chosen counts
            test, then, otherwise = part.args
            found[part] = al.where(test, found[then], found[otherwise])
        elif part.op in ("compare", "and", "or", "not"):
            found[part] = FALSE
        else:
            causes = [own[part], *(found[arg] for arg in part.args)]
            found[part] = al.any_of(*(cause for cause in causes if cause is not FALSE))
    return found[term]


@lru_cache(maxsize=256)
def outside_domain(term: Term) -> Term:
    """The condition under which the term takes the logarithm of a negative number, or the like."""
    return _propagated(term, {part: _own_condition(part) for part in subterms(term)})


def _points(names: list[str]) -> Iterator[dict[str, float]]:
    """Scores of any size, shares that add up to less than 1, and positive parameters."""
    generator = random.Random(0)  # not NumPy's, whose functions are replaced during a trace
    for scale in _SCALES * _DRAWS:
        scores = {name: generator.uniform(-scale, scale) for name in names}
        total = 1 + sum(map(math.exp, scores.values()))
        yield {
            name: score if name.partition("[")[0] == "z" else math.exp(score) / total
            for name, score in scores.items()
        }


@lru_cache(maxsize=256)
def is_nan(term: Term) -> Term:
    """The condition under which the term is NaN.

    It is left out if no sample meets it, so that a guard against NaN does not clutter an ordinary
    loss. If it does hold somewhere, the formula is undefined there, and never another number.
    """
    condition = outside_domain(term)
    if not condition.names:
        return TRUE if bigfloat.is_true(condition, {}) else FALSE
    met = any(bigfloat.is_true(condition, point) for point in _points(sorted(condition.names)))
    return condition if met else FALSE
