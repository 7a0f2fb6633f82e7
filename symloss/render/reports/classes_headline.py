"""The plain sentences that open the report on a loss of N classes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from symloss.kernel.findings import Fails, OptimumAt, PosteriorMap, Written
from symloss.numeric.evaluation import evaluate, mp
from symloss.render.reports.formulas import spans
from symloss.render.reports.headline import (
    Spans,
    another_loss,
    for_the_proof,
    free_names,
    percent,
    qualified,
    sentence,
    what_next,
)
from symloss.render.reports.report import Expression
from symloss.render.text.vectors import within
from symloss.results.base import found_in
from symloss.results.classes import ClassAnalysis

_MOST_RUNS = 5  # of equal entries, in a vector that is spelt out


def proved_ranges(record: Mapping[str, Any]) -> dict[str, Spans]:
    """Where each property that does not always hold is proved to."""
    ranges = {}
    if scope := within(record, "posteriors"):
        ranges["proper"] = spans(scope)
    if record["bayes_above"] is not None:
        ranges["calibrated"] = (
            "if the largest posterior exceeds ",
            Expression(record["bayes_above"]),
        )
    return ranges


def headline(result: ClassAnalysis, record: Mapping[str, Any]) -> Iterator[Spans]:
    verdicts, ranges = result.properties, proved_ranges(record)
    strict = "sigmoid_is_posterior" if "sigmoid_is_posterior" in verdicts else "strictly_proper"
    truthful = strict if strict in verdicts and verdicts[strict].verdict == "proved" else None
    if truthful:
        yield sentence(f"{_subject(result)} learns the true probabilities")
    elif "proper" in ranges:
        yield sentence(f"{_subject(result)} learns the true probabilities ", *ranges["proper"])
    elif words := _probabilities(result):
        yield words
    if "calibrated" in ranges:
        yield *_decision(result), " ", *sentence("it is right ", *ranges["calibrated"])
    else:
        yield _decision(result)
    if "proper" in ranges and not truthful:
        yield for_the_proof(result.loss)
        return
    has_map = any(isinstance(theorem.found, PosteriorMap) for theorem in result.theorems)
    if has_map and not truthful and _is_beyond_the_map(result, record):
        yield sentence("the map below fails where an output is 0, as one is there")
        yield another_loss(result.loss)
    elif advice := what_next(result, truthful=truthful, has_map=has_map):
        yield advice


def _is_beyond_the_map(result: ClassAnalysis, record: Mapping[str, Any]) -> bool:
    """Whether the optimum that is shown has an output of 0, of which the map says nothing."""
    if record["posterior_range"] or (result.loss.output == "z" and result.loss.independent):
        return False
    optima = (x.found for x in result.theorems if isinstance(x.found, OptimumAt))
    shown = next(optima, None)
    return shown is not None and 0 in _numbers(shown.low)


def _subject(result: ClassAnalysis) -> str:
    if result.loss.output == "z":
        return "softmax(z)" if not result.loss.independent else "sigmoid(z)"
    return "exp(output)" if result.problem.output == "log-probability" else "the output"


def _probabilities(result: ClassAnalysis) -> Spans | None:
    verdicts, subject = result.properties, _subject(result)
    verdict = verdicts["sigmoid_is_posterior" if "sigmoid_is_posterior" in verdicts else "proper"]
    if verdict.verdict == "not_applicable":
        return None
    if verdict.verdict == "proved":
        is_refuted = verdicts["strictly_proper"].verdict == "refuted"
        but = ", but not always the only one" if is_refuted else ""
        return sentence(f"the true probabilities are an optimal output{but}")
    answer = qualified(
        verdict,
        result.loss,
        yes=f"{subject} gives the true probabilities",
        no=f"{subject} does not give the true probabilities",
        sometimes=f"{subject} does not always give the true probabilities",
        unknown=f"whether {subject} gives the true probabilities was not decided",
    )
    shown, tendency = _shown(result)
    if tendency:
        return sentence(f"{subject} is {tendency} in the likeliest class: {shown}")
    return sentence(*answer, f": {shown}") if shown else sentence(*answer)


def _shown(result: ClassAnalysis) -> tuple[str | None, str | None]:
    """What the first posterior with a certified optimum is shown as, and which way that errs."""
    for theorem in result.theorems:
        if not isinstance(found := theorem.found, OptimumAt):
            continue
        truth, shown = _numbers(found.p), _numbers(found.low)
        if result.loss.output == "z" and result.loss.independent:
            shown = [float(mp.sigmoid(z)) for z in shown]
        runs = [(pair, len(list(run))) for pair, run in groupby(zip(truth, shown, strict=True))]
        top = truth.index(max(truth))
        if len(runs) > _MOST_RUNS:
            p, q = truth[top], shown[top]
            text = f"a likeliest class at a true {percent(p)} can show as {percent(q, p)}"
        else:
            before = _vector([(percent(p), count) for (p, _), count in runs])
            after = _vector([(percent(q, p), count) for (p, q), count in runs])
            text = f"a true {before} shows as {after}"
        if abs(shown[top] - truth[top]) < 1e-14:
            return text, None
        return text, "over-confident" if shown[top] > truth[top] else "under-confident"
    return None, None


def _numbers(vector: Written) -> list[float]:
    values = {entry: float(evaluate(entry.term)) for entry in set(vector.entries)}
    return [values[entry] for entry in vector.entries]


def _vector(runs: Sequence[tuple[str, int]]) -> str:
    parts = (f"{text} ({n} times)" if n > 3 else ", ".join([text] * n) for text, n in runs)
    return f"({', '.join(parts)})"


def _decision(result: ClassAnalysis) -> Spans:
    verdict, where = result.properties["calibrated"], ""
    failure = found_in(verdict.theorem, Fails)
    if failure and not free_names(result.loss):
        runs = [(p, len(list(run))) for p, run in groupby(_numbers(failure.counterexample["p"]))]
        if len(runs) <= _MOST_RUNS:
            where = f", as at a true {_vector([(percent(p), count) for p, count in runs])}"
    return sentence(
        *qualified(
            verdict,
            result.loss,
            yes="its top class is a likeliest one",
            no=f"its top class can be wrong{where}",
            sometimes="its top class can be wrong",
            unknown="whether its top class is a likeliest one was not decided",
        )
    )
