"""Section 4.2: the optimum for particular sigmas, and when equal outputs are optimal."""

import pytest

from symloss import Theory, cfm
from symloss.testing import assert_proved, assert_refuted

from .merit import (
    BOUND,
    CLASSES,
    INCREASING,
    MAXIMAL,
    MODE,
    NO_GAIN,
    NON_DECREASING,
    RANKED,
    TABLE_3,
    C,
    G,
    example,
)

CONVEX = "(2 + d)**2"  # strictly increasing and smooth, yet a lead beats a tie from p* = 3/8 on
ANY = "0 <= d and d <= 1"


def assert_table(result, threshold, margins):
    """The threshold, and the optimal margins for every largest posterior p, for any N."""
    record = result.to_dict()
    assert record["threshold"] == threshold
    assert {row["when"]: row["condition"] for row in record["margins"]} == margins
    for theorem in result.theorems:
        if "threshold" in theorem.finding or "when" in theorem.finding:
            assert_proved(theorem)


@pytest.mark.claim("D-step")
def test_step():
    margins = {"p < h": "d == 0", "p == h": ANY, "p > h": "0 < d and d <= 1"}
    assert_table(step := cfm("step"), "h", margins)
    assert_refuted(step.calibrated)  # twin: whatever a tie is worth


@pytest.mark.claim("D-linear", "D-logistic")
@pytest.mark.parametrize("sigma", ["linear", "logistic"])
def test_point_symmetric_sigmas(sigma):
    margins = {"p < 1/2": "d == 0", "p == 1/2": ANY, "p > 1/2": "d == 1"}
    assert_table(result := cfm(sigma), "1/2", margins)
    assert_refuted(result.calibrated)  # twin: at every posterior


@pytest.mark.claim("D-flat")
def test_flat():
    margin = "tanh(logit(p)/(2*(m - 1)))"
    margins = {"p <= 1/2": "d == 0", "1/2 < p and p < 1": f"d == {margin}", "p == 1": "d == 1"}
    assert_table(cfm("flat"), "1/2", margins)
    minkowski = "p**(1/(m - 1))/(p**(1/(m - 1)) + (1 - p)**(1/(m - 1)))"
    assert_proved(f"(1 + {margin})/2 == {minkowski}", ["0 < p < 1", "m > 1"])
    assert_proved(f"{margin} == 2*p - 1", ["0 < p < 1", "m = 2"])
    assert_refuted(f"{margin} == 2*p - 1", ["0 < p < 1", "m = 3"])  # twin


@pytest.mark.claim("D-exp")
def test_exponential():
    """A steep enough exponential makes the Bayes decision at every posterior."""
    tau = "1/(exp(b) + 1)"
    margins = {f"p < {tau}": "d == 0", f"p == {tau}": "d == 0 or d == 1", f"p > {tau}": "d == 1"}
    assert_table(cfm("exponential"), tau, margins)
    assert_proved(f"{tau} < 1/N", ["N >= 2", "exp(b) > N - 1"])
    steps = ["sum(i, N, p(i)) <= p(m)*sum(i, N, 1)", "sum(i, N, 1) == N"]
    assert_proved(CLASSES.prove("N*p(m) >= 1", [*MODE, "index(N, N)"], steps=steps))
    assert_refuted(cfm("exponential", "b = 1", classes=4).calibrated)  # twin: e < 4 - 1


@pytest.mark.claim("HP-4.2-linear")
def test_a_linear_sigma_gives_one_hot_outputs():
    """Any increasing linear sigma. test_bound_is_attained shows that one-hot outputs score G(1)."""
    linear = "forall(d, s(d) == a*d + b)"
    maximiser = RANKED.extend(given=[*MODE, "a > 0", linear, MAXIMAL, f"{C} <= G(Delta(k), p(m))"])
    steps = [
        "G(1, p(m)) <= G(Delta(k), p(m))",
        "G(1, p(m)) == b + a*(2*p(m) - 1) and G(Delta(k), p(m)) == b + a*(2*p(m) - 1)*Delta(k)",
        "a*(2*p(m) - 1)*(Delta(k) - 1) >= 0",
    ]
    assert_proved(maximiser.prove("Delta(k) == 1", "p(m) > 1/2", steps=steps))

    # A lead of 1 leaves no freedom. The leader has the posterior p*, which no other class shares.
    full = RANKED.extend(given=[TABLE_3, "forall(i, index(i, N), 0 <= q(i) <= 1)", "Delta(k) == 1"])
    assert_proved(full.prove("q(k) == 1 and q(j) == 0", ["index(j, N)", "j != k"]))
    other = ["index(j, N)", "index(m, N)", "j != m", "p(m) > 1/2"]
    assert_proved(CLASSES.prove("p(j) < p(m)", other, steps="sum(i, N, p(i)) >= p(j) + p(m)"))
    # Twin: at p* = 1/2 every margin is optimal.
    half = example("d", [0.5, 0.25, 0.25], [0, 0, 0], a=1, b=0)
    assert_refuted(maximiser.refute("Delta(k) == 1", "p(m) >= 1/2", at=half))


@pytest.mark.claim("HP-4.2-nonlin")
def test_non_binary_outputs():
    """One-hot outputs have the margin 1, which is not optimal for a sigma that is flat there."""
    sigma = Theory("s(d)", G, given=["defined(s'(1))", "defined(s'(-1))"])
    full_lead = "forall(d, 0 <= d <= 1, G(d, w) <= G(1, w))"
    assert_proved(sigma.prove("G'(1, w) >= 0", full_lead))
    flat = ["s'(1) == 0", "s'(-1) > 0", "w < 1"]
    assert_proved(sigma.prove("G'(1, w) < 0", flat, example={"s(d)": "-(1 - d)**2", "w": 0.75}))

    # Twins: the tendency is no law, and only the margin is determined.
    maximiser = RANKED.extend(given=[INCREASING, *MODE, MAXIMAL, "p(m) > 1/2"])
    assert_refuted(maximiser.refute("q(1) < 1", at=example("d + d**3", [0.75, 0.25], [1, 0])))
    assert_refuted(maximiser.refute("q(2) > 0", at=example("-(1 - d)**2", [0.75, 0.25], [0.5, 0])))


@pytest.mark.claim("HP-4.2-onlyif", corrected=True)
def test_without_a_majority_nothing_beats_a_tie():
    """Equal outputs score s(0)."""
    minority = RANKED.extend(given=[NON_DECREASING, *MODE, BOUND, "p(m) <= 1/2"])
    one_hot = example(CONVEX, [0.4, 0.3, 0.3], [1, 0, 0])
    assert_refuted(minority.refute(f"{C} <= s(0)", [INCREASING, "s'(0) > 0"], at=one_hot))

    steps = ["s(-Delta(k)) <= s(Delta(k))", "G(Delta(k), p(k)) <= G(Delta(k), 1/2)"]
    assert_proved(minority.prove(f"{C} <= s(0)", NO_GAIN, steps=steps))
    # Twin: at p* = 1/2 a lead may do as well.
    level = example("d", [0.5, 0.25, 0.25], [1, 0, 0])
    assert_refuted(minority.refute(f"{C} < s(0)", [NO_GAIN, "Delta(k) > 0"], at=level))


@pytest.mark.claim("HP-4.2-equal", "HP-4.2-fail", corrected=True)
def test_without_a_majority_the_outputs_tie():
    """A lead scores less than a tie. By test_the_losers_tie, classes that occur are level."""
    printed = RANKED.extend(given=[INCREASING, "s'(0) > 0", *MODE, MAXIMAL, "p(m) < 1/2"])
    assert_refuted(printed.refute("Delta(k) == 0", at=example(CONVEX, [0.4, 0.3, 0.3], [1, 0, 0])))

    leading = RANKED.extend(given=[INCREASING, NO_GAIN, *MODE, BOUND, "Delta(k) > 0"])
    steps = ["s(-Delta(k)) < s(Delta(k))", "G(Delta(k), p(k)) < G(Delta(k), 1/2)"]
    assert_proved(leading.prove(f"{C} < s(0)", "p(m) < 1/2", steps=steps))
    # Without NO_GAIN, a tie is still better than any small lead.
    assert_proved(Theory("s(d)", G).prove("G'(0, w) < 0", ["s'(0) > 0", "w < 1/2"]))
    # Twin: p* = 1/2.
    level = example("d", [0.5, 0.25, 0.25], [1, 0, 0])
    assert_refuted(leading.refute(f"{C} < s(0)", "p(m) <= 1/2", at=level))


@pytest.mark.claim("HP-4.2-fail", corrected=True)
def test_a_boundary_among_three_classes_has_no_majority():
    """So the test above applies on it. Without NO_GAIN, a smooth sigma can form every boundary."""
    maximiser = RANKED.extend(given=[INCREASING, *MODE, MAXIMAL, "p(1) == p(2)", "p(3) > 0"])
    on_boundary = example(CONVEX, [0.4, 0.4, 0.2], [1, 0, 0])
    assert_refuted(maximiser.refute("Delta(k) == 0", at=on_boundary))
    assert_proved(cfm("exp(d)", classes=3).calibrated)

    boundary = [
        "index(m, N) and index(j, N) and index(n, N)",
        "j != m and n != m and n != j",
        "p(j) == p(m)",
    ]
    third = "sum(i, N, where(i == n, p(i), 0))"
    steps = [
        f"sum(i, N, p(i)) - {third} >= where(j == n, 0, p(j)) + where(m == n, 0, p(m))",
        f"{third} == p(n)",
    ]
    assert_proved(CLASSES.prove("p(m) < 1/2", [*boundary, "p(n) > 0"], steps=steps))
    # Twin: the third class never occurs.
    two = example("d", [0.5, 0.5, 0], [0, 0, 0], j=2, n=3)
    assert_refuted(CLASSES.refute("p(m) < 1/2", boundary, at=two))


@pytest.mark.claim("HP-4.2-boundary", corrected=True)
def test_where_the_decision_changes():
    """Along a path in x, class a is a mode just after 0 and class b just before."""
    path = Theory(
        "p(x, i)",
        given=[
            "index(a, N) and index(b, N) and index(j, N)",
            "forall(x, i, 0 < x < 1 and index(i, N), p(x, i) <= p(x, a))",
            "forall(x, i, 0 < x < 1 and index(i, N), p(-x, i) <= p(-x, b))",
        ],
    )
    table = "where(i == 1, 2/5 + x/10, where(i == 2, 2/5 - x/10, 1/5))"
    at = {"p(x, i)": table, "N": 3, "a": 1, "b": 2, "j": 3}
    assert_refuted(path.refute("p(0, j) == p(0, a)", "p(0, j) > 0", at=at))

    continuous = [
        "forall(i, index(i, N), limit(x, 0, p(x, i)) == p(0, i))",
        "forall(i, index(i, N), limit(x, 0, p(-x, i)) == p(0, i))",
    ]
    steps = [
        "limit(x, 0, p(x, j)) <= limit(x, 0, p(x, a))",
        "limit(x, 0, p(x, b)) <= limit(x, 0, p(x, a))",
        "limit(x, 0, p(-x, a)) <= limit(x, 0, p(-x, b))",
    ]
    claim = "p(0, a) == p(0, b) and p(0, j) <= p(0, a)"
    assert_proved(path.prove(claim, continuous, steps=steps, example=at))
    # Twin: posteriors that jump.
    jumping = at | {"p(x, i)": "where(x > 0, 4 - i, where(i == 2, 4, 1))/6"}
    assert_refuted(path.refute(claim, at=jumping))
