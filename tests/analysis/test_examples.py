"""Nothing is called proved of a range until a point of that range has been checked."""

import json

import pytest
import sympy
from click.testing import CliRunner

import symloss
from symloss import InputError, prove
from symloss.cli import main
from symloss.kernel.text.source import Source

# No number meets these, and the search cannot prove that.
EMPTY = ["x > 0", "x**2 == 2", "x**3 == 3"]
# The search does not find the solution, 1/3 + pi.
HIDDEN = "x + exp(x) == 1/3 + pi + exp(1/3 + pi)"


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def flags(conditions):
    return [word for text in conditions for word in ("--where", text)]


def test_a_range_that_may_be_empty_proves_nothing(tmp_path):
    result = run("prove", "x < 0", *flags(EMPTY), "--certificate", tmp_path / "proof.json")
    assert result.exit_code == 3
    assert result.stdout.startswith("unknown")
    assert "--example NAME=VALUE" in result.stdout
    assert not (tmp_path / "proof.json").exists()


def test_a_range_that_is_proved_empty_is_an_error():
    result = run("prove", "x < 0", *flags(["x > 1", "x**2 < 1"]), "--example", "x=2")
    assert result.exit_code == 2
    assert "the range is empty" in result.stderr


@pytest.mark.parametrize(
    "where",
    [
        ["x**2 == 2", "x > 0"],
        ["x**2 == 2", "x < 0"],
        ["x**2 + x == 1"],
        ["x**5 == 7"],
        ["exp(x) == 2"],
        ["log(x) == 1"],
        ["2**x == 3"],
        ["sigmoid(x) == 1/3"],
        ["sin(x) == 0", "x > 100"],
        ["abs(x) == sqrt(2)"],
        ["(x**2 - 2)**2 <= 0"],
        ["x**2 == 2 or x**2 == 3"],
        ["pi < x < 3.1416"],
        ["a**2 + b**2 == 1", "a > 0", "b > 0"],
        ["a**2 + b**2 == 1", "a == b"],
        ["a + b == 1", "a*b == 1/5"],
        ["a**2 == 2", "b == a**3", "b*c == 1"],
        ["a + b + c == 1", "0 < a < b < c"],
        ["a < b < c < d < f < g < h"],
        ["a*b*c == 1", "2 < a < b"],
    ],
    ids=", ".join,
)
def test_an_example_is_found_and_stored(where):
    names = set().union(*(Source(text).names for text in where)) - {"pi"}
    verdict = prove(f"({' + '.join(sorted(names))})**2 >= 0", where)
    assert verdict.verdict == "proved"
    assert verdict.example.keys() == names
    (theorem,) = symloss.verify(verdict.certificate)
    assert theorem.example == verdict.to_dict()["example"]


@pytest.mark.parametrize(
    "where", ["log(x) > 0 or x < 0", "1/x > 1 or x == 0", "not (sqrt(x) < 1 and x >= 0)"]
)
def test_an_undefined_alternative_does_not_hide_the_next(where):
    with pytest.raises(InputError, match="read from the left"):
        prove("x > 0", where)


def test_alternatives_that_hide_nothing_are_read():
    assert prove("x > 0", "x < 0 or log(x) > 0").counterexample == {"x": -1}
    assert prove("x != 1", ["log(x) > 0 or x < 1/2", "x > 0"])


def test_a_claim_without_a_range_needs_no_example():
    verdict = prove("exp(x) > 0")
    assert verdict.example == {}
    assert "example" not in verdict.certificate


def test_a_refutation_needs_none_either():
    assert prove("x > 1", "x > 0").to_dict()["example"] is None


def test_a_given_example_is_used_where_the_search_finds_none():
    """The search can give one value as a root, but not two."""
    where = ["x > 1", "t > 1", HIDDEN, "t + exp(t) == pi + exp(pi)"]
    assert prove("x + t > 0", where).verdict == "unknown"
    example = ["--example", "x=1/3 + pi", "--example", "t=pi"]
    result = run("prove", "x + t > 0", *flags(where), *example, "--json")
    assert result.exit_code == 0
    assert json.loads(result.stdout)["example"] == {"t": "pi", "x": "1/3 + pi"}


def test_the_search_completes_an_example():
    verdict = prove("a*b > 0", ["a > 0", "b > 0", "a**2 + b**2 == 1"], example={"a": 0.6})
    assert verdict.example == {"a": sympy.Rational(3, 5), "b": sympy.Rational(4, 5)}


def test_an_example_may_repeat_a_fixed_value():
    assert prove("x > a", ["a = 2", "x > 3"], example={"a": 2, "x": 4}).example == {"x": 4}


@pytest.mark.parametrize(
    ("where", "example", "message"),
    [
        (["x>0", "x<1"], {"x": 2}, "the example x = 2 does not satisfy x<1"),
        (EMPTY, {"x": "sqrt(2)"}, r"does not satisfy x\*\*3 == 3"),
        (["x**2 == 2"], {"x": 1.4142135623730951}, r"does not satisfy x\*\*2 == 2"),
        (["log(x) < 1"], {"x": -1}, r"does not satisfy log\(x\) < 1"),
        (["a = log(x)"], {"x": -1}, r"the need for log\(x\) to be defined"),
        (["0 < a < x"], {"x": -1}, "no point with x = -1"),
        (["x > 0"], {"t": 1}, "t, which is not free here"),
        (["a = 2"], {"a": 3}, "the range fixes a"),
        (["x > 0"], {"x": "a"}, "not a real number"),
        (["x > 0"], {"x": "1/0"}, "not a real number"),
        (["x > 0"], {"x": [1, 2]}, "one number"),
        (["x > 0"], ["x = 1"], "maps names to values"),
    ],
)
def test_a_wrong_example_is_an_error(where, example, message):
    with pytest.raises(InputError, match=message):
        prove("x*a == a*x", where, example=example)


@pytest.mark.parametrize("texts", [["x"], ["x="], ["x==1"], ["x=1", "x=2"]])
def test_an_unreadable_option_is_an_error(texts):
    result = run("prove", "x > 0", *(word for text in texts for word in ("--example", text)))
    assert result.exit_code == 2
    assert "give each name once" in result.stderr


def test_verify_shows_the_example_or_says_that_there_is_none(tmp_path):
    path, content = tmp_path / "proof.json", dict(prove("x > 0", "x > 1").certificate)
    path.write_text(json.dumps(content))
    assert "example: x = 2" in run("verify", path).stdout
    assert json.loads(run("verify", path, "--json").stdout)["example"] == {"x": "2"}
    del content["example"]
    path.write_text(json.dumps(content))
    assert run("verify", path).exit_code == 0
    assert "carries no example" in run("verify", path).stdout
    assert json.loads(run("verify", path, "--json").stdout)["example"] is None


def test_a_figure_of_merit_needs_an_example():
    result = run("cfm", "x*d", *flags(EMPTY))
    assert result.exit_code == 3
    assert "yes, proved" not in result.stdout
    assert "--example" in result.stdout
    record = json.loads(run("cfm", "logistic", "--example", "b=7", "--json").stdout)
    assert (record["example"], record["threshold"]) == ({"b": "7"}, "1/2")
    assert record["problem"]["task"] == "classes"
    assert run("cfm", "logistic", "--example", "b=-7").exit_code == 2


def test_a_construction_needs_an_example():
    assert "--example" in symloss.construct("x", EMPTY).verdict.reason
    built = symloss.construct("c", "c > 0", example={"c": 5})
    assert built.verdict.verdict == "proved"
    assert repr(built).startswith("Problem: a binary loss")
    with pytest.raises(InputError, match="does not satisfy c > 0"):
        symloss.construct("c", "c > 0", example={"c": 0})
