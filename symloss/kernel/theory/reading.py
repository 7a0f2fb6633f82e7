"""Reads functions, and the conditions that use them."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.proofs import conjuncts
from symloss.kernel.rules import defined
from symloss.kernel.terms import INFINITY, TRUE, Term, all_of, bind, substitute, var
from symloss.kernel.text.parser import CONSTANTS, FUNCTION_NAMES, RESERVED_NAMES, Parser
from symloss.kernel.text.source import Source
from symloss.kernel.theory.language import (
    CONTINUOUS,
    TOTALS,
    applied,
    bound_name,
    continuity,
    forall,
    index,
    is_plain,
    is_sentence,
    slope,
    total,
)

MAX_EXPANSIONS = 2_000  # of definitions, in one condition
MAX_ORDER = 4

_USAGE = {
    "sum": "sum(i, N, term)",
    "integral": "integral(x, X, integrand)",
    "limit": "limit(n, oo, formula)",
    "forall": "forall(u, 0 < u < 1, claim)",
    "index": "index(i, N)",
    "iid": "iid(t, draw, mean)",
    "defined": "defined(formula)",
    "continuous": "continuous(f(u))",
}
_RESERVED = frozenset({*RESERVED_NAMES, *CONSTANTS, *_USAGE})


class Function(NamedTuple):
    """Unknown if it has no body. A body may use the ``earlier`` functions, so none is circular."""

    parameters: tuple[str, ...]
    body: Source | None
    earlier: Mapping[str, Function]


class Slope(NamedTuple):
    """``value`` was read as the derivative of ``curve`` at ``point``. The search uses this."""

    value: Term
    curve: Term
    point: Term


class Chained(NamedTuple):
    """An assumed derivative of the defined function ``name``, which was typed as ``text``.

    ``curve`` is the function of its first argument, and ``slope`` the chain rule's result at
    ``point``. The derivative matters only where the conditions in ``context`` hold.
    """

    name: str
    text: str
    curve: Term
    point: Term
    slope: Term
    context: tuple[Term, ...]


def read_head(text: str) -> tuple[str, tuple[str, ...]]:
    """The name and the parameters in ``f(u, v)``, or a name alone."""
    source = Source(text)
    match source.tree:
        case ast.Name(id=name):
            parameters: tuple[str, ...] = ()
        case ast.Call(func=ast.Name(id=name), args=[_, *_] as args, keywords=[]):
            parameters = tuple(arg.id for arg in args if isinstance(arg, ast.Name))
            if len(set(parameters)) != len(args):
                raise source.error("a function's parameters are distinct names", source.tree)
        case _:
            fix = "Write f(u) for an unknown function, or g(u) = formula."
            raise source.error("this does not declare a function", source.tree, fix)
    for word in (name, *parameters):
        if "'" in word or word in (_RESERVED if word == name else CONSTANTS):
            raise source.error(f"{word} cannot be declared", source.find(word), "Rename it.")
    return name, parameters


def read_functions(texts: Iterable[str]) -> dict[str, Function]:
    """Functions by name. A name that is given a value, as in ``N = 3``, is kept as ``N=``."""
    functions: dict[str, Function] = {}
    pieces = (text.partition("=") for text in texts)
    parts = [(*read_head(head), equals, body) for head, equals, body in pieces]
    for name, parameters, equals, body in parts:
        if not parameters and not equals:
            raise InputError(f"{name} needs its parameters, as in {name}(u)")
        key = name if parameters else f"{name}="
        if key in functions:
            raise InputError(f"{name} is declared twice")
        functions[key] = Function(parameters, Source(body) if equals else None, dict(functions))
        free = (f.body.names - set(f.parameters) for f in functions.values() if f.body)
        if not parameters and any(name in names for names in free):
            raise InputError(f"{name} is used before it is given its value")
    return functions


class Scope(NamedTuple):
    """What is shared by the parsers of a condition and of the definitions that it uses.

    ``assumed`` says that the part being read is a hypothesis. ``chained`` collects such a part's
    derivatives of definitions, and ``required`` holds the conditions that have to be true.
    ``context`` holds the guards and ranges around the part, and what is joined before it by "and".
    """

    slopes: list[Slope]
    chained: list[Chained]
    assumed: bool
    expansions: list[str]
    required: set[ast.expr]
    context: tuple[Term, ...]

    def under(self, *conditions: Term) -> Scope:
        return self._replace(context=(*self.context, *conditions))


def _required(node: ast.expr) -> Iterator[ast.expr]:
    """The parts of a condition that make it fail, whether they are false or undefined."""
    yield node
    match node:
        case ast.BoolOp(op=ast.And(), values=parts) | ast.Call(ast.Name("forall"), parts):
            pass
        case ast.BoolOp(values=[*_, last]):
            parts = [last]
        case ast.BinOp(op=ast.BitAnd()):
            parts = [node.left, node.right]
        case _:
            parts = []
    for part in parts:
        yield from _required(part)


class GenericParser(Parser):
    """``level`` counts the enclosing binders. ``draws`` says whether ``iid`` may stand here."""

    def __init__(
        self,
        source: Source,
        functions: Mapping[str, Function],
        scope: Scope,
        fixed: Mapping[str, Term],
        level: int = 0,
        *,
        draws: bool = False,
    ) -> None:
        super().__init__(source, fixed)
        self.functions, self.scope, self.level, self.draws = functions, scope, level, draws

    def read_sentence(self) -> Term:
        self.scope.required.update(_required(self.source.tree))
        sentence = self.read_condition()
        if not is_sentence(sentence):
            problem = "forall and iid stand alone, or inside 'and' or the claim of another forall"
            raise self.source.error(problem, self.source.tree)
        return sentence

    def _inside(self, names: list[ast.expr], node: ast.Call) -> tuple[list[str], GenericParser]:
        """The variables that a binder binds, and the parser for its body."""
        words = [name.id for name in names if isinstance(name, ast.Name)]
        if not words or len(set(words) - CONSTANTS.keys()) != len(names) or "'" in "".join(words):
            raise self._misused(node)
        bound = {word: bound_name(word, self.level) for word in words}
        fixed = {**self.fixed, **bound}
        inner = GenericParser(self.source, self.functions, self.scope, fixed, self.level + 1)
        inner._depth = self._depth
        return [variable.data for variable in bound.values()], inner

    def _misused(self, node: ast.Call) -> InputError:
        name = node.func.id if isinstance(node.func, ast.Name) else "sum"
        return self.source.error(f"{name} is misused", node, f"Write {_USAGE.get(name)}.")

    def _expand(self, name: str, function: Function, values: list[Term], level: int) -> Term:
        if function.body is None:
            return applied(name, 0, *values)
        self.scope.expansions.append(name)
        if len(self.scope.expansions) > MAX_EXPANSIONS:
            raise InputError(f"definitions are used more than {MAX_EXPANSIONS} times in one claim")
        fixed = dict(zip(function.parameters, values, strict=True))
        inner = GenericParser(function.body, function.earlier, self.scope, fixed, level)
        inner._depth = self._depth
        return inner.formula(function.body.tree)

    def name(self, name: str, node: ast.expr) -> Term:
        if name not in self.fixed and f"{name}=" in self.functions:
            return self._expand(name, self.functions[f"{name}="], [], self.level)
        return super().name(name, node)

    def _curve(self, name: str, args: list[ast.expr], node: ast.Call) -> tuple[str, Term, Term]:
        """A variable, the function with that as its first argument, and the point asked for."""
        function, variable = self.functions[name], bound_name("u", self.level)
        point, *rest = self._arguments(name, args, node)
        return variable.data, self._expand(name, function, [variable, *rest], self.level + 1), point

    def _arguments(self, name: str, args: list[ast.expr], node: ast.Call) -> list[Term]:
        parameters = self.functions[name].parameters
        if node.keywords or len(args) != len(parameters):
            raise self.source.error(f"{name} is declared as {name}({', '.join(parameters)})", node)
        return [self.formula(arg) for arg in args]

    def apply(self, name: str, args: list[ast.expr], node: ast.Call) -> Term:
        stem, order = name.rstrip("'"), name.count("'")
        if name in TOTALS:
            if len(args) != 3 or node.keywords:
                raise self._misused(node)
            (variable,), inner = self._inside(args[:1], node)
            endless = name == "limit" and isinstance(args[1], ast.Name) and args[1].id == "oo"
            size = INFINITY if endless else self.formula(args[1])
            if name == "sum":
                inner.scope = self.scope.under(index(var(variable), size))
            return total(name, size, bind(variable, inner.formula(args[2])))
        if name in _USAGE:
            raise self.source.error(f"{name} is a condition, not a formula", node)
        if stem not in self.functions:
            if stem in FUNCTION_NAMES or name == "sigma":
                return super().apply(name, args, node)
            fix = f"Declare it first, as {stem}(u), or write {stem}*(...) for a product."
            raise self.source.error(f"unknown function {stem}", node.func, fix)
        function = self.functions[stem]
        if not order:
            return self._expand(stem, function, self._arguments(stem, args, node), self.level)
        if order > MAX_ORDER:
            raise self.source.error(f"the limit on derivatives is {MAX_ORDER} primes", node.func)
        variable, value, point = self._curve(stem, args, node)
        whole = bind(variable, value)
        try:
            for rank in range(order):
                curve = value
                unknown = function.body is None
                value = (
                    applied(stem, rank + 1, *value.args[1:]) if unknown else slope(value, variable)
                )
        except Rejected as error:
            raise self.source.error(str(error), node) from None
        value = substitute(value, {variable: point})
        self.scope.slopes.append(Slope(value, bind(variable, curve), point))
        if self.scope.assumed and function.body is not None:
            start, end = self.source.span(node)
            typed = self.source.text[start:end]
            self.scope.chained.append(Chained(stem, typed, whole, point, value, self.scope.context))
        return value

    def _conjunction(self, nodes: list[ast.expr]) -> Term:
        outer, parts = self.scope, list[Term]()
        for node in nodes:
            self.scope = outer.under(*parts)
            parts.append(self.condition(node))
        self.scope = outer
        return all_of(*parts)

    def _build_condition(self, node: ast.expr) -> Term:
        if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
            return self._conjunction(node.values)
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
            return super()._build_condition(node)
        never_false = node.func.id in ("defined", "continuous")
        if never_false and self.scope.assumed and node not in self.scope.required:
            problem = f"a hypothesis can require {node.func.id}(...), but cannot deny or test it"
            raise self.source.error(problem, node)
        match node.func.id if not node.keywords else None, node.args:
            case "forall", [_, *_, claim]:
                return self._forall(node.args[:-1], claim, node)
            case "index", [member, size]:
                return index(self.formula(member), self.formula(size))
            case "defined", [part]:
                return defined(self.formula(part))
            case "continuous", [ast.Call(func=ast.Name(id=name)) as call] if name in self.functions:
                variable, value, point = self._curve(name, call.args, call)
                if self.functions[name].body is None:
                    return defined(applied(name, CONTINUOUS, point, *value.args[2:]))
                if self.scope.assumed:  # the condition below is sufficient, and not necessary
                    fix = f"Assume that the unknown functions in {name} are continuous."
                    raise self.source.error(
                        f"{name} has a formula, which says where it is continuous", node, fix
                    )
                return substitute(continuity(value, variable), {variable: point})
            case "iid", [time, draw, mean]:
                if not self.draws:
                    problem = "iid is a hypothesis, and any forall around it is over an index"
                    raise self.source.error(problem, node)
                (variable,), inner = self._inside([time], node)
                return Term("iid", (self.formula(mean), bind(variable, inner.formula(draw))))
        if node.func.id in _USAGE and node.func.id not in TOTALS:
            raise self._misused(node)
        return super()._build_condition(node)

    def _forall(self, head: list[ast.expr], claim: ast.expr, node: ast.Call) -> Term:
        guarded = not isinstance(head[-1], ast.Name)
        variables, inner = self._inside(head[:-1] if guarded else head, node)
        inner.scope = self.scope._replace(assumed=not self.scope.assumed)
        guard = inner.condition(head[-1]) if guarded else TRUE
        inner.scope = self.scope.under(guard)
        if not is_plain(guard):
            raise self.source.error("a guard cannot hold a forall", head[-1])
        # "Almost surely" survives countably many claims, and no more.
        tests = [part.args[0] for part in conjuncts(guard) if part.op == "compare"]
        counted = {t.args[1].data for t in tests if t.op == "apply" and t.data == "index"}
        inner.draws = self.draws and counted.issuperset(variables)
        sentence = inner.condition(claim)
        for variable in reversed(variables):
            sentence, guard = forall(variable, guard, sentence), TRUE
        return sentence
