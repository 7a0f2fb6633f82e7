"""Writes terms in the formula language."""

from __future__ import annotations

from functools import lru_cache

from symloss.formulas.spellings import SPELLINGS
from symloss.kernel.terms import (
    ANY,
    HALF,
    INFINITY,
    MINUS_INFINITY,
    ONE,
    RELATIONS,
    Term,
    add,
    call,
    ipow,
    mul,
    num,
    rebuild,
)
from symloss.kernel.text.parser import parse_formula

_OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _POWER, _ATOM = range(8)
_SYMBOLS = {signs: symbol for symbol, signs in RELATIONS.items()}


@lru_cache(maxsize=4096)
def plain(term: Term) -> Term:
    """Without the kernel's own operations, such as ``poly``, and equal wherever it is defined."""
    args = tuple(map(plain, term.args))
    if term.op == "poly":
        return add(
            *(
                mul(coefficient, *(ipow(g, int(n)) for g, n in zip(args, powers, strict=True) if n))
                for powers, coefficient in term.data.value.terms()
            )
        )
    if term.op in SPELLINGS:
        return call(SPELLINGS[term.op].key, *args)
    if term.op != "expk":
        return rebuild(term, args) if args else term
    product, divisor = args[0].args if args[0].op == "div" else (args[0], ONE)
    factors = list(product.args) if product.op == "mul" else [product]
    logarithm = next((factor for factor in factors if factor.op == "log"), None)
    if logarithm is None:
        return call("exp", num(term.data) * args[0])
    factors.remove(logarithm)
    exponent = mul(term.data, *factors) / divisor
    base = logarithm.args[0]
    return call("sqrt", base) if exponent is HALF else call("pow", base, exponent)


def show(term: Term) -> str:
    """The term as text that the parser reads back.

    >>> from symloss.kernel.terms import var
    >>> show((1 - var("q")) ** 2 / 2)
    '(1 - q)**2/2'
    """
    return _at_least(plain(term), _OR)


def _at_least(term: Term, level: int) -> str:
    text, own = _write(term)
    return text if own >= level else f"({text})"


def _is_negative(term: Term) -> bool:
    if term.op == "div":
        return _is_negative(term.args[0])
    leader = term.args[0] if term.op == "mul" else term
    return leader.op == "num" and leader.data < 0


def _negated(term: Term) -> Term:
    return _negated(term.args[0]) / term.args[1] if term.op == "div" else -term


def _write(term: Term) -> tuple[str, int]:
    op, args = term.op, term.args
    if _is_negative(term):
        return "-" + _at_least(_negated(term), _PRODUCT), _SUM
    match op:
        case "num":
            return str(term.data), _ATOM if term.data.q == 1 else _PRODUCT
        case "var":
            return term.data, _ATOM
        case "pi":
            return "pi", _ATOM
        case "oo":
            return ("oo", _ATOM) if term.data > 0 else ("-oo", _SUM)
        case "add":
            first = next((arg for arg in args if not _is_negative(arg)), args[0])
            rest = list(args)
            rest.remove(first)
            text = _at_least(first, _SUM)
            for arg in rest:
                sign, size = ("-", _negated(arg)) if _is_negative(arg) else ("+", arg)
                text += f" {sign} {_at_least(size, _PRODUCT)}"
            return text, _SUM
        case "mul" if args[0].op == "num" and args[0].data.q != 1:
            above = mul(int(args[0].data.p), *args[1:])
            return f"{_at_least(above, _PRODUCT)}/{args[0].data.q}", _PRODUCT
        case "mul":
            return "*".join(_at_least(arg, _POWER) for arg in args), _PRODUCT
        case "div":
            return f"{_at_least(args[0], _PRODUCT)}/{_at_least(args[1], _POWER)}", _PRODUCT
        case "ipow" | "pow":
            exponent = num(term.data) if op == "ipow" else args[1]
            return f"{_at_least(args[0], _ATOM)}**{_at_least(exponent, _ATOM)}", _POWER
        case "compare" if term.data in _SYMBOLS:
            left, right = (_at_least(arg, _SUM) for arg in args)
            return f"{left} {_SYMBOLS[term.data]} {right}", _COMPARE
        case "compare":
            return str(term.data == ANY), _ATOM
        case "and" | "or" if not args:
            return str(op == "and"), _ATOM
        case "and" | "or":
            return f" {op} ".join(
                _at_least(arg, _NOT) for arg in args
            ), _AND if op == "and" else _OR
        case "not":
            return "not " + _at_least(args[0], _ATOM), _NOT
        case "holds" | "bind":
            return _write(args[0])
        case "exp" if args[0] is ONE:
            return "E", _ATOM
        case _ if op in SPELLINGS:
            return SPELLINGS[op].text.format(_at_least(args[0], _OR)), _ATOM
    return f"{op}({', '.join(_at_least(arg, _OR) for arg in args)})", _ATOM


def extended(text: str) -> Term:
    """Reads back a formula in a result, which may also be ``oo`` or ``-oo``."""
    return {"oo": INFINITY, "-oo": MINUS_INFINITY}.get(text) or parse_formula(text)
