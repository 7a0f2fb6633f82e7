"""Real LightGBM models land on the statistics that symloss names for their objectives.

The gradients are those of LightGBM's src/objective/regression_objective.hpp. The labels are skewed,
so that the statistics lie far apart, and some are below 1, where its MAPE stops dividing by them.
"""

import numpy as np
import pytest

import symloss

lightgbm = pytest.importorskip("lightgbm")

GROUP = np.repeat([0, 1], 2001)
LABELS = np.random.default_rng(0).lognormal(np.array([0.5, 2.0])[GROUP], 1.0)
BUILT_IN = {
    "mape": ("sign(z - y)/max(1, abs(y))", "1", {}),
    "quantile": ("where(z >= y, 1 - 0.8, -0.8)", "1", {"alpha": 0.8}),
    "tweedie": (
        "exp(0.7*z) - y*exp(-0.3*z)",
        "0.7*exp(0.7*z) + 0.3*y*exp(-0.3*z)",
        {"tweedie_variance_power": 1.3},
    ),
}


def raw_scores(objective, settings, start=None):
    settings = {**settings, "objective": objective, "learning_rate": 0.3}
    initial = None if start is None else np.full(len(LABELS), start)
    data = lightgbm.Dataset(GROUP[:, None].astype(float), LABELS, init_score=initial)
    model = lightgbm.train({**settings, "verbose": -1, "n_jobs": 1}, data, 150)
    return model.predict(np.array([[0.0], [1.0]]), raw_score=True) + (start or 0)


def weighted_median(y, weights):
    order = np.argsort(y)
    return y[order][np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)]


@pytest.mark.parametrize(
    ("objective", "named", "statistic"),
    [
        (
            "mape",
            ("quantile", "1/2", "z"),
            lambda y: weighted_median(y, 1 / np.maximum(y, 1)),
        ),
        ("quantile", ("quantile", "4/5", "z"), lambda y: np.quantile(y, 0.8)),
        ("tweedie", ("mean", None, "exp(z)"), lambda y: np.log(y.mean())),
    ],
)
def test_a_built_in_objective_learns_its_statistic(objective, named, statistic):
    gradient, hessian, settings = BUILT_IN[objective]
    check = symloss.check_objective((gradient, hessian), "y >= 0", regression=True)
    found = check.regression.statistic
    assert (check.status, (found.kind, found.level, found.link)) == ("proved", named)
    for group, trained in enumerate(raw_scores(objective, settings)):
        y = LABELS[group == GROUP]
        assert float(check.regression.optimum_at(y)) == pytest.approx(statistic(y), rel=1e-6)
        assert trained == pytest.approx(statistic(y), rel=0.01)


def test_its_mape_is_neither_the_median_nor_the_textbook_mape():
    trained, y = raw_scores("mape", {})[0], LABELS[GROUP == 0]
    textbook = symloss.analyze("abs(z - y)/y", "y > 0", regression=True).optimum_at(y)
    assert 1.2 * float(textbook) < trained < np.median(y) / 1.2


def test_a_stand_in_hessian_reaches_the_quantile_from_a_start_among_the_labels():
    def pinball(raw, data):
        return np.where(raw > data.get_label(), 0.2, -0.8), np.ones_like(raw)

    check = symloss.check_objective(pinball, regression=True)
    assert (check.status, check.hessian) == ("proved", "stand_in")
    best = float(check.regression.optimum_at(LABELS[GROUP == 0]))
    assert raw_scores(pinball, {}, start=3.0)[0] == pytest.approx(best, rel=0.02)
    # From 0, every row has the same gradient, and LightGBM grows no tree. The report warns of it.
    assert raw_scores(pinball, {})[0] == 0
    assert "Start from a score among the labels" in repr(check)
