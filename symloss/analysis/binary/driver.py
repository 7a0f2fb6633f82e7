"""``analyze``: asks the search for each theorem, the most valuable first, while SymPy derives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import takewhile

from symloss.analysis.binary.cross_check import BinaryChecker
from symloss.analysis.binary.symbolic import SymbolicWork
from symloss.analysis.binary.theory import add_theory, with_theory
from symloss.analysis.claims import start_budget
from symloss.analysis.domains import notes_on, refuse_undefined
from symloss.analysis.examples import check_range
from symloss.formulas.printing import show
from symloss.formulas.readability import size
from symloss.kernel.binary.properties import OF_POSTERIORS, P
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.certificate import Theorem
from symloss.kernel.findings import Fails, Optimum, PosteriorMap
from symloss.kernel.terms import Term
from symloss.losses.batches import NO_CURVATURE, OF_CURVATURE
from symloss.losses.loss import Loss, LossLike, as_loss
from symloss.losses.properties import decided_for, properties_of
from symloss.losses.text import Formula, Where
from symloss.numeric.evaluation import evaluate
from symloss.results.base import found_in
from symloss.results.binary import Analysis, posterior_text
from symloss.results.verdict import Verdict
from symloss.search.binary.clamps import holds_on
from symloss.search.binary.minimisers import every_minimiser, posterior_by_cases
from symloss.search.binary.study import BinaryStudy
from symloss.search.budget import TIMED_OUT, Unknown
from symloss.search.study import Outcome

_EXAMPLES = ("0.1", "0.3", "0.8")  # shown when no posterior is asked for
_HEADLINE = ("0.1", "0.9")  # of which the report's first lines tell, if there is no formula
_FORMULAS = ("posterior", "optimum", "threshold")
_NOT_NEEDED = Unknown("it was not needed")
_SHORT = 15  # the size of a closed form that SymPy need not try to improve
_FOR_THEORY = 0.4  # the part of the time that is kept for it
_SLACK = 1  # by which a rewriting may be larger, for having its signs and its order right


def analyze(
    loss: LossLike,
    where: Where = (),
    *,
    at: Formula | Iterable[Formula] = (),
    theory: bool = False,
    timeout: float | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> Analysis:
    """Say what a model trained on the loss learns, and prove it.

    ``at`` lists posteriors at which to certify the optimum. ``theory`` adds what papers tabulate.
    After ``timeout`` seconds, what is not settled is unknown. ``progress`` is called with a few
    words as each step starts.

    >>> result = analyze("-w*y*log(q) - (1-y)*log(1-q)", "w > 0")
    >>> result.proper.holds_iff
    Eq(w, 1)
    >>> result.optimum.subs({"w": 3, "p": 0.25})
    0.500000000000000
    """
    budget = start_budget(timeout)
    loss = as_loss(loss, where)
    posteriors = [posterior_text(p) for p in _one_or_more(at)]
    statement = LossStatement(loss.spec)

    def ask(step: str, question: Callable[..., Outcome], *args: object) -> Outcome:
        progress(step)
        return TIMED_OUT if budget.remaining() == 0 else question(*args)

    def improve(name: str, question: Callable[..., Outcome], proposals: list[Term]) -> None:
        """Have the kernel check the best way to write a formula, or a better one of SymPy's."""
        known = _known(formulas, name)
        if budget.remaining() == 0 or not known + proposals:
            return
        forms = symbolic.forms.rewritings(name, known + proposals)
        better = list(takewhile(lambda x: all(size(x) <= size(y) + _SLACK for y in known), forms))
        better = list(takewhile(lambda x: show(x) not in map(show, known), better))
        if better and isinstance(found := ask(f"tidying the {name}", question, better), Theorem):
            formulas[name] = found

    with SymbolicWork(loss.reading, budget) as symbolic:
        progress("checking that the loss is defined")
        check_range(statement, loss.example, budget)
        study = BinaryStudy(statement, budget)
        refuse_undefined(loss, study, budget)

        with budget.keeping_some_time(_FOR_THEORY if theory else 0):
            answers = study.in_rounds(_questions(study, decided_for(loss), posteriors, progress))
            verdicts = {name: _verdict(name, answers) for name in properties_of(loss.output)}
            optima = {p: answers["at", p] for p in posteriors}
            formulas = {name: answers["formula", name] for name in _FORMULAS}
            if found_in(answers["cases", "posterior"], PosteriorMap):
                formulas["posterior"] = answers.pop(("cases", "posterior"))
            minimisers = None if _known(formulas, "optimum") else answers["cases", "optimum"]
            ranges = {name: x for (kind, name), x in answers.items() if kind == "range"}
            shown = _examples(loss, posteriors, _known(formulas, "optimum"))
            examples = study.in_rounds(
                {p: partial(study.optimum_at, p) for p in shown}, briefly=True
            )

        progress("deriving with SymPy")
        settings = study.settings
        derivation = symbolic.derivation(settings)
        improve("posterior", study.posterior, symbolic.posteriors)
        solved = any(size(x) < _SHORT for x in _known(formulas, "optimum"))
        improve("optimum", study.closed_form, [] if solved else symbolic.solutions(derivation))

    progress("cross-checking with mpmath")
    checker = BinaryChecker(loss.reading, settings, budget)
    outcomes = [*(v.theorem for v in verdicts.values()), *formulas.values()]
    outcomes += [*optima.values(), *examples.values(), minimisers]
    cross_check = checker.check([x.found for x in outcomes if isinstance(x, Theorem)])

    for name, verdict in verdicts.items():
        if verdict.verdict == "unknown":
            verdicts[name] = replace(verdict, evidence=checker.evidence(name))
    notes = notes_on(loss)
    certify = partial(_optimum_at, statement)
    analysis = Analysis(
        loss,
        verdicts,
        cross_check,
        notes,
        statement,
        formulas,
        optima,
        examples,
        certify,
        derivation,
        _minimisers=minimisers,
        _partial_posterior=answers.get(("cases", "posterior")),
        _holds_on=ranges,
        _theorise=with_theory,
    )
    return add_theory(analysis, study, progress) if theory else analysis


def _examples(loss: Loss, asked: list[str], optimum: list[Term]) -> tuple[str, ...]:
    """The posteriors at which to show the optimum, though they were not asked for."""
    if loss.parameters or optimum == [P]:
        return ()
    shown: tuple[str, ...] = () if asked else _EXAMPLES
    if not optimum:
        shown += _HEADLINE
    allowed = (p for p in shown if evaluate(loss.reading.posteriors, {"p": evaluate(p)}))
    return tuple(p for p in dict.fromkeys(allowed) if p not in asked)


def _optimum_at(statement: LossStatement, p: str, timeout: float | None) -> Outcome:
    return BinaryStudy(statement, start_budget(timeout)).optimum_at(p)


def _questions(
    study: BinaryStudy, names: list[str], posteriors: list[str], progress: Callable[[str], object]
) -> dict[tuple[str, str], Callable[[], Outcome]]:
    """What to ask the search, the most valuable first."""
    verdict = cache(study.verdict)
    closed_form, posterior = cache(study.closed_form), cache(study.posterior)

    @cache
    def region(name: str) -> Outcome:
        outcome = verdict(name)
        refuted = isinstance(outcome, Theorem) and isinstance(outcome.found, Fails)
        return study.region(name) if refuted else Unknown("the property is not refuted")

    @cache
    def minimisers() -> Outcome:
        return _NOT_NEEDED if isinstance(closed_form(), Theorem) else every_minimiser(study)

    def map_by_cases() -> Outcome:
        """It is worth looking for only if something is known of how the optimum varies."""
        if not study.parameters or isinstance(posterior(), Theorem):
            return _NOT_NEEDED
        known = (verdict("rank_preserving"), region("rank_preserving"), closed_form(), minimisers())
        if any(isinstance(x, Theorem) and not isinstance(x.found, Fails) for x in known):
            return posterior_by_cases(study)
        return _NOT_NEEDED

    def clamp_free(name: str) -> Outcome:
        failure = found_in(verdict(name), Fails)
        return _NOT_NEEDED if failure is None else holds_on(study, failure)

    def announced(step: str, question: Callable[..., Outcome], *args: str) -> Callable[[], Outcome]:
        def ask() -> Outcome:
            progress(step)
            return question(*args)

        return ask

    questions = {("verdict", name): announced(f"deciding {name}", verdict, name) for name in names}
    for p in posteriors:
        questions["at", p] = announced(f"certifying the optimum at p = {p}", study.optimum_at, p)
    questions["formula", "posterior"] = announced("finding the posterior map", posterior)
    questions["formula", "optimum"] = announced("finding the optimum", closed_form)
    questions["cases", "optimum"] = announced("finding every minimiser", minimisers)
    if study.parameters:
        for name in names:
            questions["region", name] = announced(f"finding where {name} holds", region, name)
    questions["formula", "threshold"] = announced(
        "finding where the decision flips", study.threshold
    )
    questions["cases", "posterior"] = map_by_cases
    for name in (name for name in names if name in (*OF_POSTERIORS, "convex")):
        questions["range", name] = partial(clamp_free, name)
    return questions


def _verdict(name: str, answers: Mapping[tuple[str, str], Outcome]) -> Verdict:
    outcome, region = answers.get(("verdict", name)), answers.get(("region", name))
    if outcome is None:
        reason = NO_CURVATURE if name in OF_CURVATURE else "z is a score, not a probability"
        return Verdict(reason=reason, applicable=False)
    if isinstance(outcome, Unknown):
        return Verdict(reason=outcome.reason)
    return Verdict(outcome, region=region if isinstance(region, Theorem) else None)


def _one_or_more(values: Formula | Iterable[Formula]) -> Iterable[Formula]:
    return values if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _known(formulas: Mapping[str, Outcome], name: str) -> list[Term]:
    outcome = formulas[name]
    if isinstance(outcome, Theorem) and isinstance(outcome.found, Optimum | PosteriorMap):
        return [outcome.found.formula.term]
    return []
