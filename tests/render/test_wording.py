"""A derivation defines what its steps are written in."""

import re

import pytest

import symloss
from symloss import Loss
from symloss.numeric.evaluation import evaluate


def words(subject, **options):
    return " ".join(symloss.derive(subject, **options).to_text().split())


def test_slopes_give_symmetry_only_up_to_a_constant(analysed):
    assert "loss(q, 1) = loss(1 - q, 0), up to a constant" in words(analysed("r-family"))
    assert "up to a constant" not in words(analysed("minkowski"))


@pytest.mark.parametrize(
    ("formula", "options", "positive", "negative"),
    [
        ("(q - y)**2", {"targets": ("9/10", "1/5")}, "g(q, 9/10)", "g(q, 1/5)"),
        ("log(1 + exp(-y*z))", {"labels": (1, -1)}, "g(z, 1)", "g(z, -1)"),
        ("u**2", {"form": "f"}, "f(1 - q)", "f(q)"),
        ("u**2", {"form": "f", "targets": ("3/4", "0")}, "f(abs(q - 3/4))", "f(q)"),
        ("u", {"form": "f-prime"}, "-f'(1 - q)", "f'(q)"),
        ("u", {"form": "h-prime"}, "h'(q)*(q - 1)/q", "h'(q)"),
    ],
)
def test_the_two_partial_losses_are_defined(formula, options, positive, negative):
    text = words(Loss(formula, **options))
    found = re.search(r"gives loss'?\(., 1\) = (.*) and a negative one \S+ 0\) = (.*) Write", text)
    assert found.groups() == (positive, negative)


def test_the_risk_follows_from_the_definitions_on_the_page():
    text = words(Loss("(q - y)**2", targets=("9/10", "1/5")))
    risk = re.search(r"loss\(q, 0\) = (p.*?) 2\. The derivative", text)[1]
    assert "g(q, y) = (q - y)**2" in text and "loss(q, y) = " not in text
    value = evaluate(risk.replace("p", "(1/4)").replace("q", "(1/2)"))
    assert float(value) == pytest.approx(0.4**2 / 4 + 0.3**2 * 3 / 4)


def test_the_error_function_is_not_redefined():
    assert "With f(q) = loss(q, 0)" not in words(Loss("u**2", form="f", targets=("3/4", "1/4")))


def test_a_derivation_opens_with_its_problem():
    analysis = symloss.analyze(Loss("log(1 + exp(-y*z))", labels=(1, -1)))
    derivation = symloss.derive(analysis)
    assert derivation.to_text().startswith(analysis.problem.sentence + "\n")
    typeset = "Problem: a binary loss of a logit $z$; labels are 1 or -1."
    assert derivation.to_markdown().replace("\\-", "-").startswith(typeset + "\n")
    latex = derivation.to_latex()
    assert latex.index(r"\begin{proposition}") < latex.index(typeset) < latex.index("Consider")
    assert "of a logit s;" in words(analysis, symbols={"z": "s"})
