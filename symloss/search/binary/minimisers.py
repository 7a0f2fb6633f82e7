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
from symloss.kernel.terms import NIL, ONE, Term, num, substitute
from symloss.search.binary.cases import Answer, Cases
from symloss.search.binary.formulas import posterior_maps
from symloss.search.binary.prover import live_run
from symloss.search.binary.regions import next_cut
from symloss.search.binary.shaping import shaped
from symloss.search.binary.study import BinaryStudy
from symloss.search.binary.valleys import Implicit, is_implicit, lowest
from symloss.search.binary.writing import shortest, written
from symloss.search.study import FULL_TRY, Outcome

_PROBES = {
    "q": [num(k) / 97 for k in (1, 13, 29, 43, 59, 71, 83, 96)],
    "z": [num(k) / 7 for k in (-99, -20, -9, -2, 3, 8, 19, 99)],
}


def every_minimiser(study: BinaryStudy) -> Outcome:
    """The set of minimisers, in cases of the posterior and the parameters."""
    prover, forms = study.prover, Forms(study.statement.reading)
    cells: dict[Answer, Context] = {}

    def answer(region: Context) -> Answer:
        found = lowest(region, prover.now(study.loss.term), prover.now(P))
        attained = [valley for valley in found.valleys if valley.output is not None]
        ends = tuple(end for valley in attained for end in (valley.low, valley.high))
        result = Answer(ends, tuple(valley.brackets for valley in attained))
        cells.setdefault(result, region)
        return result

    def leaf(goal: Goal, found: Answer) -> Proof | None:
        rivals = [end for end in dict.fromkeys(found.formulas) if "p" in end.names]
        return prover.solve_with(goal, rivals)

    def case(when: str, found: Answer) -> Case:
        ends = [written(tidied(end, cells[found])) for end in found.formulas]
        return Case(Written(when), tuple(map(Interval, ends[::2], ends[1::2], found.kind)))

    def tidied(end: Term, cell: Context) -> Term:
        if not end.names:
            return end
        ways = [*forms.rewritings("optimum", [end]), end]
        return min(shortest(cell, min(ways, key=size), forms.region), *ways, key=size)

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
    forms, output = Forms(study.statement.reading), study.loss.output
    links: dict[Answer, Term] = {}

    def answer(region: Context) -> Answer:
        """The link's values at some outputs, by which two cells' links are seen to be one."""
        loss = prover.now(study.loss.term)
        if (cut := next_cut(region, loss, "rank_preserving")) is not None:
            raise SignNeeded(cut[0])
        if (link := _link_onto(region, shaped(region, Shape(loss)))) is None:
            return Answer(())
        found = Answer(tuple(substitute(link, {output: x}) for x in _PROBES[output]), ("map",))
        links[found] = link
        return found

    def text_of(link: Term) -> str:
        return show(min([*forms.rewritings("posterior", [link]), link], key=size))

    def work() -> Theorem | None:
        cases = Cases(study, answer)
        rows = cases.found()
        maps = [(when, text_of(links[found])) for when, found in rows if found in links]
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
