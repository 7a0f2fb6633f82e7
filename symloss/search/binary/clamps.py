"""Where a clamp or an epsilon is idle: the range on which a property that it spoils still holds."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.formulas.printing import show
from symloss.kernel.binary.findings import HoldsOn
from symloss.kernel.binary.properties import P
from symloss.kernel.certificate import Theorem
from symloss.kernel.context import Context
from symloss.kernel.findings import Fails, Written
from symloss.kernel.terms import HALF, NIL, ONE, POS, Term, all_of, between, num, substitute
from symloss.search.binary.counterexamples import counterexamples
from symloss.search.binary.formulas import is_inner, shortened
from symloss.search.binary.prover import live_run
from symloss.search.binary.shaping import Piece
from symloss.search.binary.study import BinaryStudy
from symloss.search.points.numbers import Point
from symloss.search.points.sampling import seen_signs
from symloss.search.study import FIRST_TRY, Outcome

_RARE = num(1) / 1000  # a piece for just the posteriors this close to an end is a clamp's
_WIDENINGS = (1, 10, 1000)  # of the part that is cut off, since the optimum may jump near a clamp


def holds_on(study: BinaryStudy, failure: Fails) -> Outcome:
    """An open range that leaves out a counterexample, and on which its property holds."""
    name = failure.name or ""

    def work() -> Theorem | None:
        for low, high in _ranges(study, name):
            if _lies_within(failure, low, high):
                continue
            if name != "convex" and not study.parameters:
                bounded = study.loss.for_posteriors(between(low, P, high))
                if any(counterexamples(bounded, name, study.budget, thorough=False)):
                    continue
            finding = HoldsOn(name, (Written(show(low)), Written(show(high))))
            if theorem := study.establish(finding, FIRST_TRY):
                return theorem
        return None

    return study.guarded(work, "no range was found on which it holds")


def _ranges(study: BinaryStudy, name: str) -> Iterator[tuple[Term, Term]]:
    """The outputs between the clamps, for convexity, or else the posteriors that have them."""
    region, loss = study.typical()
    run = [piece for piece in live_run(region, loss) if not _is_marginal(region, piece)]
    if not run:
        return
    first, last = run[0], run[-1]
    if name == "convex":
        is_cut_off = (first.low, last.high) != (loss.low, loss.high)
        if is_cut_off and "oo" not in (first.low.op, last.high.op):
            yield first.low, last.high
        return
    start, stop = first.link_at(1), last.link_at(-1)
    low = shortened(start, 1) if start is not None and is_inner(region, start) else NIL
    high = shortened(stop, -1) if stop is not None and is_inner(region, stop) else ONE
    if (low, high) == (NIL, ONE):
        return
    for factor in _WIDENINGS[:1] if study.parameters else _WIDENINGS:
        ends = (low, high) if factor == 1 else (factor * low, 1 - factor * (1 - high))
        if seen_signs(region, HALF - ends[0]) == seen_signs(region, ends[1] - HALF) == POS:
            yield ends


def _is_marginal(region: Context, piece: Piece) -> bool:
    start, stop = piece.link_at(1), piece.link_at(-1)
    if start is None or stop is None or "oo" in (start.op, stop.op):
        return False
    return POS in (seen_signs(region, _RARE - stop), seen_signs(region, start - 1 + _RARE))


def _lies_within(failure: Fails, low: Term, high: Term) -> bool:
    """Whether the counterexample is one for the range too."""
    values = {key: value.term for key, value in failure.counterexample.items()}
    keys = ("left", "right") if failure.name == "convex" else ("p", "p_low", "p_high")
    inside = all_of(*(between(low, values[key], high) for key in keys if key in values))
    return bool(Point({}).truth(substitute(inside, values)))
