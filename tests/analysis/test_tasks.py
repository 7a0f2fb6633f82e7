"""Multi-label targets, label noise and margins, from the options to the answer."""

import json

import numpy as np
import pytest
import sympy
from click.testing import CliRunner

import symloss
from symloss import InputError, Loss
from symloss.cli import main

WEIGHTED = "sum(w*y*softplus(-z) + (1 - y)*softplus(z))"


def run(*arguments):
    return CliRunner().invoke(main, ["analyze", *arguments])


def test_at_takes_each_labels_own_probability():
    options = ["--classes", "3", "--multilabel", "--at", "0.6,0.3,0.9"]
    record = json.loads(run("sum((q - y)**2)", *options, "--json").output)
    assert record["problem"]["task"] == "multilabel"
    assert record["optimum"]["at"] == {"0.6,0.3,0.9": ["0.6", "0.3", "0.9"]}
    assert "q* = 0.6, 0.3, 0.9" in run("sum((q - y)**2)", *options).output


def test_each_label_has_its_own_weight():
    result = symloss.analyze(WEIGHTED, "w=[1, 4]", classes=2, multilabel=True, at=0.2)
    first, second = map(float, result.to_dict()["optimum"]["at"]["0.2"])
    assert (first, second) == pytest.approx((np.log(1 / 4), 0))
    assert result.sigmoid_is_posterior.verdict == "refuted"


def test_the_exported_map_has_each_labels_weight():
    namespace = {}
    exec(symloss.export(WEIGHTED, "w=[1, 4]", classes=2, multilabel=True), namespace)
    scores = np.array([[0.0, 0.0], [np.log(4), np.log(4)]])
    assert namespace["to_probability"](scores) == pytest.approx(np.array([[0.5, 0.2], [0.8, 0.5]]))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("sum((q - y)**2)", {"at": "0.6,0.3"}, "each of the 3 labels"),
        ("sum((q - y)**2)", {"at": "0.6,0.3,1"}, "strictly between 0 and 1"),
        ("sum(a*(q - y)**2)", {"at": "0.6,0.3,0.1"}, "needs a value for a"),
        ("sum((q - y)**2)**2", {}, "not a sum of one term for each label"),
        ("-sum(y*log(softmax(z)))", {}, "not a sum of one term for each label"),
    ],
)
def test_a_multi_label_question_that_has_no_answer_is_refused(formula, options, message):
    with pytest.raises(InputError, match=message):
        symloss.analyze(formula, classes=3, multilabel=True, **options)


def test_noise_moves_the_optimum_and_p_stays_clean():
    result = symloss.analyze("mse", noise=("1/10", "1/5"))
    assert sympy.expand(result.optimum) == sympy.Symbol("p") * 7 / 10 + sympy.Rational(1, 5)
    assert "p is the clean posterior" in str(result.problem)


@pytest.mark.parametrize(
    "options",
    [
        {"noise": 2},
        {"noise": (0.1, 0.1, 0.1)},
        {"noise": 0.1, "regression": True},
        {"sum_zero": True},
        {"regression": True, "classes": 3},
    ],
)
def test_options_that_do_not_go_together_are_refused(options):
    with pytest.raises(InputError):
        Loss("(z - y)**2", **options)


def test_a_margin_loss_is_a_preference_loss():
    result = symloss.analyze("softplus(-beta*u)", "beta=0.1", form="margin")
    assert result.problem.task == "preference"
    assert float(result.optimum_at(0.8)) == pytest.approx(13.862944)


@pytest.mark.parametrize(
    ("arguments", "status", "advice"),
    [
        (["huber", "--where", "delta=1"], 0, "For real labels, huber takes --regression."),
        (["abs(z-y)/y"], 2, "undefined at y = 0\nIf the labels are real numbers, add --regression"),
        (["mse", "--require", "learns_mean"], 2, "Add --regression."),
        (["-log(sigmoid(beta*u))"], 2, "add --form margin"),
    ],
)
def test_a_forgotten_flag_is_named(arguments, status, advice):
    result = run(*arguments)
    assert result.exit_code == status and advice in result.output


def test_a_margin_loss_of_several_classes_is_not_called_a_preference():
    assert Loss("max(0, 1 - u)", form="margin", classes=3).problem.task == "classes"
