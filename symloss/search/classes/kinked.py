"""Proposes what is proved of a loss with clamps, margins or penalties."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from flint import arb, fmpq

from symloss.kernel.classes.kinks import KINKS, branches
from symloss.kernel.classes.model import Classes, as_own, entries_in
from symloss.kernel.classes.pairs import Guess
from symloss.kernel.classes.sums import opened
from symloss.kernel.classes.variants import has_sum, in_probabilities
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal
from symloss.kernel.terms import ANY, NEG, NIL, NONNEG, NONPOS, POS, ZERO, Term, subterms
from symloss.search.points.numbers import along, recognise, sign_changes, spread
from symloss.search.points.sampling import samples


def kinks_in(loss: Classes) -> list[Term]:
    """The kinks that move with the outputs."""
    parts = (part for part in subterms(*loss.bodies) if part.op in KINKS)
    return [x for x in parts if any(e.data[0] == loss.output for e in entries_in(x))]


@lru_cache(maxsize=64)
def _clamped(term: Term) -> Term | None:
    loss = Classes(term)
    if loss.independent or len(loss.bodies) > 1 or not kinks_in(loss):
        return None
    in_q = Classes(in_probabilities(term))
    tests = [branches(kink)[0] for kink in kinks_in(in_q)]
    alone = all(len(entries_in(test)) == 1 and not has_sum(test) for test in tests)
    return in_q.term if alone else None


def clamped(loss: Classes) -> Classes | None:
    """The loss in q, if it is on the simplex, and has kinks that each see one probability."""
    term = _clamped(loss.term)
    return None if term is None else Classes(term)


def smooth_range(loss: Classes) -> tuple[fmpq, fmpq]:
    """The widest interval of outputs in which a ``clamped`` loss has no kink."""
    cuts = {fmpq(0), fmpq(1)}
    for kink in kinks_in(loss):
        for test in subterms(branches(kink)[0]):
            if test.op != "compare":
                continue
            gap = opened(as_own(test.args[0] - test.args[1]))
            if gap.names - {"q"}:
                raise Rejected("a kink moves with a parameter")
            line = spread(fmpq(0), fmpq(1), 31)
            for root in sign_changes(along(gap, "q"), line):
                exact = recognise(arb(root), 55)
                if exact is None:
                    raise Rejected("a kink is not at a rational output")
                cuts.add(exact)
    return max(pairwise(sorted(cuts)), key=lambda ends: ends[1] - ends[0])


def seen(goal: Goal) -> int:
    """The weak sign that a term, which is the goal's claim, has at the samples."""
    with suppress(Rejected):
        if goal.context.normal(goal.claim) is NIL:
            return ZERO
    found = 0
    for point in samples(goal.context, goal.claim):
        found |= point.sign(goal.claim)
    return {NEG: NONPOS, POS: NONNEG, 0: ZERO}.get(found & ~ZERO, ANY)


def signs_for(premises: Callable[[Guess], object]) -> Iterator[tuple[int, ...]]:
    """The signs that a rule asks for as it draws up its premises, unless it does not apply."""
    found: list[int] = []

    def guess(goal: Goal) -> int:
        found.append(seen(goal))
        return found[-1]

    with suppress(Rejected):
        premises(guess)
        yield tuple(found)
