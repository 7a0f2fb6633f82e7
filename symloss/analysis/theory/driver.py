"""Proves and refutes claims about unknown functions, sums of any length, integrals and limits."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from symloss.analysis.calculation import Calculation
from symloss.analysis.claims import refuse_empty, start_budget
from symloss.analysis.lemmas import Using, proved_claims
from symloss.analysis.theory.citing import cite
from symloss.analysis.theory.declarations import declaration, declared_signs, heads_in
from symloss.analysis.theory.examples import (
    Values,
    as_formulas,
    check_alternatives,
    check_example,
    exemplify,
)
from symloss.kernel import certificate
from symloss.kernel.certificate import Theorem, goal_of
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.findings import Fails, Holds, Stored, assignment_of
from symloss.kernel.proofs import Goal, Proof, Step, conjuncts
from symloss.kernel.terms import Term, all_of
from symloss.kernel.theory.language import atoms_in, is_plain
from symloss.kernel.theory.statement import TheoryStatement
from symloss.losses.names import refuse_ambiguous_names
from symloss.losses.text import (
    Formula,
    Where,
    as_text,
    assumptions,
    conditions,
    in_own_symbols,
    symbols_in,
)
from symloss.results.verdict import Verdict
from symloss.search.budget import TIMED_OUT, Budget, OutOfTime, Unknown
from symloss.search.claims import FULL, QUICK, attempt
from symloss.search.signs.prover import SignProver
from symloss.search.theory.counterexamples import counterexamples
from symloss.search.theory.reasoner import Chain
from symloss.search.theory.remainder import remainder
from symloss.search.theory.tactics import LemmaReasoner

if TYPE_CHECKING:
    import sympy

_PIN = re.compile(r"\s*\w+\s*=(?!=)")
_CALL = re.compile(r"(\w+)'*\s*\(")
_PROVED = Holds().stored()


@dataclass(frozen=True, init=False)
class Theory:
    """Functions, and hypotheses about them. ``"f(u)"`` is unknown; ``"g(u) = ..."`` is defined.

    In SymPy those are ``f(u)`` and ``Eq(g(u), ...)``, and results are then in the same objects.

    A proof comes with an example that meets the hypotheses. ``example`` has a formula for each
    unknown function and a value for each name, or for some of them. It must meet ``given``. Under
    further hypotheses, it is what the search for an example tries first.

    >>> rising = Theory("f(u)", given="forall(u, f'(u) > 0)")
    >>> rising.prove("f(a) < f(b)", "a < b")
    <proved>
    >>> rising.refute("f(a) > 0", at={"f(u)": "u", "a": -1})
    <refuted at f(u) = u, a = -1>
    """

    functions: tuple[str, ...]
    given: tuple[str, ...]
    _hints: tuple[tuple[str, str], ...] = field(compare=False, repr=False)

    _symbols: Mapping[str, Any] = field(compare=False, repr=False)
    _own_functions: Mapping[str, Any] = field(compare=False, repr=False)

    def __init__(self, *functions: Any, given: Where = (), example: Values | None = None) -> None:
        texts: list[str] = []
        for function in functions:
            texts.append(declaration(function, _names(texts)))
        hypotheses = conditions(given, _names(texts))
        vars(self).update(
            functions=tuple(texts), given=hypotheses + declared_signs(functions, given)
        )
        vars(self).update(_symbols=symbols_in(functions, given), _own_functions=heads_in(functions))
        statement = self._statement("True", ())
        for text in self.functions:  # so that a mistake in a definition shows at once
            statement.read_formula(text.partition("=")[0])
        vars(self).update(_hints=tuple(_checked(statement, example).items()))

    @property
    def names(self) -> list[str]:
        """Those of its functions."""
        return _names(self.functions)

    def extend(self, *functions: Any, given: Where = (), example: Values | None = None) -> Theory:
        """The theory with more functions and more hypotheses. ``example`` overrides its own."""
        more = list(given) if isinstance(given, list | tuple) else conditions(given, self.names)
        wider = Theory(*self.functions, *functions, given=[*self.given, *more], example=example)
        vars(wider).update(
            _hints=wider._hints + self._hints,
            _symbols={**self._symbols, **symbols_in(given), **wider._symbols},
            _own_functions={**self._own_functions, **wider._own_functions},
        )
        return wider

    def prove(
        self,
        claim: Formula,
        where: Where = (),
        *,
        using: Using = (),
        steps: Where = (),
        example: Values | None = None,
        timeout: float | None = None,
    ) -> Verdict:
        """Prove the claim for all functions and values that meet the hypotheses and ``where``.

        ``using`` gives proved claims as lemmas, and ``steps`` claims to prove first, in turn.
        ``example`` meets the hypotheses and ``where``; the search fills in what it leaves out, and
        without one the verdict is unknown.
        A few familiar functions are tried as counterexamples; ``refute`` takes your own.
        """
        budget, statement = start_budget(timeout), self._statement(claim, where)
        refuse_ambiguous_names([str(statement.spec["theorem"])], self._texts(where))
        facts = [(text, statement.read(text)) for text in conditions(steps, self.names)]
        lemmas = proved_claims(using)
        check_alternatives(statement, budget)
        given = _checked(statement, example)
        try:
            proof = _proof(statement, lemmas, facts, budget)
            if isinstance(proof, _Failure):
                examples = islice(counterexamples(statement, budget), 12)
                tried = (_refutation(statement, values, budget, QUICK) for values in examples)
                unknown = replace(_unknown(statement, proof.reason), remaining=proof.remaining)
                return next((x for x in tried if x.theorem), unknown)
            if (reason := exemplify(statement, given, self._hints, budget)) is not None:
                return _unknown(statement, reason)
            return _verdict(statement, _PROVED, proof)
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
        values = as_formulas(statement, at, "at")
        text = str(statement.spec["theorem"])
        refuse_ambiguous_names([text], self._texts(where), settled=list(map(str, at)))
        try:
            return _refutation(statement, values, budget, FULL)
        except OutOfTime:
            return _unknown(statement, TIMED_OUT.reason)

    def derive(self, formula: Formula) -> sympy.Expr:
        """A formula with its definitions and derivatives worked out, as a SymPy expression.

        >>> Theory("f(u)", "risk(q, p) = p*f(1 - q) + (1 - p)*f(q)").derive("risk'(p, p)")
        -p*f'(1 - p) + (1 - p)*f'(p)
        """
        from symloss.algebra.theory import with_unknowns

        term = self._statement("True", ()).read_formula(as_text(formula, self.names))
        symbols = {**self._symbols, **symbols_in(formula)}
        return in_own_symbols(with_unknowns(term, self._own_functions), symbols)

    def calculate(self, formula: Formula, where: Where = ()) -> Calculation:
        """Start a calculation from a formula, whose steps are then checked in this theory.

        >>> rising = Theory("f(u)", given="forall(u, f'(u) > 0)")
        >>> rising.calculate("f(a + 1)").step(">", "f(a)").step(">", "f(a - 1)").verdict
        <proved>
        """
        given = assumptions(formula) + conditions(where, self.names)
        symbols = {**self._symbols, **symbols_in(formula, where)}
        return Calculation(as_text(formula, self.names), given, theory=self, symbols=symbols)

    def _texts(self, where: Where) -> tuple[str, ...]:
        return self.functions + self.given + conditions(where, self.names)

    def _statement(self, claim: Formula, where: Where) -> TheoryStatement:
        given = self.given + conditions(where, self.names)
        given += tuple(text for text in assumptions(claim) if text not in given)
        pins = [text for text in given if _PIN.match(text)]
        early = [text for text in pins if set(self.names).isdisjoint(_CALL.findall(text))]
        spec = {
            "theorem": as_text(claim, self.names),
            "functions": [*early, *self.functions, *(text for text in pins if text not in early)],
            "where": [text for text in given if text not in pins],
        }
        statement = TheoryStatement(spec)
        return TheoryStatement(spec | {"derivatives": "exact"}) if statement.chained else statement


def _names(functions: Iterable[str]) -> list[str]:
    return [text.partition("(")[0].strip() for text in functions]


class _Failure(NamedTuple):
    reason: str
    remaining: tuple[str, ...] = ()


def _checked(statement: TheoryStatement, example: Values | None) -> dict[str, str]:
    if example is None:
        return {}
    values = as_formulas(statement, example, "example")
    check_example(statement, values)
    return values


def _proof(
    statement: TheoryStatement, lemmas: list[Verdict], steps: list[tuple[str, Term]], budget: Budget
) -> Proof | _Failure:
    reasoner = LemmaReasoner(budget, statement.slopes)

    def search(premise: Goal) -> Proof | None:
        with suppress(Rejected, RecursionError):
            return reasoner.search(premise)
        return None

    # This comes first: until it is proved, the hypotheses may say more than was written.
    sides = []
    for premise, text in statement.chain_rule_goals().items():
        if (side := search(premise)) is None:
            return _Failure(
                f"{text} is assumed, and may exist where the chain rule does not give it. "
                "Add hypotheses that each part of the definition has a derivative there, such as "
                "defined(f'(x)) for an unknown f, or x != 1 for a kink at 1"
            )
        sides.append(side)

    goal = statement.implication()
    parts = conjuncts(statement.conditions)
    ranges = all_of(*(part for part in parts if is_plain(part) and not any(atoms_in(part))))
    refuse_empty(ranges, statement.hypotheses, budget)
    if reasoner.is_contradictory(goal):
        raise InputError("the hypotheses contradict one another, so everything would follow")
    chain: Chain = []
    for lemma in lemmas:
        if isinstance(cited := cite(reasoner, statement, goal, lemma, chain), Unknown):
            return _Failure(cited.reason)
        goal = cited
    for text, fact in (*steps, (str(statement.spec["theorem"]), statement.conclusion)):
        step = Step(goal, "interpose", fact)
        if (proof := search(step.premises[0])) is None:
            left = tuple(remainder(reasoner, step.premises[0]))
            return _Failure(f"no proof was found of {text}", left)
        chain.append((step, [proof]))
        goal = step.premises[1]
    _, (proof,) = chain.pop()
    for step, earlier in reversed(chain):
        proof = step.close([*earlier, proof])
    return Step(goal_of(statement, _PROVED), "split").close([proof, *sides]) if sides else proof


def _refutation(
    statement: TheoryStatement, values: dict[str, str], budget: Budget, effort: int
) -> Verdict:
    try:
        parts = statement.counterexample(values)
    except Rejected as error:
        raise InputError(str(error)) from None
    prover, tasks = SignProver(budget), [f"meets {text}" for text in statement.hypotheses]
    for part, task in zip(parts, [*tasks, "breaks the claim"], strict=True):
        if attempt(prover, Goal(context(), part), effort) is None:
            return _unknown(statement, f"it was not shown that the counterexample {task}")
    finding = Fails(assignment_of(values)).stored()
    if (proof := attempt(prover, goal_of(statement, finding))) is None:
        return _unknown(statement, "the counterexample was not confirmed")
    return _verdict(statement, finding, proof)


def _unknown(statement: TheoryStatement, reason: str) -> Verdict:
    return Verdict(reason=reason, subject=str(statement.spec["theorem"]))


def _verdict(statement: TheoryStatement, finding: Stored, proof: Proof) -> Verdict:
    theorem = Theorem(statement, finding, proof)
    return Verdict(theorem, certificate=certificate.write(statement, [theorem]))
