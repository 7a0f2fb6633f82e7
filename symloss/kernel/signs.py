"""Arithmetic on sets of signs."""

from __future__ import annotations

from flint import fmpq

from symloss.kernel.terms import ANY, NEG, NONZERO, POS, ZERO


def of(value: fmpq | int) -> int:
    return POS if value > 0 else NEG if value < 0 else ZERO


def flip(signs: int) -> int:
    return signs & ZERO | (POS if signs & NEG else 0) | (NEG if signs & POS else 0)


def product(left: int, right: int) -> int:
    result = ZERO if left & ZERO else 0
    return result | (right if left & POS else 0) | (flip(right) if left & NEG else 0)


def power(signs: int, exponent: int) -> int:
    """For an exponent other than zero. A negative one presumes that the base is not zero."""
    result = signs if exponent % 2 else signs & ZERO | (POS if signs & NONZERO else 0)
    return result if exponent > 0 else result & NONZERO


def total(left: int, right: int) -> int:
    either = left | right
    return ANY if either & NONZERO == NONZERO else either & NONZERO | left & right & ZERO


def within(signs: int, allowed: int) -> bool:
    return signs & ~allowed == 0


def is_single(signs: int) -> bool:
    return signs in (NEG, ZERO, POS)
