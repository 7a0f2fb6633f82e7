"""The plain sentences that open the report on a binary loss, one label of several, or a pair."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from symloss.formulas.readability import size
from symloss.kernel.binary.properties import P
from symloss.kernel.findings import Fails, OptimumAt, Written
from symloss.kernel.terms import (
    HALF,
    NIL,
    ONE,
    TRUE,
    Term,
    all_of,
    between,
    call,
    compare,
    substitute,
    var,
)
from symloss.kernel.text.parser import parse_formula
from symloss.numeric.evaluation import decimal, evaluate, mp, tied
from symloss.render.reports.formulas import condition, expression, posteriors_between, spans
from symloss.render.reports.headline import (
    Spans,
    another_loss,
    for_the_proof,
    percent,
    qualified,
    sentence,
    some_setting,
    what_next,
)
from symloss.render.reports.report import Span
from symloss.render.text.counterexamples import valuation
from symloss.render.text.minimisers import is_one_posterior, map_back, minimiser_cases
from symloss.results.base import found_in
from symloss.results.binary import Analysis, ranges_of, terms_of

_SHOWN = tuple(map(parse_formula, ("9/10", "1/10")))  # the posteriors that a reader is told of
_SHORT = 12  # the size of a formula that fits in a sentence


class Reading(NamedTuple):
    """At the posterior ``p``, the only minimiser is ``output``, which reads as ``chance``."""

    p: float
    output: float
    chance: float


def headline(analysis: Analysis) -> Iterator[Spans]:
    author = _Author(analysis)
    if analysis.problem.task == "preference":
        yield from author.margin()
    yield from author.probability()
    yield author.ranking_and_decision()
    if (bound := analysis.loss.reading.posteriors) is not TRUE:
        yield sentence("all of this is only for ", condition(bound))
    if author.truthful_range() is not None:
        yield for_the_proof(analysis.loss)
    elif analysis.no_posterior_map:
        yield another_loss(analysis.loss)
    elif advice := what_next(
        analysis, truthful=author.truthful, has_map="posterior" in author.terms
    ):
        yield advice


def proved_ranges(analysis: Analysis) -> dict[str, Span]:
    """Where each property that a clamp spoils is proved to hold."""
    return {
        name: condition(
            between(low.term, var(analysis.loss.output if name == "convex" else "p"), high.term)
        )
        for name, (low, high) in ranges_of(analysis).items()
    }


class _Author:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.loss, self.terms = analysis, analysis.loss, terms_of(analysis)
        self.is_a_pair = analysis.problem.task == "preference"
        self.setting = some_setting(analysis)
        self.readings = _readings(analysis, self.setting)
        self.question = "proper" if self.loss.output == "q" else "sigmoid_is_posterior"
        strict = "strictly_proper" if self.loss.output == "q" else self.question
        self.ranges = proved_ranges(analysis)
        self.strict = strict
        self.truthful = strict if self._is_proved(strict) else None

    def _is_proved(self, name: str) -> bool:
        return self.analysis.properties[name].verdict == "proved"

    def _subject(self) -> str:
        problem = self.analysis.problem
        output = {"logit": "sigmoid(z)", "log-probability": "exp(output)"}.get(problem.output)
        if problem.task == "multilabel":
            return f"each label's {output or 'output'}"
        return output or "the output"

    def _under_the_setting(self, clause: Spans) -> Spans:
        if not self.setting:
            return clause
        start = "for a label with " if self.loss.per_label else "with "
        return start, *spans(valuation(self.setting)), ", ", *clause

    def margin(self) -> Iterator[Spans]:
        if self.readings:
            first, *others = ((decimal(mp.mpf(x.output), 4), percent(x.p)) for x in self.readings)
            start = "the optimal margin is {} for an item that is preferred {} of the time"
            clause = (start.format(*first), *(f", and {z} for {p}" for z, p in others))
            yield sentence(*self._under_the_setting(clause))
        elif "optimum" in self.terms and size(self.terms["optimum"]) <= _SHORT:
            yield sentence("the optimal margin is ", expression(self.terms["optimum"]))

    def probability(self) -> Iterator[Spans]:
        subject, verdict = self._subject(), self.analysis.properties[self.question]
        truth = "the true chance" if self.is_a_pair else "the true probability"
        if self.truthful:
            yield sentence(f"{subject} learns {truth}")
            return
        if scope := self.truthful_range():
            yield sentence(f"{subject} learns {truth} for ", scope, ", though not for every p")
            return
        if verdict.verdict == "proved":
            is_refuted = self.analysis.properties["strictly_proper"].verdict == "refuted"
            but = ", but not always the only one" if is_refuted else ""
            yield sentence(f"{truth} is an optimal output{but}")
            return
        noun = "the chance of a preference" if self.is_a_pair else "a probability"
        answer = qualified(
            verdict,
            self.loss,
            yes=f"{subject} is {noun}",
            no=f"{subject} is not {noun}",
            sometimes=f"{subject} is not always {noun}",
            unknown=f"whether {subject} is {noun} was not decided",
        )
        tendency = _tendency(self.readings)
        if self.analysis.no_posterior_map:
            yield sentence(f"{subject} is not {noun}, and no map makes it one", *self._levels())
        elif not self.readings:
            yield sentence(*answer)
        elif self.setting:
            shown = (self._shown(), f", which is {tendency}" if tendency else "")
            yield *sentence(*answer), " ", *sentence(*self._under_the_setting(shown))
        elif tendency:
            yield sentence(f"{subject} is {tendency}: {self._shown()}")
        elif verdict.verdict == "refuted" and all(map(_is_truthful, self.readings)):
            yield sentence(f"{self._shown()}, but {subject} is not always {noun}")
        else:
            yield sentence(*answer, f": {self._shown()}")

    def truthful_range(self) -> Span | None:
        """The posteriors that are proved to be reported as they are, though not all of them are."""
        if self.strict in self.ranges:
            return self.ranges[self.strict]
        if "posterior" not in self.terms or self.loss.parameters or self.truthful:
            return None
        formula, _ = map_back(self.analysis) or (None, None)
        ends = self.terms["low"], self.terms["high"]
        truth = var("q") if self.loss.output == "q" else call("sigmoid", var("z"))
        return posteriors_between(*ends) if formula is truth and ends != (NIL, ONE) else None

    def _levels(self) -> Spans:
        """What the output does show, if that is just the side of one posterior."""
        wide = [x for x in minimiser_cases(self.analysis) if not is_one_posterior(x.condition)]
        if len(wide) != 2 or not all(x.values and "p" in x.condition.names for x in wide):
            return ()
        return ": it shows at most whether ", condition(wide[0].condition)

    def _shown(self) -> str:
        (truth, shown), *others = (
            (f"a true {percent(x.p)}", percent(x.chance, unlike=x.p)) for x in self.readings
        )
        return f"{truth} shows as {shown}" + "".join(f", and {a} as {b}" for a, b in others)

    def ranking_and_decision(self) -> Spans:
        verdicts = self.analysis.properties
        decision = "its choice of item" if self.is_a_pair else "its 50% decision"
        if self._is_proved("rank_preserving") and self._is_proved("calibrated"):
            return sentence(f"its ranking and {decision} are right")
        ranking = qualified(
            verdicts["rank_preserving"],
            self.loss,
            yes="its ranking is right",
            no=f"its ranking can fail{self._out_of_order()}",
            sometimes="its ranking can fail",
            unknown="whether its ranking is right was not decided",
        )
        deciding = qualified(
            verdicts["calibrated"],
            self.loss,
            yes=f"{decision} is right",
            no=f"{decision} can be wrong",
            sometimes=f"{decision} can be wrong",
            unknown=f"whether {decision} is right was not decided",
        )
        if scope := self.ranges.get("rank_preserving"):
            ranking = ("its ranking is right for ", scope)
        if scope := self.ranges.get("calibrated"):
            deciding = (f"{decision} is right for ", scope)
        cut = self.terms.get("threshold", HALF)
        if cut is not HALF and not cut.names:
            deciding = (f"{decision} flips at a true {percent(float(evaluate(cut)), unlike=0.5)}",)
        elif cut is not HALF and size(cut) <= _SHORT:
            deciding = (*deciding, ": it flips at ", condition(compare(P, "==", cut)))
        return *sentence(*ranking), " ", *sentence(*deciding)

    def _out_of_order(self) -> str:
        failure = found_in(self.analysis.properties["rank_preserving"].theorem, Fails)
        values = failure.counterexample if failure else {}
        if self.loss.parameters or not values.keys() >= {"p_low", self.loss.output}:
            return ""
        low, high = (float(evaluate(values[key].term)) for key in ("p_low", "p_high"))
        if high - low < 1e-8:  # so they would look alike
            return ""
        return f": a true {percent(low, high)} can score as high as a true {percent(high, low)}"


def _readings(analysis: Analysis, setting: Mapping[str, Written]) -> list[Reading]:
    """The proved optimum at a high and at a low posterior, as far as it is known."""
    terms, output = terms_of(analysis), analysis.loss.output
    optima: dict[Term, float] = {}
    if not analysis.loss.parameters:
        for theorem in analysis.theorems:
            if isinstance(found := theorem.found, OptimumAt):
                optima[found.p.term] = float(evaluate(found.low.term))
    if analysis.properties["symmetric"].verdict == "proved":  # so the minimisers are mirrored too
        optima |= {1 - p: 1 - x if output == "q" else -x for p, x in list(optima.items())}
    ends = [terms.get("optimum") or terms.get(key) for key in ("least", "greatest")]
    if setting.keys() >= set(analysis.loss.parameters):
        values = {name: value.term for name, value in setting.items()}
        for p in _SHOWN:
            posed = all_of(analysis.loss.reading.domain, analysis.loss.reading.posteriors)
            if not evaluate(substitute(posed, {**values, "p": p})):
                continue  # the formulas say nothing there
            numbers = [evaluate(substitute(end, {**values, "p": p})) for end in ends if end]
            if numbers and (numbers[0] == numbers[-1] or _are_tied(*numbers)):
                optima[p] = float(numbers[0])
    readings = []
    for wanted in _SHOWN:
        same_side = [p for p in optima if (evaluate(p) - 0.5) * (evaluate(wanted) - 0.5) > 0]
        if same_side:
            p = min(same_side, key=lambda p: abs(evaluate(p - wanted)))
            chance = optima[p] if output == "q" else float(mp.sigmoid(optima[p]))
            readings.append(Reading(float(evaluate(p)), optima[p], chance))
    return readings


def _are_tied(low: float, high: float) -> bool:
    return not (mp.isinf(low) or mp.isinf(high)) and tied(low, high)


def _is_truthful(reading: Reading) -> bool:
    return abs(reading.chance - reading.p) < 1e-14


def _tendency(readings: Sequence[Reading]) -> str | None:
    """What the readings have in common. It says nothing of other posteriors."""
    if not readings or any(map(_is_truthful, readings)):
        return None
    if len(readings) == 2 and all(x.chance > x.p for x in readings):
        return "too high"
    if len(readings) == 2 and all(x.chance < x.p for x in readings):
        return "too low"
    stretches = [(x.chance - 0.5) / (x.p - 0.5) for x in readings]
    if all(stretch > 1 for stretch in stretches):
        return "over-confident"
    return "under-confident" if all(0 <= stretch < 1 for stretch in stretches) else None
