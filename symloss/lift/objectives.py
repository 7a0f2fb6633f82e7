"""Reads a custom objective in the calling conventions of XGBoost and LightGBM."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any, Literal

import numpy as np

from symloss.analysis import boosting
from symloss.analysis.objective import Objective, ObjectiveCheck
from symloss.kernel.errors import InputError
from symloss.kernel.terms import Term, substitute, var
from symloss.lift import numeric
from symloss.lift.checks import Check, is_proportional
from symloss.lift.code import Code, Seen, name_of
from symloss.lift.coupling import Batches
from symloss.lift.errors import BatchCoupled, LiftError
from symloss.lift.lifted import provenance
from symloss.lift.lifting import as_callable
from symloss.lift.operands import Operand, is_code, resolve
from symloss.lift.options import Arguments, check_options, own_conditions, sort_arguments
from symloss.lift.reading import Reading, read
from symloss.lift.state import preserved
from symloss.losses.sharing import names_in
from symloss.losses.text import Formula, as_text

_TRIALS = 4


class _Dataset:
    """Answers as a DMatrix or a Dataset with unit weights does."""

    def __init__(self, labels: Any) -> None:
        self.label = labels

    def get_label(self) -> Any:
        return self.label

    def get_weight(self) -> Any:
        return 0 * self.label + 1

    def num_row(self) -> int:
        return len(self.label)

    num_data = num_row


class _Labels(np.ndarray[Any, Any], _Dataset):
    """The labels, for NumPy code that may take either them or a dataset."""

    label = property(lambda self: self.view(np.ndarray))


def _target(dataset: bool, labels: Any) -> Any:
    if isinstance(labels, np.ndarray):
        return labels.view(_Labels)
    return _Dataset(labels) if dataset else labels


@dataclass(frozen=True)
class _Entry:
    """Picks g or h for one score. A flat result has the rows, or for "F" the classes, in turn."""

    part: int
    score: int | None
    order: Literal["C", "F"]
    rows: slice = field(default_factory=lambda: slice(None))

    def __call__(self, result: Any, output: Any) -> Any:
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise TypeError("what it returned is not the pair (gradient, hessian)")
        values = result[self.part]
        if not hasattr(values, "shape") or isinstance(values, np.generic):
            values = np.asarray(values)
        if isinstance(values, np.ndarray) and hasattr(output, "new_tensor"):
            values = output.new_tensor(values)
        if values.ndim == 0:
            values = values + 0 * output
        if self.order == "F" and values.shape != output.shape:
            values = values.reshape(output.shape[::-1]).T
        values = values.reshape(output.shape)[self.rows]
        return values if self.score is None else values[:, self.score]


def _is_row_by_row(reading: Reading, entry: _Entry, parameters: Mapping[str, float]) -> bool:
    """Whether a batch's first row is what the formula says. A sum over the rows can hide that."""
    subject = reading.subject
    first = replace(subject.frontend.code, select=replace(entry, rows=slice(1)), seen=Seen())
    batches = Batches(subject.with_code(first), parameters)
    pairs = []
    for outputs, labels in (batches.draw(subject.batch_size) for _ in range(_TRIALS)):
        point = {**dict(zip(subject.names, outputs[0], strict=True)), **parameters}
        actual, _ = batches.subject.run(outputs, labels, parameters, batches.dtype)
        pairs.append((actual, numeric.value(reading.paths[labels[0]].value, point)))
    return is_proportional(*zip(*pairs, strict=True))


def _read_entries(
    given: Arguments, classes: int | None, order: Literal["C", "F"]
) -> Iterator[tuple[int, Reading]]:
    for part, score in product((0, 1), [None] if classes is None else range(classes)):
        entry = _Entry(part, score, order)
        code = replace(given.code, select=entry, seen=Seen())
        try:
            reading = read(replace(given, code=code), "logit", classes, (1, 0), None)
        except BatchCoupled:
            reading = None  # its measurements are of a loss
        if reading is None or not _is_row_by_row(reading, entry, given.samples[0]):
            raise BatchCoupled(
                f"{name_of(code.function)} couples the rows: one row's {'gh'[part]} depends on "
                "the others, as when a class weight or a mean is taken from the data. No "
                "per-example formula describes it. Pass that number in as an argument."
            )
        yield part, reading


def read_objective(
    function: Callable[..., Any],
    where: Sequence[str],
    arguments: Mapping[str, Any],
    classes: int | None,
) -> Objective:
    """From ``f(raw_scores, dataset)`` or ``f(y_true, raw_scores)``, which returns (g, h)."""
    check_options(classes, (1, 0), None)
    plain = Code(function)
    weights = {name: 1.0 for name in ("weight", "sample_weight") if plain.requires(name)}
    given = sort_arguments(function, {**weights, **arguments}, where)
    wrap = partial(_target, plain.takes_dataset)
    given = replace(given, code=replace(given.code, wrap_target=wrap))
    with preserved(function):
        try:
            entries = list(_read_entries(given, classes, "C"))  # as XGBoost flattens
        except LiftError:
            if classes is None:
                raise
            entries = list(_read_entries(given, classes, "F"))  # as LightGBM does
    scores = ("z",) if classes is None else tuple(f"z{k}" for k in range(classes))
    parts: list[dict[int, list[Term]]] = [{}, {}]
    for part, reading in entries:
        names = dict(zip(reading.subject.names, map(var, scores), strict=True))
        for label, path in reading.paths.items():
            parts[part].setdefault(label, []).append(substitute(path.value, names))
    if len({tuple(row) for row in parts[0].values()}) == 1:
        raise LiftError(
            f"the gradient of {name_of(function)} does not depend on the label. An objective "
            "returns (gradient, hessian), in that order."
        )
    readings = [reading for _, reading in entries]
    first = readings[0]
    check = Check(first.check.points, max(r.check.error for r in readings), first.check.dtype)
    roundings = tuple(dict.fromkeys(note for reading in readings for note in reading.roundings))
    notes = tuple(provenance(first.subject.frontend.title, check, roundings))
    return Objective(scores, parts[0], parts[1], given.domain, first.subject.name, notes)


def check(
    objective: Callable[..., Any] | str | Sequence[Formula],
    where: Sequence[str],
    *,
    loss: Operand | None,
    classes: int | None,
    arguments: Mapping[str, Any] | None,
    timeout: float | None,
    progress: Callable[[str], object],
) -> ObjectiveCheck:
    """Read an objective, given as code or as two formulas, and check it."""
    given = list(where)
    reference = (
        None if loss is None else resolve(loss, (), output="logit" if is_code(loss) else None)
    )
    shared = [t for t in given if reference and names_in(t) <= set(reference.parameters)]
    if is_code(objective):
        function, arguments = as_callable(objective), arguments or {}
        own = own_conditions(function, arguments, given)
        pair = read_objective(
            function, [t for t in given if t in own or t not in shared], arguments, classes
        )
    elif isinstance(objective, Sequence) and not isinstance(objective, str) and len(objective) == 2:
        if classes is not None or arguments:
            raise InputError("--classes and --arg are for an objective that is given as code")
        gradient, hessian = map(as_text, objective)
        names = names_in(gradient) | names_in(hessian)
        pair = Objective.from_formulas(
            gradient, hessian, [t for t in given if names_in(t) <= names or t not in shared]
        )
    else:
        raise InputError("an objective is code, or two formulas: the gradient and the Hessian")
    reference = reference and reference.given(shared)
    return boosting.check_objective(pair, reference, timeout=timeout, progress=progress)
