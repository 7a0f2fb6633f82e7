"""Statements about the global minimisers of the risk at one posterior p, and their rules.

The risk is C = p*loss(., 1) + (1 - p)*loss(., 0). At an end of the range it is its limit, which may
be infinite. A minimiser is an output, or an end with such a limit, whose risk no other is below.
It is *regular* if it is interior, and C'' exists there and is positive.

==========================  =================================================================
``minimisers(p, A, l, h)``  an interior minimiser meets A; l and h hold if an end is one
``on_piece(p, x, A)``       if x is in the piece ``data`` and is a minimiser, A holds
``on_knot(p, A)``           if the knot ``data`` is a minimiser, A holds
``minimiser(p, m)``         m is a minimiser
``attained(p)``             there is a minimiser
``unique(p)``               there is at most one
``tied(p)``                 there is not exactly one
``reaches(p, t)``           if there is any, one is at or above (``data`` 1) or below (-1) t
``regular(p)``              all (``data`` True) or none are regular
``change(p, a, b)``         C(b) - C(a) has a sign in ``data``, given that both are interior
==========================  =================================================================
"""

from __future__ import annotations

from symloss.kernel import signs
from symloss.kernel.binary.shapes import BOUND, Shape, X, about, at, for_all, here, order
from symloss.kernel.calculus import derivative
from symloss.kernel.germs import limit
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.rules import body
from symloss.kernel.terms import (
    FALSE,
    NEG,
    NIL,
    NONZERO,
    ONE,
    POS,
    ZERO,
    Term,
    all_of,
    between,
    bind,
    call,
    compare,
    implies,
    negate,
)

MEAN_VALUE = ("mean value theorem",)
LIMITS = ("l'Hopital's rule",)


def all_minimisers(
    loss: Shape, p: Term, inner: Term, low: Term = FALSE, high: Term = FALSE
) -> Term:
    """Each interior minimiser X meets ``inner``. By default, neither end is a minimiser."""
    return loss.says("minimisers", p, bind(BOUND, inner), low, high)


def all_compare(loss: Shape, p: Term, relation: int | str, bound: Term) -> Term:
    """Every minimiser, at an end too, relates so to the bound."""
    return all_minimisers(loss, p, *(order(x, relation, bound) for x in (X, loss.low, loss.high)))


def _each_place(
    goal: Goal, loss: Shape, p: Term, on_pieces: list[Term], on_knots: list[Term]
) -> list[Goal]:
    return [
        *here(goal, *(loss.says("on_knot", p, a, data=k) for k, a in enumerate(on_knots))),
        *(
            loss.every_output(goal, k, loss.says("on_piece", p, X, a, data=k))
            for k, a in enumerate(on_pieces)
        ),
    ]


@rule()
def locate(goal: Goal) -> list[Goal]:
    """Minimisers, place by place.

    Conclusion: ``minimisers(p, A, l, h)``.
    Premises: l if the low end is a minimiser, A at each cut that is one, and h if the high end is
        one. For every x in each piece, A(x) if x is one.
    Why: The knots and the pieces make up the closed range.
    """
    loss, (p, condition, low, high) = about(goal, "minimisers")
    inner = body(condition)
    on_cuts = [at(inner, loss.knots[cut]) for cut in loss.cuts]
    return _each_place(goal, loss, p, [inner for _ in loss.pieces], [low, *on_cuts, high])


@rule(lemmas=MEAN_VALUE + LIMITS)
def locate_regular(goal: Goal) -> list[Goal]:
    """Second derivatives at minimisers, place by place.

    Conclusion: ``regular(p)``: every minimiser is regular, or none is.
    Premises: as in ``locate``, with the test below, or with its negation for "none". An end fails
        the test. In a piece it is C'' > 0. At a cut, C is continuous, C' and C'' each have equal
        finite limits from both sides, and that of C'' is positive.
    Side conditions: the limits at each cut are found, with l'Hopital's rule if need be.
    Why: The test is exact. By the mean value theorem, where a function is continuous and its
        derivative has a one-sided limit, that limit is its one-sided derivative. Apply this to C
        and then to C'.
    """
    loss, (p,) = about(goal, "regular")
    on_pieces = [compare(loss.formula(piece, p, 2), ">") for piece in loss.pieces]
    on_knots = [FALSE]
    for cut in loss.cuts:
        joins = [loss.joined(goal.context, cut, p, count, "==") for count in (1, 2)]
        positive = order(loss.limit(goal.context, cut, 1, p, 2), ">", NIL)
        on_knots.append(all_of(loss.continuous(goal.context, cut, p), *joins, positive))
    on_knots.append(FALSE)
    if not goal.claim.data:
        on_pieces, on_knots = [negate(a) for a in on_pieces], [negate(a) for a in on_knots]
    return _each_place(goal, loss, p, on_pieces, on_knots)


@rule()
def anyway(goal: Goal) -> list[Goal]:
    """True of a candidate in any case.

    Conclusion: A holds if a given output of a piece, or a given knot, is a minimiser.
    Premises: A.
    Why: An implication with a true conclusion is true.
    """
    require(goal.claim.op in ("on_piece", "on_knot"), "the claim is not about a possible minimiser")
    return here(goal, goal.claim.args[-1])


@rule(lemmas=("Fermat's theorem",))
def stationary(goal: Goal) -> list[Goal]:
    """A minimiser is stationary.

    Conclusion: ``on_piece(p, x, A)``.
    Premises: the same, if C'(x) = 0.
    Why: C is analytic on the piece, which is open. By Fermat's theorem, an x with another slope is
        no minimiser.
    """
    loss, (p, x, _) = about(goal, "on_piece")
    return here(
        goal, implies(compare(at(loss.formula(goal.claim.data, p, 1), x), "=="), goal.claim)
    )


@rule(lemmas=("second derivative test",))
def curved(goal: Goal) -> list[Goal]:
    """The risk does not curve down at a minimiser.

    Conclusion: ``on_piece(p, x, A)``.
    Premises: the same, if C''(x) >= 0.
    Why: C is analytic on the piece, which is open. By the second derivative test, an x with C''(x)
        < 0 is no minimiser.
    """
    loss, (p, x, _) = about(goal, "on_piece")
    return here(
        goal, implies(compare(at(loss.formula(goal.claim.data, p, 2), x), ">="), goal.claim)
    )


def _candidate(goal: Goal) -> tuple[Shape, Term, Term]:
    """The loss, the posterior and the risk at the possible minimiser."""
    if goal.claim.op == "on_piece":
        loss, (p, x, _) = about(goal, "on_piece")
        return loss, p, at(loss.formula(goal.claim.data, p), x)
    loss, (p, _) = about(goal, "on_knot")
    knot = goal.claim.data
    if knot in loss.cuts:
        return loss, p, loss.risk(p, loss.knots[knot])
    inwards = 1 if knot == 0 else -1
    return loss, p, loss.limit(goal.context, knot, inwards, p)


@rule("formula", lemmas=LIMITS)
def rival(goal: Goal, other: Term) -> list[Goal]:
    """A minimiser does as well as another output.

    Conclusion: A holds if a given output of a piece, or a given knot, is a minimiser.
    Premises: the other output is interior; the conclusion, if the candidate's risk is at most the
        other's.
    Side conditions: the loss itself is known, not just its slopes. At an end, the limit of C is
        found, with l'Hopital's rule if need be.
    Why: A candidate with a higher risk than some output is no minimiser.
    """
    loss, p, risk = _candidate(goal)
    return here(
        goal, loss.inside(other), implies(order(risk, "<=", loss.risk(p, other)), goal.claim)
    )


@rule("index", "formula")
def tangent(goal: Goal, piece: int, touching: Term) -> list[Goal]:
    """A convex risk lies above its tangents.

    Conclusion: ``on_piece(p, x, A)``.
    Premises: the loss is convex, without the facts that mention the output or p; t is in the given
        piece; and the conclusion, if C'(t)*(x - t) <= 0.
    Side conditions: that piece exists.
    Why: C is a positive mixture of two convex functions, so it is convex, and it has a derivative
        at t. Then C(x) >= C(t) + C'(t)*(x - t). If the last term is positive, t does better than x.
    """
    loss, (p, x, _) = about(goal, "on_piece")
    convex = Goal(goal.context.without(loss.output).without("p"), loss.says("has", data="convex"))
    rise = at(loss.formula(piece, p, 1), touching) * (x - touching)
    below = implies(compare(rise, "<="), goal.claim)
    return [convex, *here(goal, loss.inside(touching, piece), below)]


@rule("index", "side", lemmas=LIMITS)
def rival_limit(goal: Goal, knot: int, side: int) -> list[Goal]:
    """A minimiser does as well as a limit.

    Conclusion: A holds if a given output of a piece, or a given knot, is a minimiser.
    Premises: the conclusion, if the candidate's risk is at most the limit of C on one side of a
        knot.
    Side conditions: the loss itself is known, and there is a piece on that side. The limits are
        found, with l'Hopital's rule if need be.
    Why: A minimiser's risk is at most each value of C, and so at most any limit of its values.
    """
    loss, p, risk = _candidate(goal)
    return here(
        goal, implies(order(risk, "<=", loss.limit(goal.context, knot, side, p)), goal.claim)
    )


@rule("side", lemmas=MEAN_VALUE + LIMITS)
def descent(goal: Goal, side: int) -> list[Goal]:
    """The risk falls on leaving a knot.

    Conclusion: ``on_knot(p, A)``.
    Premises: none at an end, or for a loss given by slopes. Otherwise the conclusion, if C at the
        cut is below its limit on that side.
    Side conditions: close enough to the knot on that side, C' points downhill away from it. That is
        evaluated with l'Hopital's rule if need be.
    Why: By the mean value theorem, C is strictly monotone there, so it takes values below its limit
        at the knot. A minimiser's risk is then below that limit too. But at an end the risk is that
        limit, as it is everywhere for a loss given by slopes.
    """
    loss, (p, _) = about(goal, "on_knot")
    knot = goal.claim.data
    require(loss.falls(goal.context, knot, side, p), "the risk does not fall on that side")
    if loss.slopes or knot not in loss.cuts:
        return []
    jump = order(loss.risk(p, loss.knots[knot]), "<", loss.limit(goal.context, knot, side, p))
    return here(goal, implies(jump, goal.claim))


@rule("side", "end", "end", lemmas=MEAN_VALUE)
def downhill(goal: Goal, side: int, start: Term, stop: Term) -> list[Goal]:
    """The risk falls further on.

    Conclusion: A holds if a given output of a piece, or a given knot, is a minimiser.
    Premises: for side 1, and with every order reversed for -1: the candidate's piece or knot ends
        at or before ``start``, and start < stop <= the high end. The loss is continuous. In every
        piece, C' <= 0 from where that place begins up to ``stop``, and C' < 0 from ``start`` to
        ``stop``. All these are without the facts that mention the output.
    Side conditions: p, ``start`` and ``stop`` do not mention the output.
    Why: By the mean value theorem on each piece, and continuity at the cuts, C does not rise from
        the candidate to ``start``, and then falls strictly. An output between ``start`` and
        ``stop`` is interior and does better, so the candidate is no minimiser.
    """
    require(goal.claim.op in ("on_piece", "on_knot"), "the claim is not about a possible minimiser")
    loss, (p, *_) = about(goal, goal.claim.op)
    place = goal.claim.data
    lower = loss.knots[place]
    upper = loss.knots[place + 1] if goal.claim.op == "on_piece" else lower
    begins, ends = (lower, upper) if side == 1 else (upper, lower)
    outside = Goal(goal.context.without(loss.output), loss.says("change", p, start, stop))
    onward, last = (NEG, loss.high) if side == 1 else (POS, loss.low)
    in_order = (
        order(ends, onward | ZERO, start),
        order(start, onward, stop),
        order(stop, onward | ZERO, last),
    )
    premises = [*here(outside, *in_order), *unbroken(outside, loss)]
    for first, allowed in ((begins, onward | ZERO), (start, onward)):
        passed = all_of(order(first, onward, X), order(X, onward, stop))
        premises += [
            loss.every_output(outside, k, implies(passed, compare(loss.formula(k, p, 1), allowed)))
            for k in loss.pieces
        ]
    return premises


@rule("side", lemmas=MEAN_VALUE + LIMITS)
def plateau(goal: Goal, side: int) -> list[Goal]:
    """The risk is level up to a cut that is no minimiser.

    Conclusion: A holds if a given output of a piece, or a given knot, is a minimiser.
    Premises: take that piece, or the one on this side of the knot, and the cut at its far end.
        Without the facts that mention the output: C' = 0 in the piece; C is continuous at each cut
        that bounds it; and the far cut is no minimiser.
    Side conditions: there are such a piece and cut, and p does not mention the output. The limits
        are found, with l'Hopital's rule if need be.
    Why: By the mean value theorem C has one value on the piece. That is also its value at each
        knot that bounds it. So the candidate has the risk of an output that is no minimiser.
    """
    require(goal.claim.op in ("on_piece", "on_knot"), "the claim is not about a possible minimiser")
    loss, (p, *_) = about(goal, goal.claim.op)
    require(loss.output not in p.names, "the posterior depends on the output")
    piece = goal.claim.data if goal.claim.op == "on_piece" else loss.beside(goal.claim.data, side)
    far = piece + 1 if side == 1 else piece
    require(far in loss.cuts, "the piece ends in no cut")
    beaten = Goal(goal.context.without(loss.output), loss.says("on_knot", p, FALSE, data=far))
    joins = (loss.continuous(beaten.context, k, p) for k in (piece, piece + 1) if k in loss.cuts)
    level = loss.every_output(beaten, piece, compare(loss.formula(piece, p, 1), "=="))
    return [level, *here(beaten, *joins), beaten]


@rule("formula*", lemmas=("extreme value theorem", *MEAN_VALUE, *LIMITS))
def compact(goal: Goal, rivals: tuple[Term, ...]) -> list[Goal]:
    """A minimiser exists.

    Conclusion: ``attained(p)``.
    Premises: for each side of each cut, a given output is interior, and its risk is at most the
        limit of C there. A loss given by slopes is continuous, and needs none.
    Side conditions: near each end, C' is evaluated to be of one sign, with l'Hopital's rule if need
        be.
    Why: By the mean value theorem C is monotone near each end, so it has a limit there, perhaps
        infinite. On the closure of a piece, C extended by its limits has a least value, by the
        extreme value theorem. Take the least of these and of the values at the cuts. It is the risk
        of an output or an end, or else a limit at a cut, and then the given output does as well.
    """
    loss, (p,) = about(goal, "attained")
    # Either answer will do: ``falls`` refuses unless the risk is monotone near that end.
    loss.falls(goal.context, 0, 1, p)
    loss.falls(goal.context, len(loss.knots) - 1, -1, p)
    sides = [] if loss.slopes else [(cut, side) for cut in loss.cuts for side in (-1, 1)]
    require(len(rivals) == len(sides), "each side of a cut needs an output")
    premises = []
    for (cut, side), other in zip(sides, rivals, strict=True):
        as_good = order(loss.risk(p, other), "<=", loss.limit(goal.context, cut, side, p))
        premises += here(goal, all_of(loss.inside(other), as_good))
    return premises


@rule("end")
def attained_at(goal: Goal, output: Term) -> list[Goal]:
    """A minimiser is named.

    Conclusion: ``attained(p)``.
    Premises: ``minimiser(p, m)``.
    Why: m is one.
    """
    loss, (p,) = about(goal, "attained")
    return here(goal, loss.says("minimiser", p, output))


def unbroken(goal: Goal, loss: Shape) -> list[Goal]:
    """Goals for "the loss is continuous", for both labels."""
    return here(
        goal, *(loss.continuous(goal.context, cut, y) for cut in loss.cuts for y in (ONE, NIL))
    )


@rule(lemmas=MEAN_VALUE)
def valley(goal: Goal) -> list[Goal]:
    """The risk falls to an output and rises after it.

    Conclusion: ``minimiser(p, m)``.
    Premises: m is in the closed range. The loss is continuous. In every piece, C' <= 0 below m and
        C' >= 0 above it.
    Why: By the mean value theorem on each piece, and continuity at the cuts, C does not rise before
        m or fall after it. If m is an end, C is monotone, so its limit there exists and is its
        infimum.
    """
    loss, (p, best) = about(goal, "minimiser")
    direction = -best.data if best.op == "oo" else X - best
    in_range = all_of(order(loss.low, "<=", best), order(best, "<=", loss.high))
    slopes = [compare(direction * loss.formula(piece, p, 1), ">=") for piece in loss.pieces]
    on_pieces = [loss.every_output(goal, piece, claim) for piece, claim in enumerate(slopes)]
    return [*here(goal, in_range), *unbroken(goal, loss), *on_pieces]


@rule()
def lowest(goal: Goal) -> list[Goal]:
    """No output does better.

    Conclusion: ``minimiser(p, m)``.
    Premises: m is interior; C(x) >= C(m) for every interior x.
    Side conditions: the loss itself is known, not just its slopes.
    Why: The risk at an end is a limit of interior values, so it is no lower either.
    """
    loss, (p, best) = about(goal, "minimiser")
    unbeaten = compare(loss.risk(p, X), ">=", loss.risk(p, best))
    return [*here(goal, loss.inside(best)), loss.every_output(goal, None, unbeaten)]


@rule(lemmas=LIMITS)
def lowest_end(goal: Goal) -> list[Goal]:
    """No output does better than an end.

    Conclusion: ``minimiser(p, m)``.
    Premises: C(x) is at least the limit of C at m, for every interior x.
    Side conditions: m is an end, and the loss itself is known. The limit is found, with l'Hopital's
        rule if need be.
    Why: That limit is the risk at m. The risk at the other end is a limit of interior values, so it
        is no lower either.
    """
    loss, (p, best) = about(goal, "minimiser")
    require(best in (loss.low, loss.high), "the output is not an end")
    knot, side = (0, 1) if best is loss.low else (len(loss.knots) - 1, -1)
    unbeaten = order(loss.risk(p, X), ">=", loss.limit(goal.context, knot, side, p))
    return [loss.every_output(goal, None, unbeaten)]


@rule()
def sole(goal: Goal) -> list[Goal]:
    """The only candidate.

    Conclusion: ``minimiser(p, m)``.
    Premises: ``attained(p)``; every minimiser equals m.
    Why: Some minimiser exists, and it is m.
    """
    loss, (p, best) = about(goal, "minimiser")
    return here(goal, loss.says("attained", p), all_compare(loss, p, "==", best))


def rising(
    goal: Goal, loss: Shape, knots: tuple[Term, ...], formulas: tuple[Term, ...], target: Term
) -> tuple[list[Goal], Term]:
    """Goals for "the formulas make a strictly increasing g", and the condition g(X) = target.

    The goals are that the knots increase, that each formula is defined with a positive derivative
    on its interval, and that g does not jump down at an inner knot. There g is its limit from
    below. Each formula has to be analytic, with finite limits at inner knots, and no knot may
    mention the output.
    """
    require(len(knots) == len(formulas) + 1 > 1, "each interval needs one formula")
    require(all(loss.output not in knot.names for knot in knots), "a knot depends on the output")
    require(all(knot.op != "oo" for knot in knots[1:-1]), "an inner knot is infinite")
    parts = [loss.bound(formula) for formula in formulas]
    premises, whole = [], parts[-1]
    for index, part in reversed(list(enumerate(parts))):
        low, high = knots[index : index + 2]
        premises += here(goal, order(low, "<", high))
        increasing = all_of(compare(part, "==", part), compare(derivative(part, BOUND), ">"))
        premises.append(for_all(goal, loss.output, between(low, X, high), increasing))
        if index + 1 < len(parts):
            below = limit(goal.context, part, BOUND, high, -1)
            above = limit(goal.context, parts[index + 1], BOUND, high, 1)
            require("oo" not in (below.op, above.op), "a formula is unbounded at an inner knot")
            premises += here(goal, compare(below, "<=", above))
            from_knot = call("where", compare(X, "==", high), below, whole)
            whole = call("where", compare(X, "<", high), part, from_knot)
    return premises, all_of(between(knots[0], X, knots[-1]), compare(whole, "==", target))


@rule("end*", "formula*", lemmas=MEAN_VALUE)
def single_root(goal: Goal, knots: tuple[Term, ...], formulas: tuple[Term, ...]) -> list[Goal]:
    """Minimisers are roots of an increasing function.

    Conclusion: ``unique(p)``.
    Premises: the formulas make a strictly increasing g between the given knots, as in ``rising``.
        Every minimiser is interior, lies between the outer knots and has g = 0.
    Side conditions: those of ``rising``.
    Why: g increases strictly by the mean value theorem, so it has at most one root.
    """
    loss, (p,) = about(goal, "unique")
    premises, is_root = rising(goal, loss, knots, formulas, NIL)
    return [*premises, *here(goal, all_minimisers(loss, p, is_root))]


@rule("end")
def single_value(goal: Goal, output: Term) -> list[Goal]:
    """Minimisers have one value.

    Conclusion: ``unique(p)``.
    Premises: every minimiser equals m.
    Side conditions: m does not mention the output.
    Why: Two minimisers would both be m.
    """
    loss, (p,) = about(goal, "unique")
    require(loss.output not in output.names, "the value depends on the output")
    return here(goal, all_compare(loss, p, "==", output))


@rule("end", "end")
def two_minimisers(goal: Goal, first: Term, second: Term) -> list[Goal]:
    """Two minimisers.

    Conclusion: ``tied(p)``.
    Premises: a < b; ``minimiser(p, a)``; ``minimiser(p, b)``.
    Why: There are at least two.
    """
    loss, (p,) = about(goal, "tied")
    return here(
        goal, order(first, "<", second), *(loss.says("minimiser", p, m) for m in (first, second))
    )


@rule()
def unattained(goal: Goal) -> list[Goal]:
    """No minimiser.

    Conclusion: ``tied(p)``.
    Premises: no interior output, and neither end, is a minimiser.
    Why: None is not exactly one.
    """
    loss, (p,) = about(goal, "tied")
    return here(goal, all_minimisers(loss, p, FALSE))


@rule(lemmas=MEAN_VALUE)
def mirrored(goal: Goal) -> list[Goal]:
    """Minimisers of a symmetric loss come in pairs.

    Conclusion: ``tied(p)``.
    Premises: p = 1/2; the loss is symmetric; no minimiser is the centre.
    Why: C has the same value at an output and at its mirror image. For a loss given by slopes,
        their difference is continuous with slope zero, so by the mean value theorem it is zero, as
        at the centre. The image of a minimiser is thus another one, and there are none or at least
        two.
    """
    loss, (p,) = about(goal, "tied")
    off_centre = all_compare(loss, p, "!=", loss.centre)
    return here(goal, compare(2 * p, "==", 1), loss.says("has", data="symmetric"), off_centre)


@rule()
def all_reach(goal: Goal) -> list[Goal]:
    """Every minimiser reaches a bound.

    Conclusion: ``reaches(p, t)``.
    Premises: every minimiser is at t or on that side of it.
    Why: If there is any minimiser, it is such a one.
    """
    loss, (p, bound) = about(goal, "reaches")
    return here(goal, all_compare(loss, p, ">=" if goal.claim.data == 1 else "<=", bound))


@rule("end")
def one_reaches(goal: Goal, output: Term) -> list[Goal]:
    """One minimiser reaches a bound.

    Conclusion: ``reaches(p, t)``.
    Premises: m is at t or on that side of it; ``minimiser(p, m)``.
    Why: m is such a minimiser.
    """
    loss, (p, bound) = about(goal, "reaches")
    beyond = order(output, ">=" if goal.claim.data == 1 else "<=", bound)
    return here(goal, beyond, loss.says("minimiser", p, output))


@rule()
def change_by_values(goal: Goal) -> list[Goal]:
    """A change of risk, from its values.

    Conclusion: ``change(p, a, b)``, with signs S.
    Premises: C(b) - C(a) has a sign in S.
    Side conditions: the loss itself is known, not just its slopes.
    Why: That is the statement's meaning.
    """
    loss, (p, start, end) = about(goal, "change")
    return here(goal, compare(loss.risk(p, end), goal.claim.data, loss.risk(p, start)))


def sloping(
    goal: Goal, loss: Shape, p: Term, low: Term, high: Term, allowed: int, level: Term
) -> list[Goal]:
    """Goals for: low < high, and between them the slope relates so to the level."""
    claims = (
        implies(between(low, X, high), compare(loss.formula(k, p, 1), allowed, level))
        for k in loss.pieces
    )
    on_pieces = [loss.every_output(goal, piece, claim) for piece, claim in enumerate(claims)]
    return [*here(goal, compare(low, "<", high)), *unbroken(goal, loss), *on_pieces]


@rule("side", lemmas=MEAN_VALUE)
def change_by_slopes(goal: Goal, side: int) -> list[Goal]:
    """A change of risk, from its slope.

    Conclusion: ``change(p, a, b)``, with signs S.
    Premises: for side 1: a < b, the loss is continuous, and in every piece C' has a sign in S
        between a and b. For side -1: b < a, and the signs are reversed.
    Side conditions: S does not hold both the positive and the negative sign.
    Why: The cuts divide the way from a to b into parts. By the mean value theorem the change over
        each has a sign in S, and by the side condition so has their sum.
    """
    loss, (p, start, end) = about(goal, "change")
    allowed = goal.claim.data
    require(allowed & NONZERO != NONZERO, "slopes of both signs may cancel")
    if side == 1:
        return sloping(goal, loss, p, start, end, allowed, NIL)
    return sloping(goal, loss, p, end, start, signs.flip(allowed), NIL)
