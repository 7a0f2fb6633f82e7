"""The risk at one posterior, written out in a few variables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

from flint import arb, fmpq

from symloss.kernel.balls import enclose
from symloss.kernel.calculus import derivative
from symloss.kernel.classes.kinks import branches, partial
from symloss.kernel.classes.model import Classes, Evaluation, Vector, rewrite
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.functions import Ball
from symloss.kernel.meter import tick
from symloss.kernel.proofs import require
from symloss.kernel.terms import NIL, NONZERO, Term, add, call, num, substitute, var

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
        self.names = [f"_x{group}" for group in self.free]
        if loss.softmax:
            self.outputs[pivot] = NIL
        elif not loss.independent:
            rest = add(*(self.counts[group] * self.outputs[group] for group in self.free))
            self.outputs[pivot] = (1 - rest) / self.counts[pivot]
        self._solved: dict[str, Term] = {}  # what the first names are, in the present ones
        self.risk = loss.risk(p, [self.outputs[group] for group in groups])

    def solve_for(self, gap: Term) -> str:
        """Let one of the names stand for an affine function of them, and say which."""
        form = substitute(gap, self._solved)
        whole = context().normal(form)  # which shows that it is defined everywhere
        slopes = {name: context().normal(derivative(whole, name)) for name in self.names}
        is_affine = form.names <= slopes.keys() and all(x.op == "num" for x in slopes.values())
        unused = [name for name, x in slopes.items() if x is not NIL and name not in self._solved]
        require(is_affine and unused, "a kink is not affine, or follows from the others")
        name, x = unused[0], var(unused[0])
        change = {name: x + (x - form) / slopes[name]}
        self._solved = {key: substitute(old, change) for key, old in self._solved.items()} | change
        self.outputs = [substitute(output, change) for output in self.outputs]
        self.risk = substitute(self.risk, change)
        return name

    def on_side(self, sides: Mapping[str, int]) -> Term:
        """The risk where these names have these signs, without the kinks at which one is 0."""

        def change(node: Term) -> Term | None:
            if node.op not in ("max", "min", "abs") or node.names.isdisjoint(sides):
                return None
            first, second = (rewrite(x, change) for x in branches(node)[1:])
            for name, side in sides.items():
                with suppress(Rejected):
                    ratio = context().given(var(name), NONZERO).normal((first - second) / var(name))
                    if ratio.op == "num":
                        takes_first = (ratio.data * side > 0) == (node.op != "min")
                        return first if takes_first else second
            return None

        return rewrite(self.risk, change)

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
