"""Statements about the global minimisers of the risk at one posterior p, and their rules.

==========================  =================================================================
``minimisers(p, A, l, h)``  an interior minimiser meets A; l and h hold if an end is one
``on_piece(p, x, A)``       if x is in the piece ``data`` and is a minimiser, A holds
``on_knot(p, A)``           if the knot ``data`` is a minimiser, A holds
``minimiser(p, m)``         m is a minimiser
``attained(p)``             there is a minimiser
``unique(p)``               there is at most one
``tied(p)``                 there is not exactly one
``reaches(p, t)``           if there is any, one is at or above (``data`` 1) or below (-1) t
``regular(p)``              all (``data`` True) or none are interior with a positive C''
``change(p, a, b)``         C(b) - C(a) has a sign in ``data``, given that both are interior
==========================  =================================================================
"""

from __future__ import annotations

from symloss.kernel import signs
from symloss.kernel.binary.shapes import BOUND, Shape, X, about, at, for_all, here, order
from symloss.kernel.calculus import derivative
from symloss.kernel.germs import limit
from symloss.kernel.proofs import Goal, require, rule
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
    """A minimiser is at a knot or inside a piece."""
    loss, (p, condition, low, high) = about(goal, "minimisers")
    inner = condition.args[0]
    on_cuts = [at(inner, loss.knots[cut]) for cut in loss.cuts]
    return _each_place(goal, loss, p, [inner for _ in loss.pieces], [low, *on_cuts, high])


@rule(lemmas=MEAN_VALUE + LIMITS)
def locate_regular(goal: Goal) -> list[Goal]:
    """At a cut, C'' exists exactly when C is continuous and C' and C'' have matching limits."""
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
    """What is claimed of a possible minimiser holds whether or not it is one."""
    require(goal.claim.op in ("on_piece", "on_knot"), "the claim is not about a possible minimiser")
    return here(goal, goal.claim.args[-1])


@rule(lemmas=("Fermat's theorem",))
def stationary(goal: Goal) -> list[Goal]:
    """At a minimiser inside a piece, C' = 0."""
    loss, (p, x, _) = about(goal, "on_piece")
    return here(
        goal, implies(compare(at(loss.formula(goal.claim.data, p, 1), x), "=="), goal.claim)
    )


@rule(lemmas=("second derivative test",))
def curved(goal: Goal) -> list[Goal]:
    """At a minimiser inside a piece, C'' >= 0."""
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
    return loss, p, loss.limit(goal.context, knot, -1 if knot else 1, p)


@rule("formula", lemmas=LIMITS)
def rival(goal: Goal, other: Term) -> list[Goal]:
    """A minimiser's risk is at most that of another output."""
    loss, p, risk = _candidate(goal)
    return here(
        goal, loss.inside(other), implies(order(risk, "<=", loss.risk(p, other)), goal.claim)
    )


@rule("index", "side", lemmas=LIMITS)
def rival_limit(goal: Goal, knot: int, side: int) -> list[Goal]:
    """A minimiser's risk is at most the limit of the risk on one side of a knot."""
    loss, p, risk = _candidate(goal)
    return here(
        goal, implies(order(risk, "<=", loss.limit(goal.context, knot, side, p)), goal.claim)
    )


@rule("side", lemmas=MEAN_VALUE + LIMITS)
def descent(goal: Goal, side: int) -> list[Goal]:
    """Where the risk falls on leaving a knot, the knot can only win by a jump."""
    loss, (p, _) = about(goal, "on_knot")
    knot = goal.claim.data
    require(loss.falls(goal.context, knot, side, p), "the risk does not fall on that side")
    if loss.slopes or knot not in loss.cuts:
        return []
    jump = order(loss.risk(p, loss.knots[knot]), "<", loss.limit(goal.context, knot, side, p))
    return here(goal, implies(jump, goal.claim))


@rule("side", "end", "end", lemmas=MEAN_VALUE)
def downhill(goal: Goal, side: int, start: Term, stop: Term) -> list[Goal]:
    """Going up (1) or down (-1), the risk does not rise before ``start``, and falls to ``stop``."""
    require(goal.claim.op in ("on_piece", "on_knot"), "the claim is not about a possible minimiser")
    loss, (p, *_) = about(goal, goal.claim.op)
    place = goal.claim.data
    around = loss.knots[place : place + 1 + (goal.claim.op == "on_piece")][::side]
    outside = Goal(goal.context.without(loss.output), loss.says("change", p, start, stop))
    onward, last = (NEG, loss.high) if side == 1 else (POS, loss.low)
    in_order = (
        order(around[-1], onward | ZERO, start),
        order(start, onward, stop),
        order(stop, onward | ZERO, last),
    )
    premises = [*here(outside, *in_order), *unbroken(outside, loss)]
    for first, allowed in ((around[0], onward | ZERO), (start, onward)):
        passed = all_of(order(first, onward, X), order(X, onward, stop))
        premises += [
            loss.every_output(outside, k, implies(passed, compare(loss.formula(k, p, 1), allowed)))
            for k in loss.pieces
        ]
    return premises


@rule("formula*", lemmas=("extreme value theorem", *LIMITS))
def compact(goal: Goal, rivals: tuple[Term, ...]) -> list[Goal]:
    """The risk has limits at the ends, and some output does as well as each limit at a cut."""
    loss, (p,) = about(goal, "attained")
    loss.falls(goal.context, 0, 1, p)
    loss.falls(goal.context, len(loss.knots) - 1, -1, p)
    sides = [] if loss.slopes else [(cut, side) for cut in loss.cuts for side in (-1, 1)]
    require(len(rivals) == len(sides), "each side of a cut needs an output")
    return [
        Goal(
            goal.context,
            all_of(
                loss.inside(other),
                order(loss.risk(p, other), "<=", loss.limit(goal.context, cut, side, p)),
            ),
        )
        for (cut, side), other in zip(sides, rivals, strict=True)
    ]


@rule("end")
def attained_at(goal: Goal, output: Term) -> list[Goal]:
    """This output is a minimiser."""
    loss, (p,) = about(goal, "attained")
    return here(goal, loss.says("minimiser", p, output))


def unbroken(goal: Goal, loss: Shape) -> list[Goal]:
    return here(
        goal, *(loss.continuous(goal.context, cut, y) for cut in loss.cuts for y in (ONE, NIL))
    )


@rule(lemmas=MEAN_VALUE)
def valley(goal: Goal) -> list[Goal]:
    """The risk is continuous, does not rise before the output and does not fall after it."""
    loss, (p, best) = about(goal, "minimiser")
    direction = -best.data if best.op == "oo" else X - best
    in_range = all_of(order(loss.low, "<=", best), order(best, "<=", loss.high))
    slopes = [compare(direction * loss.formula(piece, p, 1), ">=") for piece in loss.pieces]
    sloping = [loss.every_output(goal, piece, claim) for piece, claim in enumerate(slopes)]
    return [*here(goal, in_range), *unbroken(goal, loss), *sloping]


@rule()
def lowest(goal: Goal) -> list[Goal]:
    """The output is interior, and no other has a lower risk."""
    loss, (p, best) = about(goal, "minimiser")
    unbeaten = compare(loss.risk(p, X), ">=", loss.risk(p, best))
    return [*here(goal, loss.inside(best)), loss.every_output(goal, None, unbeaten)]


@rule(lemmas=LIMITS)
def lowest_end(goal: Goal) -> list[Goal]:
    """The output is an end, and no interior one has a risk below the limit there."""
    loss, (p, best) = about(goal, "minimiser")
    require(best in (loss.low, loss.high), "the output is not an end")
    knot, side = (0, 1) if best is loss.low else (len(loss.knots) - 1, -1)
    unbeaten = order(loss.risk(p, X), ">=", loss.limit(goal.context, knot, side, p))
    return [loss.every_output(goal, None, unbeaten)]


@rule()
def sole(goal: Goal) -> list[Goal]:
    """There is a minimiser, and it can be nothing else."""
    loss, (p, best) = about(goal, "minimiser")
    return here(goal, loss.says("attained", p), all_compare(loss, p, "==", best))


def rising(
    goal: Goal, loss: Shape, knots: tuple[Term, ...], formulas: tuple[Term, ...], target: Term
) -> tuple[list[Goal], Term]:
    """Goals for "the formulas make a strictly increasing g", and the condition g(X) = target."""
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
            whole = call(
                "where",
                compare(X, "<", high),
                part,
                call("where", compare(X, "==", high), below, whole),
            )
    return premises, all_of(between(knots[0], X, knots[-1]), compare(whole, "==", target))


@rule("end*", "formula*", lemmas=MEAN_VALUE)
def single_root(goal: Goal, knots: tuple[Term, ...], formulas: tuple[Term, ...]) -> list[Goal]:
    """Every minimiser is a root of one strictly increasing function."""
    loss, (p,) = about(goal, "unique")
    premises, is_root = rising(goal, loss, knots, formulas, NIL)
    return [*premises, *here(goal, all_minimisers(loss, p, is_root))]


@rule("end")
def single_value(goal: Goal, output: Term) -> list[Goal]:
    """Every minimiser is this output."""
    loss, (p,) = about(goal, "unique")
    require(loss.output not in output.names, "the value depends on the output")
    return here(goal, all_compare(loss, p, "==", output))


@rule("end", "end")
def two_minimisers(goal: Goal, first: Term, second: Term) -> list[Goal]:
    """Two different outputs are minimisers."""
    loss, (p,) = about(goal, "tied")
    return here(
        goal, order(first, "<", second), *(loss.says("minimiser", p, m) for m in (first, second))
    )


@rule()
def unattained(goal: Goal) -> list[Goal]:
    """No output, and neither end, is a minimiser."""
    loss, (p,) = about(goal, "tied")
    return here(goal, all_minimisers(loss, p, FALSE))


@rule()
def mirrored(goal: Goal) -> list[Goal]:
    """At p = 1/2 a symmetric loss has its minimisers in pairs, unless the centre is one."""
    loss, (p,) = about(goal, "tied")
    off_centre = all_compare(loss, p, "!=", loss.centre)
    return here(goal, compare(2 * p, "==", 1), loss.says("has", data="symmetric"), off_centre)


@rule()
def all_reach(goal: Goal) -> list[Goal]:
    """Every minimiser is on that side of the bound."""
    loss, (p, bound) = about(goal, "reaches")
    return here(goal, all_compare(loss, p, ">=" if goal.claim.data == 1 else "<=", bound))


@rule("end")
def one_reaches(goal: Goal, output: Term) -> list[Goal]:
    """This minimiser is on that side of the bound."""
    loss, (p, bound) = about(goal, "reaches")
    beyond = order(output, ">=" if goal.claim.data == 1 else "<=", bound)
    return here(goal, beyond, loss.says("minimiser", p, output))


@rule()
def change_by_values(goal: Goal) -> list[Goal]:
    """Compare the two risks."""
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
    """The second output is above (1) or below (-1) the first, with a signed slope between."""
    loss, (p, start, end) = about(goal, "change")
    allowed = goal.claim.data
    require(allowed & NONZERO != NONZERO, "slopes of both signs may cancel")
    if side == 1:
        return sloping(goal, loss, p, start, end, allowed, NIL)
    return sloping(goal, loss, p, end, start, signs.flip(allowed), NIL)
