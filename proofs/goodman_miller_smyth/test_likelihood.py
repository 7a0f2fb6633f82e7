"""Equations (2) and (6): cross entropy, likelihood, mutual information and description length."""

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

from ..setting import CROSS_ENTROPY, by_class

claim = pytest.mark.claim
TWO = "y*log(y/q) + (1 - y)*log((1 - y)/(1 - q))"
# Two vectors of outputs, a and b, for one sample of class 1.
RIVALS = Theory("a(i)", "b(i)", f"bce(q, y) = {CROSS_ENTROPY}", "y(i) = where(i == 1, 1, 0)")
PREFERS_A = "sum(i, N, bce(a(i), y(i))) < sum(i, N, bce(b(i), y(i)))"

# N independent Bernoulli models: joint(i) is the probability that they give the first i labels.
BERNOULLI = Theory(
    "y(i)",
    "q(i)",
    "joint(i)",
    f"bce(q, y) = {CROSS_ENTROPY}",
    "chance(i) = where(y(i) == 1, q(i), 1 - q(i))",
    given=[
        "index(N, N)",
        "forall(i, 0 < q(i) < 1 and joint(i) > 0)",
        "joint(0) == 1",
        by_class("joint(i) == joint(i - 1)*chance(i)"),
    ],
)
HARD = "forall(i, y(i) == 0 or y(i) == 1)"
ONE_MORE = [
    by_class("log(joint(i)) == log(joint(i - 1)) + log(chance(i))"),
    by_class("bce(q(i), y(i)) == -log(chance(i))"),
    "sum(i, N, bce(q(i), y(i))) + log(joint(N)) == log(joint(0))",
]
LIKELIHOOD = "sum(i, N, bce(q(i), y(i))) == -log(joint(N))"


@claim("GMS-2", corrected=True)
def test_the_first_denominator_is_the_output():
    printed = "y*log(y/(1 - q)) + (1 - y)*log((1 - y)/(1 - q))"
    assert_lacks(Loss(printed, labels=(1, 0)), "proper")
    assert_optimum(Loss(printed, labels=(1, 0)), "0")
    assert_property(TWO, "strictly_proper")
    assert_proved(f"{TWO} >= 0", ["0 < q < 1", "0 < y < 1"])
    assert_unproved(f"{printed} >= 0", ["0 < q < 1", "0 < y < 1"])


@claim("GMS-2-binary")
def test_2_is_a_sum_of_binary_divergences_and_not_the_categorical_one():
    theory = Theory(
        "y(i)",
        "q(i)",
        "divergence(y, q) = y*log(y/q)",
        f"two(q, y) = {TWO}",
        given=by_class("0 < q(i) < 1 and 0 < y(i) < 1"),
    )
    two, categorical = "sum(i, N, two(q(i), y(i)))", "sum(i, N, divergence(y(i), q(i)))"
    complements = "sum(i, N, divergence(1 - y(i), 1 - q(i)))"
    assert_proved(theory.prove(f"{two} == {categorical} + {complements}"))
    at = {"N": 3, "y(i)": ["1/2", "1/4", "1/4"], "q(i)": "1/3"}
    assert_refuted(theory.refute(f"{two} == {categorical}", at=at))
    assert_unproved(theory.prove(f"{two} == {categorical} - {complements}"))


@claim("GMS-ML-indep", "HP-23-info")
def test_cross_entropy_is_the_likelihood_of_independent_outputs():
    assert_proved(BERNOULLI.prove(LIKELIHOOD, HARD, steps=ONE_MORE))
    assert_unproved(BERNOULLI.prove(ONE_MORE[1]))


@claim("HP-23-info", corrected=True)
def test_it_is_not_the_likelihood_of_three_classes():
    at = {"N": 3, "a(i)": ["1/2", "1/4", "1/4"], "b(i)": ["51/100", "48/100", "1/100"]}
    simplex = ["sum(i, N, a(i)) == 1", "sum(i, N, b(i)) == 1"]
    assert_refuted(RIVALS.refute("a(1) >= b(1)", [PREFERS_A, *simplex], at=at))
    # For one output, (23) gives the divergence plus an entropy that is free of the output.
    theory = Theory("f(u) = -log(1 - u)", given=["0 < q < 1", "0 < y < 1"])
    entropy = "y*f(1 - y) + (1 - y)*f(y)"
    assert_proved(theory.prove(f"y*f(1 - q) + (1 - y)*f(q) == {TWO} + {entropy}"))
    assert_unproved(theory.prove(f"y*f(1 - q) + (1 - y)*f(q) == {TWO}"))


@claim("GMS-ML-2", "HP-23-info", corrected=True)
def test_two_outputs_give_the_likelihood_if_they_add_up_to_one():
    at = {"N": 2, "a(i)": "1/2", "b(i)": ["9/10", "4/5"]}
    likelier = "a(1) >= b(1) or a(1)/(a(1) + a(2)) >= b(1)/(b(1) + b(2))"
    assert_refuted(RIVALS.refute(likelier, PREFERS_A, at=at))
    theory = RIVALS.extend(given=["0 < q < 1", "0 < r < 1", "t == 0 or t == 1"])
    nll = "-log(where(t == 1, q, 1 - q))"
    assert_proved(theory.prove(f"bce(q, t) == {nll}"))
    assert_proved(theory.prove(f"bce(q, t) + bce(r, 1 - t) == 2*({nll})", "q + r == 1"))
    assert_unproved(theory.prove(f"bce(q, t) + bce(r, 1 - t) == 2*({nll})"))


@claim("GMS-6", corrected=True)
def test_6_learns_the_posteriors_on_the_simplex():
    theory = Theory(
        "p(i)",
        "q(i)",
        "gap(i) = p(i)*log(p(i)) - p(i)*log(q(i)) - p(i) + q(i)",
        given=[by_class("p(i) > 0 and q(i) > 0"), "sum(i, N, p(i)) == 1", "index(k, N)"],
    )
    worse = "-sum(i, N, p(i)*log(q(i))) > -sum(i, N, p(i)*log(p(i)))"
    at = {"N": 2, "k": 1, "p(i)": ["3/4", "1/4"], "q(i)": 1}
    assert_refuted(theory.refute(worse, "q(k) != p(k)", at=at))
    steps = [
        by_class("gap(i) >= 0"),
        "gap(k) > 0",
        "sum(i, N, gap(i)) > 0",
        "sum(i, N, gap(i)) == sum(i, N, p(i)*log(p(i))) - sum(i, N, p(i)*log(q(i)))"
        " - sum(i, N, p(i)) + sum(i, N, q(i))",
    ]
    assert_proved(theory.prove(worse, ["q(k) != p(k)", "sum(i, N, q(i)) == 1"], steps=steps))
    assert_unproved(theory.prove(worse, "q(k) != p(k)", steps=steps))


@claim("GMS-6")
def test_6_is_the_negative_log_likelihood():
    # q(t) is the output for the true class of sample t, and joint(t) the product of the first t.
    theory = Theory(
        "q(t)", "joint(t)", given=["index(n, n)", "forall(t, q(t) > 0 and joint(t) > 0)"]
    )
    product = "forall(t, index(t, n), joint(t) == joint(t - 1)*q(t))"
    steps = [
        "forall(t, index(t, n), log(joint(t)) == log(joint(t - 1)) + log(q(t)))",
        "sum(t, n, log(1/q(t))) + log(joint(n)) == log(joint(0))",
    ]
    six = "sum(t, n, log(1/q(t))) == -log(joint(n))"
    assert_proved(theory.prove(six, [product, "joint(0) == 1"], steps=steps))
    assert_unproved(theory.prove(six, product, steps=steps))


@claim("GMS-6-MMI", corrected=True)
def test_6_is_mutual_information_when_the_priors_are_fixed():
    # For sample t: the prior of its class, and P(x | class)/P(x) under two models a and b.
    theory = Theory(
        "prior_a(t)",
        "prior_b(t)",
        "a(t)",
        "b(t)",
        given="forall(t, prior_a(t) > 0 and prior_b(t) > 0 and a(t) > 0 and b(t) > 0)",
    )
    change = "sum(t, n, log(1/(prior_a(t)*a(t)))) - sum(t, n, log(1/(prior_b(t)*b(t))))"
    equivalent = f"{change} == sum(t, n, log(b(t))) - sum(t, n, log(a(t)))"
    priors = {"prior_a(t)": ["3/4", "3/4", "3/4", "1/4"], "prior_b(t)": "1/2"}
    assert_refuted(theory.refute(equivalent, at={**priors, "n": 4, "a(t)": 1, "b(t)": 1}))
    assert_proved(theory.prove(equivalent, "forall(t, prior_a(t) == prior_b(t))"))
    assert_unproved(theory.prove(equivalent))


@claim("GMS-ML-all", corrected=True)
def test_every_member_shares_the_free_solution_and_only_one_is_the_likelihood():
    squared = "sum(i, 3, (a(i) - 1)**2) > sum(i, 3, (b(i) - 1)**2)"
    at = {"a(i)": "1/3", "b(i)": ["1/30", 1, 1]}
    assert_refuted(RIVALS.refute("a(1)*a(2)*a(3) <= b(1)*b(2)*b(3)", squared, at=at))

    # k of the n labels are 1, and k = n*m.
    theory = Theory(
        "L(q, y)",
        "h(u)",
        "total(q) = n*m*L(q, 1) + n*(1 - m)*L(q, 0)",
        "log_likelihood(q) = n*m*log(q) + n*(1 - m)*log(1 - q)",
        given=["forall(q, y, 0 < q < 1, L'(q, y) == h'(q)*(q - y)/q)", "0 < q < 1"],
    )
    both = "total(q) > total(m) and log_likelihood(q) < log_likelihood(m)"
    rising = "forall(u, 0 < u < 1, h'(u) > 0)"
    assert_proved(theory.prove(both, [rising, "n > 0", "0 < m < 1", "q != m"]))
    logarithmic = theory.extend(
        "rest(q) = L(q, 1) + c*log(q)",
        example={"L(q, y)": CROSS_ENTROPY, "h(u)": "-log(1 - u)", "c": 1, "C": 0},
    )
    constant = "forall(u, 0 < u < 1, rest(u) == C)"
    assert_proved(logarithmic.prove("h'(q) == c/(1 - q)", constant, steps="rest'(q) == 0"))
    assert_proved("-log(exp(-(y - q)**2/2)/sqrt(2*pi)) == (y - q)**2/2 + log(2*pi)/2")
    assert_unproved(theory.prove("h'(q) == c/(1 - q)"))


@claim("GMS-MDL", corrected=True)
def test_the_log_loss_is_the_data_part_of_a_two_part_code():
    theory = Theory(
        "a(t)",
        "b(t)",
        given=["forall(t, a(t) > 0 and b(t) > 0)", "sum(t, n, -log(a(t))) < sum(t, n, -log(b(t)))"],
    )
    shorter = "cost_a + sum(t, n, -log2(a(t))) < cost_b + sum(t, n, -log2(b(t)))"
    at = {"n": 1, "a(t)": "3/4", "b(t)": "1/2", "cost_a": 3, "cost_b": 1}
    assert_refuted(theory.refute(shorter, at=at))
    steps = [f"sum(t, n, -log2({q}(t))) == sum(t, n, -log({q}(t)))/log(2)" for q in "ab"]
    assert_proved(theory.prove(shorter, "cost_a == cost_b", steps=steps))
    assert_unproved(theory.prove(shorter, steps=steps))
