"""A loss of N classes as a term.

=========================  ==================================================================
``entry``                  ``data`` is (name, side): a vector's entry for the class ``side``,
                           which is a number, OWN (the label's) or OTHER (the one that a
                           reduction runs over). A listed vector has no name, only arguments.
``over(body)``             ``data`` is (kind, whole): the sum, prod or max of the body over
                           every class if ``whole``, and otherwise over all but OWN
``classes(N, each, ...)``  one formula for any label, or one for each. Every entry of a free
                           vector meets ``each``. ``data`` is (output, independent, slopes).
=========================  ==================================================================

The posterior has positive entries with sum 1, and so has q unless it is independent. A loss in z
that is not independent does not change when z shifts, and its output is taken to be softmax(z).
On the boundary the risk is its lower limit. Where independent outputs each have a term of the
risk, each minimises its own. A claim presumes that N is a whole number, at least 2.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TypeVar

from symloss.kernel.meter import tick
from symloss.kernel.proofs import Goal, require
from symloss.kernel.terms import (
    NIL,
    ONE,
    TRUE,
    Term,
    add,
    all_of,
    between,
    call,
    compare,
    mul,
    num,
    rebuild,
    subterms,
)
from symloss.kernel.text.parser import fold

OWN, OTHER = -1, -2
MAX_CLASSES = 100_000
Vector = Sequence[Term]
_Item = TypeVar("_Item")
_Image = TypeVar("_Image")


def entry(name: str, side: int, listed: tuple[Term, ...] = ()) -> Term:
    return Term("entry", listed, (name, side))


def over(kind: str, body: Term, *, whole: bool = True) -> Term:
    return Term("over", (body,), (kind, whole))


def vector(entries: Vector) -> Term:
    return Term("list", tuple(entries))


def each_once(function: Callable[[_Item], _Image], items: Sequence[_Item]) -> list[_Image]:
    """``map`` for long vectors, whose entries mostly repeat."""
    images = {item: function(item) for item in dict.fromkeys(items)}
    return list(map(images.__getitem__, items))


def total(entries: Vector) -> Term:
    """``add`` for long vectors. Equal rationals are added at one go."""
    counts = Counter(entries)
    if any(x.op != "num" for x in counts):
        return add(*entries)
    return add(*(count * x for x, count in counts.items()))


def rewrite(term: Term, change: Callable[[Term], Term | None]) -> Term:
    """Replace the outermost parts for which ``change`` gives a term."""
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if node not in done:
            new = change(node)
            done[node] = new or (rebuild(node, tuple(map(visit, node.args))) if node.args else node)
        return done[node]

    return visit(term)


def as_own(term: Term) -> Term:
    """The body of a reduction, at the label's class."""

    def change(node: Term) -> Term | None:
        if node.op == "entry" and node.data[1] == OTHER:
            return entry(node.data[0], OWN, node.args)
        return node if node.op in ("over", "entry") else None

    return rewrite(term, change)


@lru_cache(maxsize=4096)
def entries_in(term: Term) -> tuple[Term, ...]:
    return tuple(part for part in subterms(term) if part.op == "entry")


@lru_cache(maxsize=4096)
def depends_on_label(term: Term) -> bool:
    return any(
        (part.op == "entry" and part.data[1] == OWN) or (part.op == "over" and not part.data[1])
        for part in subterms(term)
    )


def combine(kind: str, parts: Sequence[tuple[Term, Term]]) -> Term:
    """The sum, prod or max of values, each of which is repeated a number of times."""
    parts = [(value, count) for value, count in parts if count is not NIL]
    if kind == "sum":
        return add(*(count * value for value, count in parts))
    require(all(count.op == "num" for _, count in parts), f"{kind} needs a number of classes")
    if kind == "prod":
        return mul(*(value ** int(count.data.p) for value, count in parts))
    return fold("max", [value for value, _ in parts])


class Classes:
    """A view of a loss term.

    ``free`` names the vectors that have no list of entries. The loss is ``symmetric``, or treats
    its classes alike, if it is one formula in which no vector but the output tells them apart.
    """

    def __init__(self, term: Term) -> None:
        require(term.op == "classes", "the claim is not about a loss of N classes")
        self.term = term
        self.size, self.each, *self.bodies = term.args
        self.output: str = term.data[0]
        self.independent: bool = term.data[1]
        self.slopes: bool = term.data[2]
        self.softmax = self.output == "z" and not self.independent
        varying = (part for part in entries_in(term) if len(set(part.args)) != 1)
        others = [part for part in varying if part.data[0] != self.output]
        self.free = sorted({part.data[0] for part in others} - {""})
        self.symmetric = len(self.bodies) == 1 and not others

    @property
    def count(self) -> int:
        size = self.size
        require(size.op == "num" and size.data.q == 1, "the number of classes is not given")
        require(2 <= size.data <= MAX_CLASSES, "the number of classes is out of range")
        return int(size.data.p)

    def says(self, op: str, *args: Term, data: object = None) -> Term:
        return Term(op, (self.term, *args), data)

    def reporting(self, shares: Vector) -> list[Term]:
        """The outputs that report these probabilities."""
        link = "log" if self.softmax else "logit"
        return list(shares) if self.output == "q" else each_once(partial(call, link), shares)

    def inside(self, outputs: Vector) -> Term:
        """The condition that the outputs are in their open range."""
        require(len(outputs) == self.count, "a vector has the wrong length")
        if self.output == "z":
            return all_of(*(compare(x, "==", x) for x in dict.fromkeys(outputs)))
        on_simplex = TRUE if self.independent else compare(total(outputs), "==", 1)
        return all_of(*(between(NIL, x, ONE) for x in dict.fromkeys(outputs)), on_simplex)

    def is_posterior(self, p: Vector) -> Term:
        require(len(p) == self.count, "a vector has the wrong length")
        return all_of(*(compare(x, ">") for x in dict.fromkeys(p)), compare(total(p), "==", 1))

    def partials(self, outputs: Vector, counts: Vector | None = None) -> list[Term]:
        """The loss for each label. With ``counts``, each output stands for that many classes."""
        require(not self.slopes and not self.free, "the loss has no value here")
        require(self.symmetric if counts else len(outputs) == self.count, "the sizes differ")
        point = Evaluation(self.term, {self.output: outputs}, counts)
        if len(self.bodies) == 1:
            return point.values_of(self.bodies[0])
        return [point.value(body, label) for label, body in enumerate(self.bodies)]

    def risk(self, p: Vector, outputs: Vector) -> Term:
        parts = Counter(zip(p, self.partials(outputs), strict=True))
        return add(*(count * share * loss for (share, loss), count in parts.items()))


class Evaluation:
    """Puts vectors into the parts of a term. Classes that agree in every vector share the work.

    A class's ``twin`` is the first that agrees with it, and ``counts`` says how many classes each
    twin stands for. ``own`` is the label's class, and ``other`` the one that a reduction is at.
    """

    def __init__(self, term: Term, values: Mapping[str, Vector], counts: Vector | None = None):
        self.values = values
        listed = dict.fromkeys(part.args for part in entries_in(term) if len(set(part.args)) > 1)
        rows = list(zip(*values.values(), *listed, strict=True))
        first = dict(zip(reversed(rows), reversed(range(len(rows))), strict=True))
        self.twin = list(map(first.__getitem__, rows))
        if counts:
            self.counts = dict.fromkeys(self.twin, NIL)
            for twin, count in zip(self.twin, counts, strict=True):
                self.counts[twin] += count
        else:
            self.counts = {twin: num(n) for twin, n in Counter(self.twin).items()}
        self._done: dict[tuple[Term, int, int], Term] = {}

    def values_of(self, term: Term) -> list[Term]:
        """The term with each class in turn as the label."""
        return each_once(partial(self.value, term), self.twin)

    def value(self, term: Term, own: int, other: int = 0) -> Term:
        key = term, self.twin[own] if depends_on_label(term) else 0, other
        if key not in self._done:
            tick(500)
            self._done[key] = rewrite(term, lambda node: self._part(node, *key[1:]))
        return self._done[key]

    def _part(self, node: Term, own: int, other: int) -> Term | None:
        if node.op == "entry":
            name, side = node.data
            entries = node.args or self.values[name]  # a listed vector holds its own
            index = {OWN: own, OTHER: other}.get(side, side)
            return entries[index]
        return self._reduced(node, own) if node.op == "over" else None

    def _reduced(self, node: Term, own: int) -> Term:
        (kind, whole), (body,) = node.data, node.args
        if kind == "sum" and not whole and not depends_on_label(body):
            # The sum over every class is then worked out once, for all the labels.
            return self._reduced(over(kind, body), own) - self.value(body, own, own)
        key = node, own if depends_on_label(node) else 0, OTHER
        if key not in self._done:
            counts = dict(self.counts)
            if not whole:
                counts[own] -= 1
            parts = [(self.value(body, own, k), n) for k, n in counts.items()]
            self._done[key] = combine(kind, parts)
        return self._done[key]


def about_classes(goal: Goal, *ops: str) -> tuple[Classes, tuple[Term, ...]]:
    """The loss and the other arguments of a claim. Rules may then use the reserved names."""
    require(goal.claim.op in ops, f"the claim is not of the kind {ops[0]!r}")
    loss = Classes(goal.claim.args[0])
    for name in goal.claim.names | goal.context.names:
        require(name not in ("p", "q", "z", *loss.free) and name[0] != "_", f"{name} is in use")
    return loss, goal.claim.args[1:]
