"""Numerical helpers: values at points, simple rationals and roots. None of it is proof."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import cache
from itertools import islice, pairwise

from flint import arb, fmpq

from symloss.formulas.printing import show
from symloss.kernel import precision as shared
from symloss.kernel.balls import Unsure, decide, enclose
from symloss.kernel.terms import NEG, POS, ZERO, Term, var

BITS = 384
_ZERO, _TINY, _HUGE = arb(0), arb(2) ** -4000, arb(2) ** 4000
Function = Callable[[arb], arb | None]


def precision(bits: int = BITS) -> AbstractContextManager[None]:
    """The search's working precision, for the block."""
    return shared.precision(bits)


class Point:
    """Values for variables. It remembers the value of each term that it is asked about."""

    __slots__ = ("known",)

    def __init__(self, values: Mapping[str, arb | fmpq]) -> None:
        self.known: dict[Term, arb] = {var(name): arb(value) for name, value in values.items()}

    def value(self, term: Term) -> arb | None:
        if term in self.known:
            return self.known[term]
        if term.op == "oo":
            return arb.pos_inf() if term.data > 0 else arb.neg_inf()
        try:
            result: arb = enclose(term, self.known)
        except Unsure:
            return None
        return result

    def sign(self, term: Term) -> int:
        """NEG, POS, ZERO where the value cannot be told from zero, or 0 where there is none."""
        return sign_of(self.value(term))

    def truth(self, condition: Term) -> bool | None:
        try:
            return decide(condition, self.known)
        except Unsure:
            return None


def point_at(values: Mapping[str, Term]) -> Point:
    """A name whose value cannot be found is left out, so that nothing which needs it has one."""
    balls = {name: Point({}).value(value) for name, value in values.items()}
    return Point({name: ball for name, ball in balls.items() if ball is not None})


def sign_of(value: arb | None) -> int:
    if value is None:
        return 0
    if value > _ZERO:
        return POS
    return NEG if value < _ZERO else ZERO


def rational(value: arb) -> fmpq:
    """The midpoint, unless it is so large or small that it has to be clamped."""
    middle = value.mid()
    if abs(middle) < _TINY:
        return fmpq(0)
    if abs(middle) > _HUGE:
        return fmpq(2) ** 4000 * (1 if middle > 0 else -1)
    exact: fmpq = middle.fmpq()
    return exact


def simplest(low: fmpq | None, high: fmpq | None) -> fmpq:
    """The rational with the least denominator between two ends. None is infinite."""
    if low is not None and low == high:
        return low
    if (low is None or low < 0) and (high is None or high > 0):
        return fmpq(0)
    if low is None or low < 0:
        return -simplest(None if high is None else -high, None if low is None else -low)
    # The continued fraction of a/b < x < c/d, with its last two convergents.
    a, b = int(low.p), int(low.q)
    c, d = (1, 0) if high is None else (int(high.p), int(high.q))
    top, bottom, last_top, last_bottom = 1, 0, 0, 1
    while ((whole := a // b) + 1) * d >= c:
        a, b, c, d = d, c - whole * d, b, a - whole * b
        top, last_top = whole * top + last_top, top
        bottom, last_bottom = whole * bottom + last_bottom, bottom
    return fmpq((whole + 1) * top + last_top, (whole + 1) * bottom + last_bottom)


def approximations(value: fmpq, digits: int = 70) -> Iterator[fmpq]:
    """Simple rationals ever closer to a value."""
    last = None
    for places in (*range(1, 7), 8, 10, 13, 16, *range(20, digits + 1, 5)):
        margin = (abs(value) or fmpq(1)) / fmpq(10) ** places
        if (close := simplest(value - margin, value + margin)) != last:
            yield close
        last = close


def recognise(value: arb, digits: int = 60) -> fmpq | None:
    """The rational that a value is, to all appearances."""
    exact = rational(value)
    margin = max(abs(exact), fmpq(1, 10**digits)) / fmpq(10) ** digits
    guess = simplest(exact - margin, exact + margin)
    return guess if guess.height_bits() < 1.3 * digits else None


def nudged(value: fmpq) -> Iterator[tuple[fmpq, int, int]]:
    """Ways to come close to a value as base + digit/10**places, with a short base."""
    for base in (fmpq(0), *islice(approximations(value, 13), 8)):
        if base.height_bits() < 24 and (gap := value - base) != 0:
            places = len(str(gap.q)) - len(str(abs(gap.p)))
            for count in (places + 1, places):
                if 0 < abs(digit := int((gap * fmpq(10) ** count + fmpq(1, 2)).floor())) <= 10:
                    yield base, digit, count


def spell(value: Term) -> str:
    """A number as text, with a long one as in ``1/2 + 1e-40`` if it is such."""
    text = show(value)
    if value.op != "num" or len(text) <= 12:
        return text
    for base, digit, places in nudged(value.data):
        if base + digit / fmpq(10) ** places == value.data and abs(digit) < 10:
            if not base:
                return f"{digit}e{-places}"
            return f"{base} {'+' if digit > 0 else '-'} {abs(digit)}e{-places}"
    return text


def complexity(value: fmpq) -> int:
    return int(abs(value.p) + value.q + int(value < 0))


def root(function: Function, low: arb, high: arb, bits: int = 230) -> arb:
    """A point where a function changes sign, given that it does between two points."""
    at_low, at_high = function(low), function(high)
    if at_low is None or at_high is None:
        return low
    stuck = 0
    for turn in range(4 * bits):
        if not high - low > (abs(low) + abs(high)) * arb(2) ** -bits:
            break
        guess = (low - at_low.mid() * (high - low) / (at_high.mid() - at_low.mid())).mid()
        if abs(stuck) > 2 or not low < guess < high:
            guess = ((low + high) / 2).mid() if turn or not low < 0 < high else arb(0)
        value = function(guess)
        if value is None or sign_of(value) == ZERO:
            return guess
        if sign_of(value) == sign_of(at_low):  # the Illinois rule halves the end that stays
            low, at_low, stuck = guess, value, max(stuck, 0) + 1
            at_high = at_high / 2 if stuck > 1 else at_high
        else:
            high, at_high, stuck = guess, value, min(stuck, 0) - 1
            at_low = at_low / 2 if stuck < -1 else at_low
    return ((low + high) / 2).mid()


def along(term: Term, name: str) -> Function:
    return lambda x: Point({name: x}).value(term)


def sign_changes(function: Function, line: list[fmpq], bits: int = 230) -> list[fmpq]:
    """The first few roots that show as a change of sign between neighbours on a line."""
    found = [(x, sign) for x in line if (sign := sign_of(function(arb(x)))) in (POS, NEG)]
    changes = [(a, b) for (a, left), (b, right) in pairwise(found) if left != right]
    return [rational(root(function, arb(a).mid(), arb(b).mid(), bits)) for a, b in changes[:20]]


LADDER = (2, 3, 4, 6, 9, 13, 20, 30, 45, 60, 100)  # powers of ten, toward an end


@cache
def _units(parts: int, ladder: tuple[int, ...]) -> tuple[fmpq, ...]:
    """An increasing grid between 0 and 1."""
    tiny = [fmpq(1, 10**power) for power in ladder]
    even = [fmpq(k, parts) for k in range(1, parts)]
    return tuple(sorted({*tiny, *even, *(1 - t for t in tiny)}))


def spread(
    low: fmpq | None, high: fmpq | None, parts: int = 32, ladder: tuple[int, ...] = LADDER
) -> list[fmpq]:
    """An increasing grid inside an interval, which crowds toward both ends."""
    units = _units(parts, ladder)
    if low is not None and high is not None:
        return [low + (high - low) * t for t in units]
    lengths = [2 * t / (1 - t) for t in units]
    if low is not None:
        return [low + length for length in lengths]
    if high is not None:
        return [high - length for length in reversed(lengths)]
    return [*(-length for length in reversed(lengths)), fmpq(0), *lengths]
