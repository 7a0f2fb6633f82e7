"""Section 2, and the remark of 3.4: the Bayes decision needs only the largest posterior."""

import pytest

from symloss import Theory
from symloss.testing import assert_proved, assert_unproved

from ..setting import by_class

# A rule picks class i with probability e(i), and so is right with probability sum(e*p).
RULE = Theory(
    "p(i)",
    "e(i)",
    "q(i)",
    given=["index(m, N)", by_class("e(i) >= 0"), "sum(i, N, e(i)) == 1"],
)
NO_BETTER = "1 - sum(i, N, e(i)*p(i)) >= 1 - p(m)"
AVERAGE = "sum(i, N, e(i)*p(i)) <= p(m)*sum(i, N, e(i))"
MODE = by_class("p(i) <= p(m)")
TOP_OUTPUT = by_class("q(i) <= q(m)")


@pytest.mark.claim("HP-2-bayes")
def test_no_rule_errs_less_than_a_class_of_largest_posterior():
    assert_proved(RULE.prove(NO_BETTER, MODE, steps=AVERAGE))
    assert_unproved(RULE.prove(NO_BETTER, steps=AVERAGE))


@pytest.mark.claim("HP-2-suff")
def test_posteriors_are_enough_but_not_needed():
    posterior, square = by_class("q(i) == p(i)"), by_class("p(i) >= 0 and q(i) == p(i)**2")
    for outputs in (posterior, square):
        assert_proved(RULE.prove(NO_BETTER, [outputs, TOP_OUTPUT], steps=[MODE, AVERAGE]))
    assert_proved("p**2 != p", "0 < p < 1")
    assert_unproved(RULE.prove(MODE, [by_class("q(i) == 1 - p(i)"), TOP_OUTPUT]))


@pytest.mark.claim("HP-3.4-rank")
def test_outputs_in_the_order_of_the_posteriors_are_enough():
    ordered = "forall(i, j, index(i, N) and index(j, N), p(i) <= p(j) or q(i) > q(j))"
    assert_proved(RULE.prove(NO_BETTER, [ordered, TOP_OUTPUT], steps=[MODE, AVERAGE]))
    assert_unproved(RULE.prove(MODE, [ordered.replace("> q", ">= q"), TOP_OUTPUT]))
