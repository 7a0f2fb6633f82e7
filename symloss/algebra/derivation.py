"""SymPy's part: the risk's derivatives, and the solutions of the f' condition.

This runs in the worker. The solutions are only proposals, until the kernel has checked them.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import sympy

from symloss.algebra.bridge import from_sympy, to_sympy
from symloss.formulas.derivatives import has_kinks, mixed
from symloss.formulas.pieces import piecewise
from symloss.formulas.readability import length, shortest, upright
from symloss.kernel.errors import InputError
from symloss.kernel.terms import Term

_MAX_NODES = 450  # of an expression worth factoring
_MAX_DEGREE = 24


class sigmoid(sympy.Function):  # type: ignore[misc]
    def fdiff(self, argindex: int = 1) -> Any:
        return sigmoid(self.args[0]) * sigmoid(-self.args[0])


class softplus(sympy.Function):  # type: ignore[misc]
    def fdiff(self, argindex: int = 1) -> Any:
        return sigmoid(self.args[0])


def _log(argument: Any) -> Any:
    rest = argument - 1
    return softplus(rest.args[0]) if isinstance(rest, sympy.exp) else sympy.log(argument)


def _expression(term: Term) -> Any:
    """Kinks that are left depend on the parameters alone, and SymPy need not look inside them."""
    opaque = {name: sympy.Function(name) for name in ("abs", "max", "min")}
    return to_sympy(term, {"sigmoid": sigmoid, "softplus": softplus, "log": _log, **opaque})


def _is_small(expr: Any) -> bool:
    exponents = [power.exp.as_coeff_Add()[0] for power in expr.atoms(sympy.Pow)]
    return sum(1 for _ in sympy.preorder_traversal(expr)) <= _MAX_NODES and all(
        abs(exponent.p) <= _MAX_DEGREE for exponent in exponents
    )


@lru_cache(maxsize=256)  # a derivative is gathered again when it is tidied
def _gathered(expr: Any) -> Any:
    """With ``q**R/q`` as ``q**(R - 1)``."""
    symbolic = any(not power.exp.is_Number for power in expr.atoms(sympy.Pow))
    return sympy.powsimp(expr, combine="exp") if symbolic else expr


def _rewritings(expr: Any) -> Iterator[Any]:
    yield _gathered(expr)
    if _is_small(expr):
        yield _gathered(sympy.factor_terms(expr))
        flipped = [s for s in expr.atoms(sigmoid) if s.args[0].could_extract_minus_sign()]
        expr = expr.xreplace({s: 1 - sigmoid(-s.args[0]) for s in flipped})
        powers = [power for power in expr.atoms(sympy.Pow) if not power.exp.is_Number]
        if not powers:
            yield sympy.factor(expr)


def _tidy(expr: Any) -> Term:
    return shortest(upright(from_sympy(x)) for x in dict.fromkeys(_rewritings(expr)))


def derive(output: str, one: Term, zero: Term, slopes: bool) -> dict[str, Any]:
    """The risk's ``slope`` and ``hessian``, and proposals for the ``posterior`` map."""
    x, first = sympy.Symbol(output), 0 if slopes else 1

    def derivative(term: Term, order: int) -> Term:
        return piecewise(term, output, lambda piece: _tidy(_diff(_expression(piece), x, order)))

    partials = [[derivative(term, order) for term in (one, zero)] for order in (first, first + 1)]
    slope, hessian = (_expectation(*pair) for pair in partials)
    posterior = [] if has_kinks(*partials[0]) else _posteriors(*map(_expression, partials[0]))
    return {"slope": slope, "hessian": hessian, "posterior": posterior}


def _diff(expr: Any, x: Any, order: int) -> Any:
    for _ in range(order):
        expr = _gathered(expr.diff(x))
    return expr


def _expectation(one: Term, zero: Term) -> Term:
    mixture = mixed(one, zero)
    return mixture if has_kinks(mixture) else shortest([_tidy(_expression(mixture)), mixture])


def _posteriors(one: Any, zero: Any) -> list[Term]:
    """The p at which p*one + (1 - p)*zero is zero."""
    if zero == one or zero == 0:
        return []
    (a, below_a), (b, below_b) = (sympy.fraction(sympy.together(x)) for x in (-one, zero))
    against, towards = _without_common_factors(a * below_b, b * below_a)
    candidates = [zero / (zero - one), towards / (towards + against)]
    logit = sympy.powsimp(towards / against)
    weight, growth = logit.as_independent(sympy.exp, as_Add=False)
    if isinstance(growth, sympy.exp) and not weight.has(sympy.Symbol("q"), sympy.Symbol("z")):
        candidates.append(sigmoid(growth.args[0] + sympy.log(weight)))
    return _readable(candidates)[:2]


def _without_common_factors(left: Any, right: Any) -> tuple[Any, Any]:
    first, second = (set(sympy.Mul.make_args(sympy.factor_terms(x))) for x in (left, right))
    return sympy.Mul(*first - second), sympy.Mul(*second - first)


def solve(output: str, slope: Term) -> list[Term]:
    """Solutions of slope = 0 for the output, where it occurs in only one way."""
    if has_kinks(slope):
        return []
    x, equation = sympy.Symbol(output), to_sympy(slope)
    equation = sympy.numer(sympy.together(equation))
    polynomial = equation.as_poly() if _is_small(equation) else None
    unknowns = [gen for gen in polynomial.gens if gen.has(x)] if polynomial else []
    if len(unknowns) != 1 or polynomial is None or polynomial.degree(unknowns[0]) > 4:
        return []
    options = {"check": False, "simplify": False, "cubics": False, "quartics": False}
    return _readable(sympy.solve(equation, x, **options))


def _readable(candidates: list[Any]) -> list[Term]:
    """Those that the formula language can express, the shortest first."""
    terms = []
    for candidate in candidates:
        try:
            terms.append(_tidy(candidate))
        except InputError:
            continue
    return sorted(dict.fromkeys(terms), key=length)
