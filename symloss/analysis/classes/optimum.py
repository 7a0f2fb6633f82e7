"""Checks an optimum that the user supplies for a loss of N classes."""

from __future__ import annotations

from symloss.analysis.classes.cross_check import entries_of, sample_posteriors
from symloss.analysis.classes.driver import class_study
from symloss.kernel.certificate import Theorem
from symloss.kernel.classes.statement import ClassStatement
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.findings import OptimumAt
from symloss.kernel.terms import all_of, compare, holds, negate
from symloss.losses.loss import Loss
from symloss.numeric.evaluation import decimal, evaluate
from symloss.search.budget import Budget, Unknown
from symloss.search.classes.study import ClassStudy, show_vector, text_of
from symloss.search.points.grid import confirmed


def decide_class_optimum(loss: Loss, budget: Budget, text: str) -> Theorem | Unknown | str:
    """The theorem that this is each entry of the only minimiser, or where and how it is not."""
    study = class_study(loss, budget)
    try:
        study.statement.entry_formula(text, "p")
    except Rejected:
        raise InputError("the optimum may use the vector p, N and the loss's parameters") from None
    known = study.closed_form([text])
    if isinstance(known, Theorem):
        return known
    for setting in study.settings[:3]:
        count = study.specialised(setting).count
        pins = [f"{name}={text_of(x)}" for name, x in setting.items() if name != "N"]
        fixed = ClassStudy(ClassStatement(loss.given(pins, classes=count).spec), study.budget)
        for p in sample_posteriors(count):
            found = fixed.optimum_in(p)
            if isinstance(found, Unknown):
                continue
            lows, highs = (
                [x.term for x in side.entries] for side in found.found_as(OptimumAt).bounds
            )
            claimed = entries_of(study, setting, text, "p", p)
            rows = zip(lows, claimed, highs, strict=True)
            within = all_of(*(all_of(compare(a, "<=", x), compare(x, "<=", b)) for a, x, b in rows))
            if any(x.op == "oo" for x in lows) or confirmed(negate(holds(within)), {}):
                place = ", ".join([*pins, f"p = {show_vector(p)}"])
                return f"{place}\n  it is [{', '.join(decimal(evaluate(x), 6) for x in lows)}]"
    return known
