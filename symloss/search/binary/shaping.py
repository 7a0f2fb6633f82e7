"""Finds a loss's shape: where its kinks and jumps are, and its formula between them."""

from __future__ import annotations

from functools import lru_cache
from itertools import product
from math import inf

from symloss.kernel import algebra
from symloss.kernel.binary.shapes import Shape, at
from symloss.kernel.caching import cached_property
from symloss.kernel.calculus import derivative
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.germs import limit
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, Step, suppose
from symloss.kernel.terms import (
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
    between,
    num,
    substitute,
    var,
)
from symloss.search.points.numbers import Point, rational, simplest
from symloss.search.points.roots import hopeful, roots, seems_true
from symloss.search.points.sampling import linear_in_variable, samples, seen_signs
from symloss.search.prover import size

MAX_CUTS = 24
_NOT_PARAMETERS = ("p", "q", "z", "middle")
ShapeArgs = tuple[tuple[Term, ...], tuple[Term, ...], tuple[Term, ...]]


class NoShape(Rejected):
    """A kink could not be located."""


def parameters_only(region: Context) -> Context:
    return context(tuple(f for f in region.facts if f[0].names.isdisjoint(_NOT_PARAMETERS)))


def _within(region: Context, x: Term, low: Term, high: Term) -> Context:
    return suppose(region, between(low, x, high), TRUE).context


def _relation(region: Context, left: Term, right: Term) -> int:
    """How one place compares with another. Raises SignNeeded if that depends on the parameters."""
    if "oo" in (left.op, right.op):
        return POS if (left.data if left.op == "oo" else -right.data) > 0 else NEG
    found = seen_signs(region, left - right)
    if found == NONZERO:
        parts = algebra.factors(region.normal(left - right))[1]
        raise SignNeeded(
            next((f for f, _ in parts if seen_signs(region, f) == NONZERO), parts[0][0])
        )
    return found


def _inner_root(region: Context, factor: Term, x: Term, low: Term, high: Term) -> Term | None:
    for solution in roots(_within(region, x, low, high), factor, x.data):
        if not any(point.value(solution) is not None for point in samples(region, solution)):
            continue
        form = hopeful(region, solution)
        place = region.normal(solution) if form is None else form
        vanishes = seen_signs(region, substitute(factor, {x.data: place})) in (ZERO, 0)
        if (
            vanishes
            and _relation(region, place, low) == POS
            and _relation(region, place, high) == NEG
        ):
            return place
    return None


@lru_cache(maxsize=512)
def discover(region: Context, loss: Term) -> ShapeArgs:
    """The arguments of the rule ``shape``. Raises SignNeeded on a factor of the parameters."""
    plain = Shape(loss)
    x = var(plain.output)
    given = [at(plain.given(label), x) for label in (1, 0)]
    pending, done = [(plain.low, plain.high)], []
    while pending:
        low, high = pending.pop()
        inside = _within(region, x, low, high)
        while True:
            try:
                one, zero = map(inside.normal, given)
                cut = _flat_point(region, inside, plain, (one, zero), low, high)
                break
            except SignNeeded as error:
                if x.data not in error.factor.names:
                    raise
                if (cut := _inner_root(region, error.factor, x, low, high)) is not None:
                    break
                if (found := seen_signs(inside, error.factor)) not in (POS, NEG):
                    raise NoShape("a kink of the loss has no closed form") from None
                inside = inside.given(error.factor, found)
        if cut is None:
            done.append((high, one, zero))
        elif len(done) + len(pending) > MAX_CUTS:
            raise NoShape(f"the loss has more than {MAX_CUTS} kinks")
        else:
            pending += [(cut, high), (low, cut)]
    highs, ones, zeros = zip(*done, strict=True)
    return highs[:-1], ones, zeros


def _flat_point(
    region: Context, inside: Context, plain: Shape, forms: tuple[Term, Term], low: Term, high: Term
) -> Term | None:
    """A simple place where the weight or the link's slope is zero, which is best made a cut."""
    x = var(plain.output)
    one, zero = forms if plain.slopes else (derivative(form, x.data) for form in forms)
    weight = hopeful(inside, zero - one)
    link = hopeful(inside, zero / weight, poles=True) if weight not in (None, NIL) else None
    for form in (weight, link and hopeful(inside, derivative(link, x.data), poles=True)):
        if form is None:
            continue
        for factor, _ in algebra.factors(form)[1]:
            if factor.names != {x.data}:
                continue
            if not linear_in_variable(factor, x.data):
                if Point({x.data: plain.centre.data}).sign(factor) != ZERO:
                    continue
                factor = algebra.minus(x, plain.centre)
            if seen_signs(inside, factor) == NONZERO:
                try:
                    return _inner_root(region, factor, x, low, high)
                except SignNeeded:
                    pass
    return None


@lru_cache(maxsize=512)
def is_simpler(region: Context, loss: Term, other: Term) -> bool:
    """Whether a loss has much smaller slopes than another way to write it, or alone is convex."""

    def split(term: Term) -> tuple[Piece, ...]:
        try:
            return pieces(region, shaped(region, Shape(term)))
        except Rejected:
            return ()

    def cost(term: Term) -> float:
        if not (every := split(term)):
            return inf
        slopes = (piece.form(piece.formula(y, 1)) for piece in every for y in (ONE, NIL))
        knots = sum(size(piece.low) for piece in every if piece.low.op != "oo")
        return knots + sum(inf if form is None else size(form) for form in slopes)

    def is_convex(term: Term) -> bool:
        return bool(split(term)) and _seems_convex(region, split(term)[0].loss.term)

    is_smaller = cost(other) > 30 and 1.3 * cost(loss) < cost(other)
    if not is_smaller and (is_convex(other) or not is_convex(loss)):
        return False
    return len(split(loss)) >= len(split(other))  # or a kink is too near an end to be seen


def shaped(region: Context, loss: Shape) -> Shape:
    """The loss with the shape that the search would give it. Nothing has been proved of it."""
    if loss.term.op == "shaped":
        return loss
    goal = Goal(region, loss.says("has", data="convex"))
    return Shape(Step(goal, "shape", *discover(region, loss.term)).premises[-1].claim.args[0])


class Piece:
    """One piece of a shaped loss, in the output's own name. C' = weight*(link - p)."""

    def __init__(self, region: Context, loss: Term, index: int) -> None:
        self.region, self.loss, self.index = region, Shape(loss), index
        self.x = var(self.loss.output)
        self.low, self.high = self.loss.knots[index : index + 2]
        self.inside = _within(region, self.x, self.low, self.high)

    def formula(self, p: Term, derivatives: int) -> Term:
        return at(self.loss.formula(self.index, p, derivatives), self.x)

    @cached_property
    def weight(self) -> Term:
        return self.formula(NIL, 1) - self.formula(ONE, 1)

    @cached_property
    def link(self) -> Term | None:
        """The posterior at which an output is stationary, as a form."""
        return self.form(self.formula(NIL, 1) / self.weight)

    def form(self, term: Term) -> Term | None:
        """A term's form, away from the zeros of what it divides by."""
        return hopeful(self.inside, term, poles=True)

    @cached_property
    def is_live(self) -> bool:
        """Whether outputs here are stationary for a range of posteriors."""
        link = self.link
        if link is None or self.x.data not in link.names:
            return False
        ends = [self.link_at(side) for side in (1, -1)]
        both = [end for end in ends if end is not None and end.op != "oo"]
        straddles = (
            len(both) == 2 and seen_signs(self.region, (both[0] - HALF) * (both[1] - HALF)) & NEG
        )
        return bool(straddles or seen_signs(self.inside, link * (1 - link)) & POS)

    def link_at(self, side: int) -> Term | None:
        """The link's limit at the low (1) or the high (-1) end."""
        region = self.region
        if self.link is None:
            return None
        for _ in range(6):
            try:
                return limit(
                    region, self.link, self.x.data, self.low if side == 1 else self.high, side
                )
            except SignNeeded as error:
                found = seen_signs(region, error.factor)
                region = region.given(error.factor, POS if found == NONZERO else found)
            except Rejected:
                break
        return None

    @cached_property
    def middle(self) -> Term:
        """A simple output inside the piece."""
        if self.low.names or self.high.names:
            if "oo" in (self.low.op, self.high.op):
                return self.low + 1 if self.high.op == "oo" else self.high - 1
            return (self.low + self.high) / 2
        values = (
            None if end.op == "oo" else samples(context())[0].value(end)
            for end in (self.low, self.high)
        )
        low, high = (None if value is None else rational(value) for value in values)
        margin = 0 if low is None or high is None else (high - low) / 1000
        return num(
            simplest(None if low is None else low + margin, None if high is None else high - margin)
        )


@lru_cache(maxsize=512)
def _pieces(region: Context, loss: Term) -> tuple[Piece, ...]:
    return tuple(Piece(region, loss, index) for index in Shape(loss).pieces)


@lru_cache(maxsize=512)
def _seems_convex(region: Context, loss: Term) -> bool:
    shape = Shape(loss)
    for piece, label in product(_pieces(region, loss), (ONE, NIL)):
        if seen_signs(piece.inside, piece.formula(label, 2)) & NEG:
            return False
    try:
        joins = [shape.convex_at(region, cut, y) for cut in shape.cuts for y in (ONE, NIL)]
    except Rejected:
        return False
    return seems_true(region, all_of(*joins))


def seems_convex(region: Context, loss: Shape) -> bool:
    return _seems_convex(parameters_only(region), loss.term)


def pieces(region: Context, loss: Shape) -> tuple[Piece, ...]:
    return _pieces(parameters_only(region), loss.term)
