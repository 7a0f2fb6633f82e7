"""The kernel accepts no false finding about two regression losses."""

from dataclasses import replace

import pytest

from symloss.kernel.compare.findings import (
    Identical,
    MinimisersApart,
    Rescaled,
    SameStatistics,
    Unequal,
    Unscaled,
)
from symloss.kernel.compare.statement import ComparisonStatement
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.findings import Written
from symloss.kernel.regression.findings import Learns, MinimisersAt, Place
from symloss.search.budget import Budget
from symloss.search.compare.prover import PairProver
from symloss.search.regression.study import RegressionStudy

MSE, MAE = "(z - y)**2", "abs(z - y)"
ONE, TWO, THREE = map(Written, "123")
NIL = Written("0")
PLANE = "(m - y)**2 + s"


def both(first, second, *where, **options):
    specs = [{"regression": text, "where": list(where), **options} for text in (first, second)]
    return ComparisonStatement({"compare": specs})


def one_with(side, **options):
    """MSE and MAE, of which just one has these options."""
    specs = [{"regression": MSE}, {"regression": MAE}]
    specs[side] |= options
    return ComparisonStatement({"compare": specs})


def holds(statement, finding, known=()):
    return PairProver(statement, Budget()).establish(finding, known) is not None


def place(*intervals, exact=True):
    return Place("z", tuple(tuple(map(Written, ends)) for ends in intervals), exact)


def apart(*places):
    return MinimisersApart(tuple(MinimisersAt((ONE,), (ONE,), (x,)) for x in places), "z")


def studies(statement):
    return [RegressionStudy(side, Budget()) for side in statement.sides]


@pytest.mark.parametrize(
    ("statement", "finding", "is_true"),
    [
        (both(MSE, "(z - abs(y))**2", "y >= 0"), Identical(), True),
        (both(MSE, "(z - abs(y))**2"), Identical(), False),
        (both(MSE, MSE, form="gradient"), Identical(), False),
        (both(MSE, "(abs(z) - y)**2", "z > 0"), Identical(), True),
        (both(f"a*{MSE}", f"abs(a)*{MSE}", "a > 0"), Identical(), True),
        (both(MSE, f"{MSE} + 1"), Identical(), False),
        (both(MSE, f"{MSE} - 1"), Identical(), False),
        (both(MSE, MSE), Rescaled(ONE, (ONE,)), False),
        (both(MSE, MSE), Rescaled(ONE, (Written("-1"),)), False),
        (both(f"0*{MSE}", MSE), Rescaled(NIL, (NIL,)), False),
        (both(MSE, "z**2 - 2*y*z"), Rescaled(ONE, (Written("y**2"),)), True),
        (both(MSE, MAE), Rescaled(ONE, (Written(f"{MSE} - {MAE}"),)), False),
        (both(MSE, f"-{MSE}"), Rescaled(Written("-1"), (Written("0"),)), False),
        (both(f"y*{MSE}", MSE, "y > 0"), Rescaled(Written("y"), (Written("0"),)), False),
        (both(MSE, MAE), Unequal(THREE, "1"), True),
        (both(MSE, MAE), Unequal(TWO, "1"), False),
        (both(MSE, MAE, "y > 1"), Unequal(THREE, "1"), False),
        (both(MSE, MAE, "z < 3"), Unequal(THREE, "1"), False),
        (one_with(0, where=["y > 1"]), Unequal(THREE, "1"), False),
        (one_with(1, where=["y > 1"]), Unequal(THREE, "1"), False),
        (
            both(PLANE, f"{PLANE} + 1", "s > 2", outputs=["m", "s"]),
            Unequal(Written("[1, 1]"), "1"),
            False,
        ),
        (both("where(y > 0, 1, z)", "where(y > 0, 2, z)"), Unequal(Written("1/0"), "1"), False),
        (both("where(z > 0, 1, y)", "where(z > 0, 2, y)"), Unequal(ONE, "1/0"), False),
        (both(MSE, MAE, "z > 2"), Unscaled(TWO, THREE, (ONE, TWO)), False),
        (both(MSE, MAE, "z < 3"), Unscaled(TWO, THREE, (ONE, TWO)), False),
        (both(MSE, MAE), Unscaled(TWO, THREE, (ONE, TWO)), True),
        (both(MSE, MAE, "y < 2"), Unscaled(TWO, THREE, (ONE, TWO)), False),
        (both(MSE, MAE, "y > 1"), Unscaled(TWO, THREE, (ONE, TWO)), False),
        (both(MSE, f"2*{MSE} + y"), Unscaled(TWO, THREE, (ONE, TWO)), False),
    ],
)
def test_findings_about_values(statement, finding, is_true):
    assert holds(statement, finding) is is_true


@pytest.mark.parametrize(
    ("statement", "finding", "message"),
    [
        (one_with(0, form="gradient"), Identical(), "has no values"),
        (both(PLANE, PLANE, outputs=["m", "s"]), Unequal(Written("[1]"), "1"), "one value"),
        (both(f"a*{MSE}", MAE), Unequal(THREE, "1"), "no finding"),
        (both(f"a*{MSE}", MAE), Unscaled(TWO, THREE, (ONE, TWO)), "no finding"),
        (both(f"a*{MSE}", MAE), apart(place("11"), place("22")), "no finding"),
        (both(MSE, MAE), apart(place("11"), place()), "no interval"),
    ],
)
def test_a_finding_that_does_not_fit_is_refused(statement, finding, message):
    with pytest.raises(Rejected, match=message):
        statement.claim(finding)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (place("11", "33"), place("11", "33")),
        (place("12", exact=False), place("11")),  # 2 need not be a minimiser
    ],
)
def test_places_that_may_hold_the_same_minimisers_are_not_apart(first, second):
    *_, differ = both(MSE, MAE).claim(apart(first, second)).args
    assert not context().truth(differ)


def test_a_quantile_is_not_the_expectile_of_its_level():
    quantile = Learns("z", "quantile", Written("z"), Written("y"), ONE, Written("1/2"), False)
    finding = SameStatistics(((quantile, replace(quantile, kind="expectile")),))
    with pytest.raises(Rejected, match="different kinds"):
        both(MAE, MSE).claim(finding)


def test_both_sides_of_a_finding_are_of_its_kind():
    minimisers = apart(place("11"), place("22")).stored()
    minimisers["minimisers"][1] = {"property": "convex", "verdict": "proved"}
    with pytest.raises(Rejected, match="no finding"):
        both(MSE, MAE).read_finding(minimisers)


@pytest.mark.parametrize(
    ("first", "second", "is_true"),
    [
        (MSE, "z - y*log(z)", True),
        (MSE, MAE, False),
        (MSE, f"{MSE}/y", False),
        (MSE, "(z - log(1 + y))**2", False),
        (MSE, "(log(z) - y)**2", False),
        (MAE, "max(z - y, 2*(y - z))", False),
    ],
)
def test_the_same_statistics(first, second, is_true):
    statement = both(first, second, "y > 0", "z > 0")
    known = [study.statistic("z") for study in studies(statement)]
    finding = SameStatistics((tuple(theorem.found for theorem in known),))
    assert holds(statement, finding, known) is is_true


def test_statistics_come_in_the_order_of_their_dependence():
    loss = "(m - y)**2/exp(s) + s"
    statement = both(loss, f"2*({loss})", outputs=["m", "s"])
    known = [[study.statistic(name) for study in studies(statement)] for name in "ms"]
    mean, scale = (tuple(theorem.found for theorem in row) for row in known)
    theorems = known[0] + known[1]
    assert holds(statement, SameStatistics((mean, scale)), theorems)
    assert not holds(statement, SameStatistics((scale, mean)), theorems)
    assert not holds(statement, SameStatistics((mean,)), theorems)


@pytest.mark.parametrize(
    ("second", "labels", "other_labels", "is_true"),
    [
        (MAE, "127", "127", True),
        (MAE, "13", "13", True),  # the mean is one of many medians
        (MAE, "123", "123", False),
        (MSE, "127", "123", False),
        ("exp(z - y) + exp(y - z)", "123", "123", False),
    ],
)
def test_minimisers_apart(second, labels, other_labels, is_true):
    statement = both(MSE, second)
    known = [
        study.minimisers([*map(Written, row)], [ONE] * len(row))
        for study, row in zip(studies(statement), (labels, other_labels), strict=True)
    ]
    finding = MinimisersApart(tuple(theorem.found for theorem in known), "z")
    assert holds(statement, finding, known) is is_true
    assert not holds(statement, replace(finding, output="m"), known)


def test_both_losses_pose_one_problem():
    with pytest.raises(Rejected, match="only one loss has real labels"):
        ComparisonStatement({"compare": [{"regression": MSE}, {"loss": MSE}]})
    sides = [{"regression": MSE}, {"regression": MSE, "where": ["z > 0"]}]
    with pytest.raises(InputError, match="the same range of z"):
        ComparisonStatement({"compare": sides}).pair({})
    sides = [{"regression": PLANE, "outputs": list(names)} for names in ("ms", "m")]
    with pytest.raises(InputError, match="the same --outputs"):
        ComparisonStatement({"compare": sides}).pair({})
    with pytest.raises(Rejected, match="unknown options"):
        one_with(1, noise="1/10")
