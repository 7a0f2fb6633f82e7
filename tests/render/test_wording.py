"""Each sentence of a derivation is a true inference, with all of its premises."""

import re

import pytest

import symloss
from symloss import Loss
from symloss.kernel.proofs import RULES
from symloss.numeric.evaluation import evaluate
from symloss.render.derive import reasons
from symloss.render.text.branches import SYMBOLS

# Statements of these kinds never reach derive, which takes one binary loss.
ELSEWHERE = tuple(f"symloss.kernel.{name}" for name in ("classes", "theory", "cfm", "compare"))
ELSEWHERE += ("symloss.kernel.binary.theory",)  # whose formulas are stated, and not narrated
BINARY_RULES = sorted(
    name for name, rule in RULES.items() if not rule.premises.__module__.startswith(ELSEWHERE)
)


def words(subject, **options):
    return " ".join(symloss.derive(subject, **options).to_text().split())


@pytest.mark.parametrize("rule", BINARY_RULES)
def test_every_rule_of_a_binary_proof_has_a_wording(rule):
    assert reasons.is_worded(rule)


def test_a_new_rule_would_have_none():
    assert {"ranked_by_weight", "unattained", "intervals"} <= set(BINARY_RULES)
    assert not reasons.is_worded("guess")


def test_no_wording_is_for_a_rule_that_is_gone():
    worded = {name.removeprefix("rule_") for name in dir(reasons.Reasons) if "rule_" in name}
    assert worded <= set(BINARY_RULES)


def test_each_set_of_signs_has_its_own_words():
    for table in (reasons._TRENDS, reasons._VALUES):
        assert table.keys() == SYMBOLS.keys()
        assert len(set(table.values())) == len(table)


def test_ranking_states_the_premise_that_the_hinge_lacks(analysed):
    """The hinge's loss(z, 1) - loss(z, 0) falls strictly too, but its minimisers are at kinks."""
    assert "not rank preserving" in words(analysed("hinge"))
    assert (
        "Each p has exactly one minimiser, which is interior, and loss'(q, 1) < loss'(q, 0) "
        "throughout, so a larger p has a larger minimiser"
    ) in words(analysed("minkowski"))


def test_a_slope_of_one_sign_leaves_the_ends_open(analysed):
    text = words(analysed("mae"))
    assert "q* = 0 at p = 1/10" in text
    assert "C'(q) > 0, which rules out an interior minimiser" in text
    assert "rules out a minimiser" not in text


def test_a_kink_is_ruled_out_only_without_a_jump(analysed):
    assert "just to the left of z = 1, with no jump up, so no" in words(analysed("hinge"))
    dip = words(analysed("(q - y)**2 - where(q == 1/4, 1/100, 0)"))
    assert "so only a jump can put a minimiser there" in dip


def test_the_extreme_value_theorem_has_its_continuity(analysed):
    assert "is continuous and has a limit at each end" in words(analysed("minkowski"))
    assert "is continuous between the cuts, has a limit" in words(analysed("hinge"))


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
