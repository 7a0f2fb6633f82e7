"""A point at which the chain rule fails, though there is a derivative, refutes nothing."""

import pytest

from symloss.kernel.certificate import verify
from symloss.kernel.errors import Rejected


def refutation(claim, at):
    finding = {"verdict": "refuted", "counterexample": {"x": at}, "proof": 0}
    body = {"findings": [finding], "terms": [], "steps": [["evident", [], []]]}
    return {"certificate": 1, "claim": claim, "where": [], **body}


@pytest.mark.parametrize(
    ("claim", "at"),
    [
        ("diff(x*abs(x), x) >= 0", "0"),
        ("diff(max(0, x)**2, x) >= 0", "0"),
        ("diff(where(x > 1, x, x), x) == 1", "1"),
        ("diff(sqrt(x**4), x)*x >= 0", "0"),
        ("diff((x**2)**1.5, x)*x >= 0", "0"),
        ("diff(acos(1 - x**4), x)**2 >= 0", "0"),
        ("diff(x**3*abs(x), x, 2) >= 0", "0"),
        ("diff(diff(x**3*abs(x), x), x) >= 0", "0"),
    ],
)
def test_a_kink_is_no_counterexample(claim, at):
    with pytest.raises(Rejected, match=r"step 0 \(evident\) fails"):
        verify(refutation(claim, at))


@pytest.mark.parametrize(
    ("claim", "at"),
    [
        ("diff(x*abs(x), x) <= 1", "1"),
        ("diff(log(x), x) != 0", "-1"),
        ("diff(logit(x), x) > abs(x)", "0"),
    ],
)
def test_a_false_value_or_an_undefined_smooth_formula_is_one(claim, at):
    assert verify(refutation(claim, at))
