"""Proves and refutes claims about unknown functions, sums of any length, integrals and limits."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from symloss.analysis.claims import refuse_empty, start_budget
from symloss.analysis.results import Verdict
from symloss.kernel import certificate
from symloss.kernel.certificate import Theorem, goal_of
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.generic.language import atoms_in, is_plain
from symloss.kernel.generic.reading import read_head
from symloss.kernel.generic.statement import GenericStatement
from symloss.kernel.proofs import Goal, Proof, Step, conjuncts
from symloss.kernel.statements import Finding
from symloss.kernel.terms import Term, all_of
from symloss.losses.text import Formula, Where, as_text, conditions
from symloss.search.budget import TIMED_OUT, Budget, OutOfTime
from symloss.search.claims import FULL, QUICK, attempt
from symloss.search.generic.examples import counterexamples
from symloss.search.generic.tactics import LemmaReasoner
from symloss.search.inequalities import SignProver

if TYPE_CHECKING:
    import sympy

_PIN = re.compile(r"\s*\w+\s*=(?!=)")
_CALL = re.compile(r"(\w+)'*\s*\(")

Values = Mapping[str, "Formula | Sequence[Formula]"]


@dataclass(frozen=True, init=False)
class Theory:
    """Functions, and hypotheses about them. ``"f(u)"`` is unknown; ``"g(u) = ..."`` is defined.

    >>> rising = Theory("f(u)", given="forall(u, f'(u) > 0)")
    >>> rising.prove("f(a) < f(b)", "a < b")
    <proved>
    >>> rising.refute("f(a) > 0", at={"f(u)": "u", "a": -1})
    <refuted at f(u) = u, a = -1>
    """

    functions: tuple[str, ...]
    given: tuple[str, ...]

    def __init__(self, *functions: str, given: Where = ()) -> None:
        if not all(isinstance(text, str) for text in functions):
            raise InputError('give each function as an argument: Theory("f(u)", "g(u)", given=...)')
        vars(self).update(functions=conditions(functions), given=conditions(given))
        statement = self._statement("True", ())
        for text in self.functions:  # so that a mistake in a definition shows at once
            statement.read_formula(text.partition("=")[0])

    def extend(self, *functions: str, given: Where = ()) -> Theory:
        """The theory with more functions and more hypotheses."""
        return Theory(*self.functions, *functions, given=self.given + conditions(given))

    def prove(
        self, claim: Formula, where: Where = (), *, steps: Where = (), timeout: float | None = None
    ) -> Verdict:
        """Prove the claim for all functions and values that meet the hypotheses and ``where``.

        ``steps`` are claims to prove first, in turn. A few familiar functions are tried as
        counterexamples; ``refute`` takes your own.
        """
        budget, statement = start_budget(timeout), self._statement(claim, where)
        facts = [(text, statement.read(text)) for text in conditions(steps)]
        parts = conjuncts(all_of(*statement.given))
        ranges = all_of(*(part for part in parts if is_plain(part) and not any(atoms_in(part))))
        refuse_empty(ranges, statement.hypotheses, budget)
        try:
            verdict = _proof(statement, facts, budget)
            examples = () if verdict.theorem else islice(counterexamples(statement, budget), 12)
            tried = (_refutation(statement, values, budget, QUICK) for values in examples)
            return next((other for other in tried if other.theorem), verdict)
        except OutOfTime:
            return _unknown(statement, TIMED_OUT.reason)

    def refute(
        self, claim: Formula, where: Where = (), *, at: Values, timeout: float | None = None
    ) -> Verdict:
        """Check that the hypotheses hold and the claim fails at these functions and values.

        A function's value is a formula, or a list of formulas for the indices 1, 2, ...
        A defined name keeps its definition. The verdict is refuted or unknown.
        """
        budget, statement = start_budget(timeout), self._statement(claim, where)
        if not isinstance(at, Mapping):
            raise InputError('at maps names to values, as in at={"f(u)": "u**2", "x": 1}')
        chosen = {str(head): x for head, x in at.items() if not statement.defines(str(head))}
        values = {head: _tabulated(head, value) for head, value in chosen.items()}
        try:
            return _refutation(statement, values, budget, FULL)
        except OutOfTime:
            return _unknown(statement, TIMED_OUT.reason)

    def derive(self, formula: Formula) -> sympy.Expr:
        """A formula with its definitions and derivatives worked out, as a SymPy expression.

        >>> Theory("f(u)", "risk(q, p) = p*f(1 - q) + (1 - p)*f(q)").derive("risk'(p, p)")
        -p*f'(1 - p) + (1 - p)*f'(p)
        """
        from symloss.analysis.unknowns import with_unknowns

        return with_unknowns(self._statement("True", ()).read_formula(as_text(formula)))

    def _statement(self, claim: Formula, where: Where) -> GenericStatement:
        given = self.given + conditions(where)
        pins = [text for text in given if _PIN.match(text)]
        declared = {text.partition("(")[0].strip() for text in self.functions}
        early = [text for text in pins if declared.isdisjoint(_CALL.findall(text))]
        spec = {
            "theorem": as_text(claim),
            "functions": [*early, *self.functions, *(text for text in pins if text not in early)],
            "where": [text for text in given if text not in pins],
        }
        return GenericStatement(spec)


def _proof(statement: GenericStatement, steps: list[tuple[str, Term]], budget: Budget) -> Verdict:
    finding = {"verdict": "proved"}
    goal, done = goal_of(statement, finding), []
    reasoner = LemmaReasoner(budget, statement.slopes)
    if reasoner.is_contradictory(goal):
        raise InputError("the hypotheses contradict one another, so everything would follow")
    for text, fact in (*steps, (statement.spec["theorem"], statement.conclusion)):
        step, proof = Step(goal, "interpose", fact), None
        with suppress(Rejected, RecursionError):
            proof = reasoner.search(step.premises[0])
        if proof is None:
            advice = "Give smaller steps, or a counterexample to refute()"
            return _unknown(statement, f"no proof was found of {text}. {advice}")
        done.append((step, proof))
        goal = step.premises[1]
    _, proof = done.pop()
    for step, side in reversed(done):
        proof = step.close([side, proof])
    return _verdict(statement, finding, proof)


def _refutation(
    statement: GenericStatement, values: dict[str, str], budget: Budget, effort: int
) -> Verdict:
    try:
        parts = statement.counterexample(values)
    except Rejected as error:
        raise InputError(str(error)) from None
    prover, tasks = SignProver(budget), [f"meets {text}" for text in statement.hypotheses]
    for part, task in zip(parts, [*tasks, "breaks the claim"], strict=True):
        if attempt(prover, Goal(context(), part), effort) is None:
            return _unknown(statement, f"it was not shown that the counterexample {task}")
    finding = {"verdict": "refuted", "counterexample": values}
    if (proof := attempt(prover, goal_of(statement, finding))) is None:
        return _unknown(statement, "the counterexample was not confirmed")
    return _verdict(statement, finding, proof)


def _unknown(statement: GenericStatement, reason: str) -> Verdict:
    return Verdict(reason=reason, subject=str(statement.spec["theorem"]))


def _verdict(statement: GenericStatement, finding: Finding, proof: Proof) -> Verdict:
    theorem = Theorem(statement, finding, proof)
    return Verdict(theorem, certificate=certificate.write(statement, [theorem]))


def _tabulated(head: str, value: object, level: int = 0) -> str:
    """A formula for a list of values at 1, 2, ..., or for a list of such lists."""
    if not isinstance(value, list | tuple):
        return as_text(value)
    parameters = read_head(head)[1]
    if not value or level >= len(parameters):
        raise InputError(f"{head} takes a formula, or one list of values for each of its indices")
    *entries, text = (_tabulated(head, entry, level + 1) for entry in value)
    for number, entry in reversed(list(enumerate(entries, 1))):
        text = f"where({parameters[level]} == {number}, {entry}, {text})"
    return text
