"""The formula language with vectors. A vector expression is read once for each kind of class."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import pairwise

from symloss.kernel.classes.model import (
    OTHER,
    OWN,
    as_own,
    combine,
    each_once,
    entry,
    over,
    vector,
)
from symloss.kernel.errors import InputError
from symloss.kernel.terms import NIL, ONE, Term, add, all_of, call, num
from symloss.kernel.text.parser import Parser, chain, vanishes
from symloss.kernel.text.source import Source, called, names_in, whole_number

_REDUCTIONS = frozenset({"sum", "mean", "prod", "logsumexp", "softmax", "log_softmax", "cumsum"})
_OTHERS = {"len": (1,), "norm": (1, 2), "dot": (2,), "max": (1,), "min": (1,)}  # their arities
_AXES = frozenset({"dim", "axis"})
_DOTS = frozenset("\N{MIDDLE DOT}\N{DOT OPERATOR}\N{BULLET OPERATOR}")
MAX_TYPED = 200  # entries of a list that is read class by class
EACH_ALONE = "a condition on a free vector is about each entry alone, as in w>0"


class IsVector(InputError):
    """A vector stands where a number is needed."""


class VectorParser(Parser):
    """``side`` is the class at which vectors are being read, if any.

    ``truth`` is the label: a class's number, or OWN to read the formula for any label at once.
    """

    def __init__(
        self,
        source: Source,
        fixed: Mapping[str, Term],
        size: Term,
        vectors: Collection[str],
        truth: int = OWN,
    ) -> None:
        super().__init__(source, fixed, "y")
        self.size, self.vectors, self.truth = size, vectors, truth
        self.side: int | None = None
        self._probing = False  # for a vector, which may stand in any factor
        self._axes: set[int | None] = set()  # along which vectors were reduced
        self._read: dict[tuple[object, ...], Term] = {}

    @property
    def classes(self) -> range:
        return range(int(self.size.data.p))

    def at(self, side: int | None, read: Callable[[], Term]) -> Term:
        outer, self.side = self.side, side
        try:
            return read()
        finally:
            self.side = outer

    def _side(self, node: ast.expr) -> int:
        if self.side is None:
            fix = "Take its sum(...), or one entry, as in q[y]."
            raise IsVector(*self.source.error("this is a vector, not a number", node, fix).args)
        return self.side

    def _listed(self, entries: tuple[Term, ...], node: ast.expr) -> Term:
        side = self._side(node)
        if side >= 0 or len(set(entries)) == 1:
            return entries[max(side, 0)]
        return entry("", side, entries)

    def name(self, name: str, node: ast.expr) -> Term:
        if name == "y":
            return ONE if self._side(node) == self.truth else NIL
        if name == "N":
            return self.size
        if name in self.vectors:
            return entry(name, self._side(node))
        term = super().name(name, node)
        return self._listed(term.args, node) if term.op == "list" else term

    def build(self, node: ast.expr) -> Term:
        key = node, self.side, self._times_zero
        if key not in self._read:
            self._read[key] = self._build(node)
        return self._read[key]

    def _build(self, node: ast.expr) -> Term:
        match node:
            case ast.List(elts=[_, _, *_]) | ast.Tuple(elts=[_, _, *_]):
                return self._listed(self._entries(node).args, node)
            case ast.Subscript(value=value, slice=index):
                side = self._index(index)
                if not self._has_entries(value, index):
                    fix = "Index a vector once, as in q[y] or w[y], with no index for the batch."
                    raise self.source.error("this is one number, and has no entries", value, fix)
                return self.at(side, lambda: self.formula(value))
        return super().build(node)

    def _has_entries(self, value: ast.expr, index: ast.expr) -> bool:
        """A fixed number fills a vector. PyTorch's z.max(1) is a pair, with the maximum first."""
        if isinstance(value, ast.Call) and self.takes_axis(value) and whole_number(index) == 0:
            return True
        return getattr(value, "id", None) in self.fixed or self._is_vector(value)

    def _entries(self, node: ast.List | ast.Tuple) -> Term:
        if num(len(node.elts)) is not self.size:
            problem = f"this list has {len(node.elts)} entries, not one for each class"
            raise self.source.error(problem, node, f"It goes with --classes {len(node.elts)}.")
        if (node,) not in self._read:
            distinct = dict.fromkeys(node.elts)  # a long list's equal entries are one node
            if any(names_in(item) & {"y", *self.vectors} for item in distinct):
                raise self.source.error("a list holds numbers and parameters only", node)
            self._read[node,] = self.at(None, lambda: vector(each_once(self.formula, node.elts)))
        return self._read[node,]

    def _index(self, index: ast.expr) -> int:
        if isinstance(index, ast.Name):
            if index.id in self.fixed:
                fix = "Write the class's number, or a letter that has no value."
                raise self.source.error(f"{index.id} cannot be an index here", index, fix)
            return self.truth if index.id == "y" else self._side(index)
        if any(_is_entry_of_label(part) for part in ast.walk(index)):
            fix = "Write q[y] for the entry of the label's class."
            raise self.source.error("an entry of y is 1 or 0, not a class", index, fix)
        place = self.at(None, lambda: self.formula(index))
        count = len(self.classes)
        if place.op != "num" or place.data.q != 1 or not -count <= place.data < count:
            problem = f"an index is y, a letter, or a whole number from 0 to {count - 1}"
            raise self.source.error(problem, index)
        return int(place.data.p) % count

    def _product(self, factors: list[tuple[ast.expr, type]]) -> Term:
        """A factor y[k] picks out one label, and the rest is not read for the others."""
        for (left, _), (right, _) in pairwise(factors):
            sign = self.source.text[self.source.span(left)[1] : self.source.span(right)[0]]
            if _DOTS & set(sign) and ast.dump(left) == ast.dump(right) and self._is_vector(left):
                fix = "Write dot(a, a), or a**2 for each entry."
                raise self.source.error("this could be a dot product", right, fix)
        if self._probing and self.side is None:  # every factor has to be read, to find a vector
            return super()._product(factors)
        for node, op in factors:
            if _is_entry_of_label(node) and op is ast.Mult and self.formula(node) is NIL:
                return NIL
        return super()._product(factors)

    def reduce(self, kind: str, read: Callable[[], Term], node: ast.expr) -> Term:
        """The sum, prod or max of what ``read`` gives at each class."""
        key = node, kind, self._times_zero
        if key not in self._read:
            sides = (OWN, OTHER) if self.truth == OWN else self.classes
            values = [self.at(side, read) for side in sides]
            if kind == "sum" and self._uses_label(node):
                values = [NIL if vanishes(value) else value for value in values]
            if self.truth == OWN:
                own, other = values
                if as_own(other) is own:
                    self._read[key] = over(kind, other)
                    return self._read[key]
                nothing = kind == "sum" and other is NIL
                values = [own, NIL if nothing else over(kind, other, whole=False)]
            self._read[key] = combine(kind, [(value, ONE) for value in values])
        return self._read[key]

    def _is_vector(self, node: ast.expr) -> bool:
        if (node, "is a vector") in self._read:
            return True
        outer, self._probing = (self._probing, self._depth), True
        try:
            self.at(None, lambda: self.formula(node))
        except IsVector:
            self._read[node, "is a vector"] = ONE
            return True
        finally:
            self._probing, self._depth = outer
        return False

    def refuse_repeated_total(self, node: ast.expr) -> None:
        """Summing the vector logsumexp(z) - y*z would count its first term N times."""
        match node:
            case ast.UnaryOp(operand=inner) | ast.List(elts=[inner]):
                self.refuse_repeated_total(inner)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                for part, _ in chain(node, ast.Add, ast.Sub):
                    if self._is_vector(part):
                        self.refuse_repeated_total(part)
                    elif names_in(part) & {"q", "z"}:
                        fix = "Put sum(...) around the terms that are vectors, as in sum(y*z)."
                        raise self.source.error("this number is added to a vector", part, fix)
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                parts = [part for part, _ in chain(node, ast.Mult, ast.Div)]
                vectors = [
                    part for part in parts if isinstance(part, ast.Compare) or self._is_vector(part)
                ]
                if len(vectors) == 1:
                    self.refuse_repeated_total(vectors[0])

    def _check_axis(self, axis: ast.expr) -> None:
        """The classes are on the last axis: 0 of one example, or 1 of a batch."""
        if isinstance(axis, ast.Constant) and axis.value is None:
            return
        self._axes.add(whole_number(axis))
        if not (self._axes <= {-1, 0} or self._axes <= {-1, 1}):
            fix = "Write the loss of one example, with -1 or no axis for the classes."
            raise self.source.error("a vector has one axis, that of the classes", axis, fix)

    def apply(self, name: str, args: list[ast.expr], node: ast.Call) -> Term:
        match name, args:
            case "Sigma", _:
                name = "sum"
            case "log", [ast.Call(func=ast.Name(id="softmax")) as inner] if not node.keywords:
                return self.apply("log_softmax", inner.args, inner)
            case "argmax", _:
                fix = "Write q[y] for the entry of the label's class, and max(q) for the largest."
                raise self.source.error("argmax is not part of the formula language", node, fix)
        axes = [word.value for word in node.keywords if word.arg in _AXES]
        if (
            (name in _REDUCTIONS or self.takes_axis(node))
            and len(args) == 2
            and whole_number(args[1]) in (-1, 0, 1)
        ):
            args, axes = args[:1], [args[1], *axes]
        if name not in _REDUCTIONS and (name not in _OTHERS or (name[0] == "m" and len(args) > 1)):
            return super().apply(name, args, node)
        if len(args) not in _OTHERS.get(name, (1,)) or any(
            k.arg not in (*_AXES, "keepdim", "keepdims") for k in node.keywords
        ):
            raise self.source.error(f"these are not the arguments of {name}", node)
        if not all(map(self._is_vector, args if name == "dot" else args[:1])):
            if name in ("sum", "mean"):  # over a batch of one
                return self.at(None, lambda: self.formula(args[0]))
            raise self.source.error(f"{name} takes a vector", node)
        for axis in axes:
            self._check_axis(axis)
        return self._on_vectors(name, args, node)

    def _on_vectors(self, name: str, args: list[ast.expr], node: ast.Call) -> Term:
        def x() -> Term:
            return self.formula(args[0])

        match name:
            case "len":
                return self.size
            case "sum" | "prod" | "max":
                return self.reduce(name, x, node)
            case "mean":
                return self.reduce("sum", x, node) / self.size
            case "min":
                return -self.reduce("max", lambda: -x(), node)
            case "dot":
                return self.reduce("sum", lambda: x() * self.formula(args[1]), node)
            case "cumsum":
                return add(*(self.at(side, x) for side in range(self._side(node) + 1)))
            case "norm":
                order = self.at(None, lambda: self.formula(args[1])) if args[1:] else num(2)
                size = x if order is num(2) else lambda: call("abs", x())
                total = self.reduce("sum", lambda: self.power(size(), order, node), node)
                return self.power(total, 1 / order, node)
        total = self.reduce("sum", lambda: call("exp", x()), node)
        if name == "softmax":
            return call("exp", x()) / total
        return call("log", total) if name == "logsumexp" else x() - call("log", total)


class RangeParser(VectorParser):
    """Reads ``--where``. A vector's value is a ``list``, and a condition is on every entry."""

    def _index(self, index: ast.expr) -> int:
        if isinstance(index, ast.Name):
            fix = "Write the class's number, or no index for every entry."
            raise self.source.error(f"{index.id} cannot be an index here", index, fix)
        return super()._index(index)

    def _each(self, read: Callable[[], Term]) -> list[Term]:
        if self.size.op != "num" or not self.source.names.isdisjoint(self.vectors):
            if is_indexed(self.source):
                raise InputError(f"{self.source.text:.60} numbers the classes, but {EACH_ALONE}")
            return [self.at(OWN, read)]
        self.truth = 0
        try:
            return [read()]
        except IsVector:
            return [self.at(side, read) for side in self.classes]

    def read_formula(self) -> Term:
        if not self.source.names.isdisjoint(self.vectors):
            raise self.source.error("a value cannot use a free vector", self.source.tree)
        for node in self.source.nodes:
            match node:
                case (
                    ast.BinOp(left=ast.List(elts=[_]) as short)
                    | ast.BinOp(right=ast.List(elts=[_]) as short)
                ):
                    fix = "Write every entry, as in [1, 2, 2], and group with round brackets."
                    raise self.source.error("lists are not repeated or joined", short, fix)
        if isinstance(tree := self.source.tree, ast.List) and len(tree.elts) > MAX_TYPED:
            return self._entries(tree)
        values = self._each(super().read_formula)
        return values[0] if len(values) == 1 else Term("list", tuple(values))

    def read_condition(self) -> Term:
        return all_of(*dict.fromkeys(self._each(super().read_condition)))


def refuse_two_indices(source: Source, vectors: Collection[str]) -> None:
    """In sum(y[i]*logsumexp(z - z[i])), z and z[i] are meant to run over the classes apart."""
    nodes = list(ast.walk(source.tree))
    lettered = {
        node
        for node in nodes
        if isinstance(node, ast.Subscript) and getattr(node.slice, "id", "y") != "y"
    }

    def entries(node: ast.AST) -> Iterator[ast.AST]:
        if isinstance(node, ast.Subscript) or getattr(node, "id", None) in vectors:
            yield node
        elif reduction(node) in (None, "softmax", "log_softmax", "cumsum"):
            for child in ast.iter_child_nodes(node):
                yield from entries(child)

    for call_ in filter(reduction, nodes):
        found = [node for child in ast.iter_child_nodes(call_) for node in entries(child)]
        mixed = [node for node in found if node in lettered]
        whole = any(isinstance(node, ast.Name) for node in found)
        if mixed and whole and not lettered <= set(ast.walk(call_)):
            fix = "Write z[y] for the label's entry, or give every vector in this sum the index."
            raise source.error("this index could belong to either sum", mixed[0], fix)


def _is_entry_of_label(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript) and getattr(node.value, "id", "") == "y"


def reduction(node: ast.AST) -> str | None:
    """The name of the function, if the node is a call that runs over the classes."""
    if not isinstance(node, ast.Call):
        return None
    name = called(node)
    count = len(node.args) + isinstance(node.func, ast.Attribute)
    each = name.lower() in ("max", "min", "maximum", "minimum")
    return name if (count == 1 if each else name in (*_REDUCTIONS, *_OTHERS, "Sigma")) else None


def is_indexed(source: Source) -> bool:
    """Whether the formula tells the classes apart by their numbers."""
    return any(token.text == "cumsum" for token in source.tokens) or any(
        isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Name)
        for node in ast.walk(source.tree)
    )
