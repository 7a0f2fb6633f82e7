"""Random regression losses, many within a hair of a named statistic, checked by the oracle.

Besides asking the search, it puts guessed findings to the kernel, most of which are false.
"""

from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from symloss.kernel import certificate
from symloss.kernel.findings import Holds, Written
from symloss.kernel.regression.findings import Leans, Learns
from symloss.kernel.regression.properties import PROPERTIES
from symloss.kernel.regression.statement import RegressionStatement
from symloss.search.budget import Budget
from symloss.search.regression.study import RegressionStudy
from tests.fuzz import oracle
from tests.fuzz.formulas import NUMBERS, Interval, formula, interval, tiny
from tests.fuzz.losses import put
from tests.fuzz.oracle import Unclear, Undefined, Wrong, exact

SECONDS = 0.25  # for each question
DIGITS = 100  # that the oracle's values keep
TIE = Fraction(1, 10**85)

# Losses of the error u, with their derivatives. K is a positive number or a parameter.
ERRORS = [
    ("u**2", "2*u"),
    ("u**2", "2*u"),
    ("abs(u)", "where(u > 0, 1, -1)"),
    ("max(K*u, -u)", "where(u > 0, K, -1)"),
    ("where(u > 0, K, 1)*u**2", "where(u > 0, 2*K, 2)*u"),
    ("where(u < 0, -u, K*u)", "where(u < 0, -1, K)"),
    ("exp(K*u) - K*u", "K*exp(K*u) - K"),
    ("where(abs(u) < K, u**2/2, K*(abs(u) - K/2))", "max(-K, min(K, u))"),
    ("max(0, abs(u) - K)", "where(u > K, 1, where(u < -K, -1, 0))"),
    ("log(cosh(u))", "tanh(u)"),
    ("log(K + u**2)", "2*u/(K + u**2)"),
    ("min(u**2, K)", "where(u**2 < K, 2*u, 0)"),
    ("sqrt(K + u**2)", "u/sqrt(K + u**2)"),
    ("u**4 - K*u**2", "4*u**3 - 2*K*u"),
    ("abs(u)**(1 + K)", None),
    ("sqrt(abs(u))", None),
    ("abs(u) + where(u > K, 1, 0)", None),
    ("where(u == 0, -K, u**2)", None),
]
ANYWHERE = [
    "x",
    "x",
    "x",
    "x",
    "2*x - 1",
    "-x",
    "exp(x)",
    "sigmoid(x)",
    "x**3",
    "max(x, 0)",
    "x**2",
]
IF_POSITIVE = ["log(x)", "log(1 + x)", "sqrt(x)", "1/x"]
WEIGHTS = ["1", "1", "1", "1", "1 + y**2", "exp(y)", "y", "max(y, 0)", "where(y > 1, 3, 1)"]
LIKELIHOODS = [
    "z - y*log(z)",
    "y/z + log(z)",
    "(y + K)*log(z + K) - y*log(z)",
    "abs(z - y)/z",
    "(z - y)**2/z",
    "abs(z - y)/(z + y)",
    "z**(1 + K)/(1 + K) - y*z**K/K",
]
_SETTINGS = [Fraction(text) for text in ("1", "2", "1/2", "3")]


class Case(NamedTuple):
    spec: dict
    values: str  # the loss itself, for the oracle
    labels: Interval
    outputs: Interval


def generate(rng):
    constant = "k" if rng.random() < 0.2 else rng.choice(NUMBERS[:6])
    kind = rng.choices(["error", "slope", "likelihood", "any"], [10, 2, 3, 2])[0]
    positive = kind == "likelihood" or rng.random() < 0.3
    if positive:
        labels, outputs = (
            Interval(Fraction(0), None, rng.random() < 0.3),
            Interval(Fraction(0), None),
        )
    else:
        labels, outputs = (
            interval(rng) if rng.random() < 0.3 else Interval(None, None) for _ in "yz"
        )
    error, slope = rng.choice([pair for pair in ERRORS if pair[1] or kind != "slope"])
    weight = rng.choice(WEIGHTS + ["1/y"] * positive)
    if kind == "likelihood":
        values = put(rng.choice(LIKELIHOODS), K=constant)
    elif kind == "any":
        values = formula(rng, ["y", "z"], rng.randint(1, 3), ["exp", "abs", "atan", "sigmoid"])
        values += rng.choice([" + (z - y)**2", " + abs(z - y)", " + y*z"])
    else:
        link, of = (rng.choice(ANYWHERE + IF_POSITIVE * positive) for _ in "zy")
        link = "x" if kind == "slope" else rng.choice([link, of])
        gap = f"{put(link, x='z')} - ({put(of, x='y')})"
        values = put(error, u=gap, K=constant)
    values = f"({weight})*({values})"
    spec = {"regression": values}
    if kind == "slope":
        spec = {"regression": f"({weight})*({put(slope, u=gap, K=constant)})", "form": "gradient"}
    elif rng.random() < 0.35:
        size = rng.choice([tiny(rng), constant, "1/10"])
        bump = rng.choice(["z", "z**2", "abs(z - 1/3)", "where(z > 1/2, 1, 0)", "y", "y*z"])
        spec["regression"] = values = f"{values} {rng.choice('+-')} {size}*{bump}"
    where = labels.conditions("y") + outputs.conditions("z") + ["k > 0"] * ("k" in values)
    return Case(spec | {"where": where}, values, labels, outputs)


def _inside(bounds, x):
    return all(oracle.holds(text, {"x": x}) for text in bounds.conditions("x"))


def _points(bounds, rng):
    points = {x for x in bounds.samples(rng) if abs(x) <= 100 and x.denominator < 10**6}
    return sorted(x for x in points if _inside(bounds, x))


def theorems(case, rng):
    """What the search finds, each with a deadline of its own, and how many questions it fails."""
    statement = RegressionStatement(case.spec)

    def study():
        return RegressionStudy(statement, Budget(SECONDS))

    if study().undefined_point() is not None:
        return statement, [], 0
    found = [study().verdict(name) for name in PROPERTIES]
    if "k" in case.values:
        found += [study().region(name) for name in PROPERTIES]
    else:
        simple = sorted(_points(case.labels, rng), key=lambda x: x.denominator)[:10]
        labels = rng.choices(simple, k=rng.randint(1, 4))
        weights = [Written(str(rng.randint(1, 3))) for _ in labels]
        found.append(study().minimisers([Written(str(y)) for y in labels], weights))
    unknown = sum(not isinstance(outcome, certificate.Theorem) for outcome in found)
    found += [statistic := study().statistic("z"), study().no_map_to_the_mean()]
    if isinstance(statistic, certificate.Theorem):
        found.append(study().leaning(statistic.found))
    found += [_put(study(), finding) for finding in _guesses(rng, statistic)]
    return statement, [x for x in found if isinstance(x, certificate.Theorem)], unknown


def _put(study, finding):
    return study.guarded(lambda: study.establish(finding, 500), "it is a guess")


def _guesses(rng, statistic):
    z, y, one = map(Written, "zy1")
    yield Holds(rng.choice(PROPERTIES))
    yield Learns("z", "mean", z, y, one, None, rng.random() < 0.5)
    yield Leans(
        Written(put(rng.choice(ANYWHERE), x="y")), Written(rng.choice(WEIGHTS)), rng.choice((1, -1))
    )
    if isinstance(statistic, certificate.Theorem):
        known = vars(statistic.found)
        yield Learns(**known | {"clipped": False})
        part = rng.choice([key for key in ("link", "of", "weight", "level") if known[key]])
        yield Learns(**known | {part: Written(f"({known[part]})*(1 + {tiny(rng)})")})


class Risk:
    """The oracle's view of a loss at one setting. A distribution maps labels to weights."""

    def __init__(self, case, setting, rng):
        self.case, self.setting, self.rng = case, setting, rng
        self.labels, self.outputs = _points(case.labels, rng), _points(case.outputs, rng)

    def number(self, text, **point):
        value = oracle.value(text, **self.setting, **point)
        if not isinstance(value, Fraction) and value and abs(oracle.mp.mag(value)) > 5000:
            raise Unclear  # as a fraction it would be vast
        return exact(value, DIGITS)

    def at(self, labels, z):
        return sum(w * self.number(self.case.values, y=y, z=z) for y, w in labels.items())

    def order(self, labels, first, second):
        """The sign of the first output's risk less the second's."""
        a, b = self.at(labels, first), self.at(labels, second)
        if 0 < abs(a) + abs(b) < TIE:
            raise Unclear  # it may be zero, but for the rounding of an output
        if abs(a - b) > TIE * (abs(a) + abs(b)):
            return oracle.sign(a - b)
        if abs(a) > 10**20:
            raise Unclear  # a vast constant may hide the difference
        return 0

    def distributions(self):
        for count in (1, 2, 2, 3, 4):
            labels = self.rng.choices(self.labels, k=count)
            yield {y: Fraction(self.rng.randint(1, 3)) for y in labels}

    def statistic(self, found, labels):
        """Its least and greatest value, or None if no label has weight."""
        rows = [
            (self.number(found["of"], y=y), w * self.number(found["weight"], y=y))
            for y, w in labels.items()
        ]
        if any(w < 0 for _, w in rows):
            raise Wrong(f"{self.case.spec}: a weight is negative")
        rows = sorted(row for row in rows if row[1])
        level, total = self.number(found["level"] or "1/2"), sum(w for _, w in rows)
        if not rows:
            return None
        if found["statistic"] == "quantile":
            below = [sum(w for x, w in rows if x < t) / total for t, _ in rows]
            upto = [sum(w for x, w in rows if x <= t) / total for t, _ in rows]
            values = [
                t
                for (t, _), a, b in zip(rows, below, upto, strict=True)
                if a - TIE <= level <= b + TIE
            ]
            return values[0], values[-1]
        # An expectile is the one mean, of those with a weight that changes somewhere, that agrees.
        for count in range(1, len(rows) + 1):
            tilted = [(x, w * (1 - level if k < count else level)) for k, (x, w) in enumerate(rows)]
            mean = sum(x * w for x, w in tilted) / sum(w for _, w in tilted)
            if count == len(rows) or mean <= rows[count][0]:
                return mean, mean
        raise AssertionError

    def learns(self, found):
        """Whether the risk falls as the link nears the statistic, and the link can reach it."""
        for labels in self.distributions():
            if (values := self.statistic(found, labels)) is None:
                continue
            low, high = values
            close = [x + step for x in values for step in (0, TIE * 10**45, -TIE * 10**45)]
            outputs = self.rng.choices(self.outputs, k=5) + [
                x for x in close if abs(x) < 100 and _inside(self.case.outputs, x)
            ]
            links = sorted((self.number(found["link"], z=z), z) for z in set(outputs))
            for (s, a), (t, b) in combinations(links, 2):
                if 0 < t - s < TIE * 10**50 * (1 + abs(s)):
                    expected = {0, 1} if t <= low else {0, -1} if s >= high else {-1, 0, 1}
                elif s == t or low <= s <= t <= high:
                    expected = {0}
                else:
                    expected = {1} if s < low and t <= high else {-1} if s >= low else {-1, 0, 1}
                if self.order(labels, a, b) not in expected:
                    return False
            if not found["clipped"] and not self._reaches(found["link"], low, high):
                return False
        return True

    def _reaches(self, link, low, high):
        first, last, _, _ = self.case.outputs
        ends = [
            -side * 1000 if end is None else end + Fraction(side, 10**400)
            for end, side in ((first, 1), (last, -1))
        ]
        values = [self.number(link, z=Fraction(z)) for z in ends]
        is_unbounded = [
            end is None and abs(x) > 5 for end, x in zip((first, last), values, strict=True)
        ]
        values = [
            x * 10**400 if far or abs(x) > 900 else x
            for x, far in zip(values, is_unbounded, strict=True)
        ]
        slack = Fraction(1, 100 if last is None and "/" in link else 10**50)
        return min(values) - slack <= low and high <= max(values) + slack

    def bulge(self, y, a, b, c):
        first, middle, last = (self.at({y: 1}, x) for x in (a, b, c))
        gap = middle * (c - a) - first * (c - b) - last * (b - a)
        return gap > TIE * (abs(first) + abs(middle) + abs(last)) * (c - a)

    def has(self, name):
        if name != "convex":
            kind = "mean" if name == "learns_mean" else "quantile"
            plain = {"link": "z", "of": "y", "weight": "1", "level": None, "clipped": False}
            return self.learns(plain | {"statistic": kind})
        for y in self.rng.choices(self.labels, k=4):
            outputs = sorted(
                {*self.outputs, *(x for x in (y - 1, y, y + 1) if _inside(self.case.outputs, x))}
            )
            if any(self.bulge(y, *outputs[k : k + 3]) for k in range(len(outputs) - 2)):
                return False
        return True

    def is_best(self, labels, z):
        near = [z + Fraction(side, 10**n) for side in (1, -1) for n in (1, 3, 20)]
        rivals = [x for x in (*self.outputs, *labels, *near) if _inside(self.case.outputs, x)]
        return all(self.order(labels, x, z) >= 0 for x in rivals)

    def leans(self, found):
        kinds = ["mean", *(("quantile", "expectile") if found["of"] == "y" else ())]
        for labels in self.distributions():
            asked = {
                "statistic": (kind := self.rng.choice(kinds)),
                "level": None if kind == "mean" else "1/3",
            }
            moved = self.statistic(found | asked, labels)
            plain = self.statistic(asked | {"of": "y", "weight": "1"}, labels)
            for own, y in zip(moved or (), plain, strict=False):
                if found["leans"] * (own - self.number(found["of"], y=y)) < -TIE * (1 + abs(own)):
                    return False
        return True

    def minimisers(self, found):
        labels = {}
        for y, w in zip(found["labels"], found["weights"], strict=True):
            labels[Fraction(y)] = labels.get(Fraction(y), 0) + Fraction(w)
        (place,) = found["minimisers"]
        spans = [
            [float(x.replace("oo", "inf")) if "oo" in x else self.number(x) for x in span]
            for span in place["intervals"]
        ]
        claimed = [x for x in self.outputs if any(a <= x <= b for a, b in spans)]
        ends = [x for span in spans for x in span if isinstance(x, Fraction)]
        if not place["exact"]:
            ends = [sum(ends) / 2]
        points = [x for x in ends + claimed if _inside(self.case.outputs, x)]
        if not points:  # the minimiser is an end, so some output close to it beats the rest
            end = spans[0][0]
            side = 1 if end < self.outputs[0] else -1
            near = (
                end + Fraction(side, 10**60) if isinstance(end, Fraction) else Fraction(-side * 500)
            )
            return all(self.order(labels, x, near) >= 0 for x in self.outputs) or None
        others = [
            x for x in self.outputs if x not in claimed and all(abs(x - e) > 1e-20 for e in ends)
        ]
        worse = all(self.order(labels, x, points[0]) > 0 for x in others)
        return worse and all(self.is_best(labels, x) for x in points[:3] + points[-1:])

    def refutes(self, name, at):
        if name == "convex":
            if "middle" in at:
                return self.bulge(at["y"], at["left"], at["middle"], at["right"]) or None
            step = Fraction(1, 10**20)
            a, b = at["left"], at["right"]
            slopes = [self.at({at["y"]: 1}, x + step) - self.at({at["y"]: 1}, x) for x in (a, b)]
            return slopes[0] > slopes[1] or None
        low, high, p, z = at["y_low"], at["y_high"], at["p_high"], at["z"]
        labels = {low: 1} if low == high else {low: 1 - p, high: p}
        if not all(_inside(self.case.labels, y) for y in labels) or not 0 < p < 1:
            return False
        if name == "mean_recoverable":
            differs = (1 - p) * low + p * high != at["y"]
            return differs and self.is_best(labels, z) and self.is_best({at["y"]: 1}, z)
        kind = "mean" if name == "learns_mean" else "quantile"
        first, last = self.statistic(
            {"statistic": kind, "of": "y", "weight": "1", "level": None}, labels
        )
        if not first <= z <= last:
            return False
        if "z_other" not in at:
            return not _inside(self.case.outputs, z) or not self.is_best(labels, z) or None
        order = self.order(labels, at["z_other"], z)
        return order < 0 or (order == 0 and (not first <= at["z_other"] <= last or None))

    def agrees(self, finding):
        """Whether a finding is seen to hold, or None if the oracle cannot tell."""
        match finding:
            case {"property": name, "counterexample": values}:
                return self.refutes(name, {key: self.number(x) for key, x in values.items()})
            case {"property": name, "holds_iff": region} if not oracle.holds(region, self.setting):
                return not self.has(name) or None
            case {"property": name}:
                return self.has(name)
            case {"statistic": _}:
                return self.learns(finding)
            case {"leans": _}:
                return self.leans(finding)
        return self.minimisers(finding)


def check(case, finding, rng):
    """Whether the oracle could check a finding. Raises Wrong if it disagrees."""
    settings = [{"k": k} for k in rng.sample(_SETTINGS, 2)] if "k" in case.values else [{}]
    try:
        if "k" in finding.get("counterexample", ()):
            settings = [{"k": exact(oracle.value(finding["counterexample"]["k"]))}]
        seen = [Risk(case, setting, rng).agrees(finding) for setting in settings]
    except (Unclear, Undefined, OverflowError, ValueError):
        return False
    if False in seen:
        raise Wrong(f"{case.spec}: {finding}")
    return True in seen


def run(rng):
    case = generate(rng)
    if "y" not in case.spec["regression"] or "z" not in case.spec["regression"]:
        return ["losses without a theorem"]
    statement, found, unknown = theorems(case, rng)
    if not found:
        return ["losses without a theorem"]
    verified = certificate.verify(certificate.write(statement, found))
    checked = [check(case, theorem.finding, rng) for theorem in verified]
    labels = ["theorems agreed" if ok else "theorems beyond the oracle" for ok in checked]
    return labels + ["questions unknown"] * unknown
