"""``derive``, ``table``, ``plot`` and ``explore`` take every kind of problem."""

import csv
import io
import math
from pathlib import Path

import numpy as np
import pytest

import symloss

WEIGHTED = ("-w[y]*log(q[y])", "w = [1, 2, 3]")
MAPE = ("abs(z-y)/y", "y>0")
MARGINS = ["hinge", "squared-hinge", "exponential", "logistic", "sigmoid-loss"]


@pytest.fixture(scope="module")
def results(analysed):
    return {
        "classes": analysed(*WEIGHTED, classes=3),
        "regression": analysed(*MAPE, regression=True),
        "margin": analysed("softplus(-u)", form="margin", noise="0.2"),
        "cfm": symloss.cfm("flat", classes=4),
    }


@pytest.fixture(scope="module")
def margins(analysed):
    return [analysed(name).with_theory() for name in MARGINS]


def records(table):
    return list(csv.DictReader(io.StringIO(table.to_csv())))


def legend(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("classes", "q*[i] = w[i]*p[i]/sum_j(w[j]*p[j])"),
        ("regression", "z* = median(y) weighted by 1/y"),
        ("margin", "loss(z, 1) = 4*phi(z)/5 + phi(-z)/5"),
        ("cfm", "d* = tanh(logit(p)/(2*(m - 1)))"),
    ],
)
def test_a_derivation(results, pdflatex, kind, expected):
    derivation = symloss.derive(results[kind])
    assert expected in " ".join(derivation.to_text().split())
    assert pdflatex(derivation.to_latex()) == []


def test_the_table_that_papers_print(margins):
    rows = records(symloss.table(margins, columns="theory"))
    keys = ("margin", "optimum", "minimal_risk", "regret_bound", "convex", "noise_tolerant")
    assert tuple(rows[0])[2:] == keys
    assert [rows[0][key] for key in keys] == [
        "max(0, 1 - u)",
        "sign(2*p - 1) (anything in [-1, 1] at p = 1/2)",
        "2*min(p, 1 - p)",
        "t",
        "proved",
        "refuted",
    ]
    assert (rows[2]["minimal_risk"], rows[2]["regret_bound"]) == (
        "2*sqrt(p*(1 - p))",
        "1 - sqrt(1 - t**2)",
    )
    assert rows[4]["noise_tolerant"] == "proved" and rows[4]["regret_bound"] == "t/2"


@pytest.mark.parametrize(("width", "tabulars"), [(None, 1), (469, 1), (229, 3)])
def test_it_has_real_columns_and_fits(margins, pdflatex, width, tabulars):
    latex = symloss.table(margins, columns="theory").to_latex(width=width)
    assert latex.count(r"\toprule") <= tabulars
    assert r"$\phi(u)$ & $z^{\ast}(p)$" in latex and r"H\left(\frac{t + 1}{2}\right)" in latex
    page = rf"\textwidth={width or 345}pt\parindent=0pt"
    assert pdflatex(latex.replace("\n", page + "\n", 1)) == []


def test_a_loss_that_is_not_symmetric_has_no_margin_form(analysed):
    (row,) = records(symloss.table(analysed("2*y*exp(-z) + (1-y)*exp(z)"), columns="margin"))
    assert row["margin"] == "2*y*exp(-z) + (1 - y)*exp(z)"


def test_one_table_holds_every_kind(results, pdflatex):
    table = symloss.table(results)
    classes, regression, margin, merit = records(table)
    assert (classes["optimum"], classes["learns_mean"]) == ("w*p/sum(w*p)", "not applicable")
    assert regression["optimum"] == "z* = median(y), weighted by 1/y"
    assert regression["learns_median"] == "refuted" and margin["assumptions"] == "label noise 1/5"
    assert merit["threshold"] == "1/2"
    assert pdflatex(table.to_latex()) == []


def test_the_task_goes_to_each_loss_of_a_table(run):
    options = ("--columns", "optimum", "--format", "csv")
    assert (
        "mae,real y,z* = median(y)" in run("table", "mse", "mae", "--regression", *options).stdout
    )
    assert "linear,," in run("table", "linear", "flat", "--cfm", *options).stdout
    rows = records(symloss.table(["mse", "cross-entropy"], classes=3, columns="optimum"))
    assert [(row["assumptions"], row["optimum"]) for row in rows] == [("3 classes", "p")] * 2


def test_a_file_poses_each_rows_task_and_may_label_it_in_tex(pdflatex):
    table = symloss.table(Path(__file__).with_name("rows-v1-tasks.toml"), columns="optimum")
    first, second, third = records(table)
    assert (first["loss"], first["optimum"]) == ("L2", "z* = E[y]")
    assert second["optimum"] == "p" and "if p > 1/2" in third["optimum"]
    latex = table.to_latex()
    assert r"$\ell_2$ \emph{loss}" in latex and r"\$1 \textbackslash{}cite" in latex
    assert pdflatex(latex) == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("label_tex = '$x'", "not closed"),
        ("label_tex = 'a}{'", "not closed"),
        ("label_tex = '5% off'", "bare %"),
        ('label_tex = "\\beta"', "'single' quotes"),
        ("regression = 'yes'", "true or false"),
        ("cfm = true\nnoise = 0.1", "noise is for a loss"),
    ],
)
def test_bad_rows(tmp_path, line, message):
    (tmp_path / "rows.toml").write_text(f'[[row]]\nloss = "mse"\n{line}\n', encoding="utf-8")
    with pytest.raises(symloss.InputError, match=message):
        symloss.table(tmp_path / "rows.toml")


def test_the_loss_and_its_regret_bound_are_drawn(margins):
    z, hinge = symloss.plot(margins, kind="loss").axes[0].lines[0].get_data()
    assert np.allclose(hinge, np.maximum(0, 1 - z))
    t, exponential = symloss.plot(margins, kind="psi").axes[0].lines[2].get_data()
    assert np.allclose(exponential, 1 - np.sqrt(1 - t**2))


def test_no_optimum_is_drawn_for_a_posterior_that_was_ruled_out(analysed):
    p, z = symloss.plot(analysed("hinge", "p>1/2")).axes[0].lines[0].get_data()
    assert np.isnan(z[p < 0.5]).all() and np.allclose(z[p > 0.51], 1)


def test_the_optimum_of_a_class_is_that_of_the_whole_risk(results):
    p, q = symloss.plot(results["classes"]).axes[0].lines[1].get_data()
    assert len(p) == 19 and np.allclose(q, p / (p + 5 * (1 - p) / 2))


def test_an_optimum_is_drawn_beside_the_mean_and_the_median(results):
    (ax,) = symloss.plot(results["regression"]).axes
    median, mean, best = (line.get_xdata()[0] for line in ax.lines)
    assert [text.get_text().strip() for text in ax.texts] == ["median", "mean"]
    # Those of a log-normal distribution; weighting by 1/y takes its median to its mode.
    variance = 0.75**2
    assert np.allclose([median, mean, best], np.exp([0, variance / 2, -variance]), atol=0.01)


def test_an_output_on_another_scale_is_drawn_as_a_label():
    losses = {"a": "exp(z) - y*z", "b": "(z - log(y))**2", "c": "abs(z - y)"}
    figure = symloss.plot(losses, "y>0", regression=True, at=np.array([1, 2, 4, 9]))
    assert [text.rpartition("$ ")[2] for text in legend(figure)] == [
        "= 4",
        f"at {math.prod([1, 2, 4, 9]) ** 0.25:.3g}",
        "from 2 to 4",
    ]


def test_the_optimal_margin_of_a_figure_of_merit(results):
    p, d = symloss.plot(results["cfm"], vary={"m": [2]}).axes[0].lines[0].get_data()
    assert p.min() > 1 / 4 and np.allclose(d, np.maximum(0, 2 * p - 1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mse", "--classes", "any"], "--classes N"),
        (["weighted-cross-entropy", "--classes", "3"], "the entries of w"),
        (["mse", "--regression", "--kind", "psi"], "for binary losses"),
        (["mape", "--regression", "--at", "1,-2"], "the label -2 is outside"),
        (["mse", "--regression", "--at", "a,b"], "as numbers"),
        (["flat", "--cfm", "--noise", "0.1"], "--noise is for a loss"),
    ],
)
def test_bad_plots(run, arguments, message):
    result = run("plot", "-o", "a.png", *arguments)
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize(
    ("kind", "slider", "question"),
    [
        ("classes", "p", "Is its top class right?"),
        ("regression", "skew", "Does it learn the median?"),
        ("cfm", "m", "Is sigma non-decreasing?"),
    ],
)
def test_sliders(results, kind, slider, question):
    panel = symloss.explore(results[kind])
    before = bytes(panel.picture.value)
    panel.sliders[slider].value += 0.2
    assert bytes(panel.picture.value) != before and question in panel.verdicts.value
