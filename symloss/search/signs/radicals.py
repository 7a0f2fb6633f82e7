"""Changes a variable so that roots disappear, which leaves polynomials to be factored."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from symloss.kernel import algebra
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import (
    POS,
    Term,
    all_of,
    between,
    call,
    compare,
    implies,
    num,
    substitute,
    subterms,
    var,
)
from symloss.search.points.sampling import linear_in_variable

if TYPE_CHECKING:
    from symloss.search.signs.prover import SignProver

_MAX_ORDER = 6  # of a root


class Change(NamedTuple):
    """A new variable takes the name of the old. Each is given as a formula in the other."""

    name: str
    old: Term
    new: Term
    range: Term  # of the new variable


class _Radical(NamedTuple):
    """A root of offset + slope*x."""

    atom: Term
    offset: Term
    slope: Term


def without_roots(prover: SignProver, goal: Goal) -> Proof | None:
    """Prove the sign of a factor in a variable of which its roots are rational functions."""
    for change in _changes(goal.claim.args[0]):
        try:
            if proof := _changed(prover, goal, change):
                return proof
        except Rejected:
            continue
    return None


def _changes(factor: Term) -> Iterator[Change]:
    """For the first variable that has such roots: one that frees two at once, or else one."""
    atoms = [t for t in subterms(factor) if t.op == "expk" and algebra.radicand(t) is not None]
    for name in sorted(factor.names):
        x, radicals = var(name), []
        for atom in atoms:
            line = linear_in_variable(atom.args[0].args[0], name)
            if line and line[0].op == line[1].op == "num" and atom.data.q <= _MAX_ORDER:
                radicals.append(_Radical(atom, *line))
        square_roots = [radical for radical in radicals if radical.atom.data.q == 2]
        for first, second in combinations(square_roots, 2):
            if first.slope.data * second.slope.data < 0:
                yield _on_circle(x, first, second)
                return
        for atom, offset, slope in radicals[:2]:
            order = int(atom.data.q)
            root = Term("expk", atom.args, atom.data / atom.data.p)
            yield Change(name, (x**order - offset) / slope, root, compare(x, POS))
        if radicals:
            return


def _on_circle(x: Term, first: _Radical, second: _Radical) -> Change:
    """Two roots that vanish at opposite ends are a sine and a cosine: use the half angle."""
    start, end = (-radical.offset / radical.slope for radical in (first, second))
    share = (x - start) / (end - start)
    tangent = call("sqrt", share) / (1 + call("sqrt", 1 - share))
    old = start + (end - start) * (2 * x / (1 + x**2)) ** 2
    return Change(x.data, old, tangent, between(num(0), x, num(1)))


def _changed(prover: SignProver, goal: Goal, change: Change) -> Proof | None:
    """The goal is an instance of what is proved in the new variable, written in another way."""
    region, name = goal.context, change.name
    facts = all_of(*(compare(*fact) for fact in region.facts))
    moved_facts, moved = (substitute(part, {name: change.old}) for part in (facts, goal.claim))
    general = implies(all_of(change.range, moved_facts), moved)
    special = substitute(moved, {name: change.new})
    step = prover.step(Goal(region, special), "instance", general, (name,), (change.new,))
    return prover.close(step) and prover.apply(goal, "add", (special,))
