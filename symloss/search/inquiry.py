"""What every question about one loss shares: a prover, a budget and settings to try."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, TypeVar

from symloss.kernel.binary.shapes import Shape
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.caching import cached_property
from symloss.kernel.certificate import Theorem, goal_of
from symloss.kernel.context import Context, context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.normal import Undecided
from symloss.kernel.proofs import Goal, Proof, suppose
from symloss.kernel.rules import defined
from symloss.kernel.statements import formula, throughout
from symloss.kernel.terms import (
    NEG,
    NONZERO,
    POS,
    TRUE,
    Term,
    all_of,
    holds,
    negate,
    num,
    var,
)
from symloss.search.binary.prover import LossProver
from symloss.search.binary.shaping import shaped
from symloss.search.budget import TIMED_OUT, Budget, OutOfTime, Unknown
from symloss.search.claims import QUICK, attempt, find_point, lack_of_example
from symloss.search.points.grid import PointSearch, Values
from symloss.search.points.numbers import precision
from symloss.search.points.sampling import seen_signs
from symloss.search.prover import closed_end

FIRST_TRY, FULL_TRY = 8_000, 40_000  # steps
ROUNDS = (1_000, 4_000, 16_000, 120_000)  # steps for each question
Outcome = Theorem | Unknown
_Key = TypeVar("_Key")


class Inquiry:
    """Each question gives a theorem, or says why there is none. Later ones reuse earlier proofs."""

    def __init__(self, statement: LossStatement, budget: Budget) -> None:
        self.statement, self.budget, self.prover = statement, budget, LossProver(budget)
        self.loss, self.domain = statement.loss, statement.reading.domain
        self.parameters = statement.reading.parameters

    def in_rounds(
        self, questions: Mapping[_Key, Callable[[], Outcome]], *, briefly: bool = False
    ) -> dict[_Key, Outcome]:
        """Ask everything briefly before anything at length, so that a hard question blocks none."""
        answers: dict[_Key, Outcome] = {}
        for steps in ROUNDS[: 2 if briefly else None]:
            for key in (key for key in questions if key not in answers):
                try:
                    with self.budget.allowance(steps):
                        answers[key] = questions[key]()
                except OutOfTime:
                    answers[key] = TIMED_OUT
        return {key: answers.get(key, Unknown("the search ran out of steps")) for key in questions}

    @cached_property
    def _lack(self) -> Unknown | None:
        """Why no question may be answered: the range has no example, and so may be empty."""
        is_part = not self.statement.spec  # of a loss of N classes, which has its own example
        return None if is_part else lack_of_example(self.statement, self.budget)

    def _guarded(
        self, work: Callable[[], Theorem | None], what: str, steps: int = 10 * FULL_TRY
    ) -> Outcome:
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
        return found or Unknown(f"{what}: {self.prover.obstacle}" if self.prover.obstacle else what)

    def _establish(
        self,
        finding: dict[str, Any],
        steps: int = FULL_TRY,
        tactic: Callable[[Goal], Proof | None] | None = None,
    ) -> Theorem | None:
        if self._lack is not None:
            return None
        with self.budget.allowance(steps):
            try:
                proof = (tactic or self.prover.solve)(goal_of(self.statement, finding))
                return None if proof is None else Theorem(self.statement, finding, proof)
            except (Rejected, InputError) as error:
                self.prover.obstacle = str(error)
        return None

    def conditions(self) -> Term:
        """Everything that the parameters are given to satisfy."""
        return self.domain

    def undefined_point(self) -> Values | None:
        """Parameters and an output at which the loss is undefined, if some are found."""
        reading = self.statement.reading
        domain = all_of(self.domain, self.loss.inside(var(reading.output)))
        both = all_of(defined(reading.one), defined(reading.zero))
        try:
            if attempt(self.prover, Goal(context(), throughout(domain, both)), QUICK):
                return None
        except OutOfTime:
            return None
        return find_point(negate(holds(both)), self.budget, domain)

    def samples(self) -> list[Values]:
        """Simple values of the parameters, in range."""
        return self._settings

    @cached_property
    def _settings(self) -> list[Values]:
        with precision():
            search = PointSearch(self.domain, holds(self.domain), Budget(), self.parameters)
            found = list(islice(search.grid(300), 8))
        if found:
            return found
        left = self.budget.remaining()
        point = find_point(self.domain, Budget(5 if left is None else min(5, left)))
        if point is None and self.statement.example is not None:
            point = {name: formula(text) for name, text in self.statement.example.values.items()}
        return [] if point is None else [dict.fromkeys(self.parameters, num(1)) | point]

    def _typical(self) -> tuple[Context, Shape]:
        """An open cell of the range, with the loss's shape in it."""
        region = suppose(context(), self.domain, TRUE).context
        while True:
            try:
                if (factor := closed_end(region)) is None:
                    return region, shaped(region, self.loss)
            except Undecided as error:
                factor = error.factor
            found = seen_signs(region, factor)
            if not found & NONZERO:
                raise Rejected("the range has no interior")
            region = region.given(factor, POS if found & POS else NEG)
