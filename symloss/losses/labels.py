"""What code was seen to do with labels that its problem leaves out. Observed, never proved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from symloss.losses.batches import Original
from symloss.losses.problem import (
    BINARY,
    MARGIN,
    MULTILABEL,
    ONE_CLASS,
    PAIR,
    REGRESSION,
    SIGNED,
    Problem,
)

Treatment = Literal["refused", "ignored", "replaced", "mixed", "faded", "separate", "other"]
Rival = Literal[
    "regression",
    "signed labels",
    "idle label",
    "one-sided",
    "third label",
    "amount",
    "multilabel",
    "teacher",
    "numeric label",
]

REAL_LABEL = "real_label"  # the parameter that stands for y where it may be any number

_OTHER_LABELS = ("If it has other labels, such as 2 and 1, add", "--labels 2 1")
_DISTILLATION = ("If its targets are a teacher's outputs, add", "--per-example NAME")
_SEVERAL_OUTPUTS = ("If the labels are real numbers, replace --classes by", "--outputs A,B")
# For each rival reading: what suggests it, and the choices that the user has.
RIVALS: dict[Rival, tuple[str, list[tuple[str, str]]]] = {
    "regression": (
        "looks like a regression loss: its best output follows the label",
        [BINARY, SIGNED, REGRESSION],
    ),
    "signed labels": (
        "seems to be written for the labels 1 and -1: to it, 0 is neither class",
        [SIGNED, BINARY, PAIR],
    ),
    "idle label": (
        "is constant for one of the labels 1 and 0, or the same for both",
        [("If y is a row of N classes, add", "--classes N"), _OTHER_LABELS, BINARY],
    ),
    "one-sided": (
        "does not treat 1 and 0 as two classes: both push the output the same way",
        [SIGNED, _OTHER_LABELS, BINARY, REGRESSION, PAIR],
    ),
    "third label": (
        "tests for a label other than 1 and 0, and trains on it",
        [SIGNED, BINARY, ("If it has three kinds of label:", "that is not supported")],
    ),
    "amount": (
        "weights a positive example by its label, which may be a time, a count or a grade",
        [BINARY, REGRESSION],
    ),
    "multilabel": (
        "may be a multi-label loss: it is written for rows with several classes",
        [ONE_CLASS, MULTILABEL, _DISTILLATION],
    ),
    "teacher": (
        "seems to take scores or log-probabilities as its targets, and not one-hot rows",
        [ONE_CLASS, _DISTILLATION],
    ),
    "numeric label": (
        "uses its label as a number, and its outputs do not seem to be one for each class",
        [ONE_CLASS, _SEVERAL_OUTPUTS],
    ),
}


def readings_of(rival: Rival, problem: Problem) -> list[tuple[str, str]]:
    """The user's choices, with options that work as they stand for this formula or this code.

    >>> readings_of("teacher", Problem("classes", "logit", output_arg="z", target_arg="soft"))[1][1]
    '--per-example soft'
    """
    _, readings = RIVALS[rival]
    if problem.output_arg is None:
        return [MARGIN if reading == PAIR else reading for reading in readings]
    if rival == "signed labels":  # its second argument is a label, and no score
        readings = [reading for reading in readings if reading != PAIR]
    own = {
        PAIR: (PAIR[0], f"--pair {problem.output_arg} {problem.target_arg}"),
        _DISTILLATION: (_DISTILLATION[0], f"--per-example {problem.target_arg}"),
    }
    if problem.output != "logit":
        own[REGRESSION] = ("If the labels are real numbers, replace --output by", "--regression")
    return [own.get(reading, reading) for reading in readings]


_KINDS = {
    "soft": "the soft label",
    "padding": "the label",
    "background": "the label",
    "several": "the multi-label row",
}


@dataclass(frozen=True)
class OtherLabel:
    """One target of a ``kind``: "soft", "padding", "background", or "several" classes at once.

    It may be "replaced" by an ordinary label, or "mixed": its loss is the labels' losses, weighted
    by its entries. A heat map's is "faded".
    Several classes may each be a "separate" label. It is ``natural`` if the loss
    seems made for it. ``value`` is the loss at ``output``, and ``pull`` holds its gradients, or
    changes, at outputs that all lifts share.
    """

    kind: str
    label: str
    treatment: Treatment
    replaced_by: int | None = None
    natural: bool = False
    output: tuple[float, ...] = ()
    value: float | None = None
    pull: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        return f"{_KINDS[self.kind]} {self.label}"

    @property
    def fate(self) -> str:
        return {
            "refused": "is refused",
            "ignored": "is ignored",
            "replaced": f"is trained on as class {self.replaced_by}",
            "mixed": "mixes the classes' losses",
            "faded": "is a negative that counts for less as it nears 1",
            "separate": "gives each output its own label",
            "other": "is trained on, with a loss of its own",
        }[self.treatment]


@dataclass(frozen=True)
class Evidence:
    """``rival`` is another natural reading of the labels. For regression, ``any_label`` is the
    code's formula in ``REAL_LABEL``, if it could be read, which ``label_range`` bounds."""

    rival: Rival | None = None
    any_label: str | None = None
    label_range: tuple[str, ...] = ()
    other_labels: tuple[OtherLabel, ...] = ()
    original: Original | None = field(default=None, compare=False)  # of code that couples a batch

    @property
    def has_separate_labels(self) -> bool:
        """Whether a row with several classes gives each output its own label."""
        return any(other.treatment == "separate" for other in self.other_labels)


def summary(others: Sequence[OtherLabel], *, binary: bool) -> Iterator[str]:
    """What the results say, and do not say, of the other labels that a user may well pass."""

    def matters(other: OtherLabel) -> bool:
        if other.kind == "background":
            return other.treatment == "ignored"
        if other.kind == "padding":
            # Class indices are padded with -100. Other values count only if the code knows them.
            return (
                other.treatment == "ignored"
                or other.natural
                or (other.label == "-100" and not binary)
            )
        return other.treatment != "refused"

    covered, ignored, uncovered = [], [], []
    for other in filter(matters, others):
        if other.kind == "soft" and other.treatment == "mixed":
            covered.append("a soft label mixes the classes' losses, so p may be its mean")
        elif other.kind in ("padding", "background") and other.treatment == "ignored":
            ignored.append(other.label)
        else:
            general = {"soft": "a soft label", "several": "a multi-label row"}
            uncovered.append(f"{general.get(other.kind, other.name)} {other.fate}")
    if ignored:
        covered.append(f"the label {' or '.join(ignored)} is ignored, so p is among the others")
    if covered:
        yield f"Also covered, as tested: {'; '.join(covered)}."
    if uncovered:
        yield f"Not covered by the verdicts: {'; '.join(uncovered)}."
