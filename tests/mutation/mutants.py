"""Small edits to the kernel's source, each of which may weaken one check or misread text."""

import ast
from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import NamedTuple

READERS = ("text/source", "text/parser", "text/reading", "theory/reading")

_COMPARISONS = {
    ast.Lt: [ast.LtE],
    ast.LtE: [ast.Lt],
    ast.Gt: [ast.GtE],
    ast.GtE: [ast.Gt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
}
_RELATIONS = {"<": ["<="], ">": [">="], "<=": [">="], ">=": ["<="], "==": ["<=", ">="]}
_NAMES = {"POS": "NONNEG", "NEG": "NONPOS", "NONZERO": "ANY", "all": "any", "all_of": "any_of"}
_PREMISES = {"all_of": 0, "here": 1, "every_posterior": 1}  # and the arguments that come before
_OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
_OPPOSITES = {ast.In: ast.NotIn, ast.NotIn: ast.In}
_CONSTANTS = {"ONE": "NIL", "NIL": "ONE", "TRUE": "FALSE", "FALSE": "TRUE"}


class Mutant(NamedTuple):
    function: str  # its qualified name
    edit: str
    lines: range
    source: Callable[[], ast.Module]
    first_line: int  # of the function's code

    @property
    def name(self):
        return f"{self.function}: {self.edit}"


def _called(node):
    return getattr(node.func, "id", None) if isinstance(node, ast.Call) else None


def _with(node, **fields):
    return type(node)(**(dict(ast.iter_fields(node)) | fields))


def _without(items, index):
    return items[:index] + items[index + 1 :]


def _edits(node, parent, in_rule):
    """What to do to a node, and what to put in its place."""
    match node:
        case ast.Expr(value=ast.Call() as call) if _called(call) != "tick":
            if not isinstance(call.func, ast.Attribute) or call.func.attr not in (
                "append",
                "extend",
            ):
                yield (
                    f"drop {ast.unparse(call.args[-1] if _called(call) == 'require' else call)}",
                    ast.Pass(),
                )
            elif in_rule:
                yield f"drop {ast.unparse(call)}", ast.Pass()
        case ast.If(body=[*_, ast.Raise()]):
            yield f"never {ast.unparse(node.test)}", _with(node, test=ast.Constant(False))
        case ast.AugAssign(target=ast.Name(id="premises")):
            yield f"drop {ast.unparse(node)}", ast.Pass()
        case ast.match_case(guard=ast.expr()):
            yield f"drop the guard of {ast.unparse(node.pattern)}", _with(node, guard=None)
        case ast.List(elts=parts) if in_rule and isinstance(parent, ast.Return):
            for index, part in enumerate(parts):
                yield f"drop {ast.unparse(part)}", _with(node, elts=_without(parts, index))
        case ast.Call(args=parts) if _called(node) in _PREMISES:
            for index, part in list(enumerate(parts))[_PREMISES[_called(node)] :]:
                yield f"drop {ast.unparse(part)}", _with(node, args=_without(parts, index))
        case ast.Call(args=[value, *_]) if _called(node) == "_need":
            yield f"drop {ast.unparse(node)}", value
        case ast.BoolOp(op=op):
            other = ast.Or() if isinstance(op, ast.And) else ast.And()
            yield f"swap and/or in {ast.unparse(node)}", _with(node, op=other)
        case ast.Compare(ops=ops):
            for index, op in enumerate(ops):
                for kind in _COMPARISONS.get(type(op), ()):
                    new = _with(node, ops=[*ops[:index], kind(), *ops[index + 1 :]])
                    yield f"write {ast.unparse(new)}", new
        case ast.Constant(value=str(relation)) if _called(parent) in (
            "compare",
            "order",
            "all_compare",
        ):
            for other in _RELATIONS.get(relation, ()):
                yield f"{other} in {ast.unparse(parent)}", ast.Constant(other)
        case ast.Name(id=name) if name in _NAMES:
            other = _from_terms(_NAMES[name])
            yield (
                f"{_NAMES[name]} for {name} in {ast.unparse(parent)}",
                ast.Name("any", ast.Load()) if name == "all" else other,
            )


def _misreadings(node, parent):
    """More edits, for the readers of text. These change what is built, and not only a check."""
    text = ast.unparse(node) if isinstance(node, ast.expr) else ""
    match node:
        case ast.BinOp(op=op) if type(op) in _OPERATORS:
            new = _with(node, op=_OPERATORS[type(op)]())
            yield f"write {ast.unparse(new)}", new
        case ast.UnaryOp(op=ast.USub() | ast.Not(), operand=operand):
            if not isinstance(operand, ast.Constant):
                yield f"drop the sign of {text}", operand
        case ast.Compare(ops=[op]) if type(op) in _OPPOSITES:
            new = _with(node, ops=[_OPPOSITES[type(op)]()])
            yield f"write {ast.unparse(new)}", new
        case ast.IfExp(body=first, orelse=second):
            yield f"only the first of {text}", first
            yield f"only the second of {text}", second
        case ast.Name(id=name) if name in _CONSTANTS:
            other = _from_terms(_CONSTANTS[name])
            yield f"{_CONSTANTS[name]} for {name} in {ast.unparse(parent)}", other


def _from_terms(name):
    return ast.parse(f"__import__('symloss').kernel.terms.{name}").body[0].value


class _Replace(ast.NodeTransformer):
    def __init__(self, old, new):
        self.old, self.new = old, new

    def visit(self, node):
        return self.new if node is self.old else self.generic_visit(node)


def _functions(module):
    """Each function and method, with a module that holds it alone."""
    for node in module.body:
        if isinstance(node, ast.FunctionDef):
            yield node.name, node, node
        elif isinstance(node, ast.ClassDef):
            for method in (part for part in node.body if isinstance(part, ast.FunctionDef)):
                holder = ast.copy_location(_with(node, body=[method]), node)
                yield f"{node.name}.{method.name}", method, holder


def _replaced(holder, node, new):
    """A module that holds a copy of the function, with something new in place of the node."""
    copy, old, new = deepcopy((holder, node, new))
    for part in ast.walk(new):
        ast.copy_location(part, getattr(node, "pattern", node))
    return ast.Module([_Replace(old, new).visit(copy)], [])


def mutants(module, path):
    for name, function, holder in _functions(ast.parse(path.read_text(encoding="utf-8"))):
        in_rule = "Goal" in ast.unparse(function.returns or ast.Constant(None))
        first_line = min(node.lineno for node in (function, *function.decorator_list))
        seen = Counter()
        for parent in ast.walk(function):
            for node in ast.iter_child_nodes(parent):
                edits = list(_edits(node, parent, in_rule))
                if module in READERS:
                    edits += _misreadings(node, parent)
                for edit, new in edits:
                    place = getattr(node, "pattern", node)
                    lines = range(place.lineno, place.end_lineno + 1)
                    edit = edit[:80].strip()
                    seen[edit] += 1
                    if seen[edit] > 1:
                        edit += f" ({seen[edit]})"
                    source = partial(_replaced, holder, node, new)
                    yield Mutant(f"{module}.{name}", edit, lines, source, first_line)
