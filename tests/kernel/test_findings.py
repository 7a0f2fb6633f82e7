"""A finding is used only as what it is."""

import pytest

import symloss
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Fails, Holds, Written
from symloss.kernel.terms import INFINITY, MINUS_INFINITY
from tests.kernel.stored import described


def test_a_vector_is_written_in_square_brackets():
    assert [entry.text for entry in Written("[1/2, 1/4]").entries] == ["1/2", "1/4"]
    with pytest.raises(Rejected, match="malformed"):
        _ = Written("(1/2, 1/4)").entries


def test_a_branch_may_be_infinite():
    assert Written("where(x > 0, oo, -oo)").term.args[1:] == (INFINITY, MINUS_INFINITY)


@pytest.mark.parametrize("text", ["oo - oo", "where(x > 0, 0*oo, 1)", "where(x < oo, 0, 1)"])
def test_no_arithmetic_is_done_on_an_infinity(text):
    with pytest.raises(Rejected, match="whole branch"):
        _ = Written(text).term


def test_a_theorem_gives_its_finding_only_as_its_own_kind():
    theorem = symloss.prove("x**2 >= 0").theorem
    assert isinstance(theorem.found_as(Holds), Holds)
    with pytest.raises(TypeError, match="no Fails"):
        theorem.found_as(Fails)


@pytest.mark.parametrize(("name", "variable"), [("convex", "q"), ("proper", "p")])
def test_a_property_holds_on_outputs_or_on_posteriors(name, variable):
    finding = {"property": name, "holds_on": ["1/4", "1"]}
    assert f"1/4 < {variable} < 1" in described(LossStatement({"loss": "(q - y)**2"}), finding)
