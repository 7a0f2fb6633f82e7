"""Random losses of several classes, with each theorem checked on a grid over three classes."""

from fractions import Fraction
from functools import cache
from itertools import combinations, permutations, product

import symloss
from tests.fuzz import oracle
from tests.fuzz.formulas import NUMBERS, tiny
from tests.fuzz.losses import ERRORS, put
from tests.fuzz.oracle import Wrong, real
from tests.fuzz.risks import MARGIN, TIE

SECONDS = 3
GRID = [
    tuple(Fraction(n, 20) for n in (a, b, 20 - a - b))
    for a, b in product(range(1, 20), repeat=2)
    if a + b < 20
]
POSTERIORS = [tuple(Fraction(n, 20) for n in row) for row in ((10, 6, 4), (2, 3, 15), (6, 8, 6))]

# A loss with vectors, and the same for the label a among the outputs a, b and c.
COUPLED = [
    ("1 - sum(y*q)/sqrt(sum(q**2))", "1 - a/sqrt(a**2 + b**2 + c**2)"),
    ("1 - sum(y*q)/sum(q**2)", "1 - a/(a**2 + b**2 + c**2)"),
    ("sum(q**3) - K*sum(y*q**2)", "a**3 + b**3 + c**3 - K*a**2"),
    ("K*log(sum(q**2)) - log(q[y])", "K*log(a**2 + b**2 + c**2) - log(a)"),
    ("K*sum(q*log(q)) - log(q[y])", "K*(a*log(a) + b*log(b) + c*log(c)) - log(a)"),
    ("K*max(q) - q[y]", "K*max(a, max(b, c)) - a"),
    ("-log(q[y]**K/sum(q**K))", "-log(a**K/(a**K + b**K + c**K))"),
    ("-log(max(q[y], K/20))", "-log(max(a, K/20))"),
    ("-(1 - q[y])*log(clamp(q[y], K/50, 0.9))", "-(1 - a)*log(min(max(a, K/50), 0.9))"),
    ("log(sum(exp(K*q))) - K*q[y]", "log(exp(K*a) + exp(K*b) + exp(K*c)) - K*a"),
    ("1 - 2*q[y]/(K + sum(q**2))", "1 - 2*a/(K + a**2 + b**2 + c**2)"),
    ("log(q[y])/sum(log(q)) - K*q[y]", "log(a)/(log(a) + log(b) + log(c)) - K*a"),
    ("sum(abs(q - K/9)) - log(q[y])", "abs(a - K/9) + abs(b - K/9) + abs(c - K/9) - log(a)"),
]
# The same for scores. The oracle's outputs are their softmax.
SCORED = [
    (
        "sum((1 - y)*max(0, K + z - z[y])**2)",
        "max(0, K + log(b/a))**2 + max(0, K + log(c/a))**2",
    ),
    ("sum((1 - y)*max(0, K + z - z[y]))", "max(0, K + log(b/a)) + max(0, K + log(c/a))"),
    ("max(K*(1 - y) + z) - z[y]", "max(0, K + log(max(b, c)/a))"),
    ("log(1 + sum((1 - y)*exp(K*(z - z[y]) + 1)))", "log(1 + E*((b/a)**K + (c/a)**K))"),
]


def generate(rng):
    """The loss with vectors, and for the oracle."""
    constant, size = rng.choice(NUMBERS[:6]), rng.choice(["0", "0", "1", "1/3", tiny(rng)])
    if rng.random() < 0.15:
        return tuple(put(text, K=constant) for text in rng.choice(SCORED))
    if rng.random() < 0.4:
        vectors, plain = (put(text, K=constant) for text in rng.choice(COUPLED))
    else:
        own, other = (put(rng.choice(ERRORS)[0], K=constant) for _ in "10")
        other = rng.choice([own, own, other, "0*u"])
        vectors = f"sum(y*({put(own, u='1 - q')}) + (1 - y)*({put(other, u='q')}))"
        plain = " + ".join([put(own, u="1 - a"), put(other, u="b"), put(other, u="c")])
    if size == "0":
        return vectors, plain
    sign = rng.choice("+-")
    return f"{vectors} {sign} {size}*q[y]**2", f"{plain} {sign} {size}*a**2"


class Risk:
    def __init__(self, text):
        self.text, self.partial = text, cache(self._partial)

    def _partial(self, q, label):
        a, b, c = q[label:] + q[:label]
        return real(oracle.value(self.text, a=a, b=b, c=c))

    def at(self, p, q):
        return sum(real(share) * self.partial(q, label) for label, share in enumerate(p))

    def beaten(self, p, q, strictly=True):
        """Whether another output, on the grid or very close by, does better."""
        step = Fraction(1, 10**42)
        near = [(q[0] + s * step, q[1] - s * step, q[2]) for s in (1, -1)]
        level = self.at(p, q)
        far = [x for x in GRID if max(abs(a - b) for a, b in zip(x, q, strict=True)) > 0.01]
        tied = not strictly and any(self.at(p, x) <= level + TIE for x in far)
        return tied or any(self.at(p, x) < level - TIE for x in far + near)

    def bulge(self, label, left, middle, right):
        index = next(i for i in range(3) if left[i] != right[i])
        share = real((middle[index] - left[index]) / (right[index] - left[index]))
        a, b, c = (self.partial(q, label) for q in (left, middle, right))
        return b - a - share * (c - a)

    def total(self, q):
        return sum(self.partial(q, label) for label in range(3))

    def misdecides(self, p):
        """Swapping two outputs stays on the grid, so its best point has to decide correctly too."""
        top = p.index(max(p))
        wrong = min(self.at(p, q) for q in GRID if q[top] < max(q))
        return wrong < min(self.at(p, q) for q in GRID if q[top] == max(q)) - MARGIN

    def fails(self, name):
        if name == "noise_tolerant":
            return any(abs(self.total(q) - self.total(GRID[0])) > TIE for q in GRID[::9])
        if name == "convex":
            pairs = list(combinations(GRID[::7], 2))
            middles = [tuple((a + b) / 2 for a, b in zip(*pair, strict=True)) for pair in pairs]
            return any(
                self.bulge(0, a, m, b) > TIE for (a, b), m in zip(pairs, middles, strict=True)
            )
        if name != "calibrated":
            return any(self.beaten(p, p, name == "proper") for p in POSTERIORS)
        return any(map(self.misdecides, POSTERIORS))


def _vector(text):
    return tuple(oracle.exact(oracle.value(item.strip()), 110) for item in text[1:-1].split(","))


def _is_least(risk, p, q):
    """Whether nothing on the grid does better than q, nor any small move between two classes."""
    step, nearby = Fraction(1, 10**12), []
    for giver, taker in permutations(range(3), 2):
        moved = tuple(x + step * ((k == taker) - (k == giver)) for k, x in enumerate(q))
        nearby += [moved] if min(moved) > 0 else []
    return min(risk.at(p, x) for x in GRID + nearby) >= risk.at(p, q) - MARGIN


def _agrees(risk, finding, *, scores=False):
    """Whether a finding is seen to hold, or None."""
    match finding:
        case {"property": "hessian_positive"}:
            return None
        case {"property": "convex"} | {"counterexample": _} if scores:
            return None  # these are about z itself
        case {"proper_within": [low, high]}:
            low, high = Fraction(low), Fraction(high)
            inside = [p for p in GRID[::11] if low < min(p) and max(p) < high]
            return not any(risk.beaten(p, p, strictly=False) for p in inside)
        case {"bayes_above": share}:
            return not any(risk.misdecides(p) for p in GRID[::11] if max(p) > Fraction(share))
        case {"property": "noise_tolerant", "counterexample": x} if x["left"].count(",") == 2:
            return risk.total(_vector(x["left"])) != risk.total(_vector(x["right"]))
        case {"property": name, "verdict": "proved"}:
            return not risk.fails(name)
        case {"property": "convex", "counterexample": x} if x["left"].count(",") == 2:
            return (
                risk.bulge(int(x["y"]), *(_vector(x[k]) for k in ("left", "middle", "right"))) > 0
            )
        case {"counterexample": {"p": p, "q": q}} if p.count(",") == 2:
            return risk.at(_vector(p), _vector(q)) <= risk.at(_vector(p), _vector(p)) + TIE
        case {"at": p, "between": [low, _]} if min(q := _vector(low)) > 1e-9:
            return _is_least(risk, _vector(p), q)
        case {"at": p, "between": [low, _]} if "log(a)/" not in risk.text:  # it has a limit there
            inside = tuple(max(x, Fraction(1, 10**100)) for x in _vector(low))
            return min(risk.at(_vector(p), x) for x in GRID) >= risk.at(_vector(p), inside) - 1e-6
    return None


def run(rng):
    vectors, plain = generate(rng)
    count = rng.choice([3, 3, "any"])
    result = symloss.analyze(vectors, classes=count, at=["0.5,0.3,0.2"], all=True, timeout=SECONDS)
    risk, outcomes = Risk(plain), []
    for theorem in symloss.verify(result.certificate) if result.theorems else ():
        try:
            seen = _agrees(risk, theorem.finding, scores="z" in vectors)
        except oracle.Unclear:
            seen = None
        if seen is False:
            raise Wrong(theorem.describe())
        outcomes.append("theorems agreed" if seen else "theorems beyond the oracle")
    return outcomes
