"""The result of ``analyze`` for a loss of N classes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from symloss.kernel.classes.statement import ClassStatement
from symloss.kernel.findings import OptimumAt
from symloss.losses.text import Formula, as_text
from symloss.numeric.evaluation import decimal, evaluate
from symloss.results.analysis import LossResult
from symloss.results.base import found_in
from symloss.results.verdict import symbolic

if TYPE_CHECKING:
    import sympy

Posterior: TypeAlias = "str | Iterable[Formula]"


@dataclass(frozen=True, repr=False, eq=False)
class ClassAnalysis(LossResult):
    """What a model trained on a loss of N classes learns.

    A formula is a SymPy expression for any one class, in which ``sum`` runs over the classes.
    Through softmax, the optimum is that of softmax(z). The posterior map undoes every interior
    minimiser.

    >>> from symloss import analyze
    >>> result = analyze("-sum(y*log(q))", classes=3)
    >>> result.strictly_proper, result.optimum
    (<proved>, p)
    """

    _kind = "classes"
    _statement: ClassStatement
    _derived: Mapping[str, str | None]  # risk, slope, hessian and r

    @property
    def risk(self) -> sympy.Expr | None:
        """The risk as a sum over the classes, or None if the loss couples them."""
        return symbolic(self._derived["risk"])

    @property
    def slope(self) -> sympy.Expr | None:
        """The derivative of one class's term of the risk."""
        return symbolic(self._derived["slope"])

    @property
    def hessian(self) -> sympy.Expr | None:
        """The second derivative of that term: an entry of the diagonal Hessian."""
        return symbolic(self._derived["hessian"])

    def optimum_at(self, p: Posterior, *, timeout: float | None = None) -> sympy.Tuple | None:
        """The certified minimiser: exact, or to 30 digits. None if not unique or not found."""
        found = found_in(self._certify(vector_text(p), timeout), OptimumAt)
        if found is None:
            return None
        return symbolic(found.low.text if found.is_exact else self._digits(found))

    def _formula(self, name: str) -> str | None:
        text = super()._formula(name)
        if text is None or not self._statement.loss.softmax:
            return text
        return re.sub(r"\bq\b", "softmax(z)", text)  # which the theorem calls q

    def _digits(self, found: OptimumAt) -> str:
        entries = found.low.entries
        digits = {entry: decimal(evaluate(entry.term)) for entry in set(entries)}
        return f"[{', '.join(digits[entry] for entry in entries)}]"

    def to_dict(self) -> dict[str, Any]:
        """The JSON output of ``symloss analyze``."""
        loss, output = self.loss, self._statement.loss.output
        posterior = self._formula("posterior")
        interior = self.properties["hessian_positive"].verdict == "proved" or loss.independent
        reading = {
            "independent": loss.independent,
            "name": loss.name,
            "problem": self.problem.to_dict(),
            "output": output,
        }
        formulas = {
            **self._derived,
            "derived_by": "chain rule",
            "optimum": {"of": "softmax(z)" if loss.through_softmax else output, **self._optima()},
            "posterior": posterior,
            "posterior_range": ["0", "1"] if interior and posterior else None,
            "threshold": None,
        }
        return self._record(reading, formulas)


def vector_text(p: Posterior) -> str:
    """The posterior as it was typed, or as a list."""
    if isinstance(p, str) or not isinstance(p, Iterable):
        return as_text(p)
    return f"[{', '.join(map(as_text, p.tolist() if hasattr(p, 'tolist') else p))}]"
