"""The result of ``compare``."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from symloss.kernel.certificate import Theorem
from symloss.kernel.compare.findings import (
    MinimisersApart,
    OptimaApart,
    Related,
    Rescaled,
    SameStatistics,
    ThresholdOf,
    Unequal,
    Unscaled,
    UnsharedMinimiser,
)
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Assignment, Written, texts_of
from symloss.kernel.regression.findings import Learns
from symloss.kernel.statements import Statement
from symloss.losses.problem import Problem
from symloss.numeric.evaluation import DIGITS, decimal, evaluate
from symloss.results.base import Kind, Result, found_in
from symloss.results.regression import Statistic
from symloss.results.symbols import in_users_symbols
from symloss.results.verdict import SCHEMA, Status, symbolic

if TYPE_CHECKING:
    import sympy

Relation = Literal["identical", "rescaled", "same_optimum", "different", "unknown"]
LEVELS = ("identical", "rescaled", "same_optimum")  # each implies the next


def level_named(text: str) -> str:
    level = text.replace("-", "_")
    if level not in LEVELS:
        raise InputError(f"the relation to require is one of {', '.join(LEVELS)}, not {text!r}")
    return level


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """How loss A relates to loss B. Every relation but "unknown" is a theorem of the kernel.

    ``rescaled`` means that A is ``factor`` times B, plus a shift that does not depend on the
    output. If B has parameters of its own, ``matched`` holds the values that give the relation.

    >>> from symloss import compare
    >>> result = compare("2*(q-y)**2", "mse")
    >>> result.relation, result.factor, result.meets("same_optimum")
    ('rescaled', 2, 'proved')
    """

    _kind = "compare"
    losses: tuple[Any, Any]
    reason: str | None
    _statement: Statement
    _main: Theorem | None
    _others: tuple[Theorem, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def _symbols(self) -> Mapping[str, Any]:
        return {**self.losses[0].symbols, **self.losses[1].symbols}

    @property
    def problem(self) -> Problem:
        """A's problem. B has the same task, and may take another kind of output."""
        problem: Problem = self.losses[0].problem
        return problem

    @property
    def relation(self) -> Relation:
        found = found_in(self._main, Related)
        return "unknown" if found is None else found.relation

    @property
    @in_users_symbols
    def factor(self) -> sympy.Expr | None:
        found = found_in(self._main, Rescaled)
        return None if found is None else symbolic(found.factor.text)

    @property
    @in_users_symbols
    def matched(self) -> dict[str, sympy.Expr]:
        return {name: symbolic(value.text) for name, value in self._matched().items()}

    @property
    def counterexample(self) -> dict[str, Any] | None:
        """The parameters and the posterior at which the optima differ.

        For regression, the labels ``y`` and their ``weights`` take the posterior's place.
        """
        point = self._counterexample()
        return None if point is None else {name: _in_sympy(x) for name, x in point.items()}

    @property
    def optima(self) -> tuple[Any, ...] | None:
        """A's and B's minimisers at the counterexample, to 30 digits.

        Where a loss has several, this is one of them, and None for the loss that it does not suit.
        For regression it is the least and the greatest, of the output in which the two differ.
        """
        optima = self._optima()
        if optima is None:
            return None
        return tuple(None if x is None else _decimals(_in_sympy(Written(x))) for x in optima)

    def _matched(self) -> Assignment:
        found = found_in(self._main, Related)
        return {} if found is None or found.relation == "different" else found.given

    def _counterexample(self) -> Assignment | None:
        found = found_in(self._main, Related)
        if isinstance(found, OptimaApart | UnsharedMinimiser):
            return {**found.given, "p": found.p}
        if isinstance(found, MinimisersApart):
            first = found.minimisers[0]
            return {**found.given, "y": _list(first.labels), "weights": _list(first.weights)}
        return None

    def _optima(self) -> list[str | None] | None:
        match found_in(self._main, Related):
            case OptimaApart(optima=optima):
                return [_digits(low) for low, _ in optima]
            case MinimisersApart(minimisers=both, output=output):
                places = (place for x in both for place in x.places if place.output == output)
                return [_digits(_list([x.intervals[0][0], x.intervals[-1][1]])) for x in places]
            case UnsharedMinimiser(side=side, minimiser=minimiser):
                return [_digits(minimiser) if own == side else None for own in (0, 1)]
        return None

    @property
    def statistics(self) -> dict[str, Statistic] | None:
        """For regression losses with the same optimum, what each output learns in both."""
        found = found_in(self._main, SameStatistics)
        if found is None:
            return None
        return {first.output: _statistic(first) for first, _ in found.statistics}

    def _outcomes(self) -> list[Theorem | None]:
        return [self._main, *self._others]

    def meets(self, relation: str) -> Status:
        """Whether this relation, or a closer one, holds for all values of the parameters."""
        wanted = LEVELS.index(level_named(relation))
        if self.relation in LEVELS[: wanted + 1] and not self._matched():
            return "proved"
        against = [self._remarks(Unequal), self._remarks(Unscaled), self._counterexample()]
        return "refuted" if any(against[wanted:]) else "unknown"

    def _remarks(self, kind: type[Kind]) -> list[Kind]:
        return [theorem.found for theorem in self._others if isinstance(theorem.found, kind)]

    def to_dict(self) -> dict[str, Any]:
        """The JSON output of ``symloss compare``."""
        main = {} if self._main is None else self._main.finding  # for what is copied as stored
        point, statistics = self._counterexample(), self.statistics
        thresholds = {found.side: found.p.text for found in self._remarks(ThresholdOf)}
        unequal = [
            {**texts_of(found.given), "output": found.output.text, "y": found.label}
            for found in self._remarks(Unequal)
        ]
        unscaled = [
            {**texts_of(found.given), "output": [found.start.text, found.stop.text]}
            for found in self._remarks(Unscaled)
        ]
        return {
            "schema": SCHEMA,
            "problem": self.problem.to_dict(),
            "losses": [
                {
                    **loss.spec,
                    "name": loss.name,
                    "problem": loss.problem.to_dict(),
                    "output": loss.output,
                    "notes": list(loss.notes),
                }
                for loss in self.losses
            ],
            "notes": list(self.notes),
            "example": self._statement.example_values,
            "relation": self.relation,
            "factor": main.get("factor"),
            "shifts": main.get("shifts"),
            "matched": texts_of(self._matched()),
            "counterexample": None if point is None else texts_of(point),
            "optima": self._optima(),
            "differs_in": main.get("output") if self.relation == "different" else None,
            "statistics": statistics and {name: x.to_dict() for name, x in statistics.items()},
            "better": main.get("better"),
            "thresholds": [thresholds.get(side) for side in (0, 1)],
            "unequal": unequal[0] if unequal else None,
            "unscaled": unscaled[0] if unscaled else None,
            "coincide": [_special_case(found) for found in self._remarks(Related)],
            "reason": self.reason,
            "lemmas": self.lemmas,
        }


def _special_case(found: Related) -> dict[str, Any]:
    factor = found.factor.text if isinstance(found, Rescaled) else None
    return {"relation": found.relation, "with": texts_of(found.given), "factor": factor}


def _statistic(learns: Learns) -> Statistic:
    level = None if learns.level is None else learns.level.text
    parts = (learns.link.text, learns.of.text, learns.weight.text, level)
    named = Statistic(learns.kind, *parts)  # type: ignore[arg-type]
    return Statistic("implicit", clipped=named) if learns.clipped else named


def _list(entries: Iterable[Written]) -> Written:
    return Written(f"[{', '.join(entry.text for entry in entries)}]")


def _decimals(value: Any) -> Any:
    return tuple(map(_decimals, value)) if isinstance(value, tuple) else value.evalf(DIGITS)


def _digits(value: Written) -> str:
    if value.text.startswith("["):
        return f"[{', '.join(map(_digits, value.entries))}]"
    return decimal(evaluate(value.term))


def _in_sympy(value: Written) -> Any:
    """A number, or a vector as a tuple."""
    if value.text.startswith("["):
        return tuple(symbolic(entry.text) for entry in value.entries)
    return symbolic(value.text)
