"""Stops an analysis of the labels 1 and 0 when the loss may be meant for others."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice, product

from symloss.analysis.claims import start_budget
from symloss.analysis.domains import study_of
from symloss.kernel.certificate import Theorem
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Holds
from symloss.kernel.terms import Term, num
from symloss.kernel.text.parser import Parser
from symloss.kernel.text.reading import tests_label
from symloss.kernel.text.source import Source
from symloss.losses import evidence
from symloss.losses.labels import REAL_LABEL, RIVALS, Rival, readings_of
from symloss.losses.loss import Loss
from symloss.losses.problem import BINARY, REGRESSION, Ambiguous
from symloss.numeric import bigfloat
from symloss.search.claims import find_point
from symloss.search.study import FIRST_TRY

# Values at which a parameter is unlikely to switch a part of the loss off.
_GENERIC = (0.375, 1.75, 0.125, 2.5, 0.625, 12.5, -0.375, 0.015625)
_BRIEFLY = 300  # steps
_MOST_TRIES = 2000
_STEPS = 4  # of the midpoint rule, for a loss that is given by its gradient
_REGRESSION_NOTE = (
    "It looks like a regression loss, but here y is only 1 or 0. For real labels, add --regression."
)


def generic_point(names: Sequence[str], domain: Term) -> dict[str, float]:
    """Unremarkable values of the parameters: within their range, if a brief search finds such.

    This runs before the timeout starts. How a formula uses its label shows outside the range too.
    """
    for values in islice(product(_GENERIC, repeat=len(names)), _MOST_TRIES):
        # No two are equal, since their difference may matter.
        point = {name: values[k] * (1 + k / 32) for k, name in enumerate(names)}
        if bigfloat.is_true(domain, point):
            return point
    budget, found = start_budget(None), None
    with budget.allowance(_BRIEFLY):
        found = find_point(domain, budget)
    if found is None:
        return {name: _GENERIC[0] * (1 + k / 32) for k, name in enumerate(names)}
    return dict.fromkeys(names, _GENERIC[0]) | {n: bigfloat.value(x, {}) for n, x in found.items()}


def value_of(loss: Loss, parameters: Mapping[str, float]) -> evidence.Value:
    """A typed binary formula as a function of any output and any label."""
    source, fixed = Source(loss.formula), loss.reading.fixed
    terms: dict[float, Term | None] = {}

    def formula(output: float, label: float) -> float:
        if label not in terms:
            terms[label] = None
            with suppress(InputError):  # it is undefined at that label
                known = {**fixed, "y": num(bigfloat.exact(label))}
                terms[label] = Parser(source, known, "y").read_formula()
        term = terms[label]
        return (
            math.nan if term is None else bigfloat.value(term, {**parameters, loss.output: output})
        )

    def integral(output: float, label: float) -> float:
        centre = 0.5 if loss.output == "q" else 0.0
        step = (output - centre) / _STEPS
        return step * sum(formula(centre + (k + 0.5) * step, label) for k in range(_STEPS))

    return integral if loss.form == "gradient" else formula


def typed_value(loss: Loss) -> evidence.Value | None:
    """The loss at generic parameters, if it is a binary formula that other labels can go into."""
    if loss.is_lifted or not loss.is_binary or loss.targets or loss.form not in (None, "gradient"):
        return None
    return value_of(loss, generic_point(loss.parameters, loss.reading.domain))


def rival_of(loss: Loss) -> Rival | None:
    """Another natural reading of the labels, unless the user has ruled it out."""
    if loss.labels is not None or loss.problem.task not in ("binary", "classes"):
        return None
    if loss.is_lifted:
        if loss.evidence.rival == "multilabel" and not _several_labels_matter(loss):
            return None
        return loss.evidence.rival
    value = None if loss.origin is not None else typed_value(loss)
    if value is None:
        return None
    rival = evidence.rival_reading(value, loss.problem.output)
    if rival == "idle label" and tests_label(Source(loss.formula)):
        return None  # each label's loss is spelt out
    return rival


def _several_labels_matter(loss: Loss) -> bool:
    if loss.output == "q" and not loss.independent:
        return False  # outputs on the simplex are for one class
    # Where each output has its own term and its own label, it learns its own probability.
    return not (loss.evidence.has_separate_labels and loss.has_separate_scores)


def question(loss: Loss, rival: Rival) -> Ambiguous:
    """The error that shows the option for each reading."""
    doubt, _ = RIVALS[rival]
    return Ambiguous(f"{loss.name or 'the formula'} {doubt}.", readings_of(rival, loss.problem))


def settled(loss: Loss, *, gate: bool = False) -> Loss:
    """The loss, once it is clear which labels the user means.

    In a typed formula y is 1 or 0, so one that looks like regression only gets a note. For a
    ``gate`` it must also be convex for real labels if it is for those two, since convexity is the
    one property that both readings have.
    """
    batch = loss.problem.large_batch
    if gate and batch is not None and batch.over == "image":
        raise InputError(
            f"{loss.name} takes its means over each image, so a verdict holds within one image "
            "only, and a check cannot vouch for it\n"
            "Take the means over the whole batch, or run analyze without --require."
        )
    rival = rival_of(loss)
    if rival is None:
        return loss
    if rival != "regression" or loss.is_lifted:
        raise question(loss, rival)
    if gate and _convexity(loss) is not False and not any(map(_convexity, for_real_labels(loss))):
        doubt = (
            "the formula may be convex for the labels 1 and 0, and was not proved so for others."
        )
        raise Ambiguous(doubt, [BINARY, REGRESSION])
    return loss.given(notes=[_REGRESSION_NOTE])


def refuse_rival(loss: Loss) -> None:
    """For a result that is of no use unless the labels are classes, such as a posterior map."""
    if rival := rival_of(loss):
        raise question(loss, rival)


def _convexity(loss: Loss) -> bool | None:
    """None if a short search does not settle it. This runs before the timeout starts."""
    budget, outcome = start_budget(None), None
    study = study_of(loss, budget)
    with budget.allowance(FIRST_TRY):
        outcome = study.verdict("convex")
    return isinstance(outcome.found, Holds) if isinstance(outcome, Theorem) else None


def for_real_labels(loss: Loss) -> list[Loss]:
    """The loss with a parameter for its label, on the widest natural range; or an empty list.

    Both classes have that one formula, so a theorem about it holds for each real label.
    """
    if loss.is_lifted:
        text, ranges, form = loss.evidence.any_label, [loss.evidence.label_range], None
    elif (value := typed_value(loss)) is not None:
        text, ranges, form = _with_real_label(loss.formula), evidence.label_ranges(value), loss.form
    else:
        return []
    if text is None:
        return []
    for bounds in ranges:
        with suppress(InputError):  # it is undefined somewhere in that range
            wider = Loss(f"where(y == 1, {text}, {text})", (*loss.where, *bounds), form=form)
            study_of(wider, start_budget(None))
            return [wider]
    return []


def _with_real_label(formula: str) -> str:
    source = Source(formula)
    text = source.text
    for token in reversed(source.tokens):
        if token.text == "y":
            text = text[: token.start] + REAL_LABEL + text[token.end :]
    return text
