"""Every way of asking a question stops at a name with two readings."""

import json

import pytest
from click.testing import CliRunner

from symloss import Theory, construct, decompose
from symloss.cli import main
from symloss.losses.problem import Ambiguous
from symloss.testing import assert_property, assert_unproved

ADJUSTED = "-sum(y*log(softmax(z + tau*log(prior))))"
WEIGHTED = "-sum(alpha*y*log(q))"
PRIOR = "-π*y*log(q) - (1-π)*(1-y)*log(1-q)"


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["analyze", WEIGHTED, "--classes", "any", "--where", "alpha>0"], "alpha[i]"),
        (["analyze", ADJUSTED, "--classes", "3"], "prior[i]"),
        (["compare", WEIGHTED, "ce", "--classes", "3", "--where", "alpha>0"], "alpha[i]"),
        (["analyze", PRIOR], "math.pi"),
        (["compare", "bce", PRIOR], "math.pi"),
        (["derive", PRIOR], "math.pi"),
        (["table", "mse", PRIOR], "math.pi"),
        (["prove", "x*log(x) >= -1/e", "--where", "x>0"], "-1/E"),
        (["prove", "\N{MATHEMATICAL DOUBLE-STRUCK CAPITAL E} > 2"], "expectation"),
        (["cfm", "d/e"], "d/E"),
        (["boosting", "e*(q-y)", "1"], "E*(q-y)"),
    ],
)
def test_a_command_shows_how_to_write_each_reading(arguments, shown):
    result = run(*arguments)
    assert result.exit_code == 2 and shown in result.stderr


@pytest.mark.parametrize(
    "ask",
    [
        lambda: Theory("f(u) = e*u").prove("f(1) > 2"),
        lambda: assert_unproved("x*log(x) >= -1/e", "x > 0"),
        lambda: assert_property(WEIGHTED, "proper", where="alpha>0", classes=3),
        lambda: construct("1/e"),
        lambda: decompose("(q-y)**2/e"),
    ],
)
def test_a_function_raises_ambiguous(ask):
    with pytest.raises(Ambiguous):
        ask()


@pytest.mark.parametrize(
    ("formula", "where", "status"),
    [
        ("-sum(alpha[i]*y*log(q))", "alpha>0", 1),
        (WEIGHTED, "alpha=[1,2,3]", 1),
        ("-alpha*sum(y*log(q))", "alpha>0", 0),
        (WEIGHTED, "alpha=2", 0),
    ],
)
def test_each_reading_of_a_weight_has_its_own_answer(formula, where, status):
    result = run("analyze", formula, "--classes", "3", "--where", where, "--require", "proper")
    assert result.exit_code == status


def test_a_comparison_shares_its_conditions_before_it_asks():
    options = ("--classes", "3", "--where", "alpha=2", "--require", "rescaled")
    assert run("compare", WEIGHTED, "ce", *options).exit_code == 0


def test_a_claim_that_is_undefined_says_so():
    result = run("prove", "x/x == 1")
    assert result.exit_code == 1 and "x = 0; the claim is undefined" in result.stdout
    assert json.loads(run("prove", "x/x == 1", "--json").stdout)["undefined"] == "x/x"
    assert json.loads(run("prove", "x**2 > 0", "--json").stdout)["undefined"] is None
