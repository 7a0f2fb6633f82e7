"""Tests a lift at real sizes, in every shape and with every kind of target that the code accepts.

Array code runs on many inputs that it was not written for. Those are told from a real difference
by what the code does with them, in ``_is_accident``.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from symloss.lift.calling.feeds import PerExample
from symloss.lift.calling.layouts import Layout, other_shapes
from symloss.lift.calling.reals import RealSubject
from symloss.lift.calling.subject import CodeFailed, Subject
from symloss.lift.checking.batches import Table
from symloss.lift.checking.coupling import Batches, ignores_labels, rewards_the_label
from symloss.lift.errors import LiftError, couples_real_labels

# Sizes are prime, so that chunks leave a tail, and no axis can be mistaken for another.
_BATCHES = (67, 521, 4099)
_LARGEST = 131_101
_MOST_NUMBERS = 2**20  # in the outputs of one batch
_ITEMS = 7
# By the number of axes that hold pixels. A wrong shape can broadcast to the square of its size,
# so only a layout that agrees on a few pixels is tried on more.
_FEW_PIXELS = {0: (), 1: (13,), 2: (5, 11), 3: (5, 3, 11)}
_PIXELS = {1: (601,), 2: (23, 29), 3: (5, 11, 13)}
_MANY_PIXELS = {1: (16_384,), 2: (128, 512)}
_SECONDS = (
    1.0  # for one run. Code that loops in Python, or forms all pairs, stops at a smaller size.
)


@dataclass(frozen=True)
class Survey:
    """The most examples that were tested at once, and what a report should add.

    ``one_shape`` says that the code is another loss in a shape that it might well be given.
    """

    largest: int
    notes: tuple[str, ...]
    one_shape: bool = False


def survey(subject: Subject, table: Table, every_shape: bool, every_target: bool) -> Survey:
    """Raises ``LiftError`` if the code is another loss on some input that it accepts."""
    largest, seconds = _growing_batches(subject, table)
    if not every_shape:
        return Survey(largest, ())
    quick = largest >= _BATCHES[-1] and seconds < _SECONDS / 20
    notes: list[str] = []
    if every_target:
        notes += _other_dtypes(subject, table, _BATCHES[0])
    results = dict(_other_shapes(subject, table, every_target, quick))
    agreeing = [layout for layout, agrees in results.items() if agrees]
    warnings = []
    for layout in results:
        if layout in agreeing:
            continue
        view, count = replace(subject, layout=layout), _count(subject, layout)
        if _is_accident(subject, view, count, table, agreeing):
            if not _is_usual(subject, layout, agreeing):
                continue
            fault = "does not match each output with its own label"
        elif _mixes_up_axes(subject, view, table):
            fault = "takes two different axes for the classes"
        elif _distils_rows(subject) and layout.spread and table.is_separable(view, count):
            fault = "is another loss, as when one term is a sum over the pixels and one a mean"
        else:
            raise _difference(subject, view, count, table)
        outputs, targets = view.shapes_of(count)
        warnings.append(
            f"This is NOT for outputs of shape {outputs} and targets of shape {targets}. "
            f"There it also runs, but {fault}."
        )
    if quick and not subject.frontend.compiles:
        _larger_images(subject, table, agreeing)
    if largest > _BATCHES[-1]:
        _largest_images(subject, table, agreeing)
    return Survey(largest, (*notes[:1], *warnings[:2]), one_shape=bool(warnings))


def _distils_rows(subject: Subject) -> bool:
    """Whether the code takes plain rows and a teacher. Its usual "batchmean" is for those alone."""
    feeds = subject.frontend.code.feeds
    return subject.layout.rank == 2 and any(isinstance(x, PerExample) and x.entries for x in feeds)


def _is_usual(subject: Subject, layout: Layout, agreeing: list[Layout]) -> bool:
    """Whether the code's owner could be using this layout, in which it runs wrongly."""
    if layout.integer_targets != subject.layout.integer_targets:
        return False
    if subject.classes is None:
        return layout.rank == 1 and layout.extra == 0  # two plain vectors
    return bool(layout.spread) and not any(other.spread for other in agreeing)


def _agrees(table: Table, view: Subject, count: int, rare: bool = True) -> bool | None:
    """None if the code does not accept the batch."""
    try:
        return table.agrees(view, count, rare)
    except CodeFailed:
        return None


def _growing_batches(subject: Subject, table: Table) -> tuple[int, float]:
    """The largest batch that was tested, and the seconds for a run of some thousands at most."""
    largest, seconds = subject.batch_size, 0.0
    huge = min(_LARGEST, _MOST_NUMBERS // len(subject.names))
    for count in [*_BATCHES, huge] if huge > _BATCHES[-1] else _BATCHES:
        is_huge = count > _BATCHES[-1]
        expected = seconds * count / largest
        if expected > (_SECONDS / 4 if is_huge else _SECONDS):
            break
        if count == _BATCHES[1] and subject.frontend.compiles:
            continue  # this step only finds code that is too slow for the next
        # Rare labels take several more runs. Slow code has had them at the size before.
        rare = not is_huge and (largest < _BATCHES[1] or expected < _SECONDS / 100)
        start = time.thread_time()
        agrees = _agrees(table, subject, count, rare)
        if agrees is None:  # it may need an even size, or a whole number of chunks
            count = 1 << (count.bit_length() - 1)
            agrees = _agrees(table, subject, count, rare)
        if agrees is None:
            continue
        if not agrees:
            raise _difference(subject, subject, count, table)
        largest = count
        if not is_huge:
            seconds = table.fastest
        compiling = subject.frontend.compiles and count <= _BATCHES[0]
        if compiling and time.thread_time() - start > _SECONDS:
            break  # a compiler is unrolling a loop over the examples
    return largest, seconds


def _other_dtypes(subject: Subject, table: Table, count: int) -> Iterator[str]:
    for layout in subject.target_dtypes(subject.layout)[1:]:
        view = replace(subject, layout=layout)
        if _agrees(table, view, count) is not False or _only_rounds(subject, view, table, count):
            continue
        if not ignores_labels(view, table.parameters, count, table.dtype):
            raise _two_readings(subject, view)
        yield (
            f"This is for {subject.layout.target_dtype} targets. With {layout.target_dtype} ones "
            "it also runs, but does not match each output with its label."
        )


def _only_rounds(subject: Subject, view: Subject, table: Table, count: int) -> bool:
    """NumPy computes a function of booleans, such as log1p(y), in float16."""
    if view.layout.target_dtype != "boolean":
        return False
    totals = (each.try_batch(table.parameters, count, table.dtype) for each in (subject, view))
    return math.isclose(*totals, rel_tol=2 * float(np.finfo(np.float16).eps))


def _count(subject: Subject, layout: Layout) -> int:
    if not layout.spread:
        return _BATCHES[0]
    return (_ITEMS + (subject.columns == _ITEMS)) * layout.width


def _sized(subject: Subject, layout: Layout, sizes: tuple[int, ...]) -> Layout:
    return replace(layout, sizes=tuple(n + 1 if n == subject.columns else n for n in sizes))


def _other_shapes(
    subject: Subject, table: Table, every_target: bool, quick: bool
) -> Iterator[tuple[Layout, bool]]:
    """Each layout in which the code runs, and whether it agrees with the formula there."""
    own = subject.layout
    for shape in other_shapes(own, subject.classes is None):
        if not every_target and shape.target_dtype != own.target_dtype:
            continue
        axes = len(shape.spread)
        sizes = [_FEW_PIXELS[axes]]
        if quick and axes in (1, 2):
            sizes.append((16, 32)[-axes:])  # for code that pools, or cuts patches
        dtypes = subject.target_dtypes(shape) if every_target else [shape]
        for layout in (_sized(subject, typed, size) for size in sizes for typed in dtypes):
            agrees = _agrees(table, replace(subject, layout=layout), _count(subject, layout))
            if agrees is not None:
                yield layout, agrees
                break


def _larger_images(subject: Subject, table: Table, agreeing: list[Layout]) -> None:
    """Some thousands of examples in each layout that agreed when smaller."""
    for layout in agreeing:
        count = _BATCHES[-1]
        if layout.spread:
            layout = _sized(subject, layout, _PIXELS[len(layout.spread)])
            count = _count(subject, layout)
        view = replace(subject, layout=layout)
        if _agrees(table, view, count) is False:
            raise _difference(subject, view, count, table)


def _largest_images(subject: Subject, table: Table, agreeing: list[Layout]) -> None:
    """One long sequence and one large image, each in the first layout that agreed when smaller."""
    for axes, sizes in _MANY_PIXELS.items():
        layout = next((layout for layout in agreeing if len(layout.spread) == axes), None)
        if layout is None:
            continue
        *others, last = sizes
        while last > 16 and 2 * np.prod([*others, last]) * len(subject.names) > _MOST_NUMBERS:
            last //= 2
        view = replace(subject, layout=_sized(subject, layout, (*others, last)))
        count = (3 if subject.classes == 2 else 2) * view.layout.width
        rare = subject.frontend.compiles  # which has not been tried on thousands of pixels yet
        if _agrees(table, view, count, rare) is False:
            raise _difference(subject, view, count, table)


def _is_accident(
    subject: Subject, view: Subject, count: int, table: Table, agreeing: list[Layout]
) -> bool:
    """Whether the code merely happens to run in a layout in which it is not the formula."""
    layout, parameters = view.layout, table.parameters
    with suppress(CodeFailed):
        if ignores_labels(view, parameters, count, table.dtype):
            return True  # as when (B, 1) against (B,) pairs every output with every label
        if subject.classes is not None:
            # It may take another axis for the classes, or class indices for one-hot rows.
            other_kind = layout.integer_targets != subject.layout.integer_targets
            if not rewards_the_label(view, parameters) and (
                other_kind or rewards_the_label(subject, parameters)
            ):
                return True
            # `view(-1, N)` runs wherever the classes are, and is right where they are last.
            if any(layout.differs_in_class_axis(other) for other in agreeing):
                return True
        if not layout.spread:
            return not table.is_separable(view, count)  # a vector was broadcast against a column
        if view.returns_all_pairs(count):
            return True
        if _takes_one_place(subject, view, count, table):
            return True
        if layout.rank == 2 and table.meets_every_label(view, count):
            return True
        # With all of the pixels in one image, nothing can be broadcast across the batch.
        *others, last = layout.sizes
        one_image = replace(layout, sizes=(*others, last * count // layout.width))
        return table.agrees(replace(view, layout=one_image), count)
    return False


def _takes_one_place(subject: Subject, view: Subject, count: int, table: Table) -> bool:
    """Whether the code scores one place on an axis where it expects no more, as ``z[:, 0]``."""
    layout = view.layout
    if subject.layout.rank == 1:
        return False
    places = np.indices((count // layout.width, *layout.sizes))[1:]
    for axis, size, place in zip(layout.spread, layout.sizes, places, strict=True):
        inner = (place > 1) & (place < size - 1)  # it may stack two columns, and pick either
        if axis in (1, layout.rank - 1) and inner.any() and table.never_meet(view, inner.ravel()):
            return True
    return False


def _mixes_up_axes(subject: Subject, view: Subject, table: Table) -> bool:
    """Whether code for (B, N) calls the axis of the classes both 1 and -1.

    On an image, the axis that it wrongly takes for the classes then matters even at length 1,
    and the pixels along any other axis stay apart.
    """
    layout = view.layout
    if subject.classes is None or subject.layout.rank != 2 or not layout.spread:
        return False
    if _agrees(table, replace(view, layout=replace(layout, spread=(), sizes=())), _BATCHES[0]):
        return False
    strip = replace(layout, rank=4, class_axis=1 if layout.class_axis == 1 else 3, spread=(2,))
    try:
        return table.is_separable(replace(view, layout=_sized(subject, strip, (5,))), 55)
    except CodeFailed:
        return False


def _two_readings(subject: Subject, view: Subject) -> LiftError:
    first, second = subject.layout.target_dtype, view.layout.target_dtype
    return LiftError(
        f"{subject.name} runs with {first} targets and with {second} ones, and is a different loss "
        "for each. Look for ~, for an array that takes the targets' dtype, as ones_like(y) does, "
        "or for a test of their dtype or shape. Say which it is trained with: "
        f"--target-dtype {first} or --target-dtype {second}."
    )


def _difference(subject: Subject, view: Subject, count: int, table: Table) -> LiftError:
    """Why the code is not the formula on batches of this layout and size."""
    outputs, targets = view.shapes_of(count)
    inputs = f"outputs of shape {outputs} and targets of shape {targets}"
    advice = ""
    if view.layout.rank != subject.layout.rank:
        shape = subject.shapes[0].strip("(,)").replace(" ", "")
        advice = (
            f" If it is only ever given outputs of shape {subject.shapes[0]}, add --shape {shape}."
        )
    if not table.is_separable(view, count):
        if isinstance(subject, RealSubject):
            return couples_real_labels(subject.name, f"outputs or labels, on {inputs}")
        small = replace(view, layout=replace(view.layout, sizes=()))
        return Batches(small, table.parameters).diagnosis_at_scale(inputs, advice)
    if view.layout.target_dtype != subject.layout.target_dtype:
        return _two_readings(subject, view)
    return LiftError(
        f"{subject.name} treats an example differently among {inputs} than on its own: the loss "
        "depends on the shape or size of the batch, or on the place in it. No per-example formula "
        "describes it. Look for weights by position, a cap, chunks that leave a tail, or terms "
        f"that are averaged in different ways.{advice}"
    )
