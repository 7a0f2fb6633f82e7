"""Finds the names in a loss of N classes that were probably meant to have an entry for each.

A name with no index is one number. If that number only rescales the loss or cancels, and a vector
in its place would change the loss, then it is there for no reason unless it is a vector. This is
seen from values at a few points. It decides whether to ask the user, and proves nothing.
"""

from __future__ import annotations

import ast
import random
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from flint import arb, fmpq

from symloss.kernel.classes.language import IsVector, VectorParser, is_indexed
from symloss.kernel.classes.model import vector
from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.terms import Term, num, substitute
from symloss.kernel.text.source import Source, called, names_in
from symloss.losses.problem import Ambiguous
from symloss.search.points.numbers import Point, precision

if TYPE_CHECKING:
    from symloss.losses.loss import Loss

_LABELS = 3  # at which the loss is evaluated
_OUTPUTS = 5  # likewise
_TRIES = 12  # to find parameters at which the loss is defined
_RANGES = ((0, 1), (1, 2), (2, 4), (-1, 0))  # from which a parameter is drawn


def refuse_names_meant_per_class(loss: Loss) -> None:
    """Raise ``Ambiguous``, with a way to write each reading, if there is such a name."""
    names = names_meant_per_class(loss, [name for name in loss.parameters if name != "N"])
    if not names:
        return
    source = Source(loss.formula)
    names.sort(key=lambda name: -_depth(source.tree, name))  # prior, in z + tau*log(prior)
    readings = [
        (f"If {name} has an entry for each class,", _as_vector(loss, name)) for name in names
    ]
    fixed = " ".join(f"--where {name}=VALUE" for name in names)
    if len(names) == 1:
        subject, remedy = f"{names[0]} is", "it"
    else:
        subject, remedy = f"each of {', '.join(names)} is", "them"
    readings.append(
        (f"If {subject} one number,", f"take {remedy} out of the sum or softmax, or add {fixed}")
    )
    doubt = f"{names[0]} could be a vector: as one number, it only rescales or cancels"
    if names[0] in source.names:
        doubt = str(source.error(doubt, source.find(names[0])))
    raise Ambiguous(doubt, readings)


def names_meant_per_class(loss: Loss, names: Iterable[str]) -> list[str]:
    """Those that as one number only rescale or cancel, and as a vector would not."""
    if any(key in loss.spec for key in ("form", "targets")):  # one class's term has no vectors
        return []
    found = []
    for name in names:
        source, stand_in = Source(loss.formula), name
        if name == "pi":  # which the parser would read as the constant
            stand_in = "pi_"
            source = Source(_replaced(source, name, stand_in))
        if any(_Probe(loss, source, part).is_idle(stand_in) for part in _parts(source, stand_in)):
            found.append(name)
    return found


def _parts(source: Source, name: str) -> Iterator[ast.expr]:
    """The formula, and any sum with the label that holds every use of the name.

    The second finds the class weight of one loss among several that are added.
    """
    yield source.tree
    uses = {node for node in source.nodes if isinstance(node, ast.Name) and node.id == name}
    for node in source.nodes[1:]:
        is_sum = isinstance(node, ast.Call) and called(node) in ("sum", "mean", "dot", "Sigma")
        if is_sum and uses and uses <= set(ast.walk(node)):
            names = names_in(node)
            if "y" in names and names & {"q", "z"}:
                yield node


class _Probe:
    """Evaluates a part of the formula at seeded outputs, for a few classes."""

    def __init__(self, loss: Loss, source: Source, part: ast.expr) -> None:
        assert isinstance(loss.meaning, ClassLosses)
        self.meaning, self.source, self.part = loss.meaning, source, part
        self.generator = random.Random(0)
        has_lists = any(isinstance(x, ast.List | ast.Tuple) and x.elts[1:] for x in source.nodes)
        self.count = _LABELS
        if isinstance(loss.classes, int) and (loss.classes == 2 or has_lists or is_indexed(source)):
            self.count = loss.classes
        self.outputs = [self._output() for _ in range(_OUTPUTS)]

    def _output(self) -> Term:
        sizes = [self.generator.randint(1, 999) for _ in range(self.count)]
        if self.meaning.output == "z":
            return vector([num(fmpq(size - 500, 211)) for size in sizes])
        return vector([num(fmpq(size, sum(sizes))) for size in sizes])

    def _draw(self, bounds: tuple[int, int], count: int) -> list[Term]:
        low, high = bounds
        steps = [self.generator.randint(100, 900) for _ in range(count)]
        return [num(low + (high - low) * fmpq(step, 1009)) for step in steps]

    def is_idle(self, name: str) -> bool:
        """Whether the name does nothing as one number, and something as a vector."""
        if any(x.op == "list" and name in x.names for x in self.meaning.fixed.values()):
            return False  # an entry of a list is one number
        free = self.meaning.loss.free
        others = [x for x in (*self.meaning.parameters, *free) if x not in ("N", name)]
        for attempt in range(_TRIES):
            # First every name from one range, and then from ranges at random.
            ranges = {
                x: _RANGES[attempt] if attempt < len(_RANGES) else self.generator.choice(_RANGES)
                for x in (*others, name)
            }
            setting = {x: self._draw(ranges[x], self.count if x in free else 1) for x in others}
            entries = self._draw(ranges[name], self.count)
            try:
                with precision():
                    first = self._changes(setting | {name: entries[:1]})
                    rest = (self._changes(setting | {name: [x]}) for x in entries[1:_LABELS])
                    if not all(_is_proportional(first, other) for other in rest):
                        return False
                    return not _is_proportional(first, self._changes(setting | {name: entries}))
            except ArithmeticError:
                continue
            except (InputError, Rejected):  # a vector cannot stand there
                return False
        return False

    def _changes(self, setting: Mapping[str, list[Term]]) -> list[arb]:
        """For each label, how the loss changes from the first output to each other one."""
        fixed = {name: vector(x) if x[1:] else x[0] for name, x in setting.items()}
        fixed |= {name: self._fixed(x, setting) for name, x in self.meaning.fixed.items()}
        changes = []
        for label in range(min(self.count, _LABELS)):
            first, *rest = (
                self._value(fixed | {self.meaning.output: output}, label) for output in self.outputs
            )
            changes += [value - first for value in rest]
        return changes

    def _fixed(self, value: Term, setting: Mapping[str, list[Term]]) -> Term:
        """A fixed name's value at the setting. It is a vector if it uses one."""
        is_vector = any(len(setting.get(name, ())) > 1 for name in value.names)
        if value.op == "list":
            entries = list(value.args[: self.count])
        else:
            entries = [value] * (self.count if is_vector else 1)
        for k, entry in enumerate(entries):
            point = {name: x[k] if x[1:] else x[0] for name, x in setting.items()}
            entries[k] = substitute(entry, point | {"N": num(self.count)})
        return vector(entries) if entries[1:] else entries[0]

    def _value(self, fixed: Mapping[str, Term], label: int) -> arb:
        def parser() -> VectorParser:
            return VectorParser(self.source, fixed, num(self.count), (), label)

        try:
            term = parser().formula(self.part)
        except IsVector:
            if not self.meaning.summed:
                raise
            summing = parser()
            whole = ast.UnaryOp(ast.UAdd(), self.part)
            term = summing.reduce("sum", lambda: summing.formula(self.part), whole)
        value = Point({}).value(term)
        if value is None or not value.is_finite():
            raise ArithmeticError("the loss is undefined here")
        return value


def _is_proportional(first: list[arb], second: list[arb]) -> bool:
    """Whether no difference can be seen between one list and a multiple of the other."""
    largest = max(range(len(first)), key=lambda k: abs(first[k].mid()))
    a, b = first[largest], second[largest]
    if a.contains(0):
        return all(y.contains(0) for y in second)
    return all((x * b - y * a).contains(0) for x, y in zip(first, second, strict=True))


def _depth(node: ast.AST, name: str) -> int:
    """How many calls surround the name, at most."""
    inner = [x for x in ast.iter_child_nodes(node) if name in names_in(x)]
    return isinstance(node, ast.Call) + max((_depth(x, name) for x in inner), default=0)


def _replaced(source: Source, name: str, new: str) -> str:
    text = source.text
    for token in reversed(source.tokens):
        if token.text == name and not token.prefix:
            text = text[: token.start] + new + text[token.end :]
    return text


def _as_vector(loss: Loss, name: str) -> str:
    """The formula with the name indexed, and the option that lists its entries."""
    source = Source(loss.formula)
    listed = f'--where "{name}=[..., ...]"'
    if loss.classes == "any":
        listed += " with a number of classes"
    if name not in source.names or is_indexed(source):
        return f"add {listed}"
    indices = (node.slice for node in source.nodes if isinstance(node, ast.Subscript))
    letter = next((x.id for x in indices if isinstance(x, ast.Name) and x.id != "y"), None)
    letter = letter or next((x for x in "ijkc" if x not in source.names), "index")
    end = source.find(name).end  # one index makes the name a vector throughout
    indexed = " ".join(f"{source.text[:end]}[{letter}]{source.text[end:]}".split())
    return f"write {indexed if len(indexed) <= 200 else f'{name}[{letter}]'}, or add {listed}"
