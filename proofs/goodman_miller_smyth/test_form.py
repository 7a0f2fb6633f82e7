"""Equations (3) to (5): the losses that minimise to a probability.

The paper's output y and target t are q and y here.
"""

import pytest

from symloss import Loss, Theory
from symloss.testing import assert_property, assert_proved, assert_refuted, assert_unproved

from ..setting import CONDITION_13, STRICTLY_PROPER, from_strict_increase

THREE = "forall(q, y, 0 < q < 1, L'(q, y) == h'(q)*(q - y)/q)"
FOUR = "forall(u, 0 < u < 1, h'(u) > 0)"
FIVE = "forall(u, 0 < u < 1, (1 - u)*h'(u) == u*h'(1 - u))"
FORM = Theory("L(q, y)", "h(u)", given=THREE)

# The loss of one constant output over n samples, whose mean label is m.
MEAN = FORM.extend(
    "y(t)",
    "mean(q) = sum(t, n, L(q, y(t)))/n",
    given=["index(n, n)", "sum(t, n, y(t)) == n*m", "0 < m < 1"],
)
SLOPE = [
    "forall(q, 0 < q < 1, sum(t, n, L'(q, y(t))) == h'(q)*n - h'(q)/q*sum(t, n, y(t)))",
    "forall(q, 0 < q < 1, mean'(q) == h'(q)*(q - m)/q)",
]


def one_label(sign):
    """The squared error, or minus it, for the single label 1/4."""
    losses = {"L(q, y)": f"{sign}(q - y)**2/2", "h(u)": f"{sign}u**2/2"}
    return {**losses, "n": 1, "y(t)": "1/4", "m": "1/4"}


@pytest.mark.claim("GMS-3-suff")
def test_the_form_makes_the_mean_label_stationary():
    assert_proved(MEAN.prove("mean'(m) == 0", steps=SLOPE))
    assert_refuted(MEAN.refute("mean'(1/2) == 0", at=one_label("")))


@pytest.mark.claim("GMS-4-suff")
def test_with_4_it_is_the_only_minimiser():
    only = "mean(q) > mean(m)"
    assert_proved(MEAN.prove(only, [FOUR, "0 < q < 1", "q != m"], steps=SLOPE))
    assert_refuted(MEAN.refute(only, "0 < m < q < 1", at={**one_label("-"), "q": "1/2"}))


@pytest.mark.claim("GMS-3-nec", corrected=True)
def test_the_form_is_needed_at_the_labels_that_occur():
    # The loss for the labels a and b, in the proportions that have the mean m.
    theory = Theory(
        "L(q, y)",
        "pair(q, a, b, m) = (b - m)*L(q, a) + (m - a)*L(q, b)",
        given=["forall(q, y, 0 < q < 1, defined(L'(q, y)))", "0 < q < 1"],
    )
    form = "L'(q, y) == L'(q, 0)*(q - y)/q"
    binary = "forall(r, m, 0 < r < 1 and 0 < m < 1, pair(r, 0, 1, m) >= pair(m, 0, 1, m))"
    at = {"L(q, y)": "(q - y)**2/2 + y*(1 - y)*q", "q": "1/4", "y": "1/2"}
    assert_refuted(theory.refute(form, [binary, "0 <= y <= 1"], at=at))
    ends = "pair'(q, 0, 1, q) == 0"
    assert_proved(theory.prove(form, [binary, "y == 1"], steps=ends))

    every = (
        "forall(r, a, b, 0 < r < 1 and 0 <= a <= q <= b <= 1, pair(r, a, b, q) >= pair(q, a, b, q))"
    )
    assert_proved(theory.prove(form, [every, "q <= y <= 1"], steps="pair'(q, 0, y, q) == 0"))
    assert_proved(
        theory.prove(form, [every, "0 <= y <= q"], steps=[ends, "pair'(q, y, 1, q) == 0"])
    )
    assert_unproved(theory.prove(form, ["0 <= y <= 1", ends]))


@pytest.mark.claim("GMS-3-extremum")
def test_the_form_gives_an_extremum_for_the_h_that_the_paper_allows():
    """The h of (3) is one that satisfies (4). Any other h gives only a stationary point."""
    assert_proved(MEAN.prove("mean(q) >= mean(m)", [FOUR, "0 < q < 1"], steps=SLOPE))
    # Twin: without (4), the point may be an inflection.
    h, loss = "2*u**3/3 - u**2/2", "2*q**3/3 - (2*y + 1)*q**2/2 + y*q"
    extremum = "(L(m + e, m) - L(m, m))*(L(m - e, m) - L(m, m)) >= 0"
    at = {"h(u)": h, "L(q, y)": loss, "m": "1/2", "e": "1/1000"}
    assert_refuted(FORM.refute(extremum, at=at))
    witness = Theory(f"L(q, y) = {loss}", given=["m = 1/2", "e > 0"])
    assert_proved(witness.prove("L(m - e, m) < L(m, m) < L(m + e, m)"))


@pytest.mark.claim("GMS-4-nec", corrected=True)
def test_h_has_to_increase_strictly_and_its_slope_may_vanish():
    assert_property(Loss("u*(2*u - 1)**2", form="h-prime"), "strictly_proper", "symmetric")
    assert_refuted("u*(2*u - 1)**2 > 0", "0 < u < 1", at={"u": "1/2"})

    # The mean loss has the slope of L at the mean label, so risk stands for either.
    theory = Theory("risk(q, p)", "h(u)", given=THREE.replace("L'", "risk'"))
    increasing = "forall(u, v, 0 < u < v < 1, h(u) < h(v))"
    steps = ["forall(u, 0 < u < 1, risk'(u, 0) == h'(u))", *from_strict_increase("h")]
    assert_proved(theory.prove(STRICTLY_PROPER, increasing, steps=steps))

    theory = FORM.extend("risk(q, p) = p*L(q, 1) + (1 - p)*L(q, 0)", given="0 < a < b < 1")
    steps = [
        "h(b) - h(a) == L(b, 0) - L(a, 0)",
        "b*(risk(b, a) - risk(a, a)) > 0",
        "a*(risk(a, b) - risk(b, b)) > 0",
        "(b - a)*(L(b, 0) - L(a, 0)) > 0",
        "L(b, 0) > L(a, 0)",
    ]
    assert_proved(theory.prove("h(a) < h(b)", STRICTLY_PROPER, steps=steps))
    assert_unproved(theory.prove("h(a) < h(b)", steps=steps[0]))


@pytest.mark.claim("GMS-5", "D-relation")
def test_symmetry_is_5_which_is_13():
    theory = FORM.extend(
        "gap(q, y) = L(q, y) - L(1 - q, 1 - y)",
        "adjusted(q, y) = L(q, y) - L(1/2, y)",
        "f(u) = L(u, 0)",
    )
    symmetric = "forall(q, 0 < q < 1, gap(q, 0) == 0)"
    step = "forall(u, 0 < u < 1, gap'(u, 0) == 0)"
    assert_proved(theory.prove(FIVE, symmetric, steps=step))
    converse = "adjusted(q, y) == adjusted(1 - q, 1 - y)"
    assert_proved(theory.prove(converse, [FIVE, "0 < q < 1"]))
    assert_proved(theory.prove(CONDITION_13, FIVE))
    assert_proved(theory.prove(FIVE, CONDITION_13))
    assert_unproved(theory.prove(FIVE))


@pytest.mark.claim("GMS-pole")
def test_the_slope_vanishes_at_zero_or_is_unbounded_at_one():
    # "Pole" means no more than that. This h' stays above 1, and grows with the order 3/2.
    root = Theory("h(u) = 2*sqrt(u/(1 - u))")
    assert_proved(root.prove(f"{FIVE} and forall(u, 0 < u < 1, h'(u) > 1)"))
    assert_proved(root.prove("limit(e, 0, e**(3/2)*h'(1 - e)) == 1"))

    theory = Theory("h(u)", given=[FOUR, "0 < q < d <= 1/2"])
    bounded = "forall(u, 1 - d < u < 1, h'(u) <= K)"
    steps = ["q*h'(1 - q) <= q*K", "h'(q) <= 2*(1 - q)*h'(q)"]
    assert_proved(theory.prove("0 < h'(q) <= 2*K*q", [FIVE, bounded], steps=steps))
    assert_unproved(theory.prove("h'(q) <= 2*K*q", bounded, steps=steps))


@pytest.mark.parametrize(
    ("slope", "h", "loss"),
    [
        pytest.param("u", "u**2/2", "(q - y)**2/2", marks=pytest.mark.claim("GMS-ex-MSE")),
        pytest.param(
            "1/(1 - u)",
            "-log(1 - u)",
            "y*log(y/q) + (1 - y)*log((1 - y)/(1 - q))",
            marks=pytest.mark.claim("GMS-ex-CE"),
        ),
    ],
    ids=["squared error", "cross entropy"],
)
def test_two_members(slope, h, loss):
    any_label = loss.replace("(y/q)", "(1/q)").replace("((1 - y)/", "(1/")
    example = {"h(u)": h, "L(q, y)": f"where(0 < y < 1, {loss}, {any_label})"}
    # C(y) is chosen so that the loss is zero at the label.
    theory = FORM.extend(f"known(q, y) = {loss}", given=["0 < q < 1", "0 < y < 1", "L(y, y) == 0"])
    member = f"forall(u, 0 < u < 1, h'(u) == {slope})"
    step = "L(q, y) - L(y, y) == known(q, y) - known(y, y)"
    assert_proved(theory.prove("L(q, y) == known(q, y)", member, steps=step, example=example))
    binary = FORM.extend(f"known(q, y) = {any_label}", example=example)
    assert_proved(binary.prove("L'(q, y) == known'(q, y)", [member, "0 < q < 1"]))
    assert_unproved(binary.prove("L'(q, y) == 2*known'(q, y)", [member, "0 < q < 1"]))
