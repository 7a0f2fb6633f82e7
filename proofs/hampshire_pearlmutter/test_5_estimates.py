"""Section 5: the objectives with estimated probabilities, and deterministic labels."""

import pytest

from symloss import Theory
from symloss.testing import assert_proved, assert_refuted, assert_unproved

from ..setting import by_class, each

# Of the n samples, seen(x) have the prototype x, and members(x, i) of those have the class i.
COUNTS = Theory(
    "seen(x)",
    "members(x, i)",
    "q(x, i)",
    "others(x, i) = seen(x) - members(x, i)",
    "rho(x) = seen(x)/n",
    "p(x, i) = members(x, i)/seen(x)",
    given=["n > 0", each("seen(x) > 0 and 0 < q(x, i) < 1")],
    example={"M": 2, "N": 2, "n": 5, "seen(x)": [3, 2], "q(x, i)": "i/3"},
)


@pytest.mark.claim("HP-52")
def test_the_training_squared_error_is_32_with_relative_frequencies():
    theory = COUNTS.extend(
        "error(i) = sum(x, M, members(x, i)*(q(x, i) - 1)**2 + others(x, i)*q(x, i)**2)/n",
        "distance(i) = sum(x, M, (q(x, i) - p(x, i))**2*rho(x))",
        "moment(i) = sum(x, M, p(x, i)**2*rho(x))",
        "prior(i) = sum(x, M, members(x, i))/n",
    )
    term = "distance(i) - moment(i) + prior(i)"
    step = by_class(f"error(i) == {term}")
    assert_proved(theory.prove(f"sum(i, N, error(i)) == sum(i, N, {term})", steps=step))
    assert_unproved(theory.prove(by_class("error(i) == distance(i)")))


@pytest.mark.claim("HP-53")
def test_the_training_cross_entropy_is_34_with_relative_frequencies():
    """Our copy adds the density, where it should multiply."""
    theory = COUNTS.extend(
        "error(i) = -sum(x, M, members(x, i)*log(q(x, i)) + others(x, i)*log(1 - q(x, i)))/n",
        "fit(x, i) = p(x, i)*log(q(x, i)) + (1 - p(x, i))*log(1 - q(x, i))",
    )
    scanned = "sum(i, N, error(i)) == -sum(i, N, sum(x, M, fit(x, i) + rho(x)))"
    at = {"N": 1, "M": 1, "n": 2, "seen(x)": 2, "members(x, i)": 1, "q(x, i)": "1/2"}
    assert_refuted(theory.refute(scanned, at=at))
    step = by_class("error(i) == -sum(x, M, fit(x, i)*rho(x))")
    assert_proved(theory.prove(scanned.replace(" + rho", "*rho"), steps=step))
    assert_unproved(theory.prove(by_class("error(i) == -sum(x, M, fit(x, i))")))


@pytest.mark.claim("HP-5-PAC")
def test_labels_are_deterministic_where_the_densities_do_not_overlap():
    theory = Theory(
        "p = prior*a/(prior*a + (1 - prior)*b)",
        given=["0 < prior < 1", "a >= 0", "b >= 0", "prior*a + (1 - prior)*b > 0"],
    )
    assert_proved(theory.prove("p == 0 or p == 1", "a*b == 0"))
    assert_proved(theory.prove("0 < p < 1", "a*b != 0"))
    assert_unproved(theory.prove("p == 0 or p == 1"))
