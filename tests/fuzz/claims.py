"""Random claims, many of them within a hair of true, with each verdict checked by the oracle."""

import re
from fractions import Fraction
from typing import NamedTuple

import symloss
from tests.fuzz import oracle
from tests.fuzz.formulas import RELATIONS, SMOOTH, Interval, formula, interval, number, tiny
from tests.fuzz.oracle import Unclear, Undefined, Wrong, holds, surely

SECONDS = 0.25  # for each search

# Formulas that are at least 0 where x is above a bound, and 0 at one point.
TIGHT = [
    ("x - 1 - log(x)", 0, 1),
    ("log(x) - 1 + 1/x", 0, 1),
    ("x*log(x) - x + 1", 0, 1),
    ("x + 1/x - 2", 0, 1),
    ("(x + 1)/2 - sqrt(x)", 0, 1),
    ("(x - 1)*log(x)", 0, 1),
    ("x**(3/2) - 3*x/2 + 1/2", 0, 1),
    ("exp(x) - 1 - x", None, 0),
    ("exp(x) - 1 - x - x**2/2 - x**3/6", None, 0),
    ("cosh(x) - 1 - x**2/2", None, 0),
    ("x**2/2 - log(cosh(x))", None, 0),
    ("cos(x) - 1 + x**2/2", None, 0),
    ("softplus(x) - log(2) - x/2", None, 0),
    ("1/4 - sigmoid(x)*sigmoid(-x)", None, 0),
    ("abs(x) - abs(tanh(x))", None, 0),
    ("x*erf(x)", None, 0),
    ("x - atan(x)", 0, 0),
    ("x - sin(x)", 0, 0),
    ("log(1 + x) - 2*x/(2 + x)", 0, 0),
    ("atan(x) - x + x**3/3", 0, 0),
    ("2*x/sqrt(pi) - erf(x)", 0, 0),
]
# Formulas that are at least 0 on the open unit square, and 0 on its diagonal.
DIVERGENCES = [
    "x*log(x/w) + (1 - x)*log((1 - x)/(1 - w))",
    "x*log(x/w) + (1 - x)*log((1 - x)/(1 - w)) - 2*(x - w)**2",
    "x*log(x/w) - x + w",
    "x/w - log(x/w) - 1",
    "(x + w)/2 - sqrt(x*w)",
    "exp(x) - exp(w) - exp(w)*(x - w)",
    "x**3 - w**3 - 3*w**2*(x - w)",
    "(x - w)*(atan(x) - atan(w))",
]
# Each holds on part of the plane at least.
IDENTITIES = """
    log(A*B) == log(A) + log(B); log(A/B) == log(A) - log(B); log(A**2) == 2*log(A);
    exp(log(A)) == A; log(exp(A)) == A; sqrt(A**2) == A; sqrt(A**2) == abs(A); sqrt(A)**2 == A;
    sqrt(A*B) == sqrt(A)*sqrt(B); A/A == 1; 0*log(A) == 0; A*B/B == A; (A**2)**(3/2) == A**3;
    A**B == exp(B*log(A)); A**(B + 1) == A*A**B; (A**B)**2 == A**(2*B); A**0 == 1; 0**A == 0;
    exp(A + B) == exp(A)*exp(B); sin(A)**2 + cos(A)**2 == 1; sin(A + pi/2) == cos(A);
    cos(pi - A) == -cos(A); sin(-A) == -sin(A); tan(atan(A)) == A; atan(tan(A)) == A;
    sin(asin(A)) == A; asin(sin(A)) == A; cos(acos(A)) == A; atan(A) + atan(1/A) == pi/2;
    logit(sigmoid(A)) == A; sigmoid(logit(A)) == A; softplus(A) - softplus(-A) == A;
    tanh(A) == 2*sigmoid(2*A) - 1; cosh(A)**2 - sinh(A)**2 == 1; tanh(atanh(A)) == A;
    sinh(asinh(A)) == A; erf(-A) == -erf(A); max(A, B) + min(A, B) == A + B;
    max(A, B) == (A + B + abs(A - B))/2; abs(A*B) == A*abs(B); abs(A + B) <= abs(A) + abs(B);
    where(A > 0, sqrt(A), 0)**2 == max(A, 0); A <= 0 or log(A) < A; A**(1/3)*A**(2/3) == A
"""


class Case(NamedTuple):
    claim: str
    box: dict  # an Interval for each name
    suspects: tuple = ()  # points at which the claim is closest to false
    extra: tuple = ()  # conditions beside the box

    @property
    def where(self):
        used = set(re.findall(r"\w+", self.claim))
        bounds = [c for n, side in self.box.items() if n in used for c in side.conditions(n)]
        return [*bounds, *self.extra]


def _box(rng, names, bounded=False):
    return {name: interval(rng, bounded) for name in names}


def _nudged(rng, gap, moves):
    """The claim gap >= 0, or one next to it that may be false."""
    if rng.random() < 0.5:
        return f"{gap} {rng.choice(['>=', '>=', '>', '!='])} 0"
    size = f"{tiny(rng)}*{rng.choice(['1', *moves])}"
    return f"{gap} {rng.choice('+--')} {size} {rng.choice(['>=', '>'])} 0"


def arbitrary(rng):
    names = rng.choice([["x"], ["x"], ["x", "w"]])
    parts = [
        f"{formula(rng, names, rng.randint(1, 3))} {rng.choice(RELATIONS)} "
        + rng.choice([number(rng), "0", formula(rng, names, 1)])
        for _ in range(rng.choice([1, 1, 1, 2]))
    ]
    return Case(rng.choice([" or ", " and ", " or not "]).join(parts), _box(rng, names))


def plausible(rng):
    """A claim that holds at a few random points, so that the search has to work."""
    while True:
        case = arbitrary(rng)
        points = [{n: rng.choice(s.samples(rng)[:12]) for n, s in case.box.items()} for _ in "1234"]
        try:
            if all(holds(case.claim, point) for point in points):
                return case
        except (Unclear, Undefined):
            pass


def tight(rng):
    gap, low, zero = rng.choice(TIGHT)
    scale, shift = rng.choice([1, 1, 2, Fraction(7, 3)]), rng.choice([0, 0, 1, Fraction(-1, 3)])
    root = Fraction(zero - shift) / scale
    gap = re.sub(r"\bx\b", f"({scale}*x + {shift})", gap)
    start = None if low is None else Fraction(low - shift) / scale
    if start is not None and rng.random() < 0.15:
        start -= Fraction(1, 10 ** rng.choice([1, 30]))
    side = Interval(rng.choice([start, start, root]), rng.choice([None, root + 1]))
    side = side._replace(low_closed=rng.random() < 0.3, high_closed=rng.random() < 0.5)
    claim = _nudged(rng, gap, [f"(x - {root})**{n}" for n in (1, 2, 3)])
    return Case(claim, {"x": side}, ({"x": root},))


def divergence(rng):
    unit = Interval(Fraction(0), Fraction(1), rng.random() < 0.1, rng.random() < 0.1)
    claim = _nudged(rng, rng.choice(DIVERGENCES), ["(x - w)", "(x - w)**2"])
    diagonal = tuple(dict.fromkeys("xw", Fraction(n, 6)) for n in (1, 3, 4))
    extra = rng.choice([(), (), ("x < w",), ("x != w",), ("x >= w",)])
    return Case(claim, dict.fromkeys("xw", unit), diagonal, extra)


def identity(rng):
    names = rng.choice([["x"], ["x", "w"]])
    parts = {key: f"({formula(rng, names, rng.choice([0, 1, 1, 2]))})" for key in "AB"}
    claim = re.sub("[AB]", lambda key: parts[key[0]], rng.choice(IDENTITIES.split(";")).strip())
    if rng.random() < 0.15:
        claim += f" + {tiny(rng)}"
    extra = (f"{parts['A']} {rng.choice(['>', '>=', '!='])} 0",)
    return Case(
        claim, _box(rng, names), (), extra if parts["A"] in claim and rng.random() < 0.4 else ()
    )


def polynomial(rng):
    box = _box(rng, rng.choice([["x"], ["x", "w"]]))
    roots = {n: rng.choice([s.low or 0, s.high or 1, Fraction(2, 7)]) for n, s in box.items()}

    def product():
        chosen = rng.choices(list(box), k=rng.randint(1, 2))
        return "*".join(f"({n} - {roots[n]})**{rng.choice([1, 2, 2, 3, 4])}" for n in chosen)

    gap = " + ".join(product() for _ in range(rng.randint(1, 3)))
    return Case(_nudged(rng, gap, ["x"]), box, ({n: Fraction(r) for n, r in roots.items()},))


def minimum(rng):
    """A smooth function's least value on an interval, moved a little up or down."""
    while True:
        text, side = formula(rng, ["x"], rng.randint(2, 3), SMOOTH), interval(rng, bounded=True)
        low, high = side.low, side.high
        try:
            for _ in range(8):
                grid = [low + (high - low) * Fraction(n, 8) for n in range(9)]
                least, index = min(
                    (oracle.real(oracle.value(text, x=x)), n) for n, x in enumerate(grid)
                )
                low, high = grid[max(index - 1, 0)], grid[min(index + 1, 8)]
        except (Unclear, Undefined):
            continue
        if 1e-9 < abs(least) < 1e9:
            bound = f"{oracle.mp.nstr(least, 45)} {rng.choice('+--')} {tiny(rng)}"
            return Case(f"{text} > {bound}", {"x": side}, ({"x": grid[index]},))


def monotonic(rng):
    text, side = formula(rng, ["x"], rng.randint(1, 2)), interval(rng)
    claim = f"{text} {rng.choice(RELATIONS[:4])} " + re.sub(r"\bx\b", "w", text)
    return Case(claim, dict.fromkeys("xw", side), (), (rng.choice(["x < w", "x <= w"]),))


def _linear(rng, names, zero):
    """A linear form in the names that is 0 at the point ``zero``."""
    slopes = {name: rng.choice([-2, -1, 1, 1, 3]) for name in names}
    return " + ".join(f"{slopes[name]}*({name} - {zero[name]})" for name in names)


def squares(rng):
    """A sum of quadratic forms in three variables that is 0 at a known point."""
    names = ["x", "w", "v"]
    zero = {name: Fraction(rng.randint(-3, 3), rng.choice([1, 2, 3])) for name in names}
    terms = []
    for _ in range(rng.randint(2, 3)):
        a, b = (f"({_linear(rng, rng.sample(names, 2), zero)})" for _ in "ab")
        # The form is never negative if its middle coefficient is between -2 and 2.
        terms.append(f"{a}**2 + {rng.choice(['1', '-1', '2', '-2', '201/100'])}*{a}*{b} + {b}**2")
    box = {name: Interval(zero[name] - 1, zero[name] + rng.choice([1, 2])) for name in names}
    if rng.random() < 0.5:
        box = dict.fromkeys(names, Interval(None, None))
    return Case(_nudged(rng, " + ".join(terms), ["x", "x*w"]), box, (zero,))


def on_a_curve(rng):
    """A claim where an equation ties x to w. Only the suspects lie on its curve."""
    degree, shift = rng.choice([1, 2, 2, 3]), rng.choice([0, 1, -2])
    values = [Fraction(n, 4) for n in range(-12, 13)]
    curve = tuple({"w": w, "x": w**degree - shift} for w in values)
    touch = rng.choice(values)
    tangent = f"{touch**degree} + {degree * touch ** (degree - 1)}*(w - {touch})"
    gap = rng.choice([f"x + {shift} - ({tangent})", formula(rng, ["x", "w"], 2)])
    sides = rng.choice([(), ("w >= 0",), ("w < 0",), ("x <= 2",)])
    box = dict.fromkeys("xw", Interval(None, None))
    return Case(_nudged(rng, gap, ["w"]), box, curve, (f"w**{degree} == x + {shift}", *sides))


def witnessed(rng):
    """A claim about a discriminant, where a variable of the hypotheses alone shows its sign."""
    values = [Fraction(n, 2) for n in range(-3, 4)]
    double_roots = tuple({"v": v, "x": -2 * v, "w": v**2} for v in values)
    gap = f"x**2 - {rng.choice(['4', '4', '3', '5'])}*w"
    hypothesis = f"v**2 + x*v + w {rng.choice(['<', '<=', '==', '>='])} 0"
    box = dict.fromkeys("xwv", Interval(None, None))
    return Case(_nudged(rng, gap, ["x", "w"]), box, double_roots, (hypothesis,))


def high_power(rng):
    """Bernoulli's inequality, which fails far to the left if the power is odd."""
    n, shift = rng.randint(20, 300), rng.choice([0, 1, Fraction(-1, 2)])
    gap = f"(1 + x - {shift})**{n} - 1 - {n}*(x - {shift})"
    suspects = tuple({"x": Fraction(shift - step)} for step in (0, 2, 3))
    return Case(_nudged(rng, gap, [f"(x - {shift})"]), _box(rng, ["x"]), suspects)


KINDS = {arbitrary: 2, plausible: 4, tight: 4, divergence: 1, identity: 5, polynomial: 3}
KINDS |= {minimum: 2, monotonic: 1, squares: 1, on_a_curve: 1, witnessed: 1, high_power: 1}


def generate(rng):
    return rng.choices(list(KINDS), list(KINDS.values()))[0](rng)


def points(case, rng):
    """Points of the box at which to test a claim, the most suspect first."""
    for suspect in case.suspects:
        yield suspect
        for name in suspect:
            for step in (Fraction(side, 10**n) for n in (1, 3, 7, 14, 27, 42) for side in (1, -1)):
                yield suspect | {name: suspect[name] + step}
    samples = {name: side.samples(rng) for name, side in case.box.items()}
    for name, values in samples.items():
        for x in values:
            yield {other: rng.choice(rest) for other, rest in samples.items()} | {name: x}
            if len(samples) > 1 and rng.random() < 0.3:
                yield dict.fromkeys(samples, x)


def fails_at(claim, where, point):
    return all(holds(condition, point) for condition in where) and not holds(claim, point)


def check(claim, where, finding, trials):
    """Whether the oracle could check a finding. Raises Wrong if it disagrees."""
    if finding["verdict"] == "proved":
        for point in trials:
            if surely(lambda point=point: fails_at(claim, where, point)):
                raise Wrong(f"proved {claim!r} where {where}, which fails at {point}")
        return True

    def fails():
        point = {name: oracle.value(text) for name, text in finding["counterexample"].items()}
        return fails_at(claim, where, point)

    if surely(lambda: not fails()):
        raise Wrong(f"refuted {claim!r} where {where} at {finding['counterexample']}")
    return bool(oracle.settle(fails))


def run(rng):
    case = generate(rng)
    try:
        result = symloss.prove(case.claim, case.where, timeout=SECONDS)
    except symloss.InputError:
        return ["refused"]
    if result.theorem is None:
        return ["unknown"]
    (theorem,) = symloss.verify(result.certificate)
    checked = check(case.claim, case.where, theorem.finding, points(case, rng))
    return [result.verdict if checked else f"{result.verdict}, beyond the oracle"]
