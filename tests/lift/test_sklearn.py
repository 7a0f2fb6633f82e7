"""scikit-learn's metrics, which validate their input, are read or refused at a line."""

from functools import partial

import pytest

import symloss
from symloss import LiftError, from_code

metrics = pytest.importorskip("sklearn.metrics")


@pytest.mark.parametrize(
    ("name", "meant"), [("log_loss", "cross-entropy"), ("brier_score_loss", "(q - y)**2")]
)
def test_scores_of_a_probability(name, meant):
    before = dict(vars(metrics._classification))
    lifted = from_code(getattr(metrics, name), output="probability", ignore_clamps=True)
    assert symloss.compare(lifted, meant).relation == "identical"
    assert vars(metrics._classification) == before


def test_log_loss_of_several_classes():
    lifted = from_code(metrics.log_loss, output="probability", classes=5, ignore_clamps=True)
    assert lifted.value == "-log(q[y])"


def test_pinball_learns_its_quantile():
    analysis = symloss.analyze(partial(metrics.mean_pinball_loss, alpha=0.9), regression=True)
    assert (analysis.statistic.kind, str(analysis.statistic.level)) == ("quantile", "9/10")


def test_tweedie_deviance_learns_the_mean():
    deviance = partial(metrics.mean_tweedie_deviance, power=1.5)
    assert symloss.analyze(deviance, ["y>=0", "z>0"], regression=True).learns_mean


def test_a_metric_of_decisions_is_refused_with_its_line():
    with pytest.raises(LiftError, match=r"sklearn/metrics/_classification\.py, line \d+"):
        from_code(metrics.accuracy_score, output="probability")
