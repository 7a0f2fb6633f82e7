"""Proves findings about two losses, from theorems about each where it is given them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from flint import arb, fmpq

from symloss.formulas.printing import plain, show
from symloss.kernel.certificate import Theorem, goal_of
from symloss.kernel.compare.findings import PairFinding, UnsharedMinimiser
from symloss.kernel.compare.pairs import BinaryPair, Pair
from symloss.kernel.compare.statement import ComparisonStatement
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.findings import Bounds, Written
from symloss.kernel.proofs import Goal, Proof, Step, suppose
from symloss.kernel.statements import formula
from symloss.kernel.terms import INFINITY, MINUS_INFINITY, NIL, ONE, TRUE, Term, call, num
from symloss.search.binary.evidence import landscape
from symloss.search.binary.inverses import tidy
from symloss.search.binary.landscape import Best, RiskCurve, close, value_of
from symloss.search.binary.optimality import OptimalityProver
from symloss.search.binary.shaping import shaped
from symloss.search.budget import Budget
from symloss.search.points.numbers import precision, rational, recognise
from symloss.search.points.roots import hopeful
from symloss.search.prover import Prover
from symloss.search.signs.prover import SignProver

STEPS = 12_000  # for one finding


class _Tactics(OptimalityProver):
    def statement(self, goal: Goal) -> Proof | None:
        """What is claimed of a loss of N classes or of real labels comes from a known theorem."""
        return (
            None if goal.claim.args[0].op in ("classes", "real_loss") else super().statement(goal)
        )

    def proportional(self, goal: Goal) -> Proof | None:
        """The first loss has its shape by now."""
        return self.use(goal, "swap" if goal.claim.args[1].op == "loss" else "same_slopes")


class PairProver:
    def __init__(self, statement: ComparisonStatement, budget: Budget) -> None:
        self.statement, self.budget = statement, budget
        # Beyond the theorems about each, all that is claimed of regression losses is ordinary.
        is_real = "regression" in statement.sides[0].spec
        self.tactics: Prover = SignProver(budget) if is_real else _Tactics(budget)

    def establish(self, finding: PairFinding, known: Iterable[Theorem] = ()) -> Theorem | None:
        """``known`` are theorems that prove some of the finding's parts just as they stand."""
        proofs = {theorem.proof.goal: theorem.proof for theorem in known}
        stored = finding.stored()
        with precision(), self.budget.allowance(STEPS):
            try:
                step = Step(goal_of(self.statement, stored), "split")
                proof = self.tactics.close(step, lambda g: proofs.get(g) or self.tactics.solve(g))
            except (Rejected, InputError, RecursionError):
                return None
            return None if proof is None else Theorem(self.statement, stored, proof)
        return None


def simplified(term: Term, domain: Term) -> Term | None:
    """A short formula that seems to equal the term inside the parameters' range."""
    with precision():
        region = suppose(context(), domain, TRUE).context
        form = hopeful(region, term, poles=True)
        return form if form is None or form is NIL else plain(tidy(region, form))


def _on_scale(pair: Pair[Any], index: int, x: arb) -> arb:
    """One loss's output as the pair's."""
    if pair.scales[index] == pair.output:
        return x
    return arb.neg_inf() if x == 0 else arb.pos_inf() if x == 1 else (x / (1 - x)).log()


def _simplest_between(low: arb, high: arb) -> fmpq | None:
    """A short binary fraction strictly between two numbers, either of which may be infinite."""
    if not low < high:
        return None
    if not (low.is_finite() and high.is_finite()):
        near = low + 1 if low.is_finite() else high - 1 if high.is_finite() else arb(0)
        return fmpq(rational(near).floor())
    middle = rational((low + high) / 2)
    rounded = (fmpq((middle * 2**bits + fmpq(1, 2)).floor(), 2**bits) for bits in range(120))
    return next((x for x in rounded if low < x < high), None)


def cut_between(pair: Pair[Any], optima: Sequence[Bounds]) -> Written | None:
    """A simple output that separates the intervals in which the two minimisers lie."""
    with precision():
        found = [value_of(low.term) for low, _ in optima]
        places = [_on_scale(pair, i, x) for i, x in enumerate(found) if x is not None]
        cut = _simplest_between(*sorted(places)) if len(places) == 2 else None
    return None if cut is None else Written(str(cut))


def _exactly(view: RiskCurve, best: Best) -> Term | None:
    """A minimiser as a term. Of a flat piece, a simple point."""
    if best.knot is not None or best.piece is None:
        return view.loss.knots[best.knot or 0]
    ends = view.knots[best.piece : best.piece + 2]
    exact = _simplest_between(*ends) if best.flat else recognise(best.x, 55)
    return None if exact is None else num(exact)


def _unshared(pair: BinaryPair, p: str) -> Iterator[UnsharedMinimiser]:
    views = [landscape(shaped(context(), side.loss).term) for side in pair.sides]
    posterior = value_of(formula(p))
    rows = [[] if posterior is None else view.minimisers(posterior) for view in views]
    for index in (0, 1):
        other = views[1 - index]
        for best in rows[index]:
            x = _exactly(views[index], best)
            if x is not None and pair.scales[index] != pair.output:
                x = {NIL: MINUS_INFINITY, ONE: INFINITY}.get(x) or call("logit", x)
            place = None if x is None else value_of(pair.own(1 - index, x))
            if x is None or place is None:
                continue
            piece = other.piece_of(place)
            if not any(b.piece == piece if b.flat else close(b.x, place) for b in rows[1 - index]):
                yield UnsharedMinimiser(Written(p), index, Written(show(x)))


def unshared_minimisers(
    pair: BinaryPair, posteriors: Iterable[str], budget: Budget
) -> Iterator[UnsharedMinimiser]:
    """Findings that name an output which seems to minimise one loss's risk and not the other's."""
    for p in posteriors:
        budget.spend()
        found = []
        with precision(), suppress(Rejected):
            found = list(_unshared(pair, p))
        yield from found
