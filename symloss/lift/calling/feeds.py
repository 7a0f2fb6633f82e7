"""Turns one array of outputs and one of targets into the arguments of code that takes others.

A feed uses only arithmetic and indexing, so it runs and is traced in every framework.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from symloss.lift.vectors.groups import Groups


@dataclass(frozen=True)
class Inputs:
    """The arrays of one call. Those in ``named`` replace the code's arguments of those names.

    ``settings`` are its other arguments, and ``array`` makes one of the framework's arrays.
    """

    output: Any
    target: Any
    named: Mapping[str, Any]
    settings: Mapping[str, Any]
    parameters: Mapping[str, Any]
    array: Callable[[Any], Any]

    def with_named(self, arrays: Mapping[str, Any]) -> Inputs:
        return replace(self, named={**self.named, **arrays})

    def zeros(self, like: Any) -> Any:
        """Floats that are not part of the graph, in the shape of an array."""
        if isinstance(like, np.ndarray):
            return self.array(np.zeros(like.shape))
        return 0 * (like != like) + self.array(0.0)


class Feed(Protocol):
    def __call__(self, inputs: Inputs) -> Inputs: ...


@dataclass(frozen=True)
class Columns:
    """Gives each column of the outputs to its own argument, or without ``names`` as a tuple."""

    names: tuple[str, ...] = ()

    def __call__(self, inputs: Inputs) -> Inputs:
        output, count = inputs.output, inputs.output.shape[-1]
        if inputs.target.ndim == output.ndim:
            columns = tuple(output[..., k : k + 1] for k in range(count))
        else:
            columns = tuple(output[..., k] for k in range(count))
        if not self.names:
            return replace(inputs, output=columns)
        return inputs.with_named(dict(zip(self.names, columns, strict=True)))


@dataclass(frozen=True)
class Pairs:
    """Scores two items so that the first is ahead by the output.

    If ``swap``, the label says which item goes to the argument for the preferred one, in each of
    the ``pairs``. Otherwise the code takes the label itself. With ``lead``, the name of a
    parameter, the first item is ahead by that, and the output is the level of both.
    """

    pairs: tuple[tuple[str, str], ...]
    swap: bool
    lead: str | None = None

    def __call__(self, inputs: Inputs) -> Inputs:
        zeros = inputs.zeros(inputs.output)
        items = [(inputs.output, zeros)]
        if self.lead is not None:
            items = [(inputs.output + inputs.parameters[self.lead], inputs.output)]
        for first, second in self.pairs[1:]:
            items.append((zeros + inputs.settings[first], zeros + inputs.settings[second]))
        if self.swap:
            if inputs.target.shape != inputs.output.shape:
                raise TypeError("each pair has one label")
            won = zeros + inputs.target
            items = [(won * a + (1 - won) * b, won * b + (1 - won) * a) for a, b in items]
        arrays: dict[str, Any] = {}
        for names, scores in zip(self.pairs, items, strict=True):
            arrays.update(zip(names, scores, strict=True))
        return inputs.with_named(arrays)


@dataclass(frozen=True)
class EveryLabel:
    """Gives all ``count`` labels of an example the one output and the one target that it has."""

    count: int

    def __call__(self, inputs: Inputs) -> Inputs:
        output, target = inputs.output, inputs.target
        # Weights for the labels would fit another axis of their length too.
        is_row = output.ndim > 1 and output.shape[1] == 1 and self.count not in output.shape[2:]
        if not is_row or target.shape != output.shape:
            raise TypeError("a multi-label loss takes a row of outputs and one of targets")
        copies = [0] * self.count
        return replace(inputs, output=output[:, copies], target=target[:, copies])


@dataclass(frozen=True)
class PerExample:
    """Gives an argument one value for each example, or with ``entries`` one for each class.

    Its shape is ``like`` the "target", the "output", or the output with one number for a "row" or
    in a "column". Every example has the ``neutral`` value, or the argument's own setting, or the
    parameters named in ``entries``. In an experiment, ``values`` has each example's instead.
    """

    name: str
    like: str
    dtype: str = "float"
    neutral: int | None = None
    entries: tuple[str, ...] = ()
    groups: Groups | None = None  # of the classes, if there is an entry for each group
    as_shares: bool = False  # the entries are divided by their sum
    values: tuple[Any, ...] | None = None

    def __call__(self, inputs: Inputs) -> Inputs:
        array = self._for_classes(inputs) if self.entries else self._for_examples(inputs)
        if self.dtype != "float":
            array = array > 0 if self.dtype == "boolean" else 1 * (array > 0)
        return inputs.with_named({self.name: array})

    def _for_examples(self, inputs: Inputs) -> Any:
        like = inputs.target if self.like == "target" else inputs.output
        if self.like in ("row", "column"):
            like = like[:, 0] if self.like == "row" else like[:, :1]
        zeros = inputs.zeros(like)
        if self.values is not None:
            return zeros + inputs.array(self.values).reshape((-1,) + (1,) * (like.ndim - 1))
        return zeros + (inputs.settings[self.name] if self.neutral is None else self.neutral)

    def _for_classes(self, inputs: Inputs) -> Any:
        shape, units = inputs.output.shape, np.eye(len(self.entries))
        if self.groups is not None:
            units = self.groups.spread(units)
        count = units.shape[1]
        if shape[1:].count(count) != 1:
            raise TypeError("the axis of the classes is not clear")
        along = tuple(count if size == count else 1 for size in shape[1:])
        if self.values is not None:
            rows = inputs.array(np.array(self.values) @ units)
        else:
            pairs = zip(self.entries, units, strict=True)
            rows = sum(inputs.array(unit[None]) * inputs.parameters[name] for name, unit in pairs)
        if self.as_shares:
            rows = rows / rows.sum(-1)[:, None]
        return inputs.zeros(inputs.output) + rows.reshape((-1, *along))


@dataclass(frozen=True)
class CertainTeacher:
    """Turns each label into the scores of a teacher who is certain of it, which are infinite."""

    has_classes: bool

    def __call__(self, inputs: Inputs) -> Inputs:
        hot = inputs.target
        if hot.shape != inputs.output.shape:
            raise TypeError("a teacher has a score for each output")
        return replace(
            inputs, target=(hot - 1) / hot if self.has_classes else (2 * hot - 1) / (0 * hot)
        )


@dataclass(frozen=True)
class AmongConstants:
    """Keeps the first example, and gives the others these ``outputs`` and ``labels`` in turn."""

    outputs: tuple[tuple[float, ...], ...]
    labels: tuple[float, ...]

    def __call__(self, inputs: Inputs) -> Inputs:
        def mixed(array: Any, constants: Any) -> Any:
            rows = np.resize(constants, array.shape)
            kept = np.zeros(array.shape)
            kept[0], rows[0] = 1, 0
            return array * inputs.array(kept) + inputs.array(rows)

        output, target = mixed(inputs.output, self.outputs), mixed(inputs.target, self.labels)
        return replace(inputs, output=output, target=target)


@dataclass(frozen=True)
class OnlyShapes:
    """Refuses outputs, and then targets, but in these shapes. A size of None may be anything."""

    shapes: tuple[tuple[int | None, ...], ...]

    def __call__(self, inputs: Inputs) -> Inputs:
        for shape, array in zip(self.shapes, (inputs.output, inputs.target), strict=False):
            sizes = zip(shape, array.shape, strict=False)
            if len(shape) != array.ndim or any(a not in (None, b) for a, b in sizes):
                raise TypeError("--shape names another shape")
        return inputs
