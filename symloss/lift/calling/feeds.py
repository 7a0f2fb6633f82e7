"""Turns one array of outputs and one of targets into the arguments of code that takes others.

A feed uses only arithmetic and indexing, so it runs and is traced in every framework.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol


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
        arrays = {}
        for names, scores in zip(self.pairs, items, strict=True):
            arrays.update(zip(names, scores, strict=True))
        return inputs.with_named(arrays)


@dataclass(frozen=True)
class EveryLabel:
    """Gives all ``count`` labels of an example the one output and the one target that it has."""

    count: int

    def __call__(self, inputs: Inputs) -> Inputs:
        output, target = inputs.output, inputs.target
        if output.ndim < 2 or output.shape[1] != 1 or target.shape != output.shape:
            raise TypeError("a multi-label loss takes a row of outputs and one of targets")
        copies = [0] * self.count
        return replace(inputs, output=output[:, copies], target=target[:, copies])
