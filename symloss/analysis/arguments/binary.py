"""Short proofs of what has been found about a binary loss.

Most follow from one of three facts: the slope factors as W*(eta - p), with W positive and eta
increasing; the risk is convex, and its slope at the centre has a known sign; or the sign of the
slope is known on each piece.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from symloss.analysis.arguments.crossing import CrossingWriter
from symloss.analysis.arguments.link import SHORT
from symloss.analysis.arguments.minimisers import show_fault, show_minimisers
from symloss.analysis.arguments.necessity import show_forced, values_in
from symloss.analysis.arguments.partials import LABELS, Partials, loss_at
from symloss.analysis.arguments.pieces import derivatives, show_convex
from symloss.analysis.arguments.scope import Draft, NoArgument, Way
from symloss.analysis.arguments.signs import with_value
from symloss.analysis.arguments.witnesses import show_concave_somewhere, show_values, zeros_of
from symloss.formulas.derivatives import has_kinks
from symloss.formulas.readability import size
from symloss.formulas.simplify import neat
from symloss.kernel.binary.properties import TRUTHFUL, P
from symloss.kernel.findings import Fails
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import (
    ANY,
    FALSE,
    HALF,
    NEG,
    NIL,
    NONNEG,
    ONE,
    POS,
    TRUE,
    ZERO,
    Term,
    compare,
    substitute,
    var,
)
from symloss.render.text.latex import applied
from symloss.render.text.prose import Text, in_words, joined, say
from symloss.results.base import found_in
from symloss.results.binary import Analysis
from symloss.results.verdict import Verdict, condition_of


def argue(analysis: Analysis, terms: Mapping[str, Term], draft: Draft) -> None:
    _Writer(analysis, terms, draft).write()


class _Writer(CrossingWriter):
    """Writes the results in an order in which each can use those before it."""

    def write(self) -> None:
        for order, key in enumerate(("risk", "slope", "hessian")):
            self.draft.write(key, partial(self._displayed, key, order))
        for name in ("symmetric", "convex", "noise_tolerant"):
            self._property(name)
        self.draft.write("factors", self._factors)
        if not self.draft.write("limits", self._limits):
            self.ends = None
        if "posterior" in self.terms:
            self.draft.write("posterior", self._posterior, self._posterior_by_substitution)
        if self.cases:
            self.draft.write(
                "optimum", self._optimum, partial(show_minimisers, self.loss, self.cases)
            )
        self.draft.write("crossing", self._crossing_of_link, self._crossing_of_convex)
        if "threshold" in self.terms:
            self.draft.write("threshold", partial(self._crosses_at, self.terms["threshold"]))
        for name in (*TRUTHFUL, "hessian_positive", "rank_preserving", "calibrated"):
            self._property(name)
        if "minimal_risk" in self.terms:
            self.draft.write("minimal_risk", self._minimal_risk)
        if "weight" in self.terms:
            self.draft.write("weight", self._weight)

    def _property(self, name: str) -> None:
        verdict = self.analysis.properties.get(name, Verdict())
        if verdict.verdict == "proved":
            self.draft.write(name, *self._proofs(name, self.loss))
        if (failure := found_in(verdict.theorem, Fails)) is None:
            return
        point = {key: value.term for key, value in failure.counterexample.items()}
        setting = {key: point[key] for key in self.analysis.loss.parameters}
        if (written := condition_of(verdict)) is not None:
            region = written.condition
            if region is FALSE and self.draft.write(name, *self._faults(name, self.loss, point)):
                return
            if region is not FALSE:
                if self.draft.write(name, partial(self._exactly, name, region)):
                    return
                self.draft.write(f"{name} if", partial(self._within, name, region))
        at_setting = self.loss.at(setting)
        values: Way = partial(show_values, at_setting, name, point)
        # A slope is quicker to check than a chord, or than two risks with logarithms in them.
        ways: list[Way] = [*self._faults(name, at_setting, point), values]
        is_by_slope = name in ("convex", "sigmoid_is_posterior")
        self.draft.write(f"{name} example", *(ways if is_by_slope else [values, *ways[:-1]]))

    def _displayed(self, key: str, order: int) -> Text:
        """Check the risk, or a derivative of it, as the derivation sets it out."""
        loss = self.loss
        if key not in self.terms:
            raise NoArgument
        if order == 0:
            loss.inside.equal(self.terms[key], P * loss.given[ONE] + (1 - P) * loss.given[NIL])
            return Text()
        pieces = loss.risk_slopes()
        for piece in pieces if order == 1 else derivatives(self.scope, pieces, self.x):
            self.scope.given(piece.span(self.x)).equal(self.terms[key], piece.formula)
        return Text()

    def _proofs(self, name: str, loss: Partials) -> list[Way]:
        if name in TRUTHFUL:
            return [partial(self._truthful, loss), partial(self._truthful_optimum, loss)]
        if name == "calibrated":
            return [partial(self._calibrated, loss), partial(self._calibrated_cases, loss)]
        if name in ("hessian_positive", "rank_preserving"):
            return [partial(self._regular, name, loss), partial(self._regular_optimum, name, loss)]
        ways = {
            "symmetric": self._symmetric,
            "convex": self._convex,
            "noise_tolerant": self._tolerant,
        }
        return [partial(ways[name], loss)]

    def _faults(self, name: str, loss: Partials, point: Mapping[str, Term]) -> list[Way]:
        """Ways to show that it fails for all the parameters that are left."""
        if name == "convex":
            return [partial(show_concave_somewhere, loss)]
        ways: list[Way] = [partial(self._forced, name, loss, FALSE)]
        if name in ("calibrated", "hessian_positive", "rank_preserving"):
            hints = [value for key, value in point.items() if key in ("p", "p_low", "p_high")]
            ways += [partial(self._fault_in_cases, name, loss, hints)]
        if name in TRUTHFUL:
            ways += [partial(self._untruthful_range, loss)]
        if name in ("hessian_positive", "rank_preserving"):
            ways += [partial(self._stuck_at_an_end, loss)]
        return ways

    def _within(self, name: str, region: Term) -> Text:
        def in_case(condition: Term) -> Text:
            try:
                loss = self.loss.at(values_in(condition))
            except NoArgument:
                loss = self.loss.supposing(condition)
            why = self.draft.first(self._proofs(name, loss))
            return say("Let {}. {}", in_words(condition), why)

        return joined(map(in_case, region.args if region.op == "or" else [region]))

    def _exactly(self, name: str, region: Term) -> Text:
        ways = partial(self._forced, name, self.loss, region), partial(self._outside, name, region)
        only_if = self.draft.first(ways)
        return say("{} Now the converse. {}", only_if, self._within(name, region))

    def _outside(self, name: str, region: Term) -> Text:
        """It fails in each way of leaving a region that is cut out by comparisons."""
        sentences = []
        for bound in conjuncts(region):
            if bound.op != "compare":
                raise NoArgument
            left, right = bound.args
            for sign in (s for s in (NEG, ZERO, POS) if not s & bound.data):
                if self.scope.shows(left, ANY & ~sign, right):
                    continue
                case = compare(left, sign, right)
                loss = self.loss.at(values_in(case)) if sign == ZERO else self.loss.supposing(case)
                why = self.draft.first(self._faults(name, loss, {}))
                sentences.append(say("Let {}. {} So it fails in this case.", case, why))
        return joined(sentences)

    def _forced(self, name: str, loss: Partials, region: Term) -> Text:
        if name != "calibrated":
            why, zeros = zeros_of(loss, name)
            return joined([why, show_forced(loss.scope.without("p"), zeros, region)])
        if self.crossing is None or loss.reading.posteriors is not TRUE:
            raise NoArgument
        self._needs("crossing")
        crossing = loss.scope.tidy(substitute(self.crossing, loss.values))
        shown = self.crossing_name if self.crossing_name is not self.crossing else crossing
        why = say(
            "Unless {}, a posterior between the two gets the wrong decision.", (shown, "=", HALF)
        )
        zero = (Text(), shown - HALF, crossing - HALF)
        return joined([why, show_forced(loss.scope.without("p"), [zero], region)])

    def _symmetric(self, loss: Partials) -> Text:
        primes, mirror = int(loss.reading.slopes), loss.mirror(self.x)
        sign = -1 if primes else 1
        sides = sign * substitute(loss.given[NIL], {loss.name: mirror}), loss.given[ONE]
        left, right = (neat(side, loss.inside.region) for side in sides)
        if left is not right:
            left, right = (self._smooth(loss, side) for side in sides)
        for side, form in zip(sides, (left, right), strict=True):
            loss.inside.equal(side, form)
        loss.inside.equal(left, right)
        names = sign * loss_at(mirror, NIL, primes), loss_at(self.x, ONE, primes)
        return say("Substitution gives {}.", with_value(names[0], left, right, names[1]))

    def _smooth(self, loss: Partials, term: Term) -> Term:
        form = neat(term, loss.inside.region, cancel=True)
        if has_kinks(form) and size(form) > SHORT:
            raise NoArgument
        return form

    def _tolerant(self, loss: Partials) -> Text:
        total = neat(loss.given[ONE]) + neat(loss.given[NIL])
        constant = loss.scope.value(total, loss.name, loss.centre)
        if loss.reading.slopes or (has_kinks(total) and size(total) > SHORT):
            raise NoArgument
        loss.inside.equal(loss.given[ONE] + loss.given[NIL], constant)
        name = loss_at(self.x, ONE) + loss_at(self.x, NIL)
        return say("We have {}.", (name, "=", total, "=", constant))

    def _convex(self, loss: Partials) -> Text:
        labels = LABELS[:1] if self._is_argued("symmetric") else LABELS

        def with_sign(sign: int) -> Text:
            return joined(
                show_convex(
                    loss.scope,
                    loss.slopes(label),
                    self.x,
                    (loss_at(self.x, label, 1), loss_at(self.x, label, 2)),
                    sign,
                )
                for label in labels
            )

        def strictly() -> Text:
            text = with_sign(POS)
            self.is_strictly_convex = loss is self.loss
            return text

        ways: list[Way] = [strictly, partial(with_sign, NONNEG)]
        text = self.draft.first(ways)
        if labels == LABELS:
            return text
        self._needs("symmetric")
        return say("{} By the symmetry, the same holds for the other label.", text)

    def _fault_in_cases(self, name: str, loss: Partials, hints: list[Term]) -> Text:
        self.draft.use("optimum")
        return show_fault(loss, self.cases, name, hints)

    def _minimal_risk(self) -> Text:
        best, loss = self._only_optimum(self.loss), self.loss
        one, zero = (loss.value(best, label) for label in LABELS)
        self.scope.equal(P * one + (1 - P) * zero, self.terms["minimal_risk"])
        values = ((loss_at(self.best, y), "=", x) for y, x in zip(LABELS, (one, zero), strict=True))
        return say("At the minimiser {} and {}. Weight these by {} and {}.", *values, P, 1 - P)

    def _weight(self) -> Text:
        if "minimal_risk" not in self.terms:
            raise NoArgument
        self.draft.use("minimal_risk")
        slope = self.scope.derivative(self.terms["minimal_risk"], "p")
        self.scope.require_derivative(slope, "p", -self.terms["weight"])
        return say("Differentiate {} once more.", (applied("H", var("p"), primes=1), "=", slope))
