"""Leaves high powers unexpanded, by proving the claim for any values that the bases could have."""

from __future__ import annotations

from itertools import combinations

from symloss.formulas.transform import replace
from symloss.kernel.context import Context
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import (
    NEG,
    NIL,
    ONE,
    POS,
    ZERO,
    Term,
    all_of,
    compare,
    implies,
    subterms,
    var,
)
from symloss.search.points.sampling import samples, seen_signs
from symloss.search.prover import Prover

MAX_EXPANDED = 12  # the highest power of a sum that is simply multiplied out
_STEPS = 100  # for the order of two bases


def large_bases(claim: Term) -> list[Term]:
    """The sums that the claim raises to a high power."""
    powers = (part for part in subterms(claim) if part.op == "ipow")
    bases = (part.args[0] for part in powers if abs(part.data) > MAX_EXPANDED)
    return list(dict.fromkeys(base for base in bases if base.op == "add" and base.names))


def with_bases_named(prover: Prover, goal: Goal) -> Proof | None:
    """Make each such base a variable, of which only its order among the others is kept."""
    region, bases = goal.context, large_bases(goal.claim)
    named = {base: var(f"_base{base.depth}_{index}") for index, base in enumerate(bases)}
    claim = replace(goal.claim, named)
    named = {base: name for base, name in named.items() if name.data in claim.names}
    if not named or not samples(region, goal.claim):
        return None
    others = [var(name) for name in sorted(claim.names & goal.claim.names)]
    kept = [compare(*fact) for fact in region.facts if fact[0].names <= claim.names]
    pairs = [(base, other) for base in named for other in (NIL, ONE, -ONE, *others)]
    for left, right in (*pairs, *combinations(named, 2)):
        if (order := _order(prover, region, left, right)) is not None:
            kept.append(compare(named[left], order, named.get(right, right)))
    general = implies(all_of(*kept), claim)
    if not kept:
        return None
    names = tuple(name.data for name in named.values())
    return prover.apply(goal, "instance", general, names, tuple(named))


def _order(prover: Prover, region: Context, left: Term, right: Term) -> int | None:
    """The signs of left - right, if it is proved to keep to one side of zero."""
    seen = seen_signs(region, left - right)
    if seen not in (NEG, POS):
        return None
    for allowed in (seen, seen | ZERO):
        with prover.budget.allowance(_STEPS):
            if prover.prove(Goal(region, compare(left, allowed, right))):
                return allowed
    return None
