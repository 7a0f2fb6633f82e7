"""The shapes in which code may expect a batch."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Layout:
    """The outputs have ``rank`` axes: the batch first, and the classes on ``class_axis``.

    The targets have ``extra`` more axes than that, or for -1 lack the class axis. Each axis in
    ``spread`` holds two examples, as the pixels of an image do, and the others hold one.
    """

    rank: int
    integer_targets: bool
    extra: int = 0
    class_axis: int = 1
    spread: tuple[int, ...] = ()
    masks: bool = False  # the integer targets are booleans

    @property
    def width(self) -> int:
        """The number of examples in one item of the batch."""
        return 1 << len(self.spread)

    def arrange(self, rows: NDArray[Any]) -> NDArray[Any]:
        """From one row for each example. Binary examples are rows of one."""
        shape = [-1, *(2 if axis in self.spread else 1 for axis in range(1, self.rank))]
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

    def images(self, binary: bool) -> Iterator[Layout]:
        """Layouts with the same kind of target, and several examples in an item of the batch."""
        shapes = [(2, 1), (4, 1)] if binary else [(3, 1), (4, 1), (3, 2)]
        for rank, class_axis in dict.fromkeys([*shapes, (self.rank, self.class_axis)]):
            base = replace(self, rank=rank, class_axis=class_axis, extra=min(self.extra, 0))
            if binary and rank > 1:
                yield replace(base, extra=0, spread=tuple(range(1, rank)))
            if rank > 2:
                yield replace(base, spread=tuple(a for a in range(1, rank) if a != class_axis))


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
        for rank, class_axis in ((3, 2), (3, 1), (4, 1), (5, 1))
        for integers, extra in ((True, -1), (False, 0), (True, 0))
    ],
]
