"""``analyze``: asks the search for each theorem, the most valuable first, while SymPy derives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from symloss.analysis.account import Analysis, Outcome, posterior_text
from symloss.analysis.claims import refuse_empty, start_budget
from symloss.analysis.crosscheck import Checker
from symloss.analysis.domains import notes_on, refuse_undefined
from symloss.analysis.properties import PROBABILITY_ONLY, properties_of
from symloss.analysis.results import Verdict
from symloss.analysis.symbolic import SymbolicWork
from symloss.analysis.tidy import length
from symloss.kernel.certificate import Theorem
from symloss.kernel.statements import LossStatement
from symloss.kernel.terms import Term
from symloss.losses.loss import LossLike, as_loss
from symloss.losses.text import Formula, Where
from symloss.search.budget import Unknown
from symloss.search.study import Study

_EXAMPLES = ("0.1", "0.3", "0.8")  # shown when no posterior is asked for


def analyze(
    loss: LossLike,
    where: Where = (),
    *,
    at: Formula | Iterable[Formula] = (),
    timeout: float | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> Analysis:
    """Say what a model trained on the loss learns, and prove it.

    ``at`` lists posteriors at which to certify the optimum. After ``timeout`` seconds, what is
    not settled is unknown. ``progress`` is called with a few words as each step starts.

    >>> result = analyze("-w*y*log(q) - (1-y)*log(1-q)", "w > 0")
    >>> result.proper.holds_iff
    Eq(w, 1)
    >>> result.optimum.subs({"w": 3, "p": 0.25})
    0.500000000000000
    """
    budget = start_budget(timeout)
    loss = as_loss(loss, where)
    several = isinstance(at, Iterable) and not isinstance(at, str)
    posteriors = [posterior_text(p) for p in (at if several else [at])]  # type: ignore[union-attr]
    statement = LossStatement(loss.spec)
    with SymbolicWork(loss.reading, budget) as symbolic:
        progress("checking that the loss is defined")
        refuse_empty(loss.reading.domain, list(loss.where), budget)
        study = Study(statement, budget)
        refuse_undefined(loss, study, budget)

        verdicts = {}
        for name in properties_of(loss.output):
            progress(f"deciding {name}")
            verdicts[name] = _verdict(study, name, loss.output)

        progress("finding the optimum")
        unfixed = Unknown(f"a number needs a value for {', '.join(loss.parameters)}")
        optima = {p: unfixed if loss.parameters else study.optimum_at(p) for p in posteriors}
        formulas = {"posterior": study.posterior(), "optimum": study.closed_form()}
        formulas["threshold"] = study.threshold()
        wanted = not posteriors and not loss.parameters and _text(formulas, "optimum") != "p"
        examples = {p: study.optimum_at(p) for p in _EXAMPLES if wanted}

        progress("deriving with SymPy")
        settings = study.samples()
        derivation = symbolic.derivation(settings)
        _improve(formulas, "posterior", study.posterior, symbolic.posteriors)
        if isinstance(formulas["optimum"], Unknown):
            _improve(formulas, "optimum", study.closed_form, symbolic.solutions(derivation))

    progress("cross-checking with mpmath")
    checker = Checker(loss.reading, settings, budget)
    outcomes = [*(v.theorem for v in verdicts.values()), *formulas.values()]
    outcomes += [*optima.values(), *examples.values()]
    cross_check = checker.check([x.finding for x in outcomes if isinstance(x, Theorem)])

    for name, verdict in verdicts.items():
        if verdict.verdict == "unknown":
            verdicts[name] = replace(verdict, evidence=checker.evidence(name))
    for name, verdict in verdicts.items():
        if verdict.verdict == "refuted" and loss.parameters:
            progress(f"finding where {name} holds")
            region = study.region(name)
            verdicts[name] = replace(
                verdict, region=None if isinstance(region, Unknown) else region
            )
    notes = notes_on(loss)
    return Analysis(
        loss, verdicts, cross_check, notes, statement, derivation, formulas, optima, examples
    )


def _verdict(study: Study, name: str, output: str) -> Verdict:
    if output == "z" and name in PROBABILITY_ONLY:
        return Verdict(reason="z is a score, not a probability", applicable=False)
    outcome = study.verdict(name)
    return Verdict(reason=outcome.reason) if isinstance(outcome, Unknown) else Verdict(outcome)


def _text(formulas: Mapping[str, Outcome], name: str) -> str | None:
    outcome = formulas[name]
    return None if isinstance(outcome, Unknown) else str(outcome.finding[name])


def _improve(
    formulas: dict[str, Outcome],
    name: str,
    attempt: Callable[[list[Term]], Outcome],
    proposals: list[Term],
) -> None:
    """Have the kernel check those of SymPy's proposals that are shorter than what is known."""
    known = _text(formulas, name)
    shorter = [term for term in proposals if known is None or length(term) < len(known)]
    if shorter and isinstance(outcome := attempt(shorter), Theorem):
        formulas[name] = outcome
