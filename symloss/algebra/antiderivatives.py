"""SymPy's proposals for a loss that is given by its slopes. This runs in the worker."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sympy

from symloss.algebra.bridge import from_sympy, to_sympy
from symloss.kernel.errors import InputError
from symloss.kernel.terms import Term

_Q, _T = sympy.Symbol("q", positive=True), sympy.Symbol("t_", positive=True)


def antiderivatives(slope: Term, label: int) -> list[Term]:
    """Functions of q that may have this slope on (0, 1), and are zero at the label if finite."""
    flipped = 1 - _Q if label else _Q  # the distance from the label
    integrand = to_sympy(slope).subs(sympy.Symbol("q"), flipped) * (-1 if label else 1)
    for found in _integrals(sympy.powsimp(sympy.factor_terms(integrand))):
        real = found.replace(sympy.log, lambda x: sympy.log(-x if _is_negative(x) else x))
        start = real.subs(_Q, 0)
        endless = start.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan)
        start = real.subs(_Q, sympy.S.Half) if endless else start
        start = start.replace(lambda x: x.is_Pow and x.base == 0, lambda _: sympy.S.Zero)
        with suppress(InputError):
            return [from_sympy((real - start).subs(_Q, flipped))]
    return []


def _is_negative(expr: Any) -> bool:
    middle = expr.subs(_Q, sympy.S.Half)
    return bool(middle.subs(dict.fromkeys(middle.free_symbols, 1)).is_negative)


def _integrals(integrand: Any) -> Iterator[Any]:
    """Roots of q and 1 - q become rational in the root of the odds."""
    odds = _T**2 / (1 + _T**2)
    rooted = any(p.exp.is_Rational and p.exp.q == 2 for p in integrand.atoms(sympy.Pow))
    if rooted:
        moved = integrand.subs(_Q, odds).replace(sympy.Pow, lambda b, e: sympy.factor(b) ** e)
        moved = sympy.simplify(moved * odds.diff(_T))
        if moved.is_rational_function(_T):
            back = sympy.integrate(moved, _T).subs(sympy.atan(_T), sympy.asin(sympy.sqrt(_Q)))
            yield back.subs(_T, sympy.sqrt(_Q) / sympy.sqrt(1 - _Q))
    yield sympy.integrate(integrand, _Q, conds="none")
