"""``analyze`` for a loss of N classes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from numbers import Number
from typing import TYPE_CHECKING, Any, TypeAlias

from symloss.analysis.claims import start_budget
from symloss.analysis.classes.cross_check import ClassChecker
from symloss.analysis.classes.derivatives import derivatives
from symloss.analysis.classes.scores import ShiftStudy
from symloss.analysis.domains import notes_on, study_of
from symloss.formulas.printing import show
from symloss.formulas.simplify import neat
from symloss.kernel import certificate
from symloss.kernel.caching import cached_property
from symloss.kernel.certificate import Theorem
from symloss.kernel.classes.model import MAX_CLASSES, each_once
from symloss.kernel.classes.statement import ClassStatement, items_of
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.proofs import suppose
from symloss.kernel.terms import TRUE, Term, add, num, substitute, var
from symloss.kernel.text.parser import parse_formula
from symloss.kernel.text.reading import empty_range
from symloss.losses.loss import Loss, LossLike, as_loss
from symloss.losses.problem import Problem
from symloss.losses.properties import decided_for
from symloss.losses.text import Formula, Where, as_text
from symloss.numeric.evaluation import decimal, evaluate
from symloss.results.binary import Verdicts
from symloss.results.verdict import SCHEMA, CrossCheck, Verdict, symbolic
from symloss.search.budget import Budget, OutOfTime, Unknown
from symloss.search.classes.study import ClassStudy
from symloss.search.points.grid import confirmed
from symloss.search.points.numbers import precision

if TYPE_CHECKING:
    import sympy

Outcome = Theorem | Unknown
Posterior: TypeAlias = "str | Iterable[Formula]"

_ORDER = ("proper", "strictly_proper", "sigmoid_is_posterior", "calibrated", "convex")
_ROUNDING = 10**6  # a posterior whose sum is off by one part in this is rescaled
_BINARY_ONLY = ("rank_preserving", "symmetric")
_EXAMPLES = {
    2: "0.8, 0.2",
    3: "0.6, 0.3, 0.1",
    4: "0.6, 0.25, 0.1, 0.05",
    5: "0.5, 0.2, 0.15, 0.1, 0.05",
}


@dataclass(frozen=True, repr=False, eq=False)
class ClassAnalysis(Verdicts):
    """What a model trained on a loss of N classes learns.

    A formula is a SymPy expression for any one class, in which ``sum`` runs over the classes.
    Through softmax, the optimum is that of softmax(z).
    """

    loss: Loss
    properties: Mapping[str, Verdict]
    cross_check: CrossCheck
    notes: tuple[str, ...]
    _statement: ClassStatement
    _derived: Mapping[str, str | None]  # risk, slope, hessian and r
    _formulas: Mapping[str, Outcome]
    _at: Mapping[str, Outcome]
    _examples: Mapping[str, Outcome]

    @property
    def problem(self) -> Problem:
        """The task, the labels and the kind of output that the results hold for."""
        return self.loss.problem

    @property
    def risk(self) -> sympy.Expr | None:
        """The risk as a sum over the classes, or None if the loss couples them."""
        return symbolic(self._derived["risk"])

    @property
    def slope(self) -> sympy.Expr | None:
        """The derivative of one class's term of the risk."""
        return symbolic(self._derived["slope"])

    @property
    def hessian(self) -> sympy.Expr | None:
        """The second derivative of that term: an entry of the diagonal Hessian."""
        return symbolic(self._derived["hessian"])

    @property
    def optimum(self) -> sympy.Expr | None:
        """The proved global minimiser, as a formula in p."""
        return symbolic(self._formula("optimum"))

    @property
    def posterior(self) -> sympy.Expr | None:
        """The map from the outputs back to p, proved to undo every interior minimiser."""
        return symbolic(self._formula("posterior"))

    def optimum_at(self, p: Posterior, *, timeout: float | None = None) -> sympy.Tuple | None:
        """The certified minimiser: exact, or to 30 digits. None if not unique or not found."""
        study = class_study(self.loss, start_budget(timeout))
        vector = read_posterior(posterior_text(p), study)
        if missing := _missing(study):
            raise InputError(missing.reason)
        outcome = study.optimum_in(vector)
        if isinstance(outcome, Unknown):
            return None
        low, high = outcome.finding["between"]
        return symbolic(low) if low == high else symbolic(_digits(outcome))

    @property
    def theorems(self) -> list[Theorem]:
        """Everything that the kernel has checked."""
        outcomes = [part for v in self.properties.values() for part in (v.theorem, v.region)]
        others = [*self._formulas.values(), *self._at.values(), *self._examples.values()]
        return [outcome for outcome in (*outcomes, *others) if isinstance(outcome, Theorem)]

    @cached_property
    def certificate(self) -> dict[str, Any] | None:
        """The theorems and their proofs, as JSON data for ``verify``. None if there are none."""
        return certificate.write(self._statement, self.theorems) if self.theorems else None

    def _formula(self, name: str) -> str | None:
        outcome = self._formulas[name]
        if isinstance(outcome, Unknown):
            return None
        text: str = outcome.finding[name]
        return re.sub(r"\bq\b", "softmax(z)", text) if self._statement.loss.softmax else text

    def to_dict(self) -> dict[str, Any]:
        """The JSON output of ``symloss analyze``."""
        loss, outcomes = self._statement.loss, {f"at {p}": x for p, x in self._at.items()}
        interior = self.properties["hessian_positive"].verdict == "proved" or self.loss.independent
        return {
            "schema": SCHEMA,
            **self.loss.spec,
            "independent": self.loss.independent,
            "name": self.loss.name,
            "problem": self.problem.to_dict(),
            "output": loss.output,
            "parameters": list(self.loss.parameters),
            "example": self._statement.example_values,
            "notes": list(self.notes),
            "properties": {name: verdict.to_dict() for name, verdict in self.properties.items()},
            **self._derived,
            "derived_by": "chain rule",
            "optimum": {
                "of": "softmax(z)" if self.loss.through_softmax else loss.output,
                "closed_form": self._formula("optimum"),
                "at": {p: _digits(found) for p, found in self._at.items()},
                "examples": {p: _digits(found) for p, found in self._examples.items()},
            },
            "posterior": self._formula("posterior"),
            "posterior_range": ["0", "1"] if interior and self._formula("posterior") else None,
            "threshold": None,
            "reasons": {
                key: x.reason
                for key, x in {**self._formulas, **outcomes}.items()
                if isinstance(x, Unknown)
            },
            "cross_check": asdict(self.cross_check),
            "lemmas": sorted({lemma for theorem in self.theorems for lemma in theorem.lemmas}),
        }

    def __repr__(self) -> str:
        from symloss.render.reports.classes import report

        return report(self.to_dict())

    def _repr_markdown_(self) -> str:
        from symloss.render.reports.display import classes_markdown

        return classes_markdown(self)


def analyze(
    loss: LossLike,
    where: Where = (),
    *,
    at: Posterior | Iterable[Posterior] = (),
    timeout: float | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> ClassAnalysis:
    """The account of a ``Loss`` that has ``classes``. ``at`` is a posterior vector, or several.

    >>> result = analyze(Loss("-sum(w*y*log(q))", "w=[1, 2, 3]", classes=3))
    >>> result.optimum, result.optimum_at([0.6, 0.3, 0.1])
    (p*w/sum(p*w), (2/5, 2/5, 1/5))
    """
    budget, loss = start_budget(timeout), as_loss(loss, where)
    progress("checking that the loss is defined")
    study = class_study(loss, budget)
    posteriors = [posterior_text(p) for p in _several(at)]

    def asking(step: str, question: Callable[..., Outcome], *args: object) -> Callable[[], Outcome]:
        def ask() -> Outcome:
            progress(step)
            return question(*args)

        return ask

    def optima_at(texts: Iterable[str]) -> dict[str, Callable[[], Outcome]]:
        def optimum(p: list[Term]) -> Outcome:
            return _missing(study) or study.optimum_in(p)

        points = {text: read_posterior(text, study) for text in texts}
        return {text: asking("certifying the optimum", optimum, p) for text, p in points.items()}

    names = sorted(decided_for(loss), key=lambda name: name != "strictly_proper")
    questions = {name: asking(f"deciding {name}", study.verdict, name) for name in names}
    questions |= optima_at(posteriors)
    questions["optimum"] = asking("finding the optimum", study.closed_form)
    questions["posterior"] = asking("finding the posterior map", study.posterior)
    with budget.keeping_some_time():
        answers = study.in_rounds(questions)
        verdicts = {name: _verdict(answers[name]) for name in names}
        truthful = verdicts.get("strictly_proper", Verdict()).verdict == "proved"
        shown = [] if posteriors or truthful or _missing(study) else _examples(study)
        examples = study.in_rounds(optima_at(shown), briefly=True)
    optima = {text: answers[text] for text in posteriors}
    formulas = {name: answers[name] for name in ("optimum", "posterior")}

    progress("cross-checking with mpmath")
    checker = ClassChecker(study)
    outcomes = [*answers.values(), *examples.values()]
    findings = [x.finding for x in outcomes if isinstance(x, Theorem)]
    cross_check = checker.check([x for x in findings if _can_sample(study, x.get("property"))])
    for name, verdict in verdicts.items():
        if verdict.verdict == "unknown" and _can_sample(study, name):
            verdicts[name] = replace(verdict, evidence=checker.evidence(name))
        elif verdict.verdict == "refuted" and set(study.parameters) - {"N"}:
            region = asking(f"finding where {name} holds", study.region, name)()
            if isinstance(region, Theorem):
                verdicts[name] = replace(verdict, region=region)
    derived = dict.fromkeys(("risk", "slope", "hessian", "r"))
    with suppress(Rejected, OutOfTime), precision(), budget.allowance(10**6):
        derived |= derivatives(study) if budget.remaining() != 0 else {}
    notes = (*notes_on(loss), *_notes(loss, study))
    return ClassAnalysis(
        loss,
        _complete(verdicts),
        cross_check,
        notes,
        study.about,
        derived,
        formulas,
        optima,
        examples,
    )


def class_study(loss: Loss, budget: Budget) -> ClassStudy:
    study = study_of(loss, budget)
    if not isinstance(study, ClassStudy):
        raise InputError("the loss is binary: give it classes")
    low, high, *_ = suppose(context(), study.domain, TRUE).context.span(var("N"))
    if low is not None and high is not None and high - low <= 1 and not study.samples():
        raise empty_range([*loss.where, "N a whole number"])
    study.style = neat
    return study


def _can_sample(study: ClassStudy, name: str | None) -> bool:
    """Whether the loss that the cross-check minimises is the one that a finding is about."""
    return not isinstance(study, ShiftStudy) or (study.reducible and name != "convex")


def _verdict(outcome: Outcome) -> Verdict:
    return Verdict(outcome) if isinstance(outcome, Theorem) else Verdict(reason=outcome.reason)


def _complete(verdicts: Mapping[str, Verdict]) -> dict[str, Verdict]:
    """The verdicts in their usual order, with those that do not apply."""
    scores = Verdict(reason="z is a score, not a probability", applicable=False)
    names = [name for name in _ORDER if name in verdicts or "proper" in name]
    found = {name: verdicts.get(name, scores) for name in (*names, "hessian_positive")}
    binary = Verdict(reason="it is defined for a binary loss", applicable=False)
    return found | dict.fromkeys(_BINARY_ONLY, binary)


def _missing(study: ClassStudy) -> Unknown | None:
    names = [name for name in study.parameters if name != "N"] + study.classes.free
    return Unknown(f"a number needs a value for {', '.join(names)}") if names else None


def _examples(study: ClassStudy) -> list[str]:
    counts = (setting.get("N", study.classes.size).data for setting in study.samples())
    return [f"[{_EXAMPLES[int(n)]}]" for n in counts if int(n) in _EXAMPLES][:1]


def _several(at: Any) -> list[Any]:
    """One posterior or many, as a list. A list of numbers is one."""
    items = [at] if isinstance(at, str | Number) else list(at)
    vectors = (x for x in items if ("," in x if isinstance(x, str) else _is_sized(x)))
    return items if not items or isinstance(at, str) or next(vectors, None) is not None else [items]


def _is_sized(value: Any) -> bool:
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0


def posterior_text(p: Posterior) -> str:
    """The posterior as it was typed, or as a list."""
    if isinstance(p, str) or not isinstance(p, Iterable):
        return as_text(p)
    return f"[{', '.join(map(as_text, p.tolist() if hasattr(p, 'tolist') else p))}]"


def read_posterior(text: str, study: ClassStudy) -> list[Term]:
    """A point inside the simplex, with an entry for each class."""
    inner = text.strip().strip("[]()").strip(", ")
    items = inner.split("," if "," in inner else None)
    size = study.classes.size
    count = {"N": num(len(items))}
    fits = size is count["N"] or (size.names and 2 <= len(items) <= MAX_CLASSES)
    domain = substitute(study.domain, count)
    if not fits or not (domain.names or confirmed(domain, {})):
        raise InputError(
            f"--at takes a probability for each of the {show(size)} classes, not {len(items)}\n"
            "Separate them by commas, as in --at 0.6,0.3,0.1."
        )
    p = each_once(parse_formula, items)
    if any(x.op != "num" or x.data <= 0 for x in p):
        raise InputError(f"--at takes positive decimals or fractions, not {text:.100}")
    total = add(*p)
    if abs(total.data - 1) * _ROUNDING > 1:
        raise InputError(
            f"the posterior adds up to {decimal(evaluate(total), 20)}, not 1\n"
            "Give more digits, or fractions such as 1/3."
        )
    return [x / total for x in p]


def _digits(outcome: Outcome) -> str | None:
    if isinstance(outcome, Unknown):
        return None
    items = items_of(outcome.finding["between"][0])
    return f"[{', '.join(each_once(lambda item: decimal(evaluate(item)), items))}]"


def _notes(loss: Loss, study: ClassStudy) -> Iterable[str]:
    reading = study.reading
    if isinstance(study, ShiftStudy) and study.reducible:
        yield (
            "Its penalty only fixes a common shift of the scores, which softmax ignores. "
            "The risk and the Hessian are those of the rest."
        )
    if reading.summed:
        yield "The loss is the sum of the formula over the classes."
    for name in reading.loss.free:
        yield f"{name} has an entry for each class; --where bounds them all."
    numbers = [name for name in study.parameters if name not in ("N", "C", "n")]
    if numbers and loss.origin is None:
        each = "is one number" if len(numbers) == 1 else "are each one number"
        yield (
            f"{', '.join(numbers)} {each} for all classes; "
            f"write {numbers[0]}[i] for an entry per class."
        )
    for name in sorted({"C", "n"}.intersection(study.parameters)):
        yield f"{name} is a parameter here; the number of classes is N."
