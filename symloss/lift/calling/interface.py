"""Settles how code is called, by running it: the order of its arguments, and which entry of its
result is the loss. Where two ways are natural and differ, the user is asked."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from symloss.lift.calling.code import Code, Entry, Seen
from symloss.lift.calling.options import Arguments
from symloss.lift.calling.reals import RealSubject
from symloss.lift.calling.roles import are_evident, refuse_misleading_names, which_roles
from symloss.lift.calling.subject import Subject
from symloss.lift.errors import LiftError
from symloss.lift.frameworks.frontend import Floats
from symloss.losses.problem import Ambiguous

Bind = Callable[[Code, Mapping[str, float]], Subject]

_TOTALS = ("total", "final", "combined", "overall", "objective")
_ROUNDING = 1e-4


@dataclass(frozen=True)
class _Trials:
    """Runs code on batches whose outputs are right, or wrong, by a chosen margin."""

    subject: Subject
    parameters: Mapping[str, float]

    def outputs(self, favoured: Floats, margin: float) -> Floats:
        """Outputs whose logit for the favoured label is ahead by the margin."""
        subject = self.subject
        if isinstance(subject, RealSubject):
            shares = np.linspace(0.2, 0.3, len(subject.names)) * margin
            row = [x.ordinary(s) for x, s in zip(subject.ranges.values(), shares, strict=True)]
            return np.tile(row, (len(favoured), 1))
        if subject.classes is None:
            scores = np.where(favoured == 1, margin, -margin)[:, None]
            return scores if subject.output == "z" else 1 / (1 + np.exp(-scores))
        scores = margin * np.eye(subject.classes)[favoured.astype(int)]
        if subject.output == "z":
            return np.asarray(scores - margin / 2)
        return np.asarray(np.exp(scores) / np.exp(scores).sum(1, keepdims=True))

    def run(self, outputs: Floats, labels: Floats) -> tuple[float, Floats | None]:
        try:
            return self.subject.run(outputs, labels, self.parameters, self.subject.dtype)
        except LiftError:
            return math.nan, None

    def loss(self, label: int, margin: float) -> float:
        labels = np.full(self.subject.batch_size, label)
        return self.run(self.outputs(labels, margin), labels)[0]

    def curve(self) -> Floats:
        """The loss of the first two labels, from wrong outputs to right ones."""
        margins = (-3, -1.25, 0.5, 1.5, 3)
        return np.array([[self.loss(y, m) for m in margins] for y in self.subject.labels[:2]])

    def rewards_the_truth(self) -> bool:
        curve = self.curve()
        if isinstance(self.subject, RealSubject):  # which output is right depends on the link
            return bool(np.isfinite(curve).all()) and not _agree(*np.diff(curve))
        return bool(np.isfinite(curve).all() and (curve[:, 0] > curve[:, 2:].min(1)).all())

    def is_affine(self) -> bool:
        """Whether the loss is a straight line in the output, as log losses are in the label."""
        labels = np.resize(self.subject.labels, self.subject.batch_size)
        wrong, right = self.outputs(labels, -2.5), self.outputs(labels, 1.5)
        first, middle, last = (
            self.run(outputs, labels)[0] for outputs in (wrong, (wrong + right) / 2, right)
        )
        return abs(first + last - 2 * middle) <= _ROUNDING * abs(first - last)

    def has_no_floor(self) -> bool:
        if self.subject.output != "z":
            return False
        for label in self.subject.labels[:2]:
            near, far, farther = (self.loss(label, margin) for margin in (8, 80, 800))
            if far < near and far - farther > near - far:
                return True
        return False

    def acts_as_a_loss(self) -> bool:
        if isinstance(self.subject, RealSubject):
            return False  # nothing but a name tells a real label from a real output
        return self.rewards_the_truth() and not self.is_affine() and not self.has_no_floor()

    def falls_with_every_score(self) -> bool:
        """Whether raising all the scores together lowers the loss without end."""
        for label in self.subject.labels[:2]:
            labels = np.full(self.subject.batch_size, label)
            outputs = self.outputs(labels, 1.0)
            near, far, farther = (self.run(outputs + shift, labels)[0] for shift in (2, 8, 32))
            if not far - farther > near - far > _ROUNDING * abs(near):
                return False
        return True


def settle_call(given: Arguments, bind: Bind) -> tuple[Arguments, Subject]:
    """The code with its roles, and one way to run it. ``bind`` finds shapes that it accepts."""
    code, parameters = given.code, given.samples[0]
    if code.given_roles is None:
        code = _with_roles(code, bind, parameters)
    try:
        subject = bind(code, parameters)
    except LiftError:
        if code.entry is None and len(code.seen.entries) > 1:
            raise _which_entry(code, code.seen.entries) from None
        raise
    if code.entry is None:
        _refuse_unclear_entry(subject, parameters)
    _refuse_scores_for_logarithms(subject, parameters)
    return replace(given, code=code), subject


def _with_roles(code: Code, bind: Bind, parameters: Mapping[str, float]) -> Code:
    """The code with the roles that its names show, or else the only ones that make it a loss."""
    roles = code.roles
    refuse_misleading_names(code.title, code.call_parameters, roles)
    if are_evident(roles):
        return code
    runnable: dict[int, _Trials] = {}
    orders = [replace(code, given_roles=r, seen=Seen()) for r in (roles, roles.swapped())]
    for index, order in enumerate(orders):
        try:
            runnable[index] = _Trials(bind(order, parameters), parameters)
        except LiftError:
            continue
    natural = [index for index, trials in runnable.items() if trials.acts_as_a_loss()]
    if len(natural) == 1:
        return orders[natural[0]]
    if len(runnable) < 2 or _agree(runnable[0].curve(), runnable[1].curve()):
        return code
    doubt = (
        f"the names {' and '.join(roles)} do not say which argument of {code.title} is the label, "
        "and the two orders give different losses."
    )
    raise which_roles(doubt, roles)


def _agree(first: Floats, second: Floats) -> bool:
    return bool(np.allclose(first, second, rtol=_ROUNDING, atol=1e-9))


def _refuse_unclear_entry(subject: Subject, parameters: Mapping[str, float]) -> None:
    """Stop unless the entry that was taken from a tuple or a mapping is plainly the loss."""
    code = subject.frontend.code
    entries, taken = code.seen.entries, code.seen.taken
    if len(entries) < 2:
        return
    trials = {
        entry: _Trials(subject.with_code(replace(code, entry=entry, seen=Seen())), parameters)
        for entry in entries
    }
    losses = {entry: t.curve().ravel() for entry, t in trials.items() if _could_be_the_loss(t)}
    if taken in losses:
        parts = {entry: t.curve().ravel() for entry, t in trials.items() if entry != taken}
        rivals = [e for e in losses if e != taken and _rivals(e, losses[e], losses[taken], parts)]
    else:
        rivals = list(losses)
    if isinstance(taken, str) and taken != "loss":
        rivals = list(losses)  # the order of a mapping says nothing
    if set(rivals) - {taken}:
        raise _which_entry(code, [entry for entry in entries if entry == taken or entry in rivals])


def _which_entry(code: Code, entries: Sequence[Entry]) -> Ambiguous:
    readings = [(f"If you train on entry {e!r}, add", f"--entry {e}") for e in entries]
    return Ambiguous(f"{code.title} returns several things: which is the loss?", readings)


def _could_be_the_loss(trials: _Trials) -> bool:
    """Whether an entry rewards right outputs smoothly, unlike scores, counts or an error rate."""
    labels = np.resize(trials.subject.labels, trials.subject.batch_size)
    (value, gradient), (nearby, _) = (
        trials.run(trials.outputs(labels, margin), labels) for margin in (-0.75, -0.875)
    )
    is_detached = gradient is not None and not gradient.any()
    return trials.rewards_the_truth() and value != nearby and not is_detached


def _rivals(entry: Entry, values: Floats, taken: Floats, parts: Mapping[Entry, Floats]) -> bool:
    """Whether another entry is neither the taken one over again, nor one of its parts."""
    if _is_mixture(taken, [values]):
        return False
    if any(word in str(entry).lower() for word in _TOTALS):
        return True
    finite = [row for row in parts.values() if np.isfinite(row).all()]
    return not ((values <= taken).all() or _is_mixture(taken, finite))


def _is_mixture(total: Floats, parts: list[Floats]) -> bool:
    """Whether the total is a sum of the parts, with weights that are not negative."""
    columns = np.array(parts).T
    weights = np.linalg.lstsq(columns, total, rcond=None)[0]
    return bool((weights > -_ROUNDING).all()) and _agree(columns @ weights, total)


def _refuse_scores_for_logarithms(subject: Subject, parameters: Mapping[str, float]) -> None:
    """Code for log-probabilities runs on scores too, but has no minimum there."""
    if subject.output != "z" or subject.classes is None:
        return
    as_logarithms = _Trials(replace(subject, output_kind="log-probability"), parameters)
    if _Trials(subject, parameters).falls_with_every_score() and as_logarithms.rewards_the_truth():
        raise Ambiguous(
            f"{subject.name} falls without end as all its scores rise, so it does not take logits.",
            [
                ("If it is given log_softmax(z), use", "--output log-probability"),
                ("If it is given softmax(z), use", "--output probability"),
            ],
        )
