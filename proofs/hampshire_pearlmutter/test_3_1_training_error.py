"""Equations (7) to (9), and their forms for general targets, (28) and (37)."""

import pytest

from symloss.testing import assert_proved, assert_refuted, assert_unproved

from ..setting import by_class, each
from .sampling import ANY_COSTS, COUNTED, DRAWN, NINE, SAMPLES, TERMS, TO_NINE

SQUARED = ("hit(x, i) = (q(x, i) - D)**2", "miss(x, i) = (q(x, i) - D0)**2")
CROSS_ENTROPY = (
    "hit(x, i) = -D*log(q(x, i)) - (1 - D)*log(1 - q(x, i))",
    "miss(x, i) = -D0*log(q(x, i)) - (1 - D0)*log(1 - q(x, i))",
)


@pytest.mark.claim("HP-7")
def test_the_mean_loss_is_a_sum_over_counts():
    theory = SAMPLES.extend(
        *ANY_COSTS,
        COUNTED,
        "loss(t, i) = label(t, i)*hit(X(t), i) + (1 - label(t, i))*miss(X(t), i)",
        "share(t, x, i) = at(t, x)*(label(t, i)*hit(x, i) + (1 - label(t, i))*miss(x, i))",
        given="n > 0",
    )
    known = "forall(t, index(t, n), index(X(t), M))"
    spread = "forall(t, i, index(t, n), loss(t, i) == sum(x, M, share(t, x, i)))"
    steps = [
        spread,
        by_class("sum(t, n, loss(t, i)) == sum(t, n, sum(x, M, share(t, x, i)))"),
        by_class("sum(t, n, sum(x, M, share(t, x, i))) == sum(x, M, counted(x, i, n))"),
        "sum(t, n, sum(i, N, loss(t, i))) == sum(i, N, sum(x, M, counted(x, i, n)))",
        "sum(i, N, sum(x, M, counted(x, i, n))) == sum(x, M, sum(i, N, counted(x, i, n)))",
    ]
    seven = "sum(t, n, sum(i, N, loss(t, i)))/n == sum(x, M, sum(i, N, counted(x, i, n)))/n"
    assert_proved(theory.prove(seven, known, steps=steps))
    assert_unproved(theory.prove(seven, steps=steps))


@pytest.mark.claim("HP-8")
def test_the_counts_regroup_as_relative_frequencies():
    theory = SAMPLES.extend(
        *ANY_COSTS,
        COUNTED,
        "seen(x) = sum(t, n, at(t, x))",
        "eight(x, i) = seen(x)/n*(members(x, i, n)/seen(x)*hit(x, i)"
        " + others(x, i, n)/seen(x)*miss(x, i))",
        given="n > 0",
    )
    occurs = "forall(x, index(x, M), seen(x) > 0)"
    claim = "sum(i, N, sum(x, M, counted(x, i, n)))/n == sum(i, N, sum(x, M, eight(x, i)))"
    assert_proved(theory.prove(claim, occurs))
    assert_proved(theory.prove("members(x, i, n) + others(x, i, n) == seen(x)"))
    twice = {"n": 2, "X(t)": 1, "C(t)": 1, "q(x, i)": "1/2", "f(u)": "u", "x": 1, "i": 1}
    assert_refuted(theory.refute("counted(x, i, n) == eight(x, i)", at=twice))


@pytest.mark.parametrize(
    "costs",
    [
        pytest.param(ANY_COSTS, marks=pytest.mark.claim("HP-9"), id="any f"),
        pytest.param(SQUARED, marks=pytest.mark.claim("HP-28"), id="squared error"),
        pytest.param(CROSS_ENTROPY, marks=pytest.mark.claim("HP-37"), id="cross entropy"),
    ],
)
def test_the_training_error_tends_to_the_risk(costs):
    theory = SAMPLES.extend(
        *costs,
        "P(x)",
        "p(x, i)",
        *TERMS,
        given=[each("0 < q(x, i) < 1")] if costs is CROSS_ENTROPY else [],
    )
    assert_proved(theory.prove(NINE, DRAWN, steps=TO_NINE))
    assert_unproved(theory.prove(NINE, DRAWN[:1], steps=TO_NINE))
