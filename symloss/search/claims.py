"""Proves or refutes a claim about real variables, and finds an example of a range."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from symloss.kernel.certificate import Theorem, goal_of
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Fails, Holds, Written
from symloss.kernel.proofs import Goal, Proof, Step
from symloss.kernel.statements import ClaimStatement, Statement, formula, throughout
from symloss.kernel.terms import FALSE, TRUE, Term, all_of, holds, negate, substitute
from symloss.search.budget import TIMED_OUT, Budget, OutOfShare, OutOfTime, Unknown
from symloss.search.instances import Lemma, with_lemmas
from symloss.search.points.compass import worst_point
from symloss.search.points.equations import point_on_equations
from symloss.search.points.grid import PointSearch, Values
from symloss.search.points.numbers import precision, spell
from symloss.search.points.ranges import points_in, whole_values
from symloss.search.polynomials.prover import ClaimProver
from symloss.search.prover import Prover, Tactic
from symloss.search.signs.prover import SignProver

QUICK, FULL = 1_500, 40_000  # steps
_PLAIN_POINTS = 4  # that are tried before a proof is
_QUICK_TURNS = 6
_FOR_COUNTEREXAMPLES = 0.6  # of the time that is left, before a long search for a proof
NO_EXAMPLE = Unknown(
    "the range may be empty; give a point of it with --example NAME=VALUE (in Python, example=)"
)


@dataclass(frozen=True)
class Stuck(Unknown):
    """The search ran its course. ``goal`` is the last sign that it could not prove, if any."""

    goal: Goal | None


def attempt(
    prover: Prover, goal: Goal, steps: int = FULL, tactic: Tactic | None = None
) -> Proof | None:
    """A proof of an ordinary goal, if the steps suffice."""
    with precision(), prover.budget.allowance(steps):
        try:
            return (tactic or prover.prove)(goal)
        except (Rejected, RecursionError):
            pass
    return None


def decide(
    statement: ClaimStatement, budget: Budget, lemmas: Sequence[Lemma] = ()
) -> Theorem | Unknown:
    """Look for an easy counterexample, an easy proof, a hidden counterexample and a hard proof.

    A proof counts only with an example of the range.
    """
    claim, domain = statement.reading.claim, statement.reading.domain
    prover, search = ClaimProver(budget), PointSearch(domain, statement.reading.denial, budget)
    proved = Holds().stored()
    goal = goal_of(statement, proved)
    try:
        with precision():
            point = next(search.grid(1), None)
            if point is None:
                point = search.plain_point(_PLAIN_POINTS)
        proof = None
        if point is None and lemmas:
            proof = attempt(prover, goal, FULL // 4, partial(with_lemmas, prover, domain, lemmas))
        if point is None and proof is None:
            proof = _while_it_advances(prover, goal)
        if point is None and proof is None:
            point, proof = _at_length(prover, goal, search, claim)
    except OutOfTime:
        return TIMED_OUT
    if proof is not None:
        return lack_of_example(statement, budget) or Theorem(statement, proved, proof)
    if point is None:
        return Stuck("the search found neither a proof nor a counterexample", prover.stuck_at)
    refuted = Fails({name: Written(spell(value)) for name, value in point.items()}).stored()
    try:
        return Theorem(statement, refuted, Step(goal_of(statement, refuted), "evident").close([]))
    except Rejected as error:
        return Unknown(f"a counterexample could not be confirmed: {error}")


def _while_it_advances(prover: ClaimProver, goal: Goal) -> Proof | None:
    """A quick attempt, and more of them if the claim just has many easy cases."""
    for _ in range(_QUICK_TURNS):
        progress, used = prover.progress, prover.budget.used
        if proof := attempt(prover, goal, QUICK):
            return proof
        if prover.progress == progress or prover.budget.used - used < QUICK:
            break
    return None


def _at_length(
    prover: ClaimProver, goal: Goal, search: PointSearch, claim: Term
) -> tuple[Values | None, Proof | None]:
    """A hidden counterexample or a hard proof. The first leaves the second some of the time."""
    budget = prover.budget

    def counterexample() -> Values | None:
        return _hidden_failure(search.domain, claim, budget) or _thorough(search)

    try:
        with budget.share(_FOR_COUNTEREXAMPLES):
            point = counterexample()
    except OutOfShare:
        if budget.is_past_its_share():  # that of a question which this is part of
            raise
        proof = attempt(prover, goal)
        return (counterexample(), None) if proof is None else (None, proof)
    return (None, attempt(prover, goal)) if point is None else (point, None)


def _hidden_failure(domain: Term, claim: Term, budget: Budget) -> Values | None:
    """A counterexample that no grid would meet: on an equation, or among many variables."""
    failure = all_of(domain, negate(holds(claim)))
    with precision(), budget.allowance(FULL // 4):
        point = point_on_equations(domain, claim, budget)
        if point is None and len(failure.names) > 2:
            point = worst_point(domain, claim, failure, budget)
        return point
    return None


def lack_of_example(statement: Statement, budget: Budget) -> Unknown | None:
    """Why nothing may be called proved about the statement, or None once it has its example."""
    if statement.example_values is not None or find_example(statement, {}, budget, FULL):
        return None
    return TIMED_OUT if budget.remaining() == 0 else NO_EXAMPLE


def find_example(
    statement: Statement, given: Mapping[str, str], budget: Budget, steps: int
) -> bool:
    """Give the statement an example with these values, and any others that it needs."""
    prover = SignProver(budget)
    try:
        with precision(), budget.allowance(steps):
            rest = substitute(statement.conditions, {k: formula(x) for k, x in given.items()})
            for point in islice(_points(rest, statement.counts - given.keys(), budget), 12):
                values = dict(sorted({**given, **{k: spell(x) for k, x in point.items()}}.items()))
                if (proof := _of_example(prover, statement, values)) is not None:
                    statement.add_example(values, proof)
                    return True
    except (OutOfTime, Rejected, RecursionError):
        pass
    return False


def _points(condition: Term, counts: frozenset[str], budget: Budget) -> Iterator[Values]:
    """Likely points of a range in which some names are whole numbers."""
    if not counts:
        yield from points_in(condition, budget)
        return
    name = min(counts)
    for value in whole_values(condition, name, budget):
        rest, found = substitute(condition, {name: value}), []
        with budget.allowance(QUICK):
            found = list(islice(_points(rest, counts - {name}, budget), 1))
        yield from (point | {name: value} for point in found)


def _of_example(
    prover: SignProver, statement: Statement, values: Mapping[str, str]
) -> Proof | None:
    goal = statement.example_goal(values)
    try:
        return Step(goal, "evident").close([])
    except Rejected:
        return attempt(prover, goal, QUICK)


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
