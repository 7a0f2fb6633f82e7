"""Formulas that are derived from a loss: under label noise, for centred scores, and in q."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from symloss.kernel.classes.model import (
    OTHER,
    OWN,
    Classes,
    as_own,
    depends_on_label,
    entries_in,
    entry,
    over,
    rewrite,
)
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import require
from symloss.kernel.terms import NIL, ONE, Term, add, call, mul, rebuild, subterms


def has_sum(term: Term) -> bool:
    return any(part.op == "over" for part in subterms(term))


def split(term: Term) -> tuple[Term, Term]:
    """``one`` and ``zero`` of a formula that is written as a sum. Nothing cancels."""
    if not has_sum(term):
        return term, NIL
    if term.op == "add":
        ones, zeros = zip(*map(split, term.args), strict=True)
        return add(*ones), add(*zeros)
    if term.op == "over" and term.data[0] == "sum":
        body = term.args[0]
        if not has_sum(body) and not depends_on_label(body):
            zero, includes_label = as_own(body), term.data[1]
            return (zero if includes_label else NIL), zero
    constants = [arg for arg in term.args if not has_sum(arg) and not entries_in(arg)]
    moving = [arg for arg in term.args if arg not in constants]
    if len(moving) == 1 and (term.op == "mul" or (term.op == "div" and moving[0] is term.args[0])):
        scale = mul(*constants) if term.op == "mul" else 1 / constants[0]
        one, zero = split(moving[0])
        return scale * one, scale * zero
    raise Rejected("the loss is not written as a sum over the classes")


def as_other(term: Term) -> Term:
    """A term in the label's entries, as the body of a reduction. Its own sums have no label."""

    def change(node: Term) -> Term | None:
        if node.op == "over":
            require(not depends_on_label(node), "a sum depends on the label")
            return node
        return entry(node.data[0], OTHER, node.args) if node.op == "entry" else None

    return rewrite(term, change)


def with_whole_sums(term: Term) -> Term:
    """Each sum over the other classes as that over all, less the label's, if it has no label."""

    def change(node: Term) -> Term | None:
        if node.op == "over" and node.data == ("sum", False) and not depends_on_label(node.args[0]):
            return over("sum", node.args[0]) - as_own(node.args[0])
        return node if node.op in ("over", "entry") else None

    return rewrite(term, change)


def total_of(bodies: Sequence[Term]) -> Term:
    """The sum of the loss over all the labels. Refused if that needs a sum over pairs."""
    if len(bodies) > 1:
        return add(*bodies)
    return over("sum", as_other(with_whole_sums(bodies[0])))


def with_noise(bodies: Sequence[Term], size: Term, rate: Term) -> list[Term]:
    """The expected loss if, at this rate, the label becomes one of the others, each as likely."""
    each = rate / (size - 1)
    if len(bodies) == 1:
        try:
            one, zero = split(bodies[0])
        except Rejected:
            pass
        else:  # a sum of terms stays written as one
            own, other = _mixed(one, zero, rate), _mixed(zero, one, each)
            return [own + over("sum", as_other(other), whole=False)]
    total = total_of(bodies)
    return [(1 - rate - each) * body + each * total for body in bodies]


def _mixed(first: Term, second: Term, share: Term) -> Term:
    parts = ((1 - share, first), (share, second))
    return add(*(scale * part for scale, part in parts if part is not NIL))


def _mean_score(size: Term, *, numbered: bool) -> Term:
    if numbered:
        return add(*(entry("z", k) for k in range(int(size.data.p)))) / size
    return over("sum", entry("z", OTHER)) / size


def centred(body: Term, size: Term, *, numbered: bool) -> Term:
    """The formula at z - mean(z). These are just the scores that add up to 0."""
    mean = _mean_score(size, numbered=numbered)

    def change(node: Term) -> Term | None:
        if node.op != "entry":
            return None
        return node - mean if node.data[0] == "z" else node

    return rewrite(body, change)


def uncentred(loss: Classes) -> Term:
    """The one formula of which the loss is the ``centred`` form."""
    require(loss.softmax and len(loss.bodies) == 1, "there is no one formula of scores")
    mean = _mean_score(loss.size, numbered=False)
    scores = {entry("z", side) - mean: entry("z", side) for side in (OWN, OTHER)}
    body = rewrite(loss.bodies[0], scores.get)
    require(centred(body, loss.size, numbered=False) is loss.bodies[0], "z is not centred")
    return body


@lru_cache(maxsize=64)
def in_probabilities(term: Term) -> Term:
    """A loss on the simplex as a formula in q, with 1 in place of sum(q).

    Through softmax z is taken to be log(q). At interior outputs the values and the domain stay.
    """
    loss = Classes(term)
    require(not loss.independent, "the outputs are not on the simplex")
    numbered = len(loss.bodies) > 1
    every = {entry("q", k) for k in range(loss.count)} if numbered else set()
    done: dict[Term, Term] = {}

    def simplified(node: Term) -> Term:
        match node:
            case Term(op="exp", args=(Term(op="log", args=(x,)),)) if _is_probability(x):
                return x
            case Term(op="log", args=(x,)) if x is ONE:
                return NIL
            case Term(op="over", data=("sum", whole), args=(x,)) if x is entry("q", OTHER):
                return ONE if whole else 1 - entry("q", OWN)
            case Term(op="add") if len(node.args) == len(every) and set(node.args) == every:
                return ONE
        return node

    def visit(node: Term) -> Term:
        if node.op == "entry":
            return call("log", entry("q", node.data[1])) if node.data[0] == "z" else node
        if node.args and node not in done:
            done[node] = simplified(rebuild(node, tuple(map(visit, node.args))))
        return done.get(node, node)

    return Term("classes", (loss.size, loss.each, *map(visit, loss.bodies)), ("q", False, False))


def _is_probability(term: Term) -> bool:
    return term.op == "entry" and term.data[0] == "q"
