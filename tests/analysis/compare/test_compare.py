"""``compare``: the relations, matched parameters, counterexamples and the command."""

import json

import numpy as np
import pytest
import sympy
from click.testing import CliRunner
from sympy import Rational

import symloss
from symloss.cli import main
from symloss.testing.code import assert_implements

CE = "-y*log(q) - (1-y)*log(1-q)"


def test_optima_are_shown_to_as_many_digits_as_tell_them_apart():
    result = symloss.compare("(q - y - 1e-9)**2", "mse", at="0.2")
    assert "q* = 0.200000001" in repr(result)


def run(*arguments):
    return CliRunner().invoke(main, ["compare", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("cross-entropy", "logistic", "identical"),
        ("focal", "sigmoid-focal", "identical"),
        ("max(z, 0) - y*z + log(1 + exp(-abs(z)))", "logistic", "identical"),
        ("(q-y)**2 + 3*y", "mse", "rescaled"),
        ("mse", "cross-entropy", "same_optimum"),
        ("mse", "logistic", "same_optimum"),
        ("savage", "exponential", "same_optimum"),
        ("exponential", "logistic", "different"),
        ("probit", "logistic", "different"),
        ("mae", "logistic", "different"),
        ("hinge", "ramp", "different"),
        ("-(q-y)**2", "mse", "different"),
        ("-y*log(q + 1e-8) - (1-y)*log(1 - q + 1e-8)", CE, "different"),
        ("-y*log(max(q, 1e-7)) - (1-y)*log(max(1-q, 1e-7))", CE, "different"),
    ],
)
def test_relations_and_their_certificates(first, second, relation):
    result = symloss.compare(first, second)
    assert result.relation == relation
    checked = symloss.verify(json.loads(json.dumps(result.certificate)))
    assert checked[0].finding["relation"] == relation


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("logsumexp(z) - z[y]", "cross-entropy", "identical"),
        ("mae", "1 - q[y]", "rescaled"),
        ("mse", "cross-entropy", "same_optimum"),
        ("focal", "cross-entropy", "different"),
        ("logsumexp(q) - q[y]", "cross-entropy", "different"),
    ],
)
def test_relations_between_losses_of_several_classes(first, second, relation):
    result = symloss.compare(first, second, classes=3)
    assert result.relation == relation
    assert symloss.verify(result.certificate)[0].finding["relation"] == relation


def test_class_weights_move_the_optimum():
    options = ["--classes", "3", "--where", "w=[1,2,3]", "--at", "0.6,0.3,0.1", "--json"]
    record = json.loads(run("weighted-cross-entropy", "cross-entropy", *options).stdout)
    assert record["optima"] == ["[0.4, 0.4, 0.2]", "[0.6, 0.3, 0.1]"]


def test_the_factor_may_be_a_parameter():
    result = symloss.compare("k*(q-y)**2 - 1", "mse", "k > 0")
    assert (result.relation, str(result.factor)) == ("rescaled", "k")
    assert result.to_dict()["shifts"] == ["-1", "-1"]
    assert symloss.compare("k*(q-y)**2", "mse").relation == "different"  # k may be negative


@pytest.mark.parametrize(
    ("first", "second", "relation", "matched"),
    [
        (CE, "focal", "identical", {"gamma": 0}),
        (
            "-(0.1 + 0.8*y)*log(q) - (0.9 - 0.8*y)*log(1-q)",
            "label-smoothing",
            "identical",
            {"eps": Rational(1, 5)},
        ),
        (
            "-a*y*log(q) - (1-a)*(1-y)*log(1-q)",
            "weighted-bce",
            "rescaled",
            {"w": sympy.sympify("a/(1-a)")},
        ),
        ("(1 + 2*y)*(q-y)**2", "weighted-bce", "same_optimum", {"w": 3}),
    ],
)
def test_the_second_loss_has_its_parameters_matched(first, second, relation, matched):
    result = symloss.compare(first, second, "0 < a < 1" if "a*" in first else ())
    assert (result.relation, result.matched.keys()) == (relation, matched.keys())
    for name, value in result.matched.items():
        assert sympy.sympify(str(value)).equals(matched[name])
    assert result.meets(relation) != "proved"  # it does not hold for every value


def test_a_difference_shows_how_far_the_optimum_moves():
    result = symloss.compare("weighted-bce", CE, "w=4", at="1/5")
    assert result.counterexample == {"p": Rational(1, 5)}
    assert [float(x) for x in result.optima] == [0.5, 0.2]
    assert result.to_dict()["thresholds"] == ["1/5", "1/2"]
    assert "by +0.3 from B to A" in repr(result)


def test_a_family_is_different_but_its_special_member_is_named():
    record = symloss.compare("minkowski", "mse").to_dict()
    assert record["relation"] == "different"
    assert record["coincide"] == [{"relation": "identical", "with": {"R": "2"}, "factor": None}]


def test_with_ties_one_minimiser_of_one_loss_is_named():
    result = symloss.compare("ramp", "hinge")
    assert [x is None for x in result.optima].count(True) == 1
    assert "cannot" in repr(result)


def test_out_of_time_is_unknown_and_never_passes():
    result = run("focal", "sigmoid-focal", "--timeout", "1e-9", "--require", "same_optimum")
    assert result.exit_code == 3
    assert "unknown" in result.stdout


@pytest.mark.parametrize(
    ("require", "status"), [("identical", 1), ("rescaled", 1), ("same-optimum", 0), ("equal", 2)]
)
def test_require(require, status):
    assert run("mse", CE, "--require", require).exit_code == status


def test_the_command_compares_code_and_writes_a_certificate(tmp_path):
    source, saved = tmp_path / "mine.py", tmp_path / "same.json"
    source.write_text("def brier(q, y, scale=1):\n    return scale * (q - y) ** 2\n")
    options = ["--output", "probability", "--arg", "scale=2", "--certificate", saved, "--json"]
    result = run(f"{source}:brier", "mse", *options)
    record = json.loads(result.stdout)
    assert (result.exit_code, record["schema"]) == (0, 1)
    assert (record["relation"], record["factor"]) == ("rescaled", "2")
    assert "A is (2)*B" in CliRunner().invoke(main, ["verify", str(saved)]).stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["mse", "mse", "--where", "k>0"], "not about the parameters"),
        (["mse", "mse", "--output", "logit"], "given as code"),
        (["mse", "ce", "--classes", "any"], "at one --classes N"),
        (["categorical-cross-entropy", "mse"], "add --classes N"),
        (["weighted-cross-entropy", "ce", "--classes", "3"], "each vector its entries"),
        (["mse", "fokal"], "Did you mean focal"),
        (["focal", "mse", "--where", "gamma<0"], "range is empty"),
        (["mse", "log(z) + y"], "undefined"),
        (["mse", "mae", "--at", "2"], "between 0 and 1"),
    ],
)
def test_bad_input(arguments, words):
    result = run(*arguments)
    assert result.exit_code == 2
    assert words in result.stderr


def focal(q, y, gamma=2):
    hit = y * q + (1 - y) * (1 - q)
    return -((1 - hit) ** gamma) * np.log(hit)


def test_the_assertion_pins_code_for_every_value_of_a_parameter():
    result = assert_implements(focal, "focal", "gamma > 0", output="probability")
    assert result.losses[0].parameters == ("gamma",)


@pytest.mark.parametrize(
    ("formula", "where", "words"),
    [
        ("alpha-focal", ["gamma=2", "alpha=1/4"], "the optimum moves"),
        ("alpha-focal", ["gamma=2", "alpha=1/2"], r"A = \(2\)\*B"),
        ("focal", (), "If gamma = 2 is what was meant"),
    ],
)
def test_the_assertion_fails_with_the_reason(formula, where, words):
    with pytest.raises(AssertionError, match=words):
        assert_implements(focal, formula, where, output="probability")


def test_the_assertion_can_allow_a_factor():
    where = ["gamma=2", "alpha=1/2"]
    result = assert_implements(
        focal, "alpha-focal", where, output="probability", relation="rescaled"
    )
    assert result.factor == 2
