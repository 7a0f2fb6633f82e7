"""Short proofs of what has been found about a binary loss.

Most follow from one of three facts: the slope factors as W*(eta - p), with W positive and eta
increasing; the risk is convex, and its slope at the centre has a known sign; or the sign of the
slope is known on each piece.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from symloss.analysis.arguments.minimisers import show_fault, show_minimisers, show_sides
from symloss.analysis.arguments.necessity import show_forced, values_in
from symloss.analysis.arguments.partials import LABELS, Partials, loss_at
from symloss.analysis.arguments.pieces import Piece, derivatives, show_convex
from symloss.analysis.arguments.scope import Draft, NoArgument, Scope, Way
from symloss.analysis.arguments.signs import show_sign, with_value
from symloss.analysis.arguments.witnesses import show_concave_somewhere, show_values, zeros_of
from symloss.formulas.derivatives import has_kinks
from symloss.formulas.forms import Forms
from symloss.formulas.readability import size
from symloss.formulas.simplify import neat
from symloss.kernel.binary.properties import TRUTHFUL, P, is_posterior
from symloss.kernel.findings import Fails
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import (
    ANY,
    FALSE,
    HALF,
    NEG,
    NIL,
    NONNEG,
    NONPOS,
    ONE,
    POS,
    TRUE,
    ZERO,
    Term,
    all_of,
    between,
    compare,
    substitute,
    subterms,
    var,
)
from symloss.render.text.latex import applied, starred
from symloss.render.text.minimisers import minimiser_cases
from symloss.render.text.prose import Chain, Display, Text, in_words, joined, say, series
from symloss.render.text.statement import risk_of
from symloss.results.base import found_in
from symloss.results.binary import Analysis
from symloss.results.verdict import Verdict, condition_of

_SHORT = 45  # size of a formula that a reader would substitute into
_BRIEF = 24  # size of one that is written out, where a name would do


class Factors(NamedTuple):
    """The slope is ``weight*(link - p)``. The link, which is called ``letter``, increases."""

    weight: str
    letter: str
    link: Term


def argue(analysis: Analysis, terms: Mapping[str, Term], draft: Draft) -> None:
    _Writer(analysis, terms, draft).write()


class _Writer:
    def __init__(self, analysis: Analysis, terms: Mapping[str, Term], draft: Draft) -> None:
        reading = analysis.loss.reading
        self.analysis, self.terms, self.draft = analysis, terms, draft
        self.scope = Scope(draft, reading.domain, is_posterior(P), reading.posteriors)
        self.loss = Partials(reading, self.scope, {})
        self.x, self.best = self.loss.x, starred(reading.output)
        self.cases = minimiser_cases(analysis) if analysis.minimisers else []
        # What the steps so far have shown.
        self.is_strictly_convex = False
        self.factors: Factors | None = None
        self.ends: tuple[Term, Term] | None = None  # the link's limits
        self.crossing: Term | None = None  # the posterior at which the minimisers pass the centre
        self.crossing_name = HALF  # how that is referred to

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

    def _needs(self, key: str) -> None:
        if key not in self.draft.arguments:
            raise NoArgument
        self.draft.use(key)

    def _is_argued(self, name: str) -> bool:
        verdict = self.analysis.properties.get(name, Verdict())
        return verdict.verdict == "proved" and name in self.draft.arguments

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
        if has_kinks(form) and size(form) > _SHORT:
            raise NoArgument
        return form

    def _tolerant(self, loss: Partials) -> Text:
        total = neat(loss.given[ONE]) + neat(loss.given[NIL])
        constant = loss.scope.value(total, loss.name, loss.centre)
        if loss.reading.slopes or (has_kinks(total) and size(total) > _SHORT):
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

    def _factors(self) -> Text:
        loss, inside, x = self.loss, self.loss.inside, self.x
        one, zero = map(loss.smooth_slope, LABELS)
        weight = inside.tidy(zero - one)
        guesses = [self.terms["posterior"]] if "posterior" in self.terms else []
        guesses += Forms(loss.reading).rewritings("posterior", [zero / weight])[:1]
        link = next((g for g in guesses if inside.shows(g, ZERO, zero / (zero - one))), None)
        if link is None:
            raise NoArgument
        factors = Factors(self.draft.new_name("W", "V"), self.draft.new_name("eta", "rho"), link)
        w, eta = applied(factors.weight, x), applied(factors.letter, x)
        rise, (down, up) = applied(factors.letter, x, primes=1), (loss_at(x, y, 1) for y in LABELS)

        def directly(depth: int) -> Text:
            slope = inside.derivative(link, loss.name)
            whys = (
                show_sign(inside, weight, POS, w, depth),
                show_sign(inside, slope, POS, rise, depth),
            )
            return joined(whys)

        def by_convexity() -> Text:
            if not self.is_strictly_convex:
                raise NoArgument
            self._needs("convex")
            whys = show_sign(inside, one, NEG, down), show_sign(inside, zero, POS, up)
            above = up * loss_at(x, ONE, 2) - down * loss_at(x, NIL, 2)
            text = "{} So {}, and as both second derivatives are positive, {}."
            return say(
                text, joined(whys), (w, ">", NIL), Display((rise, "=", above / w**2, ">", NIL))
            )

        ways: list[Way] = [partial(directly, 0), by_convexity, partial(directly, 2)]
        why = self.draft.first(ways)
        self.factors = factors
        named: Chain = (eta, "=", up / w, *(("=", link) if size(link) < _BRIEF else ()))
        return say(
            "The slope is {}, with {} and {}. {} So the risk falls where {} and rises where {}. "
            "It has exactly one minimiser: the solution of {} if there is one, and otherwise an "
            "end of the range.",
            *((risk_of(x, 1), "=", w * (eta - P)), (w, "=", up - down), named, why),
            *((eta, relation, P) for relation in "<>="),
        )

    def _link(self, at: Term) -> tuple[Term, Term]:
        """The link's name and formula at an output."""
        if self.factors is None:
            raise NoArgument
        self._needs("factors")
        return applied(self.factors.letter, at), substitute(self.factors.link, {self.loss.name: at})

    def _limits(self) -> Text:
        loss, (name, link) = self.loss, self._link(self.x)

        def directly(end: Term, side: int) -> tuple[Term, Text]:
            return loss.inside.limit(link, loss.name, end, side), Text()

        def by_slopes(end: Term, side: int) -> tuple[Term, Text]:
            """One label's slope is infinite there. By convexity, the other's shrinks towards it."""
            steep, other = LABELS if side == 1 else LABELS[::-1]
            limit = loss.inside.limit(loss.smooth_slope(steep), loss.name, end, side)
            if limit.op != "oo" or "convex" not in self.draft.arguments["factors"].uses:
                raise NoArgument
            text = "Towards {}, {} tends to {}, while {} keeps its sign and by convexity shrinks."
            slopes = loss_at(self.x, steep, 1), limit, loss_at(self.x, other, 1)
            return other, say(text, (self.x, "=", end), *slopes)

        (low, first), (high, second) = (
            self.draft.first(partial(way, end, side) for way in (by_slopes, directly))
            for end, side in ((loss.low, 1), (loss.high, -1))
        )
        self.ends = low, high
        text = "As {} goes from {} to {}, {} increases continuously from {} to {}."
        whole = say(text, self.x, loss.low, loss.high, name, low, high)
        if self._is_onto():
            solves = (self._link(self.best)[0], "=", P)
            whole = say("{} So the minimiser is interior, with {}.", whole, solves)
        return joined(filter(None, [first, second, whole]))

    def _is_onto(self) -> bool:
        """Whether the link's limits plainly have every posterior between them."""
        if self.ends is None or any(end.names for end in self.ends):
            return False
        return self.scope.shows(self.ends[0], NONPOS, NIL) and self.scope.shows(
            self.ends[1], NONNEG, ONE
        )

    def _covers(self, loss: Partials, low: Term, high: Term) -> Text:
        """The link takes every value between these."""
        if self.ends is None:
            raise NoArgument
        self._needs("limits")
        if self._is_onto():
            return say("We have {}.", (self._link(self.best)[0], "=", P))
        first, last = (substitute(end, loss.values) for end in self.ends)
        if not (loss.scope.shows(first, NONPOS, low) and loss.scope.shows(last, NONNEG, high)):
            raise NoArgument
        whys = [
            show_sign(loss.scope, loss.scope.tidy(end - bound), sign, end - bound, 1)
            for end, bound, sign in ((first, low, NONPOS), (last, high, NONNEG))
            if end.names and not loss.scope.shows(end, ZERO, bound)
        ]
        solves = (self._link(self.best)[0], "=", P)
        return joined(
            [
                *whys,
                say(
                    "By that range, for {} the minimiser is interior, with {}.",
                    between(low, P, high),
                    solves,
                ),
            ]
        )

    def _posterior(self) -> Text:
        self.loss.inside.equal(self._link(self.x)[1], self.terms["posterior"])
        why = self._covers(self.loss, self.terms["low"], self.terms["high"])
        return say("{} The map in the statement is this function.", why)

    def _posterior_by_substitution(self) -> Text:
        """The map undoes the formula of the only minimiser."""
        among = self.scope.given(between(self.terms["low"], P, self.terms["high"]))
        best = among.tidy(self._only_optimum(self.loss))
        among.equal(substitute(self.terms["posterior"], {self.loss.name: best}), P)
        return say(
            "Put the solution above, {}, into this map, which gives {}.", (self.x, "=", best), P
        )

    def _optimum(self) -> Text:
        best, loss = self.terms.get("optimum"), self.loss
        if best is None or has_kinks(best, outputs="p"):
            raise NoArgument
        is_a_root = any(x.op == "sqrt" and x.args[0].op == "add" for x in subterms(best))
        if is_a_root or size(best) > _SHORT:  # a reader could not check it by substitution
            raise NoArgument
        _, value = self._link(best)
        self.scope.equal(value, P)
        if (inside := between(loss.low, best, loss.high)) is not TRUE:
            self.scope.require(inside)
        text = "The equation {} is solved by {}, which is in the range."
        return say(text, (self._link(self.x)[0], "=", P), (self.x, "=", best))

    def _truthful(self, loss: Partials) -> Text:
        name, link = self._link(self.x)
        link, truth = substitute(link, loss.values), self._truth()
        loss.scope.equal(substitute(link, {loss.name: truth}), P)
        formula = (name, "=", loss.inside.tidy(link))
        return say(
            "Here {}, so the solution of {} is {}.", formula, (name, "=", P), (self.x, "=", truth)
        )

    def _truth(self) -> Term:
        return P if self.loss.is_probability else Term("logit", (P,))

    def _only_optimum(self, loss: Partials) -> Term:
        if "optimum" not in self.terms or has_kinks(self.terms["optimum"], outputs="p"):
            raise NoArgument
        self.draft.use("optimum")
        return loss.scope.tidy(substitute(self.terms["optimum"], loss.values))

    def _truthful_optimum(self, loss: Partials) -> Text:
        best = self._only_optimum(loss)
        loss.scope.equal(best, self._truth())
        return say("By the solution above, {}.", with_value(self.best, best, self._truth()))

    def _regular(self, name: str, loss: Partials) -> Text:
        interior = self._covers(loss, NIL, ONE)
        assert self.factors is not None  # or nothing would be covered
        if name == "rank_preserving":
            return say("{} The inverse of an increasing function increases.", interior)
        w, rise = (
            applied(self.factors.weight, self.best),
            applied(self.factors.letter, self.best, primes=1),
        )
        curved = (risk_of(self.best, 2), "=", w * rise, ">", NIL)
        return say("{} So by the product rule, {}.", interior, curved)

    def _regular_optimum(self, name: str, loss: Partials) -> Text:
        best, scope = self._only_optimum(loss), loss.scope
        if name == "rank_preserving":
            slope = scope.derivative(best, "p")
            letter = self.draft.new_name("m", "n")
            why = show_sign(scope, slope, POS, applied(letter, P, primes=1))
            return say("The minimiser is {}. {}", (applied(letter, P), "=", best), why)

        def on(piece: Piece) -> Text:
            if not (scope.shows(piece.low, NEG, best) and scope.shows(best, NEG, piece.high)):
                raise NoArgument
            why = show_sign(
                scope, scope.value(piece.formula, loss.name, best), POS, risk_of(self.best, 2)
            )
            place = between(piece.low, self.best, piece.high)
            return say(
                "By the solution above, {}. {}",
                (self.best, "=", best) if place is TRUE else place,
                why,
            )

        return self.draft.first(
            partial(on, x) for x in derivatives(scope, loss.risk_slopes(), self.x)
        )

    def _untruthful_range(self, loss: Partials) -> Text:
        if self.ends is None or loss.reading.posteriors is not TRUE:
            raise NoArgument
        self._needs("limits")
        needed = (self._link(self._truth())[0], "=", P)
        for end, bound in zip(self.ends, (NIL, ONE), strict=True):
            end = substitute(end, loss.values)
            for sign in (NEG, POS):
                if loss.scope.shows(end, sign, bound):
                    why = show_sign(loss.scope, end - bound, sign) if end.names else Text()
                    text = (
                        "This would need {} for every {}. As {} tends to {}, the left tends to {}."
                    )
                    return joined(filter(None, [say(text, needed, P, P, bound, end), why]))
        raise NoArgument

    def _stuck_at_an_end(self, loss: Partials) -> Text:
        if self.ends is None or loss.reading.posteriors is not TRUE:
            raise NoArgument
        self._needs("limits")
        first, last = (substitute(end, loss.values) for end in self.ends)
        for limit, sign, bound, end in ((first, POS, NIL, loss.low), (last, NEG, ONE, loss.high)):
            if loss.scope.shows(limit, sign, bound):
                limit = loss.scope.tidy(limit)
                why = show_sign(loss.scope, limit - bound, sign) if limit.names else Text()
                among = between(NIL, P, limit) if sign == POS else between(limit, P, ONE)
                text = (
                    "For all {}, the equation {} has no solution, and the minimiser is the end {}."
                )
                stuck = say(text, among, (self._link(self.x)[0], "=", P), (self.x, "=", end))
                return joined(filter(None, [why, stuck]))
        raise NoArgument

    def _fault_in_cases(self, name: str, loss: Partials, hints: list[Term]) -> Text:
        self.draft.use("optimum")
        return show_fault(loss, self.cases, name, hints)

    def _sides(self, crossing: Term) -> Text:
        self.crossing = self.crossing_name = crossing
        call_it = Text()
        if size(crossing) > _BRIEF / 3:
            self.crossing_name = var(self.draft.new_name("t", "theta"))
            call_it = say(", where {}", (self.crossing_name, "=", crossing))
        sides = (((self.best, s, self.loss.centre), (P, s, self.crossing_name)) for s in "><")
        return say("{} if {}, and {} if {}{}", *(x for side in sides for x in side), call_it)

    def _crossing_of_link(self) -> Text:
        name, value = self._link(self.loss.centre)
        value = self.scope.tidy(value)
        if (known := self.terms.get("threshold")) and self.scope.shows(value, ZERO, known):
            value = min(known, value, key=size)
        return say(
            "We have {}, and this function increases. So {}.",
            (name, "=", value),
            self._sides(value),
        )

    def _crossing_of_convex(self) -> Text:
        if not self._is_argued("convex"):
            raise NoArgument
        self._needs("convex")
        loss, name, sentences, crossing = self.loss, risk_of(self.loss.centre, 1), [], None
        for conditions, (one, zero) in self._central_slopes((), [loss.slopes(y) for y in LABELS]):
            scope = self.scope.given(*conditions)
            weight = scope.tidy(zero - one)
            show_sign(scope, weight, POS, depth=0)
            crossing = crossing or scope.tidy(zero / weight)
            chain = (neat(weight * (crossing - P), scope.region),)
            scope.equal(P * one + (1 - P) * zero, *chain)
            case = say(" if {}", in_words(all_of(*conditions))) if conditions else Text()
            sentences.append(say("{}{}", with_value(name, *chain), case))
        assert crossing is not None  # there is at least one case
        return say(
            "The risk is convex, so it has a minimiser, perhaps at an end, and each one is "
            "downhill from {}. There {}. This has the sign of {}. So {}.",
            *((self.x, "=", loss.centre), series(sentences), crossing - P, self._sides(crossing)),
        )

    def _central_slopes(
        self, conditions: tuple[Term, ...], slopes: list[list[Piece]]
    ) -> Iterator[tuple[tuple[Term, ...], list[Term]]]:
        """Each label's slope at the centre, in each case of which piece holds that."""
        scope, centre, values = self.scope.given(*conditions), self.loss.centre, []
        for pieces in slopes:
            for cut in (piece.high for piece in pieces[:-1]):
                if not (scope.shows(cut, NONPOS, centre) or scope.shows(cut, NONNEG, centre)):
                    if len(conditions) > 1:
                        raise NoArgument
                    for relation in ("<=", ">"):
                        yield from self._central_slopes(
                            (*conditions, compare(cut, relation, centre)), slopes
                        )
                    return
            index = next(k for k, x in enumerate(pieces) if scope.shows(x.high, NONNEG, centre))
            for left, right in pairwise(pieces):
                if not scope.shows(left.high, NEG | POS, centre):  # the centre may be this cut
                    scope.equal(
                        *(substitute(x.formula, {self.loss.name: left.high}) for x in (left, right))
                    )
            values.append(scope.value(pieces[index].formula, self.loss.name, centre))
        yield conditions, values

    def _crosses_at(self, threshold: Term) -> Text:
        if self.crossing is None:
            self.draft.use("optimum")
            if not self.cases:
                raise NoArgument
            return show_sides(self.loss, self.cases, threshold)
        self._needs("crossing")
        self.scope.equal(self.crossing, threshold)
        return say(
            "The minimisers were shown to pass the centre at {}.",
            with_value(P, self.crossing_name, threshold),
        )

    def _calibrated(self, loss: Partials) -> Text:
        if self.crossing is None:
            raise NoArgument
        self._needs("crossing")
        loss.scope.equal(substitute(self.crossing, loss.values), HALF)
        return say(
            "The minimisers were shown to pass the centre at {}.",
            with_value(P, self.crossing_name, HALF),
        )

    def _calibrated_cases(self, loss: Partials) -> Text:
        if not self.cases or loss is not self.loss:
            raise NoArgument
        self.draft.use("optimum")
        return show_sides(loss, self.cases, HALF)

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
