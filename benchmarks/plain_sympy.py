"""Puts a comparison to SymPy alone, by the idioms that its users know, the cheapest first."""

from contextlib import suppress

import sympy
from sympy.calculus.util import function_range

from symloss.algebra.bridge import to_sympy
from symloss.kernel.terms import RELATIONS

_QUESTIONS = {
    ">": ("is_positive", "is_nonpositive"),
    ">=": ("is_nonnegative", "is_negative"),
    "<": ("is_negative", "is_nonnegative"),
    "<=": ("is_nonpositive", "is_positive"),
    "==": ("is_zero", "is_nonzero"),
    "!=": ("is_nonzero", "is_zero"),
}


def _with_assumptions(symbol, interval):
    """The range as a formula in a symbol whose sign SymPy knows."""
    low, high = interval.inf, interval.sup
    is_open = interval.left_open and interval.right_open
    t = sympy.Symbol(symbol.name, **{"positive" if is_open else "nonnegative": True})
    if low.is_finite and high.is_finite:
        return (low + high * t) / (1 + t)
    if low.is_finite or high.is_finite:
        return low + t if low.is_finite else high - t
    return sympy.Symbol(symbol.name, real=True)


def _by_assumptions(gap, relation, ranges, simplify):
    values = {symbol: _with_assumptions(symbol, interval) for symbol, interval in ranges.items()}
    simple = simplify(gap.subs(values, simultaneous=True))
    always, never = (getattr(simple, question) for question in _QUESTIONS[relation])
    return True if always else False if never else None


def _by_solving(gap, relation, ranges):
    ((symbol, interval),) = ranges.items()
    failures = sympy.solveset(sympy.Rel(gap, 0, relation).negated, symbol, interval)
    return failures.is_empty


def _by_range(gap, relation, ranges):
    ((symbol, interval),) = ranges.items()
    allowed = sympy.Rel(symbol, 0, relation).as_set()
    return function_range(gap, symbol, interval).is_subset(allowed)


def prepare(reading):
    """A function that asks SymPy, and returns True, False or None."""
    if reading.claim.op != "compare":  # each idiom finds the sign of one formula
        return lambda: None
    gap = to_sympy(reading.claim.args[0] - reading.claim.args[1])
    relation = next(text for text, signs in RELATIONS.items() if signs == reading.claim.data)
    bounds = sympy.And.make_args(to_sympy(reading.domain))
    ranges = {
        symbol: sympy.And(*(b for b in bounds if b.free_symbols == {symbol})).as_set() & sympy.Reals
        for symbol in gap.free_symbols
    }
    idioms = [
        lambda: _by_assumptions(gap, relation, ranges, sympy.factor),
        lambda: _by_assumptions(gap, relation, ranges, sympy.simplify),
        lambda: _by_solving(gap, relation, ranges),
        lambda: _by_range(gap, relation, ranges),
    ]

    def ask():
        for idiom in idioms:
            with suppress(Exception):  # SymPy says in many ways that it cannot
                if (answer := idiom()) is not None:
                    return answer
        return None

    return ask
