"""The kernel's limits, derivatives and enclosures, on formulas that no search would propose."""

from fractions import Fraction

from flint import fmpq

from symloss.formulas.printing import show
from symloss.kernel import balls, germs
from symloss.kernel.calculus import derivative
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.terms import ANY, INFINITY, MINUS_INFINITY, NEG, POS, ZERO, compare, num
from symloss.kernel.text.parser import parse_formula
from tests.fuzz import oracle
from tests.fuzz.formulas import SMOOTH, formula, interval
from tests.fuzz.oracle import Unclear, Undefined, Wrong, minus, mp, real, surely

_GROWING = ["exp", "exp", "log", "log", "sqrt", "atan", "erf", "softplus", "tanh", "sin", "abs"]
_GROWING += ["lambertw", "lgamma", "digamma", "trigamma"]


def _breaks(text, point, signs):
    try:
        return not (ZERO, POS, NEG)[oracle.sign(oracle.value(text, **point))] & signs
    except Undefined:
        return True


def enclosure(rng):
    """Taylor forms on a box, of a formula less its value at one point."""
    names = rng.choice([["x"], ["w", "x"]])
    text, width = formula(rng, names, rng.randint(1, 4)), Fraction(1, rng.choice([1, 4, 30, 1000]))
    corner = {
        name: interval(rng, bounded=True).low - width * rng.choice([0, 1, 2]) / 2 for name in names
    }
    trials = [
        {name: low + width * Fraction(rng.randint(0, 6), 6) for name, low in corner.items()}
        for _ in range(12)
    ]
    if rng.random() < 0.7:
        level = oracle.exact(real(oracle.value(text, **trials[0])), 8)
        if not 1e-99 < abs(level) < 1e99:
            level = 0
        text += f" - ({level + width * Fraction(rng.randint(-9, 9), 10)})"
    box = {name: (fmpq(str(low)), fmpq(str(low + width))) for name, low in corner.items()}
    found = balls.box_signs(parse_formula(text), box, rng.randint(0, 5), 64)
    for point in trials if found != ANY else ():
        if surely(lambda point=point: _breaks(text, point, found)):
            raise Wrong(f"{text} has the signs {found} on {box}, but not at {point}")
    return "enclosures" if found != ANY else "declined"


def limit(rng):
    """The sign and the limit near a point, of a quotient or a difference."""
    text = rng.choice(["{}/{}", "{} - {}", "{}*{}"]).format(
        *(formula(rng, ["x"], rng.randint(0, 3), _GROWING) for _ in "ab")
    )
    place, side = rng.choice([(0, 1), (0, -1), (1, -1), (1, 1), (None, 1), (None, -1)])
    point = num(place) if place is not None else INFINITY if side == -1 else MINUS_INFINITY
    path = [
        Fraction(-side * 10**n) if place is None else place + Fraction(side, 10**n)
        for n in (12, 55)
    ]
    term = parse_formula(text)
    positive = germs.eventually(context(), compare(term, ">"), "x", point, side)
    signs = POS if positive else NEG | ZERO
    with mp.workdps(600):
        if all(surely(lambda x=x: _breaks(text, {"x": x}, signs)) for x in path):
            raise Wrong(f"{text} has the signs {signs} near {place} on the side {side}")
        found = germs.one_sided(context(), term, "x", point, side)
        far, near = (real(oracle.value(text, x=x)) for x in path)
        if found.op == "oo":
            closer = found.data * (near - far) > 0
        else:
            expected = real(oracle.value(show(found)))
            closer = abs(near - expected) <= max(abs(far - expected) * 0.9, mp.mpf(10) ** -20)
    if not closer:
        raise Wrong(f"{text} tends to {show(found)} near {place} on the side {side}")
    return "limits"


def slope(rng):
    """The derivative of a normal form, against a difference quotient."""
    text, x = (
        formula(rng, ["x"], rng.randint(1, 4), [*SMOOTH, "log", "sqrt", "asin"]),
        Fraction(2, 7),
    )
    region = context()
    for bound, signs in (("x - 28/100", POS), ("x - 29/100", NEG)):
        region = region.given(region.normal(parse_formula(bound)), signs)
    found = show(region.normal(derivative(region.normal(parse_formula(text)), "x")))
    step = Fraction(1, 10**30)

    def differs():
        rise = minus(*(oracle.value(text, x=x + side * step) for side in (1, -1)))
        expected = real(rise) / real(2 * step)
        return abs(real(oracle.value(found, x=x)) - expected) > 1e-20 * (1 + abs(expected))

    if surely(differs):
        raise Wrong(f"{text} has the derivative {found}")
    return "derivatives"


def run(rng):
    try:
        return [rng.choice([enclosure, limit, limit, slope])(rng)]
    except (Rejected, InputError, Unclear, Undefined):
        return ["declined"]
