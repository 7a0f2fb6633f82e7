"""The assertions that say never and exactly when, and those that take code."""

import numpy as np
import pytest

from symloss import InputError, Loss, from_code
from symloss.losses.problem import Ambiguous
from symloss.testing import (
    assert_exactly_when,
    assert_lacks,
    assert_never,
    assert_optimum,
    assert_property,
)
from symloss.testing.journal import recording
from symloss.testing.report import FORMATS, gather

WEIGHTED = "-w*y*log(q) - (1-y)*log(1-q)"


def weighted(q, y, w=3.0):
    return -w * y * np.log(q) - (1 - y) * np.log(1 - q)


def cross_entropy(logits, labels):
    shifted = logits - np.log(np.exp(logits).sum(-1, keepdims=True))
    return -(labels * shifted).sum(-1)


def test_focal_loss_lacks_properness_but_is_not_never_proper():
    assert_lacks("focal", "proper")
    with pytest.raises(AssertionError, match=r"(?s)^refuted.*counterexample: gamma = 0"):
        assert_never("focal", "proper")
    assert_never("focal", "proper", "strictly_proper", where="gamma > 0")


@pytest.mark.parametrize(
    ("loss", "name", "options"),
    [
        ("mae", "proper", {}),
        ("dice", "proper", {}),
        ("mae", "proper", {"classes": "any"}),
        ("label-smoothing", "proper", {"classes": 3, "where": "eps > 0"}),
    ],
)
def test_never(loss, name, options):
    with recording() as checks:
        assert_never(loss, name, **options)
    assert [check["outcome"] for check in checks] == ["proved"]


@pytest.mark.parametrize(
    ("loss", "name", "options", "shown"),
    [
        ("mse", "proper", {}, "it always holds"),
        ("mse", "convex", {"classes": "any"}, "it always holds"),
        ("label-smoothing", "proper", {"classes": "any"}, "eps = 0"),
        ("logistic", "proper", {}, "^not applicable"),
        ("focal", "proper", {"where": "gamma > 0", "timeout": 1e-9}, "^unknown"),
        # Equal weights are proper, though the only name is a vector.
        ("weighted-cross-entropy", "proper", {"classes": 3}, "^(unknown|refuted)"),
    ],
)
def test_never_fails_without_a_proof(loss, name, options, shown):
    with pytest.raises(AssertionError, match=shown):
        assert_never(loss, name, **options)


@pytest.mark.parametrize(
    ("loss", "name", "condition", "options"),
    [
        ("focal", "proper", "gamma == 0", {}),
        ("focal", "proper", "gamma=0", {}),
        ("focal", "proper", "gamma <= 0", {}),
        ("focal", "calibrated", "gamma > -1", {}),
        ("r-family", "convex", "r*(1 - r) >= 0", {}),
        ("alpha-focal", "calibrated", "2*alpha == 1", {}),
        ("alpha-focal", "calibrated", "alpha*gamma == 1", {"where": "gamma=2"}),
        ("label-smoothing", "proper", "eps == 0", {"classes": "any"}),
        ("mse", "proper", "N == 2 or N >= 3", {"classes": "any"}),
        ("mse", "proper", "N == 3", {"classes": 3}),
    ],
)
def test_exactly_when_takes_any_condition_that_agrees_in_the_range(loss, name, condition, options):
    with recording() as checks:
        assert_exactly_when(loss, name, condition, **options)
    (check,) = checks
    assert check["statement"].endswith(f"is {name} exactly when {condition}")


@pytest.mark.parametrize(
    ("loss", "name", "condition", "options", "point"),
    [
        ("focal", "proper", "gamma <= 1", {}, "gamma = "),
        ("r-family", "convex", "0 < r <= 1", {}, "r = 0"),
        ("alpha-focal", "proper", "gamma == 0", {}, "gamma = 0"),
        ("focal", "proper", "gamma/gamma != 1", {}, "gamma = 0"),
        ("mse", "proper", "N == 2 or N >= 4", {"classes": "any"}, "N = 3"),
    ],
)
def test_exactly_when_shows_where_the_condition_is_wrong(loss, name, condition, options, point):
    with pytest.raises(AssertionError, match=f"(?s)^refuted.*counterexample: .*{point}"):
        assert_exactly_when(loss, name, condition, **options)


@pytest.mark.parametrize(
    ("condition", "shown"),
    [("gama == 0", "names gama"), ("gamma", "not a condition"), (True, "already True")],
)
def test_a_condition_that_cannot_be_read_is_an_input_error(condition, shown):
    with pytest.raises(InputError, match=shown):
        assert_exactly_when("focal", "proper", condition)


def test_the_report_holds_the_new_checks_and_their_problem():
    with recording() as checks:
        assert_never(WEIGHTED, "proper", where="w > 1")
        assert_exactly_when(Loss(WEIGHTED, "w > 0"), "calibrated", "w == 1")
    report = gather([{"id": "L1", "test": "t", "status": "proved", "checks": checks}])
    assert report["claims"][0]["hypotheses"] == ["w > 1", "w > 0"]
    assert [check["problem"]["task"] for check in checks] == ["binary", "binary"]
    for write in FORMATS.values():
        assert "is never proper" in write(report)
        assert "is calibrated exactly when w == 1" in write(report)


def test_every_assertion_takes_code_and_a_lift():
    lifted = from_code(weighted, output="probability")
    for loss, options in ((weighted, {"output": "probability"}), (lifted, {})):
        assert_property(loss, "convex", **options)
        assert_lacks(loss, "proper", **options)
        assert_never(loss, "proper", **options)
        assert assert_optimum(loss, "3*p/(1 + 2*p)", **options).finding.keys() == {"optimum"}
        with pytest.raises(AssertionError, match=r"^refuted"):
            assert_property(loss, "proper", **options)
    assert_exactly_when(weighted, "proper", "w == 1", "w > 0", output="probability")
    assert_property(cross_entropy, "strictly_proper", output="logit", classes=3)


def test_an_assertion_asks_for_the_labels_where_they_are_in_doubt():
    with pytest.raises(Ambiguous, match="--labels 1 -1"):
        assert_lacks("log(1 + exp(-y*z))", "calibrated")
    assert_property("log(1 + exp(-y*z))", "sigmoid_is_posterior", labels=(1, -1))


def test_an_assertion_never_changes_the_object_that_it_checks():
    class Weighted:
        def __init__(self):
            self.w = 3.0

        def __call__(self, q, y):
            return weighted(q, y, self.w)

    with pytest.raises(InputError, match="never changes what it checks"):
        assert_property(Weighted(), "proper", where="w=1", output="probability")


def test_a_tie_needs_the_least_and_the_greatest_minimiser():
    greatest = "where(p < 1/2, -1, 1)"
    assert_optimum("hinge", ("where(p <= 1/2, -1, 1)", greatest))
    assert_optimum("hinge", "1", where="p > 1/2")
    with pytest.raises(AssertionError, match="p = 1/2"):
        assert_optimum("hinge", greatest)
