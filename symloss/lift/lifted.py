"""The result of a lift, and what a report has to say about it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from symloss.lift.checking.hazards import Hazard
from symloss.lift.checking.pointwise import Check, Mismatch
from symloss.lift.errors import LiftError
from symloss.lift.vectors.groups import GROUPS
from symloss.losses.display import Displayed
from symloss.losses.labels import Evidence, summary
from symloss.losses.loss import Loss
from symloss.losses.notes import Caveat
from symloss.losses.problem import Problem

_FAULTS = {"nan": "NaN", "infinite": "infinite", "dead": "dead", "wrong": "wrong"}
_NO_GRADIENT = {"where(y == 1, 0, 0)", "y[0]*(0)", "0"}
_MOST_ROUNDINGS = 8
_PLACES = {"kink": "at", "end": "at", "below": "from about", "above": "from about"}


@dataclass(frozen=True, repr=False)
class Lifted(Displayed):
    """The formula that some code computes, with the evidence for it and what else was found.

    ``value`` is a formula, and ``gradient`` has one for each output, or is None for NumPy code.
    Above 20 classes it has one vector formula. ``where`` lists any constants for each class.
    ``mismatch`` is set when the gradient is not the value's derivative; with classes,
    ``potential`` is then a loss that has that gradient, if one is found. ``hazards`` were seen by
    running the original in ``dtype``. ``evidence`` is what it does with labels outside ``problem``.

    >>> from symloss import from_code
    >>> from_code(lambda q, y: (q - y) ** 2, output="probability").framework
    'NumPy'
    """

    _kind = "lifted"
    name: str
    framework: str
    output: str
    classes: int | None
    where: tuple[str, ...]
    value: str
    gradient: tuple[str, ...] | None
    mismatch: Mismatch | None
    potential: str | None
    check: Check
    roundings: tuple[str, ...]
    dtype: str
    hazards: tuple[Hazard, ...]
    notes: tuple[str, ...]
    problem: Problem
    evidence: Evidence

    @property
    def loss(self) -> Loss:
        """What training minimises: the value, or after a mismatch the loss with that gradient."""
        if self.gradient and set(self.gradient) <= _NO_GRADIENT:
            raise LiftError(
                f"autograd gives {self.name} a gradient of zero everywhere, so a model learns "
                "nothing from it. Look for a step that cuts the graph, such as detach, "
                "torch.tensor(loss), argmax or a threshold."
            )
        if self.mismatch is None or self.gradient is None:
            formula, form = self.value, None
        elif len(self.gradient) == 1:
            formula, form = self.gradient[0], "gradient"
        elif self.potential is not None:
            formula, form = self.potential, None
        else:
            problem = f"no formula was found for a loss that has the gradient of {self.name}."
            raise LiftError("\n".join([problem, *self.sentences()]))
        return Loss(
            formula,
            self.where,
            form=form,
            classes=self.problem.classes,
            multilabel=self.problem.task == "multilabel",
            regression=self.problem.task == "regression",
            outputs=self.problem.outputs,
            labels=self.problem.labels if self.problem.settled_by == "--labels" else None,
            origin=self.problem,
            evidence=self.evidence,
            name=self.name,
            notes=self.sentences(),
        )

    def sentences(self) -> Iterator[str]:
        if self.problem.large_batch is not None:
            yield from map(Caveat, self.problem.large_batch.sentences())
        yield from provenance(self.framework, self.check, self.roundings)
        if self.mismatch is not None:
            yield from _mismatch(self.mismatch, self.value)
        yield from self.notes
        yield from summary(self.evidence.other_labels, binary=self.classes is None)
        if self.hazards:
            yield f"Running the original in {self.dtype} showed (observed, not proved):"
            yield from (f"  {_hazard(hazard, self.classes)}" for hazard in self.hazards)
        elif self.problem.large_batch is None:  # code that couples a batch is not probed
            yield f"Running the original in {self.dtype} showed no fault at tails or kinks."

    def to_dict(self) -> dict[str, Any]:
        """The JSON output of ``symloss lift``. NaN and infinities are written as text."""

        def record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            return {
                key: str(x) if isinstance(x, float) and not math.isfinite(x) else x
                for key, x in pairs
            }

        fields = asdict(self, dict_factory=record)
        evidence = fields.pop("evidence")
        shown = ("kind", "label", "treatment", "replaced_by")
        others = [{key: other[key] for key in shown} for other in evidence["other_labels"]]
        return fields | {
            "problem": self.problem.to_dict(),
            "other_reading": self.evidence.rival,
            "other_labels": others,
        }


def provenance(framework: str, check: Check, roundings: tuple[str, ...]) -> Iterator[str]:
    digits = int(-math.log10(max(check.error, 1e-15)))
    batches = f"and in batches of up to {check.largest_batch}; " if check.largest_batch > 1 else ""
    yield Caveat(
        f"Lifted from {framework} code, and tested against it at {check.points} points "
        f"({batches}{digits} digits). The lift is tested, not proved: "
        "verdicts are about the formula."
    )
    if roundings:
        shown = list(roundings[:_MOST_ROUNDINGS])
        if len(roundings) > len(shown):
            shown.append(f"and {len(roundings) - len(shown)} more")
        yield f"Constants: {'; '.join(shown)}."


def _mismatch(mismatch: Mismatch, value: str) -> Iterator[str]:
    place = f"{mismatch.name} = {mismatch.output}, y = {mismatch.label:g}"
    if math.isinf(mismatch.derivative):
        example = f"the value jumps at {place}, and autograd does not see jumps"
    else:
        example = (
            f"at {place}, autograd gives {mismatch.gradient:.4g} "
            f"and the derivative is {mismatch.derivative:.4g}"
        )
    yield f"The gradient is NOT the derivative of the value: {example}."
    if mismatch.agrees_between is not None:
        low, high = mismatch.agrees_between
        yield f"  The two agree for {low} < {mismatch.name} < {high}."
    yield "  Training follows the gradient, so the loss that has it is the one to analyse."
    if len(value) <= 400:
        yield f"  The value is {value}."


def _hazard(hazard: Hazard, classes: int | None) -> str:
    digits = 9 if hazard.name.startswith("q") and 0.99 <= hazard.output <= 1 else 4
    place = (
        f"y = {hazard.label:g}, {_PLACES[hazard.place]} {hazard.name} = {hazard.output:.{digits}g}"
    )
    place += {"below": " down", "above": " up"}.get(hazard.place, "")
    if classes is not None:
        shared = "equal" if classes <= GROUPS else "sharing the rest"
        place += " with the other outputs " + ("0" if hazard.name.startswith("z") else shared)
    if hazard.kind == "error":
        return f"{place}: the code raises an exception"
    numbers = f"{hazard.actual:.4g}, " if math.isfinite(hazard.actual) else ""
    exact = f" ({numbers}where the formula gives {hazard.expected:.4g})"
    return f"{place}: the {hazard.quantity} is {_FAULTS[hazard.kind]}{exact}"
