import re
from pathlib import Path

import pytest

import symloss
from symloss.numeric.evaluation import evaluate

ROOT_FORMULA = r"\frac{p^{k}}{p^{k} + (1 - p)^{k}}"


def words(result):
    return " ".join(symloss.derive(result).to_text().split())


def test_the_steps_come_in_order(analysed):
    parts = [
        "C(q) = p*loss(q, 1) + (1 - p)*loss(q, 0) = p*(1 - q)**R + (1 - p)*q**R",
        "C'(q) = R*((1 - p)*q**(R - 1) - p*(1 - q)**(R - 1))",
        "(1 - p)*f'(q) = p*f'(1 - q)",
        "is solved by",
        "C''(q) = R*(R - 1)*(p*(1 - q)**(R - 2) + (1 - p)*q**(R - 2))",
        "C''(q*) = W(q*)*eta'(q*) > 0",
        "Conclusion For R > 1 and 0 < p < 1",
        "q* = p**k/(p**k + (1 - p)**k) with k = 1/(R - 1)",
        "- The loss is proper exactly when R = 2.",
    ]
    places = list(map(words(analysed("minkowski")).index, parts))
    assert places == sorted(places)


def test_the_three_formats(analysed):
    derivation = symloss.derive(analysed("minkowski"))
    latex = derivation.to_latex()
    assert (
        latex.index(r"\begin{proposition}")
        < latex.index(ROOT_FORMULA)
        < latex.index(r"\begin{proof}")
    )
    assert r"\documentclass" not in latex
    assert ROOT_FORMULA in derivation.to_markdown() == derivation._repr_markdown_()


def test_symbols_can_be_renamed(analysed):
    paper = symloss.derive(analysed("minkowski"), symbols="hp").to_latex()
    assert r"\mathrm{P}({\overline{\omega} \mid \mathbf{x}})" in paper
    own = symloss.derive(analysed("minkowski"), symbols={"q": r"\hat{y}", "R": "rho"}).to_latex()
    assert r"\lvert \hat{y} - y\rvert^{\rho}" in own


def test_a_counterexample_shows_its_two_risks(analysed):
    found = re.search(
        r"At p = (\S+), the risk C\((\S+)\) = (\S+) .*?is less than C\(\1\) = ([\d/]+)",
        words(analysed("abs(q-y)**3")),
    )
    p, q, lower, higher = (float(evaluate(text)) for text in found.groups())
    assert lower == pytest.approx(p * (1 - q) ** 3 + (1 - p) * q**3)
    assert higher == pytest.approx(p * (1 - p) ** 3 + (1 - p) * p**3)


def test_what_was_not_proved_is_not_claimed():
    text = words(symloss.analyze("focal", timeout=1e-6))
    assert "Nothing was proved" in text and "Hence" not in text and "has checked" not in text
    assert "It was not decided whether the loss is proper" in text


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (("minkowski",), "exactly when (1 - p)*q**(R - 1) = p*(1 - q)**(R - 1)"),
        (("(sigmoid(z) - y)**2",), "exactly when (1 - p)*sigmoid(z) = p*sigmoid(-z)"),
        (("max(0, m - (2*y-1)*z)**2", "m>0"), "C''(z) = 2*p if z < -m; 2 if -m < z < m; 2*(1 - p)"),
        (("max(t*(y - q), (t - 1)*(y - q))", "0<t<1"), "C'(q) = 1 - p - t 3."),
        (("(2*atan((2*y-1)*z) - 1)**2",), "W(z) = 8/(z**2 + 1) > 0"),
        (("hinge",), "z* in {1} if p > 1/2; {-1} if p < 1/2; [-1, 1] if p = 1/2"),
        (("mae",), "at p = 1/4 the minimiser is q* = 0, an end of the range"),
        (("-y*log(q + 1e-7) - (1-y)*log(1 - q)",), "-y*log(q + 1e-7)"),
    ],
)
def test_formulas_are_as_an_author_writes_them(analysed, loss, expected):
    assert expected in words(analysed(*loss))


def test_sigma_as_a_name_is_not_also_the_sigmoid(analysed):
    latex = symloss.derive(analysed("(z - y)**2/sigma", "sigma > 0")).to_latex()
    assert r"\operatorname{sigmoid}(z)" in latex and r"\sigma(" not in latex


def test_a_loss_given_by_its_slope(analysed):
    text = words(analysed("r-family"))
    assert "C'(q) = q**(r - 1)*(1 - q)**(r - 1)*(q - p)" in text
    assert "convex exactly when 0 <= r <= 1" in text


def test_the_command(run):
    assert "q* = p" in run("derive", "-y*log(q) - (1-y)*log(1-q)").stdout
    assert run("derive", "mse", "--notation", "gms", "-o", "mse.tex").exit_code == 0
    assert r"y^{\ast} = \bar{t}" in Path("mse.tex").read_text()
    Path("mine.py").write_text("def loss(q, y):\n    return (q - y) ** 2\n")
    lifted = run("derive", "mine.py:loss", "--output", "probability").stdout
    assert "strictly proper" in lifted and "tested, not proved" in " ".join(lifted.split())
