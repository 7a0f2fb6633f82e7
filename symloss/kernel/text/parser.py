"""Reads the formula language into terms. Nothing here enlarges a domain: ``x/x`` stays."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from types import MappingProxyType

from flint import fmpq, fmpz

from symloss.kernel.errors import InputError
from symloss.kernel.functions import KEYS, MAX_POLYGAMMA, polygamma
from symloss.kernel.terms import (
    FALSE,
    NEG,
    NIL,
    ONE,
    PI,
    POS,
    TRUE,
    ZERO,
    Term,
    add,
    all_of,
    any_of,
    call,
    compare,
    div,
    ipow,
    mul,
    negate,
    num,
    subterms,
    var,
)
from symloss.kernel.text.source import MAX_DEPTH, Source, called, names_in, source_of, whole_number

MAX_DIGITS = 4_000  # of a numerator or denominator, typed or computed
MAX_EXPONENT = 10_000  # powers of powers multiply
MAX_PARTS = 100_000  # once fixed names are written out
_MAX_BITS = MAX_DIGITS * 10 // 3

NOTHING: Mapping[str, Term] = MappingProxyType({})
NOT_REAL = frozenset({"oo", "inf", "nan"})
CONSTANTS = {"pi": PI, "E": call("exp", 1)}
_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"}
# These two tables are closed. A new name goes in the ``names`` of its ``Function``.
_SYNONYMS = {
    "ln": "log", "Abs": "abs", "fabs": "abs", "absolute": "abs", "expit": "sigmoid",
    "maximum": "max", "Max": "max", "minimum": "min", "Min": "min", "clamp_min": "max",
    "clamp_max": "min", "power": "pow", "clip": "clamp", "clip_by_value": "clamp",
    "arcsin": "asin", "arccos": "acos", "arctan": "atan", "arcsinh": "asinh", "arctanh": "atanh",
    "log_sigmoid": "logsigmoid",
}  # fmt: skip
_SHORTHANDS: dict[str, Callable[[Term], Term]] = {
    "log1p": lambda x: call("log", 1 + x),
    "expm1": lambda x: call("exp", x) - 1,
    "log2": lambda x: call("log", x) / call("log", 2),
    "log10": lambda x: call("log", x) / call("log", 10),
    "logsigmoid": lambda x: -call("softplus", -x),
    "erfc": lambda x: 1 - call("erf", x),
    "relu": lambda x: call("max", 0, x),
    "sign": lambda x: call("where", compare(x, ">"), 1, call("where", compare(x, "<"), -1, 0)),
    "rsqrt": lambda x: 1 / call("sqrt", x),
}
_ARITY = {"where": 3, "pow": 2, "xlogy": 2, "polygamma": 2, "square": 1} | dict.fromkeys(
    [*KEYS, *_SHORTHANDS], 1
)
_NOT_ARRAYS = ("", "self.", "math.", "sp.", "sympy.", "mp.", "mpmath.", "jax.lax.")
FUNCTION_NAMES = frozenset({*_ARITY, *_SYNONYMS, "max", "min", "clamp"})
# Stored statements may use any other name for a variable, or for a theory's own function. So the
# next two sets never grow, and any other function's name means that function only in a call.
_NOT_VARIABLES = frozenset(
    {"log", "ln", "exp", "sqrt", "abs", "sigmoid", "logit", "softplus", "erf", "max", "min"}
    | {"sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "atanh"}
    | {"where"}
)
RESERVED_NAMES = frozenset(
    {*_NOT_VARIABLES, *_SYNONYMS, *_SHORTHANDS, "pow", "xlogy", "square", "clamp"}
)


def parse_formula(text: str, fixed: Mapping[str, Term] = NOTHING) -> Term:
    """The formula as a term, with the fixed names put in as literals.

    >>> parse_formula("x^n", {"n": num(2)})
    ipow(2, x)
    """
    return Parser(source_of(text), fixed).read_formula()


def parse_condition(text: str, fixed: Mapping[str, Term] = NOTHING) -> Term:
    """The condition as a term, with the fixed names put in as literals."""
    return Parser(source_of(text), fixed).read_condition()


def settle(condition: Term) -> Term:
    """The condition with its comparisons of rationals decided. Its domain stays the same."""
    op, args = condition.op, condition.args
    if op == "compare" and args[0].op == args[1].op == "num":
        gap = args[0].data - args[1].data
        return TRUE if condition.data & (POS if gap > 0 else NEG if gap < 0 else ZERO) else FALSE
    if op == "not":
        inner = settle(args[0])
        return FALSE if inner is TRUE else TRUE if inner is FALSE else negate(inner)
    if op not in ("and", "or"):
        return condition
    join, decisive = (all_of, FALSE) if op == "and" else (any_of, TRUE)
    parts = [settle(arg) for arg in args]
    return join(*(parts[: parts.index(decisive) + 1] if decisive in parts else parts))


def vanishes(term: Term) -> bool:
    """Whether the term is visibly zero wherever it is defined."""
    if term.op in ("add", "mul"):
        return (all if term.op == "add" else any)(map(vanishes, term.args))
    return term is NIL or (term.op == "div" and vanishes(term.args[0]))


def _divides_by_zero(term: Term) -> bool:
    if term.op == "div":
        return vanishes(term.args[1]) or _divides_by_zero(term.args[0])
    return term.op == "mul" and any(map(_divides_by_zero, term.args))


class Parser:
    """Reads one text. A subclass extends the language through ``name``, ``apply`` or ``build``.

    ``label`` is the fixed name, if any, for which 0*log(0) is read as 0.
    """

    def __init__(
        self, source: Source, fixed: Mapping[str, Term] = NOTHING, label: str | None = None
    ) -> None:
        self.source, self.fixed, self.label = source, fixed, label
        self._depth = 0
        self._times_zero = False

    def read_formula(self) -> Term:
        return _within_limits(self.formula(self.source.tree))

    def read_condition(self) -> Term:
        return _within_limits(self.condition(self.source.tree))

    def formula(self, node: ast.expr) -> Term:
        return self._descend(self.build, node)

    def condition(self, node: ast.expr) -> Term:
        return self._descend(self._build_condition, node)

    def _descend(self, build: Callable[[ast.expr], Term], node: ast.expr) -> Term:
        self._depth += 1
        term = build(node) if self._depth <= MAX_DEPTH else None
        self._depth -= 1
        if term is None or term.depth > MAX_DEPTH:
            raise self.source.error(f"the limit on nesting is {MAX_DEPTH} levels", node)
        for part in (term, *term.args):
            if part.op == "num" and part.data.height_bits() > _MAX_BITS:
                raise self._too_large(node)
        return term

    def _too_large(self, node: ast.expr) -> InputError:
        return self.source.error(f"the limit on a number is {MAX_DIGITS} digits", node)

    def build(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(value=str(digits)):
                return self._number(digits, node)
            case ast.Name(id=name):
                return self.name(name, node)
            case ast.List(elts=[inner]) | ast.UnaryOp(op=ast.UAdd(), operand=inner):
                return self.formula(inner)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                terms = [(self.formula(part), op) for part, op in chain(node, ast.Add, ast.Sub)]
                return add(*(-term if op is ast.Sub else term for term, op in terms))
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                return self._product(chain(node, ast.Mult, ast.Div))
            case ast.UnaryOp(op=ast.USub()):
                return -self.formula(node.operand)
            case ast.BinOp(op=ast.Pow()):
                return self.power(self.formula(node.left), self.formula(node.right), node)
            case ast.IfExp():
                return self._choice(node.test, node.body, node.orelse)
            case ast.Call(func=ast.Name(id=name)):
                return self.apply(_SYNONYMS.get(name, name), node.args, node)
            case ast.Call(func=ast.Attribute(value=receiver, attr=name)):
                return self.apply(_SYNONYMS.get(name, name), [receiver, *node.args], node)
            case ast.Compare() | ast.BoolOp() | ast.Constant(value=bool()):
                fix = "Write where(condition, 1, 0) for its value as a number."
                raise self.source.error("this is a condition, not a formula", node, fix)
            case ast.List(elts=[_, _, *_]):
                fix = f"It goes with --classes {len(node.elts)}."
                raise self.source.error("a list has an entry for each class", node, fix)
            case ast.Tuple():
                fix = "Write decimals with a point, and a list in square brackets."
                raise self.source.error("a comma cannot stand here", node, fix)
            case ast.Subscript():
                fix = "Write a*(b) for a product. A loss of several classes needs --classes N."
                raise self.source.error("indexing is not part of the formula language", node, fix)
        raise self.source.error("this is not part of the formula language", node)

    def _build_condition(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(value=bool(truth)):
                return TRUE if truth else FALSE
            case ast.Compare():
                sides = [self.formula(side) for side in (node.left, *node.comparators)]
                signs = [_RELATIONS[type(op)] for op in node.ops]
                return all_of(*map(compare, sides, signs, sides[1:]))
            case ast.BoolOp():
                join = all_of if isinstance(node.op, ast.And) else any_of
                return join(*map(self.condition, node.values))
            case ast.BinOp(op=ast.BitAnd() | ast.BitOr()):
                join = all_of if isinstance(node.op, ast.BitAnd) else any_of
                return join(self.condition(node.left), self.condition(node.right))
            case ast.UnaryOp(op=ast.Not() | ast.Invert()):
                return negate(self.condition(node.operand))
            case ast.Tuple():
                raise self.source.error("a comma does not join conditions", node, "Use 'and'.")
        self.formula(node)
        fix = "Compare it with something, as in x >= 0."
        raise self.source.error("this is a formula, not a condition", node, fix)

    def _number(self, digits: str, node: ast.expr) -> Term:
        mantissa, _, exponent = digits.lower().partition("e")
        whole, _, fraction = mantissa.partition(".")
        if len(digits) > MAX_DIGITS or abs(int(exponent or 0)) > MAX_DIGITS:
            raise self._too_large(node)
        return num(fmpz(whole + fraction) * fmpq(10) ** (int(exponent or 0) - len(fraction)))

    def name(self, name: str, node: ast.expr) -> Term:
        if name in CONSTANTS:
            return CONSTANTS[name]
        if name in self.fixed:
            return self.fixed[name]
        if name in NOT_REAL:
            fix = "Leave out an infinite bound: x > 0 says it all."
            raise self.source.error(f"{name} is not a real number", node, fix)
        if name in _NOT_VARIABLES or "'" in name:
            fix = f"Write {name}(...). The model's output is q, or z for a score such as a logit."
            raise self.source.error(f"{name} is a function, and needs an argument", node, fix)
        return var(name)

    def power(self, base: Term, exponent: Term, node: ast.expr) -> Term:
        if exponent.op == "num" and abs(exponent.data) > MAX_EXPONENT:
            raise self.source.error(f"the limit on an exponent is {MAX_EXPONENT}", node)
        if exponent.op != "num" or exponent.data.q != 1:
            return call("exp", exponent) if base is CONSTANTS["E"] else call("pow", base, exponent)
        if base.op == "num" and (base.data.height_bits() - 1) * abs(exponent.data) > _MAX_BITS:
            raise self._too_large(node)
        return ipow(base, int(exponent.data.p))

    def _uses_label(self, node: ast.expr) -> bool:
        return self.label in names_in(node)

    def _factor(self, node: ast.expr) -> Term:
        """In a product, a comparison is 1 or 0, as it is in NumPy."""
        if not isinstance(node, ast.Compare):
            return self.formula(node)
        test = settle(self.condition(node))
        return ONE if test is TRUE else NIL if test is FALSE else call("where", test, 1, 0)

    def _product(self, factors: list[tuple[ast.expr, type]]) -> Term:
        terms = [self._factor(node) for node, _ in factors]
        if self.label is not None and not self._times_zero:
            above = [(i, node) for i, (node, op) in enumerate(factors) if op is ast.Mult]
            if any(vanishes(terms[i]) and self._uses_label(node) for i, node in above):
                self._times_zero = True
                for i, node in above:
                    terms[i] = self._factor(node)
                self._times_zero = False
        product = ONE
        for term, (node, op) in zip(terms, factors, strict=True):
            product = mul(product, term) if op is ast.Mult else div(product, term)
            constant = product.args[0] if product.op == "mul" else product
            if constant.op == "num" and constant.data.height_bits() > _MAX_BITS:
                raise self._too_large(node)
        return product

    def _choice(self, test: ast.expr, then: ast.expr, otherwise: ast.expr) -> Term:
        condition = settle(self.condition(test))
        first, second = self.formula(then), self.formula(otherwise)
        if condition is TRUE or condition is FALSE:
            return first if condition is TRUE else second
        return call("where", condition, first, second)

    def apply(self, name: str, args: list[ast.expr], node: ast.Call) -> Term:
        """The function ``name`` at the arguments."""
        if name == "sigma" and self.source.text[self.source.span(node)[0]] != "s":
            name = "sigmoid"  # as papers write it, with the Greek letter
        if name not in FUNCTION_NAMES:
            problem = f"unknown function {name}"
            raise self.source.mistake(
                "unknown function", problem, node.func, name, node, self.fixed
            )
        name = KEYS.get(name, name)
        if name in ("max", "min", "clamp"):
            self._refuse_other_operands(name, args, node)
        if name == "clamp":
            return self._clamp(args, node)
        if node.keywords:
            raise self.source.error(f"{name} takes no named arguments", node.keywords[0].value)
        if len(args) != _ARITY.get(name, max(2, len(args))):
            count = _ARITY.get(name, "2 or more")
            problem = f"{name} takes {count} argument{'' if count == 1 else 's'}, not {len(args)}"
            raise self.source.error(problem, node)
        if name == "where":
            return self._choice(*args)
        if name == "xlogy" and self.label is not None:
            logarithm = ast.copy_location(ast.Call(ast.Name("log", ast.Load()), args[1:], []), node)
            return self._product([(args[0], ast.Mult), (logarithm, ast.Mult)])
        terms = [self.formula(arg) for arg in args]
        if name == "xlogy":
            return call("where", compare(terms[0], "=="), 0, terms[0] * call("log", terms[1]))
        if name in ("pow", "square"):
            return self.power(terms[0], terms[1] if name == "pow" else num(2), node)
        if self._times_zero and name.startswith("log") and self._uses_label(node):
            inner = 1 + terms[0] if name == "log1p" else terms[0]
            if name != "logsigmoid" and (vanishes(inner) or _divides_by_zero(inner)):
                return NIL
        if name in ("max", "min"):
            return fold(name, terms)
        if name == "polygamma":
            return polygamma(self._order(terms[0], args[0]), terms[1])
        return _SHORTHANDS[name](terms[0]) if name in _SHORTHANDS else call(name, *terms)

    def _order(self, order: Term, node: ast.expr) -> int:
        if order.op != "num" or order.data.q != 1 or not 0 <= order.data <= MAX_POLYGAMMA:
            problem = f"the order of polygamma is a whole number from 0 to {MAX_POLYGAMMA}"
            raise self.source.error(problem, node)
        return int(order.data.p)

    def takes_axis(self, node: ast.Call) -> bool:
        """In z.max(-1) and np.max(z, 1) the number is an axis, unlike in max(z, 0)."""
        return called(node) in ("max", "min") and self._is_array_code(node)

    def _is_array_code(self, node: ast.Call) -> bool:
        function = node.func
        return not isinstance(function, ast.Name) or self.source.prefix(function) not in _NOT_ARRAYS

    def _refuse_other_operands(self, name: str, args: list[ast.expr], node: ast.Call) -> None:
        """These functions take any number of operands, so an axis or a module would pass as one."""
        match node.func:
            case ast.Attribute(value=ast.Name(id=owner)) if owner not in ("x", "y", "q", "z"):
                alone = name == "clamp" or self.takes_axis(node)  # as a module's, it would do too
                if (len(args) > 2 and name != "clamp") or (
                    alone and args[1:] and names_in(args[1]) & {"y", "q", "z"}
                ):
                    fix = (
                        f"Leave out a library's name, and write an operand as {name}({owner}, ...)."
                    )
                    raise self.source.error(f"{owner} could be a library or a value", node, fix)
        if self.takes_axis(node) and args[1:] and whole_number(args[1]) is not None:
            fix = f"Write {name}imum(a, b) to compare two values."
            raise self.source.error(f"in array code, this is the axis of {name}", args[1], fix)
        if name != "clamp" and len(args) > 2 and self._is_array_code(node):
            fix = f"Write {name}(a, b, c), with no prefix, to compare more."
            raise self.source.error("array code compares two values at a time", args[2], fix)

    def _clamp(self, args: list[ast.expr], node: ast.Call) -> Term:
        bounds = dict(zip(("min", "max"), args[1:], strict=False))
        bounds |= {(word.arg or "").rpartition("_")[2]: word.value for word in node.keywords}
        if (
            not args
            or not bounds
            or len(bounds.keys() & {"min", "max"}) != len(args + node.keywords) - 1
        ):
            raise self.source.error(
                "these are not clamp's arguments", node, "Write clamp(x, lo, hi)."
            )
        term = self.formula(args[0])
        for side, function in (("min", "max"), ("max", "min")):
            match bounds.get(side):
                case None | ast.Constant(value=None):
                    pass
                case bound:
                    term = call(function, term, self.formula(bound))
        return term


def fold(name: str, terms: list[Term]) -> Term:
    """``max`` or ``min`` of any number of terms, two at a time."""
    if len(terms) == 1:
        return terms[0]
    half = (len(terms) + 1) // 2
    return call(name, fold(name, terms[:half]), fold(name, terms[half:]))


def chain(node: ast.expr, plain: type, inverse: type) -> list[tuple[ast.expr, type]]:
    """The operands of a run of + and -, or of * and /, each with the operator before it."""

    def backwards(node: ast.expr) -> Iterator[tuple[ast.expr, type]]:
        while isinstance(node, ast.BinOp) and type(node.op) in (plain, inverse):
            yield node.right, type(node.op)
            node = node.left
        yield node, plain

    return list(backwards(node))[::-1]


def _within_limits(term: Term) -> Term:
    parts: dict[Term, int] = {}
    degree: dict[Term, int] = {}
    for node in subterms(term):
        sizes = [parts[arg] for arg in node.args]
        # Of a vector's entries, each class sees one.
        parts[node] = 1 + (max(sizes, default=0) if node.op in ("list", "entry") else sum(sizes))
        inner = max((degree[arg] for arg in node.args), default=1)
        degree[node] = inner * max(1, abs(node.data)) if node.op == "ipow" else inner
    if degree[term] > MAX_EXPONENT:
        raise InputError(f"the limit on an exponent is {MAX_EXPONENT}; powers of powers multiply")
    if parts[term] > MAX_PARTS:
        raise InputError(f"written out, the formula has more than {MAX_PARTS} parts")
    return term
