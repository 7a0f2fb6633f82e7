"""Arithmetic on sets of signs: which signs a result can have, given those of its operands.

>>> total(POS, POS | ZERO) == POS, product(NEG, NEG) == POS, total(POS, NEG) == ANY
(True, True, True)
"""

from __future__ import annotations

from flint import fmpq

from symloss.kernel.terms import ANY, NEG, NONZERO, POS, ZERO


def of(value: fmpq | int) -> int:
    if value == 0:
        return ZERO
    return POS if value > 0 else NEG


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
    if either & POS and either & NEG:
        return ANY
    # Nothing can cancel, so the sum is zero only if both parts are.
    return (either & NONZERO) | (left & right & ZERO)


def within(signs: int, allowed: int) -> bool:
    return signs & ~allowed == 0


def is_single(signs: int) -> bool:
    return signs in (NEG, ZERO, POS)
