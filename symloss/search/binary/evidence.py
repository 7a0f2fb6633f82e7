"""What numbers show of a binary loss: the posteriors worth trying, and the minimisers at each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, pairwise, product

from flint import arb, fmpq

from symloss.kernel.binary.shapes import Shape, X
from symloss.kernel.caching import cached_property
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import (
    HALF,
    NIL,
    ONE,
    Term,
    all_of,
    num,
    substitute,
)
from symloss.search.binary.landscape import Best, RiskCurve, simple_between, value_of
from symloss.search.binary.shaping import pieces
from symloss.search.budget import Budget
from symloss.search.points.grid import Values
from symloss.search.points.numbers import (
    LADDER,
    Point,
    recognise,
)
from symloss.search.points.roots import hopeful, roots, seems_true

_SIMPLE = [num(fmpq(text)) for text in ("1/5", "1/2", "4/5", "1/3", "2/3", "1/10", "9/10")]

landscape = lru_cache(maxsize=128)(lambda term: RiskCurve(Shape(term)))


class Evidence:
    """A shaped loss in a context, seen at some settings of its parameters.

    ``thorough`` tries posteriors close to 0 and 1 too.
    """

    def __init__(
        self,
        region: Context,
        loss: Shape,
        settings: Sequence[Values],
        budget: Budget,
        *,
        thorough: bool,
    ) -> None:
        self.region, self.loss, self.settings, self.budget, self.thorough = (
            region,
            loss,
            settings,
            budget,
            thorough,
        )
        self.views: list[RiskCurve] = [landscape(substitute(loss.term, s)) for s in settings]
        self.pieces, self.fixed, self.key = pieces(region, loss), not loss.term.names, loss.output
        self._values: dict[Term, list[arb]] = {}
        self._minimisers: dict[Term, list[list[Best]]] = {}

    def values(self, term: Term) -> list[arb]:
        """At each setting."""
        if term not in self._values:
            found = (value_of(substitute(term, setting)) for setting in self.settings)
            self._values[term] = [arb.nan() if value is None else value for value in found]
        return self._values[term]

    def minimisers(self, p: Term) -> list[list[Best]]:
        """At each setting."""
        if p not in self._minimisers:
            self.budget.spend(len(self.views))
            pairs = zip(self.views, self.values(p), strict=True)
            self._minimisers[p] = [view.minimisers(value) for view, value in pairs]
        return self._minimisers[p]

    @cached_property
    def critical(self) -> list[Term]:
        """The posteriors at which the minimiser may reach a knot or the centre, in order."""
        found = [piece.link_at(side) for piece in self.pieces for side in (1, -1)]
        for piece in self.pieces:
            if (
                piece.link is not None
                and self.views[0].piece_of(self.values(self.loss.centre)[0]) == piece.index
            ):
                found.append(piece.form(substitute(piece.link, {self.key: self.loss.centre})))
        level = [] if self.loss.slopes else [k for k in self.pieces if k.link is None]
        for first, second in pairwise(level):
            one, zero = (first.formula(y, 0) - second.formula(y, 0) for y in (ONE, NIL))
            if self.key not in (one - zero).names:
                found.append(hopeful(self.region, zero / (zero - one)))
        inner = [
            p
            for p in dict.fromkeys([*found, HALF])
            if p is not None and all(0 < v < 1 for v in self.values(p))
        ]
        return sorted(inner, key=lambda p: self.values(p)[0].mid())

    @cached_property
    def posteriors(self) -> list[Term]:
        gaps = [
            (a, b)
            for a, b in pairwise([NIL, *self.critical, ONE])
            if self.values(a)[0] < self.values(b)[0]
        ]
        if self.fixed:
            middles = [simple_between(self.values(a)[0], self.values(b)[0]) for a, b in gaps]
        else:
            middles = [(a + b) / 2 for a, b in gaps]
        tiny = [fmpq(1, 10**k) for k in LADDER[:-2]] if self.thorough else []
        more = (
            [fmpq(k, 20) for k in range(1, 20)]
            + [fmpq(1, 2) + s * t for t in tiny[:5] for s in (1, -1)]
            if self.thorough
            else []
        )
        found = [
            *_SIMPLE,
            *self._within_bounds(),
            *middles,
            *self.critical,
            *self._at_features(),
            *map(num, more),
            *(p + side * t for p in self._beside_jumps() for t in tiny for side in (1, -1)),
            *(num(x) for t in tiny for x in (t, 1 - t)),
        ]
        return sorted(filter(self.allows, dict.fromkeys(found)), key=lambda p: not p.names)

    @property
    def special(self) -> list[Term]:
        """Those of the posteriors that come from this loss's own features."""
        if self.loss.is_bounded:
            return self.posteriors
        return self.posteriors[len(_SIMPLE) :]

    def allows(self, p: Term) -> bool:
        """Whether a posterior is in range, at each setting."""
        if not self.loss.is_bounded:
            return all(0 < value < 1 for value in self.values(p))
        allowed = self.loss.allows(p)
        return all(Point({}).truth(substitute(allowed, values)) for values in self.settings)

    def _within_bounds(self) -> Iterator[Term]:
        """Posteriors between each two of the loss's bounds on them, and near each bound."""
        if not self.loss.is_bounded:
            return
        sides = list(
            dict.fromkeys(
                x for part in conjuncts(self.loss.allows(X)) for x in part.args if x is not X
            )
        )
        for bound in sides:
            yield from (bound * 11 / 10, 1 - (1 - bound) * 11 / 10)
        for low, high in combinations(sides, 2):
            yield from (low + (high - low) * k / 1000 for k in (200, 500, 800, 1, 999, 0, 1000))

    def _at_features(self) -> Iterator[Term]:
        """The outputs at narrow features, as posteriors. No other sample would come near them."""
        features = [x for row in self.views[0].features for x in row] if self.fixed else []
        for (x, width), offset in product(features[:2], (0, -2, 2)):
            ends = (arb(x + width * (4 * offset + side) / 4) for side in (-1, 1))
            yield simple_between(*(v if self.key == "q" else 1 / (1 + (-v).exp()) for v in ends))

    def _beside_jumps(self) -> list[Term]:
        """The critical posteriors, if the loss jumps: a tiny jump shows only close to one."""
        try:
            joins = [
                self.loss.continuous(self.region, k, y) for k in self.loss.cuts for y in (ONE, NIL)
            ]
        except Rejected:
            return []
        return [] if seems_true(self.region, all_of(*joins)) else self.critical

    def place(self, p: Term, bests: Sequence[Best]) -> Term | None:
        """One output, exactly, given where it is at each setting."""
        first = bests[0]
        if first.knot is not None:
            return self.loss.knots[first.knot] if all(b.knot == first.knot for b in bests) else None
        if first.piece is None or any(best.piece != first.piece for best in bests):
            return None
        piece = self.pieces[first.piece]
        if first.flat:
            return piece.middle
        guess, slope = recognise(first.x), piece.form(piece.formula(p, 1))
        options = [] if guess is None else [num(guess)]
        if slope:
            options += roots(piece.inside, slope, self.key)
        near = (
            x
            for x in options
            if all(abs(v - b.x) < 1e-50 for v, b in zip(self.values(x), bests, strict=True))
        )
        return next(near, None)
