"""Rules about the decision and the curvature of losses with kinks, margins or penalties.

``classes_grow`` says that a loss of scores is convex, and that for every p its risk tends to oo as
the scores do. Through softmax, that is as their differences do. By the extreme value theorem the
risk then has a minimiser, and every minimiser is interior.
"""

from __future__ import annotations

from collections.abc import Iterator

from symloss.kernel.binary.shapes import here
from symloss.kernel.classes.claims import (
    EXTREME_VALUE,
    FERMAT,
    JENSEN,
    L_HOPITAL,
    LINEARITY,
    MEAN_VALUE,
    REARRANGEMENT,
    claimed,
)
from symloss.kernel.classes.kinks import (
    KINKS,
    Mixtures,
    differentiable,
    partial,
    piecewise_smooth,
    slope,
)
from symloss.kernel.classes.model import (
    OTHER,
    OWN,
    Classes,
    about_classes,
    as_own,
    depends_on_label,
    entries_in,
    entry,
    over,
    rewrite,
)
from symloss.kernel.classes.pairs import LABEL, RIVAL, THIRD, TIED, Guess, Pair
from symloss.kernel.classes.rewriting import addends, with_body
from symloss.kernel.classes.shifts import is_shift_invariant
from symloss.kernel.classes.sums import opened
from symloss.kernel.classes.variants import has_sum, in_probabilities, split, uncentred
from symloss.kernel.errors import Rejected
from symloss.kernel.germs import one_sided
from symloss.kernel.proofs import Goal, require, rule, suppose
from symloss.kernel.terms import (
    HALF,
    INFINITY,
    MINUS_INFINITY,
    NIL,
    ONE,
    TRUE,
    Term,
    add,
    all_of,
    between,
    compare,
    mul,
    substitute,
    subterms,
    var,
)

_NOT_ANALYTIC = (*KINKS, "pow", "sqrt", "asin", "acos", "lambertw")  # at some point of the domain


def _alike(loss: Classes) -> Classes:
    require(loss.symmetric and not loss.slopes, "the classes are not treated alike")
    return loss


def _plain(*arguments: Term) -> None:
    """A rule's arguments may use parameters only."""
    names = (name for argument in arguments for name in argument.names)
    require(all(x not in ("p", "q", "z") and x[0] != "_" for x in names), "a name is reserved")


@rule("formula", "formula", lemmas=(JENSEN,))
def rises_on_rays(goal: Goal, floor: Term, step: Term) -> list[Goal]:
    """A convex loss that treats its classes alike grows everywhere if it does on a few rays.

    Conclusion: ``classes_grow``.
    Premises: the loss is convex, and step > 0. Where all scores but the label's are equal, the loss
        is at least the floor. The sum U of the loss over all labels is higher at step*d than at 0,
        for d = (N - 1, -1, ..., -1), and for independent scores also for d = +-(1, ..., 1).
    Side conditions: the outputs are scores, and all classes are treated alike.
    Why: Averaging the other classes' scores does not raise a label's loss, by Jensen's inequality,
        so the loss is never below the floor. Hence the risk grows at least like a positive multiple
        of U. A convex U tends to oo unless it never rises along some direction v. These directions
        form a convex cone, which permutations keep, and on which U(v) <= U(0). The average of all
        the permutations of v is a constant vector. Through softmax that is a shift, and may be
        taken from v. Otherwise the premises leave only 0 for it. So v has sum 0, and its average
        over the permutations that keep a largest entry is a positive multiple of the first d. The
        premises rule that out too.
    """
    loss = _alike(about_classes(goal, "classes_grow")[0])
    require(loss.output == "z", "the outputs are no scores")
    _plain(floor, step)
    counts = [ONE, loss.size - 1]

    def total(first: Term, rest: Term) -> Term:
        losses = loss.partials([first, rest], counts)
        return add(*(count * each for count, each in zip(counts, losses, strict=True)))

    rest = NIL if loss.softmax else var("_shift")
    bounded = compare(loss.partials([rest + var("_lead"), rest], counts)[0], ">=", floor)
    rays = [(step * (loss.size - 1), -step)]
    if loss.independent:
        rays += [(step, step), (-step, -step)]
    rising = [compare(total(*ray), ">", total(NIL, NIL)) for ray in rays]
    return here(
        goal, compare(step, ">"), *rising, bounded, loss.says("classes_have", data="convex")
    )


def _in_order(signs: tuple[int, ...]) -> Guess:
    remaining = iter(signs)

    def guess(_: Goal) -> int:
        allowed = next(remaining, 0)
        require(allowed, "a sign is missing")
        return allowed

    return guess


def _summands(term: Term) -> Iterator[Term]:
    """Parts of which a formula in the outputs is a sum of constant multiples."""
    moving = [arg for arg in term.args if any(name[0] == "_" for name in arg.names)]
    is_multiple = len(moving) == 1 and term.op == "mul"
    if term.op == "add" or is_multiple or (term.op == "div" and moving == [term.args[0]]):
        for arg in moving:
            yield from _summands(arg)
    else:
        yield term


def tie_premises(goal: Goal, guess: Guess) -> list[Goal]:
    loss = claimed(goal, "classes_have", "calibrated")
    pair = Pair(goal, loss, guess)
    require(all(kind == "sum" for kind, _ in pair.rests.values()), "a maximum has a kink at a tie")
    premises = []
    for whole in (pair.loss, *(body for _, body in pair.rests.values())):
        for part in dict.fromkeys(_summands(whole)):
            names = sorted(name for name in part.names if name[0] == "_")
            premises += [pair.supposing(TRUE, claim) for claim in differentiable(part, *names)]
    falls = compare(pair.slope(ONE, -ONE, TIED), "<")
    premises += [pair.supposing(TIED, falls), *pair.premises]
    return premises + here(goal, loss.says("classes_grow"))


@rule("signs*", lemmas=(EXTREME_VALUE, LINEARITY))
def parts_ties(goal: Goal, signs: tuple[int, ...]) -> list[Goal]:
    """A smooth convex loss is calibrated if it gains by breaking a tie in favour of the label.

    Conclusion: the loss is calibrated.
    Premises: ``classes_grow``. The loss is differentiable. Where the label's score equals a
        rival's, its slope D is negative as the first rises and the second falls. The sums over the
        other classes are variables in these, and their summands have the ``signs``.
    Side conditions: the outputs are scores, and all classes are treated alike. The only reductions
        are sums, which are split by the linearity of sums.
    Why: There is a minimiser z, by the extreme value theorem, and it is interior. Let p[j] > p[k],
        and take the line through z on which z[j] + z[k] and the other scores are fixed. Where z[j]
        = z[k], the loss for j has the slope D, that for k has -D, and every other is stationary, by
        symmetry. So the risk has the slope (p[j] - p[k])*D < 0. It is convex, so its minimisers on
        the line have z[j] > z[k].
    """
    return tie_premises(goal, _in_order(signs))


def posterior_of_scores(goal: Goal, guess: Guess) -> list[Goal]:
    loss, (formula,) = about_classes(goal, "undone_by")
    require(loss.independent, "the scores are not independent")
    require(all(x.args or x.data[0] == "z" for x in entries_in(formula)), "F has another vector")
    require(all(len(set(x.args)) <= 1 for x in entries_in(formula)), "F tells the classes apart")
    pair = Pair(goal, loss, guess)
    p = pair.expanded(formula)
    for kind, body in pair.rests.values():
        is_plain = kind == "sum" and body.names.isdisjoint({LABEL.data, RIVAL.data})
        require(is_plain, "a reduction is no sum of a function of one score")
    own = partial(pair.loss, LABEL.data)
    other = substitute(partial(pair.loss, RIVAL.data), {LABEL.data: RIVAL, RIVAL.data: LABEL})
    claims = [compare(own, "<", other), compare(p * own + (1 - p) * other, "==")]
    claims += differentiable(pair.loss, LABEL.data, RIVAL.data)
    return [pair.supposing(TRUE, claim) for claim in claims] + pair.premises


@rule("signs*", lemmas=(FERMAT, LINEARITY))
def solve_scores(goal: Goal, signs: tuple[int, ...]) -> list[Goal]:
    """The posterior is the one at which the risk is stationary in each free score.

    Conclusion: ``undone_by(F)``.
    Premises: the loss is differentiable in each score. Let A be its slope in a class's score if
        that class is the label, and B if another is. Then A < B, and F*A + (1 - F)*B = 0. The sums
        over the other classes are variables in these, and their summands have the ``signs``.
    Side conditions: the outputs are independent scores, and all classes are treated alike. Each
        reduction, in F too, is a sum of a function of one score, split by the linearity of sums.
    Why: Let C be the average of B over the other labels, weighted by their posteriors. By Fermat's
        theorem, p*A + (1 - p)*C = 0 at an interior minimiser. The premises give F*A + (1 - F)*C = 0
        and A < C. Subtracting, (F - p)*(A - C) = 0.
    """
    return posterior_of_scores(goal, _in_order(signs))


def vote_premises(goal: Goal, scale: Term, guess: Guess) -> list[Goal]:
    loss, (share,) = about_classes(goal, "bayes_above")
    _plain(scale)
    pair = Pair(goal, loss, guess)
    premises = []
    for whole in (pair.loss, *(body for _, body in pair.rests.values())):
        names = sorted(name for name in whole.names if name[0] == "_")
        premises += [pair.supposing(TRUE, claim) for claim in piecewise_smooth(whole, *names)]
    behind = compare(LABEL, "<=", RIVAL)
    gain = compare(pair.slope(ONE, NIL, behind), "<=", (share - 1) * scale)
    cost = compare(pair.slope(NIL, ONE, TRUE), "<=", share * scale)
    premises += [pair.supposing(behind, gain), pair.supposing(TRUE, cost), *pair.premises]
    return here(goal, compare(scale, ">"), loss.says("classes_grow")) + premises


@rule("formula", "signs*", lemmas=(EXTREME_VALUE, LINEARITY, MEAN_VALUE))
def outvoted(goal: Goal, scale: Term, signs: tuple[int, ...]) -> list[Goal]:
    """A class wins if it is likely enough to gain more from a higher score than the rest lose.

    Conclusion: ``bayes_above(t)``.
    Premises: ``classes_grow``, and scale > 0. The loss is piecewise smooth. Its slope in the
        label's score is at most -(1 - t)*scale while a rival's score is as high, and its slope in
        a rival's is always at most t*scale. What the other classes add to a reduction is a variable
        in these, and their summands have the ``signs``.
    Side conditions: the outputs are scores, and all classes are treated alike. The reductions are
        maxima, or sums, which are split by the linearity of sums.
    Why: There is a minimiser, by the extreme value theorem, and it is interior. Let p[j] > t, and
        suppose that another score is at least z[j]. At a kink, one-sided slopes are mixtures, as in
        the mean value theorem. So as z[j] rises, the risk's slope is at most (1 - p[j])*t*scale -
        p[j]*(1 - t)*scale = (t - p[j])*scale < 0, which cannot be at a minimiser.
    """
    return vote_premises(goal, scale, _in_order(signs))


@rule(
    "formula", "end", "index",
    lemmas=(EXTREME_VALUE, FERMAT, L_HOPITAL, LINEARITY, MEAN_VALUE, REARRANGEMENT),
)  # fmt: skip
def swap_pieces(goal: Goal, low: Term, high: Term, capped: int) -> list[Goal]:
    """A sum with kinks is calibrated if it favours the label, and strictly where a winner can be.

    Conclusion: the loss is calibrated.
    Premises: ``one`` and ``zero`` are piecewise smooth. Below high, D = one - zero has no positive
        slope. Between low and high they are differentiable, and D' < 0. In q, 0 <= low < 1/N and
        1/2 < high <= 1, and above high either D has no positive slope, or (``capped``) D <= D(1/2).
        For scores, low < 0, and ``classes_grow``.
    Side conditions: all classes are treated alike, and the linearity of sums splits the loss into
        terms. They are either in q on the simplex, with limits above -oo at 0 and 1, worked out
        with l'Hopital's rule; or in z - mean(z), and then high is oo.
    Why: There is a minimiser x, by the extreme value theorem, with a finite risk. That is the sum
        of zero(x[i]) + p[i]*D(x[i]). Suppose that class k has a largest output, and that p[j] >
        p[k]. Then x[k] is at least the mean, 1/N or 0, so it is above low. If x[j] < x[k], then
        in q, x[j] < 1/2. So D(x[j]) > D(x[k]) by the mean value theorem, and a swap lowers the
        risk, by the rearrangement inequality. If x[j] = x[k], that value is between low and high,
        and the two terms have equal slopes by Fermat's theorem. But these differ by (p[j] -
        p[k])*D'.
    """
    loss = _alike(claimed(goal, "classes_have", "calibrated"))
    return _favouring(goal, loss, low, high, capped=bool(capped))


def _favouring(goal: Goal, loss: Classes, low: Term, high: Term, *, capped: bool) -> list[Goal]:
    """The premises of ``swap_pieces``."""
    require(not loss.independent, "the outputs are independent")
    _plain(low, high)
    x, name = var(loss.output), loss.output
    one, zero = map(opened, split(uncentred(loss) if loss.softmax else loss.bodies[0]))
    if loss.softmax:
        require(high is INFINITY and not capped, "a largest score may be anything above 0")
        whole, claims = TRUE, [compare(low, "<"), loss.says("classes_grow")]
    else:
        require(high.op != "oo", "the outputs are bounded")
        whole = between(NIL, x, ONE)
        claims = [compare(low, ">="), compare(low * loss.size, "<", 1)]
        claims += [compare(2 * high, ">", 1), compare(high, "<=", 1)]
        for part in (one, zero):
            for end, side in ((NIL, 1), (ONE, -1)):
                value = one_sided(goal.context, part, name, end, side)
                require(value is not MINUS_INFINITY, "the risk is not bounded below")
    mixtures, middle = Mixtures(), between(low, x, high)
    never_rises = compare(slope(one - zero, {name: ONE}, mixtures), "<=")
    falling = between(NIL, x, high) if capped else whole
    premises = [
        suppose(goal.context, all_of(falling, mixtures.bounds(never_rises)), never_rises),
        suppose(goal.context, middle, compare(partial(one - zero, name), "<")),
    ]
    if capped:
        below = compare(one - zero, "<=", substitute(one - zero, {name: HALF}))
        premises.append(suppose(goal.context, between(HALF, x, ONE), below))
    for part in (one, zero):
        premises += [suppose(goal.context, whole, c) for c in piecewise_smooth(part, name)]
        premises += [suppose(goal.context, middle, c) for c in differentiable(part, name)]
    return here(goal, *claims) + premises


def _scaled(term: Term) -> tuple[Term, Term]:
    """A constant, and the one other factor of which a term is that multiple."""
    parts = addends(term)
    require(len(parts) == 1, "a part is a sum")
    factors = parts[0].args if parts[0].op == "mul" else (parts[0],)
    moving = [x for x in factors if entries_in(x)]
    return mul(*(x for x in factors if x not in moving)), mul(*moving)


def normalised_part(loss: Classes, index: int) -> tuple[Classes, Term, Term]:
    """The loss without one addend, and the c and f(q) with which that is c*f(q[y])/sum(f(q))."""
    require(loss.output == "q" and not loss.independent, "the loss is not in q on the simplex")
    parts = addends(_alike(loss).bodies[0])
    require(index < len(parts), "there is no such addend")
    scale, ratio = _scaled(parts.pop(index))
    require(ratio.op == "div", "the addend is no quotient")
    (above, own), (below, total) = map(_scaled, ratio.args)
    require(total.op == "over" and total.data == ("sum", True), "the divisor is no sum")
    inside, each = _scaled(total.args[0])
    require(not has_sum(each) and not depends_on_label(each), "the summand is not of one output")
    require(as_own(each) is own, "the summand is another function")
    return with_body(loss, add(*parts)), scale * above / (below * inside), opened(own)


def _normalised(goal: Goal, scale: Term, f: Term) -> list[Goal]:
    """Goals that c >= 0, and that f is smooth, is never 0, and does not grow in size."""
    claims = [compare(f, "!="), compare(f * partial(f, "q"), "<="), *differentiable(f, "q")]
    inside = between(NIL, var("q"), ONE)
    return here(goal, compare(scale, ">=")) + [suppose(goal.context, inside, c) for c in claims]


@rule(
    "index", "formula", "formula",
    lemmas=(EXTREME_VALUE, L_HOPITAL, LINEARITY, MEAN_VALUE, REARRANGEMENT),
)  # fmt: skip
def swap_normalised(goal: Goal, index: int, low: Term, high: Term) -> list[Goal]:
    """A normalised loss, such as log(q[y])/sum(log(q)), does not spoil the decision of another.

    Conclusion: the loss is calibrated.
    Premises: those of ``swap_pieces`` for the loss without its addend c*f(q[y])/sum(f(q)). c >= 0,
        and on (0, 1) f is differentiable, is never 0, and does not grow in size.
    Side conditions: the loss is in q on the simplex. Those of ``swap_pieces`` hold for the rest,
        with the linearity of sums and l'Hopital's rule.
    Why: Take f > 0. The addend's risk is c times an average of the p[i], with the weights f(q[i]),
        so it is bounded, though it may have no limit on the boundary. By the extreme value theorem
        the lower limit of the risk has a minimiser m. Take interior points that tend to m, with
        risks that tend to its. Suppose that class k has a largest output in m, and p[j] > p[k]. If
        m[j] < m[k], swap the two at each point. By the rearrangement inequality the addend does not
        rise, and the rest falls by a fixed amount, as in ``swap_pieces``. If m[j] = m[k], move t
        from k to j. With w = f(m[k]), the addend's slope in t is c*f'*((p[j] - p[k])/sum(f) + o(1))
        as t and the distance from m fall to 0, whatever the other outputs are, since sum(f) > w. So
        it is at most o(1), while that of the rest tends to (p[j] - p[k])*D' < 0. By the mean value
        theorem, a small t again gains a fixed amount. Either way m is no minimiser.
    """
    rest, scale, f = normalised_part(claimed(goal, "classes_have", "calibrated"), index)
    return _normalised(goal, scale, f) + _favouring(goal, rest, low, high, capped=False)


@rule("index", lemmas=(L_HOPITAL, LINEARITY))
def normalised_corner(goal: Goal, index: int) -> list[Goal]:
    """A normalised loss does not move another's minimiser from the likeliest class's corner.

    Conclusion: ``enclosed(p, corner, corner)``.
    Premises: the same for the loss without its addend c*f(q[y])/sum(f(q)). c >= 0, and on (0, 1) f
        is differentiable, is never 0, and does not grow in size.
    Side conditions: the loss is in q on the simplex, and p is rational. The corner is 0 for a least
        probable class. f is infinite at 0. The linearity of sums splits the rest into ``one`` and
        ``zero``, which have finite limits at 0 and 1. Limits are worked out with l'Hopital's rule.
    Why: The addend's risk is c times an average of the p[i], so it is at least c*min(p). It tends
        to that on a path to the corner along which that least probable class's output vanishes so
        fast that its f outweighs all the others. The rest is continuous up to the boundary. So the
        lower limit at the corner is the sum of both parts' least values, and elsewhere it is more.
    """
    loss, (p, corner, highs) = about_classes(goal, "enclosed")
    rest, scale, f = normalised_part(loss, index)
    require(all(x.op == "num" for x in p.args), "the posterior is not rational")
    least = min(range(loss.count), key=lambda k: p.args[k].data)
    require(corner is highs and corner.args[least] is NIL, "the least probable class has an output")
    require(one_sided(goal.context, f, "q", NIL, 1).op == "oo", "f is finite at 0")
    for part in map(opened, split(rest.bodies[0])):
        ends = (one_sided(goal.context, part, "q", *end) for end in ((NIL, 1), (ONE, -1)))
        require(all(value.op != "oo" for value in ends), "the rest is unbounded")
    inside = between(NIL, var("q"), ONE)
    smooth = (c for part in split(rest.bodies[0]) for c in piecewise_smooth(opened(part), "q"))
    premises = _normalised(goal, scale, f) + [suppose(goal.context, inside, c) for c in smooth]
    return premises + here(goal, rest.says("enclosed", p, corner, corner))


def penalty_and_rest(loss: Classes) -> tuple[Term, Classes]:
    """g(z), if the addends that a shift changes come to sum(g(z)); and the other addends in q."""
    require(loss.independent and loss.output == "z", "the outputs are not independent scores")
    parts = addends(_alike(loss).bodies[0])
    penalties = [x for x in parts if _is_sum_of_one_function(x)]
    rest = add(*(x for x in parts if x not in penalties))
    require(penalties and is_shift_invariant(rest, loss.size), "a shift changes the rest")
    through_softmax = Term("classes", (loss.size, loss.each, rest), ("z", False, False))
    return opened(split(add(*penalties))[1]), Classes(in_probabilities(through_softmax))


def _is_sum_of_one_function(addend: Term) -> bool:
    """Whether it is the sum of one function of each score, other than the score itself."""
    try:
        one, zero = split(addend)
    except Rejected:
        return False
    return one is zero and _scaled(addend)[1] is not over("sum", entry("z", OTHER))


@rule(
    "formula", "formula",
    lemmas=(EXTREME_VALUE, FERMAT, L_HOPITAL, LINEARITY, MEAN_VALUE, REARRANGEMENT),
)  # fmt: skip
def swap_penalised(goal: Goal, low: Term, high: Term) -> list[Goal]:
    """A smooth penalty that keeps the scores finite does not spoil the decision.

    Conclusion: the loss is calibrated.
    Premises: the loss is sum(g(z)) plus a loss of softmax(z). g is differentiable, and those of
        ``swap_pieces`` hold for the second part.
    Side conditions: the outputs are independent scores. g tends to oo at both ends, as worked out
        with l'Hopital's rule. Those of ``swap_pieces`` hold for the second part, with the linearity
        of sums.
    Why: The second part is bounded below, so the risk tends to oo with the scores, and by the
        extreme value theorem it has a minimiser, which is interior. A swap of two scores keeps the
        penalty. Where they are equal, moving them apart leaves it and the other classes' softmax
        stationary. So the argument of ``swap_pieces`` applies, by the mean value theorem, the
        rearrangement inequality and Fermat's theorem.
    """
    penalty, rest = penalty_and_rest(claimed(goal, "classes_have", "calibrated"))
    for end, side in ((INFINITY, -1), (MINUS_INFINITY, 1)):
        require(one_sided(goal.context, penalty, "z", end, side) is INFINITY, "a score may escape")
    smooth = here(goal, *differentiable(penalty, "z"))
    return smooth + _favouring(goal, rest, low, high, capped=False)


_TOTAL, _INNER = var("_total"), var("_inner")
_SCORES = frozenset({LABEL.data, THIRD.data, _TOTAL.data})


def _is_affine(term: Term) -> bool:
    moving = [arg for arg in term.args if not arg.names.isdisjoint(_SCORES)]
    is_multiple = term.op == "mul" or (term.op == "div" and moving == [term.args[0]])
    is_linear = term.op in ("var", "add") or (is_multiple and len(moving) == 1)
    return is_linear and all(map(_is_affine, moving))


def _of_one_combination(addend: Term) -> tuple[Term, Term]:
    """f(_INNER) and an affine u, such that the addend is f(u), or its sum over some classes."""
    total = over("sum", entry("z", OTHER))
    factors = addend.args if addend.op == "mul" else (addend,)
    sums = [x for x in factors if x.op == "over" and x.data[0] == "sum" and x is not total]
    if sums:
        constants = list(factors)
        constants.remove(sums[0])
        require(all(part.op != "entry" for part in subterms(*constants)), "the addend is no sum")
        addend = mul(*constants, sums[0].args[0])
    variables = {total: _TOTAL, entry("z", OWN): LABEL, entry("z", OTHER): THIRD}
    plain = rewrite(addend, variables.get)
    require(all(x.op not in ("over", "entry") for x in subterms(plain)), "the addend has a sum")
    inner: set[Term] = set()

    def change(node: Term) -> Term | None:
        if node.names.isdisjoint(_SCORES):
            return node
        if not _is_affine(node):
            return None
        inner.add(node)
        return _INNER

    outer = rewrite(plain, change)
    require(len(inner) == 1, "the addend is no function of one combination of the scores")
    return outer, inner.pop()


@rule("index", lemmas=(EXTREME_VALUE, LINEARITY, MEAN_VALUE))
def curved_addend(goal: Goal, index: int) -> list[Goal]:
    """One addend that is curved in every direction gives a convex loss a positive Hessian.

    Conclusion: the loss is hessian_positive.
    Premises: ``classes_grow``; the rest of the loss is convex; f'' > 0; a != b; and for independent
        scores, a + b + N*c != 0.
    Side conditions: the outputs are scores, all classes are treated alike, and the loss is analytic
        wherever it is defined. The addend is f(u), or its sum over i, for one u = a*z[i] + b*z[y] +
        c*sum(z) + d. Through softmax, a shift leaves the rest unchanged.
    Why: There is a minimiser, by the extreme value theorem, and it is interior. By the linearity of
        sums, the risk's second derivative along v is positive unless a*v[i] + b*v[y] + c*sum(v) = 0
        for all i != y. Exchanging i and y and subtracting shows that v is then constant: a shift.
        For independent scores the last premise makes it 0. So the Hessian is positive definite
        everywhere, and by the mean value theorem there is only one minimiser.
    """
    loss = _alike(claimed(goal, "classes_have", "hessian_positive"))
    require(loss.output == "z", "the outputs are no scores")
    for part in subterms(loss.bodies[0]):
        kind = part.data[0] if part.op == "over" else part.op
        is_constant = all(x.op != "entry" for x in subterms(part))
        require(kind not in _NOT_ANALYTIC or is_constant, "the loss may not be smooth")
    parts = addends(loss.bodies[0])
    require(index < len(parts), "there is no such addend")
    outer, inner = _of_one_combination(parts.pop(index))
    a, b, c = (partial(inner, x.data) for x in (THIRD, LABEL, _TOTAL))
    claims = [compare(partial(partial(outer, _INNER.data), _INNER.data), ">"), compare(a, "!=", b)]
    if loss.independent:
        claims.append(compare(a + b + loss.size * c, "!="))
    rest = with_body(loss, add(*parts))
    return here(goal, *claims, rest.says("classes_have", data="convex"), loss.says("classes_grow"))
