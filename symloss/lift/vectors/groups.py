"""N classes seen as three: two single classes, and all the others moving together.

The code still runs on rows of N. Its terms then have three outputs in them however large N is,
and a sum over the classes shows as one term for a single class and N - 2 times that for the rest.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symloss.kernel.terms import Term, var
from symloss.lift.errors import NotAlike
from symloss.lift.tracing import building as al
from symloss.lift.tracing.constants import read_float

GROUPS = 3
REST = 2  # the group that holds all but two classes
_MOST_NUMBERS = 2**19  # in the outputs of one batch, unless it has no more than _FEWEST_ROWS
_FEWEST_ROWS = 64
_MOST_LISTS = 8


@dataclass(eq=False)
class Groups:
    """The grouping of ``size`` classes, and what tracing the code has found out about them.

    ``lists`` are the constants with an entry for each class, by the name that stands for each.
    No list gets a name that is ``taken``. ``mentioned`` are the whole numbers that the code used,
    any of which may be a class that it singles out.

    >>> groups = Groups(6)
    >>> groups.spread(np.array([[1, 2, 0]])).tolist(), groups.counts
    ([[0, 0, 1, 2, 0, 0]], (1, 1, 4))
    """

    size: int
    taken: Collection[str] = ()
    lists: dict[str, NDArray[Any]] = field(default_factory=dict)
    mentioned: set[int] = field(default_factory=set)
    first: int | None = None  # of the two single classes, if they are not to be in the middle

    @property
    def counts(self) -> tuple[int, ...]:
        """The number of classes in each group."""
        return 1, 1, self.size - 2

    @property
    def places(self) -> tuple[int, ...]:
        """A class of each group. The single ones are in the middle, where few are special."""
        middle = self.size // 2 - 1 if self.size < 20 else self.size * 3 // 7
        first = middle if self.first is None else self.first
        return first, first + 1, first + 2

    @property
    def largest_batch(self) -> int:
        return max(_MOST_NUMBERS // self.size, _FEWEST_ROWS)

    def spread(self, rows: NDArray[Any]) -> NDArray[Any]:
        """From a column for each group to one for each class."""
        first = self.places[0]
        return rows[:, [REST, 0, 1, REST]].repeat([first, 1, 1, self.size - first - 2], axis=1)

    def gather(self, rows: NDArray[Any]) -> NDArray[Any]:
        """The total of each group's columns."""
        return np.column_stack([part.sum(axis=1) for part in self.split(rows)])

    def split(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """Each group's entries along the last axis."""
        return [*(rows[..., [k]] for k in self.places[:REST]), self.rest_of(rows)]

    def class_of(self, labels: NDArray[Any]) -> NDArray[Any]:
        """The class that stands for each label. What is past the last group is past the last
        class by as much, unless it is that far already."""
        beyond = (labels >= GROUPS) & (labels < max(self.size, GROUPS + 1))
        inside = (labels >= 0) & (labels < GROUPS)
        return np.asarray(labels + inside * self.places[0] + beyond * (self.size - GROUPS))

    def rest_of(self, entries: NDArray[Any]) -> NDArray[Any]:
        """The entries, along the last axis, of all but the single classes."""
        return np.delete(entries, self.places[:REST], axis=-1)

    def _rows(self, array: NDArray[Any]) -> NDArray[Any] | None:
        """The array as rows with an entry for each class, if it has such an axis."""
        if self.size not in array.shape:
            return None
        return np.moveaxis(array, array.shape.index(self.size), -1).reshape(-1, self.size)

    def tells_apart(self, array: NDArray[Any]) -> bool:
        """Whether a constant is not the same for all the classes that move together."""
        if (rows := self._rows(array)) is None:
            return False
        rest = self.rest_of(rows)
        return not np.array_equal(rest, np.broadcast_to(rest[:, :1], rest.shape), equal_nan=True)

    def is_list(self, array: NDArray[Any]) -> bool:
        """Whether a constant is one real number for each class, as class weights are."""
        rows = self._rows(array)
        if rows is None or array.dtype.kind != "f" or not self.tells_apart(array):
            return False
        return bool(np.isfinite(rows[0]).all() and (rows == rows[0]).all())

    def is_left_to_the_framework(self, constants: Collection[NDArray[Any]], picks: bool) -> bool:
        """Whether a step on these constants is computed in numbers, with no terms.

        That holds for work on the classes' numbers or weights, until a weight meets the label:
        by a step that ``picks`` entries, or by meeting a one-hot row.
        """
        uneven = [array for array in constants if self.tells_apart(array)]
        if not all(map(self.is_list, uneven)):
            return True
        rows = (self._rows(array) for array in constants if not self.tells_apart(array))
        meets_label = picks or any(r is not None and (r != r[:, :1]).any() for r in rows)
        return bool(uneven) and not meets_label

    def symbols(self, array: NDArray[Any]) -> NDArray[Any]:
        """Terms for a list: w[0], w[1] and w[2] for the entries of the three groups."""
        axis = array.shape.index(self.size)
        name, factor = self._named(np.moveaxis(array, axis, -1).reshape(-1, self.size)[0])
        entries = [al.mul(factor, var(f"{name}[{k}]")) for k in range(GROUPS)]
        shape = [self.size if k == axis else 1 for k in range(array.ndim)]
        row = self.spread(np.array([entries], dtype=object)).reshape(shape)
        return np.broadcast_to(row, array.shape).copy()

    def _named(self, entries: NDArray[Any]) -> tuple[str, Term]:
        """A list of which these entries are a multiple, and the factor."""
        for name, known in self.lists.items():
            largest = np.abs(known).argmax()
            factor = float(entries[largest]) / float(known[largest])
            precision = max(known.dtype, entries.dtype, key=lambda dtype: np.finfo(dtype).eps)
            if np.allclose(entries, factor * known, rtol=8 * np.finfo(precision).eps, atol=0):
                return name, read_float(factor, precision.type, self.size)[0]
        if len(self.lists) == _MOST_LISTS:
            raise NotAlike("its constants differ for each pair of a label and a class")
        name = self.unused_name()
        self.lists[name] = entries.copy()
        return name, al.number(1)

    def unused_name(self) -> str:
        names: Iterator[str] = (f"w{k}" if k > 1 else "w" for k in count(1))
        return next(name for name in names if name not in self.lists and name not in self.taken)

    def entries(self) -> dict[str, float]:
        """A value for each group's entry of each list. The rest have their mean."""
        values: dict[str, float] = {}
        for name, listed in self.lists.items():
            numbers = [*listed[list(self.places[:REST])], self.rest_of(listed).mean(dtype=float)]
            values |= {f"{name}[{k}]": float(number) for k, number in enumerate(numbers)}
        return values
