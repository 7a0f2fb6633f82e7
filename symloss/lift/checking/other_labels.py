"""Runs code on labels outside its problem: soft ones, padding, and several classes at once."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from symloss.lift.calling.subject import Subject
from symloss.lift.errors import LiftError
from symloss.lift.frameworks.frontend import Floats
from symloss.losses.labels import OtherLabel, Treatment

_PADDING = (-100, -1, 255)  # the usual values of an ignore_index
_NEARBY = 2**-7
_SOFT = 0.75  # the share of the likelier class
_OTHER_SHARES = (1 / 128, 0.3125, 127 / 128)
_SCORES = (0.5, -1.0, 2.0, -0.25, 1.25, -1.75, 0.75)


def _variant(
    subject: Subject, parameters: Mapping[str, float], *, integers: bool
) -> Subject | None:
    """The code with the other kind of target, if it takes that kind and computes the same."""
    layout = subject.layout
    if layout.integer_targets == integers and not (layout.masks or layout.cast):
        return subject
    extra = layout.extra if subject.classes is None else -integers
    other = replace(
        subject,
        layout=replace(layout, integer_targets=integers, extra=extra, masks=False, cast=None),
    )
    try:
        totals = [s.try_batch(parameters, s.batch_size, s.dtype) for s in (subject, other)]
    except LiftError:
        return None
    return other if math.isclose(*totals, rel_tol=1e-4) else None


def with_float_targets(subject: Subject, parameters: Mapping[str, float]) -> Subject | None:
    return _variant(subject, parameters, integers=False)


class Experiment:
    """Changes the label of the first example of an otherwise ordinary batch."""

    def __init__(self, subject: Subject, parameters: Mapping[str, float]) -> None:
        self.subject, self.parameters = subject, parameters
        self.dtype = subject.finest_dtype(parameters)
        self.by_index = subject.classes is not None and subject.layout.integer_targets

    def row(self, label: int) -> Floats:
        """The target of an ordinary label."""
        subject = self.subject
        if subject.classes is None:
            return np.array([subject.targets[0] if label == 1 else subject.targets[1]], float)
        return np.array([label], float) if self.by_index else np.eye(subject.classes)[label]

    def output(self, scores: Sequence[float]) -> Floats:
        """The output that has these logits."""
        logits = np.resize(scores, len(self.subject.names))
        if self.subject.output == "z":
            return logits
        weights = np.exp(logits)
        return np.asarray(
            weights / (1 + weights if self.subject.classes is None else weights.sum())
        )

    def _run(self, output: Floats, row: Floats) -> tuple[float, Floats | None]:
        subject = self.subject
        rows = np.array([self.row(y) for y in np.resize(subject.labels, subject.batch_size)])
        outputs = subject.random_outputs(np.random.default_rng(0), subject.batch_size)
        outputs[0], rows[0] = output, row
        return subject.run(outputs, rows, self.parameters, self.dtype)

    def pull(self, row: Floats) -> Floats | None:
        """How the target pulls on its output, at a few outputs. None if the code refuses it."""
        try:
            runs = [self._run(self.output(_SCORES[k:] + _SCORES[:k]), row) for k in range(4)]
        except LiftError:
            return None
        totals = np.array([total for total, _ in runs])
        if not np.isfinite(totals).all():
            return None
        gradients = [gradient[0] for _, gradient in runs if gradient is not None]
        pull = np.concatenate(gradients) if gradients else totals[1:] - totals[0]
        return pull if np.isfinite(pull).all() else None

    def alone(self, output: Floats, row: Floats) -> float:
        """The loss of one example."""
        subject = self.subject
        outputs, rows = (np.array([x] * subject.copies) for x in (output, row))
        try:
            return subject.run(outputs, rows, self.parameters, self.dtype)[0] / subject.total
        except LiftError:
            return math.nan

    def learns(self, row: Floats, shares: Floats) -> bool:
        """Whether the best output for a soft target is the one that reports its shares."""
        odds = shares / (1 - shares) if self.subject.classes is None else shares
        step = 0.25 * np.eye(len(odds))[0]
        there, up, down = (
            self.alone(self.output(list(np.log(odds) + k * step)), row) for k in (0, 1, -1)
        )
        return there < min(up, down)

    def _sure_of(self, row: Floats) -> Floats:
        """Outputs that are far on for each class of the row, and far off for the others."""
        scores = 24 * row - 12
        return scores if self.subject.output == "z" else 1 / (1 + np.exp(-scores))

    def is_multilabel(self, row: Floats) -> bool:
        """Whether the loss is as low for several right classes as for one, and only for those."""
        one = self.row(0)
        floor, wrong = (self.alone(self._sure_of(on), one) for on in (one, self.row(1)))
        slack = 1e-3 * abs(wrong - floor)
        right, too_few = (self.alone(self._sure_of(on), row) for on in (row, one))
        too_many = self.alone(self._sure_of(row), one)
        return abs(right - floor) < slack and min(too_few, too_many) > floor + slack

    def pulls_as(self, row: Floats, parts: Sequence[tuple[float, Floats]]) -> bool:
        """Whether a target pulls as this weighted sum of other targets does."""
        whole, total = self.pull(row), np.zeros(1)
        for weight, part in parts:
            if (pull := self.pull(part)) is None:
                return False
            total = total + weight * pull
        return whole is not None and bool(np.abs(whole - total).max() <= 1e-3 * np.abs(whole).max())

    def singles_out(self, label: float) -> bool:
        """Whether the code tests for this very label: its neighbours are treated otherwise."""
        below, own, above = (self.pull(np.array([label + k * _NEARBY])) for k in (-1, 0, 1))
        if below is None or own is None or above is None:
            return False
        step, jump = np.abs(above - below).max(), np.abs(above + below - 2 * own).max()
        return bool(jump > 10 * step + 1e-3 * np.abs([below, own]).max())

    def fades_out(self) -> bool:
        """Whether a label just short of the positive one has hardly any pull, as in a heat map."""
        positive, negative = self.row(1), self.row(0)
        near, whole = self.pull(positive + 1e-3 * (negative - positive)), self.pull(negative)
        if near is None or whole is None:
            return False
        return bool(np.abs(near).max() < 1e-2 * np.abs(whole).max() and np.dot(near, whole) >= 0)

    def takes_scores(self) -> bool:
        """Whether a target row is read through softmax: a shift is lost on it, but no scaling."""
        output, row = self.output(_SCORES), self.row(1)
        plain, shifted, scaled = (self.alone(output, x) for x in (row, row + 3, 3 * row))
        return math.isclose(plain, shifted, rel_tol=1e-5) and abs(scaled - plain) > 1e-3 * abs(
            plain
        )

    def takes_logarithms(self) -> bool:
        """Whether a row with 0 for one class, and far less for the others, is a surer label for
        that class than its one-hot row is. Log-probabilities and a teacher's scores are."""
        first, second = self.row(0), self.row(1)
        rows = (first, second, 40 * (first - 1), 40 * (second - 1), 80 * (first - 1))
        pulls = [pull for row in rows if (pull := self.pull(row)) is not None]
        if len(pulls) < len(rows):
            return False
        hot, other_hot, sure, other_sure, surer = pulls
        slack = 1e-3 * np.abs(hot - other_hot).max()
        if np.abs(sure - surer).max() > slack or np.abs(sure - hot).max() < 10 * slack:
            return False
        return bool(np.dot(sure - other_sure, hot - other_hot) > 100 * slack**2)

    def takes_a_number(self) -> bool:
        """Whether the label is a quantity: it goes on past the last class, and some label does
        not favour its own output."""
        count = len(self.subject.names)
        if self.observe("padding", np.array([count], float)).treatment != "other":
            return False
        outputs = [self.output(list(3 * row - 1)) for row in np.eye(count)]
        for label in self.subject.labels:
            losses = [self.alone(output, self.row(label)) for output in outputs]
            if losses[label] > min(losses):
                return True
        return False

    def observe(self, kind: str, row: Floats, shares: Floats | None = None) -> OtherLabel:
        """What the code does with a target. ``shares`` are what each label has in it."""
        subject, pull = self.subject, self.pull(row)
        shown = row
        if subject.groups is not None and len(row) == 1:
            shown = subject.groups.class_of(row)
        text = ", ".join(f"{x:.6g}" if len(row) == 1 else f"{x:.4g}" for x in shown)
        text += ", ..." if subject.groups is not None and len(row) > 1 else ""
        label = text if len(row) == 1 else f"[{text}]"
        if pull is None:
            return OtherLabel(kind, label, "refused")
        ordinary = [self.pull(self.row(y)) for y in subject.labels]
        pulls = np.array([np.zeros_like(pull) if p is None else p for p in ordinary])

        def equals(other: Floats) -> bool:
            return bool(np.abs(pull - other).max() <= 1e-4 * np.abs(pulls).max())

        same = [y for y, other in zip(subject.labels, pulls, strict=True) if equals(other)]
        treatment: Treatment = "other"
        if not pull.any():
            treatment = "ignored"
        elif same:
            treatment = "replaced"
        elif shares is not None and equals(shares @ pulls):
            treatment = "mixed"
        output = self.output(_SCORES)
        return OtherLabel(
            kind,
            label,
            treatment,
            replaced_by=same[0] if treatment == "replaced" else None,
            output=tuple(map(float, output)),
            value=self.alone(output, row),
            pull=tuple(map(float, pull)),
        )


def observe(subject: Subject, parameters: Mapping[str, float]) -> Iterator[OtherLabel]:
    """What the code does with each kind of label that it accepts and its problem leaves out."""
    floats = with_float_targets(subject, parameters)
    if floats is not None:
        yield from _soft_and_several(Experiment(floats, parameters))
    if subject.classes is None:
        yield from _third_labels(subject, floats, parameters)
    elif (numbered := _variant(subject, parameters, integers=True)) is not None:
        experiment = Experiment(numbered, parameters)
        for padding in _PADDING:
            if not 0 <= padding < sum(subject.counts):
                seen = experiment.observe("padding", np.array([padding], float))
            yield _among_all_classes(seen, padding, numbered, parameters)
        # One past the last class often stands for the background.
        yield experiment.observe("background", np.array([subject.classes], float))


def _among_all_classes(
    seen: OtherLabel, padding: int, subject: Subject, parameters: Mapping[str, float]
) -> OtherLabel:
    """A clamp turns padding into the first or the last class, which groups do not single out."""
    if subject.groups is None or seen.treatment != "other":
        return seen
    size = subject.groups.size
    whole = subject.with_code(replace(subject.frontend.code, groups=None))
    experiment = Experiment(replace(whole, classes=size), parameters)
    for label in (0, size - 1):
        if experiment.pulls_as(np.array([padding], float), [(1, experiment.row(label))]):
            return replace(seen, treatment="replaced", replaced_by=label)
    return seen


def _third_labels(
    subject: Subject, floats: Subject | None, parameters: Mapping[str, float]
) -> Iterator[OtherLabel]:
    """Binary labels for "ignore", "uncertain" and "missing"."""
    if subject.layout.masks:
        return
    experiment = Experiment(subject, parameters)
    for label in (*_PADDING, 2):
        if label in subject.targets:
            continue
        seen = experiment.observe("padding", np.array([label], float))
        if floats is not None and seen.treatment != "refused":
            seen = replace(seen, natural=Experiment(floats, parameters).singles_out(label))
        yield seen
    if floats is not None:
        yield Experiment(floats, parameters).observe("padding", np.array([math.nan]))


def _soft_and_several(experiment: Experiment) -> Iterator[OtherLabel]:
    subject = experiment.subject
    ordinary = np.array([experiment.row(label) for label in subject.labels])

    def softened(first: float) -> Floats:
        others = len(ordinary) - 1
        return np.array([first, *[(1 - first) / others] * others])

    shares = softened(_SOFT)
    row = shares @ ordinary
    soft = experiment.observe("soft", row, shares)
    if soft.treatment == "mixed":  # which a report relies on, so it has to hold throughout
        for more in map(softened, _OTHER_SHARES):
            if not experiment.pulls_as(more @ ordinary, list(zip(more, ordinary, strict=True))):
                soft = replace(soft, treatment="other")
    if subject.classes is None and soft.treatment == "other" and experiment.fades_out():
        soft = replace(soft, treatment="faded")
    learned = shares[:1] if subject.classes is None else np.maximum(row, 1e-9 / sum(subject.counts))
    yield replace(soft, natural=experiment.learns(row, learned))
    if subject.classes is not None:
        first, second = experiment.row(0), experiment.row(1)
        row = first + second
        several = experiment.observe("several", row, row[: len(subject.labels)])
        if experiment.is_multilabel(row):
            several = replace(several, natural=True)
            if experiment.pulls_as(row, [(1, first), (1, second), (-1, 0 * row)]):
                several = replace(several, treatment="separate")
        elif experiment.pulls_as(row, [(0.5, first), (0.5, second)]):
            several = replace(several, natural=True)  # it divides by the number of classes
        yield several
