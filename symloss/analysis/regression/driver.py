"""``analyze`` for a regression loss: asks the search for each theorem, the most valuable first."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import pairwise
from typing import Any

from symloss.analysis.claims import start_budget
from symloss.analysis.domains import notes_on
from symloss.analysis.examples import check_range
from symloss.analysis.regression.cross_check import cross_check
from symloss.analysis.regression.domains import refuse_undefined
from symloss.analysis.regression.labels import MAX_CERTIFIED, Sample, lists_in, read_sample
from symloss.formulas.derivatives import differentiate, has_kinks
from symloss.formulas.simplify import neat
from symloss.kernel.certificate import Theorem
from symloss.kernel.context import context
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Fails
from symloss.kernel.regression.findings import Learns, MinimisersAt, Place
from symloss.kernel.regression.properties import PROPERTIES
from symloss.kernel.regression.reading import RegressionLoss
from symloss.kernel.regression.statement import RegressionStatement
from symloss.kernel.terms import Term, substitute
from symloss.losses.batches import NO_CURVATURE
from symloss.losses.loss import Loss
from symloss.losses.notes import Caveat
from symloss.numeric import bigfloat
from symloss.numeric.evaluation import decimal, evaluate
from symloss.results.base import found_in
from symloss.results.errors import Undecided
from symloss.results.regression import Minimisers, Optima, RegressionAnalysis
from symloss.results.verdict import Verdict
from symloss.search.budget import Budget, Unknown
from symloss.search.regression.forms import inner_points, narrowed
from symloss.search.regression.study import RegressionStudy
from symloss.search.study import Outcome

_Questions = dict[tuple[str, str], Callable[[], Outcome]]
_SEVERAL = Verdict(reason="the model has several outputs", applicable=False)
_NOT_NEEDED = Unknown("the question does not arise")


def study_of(loss: Loss, budget: Budget) -> RegressionStudy:
    """The search for a regression loss, once its range is seen to make sense."""
    statement = RegressionStatement(loss.spec)
    check_range(statement, loss.example, budget)
    study = RegressionStudy(statement, budget)
    refuse_undefined(loss, study)
    return study


def analyze(
    loss: Loss,
    *,
    at: Any = (),
    timeout: float | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> RegressionAnalysis:
    """Say which statistic a model trained on the loss learns, and prove it.

    ``at`` is a list of equally likely labels for which to certify the optimum, or several lists.

    >>> result = analyze(Loss("abs(z-y)**R", "R>=1", regression=True))
    >>> result.learns_mean.holds_iff
    Eq(R, 2)
    """
    budget = start_budget(timeout)
    progress("checking that the loss is defined")
    study = study_of(loss, budget)
    reading = study.reading
    samples = {key: read_sample(reading, labels) for key, labels in lists_in(at).items()}
    slopes, hessians = _derivatives(reading)

    with budget.keeping_some_time():
        questions = _questions(study, slopes, samples, progress)
        answers = study.in_rounds(questions)
        if _mean_theorem(study, answers) is None and len(reading.outputs) == 1:
            progress("asking whether a map gives the mean")
            answers |= study.in_rounds({("mean", ""): study.no_map_to_the_mean}, briefly=True)

    def of_kind(kind: str) -> dict[str, Outcome]:
        return {key: answer for (asked, key), answer in answers.items() if asked == kind}

    progress("cross-checking with mpmath")
    findings = [x.found for x in answers.values() if isinstance(x, Theorem)]
    check = cross_check(reading, findings, study.some_settings(), budget)
    optima = {key: _optima(reading, x, answers["at", key]) for key, x in samples.items()}
    properties = {name: _verdict(answers, "verdict", name) for name in PROPERTIES}
    batch = loss.problem.large_batch
    if batch is not None and not batch.decides("convex"):
        properties["convex"] = Verdict(reason=NO_CURVATURE, applicable=False)
    return RegressionAnalysis(
        loss=loss,
        properties=properties,
        mean_recoverable=_mean_theorem(study, answers) or _verdict(answers, "mean", ""),
        optima=optima,
        slopes=slopes,
        hessians=hessians,
        cross_check=check,
        notes=(*notes_on(loss), *_doubt_on_the_sign(study)),
        _statement=study.statement,
        _statistics=of_kind("statistic"),
        _equations=of_kind("equation"),
        _leanings=of_kind("leaning"),
        _at=of_kind("at"),
        _solve=partial(_optimum_at, study.statement),
    )


def _doubt_on_the_sign(study: RegressionStudy) -> Iterator[str]:
    """A score such as a log-likelihood or PSNR has its maximum where a loss has its minimum."""
    reading, settings = study.reading, study.some_settings()
    if reading.slopes or len(reading.outputs) > 1 or not settings:
        return
    (output,) = reading.outputs
    term = substitute(reading.loss, settings[0])

    def some(name: str) -> list[float]:
        points = (substitute(x, settings[0]) for x in inner_points(reading.ranges[name]))
        return sorted({bigfloat.value(x, {}) for x in points})

    bends = []
    for label in some("y"):
        curve = [(x, bigfloat.value(term, {output: x, "y": label})) for x in some(output)]
        slopes = [(b - a) / (right - left) for (left, a), (right, b) in pairwise(curve)]
        bends += [later - earlier for earlier, later in pairwise(slopes)]
    if all(bend < 1e-9 for bend in bends) and any(bend < -1e-9 for bend in bends):
        yield Caveat(
            "It was concave at every output tried, so training would run to an end of the range. "
            "If it is a score to maximise, such as a log-likelihood, change its sign."
        )


def _derivatives(loss: RegressionLoss) -> tuple[dict[str, Term], dict[str, Term]]:
    """One label's first and second derivative in each output, written for people."""
    region = narrowed(context(), loss.everywhere)

    def tidy(term: Term) -> Term:
        return neat(term, region, cancel=not has_kinks(term, outputs="yz"))

    slopes = {
        name: tidy(loss.loss if loss.slopes else differentiate(loss.loss, name))
        for name in loss.outputs
    }
    return slopes, {name: tidy(differentiate(slope, name)) for name, slope in slopes.items()}


def _questions(
    study: RegressionStudy,
    slopes: Mapping[str, Term],
    samples: Mapping[str, Sample],
    progress: Callable[[str], object],
) -> _Questions:
    reading, verdict = study.reading, cache(study.verdict)
    questions: _Questions = {}

    def add(kind: str, key: str, step: str, question: Callable[[str], Outcome]) -> None:
        def ask() -> Outcome:
            progress(step)
            return question(key)

        questions[kind, key] = ask

    def equation(output: str) -> Outcome:
        found = found_in(study.statistic(output), Learns)
        if found is not None and not found.clipped:
            return _NOT_NEEDED
        typed = reading.loss if reading.slopes else differentiate(reading.loss, output)
        return study.equation(output, [slopes[output], typed])

    def leaning(output: str) -> Outcome:
        found = found_in(study.statistic(output), Learns)
        return _NOT_NEEDED if found is None else study.leaning(found)

    def region(name: str) -> Outcome:
        return study.region(name) if found_in(verdict(name), Fails) else _NOT_NEEDED

    names = PROPERTIES if len(reading.outputs) == 1 else ()
    for output in reading.outputs:
        add("statistic", output, f"finding what {output} learns", study.statistic)
    for name in names:
        add("verdict", name, f"deciding {name}", verdict)
    for output in reading.outputs:
        add("equation", output, "checking the f' condition", equation)
        add("leaning", output, "finding the side to which it leans", leaning)
    for key in samples:
        add("at", key, f"certifying the optimum for {key}", lambda x: _certify(study, samples[x]))
    for name in names if study.parameters else ():
        add("region", name, f"finding where {name} holds", region)
    return questions


def _verdict(answers: Mapping[tuple[str, str], Outcome], kind: str, name: str) -> Verdict:
    outcome, region = answers.get((kind, name)), answers.get(("region", name))
    if outcome is None:
        return _SEVERAL
    if isinstance(outcome, Unknown):
        return Verdict(reason=outcome.reason)
    return Verdict(outcome, region=region if isinstance(region, Theorem) else None)


def _mean_theorem(
    study: RegressionStudy, answers: Mapping[tuple[str, str], Outcome]
) -> Verdict | None:
    """The proof that some output's link is the mean of y itself, if there is one."""
    for output in study.reading.outputs:
        outcome = answers["statistic", output]
        found = found_in(outcome, Learns)
        if isinstance(outcome, Theorem) and found is not None and not found.clipped:
            is_plain = (found.kind, found.of.text, found.weight.text) == ("mean", "y", "1")
            if is_plain:
                return Verdict(outcome)
    return None


def _certify(study: RegressionStudy, sample: Sample) -> Outcome:
    if sample.exact is None:
        return Unknown(f"a certified optimum takes at most {MAX_CERTIFIED} distinct labels")
    return study.minimisers(*sample.exact)


def _optima(loss: RegressionLoss, sample: Sample, outcome: Outcome) -> Optima:
    """The certified minimisers, or failing that numerical ones. Empty if there are neither."""
    if isinstance(outcome, Theorem):
        places = {place.output: place for place in outcome.found_as(MinimisersAt).places}
        return {name: Minimisers(_texts(places[name]), True, outcome) for name in loss.outputs}
    if loss.parameters:
        return {}
    from symloss.numeric.regression import minimise

    try:
        found = minimise(loss, sample.labels, sample.weights)
    except ArithmeticError:
        return {}
    return {name: Minimisers(((_float(a), _float(b)),), False) for name, (a, b) in found.items()}


def _texts(place: Place) -> tuple[tuple[str, str], ...]:
    if place.exact:
        return tuple((low.text, high.text) for low, high in place.intervals)
    middles = (decimal(evaluate((low.term + high.term) / 2)) for low, high in place.intervals)
    return tuple((middle, middle) for middle in middles)


def _float(value: float) -> str:
    return f"{value:.15g}".replace("inf", "oo")


def _optimum_at(
    statement: RegressionStatement, labels: Any, weights: Any, timeout: float | None
) -> Optima:
    reading = statement.reading
    if reading.parameters:
        raise InputError(f"a number needs a value for {', '.join(reading.parameters)}")
    budget, sample = start_budget(timeout), read_sample(reading, labels, weights)
    optima = _optima(reading, sample, _certify(RegressionStudy(statement, budget), sample))
    if not optima:
        raise Undecided("no minimiser was found, even numerically")
    return optima
