"""The main theorem: minimising (9) gives the posteriors, and so the Bayes decision."""

from functools import cache

import pytest

from symloss.testing import assert_proved, assert_refuted, assert_unproved

from ..setting import (
    ANY_F,
    CONDITION_13,
    CONTINUOUS,
    INCREASING,
    SQUARED,
    by_class,
    each,
    from_strict_increase,
)

SQUARE = "0 <= q <= 1 and 0 <= p <= 1"
PROPER = f"forall(q, p, {SQUARE}, risk(q, p) >= risk(p, p))"
ONLY_AT_P = f"forall(q, p, {SQUARE}, q == p or risk(q, p) > risk(p, p))"
NINE = (
    "P(x)",
    "cost(x, i) = P(x)*risk(q(x, i), p(x, i))",
    "least(x, i) = P(x)*risk(p(x, i), p(x, i))",
    "error(i) = sum(x, M, cost(x, i))",
    "floor(i) = sum(x, M, least(x, i))",
)
RANGES = [each("P(x) >= 0 and 0 <= q(x, i) <= 1 and 0 <= p(x, i) <= 1"), "index(a, M)", "P(a) > 0"]
NO_WORSE = "sum(i, N, error(i)) <= sum(i, N, floor(i))"
# The whole excess is at least that of one output at one prototype.
TO_THE_POSTERIOR = [
    each("cost(x, i) >= least(x, i)"),
    by_class("error(i) - floor(i) >= cost(a, i) - least(a, i)"),
    by_class("error(i) >= floor(i)"),
    by_class("sum(j, N, error(j)) - sum(j, N, floor(j)) >= error(i) - floor(i)"),
    by_class("cost(a, i) <= least(a, i)"),
    by_class("risk(q(a, i), p(a, i)) <= risk(p(a, i), p(a, i))"),
]
POSTERIOR = by_class("q(a, i) == p(a, i)")


REASONABLE_F = [CONDITION_13, INCREASING, CONTINUOUS]


@cache
def unique_minimum():
    """The risk of a reasonable f is least at p, and only there."""
    steps = from_strict_increase("f", "<=")
    return ANY_F.prove(f"{PROPER} and {ONLY_AT_P}", REASONABLE_F, steps=steps)


def for_reasonable_f(theory, claim, where, **options):
    """The claim, proved from the unique minimum and then joined to the theorem that gives that."""
    from_minimum = theory.prove(claim, [PROPER, ONLY_AT_P, *RANGES, *where], **options)
    lemmas = [unique_minimum(), from_minimum]
    return theory.prove(
        claim, [*REASONABLE_F, *RANGES, *where], using=lemmas, example=from_minimum.example
    )


@pytest.mark.claim("HP-13-proper")
def test_the_posterior_is_the_only_minimiser_of_the_risk():
    theory = ANY_F.extend(given=CONDITION_13)
    steps = from_strict_increase("f", "<=")
    assert_proved(unique_minimum())
    # If f(1) is infinite, so is the risk at the ends, and this is all there is to show.
    inside = [INCREASING.replace("<= 1", "< 1")]
    assert_proved(
        theory.prove(ONLY_AT_P.replace("<=", "<"), inside, steps=from_strict_increase("f"))
    )
    assert_unproved(theory.prove(steps[0], CONTINUOUS))
    at = {"f(u)": "u**2", "p": "1/4", "q": "1/2"}
    assert_refuted(theory.refute("risk(q, p) <= risk(p, p)", [INCREASING, CONTINUOUS], at=at))


@pytest.mark.claim("HP-13-proper", "HP-5-case1")
def test_free_outputs_that_minimise_9_are_the_posteriors_and_decide_as_bayes():
    theory = ANY_F.extend("q(x, i)", "p(x, i)", *NINE)
    top = ["index(m, N)", by_class("q(a, i) <= q(a, m)")]
    bayes = by_class("p(a, i) <= p(a, m)")
    steps = [*TO_THE_POSTERIOR, POSTERIOR]
    claim = f"{POSTERIOR} and {bayes}"
    assert_proved(for_reasonable_f(theory, claim, [NO_WORSE, *top], steps=steps))
    assert_unproved(theory.prove(POSTERIOR, [PROPER, ONLY_AT_P, *RANGES]))


# A model has the outputs output(x, i, theta), and (9) is total(theta).
MODEL = ANY_F.extend(
    "output(x, i, theta)",
    "p(x, i)",
    "q(x, i) = output(x, i, fitted)",
    *NINE,
    "share(x, i, theta) = P(x)*risk(output(x, i, theta), p(x, i))",
    "total(theta) = sum(i, N, sum(x, M, share(x, i, theta)))",
)
TRAINED = "forall(theta, total(theta) >= total(fitted))"
CAPACITY = each("output(x, i, exact) == p(x, i)")  # for some parameter, here called exact


@pytest.mark.claim("HP-capacity", "GMS-model")
def test_any_model_that_contains_the_posterior_is_fitted_to_it():
    steps = [
        each(
            "f(output(x, i, exact)) == f(p(x, i)) and f(1 - output(x, i, exact)) == f(1 - p(x, i))"
        ),
        each("share(x, i, exact) == least(x, i)"),
        by_class("sum(x, M, share(x, i, exact)) == floor(i)"),
        "total(exact) == sum(i, N, floor(i))",
        "total(exact) >= total(fitted)",
        NO_WORSE,
        *TO_THE_POSTERIOR,
    ]
    # The parameter is the first output, and the second output is its complement.
    example = {"f(u)": "u**2", "M": 1, "N": 2, "a": 1, "P(x)": 1, "p(x, i)": [["3/4", "1/4"]]}
    example |= {"output(x, i, theta)": [["theta", "1 - theta"]], "fitted": "3/4", "exact": "3/4"}
    assert_proved(
        for_reasonable_f(MODEL, POSTERIOR, [TRAINED, CAPACITY], steps=steps, example=example)
    )

    # Twins: a model that is stuck at 1/2, and one that has not been trained.
    at = {"f(u)": "u**2", "M": 1, "N": 1, "a": 1, "i": 1, "P(x)": 1, "p(x, i)": "3/4"}
    fits = "q(a, i) == p(a, i)"
    stuck = {**at, "output(x, i, theta)": "1/2", "fitted": 0}
    assert_refuted(MODEL.refute(fits, [*REASONABLE_F, *RANGES, TRAINED], at=stuck))
    untrained = {**at, "output(x, i, theta)": "theta", "fitted": 0, "exact": "3/4"}
    assert_refuted(MODEL.refute(fits, [*REASONABLE_F, *RANGES, CAPACITY], at=untrained))


# One output for two equally likely prototypes, whose posteriors are a and b.
CONSTANT = SQUARED.extend(
    "error(q) = risk(q, a)/2 + risk(q, b)/2", given="forall(r, error(r) >= error(q))"
)
TOO_SMALL = {"a": "3/5", "b": "4/5", "q": "7/10"}


@pytest.mark.claim("GMS-model")
def test_a_constant_model_learns_the_mean_posterior():
    """That is the mean label, which is all that GMS claim of a model that cannot do better."""
    assert_proved(CONSTANT.prove("q == (a + b)/2", steps="error'(q) == 0"))
    assert_refuted(CONSTANT.refute("q == a", at=TOO_SMALL))


@pytest.mark.claim("HP-5-case2", "HP-6-nec", corrected=True)
def test_capacity_is_not_needed_for_the_bayes_decision():
    misses = "(q - 1/2)*(a - 1/2) <= 0 or (q - 1/2)*(b - 1/2) <= 0"
    assert_refuted(CONSTANT.refute(misses, "a != b", at=TOO_SMALL))
    assert_proved(CONSTANT.prove("q > 1/2", ["a > 1/2", "b > 1/2"], steps="error'(q) == 0"))
    assert_unproved(CONSTANT.prove("q > 1/2", "a > 1/2", steps="error'(q) == 0"))


@pytest.mark.claim("HP-6-nec", corrected=True)
def test_nor_are_simple_densities_or_many_samples():
    # Two classes that share a density, however rough, have a constant posterior.
    shared = ANY_F.extend("rho(x)", given=["0 < prior < 1", "rho(x) > 0"])
    posterior = "prior*rho(x)/(prior*rho(x) + (1 - prior)*rho(x))"
    assert_proved(shared.prove(f"{posterior} == prior"))
    # One sample with y = 1 is fitted by q = 1, which is the Bayes decision at p = 3/4.
    one_sample = ["forall(r, risk(r, 1) >= risk(q, 1))", "p > 1/2"]
    assert_refuted(SQUARED.refute("q <= 1/2", one_sample, at={"q": 1, "p": "3/4"}))
    assert_unproved(shared.prove(f"{posterior} == 1/2"))
