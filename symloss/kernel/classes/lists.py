"""Rules for a loss with a long list of numbers. Their premises do not grow with its length."""

from __future__ import annotations

from functools import lru_cache

from symloss.kernel.binary.shapes import here
from symloss.kernel.classes.binary import likeliest
from symloss.kernel.classes.claims import LINEARITY, MEAN_VALUE, refuted
from symloss.kernel.classes.model import OWN, Classes, about_classes, entries_in, entry, rewrite
from symloss.kernel.classes.sums import P, Q, Summed
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.terms import (
    ONE,
    TRUE,
    Term,
    add,
    all_of,
    call,
    compare,
    implies,
    substitute,
    var,
)


def with_free_vectors(term: Term) -> tuple[Term, dict[str, tuple[Term, ...]]]:
    """A loss, or a claim about one, with a bounded free vector for each list of differing numbers.

    The new vectors' entries are returned too.
    """
    loss = Classes(term if term.op == "classes" else term.args[0])
    taken = {*term.names, *(part.data[0] for part in entries_in(term))}
    lists = (part.args for part in entries_in(term) if part.args)
    columns = [x for x in dict.fromkeys(lists) if extremes(x) and len(set(x)) > 1]
    names = {column: f"list{k}" for k, column in enumerate(columns)}
    require(taken.isdisjoint(names.values()), "a name is in use")
    require(len(loss.bodies) == 1, "there is no one formula")

    def change(node: Term) -> Term | None:
        if node.op != "entry":
            return None
        return entry(names[node.args], node.data[1]) if node.args in names else node

    each = loss.each
    for column, name in names.items():
        low, high = extremes(column)
        x = entry(name, OWN)
        each = all_of(each, compare(x, ">=", low), compare(x, "<=", high))
    free = Term("classes", (loss.size, each, rewrite(loss.bodies[0], change)), loss.term.data)
    if term.op != "classes":
        free = Term(term.op, (free, *(rewrite(x, change) for x in term.args[1:])), term.data)
    return free, {name: column for column, name in names.items()}


@lru_cache(maxsize=16)
def extremes(column: tuple[Term, ...]) -> tuple[Term, ...]:
    """The least and the greatest entry of a list of rationals. Of any other list, nothing."""
    if any(x.op != "num" for x in column):
        return ()
    return min(column, key=lambda x: x.data), max(column, key=lambda x: x.data)


@rule()
def any_entries(goal: Goal) -> list[Goal]:
    """What holds for every vector within some bounds holds for a list within them.

    Conclusion: the loss has a property, or ``sole_optimum(F)``, ``undone_by(F)``, ``undone_within``
        or ``constant_total``.
    Premises: the same, with a free vector in place of each list of rationals, whose entries range
        from the least of the list to the greatest.
    Side conditions: the new vectors' names are not in use.
    Why: The lists are among the values of those vectors.
    """
    ops = ("classes_have", "sole_optimum", "undone_by", "undone_within", "constant_total")
    about_classes(goal, *ops)
    claim, columns = with_free_vectors(goal.claim)
    require(goal.context.names.isdisjoint(columns), "a name is in use")
    return here(goal, claim)


@rule()
def entries_of_label(goal: Goal) -> list[Goal]:
    """For one label, a list's entry at the label is a number.

    Conclusion: left, middle, right and y refute convex.
    Premises: the same for the loss with that number in place of each such entry.
    Side conditions: the loss is one formula for any label.
    Why: The counterexample is about the loss for the label y alone, which is unchanged.
    """
    loss, vectors = about_classes(goal, "refutes")
    require(goal.claim.data[0] == "convex", "the claim is about another property")
    other = for_label(loss, int(vectors[-1].data.p))
    return here(goal, other.says("refutes", *vectors, data=goal.claim.data))


def for_label(loss: Classes, label: int) -> Classes:
    require(len(loss.bodies) == 1, "there is no one formula")

    def change(node: Term) -> Term | None:
        if node.op != "entry":
            return None
        return node.args[label] if node.args and node.data[1] == OWN else node

    body = rewrite(loss.bodies[0], change)
    return Classes(Term("classes", (loss.size, loss.each, body), loss.term.data))


class _TwoClasses:
    """The terms of two classes, as in ``separable``, with the power 1.

    Any sum over all the classes is a variable, of which only the sign is known. Each list in the
    terms has to be one of rationals.
    """

    def __init__(self, goal: Goal, tilt: Term, pair: tuple[int, int], p: tuple[Term, ...]) -> None:
        loss = Classes(goal.claim.args[0])
        require(not loss.free, "a vector has no value")
        require(pair[0] != pair[1] and max(pair) < loss.count, "there are no such classes")
        term, columns = with_free_vectors(loss.term)
        require(goal.context.names.isdisjoint(columns), "a name is in use")
        self.loss = Summed(Goal(goal.context, Classes(term).says("classes_have")), ONE, tilt)
        # Any other list would stay one variable in both terms, though their entries may differ.
        used = (name for part in (*self.loss.parts, tilt) for name in part.names)
        require(self.loss.columns.keys().isdisjoint(used), "a list is not rational")
        self._rows = [{name: x[k] for name, x in columns.items()} | {"p": p[k]} for k in pair]
        self.tilts = [substitute(tilt, row) for row in self._rows]

    def terms(self, derivatives: int, shares: list[Term]) -> list[Term]:
        """Each of the two terms, or a derivative of it, at its own r."""
        term = self.loss.term(derivatives)
        return [substitute(term, row | {"q": r}) for row, r in zip(self._rows, shares, strict=True)]


@rule("formula", "index", "index", lemmas=(LINEARITY,))
def two_terms(goal: Goal, tilt: Term, first: int, second: int) -> list[Goal]:
    """Outputs beat the truth if they move two classes' terms alone, and lower their sum.

    Conclusion: p and the outputs refute proper or strictly_proper.
    Premises: with u for the outputs, or through softmax their exponentials, the sum of tilt*u over
        the two classes is that of tilt*p. With r = tilt*u/Z their terms have a lower sum than with
        r = tilt*p/Z. This is for Z = 1 if the tilt is 1, and otherwise for each Z from that sum up.
    Side conditions: the linearity of sums splits the risk into terms T, with the power 1. Every
        other class has the output that reports its p.
    Why: The sum Z of tilt*u over all classes is the same at both points. So every other class keeps
        its r and its term, and the risk is a positive multiple of the sum of the terms.
    """
    loss, vectors = about_classes(goal, "refutes")
    name, keys = goal.claim.data
    require(name in ("proper", "strictly_proper"), "the claim is about another property")
    require(keys == ("p", loss.output), "the outputs are missing")
    p, outputs = (x.args for x in vectors)
    pair = _TwoClasses(goal, tilt, (first, second), p)
    rows = enumerate(zip(outputs, loss.reporting(p), strict=True))
    require({k for k, (a, b) in rows if a is not b} <= {first, second}, "another output moves too")
    sizes = [call("exp", outputs[k]) if loss.softmax else outputs[k] for k in (first, second)]
    moved = [t * u for t, u in zip(pair.tilts, sizes, strict=True)]
    truth = [t * p[k] for t, k in zip(pair.tilts, (first, second), strict=True)]
    total = ONE if tilt is ONE else var("_total")
    rival, truthful = (add(*pair.terms(0, [x / total for x in side])) for side in (moved, truth))
    possible = TRUE if tilt is ONE else compare(total, ">=", add(*truth))
    lower = pair.loss.every(implies(possible, compare(rival, "<", truthful)))
    return here(goal, compare(add(*moved), "==", add(*truth))) + lower


@rule("formula", "index", "index", lemmas=(LINEARITY, MEAN_VALUE))
def outbid(goal: Goal, tilt: Term, top: int, rival: int) -> list[Goal]:
    """A less probable class wins if, at equal outputs, its term always has the lower slope.

    Conclusion: p refutes calibrated.
    Premises: T'' >= 0. The rival's tilt is at most that of ``top``. Wherever the two classes have
        equal outputs, the rival's slope is the lower.
    Side conditions: the linearity of sums splits the risk into terms T, with the power 1. p is
        rational, and ``top`` alone is most probable.
    Why: Suppose that at a minimiser the output of ``top`` is above the rival's, and take an output
        in between. Slopes never fall, by the mean value theorem. So the slope of ``top`` is at
        least what it is there, and the rival's is at most what it is there, which is lower. That is
        against Exchange. So the rival's output is at least as large, or there is no minimiser.
    """
    _, p = refuted(goal, "calibrated")
    require(likeliest(p, rival) == [top], "another class is the most probable")
    pair = _TwoClasses(goal, tilt, (top, rival), p)
    ahead, behind = pair.terms(1, [Q, Q * pair.tilts[1] / pair.tilts[0]])
    slopes = pair.loss.every(compare(behind, "<", ahead), compare(pair.loss.term(2, P), ">="))
    return here(goal, compare(pair.tilts[1], "<=", pair.tilts[0])) + slopes
