"""Tables, plots, derivations and widgets take a loss's problem, and state it."""

import csv
from pathlib import Path

import numpy as np
import pytest

import symloss
from symloss.losses.problem import Ambiguous

ROWS = Path(__file__).with_name("rows-v1-problems.toml")
CODE = Path(__file__).with_name("problem_losses.py")
SIGNED = "log(1 + exp(-y*z))"


def cells(text):
    return [row[1:] for row in csv.reader(text.splitlines())][1:]


def test_a_file_states_each_rows_problem():
    table = symloss.table(ROWS, columns="optimum")
    assert cells(table.to_csv()) == [
        ["labels 1 and -1", "log(p/(1 - p))"],
        ["output log(q)", "p"],
        ["", "4*p/(3*p + 1)"],
    ]
    assert "labels $1$ and $-1$" in table.to_latex()


def test_a_row_that_is_ambiguous_shows_the_key_for_each_reading(tmp_path):
    (tmp_path / "rows.toml").write_text(f'[[row]]\nloss = "{SIGNED}"\n', encoding="utf-8")
    with pytest.raises(Ambiguous, match=r"(?s)row 1: .*labels = \[1, -1\]"):
        symloss.table(tmp_path / "rows.toml")


def test_labels_go_to_the_formulas_that_need_them(run):
    losses = [SIGNED, "mse", "(q-y)**2"]
    expected = [["labels 1 and -1", "log(p/(1 - p))"], ["", "p"], ["", "p"]]
    assert cells(symloss.table(losses, columns="optimum", labels=(1, -1)).to_csv()) == expected
    options = ("--columns", "optimum", "--format", "csv")
    assert cells(run("table", *losses, "--labels", "1", "-1", *options).stdout) == expected
    assert run("table", *losses, *options).exit_code == 2


def test_code_with_other_labels_says_how_its_formula_writes_them(run):
    options = ("--output", "logit", "--labels", "1", "-1", "--columns", "optimum")
    result = run("table", f"{CODE}:signed", "(q-y)**2", *options, "--format", "csv")
    assert cells(result.stdout) == [
        ["labels 1 and -1, written as y = 1 and 0", "log(p/(1 - p))"],
        ["", "p"],
    ]


def test_a_formula_that_looks_like_regression_says_what_its_labels_are():
    assert cells(symloss.table("(z-y)**2", columns="optimum").to_csv()) == [["labels 1 and 0", "p"]]


@pytest.mark.parametrize("options", [{"labels": (1, -1)}, {"output_arg": "b"}])
def test_an_option_that_no_loss_takes_is_refused(options):
    with pytest.raises(symloss.InputError, match="directly"):
        symloss.table(ROWS, **options)


def test_a_derivation_takes_the_roles_of_arguments():
    options = {"output": "probability", "output_arg": "b", "target_arg": "a"}
    analysis = symloss.derive(f"{CODE}:label_first", **options).analysis
    assert (analysis.problem.output_arg, str(analysis.optimum)) == ("b", "4*p/(3*p + 1)")


def test_a_curve_is_drawn_for_its_labels_and_names_them():
    pytest.importorskip("matplotlib")
    (axes,) = symloss.plot({"logistic": SIGNED}, labels=(1, -1)).axes
    assert axes.get_legend().get_texts()[0].get_text() == "logistic, labels 1 and -1"
    p, z = axes.lines[0].get_data()
    assert np.allclose(z, np.log(p / (1 - p)))


def test_the_explorer_states_the_problem():
    pytest.importorskip("ipywidgets")
    assert "labels are 1 or -1" in symloss.explore(SIGNED, labels=(1, -1)).children[0].value


def test_an_example_goes_to_the_loss_that_has_its_names(run):
    command = ("table", "mse", "focal", "--columns", "calibrated", "--format", "csv", "--example")
    assert [row[-1] for row in cells(run(*command, "gamma=2").stdout)] == ["proved", "proved"]
    assert "does not satisfy gamma>=0" in run(*command, "gamma=-1").stderr
    assert "no loss has free" in run(*command, "a=1").stderr
