"""Rules for any loss of N classes. Most write it out, so they need N to be given."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.kernel import algebra
from symloss.kernel.calculus import derivative
from symloss.kernel.classes.binary import likeliest
from symloss.kernel.classes.model import (
    OTHER,
    OWN,
    Classes,
    about_classes,
    as_own,
    entries_in,
    entry,
    over,
    vector,
)
from symloss.kernel.classes.separable import LINEARITY, LOG_SUM_EXP, claimed, never, refuted
from symloss.kernel.classes.shifts import is_shift_invariant
from symloss.kernel.classes.sums import Table, opened
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import Undecided
from symloss.kernel.proofs import Goal, require, rule, suppose
from symloss.kernel.rules import defined
from symloss.kernel.shapes import here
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
    subterms,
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

    If the loss is convex and symmetric, equally probable classes may be ``tied`` in the rivals.
    """
    loss, p = refuted(goal, "calibrated")
    inside = loss.inside(best)
    order = all_of(*(compare(best[i], "<=", best[rival]) for i in likeliest(p, rival)))
    require(loss.symmetric or not tied, "the classes are not treated alike")
    groups = [p.index(x) if tied else index for index, x in enumerate(p)]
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


def _moves(term: Term) -> bool:
    return any(part.data[0] in ("q", "z") for part in entries_in(term))


def _bends(term: Term, way: int) -> Iterator[Term]:
    """Conditions on constants under which a term is convex (1), concave (-1) or affine (0)."""
    op, args = term.data[0] if term.op == "over" else term.op, term.args
    moving = [arg for arg in args if _moves(arg)]
    if not _moves(term):
        yield defined(term)
    elif op in ("add", "sum") or (op, way) in (("max", 1), ("min", -1)):
        for arg in args:
            yield from _bends(arg, way)
    elif len(moving) == 1 and (op == "mul" or (op == "div" and moving[0] is args[0])):
        constants = [1 / arg if op == "div" else arg for arg in args if arg is not moving[0]]
        sign = -1 if constants[0].op == "num" and constants[0].data < 0 else 1
        straight = all(part.op in _STRAIGHT for part in subterms(moving[0]) if _moves(part))
        for constant in (sign * constants[0], *constants[1:]):
            yield defined(constant) if straight else compare(constant, ">=")
        yield from _bends(moving[0], 0 if straight else way * sign)
    elif way == 1 and (op == "abs" or (op == "ipow" and term.data > 0)):
        inner = args[0]
        clipped = op == "ipow" and (inner.op == "abs" or (inner.op == "max" and NIL in inner.args))
        require(op == "abs" or clipped or term.data % 2 == 0, "an odd power is not convex")
        yield from _bends(inner, int(clipped))
    elif way == 1 and op in ("exp", "softplus"):
        yield from _bends(args[0], 1)
    elif (op, way) == ("log", -1) and args[0].op == "entry" and args[0].data[0] == "q":
        return
    elif (op, way) == ("log", 1):
        yield from _log_convex(args[0])
    elif op != "entry":
        raise Rejected(f"no rule of composition covers {op}")


_STRAIGHT = ("entry", "add", "mul", "div")


def _log_convex(term: Term) -> Iterator[Term]:
    if not _moves(term):
        yield compare(term, ">")
    elif term.op == "exp":
        yield from _bends(term.args[0], 1)
    else:
        summed = term.op == "over" and term.data[0] == "sum"
        require(summed or term.op in ("add", "mul"), "this is no sum of exponentials")
        for arg in term.args:
            yield from _log_convex(arg)


def _composed(goal: Goal, loss: Classes) -> list[Goal]:
    require(not loss.slopes, "only the loss's slopes are known")
    table, premises = Table(goal), []
    for condition in dict.fromkeys(c for body in loss.bodies for c in _bends(body, 1)):
        sides = {part.data[1] for part in entries_in(condition)}
        plain = all(part.op != "over" for part in subterms(condition))
        require(plain and sides != {OWN, OTHER}, "a coefficient couples the classes")
        premises += table.every(opened(as_own(condition)))
    return premises


@rule(lemmas=(LINEARITY, LOG_SUM_EXP, "composition of convex functions"))
def convex_by_parts(goal: Goal) -> list[Goal]:
    """The loss is built from affine parts by operations that keep convexity."""
    return _composed(goal, claimed(goal, "classes_have", "convex"))


@rule()
def piecewise_linear(goal: Goal) -> list[Goal]:
    """Wherever such a risk has a Hessian, it is zero."""
    loss = never(goal, "hessian_positive")
    kinds = {part.op for part in subterms(*loss.bodies) if _moves(part)}
    require(kinds <= {*_STRAIGHT, "over", "max", "min", "abs"}, "the loss is not piecewise linear")
    require(not loss.free, "a vector's range may be empty")
    return _composed(goal, loss)


def sum_of(loss: Classes, power: Term, tilt: Term, one: Term, zero: Term, columns: Matrix) -> Term:
    """The loss one(r[y]) + the sum of zero(r[i]) over the others, with r as in ``Summed``.

    The formulas are in the output, or in q for r. Column k is the vector named ``_c{k}`` in them.
    """

    def at(term: Term, side: int) -> Term:
        listed = {f"_c{k}": entry("", side, tuple(column)) for k, column in enumerate(columns)}
        return substitute(term, listed | {loss.output: entry(loss.output, side)})

    if power is tilt is ONE and not loss.softmax:
        own, other = at(one, OWN), at(zero, OTHER)
    else:
        x = var(loss.output)
        unit = tilt * (call("exp", power * x) if loss.softmax else call("pow", x, power))
        share = {"q": unit / over("sum", at(unit, OTHER))}
        own, other = at(substitute(one, share), OWN), at(substitute(zero, share), OTHER)
    body = own + over("sum", other, whole=False)
    return Term("classes", (loss.size, TRUE, body), loss.term.data)


@rule("formula", "formula", "formula", "formula", "formula*")
def written_as_sum(
    goal: Goal, power: Term, tilt: Term, one: Term, zero: Term, entries: tuple[Term, ...]
) -> list[Goal]:
    """The loss equals a sum over the classes. ``entries`` lists its columns, one after another."""
    ops = ("classes_have", "classes_lack", "sole_optimum", "undone_by", "enclosed", "refutes")
    loss, rest = about_classes(goal, *ops)
    count = loss.count
    require(len(entries) % count == 0, "a column is incomplete")
    columns = [list(entries[k : k + count]) for k in range(0, len(entries), count)]
    require(power.names.isdisjoint("qz") and tilt.names.isdisjoint("qz"), "r is no such map")
    other = Classes(sum_of(loss, power, tilt, one, zero, columns))
    require(other.term.names <= goal.claim.names, "the sum has a stray name")
    require(not loss.softmax or is_shift_invariant(other.bodies[0], loss.size), "a shift matters")
    x = [var(f"_x{i}") for i in range(count)]
    on_simplex = loss.output == "q" and not loss.independent
    x[-1] = 1 - add(*x[:-1]) if on_simplex else x[-1]
    in_range = TRUE if loss.output == "z" else loss.inside(x)
    pairs = zip(loss.partials(x), other.partials(x), strict=True)
    same = [suppose(goal.context, in_range, compare(a, "==", b)) for a, b in pairs]
    return [*same, *here(goal, other.says(goal.claim.op, *rest, data=goal.claim.data))]
