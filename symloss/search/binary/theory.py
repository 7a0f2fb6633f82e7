"""Finds what papers tabulate of a binary loss: its minimal risk, regret bound and weight."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from flint import arb, fmpq

from symloss.formulas.derivatives import KINKS, branches, choose, differentiate
from symloss.formulas.forms import Forms
from symloss.formulas.readability import size
from symloss.formulas.simplify import neat, setting
from symloss.formulas.transform import replace
from symloss.kernel.binary.findings import (
    Chord,
    MinimalRisk,
    MinimalRiskByOutput,
    RegretAtLeast,
    RegretBound,
    StronglyProper,
    Weight,
)
from symloss.kernel.binary.properties import P, is_posterior
from symloss.kernel.binary.shapes import Shape, X, at
from symloss.kernel.binary.theory import REGRET, as_loss, gap_from_centre, lesser_gap, wrong_side
from symloss.kernel.caching import cached_property
from symloss.kernel.certificate import Theorem
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Finding, Holds, PosteriorMap, Written
from symloss.kernel.germs import one_sided
from symloss.kernel.terms import (
    FALSE,
    HALF,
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
    rebuild,
    substitute,
    subterms,
)
from symloss.search.binary.cases import ANY_ANSWER, Answer, Cases
from symloss.search.binary.evidence import landscape
from symloss.search.binary.inverses import risk_by_link
from symloss.search.binary.landscape import value_of
from symloss.search.binary.shaping import pieces, shaped
from symloss.search.binary.study import BinaryStudy
from symloss.search.binary.valleys import Implicit, is_implicit, lowest, order_of
from symloss.search.binary.writing import shortest, written
from symloss.search.budget import Unknown
from symloss.search.points.grid import Values
from symloss.search.points.numbers import rational, simplest
from symloss.search.points.sampling import samples
from symloss.search.study import FIRST_TRY, FULL_TRY, Outcome

_MAX_DIFFERENTIATED = 120  # the size of a minimal risk
_SLACKS = ("1", "10", "1000")  # bounds on how fast a gap may fall to its chord
_ONLY_SLOPES = Unknown("the loss is given by its slopes, so its values are not known")
_EVERY_POSTERIOR = Unknown("it is about every posterior, and --where bounds p")


class TheoryStudy:
    """Questions that build on the minimisers. ``guesses`` are formulas for the optimum."""

    def __init__(self, study: BinaryStudy, guesses: Sequence[Term] = ()) -> None:
        self.study, self.prover, self.loss = study, study.prover, study.loss
        self.guesses = tuple(guesses)
        self.region = setting(all_of(study.domain, is_posterior(REGRET)))

    def _establish(self, finding: Finding, steps: int = 2 * FULL_TRY) -> Theorem | None:
        tactic = partial(self.prover.solve_with, rivals=self.guesses)
        return self.study.establish(finding, steps, tactic)

    def _shortest(self, cell: Context, term: Term) -> Term:
        return shortest(cell, term, self.region)

    def _in_branches(self, term: Term) -> Cases:
        """The cases in which a formula in the regret has no ``where``, ``min`` or ``max``."""

        def answer(cell: Context) -> Answer:
            return Answer((self._shortest(cell, _branch(cell, self.prover.now(term))),))

        return Cases(self.study, answer, "regret", is_posterior(REGRET))

    def _infimum(self, region: Context, loss: Shape, p: Term) -> Answer:
        now = self.prover.now
        found = lowest(region, now(loss.term), now(p), now(self.guesses))
        if not found.valleys:
            raise Rejected("the risk seems to have no lowest valley")
        return Answer((self._shortest(region, found.risk(region, found.valleys[0])),))

    @cached_property
    def _least(self) -> Written:
        """H(p)."""
        region, loss = self.study.typical()
        if (least := risk_by_link(region, loss)) is not None:
            return written(self._shortest(self.region, least))
        if not self.guesses and is_implicit(region, loss):
            raise Implicit("the optimum is implicit")
        answer = partial(self._infimum, loss=self.loss, p=P)
        return written(Cases(self.study, answer, "p", self.loss.allows(P)).formula())

    @cached_property
    def _wrong(self) -> Written:
        """W(p), the least risk of an output at the centre or on its wrong side."""

        def answer(region: Context) -> Answer:
            side = order_of(region, self.prover.now(P), HALF)
            if side & NONZERO:
                return self._infimum(region, wrong_side(self.loss, 1 if side == POS else -1), P)
            return ANY_ANSWER

        cases = Cases(self.study, answer, "p", is_posterior(P))
        return written(cases.formula())

    def minimal_risk(self) -> Outcome:
        """The infimum of the risk, as a formula in p."""
        if self.loss.slopes:
            return _ONLY_SLOPES
        return self.study.guarded(
            lambda: self._establish(MinimalRisk(self._least)), "no formula was found"
        )

    def minimal_risk_by_output(self, posterior: PosteriorMap) -> Outcome:
        """The risk at the optimum, as a formula in the optimum."""
        if self.loss.slopes or posterior.on is None:
            return _ONLY_SLOPES
        forms, link, on = Forms(self.study.statement.reading), posterior.formula.term, posterior.on

        def work() -> Theorem | None:
            mixed = link * forms.partial(1) + (1 - link) * forms.partial(0)
            region = self.study.typical()[0]
            inside = pieces(region, shaped(region, self.loss))[0].inside
            options = [mixed] if link.op == "where" else [self._shortest(inside, mixed), mixed]
            for formula in dict.fromkeys(options):
                finding = MinimalRiskByOutput(written(formula), on)
                if theorem := self.study.establish(finding, 2 * FIRST_TRY):
                    return theorem
            return None

        return self.study.guarded(work, "no formula was found")

    def regret_bound(self) -> Outcome:
        """The tight bound psi: the gap W - H if that is convex, and otherwise its chord."""
        if self.loss.slopes or self.loss.is_bounded:
            return _ONLY_SLOPES if self.loss.slopes else _EVERY_POSTERIOR

        def work() -> Theorem | None:
            least, wrong = self._least, self._wrong
            if any(part.op == "oo" for part in subterms(least.term)):
                raise Rejected("the minimal risk is infinite")
            symmetric = self.study.establish(Holds("symmetric"), FIRST_TRY // 8) is not None
            gap = lesser_gap(wrong.term - least.term, symmetric=symmetric)
            for psi, chord in self._envelopes(gap):
                centred = self._is_centred(psi, FALSE if chord is None else chord.when.condition)
                finding = RegretBound(written(psi), least, wrong, chord, symmetric, centred)
                if theorem := self._establish(finding):
                    return theorem
            return None

        return self.study.guarded(work, "no formula was found")

    def _is_centred(self, psi: Term, is_chord: Term) -> bool:
        """Whether psi seems to be C(centre) - H, wherever it is no chord."""
        same = psi - gap_from_centre(self.loss, self._least.term)
        points = [point for point in samples(self.region, same) if not point.truth(is_chord)]
        return all(point.sign(same) in (ZERO, 0) for point in points)

    def _envelopes(self, gap: Term) -> Iterator[tuple[Term, Chord | None]]:
        """Guesses at the largest convex function below the gap."""
        cases = self._in_branches(gap)
        whole = cases.formula()
        when = Written(cases.parameters_at_which(partial(_bulges, whole)))
        if when.condition is FALSE:
            yield whole, None
            return

        def at_one(cell: Context) -> Answer:
            if not cell.truth(self.prover.now(when.condition)):
                return ANY_ANSWER
            limit = one_sided(cell, self.prover.now(whole), "regret", ONE, -1)
            if limit.op == "oo":
                raise Rejected("the gap is not convex, and has no chord")
            return Answer((self._shortest(cell, limit),))

        psi = neat(Cases(self.study, at_one).formula() * REGRET, self.region)
        if when.condition is not TRUE:
            psi = self._in_branches(call("where", when.condition, psi, whole)).formula()
        yield from ((psi, Chord(when, Written(slack))) for slack in _SLACKS)

    def regret_at_least(self) -> Outcome:
        """A convex bound that need not be tight, from outputs that are merely good."""
        if self.loss.slopes or self.loss.is_bounded:
            return _ONLY_SLOPES if self.loss.slopes else _EVERY_POSTERIOR

        def work() -> Theorem | None:
            for psi, output in self._lower_bounds():
                finding = RegretAtLeast(written(psi), written(output), self._wrong)
                if theorem := self._establish(finding, FULL_TRY // 2):
                    return theorem
            return None

        return self.study.guarded(work, "no bound was found")

    def _lower_bounds(self) -> Iterator[tuple[Term, Term]]:
        """Bounds, each with the output that shows it: a parabola, and then a tangent."""
        loss, wrong = self.loss, self._wrong.term
        if not self.study.parameters and (rate := self._rate()) is not None:
            output = loss.centre + rate * (2 * P - 1)
            gap = lesser_gap(wrong - loss.risk(P, output)) / REGRET**2
            places = (fmpq(1, 10**6), *(fmpq(k, 32) for k in range(1, 32)), 1 - fmpq(1, 10**6))
            ratios = [value_of(substitute(gap, {"regret": num(t)})) for t in places]
            if all(ratio is not None and ratio > 0 for ratio in ratios):
                least = min(rational(ratio) for ratio in ratios if ratio is not None)
                yield simplest(least * 9 / 10, least * 49 / 50) * REGRET**2, output
        step = HALF / 4 if loss.output == "q" else HALF
        output = call("where", compare(P, ">", HALF), loss.centre + step, loss.centre - step)
        line = self._in_branches(lesser_gap(wrong - loss.risk(P, output))).formula()
        yield call("max", 0, line), output

    def _rate(self) -> fmpq | None:
        """A simple number near the optimum's slope in 2p - 1 at the centre, and not too large."""
        view = landscape(shaped(*self.study.typical()).term)
        centre, step = value_of(self.loss.centre), fmpq(1, 100)
        for best in view.minimisers(arb((1 + step) / 2))[:1]:
            if centre is not None and best.x.is_finite() and best.x > centre:
                rate = rational(best.x - centre) / step
                if self.loss.output == "q":
                    rate = min(rate, fmpq(2, 5))
                return simplest(rate * 19 / 20, rate * 21 / 20)
        return None

    @cached_property
    def _weight(self) -> Weight:
        loss = self.loss
        if loss.slopes:
            difference = at(loss.given(0) - loss.given(1), P)
            return Weight(written(self._shortest(self.region, difference)), None)
        if size(self._least.term) > _MAX_DIFFERENTIATED:
            raise Rejected("the minimal risk is too long to differentiate")
        return Weight(written(self._curvature(self._least.term)), self._least)

    def _curvature(self, least: Term) -> Term:
        """-H'', branch by branch. At a kink it is that of the branch which H itself takes."""
        kink = next((x for x in reversed(list(subterms(least))) if x.op in KINKS and x.names), None)
        if kink is None:
            return self._shortest(self.region, -differentiate(differentiate(least, "p"), "p"))
        test, *values = branches(kink)
        return choose(test, *(self._curvature(replace(least, {kink: x})) for x in values))

    def weight(self) -> Outcome:
        """-H''."""
        return self.study.guarded(lambda: self._establish(self._weight), "no formula was found")

    def strongly_proper(self) -> Outcome:
        """The infimum of the weight."""
        if self.loss.is_bounded:
            return _EVERY_POSTERIOR

        def work() -> Theorem | None:
            curve = as_loss(substitute(self._weight.formula.term, {"p": X}))
            least = Cases(self.study, partial(self._infimum, loss=curve, p=HALF)).formula()
            return self._establish(StronglyProper(written(least), self._weight))

        return self.study.guarded(work, "the infimum of the weight was not found")


def _bulges(psi: Term, setting: Values) -> bool:
    """Whether a formula in the regret is seen not to be convex."""
    places = (num(fmpq(k, 17)) for k in range(1, 17))
    found = [arb(0), *(value_of(substitute(psi, setting | {"regret": t})) for t in places)]
    return any(
        a is not None and b is not None and c is not None and 2 * b > a + c
        for a, b, c in zip(found, found[1:], found[2:], strict=False)
    )


def _branch(region: Context, term: Term) -> Term:
    """The term as it is written, but with each ``where``, ``min`` and ``max`` decided."""

    def decided(node: Term) -> Term:
        if node.op == "where":
            return decided(node.args[1 if region.truth(node.args[0]) else 2])
        if not node.args:
            return node
        args = tuple(map(decided, node.args))
        if node.op in ("min", "max"):
            is_above = order_of(region, *args) == POS
            return args[0] if is_above == (node.op == "max") else args[1]
        return rebuild(node, args)

    return decided(term)
