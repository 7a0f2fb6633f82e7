import itertools
import re
from pathlib import Path

import pytest

import symloss
from symloss.kernel.text.parser import parse_condition
from symloss.numeric.evaluation import evaluate, mp
from symloss.results.binary import terms_of

ROOT_FORMULA = r"\frac{p^{k}}{p^{k} + (1 - p)^{k}}"


def words(result):
    return " ".join(symloss.derive(result).to_text().split())


def test_the_steps_come_in_order(analysed):
    parts = [
        "C(q) = p*loss(q, 1) + (1 - p)*loss(q, 0) = p*(1 - q)**R + (1 - p)*q**R",
        "C'(q) = R*((1 - p)*q**(R - 1) - p*(1 - q)**(R - 1))",
        "(1 - p)*f'(q) = p*f'(1 - q)",
        "q* = p**k/(p**k + (1 - p)**k) with k = 1/(R - 1)",
        "C''(q) = R*(R - 1)*(p*(1 - q)**(R - 2) + (1 - p)*q**(R - 2))",
        "each of its terms and factors is positive, given R - 1 > 0",
        "Conclusion For R > 1 and 0 < p < 1",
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


@pytest.mark.parametrize("name", ["hinge", "huber", "modified-huber", "cross-entropy", "savage"])
def test_each_stated_sign_of_the_slope_is_true_in_its_case(analysed, name):
    result = analysed(name)
    text = words(result)
    text = text[text.index("The decision") : text.index("Convexity")]
    stated = re.findall(r"Where ([^.]*?), we have C'\(.\) ([<>]) 0(?: for ([^,]*))?, which", text)
    assert stated
    outputs = [
        mp.mpf(n) / 23 for n in (range(1, 23) if result.loss.output == "q" else range(-51, 52, 4))
    ]
    for case, sign, span in stated:
        case = case.replace(", or", " or").replace(",", " and").replace(" = ", " == ")
        condition = parse_condition(f"({case}) and {span or True}")
        for x, p, delta in itertools.product(
            outputs, ("0.03", "0.45", "0.55", "0.97"), ("0.3", "0.5", "0.7", "2")
        ):
            point = {result.loss.output: x, "p": mp.mpf(p), "delta": mp.mpf(delta)}
            if evaluate(condition, point):
                assert mp.sign(evaluate(terms_of(result)["slope"], point)) == (
                    1 if sign == ">" else -1
                )


def test_a_counterexample_shows_its_two_risks(analysed):
    found = re.search(
        r"p = (\S+) and q = (\S+)\. The risk C\(\2\) [=~] (\S+) is below C\(\1\) [=~] (\S+)\.",
        words(analysed("abs(q-y)**3")),
    )
    p, q, lower, higher = (float(evaluate(text)) for text in found.groups())
    assert lower == pytest.approx(p * (1 - q) ** 3 + (1 - p) * q**3, rel=1e-5)
    assert higher == pytest.approx(p * (1 - p) ** 3 + (1 - p) * p**3, rel=1e-5)


def test_what_was_not_proved_is_not_claimed():
    text = words(symloss.analyze("focal", timeout=1e-6))
    assert "Nothing was proved" in text and "Hence" not in text and "has checked" not in text
    assert "It was not decided whether the loss is proper" in text


def test_a_proof_about_the_sigmoid_is_not_told_as_one_about_the_score(analysed):
    text = words(analysed("y*(1 - sigmoid(z)**(1/4))**2*softplus(-z) + (1-y)*softplus(z)"))
    assert "as a function of sigmoid(z)" in text and "leaving z = 0" not in text


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (("minkowski",), "exactly when (1 - p)*q**(R - 1) = p*(1 - q)**(R - 1)"),
        (("(sigmoid(z) - y)**2",), "exactly when (1 - p)*sigmoid(z) = p*sigmoid(-z)"),
        (("max(0, m - (2*y-1)*z)**2", "m>0"), "C''(z) = 2*p if z < -m; 2 if -m < z < m; 2*(1 - p)"),
        (("max(t*(y - q), (t - 1)*(y - q))", "0<t<1"), "C'(q) = 1 - p - t 3."),
        (("(2*atan((2*y-1)*z) - 1)**2",), "is as above, it is C''(z) = 8/(z**2 + 1)**2"),
        (("hinge",), "z* in {1} if p > 1/2; {-1} if p < 1/2; [-1, 1] if p = 1/2"),
        (("mae",), "can be a minimiser, and that is an end of the range"),
        (("-y*log(q + 1e-7) - (1-y)*log(1 - q)",), "-y*log(q + 1e-7)"),
    ],
)
def test_formulas_are_as_an_author_writes_them(analysed, loss, expected):
    assert expected in words(analysed(*loss))


def test_a_smooth_loss_is_not_said_to_change_its_formula(analysed):
    assert "changes its formula" not in words(analysed("1 - exp(-2*(q - y)**2)"))
    assert "z = -1 and z = 1, where the loss changes its formula" in words(analysed("hinge"))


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
