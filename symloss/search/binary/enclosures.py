"""Certifies the only minimiser of a binary risk at one posterior."""

from __future__ import annotations

from functools import partial

from flint import arb

from symloss.formulas.printing import show
from symloss.kernel.binary.shapes import Shape
from symloss.kernel.certificate import Theorem
from symloss.kernel.context import context
from symloss.kernel.findings import OptimumAt, Written
from symloss.kernel.terms import ZERO
from symloss.search.binary.evidence import landscape
from symloss.search.binary.formulas import enclosure
from symloss.search.binary.landscape import value_of
from symloss.search.binary.optimality import OptimalityProver
from symloss.search.binary.shaping import shaped
from symloss.search.budget import Unknown
from symloss.search.points.numbers import recognise, sign_of
from symloss.search.study import Outcome, Study


def optimum_at(study: Study, prover: OptimalityProver, loss: Shape, text: str) -> Outcome:
    """The only minimiser at the posterior with this text, exactly or between two close decimals."""
    if loss.term.names:
        return Unknown(f"a number needs a value for {', '.join(sorted(loss.term.names))}")
    posterior = Written(text)

    def exactly(place: str) -> Theorem | None:
        return study.establish(OptimumAt(posterior, Written(place), Written(place)))

    def work() -> Theorem | None:
        view, p = landscape(shaped(context(), loss).term), value_of(posterior.formula())
        found = [] if p is None else view.minimisers(p)
        if p is None or not found:
            prover.obstacle = "numerically, there is none"
            return None
        best = found[0]
        if len(found) > 1 or best.flat:
            prover.obstacle = "numerically, there are several"
            return None
        if best.knot is not None or best.piece is None:
            return exactly(show(view.loss.knots[best.knot or 0]))
        exact = recognise(best.x, 55)
        if (
            exact is not None
            and view.piece_of(arb(exact)) == best.piece
            and sign_of(view.at(best.piece, arb(exact), p, 1)) == ZERO
            and (theorem := exactly(str(exact)))
        ):
            return theorem
        low, high = map(Written, enclosure(best.x, *view.knots[best.piece : best.piece + 2]))
        tactic = partial(prover.solve_with, enclosure=(low.term, high.term))
        return study.establish(OptimumAt(posterior, low, high), tactic=tactic)

    return study.guarded(work, "no unique minimiser was established")
