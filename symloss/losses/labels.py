"""What code was seen to do with labels that its problem leaves out. Observed, never proved."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Treatment = Literal["refused", "ignored", "replaced", "mixed", "other"]
Rival = Literal["regression", "signed labels", "idle label", "multilabel"]

REAL_LABEL = "real_label"  # the parameter that stands for y where it may be any number

_KINDS = {"soft": "the soft label", "padding": "the label", "several": "the multi-label row"}


@dataclass(frozen=True)
class OtherLabel:
    """One target of a ``kind``: "soft", "padding", or "several" classes at once.

    It is "replaced" by an ordinary label, or "mixed": its loss is the labels' losses weighted by
    its entries. It is ``natural`` if the loss seems made for it. ``value`` is the loss at
    ``output``, and ``pull`` holds its gradients, or changes, at outputs that all lifts share.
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


def summary(others: Sequence[OtherLabel], *, binary: bool) -> str | None:
    """One sentence on the labels that a user may well pass."""

    def matters(other: OtherLabel) -> bool:
        if other.kind == "padding":
            # Class indices are padded with -100. Other values count only if the code knows them.
            return other.treatment == "ignored" or (other.label == "-100" and not binary)
        return other.natural if other.kind == "several" else other.treatment != "refused"

    parts = []
    for other in filter(matters, others):
        name = {"soft": "a soft label", "several": "a multi-label row"}.get(other.kind, other.name)
        parts.append(f"{name} {other.fate}")
    return f"Not covered by the verdicts: {'; '.join(parts)}." if parts else None
