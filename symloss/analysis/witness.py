"""Checks a counterexample, or an optimum, that the user supplies."""

from __future__ import annotations

from collections.abc import Mapping

from symloss.analysis.domains import check_study
from symloss.formulas.printing import show
from symloss.kernel import certificate
from symloss.kernel.binary.findings import Interval, Minimisers
from symloss.kernel.binary.properties import P
from symloss.kernel.binary.shapes import order
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.binary.theory import in_each_branch
from symloss.kernel.certificate import Theorem, goal_of
from symloss.kernel.context import context
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Fails, Optimum, OptimumAt, Written, assignment_of
from symloss.kernel.proofs import Goal
from symloss.kernel.statements import ClaimStatement, throughout
from symloss.kernel.terms import FALSE, Term, all_of, compare, holds, negate, substitute
from symloss.kernel.text.parser import parse_formula
from symloss.losses.loss import Loss
from symloss.losses.names import refuse_ambiguous_names
from symloss.losses.text import Formula, Where, as_text, assumptions, conditions
from symloss.numeric.evaluation import evaluate
from symloss.results.verdict import Verdict, assignment
from symloss.search.binary.minimisers import every_minimiser
from symloss.search.binary.study import BinaryStudy
from symloss.search.budget import Budget, Unknown
from symloss.search.claims import QUICK, attempt, find_point
from symloss.search.signs.prover import SignProver
from symloss.search.study import FIRST_TRY, Outcome

_POSTERIORS = ("1/4", "3/4", "1/2", "1/100", "99/100")
Miss = tuple[dict[str, Term], str]  # a point at which a claim fails, and the true optimum there


def refute_at(claim: Formula, where: Where, at: Mapping[str, Formula]) -> Verdict:
    """Refuted if the point is in range and the claim fails there, and otherwise unknown."""
    ranges = list(assumptions(claim) + conditions(where))
    statement = ClaimStatement({"claim": as_text(claim), "where": ranges})
    refuse_ambiguous_names([as_text(claim)], ranges, settled=at)
    point = {name: as_text(value) for name, value in at.items()}
    names = statement.reading.claim.names | statement.reading.domain.names
    if set(point) != names or any(parse_formula(text).names for text in point.values()):
        raise InputError(f"at= must give a number for each of: {', '.join(sorted(names))}")
    finding = Fails(assignment_of(point)).stored()
    proof = attempt(SignProver(Budget()), goal_of(statement, finding), QUICK)
    if proof is None:
        return Verdict(reason=f"{assignment(point)} is out of range, or the claim holds there")
    theorem = Theorem(statement, finding, proof)
    return Verdict(theorem, certificate=certificate.write(statement, [theorem]))


def decide_optimum(loss: Loss, budget: Budget, optimum: Term) -> Theorem | Unknown | Miss:
    """The theorem that this is the only minimiser, or a point and the true minimiser there."""
    study = BinaryStudy(LossStatement(loss.spec), budget)
    check_study(loss, study)
    known = study.closed_form([optimum])
    if isinstance(known, Unknown):
        outcome = _match_cases(study, every_minimiser(study), optimum, optimum)
        return (
            (_numerical_miss(study, optimum) or known) if isinstance(outcome, Unknown) else outcome
        )
    proved = known.found_as(Optimum).formula
    found = proved.term
    if proved.text == show(optimum):
        return known
    domain = all_of(study.domain, study.loss.allows(P))
    point = find_point(negate(holds(compare(found, "==", optimum))), study.budget, domain)
    if point is not None:
        return dict(point), show(substitute(found, point))
    return Unknown(f"it could not be matched with the proved optimum, {show(found)}")


def decide_extremes(
    loss: Loss, budget: Budget, least: Term, greatest: Term
) -> Theorem | Unknown | Miss:
    """The theorem about every minimiser, if these are the least and the greatest of them.

    A branch of either formula may be infinite.
    """
    study = BinaryStudy(LossStatement(loss.spec), budget)
    check_study(loss, study)
    return _match_cases(study, every_minimiser(study), least, greatest)


def _match_cases(
    study: BinaryStudy, known: Outcome, least: Term, greatest: Term
) -> Theorem | Unknown | Miss:
    if isinstance(known, Unknown):
        return known
    for case in known.found_as(Minimisers).cases:
        same = FALSE
        if (
            case.intervals
            and case.intervals[0].brackets[0] + case.intervals[-1].brackets[1] == "[]"
        ):
            first, last = case.intervals[0].low.term, case.intervals[-1].high.term
            same = all_of(_equals(least, first), _equals(greatest, last))
        domain = all_of(study.domain, study.loss.allows(P), case.when.condition)
        if attempt(study.prover, Goal(context(), throughout(domain, same)), FIRST_TRY):
            continue
        point = find_point(negate(holds(same)), study.budget, domain)
        if point is None:
            return Unknown(f"it could not be matched with the proved optimum, {case}")
        intervals = (_interval_at(interval, point) for interval in case.intervals)
        return dict(point), " and ".join(map(str, intervals)) or "not attained"
    return known


def _equals(claimed: Term, proved: Term) -> Term:
    return in_each_branch(claimed, lambda branch: order(branch, "==", proved))


def _interval_at(interval: Interval, point: Mapping[str, Term]) -> Interval:
    low, high = (Written(show(substitute(x.term, point))) for x in (interval.low, interval.high))
    return Interval(low, high, interval.brackets)


def _numerical_miss(study: BinaryStudy, optimum: Term) -> Miss | None:
    """A posterior at which the certified minimiser lies apart from the formula."""
    if study.parameters:
        return None
    for text in _POSTERIORS:
        if not evaluate(study.loss.allows(parse_formula(text))):
            continue
        known = study.optimum_at(text)
        if isinstance(known, Unknown):
            continue
        found = known.found_as(OptimumAt)
        low, high, point = found.low, found.high, {"p": found.p.term}
        if low.term.op == "oo":
            return point, low.text
        value = substitute(optimum, point)
        inside = all_of(compare(low.term, "<=", value), compare(value, "<=", high.term))
        if find_point(negate(holds(inside)), study.budget) is not None:
            return point, low.text if found.is_exact else f"between {low} and {high}"
    return None
