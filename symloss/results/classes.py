"""The result of ``analyze`` for a loss of N classes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from symloss.kernel.classes.model import each_once
from symloss.kernel.classes.statement import ClassStatement, items_of
from symloss.losses.text import Formula, as_text
from symloss.numeric.evaluation import decimal, evaluate
from symloss.results.analysis import LossResult
from symloss.results.base import Outcome
from symloss.results.verdict import symbolic
from symloss.search.budget import Unknown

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
        outcome = self._certify(vector_text(p), timeout)
        if isinstance(outcome, Unknown):
            return None
        low, high = outcome.finding["between"]
        return symbolic(low) if low == high else symbolic(self._digits(outcome))

    def _formula(self, name: str) -> str | None:
        outcome = self._formulas[name]
        if isinstance(outcome, Unknown):
            return None
        text: str = outcome.finding[name]
        return re.sub(r"\bq\b", "softmax(z)", text) if self._statement.loss.softmax else text

    def _digits(self, outcome: Outcome) -> str | None:
        if isinstance(outcome, Unknown):
            return None
        items = items_of(outcome.finding["between"][0])
        return f"[{', '.join(each_once(lambda item: decimal(evaluate(item)), items))}]"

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
