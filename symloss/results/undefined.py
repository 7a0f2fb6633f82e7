"""Tells a claim that is undefined at its counterexample from one that is false there."""

from __future__ import annotations

from collections.abc import Mapping

from symloss.formulas.printing import show
from symloss.kernel.certificate import Theorem
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Fails
from symloss.kernel.proofs import Goal, Step
from symloss.kernel.roots import root_in
from symloss.kernel.rules import defined
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import Term, all_of, holds, negate, substitute

_CONDITIONS = ("compare", "and", "or", "not")


def undefined_part(theorem: Theorem) -> str | None:
    """The part of a refuted claim that has no value at the counterexample, if there is one.

    >>> from symloss import prove
    >>> undefined_part(prove("1 + x/x == 2").theorem)
    'x/x'
    """
    statement, found = theorem.statement, theorem.found
    if not isinstance(statement, ClaimStatement) or not isinstance(found, Fails):
        return None
    if any(root_in(name, value.text) for name, value in found.counterexample.items()):
        return None
    point = {name: value.term for name, value in found.counterexample.items()}
    claim = statement.reading.claim
    return show(_innermost(claim, point)) if _is_undefined(claim, point) else None


def _innermost(term: Term, point: Mapping[str, Term]) -> Term:
    """The first part of an undefined term that is undefined though its own parts are not."""
    parts = term.args
    if term.op == "where":  # only the chosen branch has to be defined
        test, then, otherwise = parts
        parts = (test, then if _is_evident(holds(test), point) else otherwise)
    for part in parts:
        if _is_undefined(part, point):
            return _innermost(part, point)
    return term


def _is_undefined(term: Term, point: Mapping[str, Term]) -> bool:
    if term.op in _CONDITIONS:
        return _is_evident(all_of(negate(holds(term)), negate(holds(negate(term)))), point)
    return _is_evident(negate(holds(defined(term))), point)


def _is_evident(condition: Term, point: Mapping[str, Term]) -> bool:
    try:
        Step(Goal(context(), substitute(condition, point)), "evident")
    except Rejected:
        return False
    return True
