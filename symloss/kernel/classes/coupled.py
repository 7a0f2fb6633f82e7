"""Rules for any loss of N classes. Most write it out, so they need N to be given."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.kernel import algebra
from symloss.kernel.binary.shapes import here
from symloss.kernel.calculus import derivative
from symloss.kernel.classes.binary import likeliest
from symloss.kernel.classes.model import (
    OWN,
    Classes,
    about_classes,
    entry,
    vector,
)
from symloss.kernel.classes.separable import claimed, refuted
from symloss.kernel.classes.shifts import formal
from symloss.kernel.context import Context
from symloss.kernel.normal import Undecided
from symloss.kernel.proofs import Goal, require, rule, suppose
from symloss.kernel.terms import (
    NIL,
    ONE,
    TRUE,
    Term,
    add,
    all_of,
    any_of,
    between,
    call,
    compare,
    substitute,
    var,
)

MAX_WRITTEN = 8  # classes whose Hessian is written out
PIVOTS = ("Sylvester's criterion", "mean value theorem")
Matrix = list[list[Term]]


@rule()
def truthful(goal: Goal) -> list[Goal]:
    """What follows if the posterior itself is the only minimiser."""
    loss, args = about_classes(goal, "classes_have", "sole_optimum", "undone_by", "enclosed")
    require(not loss.independent or loss.output == "q", "the outputs are no probabilities")
    bounds: list[Term] = []
    if goal.claim.op == "classes_have":
        require(goal.claim.data in ("proper", "calibrated"), "the claim is about another property")
    elif goal.claim.op == "enclosed":
        rows = dict.fromkeys(zip(*(v.args for v in args), strict=True))
        bounds = [all_of(compare(a, "<=", p), compare(p, "<=", b)) for p, a, b in rows]
    else:
        name = "p" if goal.claim.op == "sole_optimum" else "q"
        require(args[0] is entry(name, OWN), "the formula is not the identity")
    return here(goal, loss.says("classes_have", data="strictly_proper"), *bounds)


@rule("formula")
def over_chord(goal: Goal, share: Term) -> list[Goal]:
    """The middle point is this share of the way along, and its loss is above the chord."""
    loss, vectors = about_classes(goal, "refutes")
    require(goal.claim.data[0] == "convex", "the claim is about another property")
    *points, label = vectors
    losses = [loss.partials(x.args)[int(label.data.p)] for x in points]
    rows = dict.fromkeys(zip(*(x.args for x in points), strict=True))
    in_line = all_of(*(compare(b, "==", a + share * (c - a)) for a, b, c in rows))
    chord = losses[0] + share * (losses[2] - losses[0])
    return here(goal, between(NIL, share, ONE), in_line, compare(losses[1], ">", chord))


@rule()
def beats_truth(goal: Goal) -> list[Goal]:
    """Other outputs do better than the truth, or against strictness as well."""
    loss, vectors = about_classes(goal, "refutes")
    name, keys = goal.claim.data
    require(keys == ("p", loss.output), "the claim is about another property")
    p, outputs = (x.args for x in vectors)
    truth = loss.reporting(p)
    gaps = [a - b for a, b in dict.fromkeys(zip(outputs, truth, strict=True))]
    apart = any_of(*(compare(gap, "!=", gaps[0] if loss.softmax else 0) for gap in gaps))
    relation = "<" if name == "proper" else "<="
    return here(goal, apart, compare(loss.risk(p, outputs), relation, loss.risk(p, truth)))


@rule("index", "formula*", "formula*")
def misplaced(
    goal: Goal, rival: int, lows: tuple[Term, ...], highs: tuple[Term, ...]
) -> list[Goal]:
    """At the minimiser, a less probable class's output is at least that of the likeliest."""
    loss, p = refuted(goal, "calibrated")
    require(len(lows) == len(highs) == len(p), "each class needs its bounds")
    order = all_of(*(compare(highs[i], "<=", lows[rival]) for i in likeliest(p, rival)))
    return here(goal, order, loss.says("enclosed", vector(p), vector(lows), vector(highs)))


@rule("index", "formula*", "index", lemmas=("Jensen's inequality",))
def outranked(goal: Goal, rival: int, best: tuple[Term, ...], tied: int) -> list[Goal]:
    """No outputs do better than these, in which a less probable class is level with the likeliest.

    If the loss is convex, and unchanged by a swap of equally probable classes, then the mean of a
    point's images is as good as the point, so those classes may be ``tied`` in the rivals.
    """
    loss, p = refuted(goal, "calibrated")
    inside = loss.inside(best)
    order = all_of(*(compare(best[i], "<=", best[rival]) for i in likeliest(p, rival)))
    groups = [p.index(x) if tied else index for index, x in enumerate(p)]
    require(loss.symmetric or _is_symmetric(loss, p, groups), "the classes are not treated alike")
    outputs, last = [var(f"_x{group}") for group in groups], f"_x{groups[-1]}"
    if not loss.independent:
        rest = 1 - add(*(x for x in outputs if x.data != last))
        fixed = NIL if loss.softmax else rest / groups.count(groups[-1])
        outputs = [substitute(x, {last: fixed}) for x in outputs]
    require(not any(name[0] == "_" for x in best for name in x.names), "a name is reserved")
    unbeaten = compare(loss.risk(p, outputs), ">=", loss.risk(p, best))
    convex = [loss.says("classes_have", data="convex")] * bool(tied)
    in_range = TRUE if loss.output == "z" else loss.inside(outputs)
    return [*here(goal, inside, order, *convex), suppose(goal.context, in_range, unbeaten)]


def _is_symmetric(loss: Classes, p: tuple[Term, ...], groups: list[int]) -> bool:
    x = [var(f"_x{i}") for i in range(len(p))]
    risk = loss.risk(p, x)
    swaps = ({x[i].data: x[j], x[j].data: x[i]} for i, j in enumerate(groups) if i != j)
    return all(formal(substitute(risk, swap)) is formal(risk) for swap in swaps)


class _Written:
    """A smooth loss with one variable for each output. ``forms`` covers the range with u > 0."""

    def __init__(self, goal: Goal, loss: Classes, output: str) -> None:
        require(loss.count <= MAX_WRITTEN, f"a coupled loss has at most {MAX_WRITTEN} classes")
        self.names, self.free = [f"_x{i}" for i in range(loss.count)], loss.independent
        x, u = list(map(var, self.names)), [var(f"_u{i}") for i in range(loss.count)]
        u[-1] = u[-1] if self.free else ONE
        self.shares = [each / (1 + each if self.free else add(*u)) for each in u]
        images = self.shares if output == "q" else [call("log", each) for each in u]
        self._moves = dict(zip(self.names, images, strict=True))
        cube = all_of(*(between(NIL, each, ONE) for each in x if output == "q"))
        outer = suppose(goal.context, cube, TRUE).context
        self.region = suppose(goal.context, all_of(*(compare(a, ">") for a in u)), TRUE).context
        partials = loss.partials(x if output == loss.output else loss.reporting(x))
        self.partials = [_smooth(outer, partial) for partial in partials]

    def gradient(self, term: Term) -> list[Term]:
        """Along each output, or on the simplex along each against the last."""
        row = [derivative(term, name) for name in self.names]
        return row if self.free else [slope - row[-1] for slope in row[:-1]]

    def forms(self, row: list[Term]) -> list[Term]:
        return [_smooth(self.region, substitute(term, self._moves)) for term in row]

    def definite(self, matrix: Matrix, *, strictly: bool) -> Iterator[Goal]:
        """The pivots of a symmetric matrix are positive, but for rows of zeros if it is allowed."""
        while matrix:
            (pivot, *top), *rest = matrix
            if pivot is NIL:
                require(not strictly and all(x is NIL for x in top), "a pivot is zero")
                matrix = [row[1:] for row in rest]
                continue
            yield Goal(self.region, compare(pivot, ">"))
            ratios = [algebra.quotient(x, pivot) for x in top]
            matrix = [
                [
                    algebra.minus(x, algebra.times(first, r))
                    for x, r in zip(row, ratios, strict=True)
                ]
                for first, *row in rest
            ]


def _smooth(region: Context, term: Term) -> Term:
    try:
        return region.normal(term)
    except Undecided as error:
        require(all(name[0] != "_" for name in error.factor.names), "the loss has a kink")
        raise


@rule(lemmas=PIVOTS)
def tangent_pivots(goal: Goal) -> list[Goal]:
    """The risk is stationary at q = p, with a positive definite Hessian M(p), for every p.

    Its gradient is then M(q)(q - p), so it rises along each ray from p. Differentiating the
    identity that says so gives M from the first derivatives of the losses.
    """
    loss = claimed(goal, "classes_have", "strictly_proper", "hessian_positive")
    require(not loss.independent, "the outputs are not on the simplex")
    written = _Written(goal, loss, "q")
    *slopes, last = (written.forms(written.gradient(partial)) for partial in written.partials)
    for column in zip(*slopes, last, strict=True):
        mean = add(*(p * slope for p, slope in zip(written.shares, column, strict=True)))
        require(_smooth(written.region, mean) is NIL, "the risk is not stationary at q = p")
    matrix = [[algebra.minus(b, a) for a, b in zip(row, last, strict=True)] for row in slopes]
    return list(written.definite(matrix, strictly=True))


@rule(lemmas=PIVOTS)
def convex_pivots(goal: Goal) -> list[Goal]:
    """The Hessian of each label's loss is positive semidefinite."""
    loss = claimed(goal, "classes_have", "convex")
    written, premises = _Written(goal, loss, loss.output), list[Goal]()
    for partial in written.partials[: 1 if loss.symmetric else None]:
        matrix = [written.forms(written.gradient(slope)) for slope in written.gradient(partial)]
        premises += written.definite(matrix, strictly=False)
    return premises
