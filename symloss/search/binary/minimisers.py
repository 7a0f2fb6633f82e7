"""Questions about a binary loss whose optimum is not one formula, or whose clamps act."""

from __future__ import annotations

from symloss.formulas.forms import Forms
from symloss.formulas.printing import show
from symloss.formulas.readability import size
from symloss.kernel.binary.findings import Case, Interval, Minimisers, PartialPosteriorMap
from symloss.kernel.binary.properties import P
from symloss.kernel.binary.shapes import Shape
from symloss.kernel.certificate import Theorem
from symloss.kernel.context import Context
from symloss.kernel.findings import PosteriorMap, Written
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import NIL, ONE, Term
from symloss.search.binary.cases import Answer, Cases
from symloss.search.binary.formulas import posterior_maps
from symloss.search.binary.prover import live_run
from symloss.search.binary.regions import next_cut
from symloss.search.binary.shaping import shaped
from symloss.search.binary.study import BinaryStudy
from symloss.search.binary.valleys import Implicit, is_implicit, lowest
from symloss.search.study import FULL_TRY, Outcome


def every_minimiser(study: BinaryStudy) -> Outcome:
    """The set of minimisers, in cases of the posterior and the parameters."""
    prover, forms = study.prover, Forms(study.statement.reading)

    def answer(region: Context) -> Answer:
        found = lowest(region, prover.now(study.loss.term), prover.now(P))
        attained = [valley for valley in found.valleys if valley.output is not None]
        ends = tuple(end for valley in attained for end in (valley.low, valley.high))
        return Answer(ends, tuple(valley.brackets for valley in attained))

    def leaf(goal: Goal, found: Answer) -> Proof | None:
        rivals = [end for end in dict.fromkeys(found.formulas) if "p" in end.names]
        return prover.solve_with(goal, rivals)

    def written(end: Term) -> Written:
        if not end.names:
            return Written(show(end))
        return Written(show(min([*forms.rewritings("optimum", [end]), end], key=size)))

    def case(when: str, found: Answer) -> Case:
        ends = list(map(written, found.formulas))
        return Case(Written(when), tuple(map(Interval, ends[::2], ends[1::2], found.kind)))

    def work() -> Theorem | None:
        if is_implicit(*study.typical()):
            raise Implicit("the f' condition has no solution in closed form")
        cases = Cases(study, answer, "p", study.loss.allows(P))
        finding = Minimisers(tuple(case(*row) for row in cases.found()))
        return study.establish(finding, 3 * FULL_TRY, cases.tactic(leaf))

    return study.guarded(work, "the minimisers were not found")


def posterior_by_cases(study: BinaryStudy) -> Outcome:
    """A posterior map that differs across the parameters' range, or that only a part of it has."""
    prover, whole_range = study.prover, (Written("0"), Written("1"))

    def answer(region: Context) -> Answer:
        loss = prover.now(study.loss.term)
        if (cut := next_cut(region, loss, "rank_preserving")) is not None:
            raise SignNeeded(cut[0])
        link = _link_onto(region, shaped(region, Shape(loss)))
        return Answer(()) if link is None else Answer((), (show(link),))

    def work() -> Theorem | None:
        cases = Cases(study, answer)
        rows = cases.found()
        maps = [(when, found.kind[0]) for when, found in rows if found.kind]
        if not maps:
            return None
        *others, (_, formula) = maps
        for when, link in reversed(others):
            formula = f"where({when}, {link}, {formula})"
        back = PosteriorMap(Written(formula), whole_range)
        condition = Written(" or ".join(when for when, _ in maps))
        finding = back if len(maps) == len(rows) else PartialPosteriorMap(condition, back)
        return study.establish(finding, FULL_TRY, cases.tactic(lambda goal, _: prover.solve(goal)))

    return study.guarded(work, "no map from the output back to the posterior was found")


def _link_onto(region: Context, loss: Shape) -> Term | None:
    """The link, if it seems to rise from 0 to 1."""
    run = live_run(region, loss)
    if not run or run[0].link_at(1) is not NIL or run[-1].link_at(-1) is not ONE:
        return None
    return next((link for link, _, _ in posterior_maps(region, loss)), None)
