"""Assertions about regression, preference and multi-label losses."""

import numpy as np
import pytest

import symloss
from symloss.testing import (
    assert_exactly_when,
    assert_implements,
    assert_lacks,
    assert_never,
    assert_optimum,
    assert_property,
    assert_statistic,
)


def pinball(y_pred, y_true, tau=0.9):
    error = y_true - y_pred
    return np.mean(np.maximum(tau * error, (tau - 1) * error))


def reward(chosen, rejected):
    return np.mean(np.logaddexp(0, rejected - chosen))


def tags(logits, targets):
    return np.mean(np.logaddexp(0, logits) - targets * logits)


def test_statistics():
    assert_statistic(pinball, "quantile", 0.9)
    assert_statistic(pinball, "quantile", "tau", where="0 < tau < 1")
    assert_statistic(symloss.from_code(pinball, regression=True), "quantile", "9/10")
    assert_statistic("pinball", "quantile", "tau", where="tau = 1/4")
    assert_statistic("(z - log(y))**2", "mean", of="log(y)", where="y > 0")
    gaussian = "(m - y)**2/exp(s) + s"
    assert_statistic(gaussian, "mean", link="m", outputs="m,s")
    assert_statistic(gaussian, "mean", link="exp(s)", of="(y - m)**2", outputs="m,s")


@pytest.mark.parametrize(
    ("loss", "arguments", "options", "words"),
    [
        (pinball, ["quantile", 0.1], {}, "is a 9/10 quantile of y"),
        ("abs(z - y)/y", ["median"], {"where": "y > 0"}, "weighted by 1/y"),
        ("log(cosh(z - y))", ["mean"], {}, "no mean, quantile or expectile was found"),
    ],
)
def test_a_wrong_statistic_fails_with_the_right_one(loss, arguments, options, words):
    with pytest.raises(AssertionError, match=words):
        assert_statistic(loss, *arguments, **options)


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (["mode"], {}, "is one of"),
        (["quantile"], {}, "has a level"),
        (["mean", 0.5], {}, "has none"),
        (["mean"], {"link": "q"}, "one of the outputs: z"),
        (["mean"], {"weight": "z"}, "but not z"),
    ],
)
def test_a_statistic_that_makes_no_sense(arguments, options, words):
    with pytest.raises(symloss.InputError, match=words):
        assert_statistic("mse", *arguments, **options)


def test_properties_of_a_regression_loss():
    assert_property("mse", "learns_mean", "convex")
    assert_lacks(pinball, "learns_median")
    assert_never("expectile", "learns_median")
    assert_exactly_when("abs(z - y)**R", "learns_mean", "R == 2", "R > 1")
    with pytest.raises(AssertionError, match="refuted"):
        assert_property("mae", "learns_mean")
    with pytest.raises(symloss.InputError, match="no property of a regression loss"):
        assert_property("mse", "proper", regression=True)
    with pytest.raises(symloss.InputError, match="assert_statistic"):
        assert_optimum("mse", "p", regression=True)


def test_code_is_pinned_for_real_labels():
    assert_implements(pinball, "pinball", "0 < tau < 1")
    with pytest.raises(AssertionError, match="the labels"):
        assert_implements(pinball, "max(0.1*(y - z), 0.9*(z - y))", regression=True)


def test_a_preference_loss():
    options = {"output": "logit", "pairs": [("chosen", "rejected")]}
    assert_property(reward, "convex", "sigmoid_is_posterior", **options)
    assert_implements(reward, "softplus(-u)", form="margin", **options)
    assert_optimum("softplus(-2*u)", "logit(p)/2", form="margin")
    with pytest.raises(AssertionError, match="refuted"):
        assert_implements(reward, "dpo", "beta = 0.1", **options)


def test_a_multi_label_loss():
    options = {"output": "logit", "classes": 4, "multilabel": True}
    assert_property(tags, "sigmoid_is_posterior", **options)
    assert_implements(tags, "cross-entropy", **options)
    with pytest.raises(AssertionError, match="refuted"):
        assert_implements(tags, "focal", "gamma = 2", **options)
