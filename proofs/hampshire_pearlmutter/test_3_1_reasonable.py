"""Section 3.1.2: the symmetry (3) and (4), the minimum (10) to (12), and the condition (13)."""

import pytest

from symloss import Loss, Theory
from symloss.testing import (
    assert_lacks,
    assert_property,
    assert_proved,
    assert_refuted,
    assert_unproved,
    assume,
)

from ..setting import (
    ANY_F,
    CONDITION_13,
    DIFFERENTIABLE,
    INCREASING,
    INSIDE,
    PROPER,
    REASONABLE,
    RISING,
    STRICTLY_PROPER,
)

SMOOTH = ANY_F.extend(given=DIFFERENTIABLE)
TWICE = "forall(u, 0 < u < 1, defined(f''(u)))"
THIRTEEN = "f'(q) == q/(1 - q)*f'(1 - q)"
CONCAVE = {"f(u)": "2*u - u**2"}


@pytest.mark.claim("HP-3", corrected=True)
def test_the_symmetry_reflects_about_the_middle_of_the_targets():
    theory = Theory("f(u)", "loss(q, d) = f(abs(q - d))")
    printed = "loss(q, D) == loss(D - q, D0)"
    at = {"f(u)": "u**2/2", "D": "9/10", "D0": "1/10", "q": "9/10"}
    assert_refuted(theory.refute(printed, at=at))
    assert_proved(theory.prove("loss(q, D) == loss(D + D0 - q, D0)"))
    assert_proved(theory.prove(printed, "D0 == 0"))
    assert_unproved(theory.prove("loss(q, D) == loss(D - D0 - q, D0)"))


@pytest.mark.claim("HP-4")
def test_symmetry_gives_a_function_of_the_distance_for_the_papers_targets():
    theory = Theory("L(q, d)", "f(u) = L(u, 0)")
    symmetric = "forall(q, 0 <= q <= 1, L(q, 1) == L(1 - q, 0))"
    four = "L(q, 0) == f(abs(q - 0)) and L(q, 1) == f(abs(q - 1))"
    step = "f(abs(q - 1)) == f(1 - q)"
    assert_proved(theory.prove(four, [symmetric, "0 <= q <= 1"], steps=step))

    # Twin: the same for a reflection between other targets.
    reflected = "forall(q, 0 < q < 1, L(q, 3/4) == L(1 - q, 1/4))"
    divergence = {"L(q, d)": "d*log(d/q) + (1 - d)*log((1 - d)/(1 - q))"}
    assert_refuted(theory.refute("L(5/8, 3/4) == L(7/8, 3/4)", reflected, at=divergence))


@pytest.mark.claim("HP-grad", corrected=True)
def test_when_a_zero_gradient_is_a_minimum():
    lowest, stationary = "risk(r, p) >= risk(q, p)", "risk'(q, p) == 0"
    at = {**CONCAVE, "p": "1/2", "q": "1/2", "r": 0}
    assert_refuted(SMOOTH.refute(lowest, [INCREASING, stationary], at=at))
    minimal = f"forall(r, 0 <= r <= 1, {lowest})"
    assert_refuted(SMOOTH.refute(stationary, minimal, at={"f(u)": "u + u**2", "p": 0, "q": 0}))

    assert_proved(SMOOTH.prove(stationary, [minimal, "0 < q < 1"]))
    convex = "forall(u, v, 0 < u <= v < 1, f'(u) <= f'(v))"
    ranges = ["0 <= p <= 1", "0 < q < 1", "0 < r < 1"]
    tangent = "forall(u, v, 0 < u < 1 and 0 < v < 1, f(u) - f(v) >= f'(v)*(u - v))"
    above = [
        "p*(f(1 - r) - f(1 - q)) >= p*f'(1 - q)*(q - r)",
        "(1 - p)*(f(r) - f(q)) >= (1 - p)*f'(q)*(r - q)",
        "risk'(q, p)*(r - q) == 0",
    ]
    assert_proved(SMOOTH.prove(lowest, [convex, stationary, *ranges], steps=[tangent, *above]))
    assert_proved(REASONABLE.prove(lowest, [stationary, *ranges], steps="q == p"))
    assert_unproved(SMOOTH.prove(stationary, [minimal, "0 <= q < 1"]))


PROTOTYPES = SMOOTH.extend(
    "P(x)",
    "p(x)",
    "q(x)",
    "slope(x) = risk'(q(x), p(x))",
    given="forall(x, index(x, M), 0 < q(x) < 1)",
)
TEN = "sum(x, M, P(x)*slope(x))"


@pytest.mark.claim("HP-10")
def test_a_zero_gradient_requires_10():
    """(10) is the slope for one shift at every prototype, and the sum of the gradient's entries."""
    theory = PROTOTYPES.extend(
        "shifted(s) = sum(x, M, P(x)*risk(q(x) + s, p(x)))",
        "nudged(s) = sum(x, M, P(x)*risk(q(x) + s*where(x == a, 1, 0), p(x)))",
        given="index(a, M)",
    )
    assert_proved(theory.prove(f"shifted'(0) == {TEN}"))
    assert_proved(theory.prove("nudged'(0) == P(a)*slope(a)"))
    assert_proved(theory.prove(f"{TEN} == 0", "forall(x, index(x, M), P(x)*slope(x) == 0)"))
    # Twin: the converse.
    at = {"f(u)": "u**2/2", "M": 2, "a": 1, "P(x)": "1/2", "q(x)": "1/2", "p(x)": ["1/4", "3/4"]}
    assert_refuted(theory.refute("nudged'(0) == 0", f"{TEN} == 0", at=at))


@pytest.mark.claim("HP-11", corrected=True)
def test_equation_10_vanishes_for_every_distribution_when_each_term_does():
    # For the squared error f'(u) = u, and q = p is stationary.
    assert_refuted("q/(1 - q) == p/(1 - p)", "0 <= q <= p <= 1", at={"q": 1, "p": 1})

    balanced = "forall(x, index(x, M), (1 - p(x))*f'(q(x)) == p(x)*f'(1 - q(x)))"
    point_masses = "forall(a, index(a, M), sum(x, M, where(x == a, 1, 0)*slope(x)) == 0)"
    step = "forall(a, index(a, M), sum(x, M, where(x == a, 1, 0)*slope(x)) == slope(a))"
    assert_proved(PROTOTYPES.prove(f"{TEN} == 0", balanced))
    assert_proved(PROTOTYPES.prove(balanced, point_masses, steps=step))

    eleven, ranges = "f'(q)/f'(1 - q) == p/(1 - p)", ["p < 1", "0 < q < 1", "f'(1 - q) != 0"]
    assert_proved(SMOOTH.prove(eleven, [*ranges, "risk'(q, p) == 0"]))
    assert_proved(SMOOTH.prove("risk'(q, p) == 0", [*ranges, eleven]))
    assert_unproved(SMOOTH.prove(eleven, [*ranges[:2], "risk'(q, p) == 0"]))


@pytest.mark.claim("HP-12", corrected=True)
def test_the_diagonal_of_the_hessian_decides_and_its_determinant_does_not():
    theory = ANY_F.extend(given=[DIFFERENTIABLE, TWICE, "risk'(q, p) == 0"])
    middle = {"p": "1/2", "q": "1/2"}
    two_outputs = "2*risk(r, p) >= 2*risk(q, p)"
    at = {**CONCAVE, **middle, "r": "1/4"}
    assert_refuted(theory.refute(two_outputs, "risk''(q, p)**2 > 0", at=at))
    strict = "forall(r, r != q, risk(r, p) > risk(q, p))"
    at = {"f(u)": "u + (u - 1/2)**4", **middle}
    assert_refuted(theory.refute("risk''(q, p) > 0", strict, at=at))

    pair = ANY_F.extend("both(a, b) = risk(a, p) + risk(b, r)", "mixed(b, a) = both'(a, b)")
    diagonal = "mixed'(b, a) == 0 and both''(a, b) == risk''(a, p)"
    assert_proved(pair.prove(diagonal, [TWICE, "0 < a < 1", "0 < b < 1"]))

    def curved(second, conclusion):
        around = ["0 < a < q < b < 1", "a < r < b", "r != q"]
        where = [*around, f"forall(u, a < u < b, risk''(u, p) {second} 0)"]
        steps = [
            f"forall(u, q < u < b, risk'(u, p) {second} risk'(q, p))",
            f"forall(u, a < u < q, risk'(q, p) {second} risk'(u, p))",
        ]
        f = "u**2" if second == ">" else "2*u - u**2"
        example = {"f(u)": f, **middle, "a": "1/4", "b": "3/4", "r": "1/3"}
        return theory.prove(
            f"risk(r, p) {conclusion} risk(q, p)", where, steps=steps, example=example
        )

    assert_proved(curved(">", ">"))
    assert_proved(curved("<", "<"))
    assert_unproved(curved("<", ">"))


@pytest.mark.claim("HP-12-incr", corrected=True)
def test_the_hessian_is_positive_under_13_where_f_rises():
    positive = "risk''(p, p) > 0"
    theory = ANY_F.extend("gap(u) = (1 - u)*f'(u) - u*f'(1 - u)", given=[TWICE, "0 < p < 1"])
    assert_refuted(theory.refute(positive, INCREASING, at={"f(u)": "u", "p": "1/2"}))
    flat = {"f(u)": "u**4 - 4*u**3/3 + u**2/2", "p": "1/2"}
    weakly = "forall(u, 0 < u < 1 and u != 1/2, f'(u) > 0)"
    assert_refuted(theory.refute(positive, [CONDITION_13, weakly], at=flat))

    hessian = "risk''(p, p) == f'(p)/p"
    steps = ["gap'(p) == 0", hessian]
    assert_proved(theory.prove(f"{hessian} and {positive}", [CONDITION_13, RISING], steps=steps))
    assert_unproved(theory.prove(positive, CONDITION_13, steps=steps))


@pytest.mark.claim("HP-13", corrected=True)
def test_13_says_that_the_posterior_is_stationary():
    # The log loss has f'(u) = 1/(1 - u).
    assert_refuted("1/(1 - q) == q/(1 - q)*(1/q)", "0 <= q < 1", at={"q": 0})
    stationary = "forall(p, 0 < p < 1, risk'(p, p) == 0)"
    assert_proved(ANY_F.prove(f"forall(q, 0 < q < 1, {THIRTEEN})", [DIFFERENTIABLE, stationary]))
    assert_proved(ANY_F.prove(stationary, f"forall(q, 0 < q < 1, {THIRTEEN})"))
    assert_unproved(ANY_F.prove(stationary, "forall(q, 0 < q < 1, f'(q) == (1 - q)/q*f'(1 - q))"))


@pytest.mark.claim("HP-3.1-iff", "HP-3.4-nec", corrected=True)
def test_13_characterises_only_the_symmetric_proper_losses():
    skewed = Loss.from_partials("q**3/3 - q**2/2 + 1/6", "q**3/3")
    assert_property(skewed, "strictly_proper")
    assert_lacks(skewed, "symmetric")

    assert_proved(REASONABLE.prove(STRICTLY_PROPER))
    assert_proved(SMOOTH.prove(THIRTEEN, [PROPER, "0 < q < 1"], steps="risk'(q, q) == 0"))
    general = Theory(
        "L(q, y)",
        "risk(q, p) = p*L(q, 1) + (1 - p)*L(q, 0)",
        given=["forall(q, y, 0 < q < 1, defined(L'(q, y)))", PROPER, "0 < q < 1"],
    )
    form = "L'(q, 1) == L'(q, 0)*(q - 1)/q"
    assert_proved(general.prove(form, steps="risk'(q, q) == 0"))
    assert_unproved(general.prove("L'(q, 1) == -L'(1 - q, 0)", steps="risk'(q, q) == 0"))


@pytest.mark.claim("HP-mlp")
def test_a_network_reaches_the_posteriors_to_any_tolerance():
    assume(
        "a hidden layer of sigmoid units approximates any continuous function on a compact set",
        citing="Cybenko 1989, Theorem 2",
    )
    # So draw the posterior in from the ends, to r, and approximate logit(r) with an error d.
    r, ranges = "e + (1 - 2*e)*p", ["0 <= p <= 1", "0 < e < 1/2"]
    assert_proved(f"0 < {r} < 1 and abs({r} - p) <= e", ranges)
    assert_proved("abs(sigmoid(logit(r) + d) - r) <= abs(d)", "0 < r < 1")
    # Twin: an exact fit, which the paper does not claim.
    assert_refuted(f"sigmoid(logit({r})) == p", ranges, at={"p": 1, "e": "1/4"})


@pytest.mark.claim("HP-scale")
def test_a_positive_multiple_is_reasonable_too():
    theory = REASONABLE.extend("g(u) = a*f(u)", given=INSIDE[1])
    reasonable = "g'(q) > 0 and g'(q) == q/(1 - q)*g'(1 - q)"
    assert_proved(theory.prove(reasonable, "a > 0"))
    assert_unproved(theory.prove(reasonable, "a >= 0"))
