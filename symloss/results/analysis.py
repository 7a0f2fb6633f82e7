"""What ``analyze`` finds of any loss, whether it is binary or has N classes."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from symloss.kernel.findings import Finding, Optimum, OptimumAt, PosteriorMap, Threshold, Written
from symloss.kernel.statements import Statement
from symloss.losses.loss import Loss
from symloss.results.base import found_in, reasons_of
from symloss.results.symbols import in_users_symbols
from symloss.results.verdict import SCHEMA, CrossCheck, Verdict, symbolic
from symloss.results.verdicts_by_name import VerdictsByName
from symloss.search.study import Outcome

if TYPE_CHECKING:
    import sympy


@dataclass(frozen=True, repr=False, eq=False)
class LossResult(VerdictsByName):
    """``properties`` maps each property to its ``Verdict``; so do attributes such as ``proper``."""

    loss: Loss
    properties: Mapping[str, Verdict]
    cross_check: CrossCheck
    notes: tuple[str, ...]
    _statement: Statement
    _formulas: Mapping[str, Outcome]  # optimum, posterior and threshold
    _at: Mapping[str, Outcome]  # the optimum at each posterior that was asked for
    _examples: Mapping[str, Outcome]  # or at some others, if none was
    _certify: Callable[[str, float | None], Outcome]  # at a new posterior, within a timeout

    @property
    @in_users_symbols
    def optimum(self) -> sympy.Expr | None:
        """The proved global minimiser, as a formula in p."""
        return symbolic(self._formula("optimum"))

    @property
    @in_users_symbols
    def posterior(self) -> sympy.Expr | None:
        """The map from the output back to p, proved to undo the optimum."""
        return symbolic(self._formula("posterior"))

    def _written(self, name: str) -> Written | None:
        """One of ``_formulas``, or None if it is unknown."""
        match found_in(self._formulas[name], Finding):
            case Optimum(formula) | PosteriorMap(formula) | Threshold(formula):
                return formula
        return None

    def _formula(self, name: str) -> str | None:
        formula = self._written(name)
        return None if formula is None else formula.text

    @abstractmethod
    def _digits(self, found: OptimumAt) -> str:
        """The optimum at one posterior, in decimals."""

    def _decimals(self, outcomes: Mapping[str, Outcome]) -> dict[str, str | None]:
        optima = {p: found_in(outcome, OptimumAt) for p, outcome in outcomes.items()}
        return {p: None if found is None else self._digits(found) for p, found in optima.items()}

    def _outcomes(self) -> Iterator[Outcome | None]:
        for verdict in self.properties.values():
            yield from (verdict.theorem, verdict.region)
        for outcomes in (self._formulas, self._at, self._examples):
            yield from outcomes.values()

    def _optima(self) -> dict[str, Any]:
        return {
            "closed_form": self._formula("optimum"),
            "at": self._decimals(self._at),
            "examples": self._decimals(self._examples),
        }

    def _reasons(self) -> dict[str, str]:
        """Why each formula that is lacking is."""
        return reasons_of(self._formulas)

    def _record(self, reading: Mapping[str, Any], formulas: Mapping[str, Any]) -> dict[str, Any]:
        """The JSON, given the keys that depend on the kind of loss."""
        asked = {f"at {p}": found for p, found in self._at.items()}
        return {
            "schema": SCHEMA,
            **self.loss.spec,
            **reading,
            "parameters": list(self.loss.parameters),
            "example": self._statement.example_values,
            "notes": list(self.notes),
            "properties": {name: verdict.to_dict() for name, verdict in self.properties.items()},
            **formulas,
            "reasons": self._reasons() | reasons_of(asked),
            "cross_check": asdict(self.cross_check),
            "lemmas": self.lemmas,
        }
