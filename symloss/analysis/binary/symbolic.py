"""Asks the worker for SymPy's derivation, and carries on without it if it does not come."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product

from symloss.algebra.worker import Job, WorkerFailed
from symloss.formulas.derivatives import differentiate, has_kinks, mixed, partial_slopes
from symloss.formulas.forms import Forms
from symloss.formulas.readability import size
from symloss.formulas.simplify import neat
from symloss.kernel.terms import Term
from symloss.kernel.text.reading import PartialLosses
from symloss.numeric.evaluation import compiled, evaluate, mp
from symloss.results.binary import Derivatives
from symloss.search.budget import Budget, OutOfTime

DERIVE = "symloss.algebra.derivation:derive"
SOLVE = "symloss.algebra.derivation:solve"
PATIENCE = 15.0  # seconds to wait for each job, at most
_OUTPUTS = {"q": ("0.0731", "0.4177", "0.8913"), "z": ("-2.371", "0.4177", "1.693")}


class SymbolicWork:
    """SymPy's work on one loss. It starts at once, so that it overlaps with the search."""

    def __init__(self, losses: PartialLosses, budget: Budget) -> None:
        self.losses, self.budget = losses, budget
        self.posteriors: list[Term] = []
        self._agrees = False  # whether SymPy answered, and its derivatives are the chain rule's
        self._job = Job(DERIVE, losses.output, losses.one, losses.zero, losses.slopes)
        self.forms = Forms(losses)

    def __enter__(self) -> SymbolicWork:
        return self

    def __exit__(self, *exception: object) -> None:
        self._job.cancel()

    def _patience(self) -> float:
        """Half of the time is kept for what comes after."""
        remaining = self.budget.remaining()
        return PATIENCE if remaining is None else min(PATIENCE, max(0.0, remaining / 2))

    def derivation(self, settings: Sequence[Mapping[str, Term]]) -> Derivatives:
        """The shortest formulas that match the plain chain rule at a few points."""
        slope = mixed(*partial_slopes(self.losses))
        plain = slope, differentiate(slope, self.losses.output)
        risk = None if self.losses.slopes else mixed(self.losses.one, self.losses.zero)
        settings = settings[:1] if self.losses.parameters else [{}]
        offers: list[tuple[Term, ...]] = []
        with suppress(OutOfTime), self.budget.allowance(1):  # while SymPy is still at work
            self.budget.spend(0)
            risk = self.forms.risk()
            offers.append(self.forms.derivatives())
        sympys: tuple[Term, ...] = ()
        with suppress(WorkerFailed):
            found = self._job.result(self._patience())
            self.posteriors, derived = found["posterior"], (found["slope"], found["hessian"])
            if all(self._match(*pair, settings) for pair in zip(derived, plain, strict=True)):
                self._agrees = True
                sympys = tuple(self._neater(term) for term in derived)
                offers.append(sympys)
        slope, hessian = (
            next((x for x in sorted(others, key=size) if self._match(x, raw, settings)), raw)
            for raw, *others in zip(plain, *offers, strict=True)
        )
        by = "sympy" if (slope, hessian) == sympys else "chain rule"
        return Derivatives(risk, slope, hessian, by)

    def _neater(self, term: Term) -> Term:
        if not has_kinks(term):
            with suppress(OutOfTime), self.budget.watching():
                return neat(term, self.forms.region)
        return term

    def _match(self, tidy: Term, plain: Term, settings: Sequence[Mapping[str, Term]]) -> bool:
        for setting, x in product(settings, _OUTPUTS[self.losses.output]):
            point = {name: evaluate(value) for name, value in setting.items()}
            point |= {self.losses.output: mp.mpf(x), "p": mp.mpf("0.287")}
            try:
                expected = compiled(plain)(point)
            except ArithmeticError:
                continue
            try:
                if abs(compiled(tidy)(point) - expected) > (1 + abs(expected)) / 10**50:
                    return False
            except ArithmeticError:
                return False
        return True

    def solutions(self, derivation: Derivatives) -> list[Term]:
        """SymPy's solutions of the f' condition."""
        if not self._agrees or self._patience() == 0:
            return []
        self._job = Job(SOLVE, self.losses.output, derivation.slope)
        try:
            return list(self._job.result(self._patience()))
        except WorkerFailed:
            return []
