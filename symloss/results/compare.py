"""The result of ``compare``."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from symloss.kernel.certificate import Theorem
from symloss.kernel.classes.statement import items_of
from symloss.kernel.errors import InputError
from symloss.kernel.statements import Statement
from symloss.losses.problem import Problem
from symloss.numeric.evaluation import DIGITS, decimal, evaluate
from symloss.results.base import Result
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
    def problem(self) -> Problem:
        """A's problem. B has the same task, and may take another kind of output."""
        problem: Problem = self.losses[0].problem
        return problem

    @property
    def relation(self) -> Relation:
        relation: Relation = self._main.finding["relation"] if self._main else "unknown"
        return relation

    @property
    def factor(self) -> sympy.Expr | None:
        return symbolic(self.to_dict()["factor"])

    @property
    def matched(self) -> dict[str, sympy.Expr]:
        return {name: symbolic(text) for name, text in self.to_dict()["matched"].items()}

    @property
    def counterexample(self) -> dict[str, Any] | None:
        """The parameters and the posterior at which the optima differ."""
        point = self.to_dict()["counterexample"]
        return None if point is None else {name: _in_sympy(text) for name, text in point.items()}

    @property
    def optima(self) -> tuple[Any, ...] | None:
        """A's and B's minimisers at the counterexample, to 30 digits.

        Where a loss has several, this is one of them, and None for the loss that it does not suit.
        """
        optima = self.to_dict()["optima"]
        return optima and tuple(text and _decimals(_in_sympy(text)) for text in optima)

    def _outcomes(self) -> list[Theorem | None]:
        return [self._main, *self._others]

    def meets(self, relation: str) -> Status:
        """Whether this relation, or a closer one, holds for all values of the parameters."""
        wanted, record = LEVELS.index(level_named(relation)), self.to_dict()
        if self.relation in LEVELS[: wanted + 1] and not record["matched"]:
            return "proved"
        against = [record["unequal"], record["unscaled"], record["counterexample"]]
        return "refuted" if any(against[wanted:]) else "unknown"

    def _found(self, key: str) -> list[Mapping[str, Any]]:
        return [theorem.finding for theorem in self._others if key in theorem.finding]

    def to_dict(self) -> dict[str, Any]:
        """The JSON output of ``symloss compare``."""
        main = dict(self._main.finding) if self._main else {}
        values = main.get("with", {})
        different = self.relation == "different"
        thresholds = {finding["of"]: finding["threshold"] for finding in self._found("threshold")}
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
            "matched": {} if different else values,
            "counterexample": {**values, "p": main["p"]} if different else None,
            "optima": _optima(main) if different else None,
            "better": main.get("better"),
            "thresholds": [thresholds.get(side) for side in ("first", "second")],
            "unequal": next((_point(f, "unequal") for f in self._found("unequal")), None),
            "unscaled": next((_point(f, "unscaled") for f in self._found("unscaled")), None),
            "coincide": [
                {"relation": f["relation"], "with": f["with"], "factor": f.get("factor")}
                for f in self._found("relation")
            ],
            "reason": self.reason,
            "lemmas": self.lemmas,
        }


def _point(finding: Mapping[str, Any], key: str) -> dict[str, Any]:
    label = {"y": finding["y"]} if "y" in finding else {}
    return {**finding.get("with", {}), "output": finding[key], **label}


def _decimals(value: Any) -> Any:
    return tuple(map(_decimals, value)) if isinstance(value, tuple) else value.evalf(DIGITS)


def _optima(finding: Mapping[str, Any]) -> list[Any]:
    if "optima" in finding:
        return [_digits(low) for low, _ in finding["optima"]]
    x = _digits(finding["minimiser"])
    return [x, None] if finding["only"] == "first" else [None, x]


def _digits(text: str) -> str:
    if text.startswith("["):
        return f"[{', '.join(map(_digits, items_of(text)))}]"
    return decimal(evaluate(text))


def _in_sympy(text: str) -> Any:
    """A number, or a vector as a tuple."""
    return tuple(map(symbolic, items_of(text))) if text.startswith("[") else symbolic(text)
