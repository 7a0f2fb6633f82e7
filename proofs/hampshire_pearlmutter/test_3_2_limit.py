"""Equations (21), (30), (39) and (40): the training error tends to an integral.

Each proof starts from the training error (7), independent samples and the prototypes' regions.
"""

import pytest

from symloss import Theory
from symloss.testing import assert_proved, assert_refuted, assert_unproved

from ..setting import by_class, each
from .sampling import (
    ANY_COSTS,
    DRAWN,
    EXPECTED,
    LIMIT,
    NINE,
    REGIONS,
    SAMPLES,
    TERMS,
    TO_NINE,
    WELL_BEHAVED,
    over_inputs,
    to_integral,
)

claim = pytest.mark.claim
SQUARED_COSTS = ("hit(x, i) = (q(x, i) - 1)**2", "miss(x, i) = q(x, i)**2")
LOG_COSTS = ("hit(x, i) = -log(q(x, i))", "miss(x, i) = -log(1 - q(x, i))")


def training(costs, *integrands, given=()):
    return SAMPLES.extend(
        *costs, *REGIONS, "p(x, i)", *TERMS, *integrands, given=[*WELL_BEHAVED, *DRAWN, *given]
    )


def assert_limit(theory, combination, *integrands):
    """The limit of (7) is the sum over classes of a combination, like "{} + {}", of integrals."""
    sums = combination.format(*(f"sum(x, M, P(x)*{g}(x, i))" for g in integrands))
    integrals = combination.format(*map(over_inputs, integrands))
    steps = [*TO_NINE, NINE, by_class(f"sum(x, M, expected(x, i)) == {sums}")]
    for g in integrands:
        steps += to_integral(g)
    steps.append(f"sum(i, N, sum(x, M, expected(x, i))) == sum(i, N, {integrals})")
    assert_proved(theory.prove(f"{LIMIT} == sum(i, N, {integrals})", steps=steps))


@claim("HP-18", "HP-45")
def test_a_sum_over_prototypes_is_an_integral_over_inputs():
    theory = Theory("g(x, i)", *REGIONS, given=WELL_BEHAVED)
    *steps, equal = to_integral("g")
    assert_proved(theory.prove(equal, steps=steps))
    assert_unproved(theory.prove(equal.replace("P(x)*", ""), steps=steps))


@claim("HP-21", "HP-32")
def test_the_limiting_training_error_is_epsilon():
    sixteen = "risk(x, i) = f(1 - q(x, i))*p(x, i) + f(q(x, i))*(1 - p(x, i))"
    swapped = "swapped(x, i) = f(q(x, i))*p(x, i) + f(1 - q(x, i))*(1 - p(x, i))"
    theory = training(ANY_COSTS, sixteen, swapped)
    assert_limit(theory, "{}", "risk")
    assert_unproved(theory.prove(each("expected(x, i) == P(x)*swapped(x, i)")))


@claim("HP-30")
def test_the_limiting_squared_error_with_joint_densities():
    theory = training(
        SQUARED_COSTS,
        "ones(x, i) = (q(x, i) - 1)**2*p(x, i)",
        "zeros(x, i) = q(x, i)**2*(1 - p(x, i))",
    )
    assert_limit(theory, "{} + {}", "ones", "zeros")
    assert_unproved(theory.prove(each("expected(x, i) == P(x)*ones(x, i)")))


LOG_INTEGRANDS = (
    "ones(x, i) = log(q(x, i))*p(x, i)",
    "zeros(x, i) = log(1 - q(x, i))*(1 - p(x, i))",
    "fit(x, i) = ones(x, i) + zeros(x, i)",
)
CROSS_ENTROPY = training(LOG_COSTS, *LOG_INTEGRANDS, given=["forall(x, i, 0 < q(x, i) < 1)"])
ONE_TERM = Theory("q(x, i)", "p(x, i)", "P(x)", *LOG_COSTS, EXPECTED, *LOG_INTEGRANDS)
POINT = {"x": 1, "i": 1, "P(x)": 1, "p(x, i)": "1/4", "q(x, i)": "1/2"}


@claim("HP-39")
def test_the_limiting_cross_entropy_with_joint_densities():
    assert_limit(CROSS_ENTROPY, "-{} - {}", "ones", "zeros")
    # Twin: our copy has lost the bar over the second class.
    unbarred = "expected(x, i) == -P(x)*(ones(x, i) + log(1 - q(x, i))*p(x, i))"
    assert_refuted(ONE_TERM.refute(unbarred, at=POINT))


@claim("HP-40", corrected=True)
def test_the_limiting_cross_entropy_is_epsilon():
    """Our copy has no minus sign."""
    assert_refuted(ONE_TERM.refute("expected(x, i) == P(x)*fit(x, i)", at=POINT))
    assert_limit(CROSS_ENTROPY, "-{}", "fit")  # which is (34)
    assert_refuted(ONE_TERM.refute("expected(x, i) == -P(x)*ones(x, i)", at=POINT))
