"""Written proofs: what they print is true and is checked, and what is not argued says so."""

import re
from pathlib import Path

import pytest

import symloss
from symloss import InputError
from symloss.analysis.arguments.scope import Draft, Scope
from symloss.analysis.arguments.signs import show_sign
from symloss.kernel.terms import NONNEG, POS
from symloss.kernel.text.parser import parse_condition, parse_formula
from symloss.search.budget import Budget

POWER = "w*y*(1-q**a)/a + (1-y)*(1-(1-q)**a)/a", "0<a<1", "w>0"


def words(subject, **options):
    return " ".join(symloss.derive(subject, **options).to_text().split())


def argued(formula, signs, where):
    draft = Draft(Budget(), "xy")
    scope = Scope(draft, parse_condition(where))
    return draft.write("sign", lambda: show_sign(scope, parse_formula(formula), signs))


@pytest.mark.parametrize(
    ("formula", "signs", "where", "expected"),
    [
        ("x - 1 - log(x)", NONNEG, "x > 0", True),
        ("x - 1 - log(x)", POS, "x > 0", False),  # only at one point, which samples miss
        ("x - log(1 + x)", POS, "x > 0", True),
        ("x - log(1 + x)", POS, "x >= 0", False),
        ("exp(x) - 1 - x - 1/10**12", NONNEG, "x > -1", False),
    ],
)
def test_a_sign_is_argued_only_if_it_is_true(formula, signs, where, expected):
    assert argued(formula, signs, where) is expected


def test_every_step_is_written_and_its_certificates_check(analysed):
    steps = symloss.derive(analysed(*POWER)).steps
    assert all(step.is_written for step in steps)
    (convex,) = (step for step in steps if step.name == "convex")
    assert any("diff(" in claim for claim in convex.claims)
    for step in steps:
        assert [symloss.verify(x)[0].describe() for x in step.certificates] == step.claims


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (POWER, "loss''(q, 1) = w*(1 - a)*q**(a - 2) > 0, since w > 0 and 1 - a > 0"),
        (POWER, "C'(1/2) = (1 - w)/2**a, which is zero only if w = 1"),
        (("focal",), "F'(q) = log(q) - 1 < 0, since log(q) < 0. Also F(1) = 0."),
        (("hinge",), "its slope steps up from -1 to 0 at z = 1"),
        (("hinge",), "Let p > 1/2. Then C'(z) < 0 for z < 1 and C'(z) > 0 for z > 1"),
        (("hinge",), "at p = 1/2 every output in [-1, 1] is a minimiser"),
        (("squared-hinge",), "every minimiser z by p = (z + 1)/2"),
    ],
)
def test_a_step_names_what_a_reader_needs(analysed, loss, expected):
    assert expected in words(analysed(*loss))


def test_a_kink_at_the_centre_gives_no_slope_there(analysed):
    assert "C'(0)" not in words(analysed("perceptron"))


def test_a_jump_is_not_called_continuous(analysed):
    text = words(analysed("(q - y)**2 - where(q > 1/4, 1/100, 0)"))
    assert "is continuous" not in text and "machine-checked" in text


def test_a_result_without_a_short_proof_says_so(analysed):
    (step,) = (x for x in symloss.derive(analysed("ramp")).steps if x.name == "optimum")
    assert not step.is_written and "It is machine-checked that the minimisers" in step.text


def test_chosen_results_keep_the_steps_that_they_rest_on(analysed):
    derivation = symloss.derive(analysed("hinge"), results=["calibrated"])
    names = [step.name for step in derivation.steps if step.name]
    assert names == ["symmetric", "convex", "crossing", "calibrated"]
    assert derivation.to_latex().count(r"\item") == 1
    with pytest.raises(InputError, match=r"Choose from .*calibrated"):
        symloss.derive(analysed("hinge"), results="nice")


def test_the_title_is_text_and_the_label_is_safe(analysed, pdflatex):
    latex = symloss.derive(analysed("mse"), title="50% [of] a_b", label="prop:a_b").to_latex()
    assert r"50\%" in latex and r"\label{prop:a_b}" in latex and pdflatex(latex) == []
    with pytest.raises(InputError, match="cannot be a LaTeX label"):
        symloss.derive(analysed("mse"), label=r"}\input{x")


@pytest.mark.parametrize(
    ("write", "message"),
    [
        ({"optimum": "2*p"}, r"is not the optimum: .* at p = "),
        ({"optimum": "logit(q)"}, "has the name q"),
        ({"best": "p"}, "there is no formula 'best'"),
    ],
)
def test_a_wrong_form_is_refused(analysed, write, message):
    with pytest.raises(InputError, match=message):
        symloss.derive(analysed("logistic"), write=write)


def test_other_kinds_of_loss():
    classes = words("weighted-cross-entropy", classes=3)
    assert "its slope is -S, which is the same for every class" in classes
    assert re.search(r"Its counterexample: .*p = \[", classes)
    relative = words("(z - y)**2/y", where="y > 0", regression=True)
    assert "C'(z) = 2*E[1/y]*(z - 1/E[1/y])" in relative
    assert "C(4/3) = 1/6 is less than C(3/2) = 3/16" in relative


@pytest.mark.parametrize(
    ("claim", "where", "expected"),
    [
        ("a**2 + b**2 + c**2 >= a*b + b*c + c*a", [], "(a - (b + c)/2)**2 + 3*(b - c)**2/4 >= 0"),
        ("log(x) <= x - 1", "x > 0", "least value is thus F(1) = 0"),
        ("log(x) < x - 1", "x > 0", "Take x = 1. Then log(x) = 0 and x - 1 = 0"),
        ("log(x) > 0", [], "At x = 0, log(x) has no value"),
        ("diff(exp(2*x), x) > 0", [], "diff(exp(2*x), x) > 0, that is,"),
    ],
)
def test_a_claim(claim, where, expected):
    assert expected in words(symloss.prove(claim, where))


def test_a_theorem_about_unknown_functions(pdflatex):
    theory = symloss.Theory("f(u)", given="forall(u, 0 < u < 1, f'(u) > 0)")
    derivation = symloss.derive(theory.prove("f(a) < f(b)", "0 < a < b < 1"))
    assert "f'(u) > 0" in derivation.to_text() and "machine-checked" in derivation.to_text()
    assert pdflatex(derivation.to_latex()) == []


def test_the_commands(run):
    own = run("derive", "logistic", "--results", "optimum", "--write", "optimum=-log(1/p - 1)")
    assert "z* = -log(1/p - 1)" in own.stdout and "Convex" not in own.stdout
    assert run("derive", "mse", "--write", "optimum").exit_code == 2
    assert "F'(x)" in run("prove", "exp(x) >= 1 + x", "--proof").stdout
    assert run("prove", "exp(x) >= 1 + x", "-o", "proof.tex").exit_code == 0
    assert r"\begin{proof}" in Path("proof.tex").read_text()
