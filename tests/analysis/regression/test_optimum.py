"""``optimum_at``: certified for a few labels, numerical for many, and what real models learn."""

from fractions import Fraction
from functools import cache

import numpy as np
import pytest

import symloss
from symloss.kernel.errors import InputError
from symloss.numeric.regression import minimise

SKEWED = np.random.default_rng(0).lognormal(1, 0.8, 20_001)


@cache
def analysis(loss, *where):
    return symloss.analyze(loss, where, regression=True)


def weighted_median(labels, weights):
    order = np.argsort(labels)
    return labels[order][np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)]


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (("mse",), SKEWED.mean()),
        (("mae",), np.median(SKEWED)),
        (("pinball", "tau=0.9"), np.quantile(SKEWED, 0.9, method="inverted_cdf")),
        (("mape",), weighted_median(SKEWED, 1 / SKEWED)),
        (("poisson-log",), np.log(SKEWED.mean())),
        (("gamma",), SKEWED.mean()),
        (("msle",), np.expm1(np.log1p(SKEWED).mean())),
    ],
)
def test_a_column_of_labels(loss, expected):
    best = analysis(*loss).optimum_at(SKEWED)
    assert not best.certified
    assert float(best) == pytest.approx(expected, rel=1e-12)
    assert "numerical" in repr(best)


def test_several_outputs_and_weights():
    weights = np.arange(len(SKEWED)) % 3
    best = analysis("gaussian").optimum_at(SKEWED, weights)
    mean = np.average(SKEWED, weights=weights)
    assert float(best["mean"]) == pytest.approx(mean)
    assert float(best["variance"]) == pytest.approx(
        np.average((SKEWED - mean) ** 2, weights=weights)
    )


def test_the_lowest_of_two_valleys():
    rng = np.random.default_rng(0)
    labels = np.concatenate([rng.normal(0, 1, 2000), rng.normal(500, 0.1, 1900)])
    assert float(analysis("tukey", "c=2").optimum_at(labels)) == pytest.approx(500, abs=0.01)


@pytest.mark.parametrize(
    ("loss", "labels", "expected"),
    [
        (("mae",), [1, 2, 4, 9], (2, 4)),
        (("mse",), [-1, 1], (0, 0)),
        (("mse",), [1e9, 1e9 + 1], (1e9 + 0.5, 1e9 + 0.5)),
        (("pinball", "tau=0.9"), range(10), (8, 9)),
        (("epsilon-insensitive", "eps=1/4"), [1, 2, 7], (1.75, 2.25)),
        (("log-cosh",), [0, 1, 5000], (1.1756, 1.1756)),
        (("poisson",), [0, 0], (0, 0)),
        (("poisson-log",), [0], (-np.inf, -np.inf)),
        (("(z-y)**2", "z<1"), [2, 3], (1, 1)),
        (("max(y-z, 0)",), [2, 3], (3, np.inf)),
        (("sqrt(abs(z-y))",), [1, 2, 7], (2, 2)),
        (("where(abs(z-y)<=1, 0, 1)",), [1, 2, 7], (1, 2)),
    ],
)
def test_the_numerical_minimiser_finds_ties_kinks_and_ends(loss, labels, expected):
    found = minimise(symloss.Loss(loss[0], loss[1:], regression=True).meaning, list(labels))
    assert found["z"] == pytest.approx(expected, rel=1e-4, abs=1e-12)


@pytest.mark.parametrize(
    "labels",
    [
        "1,2,7",
        " [1, 2, 7] ",
        "1 2 7",
        "1;2;7;",
        (1, 2.0, "7"),
        [Fraction(1), 2, 7],
        iter([1, 2, 7]),
        np.array([[1], [2], [7]], np.float32),
        np.tile([1, 2, 7], 10_000),
    ],
)
def test_few_distinct_labels_are_certified_however_they_are_given(labels):
    best = analysis("mse").optimum_at(labels)
    assert (str(best), best.certified) == ("10/3", True)


def test_weights_are_exact():
    best = analysis("mae").optimum_at(np.array([0, 0, 5, 99]), np.array([0.1, 0.2, 0.3, 0]))
    assert (best.least, best.greatest, best.certified) == (0, 5, True)
    with pytest.raises(ValueError, match="least"):
        float(best)


def test_minimisers_that_are_far_apart_are_not_shown_as_an_interval():
    best = analysis("cauchy", "c=1").optimum_at([0, 10])
    assert [low == high for low, high in best.intervals] == [True, True]
    assert float(best.least) == pytest.approx(5 - 24**0.5)


@pytest.mark.parametrize(
    ("labels", "weights", "message"),
    [
        ([], None, "no labels"),
        ("1,,2", None, "real number"),
        ([1, "k"], None, "'k' is not"),
        ([1, None], None, "'None' is not"),
        ([1, float("nan")], None, "'nan' is not"),
        (np.array([1, np.nan, np.inf]), None, "2 of the labels are missing"),
        (np.array(["a"]), None, "have to be real numbers"),
        (np.ones((2, 2)), None, "one column"),
        ([0, 1], None, "the label 0 is outside the range of y, which needs y > 0"),
        (SKEWED - 1, None, "labels, such as"),
        ([1, 2], [1], "2 labels, but 1 weights"),
        ([1, 2], [1, -1], "negative"),
        (np.ones(2), np.zeros(2), "every weight is zero"),
    ],
)
def test_bad_labels_get_a_message(labels, weights, message):
    with pytest.raises(InputError, match=message):
        analysis("mape").optimum_at(labels, weights)


def test_a_free_parameter_needs_a_value():
    with pytest.raises(InputError, match="needs a value for tau"):
        analysis("pinball").optimum_at([1, 2])


@pytest.mark.parametrize(
    ("objective", "loss", "raw"),
    [
        # LightGBM's MAPE divides by at least 1.
        ({"objective": "mape"}, ("abs(z-y)/max(1, abs(y))",), False),
        ({"objective": "quantile", "alpha": 0.9}, ("pinball", "tau=0.9"), False),
        ({"objective": "tweedie", "tweedie_variance_power": 1.5}, ("tweedie", "rho=1.5"), True),
    ],
)
def test_lightgbm_lands_on_the_statistic(objective, loss, raw):
    lightgbm = pytest.importorskip("lightgbm")
    group = np.arange(len(SKEWED)) % 2
    labels = SKEWED * (1 + 2 * group)
    settings = {"learning_rate": 0.3, "num_threads": 1, "verbose": -1, **objective}
    model = lightgbm.train(settings, lightgbm.Dataset(group[:, None], labels), 60)
    assert analysis(*loss).statistic.kind != "implicit"
    for feature in (0, 1):
        learned = model.predict(np.array([[feature]]), raw_score=raw)[0]
        best = analysis(*loss).optimum_at(labels[group == feature])
        assert learned == pytest.approx(float(best.least), rel=0.01)
