"""Asks the worker for SymPy's derivation, and carries on without it if it does not come."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product

from symloss.analysis.account import Derivation
from symloss.analysis.numerics import compiled, evaluate, mp
from symloss.analysis.pieces import TooManyPieces, piecewise
from symloss.analysis.slopes import differentiate, mixed, partial_slopes
from symloss.analysis.tidy import upright
from symloss.analysis.worker import Job, WorkerFailed
from symloss.kernel.reading import PartialLosses
from symloss.kernel.terms import Term
from symloss.search.budget import Budget

DERIVE = "symloss.analysis.derivation:derive"
SOLVE = "symloss.analysis.derivation:solve"
PATIENCE = 15.0  # seconds to wait for each job, at most
_OUTPUTS = {"q": ("0.0731", "0.4177", "0.8913"), "z": ("-2.371", "0.4177", "1.693")}


class SymbolicWork:
    """SymPy's work on one loss. It starts at once, so that it overlaps with the search."""

    def __init__(self, losses: PartialLosses, budget: Budget) -> None:
        self.losses, self.budget = losses, budget
        self.posteriors: list[Term] = []
        self._job = Job(DERIVE, losses.output, losses.one, losses.zero, losses.slopes)

    def __enter__(self) -> SymbolicWork:
        return self

    def __exit__(self, *exception: object) -> None:
        self._job.cancel()

    def _patience(self) -> float:
        """Half of the time is kept for what comes after."""
        remaining = self.budget.remaining()
        return PATIENCE if remaining is None else min(PATIENCE, max(0.0, remaining / 2))

    def derivation(self, settings: Sequence[Mapping[str, Term]]) -> Derivation:
        """SymPy's formulas, if they come in time and match the plain chain rule at a few points."""
        losses = self.losses
        slope = mixed(*partial_slopes(losses))
        risk = None if losses.slopes else mixed(*map(self._neater, (losses.one, losses.zero)))
        plain = Derivation(risk, slope, differentiate(slope, losses.output), "chain rule")
        try:
            found = self._job.result(self._patience())
        except WorkerFailed:
            return plain
        self.posteriors = found["posterior"]
        pairs = (found["slope"], plain.slope), (found["hessian"], plain.hessian)
        if all(self._match(*pair, settings[:1] if losses.parameters else [{}]) for pair in pairs):
            return Derivation(risk, found["slope"], found["hessian"], "sympy")
        return plain

    def _neater(self, partial: Term) -> Term:
        """Without the kinks that lie outside the output's range, as in abs(q - 1)."""
        try:
            pieces = piecewise(partial, self.losses.output, upright)
        except TooManyPieces:
            return partial
        return partial if pieces.op == "where" else pieces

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

    def solutions(self, derivation: Derivation) -> list[Term]:
        """SymPy's solutions of the f' condition."""
        if derivation.by != "sympy" or self._patience() == 0:
            return []
        self._job = Job(SOLVE, self.losses.output, derivation.slope)
        try:
            return list(self._job.result(self._patience()))
        except WorkerFailed:
            return []
