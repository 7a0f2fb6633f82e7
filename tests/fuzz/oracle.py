"""Evaluates the formula language with fractions and mpmath. It shares no code with symloss."""

import ast
import operator
from fractions import Fraction
from functools import lru_cache
from math import isqrt

import mpmath

mp = mpmath.MPContext()
mp.dps = 120
CONFIRMING_DIGITS = (400, 1200)


class Undefined(ArithmeticError):
    """The formula has no value at the point."""


class Unclear(Exception):
    """The working precision cannot settle a sign."""


class Wrong(AssertionError):
    """The oracle contradicts symloss."""


def real(x):
    return mp.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else mp.mpf(x)


def exact(x, digits=60):
    """A fraction close to x."""
    return x if isinstance(x, Fraction) else Fraction(mp.nstr(x, digits))


def sign(x):
    if not isinstance(x, Fraction) and abs(x) < mp.ldexp(1, -3 * mp.prec // 4):
        raise Unclear  # it may be sin(pi)
    return (x > 0) - (x < 0)


def _arithmetic(operation):
    def apply(a, b):
        both_exact = isinstance(a, Fraction) and isinstance(b, Fraction)
        return operation(a, b) if both_exact else operation(real(a), real(b))

    return apply


def plus(a, b):
    total = _arithmetic(operator.add)(a, b)
    if not isinstance(total, Fraction) and abs(total) <= mp.ldexp(abs(real(a)), -3 * mp.prec // 4):
        raise Unclear  # nothing but rounding error is left
    return total


def minus(a, b):
    return plus(a, -b)


def times(a, b):
    if any(isinstance(x, Fraction) and x == 0 for x in (a, b)):
        return Fraction(0)
    return _arithmetic(operator.mul)(a, b)


def over(a, b):
    if sign(b) == 0:
        raise Undefined
    return times(a, 1 / b)


def whole_power(x, n):
    if isinstance(x, Fraction) and (x.numerator * x.denominator).bit_length() * abs(n) > 10**5:
        x = real(x)
    return x**n if n >= 0 else over(Fraction(1), x**-n)


def power(x, a):
    if sign(x) < 0 or (sign(x) == 0 and sign(a) <= 0):
        raise Undefined
    if sign(x) == 0:
        return Fraction(0)
    if isinstance(x, Fraction) and isinstance(a, Fraction):
        root = Fraction(isqrt(x.numerator), isqrt(x.denominator))
        if a.denominator == 1 or (a.denominator == 2 and root**2 == x):
            return whole_power(x if a.denominator == 1 else root, a.numerator)
    return FUNCTIONS["exp"](times(a, FUNCTIONS["log"](x)))


def _elementary(function, at=0, value=0, domain=lambda x: True, limit=None):
    """A function that is exact at one point, and too costly beyond ``limit``."""

    def apply(x):
        if not domain(x):
            raise Undefined
        if isinstance(x, Fraction) and x == at:
            return Fraction(value)
        if limit and abs(x) > limit:
            raise Unclear
        return function(real(x))

    return apply


def _within(low, high, closed=False):
    least = 0 if closed else 1
    return lambda x: min(sign(minus(x, Fraction(low))), sign(minus(Fraction(high), x))) >= least


def _larger(a, b):
    return a if _arithmetic(operator.ge)(a, b) else b


def _lambertw(x):
    if sign(plus(x, mp.exp(-1))) < 0:
        raise Undefined
    return Fraction(0) if isinstance(x, Fraction) and x == 0 else mp.lambertw(real(x)).real


def _lgamma(x):
    if sign(x) <= 0:
        raise Undefined
    return Fraction(0) if isinstance(x, Fraction) and x in (1, 2) else mp.loggamma(real(x))


def _polygamma(n, x):
    if sign(x) <= 0:
        raise Undefined
    if x > _HUGE:
        raise Unclear
    return mp.psi(int(n), real(x))


_HUGE = 10**60
FUNCTIONS = {
    "exp": _elementary(mp.exp, 0, 1, limit=_HUGE),
    "log": _elementary(mp.log, 1, 0, lambda x: sign(x) > 0),
    "sqrt": lambda x: power(x, Fraction(1, 2)),
    "abs": abs,
    "max": _larger,
    "min": lambda a, b: -_larger(-a, -b),
    "sigmoid": _elementary(mp.sigmoid, 0, Fraction(1, 2), limit=_HUGE),
    "logit": _elementary(lambda x: mp.log(x / (1 - x)), Fraction(1, 2), 0, _within(0, 1)),
    "softplus": _elementary(lambda x: mp.log1p(mp.exp(x)), None, limit=_HUGE),
    "cos": _elementary(mp.cos, 0, 1, limit=_HUGE),
    "cosh": _elementary(mp.cosh, 0, 1, limit=_HUGE),
    "tan": lambda x: over(FUNCTIONS["sin"](x), FUNCTIONS["cos"](x)),
    "asin": _elementary(mp.asin, domain=_within(-1, 1, closed=True)),
    "acos": _elementary(mp.acos, 1, 0, _within(-1, 1, closed=True)),
    "atanh": _elementary(mp.atanh, domain=_within(-1, 1)),
    "lambertw": _lambertw,
    "lgamma": _lgamma,
    "digamma": lambda x: _polygamma(0, x),
    "trigamma": lambda x: _polygamma(1, x),
    "polygamma": _polygamma,
    **{
        name: _elementary(getattr(mp, name), limit=_HUGE)
        for name in ("sin", "sinh", "tanh", "atan", "asinh", "erf")
    },
}
_OPERATORS = {ast.Add: plus, ast.Sub: minus, ast.Mult: times, ast.Div: over}
_RELATIONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.GtE: operator.ge,
    ast.Gt: operator.gt,
}
_RESERVED = {"pi", "E", "where", *FUNCTIONS}


def _bisect(f, low, high):
    """The point between low and high at which f changes sign."""
    at_low = sign(f(low))
    if at_low * sign(f(high)) >= 0:
        raise Unclear
    low, high = real(low), real(high)
    with mp.workprec(mp.prec * 8 // 7):  # so that no sign is clear where the root is used
        for _ in range(mp.prec):
            middle = (low + high) / 2
            try:
                at_middle = sign(f(middle))
            except Unclear:
                break  # f is 0 to the working precision
            if at_middle == at_low:
                low = middle
            else:
                high = middle
    return middle


@lru_cache(maxsize=512)
def function(text):
    """A formula or a condition, as a function of a dictionary of values."""
    return _compile(ast.parse(text, mode="eval").body, text)


def _compile(node, text):
    def part(child):
        return _compile(child, text)

    match node:
        case ast.Constant(value=bool(truth)):
            return lambda point: truth
        case ast.Constant():
            number = Fraction(text[node.col_offset : node.end_col_offset])
            return lambda point: number
        case ast.Name(id="pi" | "E" as name):
            return lambda point: +(mp.pi if name == "pi" else mp.e)
        case ast.Name(id=name):
            return lambda point: point[name]
        case ast.UnaryOp(op=ast.USub() | ast.Not()):
            inner, negated = part(node.operand), isinstance(node.op, ast.Not)
            return lambda point: not inner(point) if negated else -inner(point)
        case ast.BinOp(op=ast.Pow()):
            base, exponent = part(node.left), part(node.right)
            literal = not any(isinstance(n, ast.Name) for n in ast.walk(node.right))
            if literal and isinstance(n := exponent({}), Fraction) and n.denominator == 1:
                return lambda point: whole_power(base(point), int(n))
            return lambda point: power(base(point), exponent(point))
        case ast.BinOp():
            left, right, apply = part(node.left), part(node.right), _OPERATORS[type(node.op)]
            return lambda point: apply(left(point), right(point))
        case ast.BoolOp():
            parts, join = list(map(part, node.values)), all if type(node.op) is ast.And else any
            return lambda point: join(condition(point) for condition in parts)
        case ast.Compare():
            sides = list(map(part, [node.left, *node.comparators]))
            links = list(zip(sides, node.ops, sides[1:], strict=False))
            return lambda point: all(
                _RELATIONS[type(op)](sign(minus(a(point), b(point))), 0) for a, op, b in links
            )
        case ast.Call(func=ast.Name(id="where"), args=args):
            test, then, otherwise = map(part, args)
            return lambda point: then(point) if test(point) else otherwise(point)
        case ast.Call(func=ast.Name(id="root_of"), args=[body, low, high]):
            (name,) = {n.id for n in ast.walk(body) if isinstance(n, ast.Name)} - _RESERVED
            f, low, high = part(body), part(low), part(high)
            return lambda point: _bisect(lambda x: f({name: x}), low(point), high(point))
        case ast.Call(func=ast.Name(id=name), args=args):
            parts, apply = list(map(part, args)), FUNCTIONS[name]
            return lambda point: apply(*(argument(point) for argument in parts))
    raise SyntaxError(f"the oracle cannot read {ast.unparse(node)}")


def value(text, **point):
    return function(text)(point)


def holds(text, point):
    """Whether a condition is defined and true."""
    try:
        return function(text)(point)
    except Undefined:
        return False


def surely(test):
    """Whether a test is true at the working precision, and at much higher ones too."""
    try:
        for digits in (mp.dps, *CONFIRMING_DIGITS):
            with mp.workdps(digits):
                if not test():
                    return False
    except (Unclear, Undefined):
        return False
    return True


def settle(test):
    """The value of a test at the first two precisions that agree on it, or None."""
    found = []
    for digits in (mp.dps, 2 * mp.dps, *CONFIRMING_DIGITS):
        try:
            with mp.workdps(digits):
                found.append(test())
        except (Unclear, Undefined):
            continue
        if found[-2:] == [found[-1]] * 2:
            return found[-1]
    return None
