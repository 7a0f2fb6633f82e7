"""Slopes of a formula that may have kinks: max, min, abs and where.

A formula is *piecewise smooth* on an open set if it meets ``piecewise_smooth`` there. It is then
locally Lipschitz. At a kink, each of its one-sided slopes is a mixture of those of the branches
that meet there, and the mean value theorem holds with such mixtures (Lebourg's form of it).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from symloss.kernel.errors import Rejected
from symloss.kernel.functions import FUNCTIONS
from symloss.kernel.meter import tick
from symloss.kernel.rules import defined
from symloss.kernel.terms import (
    NIL,
    ONE,
    Term,
    add,
    all_of,
    any_of,
    call,
    compare,
    implies,
    mul,
    subterms,
    var,
)

KINKS = ("max", "min", "abs", "where")
Rates = Mapping[str, Term]  # how fast each variable moves
AtKink = Callable[[Term, Term, Term], Term]  # the slope at a kink, from its branches' slopes


def branches(kink: Term) -> tuple[Term, Term, Term]:
    """A condition, the value where it holds, and the value elsewhere."""
    match kink.op, kink.args:
        case "abs", (x,):
            return compare(x, ">="), x, -x
        case "max", (first, second):
            return compare(first, ">=", second), first, second
        case "min", (first, second):
            return compare(first, "<=", second), first, second
        case "where", (condition, first, second):
            return condition, first, second
    raise Rejected(f"this {kink.op} does not have two branches")


def _seam(condition: Term) -> Term:
    """A condition that is true wherever this one changes its value."""
    if condition.op == "compare":
        return compare(condition.args[0], "==", condition.args[1])
    return any_of(*map(_seam, condition.args))


def slope(term: Term, rates: Rates, at_kink: AtKink | None = None) -> Term:
    """The derivative of a term, as its variables move at these rates.

    Without ``at_kink``, the slope at a kink is that of the branch which gives the value.

    >>> slope(call("max", var("x"), 1), {"x": ONE})
    where(compare(6, x, 1), 1, 0)
    """
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if node.names.isdisjoint(rates):
            return NIL
        if node not in done:
            tick(100 + 20 * len(node.args))
            done[node] = by_branches(node) if node.op in KINKS else by_chain_rule(node)
        return done[node]

    def by_branches(node: Term) -> Term:
        condition, first, second = branches(node)
        chosen = call("where", condition, visit(first), visit(second))
        if at_kink is None:
            return chosen
        return call("where", _seam(condition), at_kink(node, visit(first), visit(second)), chosen)

    def by_chain_rule(node: Term) -> Term:
        if node.op == "var":
            return rates[node.data]
        moving = [
            (index, rate) for index, x in enumerate(node.args) if (rate := visit(x)) is not NIL
        ]
        return add(*(_part(node, index, rate) for index, rate in moving))

    return visit(term)


def _part(term: Term, index: int, rate: Term) -> Term:
    """What one argument, which moves at this rate, adds to the term's slope."""
    args = term.args
    match term.op:
        case "add":
            return rate
        case "mul":
            others = [*args[:index], *args[index + 1 :]]
            if rate.op == "div" and rate.args[1] in others:
                # In q*log(q) this cancels q/q, which no interval around 0 would bound.
                others.remove(rate.args[1])
                rate = rate.args[0]
            return mul(*others, rate)
        case "div":
            return -term * rate / args[1] if index else rate / args[1]
        case "ipow" if term.data == 0:
            return NIL
        case "ipow":
            return mul(term.data, args[0] ** (term.data - 1), rate)
        case "pow" if index == 0:
            return args[1] * call("pow", args[0], args[1] - 1) * rate
        case "pow":
            return term * call("log", args[0]) * rate
        case op if op in FUNCTIONS:
            return FUNCTIONS[op].slope(args[0]) * rate
    raise Rejected(f"{term.op} may have no derivative")


@lru_cache(maxsize=4096)
def partial(term: Term, name: str) -> Term:
    return slope(term, {name: ONE})


def _unbroken(term: Term, names: frozenset[str]) -> Iterator[Term]:
    for part in subterms(term):
        if part.op == "where" and not part.args[0].names.isdisjoint(names):
            condition, first, second = part.args
            yield implies(_seam(condition), compare(first, "==", second))


def piecewise_smooth(term: Term, *names: str) -> list[Term]:
    """Conditions that a term is defined, has no jump, and has slopes on both sides of each kink."""
    slopes = (slope(term, {name: ONE}, lambda _, first, second: first + second) for name in names)
    return [defined(term), *map(defined, slopes), *_unbroken(term, frozenset(names))]


class Mixtures:
    """Gives each kink a variable for the share that its first branch has in the slope there."""

    def __init__(self) -> None:
        self._shares: dict[Term, Term] = {}

    def __call__(self, kink: Term, first: Term, second: Term) -> Term:
        share = self._shares.setdefault(kink, var(f"_share{len(self._shares)}"))
        return share * first + (1 - share) * second

    def bounds(self, claim: Term) -> Term:
        """The condition that the shares in a claim are in [0, 1]."""
        used = [share for share in self._shares.values() if share.data in claim.names]
        return all_of(*(all_of(compare(x, ">="), compare(x, "<=", 1)) for x in used))


def differentiable(term: Term, *names: str) -> list[Term]:
    """Conditions that a term is piecewise smooth, and that its branches meet with equal slopes."""
    pairs = ((slope(term, {name: ONE}, Mixtures()), partial(term, name)) for name in names)
    agree = [compare(mixed, "==", plain) for mixed, plain in pairs if mixed is not plain]
    return piecewise_smooth(term, *names) + agree
