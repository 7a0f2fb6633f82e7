"""A boosting objective, and the result of checking one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from symloss.analysis.results import SCHEMA, Status, Verdict
from symloss.analysis.slopes import without_zeros
from symloss.kernel.errors import InputError
from symloss.kernel.parser import Parser
from symloss.kernel.printing import show
from symloss.kernel.reading import read_where
from symloss.kernel.source import Source
from symloss.kernel.terms import Term, call, num, var

if TYPE_CHECKING:
    from symloss.analysis.account import Analysis

ByLabel = Mapping[int, Sequence[Term]]  # a term for each raw score
Hessian = Literal["derivative", "upper_bound", "wrong", "unknown"]
_RESERVED = {"y": "the label", "z": "the raw score", "q": "sigmoid(z)", "p": "the true posterior"}


@dataclass(frozen=True)
class Objective:
    """The gradient and the Hessian's diagonal in the raw scores: z, or z0, z1, ... for classes."""

    scores: tuple[str, ...]
    gradient: ByLabel
    hessian: ByLabel
    domain: Term
    name: str | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def from_formulas(cls, gradient: str, hessian: str, where: Sequence[str]) -> Objective:
        """Formulas in the label y and the raw score z, where q is short for sigmoid(z)."""
        sources = Source(gradient), Source(hessian)
        names = sources[0].names | sources[1].names
        if "p" in names:
            raise InputError("p is the true posterior, which an objective cannot see: write q")
        if "y" not in sources[0].names or sources[0].names.isdisjoint("zq"):
            raise InputError(
                "write the gradient in the label y and the raw score z, as in 2*(z - y)"
            )
        fixed, domain = read_where(list(where), names - _RESERVED.keys(), _RESERVED)
        known = {**fixed, "q": call("sigmoid", var("z"))}

        def read(source: Source, y: int) -> list[Term]:
            return [without_zeros(Parser(source, {**known, "y": num(y)}, "y").read_formula())]

        g, h = ({y: read(source, y) for y in (1, 0)} for source in sources)
        return cls(("z",), g, h, domain)

    @property
    def parameters(self) -> list[str]:
        rows = [*self.gradient.values(), *self.hessian.values(), [self.domain]]
        return sorted(
            {name for row in rows for term in row for name in term.names} - {*self.scores}
        )


def written(terms: ByLabel) -> str:
    """One formula for a binary objective, or for the class 0's score at the first two labels."""
    (label, first), (_, second), *_ = terms.items()
    if first[0] is second[0]:
        return show(first[0])
    return f"where(y == {label}, {show(first[0])}, {show(second[0])})"


@dataclass(frozen=True, repr=False, eq=False)
class ObjectiveCheck:
    """What is proved of a (gradient, Hessian) pair. ``verdicts`` may hold:

    ``defined``, ``descends`` (a label pulls its own score up), ``exact`` (h is dg/dz), ``bound``
    (h >= dg/dz), ``positive`` (h > 0) and ``matches_loss``; and for classes ``dominates`` (diag(h)
    bounds the whole Hessian) and ``softmax_is_stationary``. ``analysis`` says what a binary
    objective learns. ``not_positive`` lists (label, from, to, least value), measured, not proved.
    """

    objective: Objective
    verdicts: Mapping[str, Verdict]
    derivative: str | None = None
    factor: str | None = None
    loss_gradient: str | None = None
    mistake: str | None = None
    not_positive: tuple[tuple[int, float, float, float], ...] = ()
    eigenvalue: float | None = None
    analysis: Analysis | None = None

    def _status(self, name: str) -> Status:
        return self.verdicts[name].verdict if name in self.verdicts else "unknown"

    @property
    def hessian(self) -> Hessian:
        """How h relates to the gradient's derivative."""
        if self._status("exact") == "proved":
            return "derivative"
        if "refuted" in (self._status("bound"), self._status("defined")):
            return "wrong"
        if self._status("descends") == self._status("exact") == "refuted":
            return "wrong"  # a positive h is above any falling gradient's derivative
        return "upper_bound" if self._status("bound") == "proved" else "unknown"

    @property
    def status(self) -> Status:
        """Proved if the pair is fit to train with, and refuted if it has a fault."""
        needed = ("defined", "descends", "positive", "matches_loss")
        found = {self._status(name) for name in needed if name in self.verdicts}
        if "refuted" in found or self.hessian == "wrong":
            return "refuted"
        return "unknown" if "unknown" in found or self.hessian == "unknown" else "proved"

    def to_dict(self) -> dict[str, Any]:
        """The JSON output of ``symloss boosting``."""
        objective = self.objective
        return {
            "schema": SCHEMA,
            "name": objective.name,
            "scores": list(objective.scores),
            "g": written(objective.gradient),
            "h": written(objective.hessian),
            "notes": list(objective.notes),
            "status": self.status,
            "hessian": self.hessian,
            "derivative": self.derivative,
            "factor": self.factor,
            "verdicts": {name: verdict.to_dict() for name, verdict in self.verdicts.items()},
            "loss_gradient": self.loss_gradient,
            "mistake": self.mistake,
            "not_positive": [
                {"y": y, "from": _number(low), "to": _number(high), "least": _number(least)}
                for y, low, high, least in self.not_positive
            ],
            "eigenvalue": self.eigenvalue,
            "analysis": None if self.analysis is None else self.analysis.to_dict(),
        }

    def __repr__(self) -> str:
        from symloss.render.boosting import report

        return report(self)

    def _repr_markdown_(self) -> str:
        from symloss.render.display import report_markdown

        return report_markdown(self, {name: self.to_dict()[name] for name in "gh"})


def _number(value: float) -> str:
    return f"{value:.4g}".replace("inf", "oo")
