"""A formula with kinks, as analytic pieces in one variable.

A *kink* is an ``abs``, ``max``, ``min``, ``where`` or real power that involves the variable. The
sign of its *gap* says which branch it takes. Choosing a branch for one kink after another ends in a
formula without kinks, a *piece*, which is analytic on its open domain. So is each gap on the way.

A point is *smooth* if no gap on its way is zero, other than gaps without the variable. It is
*regular* unless some gap on its way is zero while its first or second derivative is not. A gap that
is zero at a point is either zero all around it, or has an isolated zero there, and a function has
only countably many of those. So at all but countably many points, each gap keeps its sign nearby:
the point is regular, and the formula equals one piece around it. That is so at every smooth point.

Everything here presumes that the formula is defined on an interval around the point.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from symloss.kernel.calculus import derivative
from symloss.kernel.functions import DEFINITIONS
from symloss.kernel.meter import tick
from symloss.kernel.proofs import require
from symloss.kernel.terms import (
    FALSE,
    NEG,
    NIL,
    POS,
    TRUE,
    ZERO,
    Term,
    all_of,
    any_of,
    call,
    compare,
    implies,
    rebuild,
    subterms,
)
from symloss.kernel.text.parser import settle

MAX_PIECES = 800
KINKS = frozenset({"abs", "max", "min", "where", "pow"})
_JUMPS = frozenset({"where"})  # every other operation is continuous on its domain


class Fork(NamedTuple):
    """The formula equals ``branches[s]`` wherever it is defined and ``gap`` has the sign s."""

    gap: Term
    branches: Mapping[int, Term]


def _rewritten(term: Term, rewrite: Callable[[Term], Term]) -> Term:
    done: dict[Term, Term] = {}
    for node in subterms(term):
        done[node] = rewrite(rebuild(node, tuple(map(done.get, node.args, node.args))))
    tick(40 * len(done))
    return done[term]


@lru_cache(maxsize=1024)
def written_out(term: Term, name: str) -> Term:
    """With its definition in place of each defined function that involves the variable."""

    def rewrite(node: Term) -> Term:
        if node.op in DEFINITIONS and name in node.names:
            return written_out(DEFINITIONS[node.op](*node.args), name)
        return node

    return _rewritten(term, rewrite)


def _first_kink(term: Term, name: str, kinds: frozenset[str]) -> Term | None:
    """The first kink that evaluation completes. For a ``where``, its first comparison."""
    if name not in term.names:
        return None
    if term.op == "where":
        term = term.args[0]
        while term.op != "compare":
            require(term.args, "a condition has no comparison")
            term = term.args[0]
    for arg in term.args:
        if (inner := _first_kink(arg, name, kinds)) is not None:
            return inner
    return term if term.op in kinds or term.op == "compare" else None


def _with_branch(term: Term, kink: Term, branch: Term) -> Term:
    """The term with a branch in place of a kink, and without any ``where`` that this decides."""
    done = {kink: branch}
    for node in subterms(term):
        if node in done:
            continue
        args = tuple(done[arg] for arg in node.args)
        test = settle(args[0]) if node.op == "where" else None
        if test is None:
            done[node] = rebuild(node, args)
        elif test in (TRUE, FALSE):
            done[node] = args[1 if test is TRUE else 2]
        else:
            done[node] = call("where", test, *args[1:])
    tick(40 * len(done))
    return done[term]


@lru_cache(maxsize=4096)
def fork(term: Term, name: str, kinds: frozenset[str] = KINKS) -> Fork | None:
    """The term at its first kink, if any, whose gap is defined wherever the term is."""
    kink = _first_kink(term, name, kinds)
    if kink is None:
        return None
    first, *others = kink.args
    if kink.op == "abs":
        gap, values = first, (-first, NIL, first)
    elif kink.op == "pow":  # with a negative base it is undefined, so any branch will do
        gap, values = first, (NIL, NIL, call("exp", others[0] * call("log", first)))
    else:
        require(len(others) == 1, "a kink has more than two branches")
        gap = first - others[0]
        if kink.op == "compare":
            below, at, above = (TRUE if kink.data & sign else FALSE for sign in (NEG, ZERO, POS))
            values = below, at, above
        else:
            values = (others[0], first, first) if kink.op == "max" else (first, first, others[0])
    branches = zip((NEG, ZERO, POS), values, strict=True)
    return Fork(gap, {sign: _with_branch(term, kink, value) for sign, value in branches})


class Pieces(NamedTuple):
    """``derivatives`` are those of order 0, 1 and 2 of the piece that a point is on."""

    derivatives: tuple[Term, ...]
    regular: Term
    smooth: Term
    size: int  # the number of pieces


def pieces_of(term: Term, name: str) -> Pieces:
    """The derivatives of a term, and the conditions under which they are right.

    >>> from symloss.kernel.terms import var
    >>> pieces_of(call("abs", var("x")), "x").derivatives[1]
    where(compare(4, x, 0), 1, where(compare(1, x, 0), -1, 0))
    """
    return _pieces(written_out(term, name), name)


@lru_cache(maxsize=4096)
def _pieces(term: Term, name: str) -> Pieces:
    found = fork(term, name)
    if found is None:
        slope = derivative(term, name)  # refuses a term that may not be analytic
        return Pieces((term, slope, derivative(slope, name)), TRUE, TRUE, 1)
    gap, parts = found.gap, []
    for sign in (POS, NEG, ZERO):
        parts.append(_pieces(found.branches[sign], name))
        require(sum(part.size for part in parts) <= MAX_PIECES, "the formula has too many kinks")
    above, below, at = parts
    positive, negative = compare(gap, POS), compare(gap, NEG)
    derivatives = tuple(
        call("where", positive, first, call("where", negative, second, third))
        for first, second, third in zip(*(part.derivatives for part in parts), strict=True)
    )
    slope = derivative(gap, name)
    is_flat = all_of(compare(slope, ZERO), compare(derivative(slope, name), ZERO))
    regular = any_of(
        all_of(positive, above.regular),
        all_of(negative, below.regular),
        all_of(is_flat, compare(gap, ZERO), at.regular),
    )
    smooth = any_of(all_of(positive, above.smooth), all_of(negative, below.smooth))
    if name not in gap.names:
        smooth = any_of(smooth, all_of(compare(gap, ZERO), at.smooth))
    return Pieces(derivatives, regular, smooth, sum(part.size for part in parts))


def of_nearby_branches(term: Term, name: str, claim: Callable[[Term], Term]) -> Term:
    """The condition that a claim holds of each branch that the term may take close to a point.

    Only ``where`` is taken apart, so each such branch is continuous on its domain, as is each gap.
    A gap that is positive at points ever closer to this one is therefore not negative at it.
    """
    count = 0

    def walk(part: Term) -> Term:
        nonlocal count
        found = fork(part, name, _JUMPS)
        if found is None:
            count += 1
            require(count <= MAX_PIECES, "the formula has too many kinks")
            return claim(part)
        at_the_limit = ZERO if name in found.gap.names else 0
        reaching: dict[Term, int] = {}  # the signs at this point, for each branch
        for sign, branch in found.branches.items():
            reaching[branch] = reaching.get(branch, 0) | sign | at_the_limit
        return all_of(*(implies(compare(found.gap, s), walk(x)) for x, s in reaching.items()))

    return walk(term)


def is_continuous(term: Term, name: str) -> Term:
    """A condition under which the term is defined at a point, and continuous there."""
    return of_nearby_branches(term, name, lambda branch: compare(branch, ZERO, term))
