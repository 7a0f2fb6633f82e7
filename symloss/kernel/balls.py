"""Arb enclosures of terms and of their Taylor series.

Each operation confirms its domain with a comparison that returned True, and a value that is not
finite is refused at once, because Arb's NaN makes every comparison False and can vanish again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache, reduce
from operator import add, mul

from flint import arb, arb_series, fmpq, fmpq_mpoly

from symloss.kernel.errors import Rejected
from symloss.kernel.functions import DEFINITIONS, PRIMITIVES, Ball
from symloss.kernel.meter import tick
from symloss.kernel.precision import precision
from symloss.kernel.terms import ANY, NEG, NIL, NONNEG, NONPOS, POS, ZERO, Term, subterms, var

Box = Mapping[str, tuple[fmpq, fmpq]]
MAX_ORDER = 9
PRECISIONS = (64, 256, 1024, 8192)
_ZERO = arb(0)
_Power = tuple[int, int]  # the index of an argument, and its exponent


class Unsure(Rejected):
    """The enclosure is too wide to confirm that the term is defined."""


def ball_signs(value: Ball) -> int:
    """The signs that a ball, or the constant coefficient of a series, may have."""
    if isinstance(value, arb_series):  # it may leave zero nearby, so no weak sign is enough
        return POS if value[0] > 0 else NEG if value[0] < 0 else ANY
    if value > _ZERO:
        return POS
    if value < _ZERO:
        return NEG
    return (NONNEG if value >= 0 else ANY) & (NONPOS if value <= 0 else ANY)


def enclose(term: Term, known: dict[Term, Ball]) -> Ball:
    """The term's value. ``known`` gives the variables' values, and gains those of the parts."""
    value = known.get(term)
    if value is None:
        value = _enclose(term, known)
        if not (
            value.is_finite() if type(value) is arb else all(c.is_finite() for c in value.coeffs())
        ):
            raise Unsure("an enclosure is not finite")
        known[term] = value
    return value


def _need(value: Ball, *allowed: int) -> Ball:
    if ball_signs(value) not in allowed:
        raise Unsure("an enclosure does not stay in its function's domain")
    return value


def _power(value: Ball, exponent: int) -> Ball:
    """By multiplication, since Arb's own power of a ball around zero is NaN."""
    if exponent <= 1:
        return value if exponent else arb(1)
    half = _power(value, exponent // 2)
    square = half * half
    if type(square) is arb:
        square = square.nonnegative_part()
    return square * value if exponent % 2 else square


@lru_cache(maxsize=4096)
def _monomials(polynomial: Term) -> tuple[list[_Power], list[tuple[arb | fmpq, list[int]]]]:
    """The powers that occur; and each coefficient, with the places of its powers in that list."""
    places: dict[_Power, int] = {}
    rows = []
    for exponents, coefficient in polynomial.data.value.terms():
        powers = [(index, int(n)) for index, n in enumerate(exponents) if n]
        # A whole number is a ball of radius zero at every precision, so it can be kept as one.
        constant = arb(coefficient.p) if coefficient.q == 1 else coefficient
        rows.append((constant, [places.setdefault(power, len(places)) for power in powers]))
    return list(places), rows


def _polynomial(term: Term, args: list[Ball]) -> Ball:
    powers, rows = _monomials(term)
    values = [args[index] if n == 1 else _power(args[index], n) for index, n in powers]
    total = _ZERO
    for monomial, places in rows:
        for place in places:
            monomial = values[place] * monomial
        total = total + monomial
    return total


@lru_cache(maxsize=4096)
def _unfolded(term: Term) -> Term:
    return DEFINITIONS[term.op](*term.args)


def _enclose(term: Term, known: dict[Term, Ball]) -> Ball:
    op = term.op
    if op == "num":
        return arb(term.data)
    if op == "where":
        return enclose(term.args[1 if decide(term.args[0], known) else 2], known)
    if op in DEFINITIONS:
        return enclose(_unfolded(term), known)
    args = []
    for arg in term.args:  # most are known, and a call costs more than the arithmetic
        args.append(known[arg] if arg in known else enclose(arg, known))
    match op:
        case "poly":
            return _polynomial(term, args)
        case "mul":
            return reduce(mul, args)
        case "add":
            return reduce(add, args)
        case "div":
            return args[0] / _need(args[1], POS, NEG)
        case "expk":
            return (arb(term.data) * args[0]).exp()
        case "ipow":
            return _power(
                1 / _need(args[0], POS, NEG) if term.data < 0 else args[0], abs(term.data)
            )
        case "pow" if ball_signs(args[0]) == ZERO and ball_signs(args[1]) == POS:
            return _ZERO
        case "pow":
            return (args[1] * _need(args[0], POS).log()).exp()
        case "pi":
            return arb.pi()
        case "abs":
            return _larger(args[0], -args[0])
        case "max":
            return reduce(_larger, args)
        case "min":
            return -reduce(_larger, [-arg for arg in args])
    function = PRIMITIVES.get(op)
    if function is None or function.enclose is None:
        raise Unsure(f"this {op} has no value")
    if function.above is NIL:
        _need(args[0], POS)
    elif function.above is not None:
        _need(args[0] - enclose(function.above, known), POS)
    return function.enclose(args[0])


def _larger(left: Ball, right: Ball) -> Ball:
    if type(left) is arb and type(right) is arb:
        return left.max(right)
    return left if ball_signs(_need(left - right, POS, NEG)) == POS else right


def decide(condition: Term, known: dict[Term, Ball]) -> bool:
    """The condition's value at every point of the balls."""
    tick(20)
    match condition.op:
        case "compare":
            left, right = (enclose(arg, known) for arg in condition.args)
            possible = ball_signs(left - right)
            if not possible & condition.data:
                return False
            if not possible & ~condition.data:
                return True
        case "not":
            return not decide(condition.args[0], known)
        case "and" | "holds":
            return all(decide(part, known) for part in condition.args)
        case "or":
            return any(decide(part, known) for part in condition.args)
    raise Unsure("a condition is not decided")


@lru_cache(maxsize=4096)
def _operations(term: Term) -> int:
    return sum(len(t.args) * (len(t.data.value) if t.op == "poly" else 1) for t in subterms(term))


def _work(term: Term, bits: int) -> int:
    return (10 + _operations(term)) * (20 + bits**2 // 10_000)


@lru_cache(maxsize=8192)
def constant_signs(term: Term) -> int:
    for bits in PRECISIONS:
        tick(_work(term, bits))
        try:
            with precision(bits):
                found = ball_signs(enclose(term, {}))
        except Unsure:
            continue
        if found in (NEG, ZERO, POS):
            return found
    return ANY


def coefficient_signs(value: fmpq_mpoly, constants: dict[int, Term]) -> set[int]:
    """The signs of a polynomial's coefficients, with constants put for some of its variables."""
    tick(30 * len(value) * len(constants))
    rows: dict[tuple[int, ...], arb] = defaultdict(arb)
    with precision(PRECISIONS[1]):
        try:
            known = {index: enclose(constant, {}) for index, constant in constants.items()}
        except Unsure:
            return {ANY}
        for powers, coefficient in value.terms():
            parts = (_power(ball, int(powers[index])) for index, ball in known.items())
            others = tuple(int(n) for index, n in enumerate(powers) if index not in known)
            rows[others] += reduce(mul, parts, arb(coefficient))
    return set(map(ball_signs, rows.values()))


def box_signs(term: Term, box: Box, order: int, bits: int) -> int:
    """The signs of a term on a closed box, by a Taylor form in each variable in turn.

    Any result but ANY also confirms that the term is defined there. Order 0 is plain intervals.
    """
    with precision(bits):
        tick((1 + order * len(box)) * _work(term, bits))
        whole = {var(name): arb(low).union(arb(high)) for name, (low, high) in box.items()}
        try:
            if order == 0:
                return ball_signs(enclose(term, whole))
            point = {x: ball.mid() for x, ball in whole.items()}
            total = enclose(term, dict(point))
            for x, ball in whole.items():
                step = ball - point[x]
                centre = _coefficients(term, point, x, order) if order > 1 else []
                point[x] = ball
                remainder = _coefficients(term, point, x, order + 1)[-1]  # Lagrange's
                for power, c in enumerate([*centre[1:], remainder], start=1):
                    total += c * _power(step, power)
            return ball_signs(total) if total.is_finite() else ANY
        except Unsure:
            return ANY


def _coefficients(term: Term, point: dict[Term, Ball], x: Term, count: int) -> list[arb]:
    series = enclose(term, point | {x: arb_series([point[x], 1], prec=count)})
    if type(series) is arb:
        return [series] + [arb(0)] * (count - 1)
    if series.prec < count:
        raise Unsure("a series is too short")
    return [series[n] for n in range(count)]
