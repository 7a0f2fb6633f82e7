"""Rules that trade a loss of N classes for simpler ones."""

from __future__ import annotations

from symloss.kernel.binary.shapes import here
from symloss.kernel.classes.claims import (
    CHAIN_RULE,
    LINEARITY,
    claimed,
    never,
)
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
from symloss.kernel.classes.shifts import is_shift_invariant
from symloss.kernel.classes.variants import in_probabilities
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

    if power is ONE and tilt is ONE and not loss.softmax:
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
    """Equal losses have the same properties.

    Conclusion: any claim about the loss.
    Premises: for each label, the loss equals ``sum_of`` these arguments at every interior output;
        and the same claim about that sum. ``entries`` lists the sum's columns, one after another.
    Side conditions: N is given, and the loss has no free vector. The sum has no name that the claim
        has not, and through softmax a shift leaves it unchanged. The power and the tilt use no
        output.
    Why: Every claim depends only on the loss's values at interior outputs, since the risk on the
        boundary is their lower limit.
    """
    ops = ("classes_have", "classes_lack", "sole_optimum", "undone_by", "enclosed", "refutes")
    loss, rest = about_classes(goal, *ops)
    count = loss.count
    require(len(entries) % count == 0, "a column is incomplete")
    columns = [list(entries[k : k + count]) for k in range(0, len(entries), count)]
    require((power.names | tilt.names).isdisjoint({"q", "z"}), "r is no such map")
    other = Classes(sum_of(loss, power, tilt, one, zero, columns))
    require(other.term.names <= goal.claim.names, "the sum has a stray name")
    require(not loss.softmax or is_shift_invariant(other.bodies[0], loss.size), "a shift matters")
    x = [var(f"_x{i}") for i in range(count)]
    if loss.output == "q" and not loss.independent:
        x[-1] = 1 - add(*x[:-1])
    in_range = TRUE if loss.output == "z" else loss.inside(x)
    pairs = zip(loss.partials(x), other.partials(x), strict=True)
    same = [suppose(goal.context, in_range, compare(a, "==", b)) for a, b in pairs]
    return [*same, *here(goal, other.says(goal.claim.op, *rest, data=goal.claim.data))]


@rule(lemmas=(CHAIN_RULE,))
def on_the_simplex(goal: Goal) -> list[Goal]:
    """A loss on the simplex may be written in q, with 1 for sum(q).

    Conclusion: any claim about the loss but those below.
    Premises: the same claim about its formula ``in_probabilities``.
    Side conditions: the outputs are not independent. Through softmax, the claim is not about
        convexity, and holds no vector of outputs.
    Why: The two formulas have the same values at interior q, where through softmax z may be taken
        to be log(q), as a shift changes nothing. Such claims are about softmax(z), which is in the
        same order as z. At a minimiser, by the chain rule, the Hessian exists and is positive in
        both coordinates or in neither.
    """
    ops = ("classes_have", "classes_lack", "sole_optimum", "undone_by", "enclosed", "refutes")
    loss, rest = about_classes(goal, *ops, "undone_within", "proper_within", "constant_total")
    op, data = goal.claim.op, goal.claim.data
    if loss.softmax:
        require(data != "convex" and (op != "refutes" or data[1] == ("p",)), "the claim is about z")
    return here(goal, Classes(in_probabilities(loss.term)).says(op, *rest, data=data))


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
    """Another loss of the same classes and outputs."""
    require(not loss.softmax or is_shift_invariant(body, loss.size), "a shift matters")
    return Classes(Term("classes", (loss.size, loss.each, body), loss.term.data))


@rule("index*", lemmas=(LINEARITY,))
def add_losses(goal: Goal, chosen: tuple[int, ...]) -> list[Goal]:
    """A sum of two losses has a property that one has, if the other cannot spoil it.

    Conclusion: the loss is proper, strictly_proper, convex or hessian_positive.
    Premises: the sum of the ``chosen`` addends has the property, and the sum of the rest is proper,
        or for convex is convex. For hessian_positive, both sums have it, and both are
        strictly_proper.
    Side conditions: the loss is one formula for any label. Through softmax, a shift changes neither
        sum.
    Why: By the linearity of sums, the risk is the sum of the two risks, and on the boundary it is
        at least the sum of their lower limits. Both are least at the truthful output, so their sum
        is, and only there if that is so of the first. The two Hessians at that output add, and a
        sum of positive definite matrices is positive definite. A sum of convex functions is convex.
    """
    names = ("proper", "strictly_proper", "convex", "hessian_positive")
    loss, name = claimed(goal, "classes_have", *names), goal.claim.data
    require(len(loss.bodies) == 1 and not loss.slopes, "there is no one formula")
    parts = list(enumerate(addends(loss.bodies[0])))
    first = with_body(loss, add(*(part for k, part in parts if k in chosen)))
    second = with_body(loss, add(*(part for k, part in parts if k not in chosen)))
    needs = [(first, name), (second, "convex" if name == "convex" else "proper")]
    if name == "hessian_positive":
        needs += [(first, "strictly_proper"), (second, "strictly_proper"), (second, name)]
    return here(goal, *(part.says("classes_have", data=need) for part, need in needs))


@rule()
def scale_free(goal: Goal) -> list[Goal]:
    """A loss that ignores the scale of its independent outputs is a loss on the simplex.

    Conclusion: the loss is proper; or it lacks hessian_positive, or a given p refutes that.
    Premises: the same formula is proper on the simplex.
    Side conditions: the outputs are independent probabilities. With exp(z) for q, a shift of z
        changes nothing. For hessian_positive, the loss has no free vector.
    Why: A shift of z multiplies q by a positive number, so the risk at q is that at q/sum(q), which
        by the premise is defined, and at least that at p. The lower limits on the boundary are then
        no lower. An interior minimiser times a number just below 1 is another minimiser, so none is
        unique.
    """
    if goal.claim.op == "classes_have":
        loss = claimed(goal, "classes_have", "proper")
    else:
        loss = never(goal, "hessian_positive")
    require(loss.independent and loss.output == "q" and not loss.slopes, "q is not free to scale")

    def exponential(node: Term) -> Term | None:
        is_output = node.op == "entry" and node.data[0] == "q"
        return call("exp", entry("z", node.data[1])) if is_output else None

    scores = [rewrite(body, exponential) for body in loss.bodies]
    require(all(is_shift_invariant(body, loss.size) for body in scores), "the scale matters")
    simplex = Classes(Term("classes", loss.term.args, ("q", False, False)))
    return here(goal, simplex.says("classes_have", data="proper"))
