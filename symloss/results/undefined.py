"""Tells a claim that is undefined at its counterexample from one that is false there."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from symloss.formulas.printing import show
from symloss.kernel.certificate import Theorem
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Fails, texts_of
from symloss.kernel.proofs import Goal, Step
from symloss.kernel.roots import root_in
from symloss.kernel.rules import defined
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import Term, all_of, holds, negate, substitute, subterms
from symloss.kernel.text.claims import ClaimParser
from symloss.kernel.text.source import source_of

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


def place_without_derivative(theorem: Theorem) -> dict[str, str] | None:
    """A counterexample that only shows ``diff`` to have no value, at a point where its formula has.

    The chain rule gives no derivative at a kink of a part, though the whole may have one there.
    """
    statement, found = theorem.statement, theorem.found
    text = str(statement.spec.get("claim"))
    if "diff" not in text or not isinstance(statement, ClaimStatement):
        return None
    if not isinstance(found, Fails):
        return None
    if any(root_in(name, value.text) for name, value in found.counterexample.items()):
        return texts_of(found.counterexample) if _has_kinks(statement.reading.claim) else None
    point = {name: value.term for name, value in found.counterexample.items()}
    underived = _WithoutDerivatives(source_of(text), statement.reading.fixed).read_condition()
    if _is_undefined(statement.reading.claim, point) and not _is_undefined(underived, point):
        return texts_of(found.counterexample)
    return None


def _has_kinks(term: Term) -> bool:
    return any(part.op in ("abs", "max", "min", "where", "pow", "sqrt") for part in subterms(term))


class _WithoutDerivatives(ClaimParser):
    def differentiate(self, term: Term, variable: str, node: ast.Call) -> Term:
        return term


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
