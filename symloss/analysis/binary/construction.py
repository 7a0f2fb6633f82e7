"""Builds the proper loss that has a given weight function, or a given h'."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from symloss.algebra.worker import Job, WorkerFailed
from symloss.analysis.binary.symbolic import PATIENCE
from symloss.analysis.claims import start_budget
from symloss.analysis.examples import check_range
from symloss.analysis.theory.driver import Theory
from symloss.formulas.derivatives import has_kinks
from symloss.formulas.printing import show
from symloss.formulas.simplify import neat, setting
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.errors import InputError
from symloss.kernel.terms import TRUE, substitute, var
from symloss.kernel.text.parser import parse_formula
from symloss.kernel.text.reading import PartialLosses
from symloss.losses.loss import Loss
from symloss.losses.problem import Problem
from symloss.losses.text import Formula, Where, as_text, assumptions, conditions
from symloss.results.verdict import Verdict
from symloss.search.budget import Budget
from symloss.search.claims import lack_of_example

_INTEGRATE = "symloss.algebra.antiderivatives:antiderivatives"


@dataclass(frozen=True)
class Construction:
    """``verdict`` is proved if ``loss`` is in closed form and has the slopes that were asked for.

    Otherwise it is unknown, and ``loss`` is given by those slopes. ``analyze`` takes either.

    >>> built = construct("1/(u*(1 - u))")
    >>> built.verdict, built.loss.formula
    (<proved>, 'where(y == 1, -log(q), -log(1 - q))')
    """

    loss: Loss
    verdict: Verdict

    @property
    def problem(self) -> Problem:
        """The task, the labels and the kind of output that the loss is built for."""
        return self.loss.problem

    def __repr__(self) -> str:
        rows = {"loss": self.loss.formula, "form": self.loss.form, "verdict": self.verdict}
        lines = (f"{name:9}{value}" for name, value in rows.items() if value is not None)
        return "\n".join([self.problem.sentence, *lines])


def construct(
    formula: Formula,
    where: Where = (),
    *,
    form: str = "weight",
    example: Mapping[str, Formula] | None = None,
    timeout: float | None = None,
) -> Construction:
    """The loss whose slope is w(q)*(q - y), from the ``"weight"`` w or the ``"h-prime"`` u*w(u).

    The formula is in u or in q. The loss is strictly proper if the weight is positive.
    ``example`` is a point of the parameters' range, for when the search finds none.

    >>> construct("1/(u*(1 - u))").loss.formula
    'where(y == 1, -log(q), -log(1 - q))'
    """
    if form not in ("weight", "h-prime"):
        raise InputError(f"form must be 'weight' or 'h-prime', not {form!r}")
    text = as_text(formula)
    term = parse_formula(text)
    if "q" in term.names and "u" not in term.names:
        text = show(substitute(term, {"q": var("u")}))
    ranges = assumptions(formula, besides="qu") + conditions(where)
    h_prime = f"u*({text})" if form == "weight" else text
    return integrated(Loss(h_prime, ranges, form="h-prime", example=example), timeout)


def range_of(losses: PartialLosses) -> list[str]:
    """The free parameters' range, as hypotheses."""
    return [] if losses.domain is TRUE else [show(losses.domain)]


def time_left(budget: Budget) -> float | None:
    """What remains, as a timeout, which has to be positive."""
    remaining = budget.remaining()
    return None if remaining is None else max(remaining, 0.001)


def integrated(loss: Loss, timeout: float | None) -> Construction:
    """A closed form for a loss in q that is given by its slopes."""
    budget, losses, found = start_budget(timeout), loss.reading, []
    statement = LossStatement(loss.spec)
    check_range(statement, loss.example, budget)
    if (lack := lack_of_example(statement, budget)) is not None:
        return Construction(loss, Verdict(reason=lack.reason))
    if has_kinks(losses.one, losses.zero):
        return Construction(loss, Verdict(reason="a slope with kinks is not integrated"))
    region = setting(losses.domain)
    for label, slope in ((1, losses.one), (0, losses.zero)):
        try:
            with Job(_INTEGRATE, neat(slope, region, cancel=True), label) as job:
                terms = job.result(min(PATIENCE, time_left(budget) or PATIENCE))
        except WorkerFailed as error:
            return Construction(loss, Verdict(reason=str(error)))
        if not terms:
            return Construction(loss, Verdict(reason="no elementary integral was found"))
        found.append(show(neat(terms[0], region, cancel=True)))
    theory = Theory(f"one(q) = {found[0]}", f"zero(q) = {found[1]}", given=range_of(losses))
    claim = f"one'(q) == {show(losses.one)} and zero'(q) == {show(losses.zero)}"
    example = statement.example_values
    verdict = theory.prove(claim, "0 < q < 1", example=example, timeout=time_left(budget))
    if verdict.theorem is None:
        reason = "SymPy's integral was not confirmed; a narrower range of the parameters may help"
        return Construction(loss, Verdict(reason=reason))
    return Construction(rewritten(loss, *found), verdict)


def rewritten(loss: Loss, one: str, zero: str) -> Loss:
    """A loss with these partial losses, and with the range and the example of another."""
    new = Loss.from_partials(one, zero, range_of(loss.reading), name=loss.name)
    return new.given(example={k: x for k, x in loss.example.items() if k in new.parameters})
