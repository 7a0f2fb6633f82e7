"""The result of ``analyze`` for a loss of N classes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from symloss.kernel.classes.findings import BayesAbove, ProperWithin
from symloss.kernel.classes.statement import ClassStatement
from symloss.kernel.findings import Finding, OptimumAt, PosteriorMap
from symloss.losses.text import Formula, as_text
from symloss.numeric.evaluation import decimal, evaluate, mp
from symloss.results.analysis import LossResult
from symloss.results.base import found_in
from symloss.results.symbols import in_users_symbols
from symloss.results.verdict import symbolic

if TYPE_CHECKING:
    import sympy

_Kind = TypeVar("_Kind", bound=Finding)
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
    @in_users_symbols
    def optimum(self) -> sympy.Expr | None:
        """The proved global minimiser, as a formula in p."""
        text = self._formula("optimum")
        count = "N" if self.loss.classes == "any" else self.loss.classes
        return symbolic(text and text.replace("mean(", f"1/{count}*sum("))

    @property
    @in_users_symbols
    def risk(self) -> sympy.Expr | None:
        """The risk as a sum over the classes, or None if the loss couples them."""
        return symbolic(self._derived["risk"])

    @property
    @in_users_symbols
    def slope(self) -> sympy.Expr | None:
        """The derivative of one class's term of the risk."""
        return symbolic(self._derived["slope"])

    @property
    @in_users_symbols
    def hessian(self) -> sympy.Expr | None:
        """The second derivative of that term: an entry of the diagonal Hessian."""
        return symbolic(self._derived["hessian"])

    def optimum_at(self, p: Posterior, *, timeout: float | None = None) -> sympy.Tuple | None:
        """The certified minimiser: exact, or to 30 digits. None if not unique or not found."""
        found = found_in(self._certify(vector_text(p), timeout), OptimumAt)
        if found is None:
            return None
        is_exact = found.is_exact and not self.loss.sum_zero
        return symbolic(found.low.text if is_exact else self._digits(found))

    @property
    @in_users_symbols
    def proper_within(self) -> tuple[sympy.Expr, sympy.Expr] | None:
        """For a clamped loss: q = p is the only minimiser if every p is strictly between these."""
        found = self._found("proper_within", ProperWithin)
        return None if found is None else (symbolic(found.low.text), symbolic(found.high.text))

    @property
    @in_users_symbols
    def bayes_above(self) -> sympy.Expr | None:
        """If it is not calibrated: the decision is Bayes's where the largest p exceeds this."""
        found = self._found("bayes_above", BayesAbove)
        return found and symbolic(found.share.text)

    def _found(self, name: str, kind: type[_Kind]) -> _Kind | None:
        return found_in(self._formulas[name], kind) if name in self._formulas else None

    def _within(self) -> dict[str, list[str] | None] | None:
        """The outputs between which the posterior map holds, and the posteriors that are proper."""
        back, proper = (
            self._found("posterior", PosteriorMap),
            self._found("proper_within", ProperWithin),
        )
        if back is None or back.on is None:
            return None
        posteriors = None if proper is None else [proper.low.text, proper.high.text]
        return {"outputs": [bound.text for bound in back.on], "posteriors": posteriors}

    def _formula(self, name: str) -> str | None:
        text = super()._formula(name)
        if text is None or not self._statement.loss.softmax:
            return text
        if name == "optimum" and self.loss.sum_zero:
            return _centred_logarithm(text)
        return re.sub(r"\bq\b", "softmax(z)", text)  # which the theorem calls q

    def _digits(self, found: OptimumAt) -> str:
        entries = found.low.entries
        values = {entry: evaluate(entry.term) for entry in set(entries)}
        if self.loss.sum_zero:  # the theorem is about softmax(z)
            logarithms = {entry: mp.log(x) for entry, x in values.items()}
            mean = mp.fsum(logarithms[entry] for entry in entries) / len(entries)
            values = {
                entry: mp.chop(x - mean, 1e-33) if mp.isfinite(x) else x
                for entry, x in logarithms.items()
            }
        digits = {entry: decimal(x) for entry, x in values.items()}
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
        within, bayes = self._within(), self._found("bayes_above", BayesAbove)
        optimum = {
            "of": "softmax(z)" if loss.through_softmax and not loss.sum_zero else output,
            **self._optima(),
            "within": "p" if within and within["posteriors"] else None,
        }
        formulas = {
            **self._derived,
            "derived_by": "chain rule",
            "optimum": optimum,
            "posterior": posterior,
            "posterior_range": ["0", "1"] if interior and posterior else None,
            "threshold": None,
            "no_posterior_map": False,
            "partial_posterior": None,
            "holds_on": {},
            "within": within,
            "bayes_above": bayes and bayes.share.text,
        }
        return self._record(reading, formulas)


def _centred_logarithm(shares: str) -> str:
    """The scores with sum 0 whose softmax is this formula.

    >>> _centred_logarithm("p**2/sum(p**2)")
    '2*(log(p) - mean(log(p)))'
    >>> _centred_logarithm("p**2*w/sum(p**2*w)")
    'log(p**2*w/sum(p**2*w)) - mean(log(p**2*w/sum(p**2*w)))'
    """
    # The exponent has to be all that follows p**, and the same for every class.
    if power := re.fullmatch(r"p\*\*(\d+|N|\([-+*/ \dN]+\))/sum\(p\*\*\1\)", shares):
        return f"{power[1]}*(log(p) - mean(log(p)))"
    return f"log({shares}) - mean(log({shares}))"


def vector_text(p: Posterior) -> str:
    """The posterior as it was typed, or as a list."""
    if isinstance(p, str) or not isinstance(p, Iterable):
        return as_text(p)
    return f"[{', '.join(map(as_text, p.tolist() if hasattr(p, 'tolist') else p))}]"
