"""The terms of generic claims, and their derivatives.

=============================  ===============================================================
term                           meaning
=============================  ===============================================================
apply(k, a, ...)               the k-th derivative, in its first argument, of the function that
                               ``data`` names, where that exists. The function itself is defined
                               everywhere. For k = -1, its value where it is continuous.
sum(N, bind(i, b))             over the whole numbers 1 <= i <= N
integral(X, bind(x, b))        for some measure that depends on X alone, where it is finite. For
                               a whole number X the measure may be the one that gives the sum.
limit(a, bind(x, b))           as x falls to a, or rises to a = oo, where it is finite
forall(bind(x, given(g, c)))   c is defined and true for each x at which g is
iid(m, bind(t, b))             b at t = 1, 2, ... are independent draws of one law, with mean m
=============================  ===============================================================
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from symloss.kernel.encoding import REAL_OPERATIONS, Operations
from symloss.kernel.errors import Rejected
from symloss.kernel.functions import FUNCTIONS
from symloss.kernel.meter import tick
from symloss.kernel.proofs import require
from symloss.kernel.rules import defined
from symloss.kernel.terms import (
    INFINITY,
    NIL,
    ONE,
    POS,
    TRUE,
    Term,
    add,
    all_of,
    any_of,
    between,
    bind,
    call,
    compare,
    mul,
    num,
    substitute,
    subterms,
    var,
)

TOTALS = ("sum", "integral", "limit")
ATOMS = ("apply", *TOTALS)
CONTINUOUS = -1
MAX_PARTS = 20_000  # of a sum that is written out
MAX_WRITTEN_OUT = 100  # terms of a sum whose length is a number

OPERATIONS: Operations = {
    **REAL_OPERATIONS,
    "apply": ("formula", "name", "formula"),
    "bind": ("binder", "name", ("formula",)),
    "given": ("formula", None, ("condition", "condition")),
    "forall": ("condition", None, ("binder",)),
    **dict.fromkeys(TOTALS, ("formula", None, ("end", "binder"))),
}


def applied(name: str, order: int, *args: Term) -> Term:
    return Term("apply", (num(order), *args), name)


def order_of(atom: Term) -> int:
    order = atom.args[0]
    require(order.op == "num" and order.data.q == 1 and order.data >= CONTINUOUS, "a bad order")
    require(len(atom.args) > 1, "a function has no argument")
    return int(order.data.p)


def at(binder: Term, value: Term) -> Term:
    return substitute(binder.args[0], {binder.data: value})


def _counted(size: Term) -> list[Term] | None:
    """1, ..., N, if N is a small whole number."""
    small = size.op == "num" and size.data.q == 1 and 0 <= size.data <= MAX_WRITTEN_OUT
    return [num(k + 1) for k in range(int(size.data.p))] if small else None


def index(value: Term, size: Term) -> Term:
    """The value is one of 1, ..., N. No user's function can be named ``index``."""
    if (members := _counted(size)) is not None:
        return any_of(*(compare(value, "==", member) for member in members))
    whole = compare(applied("index", 0, value, size), POS)
    return all_of(whole, compare(value, ">=", 1), compare(value, "<=", size))


def total(op: str, size: Term, binder: Term) -> Term:
    """A sum, integral or limit. A sum of a few terms is written out."""
    if op == "sum" and (members := _counted(size)) is not None:
        parts = len(members) * sum(1 for _ in subterms(binder))
        require(parts <= MAX_PARTS, f"written out, a sum has more than {MAX_PARTS} parts")
        tick(100 * parts)
        return add(*(at(binder, member) for member in members))
    return Term(op, (size, binder))


def reach(atom: Term, point: Term) -> Term:
    """A condition that holds at every point on which a total's value depends."""
    size = atom.args[0]
    if atom.op == "limit":
        return compare(point, ">", 1) if size is INFINITY else between(size, point, size + 1)
    return index(point, size) if atom.op == "sum" else TRUE


def forall(name: str, guard: Term, claim: Term) -> Term:
    return Term("forall", (bind(name, Term("given", (guard, claim))),))


def atoms_in(term: Term) -> Iterator[Term]:
    """The outermost function values and totals, perhaps more than once."""
    tick(20)
    if term.op in ATOMS:
        yield term
    else:
        for arg in dict.fromkeys(term.args):
            yield from atoms_in(arg)


@lru_cache(maxsize=65536)
def is_plain(term: Term) -> bool:
    """Whether a term has no quantifier. If it is defined, defining more of it keeps its value."""
    if term.op in TOTALS:
        size, binder = term.args
        bounded = is_plain(size) or (size is INFINITY and term.op == "limit")
        return bounded and is_plain(binder.args[0])
    if term.op == "apply":
        order_of(term)
    special = term.op in ("forall", "given", "bind", "holds", "oo") or term.op not in OPERATIONS
    return not special and all(map(is_plain, term.args))


@lru_cache(maxsize=65536)
def is_sentence(term: Term) -> bool:
    """Whether a condition's quantifiers stand only inside ``and`` and other quantifiers."""
    if term.op == "forall":
        body = term.args[0].args[0]
        return body.op == "given" and is_plain(body.args[0]) and is_sentence(body.args[1])
    if term.op == "iid":
        return is_plain(term.args[0]) and is_plain(term.args[1].args[0])
    return all(map(is_sentence, term.args)) if term.op == "and" else is_plain(term)


def slope(term: Term, name: str) -> Term:
    """The derivative by the chain rule. Wherever this is defined, the term has that derivative."""
    return add(mul(0, term), _chain(term, name))


@lru_cache(maxsize=16384)
def _chain(term: Term, name: str) -> Term:
    tick(100)
    if name not in term.names:
        return NIL
    op, args = term.op, term.args
    if op == "var":
        return ONE
    if op == "where" and (name not in args[0].names or args[0].op == "compare"):
        branch = call("where", args[0], _chain(args[1], name), _chain(args[2], name))
        if name not in args[0].names:
            return branch
        gap = args[0].args[0] - args[0].args[1]  # while it is not zero, the branch stays the same
        return branch + 0 * (_chain(gap, name) / gap)
    if op == "sum" and name not in args[0].names:
        return Term(op, (args[0], bind(args[1].data, _chain(args[1].args[0], name))))
    moving = [place for place, arg in enumerate(args) if name in arg.names]
    return add(*(mul(_partial(term, place), _chain(args[place], name)) for place in moving))


def _partial(term: Term, place: int) -> Term:
    args = term.args
    match term.op:
        case "add":
            return ONE
        case "mul":
            return mul(*args[:place], *args[place + 1 :])
        case "div":
            return -term / args[1] if place else 1 / args[1]
        case "ipow":
            return term.data * args[0] ** (term.data - 1) if term.data else NIL
        case "pow":
            return term * call("log", args[0]) if place else args[1] * term / args[0]
        case "max" | "min" if len(args) == 2:
            lead = (args[place] - args[1 - place]) * (1 if term.op == "max" else -1)
            return (1 + lead / call("abs", lead)) / 2
        case "apply" if place == 1 and order_of(term) != CONTINUOUS:
            return applied(term.data, order_of(term) + 1, *args[1:])
        case op if op in FUNCTIONS:
            return FUNCTIONS[op].slope(args[0])
    what = f"{term.data} in a later argument" if term.op == "apply" else f"this {term.op}"
    raise Rejected(f"the chain rule does not give the derivative of {what}")


def continuity(term: Term, name: str) -> Term:
    """A condition, never false, that holds only where the term is continuous in the variable."""
    tick(100)
    if name not in term.names or term.op == "var":
        return defined(term)
    if term.op in ("add", "mul", "abs", "max", "min") or (term.op == "ipow" and term.data >= 0):
        return all_of(*dict.fromkeys(continuity(arg, name) for arg in term.args))
    others = term.args[2:]
    if term.op == "apply" and order_of(term) == 0 and all(name not in a.names for a in others):
        here = defined(applied(term.data, CONTINUOUS, *term.args[1:]))
        return all_of(continuity(term.args[1], name), here)
    return defined(slope(term, name))


def bound_name(name: str, depth: int) -> Term:
    """A variable that no user can type, and that no enclosing binder has."""
    return var(f"{name}\N{MIDDLE DOT}{depth}")
