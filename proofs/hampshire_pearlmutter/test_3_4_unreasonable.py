"""Section 3.4 and Figure 2: Minkowski's losses, and targets other than 1 and 0."""

import pytest

from symloss import Loss, Theory
from symloss.testing import (
    assert_lacks,
    assert_optimum,
    assert_property,
    assert_proved,
    assert_refuted,
    assert_unproved,
)

from ..setting import CROSS_ENTROPY, MIX, RISK

MINKOWSKI = "abs(q - y)**R"
ROOT = "p**(1/(R - 1))/(p**(1/(R - 1)) + (1 - p)**(1/(R - 1)))"
POWER = Theory("f(u) = u**R", RISK, f"root(p, R) = {ROOT}")


@pytest.mark.claim("HP-3.4.1-R2")
def test_only_the_square_obeys_13():
    thirteen = "f'(q) == q/(1 - q)*f'(1 - q)"
    assert_proved(POWER.prove(thirteen, ["R == 2", "0 < q < 1"]))
    assert_proved(POWER.prove(thirteen.replace("==", ">"), ["R > 2", "q = 2/3"]))
    assert_proved(POWER.prove(thirteen.replace("==", "<"), ["0 < R < 2", "q = 2/3"]))
    assert_unproved(POWER.prove(thirteen.replace("==", ">"), ["R > 2", "q = 1/2"]))


@pytest.mark.claim("HP-3.4.1-root", corrected=True)
def test_the_minimiser_needs_an_exponent_above_one():
    at = {"R": "1/2", "p": "3/4", "q": "99/100"}
    assert_refuted(POWER.refute("risk(root(p, R), p) <= risk(q, p)", "R > 0", at=at))
    assert_optimum(MINKOWSKI, ROOT, "R > 1")
    at_the_end = ["0 < R <= 1", "1/2 < p < 1", "0 < q < 1"]
    steps = [
        "f(q) >= q",
        "f(1 - q) >= 1 - q",
        "p*f(1 - q) >= p*(1 - q)",
        "(1 - p)*f(q) >= (1 - p)*q",
        "p*(1 - q) + (1 - p)*q > 1 - p",
    ]
    assert_proved(POWER.prove("risk(q, p) > 1 - p", at_the_end, steps=steps))
    assert_unproved(POWER.prove("risk'(root(p, R), p) > 0", ["R > 1", "0 < p < 1"]))


@pytest.mark.claim("HP-3.4.1-id")
def test_it_is_the_posterior_only_for_the_square():
    assert_proved(POWER.prove("root(p, 2) == p", "0 <= p <= 1"))
    assert_proved(POWER.prove("root(2/3, R) > 2/3", "1 < R < 2"))
    assert_proved(POWER.prove("root(2/3, R) < 2/3", "R > 2"))
    assert_proved(
        POWER.prove("root(0, R) == 0 and root(1/2, R) == 1/2 and root(1, R) == 1", "R > 1")
    )
    assert_unproved(POWER.prove("root(2/3, R) < 2/3", "R >= 2"))


@pytest.mark.claim("HP-3.4.1-R1")
def test_it_tends_to_certainty_as_the_exponent_falls_to_one():
    limit = "limit(R, 1, root(p, R))"
    assert_proved(POWER.prove(f"{limit} == 1", "1/2 < p < 1"))
    assert_proved(POWER.prove(f"{limit} == 0", "0 < p < 1/2"))
    assert_proved(POWER.prove(f"{limit} == 1/2", "p = 1/2"))
    assert_unproved(POWER.prove(f"{limit} == 1", "1/2 <= p < 1"))


@pytest.mark.claim("HP-3.4.1-Rinf")
def test_it_tends_to_a_half_as_the_exponent_grows():
    assert_proved(f"{ROOT} == 0", ["R > 1", "p == 0"])
    assert_proved(POWER.prove("limit(R, oo, root(p, R)) == 1/2", "0 < p < 1"))
    assert_unproved(POWER.prove("limit(R, oo, root(p, R)) == 1/2", "0 <= p < 1"))


@pytest.mark.claim("HP-3.4.1-rank", corrected=True)
def test_it_keeps_the_ranking_above_one():
    assert_lacks(MINKOWSKI, "rank_preserving", where="R = 1")
    assert_property(MINKOWSKI, "rank_preserving", "calibrated", where="R > 1")
    assert_unproved(POWER.prove("root'(p, R) > 0", ["R > 0", "R != 1", "0 < p < 1"]))


@pytest.mark.claim("HP-fig2")
@pytest.mark.parametrize(
    ("R", "k", "side"), [("9/8", "8", ">"), ("2", "1", "=="), ("9", "1/8", "<")]
)
def test_the_three_curves(R, k, side):
    curve = f"p**({k})/(p**({k}) + (1 - p)**({k}))"
    assert_optimum(MINKOWSKI, curve, f"R = {R}")
    assert_proved(f"{curve} {side} p", "1/2 < p < 1")
    assert_unproved(f"{curve} > p", "0 < p < 1")


@pytest.mark.claim("HP-3.4.2")
def test_other_targets_spoil_every_reasonable_loss():
    theory = Theory(
        "f(u)",
        "risk(q, p) = p*f(abs(q - D)) + (1 - p)*f(abs(q - D0))",
        given=["forall(u, u > 0, f(u) > f(0))", "0 <= D <= 1", "0 <= D0 <= 1"],
    )
    zero = "f(abs(D - D)) == f(0) and f(abs(D0 - D0)) == f(0)"
    assert_proved(theory.prove("risk(D, 1) < risk(1, 1)", "D != 1", steps=zero))
    assert_proved(theory.prove("risk(D0, 0) < risk(0, 0)", "D0 != 0", steps=zero))
    assert_unproved(theory.prove("risk(D, 1) < risk(1, 1)", steps=zero))


@pytest.mark.claim("HP-3.4.2-rank")
@pytest.mark.parametrize("formula", ["(q - y)**2", CROSS_ENTROPY], ids=["squared", "log"])
def test_the_ranking_survives_if_the_targets_are_in_order(formula):
    loss = Loss(formula, targets=("D", "D0"))
    assert_property(loss, "rank_preserving", where="0 <= D0 < D <= 1")
    assert_lacks(loss, "rank_preserving", where="0 <= D < D0 <= 1")
    assert_unproved("D*p + D0*(1 - p) < D*r + D0*(1 - r)", ["p < r", "D0 <= D"])


@pytest.mark.claim("HP-fn1")
def test_cross_entropy_is_reasonable_only_with_binary_targets():
    assert_optimum(Loss(CROSS_ENTROPY, ["0 <= D <= 1", "0 <= D0 <= 1"], targets=("D", "D0")), MIX)
    theory = Theory(f"mix(p) = {MIX}")
    posterior = ["mix(1/4) == 1/4", "mix(3/4) == 3/4"]
    assert_proved(theory.prove("D == 1 and D0 == 0", posterior))
    assert_property(CROSS_ENTROPY, "strictly_proper")
    assert_unproved(theory.prove("D == 1", posterior[0]))
