"""Brings two losses to one task, or says why they have none in common."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from symloss.kernel.errors import InputError
from symloss.kernel.terms import TRUE
from symloss.kernel.text.source import Source
from symloss.losses.catalog import look_up
from symloss.losses.loss import Loss
from symloss.losses.sharing import names_in

_KINDS = {
    "binary": "a binary loss",
    "classes": "a loss of several classes",
    "multilabel": "a multi-label loss",
    "regression": "a regression loss",
    "preference": "a preference loss",
}
_ADVICE = {
    "regression": "If both are for real labels, add --regression.",
    "multilabel": "If an example may have several labels in both, add --multilabel.",
    "classes": "If both are for several classes, add --classes N.",
}


def declared_task(operand: object) -> str | None:
    """The task of a loss that is not code or a formula, if only one can go with it."""
    loss = getattr(operand, "loss", operand)  # a Lifted holds one
    if isinstance(loss, Loss):
        return loss.problem.task if loss.regression or loss.problem.settled_by else None
    if not isinstance(operand, str):
        return None
    entries = [look_up(operand, regression=is_real) for is_real in (False, True)]
    kinds = {entry.regression for entry in entries if entry is not None}
    if len(kinds) != 1:
        return None
    return "regression" if kinds.pop() else "binary"


def implies_regression(first: object, second: object) -> bool:
    """Whether one of two losses is for real labels only, and the other may be."""
    return {declared_task(first), declared_task(second)} - {None} == {"regression"}


def ranges_of(operand: object, variables: set[str]) -> list[str]:
    """The bounds on a regression's label and outputs that come with a loss, as in the catalog."""
    known = look_up(operand, regression=True) if isinstance(operand, str) else operand
    return [text for text in getattr(known, "where", ()) if names_in(text) <= variables]


def lists_for(operand: object, where: Sequence[str]) -> list[str]:
    """The conditions that give a multi-label formula's parameter a value for each label."""
    if not isinstance(operand, str):
        return []
    entry = look_up(operand)
    names = Source(operand if entry is None else entry.formula).names
    return [text for text in where if "[" in text and text.partition("=")[0].strip() in names]


def require_one_task(first: Loss, second: Loss) -> None:
    """A binary loss goes with a preference or a multi-label one, which have two labels too."""
    tasks = [first.problem.task, second.problem.task]
    is_pair_of_labels = first.is_binary and second.is_binary and "binary" in tasks
    if tasks[0] != tasks[1] and not is_pair_of_labels:
        advice = next(text for task, text in _ADVICE.items() if task in tasks)
        raise InputError(
            f"A is {_KINDS[tasks[0]]} and B is {_KINDS[tasks[1]]}, so no labels suit both\n{advice}"
        )
    if first.regression and first.outputs != second.outputs:
        names = (", ".join(loss.outputs or "z") for loss in (first, second))
        raise InputError(
            "A has the outputs {} and B has {}\nWrite both in the same names.".format(*names)
        )
    if any(loss.is_binary and loss.reading.posteriors is not TRUE for loss in (first, second)):
        raise InputError("a comparison is for every posterior, so --where cannot bound p")


def label_by_label(first: Loss, second: Loss) -> Iterator[tuple[int, list[Loss]]]:
    """For each kind of label, the number of the first, and the two losses with its parameters."""
    seen = set()
    names = {*first.per_label, *second.per_label}
    count = len(next(iter({**first.per_label, **second.per_label}.values())))
    for index in range(count):
        pins = [_pins(loss, other, index) for loss, other in ((first, second), (second, first))]
        if (key := repr(pins)) not in seen:
            seen.add(key)
            pairs = zip((first, second), pins, strict=True)
            yield index, [_pinned(loss, names, own) for loss, own in pairs]


def _pins(loss: Loss, other: Loss, index: int) -> list[str]:
    """A parameter that only the other loss gives values has those values in both."""
    shared = {name: x for name, x in other.per_label.items() if name in loss.parameters}
    return [f"{name}={values[index]}" for name, values in {**shared, **loss.per_label}.items()]


def _pinned(loss: Loss, names: set[str], pins: Sequence[str]) -> Loss:
    own = {pin.partition("=")[0] for pin in pins}
    where = [text for text in loss.where if names_in(text).isdisjoint(names & own)]
    return Loss(
        loss.formula,
        [*where, *pins],
        form=loss.form,
        targets=loss.targets,
        soft_targets=loss.soft_targets,
        noise=loss.noise or None,
        origin=loss.origin,
        name=loss.name,
        notes=loss.notes,
    )
