"""``cfm``: what a classifier learns by maximising a classification figure of merit."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any, Literal

from symloss.analysis.cfm.cross_check import cross_check, margin_function
from symloss.analysis.claims import start_budget
from symloss.analysis.examples import check_range
from symloss.formulas.advice import renamed
from symloss.formulas.printing import show
from symloss.kernel.certificate import Theorem
from symloss.kernel.cfm.findings import AllMargins, TieThreshold
from symloss.kernel.cfm.statement import CfmStatement, is_largest
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.findings import Fails, texts_of
from symloss.kernel.proofs import suppose
from symloss.kernel.terms import TRUE, all_of, compare, holds
from symloss.kernel.text.parser import parse_condition, parse_formula
from symloss.kernel.text.source import Source
from symloss.losses.names import refuse_ambiguous_names
from symloss.losses.text import Formula, Where, as_text, assumptions, conditions, symbols_in
from symloss.results.base import found_in
from symloss.results.cfm import FigureOfMerit, Margins, at_posterior, named_margin
from symloss.results.verdict import Verdict, assignment
from symloss.search.budget import Unknown
from symloss.search.cfm.study import CfmStudy
from symloss.search.claims import lack_of_example
from symloss.search.study import Outcome

# name: (sigma, the range of its parameters)
SIGMAS = {
    "step": ("where(d > 0, 1, where(d < 0, 0, h))", ("0<=h<=1",)),
    "linear": ("d", ()),
    "logistic": ("sigmoid(b*d)", ("b>0",)),
    "flat": ("-((1 - d)/2)**m", ("m>1",)),
    "exponential": ("exp(b*d)", ("b>0",)),
}
_USUAL_NAMES = ("Delta", "delta", "margin", "x", "z", "u", "q", "t", "D")  # for the margin
_UNORDERED = Unknown("sigma was not shown to be non-decreasing")


def cfm(
    sigma: Formula,
    where: Where = (),
    *,
    classes: int | Literal["any"] = "any",
    at: Formula | Iterable[Formula] = (),
    example: Mapping[str, Formula] | None = None,
    timeout: float | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> FigureOfMerit:
    """Say what a classifier learns by maximising sigma(d), and prove it.

    The margin ``d`` is the true class's output minus the largest other one, for outputs in [0, 1].
    ``sigma`` is a non-decreasing formula in ``d``, or one of ``"step"``, ``"linear"``,
    ``"logistic"``, ``"flat"`` and ``"exponential"``. ``at`` lists largest posteriors at which to
    certify the optimal margin. ``example`` is a point of the parameters' range, for when the search
    finds none. After ``timeout`` seconds, what is not settled is unknown.

    >>> cfm("exponential").threshold
    1/(exp(b) + 1)
    """
    budget = start_budget(timeout)
    statement = _read(sigma, where, classes)
    asked = at if isinstance(at, Iterable) and not isinstance(at, str) else [at]
    places = [largest_posterior(p, statement) for p in asked]
    check_range(statement, example, budget)
    lack = lack_of_example(statement, budget)
    study = CfmStudy(statement, budget)
    progress("checking that sigma does not decrease")
    rising = lack or _non_decreasing(study)
    unproved = lack or _UNORDERED

    def ask(step: str, question: Callable[..., Outcome], *args: Any) -> Outcome:
        progress(step)
        return question(*args) if isinstance(rising, Theorem) else unproved

    progress("finding the slopes")
    moves = {2: ["down_of_two"], "any": ["down", "down_of_two"]}.get(classes, ["down"])
    slopes = {move: lack or study.slope(move) for move in ("up", *moves)}
    threshold = ask("finding the threshold", study.threshold)
    tie = found_in(threshold, TieThreshold)
    progress("finding the optimal margins")
    margins: list[tuple[str, Outcome]] = [("True", unproved)]
    if isinstance(rising, Theorem):
        enclosure = [] if tie is None or tie.low == tie.high else [tie.low.text, tie.high.text]
        margins = study.margins(enclosure)
    optima = {p: ask(f"certifying p = {p}", margin_theorem, study, margins, p) for p in places}
    calibrated = threshold
    if tie is not None:
        calibrated = ask("comparing with 1/N", study.calibrated, tie.low.term)
    outcomes = {
        "non_decreasing": rising,
        "strictly_increasing": ask("checking that sigma rises", study.order, "strictly_increasing"),
        "calibrated": calibrated,
    }
    verdicts = {
        name: Verdict(x) if isinstance(x, Theorem) else Verdict(reason=x.reason, subject=name)
        for name, x in outcomes.items()
    }
    progress("cross-checking with mpmath")
    checked = cross_check(statement, study.settings, [x for _, x in margins], budget)
    certify = partial(_margin_at, statement, margins)
    vectorise = partial(_margin_function, statement, margins)
    symbols = symbols_in(sigma, where)
    verdicts = {name: replace(verdict, symbols=symbols) for name, verdict in verdicts.items()}
    return FigureOfMerit(
        verdicts,
        checked,
        statement,
        threshold,
        slopes,
        margins,
        optima,
        certify,
        vectorise,
        symbols,
    )


def _margin_at(statement: CfmStatement, margins: Margins, p: str, timeout: float | None) -> Outcome:
    study = CfmStudy(statement, start_budget(timeout))
    return margin_theorem(study, margins, largest_posterior(p, statement))


def _margin_function(statement: CfmStatement, margins: Margins) -> Callable[[Any], Any]:
    return margin_function(statement.sigma, [x.found for _, x in margins if isinstance(x, Theorem)])


def largest_posterior(value: Formula, statement: CfmStatement) -> str:
    """The value as text, if it can be the largest of the posteriors."""
    text = as_text(value)
    if "," in text:
        raise InputError(f"give only the largest posterior, as one number such as 0.6, not {text}")
    p = parse_formula(text)
    with suppress(Rejected):
        possible = all_of(is_largest(p), compare(p, ">=", statement.chance))
        if not p.names and context().truth(holds(possible)):
            return text
    low = "above 0" if statement.spec["classes"] == "any" else f"at least {show(statement.chance)}"
    raise InputError(f"the largest posterior is a number that is {low} and at most 1, not {text}")


def margin_theorem(study: CfmStudy, margins: Margins, p: str) -> Outcome:
    """A theorem that gives the optimal margins at one posterior: a general one, if there is one."""
    region = suppose(context(), study.domain, TRUE).context
    for when, outcome in margins:
        if found_in(outcome, AllMargins) or named_margin(outcome):
            with suppress(Rejected):
                if region.truth(at_posterior(parse_condition(when), p)):
                    return outcome
    return study.optimum_at(p)


def _read(sigma: Formula, where: Where, classes: object) -> CfmStatement:
    text = as_text(sigma)
    text, usual = SIGMAS.get(text.strip().lower(), (text, ()))
    words = set(re.split("[ -]", text.strip()))
    if re.fullmatch(r"[A-Za-z][A-Za-z -]+", text.strip()) and words.isdisjoint(
        ("d", *_USUAL_NAMES)
    ):
        close = "".join(f"Did you mean {x}? " for x in get_close_matches(text.lower(), SIGMAS, 1))
        raise InputError(
            f"{text.strip()} is neither a formula in the margin d nor a named sigma\n"
            f"{close}The names are {', '.join(SIGMAS)}."
        )
    source = Source(text)
    parse_formula(text)  # a misspelt function is reported before a missing name
    if "d" not in source.names:
        for name in _USUAL_NAMES:
            if name in source.names:
                fix = renamed(source, name, "d")
                raise source.error("sigma is a function of the margin d", source.find(name), fix)
        raise source.error("sigma has no margin d", source.tree, "For example: sigmoid(4*d)")
    ranges = dict.fromkeys(usual + assumptions(sigma, besides=["d"]) + conditions(where))
    statement = CfmStatement({"cfm": text, "where": list(ranges), "classes": classes})
    refuse_ambiguous_names([text], list(ranges))
    return statement


def _non_decreasing(study: CfmStudy) -> Outcome:
    """Refuse a sigma that is undefined somewhere, or that falls: neither is a figure of merit."""
    if (point := study.undefined_point()) is not None:
        values = {"d" if name == "q" else name: show(value) for name, value in point.items()}
        problem = f"sigma is undefined at {assignment(values)}"
        advice = "It must be defined for -1 <= d <= 1."
    else:
        outcome = study.order("non_decreasing")
        if (failure := found_in(outcome, Fails)) is None:
            return outcome
        values = texts_of(failure.counterexample)
        problem = f"sigma falls from d = {values.pop('left')} to d = {values.pop('right')}"
        problem += f", at {assignment(values)}" if values else ""
        advice = "A figure of merit is maximised, and must not decrease: negate a loss."
    if study.parameters:
        advice += f" Bound or fix {', '.join(study.parameters)} with --where."
    raise InputError(f"{problem}\n{advice}")
