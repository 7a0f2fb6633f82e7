"""Rules that reduce a loss of N classes to binary losses.

A class's *term* is the binary loss (one, zero), if the loss is one(x[y]) plus the sum of zero(x[i])
over the other classes. By the linearity of sums, the risk is then the sum over the classes of the
binary risks at p[i] and x[i].

A class's *line* is the binary loss of that class against the rest, which share the remainder
equally, both of the posterior and of the outputs. In z, the rest have the score 0. Its risk is the
loss's own risk at those points. With two classes on the simplex, they are all the points there are.
"""

from __future__ import annotations

from symloss.kernel.binary.minimisers import all_compare, all_minimisers
from symloss.kernel.binary.properties import failure, is_posterior
from symloss.kernel.binary.shapes import Shape, X, here, loss_term
from symloss.kernel.classes.claims import (
    LINEARITY,
    refuted,
)
from symloss.kernel.classes.model import (
    Classes,
    Evaluation,
    about_classes,
    vector,
)
from symloss.kernel.classes.sums import P, Table, opened
from symloss.kernel.classes.variants import has_sum, split
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.terms import (
    NIL,
    ONE,
    Term,
    add,
    all_of,
    between,
    compare,
    implies,
    num,
    substitute,
    var,
)

_TRUTHFUL = ("proper", "strictly_proper")


def term_of(loss: Classes) -> Shape:
    """The binary loss whose sum over the classes is this one, with variables for its vectors."""
    require(len(loss.bodies) == 1, "there is no one formula")
    return Shape(loss_term(loss.output, *map(opened, split(loss.bodies[0])), slopes=loss.slopes))


def line_of(loss: Classes, index: int, output: str) -> Shape:
    """The binary loss of one class against the rest, which share the remainder equally."""
    require(not loss.independent, "the outputs are not on the simplex")
    x, others = var(output), loss.size - 1
    own, rest = loss.reporting([x, (1 - x) / others]) if output == "q" else [x, NIL]
    if loss.symmetric:
        one, zero = loss.partials([own, rest], [ONE, others])
    else:
        require(index < loss.count, "there is no such class")
        partials = loss.partials([own if i == index else rest for i in range(loss.count)])
        one = partials.pop(index)
        zero = add(*partials) / others
    return Shape(loss_term(output, one, zero, slopes=False))


def line_for(loss: Classes, name: object, index: int = 0) -> Shape:
    """The line in the loss's own output, or in softmax(z) if the question is about that."""
    on_scores = loss.softmax and name in ("convex", "calibrated", "hessian_positive")
    return line_of(loss, index, "z" if on_scores else "q")


def _own_term(goal: Goal, index: int) -> Shape:
    """The binary loss that one output minimises: its term, or the line if there are two classes."""
    loss = Classes(goal.claim.args[0])
    require(not loss.free, "a vector has no value")
    if loss.independent:
        require(index == 0 or index < loss.count, "there is no such class")
        return Shape(substitute(term_of(loss).term, Table(goal).row(index)))
    require(loss.count == 2 and index < 2, "the outputs are tied to one another")
    name = goal.claim.data[0] if goal.claim.op == "refutes" else goal.claim.data
    return line_for(loss, name, index)


def _for_every_posterior(loss: Shape, op: str, formula: Term) -> Term:
    """The binary claim that stands for ``sole_optimum`` or ``undone_by``."""
    if op == "sole_optimum":
        located = all_compare(loss, P, "==", formula)
    else:
        located = all_minimisers(loss, P, compare(loss.bound(formula), "==", P))
    return implies(is_posterior(P), all_of(loss.says("attained", P), located))


@rule("index", lemmas=(LINEARITY,))
def term_by_term(goal: Goal, paired: int) -> list[Goal]:
    """What holds of every class's term holds of their sum.

    Conclusion: the loss has a property, or ``sole_optimum(F)``, or ``undone_by(F)``.
    Premises: the same of each class's term, as a binary loss. For calibrated, unless the classes
        are ``paired``, the term is rank_preserving instead.
    Side conditions: the loss is written as a sum of terms, and F has no sum. The outputs are
        independent, unless the property is convex. For calibrated, N = 2 if ``paired``, and
        otherwise all classes are treated alike.
    Why: By the linearity of sums the risk is the sum of the terms' risks, and independent outputs
        each minimise their own. So the minimisers are the vectors of the terms' minimisers, and the
        Hessian is diagonal, with the terms' second derivatives. A label's loss is a sum of the
        terms' partial losses, so it is convex if they are, on the simplex too. If all classes have
        one rank-preserving term, a more probable class has a strictly larger output. If two classes
        have calibrated terms, then either they are equally probable, or one has p > 1/2 and an
        output above the centre, and the other's is below.
    """
    loss, formulas = about_classes(goal, "classes_have", "sole_optimum", "undone_by")
    name, term = goal.claim.data, term_of(loss)
    require(loss.independent or name == "convex", "the outputs are not independent")
    if formulas:
        require(not has_sum(formulas[0]), "the formula couples the classes")
        return Table(goal).every(_for_every_posterior(term, goal.claim.op, opened(formulas[0])))
    if name == "calibrated":
        require(loss.count == 2 if paired else loss.symmetric, "the outputs cannot be compared")
        if not paired:
            name = "rank_preserving"
    return Table(goal).every(term.says("has", data=name))


@rule()
def two_classes(goal: Goal) -> list[Goal]:
    """On the simplex, a loss of two classes is a binary loss.

    Conclusion: the loss has a property, or ``sole_optimum(F)``.
    Premises: the line of class 0 has that property. Or the two entries of F add up to 1, and the
        first is the line's only minimiser.
    Side conditions: N = 2, the outputs are on the simplex, and the loss has no free vector.
    Why: The line holds every posterior and every q, and every z up to a shift, which changes
        nothing. Its ends are the boundary of the simplex. It is affine in q, or in z for the
        properties that are about z, so it keeps convexity and the sign of the Hessian. Class 0 has
        the larger output exactly when it is above the centre. So each property means the same of
        the line as of the loss.
    """
    loss, formulas = about_classes(goal, "classes_have", "sole_optimum")
    require(not loss.independent, "the outputs are not on the simplex")
    line = _own_term(goal, 0)
    if not formulas:
        return here(goal, line.says("has", data=goal.claim.data))
    first, second = Evaluation(formulas[0], {"p": (P, 1 - P)}).values_of(formulas[0])
    total = implies(is_posterior(P), compare(first + second, "==", 1))
    return here(goal, total, _for_every_posterior(line, goal.claim.op, first))


@rule("index")
def lacks_on_a_line(goal: Goal, index: int) -> list[Goal]:
    """What fails for one output, or for one class against the rest, fails for the whole loss.

    Conclusion: the loss lacks a property.
    Premises: the class ``index`` lacks it: its term if the outputs are independent, or else its
        line.
    Side conditions: the loss has no free vector. For independent outputs, the property is not
        calibrated. On the simplex, N = 2 unless it is proper, strictly_proper or convex.
    Why: Any p[i] in (0, 1) is part of a posterior, and an independent output minimises its own
        term, so the term's failure is the loss's. Each partial loss of the term is, up to a
        constant, some label's loss along that output.

        A point of the line that beats the truth, or ties with it, does so for the loss. That goes
        for an end too, as the lower limit over the simplex is at most that along the line. If the
        loss were convex, so would be the line's partial losses, which are averages of labels'
        losses along an affine path. For N = 2, see ``two_classes``.
    """
    loss, _ = about_classes(goal, "classes_lack")
    name = goal.claim.data
    if not loss.independent and name in (*_TRUTHFUL, "convex"):
        return here(goal, line_for(loss, name, index).says("lacks", data=name))
    require(not loss.independent or name != "calibrated", "one output makes no decision")
    return here(goal, _own_term(goal, index).says("lacks", data=name))


@rule()
def each_enclosed(goal: Goal) -> list[Goal]:
    """Bounds on each output's own minimiser are bounds on the whole.

    Conclusion: ``enclosed(p, low, high)``.
    Premises: for each class i, its term or line has exactly one minimiser at p[i]. That equals
        low[i] if the two bounds are the same, and otherwise lies strictly between them.
    Side conditions: the outputs are independent or N = 2, and the loss has no free vector.
    Why: Independent outputs each minimise their own term. With two classes on the simplex, the line
        of either is the whole loss, as a function of that class's output.
    """
    _, vectors = about_classes(goal, "enclosed")
    claims = []
    for index, (p, low, high) in enumerate(zip(*(v.args for v in vectors), strict=True)):
        term = _own_term(goal, index)
        claims.append(term.says("attained", p))
        if low is high:
            claims.append(all_compare(term, p, "==", low))
        else:
            claims += [term.says("unique", p), all_minimisers(term, p, between(low, X, high))]
    return here(goal, *dict.fromkeys(claims))


@rule("index", "name*", "end*")
def one_output_fails(
    goal: Goal, index: int, keys: tuple[str, ...], values: tuple[Term, ...]
) -> list[Goal]:
    """A counterexample for one output is one for the loss.

    Conclusion: the vectors refute a property.
    Premises: a binary counterexample for the term or line of the class ``index``. If the only
        vector is p, it has the ``keys`` and ``values``. Otherwise it has the vectors' entries for
        that class.
    Side conditions: the outputs are independent or N = 2, and the loss has no free vector. If the
        only vector is p, the binary counterexample is at p[index], and for calibrated the outputs
        are not independent. Otherwise they are independent, and those being compared differ in that
        class alone.
    Why: The line of two classes is the whole loss. An independent output minimises its own term, so
        if that has no single interior minimiser with a positive second derivative, neither has the
        loss. Where only one output changes, the loss and the risk change as its term does, whose
        label is 1 exactly when the loss's label is that class.
    """
    loss, vectors = about_classes(goal, "refutes")
    name, vector_keys = goal.claim.data
    given = dict(zip(vector_keys, vectors, strict=True))
    require(len(keys) == len(values), "each key needs one value")
    term, witness = _own_term(goal, index), dict(zip(keys, values, strict=True))
    if given.keys() == {"p"}:
        require(not loss.independent or name != "calibrated", "one output makes no decision")
        require(witness.get("p") is given["p"].args[index], "the posterior is another")
        return here(goal, failure(term, name, witness))
    require(loss.independent and not witness, "the vectors are the counterexample")
    witness = {key: v.args[index] for key, v in given.items() if key != "y"}
    if name == "convex":
        label = given.pop("y")
        witness["y"] = ONE if label is num(index) else NIL
    else:
        given["p"] = vector(loss.reporting(given["p"].args))  # the truthful outputs
    rest = {v.args[:index] + v.args[index + 1 :] for v in given.values()}
    require(len(rest) == 1, "another output changes too")
    return here(goal, failure(term, name, witness))


@rule("index", "end")
def overtaken(goal: Goal, index: int, mark: Term) -> list[Goal]:
    """A less probable class's output can reach a mark that those of the likeliest need not pass.

    Conclusion: p refutes calibrated.
    Premises: if it has any minimiser, the term of each most probable class has one at or below the
        mark, and the term of the class ``index`` has one at or above it.
    Side conditions: the outputs are independent, p is rational, and ``index`` is not a most
        probable class.
    Why: If some term has no minimiser, the loss has none, and is not calibrated. Otherwise those
        minimisers are part of one for the loss. There the output of ``index`` is at least that of
        every most probable class, so some largest output is that of a less probable one.
    """
    loss, p = refuted(goal, "calibrated")
    require(loss.independent, "the outputs are not independent")
    claims = [_own_term(goal, i).says("reaches", p[i], mark, data=-1) for i in likeliest(p, index)]
    claims.append(_own_term(goal, index).says("reaches", p[index], mark, data=1))
    return here(goal, *dict.fromkeys(claims))


def likeliest(p: tuple[Term, ...], rival: int) -> list[int]:
    """The most probable classes, of which the rival is not one."""
    require(all(x.op == "num" for x in p) and rival < len(p), "the posterior is not rational")
    top = max(x.data for x in p)
    require(p[rival].data < top, "that class is among the most probable")
    return [index for index, x in enumerate(p) if x.data == top]
