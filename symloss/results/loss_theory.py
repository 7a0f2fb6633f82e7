"""What papers tabulate of a binary loss."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from symloss.kernel.binary.findings import (
    MinimalRisk,
    MinimalRiskByOutput,
    RegretAtLeast,
    RegretBound,
    StronglyProper,
    Weight,
)
from symloss.kernel.findings import Finding, Written
from symloss.results.base import found_in
from symloss.results.symbols import in_users_symbols
from symloss.results.verdict import Verdict
from symloss.search.study import Outcome

if TYPE_CHECKING:
    import sympy

QUANTITIES = (
    "minimal_risk",
    "minimal_risk_by_output",
    "regret_bound",
    "regret_at_least",
    "weight",
    "strongly_proper",
)
_WITH_A_FORMULA = (
    MinimalRisk | MinimalRiskByOutput | RegretBound | RegretAtLeast | Weight | StronglyProper
)


@dataclass(frozen=True, repr=False, eq=False)
class LossTheory:
    """Each quantity is a SymPy expression that the kernel has checked, or else None.

    ``outcomes`` has the theorem about each quantity, or the reason why there is none.
    """

    outcomes: Mapping[str, Outcome]
    noise_tolerant: Verdict
    _symbols: Mapping[str, Any] = field(default_factory=dict)

    @property
    def formulas(self) -> dict[str, Written]:
        """The quantities that are known, as they are written. This needs no SymPy."""
        found = {name: found_in(outcome, Finding) for name, outcome in self.outcomes.items()}
        return {name: x.formula for name, x in found.items() if isinstance(x, _WITH_A_FORMULA)}

    @property
    @in_users_symbols
    def minimal_risk(self) -> sympy.Expr | None:
        """H(p), the infimum of the risk. It may be ``-oo``."""
        return self._in_sympy("minimal_risk")

    @property
    @in_users_symbols
    def minimal_risk_by_output(self) -> sympy.Expr | None:
        """Where the optimum is implicit: H, as a formula in the optimal output."""
        return self._in_sympy("minimal_risk_by_output")

    @property
    @in_users_symbols
    def regret_bound(self) -> sympy.Expr | None:
        """The largest convex psi(regret) with psi(excess error rate) <= excess risk."""
        return self._in_sympy("regret_bound")

    @property
    @in_users_symbols
    def regret_at_least(self) -> sympy.Expr | None:
        """Where psi has no formula: a convex bound that serves too, and may not be tight."""
        return self._in_sympy("regret_at_least")

    @property
    @in_users_symbols
    def weight(self) -> sympy.Expr | None:
        """-H''(p), for a loss with a posterior map."""
        return self._in_sympy("weight")

    @property
    @in_users_symbols
    def strongly_proper(self) -> sympy.Expr | None:
        """The infimum of the weight. The loss is strongly proper if this is positive."""
        return self._in_sympy("strongly_proper")

    def _in_sympy(self, name: str) -> Any:
        from symloss.algebra.bridge import to_sympy

        formula = self.formulas.get(name)
        return None if formula is None else to_sympy(formula.term)

    def to_dict(self) -> dict[str, str | None]:
        """The JSON's ``theory``."""
        texts = {name: formula.text for name, formula in self.formulas.items()}
        return {name: texts.get(name) for name in QUANTITIES}

    def __repr__(self) -> str:
        known = ", ".join(f"{name} = {formula}" for name, formula in self.formulas.items())
        return f"<LossTheory {known}>"
