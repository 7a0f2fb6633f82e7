"""Finds, with numbers, where a function of the output and of one parameter touches zero.

A property such as convexity can end at a value of the parameter without any change at the ends of
a piece: the function's lowest point, somewhere inside, comes down to zero. Only short rationals
are looked for, so a few digits are enough.
"""

from __future__ import annotations

from collections.abc import Iterator

from flint import arb, fmpq

from symloss.kernel.calculus import derivative
from symloss.kernel.terms import NEG, ZERO, Term, num, var
from symloss.search.binary.shaping import Piece
from symloss.search.points.numbers import Point, rational, recognise, sign_changes, spread

_BITS, _DIGITS = 30, 7  # to which a place is found, and by which it is recognised


def parameter_of(piece: Piece, term: Term) -> str | None:
    """The one parameter of a function of the output, on a piece whose ends do not move."""
    names = term.names - {piece.x.data}
    if len(names) != 1 or names == term.names or piece.low.names or piece.high.names:
        return None
    return min(names)


def touching_gaps(piece: Piece, term: Term) -> Iterator[Term]:
    """The parameter less each rational at which the function's lowest turning point is zero."""
    name, form = parameter_of(piece, term), piece.form(term)
    if name is None or form is None:
        return

    def dips(value: fmpq) -> bool:
        return any(Point({name: value, piece.x.data: x}).sign(form) == NEG for x in _grid(piece))

    def lowest(value: arb) -> arb | None:
        places = _turning_points(piece, form, {name: value})
        heights = (Point({name: value, piece.x.data: x}).value(form) for x in places)
        return min((h for h in heights if h is not None), key=arb.mid, default=None)

    low, high = piece.region.span(var(name))[:2]
    values = spread(low, high, 6, ())
    if len(set(map(dips, values))) < 2:  # which is far quicker to see than the turning points
        return
    for value in sign_changes(lowest, values, _BITS):
        if (exact := recognise(arb(value), _DIGITS)) is not None:
            yield var(name) - exact


def touching_outputs(piece: Piece, term: Term) -> Iterator[Term]:
    """Rational outputs at which the function touches zero, at an end of the parameter's range."""
    name, form = parameter_of(piece, term), piece.form(term)
    if name is None or form is None:
        return
    for end in [x for x in piece.region.span(var(name))[:2] if x is not None]:
        for x in _turning_points(piece, form, {name: arb(end)}):
            exact = recognise(arb(x), _DIGITS)
            if exact is not None and Point({name: end, piece.x.data: exact}).sign(form) == ZERO:
                yield num(exact)


def _turning_points(piece: Piece, form: Term, setting: dict[str, arb]) -> list[fmpq]:
    slope = derivative(form, piece.x.data)
    return sign_changes(
        lambda x: Point({**setting, piece.x.data: x}).value(slope), _grid(piece), _BITS
    )


def _grid(piece: Piece) -> list[fmpq]:
    ends = (None if end.op == "oo" else Point({}).value(end) for end in (piece.low, piece.high))
    low, high = (None if end is None else rational(end) for end in ends)
    return spread(low, high, 12, (2,))
