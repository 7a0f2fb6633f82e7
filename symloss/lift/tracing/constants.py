"""Reads a float as the exact number that its author meant."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from symloss.formulas.printing import show
from symloss.kernel.terms import INFINITY, MINUS_INFINITY, ONE, PI, Term, call, num
from symloss.lift.tracing.building import NAN, div
from symloss.numeric.bigfloat import exact, value

_ULPS = 4  # the error that a few operations on constants can leave


@cache
def _named() -> dict[Term, float]:
    roots = [call("sqrt", x) for x in (num(2), PI, 2 * PI)]
    plain = [PI, 2 * PI, PI / 2, call("exp", ONE), *roots]
    plain += [call("log", x) for x in (num(2), num(10), 2 * PI)]
    named = [*plain, *(div(1, term) for term in plain), div(2, roots[1])]
    named.append(div(call("log", 2 * PI), 2))  # in a normal density
    return {term: value(term, {}) for term in named}


def read_float(
    number: float, dtype: Any = np.float64, classes: int | None = None
) -> tuple[Term, str | None]:
    """The exact number, and a sentence about it unless it is just what the float holds.

    With a number of ``classes``, it may be a short decimal that was shared among them.

    >>> read_float(0.1 / 50257, classes=50257)[0]
    1/502570
    >>> read_float(0.1 / 3)
    (1/30, '0.03333333333333333 is read as 1/30')
    >>> read_float(1 - 1e-8)[0], read_float(0.25)
    (99999999/100000000, (1/4, None))
    """
    if not math.isfinite(number):
        return NAN if math.isnan(number) else INFINITY if number > 0 else MINUS_INFINITY, None
    text = str(dtype(number))
    term = _simplest(number, Fraction(text), np.finfo(dtype), classes)
    if term.op == "num" and term.data == exact(number):
        return term, None
    written = show(term)
    if term.op == "num" and term.data == exact(Fraction(text)) and len(written) > 12:
        written = "that decimal exactly"
    return term, f"{text} is read as {written}"


def _shared(number: float, classes: int) -> Iterator[Fraction]:
    """What label smoothing makes of a short decimal e: e/N, e/(N - 1) and 1 - e + e/N."""
    for count in (classes, classes - 1):
        yield Fraction(f"{number * count:.3g}") / count
    kept = Fraction(classes - 1, classes)
    yield 1 - Fraction(f"{(1 - number) / kept:.2g}") * kept


def _simplest(number: float, shortest: Fraction, info: np.finfo[Any], classes: int | None) -> Term:
    slack = _ULPS * float(info.eps) * abs(number)
    digits = max(info.precision - 3, 3)
    brief = Fraction(f"{number:.{digits}g}")
    # 1 - 1e-7 in float32 is within the slack of 1, and is not 1: an epsilon is never dropped.
    near_integer = abs(number - round(number)) <= slack and abs(number) < 1.5
    if brief == shortest or near_integer:
        return num(exact(shortest))
    fraction = Fraction(number).limit_denominator(10 ** (info.precision // 3))
    shared = _shared(number, classes) if classes and abs(number) < 1 else ()
    for candidate in (*shared, brief, fraction):
        if abs(candidate - Fraction(number)) <= slack:
            return num(exact(candidate))
    for term, size in _named().items():
        if abs(abs(number) - size) <= slack / 2:
            return term if number > 0 else div(term, -1)
    narrow = np.float32(number) if abs(number) < 1e38 else np.float32(0)
    if float(narrow) == number and len(str(narrow)) <= 7:  # a float32 that was widened
        return num(exact(Fraction(str(narrow))))
    return num(exact(min(shortest, Fraction(number), key=lambda x: x.denominator)))
