"""``analyze`` for a loss of N classes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from numbers import Number
from typing import Any

from symloss.analysis.claims import start_budget
from symloss.analysis.classes.cross_check import ClassChecker
from symloss.analysis.classes.derivatives import derivatives
from symloss.analysis.classes.scores import ShiftStudy
from symloss.analysis.domains import notes_on, study_of
from symloss.formulas.printing import show
from symloss.formulas.simplify import neat
from symloss.kernel.certificate import Theorem
from symloss.kernel.classes.model import MAX_CLASSES, each_once
from symloss.kernel.classes.statement import NOISE_TOLERANT
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.findings import Fails, Finding, Holds, OptimumAt
from symloss.kernel.proofs import suppose
from symloss.kernel.terms import TRUE, Term, add, num, substitute, var
from symloss.kernel.text.parser import parse_formula
from symloss.kernel.text.reading import empty_range
from symloss.losses.batches import NO_CURVATURE, OF_CURVATURE
from symloss.losses.loss import Loss, LossLike, as_loss
from symloss.losses.properties import PROPERTIES, decided_for
from symloss.losses.text import Where
from symloss.numeric.evaluation import decimal, evaluate
from symloss.results.classes import ClassAnalysis, Posterior, vector_text
from symloss.results.verdict import Verdict
from symloss.search.budget import Budget, OutOfTime, Unknown
from symloss.search.classes.kinked import kinks_in
from symloss.search.classes.lists import has_long_list
from symloss.search.classes.study import ClassStudy
from symloss.search.points.grid import confirmed
from symloss.search.points.numbers import precision
from symloss.search.study import Outcome

_ROUNDING = 10**6  # a posterior whose sum is off by one part in this is rescaled
_MOST_SHOWN = 1000  # classes of an example
_EXAMPLES = {
    2: "0.8, 0.2",
    3: "0.6, 0.3, 0.1",
    4: "0.6, 0.25, 0.1, 0.05",
    5: "0.5, 0.2, 0.15, 0.1, 0.05",
}


def analyze(
    loss: LossLike,
    where: Where = (),
    *,
    at: Posterior | Iterable[Posterior] = (),
    theory: bool = False,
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
    posteriors = [vector_text(p) for p in _several(at)]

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
    if theory:
        names.append(NOISE_TOLERANT)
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
        partial_results = study.in_rounds(_for_some_posteriors(study, verdicts), briefly=True)
    optima = {text: answers[text] for text in posteriors}
    formulas = {name: answers[name] for name in ("optimum", "posterior")}
    formulas |= {name: x for name, x in partial_results.items() if isinstance(x, Theorem)}

    progress("cross-checking with mpmath")
    checker = ClassChecker(study)
    outcomes = [*answers.values(), *examples.values()]
    findings = [x.found for x in outcomes if isinstance(x, Theorem)]
    cross_check = checker.check([x for x in findings if _can_check(study, x)])
    for name, verdict in verdicts.items():
        if verdict.verdict == "unknown" and _can_sample(study, name):
            verdicts[name] = replace(verdict, evidence=checker.evidence(name))
        elif verdict.verdict == "refuted" and set(study.parameters) - {"N"}:
            region = asking(f"finding where {name} holds", study.region, name)()
            if isinstance(region, Theorem):
                verdicts[name] = replace(verdict, region=region)
    derived = dict.fromkeys(("risk", "slope", "hessian", "r"))
    with suppress(Rejected, OutOfTime), precision(), budget.allowance(10**6):
        if budget.remaining() != 0:
            derived |= derivatives(study)
    notes = (*notes_on(loss), *_notes(loss, study))
    return ClassAnalysis(
        loss,
        _complete(verdicts),
        cross_check,
        notes,
        study.statement,
        formulas,
        optima,
        examples,
        partial(_optimum_at, loss),
        derived,
    )


def _for_some_posteriors(
    study: ClassStudy, verdicts: Mapping[str, Verdict]
) -> dict[str, Callable[[], Outcome]]:
    """A kink may spoil a property for some posteriors only."""
    questions: dict[str, Callable[[], Outcome]] = {}
    if not kinks_in(study.classes):
        return questions
    if "strictly_proper" in verdicts and verdicts["strictly_proper"].verdict != "proved":
        questions["proper_within"] = study.proper_within
    if verdicts["calibrated"].verdict != "proved" and study.classes.output == "z":
        questions["bayes_above"] = study.bayes_above
    return questions


def _optimum_at(loss: Loss, p: str, timeout: float | None) -> Outcome:
    study = class_study(loss, start_budget(timeout))
    vector = read_posterior(p, study)
    if missing := _missing(study):
        raise InputError(missing.reason)
    return study.optimum_in(vector)


def class_study(loss: Loss, budget: Budget) -> ClassStudy:
    study = study_of(loss, budget)
    if not isinstance(study, ClassStudy):
        raise InputError("the loss is binary: give it classes")
    low, high, *_ = suppose(context(), study.domain, TRUE).context.span(var("N"))
    if low is not None and high is not None and high - low <= 1 and not study.settings:
        raise empty_range([*loss.where, "N a whole number"])
    study.style = neat
    return study


def _can_check(study: ClassStudy, finding: Finding) -> bool:
    name = finding.name if isinstance(finding, Holds | Fails) else None
    return isinstance(finding, OptimumAt) or _can_sample(study, name)


def _can_sample(study: ClassStudy, name: str | None) -> bool:
    """Whether the loss that the cross-check minimises is the one that a finding is about."""
    if name == NOISE_TOLERANT:
        return False
    return not isinstance(study, ShiftStudy) or (study.reducible and name != "convex")


def _verdict(outcome: Outcome) -> Verdict:
    return Verdict(outcome) if isinstance(outcome, Theorem) else Verdict(reason=outcome.reason)


def _complete(verdicts: Mapping[str, Verdict]) -> dict[str, Verdict]:
    """The verdicts in their usual order, with those that do not apply."""
    found = {}
    for name, entry in sorted(PROPERTIES.items(), key=lambda item: item[1].binary_only):
        if name in verdicts:
            found[name] = verdicts[name]
        elif name in OF_CURVATURE:
            found[name] = Verdict(reason=NO_CURVATURE, applicable=False)
        elif entry.binary_only:
            found[name] = Verdict(reason="it is defined for a binary loss", applicable=False)
        elif entry.output == "q":
            found[name] = Verdict(reason="z is a score, not a probability", applicable=False)
    return {**found, **verdicts}


def _missing(study: ClassStudy) -> Unknown | None:
    names = [name for name in study.parameters if name != "N"] + study.classes.free
    return Unknown(f"a number needs a value for {', '.join(names)}") if names else None


def _examples(study: ClassStudy) -> list[str]:
    counts = [int(setting.get("N", study.classes.size).data) for setting in study.settings[:1]]
    if not counts or counts[0] > _MOST_SHOWN or has_long_list(study.classes.term):
        return []
    rest = ", ".join([f"1/{10 * (counts[0] - 2)}"] * (counts[0] - 2))
    return [f"[{_EXAMPLES.get(counts[0], f'0.6, 0.3, {rest}')}]"]


def _several(at: Any) -> list[Any]:
    """One posterior or many, as a list. A list of numbers is one."""
    items = [at] if isinstance(at, str | Number) else list(at)
    if not items or isinstance(at, str) or any(map(_is_vector, items)):
        return items
    return [items]


def _is_vector(value: Any) -> bool:
    if isinstance(value, str):
        return "," in value
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0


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
