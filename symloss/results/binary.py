"""The result of ``analyze`` for a binary loss."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from symloss.formulas.printing import show
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Bounds, OptimumAt, PosteriorMap
from symloss.kernel.terms import Term
from symloss.kernel.text.parser import parse_formula
from symloss.losses.text import Formula, as_text, values_as_text
from symloss.numeric.evaluation import DIGITS, decimal, evaluate
from symloss.results.analysis import LossResult
from symloss.results.base import found_in
from symloss.results.errors import Undecided
from symloss.results.verdict import symbolic
from symloss.search.budget import Unknown

if TYPE_CHECKING:
    import sympy
    from numpy.typing import ArrayLike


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


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(LossResult):
    """What a model trained on a loss learns. Formulas are SymPy expressions, or None if unknown.

    ``properties`` maps each property to its ``Verdict``; so do attributes such as ``proper``.

    >>> from symloss import analyze
    >>> result = analyze("weighted-cross-entropy", "w=3")
    >>> result.convex, result.threshold
    (<proved>, 1/4)
    """

    _kind = "binary"
    _derivation: Derivatives

    @property
    def risk(self) -> sympy.Expr | None:
        """p*loss(y=1) + (1 - p)*loss(y=0), or None for a loss given by its derivative."""
        return None if self._derivation.risk is None else _in_sympy(self._derivation.risk)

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
    def posterior_range(self) -> tuple[sympy.Expr, sympy.Expr] | None:
        """The open interval of p that the posterior map recovers."""
        ends = self._posterior_ends()
        return None if ends is None else (_in_sympy(ends[0].term), _in_sympy(ends[1].term))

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
            outcome = self._certify(text, timeout)
        if (found := found_in(outcome, OptimumAt)) is None:
            return None
        value = _in_sympy(found.low.term)
        return value if found.is_exact else value.evalf(DIGITS)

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

    def _posterior_ends(self) -> Bounds | None:
        found = found_in(self._formulas["posterior"], PosteriorMap)
        return None if found is None else found.on

    def _digits(self, found: OptimumAt) -> str:
        return decimal(evaluate(found.low.term))

    def to_dict(self) -> dict[str, Any]:
        """The JSON output of ``symloss analyze``."""
        loss, derivation, ends = self.loss, self._derivation, self._posterior_ends()
        reading = {"name": loss.name, "problem": self.problem.to_dict(), "output": loss.output}
        formulas = {
            "risk": None if derivation.risk is None else show(derivation.risk),
            "slope": show(derivation.slope),
            "hessian": show(derivation.hessian),
            "derived_by": derivation.by,
            "optimum": self._optima(),
            "posterior": self._formula("posterior"),
            "posterior_range": None if ends is None else [end.text for end in ends],
            "threshold": self._formula("threshold"),
        }
        return self._record(reading, formulas)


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


def terms_of(analysis: Analysis) -> dict[str, Term]:
    """Those formulas of an analysis that are known, by the names of its attributes."""
    derived = analysis._derivation
    found = {"risk": derived.risk, "slope": derived.slope, "hessian": derived.hessian}
    for name in analysis._formulas:
        if (formula := analysis._written(name)) is not None:
            found[name] = formula.term
    if (ends := analysis._posterior_ends()) is not None:
        found["low"], found["high"] = (end.term for end in ends)
    return {name: term for name, term in found.items() if term is not None}
