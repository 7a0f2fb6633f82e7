"""Rules that enclose the minimiser at one posterior, of a loss that has no free parameter.

Each starts from a ``centre`` with rational entries, which is the minimiser to within ``error``. If
that is 0, the premises say in exact arithmetic what is otherwise checked on balls. An output whose
centre is at an end of its range is an *edge*, and the others are *inner*.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product

from flint import arb, fmpq

from symloss.kernel.balls import enclose
from symloss.kernel.binary.shapes import here
from symloss.kernel.classes.claims import (
    EXTREME_VALUE,
    JENSEN,
    LAGRANGE,
    LINEARITY,
    MEAN_VALUE,
    SYLVESTER,
    TAYLOR,
    refuted,
)
from symloss.kernel.classes.kinks import partial, piecewise_smooth
from symloss.kernel.classes.model import Classes, Evaluation, Vector, about_classes, vector
from symloss.kernel.classes.optimum.boxes import confine
from symloss.kernel.classes.optimum.written import (
    Sides,
    WrittenRisk,
    at,
    balls,
    exceeds,
    groups_of,
    hessian,
)
from symloss.kernel.classes.variants import split
from symloss.kernel.functions import Ball
from symloss.kernel.precision import precision
from symloss.kernel.proofs import Goal, require, rule, suppose
from symloss.kernel.terms import (
    NIL,
    ONE,
    Term,
    add,
    all_of,
    any_of,
    between,
    call,
    compare,
    implies,
    num,
    subterms,
    var,
)

BITS = 512
MAX_RIDGES = 6  # kinks on which one minimiser lies
MAX_SEARCHED = 6  # classes of a simplex that is searched box by box
_TINY = fmpq(1, 10**60)  # by which a box reaches beyond the error
OUTPUT = var("_x")  # of one class's term


def _rationals(values: Sequence[Term], count: int) -> list[fmpq]:
    require(len(values) == count, "an argument has the wrong length")
    require(all(x.op == "num" for x in values), "an argument is not rational")
    return [x.data for x in values]


def _around(centre: fmpq, radius: fmpq, *, bounded: bool) -> tuple[fmpq, fmpq]:
    """An edge has only one side. Both sides of an inner output have to be in the open range."""
    require(radius >= 0, "a radius is negative")
    if bounded and centre in (0, 1):
        require(radius < 1, "the box leaves the range")
        return max(centre - radius, fmpq(0)), min(centre + radius, fmpq(1))
    require(not bounded or radius < centre < 1 - radius, "the box leaves the range")
    return centre - radius, centre + radius


def _bounds(values: Iterable[Term], goal: Goal, near: Sides, *, exact: bool) -> list[Term]:
    """Check that each class's value lies within the claim's bounds, or if exact ask for that."""
    _, _, lows, highs = goal.claim.args
    rows = dict.fromkeys(zip(lows.args, values, highs.args, strict=True))
    require(all(a.op == b.op == "num" for a, _, b in rows), "a bound is not rational")
    if exact:
        centre = {name: low for name, (low, _) in near.items()}
        values = [at(x, centre) for _, x, _ in rows]
        pairs = zip(rows, values, strict=True)
        return [all_of(compare(a, "<=", x), compare(x, "<=", b)) for (a, _, b), x in pairs]
    known = balls(near)
    inside = (arb(a.data) <= enclose(x, known) <= arb(b.data) for a, x, b in rows)
    require(all(inside), "the minimiser is not within the bounds")
    return []


def _least_in_box(
    goal: Goal, risk: WrittenRisk, centre: Vector, radii: Vector, error: Term
) -> tuple[Sides, list[Term]]:
    """A box, and claims under which the risk has one minimiser in it, within the goal's bounds.

    The balls confirm that on the box the risk is one smooth formula. Its slope in each edge points
    into the range, so at a minimiser the edges are at their ends. The Hessian in the inner outputs
    exceeds m*I, where m = 2*|gradient at the centre|/error, by Sylvester's criterion. So by
    Taylor's theorem the risk is strictly convex in them, and at a distance of ``error`` or more it
    is above its value at the centre. The box reaches further, so its minimiser is a local one.
    """
    names, bounded = risk.names, risk.loss.output == "q"
    point = dict(zip(names, _rationals(centre, len(names)), strict=True))
    reach = dict(zip(names, _rationals(radii, len(names)), strict=True))
    (distance,) = _rationals([error], 1)
    require(0 <= distance < min(reach.values()), "the box is no larger than the error")
    box = {name: _around(x, reach[name], bounded=bounded) for name, x in point.items()}
    inner = [name for name, x in point.items() if not (bounded and x in (0, 1))]
    known = balls(box)
    if bounded and not risk.loss.independent:
        (pivot,) = (x for group, x in enumerate(risk.outputs) if group not in risk.free)
        require(enclose(pivot, known) > 0, "the box leaves the simplex")
    rising = {name: 1 if x == 0 else -1 for name, x in point.items() if name not in inner}
    claims = _curved(risk.risk, point, rising, distance, known)
    return box, claims + _near(goal, risk, point, rising, distance)


def _curved(
    function: Term,
    point: Mapping[str, fmpq],
    edges: Mapping[str, int],
    distance: fmpq,
    known: dict[Term, Ball],
) -> list[Term]:
    """The checks of ``_least_in_box`` on slopes and curvature. ``edges`` gives the way inwards."""
    enclose(function, known)
    for name in point:
        slope = enclose(partial(function, name), known)
        require(name not in edges or edges[name] * slope > 0, "the risk falls from an edge")
    inner = [name for name in point if name not in edges]
    slopes = [partial(function, name) for name in inner]
    if distance == 0:
        claims, bend = [compare(at(slope, point), "==") for slope in slopes], arb(0)
    else:
        at_centre = balls({name: (x, x) for name, x in point.items()})
        size = sum((abs(enclose(slope, at_centre)) for slope in slopes), arb(0))
        claims, bend = [], (2 * size / distance).upper()
    require(exceeds(hessian(function, inner, known), bend), "the risk is not curved enough")
    return claims


def _near(
    goal: Goal, risk: WrittenRisk, point: Mapping[str, fmpq], edges: Collection[str], distance: fmpq
) -> list[Term]:
    """``_bounds`` for the outputs that are within the distance of a point, with its edges."""
    near = {n: (x, x) if n in edges else (x - distance, x + distance) for n, x in point.items()}
    reported = risk.reported
    return _bounds((reported[group] for group in risk.groups), goal, near, exact=distance == 0)


def _enclosed(goal: Goal) -> tuple[Classes, Vector]:
    loss, (p, _, _) = about_classes(goal, "enclosed")
    require(not goal.claim.names and not loss.free, "a parameter has no value")
    return loss, p.args


@rule("index", "formula*", "formula", lemmas=(JENSEN, SYLVESTER, TAYLOR))
def convex_minimum(goal: Goal, pivot: int, centre: tuple[Term, ...], error: Term) -> list[Goal]:
    """A strict local minimum of a convex risk is its only minimum.

    Conclusion: ``enclosed(p, low, high)``.
    Premises: the loss is convex. If the error is 0, also: the risk is stationary in the inner
        outputs at the centre, which lies within the bounds.
    Side conditions: those of ``_least_in_box``, for a tiny box around the centre, with one output
        for the first of each set of twins and one for the rest.
    Why: By Sylvester's criterion and Taylor's theorem, as in ``_least_in_box``, the risk of outputs
        that are tied in this way has a strict local minimum m within the bounds. The risk is
        convex, and so is its lower limit, so m is the only minimiser among those outputs. In z it
        follows that the risk tends to oo at infinity. Now take any outputs, and average them over
        the permutations of twins that keep the first of each set. By Jensen's inequality the risk
        does not rise, and the result is tied. So m is a minimiser, and at any other the first of
        each set has its output in m. Any twin can be made the first by a swap, which keeps the
        risk, so all have that output.
    """
    loss, p = _enclosed(goal)
    risk = WrittenRisk(loss, p, groups_of(loss, p, tied=True), pivot)
    radii = [2 * error + num(_TINY)] * len(risk.names)
    with precision(BITS):
        _, claims = _least_in_box(goal, risk, centre, radii, error)
    return here(goal, *claims, loss.says("classes_have", data="convex"))


@rule("index", "formula*", "formula*", "formula", lemmas=(JENSEN, SYLVESTER, TAYLOR))
def convex_ridge(
    goal: Goal, pivot: int, gaps: tuple[Term, ...], centre: tuple[Term, ...], error: Term
) -> list[Goal]:
    """A convex risk is least on its kinks if it rises off them, and is least along them.

    Conclusion: ``enclosed(p, low, high)``.
    Premises: those of ``convex_minimum``.
    Side conditions: the gaps are independent affine functions of the outputs, and each replaces one
        as a coordinate. In these coordinates the centre has the gaps 0, and a tiny box around it is
        interior. On each side of each gap, with the branches that the kinks take there, the checks
        of ``_least_in_box`` hold. The edges are the gaps in which the risk is seen to rise.
    Why: By Sylvester's criterion and Taylor's theorem, each such part of the box has one minimiser,
        within the error of the centre. So the least of these is a local minimum. Two minimisers of
        a convex risk would be joined by a segment of them, with many in one part. So it is strict.
        The rest is as in ``convex_minimum``, by Jensen's inequality.
    """
    loss, p = _enclosed(goal)
    require(len(gaps) <= MAX_RIDGES, "there are too many kinks")
    risk = WrittenRisk(loss, p, groups_of(loss, p, tied=True), pivot)
    ridges = [risk.solve_for(gap) for gap in gaps]
    point = dict(zip(risk.names, _rationals(centre, len(risk.names)), strict=True))
    (distance,) = _rationals([error], 1)
    require(distance >= 0 and all(point[name] == 0 for name in ridges), "the centre is on no kink")
    reach, claims = 2 * distance + _TINY, []
    with precision(BITS):
        known = balls({name: (x - reach, x + reach) for name, x in point.items()})
        if loss.output == "q":
            require(all(0 < enclose(x, known) < 1 for x in risk.outputs), "the box is not interior")
        for sides in product((1, -1), repeat=len(ridges)):
            signs = dict(zip(ridges, sides, strict=True))
            piece = risk.on_side(signs)
            edges = {x: s for x, s in signs.items() if s * enclose(partial(piece, x), known) > 0}
            claims += _curved(piece, point, edges, distance, known)
        claims += _near(goal, risk, point, (), distance)
    return here(goal, *dict.fromkeys(claims), loss.says("classes_have", data="convex"))


@rule("index", "formula*", "formula", lemmas=(JENSEN,))
def convex_corner(goal: Goal, pivot: int, centre: tuple[Term, ...], radius: Term) -> list[Goal]:
    """A point that beats its neighbours is the only minimiser of a convex risk, kinked or not.

    Conclusion: ``enclosed(p, low, high)``.
    Premises: the loss is convex. The centre is in the closed range of the outputs, and lies within
        the bounds. All other outputs in that range and within the radius have a higher risk.
    Side conditions: the radius is positive. In q, the risk has no ``where``.
        There is one output for the first of each set of twins,
        and one for the rest.
    Why: In q the formula is continuous where it is defined, so it is the risk on the boundary too.
        The centre is a strict local minimum among the outputs that are tied in this way. The rest
        is as in ``convex_minimum``, by Jensen's inequality.
    """
    loss, p = _enclosed(goal)
    risk = WrittenRisk(loss, p, groups_of(loss, p, tied=True), pivot)
    point = dict(zip(risk.names, _rationals(centre, len(risk.names)), strict=True))
    require(_rationals([radius], 1)[0] > 0, "the radius is not positive")
    nearby = all_of(*(between(x - radius, var(name), x + radius) for name, x in _terms(point)))
    moved = any_of(*(compare(var(name), "!=", x) for name, x in _terms(point)))
    higher = implies(moved, compare(risk.risk, ">", at(risk.risk, point)))
    reported, outputs = risk.reported, [at(x, point) for x in risk.outputs]
    near = {name: (x, x) for name, x in point.items()}
    claims = _bounds((reported[group] for group in risk.groups), goal, near, exact=True)
    if loss.output == "q":
        require(all(x.op != "where" for x in subterms(risk.risk)), "the risk may have a jump")
        claims += [_in_unit(x) for x in outputs]
        nearby = all_of(nearby, *map(_in_unit, risk.outputs))
    convex = loss.says("classes_have", data="convex")
    return [*here(goal, *claims, convex), suppose(goal.context, nearby, higher)]


def _in_unit(x: Term) -> Term:
    return all_of(compare(x, ">="), compare(x, "<=", 1))


def _terms(point: dict[str, fmpq]) -> list[tuple[str, Term]]:
    return [(name, num(x)) for name, x in point.items()]


def _smooth_on_cube(goal: Goal, function: Term, names: Sequence[str]) -> list[Goal]:
    cube = all_of(*(between(NIL, var(name), ONE) for name in names))
    return [suppose(goal.context, cube, claim) for claim in piecewise_smooth(function, *names)]


@rule(
    "index", "formula*", "formula", "formula*", "index",
    lemmas=(EXTREME_VALUE, MEAN_VALUE, SYLVESTER, TAYLOR),
)  # fmt: skip
def lowest_box(
    goal: Goal,
    pivot: int,
    centre: tuple[Term, ...],
    error: Term,
    radii: tuple[Term, ...],
    limit: int,
) -> list[Goal]:
    """A local minimum is the only minimum if every other part of the simplex is ruled out.

    Conclusion: ``enclosed(p, low, high)``.
    Premises: the risk is piecewise smooth on the open unit cube. If the error is 0, also: it is
        stationary in the inner outputs at the centre, which lies within the bounds.
    Side conditions: the loss is in q, on the simplex of at most MAX_SEARCHED classes. Those of
        ``_least_in_box`` hold for the box with these radii, and those of ``confine`` for the rest.
    Why: By Sylvester's criterion and Taylor's theorem, as in ``_least_in_box``, the risk has one
        minimiser in the box, which lies within the bounds. By the extreme value theorem and the
        mean value theorem, as in ``confine``, there is a minimiser, and each is in the box.
    """
    loss, p = _enclosed(goal)
    require(loss.output == "q" and not loss.independent, "the loss is not in q on the simplex")
    require(loss.count <= MAX_SEARCHED, "there are too many classes")
    risk = WrittenRisk(loss, p, groups_of(loss, p, tied=False), pivot)
    names = [f"_x{k}" for k in range(loss.count)]
    whole = loss.risk(p, [var(name) for name in names])
    with precision(BITS):
        box, claims = _least_in_box(goal, risk, centre, radii, error)
        point = {var(name): arb(x.data) for name, x in zip(risk.names, centre, strict=True)}
        confine(whole, names, box, enclose(risk.risk, point), limit)
    return here(goal, *claims) + _smooth_on_cube(goal, whole, names)


def terms_at(loss: Classes, p: Vector) -> tuple[list[int], dict[int, Term]]:
    """Each class's twin, and each twin's term of the risk, as a formula in OUTPUT."""
    require(loss.output == "q" and not loss.independent, "the loss is not in q on the simplex")
    require(len(loss.bodies) == 1, "there is no one formula")
    one, zero = split(loss.bodies[0])
    point = Evaluation(loss.term, {"p": p, "q": [OUTPUT] * len(p)})
    terms = {
        k: p[k] * point.value(one, k) + (1 - p[k]) * point.value(zero, k) for k in point.counts
    }
    return point.twin, terms


@rule(
    "formula", "formula*", "formula", "formula*", "index",
    lemmas=(EXTREME_VALUE, LAGRANGE, LINEARITY, MEAN_VALUE),
)  # fmt: skip
def lowest_terms(
    goal: Goal,
    level: Term,
    centre: tuple[Term, ...],
    error: Term,
    radii: tuple[Term, ...],
    limit: int,
) -> list[Goal]:
    """Outputs with sum 1 are optimal if each minimises its own term, less a common price.

    Conclusion: ``enclosed(p, low, high)``.
    Premises: each class's term T is piecewise smooth on (0, 1). If the error is 0, also: T' is the
        level at each inner centre, and the centre lies within the bounds.
    Side conditions: the loss is in q on the simplex, and by the linearity of sums its risk is the
        sum of the terms. Twins share a centre, and the centres add up to 1. The ball L holds the
        level and the slopes at the inner centres. Within its radius of an inner centre T'' > 0, and
        T' crosses L within the error. Near an edge, T' - L points into the range. For each l in L,
        ``confine`` finds the minimisers of T(x) - l*x within that radius.
    Why: By the extreme value theorem and the mean value theorem, T(x) - l*x has just one minimiser
        x(l). It is within the error of the centre, and rises continuously with l. At the least of
        the slopes at the inner centres no x(l) is above its centre, and at the greatest none is
        below. So for some l they add up to 1. As in the method of Lagrange multipliers, the sum of
        these functions is the risk less a constant, and its lower limits are at least the sum of
        theirs. So x(l) is the only minimiser.
    """
    loss, p = _enclosed(goal)
    twins, terms = terms_at(loss, p)
    centres = dict(zip(terms, _rationals(centre, len(terms)), strict=True))
    reach = dict(zip(terms, _rationals(radii, len(terms)), strict=True))
    price, distance = _rationals([level, error], 2)
    require(0 <= distance < min(reach.values()), "the box is no larger than the error")
    require(sum(n * centres[k] for k, n in Counter(twins).items()) == 1, "the sum is not 1")
    name, inner = OUTPUT.data, [k for k, x in centres.items() if x not in (0, 1)]
    slopes = {k: partial(term, name) for k, term in terms.items()}
    claims, near = [], {}
    with precision(BITS):
        prices = arb(price)
        for k in inner:
            prices = prices.union(enclose(slopes[k], {OUTPUT: arb(centres[k])}))
        for k, term in terms.items():
            x = centres[k]
            box = {name: _around(x, reach[k], bounded=True)}
            known = balls(box)
            enclose(term, known)
            gap = enclose(slopes[k], known) - prices
            if k not in inner:
                require(gap > 0 if x == 0 else gap < 0, "a term falls from an edge")
            else:
                require(enclose(partial(slopes[k], name), known) > 0, "a term is not curved")
                if distance == 0:
                    claims.append(compare(at(slopes[k], {name: x}), "==", level))
                else:
                    ends = (enclose(slopes[k], {OUTPUT: arb(x + s * distance)}) for s in (-1, 1))
                    require(next(ends) < prices < next(ends), "a slope misses the level")
            near[f"_x{k}"] = (x - distance, x + distance) if k in inner else (x, x)
            ceiling = enclose(term, {OUTPUT: arb(x)}) - prices * x
            priced = term - var("_price") * OUTPUT
            confine(priced, [name, "_rest"], box, ceiling, limit, {"_price": prices})
        outputs = {k: var(f"_x{k}") for k in terms}
        claims += _bounds((outputs[k] for k in twins), goal, near, exact=distance == 0)
    smooth = [g for term in terms.values() for g in _smooth_on_cube(goal, term, [name])]
    return here(goal, *claims) + smooth


@rule("formula*", "formula*")
def left_out(goal: Goal, lows: tuple[Term, ...], highs: tuple[Term, ...]) -> list[Goal]:
    """A minimiser that gives a class nothing is not interior.

    Conclusion: p refutes hessian_positive.
    Premises: ``enclosed(p, lows, highs)``.
    Side conditions: the outputs are not independent scores, and an entry of ``highs`` is 0.
    Why: The only minimiser has an output of 0, and the property asks for an interior one.
    """
    loss, p = refuted(goal, "hessian_positive")
    require(loss.output == "q" or loss.softmax, "a score of 0 is interior")
    require(len(lows) == len(highs) == len(p) and NIL in highs, "no class is left out")
    return here(goal, loss.says("enclosed", vector(p), vector(lows), vector(highs)))


@rule("formula*", "formula*")
def softmax_between(goal: Goal, lows: tuple[Term, ...], highs: tuple[Term, ...]) -> list[Goal]:
    """Bounds on independent scores are bounds on their softmax.

    Conclusion: ``softmax_enclosed(p, least, most)``.
    Premises: ``enclosed(p, lows, highs)``.
    Side conditions: the outputs are independent scores, and all bounds are rational. On the box
        between ``lows`` and ``highs``, a ball for each entry of softmax is within its bounds.
    Why: The only minimiser is in that box.
    """
    loss, (p, _, _) = about_classes(goal, "softmax_enclosed")
    require(loss.independent and loss.output == "z", "the outputs are not independent scores")
    sides = list(zip(_rationals(lows, loss.count), _rationals(highs, loss.count), strict=True))
    names: dict[tuple[Term, Term], str] = {}
    order = [names.setdefault(pair, f"_x{len(names)}") for pair in zip(lows, highs, strict=True)]
    # Classes with the same bounds share a ball, though their scores may differ within it.
    sizes = {name: call("exp", var(name)) for name in names.values()}
    total = add(*(count * sizes[name] for name, count in Counter(order).items()))
    shares = {name: size / total for name, size in sizes.items()}
    with precision(BITS):
        _bounds((shares[x] for x in order), goal, dict(zip(order, sides, strict=True)), exact=False)
    return here(goal, loss.says("enclosed", p, vector(lows), vector(highs)))
