"""The result of ``analyze`` for a binary loss."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from symloss.formulas.printing import show
from symloss.kernel.binary.findings import Case, HoldsOn, Minimisers, PartialPosteriorMap
from symloss.kernel.caching import cached_property
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Bounds, OptimumAt, PosteriorMap
from symloss.kernel.terms import Term
from symloss.kernel.text.parser import parse_formula
from symloss.losses.text import Formula, as_text, values_as_text
from symloss.numeric.evaluation import DIGITS, decimal, evaluate
from symloss.results.analysis import LossResult
from symloss.results.base import found_in, reasons_of
from symloss.results.errors import Undecided
from symloss.results.loss_theory import LossTheory
from symloss.results.minimisers import extreme, only_case, record_of
from symloss.results.symbols import in_users_symbols
from symloss.results.verdict import Verdict, symbolic
from symloss.search.budget import Unknown
from symloss.search.study import Outcome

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
    _minimisers: Outcome | None = None  # None if the closed form says it all
    _partial_posterior: Outcome | None = None
    _holds_on: Mapping[str, Outcome] = field(default_factory=dict)
    _theory: LossTheory | None = None  # if it was asked for at once
    _theorise: Callable[[Analysis, float | None], Analysis] | None = None

    @property
    def minimisers(self) -> tuple[Case, ...] | None:
        """Every minimiser, case by case. None if the optimum is implicit or was not found.

        >>> from symloss import analyze
        >>> len(analyze("mse").minimisers)
        1
        """
        if (found := found_in(self._minimisers, Minimisers)) is not None:
            return found.cases
        formula = self._written("optimum")
        return None if formula is None else (only_case(formula),)

    @property
    @in_users_symbols
    def least(self) -> sympy.Expr | None:
        """The least global minimiser, as a formula in p. It may be infinite."""
        return _if_known(extreme(self.minimisers, 0))

    @property
    @in_users_symbols
    def greatest(self) -> sympy.Expr | None:
        """The greatest global minimiser, as a formula in p. It may be infinite."""
        return _if_known(extreme(self.minimisers, -1))

    @property
    def optimum_kind(self) -> Literal["formula", "cases", "implicit", "unknown"]:
        """``optimum`` has the formula, and ``minimisers`` the cases.

        An implicit optimum is the solution of ``posterior`` = p, for which no formula was found.
        """
        if self._written("optimum") is not None:
            return "formula"
        if self.minimisers is not None:
            return "cases"
        return "implicit" if self._written("posterior") is not None else "unknown"

    @property
    def no_posterior_map(self) -> bool:
        """Whether it is proved that no map recovers p from the output, on any interval of p.

        The output then tells only which case of ``minimisers`` holds.
        """
        return self.minimisers is not None and Minimisers(self.minimisers).hides_the_posterior

    @property
    @in_users_symbols
    def partial_posterior(self) -> tuple[sympy.Expr, sympy.Basic] | None:
        """If only some of the parameters have a posterior map: it, and the condition on them."""
        found = found_in(self._partial_posterior, PartialPosteriorMap)
        if found is None:
            return None
        return _in_sympy(found.map.formula.term), _in_sympy(found.when.condition)

    @property
    @in_users_symbols
    def holds_on(self) -> dict[str, tuple[sympy.Expr, sympy.Expr]]:
        """For properties that a clamp spoils: an open interval on which each is proved to hold.

        It is one of posteriors, or for ``convex`` one of outputs.
        """
        return {
            name: (_in_sympy(low.term), _in_sympy(high.term))
            for name, (low, high) in ranges_of(self).items()
        }

    def with_theory(self, timeout: float | None = None) -> Analysis:
        """This analysis as ``all=True`` gives it: the theory is in its report and certificate."""
        if self._theory is not None or self._theorise is None:
            return self
        return self._theorise(self, timeout)

    @cached_property
    def theory(self) -> LossTheory:
        """What papers tabulate. It is computed when first asked for."""
        return self.with_theory()._theory or LossTheory({}, Verdict(reason="it was not asked for"))

    @property
    @in_users_symbols
    def minimal_risk(self) -> sympy.Expr | None:
        """H(p), the infimum of the risk."""
        return self.theory.minimal_risk

    @property
    @in_users_symbols
    def regret_bound(self) -> sympy.Expr | None:
        """The tight bound psi, as a formula in ``regret``."""
        return self.theory.regret_bound

    @property
    @in_users_symbols
    def weight(self) -> sympy.Expr | None:
        """-H''(p), for a loss with a posterior map."""
        return self.theory.weight

    @property
    @in_users_symbols
    def strongly_proper(self) -> sympy.Expr | None:
        """The infimum of the weight."""
        return self.theory.strongly_proper

    @property
    def noise_tolerant(self) -> Verdict:
        """Whether loss(out, 1) + loss(out, 0) is the same at every output."""
        return self.theory.noise_tolerant

    @property
    @in_users_symbols
    def risk(self) -> sympy.Expr | None:
        """p*loss(y=1) + (1 - p)*loss(y=0), or None for a loss given by its derivative."""
        return None if self._derivation.risk is None else _in_sympy(self._derivation.risk)

    @property
    @in_users_symbols
    def slope(self) -> sympy.Expr:
        """The risk's derivative in the output, away from kinks."""
        return _in_sympy(self._derivation.slope)

    @property
    @in_users_symbols
    def stationarity(self) -> sympy.Basic:
        """The f' condition: the slope is zero."""
        import sympy

        return sympy.Eq(self.slope, 0, evaluate=False)

    @property
    @in_users_symbols
    def hessian(self) -> sympy.Expr:
        """The risk's second derivative in the output, away from kinks."""
        return _in_sympy(self._derivation.hessian)

    @property
    @in_users_symbols
    def posterior_range(self) -> tuple[sympy.Expr, sympy.Expr] | None:
        """The open interval of p that the posterior map recovers."""
        ends = self._posterior_ends()
        return None if ends is None else (_in_sympy(ends[0].term), _in_sympy(ends[1].term))

    @property
    @in_users_symbols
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

    def _outcomes(self) -> Iterator[Outcome | None]:
        yield from super()._outcomes()
        yield from (self._minimisers, self._partial_posterior, *self._holds_on.values())
        if self._theory is not None:
            yield from self._theory.outcomes.values()

    def _reasons(self) -> dict[str, str]:
        reasons = super()._reasons()
        if self.no_posterior_map:
            reasons["posterior"] = "no map recovers the posterior"
        if isinstance(self._minimisers, Unknown):
            reasons["minimisers"] = self._minimisers.reason
        return reasons if self._theory is None else reasons | reasons_of(self._theory.outcomes)

    def _optima(self) -> dict[str, Any]:
        return super()._optima() | {"kind": self.optimum_kind} | record_of(self.minimisers)

    def to_dict(self) -> dict[str, Any]:
        """The JSON output of ``symloss analyze``."""
        loss, derivation, ends = self.loss, self._derivation, self._posterior_ends()
        reading = {"name": loss.name, "problem": self.problem.to_dict(), "output": loss.output}
        formulas: dict[str, Any] = {
            "risk": None if derivation.risk is None else show(derivation.risk),
            "slope": show(derivation.slope),
            "hessian": show(derivation.hessian),
            "derived_by": derivation.by,
            "optimum": self._optima(),
            "posterior": self._formula("posterior"),
            "posterior_range": None if ends is None else [end.text for end in ends],
            "no_posterior_map": self.no_posterior_map,
            "partial_posterior": None,
            "threshold": self._formula("threshold"),
            "holds_on": {name: [x.text for x in on] for name, on in ranges_of(self).items()},
        }
        if (partial := found_in(self._partial_posterior, PartialPosteriorMap)) is not None:
            texts = {"formula": partial.map.formula.text, "when": partial.when.text}
            formulas["partial_posterior"] = texts
        if self._theory is not None:
            formulas["theory"] = self._theory.to_dict()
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


def _if_known(term: Term | None) -> Any:
    return None if term is None else _in_sympy(term)


def ranges_of(analysis: Analysis) -> dict[str, Bounds]:
    """``holds_on`` as it is written, which needs no SymPy."""
    found = (found_in(outcome, HoldsOn) for outcome in analysis._holds_on.values())
    return {finding.name: finding.on for finding in found if finding is not None}


def terms_of(analysis: Analysis) -> dict[str, Term]:
    """Those formulas of an analysis that are known, by the names of its attributes."""
    derived = analysis._derivation
    found = {"risk": derived.risk, "slope": derived.slope, "hessian": derived.hessian}
    for name in analysis._formulas:
        if (formula := analysis._written(name)) is not None:
            found[name] = formula.term
    if (ends := analysis._posterior_ends()) is not None:
        found["low"], found["high"] = (end.term for end in ends)
    found["least"], found["greatest"] = (extreme(analysis.minimisers, end) for end in (0, -1))
    if (partial := found_in(analysis._partial_posterior, PartialPosteriorMap)) is not None:
        found["partial_posterior"] = partial.map.formula.term
    if analysis._theory is not None:
        found |= {name: formula.term for name, formula in analysis._theory.formulas.items()}
    return {name: term for name, term in found.items() if term is not None}
