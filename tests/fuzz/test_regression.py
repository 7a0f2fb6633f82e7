"""A seeded sample of the regression fuzzer, and planted errors that its oracle has to notice."""

import random
from collections import Counter

import pytest

from tests.fuzz import oracle, regression
from tests.fuzz.formulas import Interval

MEAN = {"statistic": "mean", "link": "z", "of": "y", "weight": "1", "level": None, "clipped": False}
PAIR = {"y_low": "0", "y_high": "2", "p_high": "1/2"}


def at(*interval, exact=True):
    place = {"output": "z", "intervals": [list(interval)], "exact": exact}
    return {"labels": ["0", "2"], "weights": ["1", "1"], "minimisers": [place]}


def test_a_seeded_sample_finds_nothing_wrong():
    counts = Counter(label for seed in range(5) for label in regression.run(random.Random(seed)))
    assert counts["theorems agreed"] > 5


@pytest.mark.parametrize(
    ("loss", "finding"),
    [
        ("(z - y)**2 + 10**(-25)*z", {"property": "learns_mean"}),
        ("max(2*(z - y), y - z)", {"property": "learns_median"}),
        ("log(1 + (z - y)**2)", {"property": "convex"}),
        ("(1 + y**2)*(z - y)**2", MEAN),
        ("(sigmoid(z) - y)**2", MEAN | {"link": "sigmoid(z)"}),
        ("(z - y)**2", MEAN | {"statistic": "expectile", "level": "1/3"}),
        ("(z - y)**2", {"leans": -1, "of": "y", "weight": "exp(y)"}),
        ("(z - y)**2", at("1.001", "1.002", exact=False)),
        ("abs(z - y)", at("0", "1")),
        ("abs(z - y)", at("0", "3")),
        (
            "(z - y)**2",
            {"property": "learns_mean", "counterexample": PAIR | {"z": "1", "z_other": "0"}},
        ),
        (
            "(z - y)**2",
            {"property": "mean_recoverable", "counterexample": PAIR | {"z": "1", "y": "0"}},
        ),
    ],
)
def test_the_oracle_catches_a_wrong_finding(loss, finding):
    case = regression.Case({"regression": loss}, loss, Interval(None, None), Interval(None, None))
    with pytest.raises(oracle.Wrong):
        regression.check(case, finding, random.Random(0))
