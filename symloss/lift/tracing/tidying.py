"""Rewrites of a lifted formula: shifts that cancel, repeated tests, and clamps in the tails."""

from __future__ import annotations

from collections.abc import Sequence

from symloss.kernel.terms import ANY, FALSE, NEG, NIL, POS, TRUE, Term, subterms
from symloss.lift.checking.sampling import Line, switches
from symloss.lift.tracing import building as al
from symloss.lift.tracing.signs import flipped
from symloss.numeric import bigfloat

TAIL = 9.0  # the logit beyond which a clamp is taken for a guard against overflow


def _outermost(term: Term, ops: tuple[str, ...]) -> list[Term]:
    return [part for part in subterms(term) if part.op in ops][::-1]


def without_shifts(term: Term, points: Sequence[bigfloat.Point], along: Sequence[Line]) -> Term:
    """Drop each maximum that is subtracted inside an exponential only to be put back."""
    for shift in _outermost(term, ("max", "min")):
        inside = (part.args[0] for part in subterms(term) if part.op in ("exp", "softplus"))
        if any(shift in al.parts(exponent) for exponent in inside):
            simpler = al.replace(term, {shift: NIL})
            spread = (line.at(t) for line in along for t in line.cover([term]) if abs(t) < 300)
            if bigfloat.agree(term, simpler, points) and bigfloat.agree(term, simpler, spread):
                term = simpler
    return term


def without_repeats(term: Term) -> Term:
    """Inside each branch of a where, resolve the switches that its own condition decides."""
    for part in _outermost(term, ("where",)):
        test, then, otherwise = part.args
        simpler = al.where(test, _assuming(then, test), _assuming(otherwise, al.negate(test)))
        if simpler is not part and (changed := al.replace(term, {part: simpler})) is not term:
            return without_repeats(changed)
    return term


def _assuming(term: Term, test: Term) -> Term:
    if test.op != "compare":
        return term
    known = {al.sub(*test.args): test.data, al.sub(*test.args[::-1]): flipped(test.data)}
    chosen: dict[Term, Term] = {}
    for part in _outermost(term, ("max", "min", "compare", "abs")):
        first, second = (*part.args, NIL)[:2]
        signs = known.get(al.sub(first, second), ANY)
        if part.op == "compare":
            if not signs & part.data or not signs & ~part.data:
                chosen[part] = TRUE if signs & part.data else FALSE
        elif not signs & NEG or not signs & POS:
            other = al.neg(first) if part.op == "abs" else second
            chosen[part] = first if bool(signs & NEG) == (part.op == "min") else other
    return al.replace(term, chosen) if chosen else term


def without_clamps(term: Term, along: Sequence[Line]) -> Term:
    """Resolve each switch that changes sides only in the tails, as it is in the middle."""
    middle = along[0].at(0.0)
    chosen: dict[Term, Term] = {}
    for part in _outermost(term, ("max", "min", "compare")):
        if part.names and part.names <= set(along[0].names):
            own = switches([part])[-1]
            crossings = [
                t
                for line in along
                for t in line.zeros(own, sorted({*line.grid(), *line.crossings(part.args)}))
            ]
            if min(map(abs, crossings), default=0.0) > TAIL:
                if part.op == "compare":
                    chosen[part] = TRUE if bigfloat.is_true(part, middle) else FALSE
                else:
                    first = (bigfloat.value(own, middle) > 0) == (part.op == "max")
                    chosen[part] = part.args[0 if first else 1]
    # A clamp that an earlier one kept idle can act once that is gone.
    return without_clamps(al.replace(term, chosen), along) if chosen else term
