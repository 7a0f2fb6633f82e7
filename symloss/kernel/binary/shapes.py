"""A binary loss as a term, and its *shape*: analytic pieces between cuts.

A statement about a loss is a term whose first argument is the loss. The rule ``shape`` checks a
shape and attaches it. A statement about a shaped loss presumes that the shape is right, and one
about a posterior presumes 0 < p < 1, so whoever relies on such a statement has to show both.

The *knots* are the cuts and the two ends of the output's range. An *interior* output is any but an
end. The centre is q = 1/2 or z = 0, and an output's mirror image is 1 - q or -z. A loss that is
given by its slopes is any continuous one that has them, so it is known up to a constant for each
label. "The loss is continuous" stands for one premise for each cut and label.

A loss may carry bounds on the posterior, which make an interval. Its properties are then about just
the posteriors that it *allows*.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise
from typing import Any

from symloss.kernel.calculus import derivative
from symloss.kernel.context import Context
from symloss.kernel.germs import eventually, limit
from symloss.kernel.proofs import Goal, require, rule, suppose
from symloss.kernel.rules import body, defined
from symloss.kernel.terms import (
    FALSE,
    HALF,
    INFINITY,
    MINUS_INFINITY,
    NIL,
    ONE,
    TRUE,
    ZERO,
    Term,
    all_of,
    between,
    bind,
    compare,
    substitute,
    var,
)

BOUND = "$x"  # the output inside a loss; no formula or certificate can spell it
X = var(BOUND)


def loss_term(output: str, one: Term, zero: Term, *, slopes: bool) -> Term:
    """With ``slopes``, the formulas are the derivatives of a continuous loss."""
    parts = (bind(BOUND, substitute(part, {output: X})) for part in (zero, one))
    return Term("loss", tuple(parts), (output, slopes))


@lru_cache(maxsize=4096)
def at(term: Term, output: Term) -> Term:
    return substitute(term, {BOUND: output})


def order(left: Term, relation: int | str, right: Term) -> Term:
    """A comparison in which either side may be infinite."""
    if "oo" not in (left.op, right.op):
        return compare(left, relation, right)
    sizes = [end.data if end.op == "oo" else 0 for end in (left, right)]
    finite = [defined(end) for end in (left, right) if end.op != "oo"]
    return all_of(*finite, compare(sizes[0], relation, sizes[1]))


class Shape:
    """A view of a loss term. Piece k lies between ``knots[k]`` and ``knots[k + 1]``."""

    def __init__(self, term: Term) -> None:
        require(term.op in ("loss", "shaped"), "the claim is not about a loss")
        self.term = term
        self.loss = term if term.op == "loss" else term.args[0]
        self.output: str = self.loss.data[0]
        self.slopes: bool = self.loss.data[1]
        self.given_derivatives = 1 if self.slopes else 0
        on_unit = self.output == "q"
        self.low, self.high = (NIL, ONE) if on_unit else (MINUS_INFINITY, INFINITY)
        self.centre = HALF if on_unit else NIL

    @property
    def knots(self) -> tuple[Term, ...]:
        require(self.term.op == "shaped", "the loss has no shape yet")
        _, cuts, _, _ = self.term.args
        return self.low, *cuts.args, self.high

    @property
    def pieces(self) -> range:
        return range(len(self.knots) - 1)

    @property
    def cuts(self) -> range:
        """The knots that are not ends."""
        return range(1, len(self.knots) - 1)

    def inside(self, output: Term, piece: int | None = None) -> Term:
        """The output is a real number in the open range, or in one piece of it."""
        require(piece is None or piece in self.pieces, "there is no such piece")
        low, high = (self.low, self.high) if piece is None else self.knots[piece : piece + 2]
        bounds = between(low, output, high)
        return defined(output) if bounds is TRUE and output.op != "var" else bounds

    @property
    def is_bounded(self) -> bool:
        """Whether it has bounds on the posterior."""
        return len(self.loss.args) > 2

    def allows(self, p: Term) -> Term:
        """0 < p < 1, and p is within the loss's bounds."""
        bounds = (at(body(bound), p) for bound in self.loss.args[2:])
        return all_of(between(NIL, p, ONE), *bounds)

    def for_posteriors(self, bounds: Term) -> Shape:
        """The plain loss, for just those of its posteriors p that meet some further bounds."""
        if bounds is TRUE:
            return self
        bound = bind(BOUND, substitute(bounds, {"p": X}))
        return Shape(Term("loss", (*self.loss.args, bound), self.loss.data))

    def mirror(self, output: Term) -> Term:
        return 2 * self.centre - output

    def bound(self, term: Term) -> Term:
        """A term in the output's own name, as one in X."""
        return substitute(term, {self.output: X})

    def given(self, label: int) -> Term:
        """The loss, or its slope, for one label as the user gave it, in X."""
        return body(self.loss.args[label])

    def risk(self, p: Term, output: Term) -> Term:
        require(not self.slopes, "only the loss's slopes are known")
        return at(_mix(p, self.given(1), self.given(0)), output)

    def formula(self, piece: int, p: Term, derivatives: int = 0) -> Term:
        """The risk on a piece, or a derivative of it, in X. A label is the posterior 1 or 0."""
        require(piece in self.pieces, "there is no such piece")
        require(derivatives >= self.given_derivatives, "only the loss's slopes are known")
        _, _, zeros, ones = self.term.args
        parts = [body(ones.args[piece]), body(zeros.args[piece])]
        for _ in range(derivatives - self.given_derivatives):
            parts = [derivative(part, BOUND) for part in parts]
        return _mix(p, *parts)

    def beside(self, knot: int, side: int) -> int:
        """The piece above (1) or below (-1) a knot."""
        piece = knot if side == 1 else knot - 1
        require(piece in self.pieces, "there is no piece on that side")
        return piece

    def limit(self, region: Context, knot: int, side: int, p: Term, derivatives: int = 0) -> Term:
        """The limit of the risk, or of a derivative of it, on one side of a knot."""
        formula = self.formula(self.beside(knot, side), p, derivatives)
        return limit(region, formula, BOUND, self.knots[knot], side)

    def falls(self, region: Context, knot: int, side: int, p: Term) -> bool:
        """Whether the risk falls on leaving a knot. If this returns, it is monotone nearby."""
        slope = side * self.formula(self.beside(knot, side), p, 1)
        return eventually(region, compare(slope, "<"), BOUND, self.knots[knot], side)

    def continuous(self, region: Context, cut: int, p: Term) -> Term:
        """The condition that the risk is continuous at a cut."""
        if self.slopes:
            return TRUE
        value = self.risk(p, self.knots[cut])
        return all_of(*(order(self.limit(region, cut, side, p), ZERO, value) for side in (-1, 1)))

    def joined(self, region: Context, cut: int, p: Term, derivatives: int, relation: str) -> Term:
        """A derivative has finite limits at a cut, and the lower relates so to the upper."""
        below, above = (self.limit(region, cut, side, p, derivatives) for side in (-1, 1))
        return FALSE if "oo" in (below.op, above.op) else compare(below, relation, above)

    def convex_at(self, region: Context, cut: int, p: Term) -> Term:
        """The risk is continuous at a cut, with finite one-sided slopes that do not drop."""
        return all_of(self.continuous(region, cut, p), self.joined(region, cut, p, 1, "<="))

    def every_output(self, goal: Goal, piece: int | None, claim: Term) -> Goal:
        """The goal that a claim in X holds across a piece, or the whole open range."""
        return for_all(goal, self.output, self.inside(X, piece), claim)

    def says(self, op: str, *args: Term, data: Any = None) -> Term:
        """A statement about this loss."""
        return Term(op, (self.term, *args), data)


@lru_cache(maxsize=4096)
def _mix(p: Term, one: Term, zero: Term) -> Term:
    if p is ONE:
        return one
    if p is NIL:
        return zero
    return p * one + (1 - p) * zero


def for_all(goal: Goal, name: str, premise: Term, claim: Term) -> Goal:
    """The goal that the claim holds for every X that meets the premise, under a name not in use."""
    in_use = goal.context.names | goal.claim.names | premise.names | claim.names
    require(name not in in_use, f"{name} is already in use")
    return suppose(goal.context, at(premise, var(name)), at(claim, var(name)))


def about(goal: Goal, op: str) -> tuple[Shape, tuple[Term, ...]]:
    """The loss and the other arguments of a claim of one kind."""
    require(goal.claim.op == op, f"the claim is not of the kind {op!r}")
    return Shape(goal.claim.args[0]), goal.claim.args[1:]


def here(goal: Goal, *claims: Term) -> list[Goal]:
    """The claims as goals in the same context."""
    return [Goal(goal.context, claim) for claim in claims]


@rule("formula*", "formula*", "formula*")
def shape(
    goal: Goal, cuts: tuple[Term, ...], ones: tuple[Term, ...], zeros: tuple[Term, ...]
) -> list[Goal]:
    """Splitting a loss into analytic pieces.

    Conclusion: a statement about a plain loss.
    Premises: the knots increase strictly. For each label, the loss equals its formula on each
        piece, and is defined at each cut. The same statement about the shaped loss.
    Side conditions: each piece has two formulas, which are analytic where they are defined. No cut
        mentions the output. A loss given by slopes need not be defined at a cut, but its slopes
        have finite limits there.
    Why: The first premises say that the shape is right, which is all that the last one presumes.
        Finite slopes on both sides of a cut make sure that a continuous loss with those slopes
        exists.
    """
    claim = goal.claim
    require(claim.args and claim.args[0].op == "loss", "the claim is not about a plain loss")
    require(len(ones) == len(zeros) == len(cuts) + 1, "each piece needs two formulas")
    plain = Shape(claim.args[0])
    require(all(plain.output not in cut.names for cut in cuts), "a cut depends on the output")
    formulas = [
        Term("list", tuple(bind(BOUND, plain.bound(f)) for f in row)) for row in (zeros, ones)
    ]
    new = Shape(Term("shaped", (plain.loss, Term("list", cuts), *formulas)))
    increasing = all_of(*(order(a, "<", b) for a, b in pairwise(new.knots)))
    premises = here(goal, increasing)
    for label, given in ((ONE, new.given(1)), (NIL, new.given(0))):
        for piece in new.pieces:
            formula = new.formula(piece, label, new.given_derivatives)
            derivative(formula, BOUND)  # refuses a formula that may not be analytic
            premises.append(new.every_output(goal, piece, compare(given, ZERO, formula)))
        for cut in new.cuts:
            if new.slopes:
                limits = (new.limit(goal.context, cut, side, label, 1) for side in (-1, 1))
                require(all(value.op != "oo" for value in limits), "a slope is unbounded at a cut")
            else:
                premises += here(goal, defined(at(given, new.knots[cut])))
    return [*premises, *here(goal, Term(claim.op, (new.term, *claim.args[1:]), claim.data))]
