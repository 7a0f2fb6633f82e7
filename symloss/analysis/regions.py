"""Checks a user's condition for where in its parameters' range a loss has a property."""

from __future__ import annotations

import re
from typing import NamedTuple

from symloss.analysis.binary.construction import time_left
from symloss.analysis.claims import prove
from symloss.analysis.conditions import bearing_on
from symloss.formulas.printing import show
from symloss.kernel.certificate import Theorem
from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Holds, HoldsIff
from symloss.kernel.terms import FALSE, TRUE, Term, all_of, any_of, negate
from symloss.kernel.text.parser import parse_condition, parse_formula
from symloss.losses.loss import Loss
from symloss.numeric.evaluation import evaluate, mp
from symloss.results.verdict import Verdict
from symloss.search.budget import Unknown
from symloss.search.cells import LossStudy

_MOST_GAPS = 20  # between whole numbers of classes, that are left out one at a time


class Region(NamedTuple):
    """The theorem shows that a property holds exactly when the condition does."""

    condition: Term
    theorem: Theorem


def read_condition(loss: Loss, text: str) -> Term:
    """A condition on the loss's numbers. As in ``where``, ``w=1`` means ``w == 1``."""
    fixed = {name: x for name, x in loss.meaning.fixed.items() if x.op != "list"}
    if isinstance(loss.classes, int):
        fixed["N"] = parse_formula(str(loss.classes))
    condition = parse_condition(re.sub(r"^(\s*\w+\s*)=(?!=)", r"\1==", text), fixed)
    if stray := condition.names - set(loss.parameters):
        names = ", ".join(loss.parameters)
        raise InputError(
            f"the condition names {min(stray)}, which is not one of the loss's free numbers\n"
            + (f"They are: {names}." if names else "It has none.")
        )
    return condition


def region_of(study: LossStudy, loss: Loss, name: str) -> Region | Verdict:
    """Where the property holds, or else a verdict that does not say so: refuted, or unknown."""
    verdict = study.verdict(name)
    if isinstance(verdict, Unknown):
        return Verdict(reason=verdict.reason)
    if isinstance(verdict.found, Holds):
        return Region(TRUE, verdict)
    has_vectors = isinstance(loss.meaning, ClassLosses) and bool(loss.meaning.loss.free)
    if not loss.parameters and not has_vectors:  # it is one loss, and not a family
        return Region(FALSE, verdict)
    region = study.region(name)
    if isinstance(region, Unknown):
        return Verdict(verdict, reason=region.reason)
    return Region(region.found_as(HoldsIff).region.condition, region)


def equivalent(study: LossStudy, loss: Loss, first: Term, second: Term) -> Verdict:
    """Whether two conditions agree throughout the range of the loss's parameters."""
    agree = any_of(all_of(first, second), all_of(negate(first), negate(second)))
    # A claim's range may bound only names that are linked to its own.
    domain = all_of(*bearing_on(agree.names, loss.meaning.domain))
    claim = show(agree)
    ranges = [] if domain is TRUE else [show(domain)]
    known = study.statement.example_values or {}
    example = {name: value for name, value in known.items() if name in domain.names}
    for _ in range(_MOST_GAPS):
        verdict = prove(claim, ranges, example=example, timeout=time_left(study.budget))
        point = verdict.to_dict()["counterexample"] or {}
        if loss.classes != "any" or "N" not in point or mp.isint(evaluate(point["N"])):
            return verdict
        # A claim's N is any real number, and a number of classes is whole.
        below = int(mp.floor(evaluate(point["N"])))
        ranges.append(f"N <= {below} or N >= {below + 1}")
    return Verdict(reason="the two conditions were seen to differ only where N is not whole")
