"""Reads multi-label code as the binary loss of one label, once it is seen to be a sum of those.

The code is first read with one output and one target in all its columns. If the columns then
prove to differ, as with a weight for each, a whole row is traced and taken apart.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from symloss.formulas.printing import show
from symloss.kernel.errors import InputError
from symloss.kernel.terms import NIL, TRUE, Term, num, substitute, var
from symloss.lift.batches.reading import lift_coupled
from symloss.lift.calling.code import Seen
from symloss.lift.calling.feeds import EveryLabel
from symloss.lift.calling.further import with_further_inputs
from symloss.lift.calling.interface import settle_call
from symloss.lift.calling.options import Arguments, Request
from symloss.lift.calling.subject import Path, Subject
from symloss.lift.calling.teacher import is_taught, with_teacher_as_label
from symloss.lift.checking.batches import is_multiple
from symloss.lift.checking.coupling import Batches
from symloss.lift.checking.sampling import Line
from symloss.lift.errors import BatchCoupled, LiftError
from symloss.lift.examining import examined
from symloss.lift.lifted import Lifted
from symloss.lift.reading import Reading, read
from symloss.lift.tracing import building as al
from symloss.lift.tracing.columns import Template, Unlike, separated
from symloss.lift.tracing.tidying import without_clamps, without_repeats
from symloss.lift.tracing.writing import by_label
from symloss.losses.labels import Evidence
from symloss.losses.notes import Caveat
from symloss.losses.problem import USUAL_LABELS, Problem
from symloss.numeric import bigfloat

MAX_LABELS = 1000
_LOGITS = (-2.75, -0.6875, 0.40625, 1.8125, -6.5, 5.25)


def lift_multilabel(function: Callable[..., Any], request: Request) -> Lifted:
    count = request.classes
    if type(count) is not int or not 2 <= count <= MAX_LABELS:
        raise InputError(f"give multi-label code its number of labels: --classes 2 to {MAX_LABELS}")
    binary = replace(request, classes=None, multilabel=False)
    given = binary.arguments_of(function).fed(EveryLabel(count))
    if is_taught(given, binary):
        binary = replace(binary, target_dtype="float")
        given = with_teacher_as_label(given, binary)
    given, subject = settle_call(with_further_inputs(given, binary, binary.bind), binary.bind)
    parameters = given.samples[0]
    _refuse_interaction(subject, count, parameters)
    problem = Problem(
        "multilabel",
        request.output,
        request.labels or USUAL_LABELS,
        count,
        output_arg=given.code.roles.output,
        target_arg=given.code.roles.target,
        entry=given.code.seen.taken,
        settled_by="--multilabel",
    )
    try:
        reading = read(
            given, request.output, None, request.targets, request.dtype, binary.target_dtype
        )
    except BatchCoupled as refusal:
        return lift_coupled(given, binary, problem, refusal)
    reading = _for_one_label(reading, count)
    lifted = examined(given, reading, problem, Evidence(), binary)
    if _agrees(reading, count, reading.paths, parameters, {}):
        return lifted
    return _with_own_numbers(lifted, given, reading, count, request.ignore_clamps)


def _in_rows(subject: Subject, count: int) -> Subject:
    """The code on whole rows, in which each entry is a binary example."""
    code = subject.frontend.code
    feeds = tuple(feed for feed in code.feeds if not isinstance(feed, EveryLabel))
    layout = replace(subject.layout, spread=(1,), sizes=(count,))
    return replace(subject.with_code(replace(code, feeds=feeds, seen=Seen())), layout=layout)


def _refuse_interaction(subject: Subject, count: int, parameters: Mapping[str, float]) -> None:
    if Batches(subject, parameters).causes():
        return  # it couples whole examples, which the reading explains
    if causes := Batches(_in_rows(subject, count), parameters).causes():
        raise LiftError(
            f"{subject.name} is not a sum of one term for each label: what one output contributes "
            f"depends on the other {' and '.join(causes)} of its row.\n"
            "What it learns then depends on how the labels go together, and not only on each "
            "one's probability. If an example has just one class, leave out --multilabel."
        )


def _for_one_label(reading: Reading, count: int) -> Reading:
    """The reading of one label's loss, whether the code adds the labels up or averages them."""
    if not _is_total(list(reading.paths.values()), count):
        return reading
    subject = replace(reading.subject, total=reading.subject.total * count)
    paths = {label: _share(path, count) for label, path in reading.paths.items()}
    return replace(reading, subject=subject, paths=paths)


def _share(path: Path, count: int) -> Path:
    return path.mapped(lambda term: al.div(term, count))


def _is_total(paths: Sequence[Path], count: int) -> bool:
    """Whether the losses are plainer when divided by the count. No result depends on the choice."""

    def length(each: Iterable[Path]) -> int:
        return sum(len(show(path.value)) for path in each)

    return length(_share(path, count) for path in paths) < length(paths)


def _agrees(
    reading: Reading,
    count: int,
    paths: Mapping[int, Path],
    parameters: Mapping[str, float],
    own: Mapping[str, list[float]],
) -> bool:
    """Whether, in rows of any labels, each column counts as the formula with its own numbers."""
    rows = _in_rows(reading.subject, count)
    line = Line(rows.names, 0, {})
    outputs = np.array([float(line.at(t)[rows.output]) for t in _LOGITS], np.float32).astype(float)
    terms = [
        term for label in (0, 1) for term in (paths[label].value, *(paths[label].gradient or ()))
    ]
    settings = [tuple(values[k] for values in own.values()) for k in range(count)]
    tables = {
        setting: [
            bigfloat.values(
                terms, {**parameters, **dict(zip(own, setting, strict=True)), rows.output: x}
            )
            for x in outputs
        ]
        for setting in set(settings)
    }
    # By the column, the output, the label, and the value or the slope.
    table = np.array([tables[setting] for setting in settings]).reshape(count, len(outputs), 2, -1)
    generator, actual, expected = np.random.default_rng(5), [], []
    columns = np.tile(np.arange(count), 13 if count != 13 else 14)
    for share in (0.5, 0.5, 0.1, 0.9, 0.5, 0.02):
        labels = (generator.random(len(columns)) < share).astype(int)
        first, second = generator.integers(len(outputs), size=(2, len(columns)))
        total, gradient = rows.run(outputs[first, None], labels, parameters, reading.check.dtype)
        if gradient is not None:
            actual.append(gradient[:, 0])
            expected.append(table[columns, first, labels, 1])
        else:
            moved, _ = rows.run(outputs[second, None], labels, parameters, reading.check.dtype)
            actual.append(np.array([moved - total]))
            change = table[columns, second, labels, 0] - table[columns, first, labels, 0]
            expected.append(np.array([change.sum()]))
    return is_multiple(np.array(actual), np.array(expected))


def _with_own_numbers(
    lifted: Lifted, given: Arguments, reading: Reading, count: int, ignore_clamps: bool
) -> Lifted:
    """The lift with a parameter for each number that differs from label to label."""
    subject, parameters = reading.subject, given.samples[0]
    template = Template(taken=parameters)
    try:
        traced = {label: _columns(subject, count, parameters, label) for label in subject.labels}
        rows = {label: columns for label, (columns, _) in traced.items()}
        if _is_total([column for columns in rows.values() for column in columns], count):
            rows = {k: [_share(x, count) for x in columns] for k, columns in rows.items()}
        paths = {label: _generalised(columns, template) for label, columns in rows.items()}
        own = {name: list(map(float, values)) for name, values in template.values.items()}
        if not _agrees(reading, count, paths, parameters, own):
            raise Unlike
    except Unlike:
        raise LiftError(
            f"the labels of {subject.name} have different losses, and no one formula was found "
            "that they all fit. Give every label the same settings, and analyse each kind in turn."
        ) from None
    notes = []
    if any(has_constant for _, has_constant in traced.values()):
        notes.append(Caveat("Each label's loss is known only up to a constant."))
    if ignore_clamps:
        along = [Line(subject.names, 0, parameters)]
        paths = {k: p.mapped(lambda term: without_clamps(term, along)) for k, p in paths.items()}
    lists = [
        f"{name}=[{', '.join(show(num(x)) for x in xs)}]" for name, xs in template.values.items()
    ]
    slopes = {label: path.gradient[0] for label, path in paths.items() if path.gradient}
    return replace(
        lifted,
        where=(*lifted.where, *lists),
        value=by_label(subject, {label: path.value for label, path in paths.items()}),
        gradient=(by_label(subject, slopes),) if slopes else None,
        notes=(*lifted.notes, *notes),
    )


def _columns(
    subject: Subject, count: int, parameters: Mapping[str, float], label: int
) -> tuple[list[Path], bool]:
    """Each column's loss at the label, and whether they had to share out a constant."""
    layout = replace(subject.layout, cast=subject.layout.target_dtype)
    rows = replace(_in_rows(subject, count), classes=count, layout=layout)
    point = {**dict.fromkeys(rows.names, 0.375), **parameters}
    targets: Any = np.full(count, subject.targets[0 if label == 1 else 1])
    whole = rows.trace(point, targets)
    if whole.condition is not TRUE:
        raise Unlike
    values = separated(whole.value, set(rows.names))
    constant = values.get(None, NIL)

    def own(term: Term, name: str) -> Term:
        return al.mul(count, substitute(term, {name: var(subject.output)}))

    columns = []
    for k, name in enumerate(rows.names):
        value = al.add(own(values.get(name, NIL), name), constant)
        gradient = whole.gradient and (own(whole.gradient[k], name),)
        columns.append(Path(TRUE, value, gradient, ()))
    return columns, constant is not NIL


def _generalised(columns: list[Path], template: Template) -> Path:
    value = template.of([column.value for column in columns])
    slopes = [column.gradient[0] for column in columns if column.gradient]
    path = Path(TRUE, value, (template.of(slopes),) if slopes else None, ())
    return path.mapped(without_repeats)
