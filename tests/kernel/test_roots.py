"""Points with a value that is a root, and the values of a parameter for which a claim holds."""

import pytest

import symloss
from symloss.kernel.certificate import goal_of
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Written
from symloss.kernel.roots import root_in
from symloss.kernel.statements import ClaimStatement, HoldsFor
from tests.kernel.uses import provable


def altered(certificate, index=0, **changes):
    findings = list(certificate["findings"])
    findings[index] = findings[index] | changes
    return certificate | {"findings": findings}


@pytest.mark.parametrize(
    "text", ["root_of(x - y, 0, 1)", "root_of(1, 0, 1)", "root_of(x, y, 1)", "root_of(x, 0, x)"]
)
def test_a_root_is_of_its_own_name_between_numbers(text):
    with pytest.raises(Rejected):
        root_in("x", text)


@pytest.mark.parametrize(
    "value", ["root_of(x**5 - x - 1, 2, 3)", "root_of(x**5 - x - 2, 1, 2)", "root_of(x, -1, 1)"]
)
def test_another_root_is_no_counterexample(value):
    certificate = symloss.prove("x**5 != x + 1").certificate
    assert symloss.verify(certificate)
    with pytest.raises(Rejected):
        symloss.verify(altered(certificate, counterexample={"x": value}))


@pytest.mark.parametrize("formula", ["x - 5", "x + 5"])
def test_a_formula_of_one_sign_has_no_root(formula):
    finding = {"verdict": "refuted", "counterexample": {"x": f"root_of({formula}, 0, 1)"}}
    assert provable(goal_of(ClaimStatement({"claim": "x > 1"}), finding)) is None


def test_a_root_must_be_in_the_range():
    certificate = symloss.prove("x**5 != x + 1").certificate
    with pytest.raises(Rejected):
        symloss.verify(certificate | {"where": ["x < 0"]})


def test_an_example_may_be_a_root():
    certificate = symloss.prove("x > 1", "x**5 == x + 1").certificate
    assert symloss.verify(certificate)[0].example == {"x": "root_of(x**5 - x - 1, 1, 2)"}
    certificate["example"]["values"]["x"] = "root_of(x**5 - x - 1, 2, 3)"
    with pytest.raises(Rejected, match="the example does not check"):
        symloss.verify(certificate)


@pytest.mark.parametrize("region", ["c > 1", "c >= 2", "c >= 0", "c >= x", "True", "False"])
def test_only_the_exact_condition_checks(region):
    certificate = symloss.prove("x + c/x >= 2", "x > 0", find="c").certificate
    assert symloss.verify(certificate)[1].finding == {"parameter": "c", "holds_iff": "c >= 1"}
    with pytest.raises(Rejected):
        symloss.verify(altered(certificate, 1, holds_iff=region))


def test_the_parameter_is_a_name_of_the_claim():
    with pytest.raises(Rejected, match="not in the claim"):
        ClaimStatement({"claim": "x > 0"}).claim(HoldsFor("c", Written("False")))


def test_the_range_of_a_parameter_has_the_conditions_on_it_alone():
    statement = ClaimStatement({"claim": "x > c", "where": ["c > 0", "x > c/2", "x < 1"]})
    assert statement.range_of("c") is Written("c > 0").condition
