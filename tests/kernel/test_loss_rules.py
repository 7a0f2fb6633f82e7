"""The rules about losses. Each false use breaks one check, and passes the others."""

import pytest

from symloss.kernel.errors import Rejected
from symloss.kernel.shapes import Shape, X
from symloss.kernel.terms import NEG, NONPOS, NONZERO, POS
from tests.kernel.uses import claim, false_use, misuse, says, slopes, true_use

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
INSIDE = ("q > 0", "q < 1")


def has(loss, name, **options):
    return says(loss, "has", data=name, **options)


def lacks(loss, name):
    return says(loss, "lacks", data=name)


def on_piece(loss, condition):
    return says(loss, "on_piece", "1/3", "q", condition, data=0, facts=INSIDE)


def beaten(loss, knot):
    """At p = 1/3 the knot is no minimiser."""
    return says(loss, "on_knot", "1/3", "False", data=knot)


def witness(use, loss, name, **values):
    return use("counterexample", lacks(loss, name), list(values), list(values.values()))


def unshaped(loss):
    return has(loss, "convex", plain=True)


SHAPES = [
    true_use("shape", unshaped(VEE), ["1/2"], ["1/2 - q", "q - 1/2"], ["1/2 - q", "q - 1/2"]),
    true_use("shape", unshaped("y*q"), [], "q", "0"),
    false_use("shape", unshaped("-y*q**2"), [], ["0"], ["0"]),
    false_use("shape", unshaped("(y - 1)*q**2"), [], ["0"], ["0"]),
    false_use("shape", unshaped("-q**2 + 0*y"), [], ["-q**2"], ["-q**2"]),
    false_use("shape", unshaped(PEAK), [], ["q - 1/2"], ["q - 1/2"]),
    false_use("shape", unshaped(FLAT), ["2/3", "1/3"], "000", "000"),
    false_use("shape", unshaped(FLAT), ["1/2", "1/2"], "000", "000"),
    false_use("shape", unshaped(FLAT), ["2"], "00", "00"),
    false_use(
        "shape",
        says("0*y/(2*q - 1) - q**2", "lacks", data="convex", plain=True),
        ["1/2"],
        ["-q**2"] * 2,
        ["-q**2"] * 2,
    ),
    misuse("shape", unshaped(PEAK), [], ["-abs(q - 1/2)"], ["-abs(q - 1/2)"]),
    misuse("shape", unshaped(FLAT), ["q"], "00", "00"),
    misuse("shape", unshaped(FLAT), [], "00", "00"),
    misuse("shape", unshaped(FLAT), [], "0", "00"),
    misuse("shape", has(FLAT, "convex"), [], "0", "0"),
    misuse("shape", claim("True"), [], "0", "0"),
    misuse("shape", unshaped(slopes("y/(2*q - 1)")), ["1/2"], ["1/(2*q - 1)"] * 2, "00"),
    misuse("locate", says(SQUARE, "minimisers", "1/3", "False", "False", "False", plain=True)),
    misuse("shape", unshaped(slopes("y*q")), ["1/2"], ["0", "1/(2*q - 1)"], "00"),
    misuse("locate", says(SQUARE, "unique", "1/3")),
    misuse("locate", says(SQUARE, "minimisers", "1/3", "X == q", "False", "False")),
    misuse("lowest", says(SQUARE, "minimiser", "1/3", "1/3", facts=["q == 1/3"])),
    misuse("lowest", says(slopes("q - y"), "minimiser", "1/3", "1/3")),
    misuse("rival", beaten(slopes("q - y"), 0), "1/3"),
    misuse("rival_limit", beaten(slopes("q - y"), 0), 1, -1),
]

PLACES = [
    true_use("locate", says(SQUARE, "minimisers", "1/3", "X == 1/3", "False", "False")),
    false_use("locate", says(SQUARE, "minimisers", "1/3", "X == 1/2", "True", "True")),
    false_use("locate", says(RISING, "minimisers", "1/3", "True", "False", "True")),
    false_use("locate", says(FALLING, "minimisers", "1/3", "True", "True", "False")),
    false_use("locate", says(PIT, "minimisers", "1/3", "X != 1/2", "True", "True")),
    true_use("locate_regular", says(SQUARE, "regular", "1/3", data=True)),
    true_use("locate_regular", says(JOINED, "regular", "1/3", data=True)),
    true_use("locate_regular", says(VEE, "regular", "1/3", data=False)),
    *(
        false_use("locate_regular", says(loss, "regular", "1/2", data=True))
        for loss in (
            RISING,
            FALLING,
            PIT,
            "(q - 1/2)**4 + 0*y",
            "abs(q - 1/2)**3 + 0*y",
            "abs(q - 1/2) + (q - y)**2",
            "where(q < 1/2, 1, 2)*(q - 1/2)**2 + 0*y",
            "where(q < 1/2, 2, 1)*(q - 1/2)**2 + 0*y",
            "sqrt(abs(q - 1/2)) + 0*y",
        )
    ),
    false_use("locate_regular", says(SQUARE, "regular", "1/3", data=False)),
    false_use("locate_regular", says(JOINED, "regular", "1/3", data=False)),
    true_use("anyway", on_piece(SQUARE, "q > 0")),
    false_use("anyway", beaten(RISING, 0)),
    misuse("anyway", says(SQUARE, "minimisers", "1/3", "False", "False", "True")),
    true_use("stationary", on_piece(SQUARE, "q == 1/3")),
    false_use("stationary", on_piece(SQUARE, "q != 1/3")),
    true_use("curved", on_piece("-(q - y)**2", "False")),
    false_use("curved", on_piece(FLAT, "False")),
    false_use("curved", on_piece(SQUARE, "False")),
    true_use("rival", beaten(SQUARE, 0), "1/3"),
    false_use("rival", beaten(RISING, 0), "-1"),
    false_use("rival", beaten(RISING, 0), "1/2"),
    false_use("rival", beaten(FALLING, 1), "1/2"),
    false_use("rival", beaten(FLAT, 0), "1/2"),
    false_use("rival", beaten(PIT, 1), "1/3"),
    false_use("rival", beaten("log(q) + 0*y", 0), "1/2"),
    false_use("rival", on_piece(SQUARE, "False"), "1/3"),
    true_use("rival_limit", beaten(RISING, 1), 0, 1),
    false_use("rival_limit", beaten(RISING, 0), 1, -1),
    false_use("rival_limit", beaten(FLAT, 0), 1, -1),
    false_use("rival_limit", beaten("log(q) + log(1 - q) + 0*y", 0), 1, -1),
    misuse("rival_limit", beaten(RISING, 0), 0, -1),
    misuse("rival_limit", beaten(RISING, 0), 1, 1),
    true_use("descent", beaten(SQUARE, 0), 1),
    true_use("descent", beaten(PEAK, 1), -1),
    false_use("descent", beaten(PIT, 1), -1),
    misuse("descent", beaten(RISING, 0), 1),
    misuse("descent", beaten(FALLING, 1), -1),
    misuse("descent", beaten(FLAT, 0), 1),
    misuse("descent", beaten(RISING, 0), -1),
    true_use("downhill", beaten("min(1/2 - q, 0) + 0*y", 0), 1, "1/2", "1"),
    true_use("downhill", on_piece("min(1/2 - q, 0) + 0*y", "False"), 1, "1/2", "1"),
    true_use("downhill", beaten("min(q - 1/2, 0) + 0*y", 2), -1, "1/2", "0"),
    false_use("downhill", beaten(FLAT, 0), 1, "1/2", "1"),
    false_use("downhill", beaten(FLAT, 1), -1, "1/2", "0"),
    false_use("downhill", beaten(FLAT, 0), 1, "1/2", "1/2"),
    false_use("downhill", beaten(FLAT, 1), -1, "1/2", "1/2"),
    false_use("downhill", beaten(FLAT, 0), 1, "1", "2"),
    false_use("downhill", beaten(PEAK, 0), 1, "1/2", "1"),
    false_use("downhill", beaten(FALLING, 1), 1, "0", "1/2"),
    false_use("downhill", on_piece(SQUARE, "False"), 1, "0", "1/4"),
    false_use("downhill", beaten(PIT, 1), -1, "1/2", "1/3"),
    misuse("downhill", says(FALLING, "reaches", "1/3", "0", data=1), 1, "1/2", "1"),
]

MINIMISERS = [
    true_use("compact", says(SQUARE, "attained", "1/3"), []),
    true_use("compact", says(PIT, "attained", "1/3"), ["1/2", "1/2"]),
    false_use("compact", says(HOLE, "attained", "1/3"), ["3/4", "3/4"]),
    false_use("compact", says("where(q < 1/2, -q, 2) + 0*y", "attained", "1/3"), ["1/4", "1/4"]),
    false_use("compact", says("where(q > 1/2, q, 2 + q) + 0*y", "attained", "1/3"), ["-9", "-9"]),
    misuse("compact", says(HOLE, "attained", "1/3"), []),
    misuse("compact", says("(1 - q)*sin(1/q) + 0*y", "attained", "1/3"), []),
    misuse("compact", says("q*sin(1/(1 - q)) + 0*y", "attained", "1/3"), []),
    true_use("attained_at", says(SQUARE, "attained", "1/3"), "1/3"),
    false_use("attained_at", says(HOLE, "attained", "1/3"), "1/2"),
    true_use("valley", says(SQUARE, "minimiser", "1/3", "1/3")),
    true_use("valley", says("exp(-z) + 0*y", "minimiser", "1/3", "oo")),
    false_use("valley", says("exp(-z) + 0*y", "minimiser", "1/3", "-oo")),
    false_use("valley", says(SQUARE, "minimiser", "1/3", "1/2")),
    false_use("valley", says(RISING, "minimiser", "1/3", "-1")),
    false_use("valley", says(FALLING, "minimiser", "1/3", "2")),
    false_use("valley", says(FALLING, "minimiser", "1/3", "oo")),
    false_use("valley", says("q - where(q > 1/2, 9*y, 0)", "minimiser", "1/3", "0")),
    false_use("valley", says("q - where(q >= 1/2, 9 - 9*y, 0)", "minimiser", "1/3", "0")),
    true_use("lowest", says(PIT, "minimiser", "1/3", "1/2")),
    false_use("lowest", says(SQUARE, "minimiser", "1/3", "1/2")),
    false_use("lowest", says(RISING, "minimiser", "1/3", "-1")),
    false_use("lowest", says(NOWHERE, "minimiser", "1/3", "1/0")),
    true_use("lowest_end", says(RISING, "minimiser", "1/3", "0")),
    true_use("lowest_end", says(FALLING, "minimiser", "1/3", "1")),
    false_use("lowest_end", says(RISING, "minimiser", "1/3", "1")),
    false_use("lowest_end", says(FALLING, "minimiser", "1/3", "0")),
    misuse("lowest_end", says(FALLING, "minimiser", "1/3", "1/2")),
    true_use("sole", says(SQUARE, "minimiser", "1/3", "1/3")),
    false_use("sole", says(SQUARE, "minimiser", "1/3", "1/2")),
    false_use("sole", says(SQUARE, "minimiser", "1/3", "1/4")),
    false_use("sole", says(HOLE, "minimiser", "1/3", "1/2")),
    true_use("single_root", says(SQUARE, "unique", "1/3"), "01", ["q - 1/3"]),
    true_use("single_root", says(VEE, "unique", "1/3"), ["0", "1/2", "1"], ["q - 1/2", "q"]),
    false_use("single_root", says(FLAT, "unique", "1/3"), "01", ["q - 1/2"]),
    false_use("single_root", says(WELLS, "unique", "1/3"), "01", ["0"]),
    false_use("single_root", says(WELLS, "unique", "1/3"), "01", ["q - 1/4"]),
    false_use("single_root", says(WELLS, "unique", "1/3"), "01", ["q - 3/4"]),
    false_use("single_root", says(WELLS, "unique", "1/3"), "01", ["(q - 1/4)*(q - 3/4)"]),
    false_use("single_root", says(WELLS, "unique", "1/3"), ["1/2", "1"], ["(q - 1/4)*(q - 3/4)"]),
    false_use(
        "single_root", says(WELLS, "unique", "1/3"), ["0", "1/2", "1"], ["q - 1/4", "q - 3/4"]
    ),
    false_use(
        "single_root", says(SQUARE, "unique", "1/3"), ["0", "1/2", "1/2", "1"], ["q - 1/3"] * 3
    ),
    misuse("single_root", says(FLAT, "unique", "1/3"), "01", ["q", "q"]),
    false_use("single_root", says(WELLS, "unique", "1/3"), ["0", "1/5", "1"], ["q - 1/5"] * 2),
    misuse("single_root", says(FLAT, "unique", "1/3"), "0", []),
    misuse("single_root", says(FLAT, "unique", "1/3"), ["0", "2*q"], ["q"]),
    misuse("single_root", says(FLAT, "unique", "1/3"), ["0", "oo", "1"], ["0", "0"]),
    misuse("single_root", says(FLAT, "unique", "1/3"), "012", ["1/(1 - q)", "q"]),
    true_use("single_value", says(RISING, "unique", "1/3"), "0"),
    false_use("single_value", says(FLAT, "unique", "1/3"), "0"),
    false_use("single_value", says(FLAT, "unique", "1/3"), "1"),
    misuse("single_value", says(FLAT, "unique", "1/3"), "q"),
    true_use("two_minimisers", says(FLAT, "tied", "1/3"), "1/4", "3/4"),
    false_use("two_minimisers", says(SQUARE, "tied", "1/3"), "1/3", "1/3"),
    false_use("two_minimisers", says(SQUARE, "tied", "1/3"), "1/3", "1/2"),
    false_use("two_minimisers", says(SQUARE, "tied", "1/3"), "1/4", "1/3"),
    true_use("mirrored", says(ROOT, "tied", "1/2")),
    false_use("mirrored", says(SQUARE, "tied", "1/2")),
    false_use("mirrored", says(SQUARE, "tied", "1/3")),
    false_use("mirrored", says(SQUARE, "tied", "2/3")),
    false_use("mirrored", says(WEIGHTED, "tied", "1/2")),
    true_use("all_reach", says(SQUARE, "reaches", "1/3", "1/3", data=1)),
    true_use("all_reach", says(SQUARE, "reaches", "1/3", "1/2", data=-1)),
    false_use("all_reach", says(SQUARE, "reaches", "1/3", "1/2", data=1)),
    false_use("all_reach", says(SQUARE, "reaches", "1/3", "1/4", data=-1)),
    true_use("one_reaches", says(FLAT, "reaches", "1/3", "1/2", data=1), "1/2"),
    false_use("one_reaches", says(SQUARE, "reaches", "1/3", "1/2", data=1), "1/3"),
    false_use("one_reaches", says(SQUARE, "reaches", "1/3", "1/4", data=-1), "1/3"),
    false_use("one_reaches", says(SQUARE, "reaches", "1/3", "1/2", data=1), "1/2"),
    false_use("one_reaches", says(NOWHERE, "reaches", "1/3", "1/0", data=1), "oo", kind="and"),
    true_use("change_by_values", says(SQUARE, "change", "1/3", "1/2", "1/3", data=NEG)),
    false_use("change_by_values", says(SQUARE, "change", "1/3", "1/3", "1/2", data=NONPOS)),
    true_use("change_by_slopes", says(SQUARE, "change", "1/3", "1/2", "1/3", data=NEG), -1),
    true_use("change_by_slopes", says(RISING, "change", "1/3", "1/3", "1/2", data=POS), 1),
    false_use("change_by_slopes", says(RISING, "change", "1/3", "1/3", "1/2", data=NEG), 1),
    false_use("change_by_slopes", says(RISING, "change", "1/3", "1/2", "1/3", data=POS), -1),
    false_use("change_by_slopes", says(RISING, "change", "1/3", "1/2", "1/3", data=POS), 1),
    false_use("change_by_slopes", says(RISING, "change", "1/3", "1/2", "1/2", data=POS), 1),
    false_use("change_by_slopes", says(PIT, "change", "1/3", "1/3", "1/2", data=POS), 1),
    misuse("change_by_slopes", says(VEE, "change", "1/3", "1/4", "3/4", data=NONZERO), 1),
]

PROPERTIES = [
    *(
        true_use("definition", has(SQUARE, name))
        for name in ("proper", "strictly_proper", "calibrated", "hessian_positive", "symmetric")
    ),
    true_use("definition", has(LOGISTIC, "sigmoid_is_posterior")),
    true_use("definition", has(slopes("q - y"), "symmetric")),
    false_use("definition", has(WEIGHTED, "proper")),
    false_use("definition", has(FLAT, "strictly_proper")),
    false_use("definition", has(WEIGHTED, "strictly_proper")),
    false_use("definition", has("(q - y)**2 + (1 - y)*q**2", "strictly_proper")),
    false_use("definition", has(HOLE, "strictly_proper")),
    false_use("definition", has("(z - y)**2", "sigmoid_is_posterior")),
    *(
        false_use("definition", has(loss, "calibrated"))
        for loss in (
            WEIGHTED,
            "(2 - y)*(q - y)**2",
            HOLE,
            RISING,
            FALLING,
            "(q - y)**2 + 2*max(q - 1/2, 0)",
            "(q - y)**2 + 2*max(1/2 - q, 0)",
        )
    ),
    false_use("definition", has(HOLE, "hessian_positive"), kind="attained"),
    false_use("definition", has(WELLS, "hessian_positive"), kind="unique"),
    false_use("definition", has(VEE, "hessian_positive"), kind="regular"),
    false_use("definition", has("(q - y)**2 + y", "symmetric")),
    false_use("definition", has("(q - y)**2 - y", "symmetric")),
    false_use("definition", has(slopes("(1 + y)*(q - y)"), "symmetric")),
    false_use("definition", has(slopes("(2 - y)*(q - y)"), "symmetric")),
    misuse("definition", has(PEAK, "convex")),
    misuse("definition", has(QUARTIC, "proper", facts=["p == 1/2"])),
    misuse("definition", lacks(SQUARE, "proper")),
    true_use("convex", has(VEE, "convex")),
    false_use("convex", has("-y*q**2", "convex")),
    false_use("convex", has("(y - 1)*q**2", "convex")),
    false_use("convex", has(PEAK, "convex")),
    false_use("convex", has("where(q > 1/2, 1, 0) + 0*y", "convex")),
    false_use("convex", has("where(q < 1/2, 1, 0) + 0*y", "convex")),
    false_use("convex", has("where(q == 1/2, 1, 0) + 0*y", "convex")),
    false_use("convex", has("where(q == 1/2, -1, 0) + 0*y", "convex")),
    false_use("convex", has("-sqrt(abs(q - 1/2)) + 0*y", "convex")),
    misuse("convex", has(QUARTIC, "proper")),
    true_use("ranked", has(SQUARE, "rank_preserving"), "01", "q"),
    false_use("ranked", has("(q + y - 1)**2", "rank_preserving"), "01", ["1 - q"]),
    false_use("ranked", has(VEE, "rank_preserving"), "01", "q"),
    false_use("ranked", has(ABSOLUTE, "rank_preserving"), "01", "q"),
    false_use("ranked", has(HOLE, "rank_preserving"), "01", "q"),
    misuse("ranked", has(VEE, "rank_preserving"), "01", ["q - 1/2 + p"]),
    misuse("ranked", has(SQUARE, "proper"), "01", "q"),
    true_use("ranked_by_weight", has(SQUARE, "rank_preserving")),
    false_use("ranked_by_weight", has("(q + y - 1)**2", "rank_preserving")),
    false_use("ranked_by_weight", has("(q - 1/3)**2 + 0*y", "rank_preserving")),
    false_use("ranked_by_weight", has(NOTCHED, "rank_preserving"), kind="minimisers"),
    false_use("ranked_by_weight", has(PIT, "rank_preserving"), kind="and"),
    false_use("ranked_by_weight", has("(q - y)**2 + q", "rank_preserving")),
    false_use("ranked_by_weight", has("where(q == 1/2, 9, (q - y)**2)", "rank_preserving")),
    misuse("ranked_by_weight", has(QUARTIC, "proper")),
]

COUNTEREXAMPLES = [
    witness(true_use, QUARTIC, "proper", p="1/9", q="1/3"),
    witness(false_use, SQUARE, "proper", p="1/9", q="1/3"),
    witness(false_use, FLAT, "proper", p="1/9", q="1/3"),
    witness(false_use, SQUARE, "proper", p="2", q="1/3"),
    witness(false_use, RISING, "proper", p="1", q="1/3"),
    witness(false_use, FALLING, "proper", p="0", q="1/3"),
    witness(false_use, "where(q > 1, -1, (q - y)**2)", "proper", p="1/3", q="2"),
    witness(true_use, FLAT, "strictly_proper", p="1/9", q="1/3"),
    witness(false_use, SQUARE, "strictly_proper", p="1/3", q="1/3"),
    witness(false_use, LOGISTIC, "sigmoid_is_posterior", p="1/2", z="0"),
    witness(true_use, WEIGHTED, "calibrated", p="2/5", q="1/2"),
    witness(false_use, SQUARE, "calibrated", p="1/2", q="1/2"),
    *(witness(false_use, SQUARE, "calibrated", p="2/3", q=q) for q in ("1/2", "2/3")),
    *(witness(false_use, SQUARE, "calibrated", p="1/3", q=q) for q in ("1/2", "1/3")),
    witness(true_use, VEE, "rank_preserving", p_low="1/3", p_high="2/3", q="1/2"),
    witness(false_use, SQUARE, "rank_preserving", p_low="2/3", p_high="1/3", q="1/2"),
    witness(false_use, SQUARE, "rank_preserving", p_low="1/2", p_high="1/2", q="1/2"),
    witness(false_use, SQUARE, "rank_preserving", p_low="1/3", p_high="2/3", q="1/3"),
    witness(false_use, SQUARE, "rank_preserving", p_low="1/3", p_high="2/3", q="2/3"),
    witness(true_use, ROOT, "rank_preserving", p="1/2"),
    witness(false_use, SQUARE, "rank_preserving", p="1/2"),
    witness(true_use, FLAT, "hessian_positive", p="1/2", q="1/3", q_other="2/3"),
    witness(false_use, SQUARE, "hessian_positive", p="1/3", q="1/3", q_other="1/3"),
    witness(false_use, SQUARE, "hessian_positive", p="1/3", q="1/3", q_other="2/3"),
    witness(false_use, SQUARE, "hessian_positive", p="1/3", q="2/3", q_other="1/3"),
    witness(false_use, SQUARE, "rank_preserving", p_low="1/3", p_high="2/3", q_skipped="1/2"),
    witness(true_use, VEE, "hessian_positive", p="1/3", q="1/2"),
    witness(false_use, VEE, "hessian_positive", p="1/3", q="1/3"),
    witness(false_use, VEE, "hessian_positive", p="1/3", q="2/3"),
    witness(false_use, SQUARE, "hessian_positive", p="1/3", q="1/3"),
    witness(true_use, WEIGHTED, "symmetric", q="1/3"),
    witness(false_use, SQUARE, "symmetric", q="1/3"),
    witness(false_use, "where(q > 1, 9, (q - y)**2)", "symmetric", q="2"),
    *(witness(false_use, NOWHERE, "symmetric", z=z) for z in ("1/0", "oo")),
    witness(true_use, PEAK, "convex", y="1", left="1/4", middle="1/2", right="3/4"),
    witness(false_use, "(y - 1)*q**2", "convex", y="1", left="1/4", middle="1/2", right="3/4"),
    witness(false_use, SQUARE, "convex", y="1", left="1/2", middle="1/4", right="3/4"),
    witness(false_use, SQUARE, "convex", y="1", left="1/4", middle="3/4", right="1/2"),
    witness(false_use, "q**3 + 0*y", "convex", y="1", left="-9", middle="1/4", right="1/2"),
    witness(false_use, "(1 - q)**3 + 0*y", "convex", y="1", left="1/4", middle="1/2", right="9"),
    witness(misuse, PEAK, "convex", y="1/2", left="1/4", middle="1/2", right="3/4"),
    witness(misuse, PEAK, "proper", y="1", left="1/4", middle="1/2", right="3/4"),
    witness(misuse, FLAT, "proper", p="1/2"),
    witness(misuse, FLAT, "proper", p="1/2", q="1/3", q_other="2/3"),
    witness(misuse, FLAT, "proper", p_low="1/3", p_high="2/3", q="1/2"),
    witness(misuse, FLAT, "proper", p_low="1/3", p_high="2/3", q_skipped="1/2"),
    witness(misuse, FLAT, "convex", p="1/2", q="1/3"),
    witness(misuse, WEIGHTED, "convex", q="1/3"),
    witness(misuse, WEIGHTED, "symmetric", x="1/3"),
    witness(misuse, WEIGHTED, "symmetric", q="1/3", **{"": "1/3"}),
    misuse("counterexample", lacks(WEIGHTED, "symmetric"), "q", []),
    misuse("counterexample", has(WEIGHTED, "symmetric"), "q", ["1/3"]),
]

FAILURES = [
    true_use("fails_somewhere", lacks(QUARTIC, "proper"), 0, 0),
    true_use("fails_somewhere", lacks("-y*q**2", "convex"), 0, 1),
    true_use("fails_somewhere", lacks(WEIGHTED, "symmetric"), 0, 0),
    misuse("fails_somewhere", lacks(FLAT, "convex"), 0, 2),
    misuse("fails_somewhere", lacks(FLAT, "convex"), 1, 0),
    misuse("fails_somewhere", lacks("(q - y)**2 + y", "calibrated"), 0, 0),
    *(
        false_use("fails_somewhere", lacks(loss, name), 0, 0)
        for loss, name in (
            (SQUARE, "proper"),
            (FLAT, "proper"),
            (LOGISTIC, "sigmoid_is_posterior"),
            (FLAT, "convex"),
            ("(1 - q)**3 + 0*y", "convex"),
            (SQUARE, "symmetric"),
            (slopes("max(q - y, -1/2)*y + min(q - y, 1/2)*(1 - y)"), "symmetric"),
        )
    ),
    true_use("kinked", lacks(PEAK, "convex"), 1, 0),
    true_use("kinked", lacks(PIT, "convex"), 1, 0),
    false_use("kinked", lacks(VEE, "convex"), 1, 0),
    false_use("kinked", lacks(JOINED, "convex"), 1, 0),
    misuse("kinked", lacks(PEAK, "proper"), 1, 0),
    misuse("kinked", lacks(PEAK, "convex"), 1, 2),
    misuse("kinked", lacks(PEAK, "convex"), 0, 0),
    true_use("irregular", lacks(VEE, "hessian_positive"), "1/3"),
    false_use("irregular", lacks(SQUARE, "hessian_positive"), "1/3"),
    false_use("irregular", lacks(SQUARE, "hessian_positive"), "2"),
    misuse("irregular", lacks(VEE, "convex"), "1/3"),
    true_use("skew", says(WEIGHTED, "skew", "1/3")),
    false_use("skew", says(SQUARE, "skew", "1/3")),
    false_use("skew", says(slopes("q - y"), "skew", "1/3")),
    true_use("above_chord", says(PEAK, "bulges", "1/4", "1/2", "3/4", data=1)),
    false_use("above_chord", says(RISING, "bulges", "1/4", "1/3", "3/4", data=1)),
    false_use("above_chord", says(SQUARE, "bulges", "1/4", "1/3", "3/4", data=1)),
    true_use("slope_drops", says(PEAK, "bulges", "1/4", "1/2", "3/4", data=1), "0"),
    *(
        false_use("slope_drops", says(loss, "bulges", "1/4", "1/2", "3/4", data=1), "0")
        for loss in (RISING, FALLING, "min(q, 1/2) + 0*y", "-max(q, 1/2) + 0*y")
    ),
    true_use("jumps_over", says(TRUNCATED, "skips", "1/3", "2/3", "1/2")),
    false_use("jumps_over", says(SQUARE, "skips", "1/3", "2/3", "1/2")),
    false_use("jumps_over", says(SQUARE, "skips", "1/3", "2/5", "1/2")),
    false_use("jumps_over", says(SQUARE, "skips", "3/5", "2/3", "1/2")),
    false_use("jumps_over", says("where(q == 1/2, 9, (q - y)**2)", "skips", "1/3", "2/3", "1/2")),
    misuse("jumps_over", says("y*log(1 - q) + (1 - y)*q", "skips", "1/3", "2/3", "1/2")),
    misuse("jumps_over", says("(1 - y)*log(q) + y*q", "skips", "1/3", "2/3", "1/2")),
]

CLAMPED = "(max(q, 1/4) - y)**2"
LEDGE = "where(q <= 1/4, 0, 1 - q) + 0*y"  # it jumps up, then falls to the same level
SHORTCUTS = [
    true_use("lowest_end", says(RISING, "minimiser", "1/3", "0")),
    true_use("lowest_end", says("-z**2 + 0*y", "minimiser", "1/3", "oo")),
    false_use("lowest_end", says(RISING, "minimiser", "1/3", "1")),
    false_use("lowest_end", says(FALLING, "minimiser", "1/3", "0")),
    false_use("lowest_end", says("z**2 + 0*y", "minimiser", "1/3", "oo")),
    misuse("lowest_end", says(FALLING, "minimiser", "1/3", "1/2")),
    true_use("downhill", on_piece(CLAMPED, "False"), 1, "1/4", "1/3"),
    true_use("downhill", beaten(CLAMPED, 0), 1, "1/4", "1/3"),
    true_use("downhill", beaten(RISING, 1), -1, "1", "1/2"),
    false_use("downhill", on_piece(FLAT, "False"), 1, "1", "1"),
    false_use("downhill", on_piece(FLAT, "False"), 1, "1", "2"),
    false_use("downhill", on_piece(SQUARE, "False"), 1, "1/10", "1/5"),
    false_use("downhill", on_piece(LEDGE, "False"), 1, "1/4", "1/2"),
    false_use("downhill", beaten(FLAT, 0), 1, "1/4", "1/2"),
    false_use("downhill", beaten(RISING, 0), 1, "1/2", "1/4"),
    false_use("downhill", beaten(RISING, 0), -1, "1/2", "1/4"),
    false_use("downhill", beaten(PEAK, 0), 1, "1/2", "1"),
    misuse("downhill", says(FALLING, "attained", "1/3"), 1, "1/4", "1/2"),
    true_use("off_centre", lacks(WEIGHTED, "calibrated"), 0),
    false_use("off_centre", lacks(SQUARE, "calibrated"), 0),
    false_use("off_centre", lacks("(max(q, 3/4) - 3/4)**2 + (q - y)**2", "calibrated"), 1),
    false_use("off_centre", lacks("abs(q - y) - q*(1 - q)*(q - 1)", "calibrated"), 0),
    misuse("off_centre", lacks(WEIGHTED, "convex"), 0),
    true_use("through_sigmoid", has(LOGISTIC, "sigmoid_is_posterior", plain=True)),
    true_use("through_sigmoid", has(slopes("sigmoid(z) - y"), "hessian_positive", plain=True)),
    true_use("through_sigmoid", says(LOGISTIC, "minimiser", "1/3", "-log(2)", plain=True)),
    true_use("through_sigmoid", says("exp(z) + 0*y", "minimiser", "1/3", "-oo", plain=True)),
    false_use("through_sigmoid", says(LOGISTIC, "minimiser", "1/3", "1/3", plain=True)),
    false_use("through_sigmoid", says("exp(z) + 0*y", "minimiser", "1/3", "oo", plain=True)),
    false_use("through_sigmoid", has("exp(z - 2*y*z)", "sigmoid_is_posterior", plain=True)),
    false_use(
        "through_sigmoid",
        says(LOGISTIC, "minimisers", "1/3", "X > 1/4", "False", "False", plain=True),
    ),
    false_use(
        "through_sigmoid",
        says(LOGISTIC, "minimisers", "1/3", "3*X == 1", "False", "False", plain=True),
    ),
    misuse("through_sigmoid", unshaped("(sigmoid(z) - y)**2")),
    misuse("through_sigmoid", has(SQUARE, "calibrated", plain=True)),
    misuse("through_sigmoid", has(LOGISTIC, "calibrated")),
    misuse("through_sigmoid", says(LOGISTIC, "skew", "1/3", plain=True)),
]


@pytest.mark.parametrize(
    "check", SHAPES + PLACES + MINIMISERS + PROPERTIES + COUNTEREXAMPLES + FAILURES + SHORTCUTS
)
def test_use(check):
    check()


def test_a_shape_has_only_its_own_pieces():
    loss = Shape(has(VEE, "convex")().claim.args[0])
    for attempt in (lambda: loss.inside(X, 2), lambda: loss.beside(0, -1), lambda: Shape(X)):
        with pytest.raises(Rejected):
            attempt()
