"""Proposes formulas: the optimum, the posterior map and the threshold. The kernel checks them."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from flint import arb, fmpq

from symloss.formulas.readability import length
from symloss.kernel.binary.properties import P
from symloss.kernel.binary.shapes import Shape
from symloss.kernel.calculus import derivative
from symloss.kernel.context import Context
from symloss.kernel.terms import (
    NEG,
    NIL,
    ONE,
    POS,
    Term,
    call,
    compare,
    num,
)
from symloss.search.binary.inverses import inverses, tidy
from symloss.search.binary.landscape import value_of
from symloss.search.binary.prover import live_run
from symloss.search.binary.shaping import Piece
from symloss.search.points.numbers import rational
from symloss.search.points.roots import roots
from symloss.search.points.sampling import samples, seen_signs

DIGITS = 38
_LONGEST = 40  # characters of a constant that is left exact


def is_inner(region: Context, p: Term | None) -> bool:
    """Whether a limit of the link is ever a posterior."""
    return p is not None and p.op != "oo" and bool(seen_signs(region, p * (1 - p)) & POS)


def shortened(posterior: Term, side: int) -> Term:
    """The posterior, or for a long constant a decimal just above (side 1) or below (-1) it."""
    if posterior.names or length(posterior) <= _LONGEST:
        return posterior
    value = value_of(posterior)
    if value is None or not 0 < value < 1:
        return posterior
    room = min(rational(value), rational(1 - value))
    unit = fmpq(10) ** (int(rational(arb(room).log() / arb(10).log()).floor()) - 3)
    return num(((rational(value) / unit).floor() + max(side, 0)) * unit)


def optima(region: Context, loss: Shape) -> Iterator[Term]:
    """Each inverse as it is, then clipped, then joined to those of the other pieces."""
    run = live_run(region, loss)
    solved = [list(inverses(piece)) for piece in run]
    for piece, solutions in zip(run, solved, strict=True):
        for solution in solutions:
            yield solution
            if "oo" not in (piece.low.op, piece.high.op):
                yield call("max", piece.low, call("min", piece.high, solution))
    if run and all(solved):
        yield from (_joined(region, run, [row[k] for row in solved]) for k in (0, -1))
    yield from loss.knots[1:-1]
    if run:
        return
    for piece in (Piece(region, loss.term, k) for k in loss.pieces):
        slope = piece.form(piece.formula(P, 1))
        if slope:
            yield from roots(piece.inside, slope, loss.output)


def _joined(region: Context, run: list[Piece], solutions: list[Term]) -> Term:
    rising = seen_signs(run[0].inside, derivative(run[0].link or NIL, run[0].x.data)) != NEG
    before, within = ("<=", "<") if rising else (">=", ">")
    stages: list[tuple[str, Term, Term]] = []
    for piece, solution in zip(run, solutions, strict=True):
        start, stop = piece.link_at(1), piece.link_at(-1)
        if (
            start is not None
            and is_inner(region, start)
            and (not stages or stages[-1][1] is not start)
        ):
            stages.append((before, start, piece.low))
        stages.append((within, stop or ONE, solution))
    whole = run[-1].high if is_inner(region, stages[-1][1]) else stages.pop()[2]
    for relation, bound, value in reversed(stages):
        whole = call("where", compare(P, relation, bound), value, whole)
    return whole


def posterior_maps(region: Context, loss: Shape) -> Iterator[tuple[Term, Term, Term]]:
    """The link, with the posteriors between which it may undo the optimum, the widest first."""
    run = [
        piece
        for piece in live_run(region, loss)
        if piece.link is not None and (piece.is_live or is_inner(piece.inside, piece.link))
    ]
    if not run:
        return
    x, links = run[0].x, [tidy(piece.inside, piece.link or NIL) for piece in run]
    whole = links[-1]
    for piece, (link, following) in reversed(list(zip(run, pairwise(links), strict=False))):
        whole = (
            whole if link is following else call("where", compare(x, "<", piece.high), link, whole)
        )
    first, last = run[0].link_at(1), run[-1].link_at(-1)
    if run[-1].high is not loss.high and last is not None and last.op != "oo":
        whole = call("where", compare(x, ">=", run[-1].high), shortened(last, -1), whole)
    if run[0].low is not loss.low and first is not None and first.op != "oo":
        whole = call("where", compare(x, "<=", run[0].low), shortened(first, 1), whole)
    limits = [
        p for piece in run for side in (1, -1) if (p := piece.link_at(side)) and is_inner(region, p)
    ]
    point = next(iter(samples(region, *limits)), None)
    marks = [
        NIL,
        ONE,
        *limits,
        *(num(x) for k in (6, 3, 2, 1) for x in (fmpq(1, 10**k), 1 - fmpq(1, 10**k))),
    ]
    places = {mark: value for mark in marks if point and (value := point.value(mark)) is not None}
    ranges = [(a, b) for a in places for b in places if places[a] < places[b]]
    for low, high in sorted(ranges, key=lambda pair: -rational(places[pair[1]] - places[pair[0]])):
        yield whole, shortened(low, 1), shortened(high, -1)


def enclosure(x: arb, low: arb, high: arb) -> tuple[str, str]:
    """Decimals close on either side of a number, and within an interval around it."""
    if high == 1 and high - x < arb(10) ** -DIGITS / 2:
        return f"{10**DIGITS - 1}e-{DIGITS}", "1"
    room = min((abs(x), x - low, high - x), key=lambda gap: gap.mid())
    room = room.max(abs(x) * 1e-24)  # x itself is known to about 69 digits
    places = DIGITS - int(rational(room.log() / arb(10).log()).floor())
    whole = int((rational(x) * fmpq(10) ** places).floor())
    first, last = (f"{n}e{-places}" for n in (whole - 1, whole + 2))
    return first, last
