"""Works out every minimiser at one posterior as a person would: from a table of the slope's signs.

The answer is for a whole context. Where it would differ within one, ``SignNeeded`` says where to
cut. Signs are read off samples, so the answer is a guess for the kernel to check.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from flint import arb

from symloss.formulas.derivatives import has_kinks
from symloss.kernel import algebra
from symloss.kernel.binary.shapes import Shape, at
from symloss.kernel.calculus import derivative
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import SignNeeded
from symloss.kernel.terms import NEG, NIL, NONZERO, POS, ZERO, Term, holds, substitute
from symloss.search.binary.inverses import inverses
from symloss.search.binary.shaping import Piece, parameters_only, pieces, shaped
from symloss.search.points.numbers import Point
from symloss.search.points.roots import roots
from symloss.search.points.sampling import is_moderate, samples, seen_signs
from symloss.search.prover import closed_end


class Implicit(Rejected):
    """The risk has a valley whose lowest point was not found as a formula."""


class Valley(NamedTuple):
    """An interval of local minimisers, with one of its outputs. A point has equal ends.

    With no ``output`` it is only a limit at a jump. ``knot`` and ``side`` say where such a limit,
    or that at an end of the range, is taken.
    """

    low: Term
    high: Term
    brackets: str
    output: Term | None
    knot: int = 0
    side: int = 0


class Lowest(NamedTuple):
    """The valleys whose risk is least, of a shaped loss at a posterior."""

    loss: Shape
    p: Term
    valleys: tuple[Valley, ...]

    @property
    def outputs(self) -> list[Term]:
        """One minimiser from each valley, and the interior ones first."""
        found = [valley.output for valley in self.valleys if valley.output is not None]
        return sorted(found, key=lambda output: output in (self.loss.low, self.loss.high))

    @property
    def is_unique(self) -> bool:
        return len(self.valleys) == 1 and self.valleys[0].low is self.valleys[0].high

    def risk(self, region: Context, valley: Valley) -> Term:
        if valley.side or valley.output is None:
            return self.loss.limit(region, valley.knot, valley.side, self.p)
        return self.loss.risk(self.p, valley.output)


@lru_cache(maxsize=512)
def lowest(region: Context, plain: Term, p: Term, guesses: tuple[Term, ...] = ()) -> Lowest:
    """The global minimisers throughout a context. ``guesses`` may solve the f' condition."""
    parameters = parameters_only(region)
    if (factor := closed_end(parameters)) is not None:
        raise SignNeeded(factor)
    loss = shaped(parameters, Shape(plain))
    found = Lowest(loss, p, tuple(_Table(region, loss, p, guesses).valleys()))
    if len(found.valleys) <= 1:
        return found
    if loss.slopes:
        raise Rejected("the risk has several valleys, and only its slopes are known")
    risks = [found.risk(region, valley) for valley in found.valleys]
    least = min(risks, key=lambda risk: _height(region, risk, risks))
    signs = [order_of(region, risk, least) for risk in risks]
    if NEG in signs:
        raise Rejected("the valleys of the risk could not be compared")
    tied = (valley for valley, sign in zip(found.valleys, signs, strict=True) if sign == ZERO)
    return Lowest(loss, p, tuple(tied))


def _height(region: Context, risk: Term, risks: list[Term]) -> arb:
    """The risk at one sample, which is the same for all of these risks."""
    form = risk if risk.op == "oo" else region.normal(risk)
    points = _ordinary_samples(region, *risks)
    if not points or (value := points[0].value(form)) is None:
        raise Rejected("a valley's risk could not be evaluated")
    middle: arb = value.mid()
    return middle


def _ordinary_samples(region: Context, *terms: Term) -> list[Point]:
    every = samples(region, *terms)
    names = region.names.union(*(term.names for term in terms))
    return [point for point in every if is_moderate(point, region, names)] or list(every)


def order_of(region: Context, left: Term, right: Term) -> int:
    """The sign of left - right, either of which may be infinite."""
    if left is right:
        return ZERO
    if "oo" in (left.op, right.op):
        return POS if (left.data if left.op == "oo" else -right.data) > 0 else NEG
    form = region.normal(left - right)
    if form is NIL:
        return ZERO
    for factor, _ in algebra.factors(form)[1]:
        if seen_signs(region, factor) == NONZERO:
            raise SignNeeded(factor)
    return seen_signs(region, form)


class _Table:
    """The signs of the risk's slope beside each knot, and the valleys that follow from them."""

    def __init__(self, region: Context, loss: Shape, p: Term, guesses: tuple[Term, ...]) -> None:
        self.region, self.loss, self.p, self.guesses = region, loss, p, guesses
        self.pieces = pieces(region, loss)
        self.flat = [piece.form(piece.formula(p, 1)) is NIL for piece in self.pieces]

    def _falls(self, knot: int, side: int) -> bool:
        """Whether the risk falls on leaving a knot, after any jump."""
        is_flat = self.flat[self.loss.beside(knot, side)]
        return not is_flat and self.loss.falls(self.region, knot, side, self.p)

    def _jump(self, knot: int, side: int) -> int:
        """The sign of the risk's limit on one side of a knot, less its value there."""
        loss = self.loss
        if loss.slopes or knot not in loss.cuts:
            return ZERO
        limit = loss.limit(self.region, knot, side, self.p)
        return order_of(self.region, limit, loss.risk(self.p, loss.knots[knot]))

    def valleys(self) -> Iterator[Valley]:
        """In increasing order. The places are numbered: knot 0, piece 0, knot 1, and so on."""
        count, place = 2 * len(self.pieces) + 1, 0
        while place < count:
            first = place
            while place + 1 < count and self._is_level(place):
                place += 1
            if place % 2 and not self.flat[place // 2]:
                yield from self._in_piece(self.pieces[place // 2])
            elif not self._leads_down(first, -1) and not self._leads_down(place, 1):
                yield self._stretch(first, place)
            place += 1

    def _is_level(self, place: int) -> bool:
        """Whether the risk has one value all over this place and the next."""
        knot, side = (place // 2 + 1, -1) if place % 2 else (place // 2, 1)
        return self.flat[place // 2] and self._jump(knot, side) == ZERO

    def _leads_down(self, place: int, side: int) -> bool:
        """Whether there are lower values just past one end of a level stretch."""
        if place % 2:  # a level piece, which ends in a jump
            return self._jump(place // 2 + max(side, 0), -side) == POS
        knot = place // 2
        if knot + min(side, 0) not in self.loss.pieces:
            return False
        jump = self._jump(knot, side)
        return jump == NEG or (jump == ZERO and self._falls(knot, side))

    def _stretch(self, first: int, last: int) -> Valley:
        """The valley that is made of these places, with the simplest of its outputs."""
        loss = self.loss
        low, high = loss.knots[first // 2], loss.knots[(last + 1) // 2]
        brackets = "[("[first % 2] + "])"[last % 2]
        places = range(first, last + 1)
        outputs = [loss.knots[k // 2] for k in places if k % 2 == 0 and k // 2 in loss.cuts]
        outputs += [self.pieces[k // 2].middle for k in places if k % 2]
        if outputs:
            return Valley(low, high, brackets, outputs[0])
        return Valley(low, high, brackets, low, first // 2, -1 if first else 1)

    def _in_piece(self, piece: Piece) -> Iterator[Valley]:
        """The valleys inside a piece that is not level, and the limits at its jumps."""
        ends = ((piece.index, 1), (piece.index + 1, -1))
        falls = [self._falls(knot, side) for knot, side in ends]
        for (knot, side), descends in zip(ends, falls, strict=True):
            if not descends and self._jump(knot, side) == NEG:
                place = self.loss.knots[knot]
                yield Valley(place, place, "()", None, knot, side)
        if not all(falls) and _has_one_turn(piece):
            return
        found = self._lowest_points(piece, certain=all(falls) and _has_one_turn(piece))
        if all(falls) and not found:
            raise Implicit("the f' condition has no solution in closed form")
        yield from (Valley(x, x, "[]", x) for x in found)

    def _solutions(self, piece: Piece) -> Iterator[Term]:
        yield from (guess for guess in self.guesses if not has_kinks(guess, outputs="p"))
        yield from (substitute(solution, {"p": self.p}) for solution in inverses(piece))
        yield from self.guesses
        if (slope := piece.form(piece.formula(self.p, 1))) is not None:
            yield from roots(piece.inside, slope, self.loss.output)

    def _lowest_points(self, piece: Piece, *, certain: bool) -> list[Term]:
        """The local minimisers in a piece. If ``certain``, there is exactly one."""
        found: list[Term] = []
        for x in self._solutions(piece):
            if any(seen_signs(self.region, x - other) == ZERO for other in found):
                continue
            slope, bend = (at(self.loss.formula(piece.index, self.p, n), x) for n in (1, 2))
            inside = self.loss.inside(x, piece.index)
            points = _ordinary_samples(self.region, slope, bend)
            good = [
                point
                for point in points
                if point.truth(inside) and point.sign(slope) == ZERO and point.sign(bend) != NEG
            ]
            if certain and 2 * len(good) > len(points):
                return [x]
            if good and len(good) < len(points) and not certain:
                self.region.truth(holds(inside))  # each of these says where to cut
                order_of(self.region, bend, NIL)
            if 2 * len(good) > len(points):
                found.append(x)
        return sorted(found, key=lambda x: _height(self.region, x, found))


def _has_one_turn(piece: Piece) -> bool:
    """Whether the slope, which is weight*(link - p), seems to change sign at most once."""
    if piece.link is None:
        return False
    rates = (piece.weight, derivative(piece.link, piece.loss.output))
    return all(seen_signs(piece.inside, rate) != NONZERO for rate in rates)


def is_implicit(region: Context, loss: Shape) -> bool:
    """Whether some piece has a rising link that is not inverted. This needs no cases."""
    for piece in pieces(region, loss):
        if piece.is_live and piece.link is not None and not inverses(piece):
            rate = piece.weight * derivative(piece.link, loss.output)
            if seen_signs(piece.inside, rate) & POS:
                return True
    return False
