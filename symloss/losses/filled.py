"""Asks about the sum of a name that is fixed to one number, but is also used as a vector.

With ``w=1``, each entry ``w[i]`` is 1. The kernel takes ``sum(w)`` for a sum over a batch of one,
which is 1, where its author surely means N.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence

from symloss.kernel.classes.language import reduction
from symloss.kernel.classes.model import entries_in
from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.text.source import Source
from symloss.losses.problem import Ambiguous

_VECTOR_VALUED = ("softmax", "log_softmax", "cumsum")


def refuse_sums_of_filled(
    meaning: ClassLosses, sources: Sequence[Source], values: Mapping[str, Source]
) -> None:
    """``sources`` are all the user's texts, and ``values`` those that define a name."""
    numbers = {name for name, x in meaning.fixed.items() if x.op != "list" and not entries_in(x)}
    vectors = {meaning.output, "p", "y", *meaning.loss.free, *meaning.fixed.keys() - numbers}
    filled = _used_as_vectors(numbers, sources, values)
    for source in sources:
        for node in source.nodes:
            if reduction(node) != "sum":
                continue
            parts = [x for child in ast.iter_child_nodes(node) for x in _unreduced(child)]
            named = [x for x in parts if isinstance(x, ast.Name) and x.id in filled]
            if named and not any(_runs_over_classes(part, vectors) for part in parts):
                raise _question(source, named[0])


def _used_as_vectors(
    numbers: set[str], sources: Sequence[Source], values: Mapping[str, Source]
) -> set[str]:
    """Those of the numbers that are indexed, or that are defined from such a one."""
    nodes = (node for source in sources for node in source.nodes)
    indexed = {getattr(x.value, "id", "") for x in nodes if isinstance(x, ast.Subscript)}
    found = indexed & numbers
    for _ in values:
        for name in numbers & values.keys():
            if any(getattr(part, "id", "") in found for part in _unreduced(values[name].tree)):
                found.add(name)
    return found


def _unreduced(node: ast.AST) -> Iterator[ast.AST]:
    """The names, entries and lists in a formula, except inside a reduction to one number."""
    if isinstance(node, ast.Name | ast.Subscript | ast.List):
        yield node
    elif reduction(node) in (None, *_VECTOR_VALUED):
        for child in ast.iter_child_nodes(node):
            yield from _unreduced(child)


def _runs_over_classes(part: ast.AST, vectors: Collection[str]) -> bool:
    if isinstance(part, ast.Subscript):
        return isinstance(part.slice, ast.Name) and part.slice.id != "y"
    return isinstance(part, ast.List) or getattr(part, "id", "") in vectors


def _question(source: Source, name: ast.Name) -> Ambiguous:
    doubt = f"{name.id} is one number, but is also used as a vector"
    readings = [
        ("For the sum over the classes,", f"write N*{name.id}, or give {name.id} as a list"),
        ("For the number itself,", "leave the sum out"),
    ]
    return Ambiguous(str(source.error(doubt, name)), readings)
