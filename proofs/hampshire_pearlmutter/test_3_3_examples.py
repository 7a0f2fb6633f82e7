"""Section 3.3: the family (22), with the log loss (23) and the squared error (24)."""

import pytest

from symloss import Loss, Theory
from symloss.testing import assert_property, assert_proved, assert_unproved

from ..setting import ANY_F, CONDITION_13

FAMILY = ANY_F.extend(given="forall(u, 0 < u < 1, f'(u) == u**r*(1 - u)**(r - 1))")
FROM_ZERO = ["f(0) == 0", "continuous(f(0))", "0 < q < 1"]


@pytest.mark.claim("HP-22")
def test_the_family_is_reasonable_for_every_exponent():
    assert_proved(FAMILY.prove(CONDITION_13))
    assert_property(Loss("u**r*(1 - u)**(r - 1)", form="f-prime"), "strictly_proper")

    # f has a finite limit at 0 for r > -1. At r = -1 it lies below log(q) + 3, and has none.
    bounded = "0 <= f(1/2) - f(q) <= 4*((1/2)**(r + 1) - q**(r + 1))/(r + 1)"
    steps = ["forall(u, 0 < u < 1/2, 0 < f'(u) <= 4*u**r)"]
    assert_proved(FAMILY.prove(bounded, ["r > -1", "0 < q < 1/2"], steps=steps))
    assert_proved("logit(q) + 1/(1 - q) < log(q) + 3", "0 < q < 1/2")
    assert_unproved(FAMILY.prove("f'(q) == f'(1 - q)", "0 < q < 1"))


@pytest.mark.parametrize(
    ("r", "f"),
    [
        pytest.param(0, "-log(1 - q)", marks=pytest.mark.claim("HP-23")),
        pytest.param(1, "q**2/2", marks=pytest.mark.claim("HP-24")),
    ],
)
def test_two_members(r, f):
    assert_proved(FAMILY.prove(f"f(q) == {f}", [f"r = {r}", *FROM_ZERO]))
    assert_unproved(FAMILY.prove(f"f(q) == {f}", [f"r = {1 - r}", *FROM_ZERO]))


@pytest.mark.claim("D-family")
def test_the_members_in_closed_form_and_the_convex_ones():
    members = {"-1/2": "2*sqrt(u/(1 - u))", "1/2": "asin(sqrt(u)) - sqrt(u*(1 - u))"}
    for r, f in members.items():
        slope = Theory(f"f(u) = {f}").prove(
            "f'(u) == u**r*(1 - u)**(r - 1)", [f"r = {r}", "0 < u < 1"]
        )
        assert_proved(slope)
    family = Theory("slope(u) = u**r*(1 - u)**(r - 1)", given="0 < u < 1")
    assert_proved(family.prove("slope'(u) > 0", "0 <= r <= 1"))
    assert_proved(family.prove("slope'(u) < 0", ["r < 0", "u*(1 - 2*r) < -r"]))
    assert_proved(family.prove("slope'(u) < 0", ["r > 1", "u*(2*r - 1) > r"]))
    assert_unproved(family.prove("slope'(u) > 0", "r >= 0"))
