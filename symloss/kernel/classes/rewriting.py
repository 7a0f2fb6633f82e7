"""Rules that trade a loss of N classes for simpler ones."""

from __future__ import annotations

from symloss.kernel.binary.shapes import here
from symloss.kernel.classes.model import (
    OTHER,
    OWN,
    Classes,
    about_classes,
    entries_in,
    entry,
    over,
    rewrite,
)
from symloss.kernel.classes.separable import LINEARITY, claimed, never
from symloss.kernel.classes.shifts import is_shift_invariant
from symloss.kernel.proofs import Goal, require, rule, suppose
from symloss.kernel.terms import (
    ONE,
    TRUE,
    Term,
    add,
    call,
    compare,
    mul,
    substitute,
    var,
)


def sum_of(
    loss: Classes, power: Term, tilt: Term, one: Term, zero: Term, columns: list[list[Term]]
) -> Term:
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


def addends(term: Term) -> list[Term]:
    """The parts of a sum, with a constant factor taken inside."""
    if term.op == "add":
        return [part for arg in term.args for part in addends(arg)]
    moving = [arg for arg in term.args if entries_in(arg)]
    if term.op != "mul" or len(moving) != 1:
        return [term]
    scale = mul(*(arg for arg in term.args if arg is not moving[0]))
    return [scale * part for part in addends(moving[0])]


def with_body(loss: Classes, body: Term) -> Classes:
    require(not loss.softmax or is_shift_invariant(body, loss.size), "a shift matters")
    return Classes(Term("classes", (loss.size, loss.each, body), loss.term.data))


@rule("index*", lemmas=(LINEARITY,))
def add_losses(goal: Goal, chosen: tuple[int, ...]) -> list[Goal]:
    """The chosen addends make a loss with the property, and the rest one that cannot spoil it."""
    names = ("proper", "strictly_proper", "convex", "hessian_positive")
    loss, name = claimed(goal, "classes_have", *names), goal.claim.data
    require(len(loss.bodies) == 1 and not loss.slopes, "there is no one formula")
    parts = list(enumerate(addends(loss.bodies[0])))
    first, second = (
        with_body(loss, add(*(part for k, part in parts if (k in chosen) == side)))
        for side in (True, False)
    )
    needs = [(first, name), (second, "convex" if name == "convex" else "proper")]
    if name == "hessian_positive":
        needs += [(first, "strictly_proper"), (second, "strictly_proper"), (second, name)]
    return here(goal, *(part.says("classes_have", data=need) for part, need in needs))


@rule()
def scale_free(goal: Goal) -> list[Goal]:
    """Scaling independent outputs changes nothing. So the loss is proper if it is on the simplex,
    and no interior minimiser is alone.
    """
    is_proof = goal.claim.op == "classes_have"
    loss = claimed(goal, "classes_have", "proper") if is_proof else never(goal, "hessian_positive")
    require(loss.independent and loss.output == "q" and not loss.slopes, "q is not free to scale")

    def exponential(node: Term) -> Term | None:
        is_output = node.op == "entry" and node.data[0] == "q"
        return call("exp", entry("z", node.data[1])) if is_output else None

    scores = [rewrite(body, exponential) for body in loss.bodies]
    require(all(is_shift_invariant(body, loss.size) for body in scores), "the scale matters")
    simplex = Classes(Term("classes", loss.term.args, ("q", False, False)))
    return here(goal, simplex.says("classes_have", data="proper"))
