"""Converts between the kernel's terms and SymPy expressions.

SymPy cancels as it builds (``x/x`` is 1), so an expression equals its term only where the term is
defined. Nothing is proved about the SymPy side.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import sympy
from flint import fmpq
from sympy.core.function import AppliedUndef

from symloss.formulas.printing import extended, plain, show
from symloss.formulas.spellings import SPELLINGS
from symloss.kernel.errors import InputError
from symloss.kernel.functions import KEYS, polygamma
from symloss.kernel.terms import (
    FALSE,
    HALF,
    ONE,
    PI,
    RELATIONS,
    TRUE,
    Term,
    add,
    all_of,
    any_of,
    call,
    compare,
    ipow,
    mul,
    negate,
    num,
    subterms,
    var,
)
from symloss.kernel.text.parser import Parser, parse_condition, parse_formula
from symloss.kernel.text.source import Source

_RELATIONS = {signs: symbol for symbol, signs in RELATIONS.items()}
_BUILDERS: dict[str, Callable[..., Any]] = {
    "add": sympy.Add,
    "mul": sympy.Mul,
    "div": lambda above, below: above / below,
    "pow": sympy.Pow,
    "pi": lambda: sympy.pi,
    "max": sympy.Max,
    "min": sympy.Min,
    "where": lambda test, then, otherwise: sympy.Piecewise((then, test), (otherwise, True)),
    "and": sympy.And,
    "or": sympy.Or,
    "not": sympy.Not,
    "holds": lambda condition: condition,
    **{key: partial(spelling.sympy, sympy) for key, spelling in SPELLINGS.items()},
}


def to_sympy(term: Term, builders: Mapping[str, Callable[..., Any]] | None = None) -> Any:
    """The term in SymPy, with plain symbols. ``builders`` overrides how operations are built.

    >>> to_sympy(parse_formula("logit(q)/2"))
    log(q/(1 - q))/2
    """
    table, done = _BUILDERS | dict(builders or {}), dict[Term, Any]()
    term = plain(term)
    for node in subterms(term):
        args = [done[arg] for arg in node.args]
        match node.op:
            case "num":
                done[node] = sympy.Rational(int(node.data.p), int(node.data.q))
            case "var":
                done[node] = table.get("var", sympy.Symbol)(node.data)
            case "oo":
                done[node] = node.data * sympy.oo
            case "ipow":
                done[node] = args[0] ** node.data
            case "compare":
                done[node] = sympy.Rel(*args, _RELATIONS[node.data])
            case op:
                done[node] = (table.get(op) or getattr(sympy, op))(*args)
    return done[term]


def expression(text: str) -> Any:
    """A formula, a list, ``oo`` or ``-oo`` in SymPy. Unlike ``sympify``, this runs nothing."""
    if text.startswith("[") and text.index("]") == len(text) - 1:
        from symloss.kernel.classes.statement import items_of

        return sympy.Tuple(*map(expression, items_of(text)))
    if "[" in text or "sum(" in text or "softmax(" in text:
        builders = {name: sympy.Function(name) for name in ("sum", "softmax", "vector")}
        return to_sympy(_Results(Source(text)).read_formula(), builders)
    return to_sympy(extended(text))


class _Results(Parser):
    """Reads a result for N classes, and leaves what is done to its vectors unevaluated."""

    def build(self, node: ast.expr) -> Term:
        match node:
            case ast.List(elts=[_, _, *_]):
                return Term("vector", tuple(map(self.formula, node.elts)))
            case ast.Call(func=ast.Name(id="sum" | "softmax" as name), args=[body]):
                return Term(name, (self.formula(body),))
        return super().build(node)


def condition(text: str) -> Any:
    """A condition in SymPy."""
    return to_sympy(parse_condition(text))


def from_sympy(expr: Any) -> Term:
    """The expression as a term. A Float is the decimal that it prints as.

    >>> from symloss.formulas.printing import show
    >>> show(from_sympy(0.1 / sympy.sqrt(sympy.Symbol("q"))))
    '1/10/sqrt(q)'
    """
    if expr.is_Rational:
        return num(fmpq(expr.p, expr.q))
    if expr.is_Float:
        return parse_formula(str(expr))
    if expr.is_Symbol and expr.name.isidentifier() and expr.name not in ("E", "pi"):
        return var(expr.name)
    constants = {sympy.pi: PI, sympy.E: call("exp", 1), sympy.true: TRUE, sympy.false: FALSE}
    if expr in constants:
        return constants[expr]
    if expr.is_Add:
        return add(*map(from_sympy, expr.as_ordered_terms()))
    if expr.is_Mul or expr.is_Pow:
        return _quotient(expr.as_ordered_factors())
    if expr.is_Relational:
        return compare(from_sympy(expr.lhs), expr.rel_op, from_sympy(expr.rhs))
    if isinstance(expr, sympy.Piecewise):
        return _branches(expr.args)
    name = type(expr).__name__.lower()
    # A kink that was hidden from SymPy looks like an unknown function.
    if name not in ("abs", "max", "min") and (text := _generic_text(expr)) is not None:
        return var(text)  # which is printed as it stands
    connectives: dict[str, Callable[..., Term]] = {"and": all_of, "or": any_of, "not": negate}
    if name in connectives:
        return connectives[name](*map(from_sympy, expr.args))
    if name in ("max", "min"):
        term, *rest = map(from_sympy, expr.args)
        for other in rest:
            term = call(name, term, other)
        return term
    if name in KEYS and len(expr.args) == 1:
        return call(KEYS[name], from_sympy(expr.args[0]))
    return _from_polygamma(expr)


def _generic_text(expr: Any) -> str | None:
    """An unknown function's value, a derivative, a sum, an integral or a limit, as it is typed."""

    def called(name: str, *args: Any) -> str:
        texts = ("oo" if arg is sympy.oo else show(from_sympy(arg)) for arg in args)
        return f"{name}({', '.join(texts)})"

    match expr:
        case AppliedUndef() if expr.func.__name__.lower() not in KEYS:
            return called(expr.func.__name__, *expr.args)
        case sympy.Subs(expr=sympy.Derivative() as inner) if _primed(inner):
            values = dict(zip(expr.variables, expr.point, strict=True))
            return called(_primed(inner), *(arg.xreplace(values) for arg in inner.expr.args))
        case sympy.Derivative() if _primed(expr):
            return called(_primed(expr), *expr.expr.args)
        case sympy.Derivative() if expr.has(AppliedUndef) and expr.doit(deep=False) != expr:
            return called("", expr.doit(deep=False))
        case sympy.Derivative(variable_count=pairs) if not expr.has(AppliedUndef):
            text = show(from_sympy(expr.expr))
            for variable, order in pairs:
                text = f"diff({text}, {variable}, {order})"
            return text
        case sympy.Sum(limits=[limits]) if limits[1] == 1:
            return called("sum", limits[0], limits[2], expr.function)
        case sympy.Integral(limits=[limits]) if len(limits) == 2:
            return called("integral", *limits, expr.function)
        case sympy.Limit(args=[body, variable, end, side]) if end is sympy.oo or str(side) == "+":
            return called("limit", variable, end, body)
    return None


def _primed(derivative: Any) -> str:
    """The name with its primes, for a derivative of an unknown function in its first argument."""
    if not isinstance(derivative.expr, AppliedUndef) or len(derivative.variable_count) != 1:
        return ""
    (variable, order), (first, *others) = derivative.variable_count[0], derivative.expr.args
    if first != variable or any(other.has(variable) for other in others):
        return ""
    return str(derivative.expr.func.__name__) + "'" * int(order)


def _from_polygamma(expr: Any) -> Term:
    """A polygamma function, or one of the constants in which SymPy writes its values."""
    if expr is sympy.EulerGamma:
        return -polygamma(0, ONE)
    if isinstance(expr, sympy.polygamma | sympy.zeta) and expr.args[0].is_Integer:
        n, *x = expr.args
        if isinstance(expr, sympy.polygamma) and n >= 0:
            return polygamma(int(n), from_sympy(x[0]))
        if n >= 2 and not x:
            return polygamma(int(n) - 1, ONE) / int((-1) ** n * sympy.factorial(n - 1))
    raise InputError(f"{expr} has no counterpart in the formula language")


def _quotient(factors: list[Any]) -> Term:
    above, below = list[Term](), list[Term]()
    for factor in factors:
        if factor.is_Rational:
            above.append(num(factor.p))
            below.append(num(factor.q))
        elif not factor.is_Pow:
            above.append(from_sympy(factor))
        elif factor.exp.is_Rational and factor.exp < 0:
            below.append(_power(from_sympy(factor.base), from_sympy(-factor.exp)))
        else:
            above.append(_power(from_sympy(factor.base), from_sympy(factor.exp)))
    return mul(*above) / mul(ONE, *below)


def _power(base: Term, exponent: Term) -> Term:
    if exponent.op == "num" and exponent.data.q == 1:
        return ipow(base, int(exponent.data.p))
    return call("sqrt", base) if exponent is HALF else call("pow", base, exponent)


def _branches(pairs: Any) -> Term:
    (value, test), *rest = pairs
    if test is sympy.true:
        return from_sympy(value)
    if not rest:
        raise InputError("a Piecewise needs a last branch whose condition is True")
    return call("where", from_sympy(test), from_sympy(value), _branches(rest))
