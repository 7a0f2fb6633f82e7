"""Sections 3.5 and 3.6, and Figure 3: what the squared error and cross entropy learn."""

import pytest

from symloss import Loss, Theory
from symloss.testing import assert_optimum, assert_proved, assert_unproved

from ..setting import CROSS_ENTROPY, MIX, RISK, SQUARED

TARGETS = ["0 <= D <= 1", "0 <= D0 <= 1"]
LINE = Theory(f"mix(p) = {MIX}", given=TARGETS)


@pytest.mark.claim("HP-25")
def test_25_is_16_for_the_squared_error_of_27():
    """The f of (24) is half of that."""
    integrand, halved = "(q - p)**2 - p**2 + p", Theory("f(u) = u**2/2", RISK)
    assert_proved(SQUARED.prove(f"risk(q, p) == {integrand}"))
    assert_proved(halved.prove(f"2*risk(q, p) == {integrand}"))
    assert_unproved(SQUARED.prove("risk(q, p) == (q - p)**2"))


@pytest.mark.claim("HP-29", "HP-fig3")
def test_the_squared_error_learns_the_mix_of_the_targets():
    assert_optimum(Loss("(q - y)**2", TARGETS, targets=("D", "D0")), MIX)
    risk = "p*(q - D)**2 + (1 - p)*(q - D0)**2"
    assert_proved(f"{risk} == (q - ({MIX}))**2 + p*(1 - p)*(D - D0)**2")
    assert_unproved(f"{risk} == (q - ({MIX}))**2")


@pytest.mark.claim("HP-38", "HP-fig3")
def test_so_does_cross_entropy():
    assert_optimum(Loss(CROSS_ENTROPY, TARGETS, targets=("D", "D0")), MIX)
    theory = LINE.extend(
        f"loss(q, y) = {CROSS_ENTROPY}",
        "risk(q) = p*loss(q, D) + (1 - p)*loss(q, D0)",
        given="0 < q < 1",
    )
    assert_proved(theory.prove("risk'(q) == (q - mix(p))/(q*(1 - q))"))
    assert_unproved(theory.prove("risk'(q) == (q - p)/(q*(1 - q))"))


@pytest.mark.claim("HP-fig3")
def test_the_curves_are_straight():
    assert_proved(LINE.prove("mix(0) == D0 and mix(1) == D and mix''(p) == 0"))
    assert_unproved(LINE.prove("mix(0) == D"))


@pytest.mark.claim("HP-3.5-equal")
def test_equal_targets_teach_nothing():
    assert_optimum(Loss("(q - y)**2", "0 <= D <= 1", targets=("D", "D")), "D")
    assert_proved(LINE.prove("mix(p) == D", "D == D0"))
    assert_unproved(LINE.prove("mix(p) == 1/2", "D == D0"))


@pytest.mark.claim("HP-3.5-soft")
def test_soft_targets_keep_the_order_and_lose_the_value():
    assert_proved(LINE.prove("mix(a) < mix(b)", ["D > D0", "a < b"]))
    twice = ["mix(a) == a", "a != b"]
    assert_proved(LINE.prove("mix(b) != b", ["D - D0 < 1", *twice]))
    assert_proved(LINE.prove("D - D0 < 1", "D != 1 or D0 != 0"))
    assert_unproved(LINE.prove("mix(b) != b", twice))


@pytest.mark.claim("HP-3.5-rev")
def test_reversed_targets_reverse_the_order():
    assert_proved(LINE.prove("mix(a) < mix(b)", ["D < D0", "1 - a < 1 - b"]))
    assert_unproved(LINE.prove("mix(a) < mix(b)", ["D <= D0", "1 - a < 1 - b"]))


@pytest.mark.claim("D-relation")
def test_the_two_papers_differ_on_soft_targets():
    targets = ["D = 9/10", "D0 = 1/10", "p = 3/4", "1/10 < q < 9/10"]
    theory = Theory(
        "f(u) = -log(1 - u)",
        f"loss(q, y) = {CROSS_ENTROPY}",
        "distance(q) = p*f(D - q) + (1 - p)*f(q - D0)",
        "mixture(q) = p*loss(q, D) + (1 - p)*loss(q, D0)",
        given=targets,
    )
    assert_proved(theory.prove("distance(q) >= distance(4/5) and mixture(q) >= mixture(7/10)"))
    assert_unproved(theory.prove("distance(q) >= distance(7/10)"))
