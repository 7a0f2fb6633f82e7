"""Equations (43) to (45), (50), (51) and (54): the CFM of a large sample, and its rewritings.

x is a prototype and i a class. S(x, i) is sigma at the margin (42), for any fixed outputs.
"""

import pytest

from symloss import Theory
from symloss.testing import assert_proved, assert_refuted, assert_unproved

MODEL = Theory("S(x, i)", "p(x, i)", "rho(x)")
AT_X = "sum(i, N, p(x, i)*S(x, i))"  # the CFM at one prototype
LIMIT = f"sum(x, X, rho(x)*{AT_X})"  # (43)
PAIRS = "x, i, index(x, X) and index(i, N)"
# One prototype, two equally likely classes, equal outputs and s(d) = d.
TIE = {"X": 1, "N": 2, "rho(x)": 1, "p(x, i)": "1/2", "S(x, i)": 0}


@pytest.mark.claim("HP-43")
def test_the_limit():
    """hit(t, x, i) is 1 if sample t is the prototype x with the class i."""
    sample = MODEL.extend(
        "hit(t, x, i)",
        "term(n, x, i) = sum(t, n, hit(t, x, i))*S(x, i)/n",
        given=f"forall({PAIRS}, iid(t, hit(t, x, i), rho(x)*p(x, i)))",
        example={
            "X": 1,
            "N": 2,
            "rho(x)": 1,
            "p(x, i)": "(3 - i)/3",
            "hit(t, x, i)": "draw(2 - i, 2 - i, i - 1)",
        },
    )
    cfm = "sum(x, X, sum(i, N, term(n, x, i)))"  # (41)
    frequency = "limit(n, oo, sum(t, n, hit(t, x, i))/n)"
    each = "forall(x, index(x, X), {})".format
    steps = [
        f"forall({PAIRS}, {frequency} == rho(x)*p(x, i))",
        f"forall({PAIRS}, limit(n, oo, term(n, x, i)) == S(x, i)*{frequency})",
        each("limit(n, oo, sum(i, N, term(n, x, i))) == sum(i, N, limit(n, oo, term(n, x, i)))"),
        each(f"sum(i, N, limit(n, oo, term(n, x, i))) == rho(x)*{AT_X}"),
        f"limit(n, oo, {cfm}) == sum(x, X, limit(n, oo, sum(i, N, term(n, x, i))))",
        f"sum(x, X, limit(n, oo, sum(i, N, term(n, x, i)))) == {LIMIT}",
    ]
    assert_proved(sample.prove(f"limit(n, oo, {cfm}) == {LIMIT}", steps=steps))
    # Twin: the prototypes' probabilities are left out.
    assert_unproved(sample.prove(f"forall({PAIRS}, {frequency} == p(x, i))"))


def regrouped(weighted):
    """Steps from a sum over classes of sums over prototypes to (43)."""
    return [
        f"sum(i, N, sum(x, X, {weighted})) == sum(x, X, sum(i, N, {weighted}))",
        f"forall(x, index(x, X), sum(i, N, {weighted}) == rho(x)*{AT_X})",
        f"sum(x, X, sum(i, N, {weighted})) == {LIMIT}",
    ]


@pytest.mark.claim("HP-44")
def test_as_expectations():
    """Our copy has a plus where the product belongs."""
    expectation = "sum(i, N, sum(x, X, {}))".format
    assert_refuted(MODEL.refute(f"{expectation('rho(x)*(p(x, i) + S(x, i))')} == {LIMIT}", at=TIE))
    product = "rho(x)*p(x, i)*S(x, i)"
    assert_proved(MODEL.prove(f"{expectation(product)} == {LIMIT}", steps=regrouped(product)))
    # Twin: the classes are not weighted.
    wrong = f"{expectation('rho(x)*S(x, i)')} == {LIMIT}"
    assert_refuted(MODEL.refute(wrong, at=TIE | {"S(x, i)": 1}))


@pytest.mark.claim("HP-45")
def test_as_integrals():
    """For any measure, and so for a density as well as for prototypes."""
    integrand = "p(x, i)*S(x, i)*rho(x)"
    exists = f"forall(i, index(i, N), defined(integral(x, X, {integrand})))"
    steps = [
        f"sum(i, N, integral(x, X, {integrand})) == integral(x, X, sum(i, N, {integrand}))",
        f"forall(x, sum(i, N, {integrand}) == rho(x)*{AT_X})",
        f"integral(x, X, rho(x)*{AT_X}) == integral(x, X, sum(i, N, {integrand}))",
    ]
    claim = "sum(i, N, integral(x, X, {})) == integral(x, X, rho(x)*" + AT_X + ")"
    assert_proved(MODEL.prove(claim.format(integrand), exists, steps=steps))
    # Twin: the density is left out.
    halves = TIE | {"X": 2, "rho(x)": "1/2", "S(x, i)": 1}
    assert_refuted(MODEL.refute(claim.format("p(x, i)*S(x, i)"), at=halves))


@pytest.mark.claim("HP-54")
def test_with_estimates():
    """With relative frequencies for p and rho, (45) is exactly the training CFM (41)."""
    counts = Theory(
        "S(x, i)",
        "count(x, i)",
        "seen(x)",
        "p(x, i) = count(x, i)/seen(x)",
        "rho(x) = seen(x)/n",
        given=["n > 0", "forall(x, index(x, X), seen(x) > 0)"],
    )
    training = "sum(x, X, sum(i, N, count(x, i)*S(x, i)/n))"
    estimate = "sum(i, N, sum(x, X, {}))".format
    tie = {"X": 1, "N": 2, "n": 2, "seen(x)": 2, "count(x, i)": 1, "S(x, i)": 0}
    assert_refuted(counts.refute(f"{estimate('p(x, i) + S(x, i)*rho(x)')} == {training}", at=tie))

    product = "p(x, i)*S(x, i)*rho(x)"
    steps = [
        f"{estimate(product)} == sum(x, X, sum(i, N, {product}))",
        f"sum(x, X, sum(i, N, {product})) == {training}",
    ]
    assert_proved(counts.prove(f"{estimate(product)} == {training}", steps=steps))
    # Twin: the estimated density is left out.
    two = tie | {"X": 2, "n": 4, "S(x, i)": 1}
    assert_refuted(counts.refute(f"{estimate('p(x, i)*S(x, i)')} == {training}", at=two))


def mean(formula):
    return f"integral(x, X, rho(x)*({formula}))"


@pytest.mark.claim("HP-50")
def test_the_correlation():
    """The numerator is the covariance of one class's p and S. Our copy has a plus in it."""
    moments = Theory(
        "S(x)",
        "p(x)",
        "rho(x)",
        given=[f"{mean(1)} == 1", f"{mean('p(x)')} == a", f"{mean('S(x)')} == b"],
    )
    covariance = mean("(p(x) - a)*(S(x) - b)")
    at = {"X": 2, "rho(x)": 0.5, "p(x)": [0.25, 0.75], "S(x)": [-0.5, 0.5], "a": 0.5, "b": 0}
    assert_refuted(moments.refute(f"{covariance} == {mean('p(x) + S(x)')} - a*b", at=at))

    product = mean("p(x)*S(x)")
    expanded = f"{covariance} == {product} - b*{mean('p(x)')} - a*{mean('S(x)')} + a*b*{mean(1)}"
    claim = f"{covariance} == {product} - a*b"
    assert_proved(moments.prove(claim, f"defined({product})", steps=expanded))
    # Twin: a flipped sign.
    shifted = at | {"S(x)": [0, 1], "b": 0.5}
    assert_refuted(moments.refute(f"{covariance} == {product} + a*b", at=shifted))


@pytest.mark.claim("HP-51")
def test_the_moments():
    """(44) in terms of the correlation (50). The mean of p(x, i) is the prior of class i."""
    p, s = "p(x, i)", "S(x, i)"
    moments = MODEL.extend(
        f"prior(i) = {mean(p)}",
        f"reward(i) = {mean(s)}",
        f"var_p(i) = {mean(f'{p}**2')} - prior(i)**2",
        f"var_s(i) = {mean(f'{s}**2')} - reward(i)**2",
        f"product(i) = {mean(f'{p}*{s}')}",
        "phi(i) = (product(i) - prior(i)*reward(i))/sqrt(var_p(i)*var_s(i))",
        given="forall(i, index(i, N), var_p(i) > 0 and var_s(i) > 0 and defined(product(i)))",
    )
    spread = "sqrt(var_p(i))*phi(i)*sqrt(var_s(i))"
    claim = "sum(i, N, product(i)) == sum(i, N, " + spread + " {} prior(i)*reward(i))"
    assert_proved(moments.prove(claim.format("+")))
    # Twin: this plus sign is right.
    at = {"X": 2, "N": 1, "rho(x)": 0.5, "p(x, i)": "x/2 - 1/4", "S(x, i)": "x"}
    assert_refuted(moments.refute(claim.format("-"), at=at))
