"""Proves or refutes a claim about real variables."""

from __future__ import annotations

from symloss.kernel.certificate import Theorem, goal_of
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, Proof, Step
from symloss.kernel.statements import ClaimStatement, throughout
from symloss.kernel.terms import FALSE, TRUE, Term, all_of, holds, negate
from symloss.search.budget import TIMED_OUT, Budget, OutOfTime, Unknown
from symloss.search.inequalities import SignProver
from symloss.search.numbers import precision, spell
from symloss.search.points import PointSearch, Values

QUICK, FULL = 1_500, 40_000  # steps


def attempt(prover: SignProver, goal: Goal, steps: int = FULL) -> Proof | None:
    """A proof of an ordinary goal, if the steps suffice."""
    with precision(), prover.budget.allowance(steps):
        try:
            return prover.prove(goal)
        except (Rejected, RecursionError):
            pass
    return None


def decide(statement: ClaimStatement, budget: Budget) -> Theorem | Unknown:
    """Look for an easy counterexample, an easy proof, a hidden counterexample and a hard proof."""
    claim, domain = statement.reading.claim, statement.reading.domain
    prover, search = SignProver(budget), PointSearch(domain, negate(holds(claim)), budget)
    proved = {"verdict": "proved"}
    goal = goal_of(statement, proved)
    try:
        with precision():
            point = next(search.grid(2), None)
        proof = None if point is not None else attempt(prover, goal, QUICK)
        if point is None and proof is None:
            point = _thorough(search)
            proof = None if point is not None else attempt(prover, goal)
    except OutOfTime:
        return TIMED_OUT
    if proof is not None:
        return Theorem(statement, proved, proof)
    if point is None:
        return Unknown("the search found neither a proof nor a counterexample")
    refuted = {
        "verdict": "refuted",
        "counterexample": {name: spell(value) for name, value in point.items()},
    }
    try:
        return Theorem(statement, refuted, Step(goal_of(statement, refuted), "evident").close([]))
    except Rejected as error:
        return Unknown(f"a counterexample could not be confirmed: {error}")


def _thorough(search: PointSearch) -> Values | None:
    with search.budget.allowance(FULL // 4):
        return search.thorough()
    return None


def find_point(condition: Term, budget: Budget, domain: Term = TRUE) -> Values | None:
    """A simple exact point of the domain at which the kernel finds the condition true."""
    bounds = condition if domain is TRUE else domain
    try:
        return _thorough(PointSearch(bounds, holds(all_of(domain, condition)), budget))
    except OutOfTime:
        return None


def is_empty(condition: Term, budget: Budget) -> bool:
    """Whether it is proved that the condition holds nowhere."""
    try:
        return (
            attempt(SignProver(budget), Goal(context(), throughout(condition, FALSE)), QUICK)
            is not None
        )
    except OutOfTime:
        return False
