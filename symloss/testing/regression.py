"""The assertion on what a regression loss learns."""

from __future__ import annotations

from typing import Any

from symloss.analysis.claims import start_budget
from symloss.analysis.operands import Operand, resolve
from symloss.analysis.regression.driver import study_of
from symloss.formulas.printing import show
from symloss.kernel.certificate import Theorem
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Written
from symloss.kernel.regression.findings import KINDS, Learns
from symloss.kernel.regression.reading import RegressionLoss
from symloss.kernel.text.parser import parse_formula
from symloss.losses.text import Formula, Where, as_text, conditions
from symloss.search.budget import Unknown
from symloss.testing.assertions import _failure, _record

__tracebackhide__ = True


def assert_statistic(
    loss: Operand,
    kind: str,
    level: Formula | None = None,
    *,
    link: Formula = "z",
    of: Formula = "y",
    weight: Formula = "1",
    where: Where = (),
    timeout: float | None = None,
    **options: Any,
) -> Theorem:
    """For every distribution, the minimisers are the outputs whose ``link`` is this statistic.

    The ``kind`` is "mean" or "median", or "quantile" or "expectile" with a ``level``. It is taken
    ``of`` a formula in y, with each label's chance multiplied by its ``weight``. With several
    outputs, ``link`` names the one that is meant. The ``options`` are those of ``analyze``.

    >>> _ = assert_statistic("abs(z - y)/y", "median", weight="1/y", where="y > 0")
    >>> _ = assert_statistic("exp(z) - y*z", "mean", link="exp(z)", where="y >= 0")
    """
    if kind not in (*KINDS, "median"):
        raise InputError(f"the statistic is one of median, {', '.join(KINDS)}, not {kind!r}")
    if (level is None) != (kind in ("mean", "median")):
        raise InputError("a quantile or an expectile has a level, and a mean or a median has none")
    subject = resolve(loss, conditions(where), gate=True, **options | {"regression": True})
    study = study_of(subject, start_budget(timeout))
    wanted = _finding(study.reading, kind, level, link, of, weight)

    outcome = study.guarded(lambda: study.establish(wanted), "no proof was found")
    if isinstance(outcome, Theorem):
        _record("proved", outcome, subject)
        return outcome
    lines = [f"not proved: {study.statement.describe(wanted)}"]
    if isinstance(found := study.statistic(wanted.output), Unknown):
        lines.append(f"reason: {found.reason}")
    else:
        lines.append(f"it is proved that {found.describe().rpartition(': ')[2]}")
    raise _failure("\n  ".join(lines))


def _finding(
    loss: RegressionLoss,
    kind: str,
    level: Formula | None,
    link: Formula,
    of: Formula,
    weight: Formula,
) -> Learns:
    def read(role: str, formula: Formula, allowed: set[str]) -> Written:
        term = parse_formula(as_text(formula), loss.fixed)
        if strays := term.names - allowed - set(loss.parameters):
            names = ", ".join([*sorted(allowed), "the loss's parameters"])
            raise InputError(f"{role} may use {names}, but not {min(strays)}")
        return Written(show(term))

    outputs = parse_formula(as_text(link)).names & set(loss.outputs)
    if len(outputs) != 1:
        raise InputError(f"link= is a formula in one of the outputs: {', '.join(loss.outputs)}")
    (output,) = outputs
    others = set(loss.outputs) - outputs
    if kind == "median":
        kind, level = "quantile", "1/2"
    return Learns(
        output,
        kind,
        read("the link", link, {output}),
        read("of=", of, {"y", *others}),
        read("the weight", weight, {"y", *others}),
        None if level is None else read("the level", level, others),
    )
