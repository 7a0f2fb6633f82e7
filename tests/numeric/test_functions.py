"""The NumPy functions, against mpmath and against certified optima."""

import mpmath
import numpy as np
import pytest

import symloss

mp = mpmath.MPContext()
mp.dps = 700
TAILS = np.array([1e-250, 1e-40, 1e-9, 1e-3, 0.3, 0.5, 0.85, 1 - 1e-6, 1 - 1e-13])


def focal_posterior(q):
    def pull(x):
        return x**2 / (1 - x) - 2 * x * mp.log(1 - x)

    return pull(q) / (pull(q) + pull(1 - q))


@pytest.mark.parametrize(
    ("loss", "where", "outputs", "exact"),
    [
        ("focal", "gamma=2", TAILS[1:], focal_posterior),
        (
            "sigmoid-focal",
            "gamma=2",
            [-200, -40, -3, 0, 9, 800],
            lambda z: focal_posterior(mp.sigmoid(min(z, 600))),
        ),
        ("probit", (), [-35, -9, 0.4, 6], mp.ncdf),
        ("log-cosh", (), TAILS, lambda q: mp.tanh(q) / (mp.tanh(q) + mp.tanh(1 - q))),
    ],
)
def test_the_posterior_map_keeps_its_relative_accuracy(loss, where, outputs, exact):
    found = symloss.analyze(loss, where).posterior_function()(outputs)
    np.testing.assert_allclose(found, [float(exact(mp.mpf(x))) for x in outputs], rtol=1e-11)


@pytest.mark.parametrize("loss", ["log-cosh", "probit", "sigmoid-focal", "focal"])
def test_the_map_undoes_the_optimum_in_the_tails(loss):
    result = symloss.analyze(loss, "gamma=1/2" if "focal" in loss else ())
    back = result.posterior_function()(result.optimum_function()(TAILS))
    np.testing.assert_allclose(back, TAILS, rtol=1e-10)


def test_an_optimum_without_a_closed_form_is_accurate_near_one():
    p = 1 - 2.0**-45
    q = symloss.analyze("focal", "gamma=2").optimum_function()(p)
    assert float(1 - focal_posterior(mp.mpf(q))) == pytest.approx(2.0**-45, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("mae", [0, 0, 1, 1]),
        ("hinge", [-1, -1, 1, 1]),
        ("sigmoid-loss", [-np.inf, -np.inf, np.inf, np.inf]),
        ("(q-y)**2 + where(q < 1/2, 0, 1)", [0.1, 0.45, 0.5, 0.5]),
    ],
)
def test_optima_at_ends_kinks_and_jumps(loss, expected):
    found = symloss.analyze(loss).optimum_function()([0.1, 0.45, 0.55, 0.9])
    np.testing.assert_allclose(found, expected, atol=0.006 * ("where" in loss) + 1e-12)


def test_the_global_minimum_is_found_among_local_ones():
    find = symloss.analyze("(q-y)**2 + sin(20*q)/5", timeout=1e-6).optimum_function()
    p, q = np.linspace(0.01, 0.99, 50)[:, None], np.linspace(0, 1, 20001)

    def risk(q):
        return (q - p) ** 2 + np.sin(20 * q) / 5

    assert (risk(find(p))[:, 0] <= risk(q).min(axis=1) + 1e-12).all()


def test_ends_shapes_and_outputs_that_are_never_optimal():
    result = symloss.analyze("label-smoothing")
    to_probability = result.posterior_function(eps=0.2)
    found = to_probability(np.array([[0, 0.05, 0.5], [np.nan, 0.95, 1]], dtype=np.float32))
    np.testing.assert_allclose(found, [[0, 0, 0.5], [np.nan, 1, 1]], atol=1e-15)
    assert isinstance(to_probability(0.3), float) and to_probability([]).shape == (0,)
    logistic = symloss.analyze("logistic")
    assert logistic.optimum_function()([0, 1]).tolist() == [-np.inf, np.inf]
    assert logistic.posterior_function()([-np.inf, -1e308, 1e308, np.inf]).tolist() == [0, 0, 1, 1]
    many = np.linspace(0.1, 0.9, 50_001)
    np.testing.assert_allclose(to_probability(many), (many - 0.1) / 0.8, atol=1e-14)


def test_a_score_far_beyond_any_sigmoid():
    find = symloss.analyze("sqrt(1 + z**2) - (2*y - 1)*z", timeout=1e-6).optimum_function()
    p = np.array([1e-200, 1e-12, 1 - 1e-9])
    np.testing.assert_allclose(find(p), (2 * p - 1) / (2 * np.sqrt(p * (1 - p))), rtol=1e-10)


def test_optimal_outputs_that_the_proved_map_does_not_cover():
    result = symloss.analyze("softplus(z) - y*z + abs(z)/4")
    p, (low, high) = np.array([0.1, 0.9]), result.posterior_range
    found = result.posterior_function()(result.optimum_function()(p))
    np.testing.assert_allclose(found, [x if low < x < high else np.nan for x in p])


def test_a_map_that_falls():
    to_probability = symloss.analyze(symloss.Loss("mse", targets=(0.2, 0.8))).posterior_function()
    np.testing.assert_allclose(to_probability([0, 0.35, 1]), [1, 0.75, 0])


def test_mistakes_are_named():
    result = symloss.analyze("minkowski")
    for values, message in (
        ({}, "value for R"),
        ({"R": 1}, "outside"),
        ({"R": 2, "k": 1}, "k is not"),
    ):
        with pytest.raises(symloss.InputError, match=message):
            result.optimum_function(**values)
    with pytest.raises(symloss.InputError, match="between 0 and 1, not -2"):
        result.posterior_function(R=3)([0.5, -2])
    with pytest.raises(symloss.Undecided, match="no posterior map"):
        symloss.analyze("mae").posterior_function()
