"""The result of ``analyze``."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from symloss.analysis.claims import start_budget
from symloss.formulas.printing import extended, show
from symloss.kernel import certificate
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.caching import cached_property
from symloss.kernel.certificate import Theorem
from symloss.kernel.errors import InputError
from symloss.kernel.terms import Term
from symloss.kernel.text.parser import parse_formula
from symloss.losses.loss import Loss
from symloss.losses.problem import Problem
from symloss.losses.text import Formula, as_text, values_as_text
from symloss.numeric.evaluation import DIGITS, decimal, evaluate
from symloss.results.errors import Undecided
from symloss.results.verdict import SCHEMA, CrossCheck, Verdict, symbolic
from symloss.search.binary.study import Study
from symloss.search.budget import Unknown

if TYPE_CHECKING:
    import sympy
    from numpy.typing import ArrayLike

Outcome = Theorem | Unknown


@dataclass(frozen=True)
class Derivatives:
    """The risk and its derivatives in the output, away from kinks.

    A loss given by its derivative has no ``risk``. ``by`` is ``"sympy"``, or ``"chain rule"`` for
    the unsimplified formulas that stand in when SymPy does not answer.
    """

    risk: Term | None
    slope: Term
    hessian: Term
    by: str


class Verdicts:
    """Gives each of the ``properties`` as an attribute."""

    properties: Mapping[str, Verdict]

    def __getattr__(self, name: str) -> Verdict:
        if name not in vars(self).get("properties", ()):
            raise AttributeError(f"an Analysis has no attribute {name!r}")
        return self.properties[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.properties]


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(Verdicts):
    """What a model trained on a loss learns. Formulas are SymPy expressions, or None if unknown.

    ``properties`` maps each property to its ``Verdict``; so do attributes such as ``proper``.
    """

    loss: Loss
    properties: Mapping[str, Verdict]
    cross_check: CrossCheck
    notes: tuple[str, ...]
    _statement: LossStatement
    _derivation: Derivatives
    _formulas: Mapping[str, Outcome]  # optimum, posterior and threshold
    _at: Mapping[str, Outcome]
    _examples: Mapping[str, Outcome]

    @property
    def problem(self) -> Problem:
        """The task, the labels and the kind of output that the results hold for."""
        return self.loss.problem

    @property
    def risk(self) -> sympy.Expr | None:
        """p*loss(y=1) + (1 - p)*loss(y=0), or None for a loss given by its derivative."""
        return symbolic(self.to_dict()["risk"])

    @property
    def slope(self) -> sympy.Expr:
        """The risk's derivative in the output, away from kinks."""
        return _in_sympy(self._derivation.slope)

    @property
    def stationarity(self) -> sympy.Basic:
        """The f' condition: the slope is zero."""
        import sympy

        return sympy.Eq(self.slope, 0, evaluate=False)

    @property
    def hessian(self) -> sympy.Expr:
        """The risk's second derivative in the output, away from kinks."""
        return _in_sympy(self._derivation.hessian)

    @property
    def optimum(self) -> sympy.Expr | None:
        """The proved global minimiser, as a formula in p."""
        return symbolic(self._formula("optimum"))

    @property
    def posterior(self) -> sympy.Expr | None:
        """The map from the output back to p, proved to undo the optimum on ``posterior_range``."""
        return symbolic(self._formula("posterior"))

    @property
    def posterior_range(self) -> tuple[sympy.Expr, sympy.Expr] | None:
        """The open interval of p that the posterior map recovers."""
        ends = self._formula("posterior", "on")
        return None if ends is None else (symbolic(ends[0]), symbolic(ends[1]))

    @property
    def threshold(self) -> sympy.Expr | None:
        """The posterior at which the optimum crosses q = 1/2 or z = 0."""
        return symbolic(self._formula("threshold"))

    def optimum_at(self, p: Formula, *, timeout: float | None = None) -> sympy.Expr | None:
        """The certified minimiser: exact, or to 30 digits. None if not unique or not found."""
        text = posterior_text(p)
        if self.loss.parameters:
            raise InputError(f"a number needs a value for {', '.join(self.loss.parameters)}")
        outcome = {**self._examples, **self._at}.get(text)
        if outcome is None:
            outcome = Study(self._statement, start_budget(timeout)).optimum_at(text)
        if isinstance(outcome, Unknown):
            return None
        low, high = outcome.finding["between"]
        return symbolic(low) if low == high else symbolic(low).evalf(DIGITS)

    def optimum_function(self, /, **values: Formula) -> Callable[[ArrayLike], Any]:
        """The optimum as a NumPy function of p, given a value for each free parameter.

        Without a closed form it minimises numerically, and of several minimisers it gives one.
        """
        from symloss.numeric.functions import Functions

        return Functions(self.loss.reading, terms_of(self), values_as_text(values)).optimum

    def posterior_function(self, /, **values: Formula) -> Callable[[ArrayLike], Any]:
        """The posterior map as a NumPy function of the output, given the parameters' values."""
        from symloss.numeric.functions import Functions

        if isinstance(outcome := self._formulas["posterior"], Unknown):
            raise Undecided(f"no posterior map was proved: {outcome.reason}")
        return Functions(self.loss.reading, terms_of(self), values_as_text(values)).posterior

    @property
    def theorems(self) -> list[Theorem]:
        """Everything that the kernel has checked."""
        outcomes = [
            *(part for v in self.properties.values() for part in (v.theorem, v.region)),
            *self._formulas.values(),
            *{**self._examples, **self._at}.values(),
        ]
        return [outcome for outcome in outcomes if isinstance(outcome, Theorem)]

    @cached_property
    def certificate(self) -> dict[str, Any] | None:
        """The theorems and their proofs, as JSON data for ``verify``. None if there are none."""
        return certificate.write(self._statement, self.theorems) if self.theorems else None

    def _formula(self, name: str, key: str | None = None) -> Any:
        outcome = self._formulas[name]
        return None if isinstance(outcome, Unknown) else outcome.finding[key or name]

    def to_dict(self) -> dict[str, Any]:
        """The JSON output of ``symloss analyze``."""
        derivation = self._derivation
        outcomes = {**self._formulas, **{f"at {p}": found for p, found in self._at.items()}}
        return {
            "schema": SCHEMA,
            **self.loss.spec,
            "name": self.loss.name,
            "problem": self.problem.to_dict(),
            "output": self.loss.output,
            "parameters": list(self.loss.parameters),
            "example": self._statement.example_values,
            "notes": list(self.notes),
            "properties": {name: verdict.to_dict() for name, verdict in self.properties.items()},
            "risk": None if derivation.risk is None else show(derivation.risk),
            "slope": show(derivation.slope),
            "hessian": show(derivation.hessian),
            "derived_by": derivation.by,
            "optimum": {
                "closed_form": self._formula("optimum"),
                "at": {p: _digits(found) for p, found in self._at.items()},
                "examples": {p: _digits(found) for p, found in self._examples.items()},
            },
            "posterior": self._formula("posterior"),
            "posterior_range": self._formula("posterior", "on"),
            "threshold": self._formula("threshold"),
            "reasons": {key: x.reason for key, x in outcomes.items() if isinstance(x, Unknown)},
            "cross_check": asdict(self.cross_check),
            "lemmas": sorted({lemma for theorem in self.theorems for lemma in theorem.lemmas}),
        }

    def __repr__(self) -> str:
        from symloss.render.reports.terminal import report

        return report(self)

    def _repr_markdown_(self) -> str:
        from symloss.render.reports.display import analysis_markdown

        return analysis_markdown(self)


def posterior_text(p: Formula) -> str:
    """The posterior as typed, once it is seen to be a number strictly between 0 and 1."""
    text = as_text(p)
    term = parse_formula(text)
    try:
        inside = not term.names and 0 < (term.data if term.op == "num" else evaluate(term)) < 1
    except ArithmeticError:
        inside = False
    if not inside:
        raise InputError(f"--at takes a posterior strictly between 0 and 1, not {text}")
    return text


def _in_sympy(term: Term) -> Any:
    from symloss.algebra.bridge import to_sympy

    return to_sympy(term)


def _digits(outcome: Outcome) -> str | None:
    return (
        None if isinstance(outcome, Unknown) else decimal(evaluate(outcome.finding["between"][0]))
    )


def terms_of(analysis: Analysis) -> dict[str, Term]:
    """Those formulas of an analysis that are known, by the names of its attributes."""
    derived = analysis._derivation
    found = {"risk": derived.risk, "slope": derived.slope, "hessian": derived.hessian}
    texts = {name: analysis._formula(name) for name in analysis._formulas}
    texts |= zip(("low", "high"), analysis._formula("posterior", "on") or (), strict=False)
    found |= {name: extended(text) for name, text in texts.items() if text is not None}
    return {name: term for name, term in found.items() if term is not None}
