"""Refuses a condition that leaves out points which its author would take it to include.

The kernel reads "and" and "or" from the left, and stops at the first part without a value. So
``log(x) > 0 or x < 0`` holds at no negative x, and a theorem under it would not cover them.
"""

from __future__ import annotations

from collections.abc import Callable

from symloss.kernel.errors import InputError
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import Term, all_of, any_of, holds, negate, subterms
from symloss.search.budget import Budget
from symloss.search.claims import find_point, is_empty

_PARTIAL = frozenset({"div", "pow", "log", "sqrt", "logit", "tan", "asin", "acos", "atanh"})


def refuse_hidden_alternatives(
    condition: Term, budget: Budget, about_reals: Callable[[Term], Term] = lambda term: term
) -> None:
    """Raise an error if a point is left out only by the order of the parts.

    ``about_reals`` puts variables in place of the values of any unknown functions.
    """
    for part in conjuncts(condition):
        if not _order_matters(part):
            continue
        hidden = about_reals(all_of(_in_any_order(condition, truth=True), negate(holds(part))))
        if not is_empty(hidden, budget) and find_point(hidden, budget) is not None:
            raise InputError(
                "a condition leaves out points at which a later part of an 'or' or a 'not' "
                "decides, because an earlier part is undefined there\n"
                "Parts are read from the left: put the one that is always defined first."
            )


def _order_matters(part: Term) -> bool:
    """Whether a part of a conjunction has alternatives, and anything that may be undefined."""
    if part.op not in ("or", "not"):
        return False
    return any(x.op in _PARTIAL or (x.op == "ipow" and x.data < 0) for x in subterms(part))


def _in_any_order(condition: Term, *, truth: bool) -> Term:
    """The condition has this truth value, if any one part may decide an "and" or an "or"."""
    if condition.op == "not":
        return _in_any_order(condition.args[0], truth=not truth)
    if condition.op not in ("and", "or"):
        return holds(condition if truth else negate(condition))
    parts = (_in_any_order(part, truth=truth) for part in condition.args)
    return any_of(*parts) if (condition.op == "or") == truth else all_of(*parts)
