"""Cuts a range of parameters into cells in which a property of a binary loss is constant."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product

from flint import arb

from symloss.kernel import algebra
from symloss.kernel.binary.shapes import Shape
from symloss.kernel.calculus import derivative
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.germs import eventually, limit
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, Proof, suppose
from symloss.kernel.terms import (
    FALSE,
    HALF,
    NEG,
    NIL,
    NONZERO,
    ONE,
    POS,
    TRUE,
    ZERO,
    Term,
    all_of,
    call,
    compare,
    num,
    substitute,
    var,
)
from symloss.search.binary.prover import LossProver
from symloss.search.binary.shaping import Piece, pieces, shaped
from symloss.search.binary.tangencies import parameter_of, touching_gaps
from symloss.search.points.numbers import along, recognise, sign_changes, spread
from symloss.search.points.roots import hopeful, roots
from symloss.search.points.sampling import linear_in_variable, seen_signs
from symloss.search.prover import Tactic, closed_end, size

MAX_DEPTH = 7  # of nested cuts
_MAX_LOOKAHEAD = 4  # of the nested cases that are tried, to see whether a cut matters


def _indicators(piece: Piece, name: str) -> Iterator[Term]:
    """Functions of the output whose signs bear on a property."""
    loss, x = piece.loss, piece.x
    if name == "convex":
        yield from (piece.formula(label, 2) for label in (ONE, NIL))
    elif name == "symmetric":
        one, zero = (
            substitute(loss.given(y), {"$x": place}) for y, place in ((1, x), (0, loss.mirror(x)))
        )
        yield one + zero if loss.slopes else one - zero
    elif name == "noise_tolerant":
        yield piece.formula(HALF, 1)
    elif name in ("proper", "strictly_proper", "sigmoid_is_posterior"):
        yield piece.formula(x if loss.output == "q" else call("sigmoid", x), 1)
        yield piece.weight
    else:
        yield piece.weight
        if name == "calibrated":
            yield piece.formula(HALF, 1)
        yield from (piece.formula(label, 1) for label in (ONE, NIL))
        if piece.link is not None:
            yield derivative(piece.link, x.data)


def _probes(region: Context, loss: Shape, name: str) -> Iterator[Term]:
    """Functions of the parameters whose signs bear on a property."""
    every = pieces(region, loss)
    work = [(piece, term) for piece in every for term in _indicators(piece, name)]
    for piece, term in work:
        if (form := piece.form(term)) is not None:
            yield from (f for f, _ in algebra.factors(form)[1] if loss.output not in f.names)
    for piece, term in work:
        for end, side in ((piece.low, 1), (piece.high, -1)):
            yield from _deciding(region, compare(term, POS), loss.output, end, side)
            if name in ("rank_preserving", "hessian_positive") and piece.link is not None:
                yield from _deciding(region, piece.link, loss.output, end, side)
    if name == "calibrated":
        yield from (cut - loss.centre for cut in loss.knots[1:-1])
        with suppress(Rejected):
            last = len(loss.knots) - 1
            ends = loss.limit(region, 0, 1, HALF), loss.limit(region, last, -1, HALF)
            if all(end.op != "oo" for end in ends) and _may_be_concave(every):
                yield ends[0] - ends[1]
    for piece, term in work:
        is_partial_slope = term in (piece.formula(ONE, 1), piece.formula(NIL, 1))
        if is_partial_slope:  # its zero only says where the minimisers end, which is anywhere
            continue
        if seen_signs(piece.inside, piece.x - loss.centre) == NONZERO:
            yield substitute(term, {loss.output: loss.centre})
    for cut, label, count in product(loss.cuts, (ONE, NIL), (1, 2)):
        try:
            join = loss.joined(region, cut, label, count, "==")
            yield join.args[0] - join.args[1] if join.args else NIL
        except SignNeeded as error:
            yield error.factor
        except Rejected:
            pass
    for piece, term in work:
        yield from _discriminants(piece, term)
    if name == "convex":
        for piece, term in work:
            if seen_signs(piece.inside, term) == NONZERO:
                yield from touching_gaps(piece, term)


@lru_cache(maxsize=1024)
def _deciding(region: Context, term: Term, name: str, end: Term, side: int) -> tuple[Term, ...]:
    """The factor, if any, on whose sign a condition near an end, or a formula's limit, depends.

    The kernel also asks which of two powers is the larger where either gives the same answer.
    A cut at each of those would multiply the cells.
    """

    def answers(cell: Context, term: Term, end: Term, depth: int) -> Iterator[object]:
        try:
            near = eventually if term.op == "compare" else limit
            yield near(cell, term, name, end, side)
        except SignNeeded as error:
            factors.append(error.factor)
            solution = _solution(error.factor)
            if solution is None or depth == _MAX_LOOKAHEAD:
                yield from (True, False)
                return
            for sign in (POS, NEG):
                if sign & cell.factor_signs(error.factor):
                    yield from answers(cell.given(error.factor, sign), term, end, depth + 1)
            if (edge := _on_edge(cell, solution)) is not None:
                term, end = substitute(term, solution), substitute(end, solution)
                yield from answers(edge, term, end, depth + 1)
        except Rejected:
            yield None

    factors: list[Term] = []
    found = answers(region, term, end, 0)
    first = next(found, None)
    return (factors[0],) if any(answer is not first for answer in found) else ()


def _solution(factor: Term) -> dict[str, Term] | None:
    """Where a factor is zero, if it is linear in some parameter."""
    for name in sorted(factor.names):
        if (line := linear_in_variable(factor, name)) and line[1].op == "num":
            return {name: -line[0] / line[1]}
    return None


def _on_edge(cell: Context, solution: dict[str, Term]) -> Context | None:
    """The context with a parameter replaced by its value, unless that is evidently empty."""
    facts = (compare(substitute(factor, solution), allowed) for factor, allowed in cell.facts)
    try:
        goal = suppose(context(), all_of(*facts), FALSE)
    except Rejected:
        return None
    return None if goal.claim is TRUE else goal.context


def _may_be_concave(every: tuple[Piece, ...]) -> bool:
    return any(seen_signs(piece.inside, piece.formula(HALF, 2)) & NEG for piece in every)


def _discriminants(piece: Piece, term: Term) -> Iterator[Term]:
    """Those of a function's polynomial factors, which are zero where it touches zero."""
    if parameter_of(piece, term) is None or seen_signs(piece.inside, term) != NONZERO:
        return
    form = piece.form(term)
    if form is None:
        return
    for factor, _ in algebra.factors(form)[1]:
        if (
            {g.op for g in algebra.generators(factor)} == {"var"}
            and len(factor.names) == 2
            and size(factor) < 60
        ):
            ring = algebra.ring_of(factor)
            value = ring.lift(factor)
            if value.degrees()[index := ring.generators.index(piece.x)] > 1:
                yield ring.lower(value.discriminant(index))


def _boundary(region: Context, probe: Term) -> Term | None:
    """A factor, solvable for a parameter, that is zero where the probe changes sign."""
    form = hopeful(region, probe, poles=True)
    if form is None:
        return None
    for factor in sorted((factor for factor, _ in algebra.factors(form)[1]), key=size):
        if any(linear_in_variable(factor, name) for name in factor.names):
            if seen_signs(region, factor) == NONZERO or (
                _is_line(factor) and _may_vanish(region, factor)
            ):
                return factor
            continue
        if seen_signs(region, factor) != NONZERO:
            continue
        for name in sorted(factor.names):
            found = (*_numerical_roots(region, factor), *_guessed_roots(region, factor, name))
            for solution in (*found, *roots(region, factor, name)):
                gap = hopeful(region, var(name) - solution)
                mixed = (
                    [f for f, _ in algebra.factors(gap)[1] if seen_signs(region, f) == NONZERO]
                    if gap
                    else []
                )
                if mixed and linear_in_variable(mixed[0], name):
                    return mixed[0]
    return None


def _is_line(factor: Term) -> bool:
    return len(algebra.generators(factor)) == 1


def _may_vanish(region: Context, factor: Term) -> bool:
    """For a threshold too far out for the samples to reach."""
    return (
        all(size(f) <= 2 and _is_line(f) for f, _ in region.facts)
        and region.factor_signs(factor) & NONZERO == NONZERO
    )


def _numerical_roots(region: Context, factor: Term) -> Iterator[Term]:
    if len(factor.names) == 1:
        (name,) = factor.names
        places = sign_changes(along(factor, name), spread(*region.span(var(name))[:2]))
        yield from (num(exact) for x in places if (exact := recognise(arb(x))) is not None)


def _guessed_roots(region: Context, factor: Term, name: str) -> Iterator[Term]:
    """Where one parameter equals or mirrors another, or has a plain value."""
    others = [var(other) for other in sorted(factor.names - {name})]
    guesses = [x for other in others for x in (other, 1 - other, -other)]
    if not others:
        return
    for guess in (*guesses, NIL, HALF, ONE, num(2)):
        if seen_signs(region, substitute(factor, {name: guess})) == ZERO:
            yield guess


@lru_cache(maxsize=1024)
def next_cut(region: Context, loss: Term | None, name: str | None) -> tuple[Term, bool] | None:
    """A factor to take the cases of, and whether the loss's shape needs it.

    Those that it does not need bear on the property with this name, if one is given.
    """
    if (factor := closed_end(region)) is not None:
        return factor, True
    if loss is None or not loss.names:
        return None
    try:
        whole = shaped(region, Shape(loss))
    except SignNeeded as error:
        return error.factor, True
    except Rejected:
        return None
    if name is None:
        return None
    found = next(
        filter(None, (_boundary(region, probe) for probe in _probes(region, whole, name))), None
    )
    return None if found is None else (found, False)


def in_cells(
    prover: LossProver,
    goal: Goal,
    loss: Term | None,
    name: str | None,
    leaf: Tactic,
    cuts: list[Term],
    depth: int = 0,
) -> Proof | None:
    """Prove a goal cell by cell. The factors that were cut at are added to ``cuts``.

    With no loss to go by, only the closed ends of the range are cut off.
    """
    prover.budget.spend(10)
    cut = next_cut(goal.context, prover.now(loss), name) if depth < MAX_DEPTH else None
    if cut is None:
        return leaf(goal)
    factor, is_needed = cut
    cuts.append(factor)
    if not is_needed:
        depth += 1
    return prover.settle(goal, factor, lambda g: in_cells(prover, g, loss, name, leaf, cuts, depth))
