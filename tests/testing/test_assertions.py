import pytest

import symloss
from symloss.testing import (
    assert_lacks,
    assert_optimum,
    assert_property,
    assert_proved,
    assert_refuted,
    assert_unproved,
    assume,
)
from symloss.testing.report import as_latex, as_markdown, gather

WEIGHTED = "-3*y*log(q) - (1-y)*log(1-q)"


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: assert_proved("x/x == 1"), "counterexample: x = 0"),
        (lambda: assert_proved(symloss.Verdict(reason="too hard")), "unknown.*\n.*too hard"),
        (lambda: assert_refuted(symloss.Verdict(reason="too hard")), "unknown"),
        (lambda: assert_refuted("exp(x) > 0"), "expected: refuted"),
        (lambda: assert_refuted("x > 0", at={"x": 1}), "holds there"),
        (lambda: assert_refuted("x > 0", "x > -1", at={"x": -2}), "out of range"),
        (lambda: assert_unproved("exp(x) > 0"), "meant to be wrong"),
        (lambda: assert_property(WEIGHTED, "convex", "proper"), "counterexample: p = "),
        (lambda: assert_property("(z-y)**2", "proper"), "not applicable"),
        (lambda: assert_lacks(WEIGHTED, "convex"), "expected: refuted"),
        (lambda: assert_optimum(WEIGHTED, "p"), "counterexample: p = "),
        (lambda: assert_optimum("abs(q-y)**3", "p"), "counterexample: p = "),
    ],
)
def test_a_failure_says_why(attempt, message):
    with pytest.raises(AssertionError, match=message):
        attempt()


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: assert_proved(2 > 1), "in quotes"),
        (lambda: assert_proved("x > 0", ["x > 1", "x < 0"]), "empty"),
        (lambda: assert_proved(symloss.prove("x == x"), "x > 0"), "already decided"),
        (lambda: assert_unproved("lgo(x) > 0"), "unknown function"),
        (lambda: assert_refuted("x > y", at={"x": 0}), "each of: x, y"),
        (lambda: assert_property("mse"), "at least one"),
        (lambda: assert_property("mse", "propper"), "Did you mean proper"),
        (lambda: assert_optimum("mse", "q"), "not q"),
        (lambda: assume("something", citing=" "), "source"),
    ],
)
def test_bad_input_is_an_error_and_never_a_pass(attempt, message):
    with pytest.raises(symloss.InputError, match=message):
        attempt()


def test_checks_are_recorded_with_their_hypotheses(symloss_checks):
    assert_optimum("-w*y*log(q) - (1-y)*log(1-q)", "1/(1 + (1-p)/(w*p))", "w > 0")
    assert_lacks(WEIGHTED, "proper")
    found = [(check["outcome"], check["hypotheses"]) for check in symloss_checks]
    assert found == [("proved", ["w > 0"]), ("refuted", [])]


def test_text_stays_text_in_tables():
    check = {"outcome": "proved", "statement": "a|b\n<i>**x**", "hypotheses": [], "lemmas": []}
    entry = {"id": r"[\input{x}~$%_", "test": "t", "status": "proved", "checks": [check]}
    report = gather([entry])
    assert r"a\|b \<i\>\*\*x\*\*" in as_markdown(report)
    latex = as_latex(report).replace(r"\penalty500{}", "")
    assert r"{[}\textbackslash{}input\{x\}\textasciitilde{}\$\%\_ &" in latex
