"""Small losses, and statements about them, for the tests of the rules."""

from tests.kernel.uses import says

SQUARE = "(q - y)**2"
ABSOLUTE = "abs(q - y)"
ROOT = "sqrt(abs(q - y))"
QUARTIC = "(q - y)**4"
WEIGHTED = "(1 + y)*(q - y)**2"
FLAT = "0*q*y"
RISING, FALLING = "q + 0*y", "-q + 0*y"
WELLS = "(q - 1/4)**2*(q - 3/4)**2 + 0*y"
VEE = "abs(q - 1/2) + 0*y"
PEAK = "-abs(q - 1/2) + 0*y"
PIT = "where(q == 1/2, -1, (q - y)**2)"  # its minimiser is always 1/2
HOLE = "where(q > 1/2, q, 2) + 0*y"  # it has no minimiser
JOINED = "where(q < 1/2, (q - 1/2)**2, (q - 1/2)**2 + (q - 1/2)**4) + 0*y"
NOTCHED = "(q - y)**2 + abs(q - 1/2)/9"
TRUNCATED = "min(abs(q - y), 2/3)**2"
LOGISTIC = "softplus(z) - y*z"
NOWHERE = "where(y == 2, z, y)"  # it never looks at z
CLAMPED = "(max(q, 1/4) - y)**2"
LEDGE = "where(q <= 1/4, 0, 1 - q) + 0*y"  # it jumps up, then falls to the same level
INSIDE = ("q > 0", "q < 1")


def has(loss, name, **options):
    return says(loss, "has", data=name, **options)


def lacks(loss, name):
    return says(loss, "lacks", data=name)


def on_piece(loss, condition, *facts):
    return says(loss, "on_piece", "1/3", "q", condition, data=0, facts=(*INSIDE, *facts))


def beaten(loss, knot):
    """At p = 1/3 the knot is no minimiser."""
    return says(loss, "on_knot", "1/3", "False", data=knot)


def witness(use, loss, name, **values):
    return use("counterexample", lacks(loss, name), list(values), list(values.values()))


def unshaped(loss):
    return has(loss, "convex", plain=True)
