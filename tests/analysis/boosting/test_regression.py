"""Boosting objectives for real labels."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import symloss
from symloss.cli import main

FAULTS = Path(__file__).parents[2] / "faults" / "objectives.py"


def run(*arguments):
    return CliRunner().invoke(main, ["boosting", *arguments], catch_exceptions=False)


def checked(gradient, hessian, *where, **options):
    check = symloss.check_objective((gradient, hessian), where, regression=True, **options)
    assert all(map(symloss.verify, check.certificates))
    return check


def test_the_pinball_objective_learns_a_quantile_with_a_stand_in():
    result = run(f"{FAULTS}:pinball", "--regression")
    assert result.exit_code == 0
    assert "It learns the 0.9 quantile of y." in result.stdout
    assert "h is a stand-in" in result.stdout


def test_the_squared_log_objective_is_exact_and_has_a_negative_hessian():
    ranges = ["--where", "y>=0", "--where", "z>-1", "--at", "9"]
    loss = ["--loss", "(log(1 + z) - log(1 + y))**2/2"]
    result = run(f"{FAULTS}:squared_log", "--regression", *ranges, *loss, "--json")
    record = json.loads(result.stdout)
    assert (result.exit_code, record["hessian"]) == (1, "derivative")
    refuted = [name for name, x in record["verdicts"].items() if x["verdict"] != "proved"]
    assert refuted == ["positive"]
    assert [(x["y"], x["from"], x["to"]) for x in record["not_positive"]] == [
        (9, "26.182818", "oo")
    ]
    assert symloss.prove(f"{record['positive_iff'].removeprefix('z < ')} == E*(y + 1) - 1")
    assert record["regression"]["statistic"]["of"] == "log(y + 1)"


@pytest.mark.parametrize(
    ("gradient", "hessian", "where", "kind", "statistic"),
    [
        ("1 - y*exp(-z)", "y*exp(-z)", ["y > 0"], "derivative", ("mean", "exp(z)", "1")),
        ("q - y", "1/4", ["0 <= y <= 1"], "upper_bound", ("mean", "sigmoid(z)", "1")),
        ("2*(z - y)/y**2", "2/y**2", ["y != 0"], "derivative", ("mean", "z", "1/y**2")),
        ("1 - y/z", "y/z**2", ["y > 0", "z > 0"], "derivative", ("mean", "z", "1")),
        ("sign(z - y)/y", "1", ["y > 0"], "stand_in", ("quantile", "z", "1/y")),
        ("where(z > y, 1 - a, -a)", "1", ["0 < a < 1"], "stand_in", ("quantile", "z", "1")),
        (
            "where(exp(z) > y, 0.2, -0.8)*exp(z)",
            "exp(z)",
            ["y > 0"],
            "stand_in",
            ("quantile", "exp(z)", "1"),
        ),
    ],
)
def test_objectives_that_pass(gradient, hessian, where, kind, statistic):
    check = checked(gradient, hessian, *where)
    assert (check.status, check.hessian) == ("proved", kind)
    found = check.regression.statistic
    assert (found.kind, found.link, found.weight) == statistic


@pytest.mark.parametrize(
    ("gradient", "hessian", "where", "fault"),
    [
        ("exp(z) - y", "exp(z)", [], "bounded"),  # a negative label pulls down for ever
        ("1 - y/z", "y/z**2", ["y > 0"], "defined"),
        ("where(z > y, -0.1, 0.9)", "1", [], "descends"),
        ("where(z > y, 0.1, -0.9)", "0", [], "positive"),
        ("(z - y)/(1 + (z - y)**2)", "1", [], "unimodal"),  # Cauchy's loss has several valleys
        ("(z - y)*y", "3", ["0 < y < 4"], "bound"),
    ],
)
def test_objectives_with_a_fault(gradient, hessian, where, fault):
    assert fault in checked(gradient, hessian, *where).faults


def test_a_verdict_is_about_the_range_alone():
    assert checked("(z - y)*y", "3", "0 < y < 3").status == "proved"
    assert checked("z**3 - y", "12", "-2 < z < 2", "-1 < y < 1").status == "proved"
    assert checked("z**3 - y", "12", "-2 < z < 3", "-1 < y < 1").faults == ["bound"]


def test_a_switch_between_equal_values_is_no_jump():
    check = checked("(where(z > y, 1, 0) + where(z <= y, 1, 0))*(z - y + 1)", "1")
    assert "continuous" not in check.verdicts


@pytest.mark.parametrize(
    ("gradient", "loss", "given", "link", "match"),
    [
        ("where(exp(z) >= y, 1, -1)*exp(z)", "abs(y - z)", "exp", "exp", "proved"),  # tie aside
        ("exp(z) - y", "poisson", None, "exp", "proved"),
        ("exp(z) - y", "q - y*log(q)", None, "exp", "proved"),
        ("exp(z) - y", "z - y*log(z)", "exp", "exp", "proved"),
        ("1 - y*exp(-z)", "poisson", "exp", "exp", "refuted"),
        ("where(z > y, 0.1, -0.9)", "max(0.9*(y - z), 0.1*(z - y))", None, "identity", "proved"),
        ("where(z > y, 0.9, -0.1)", "max(0.9*(y - z), 0.1*(z - y))", None, "identity", "refuted"),
    ],
)
def test_the_loss_and_its_link(gradient, loss, given, link, match):
    check = checked(gradient, "1", "y >= 0", loss=loss, link=given)
    assert (check.problem.link, check.verdicts["matches_loss"].verdict) == (link, match)


def test_a_regression_loss_declares_the_task():
    check = symloss.check_objective(("where(z > y, 1 - tau, -tau)", "1"), loss="pinball")
    assert (check.status, check.problem.task) == ("proved", "regression")


def test_code_that_exists_only_in_its_range():
    def poisson(y, z):
        return np.log(z) - np.log(y), 1 / z

    check = symloss.check_objective(poisson, ["y > 0", "z > 0"], regression=True)
    assert (check.status, check.regression.statistic.of) == ("proved", "log(y)")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--where", "y>0"], "add --regression"),
        (["--at", "1,2"], "add --regression"),
        (["--regression", "--labels", "1", "0"], "--labels is for classes"),
        (["--regression", "--where", "z>y"], "ties y to z"),
        (["--regression", "--where", "y>1", "--where", "y<0"], "the range is empty"),
        (["--regression", "--where", "y>0", "--at", "-1,2"], "outside the range of y"),
        (["--regression", "--loss", "focal"], "is a loss for classes"),
    ],
)
def test_bad_input(arguments, words):
    result = run("z - y", "1", *arguments)
    assert result.exit_code == 2
    assert words in result.stderr


def test_an_objective_that_runs_off_is_not_said_to_learn_anything():
    result = CliRunner().invoke(main, ["boosting", "2*(y - z)", "2", "--regression"])
    assert result.exit_code == 1 and "the scores run off" in result.output
    assert "learns" not in result.output and "optimal output" not in result.output


def test_a_guard_beside_a_pole_may_be_rounded_in_float32():
    def squared_log(scores, data):
        scores[scores < -1] = -1 + 1e-6
        gap = np.log1p(scores) - np.log1p(data.get_label())
        return gap / (scores + 1), (1 - gap) / (scores + 1) ** 2

    check = symloss.check_objective(squared_log, "y>=0", regression=True)
    assert check.verdicts["defined"].failing_values()["z"] == "-1"
