"""Rules that reduce a loss of N classes to binary losses."""

from __future__ import annotations

from symloss.kernel.binary.minimisers import all_compare, all_minimisers
from symloss.kernel.binary.properties import failure, is_posterior
from symloss.kernel.binary.shapes import Shape, X, here, loss_term
from symloss.kernel.classes.model import (
    Classes,
    Evaluation,
    about_classes,
    as_own,
    depends_on_label,
    entries_in,
)
from symloss.kernel.classes.separable import LINEARITY, refuted
from symloss.kernel.classes.sums import P, Table, opened
from symloss.kernel.errors import Rejected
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
    mul,
    num,
    substitute,
    subterms,
    var,
)

_TRUTHFUL = ("proper", "strictly_proper")


def _has_sum(term: Term) -> bool:
    return any(part.op == "over" for part in subterms(term))


def _split(term: Term) -> tuple[Term, Term]:
    """``one`` and ``zero`` of a formula that is written as a sum. Nothing cancels."""
    if not _has_sum(term):
        return term, NIL
    if term.op == "add":
        ones, zeros = zip(*map(_split, term.args), strict=True)
        return add(*ones), add(*zeros)
    if term.op == "over" and term.data[0] == "sum":
        body = term.args[0]
        if not _has_sum(body) and not depends_on_label(body):
            return as_own(body) if term.data[1] else NIL, as_own(body)
    constants = [arg for arg in term.args if not _has_sum(arg) and not entries_in(arg)]
    moving = [arg for arg in term.args if arg not in constants]
    if len(moving) == 1 and (term.op == "mul" or (term.op == "div" and moving[0] is term.args[0])):
        scale = mul(*constants) if term.op == "mul" else 1 / constants[0]
        one, zero = _split(moving[0])
        return scale * one, scale * zero
    raise Rejected("the loss is not written as a sum over the classes")


def term_of(loss: Classes) -> Shape:
    """The binary loss whose sum over the classes is this one, with variables for its vectors."""
    require(len(loss.bodies) == 1, "there is no one formula")
    return Shape(loss_term(loss.output, *map(opened, _split(loss.bodies[0])), slopes=loss.slopes))


def line_of(loss: Classes, index: int, output: str) -> Shape:
    """The binary loss of one class against the rest, which share the remainder equally."""
    require(not loss.independent, "the outputs are not on the simplex")
    x, others = var(output), loss.size - 1
    pair = loss.reporting([x, (1 - x) / others]) if output == "q" else [x, NIL]
    if loss.symmetric:
        one, zero = loss.partials(pair, [ONE, others])
    else:
        require(index < loss.count, "there is no such class")
        partials = loss.partials([pair[i != index] for i in range(loss.count)])
        one, zero = partials.pop(index), add(*partials) / others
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
    if op == "sole_optimum":
        located = all_compare(loss, P, "==", formula)
    else:
        located = all_minimisers(loss, P, compare(loss.bound(formula), "==", P))
    return implies(is_posterior(P), all_of(loss.says("attained", P), located))


@rule("index", lemmas=(LINEARITY,))
def term_by_term(goal: Goal, paired: int) -> list[Goal]:
    """Each independent output minimises its own term. A sum of convex terms is convex.

    The largest output is the most probable class if the optimum rises with p, or, for two classes
    that are ``paired``, if each output is on the right side of the centre.
    """
    loss, formulas = about_classes(goal, "classes_have", "sole_optimum", "undone_by")
    name, term = goal.claim.data, term_of(loss)
    require(loss.independent or name == "convex", "the outputs are not independent")
    if formulas:
        require(not _has_sum(formulas[0]), "the formula couples the classes")
        return Table(goal).every(_for_every_posterior(term, goal.claim.op, opened(formulas[0])))
    if name == "calibrated":
        require(loss.count == 2 if paired else loss.symmetric, "the outputs cannot be compared")
        name = name if paired else "rank_preserving"
    return Table(goal).every(term.says("has", data=name))


@rule()
def two_classes(goal: Goal) -> list[Goal]:
    """On the simplex, a loss of two classes is a binary loss."""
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
    """What fails for one output, or for one class against the rest, fails for the whole loss."""
    loss, _ = about_classes(goal, "classes_lack")
    name = goal.claim.data
    if not loss.independent and name in (*_TRUTHFUL, "convex"):
        return here(goal, line_for(loss, name, index).says("lacks", data=name))
    require(not loss.independent or name != "calibrated", "one output makes no decision")
    return here(goal, _own_term(goal, index).says("lacks", data=name))


@rule()
def each_enclosed(goal: Goal) -> list[Goal]:
    """Each output is the only minimiser of its own binary loss, and lies between its bounds."""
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
    """One output has a binary counterexample, and the vectors change nothing else."""
    loss, vectors = about_classes(goal, "refutes")
    name, given = goal.claim.data[0], dict(zip(goal.claim.data[1], vectors, strict=True))
    require(len(keys) == len(values), "each key needs one value")
    term, witness = _own_term(goal, index), dict(zip(keys, values, strict=True))
    if given.keys() == {"p"}:
        require(not loss.independent or name != "calibrated", "one output makes no decision")
        require(witness.get("p") is given["p"].args[index], "the posterior is another")
        return here(goal, failure(term, name, witness))
    require(loss.independent and not witness, "the vectors are the counterexample")
    witness = {key: v.args[index] for key, v in given.items() if key != "y"}
    if name == "convex":
        witness["y"] = num(int(given.pop("y") is num(index)))
    else:
        given["p"] = Term("list", tuple(loss.reporting(given["p"].args)))
    rest = {v.args[:index] + v.args[index + 1 :] for v in given.values()}
    require(len(rest) == 1, "another output changes too")
    return here(goal, failure(term, name, witness))


@rule("index", "end")
def overtaken(goal: Goal, index: int, mark: Term) -> list[Goal]:
    """A less probable class's output can reach a mark that those of the likeliest need not pass."""
    loss, p = refuted(goal, "calibrated")
    require(loss.independent, "the outputs are not independent")
    claims = [
        _own_term(goal, i).says("reaches", p[i], mark, data=1 if i == index else -1)
        for i in (*likeliest(p, index), index)
    ]
    return here(goal, *dict.fromkeys(claims))


def likeliest(p: tuple[Term, ...], rival: int) -> list[int]:
    """The most probable classes, of which the rival is not one."""
    require(all(x.op == "num" for x in p) and rival < len(p), "the posterior is not rational")
    top = max(x.data for x in p)
    require(p[rival].data < top, "that class is among the most probable")
    return [index for index, x in enumerate(p) if x.data == top]
