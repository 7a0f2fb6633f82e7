"""The shapes in which code may expect a batch."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

TARGET_DTYPES = ("float", "integer", "boolean")


@dataclass(frozen=True)
class Layout:
    """The outputs have ``rank`` axes: the batch first, and the classes on ``class_axis``.

    The targets have ``extra`` more axes than that, or for -1 lack the class axis. With classes,
    ``integer_targets`` are class indices, and the others one-hot rows. Each axis in ``spread``
    holds several examples, as the pixels of an image do, and the others hold one.
    """

    rank: int
    integer_targets: bool
    extra: int = 0
    class_axis: int = 1
    spread: tuple[int, ...] = ()
    masks: bool = False  # the integer targets are booleans
    sizes: tuple[int, ...] = ()  # of the axes in spread, if they are not 2
    cast: str | None = None  # the targets' dtype, if it is not the usual one for their kind

    @property
    def target_dtype(self) -> str:
        """One of TARGET_DTYPES."""
        if self.cast:
            return self.cast
        if self.masks:
            return "boolean"
        return "integer" if self.integer_targets else "float"

    @property
    def _lengths(self) -> dict[int, int]:
        return dict(zip(self.spread, self.sizes or [2] * len(self.spread), strict=True))

    @property
    def width(self) -> int:
        """The number of examples in one item of the batch."""
        return math.prod(self._lengths.values())

    def differs_in_class_axis(self, other: Layout) -> bool:
        alike = (self.rank, self.integer_targets) == (other.rank, other.integer_targets)
        return alike and self.class_axis != other.class_axis

    def arrange(self, rows: NDArray[Any]) -> NDArray[Any]:
        """From one row for each example. Binary examples are rows of one."""
        shape = [-1, *(self._lengths.get(axis, 1) for axis in range(1, self.rank))]
        if rows.shape[1] == 1:
            return rows.reshape(shape)
        del shape[self.class_axis]
        return np.moveaxis(rows.reshape(*shape, rows.shape[1]), -1, self.class_axis).copy()

    def arrange_targets(self, rows: NDArray[Any]) -> NDArray[Any]:
        targets = self.arrange(rows)
        if self.extra < 0:
            return targets.squeeze(self.class_axis)
        return targets[..., None] if self.extra else targets

    def rows(self, arranged: NDArray[Any], count: int) -> NDArray[Any]:
        if arranged.size > count:
            arranged = np.moveaxis(arranged, self.class_axis, -1)
        return arranged.reshape(count, -1)


# The rank, the targets' extra axes, and the axes that hold several examples.
_BINARY_SHAPES = [
    *[(1, 0, ()), (2, 0, ()), (2, -1, ()), (1, 1, ())],  # vectors and columns
    *[(2, 0, (1,)), (3, 0, (2,)), (3, -1, (2,))],  # sequences
    *[(4, 0, (2, 3)), (4, -1, (2, 3)), (3, 0, (1, 2)), (4, 0, (1, 2))],  # images
    *[(4, 0, (1, 2, 3)), (5, 0, (2, 3, 4)), (5, -1, (2, 3, 4))],  # channels, and volumes
]


def other_shapes(own: Layout, binary: bool) -> Iterator[Layout]:
    """Every usual layout but this one, with its dtype where the targets are of the same kind."""
    if binary:
        shapes = [replace(own, rank=r, extra=e, spread=spread) for r, e, spread in _BINARY_SHAPES]
    else:
        shapes = []
        for rank, class_axis in ((2, 1), (3, 1), (3, 2), (4, 1), (4, 3), (5, 1), (5, 4)):
            spread = tuple(axis for axis in range(1, rank) if axis != class_axis)
            for indices, extra in ((True, -1), (False, 0), (True, 0)):
                cast = own.cast if indices == own.integer_targets else None
                shapes.append(Layout(rank, indices, extra, class_axis, spread, cast=cast))
    return (shape for shape in shapes if shape != own)


# The rare layouts of each pair are tried only if the code runs in no usual one.
BINARY = [
    [Layout(rank, integers, extra) for integers in (False, True) for rank, extra in shapes]
    for shapes in (
        [(1, 0), (2, 0), (2, -1), (1, 1), (4, 0)],
        [(4, -1), (3, 0), (5, 0), (5, -1)],
    )
]
BINARY[0] += [Layout(rank, True, masks=True) for rank in (1, 2)]
CLASSES = [
    [Layout(rank, integers, -integers) for rank in (2, 4) for integers in (True, False)]
    + [Layout(2, True)],
    [
        Layout(rank, integers, extra, class_axis)
        for rank, class_axis in ((3, 2), (3, 1), (4, 1), (5, 1), (4, 3), (5, 4))
        for integers, extra in ((True, -1), (False, 0), (True, 0))
    ],
]
# For real labels: with one output, and with a column for each of several.
REALS = [[layout for layout in group if not layout.integer_targets] for group in BINARY]
REALS[0].append(Layout(3, False, -1))  # forecasts: a step, and a quantile for each
COLUMNS = [
    [Layout(rank, False, extra, class_axis) for rank, class_axis in shapes for extra in (-1, 0)]
    for shapes in ([(2, 1), (3, 2)], [(3, 1), (4, 1), (4, 3)])
]
