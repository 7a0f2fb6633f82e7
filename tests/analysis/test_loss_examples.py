"""Nothing is proved of a loss until a point of its parameters' range has been checked."""

import pytest

import symloss
from symloss import InputError, Loss
from symloss.analysis.domains import study_of
from symloss.search.budget import Budget
from symloss.testing import assert_optimum, assert_property

# No number meets these, and the search cannot prove that.
EMPTY = ["w > 0", "w**2 == 2", "w**3 == 3"]
# The search does not find the solution, 1/3 + pi.
HIDDEN = ["w > 0", "w + exp(w) == 1/3 + pi + exp(1/3 + pi)"]
BINARY, CLASSES = "w*(q - y)**2", "-w*sum(y*log(q))"


@pytest.mark.parametrize(("formula", "classes"), [(BINARY, None), (CLASSES, 3), (CLASSES, "any")])
def test_an_analysis_without_an_example_has_no_theorem(formula, classes):
    result = symloss.analyze(Loss(formula, EMPTY, classes=classes))
    assert result.theorems == []
    assert result.to_dict()["example"] is None
    assert "--example" in result.proper.reason


def test_nor_has_anything_else():
    assert "--example" in symloss.compare(BINARY, "w*(y - q)**2", EMPTY).reason
    assert "--example" in symloss.decompose(BINARY, EMPTY).proper.reason
    with pytest.raises(AssertionError, match="--example"):
        assert_property(BINARY, "proper", where=EMPTY)
    with pytest.raises(AssertionError, match="--example"):
        assert_optimum(BINARY, "p", EMPTY)


@pytest.mark.parametrize(("formula", "classes"), [(BINARY, None), (CLASSES, 3)])
def test_a_given_example_is_checked_and_stored(formula, classes):
    result = symloss.analyze(Loss(formula, HIDDEN, classes=classes, example={"w": "1/3 + pi"}))
    assert result.proper.verdict == "proved"
    assert result.to_dict()["example"] == {"w": "1/3 + pi"}
    assert symloss.verify(result.certificate)[0].example == {"w": "1/3 + pi"}
    with pytest.raises(InputError, match="does not satisfy w > 0"):
        symloss.analyze(Loss(formula, HIDDEN, classes=classes, example={"w": -1}))


def test_an_example_has_a_whole_number_of_classes_and_an_entry_for_each_vector():
    loss = Loss("-w[y]*log(q[y])", ["N > 6.5", "w > N"], classes="any")
    assert study_of(loss, Budget()).statement.example_values == {"N": "10", "w": "11"}
    with pytest.raises(InputError, match="counts the classes"):
        symloss.analyze(loss.given(example={"N": 7.5}))
    between = symloss.analyze(Loss("-sum(y*log(q))", "N**2 == 50", classes="any"))
    assert between.theorems == []


def test_a_comparison_has_one_example_for_both_ranges():
    result = symloss.compare(Loss(BINARY, "w > 1"), Loss("w*(y - q)**2", "w < 2"))
    assert result.relation == "identical"
    assert symloss.verify(result.certificate)[0].example == {"w": "3/2"}
