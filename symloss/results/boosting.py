"""A boosting objective, and the result of checking one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from symloss.formulas.printing import show
from symloss.kernel.caching import cached_property
from symloss.kernel.certificate import Theorem
from symloss.kernel.terms import Term, num, substitute, var
from symloss.kernel.text.parser import parse_formula
from symloss.losses.problem import USUAL_LABELS, Labels, Problem, Task
from symloss.losses.ranges import Ranges
from symloss.results.base import Result
from symloss.results.verdict import SCHEMA, Status, Verdict

if TYPE_CHECKING:
    from symloss.results.binary import Analysis
    from symloss.results.regression import RegressionAnalysis

# A term for each raw score, by class, or under 1 and 0 for the positive and the negative label.
# With real labels there is one row, under 0, in which y is a variable.
ByLabel = Mapping[int, Sequence[Term]]
Hessian = Literal["derivative", "upper_bound", "stand_in", "wrong", "unknown"]
Stretch = tuple[float, float, float, float]  # a label, two scores, and the least h between them

LIBRARIES = {"xgboost": "XGBoost", "lightgbm": "LightGBM"}
# The verdicts that a pass needs, and what it means if one is refuted.
FAULTS = {
    "defined": "the objective is undefined at some raw scores",
    "matches_loss": "g is not the gradient of the loss",
    "descends": "the labels do not pull the score their own ways",
    "bound": "h is below the derivative of g",
    "positive": "h is not positive",
    "unimodal": "the expected loss can have a stationary point that is not a minimum",
    "bounded": "the expected loss can fall without bound",
}


@dataclass(frozen=True, repr=False)
class Consequence(Verdict):
    """A verdict that follows from a theorem about something else."""

    follows: Status = "proved"
    point: Mapping[str, str] | None = field(default=None, compare=False)

    @property
    def verdict(self) -> Status:
        return self.follows

    def failing_values(self) -> dict[str, str] | None:
        return None if self.point is None else dict(self.point)


@dataclass(frozen=True, repr=False)
class Conjunction(Verdict):
    """A verdict that was proved in several ``parts``, each with its own certificate."""

    parts: tuple[Verdict, ...] = ()


def parts_of(verdict: Verdict) -> tuple[Verdict, ...]:
    return verdict.parts if isinstance(verdict, Conjunction) else (verdict,)


def swapped(term: Term, first: str, second: str) -> Term:
    return substitute(term, {first: var(second), second: var(first)})


@dataclass(frozen=True)
class Use:
    """How one library runs an objective, or the ``error`` with which it fails to.

    Sample ``weights`` are "applied" to g and h, "ignored", "required", or "rejected" by an error.
    """

    interfaces: tuple[str, ...] = ()
    weights: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class BoostingProblem(Problem):
    """The problem of an objective, whose output is the raw score.

    >>> print(BoostingProblem("regression", "value", link="identity"))
    a boosting objective of a raw score z; labels are any real numbers; the link is identity
    """

    label_range: str | None = None
    score_range: str | None = None

    @property
    def label_text(self) -> str:
        if self.task == "regression":
            return f"any real numbers {self.label_range or ''}".strip()
        return f"{self.classes} classes" if self.classes else " or ".join(self.labels)

    def __str__(self) -> str:
        scores = "raw scores z0, z1, ..." if self.classes else "a raw score z"
        if self.score_range is not None:
            scores += f", with {self.score_range}"
        parts = [f"a boosting objective of {scores}", f"labels are {self.label_text}"]
        if self.output_arg is not None:
            parts.append(f"scores go to `{self.output_arg}` and labels to `{self.target_arg}`")
        if self.link is not None:
            parts.append(f"the link is {self.link}")
        return "; ".join(parts)

    def to_dict(self) -> dict[str, Any]:
        labels = None if self.task == "regression" else list(self.labels)
        return {**super().to_dict(), "labels": labels}


@dataclass(frozen=True)
class Objective:
    """The gradient and the Hessian's diagonal in the raw scores: z, or z0, z1, ... for classes.

    ``domain`` bounds the parameters, and ``example`` is the user's point of it. For code, ``roles``
    names the arguments that get the scores and the labels, and ``uses`` how each library runs it.
    With ``is_real`` labels, y and z are within their ``ranges``.

    Classes that are treated alike have ``weights``, one for each label. There is then one row, for
    the label 0, with the entries for z0 and z1; and z3 stands for every score from the fourth on.
    """

    scores: tuple[str, ...]
    gradient: ByLabel
    hessian: ByLabel
    domain: Term
    name: str | None = None
    notes: tuple[str, ...] = ()
    labels: Labels = USUAL_LABELS
    is_real: bool = False
    ranges: Ranges = field(default_factory=Ranges)
    weights: tuple[float, ...] = ()
    link: str | None = None
    settled_by: str | None = None
    roles: tuple[str, str] | tuple[None, None] = (None, None)
    uses: Mapping[str, Use] = field(default_factory=dict)
    example: Mapping[str, str] = field(default_factory=dict)

    @property
    def task(self) -> Task:
        if self.is_real:
            return "regression"
        return "binary" if len(self.scores) == 1 else "classes"

    @property
    def is_alike(self) -> bool:
        return bool(self.weights)

    @property
    def classes(self) -> int | None:
        return len(self.weights or self.scores) if self.task == "classes" else None

    @property
    def every_score(self) -> list[str]:
        return [f"z{k}" for k in range(len(self.weights))] or list(self.scores)

    @property
    def parameters(self) -> list[str]:
        rows = [*self.gradient.values(), *self.hessian.values(), [self.domain]]
        names = {name for row in rows for term in row for name in term.names}
        return sorted(names - {*self.scores, "y"})

    @property
    def real_gradient(self) -> Term:
        """With real labels, g as a term in z and y."""
        return self.gradient[0][0]

    def label(self, key: int) -> Term:
        """The value of y for a row of the gradient."""
        return parse_formula(self.labels[1 - key]) if self.task == "binary" else num(key)

    def label_value(self, key: int) -> float:
        value = float(self.labels[1 - key])
        return int(value) if value.is_integer() else value

    def written(self, terms: ByLabel) -> str:
        """One formula, which with classes is for the first score at the first two labels."""
        keys = list(terms)[:2]
        first, second = terms[keys[0]][0], terms[keys[-1]][0]
        if self.is_alike:
            second = swapped(terms[0][1], "z0", "z1")
        if first is second:
            return show(first)
        return f"where(y == {show(self.label(keys[0]))}, {show(first)}, {show(second)})"


@dataclass(frozen=True, repr=False, eq=False)
class ObjectiveCheck(Result):
    """What is proved of a (gradient, Hessian) pair. ``verdicts`` may hold:

    ``defined``, ``descends`` (a label pulls its own score up), ``exact`` (h is dg/dz), ``bound``
    (h >= dg/dz), ``positive`` (h > 0), ``unimodal`` (each stationary point of the expected loss is
    a minimum), ``bounded`` (it is bounded below) and ``matches_loss``; and for classes
    ``dominates`` (diag(h) bounds the whole Hessian) and ``softmax_is_stationary``.
    If g jumps, ``continuous`` is refuted, and dg/dz is its derivative between the jumps.

    ``analysis`` says what a single score learns from two labels, and ``regression`` from real ones.
    ``not_positive`` lists (label, from, to, least value), measured, not proved. ``positive_iff`` is
    the exact condition for h > 0, which the verdict ``positive_iff`` proves.

    >>> from symloss import check_objective
    >>> check = check_objective(("q - y", "q*(1-q)"))
    >>> check.status, check.hessian
    ('proved', 'derivative')
    """

    _kind = "boosting"
    objective: Objective
    verdicts: Mapping[str, Verdict]
    derivative: str | None = None
    factor: str | None = None
    loss_gradient: str | None = None
    mistake: str | None = None
    not_positive: tuple[Stretch, ...] = ()
    positive_iff: str | None = None
    eigenvalue: float | None = None
    analysis: Analysis | None = None
    regression: RegressionAnalysis | None = None

    def _analyses(self) -> list[Result]:
        return [result for result in (self.analysis, self.regression) if result is not None]

    def _parts(self) -> list[Verdict]:
        return [part for verdict in self.verdicts.values() for part in parts_of(verdict)]

    def _outcomes(self) -> list[Theorem | None]:
        learned = [theorem for result in self._analyses() for theorem in result.theorems]
        return [*(part.theorem for part in self._parts()), *learned]

    @cached_property
    def certificate(self) -> None:
        """No one certificate holds the theorems, since each verdict has its own statement."""
        return

    @property
    def certificates(self) -> list[Mapping[str, Any]]:
        """Those of the verdicts and of the analysis, each as JSON data for ``verify``."""
        found = [part.certificate for part in self._parts()]
        found += [result.certificate for result in self._analyses()]
        return [certificate for certificate in found if certificate is not None]

    def _status(self, name: str) -> Status:
        return self.verdicts[name].verdict if name in self.verdicts else "unknown"

    @property
    def hessian(self) -> Hessian:
        """How h relates to the gradient's derivative."""
        if self._status("continuous") == "refuted":
            if "refuted" in (self._status("bound"), self._status("descends")):
                return "wrong"
            return "stand_in" if self._status("bound") == "proved" else "unknown"
        if self._status("exact") == "proved":
            return "derivative"
        if "refuted" in (self._status("bound"), self._status("defined")):
            return "wrong"
        if self._status("descends") == self._status("exact") == "refuted":
            return "wrong"  # a positive h is above any falling gradient's derivative
        return "upper_bound" if self._status("bound") == "proved" else "unknown"

    @property
    def faults(self) -> list[str]:
        """The names of the refuted verdicts that a pass needs."""
        return [name for name in FAULTS if self._status(name) == "refuted"]

    @property
    def status(self) -> Status:
        """Proved if the pair is fit to train with, and refuted if it has a fault."""
        if self.faults:
            return "refuted"
        needed = [name for name in FAULTS if name != "matches_loss" or name in self.verdicts]
        return "proved" if all(self._status(name) == "proved" for name in needed) else "unknown"

    @property
    def problem(self) -> BoostingProblem:
        """The labels and the link that the verdicts hold for."""
        objective = self.objective
        labels, scores = objective.ranges.labels, objective.ranges.scores
        return BoostingProblem(
            objective.task,
            "value" if objective.is_real else "logit",
            objective.labels,
            classes=objective.classes,
            output_arg=objective.roles[0],
            target_arg=objective.roles[1],
            link=objective.link,
            settled_by=objective.settled_by,
            label_range=show(labels) if labels.names else None,
            score_range=show(scores) if scores.names else None,
        )

    @property
    def libraries(self) -> Mapping[str, Use]:
        """For code, how each library runs it. The verdicts cover those with no ``error``."""
        return self.objective.uses

    def _record(self, verdict: Verdict) -> dict[str, Any]:
        """For classes that are alike, a counterexample gets its label and all of its scores."""
        record = verdict.to_dict()
        point = record["counterexample"]
        if self.objective.is_alike and point is not None:
            rest = self.objective.every_score[4:] if "z3" in point else []
            record["counterexample"] = {"y": "0", **point, **dict.fromkeys(rest, point.get("z3"))}
        return record

    def to_dict(self) -> dict[str, Any]:
        """The JSON output of ``symloss boosting``."""
        objective = self.objective
        digits = 8 if objective.is_real else 4
        return {
            "schema": SCHEMA,
            "name": objective.name,
            "problem": self.problem.to_dict(),
            "libraries": {
                library: {**asdict(use), "interfaces": list(use.interfaces)}
                for library, use in self.libraries.items()
            },
            "scores": objective.every_score,
            "class_weights": list(objective.weights) if len(set(objective.weights)) > 1 else None,
            "g": objective.written(objective.gradient),
            "h": objective.written(objective.hessian),
            "notes": list(objective.notes),
            "status": self.status,
            "hessian": self.hessian,
            "derivative": self.derivative,
            "factor": self.factor,
            "verdicts": {name: self._record(verdict) for name, verdict in self.verdicts.items()},
            "loss_gradient": self.loss_gradient,
            "mistake": self.mistake,
            "not_positive": [
                {
                    "y": y,
                    "from": _number(low, digits),
                    "to": _number(high, digits),
                    "least": _number(least, 4),
                }
                for y, low, high, least in self.not_positive
            ],
            "positive_iff": self.positive_iff,
            "eigenvalue": self.eigenvalue,
            "analysis": None if self.analysis is None else self.analysis.to_dict(),
            "regression": None if self.regression is None else self.regression.to_dict(),
            "lemmas": self.lemmas,
        }


def _number(value: float, digits: int) -> str:
    return f"{value:.{digits}g}".replace("inf", "oo")
