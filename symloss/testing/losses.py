"""Assertions about a loss: a formula, a catalog name, a ``Loss``, code or a ``Lifted``.

The ``options`` of each are those of ``analyze``, such as ``output``, ``classes`` and ``labels``.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from symloss.analysis.claims import start_budget
from symloss.analysis.domains import study_of
from symloss.analysis.operands import Operand, resolve
from symloss.analysis.regions import Region, equivalent, read_condition, region_of
from symloss.analysis.regression.driver import study_of as regression_study_of
from symloss.analysis.witness import decide_extremes, decide_optimum
from symloss.formulas.printing import show
from symloss.kernel.certificate import Theorem
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Written
from symloss.kernel.terms import FALSE, TRUE, Term, substitute, subterms
from symloss.losses.loss import Loss
from symloss.losses.names import refuse_ambiguous_sums
from symloss.losses.properties import ALL_PROPERTIES, PROPERTIES, decided_for, properties_of
from symloss.losses.regression import REGRESSION_PROPERTIES
from symloss.losses.text import Formula, Where, as_text, conditions
from symloss.results.verdict import Verdict, assignment
from symloss.search.budget import Unknown
from symloss.search.cells import LossStudy
from symloss.testing.assertions import _failure, _record, _subject, expect

__tracebackhide__ = True

_NOT_APPLICABLE = Verdict(reason="z is a score: ask for sigmoid_is_posterior", applicable=False)


def assert_property(
    loss: Operand, *properties: str, where: Where = (), timeout: float | None = None, **options: Any
) -> None:
    """The loss has each property, for every value of its parameters.

    >>> assert_property("(q-y)**2", "strictly_proper", "convex")
    """
    subject = _resolved(loss, where, options, properties)
    for name, verdict in _verdicts(subject, properties, timeout):
        expect("proved", verdict, f"{_named(subject)} is {name}", subject)


def assert_lacks(
    loss: Operand, *properties: str, where: Where = (), timeout: float | None = None, **options: Any
) -> None:
    """Each property fails at some value of the loss's parameters. It may hold at others.

    >>> assert_lacks("focal", "proper")
    """
    subject = _resolved(loss, where, options, properties)
    for name, verdict in _verdicts(subject, properties, timeout):
        expect("refuted", verdict, f"{_named(subject)} is {name}", subject)


def assert_never(
    loss: Operand, *properties: str, where: Where = (), timeout: float | None = None, **options: Any
) -> None:
    """Each property fails at every value of the loss's parameters.

    >>> assert_never("focal", "proper", where="gamma > 0")
    """
    subject = _resolved(loss, where, options, properties)
    study = _study(subject, properties, timeout)
    for name in properties:
        _expect_region(study, subject, name, FALSE, f"{_named(subject)} is never {name}")


def assert_exactly_when(
    loss: Operand,
    name: str,
    condition: Formula,
    where: Where = (),
    *,
    timeout: float | None = None,
    **options: Any,
) -> None:
    """Within the parameters' range, the property holds where the condition does and nowhere else.

    >>> assert_exactly_when("focal", "proper", "gamma == 0")
    """
    if isinstance(condition, bool):
        raise InputError("the condition is already True or False: give it as text, in quotes")
    subject, text = _resolved(loss, where, options, [name]), as_text(condition)
    wanted = read_condition(subject, text)
    said = f"{_named(subject)} is {name} exactly when {text}"
    _expect_region(_study(subject, [name], timeout), subject, name, wanted, said)


def assert_optimum(
    loss: Operand,
    optimum: Formula | tuple[Formula, Formula],
    where: Where = (),
    *,
    timeout: float | None = None,
    **options: Any,
) -> Theorem:
    """For every posterior p, the loss's only minimiser is this formula in p.

    For a binary loss with ties, give a pair: the least and the greatest minimiser. A branch of a
    ``where`` may be ``oo`` or ``-oo``.

    >>> _ = assert_optimum("hinge", ("where(p <= 1/2, -1, 1)", "where(p < 1/2, -1, 1)"))
    >>> assert_optimum("-3*y*log(q) - (1-y)*log(1-q)", "3*p/(1 + 2*p)").lemmas
    (...)
    """
    subject = _resolved(loss, where, options)
    if subject.regression:
        raise InputError("the optimum of a regression loss is a statistic: use assert_statistic")
    if subject.classes is None:
        formulas = optimum if isinstance(optimum, tuple) else (optimum,)
        theorem = _binary_optimum(subject, list(map(as_text, formulas)), timeout)
    else:
        theorem = _class_optimum(subject, as_text(optimum), timeout)
    _record("proved", theorem, subject)
    return theorem


def _binary_optimum(loss: Loss, texts: list[str], timeout: float | None) -> Theorem:
    if len(texts) > 2 or not texts:
        raise InputError("give one optimum, or a pair: the least and the greatest minimiser")
    typed = [substitute(Written(text).term, loss.reading.fixed) for text in texts]
    if strays := (typed[0].names | typed[-1].names) - {"p", *loss.parameters}:
        raise InputError(f"the optimum may use p and the loss's parameters, but not {min(strays)}")
    said = f"the only minimiser of {_named(loss)} is {loss.output} = {texts[0]}"
    if len(texts) == 2:
        said = f"the minimisers of {_named(loss)} run from {loss.output} = {' to '.join(texts)}"
    if len(typed) == 2 or any(part.op == "oo" for part in subterms(*typed)):
        outcome = decide_extremes(loss, start_budget(timeout), typed[0], typed[-1])
    else:
        outcome = decide_optimum(loss, start_budget(timeout), typed[0])
    if isinstance(outcome, Theorem):
        return outcome
    if isinstance(outcome, Unknown):
        raise _failure(f"unknown: {said}\n  reason: {outcome.reason}")
    point, found = outcome
    place = assignment({name: show(value) for name, value in point.items()})
    claimed = " to ".join(show(substitute(formula, point)) for formula in typed)
    raise _failure(f"refuted: {said}\n  counterexample: {place}\n  it is {found}, not {claimed}")


def _class_optimum(loss: Loss, optimum: str, timeout: float | None) -> Theorem:
    from symloss.analysis.classes.optimum import decide_class_optimum

    refuse_ambiguous_sums(loss, optimum)
    said = f"the only minimiser of {_named(loss)} is {optimum}"
    outcome = decide_class_optimum(loss, start_budget(timeout), optimum)
    if isinstance(outcome, Unknown):
        raise _failure(f"unknown: {said}\n  reason: {outcome.reason}")
    if isinstance(outcome, str):
        raise _failure(f"refuted: {said}\n  counterexample: {outcome}")
    return outcome


def _expect_region(study: LossStudy, loss: Loss, name: str, wanted: Term, said: str) -> None:
    """Record that the property holds exactly under the wanted condition, or fail."""
    if name not in _decided_for(loss):
        raise _failure(f"not applicable: {said}\n  reason: {_NOT_APPLICABLE.reason}")
    region = region_of(study, loss, name)
    if not isinstance(region, Region):
        known = "" if region.theorem is None else "\n  it does fail at some value of the parameters"
        raise _failure(f"unknown: {said}\n  reason: {region.reason}{known}")
    same = equivalent(study, loss, region.condition, wanted)
    if same.theorem is not None and same.verdict == "proved":
        _record("proved", region.theorem, loss, said=said, lemmas=same.lemmas)
        return
    truth = {TRUE: "it always holds", FALSE: "it never holds"}.get(region.condition)
    lines = [f"{same.verdict}: {said}", truth or f"it holds exactly when: {show(region.condition)}"]
    if point := same.failing_values():
        lines.append(f"counterexample: {assignment(point)}")
    if same.reason:
        lines.append(f"reason: {same.reason}")
    raise _failure("\n  ".join(lines))


def _resolved(
    loss: Operand, where: Where, options: Mapping[str, Any], names: Sequence[str] = ()
) -> Loss:
    """To ask for a property that only regression has is to declare the task."""
    if any(name in REGRESSION_PROPERTIES and name not in ALL_PROPERTIES for name in names):
        options = {"regression": True, **options}
    return resolve(loss, conditions(where), gate=True, **options)


def _decided_for(loss: Loss) -> list[str]:
    if loss.regression:
        return list(REGRESSION_PROPERTIES)
    return [*decided_for(loss), *(name for name in ALL_PROPERTIES if name not in PROPERTIES)]


def _named(loss: Loss) -> str:
    return _subject(loss.name or loss.formula, loss.where)


def _study(loss: Loss, names: Sequence[str], timeout: float | None) -> LossStudy:
    """The search for the loss, once the names are seen to be those of its properties."""
    if len(loss.outputs) > 1:
        raise InputError("a property is of one output: for several, use assert_statistic")
    known = _decided_for(loss)
    if loss.is_binary:
        known = list(dict.fromkeys([*properties_of(loss.output), *known]))
    if not names:
        raise InputError(f"name at least one property: {', '.join(known)}")
    kind = "a regression loss" if loss.regression else f"a loss in {loss.output}"
    for name in names:
        if name not in known:
            close = "".join(f"Did you mean {x}? " for x in get_close_matches(str(name), known, 1))
            raise InputError(
                f"{name!r} is no property of {kind}\n"
                f"{close}They are: {', '.join(known)}. Give ranges as where=..."
            )
    if loss.regression:
        return regression_study_of(loss, start_budget(timeout))
    return study_of(loss, start_budget(timeout))


def _verdicts(loss: Loss, names: Sequence[str], timeout: float | None) -> list[tuple[str, Verdict]]:
    study, verdicts = _study(loss, names, timeout), []
    for name in names:
        if name not in _decided_for(loss):
            verdict = _NOT_APPLICABLE
        elif isinstance(outcome := study.verdict(name), Unknown):
            verdict = Verdict(reason=outcome.reason)
        else:
            verdict = Verdict(outcome)
        verdicts.append((name, verdict))
    return verdicts
