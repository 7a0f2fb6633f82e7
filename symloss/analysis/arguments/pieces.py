"""A function of one variable as smooth pieces that join up, and why it is convex."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from symloss.analysis.arguments.rewriting import taylor
from symloss.analysis.arguments.scope import NoArgument, Scope
from symloss.analysis.arguments.signs import show_sign
from symloss.formulas.derivatives import KINKS, branches, without_zeros
from symloss.formulas.simplify import neat
from symloss.formulas.transform import replace
from symloss.kernel.terms import (
    NEG,
    NIL,
    NONNEG,
    NONPOS,
    NONZERO,
    POS,
    ZERO,
    Term,
    between,
    compare,
    substitute,
    subterms,
    var,
)
from symloss.render.text.prose import Chain, Display, Text, joined, say, series

_MOST_PIECES = 5


class Piece(NamedTuple):
    low: Term
    high: Term
    formula: Term

    def span(self, x: Term) -> Term:
        return between(self.low, x, self.high)


def pieces_of(scope: Scope, term: Term, name: str, low: Term, high: Term) -> list[Piece]:
    """The function between two ends, which has to be continuous at each cut."""
    x, scope = var(name), scope.without(name)
    found: list[Piece] = []
    for piece in _split(scope, without_zeros(term), x, low, high):
        if found and found[-1].formula is piece.formula:
            piece = piece._replace(low=found.pop().low)
        found.append(piece)
        if len(found) > _MOST_PIECES:
            raise NoArgument
    for piece in found:
        scope.given(piece.span(x)).equal(term, piece.formula)
    for left, right in pairwise(found):
        for piece in (left, right):
            scope.equal(*(substitute(f, {name: left.high}) for f in (term, piece.formula)))
    return found


def _split(scope: Scope, term: Term, x: Term, low: Term, high: Term) -> Iterator[Piece]:
    inside = scope.given(between(low, x, high))
    kink = next((t for t in subterms(term) if t.op in KINKS and x.data in t.names), None)
    if kink is None:
        yield Piece(low, high, neat(term, inside.region))
        return
    test, then, otherwise = branches(kink)
    if test.op != "compare" or test.data & NONZERO not in (POS, NEG):
        raise NoArgument
    gap = test.args[0] - test.args[1]
    if (seen := inside.seen(gap) & NONZERO) != NONZERO:
        branch = then if seen & test.data else otherwise
        yield from _split(scope, without_zeros(replace(term, {kink: branch})), x, low, high)
        return
    line = taylor(scope, gap, x.data, NIL)
    if line is None or len(line) != 2:
        raise NoArgument
    cut = neat(-line[0] / line[1], scope.region, cancel=True)
    if not (scope.shows(low, NEG, cut) and scope.shows(cut, NEG, high)):
        raise NoArgument
    yield from _split(scope, term, x, low, cut)
    yield from _split(scope, term, x, cut, high)


def derivatives(scope: Scope, pieces: Sequence[Piece], x: Term) -> list[Piece]:
    others = scope.without(x.data)
    return [
        piece._replace(formula=others.given(piece.span(x)).derivative(piece.formula, x.data))
        for piece in pieces
    ]


def as_cases(pieces: Sequence[Piece], x: Term) -> Term:
    """For display."""
    if len(pieces) == 1:
        return pieces[0].formula
    return Term("cases", tuple(part for piece in pieces for part in (piece.formula, piece.span(x))))


def show_convex(
    scope: Scope, slopes: Sequence[Piece], x: Term, names: tuple[Term, Term], sign: int = NONNEG
) -> Text:
    """Why a continuous function with these slopes is convex. ``names`` are its two derivatives'."""
    scope = scope.without(x.data)
    curvatures = derivatives(scope, slopes, x)
    if len(slopes) == 1:
        (piece,) = curvatures
        return show_sign(scope.given(piece.span(x)), piece.formula, sign, names[1])
    if sign != NONNEG:
        raise NoArgument
    sentences = [say("We have {}.", Display((names[0], "=", as_cases(slopes, x))))]
    for piece in curvatures:
        if piece.formula is not NIL:
            why = show_sign(scope.given(piece.span(x)), piece.formula, NONNEG, names[1])
            sentences.append(say("Let {}. {}", piece.span(x), why))
    if any(piece.formula is NIL for piece in curvatures):
        where = "On the other pieces" if len(sentences) > 1 else "On each piece"
        sentences.append(say(f"{where} the slope is constant."))
    joints = [scope.draft.first([partial(_joint, scope, *two, x)]) for two in pairwise(slopes)]
    sentences.append(say("The loss is continuous, and its slope {}.", series(joints)))
    return joined(sentences)


def _joint(scope: Scope, left: Piece, right: Piece, x: Term) -> Text:
    before, after = (scope.value(piece.formula, x.data, left.high) for piece in (left, right))
    place: Chain = (x, "=", left.high)
    if scope.shows(before, ZERO, after):
        return say("is {} on both sides of {}", before, place)
    scope.require(compare(before, NONPOS, after))
    return say("steps up from {} to {} at {}", before, after, place)
