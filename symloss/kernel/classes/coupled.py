"""Rules for any loss of N classes. Most write it out, so they need N to be given."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.kernel import algebra
from symloss.kernel.binary.shapes import here
from symloss.kernel.calculus import derivative
from symloss.kernel.classes.binary import likeliest
from symloss.kernel.classes.claims import (
    CHAIN_RULE,
    EXTREME_VALUE,
    L_HOPITAL,
    MEAN_VALUE,
    claimed,
    refuted,
)
from symloss.kernel.classes.closed import on_closure
from symloss.kernel.classes.model import OWN, Classes, about_classes, entry, vector
from symloss.kernel.classes.shifts import formal
from symloss.kernel.classes.sums import Summed
from symloss.kernel.context import Context
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, require, rule, suppose
from symloss.kernel.terms import (
    INFINITY,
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
Matrix = list[list[Term]]


@rule()
def truthful(goal: Goal) -> list[Goal]:
    """What follows if the posterior itself is the only minimiser.

    Conclusion: the loss is proper or calibrated, or ``sole_optimum(p)``, or ``undone_by(q)``, or
        ``enclosed(p, low, high)``.
    Premises: the loss is strictly_proper. For ``enclosed``, also low <= p <= high in each entry.
    Side conditions: the outputs are not independent scores.
    Why: The only minimiser is q = p, whose largest entries are those of the most probable classes.
    """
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
    """A loss that rises above a chord is not convex.

    Conclusion: left, middle, right and y refute convex.
    Premises: 0 < share < 1; middle = left + share*(right - left); and the loss for the label y at
        middle is above the same mixture of its values at left and right.
    Side conditions: N is given, and the loss has no free vector.
    Why: A convex function is, by definition, nowhere above a chord.
    """
    loss, vectors = about_classes(goal, "refutes")
    require(goal.claim.data[0] == "convex", "the claim is about another property")
    *points, label = vectors  # left, middle, right and y
    left, middle, right = (loss.partials(x.args)[int(label.data.p)] for x in points)
    rows = dict.fromkeys(zip(*(x.args for x in points), strict=True))
    in_line = all_of(*(compare(b, "==", a + share * (c - a)) for a, b, c in rows))
    chord = left + share * (right - left)
    return here(goal, between(NIL, share, ONE), in_line, compare(middle, ">", chord))


@rule()
def beats_truth(goal: Goal) -> list[Goal]:
    """Other outputs do better than the truth, or against strictness as well.

    Conclusion: p and the outputs refute proper, strictly_proper or sigmoid_is_posterior.
    Premises: the outputs differ from those that report p, and through softmax by more than a shift.
        Their risk is lower, or except for proper, no higher.
    Side conditions: N is given, and the loss has no free vector.
    Why: With a lower risk elsewhere, the truth is no minimiser. With an equal one, it is not the
        only one.
    """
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
    """At the minimiser, a less probable class's output is at least that of the likeliest.

    Conclusion: p refutes calibrated.
    Premises: highs[i] <= lows[rival] for each most probable class i, and ``enclosed(p, lows,
        highs)``.
    Side conditions: p is rational, and the rival is not a most probable class.
    Why: At the minimiser the rival's output is at least that of every most probable class. So some
        largest output is that of a less probable one.
    """
    loss, p = refuted(goal, "calibrated")
    require(len(lows) == len(highs) == len(p), "each class needs its bounds")
    order = all_of(*(compare(highs[i], "<=", lows[rival]) for i in likeliest(p, rival)))
    return here(goal, order, loss.says("enclosed", vector(p), vector(lows), vector(highs)))


@rule("index", "formula*", "index", lemmas=("Jensen's inequality",))
def outranked(goal: Goal, rival: int, best: tuple[Term, ...], tied: int) -> list[Goal]:
    """No outputs do better than ones in which a less probable class is level with the likeliest.

    Conclusion: p refutes calibrated.
    Premises: ``best`` is interior, and best[i] <= best[rival] for each most probable class i. If
        ``tied``, the loss is convex. No interior outputs have a lower risk than ``best``; if
        ``tied``, that is asked only of those in which equally probable classes have equal outputs.
    Side conditions: p is rational, the rival is not a most probable class, and the loss has no free
        vector. If ``tied``, swapping the outputs of equally probable classes does not change the
        risk.
    Why: If ``tied``, take any interior outputs, and average them over all the permutations of
        equally probable classes. Each image has the same risk, so by Jensen's inequality the
        average has no more, and it is tied. So in either case no interior point beats ``best``, and
        then no lower limit does. (Through softmax the last score is taken to be 0, as a shift
        changes nothing.) Hence ``best`` is a minimiser, and some largest output of it is that of a
        less probable class.
    """
    loss, p = refuted(goal, "calibrated")
    inside = loss.inside(best)
    order = all_of(*(compare(best[i], "<=", best[rival]) for i in likeliest(p, rival)))
    # For each class, the first of those with which it shares an output.
    groups = [p.index(x) for x in p] if tied else list(range(len(p)))
    require(loss.symmetric or _is_symmetric(loss, p, groups), "the classes are not treated alike")
    outputs, last = [var(f"_x{group}") for group in groups], f"_x{groups[-1]}"
    if not loss.independent:
        rest = 1 - add(*(x for x in outputs if x.data != last))
        fixed = NIL if loss.softmax else rest / groups.count(groups[-1])
        outputs = [substitute(x, {last: fixed}) for x in outputs]
    require(not any(name[0] == "_" for x in best for name in x.names), "a name is reserved")
    unbeaten = compare(loss.risk(p, outputs), ">=", loss.risk(p, best))
    premises = here(goal, inside, order)
    if tied:  # only for a convex loss is it enough to beat the outputs that are tied
        premises += here(goal, loss.says("classes_have", data="convex"))
    in_range = TRUE if loss.output == "z" else loss.inside(outputs)
    return [*premises, suppose(goal.context, in_range, unbeaten)]


def _is_symmetric(loss: Classes, p: tuple[Term, ...], groups: list[int]) -> bool:
    """Whether the risk is unchanged by swapping each output with the first of its group."""
    x = [var(f"_x{i}") for i in range(len(p))]
    risk = loss.risk(p, x)
    swaps = ({x[i].data: x[j], x[j].data: x[i]} for i, j in enumerate(groups) if i != j)
    return all(formal(substitute(risk, swap)) is formal(risk) for swap in swaps)


class _Written:
    """A smooth loss with one variable x[i] for each output. ``partials`` has it for each label.

    To make signs evident, ``forms`` then writes the outputs in variables u > 0, which cover their
    range: q is u/sum(u), or u/(1 + u) if independent, and z is log(u). Unless the outputs are
    independent, the last u is 1, which fixes the scale of u and the shift of z.
    """

    def __init__(self, goal: Goal, loss: Classes, output: str) -> None:
        require(loss.count <= MAX_WRITTEN, f"a coupled loss has at most {MAX_WRITTEN} classes")
        self.names = [f"_x{i}" for i in range(loss.count)]
        self.independent = loss.independent
        x = [var(name) for name in self.names]
        u = [var(f"_u{i}") for i in range(loss.count)]
        if self.independent:
            self.shares = [each / (1 + each) for each in u]
        else:
            u[-1] = ONE
            self.shares = [each / add(*u) for each in u]
        images = self.shares if output == "q" else [call("log", each) for each in u]
        self._in_u = dict(zip(self.names, images, strict=True))
        cube = all_of(*(between(NIL, each, ONE) for each in x)) if output == "q" else TRUE
        outer = suppose(goal.context, cube, TRUE).context
        self.region = suppose(goal.context, all_of(*(compare(a, ">") for a in u)), TRUE).context
        partials = loss.partials(x if output == loss.output else loss.reporting(x))
        self.partials = [_smooth(outer, partial) for partial in partials]

    def gradient(self, term: Term) -> list[Term]:
        """Along each output, or on the simplex along each against the last."""
        row = [derivative(term, name) for name in self.names]
        return row if self.independent else [slope - row[-1] for slope in row[:-1]]

    def forms(self, row: list[Term]) -> list[Term]:
        return [_smooth(self.region, substitute(term, self._in_u)) for term in row]

    def definite(self, matrix: Matrix, *, strictly: bool) -> Iterator[Goal]:
        """Goals that the pivots of a symmetric matrix are positive, by Gaussian elimination.

        Unless ``strictly``, a row that is all zeros is passed over.
        """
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
    """The term's form. Cases on the parameters may give it one, but cases on an output may not."""
    try:
        return region.normal(term)
    except SignNeeded as error:
        require(all(name[0] != "_" for name in error.factor.names), "the loss has a kink")
        raise


@rule(lemmas=(CHAIN_RULE, EXTREME_VALUE, MEAN_VALUE, "Sylvester's criterion"))
def tangent_pivots(goal: Goal) -> list[Goal]:
    """A loss is strictly proper if the truth is always stationary, with a positive Hessian.

    Conclusion: the loss is strictly_proper or hessian_positive.
    Premises: at every interior q, the matrix M(q) has positive pivots. Here L[k] is the loss for
        the label k, D[a] is the derivative along output a against the last, and M[k][a] = D[a]
        L[last] - D[a] L[k], for k and a before the last.
    Side conditions: the outputs are on the simplex, N is at most MAX_WRITTEN, and the loss is
        analytic, with no free vector. The sum of q[k]*D[a] L[k] over k is 0 at every q.
    Why: Subtract that sum from the risk's derivative, which is the sum of p[k]*D[a] L[k]. As p - q
        has sum 0, what is left is the sum of (q[k] - p[k])*M[k][a](q) over the k before the last.
        Differentiating this at q = p shows that M(p) is the Hessian there. So M is symmetric at
        every point, and positive definite by Sylvester's criterion. At q = p + t*v, the risk's
        derivative in t is t*v.M(q).v > 0, so by the mean value theorem it rises strictly along each
        ray from p. On a small sphere around p it has a least value, by the extreme value theorem,
        which is above that at p, and bounds its lower limits on the boundary. Through softmax, the
        chain rule carries the Hessian over to z.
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


@rule(lemmas=(MEAN_VALUE, "Sylvester's criterion"))
def convex_pivots(goal: Goal) -> list[Goal]:
    """A loss whose Hessian is positive semidefinite is convex.

    Conclusion: the loss is convex.
    Premises: at every interior output, the Hessian of each label's loss has positive pivots, apart
        from rows that are all zeros. Unless the outputs are independent, it is taken along each
        output against the last. If all classes are treated alike, only the first label is asked
        for.
    Side conditions: N is at most MAX_WRITTEN, and the loss is analytic, with no free vector.
    Why: As in Sylvester's criterion, elimination makes the Hessian congruent to the diagonal matrix
        of its pivots and zeros, so it is positive semidefinite. Those directions span the simplex,
        and together with a shift, which changes nothing, all scores. So along any segment the
        second derivative is not negative, and by the mean value theorem the loss is convex. If the
        classes are treated alike, the other labels' losses are the first with its outputs permuted.
    """
    loss = claimed(goal, "classes_have", "convex")
    written = _Written(goal, loss, loss.output)
    partials = written.partials[:1] if loss.symmetric else written.partials
    premises: list[Goal] = []
    for partial in partials:
        matrix = [written.forms(written.gradient(slope)) for slope in written.gradient(partial)]
        premises += written.definite(matrix, strictly=False)
    return premises


@rule("formula", lemmas=(EXTREME_VALUE, L_HOPITAL, MEAN_VALUE, "Sylvester's criterion"))
def definite_pivots(goal: Goal, alone: Term) -> list[Goal]:
    """A loss that is curved everywhere, and infinite on the boundary, has a positive Hessian.

    Conclusion: the loss is hessian_positive.
    Premises: those of ``convex_pivots``, with no row of zeros. For scores, also ``classes_grow``.
    Side conditions: those of ``convex_pivots``. In q, the outputs are on the simplex, and all
        classes are treated alike. The loss less ``alone`` is analytic on the closed simplex, and
        ``alone`` depends on q[y] only. By l'Hopital's rule it tends to oo at 0, and not to -oo
        at 1.
    Why: The risk tends to oo at the boundary, so by the extreme value theorem it has a minimiser,
        which is interior. By Sylvester's criterion each label's Hessian is positive definite
        everywhere, and so is the risk's. By the mean value theorem there is no other minimiser.
    """
    loss = claimed(goal, "classes_have", "hessian_positive")
    written, premises = _Written(goal, loss, loss.output), []
    if loss.output == "z":
        premises += here(goal, loss.says("classes_grow"))
    else:
        on_closure(goal, alone)
        inner = Summed(goal, ONE, ONE)
        require(inner.limit(inner.form(alone), NIL) is INFINITY, "the loss is finite at 0")
    for partial in written.partials[:1] if loss.symmetric else written.partials:
        matrix = [written.forms(written.gradient(slope)) for slope in written.gradient(partial)]
        premises += written.definite(matrix, strictly=True)
    return premises
