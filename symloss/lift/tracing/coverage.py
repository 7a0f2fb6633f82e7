"""Asks the prover whether the branches that were followed cover the whole range."""

from __future__ import annotations

from symloss.formulas.printing import show
from symloss.kernel.context import context
from symloss.kernel.proofs import Goal
from symloss.kernel.statements import throughout
from symloss.kernel.terms import FALSE, NIL, ONE, Term, add, all_of, between, substitute, var
from symloss.lift.calling.subject import Subject
from symloss.lift.errors import LiftError
from symloss.lift.tracing import building as al
from symloss.numeric import bigfloat
from symloss.search.budget import Budget
from symloss.search.claims import attempt, find_point, is_empty
from symloss.search.signs.prover import SignProver


def uncovered_point(subject: Subject, missing: Term, domain: Term) -> dict[str, float] | None:
    """A point at which ``missing`` holds, or None once it is proved that there is none."""
    if missing is FALSE:
        return None
    outputs = {name: var(name) for name in subject.names}
    if subject.output == "q":
        if subject.classes is not None:
            outputs[subject.names[-1]] = 1 - add(*map(var, subject.names[:-1]))
        domain = all_of(domain, *(between(NIL, share, ONE) for share in outputs.values()))
    condition, budget = substitute(missing, outputs), Budget()
    if is_empty(all_of(domain, condition), budget):
        return None
    if (point := find_point(condition, budget, domain)) is not None:
        values = {name: bigfloat.value(term, {}) for name, term in point.items()}
        known = {name: term for name, term in outputs.items() if term.names <= values.keys()}
        return values | {name: bigfloat.value(term, values) for name, term in known.items()}
    goal = Goal(context(), throughout(domain, al.negate(condition)))
    if attempt(SignProver(budget), goal) is None:
        raise LiftError(
            f"a branch of {subject.name} was not covered: no input was found with "
            f"{show(missing)[:200]}, and none was ruled out. Use where in place of the branch."
        )
    return None
