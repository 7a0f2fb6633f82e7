"""The risk at one posterior, written out in a few variables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from flint import arb, fmpq

from symloss.kernel.balls import enclose
from symloss.kernel.classes.kinks import partial
from symloss.kernel.classes.model import Classes, Evaluation, Vector
from symloss.kernel.functions import Ball
from symloss.kernel.meter import tick
from symloss.kernel.proofs import require
from symloss.kernel.terms import NIL, Term, add, call, num, substitute, var

MAX_GROUPS = 24
Sides = Mapping[str, tuple[fmpq, fmpq]]


def groups_of(loss: Classes, p: Vector, *, tied: bool) -> list[int]:
    """A number for each class, from 0 up. Classes with the same number will share an output.

    Twins have the same posterior and the same entry in every vector, so that swapping their
    outputs keeps the risk. If ``tied``, all of a set of twins but the first have one number.
    """
    if not tied or len(loss.bodies) > 1:
        return list(range(len(p)))
    twins = Evaluation(loss.term, {"p": p}).twin
    numbers: dict[tuple[int, bool], int] = {}
    return [numbers.setdefault((twin, twin == k), len(numbers)) for k, twin in enumerate(twins)]


class WrittenRisk:
    """``risk`` is a formula in the ``names``, one for each group of classes but the ``pivot``.

    On the simplex the pivot's output is what the others leave, and through softmax it is 0.
    Independent outputs have no pivot. ``outputs`` has each group's, in the names.
    """

    def __init__(self, loss: Classes, p: Vector, groups: Sequence[int], pivot: int) -> None:
        self.loss, self.groups, self.counts = loss, groups, Counter(groups)
        require(pivot < len(self.counts) <= MAX_GROUPS, "too many classes differ")
        require(not loss.term.names, "a parameter has no value")
        self.outputs = [var(f"_x{group}") for group in self.counts]
        self.free = [group for group in self.counts if loss.independent or group != pivot]
        self.names = [self.outputs[group].data for group in self.free]
        if loss.softmax:
            self.outputs[pivot] = NIL
        elif not loss.independent:
            rest = add(*(self.counts[group] * self.outputs[group] for group in self.free))
            self.outputs[pivot] = (1 - rest) / self.counts[pivot]
        self.risk = loss.risk(p, [self.outputs[group] for group in groups])

    @property
    def reported(self) -> list[Term]:
        """What findings say of each group: its output, or through softmax its entry of that."""
        if not self.loss.softmax:
            return self.outputs
        sizes = [call("exp", z) for z in self.outputs]
        total = add(*(count * sizes[group] for group, count in self.counts.items()))
        return [size / total for size in sizes]


def balls(sides: Sides) -> dict[Term, Ball]:
    return {var(name): arb(low).union(arb(high)) for name, (low, high) in sides.items()}


def at(term: Term, point: Mapping[str, fmpq]) -> Term:
    return substitute(term, {name: num(x) for name, x in point.items()})


def hessian(function: Term, names: Sequence[str], known: dict[Term, Ball]) -> list[list[arb]]:
    """The lower triangle of the matrix of second derivatives."""
    tick(1000 * len(names) ** 2)
    slopes = [partial(function, name) for name in names]
    return [
        [enclose(partial(slope, name), known) for name in names[: k + 1]]
        for k, slope in enumerate(slopes)
    ]


def exceeds(triangle: list[list[arb]], bound: arb) -> bool:
    """Whether each symmetric matrix with these entries, less bound*I, has positive pivots."""
    rows = [[*row[:-1], row[-1] - bound] for row in triangle]
    while rows:
        (pivot,), *rest = rows
        if not pivot > 0:
            return False
        rows = [[x - row[0] * rest[k][0] / pivot for k, x in enumerate(row[1:])] for row in rest]
    return True
