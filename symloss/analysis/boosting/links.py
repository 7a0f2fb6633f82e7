"""The loss that a boosting objective is held to, and the link from the raw score to its output."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from symloss.analysis.boosting.claims import Checker, Y, Z, mapped
from symloss.analysis.compare.matching import real_settings
from symloss.formulas.derivatives import differentiate, without_zeros
from symloss.formulas.printing import show
from symloss.kernel.errors import InputError
from symloss.kernel.terms import NIL, ONE, TRUE, Term, between, call, substitute, subterms
from symloss.kernel.text.parser import Parser
from symloss.kernel.text.source import Source
from symloss.losses.labels import REAL_LABEL
from symloss.losses.loss import Loss
from symloss.numeric.evaluation import compiled, mp
from symloss.results.boosting import ByLabel, Objective
from symloss.results.verdict import Verdict

LINKS = {"sigmoid": call("sigmoid", Z), "exp": call("exp", Z), "identity": Z}
_SCORES = (-2.3, -0.9, -0.2, 0.15, 0.4, 0.85, 1.3, 2.9)
_SIGN = "g is minus the loss's gradient: boosting subtracts g itself, so do not flip the sign"
_CHAIN = {
    "sigmoid": "g is the derivative in q = sigmoid(z): multiply it by q*(1 - q)",
    "exp": "g is the derivative in the prediction exp(z): multiply it by exp(z)",
}
_RAW = (
    "g is the derivative in q, evaluated on the raw score: put q = sigmoid(z), and "
    "multiply by q*(1 - q)"
)


@dataclass(frozen=True)
class Target:
    """A loss for each label, or with ``slopes`` its derivative, as terms in the name ``output``.

    ``open_link`` means that nothing settled the link, and that g fits none.
    """

    terms: ByLabel
    output: str
    slopes: bool
    link: str = "identity"
    open_link: bool = False

    @classmethod
    def of(cls, loss: Loss) -> Target:
        reading = loss.reading
        terms = {1: [without_zeros(reading.one)], 0: [without_zeros(reading.zero)]}
        return cls(terms, reading.output, reading.slopes)

    def with_real_labels(self, loss: Loss) -> Target:
        """With y free. Raises ``InputError`` for code that was not read so."""
        text, known = loss.formula, dict(loss.reading.fixed)
        if loss.is_lifted:
            evidence = loss.evidence
            if evidence.any_label is None or f"{REAL_LABEL}>0" in evidence.label_range:
                raise InputError("the code of the loss cannot be read")
            text, known[REAL_LABEL] = evidence.any_label, Y
        term = Parser(Source(text), known).read_formula()
        return replace(self, terms={0: [term]}, slopes=self.slopes and not loss.is_lifted)

    def in_score(self) -> dict[int, list[Term]]:
        return mapped(self.terms, lambda term: substitute(term, {self.output: LINKS[self.link]}))

    def gradient(self) -> dict[int, list[Term]]:
        """The gradient in the raw score, which the kernel has yet to confirm."""
        if self.slopes:
            rate = differentiate(LINKS[self.link], "z")
            return mapped(self.in_score(), lambda slope: slope * rate)
        return mapped(self.in_score(), lambda value: differentiate(value, "z"))


def sampled(
    term: Term, objective: Objective, scores: Sequence[float], label: float = 0.0
) -> np.ndarray[tuple[int], np.dtype[np.float64]]:
    """The term at these raw scores and at one setting of the parameters. NaN is undefined."""
    names = sorted({*objective.parameters, *term.names} - {"y", "z"})
    setting = next(iter(real_settings(names, objective.domain, 1)), dict.fromkeys(names, mp.one))
    function, values = compiled(term), []
    for score in scores:
        try:
            values.append(float(function({**setting, "y": mp.mpf(label), "z": mp.mpf(score)})))
        except ArithmeticError:
            values.append(np.nan)
    return np.array(values)


def needs_probability(target: Target, objective: Objective) -> bool:
    """Whether the loss is undefined for a prediction above 1, as a log loss is."""
    plain = replace(target, link="identity").in_score()
    values = (sampled(term, objective, [0.5, 2.5]) for (term,) in plain.values())
    return any(np.isfinite(inside) and np.isnan(above) for inside, above in values)


def _fits(target: Target, objective: Objective) -> bool:
    """Whether g seems to be a multiple of the loss's gradient, under the target's link."""
    # A key of the gradient's rows, with the value of y if that is free.
    cases = [(1, 1.0), (0, 0.0)]
    if objective.is_real:
        cases = [(0, label) for label in objective.ranges.some_labels((0.625, 2.5))]
    scores = objective.ranges.some_scores(_SCORES)
    g, right = (
        np.concatenate([sampled(terms[key][0], objective, scores, y) for key, y in cases])
        for terms in (objective.gradient, target.gradient())
    )
    defined = np.isfinite(g) & np.isfinite(right)
    g, right = g[defined], right[defined]
    return bool(g.any() and right.any() and np.allclose(g, right * (g @ right) / (right @ right)))


def with_fitting_link(target: Target, objective: Objective) -> Target:
    """The link under which the objective's g is the loss's gradient, or else the likeliest.

    Samples only choose the link. Under the others they show a difference, so that the choice
    hides no pass.
    """
    for link in LINKS:
        if _fits(replace(target, link=link), objective):
            return replace(target, link=link)
    used = {part.op for (g,) in objective.gradient.values() for part in subterms(g)}
    likeliest = next((link for link in ("sigmoid", "exp") if link in used), "identity")
    return replace(target, link=likeliest, open_link=True)


def against_loss(checker: Checker, target: Target) -> tuple[Verdict, ByLabel, str | None]:
    """Whether g is the loss's gradient in the raw score; that gradient; and what went wrong."""
    g, right = checker.objective.gradient, target.gradient()
    if not target.slopes:
        for y, (value,) in target.in_score().items():
            slope = checker.slope(value, "z")
            if slope is None:
                return checker.unchecked(), right, None
            right[y] = [slope]
    verdict = checker.relates(g, "==", right)
    if verdict.verdict != "refuted":
        return verdict, right, None
    return verdict, right, _mistake(checker, target, right)


def _mistake(checker: Checker, target: Target, right: ByLabel) -> str | None:
    g, link = checker.objective.gradient, target.link
    # A loss of the raw score may hold the link itself, as the logistic loss does.
    inner = {part.op for (term,) in right.values() for part in subterms(term)}
    if link == "identity" and checker.objective.task == "binary" and "sigmoid" in inner:
        link = "sigmoid"
    suspects = [(_SIGN, mapped(right, lambda slope: -slope), TRUE)]
    if link in _CHAIN:
        in_output = mapped(right, lambda slope: slope / differentiate(LINKS[link], "z"))
        suspects.append((_CHAIN[link], in_output, TRUE))
    if link == "sigmoid" and not target.open_link:
        if target.link == "sigmoid":
            raw = replace(target, link="identity").gradient()
        else:
            raw = mapped(in_output, lambda slope: substitute(slope, {"z": call("logit", Z)}))
        suspects.append((_RAW, raw, between(NIL, Z, ONE)))
    for mistake, wrong, within in suspects:
        if checker.relates(g, "==", wrong, within).verdict == "proved":
            return mistake
    if (factor := checker.factor(g, right)) is not None:
        return f"g is ({show(factor)}) times its gradient"
    if target.open_link:
        return f"g fits no link; this is with {target.link}, and --link chooses another"
    return None
