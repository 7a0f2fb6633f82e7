"""Proposes the optimal margins of a figure of merit, posterior by posterior. It proves nothing."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial, reduce
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from flint import arb

from symloss.formulas.printing import show
from symloss.kernel.binary.properties import P
from symloss.kernel.binary.shapes import BOUND, Shape, X, at
from symloss.kernel.caching import cached_property
from symloss.kernel.calculus import derivative
from symloss.kernel.cfm.findings import AllMargins, OnlyMargin
from symloss.kernel.cfm.statement import D
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Finding, Written
from symloss.kernel.germs import one_sided
from symloss.kernel.normal import SignNeeded
from symloss.kernel.terms import (
    NIL,
    ONE,
    POS,
    TRUE,
    ZERO,
    Term,
    all_of,
    any_of,
    call,
    compare,
    num,
    substitute,
    var,
)
from symloss.search.binary.evidence import landscape
from symloss.search.binary.inverses import inverses, tidy
from symloss.search.binary.landscape import close, value_of
from symloss.search.binary.shaping import Piece, pieces
from symloss.search.points.grid import Values
from symloss.search.points.numbers import Point, rational, root, sign_of, spread
from symloss.search.points.roots import hopeful, roots
from symloss.search.points.sampling import seen_signs

MAX_GUESSES = 8
MARGIN = var("d")


class Tie(NamedTuple):
    """At the posterior ``p`` two margins score alike. One is ``margin``, or is just beside it."""

    p: Term
    margin: Term
    side: int = 0


class Place(NamedTuple):
    """A knot, a flat piece or the peak of a piece. Pieces have the odd positions."""

    position: int
    peak: bool = False


class Regime(NamedTuple):
    """The posteriors from ``low`` to ``high`` have the optimal margins ``places``."""

    low: Term
    high: Term
    closed: tuple[bool, bool]
    places: tuple[Place, ...]
    probe: arb

    @property
    def when(self) -> Term:
        if self.low is self.high:
            return compare(P, "==", self.low)
        below, above = ("<=" if closed else "<" for closed in self.closed)
        if self.high is ONE and self.closed[1]:
            return (
                TRUE if self.low is NIL else compare(P, ">=" if self.closed[0] else ">", self.low)
            )
        start = TRUE if self.low is NIL else compare(self.low, below, P)
        return all_of(start, compare(P, above, self.high))


class MarginSearch:
    """Sigma in one cell of its parameters' range, and at some settings in that cell."""

    def __init__(self, sigma: Term, region: Context, loss: Shape, settings: list[Values]) -> None:
        self.sigma, self.region, self.loss, self.settings = sigma, region, loss, settings
        self.pieces = pieces(region, loss)

    def values(self, term: Term) -> list[arb | None]:
        return [_constant(substitute(term, setting)) for setting in self.settings]

    def _tidy(self, term: Term) -> Term | None:
        form = None if term.op == "oo" else hopeful(self.region, term)
        return form and tidy(self.region, form)

    def limit(self, term: Term, point: Term, side: int) -> Term:
        """The one-sided limit of a term in X, for all but special values of the parameters."""
        region = self.region
        for _ in range(MAX_GUESSES):
            try:
                return one_sided(region, term, BOUND, point, side)
            except SignNeeded as error:
                found = seen_signs(region, error.factor)
                region = region.given(error.factor, POS if found & POS else found)
        raise Rejected("a limit depends on too many signs")

    def _tying(self, base: Term, margin: Term) -> Term:
        """The posterior at which two margins score alike."""
        gains, losses = (
            at(self.sigma, sign * margin) - at(self.sigma, sign * base) for sign in (1, -1)
        )
        return losses / (losses - gains)

    def ties(self, base: Term) -> Iterator[Tie]:
        """The posteriors at which a larger margin may be the first to catch up with this one."""
        for piece in self.pieces[self.loss.knots.index(base) :]:
            form = piece.form(self._tying(base, D))
            margins = [piece.high]
            if form is not None and D.data not in form.names:
                margins.append(piece.middle)
            elif form is not None:
                margins += self._turning_points(piece, form)
            for margin in margins:
                if (p := self._tidy(self._tying(base, margin))) is not None:
                    yield Tie(p, margin)
            if form is None:
                continue
            for end, side in ((piece.low, 1), (piece.high, -1)):
                try:
                    nearby: Term | None = self.limit(self._tying(base, X), end, side)
                except Rejected:
                    nearby = piece.link_at(side)
                if nearby is not None and (p := self._tidy(nearby)) is not None:
                    yield Tie(p, end, side)

    def _turning_points(self, piece: Piece, form: Term) -> list[Term]:
        slope = piece.form(derivative(form, D.data))
        found = () if slope is None else roots(piece.inside, slope, D.data)
        gaps = ((x, (x - piece.low, piece.high - x)) for x in found)
        return [x for x, both in gaps if all(seen_signs(self.region, g) & POS for g in both)]

    @cached_property
    def _first_ties(self) -> list[list[Tie]]:
        """At each setting, the ties with the margin 0 that have the least posterior."""
        rows = {tie: self.values(tie.p) for tie in self.ties(NIL)}
        found = []
        for index in range(len(self.settings)):
            known = {tie: v for tie, row in rows.items() if (v := row[index]) is not None}
            least = min(known.values(), key=arb.mid, default=arb(1))
            found.append([tie for tie, value in known.items() if close(value, least)])
        return found

    @property
    def first_ties(self) -> list[Tie]:
        return list(dict.fromkeys(tie for row in self._first_ties for tie in row))

    @property
    def threshold(self) -> Term:
        """The least posterior of a tie with the margin 0, or 1 if there is none."""
        chosen: list[Term] = []
        for row in sorted(filter(None, self._first_ties), key=len):
            if all(tie.p not in chosen for tie in row):
                chosen.append(row[0].p)
        return reduce(partial(call, "min"), chosen) if chosen else ONE

    @cached_property
    def pattern(self) -> tuple[tuple[Place, ...], ...]:
        return tuple(regime.places for regime in self.regimes([]))

    def numerical_ties(self) -> Iterator[tuple[arb, arb]]:
        """For a sigma without parameters: the local minima of the tie with 0, and their margins."""
        for piece in self.pieces:
            form = piece.form(self._tying(NIL, D))
            if form is None:
                continue
            low, high = (rational(value_of(end) or arb(0)) for end in (piece.low, piece.high))

            def slope(x: arb, term: Term = derivative(form, D.data)) -> arb | None:  # noqa: B008
                return Point({D.data: x}).value(term)

            for a, b in pairwise(map(arb, spread(low, high, 64, (3, 6)))):
                if sign_of(slope(a)) < ZERO < sign_of(slope(b)):
                    margin = root(slope, a, b)
                    if (p := Point({D.data: margin}).value(form)) is not None:
                        yield p, margin

    def optimal(self, p: arb) -> tuple[Place, ...]:
        """Where G is greatest, at the first setting."""
        setting = self.settings[0]
        view = landscape(substitute(self.loss.term, setting))
        found = []
        for index, knot in enumerate(self.loss.knots):
            high, low = (self.values(at(self.sigma, sign * knot))[0] for sign in (1, -1))
            if high is not None and low is not None:
                found.append((p * high + (1 - p) * low, Place(2 * index)))
        for piece in self.pieces:
            sloping = bool(view.slope_signs(piece.index, p))
            margins = view.stationary(piece.index, p, POS) if sloping else self.values(piece.middle)
            for margin in margins if sloping else margins[:1]:
                if margin is not None and (risk := view.at(piece.index, margin, p)) is not None:
                    found.append((-risk, Place(2 * piece.index + 1, sloping)))
        most = max(value.mid() for value, _ in found)
        scale = max(abs(value).mid() for value, _ in found)
        return tuple(sorted(place for value, place in found if not most - value > scale * 1e-100))

    def _breaks(self, extra: list[Term]) -> list[tuple[Term, arb]]:
        """The posteriors at which the optimal margins may change, in increasing order."""
        limits = (piece.link_at(side) for piece in self.pieces for side in (1, -1))
        terms = [
            *extra,
            self.threshold,
            *(tie.p for knot in self.loss.knots[:-1] for tie in self.ties(knot)),
        ]
        terms += filter(None, (self._tidy(end) for end in limits if end is not None))
        found: list[tuple[Term, arb]] = [(NIL, arb(0)), (ONE, arb(1))]
        for term in terms:
            value = self.values(term)[0]
            if value is not None and 0 < value < 1 and not any(close(value, v) for _, v in found):
                found.append((term, value))
        return sorted(found, key=lambda pair: pair[1].mid())

    def regimes(self, thresholds: list[Term]) -> list[Regime]:
        """Intervals that cover 0 < p <= 1. One has no places if they seem to vary in it."""
        parts = []
        for (low, a), (high, b) in pairwise(self._breaks(thresholds)):
            seen = {self.optimal(a + (b - a) * share) for share in (1e-6, 0.4, 1 - 1e-6)}
            places = seen.pop() if len(seen) == 1 else ()
            parts.append(Regime(low, high, (False, False), places, a + (b - a) * 0.4))
            parts.append(Regime(high, high, (True, True), self.optimal(b), b))
        runs = [list(run) for _, run in groupby(parts, key=lambda part: part.places)]
        return [
            run[0]._replace(high=run[-1].high, closed=(run[0].closed[0], run[-1].closed[1]))
            for run in runs
        ]

    def findings(self, when: Written, regime: Regime) -> Iterator[Finding]:
        """Ways to say which margins are optimal in a regime, the most explicit first."""
        knots = self.loss.knots
        match regime.places:
            case []:
                return
            case [Place(position, True)]:
                piece = self.pieces[position // 2]
                for peak in self._peaks(piece, regime)[:3]:
                    yield OnlyMargin(when, Written(show(compare(MARGIN, "==", peak))))
                if piece.link is not None:
                    link = tidy(piece.inside, piece.link)
                    level = all_of(_inside(piece), compare(P, "==", link))
                    yield OnlyMargin(when, Written(show(substitute(level, {D.data: MARGIN}))))
            case [Place(position, False)] if position % 2 == 0:
                yield OnlyMargin(when, Written(show(compare(MARGIN, "==", knots[position // 2]))))
            case _:
                parts = list(self._parts(regime))
                if parts:
                    chosen = any_of(*(condition for condition, _ in parts))
                    yield AllMargins(when, Written(show(chosen)), Written(show(parts[-1][1])))

    def _peaks(self, piece: Piece, regime: Regime) -> list[Term]:
        """Formulas that fit the peak of a piece, the shortest first."""
        setting, found = self.settings[0], []
        view = landscape(substitute(self.loss.term, setting))
        peaks = view.stationary(piece.index, regime.probe, POS)
        for proposal in dict.fromkeys(chain(_in_log_odds(piece), inverses(piece))):
            value = Point({"p": regime.probe}).value(substitute(proposal, setting))
            if value is not None and any(abs(value - peak) < 1e-30 for peak in peaks):
                exact = self._tidy(substitute(proposal, {"p": regime.low}))
                found.append(exact if exact is not None and regime.low is regime.high else proposal)
        return sorted(found, key=lambda term: len(show(term)))

    def _parts(self, regime: Regime) -> Iterator[tuple[Term, Term]]:
        """Each run of optimal margins as a condition, with its largest member or a typical one."""
        knots = self.loss.knots
        places = enumerate(regime.places)
        for _, run in groupby(places, key=lambda pair: pair[1].position - pair[0]):
            (_, first), *others = run
            start, stop = first.position, (others[-1][1] if others else first).position
            low, high = knots[start // 2], knots[(stop + 1) // 2]
            if first.peak:
                for peak in self._peaks(self.pieces[start // 2], regime)[:1]:
                    yield compare(MARGIN, "==", peak), peak
            elif low is high:
                yield compare(MARGIN, "==", low), low
            else:
                above = compare(low, "<" if start % 2 else "<=", MARGIN)
                below = compare(MARGIN, "<" if stop % 2 else "<=", high)
                member = self.pieces[stop // 2].middle if stop % 2 else high
                yield all_of(above, below), member


def _constant(term: Term) -> arb | None:
    """The value of a constant, with its branches chosen exactly."""
    try:
        return value_of(context().normal(term))
    except Rejected:
        return value_of(term)


def _inside(piece: Piece) -> Term:
    return all_of(compare(piece.low, "<", D), compare(D, "<", piece.high))


def _in_log_odds(piece: Piece) -> Iterator[Term]:
    """The peak, if logit(p) there is proportional to the margin or to its atanh."""
    if (link := piece.link) is not None:
        rate = derivative(link, D.data) / (link * (1 - link))
        for stretch, undo in ((ONE, num), (1 - D**2, partial(call, "tanh"))):
            ratio = hopeful(piece.inside, rate * stretch)
            if ratio is not None and D.data not in ratio.names:
                yield undo(call("logit", P) / tidy(piece.region, ratio))
