"""Stretches of equal elements. A row of many classes has only a few, so each is worked on once."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symloss.lift.errors import NotAlike

_MOST_RUNS = 2000


def starts(*arrays: NDArray[Any]) -> NDArray[np.intp]:
    """Where, in the flattened arrays of one shape, any of them changes. Objects are compared by
    identity.

    >>> starts(np.array([5, 5, 5, 7]), np.array([0, 1, 1, 1])).tolist()
    [0, 1, 3]
    """
    changes = np.arange(arrays[0].size) == 0
    for array in arrays:
        bits = np.frombuffer(array.tobytes(), f"u{array.itemsize}")
        changes[1:] |= bits[1:] != bits[:-1]
    return np.flatnonzero(changes)


def few_starts(*arrays: NDArray[Any]) -> NDArray[np.intp]:
    """The same, for a step that has work to do on each run."""
    found = starts(*arrays)
    if len(found) > _MOST_RUNS:
        raise NotAlike("it gives each class a term of its own, as a running sum does")
    return found


def repeated(heads: NDArray[Any], at: NDArray[np.intp], shape: tuple[int, ...]) -> NDArray[Any]:
    """The array of that shape whose runs start there, with these elements."""
    return heads.repeat(np.diff(at, append=np.prod(shape, dtype=int))).reshape(shape)


def tally(array: NDArray[Any]) -> Counter[Any]:
    """How often each element occurs, in the order in which they first do.

    >>> tally(np.array([5, 5, 7, 5], dtype=object))
    Counter({5: 3, 7: 1})
    """
    at = starts(array)
    counts: Counter[Any] = Counter()
    for item, length in zip(array.flat[at], np.diff(at, append=array.size).tolist(), strict=True):
        counts[item] += length
    return counts
