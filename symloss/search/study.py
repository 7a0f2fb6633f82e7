"""What the questions about one statement share: a prover, a budget and settings to try."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from typing import TypeVar

from symloss.kernel.caching import cached_property
from symloss.kernel.certificate import Theorem, goal_of
from symloss.kernel.context import Context, context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.findings import Finding
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, suppose
from symloss.kernel.statements import Statement, formula, throughout
from symloss.kernel.terms import NEG, NONZERO, POS, TRUE, Term, holds, negate
from symloss.search.budget import TIMED_OUT, OutOfShare, OutOfTime, Unknown
from symloss.search.claims import QUICK, attempt, find_point, lack_of_example
from symloss.search.points.grid import Values
from symloss.search.points.numbers import precision
from symloss.search.points.sampling import seen_signs
from symloss.search.prover import Prover, Tactic, closed_end
from symloss.search.settings import simple_settings

FIRST_TRY, FULL_TRY = 8_000, 40_000  # steps
ROUNDS = (3_000, 6_000, 16_000, 120_000)  # steps for each question
_SHARES = 3
NO_VERDICT = "the search found neither a proof nor a counterexample"
Outcome = Theorem | Unknown
_Key = TypeVar("_Key")
_View = TypeVar("_View")


class Study:
    """Each question gives a theorem, or says why there is none. Later ones reuse earlier proofs.

    A subclass has the questions of one kind of problem. ``domain`` is the parameters' range.
    """

    def __init__(
        self, statement: Statement, prover: Prover, domain: Term, parameters: tuple[str, ...]
    ) -> None:
        self.statement, self.prover, self.budget = statement, prover, prover.budget
        self.domain, self.parameters = domain, parameters

    def in_rounds(
        self, questions: Mapping[_Key, Callable[[], Outcome]], *, briefly: bool = False
    ) -> dict[_Key, Outcome]:
        """Ask everything briefly before anything at length, so that a hard question blocks none.

        A step can be slow, so under a deadline a question is also put off once it has had its
        share of the time. It is asked again after the others, with the proofs that it has found.
        """
        rounds = ROUNDS[:2] if briefly else ROUNDS
        answers: dict[_Key, Outcome] = {}
        waiting = deque((key, 0) for key in questions)
        while waiting:
            key, turn = waiting.popleft()
            # Most questions need far less than an equal share, so each may take several.
            fraction = _SHARES / (_SHARES + len(waiting))
            try:
                with self.budget.share(fraction), self.budget.allowance(rounds[turn]):
                    answers[key] = questions[key]()
            except OutOfTime:
                answers[key] = TIMED_OUT
            except OutOfShare:
                if self.budget.is_past_its_share():  # that of a question which these are part of
                    raise
                waiting.append((key, turn))
                continue
            if key not in answers and turn + 1 < len(rounds):
                waiting.append((key, turn + 1))
        return {key: answers.get(key, Unknown("the search ran out of steps")) for key in questions}

    @cached_property
    def _lack(self) -> Unknown | None:
        """Why no question may be answered: the range has no example, and so may be empty."""
        return lack_of_example(self.statement, self.budget)

    def guarded(
        self, work: Callable[[], Theorem | None], what: str, steps: int = 10 * FULL_TRY
    ) -> Outcome:
        """The theorem that the work finds within the budget, or else ``what`` went wrong."""
        if self._lack is not None:
            return self._lack
        self.prover.obstacle, found = "", None
        try:
            self.budget.spend(0)
            with precision(), self.budget.allowance(steps):
                found = work()
        except OutOfTime:
            return TIMED_OUT
        except (Rejected, RecursionError) as error:
            return Unknown(f"{what}: {error}")
        if found is not None:
            self.budget.watch.add(found)
        return found or Unknown(f"{what}: {self.prover.obstacle}" if self.prover.obstacle else what)

    def establish(
        self, finding: Finding, steps: int = FULL_TRY, tactic: Tactic | None = None
    ) -> Theorem | None:
        """Put a finding to the kernel. A ``tactic`` carries any hints at its proof."""
        if self._lack is not None:
            return None
        stored = finding.stored()
        with self.budget.allowance(steps):
            try:
                proof = (tactic or self.prover.solve)(goal_of(self.statement, stored))
                return None if proof is None else Theorem(self.statement, stored, proof)
            except (Rejected, InputError) as error:
                self.prover.obstacle = str(error)
        return None

    @cached_property
    def settings(self) -> list[Values]:
        """Simple values of the parameters, in range."""
        example, known = self.statement.example, None
        if example is not None:
            known = {name: formula(text) for name, text in example.values.items()}
        return simple_settings(self.domain, self.parameters, self.budget, known)

    def _in_open_cell(self, view: Callable[[Context], _View]) -> tuple[Context, _View]:
        """An open cell of the range, small enough for the view to be taken in it, and that view."""
        region = suppose(context(), self.domain, TRUE).context
        while True:
            try:
                if (factor := closed_end(region)) is None:
                    return region, view(region)
            except SignNeeded as error:
                factor = error.factor
            found = seen_signs(region, factor)
            if not found & NONZERO:
                raise Rejected("the range has no interior")
            region = region.given(factor, POS if found & POS else NEG)

    def _point_outside(self, condition: Term, domain: Term) -> Values | None:
        """A point of the domain at which the condition fails, if one is found."""
        try:
            if attempt(self.prover, Goal(context(), throughout(domain, condition)), QUICK):
                return None
        except OutOfTime:
            return None
        return find_point(negate(holds(condition)), self.budget, domain)
