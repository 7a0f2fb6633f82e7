"""A true use of each regression rule, and false uses that each break one of its conditions."""

import pytest

from symloss.kernel.terms import ANY, Term, bind, substitute
from tests.kernel.regression.uses import (
    false_use,
    goal,
    has,
    lacks,
    leaning,
    learns,
    minimiser,
    minimisers,
    model,
    slope_is,
    trend,
    true_use,
)
from tests.kernel.uses import claim, misuse, says, term

SQUARED, ABSOLUTE, CAUCHY = "(z - y)**2", "abs(z - y)", "log(1 + (z - y)**2)"
JUMP = "(z - y)**2 + where(z > 5, -100, 0)"  # its slope is that of the squared error
HOLE = "where(z == 5, -100, (z - y)**2)"
CAPPED = "min((z - y)**2, 1)"
TWO = ("y_low", "y_high", "p_high", "z")
CHORD = ("y", "left", "middle", "right")


def bends(slope, cut):
    return goal(lambda: Term("bends_up", (bind("z", term(slope)), term(cut))))


def with_the_output_as_a_parameter():
    return substitute(model((CAUCHY, "z<c")).says("lacks", data="convex"), {"c": term("z + 1")})


STATISTICS = [
    true_use("slope_in_proportion", slope_is(SQUARED, "z - y"), "2"),
    true_use("slope_in_proportion", slope_is(("2*z - 2*y", "gradient"), "z - y"), "2"),
    true_use("slope_in_proportion", slope_is(ABSOLUTE, "where(z > y, 1, -1)"), "1"),
    false_use("slope_in_proportion", slope_is(SQUARED, "z - y"), "3"),
    false_use("slope_in_proportion", slope_is(SQUARED, "y - z"), "-2"),
    false_use("slope_in_proportion", slope_is("y + 0*z", "z - y"), "0"),
    false_use("slope_in_proportion", slope_is(JUMP, "z - y"), "2"),
    false_use("slope_in_proportion", slope_is(HOLE, "z - y"), "2"),
    false_use(
        "slope_in_proportion", slope_is(("where(z > 0, (z - y)**2, -9)", "z>=0"), "z - y"), "2"
    ),
    false_use(
        "slope_in_proportion",
        slope_is(("where(z == y, 0, 1/(z - y))", "gradient"), "where(z == y, 0, 1/(z - y))"),
        "1",
    ),
    # For y = 0 the gap of the kink is zero at every output, and the slope is 1.
    false_use("slope_in_proportion", slope_is("where(y*z == 0, z, 0)", "0"), "1"),
    false_use("slope_in_proportion", slope_is("where(y == 3, z**2, (z - y)**2)", "z - y"), "2"),
    misuse("slope_in_proportion", slope_is("(1 + y**2)*(z - y)**2", "z - y"), "2 + 2*y**2"),
    misuse("slope_in_proportion", slope_is(SQUARED, "z - y", "y > 0"), "2"),
    misuse("slope_in_proportion", slope_is(SQUARED, "z - y", "z > 0"), "2"),
    misuse("slope_in_proportion", has(SQUARED, "convex"), "2"),
    true_use("identified", learns(SQUARED, "mean"), 1),
    true_use("identified", learns(("(1/z - y)**2", "y>0", "z>0"), "mean", "1/z"), -1),
    true_use("identified", learns(("(max(z, 0) - y)**2", "y>=0"), "mean", "max(z, 0)"), 1),
    true_use("identified", learns(("abs(z - y)/y", "y>0"), "quantile", weight="1/y"), 1),
    true_use("identified", learns("where(y > z, 3, 1)*(z - y)**2", "expectile", level="3/4"), 1),
    true_use("identified", learns("max(3*(y - z), z - y)", "quantile", level="3/4"), 1),
    true_use("identified", learns((SQUARED, "z>0"), "mean", clipped=True), 1),
    false_use("identified", learns((SQUARED, "z>0"), "mean"), 1),
    false_use("identified", learns((SQUARED, "z<0"), "mean"), 1),
    false_use("identified", learns(("(1/z - y)**2", "z>0"), "mean", "1/z"), -1),
    false_use("identified", learns(SQUARED, "mean", clipped=True), -1),
    false_use("identified", learns("(z**2 - y)**2", "mean", "z**2", clipped=True), 1),
    false_use("identified", learns("y*(z - y)**2", "mean", weight="y"), 1),
    false_use("identified", learns("max(z - y, 0)", "quantile", level="0"), 1),
    false_use("identified", learns("max(y - z, 0)", "quantile", level="1"), 1),
    false_use("identified", learns("max(3*(y - z), z - y)", "quantile", level="1/4"), 1),
    false_use("identified", learns("where(y > z, 3, 1)*(z - y)**2", "expectile", level="1/4"), 1),
    false_use(
        "identified", learns("z**2 - 2*y*z + 2*max(z, 0)", "mean", "z + where(z > 0, 1, 0)"), 1
    ),
    misuse("identified", learns(SQUARED, "mode"), 1),
    true_use("plain_statistic", has(SQUARED, "learns_mean")),
    true_use("plain_statistic", has(ABSOLUTE, "learns_median")),
    false_use("plain_statistic", has(SQUARED, "learns_median")),
    false_use("plain_statistic", has((SQUARED, "z>0"), "learns_mean")),
    misuse("plain_statistic", has(SQUARED, "convex")),
    misuse("plain_statistic", lacks(SQUARED, "learns_mean")),
    misuse("plain_statistic", says("(q - y)**2", "has", data="learns_mean", plain=True)),
    true_use("leaning", leaning("log(y)", "1/y", -1, "y>0")),
    true_use("leaning", leaning("y", "max(y, 0)", 1)),
    false_use("leaning", leaning("log(y)", "1", 1, "y>0")),
    false_use("leaning", leaning("y", "1/y", 1, "y>0")),
    false_use("leaning", leaning("-log(y)", "1", 1, "y>0")),
    false_use("leaning", leaning("y", "y", 1)),
    false_use("leaning", leaning("y", "where(y > 0, 1, 2)", 1)),
    false_use("leaning", leaning("y", "where(y > 0, 1, 2)", 1, "y>=0")),
    false_use("leaning", leaning("min(y, 2*y)", "1", 1)),
    misuse("leaning", leaning("y", "y", 1, facts=["y > 0"])),
    false_use("leaning", leaning("where(y > 0, y, 5)", "1", -1, "y>=0")),
    false_use("leaning", leaning("0*y", "1", 1)),
    misuse("leaning", claim("1 > 0")),
]

FALLS, FLAT, RISES = "<", "==", ">"
MINIMISERS = [
    true_use("trend_by_slope", trend(ABSOLUTE, ["0", "1", "5"], "-oo", "1", FALLS)),
    false_use("trend_by_slope", trend(ABSOLUTE, ["0", "1", "5"], "-oo", "2", FALLS)),
    false_use("trend_by_slope", trend(ABSOLUTE, {"0": "3", "1": "1"}, "0", "1", FLAT)),
    misuse("trend_by_slope", trend(SQUARED, ["0"], "-1", "1", "!=")),
    true_use("trend_by_convexity", trend(SQUARED, ["0", "2"], "-oo", "1/2", FALLS)),
    true_use("trend_by_convexity", trend(SQUARED, ["0", "2"], "1", "oo", ">=")),
    false_use("trend_by_convexity", trend(SQUARED, ["0", "2"], "0", "2", FALLS)),
    false_use("trend_by_convexity", trend(SQUARED, ["0", "2"], "0", "2", RISES)),
    false_use("trend_by_convexity", trend(CAUCHY, ["0", "10"], "-oo", "9", FALLS)),
    false_use("trend_by_convexity", trend("abs(z - y) - z/2", ["0"], "0", "1", "<=")),
    false_use(
        "trend_by_convexity", trend("where(z == y, -z, abs(z - y))", ["0"], "-1", "0", FALLS)
    ),
    misuse("trend_by_convexity", trend(SQUARED, ["0"], "0", "1", FLAT)),
    misuse("trend_by_convexity", trend(SQUARED, ["0"], "-1", "1", "!=")),
    misuse("trend_by_convexity", trend(SQUARED, ["0"], "0", "oo", FALLS)),
    misuse("trend_by_slope", trend(SQUARED, ["0"], "-1", "1", ANY)),
    false_use("trend_by_convexity", trend((SQUARED, "z>0"), ["-5"], "-1", "1", RISES)),
    false_use(
        "trend_by_convexity",
        trend("where(z == y, y - z, max(z - y, 2*z - 2*y))", ["0"], "-1", "0", FALLS),
    ),
    false_use("minimiser_by_trends", minimiser("z**2 + y", ["log(-1)"], "0")),
    true_use("minimiser_by_trends", minimiser(ABSOLUTE, ["0", "2"], "1/2")),
    false_use("minimiser_by_trends", minimiser(ABSOLUTE, ["0", "2"], "3")),
    false_use("minimiser_by_trends", minimiser(ABSOLUTE, ["0", "2"], "-1")),
    false_use("minimiser_by_trends", minimiser(JUMP, ["0"], "0")),
    false_use("minimiser_by_trends", minimiser((SQUARED, "z>0"), ["-1"], "-1")),
    false_use("minimiser_by_trends", minimiser((SQUARED, "z<0"), ["1"], "1")),
    false_use("minimiser_by_trends", minimiser((SQUARED, "y>0"), ["0"], "0")),
    false_use("minimiser_by_trends", minimiser(SQUARED, {"0": "1", "1": "0"}, "0")),
    true_use("minimiser_among", minimiser(CAPPED, ["0", "9"], "0"), ["0", "0", "9", "9"]),
    false_use("minimiser_among", minimiser(ABSOLUTE, ["0", "2"], "3"), ["0", "2"]),
    false_use("minimiser_among", minimiser(ABSOLUTE, ["0", "2"], "-1"), ["0", "2"]),
    false_use("minimiser_among", minimiser(ABSOLUTE, ["0", "2"], "3"), ["0", "3"]),
    misuse("minimiser_among", minimiser(ABSOLUTE, ["0"], "0"), ["0"]),
]

ACROSS = ["-1", "0", "1", "8", "9", "10"], [FLAT, FALLS, RISES, FLAT, FALLS, RISES, FLAT]
BRACKET = ["0", "2"], [FALLS, ANY, RISES]
TIE = ["0", "2"], [FALLS, FLAT, RISES]
ONE_POINT = ["0"], [FALLS, RISES]
PLACES = [
    true_use("minimisers_by_trends", minimisers(ABSOLUTE, ["0", "2"], "0", "2"), *TIE, [1, 2]),
    true_use(
        "minimisers_by_trends", minimisers(SQUARED, ["1"], "0", "2", exact=False), *BRACKET, [1, 2]
    ),
    true_use(
        "minimisers_by_trends",
        minimisers(CAPPED, ["0", "9"], "0", "0", "9", "9"),
        *ACROSS,
        [2, 2, 5, 5],
    ),
    true_use(
        "minimisers_by_trends", minimisers(CAPPED, {"0": "2", "9": "1"}, "0", "0"), *ACROSS, [2, 2]
    ),
    true_use(
        "minimisers_by_trends", minimisers("exp(z) - y*z", ["0"], "-oo", "-oo"), [], [RISES], [0, 0]
    ),
    true_use(
        "minimisers_by_trends", minimisers((SQUARED, "z<1"), ["2"], "1", "1"), [], [FALLS], [1, 1]
    ),
    false_use("minimisers_by_trends", minimisers(CAPPED, ["0", "9"], "0", "0"), *ACROSS, [2, 2]),
    false_use(
        "minimisers_by_trends",
        minimisers(CAPPED, {"0": "2", "9": "1"}, "0", "0", "9", "9"),
        *ACROSS,
        [2, 2, 5, 5],
    ),
    false_use("minimisers_by_trends", minimisers(ABSOLUTE, ["0", "2"], "0", "0"), *TIE, [1, 1]),
    false_use("minimisers_by_trends", minimisers(ABSOLUTE, ["0", "2"], "0", "3"), *TIE, [1, 2]),
    false_use("minimisers_by_trends", minimisers(SQUARED, ["1"], "0", "0"), *ONE_POINT, [1, 1]),
    false_use("minimisers_by_trends", minimisers(JUMP, ["0"], "0", "0"), *ONE_POINT, [1, 1]),
    false_use(
        "minimisers_by_trends", minimisers((SQUARED, "y>0"), ["0"], "0", "0"), *ONE_POINT, [1, 1]
    ),
    false_use(
        "minimisers_by_trends", minimisers((SQUARED, "z>1"), ["0"], "0", "0"), *ONE_POINT, [1, 1]
    ),
    false_use(
        "minimisers_by_trends", minimisers("exp(z) - y*z", ["0"], "oo", "oo"), [], [RISES], [1, 1]
    ),
    # Every knot is worse than the first, but the better valley lies in a gap with no trend.
    false_use(
        "minimisers_by_trends",
        minimisers(CAUCHY, {"1": "2", "9": "3"}, "1", "2", exact=False),
        ["0", "1", "2", "15"],
        [FALLS, FALLS, ANY, ANY, RISES],
        [2, 3],
    ),
    misuse("minimisers_by_trends", minimisers(SQUARED, ["1"], "0", "2"), *BRACKET, [1, 2]),
    misuse(
        "minimisers_by_trends",
        minimisers(ABSOLUTE, ["0", "2"], "0", "0", "2", "2"),
        *TIE,
        [1, 1, 2, 2],
    ),
    misuse("minimisers_by_trends", minimisers(ABSOLUTE, ["0", "2"], "2", "0"), *TIE, [2, 1]),
    misuse(
        "minimisers_by_trends",
        minimisers(SQUARED, ["0"], "0", "0", "0", "0"),
        *ONE_POINT,
        [1, 1, 1, 1],
    ),
    misuse("minimisers_by_trends", minimisers(SQUARED, ["0"], "0", "0"), *ONE_POINT, [3, 3]),
    misuse("minimisers_by_trends", minimisers(SQUARED, ["0"], "0", "0"), *ONE_POINT, [1]),
    misuse("minimisers_by_trends", minimisers(SQUARED, ["0"], "0"), *ONE_POINT, [1]),
    misuse("minimisers_by_trends", minimisers(SQUARED, ["0"]), *ONE_POINT, []),
    misuse("minimisers_by_trends", minimisers(SQUARED, ["0"], "0", "0"), ["0"], [FALLS], [1, 1]),
    misuse(
        "minimisers_by_trends", minimisers(SQUARED, ["0"], "0", "0"), ["0"], ["<=", RISES], [1, 1]
    ),
    misuse(
        "minimisers_by_trends", minimisers(SQUARED, ["0"], "0", "0"), ["0"], [ANY, RISES], [1, 1]
    ),
    misuse(
        "minimisers_by_trends", minimisers(SQUARED, ["0"], "0", "0"), ["0"], [FALLS, ANY], [1, 1]
    ),
    misuse(
        "minimisers_by_trends",
        minimisers(SQUARED, ["0"], "0", "0"),
        ["0*z"],
        [FALLS, RISES],
        [1, 1],
    ),
    misuse(
        "minimisers_by_trends",
        minimisers(("where(z > 4, z - 9, z - y)", "gradient"), ["0"], "0", "0"),
        ["0", "4", "9"],
        [FALLS, RISES, FALLS, RISES],
        [1, 1],
    ),
    true_use(
        "minimisers_by_trends",
        minimisers(("z - y", "gradient"), ["0"], "0", "0"),
        *ONE_POINT,
        [1, 1],
    ),
    false_use("minimisers_by_trends", minimisers(ABSOLUTE, ["0", "2"], "-1", "2"), *TIE, [1, 2]),
    false_use(
        "minimisers_by_trends",
        minimisers(CAPPED, {"0": "1", "9": "2"}, "0", "0", "9", "9"),
        *ACROSS,
        [2, 2, 5, 5],
    ),
    false_use(
        "minimisers_by_trends",
        minimisers(CAPPED, ["0", "9"], "0", "0"),
        ["-1", "0", "1", "8", "10"],
        [FLAT, FALLS, RISES, FLAT, ANY, FLAT],
        [2, 2],
    ),
    false_use(
        "minimisers_by_trends",
        minimisers(SQUARED, ["0"], "0", "0"),
        ["0", "0"],
        [FALLS, FLAT, RISES],
        [1, 2],
    ),
    misuse("minimisers_by_trends", minimisers(SQUARED, ["0"], "0", "0"), *ONE_POINT, [1, 1, 2, 2]),
    misuse(
        "minimisers_by_trends",
        minimisers(CAPPED, ["0", "9"], "0", "0", "9", "8"),
        *ACROSS,
        [2, 2, 5, 4],
    ),
]

PROPERTIES = [
    true_use("convex_by_pieces", has(("z**3 - y*z", "z>0"), "convex"), []),
    false_use("convex_by_pieces", has("(z - y)**3", "convex"), ["y"]),
    false_use("convex_by_pieces", has("(y - z)**3", "convex"), ["y"]),
    misuse("real_counterexample", goal(with_the_output_as_a_parameter), ("y", "z"), ["0", "z"]),
    true_use("convex_by_pieces", has(SQUARED, "convex"), []),
    true_use("convex_by_pieces", has(ABSOLUTE, "convex"), ["y"]),
    true_use("convex_by_pieces", has(("abs(log(y) - z)", "y>0"), "convex"), ["log(y)"]),
    false_use("convex_by_pieces", has(CAUCHY, "convex"), []),
    false_use("convex_by_pieces", has("-abs(z - y)", "convex"), []),
    false_use("convex_by_pieces", has("-abs(z - y)", "convex"), ["y"]),
    false_use("convex_by_pieces", has("-abs(z - y)", "convex"), ["y + 0*log(-1 - y**2)"]),
    false_use("convex_by_pieces", has(JUMP, "convex"), ["5"]),
    misuse("convex_by_pieces", has(CAUCHY, "convex"), ["z"]),
    misuse("convex_by_pieces", has(SQUARED, "learns_median"), []),
    true_use("bends_by_limits", bends("where(z > 0, 1, -1)", "0")),
    false_use("bends_by_limits", bends("where(z > 0, -1, 1)", "0")),
    misuse("bends_by_limits", claim("1 > 0")),
    true_use("real_counterexample", lacks(ABSOLUTE, "learns_mean"), TWO, ["0", "3", "1/3", "1"]),
    true_use("real_counterexample", lacks(CAUCHY, "convex"), CHORD, ["0", "1", "2", "3"]),
    false_use("real_counterexample", lacks(SQUARED, "learns_mean"), TWO, ["0", "3", "1/3", "1"]),
    misuse("real_counterexample", lacks(SQUARED, "convex"), TWO, ["0", "3", "1/3", "1"]),
    misuse("real_counterexample", lacks(CAUCHY, "convex"), ("y", "z", "z"), ["0", "0", "2"]),
    misuse("real_counterexample", lacks(CAUCHY, "convex"), ("y", "z"), ["0"]),
    misuse("real_counterexample", has(CAUCHY, "convex"), ("y", "z"), ["0", "2"]),
]


@pytest.mark.parametrize("check", [*STATISTICS, *MINIMISERS, *PLACES, *PROPERTIES])
def test_a_use_of_a_rule(check):
    check()
