"""Random formulas and ranges, as text."""

from fractions import Fraction
from typing import NamedTuple

NUMBERS = ["1", "2", "3", "1/2", "1/3", "3/2", "2/3", "1/4", "5", "1/10", "7/3"]
SMOOTH = [
    "exp",
    "atan",
    "tanh",
    "sigmoid",
    "softplus",
    "erf",
    "sin",
    "cos",
    "cosh",
    "sinh",
    "asinh",
]
PARTIAL = ["log", "log", "sqrt", "sqrt", "abs", "logit", "asin", "acos", "atanh", "tan"]
PARTIAL += ["lambertw", "lgamma", "digamma", "trigamma"]
RELATIONS = ["<", "<=", ">", ">=", "==", "!="]
_ENDS = sorted(map(Fraction, ["-3", "-1", "-1/2", "0", "0", "0", "1/3", "1/2", "1", "1", "2", "5"]))


class Interval(NamedTuple):
    """None is an infinite end."""

    low: Fraction | None
    high: Fraction | None
    low_closed: bool = False
    high_closed: bool = False

    def conditions(self, name):
        bounds = ((self.low, ">", self.low_closed), (self.high, "<", self.high_closed))
        return [f"{name} {op}{'=' * shut} {end}" for end, op, shut in bounds if end is not None]

    def samples(self, rng):
        """Its ends, points ever closer to them, simple fractions and random points."""
        low, high = self.low, self.high
        first = low if low is not None else (high or 0) - Fraction(8)
        last = high if high is not None else first + 16
        points = [first + (last - first) * Fraction(rng.randrange(997), 997) for _ in range(12)]
        points += [x for x in set(_ENDS) if first <= x <= last]
        for end, side in ((low, 1), (high, -1)):
            if end is None:
                points += [Fraction(-side * 10**n) for n in (1, 2, 4, 12)]
            else:
                points += [end, *(end + Fraction(side, 10**n) for n in (1, 2, 5, 15, 45))]
        return points


def interval(rng, bounded=False):
    low, high = sorted(rng.sample(_ENDS, 2))
    high += low == high
    if not bounded:
        low, high = (None if rng.random() < 0.3 else end for end in (low, high))
    return Interval(low, high, rng.random() < 0.4, rng.random() < 0.4)


def number(rng):
    return f"({rng.choice(['', '', '-'])}{rng.choice(NUMBERS)})"


def tiny(rng):
    return f"10**(-{rng.choice([1, 2, 3, 6, 12, 25, 40])})"


def formula(rng, names, depth, functions=SMOOTH + PARTIAL + ["exp", "log"] * 2):
    """A formula that uses at least one of the names."""
    if depth == 0:
        return rng.choice(names)

    def part():
        return formula(rng, names, rng.randrange(depth), functions)

    first = formula(rng, names, depth - 1, functions)
    other = number(rng) if rng.random() < 0.5 else part()
    match rng.choices(["sum", "product", "call", "power", "kink"], [6, 5, 6, 3, 1])[0]:
        case "sum":
            return "({} {} {})".format(*rng.choice([(first, "+", other), (other, "-", first)]))
        case "product":
            return "({}{}{})".format(*rng.choice([(other, "*", first), (first, "/", other)]))
        case "call":
            return f"{rng.choice(functions)}({first})"
        case "power":
            return f"({first}**{rng.choice(['2', '2', '3', '(-1)', '(-2)', other])})"
    if rng.random() < 0.6:
        return f"{rng.choice(['max', 'min'])}({first}, {other})"
    return f"where({part()} {rng.choice(RELATIONS)} {number(rng)}, {first}, {other})"
