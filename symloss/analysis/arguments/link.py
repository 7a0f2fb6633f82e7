"""Short proofs from the slope of a binary risk, which factors as W*(eta - p).

W is positive and the link eta increases, so the minimiser solves eta = p.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from symloss.analysis.arguments.partials import LABELS, Partials, loss_at
from symloss.analysis.arguments.pieces import Piece, derivatives
from symloss.analysis.arguments.scope import Draft, NoArgument, Scope, Way
from symloss.analysis.arguments.signs import show_sign, with_value
from symloss.formulas.derivatives import has_kinks
from symloss.formulas.forms import Forms
from symloss.formulas.readability import size
from symloss.kernel.binary.properties import P, is_posterior
from symloss.kernel.terms import (
    NEG,
    NIL,
    NONNEG,
    NONPOS,
    ONE,
    POS,
    TRUE,
    ZERO,
    Term,
    between,
    substitute,
    subterms,
)
from symloss.render.text.latex import applied, starred
from symloss.render.text.minimisers import minimiser_cases
from symloss.render.text.prose import Chain, Display, Text, joined, say
from symloss.render.text.statement import risk_of
from symloss.results.binary import Analysis
from symloss.results.verdict import Verdict

SHORT = 45  # size of a formula that a reader would substitute into
BRIEF = 24  # size of one that is written out, where a name would do


class Factors(NamedTuple):
    """The slope is ``weight*(link - p)``. The link, which is called ``letter``, increases."""

    weight: str
    letter: str
    link: Term


class LinkWriter:
    """Each method returns the text of one argument, or raises ``NoArgument``."""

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

    def _needs(self, key: str) -> None:
        if key not in self.draft.arguments:
            raise NoArgument
        self.draft.use(key)

    def _is_argued(self, name: str) -> bool:
        verdict = self.analysis.properties.get(name, Verdict())
        return verdict.verdict == "proved" and name in self.draft.arguments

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
        named: Chain = (eta, "=", up / w, *(("=", link) if size(link) < BRIEF else ()))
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
        if is_a_root or size(best) > SHORT:  # a reader could not check it by substitution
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
