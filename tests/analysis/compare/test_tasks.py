"""Comparisons of regression, preference and multi-label losses."""

import numpy as np
import pytest
from click.testing import CliRunner

import symloss
from symloss.cli import main

GAUSSIAN = "(m - y)**2/exp(s) + s"
WEIGHTED = "sum((1 - y)*softplus(z) + {}*y*softplus(-z))"


def compared(first, second, *where, **options):
    result = symloss.compare(first, second, where, **options)
    assert len(symloss.verify(result.certificate)) == len(result.theorems)
    assert result.to_dict()["relation"].replace("_", " ") in repr(result)
    return result


@pytest.mark.parametrize(
    ("first", "second", "where", "relation"),
    [
        ("max(z - y, y - z)", "mae", [], "identical"),
        (
            "where(abs(z-y) < delta, (z-y)**2/2, delta*abs(z-y) - delta**2/2)",
            "huber",
            [],
            "identical",
        ),
        ("(z - y)**2/2", "z**2 - 2*y*z", [], "rescaled"),
        ("2*(y*log(y/z) - y + z)", "poisson", ["y > 0"], "rescaled"),
        ("mse", "poisson", [], "same_optimum"),
        ("abs(log(z/y))", "mae", ["y > 0", "z > 0"], "same_optimum"),
        ("mse", "mae", [], "different"),
        ("abs(z - y)/(z + y)", "mae", ["y > 0", "z > 0"], "different"),
        ("abs(z - y)/y", "mae", ["y > 0"], "different"),
        ("(z - y)**2 + 1e-9*z", "mse", [], "different"),
        ("huber", "mse", ["delta = 100"], "different"),
        (
            "max(abs(z - y) - 1/100, 0)",
            "mae",
            [],
            "different",
        ),  # one minimiser is among the other's
        ("(z - y)**2", "(z - abs(y))**2", [], "different"),
        ("(z - y)**2", "(z - abs(y))**2", ["y >= 0"], "identical"),
    ],
)
def test_regression_losses(first, second, where, relation):
    assert compared(first, second, *where, regression=True).relation == relation


def test_the_shift_is_a_term_in_the_label():
    record = compared("(z - y)**2/2", "z**2 - 2*y*z", regression=True).to_dict()
    assert (record["factor"], record["shifts"]) == ("1/2", ["y**2/2"])


def test_the_same_statistic_refutes_the_closer_relations():
    result = compared("mse", "poisson", regression=True)
    assert result.statistics["z"].kind == "mean"
    levels = ("identical", "rescaled", "same_optimum")
    assert [result.meets(level) for level in levels] == ["refuted", "refuted", "proved"]


def test_a_difference_comes_with_its_labels():
    result = compared("mse", "mae", regression=True, at=[1, 1, 2, 8])
    assert result.counterexample == {"y": (1, 2, 8), "weights": (2, 1, 1)}
    assert [[float(x) for x in ends] for ends in result.optima] == [[3, 3], [1, 2]]
    assert "in the ratio 2 : 1 : 1" in repr(result)


@pytest.mark.parametrize(
    ("second", "relation"),
    [
        ("(m - y)**2/(2*exp(s)) + s/2 + log(2*pi)/2", "rescaled"),
        ("abs(m - y)/exp(s) + s", "different"),
        ("(m - y)**2/exp(2*s) + 2*s", "different"),  # the log of a deviation, not of a variance
    ],
)
def test_several_outputs(second, relation):
    assert compared(GAUSSIAN, second, outputs="m,s").relation == relation


def test_code_is_matched_to_a_catalog_loss_which_declares_the_task():
    def smooth_l1(pred, target, beta=1.0):
        gap = np.abs(pred - target)
        return np.where(gap < beta, gap**2 / (2 * beta), gap - beta / 2).mean()

    result = compared(smooth_l1, "huber", "beta > 0", regression=True)
    assert (str(result.factor), str(result.matched["delta"])) == ("1/beta", "beta")
    assert str(compared("abs(z - y)", "pinball").matched["tau"]) == "1/2"


def test_preference_losses():
    assert compared("softplus(-u)", "log(1 + exp(-u))", form="margin").relation == "identical"
    assert compared("max(0, 1 - u)", "slic", form="margin").matched == {"delta": 1}
    assert compared("dpo", "ipo").relation == "different"
    assert compared("dpo", "logistic", "beta = 1").relation == "identical"


@pytest.mark.parametrize(
    ("values", "relation"),
    [("[1, 2]", "identical"), ("[2, 1]", "different"), ("[1, 3]", "different")],
)
def test_weights_are_compared_label_by_label(values, relation):
    where = ("w=[1, 2]", f"v={values}")
    result = compared(*map(WEIGHTED.format, "wv"), *where, classes=2, multilabel=True)
    assert (result.relation, result.problem.task) == (relation, "multilabel")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["softplus(-u)", "-log(sigmoid(u))", "--form", "margin"], 0, "identical"),
        (["mse", "mae", "--regression", "--require", "same_optimum"], 1, "the labels 1, 2, 7"),
        (["pinball", "cross-entropy"], 2, "A is a regression loss and B is a binary loss"),
        (["dpo", "pinball"], 2, "A is a preference loss and B is a regression loss"),
        (["gaussian", "pinball"], 2, "Write both in the same names"),
        (["mse", "poisson", "--regression", "--at", "-1,2"], 2, "outside the range of y"),
        (["z - y*log(z)", "mse", "--regression"], 2, "the loss is undefined"),
    ],
)
def test_the_command(arguments, status, words):
    result = CliRunner().invoke(main, ["compare", *arguments], catch_exceptions=False)
    assert result.exit_code == status
    assert words in result.output


def test_names_of_both_tasks_are_compared_for_real_labels_too():
    gate = ["compare", "huber", "mse", "--where", "delta=1", "--require", "same_optimum"]
    asked = CliRunner().invoke(main, gate)
    assert asked.exit_code == 2 and "for which it is different" in asked.output
    assert CliRunner().invoke(main, [*gate, "--labels", "1", "0"]).exit_code == 0
    assert CliRunner().invoke(main, [*gate, "--regression"]).exit_code == 1
    assert symloss.compare("mse", "poisson").relation == "same_optimum"
    assert symloss.compare("mse", "minkowski").matched == {"R": 2}


def test_one_statistic_on_two_scales_is_pointed_out():
    result = compared("poisson-log", "mse", regression=True)
    assert result.relation == "different" and "exp(z) in A, and z in B" in result.notes[0]
    assert compared("mae", "mse", regression=True).notes == ()
