"""Tactics for showing that a loss has a property, or lacks it, throughout a context."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, product

from flint import arb, fmpq

from symloss.kernel import algebra
from symloss.kernel.binary.shapes import Shape, at
from symloss.kernel.calculus import derivative
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, Proof, Step
from symloss.kernel.terms import HALF, NEG, NIL, NONZERO, ONE, POS, ZERO, Term, compare, num
from symloss.search.binary.evidence import Evidence, landscape
from symloss.search.binary.exclusion import ONE_TRY, parts
from symloss.search.binary.optimality import OptimalityProver
from symloss.search.binary.shaping import Piece, pieces
from symloss.search.binary.tangencies import touching_outputs
from symloss.search.binary.witnesses import Witnesses
from symloss.search.points.numbers import Point, along, rational, sign_changes, sign_of, simplest
from symloss.search.points.roots import roots
from symloss.search.points.sampling import plausible, samples, seen_signs
from symloss.search.prover import size
from symloss.search.settings import settings_in

MAX_WITNESSES = 5  # that are put to the kernel for one property in one context
LONG_LINK = 60  # the size of a link whose slope is hard to bound


def live_run(region: Context, loss: Shape) -> list[Piece]:
    """The pieces from the first to the last in which the minimiser can move."""
    every = pieces(region, loss)
    live = [piece.index for piece in every if piece.is_live]
    return list(every[live[0] : live[-1] + 1]) if live else []


def _allowed_run(region: Context, loss: Shape) -> list[Piece]:
    """The live pieces, less those at each end that serve only posteriors out of bounds."""
    run = live_run(region, loss)
    if not loss.is_bounded:
        return run
    used = [
        index
        for index, piece in enumerate(run)
        if piece.link is not None
        and any(point.truth(loss.allows(piece.link)) for point in samples(piece.inside, loss.term))
    ]
    return run[used[0] : used[-1] + 1] if used else run


def _just_outside(piece: Piece, link: Term, level: int) -> Iterator[Term]:
    """A simple output past the place where a rising link leaves (0, 1), short of where it turns."""
    if piece.loss.term.names:
        return
    view, name = landscape(piece.loss.term), piece.loss.output
    line = [rational(x) for x, _, _ in view.grids[piece.index]]
    slope = along(derivative(link, name), name)
    edges = sign_changes(along(link - level, name), line)
    for edge in edges if level else reversed(edges):
        is_pole = Point({name: edge}).sign(4 - link**2) != POS
        if sign_of(slope(arb(edge))) == POS and not is_pole:
            reach = (line[-1 if level else 0] - edge) / 2 if name == "q" else fmpq(2 * level - 1)
            for gap in (reach / 2**k for k in range(60)):
                if all(sign_of(slope(arb(edge + gap * k / 8))) == POS for k in range(1, 9)):
                    yield num(simplest(*sorted((edge + gap / 4, edge + gap / 2))))
                    return


class LossProver(OptimalityProver):
    def has(self, goal: Goal) -> Proof | None:
        loss, _ = parts(goal)
        if goal.claim.data == "convex":
            return self.use(goal, "convex")
        if goal.claim.data != "rank_preserving":
            return self.use(goal, "definition")
        if self._is_convex(goal.context, loss):
            with self.budget.allowance(2 * ONE_TRY):
                if proof := self.use(goal, "ranked_by_weight"):
                    return proof
        knots, links = self._links(goal.context, loss)
        return self.use(goal, "ranked", knots, links) if links else None

    def _is_convex(self, region: Context, loss: Shape) -> bool:
        """Whether the risk seems strictly convex, which is then the easier thing to show.

        With several pieces, the optimum may sit at a cut, so short links are easier still.
        """
        every = pieces(region, loss)
        if len(every) > 1 and all(k.link is None or size(k.link) < LONG_LINK for k in every):
            return False
        bends = ({seen_signs(k.inside, k.formula(num(y), 2)) for y in (1, 0)} for k in every)
        return all(POS in found and found <= {POS, ZERO} for found in bends)

    def _links(self, region: Context, loss: Shape) -> tuple[tuple[Term, ...], tuple[Term, ...]]:
        """The link on each live interval, trimmed where it leaves (0, 1) and turns back."""
        run = _allowed_run(region, loss)
        links = tuple(piece.link for piece in run if piece.link is not None)
        if not run or len(links) < len(run):
            return (), ()
        knots = [run[0].low, *(piece.high for piece in run)]
        for place, piece, level in ((0, run[0], 0), (-1, run[-1], 1)):
            link = links[place]
            poles = seen_signs(piece.inside, algebra.split(link)[1]) == NONZERO
            if poles or seen_signs(piece.inside, derivative(link, loss.output)) == NONZERO:
                exact = roots(piece.inside, algebra.minus(link, num(level)), loss.output)
                edges = chain(exact, _just_outside(piece, link, level))
                knots[place] = next(
                    (x for x in edges if seen_signs(piece.inside, piece.x - x) == NONZERO),
                    knots[place],
                )
        return tuple(knots), links

    def unique(self, goal: Goal) -> Proof | None:
        loss, (p,) = parts(goal)
        region, every = goal.context, pieces(goal.context, loss)
        if self.enclosure is not None:
            low, high = self.enclosure
            piece = next(k for k in every if plausible(Goal(region, loss.inside(low, k.index))))
            return self.use(goal, "single_root", (low, high), (piece.formula(p, 1),))
        knots, links = ((), ()) if self._is_convex(region, loss) else self._links(region, loss)
        if links:
            run = _allowed_run(region, loss)
            direction = seen_signs(run[0].inside, derivative(links[0], loss.output))
            gaps = tuple(p - link if direction == NEG else link - p for link in links)
            with self.budget.allowance(3 * ONE_TRY):
                if proof := self.use(goal, "single_root", knots, gaps):
                    return proof
        for piece in every:
            slope = piece.form(piece.formula(p, 1))
            constants = (
                [x for x in roots(piece.inside, slope, loss.output) if "p" not in x.names]
                if slope
                else []
            )
            if self._is_convex(region, loss):
                continue
            for x in constants:
                if proof := self.use(goal, "single_value", x):
                    return proof
        if p.names and self._is_convex(region, loss):
            self._bend_each_label(every)
        slopes = tuple(piece.formula(p, 1) for piece in every)
        return self.use(goal, "single_root", loss.knots, slopes)

    def _bend_each_label(self, every: tuple[Piece, ...]) -> None:
        """Prove that each label's loss curves up. Those signs give the risk's with less work."""
        for piece, label in product(every, (ONE, NIL)):
            bend = piece.formula(label, 2)
            if seen_signs(piece.inside, bend) == POS:
                with self.budget.allowance(ONE_TRY):
                    self.prove(Goal(piece.inside, compare(bend, POS)))

    def lacks(self, goal: Goal) -> Proof | None:
        loss, _ = parts(goal)
        name = goal.claim.data
        local = name not in ("rank_preserving", "calibrated", "hessian_positive")
        if local and (proof := self._fails_locally(goal)):
            return proof
        settings = settings_in(goal.context, loss.term.names, 3)
        evidence = Witnesses(
            goal.context, loss, settings, self.budget, thorough=not loss.term.names
        )
        if name == "calibrated" and (
            proof := self._off_centre(goal) or self._lopsided(goal, evidence)
        ):
            return proof
        if not settings:
            return None
        for witness in islice(evidence.against(name), MAX_WITNESSES):
            with self.budget.allowance(2 * ONE_TRY):
                if name == "hessian_positive" and witness.keys() == {"p", loss.output}:
                    proof = self.use(goal, "irregular", witness["p"])
                else:
                    proof = self.use(
                        goal, "counterexample", tuple(witness), tuple(witness.values())
                    )
                if proof:
                    return proof
        return None

    def _off_centre(self, goal: Goal) -> Proof | None:
        loss, _ = parts(goal)
        every = pieces(goal.context, loss)
        bends = (seen_signs(k.inside, k.formula(num(y), 2)) for k in every for y in (1, 0))
        if any(found & NEG for found in bends):
            return None
        for index in loss.pieces:
            with self.budget.allowance(ONE_TRY):
                if proof := self.use(goal, "off_centre", index):
                    return proof
        return None

    def _lopsided(self, goal: Goal, evidence: Evidence) -> Proof | None:
        centre = evidence.values(evidence.loss.centre)[:1]
        rows = evidence.minimisers(HALF)
        sides = {sign_of(best.x - x) for x in centre for row in rows for best in row}
        if sides in ({POS}, {NEG}):
            with self.budget.allowance(ONE_TRY):
                return self.use(goal, "lopsided", 1 if sides == {POS} else -1)
        return None

    def _fails_locally(self, goal: Goal) -> Proof | None:
        loss, _ = parts(goal)
        labels, mark = (1, 0) if goal.claim.data == "convex" else (1,), len(self._substituted)
        if len(labels) > 1:
            for cut, label in product(loss.cuts, labels):
                if proof := self.use(goal, "kinked", cut, label):
                    return proof
        for index, label in product(loss.pieces, labels):
            bent = num(label) if goal.claim.data == "convex" else None
            search = partial(self._somewhere, loss=loss, index=index, bent=bent, mark=mark)
            with self.budget.allowance(ONE_TRY):
                if proof := self.apply(goal, "fails_somewhere", index, label, then=search):
                    return proof
        return None

    def _somewhere(
        self, goal: Goal, loss: Shape, index: int, bent: Term | None, mark: int
    ) -> Proof | None:
        """Look next to each end of a piece, and at some simple outputs in it.

        If the loss for the label ``bent`` is to be concave somewhere, also look where that begins.
        """
        piece = pieces(goal.context, Shape(self.now(loss.term, mark)))[index]
        waiting = None
        for end, side in ((piece.low, 1), (piece.high, -1), (loss.centre, 1)):
            self.budget.spend(3)
            try:
                return Step(goal, "near", end, side).close([])
            except SignNeeded as error:
                waiting = waiting or error.factor
            except Rejected:
                pass
        finite = "oo" not in (piece.low.op, piece.high.op)
        others = [
            (piece.middle + end) / 2 if finite else piece.middle + s
            for end, s in ((piece.low, -1), (piece.high, 1))
        ]
        bulges = () if bent is None else touching_outputs(piece, piece.formula(bent, 2))
        for value in chain([piece.middle], others, bulges):
            with self.budget.allowance(ONE_TRY // 3):
                if proof := self.apply(goal, "pick", value):
                    return proof
        return (
            None
            if waiting is None
            else self.settle(goal, waiting, lambda g: self._somewhere(g, loss, index, bent, mark))
        )

    def skew(self, goal: Goal) -> Proof | None:
        return self.use(goal, "skew")

    def bulges(self, goal: Goal) -> Proof | None:
        loss, (_, middle, _) = parts(goal)
        if not loss.slopes:
            return self.use(goal, "above_chord")
        label = num(goal.claim.data)
        for cut in loss.cuts:
            if context().truth(compare(loss.knots[cut], "==", middle)):
                below, above = (loss.limit(goal.context, cut, side, label, 1) for side in (-1, 1))
                return self.use(goal, "slope_drops", (below + above) / 2)
        piece = next(k for k in loss.pieces if context().truth(loss.inside(middle, k)))
        return self.use(goal, "slope_drops", at(loss.formula(piece, label, 1), middle))
