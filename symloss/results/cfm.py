"""The result of ``cfm``."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from symloss.formulas.printing import show
from symloss.kernel.binary.shapes import at
from symloss.kernel.caching import cached_property
from symloss.kernel.cfm.findings import AllMargins, MoveFromTie, OnlyMargin, TieThreshold
from symloss.kernel.cfm.statement import CfmStatement
from symloss.kernel.errors import InputError
from symloss.kernel.findings import OptimumAt, Written
from symloss.kernel.terms import Term, substitute, var
from symloss.kernel.text.parser import parse_formula
from symloss.losses.problem import Problem
from symloss.losses.text import Formula, as_text
from symloss.numeric.evaluation import DIGITS, decimal, evaluate
from symloss.results.base import Result, found_in, reasons_of
from symloss.results.symbols import in_users_symbols
from symloss.results.verdict import SCHEMA, Verdict, symbolic
from symloss.search.budget import Unknown
from symloss.search.study import Outcome

if TYPE_CHECKING:
    import sympy

Margins = Sequence[tuple[str, Outcome]]


def named_margin(outcome: Outcome) -> Written | None:
    """The formula of the only optimal margin, if a theorem gives it."""
    found = found_in(outcome, OnlyMargin)
    return None if found is None else found.margin


def at_posterior(term: Term, p: str) -> Term:
    return substitute(term, {"p": parse_formula(p)})


def _value(outcome: Outcome, p: str) -> Term | None:
    """The only optimal margin at a posterior, or the middle of its enclosure."""
    if enclosure := found_in(outcome, OptimumAt):
        return (enclosure.low.term + enclosure.high.term) / 2
    margin = named_margin(outcome)
    return None if margin is None else at_posterior(margin.term, p)


class CfmProblem(Problem):
    """Unlike a loss, a figure of merit is maximised, and its outputs may reach 0 and 1."""

    def __str__(self) -> str:
        count = "any number N of" if self.classes == "any" else self.classes
        return (
            "a figure of merit to maximise, of independent outputs in [0, 1]; "
            f"each label is one of {count} classes"
        )


@dataclass(frozen=True, repr=False, eq=False)
class FigureOfMerit(Result):
    """What maximises a classification figure of merit. p is the largest posterior.

    Every formula is a theorem of the kernel, and is None where there is no theorem.

    >>> from symloss import cfm
    >>> result = cfm("linear")
    >>> result.threshold, result.margin_at(0.75)
    (1/2, 1)
    """

    _kind = "cfm"
    properties: Mapping[str, Verdict]
    _checked: int
    _statement: CfmStatement
    _threshold: Outcome
    _slopes: Mapping[str, Outcome]
    _margins: Margins
    _optima: Mapping[str, Outcome]
    _certify: Callable[[str, float | None], Outcome]  # at a new posterior, within a timeout
    _vectorise: Callable[[], Callable[[Any], Any]]  # makes the function for arrays
    _symbols: Mapping[str, Any] = field(default_factory=dict)

    @property
    def problem(self) -> Problem:
        """The task, the labels and the kind of output that the results hold for."""
        classes = self._statement.spec["classes"]
        count = classes if isinstance(classes, int) else "any"
        return CfmProblem("classes", "probability", classes=count, independent=True)

    @property
    @in_users_symbols
    def sigma(self) -> sympy.Expr:
        return symbolic(show(at(self._statement.sigma, var("d"))))

    @property
    def calibrated(self) -> Verdict:
        """Whether a most probable class is strictly on top whenever p is above 1/N."""
        return self.properties["calibrated"]

    @property
    @in_users_symbols
    def threshold(self) -> sympy.Expr | None:
        """Above it the decision is Bayes's; up to it, equal outputs are optimal.

        It is a Float, good to 11 places, where it has no closed form.
        """
        if (found := found_in(self._threshold, TieThreshold)) is None:
            return None
        low, high = symbolic(found.low.text), symbolic(found.high.text)
        return low if low == high else ((low + high) / 2).evalf(11)

    @property
    @in_users_symbols
    def margin(self) -> sympy.Expr | None:
        """The only optimal margin, as a Piecewise in p with the cases that have a formula."""
        import sympy

        from symloss.algebra.bridge import condition

        cases = []
        for when, outcome in self._margins:
            if formula := named_margin(outcome):
                cases.append((symbolic(formula.text), condition(when)))
        return sympy.Piecewise(*cases) if cases else None

    @property
    @in_users_symbols
    def slopes(self) -> dict[str, sympy.Expr | None]:
        """The slopes of C as one output leaves a tie. Here p is that output's own posterior."""
        slopes = dict.fromkeys(self._slopes)
        for move, outcome in self._slopes.items():
            if (found := found_in(outcome, MoveFromTie)) and found.jump.text == "0":
                slopes[move] = symbolic(found.slope.text)
        return slopes

    def margin_at(self, p: Formula, *, timeout: float | None = None) -> sympy.Expr | None:
        """The only optimal margin at one p: exact, or else a Float of 30 certified digits.

        It is None if several margins are optimal, or if none was certified.
        """
        text = as_text(p)
        outcome = self._optima.get(text) or self._certify(text, timeout)
        if (value := _value(outcome, text)) is None:
            return None
        enclosure = found_in(outcome, OptimumAt)
        exact = enclosure is None or enclosure.is_exact
        return symbolic(show(value)) if exact else symbolic(show(value)).evalf(DIGITS)

    def optimal_margin(self, p: Any) -> Any:
        """An optimal margin for each largest posterior in an array, in floating point.

        It comes from the proved formulas, or from a grid search where there are none. Of several
        optimal margins it is the largest.
        """
        return self._margin_function(p)

    @cached_property
    def _margin_function(self) -> Callable[[Any], Any]:
        if names := self._statement.reading.parameters:
            raise InputError(f"numbers need every parameter fixed, as in where='{names[0]}=2'")
        return self._vectorise()

    def _outcomes(self) -> list[Outcome | None]:
        return [
            *(verdict.theorem for verdict in self.properties.values()),
            self._threshold,
            *(outcome for _, outcome in self._margins),
            *self._optima.values(),
            *self._slopes.values(),
        ]

    def to_dict(self) -> dict[str, Any]:
        """The JSON output of ``symloss cfm``."""
        found = found_in(self._threshold, TieThreshold)
        low, high = (None, None) if found is None else (found.low.text, found.high.text)
        values = {p: _value(outcome, p) for p, outcome in self._optima.items()}
        outcomes = {"threshold": self._threshold, **self._slopes}
        outcomes |= {f"at {p}": _several(x, p) for p, x in self._optima.items() if not values[p]}
        return {
            "schema": SCHEMA,
            **self._statement.spec,
            "where": list(self._statement.where),
            "problem": self.problem.to_dict(),
            "parameters": list(self._statement.reading.parameters),
            "example": self._statement.example_values,
            "properties": {name: verdict.to_dict() for name, verdict in self.properties.items()},
            "threshold": low if low == high else None,
            "threshold_between": None if found is None else [low, high],
            "margins": [_row(when, outcome) for when, outcome in self._margins],
            "at": {p: None if value is None else _digits(value) for p, value in values.items()},
            "slopes": {move: _slope(outcome) for move, outcome in self._slopes.items()},
            "reasons": reasons_of(outcomes),
            "cross_check": {
                "status": "agrees" if self._checked else "inconclusive",
                "outputs": self._checked,
            },
            "lemmas": self.lemmas,
        }


def _slope(outcome: Outcome) -> dict[str, str] | None:
    found = found_in(outcome, MoveFromTie)
    return None if found is None else {"jump": found.jump.text, "slope": found.slope.text}


def _several(outcome: Outcome, p: str) -> Outcome:
    """Why no single margin is given at p."""
    if (found := found_in(outcome, AllMargins)) is None:
        return outcome
    return Unknown(f"not unique: {show(at_posterior(found.condition.condition, p))}")


def _digits(value: Term) -> str:
    return show(value) if value.names else decimal(evaluate(value))


def _row(when: str, outcome: Outcome) -> dict[str, Any]:
    found = found_in(outcome, OnlyMargin) or found_in(outcome, AllMargins)
    margin = named_margin(outcome)
    return {
        "when": when,
        "condition": None if found is None else found.condition.text,
        "unique": None if found is None else isinstance(found, OnlyMargin),
        "closed_form": None if margin is None else margin.text,
        "reason": outcome.reason if isinstance(outcome, Unknown) else None,
    }
