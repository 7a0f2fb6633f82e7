"""Section 4: which outputs maximise the CFM, for any number of classes and any sigma."""

import pytest

from symloss import Theory, cfm
from symloss.testing import assert_proved, assert_refuted

from .merit import (
    BOUND,
    CLASSES,
    INCREASING,
    LEAD,
    LEVEL,
    MAXIMAL,
    MODE,
    NO_GAIN,
    NON_DECREASING,
    ON_TOP,
    OUTPUTS,
    POSTERIORS,
    RANKED,
    TABLE_3,
    TRAIL,
    C,
    G,
    assert_score,
    example,
)

SIGMA = Theory("s(d)", G)
SMOOTH = "forall(d, -1 < d < 1, defined(s'(d)))"


@pytest.mark.claim("HP-tab3", corrected=True)
def test_table_3():
    """The table holds when the classes are ranked by output, not by posterior."""
    by_posterior = OUTPUTS.extend("p(i)", given=[*POSTERIORS, "p(1) > p(2) > p(3)"])
    reversed_outputs = example("d", [0.5, 0.3, 0.2], [0, 0.5, 1])
    del reversed_outputs["Delta(i)"]  # which (42) defines here
    assert_refuted(by_posterior.refute("Delta(2) == q(2) - q(1)", at=reversed_outputs))

    ranked = OUTPUTS.extend(given=ON_TOP)
    runner_up = ["index(n, N)", "n != k", "forall(i, index(i, N) and i != k, q(i) <= q(n))"]
    assert_proved(ranked.prove("Delta(k) == q(k) - q(n)", runner_up))
    assert_proved(ranked.prove(f"{TABLE_3} and {LEAD} and {TRAIL}"))
    # Twin: the top class itself is not measured against the top.
    assert_refuted(ranked.refute("Delta(k) == q(k) - q(k)", at=reversed_outputs))


@pytest.mark.claim("D-reduce")
def test_upper_bound():
    """C is at most G at the top output's lead, and N enters only through the largest posterior."""
    termwise = f"{C} - s(-Delta(k))*sum(i, N, p(i)) <= p(k)*(s(Delta(k)) - s(-Delta(k)))"
    assert_proved(RANKED.prove(BOUND, NON_DECREASING, steps=termwise))
    assert_proved(RANKED.prove(f"{C} <= G(Delta(k), p(m))", [NON_DECREASING, BOUND, *MODE]))
    # Twin: a sigma that falls.
    assert_refuted(RANKED.refute(BOUND, at=example("-d", [0.5, 0.3, 0.2], [1, 0.5, 0])))


@pytest.mark.claim("D-reduce", "HP-46", "HP-48", "HP-4.2-linear", "HP-4.2-nonlin")
def test_bound_is_attained():
    """Put any one output d above the rest, which tie at any level c. Then C is G(d, p(j))."""
    lifted = ["q(j) == c + d", LEVEL, "forall(i, index(i, N), q(i) <= q(j))"]
    steps = ["q(r(j)) == c", "forall(i, index(i, N) and i != j, q(r(i)) == q(j))"]
    such_as = example("d", [0.5, 0.3, 0.2], [0.75, 0.25, 0.25], j=1, c=0.25, d=0.5)
    assert_score(OUTPUTS, lifted, "d", "-d", steps, such_as)
    # Twin: the losers do not tie.
    uneven = example("d", [0.5, 0.3, 0.2], [1, 0.5, 0], d=0.5)
    assert_refuted(CLASSES.refute(f"{C} == G(d, p(k))", "Delta(k) == d", at=uneven))


@pytest.mark.claim("D-reduce", "D-threshold", "HP-4-goal", "HP-4.2-linear")
def test_a_maximiser_with_a_lead_has_a_mode_on_top():
    maximiser = RANKED.extend(given=[*MODE, BOUND, MAXIMAL])
    steps = ["s(-Delta(k)) < s(Delta(k))", "G(Delta(k), p(m)) <= G(Delta(k), p(k))"]
    assert_proved(maximiser.prove("p(k) == p(m)", [INCREASING, "Delta(k) > 0"], steps=steps))
    # Twin: with no lead, any class counts as the top one.
    tie = example("d", [0.3, 0.4, 0.3], [0, 0, 0])
    assert_refuted(maximiser.refute("p(k) == p(m)", INCREASING, at=tie))


@pytest.mark.claim("HP-4-goal", corrected=True)
def test_a_majority_class_leads():
    """With s'(0) > 0, a maximiser has no lead only if p* <= 1/2. The test above does the rest."""
    lopsided = cfm("where(d >= 0, d**2, -4*d**2)", classes=2)
    assert_proved(lopsided.properties["strictly_increasing"])
    assert lopsided.slopes == {"up": 0, "down_of_two": 0}  # so the two halves join smoothly
    assert_refuted(lopsided.calibrated)  # a tie is optimal at some p* > 1/2

    tied = CLASSES.extend(given=[BOUND, MAXIMAL, "Delta(k) == 0"])
    steps = [
        "s(Delta(k)) == s(0) and s(-Delta(k)) == s(0)",
        f"{C} <= s(0)",
        "forall(d, 0 < d < 1, G(d, p(m)) <= G(0, p(m)))",
        "G'(0, p(m)) <= 0",
    ]
    such_as = example("d", [0.4, 0.3, 0.3], [0, 0, 0])
    assert_proved(tied.prove("p(m) <= 1/2", "s'(0) > 0", steps=steps, example=such_as))
    # Twin: the bound is reached.
    assert_refuted(tied.refute("p(m) < 1/2", "s'(0) > 0", at=example("d", [0.5, 0.5], [0, 0])))


@pytest.mark.claim("D-reduce", "HP-4.2-equal", "HP-4-noprob")
def test_the_losers_tie():
    """So a maximiser cannot report two different posteriors of losing classes."""
    # Twin: no maximiser is the posterior. With two classes, one can be.
    truthful = example("-(1 - d)**2/4", [0.75, 0.25], [0.75, 0.25])
    maximiser = RANKED.extend(given=[INCREASING, *MODE, MAXIMAL])
    assert_refuted(maximiser.refute("q(1) != p(1) or q(2) != p(2)", at=truthful))

    # A class that occurs and is below the runner-up keeps C from its maximum.
    lower = RANKED.extend(given=[INCREASING, NON_DECREASING, *MODE, "index(j, N)", "j != k"])
    shortfall = "p(j)*(s(Delta(j)) - s(-Delta(k)))"
    steps = [
        "s(Delta(j)) < s(-Delta(k))",
        f"{shortfall} < 0",
        f"{C} - s(-Delta(k))*sum(i, N, p(i)) <= p(k)*(s(Delta(k)) - s(-Delta(k))) + {shortfall}",
        f"{C} <= G(Delta(k), p(k)) + {shortfall}",
        "G(Delta(k), p(k)) <= G(Delta(k), p(m))",
    ]
    claim, below = f"{C} < G(Delta(k), p(m))", "Delta(j) < -Delta(k)"
    assert_proved(lower.prove(claim, [below, "p(j) > 0"], steps=steps))
    # Twin: a class that never occurs may sit lower.
    absent = example("-(1 - d)**2/4", [0.75, 0.25, 0], [1, 0.5, 0], j=3)
    assert_refuted(lower.refute(claim, below, at=absent))


@pytest.mark.claim("HP-4-pos", corrected=True)
def test_the_slope_of_an_increasing_sigma():
    """It is only not negative. That it is positive is a further assumption, and a stronger one."""
    inside = [INCREASING, SMOOTH, "-1 < x < 1"]
    assert_refuted(SIGMA.refute("s'(x) > 0", inside, at={"s(d)": "d**3", "x": 0}))
    assert_proved(SIGMA.prove("s'(x) >= 0", inside))
    assert_proved(SIGMA.prove(INCREASING, "forall(d, -1 <= d <= 1, s'(d) > 0)"))
    # Twin: the hypothesis is dropped.
    assert_refuted(SIGMA.refute("s'(x) >= 0", inside[1:], at={"s(d)": "-d", "x": 0}))


@pytest.mark.claim("HP-4-nograd", "HP-4-noform", corrected=True)
def test_a_maximum_with_zero_gradient():
    """An optimal margin inside (0, 1) solves p* s'(d) = (1 - p*) s'(-d), often in closed form."""
    two = SIGMA.extend(
        "by_first(a, b) = G(a - b, w)", "by_second(b, a) = G(a - b, w)", given="w = 3/4"
    )
    maximum = [
        "forall(d, -1 < d < 1, s'(d) > 0)",
        "forall(a, b, 0 <= a <= 1 and 0 <= b <= 1, G(a - b, w) <= G(x - y, w))",
    ]
    at = {"s(d)": "-(1 - d)**2/4", "x": 0.75, "y": 0.25}
    assert_refuted(two.refute("by_first'(x, y) != 0 or by_second'(y, x) != 0", maximum, at=at))

    optimal = [SMOOTH, "forall(d, 0 <= d <= 1, G(d, w) <= G(x, w))"]
    claim = "w*s'(x) == (1 - w)*s'(-x)"
    assert_proved(SIGMA.prove(claim, [*optimal, "0 < x < 1"], steps="G'(x, w) == 0"))
    quadratic = cfm("-(1 - d)**2/4").theorems
    assert_proved(next(t for t in quadratic if t.finding.get("only") == "d == 2*p - 1"))
    # Twin: at an end.
    assert_refuted(SIGMA.refute(claim, optimal, at={"s(d)": "d", "x": 1, "w": 0.75}))


@pytest.mark.claim("D-threshold")
def test_the_threshold():
    """tau is the infimum of the ratio. Up to it a tie is optimal; above it, a maximiser leads."""
    ratio = "ratio(d) = (s(0) - s(-d))/(s(d) - s(-d))"
    sigma, margin = SIGMA.extend(ratio, given=INCREASING), "0 < x <= 1"
    level = RANKED.extend(example=example("d", [0.4, 0.3, 0.3], [0, 0, 0]))
    assert_proved(sigma.prove("G(x, w) <= s(0)", [margin, "w <= ratio(x)"], steps="s(-x) < s(x)"))
    assert_proved(sigma.prove("G(x, w) > s(0)", [margin, "w > ratio(x)"], steps="s(-x) < s(x)"))

    # Where no margin beats a tie, no outputs do. Where one does, a maximiser has a lead.
    unbeaten = "forall(d, 0 <= d <= 1, G(d, p(m)) <= s(0))"
    assert_proved(level.prove(f"{C} <= s(0)", [unbeaten, f"{C} <= G(Delta(k), p(m))"]))
    tie = [f"{C} <= G(Delta(k), p(m))", MAXIMAL, "Delta(k) == 0"]
    assert_proved(level.prove(unbeaten, tie, steps="s(Delta(k)) == s(0) and s(-Delta(k)) == s(0)"))

    # Every lower bound t of the ratio is at most 1/2, and 1/2 is one exactly when NO_GAIN holds.
    below = "forall(d, 0 < d <= 1, G(d, t) <= s(0))"
    assert_proved(SIGMA.prove("t <= 1/2", [below, "s'(0) > 0"], steps="G'(0, t) <= 0"))
    assert_proved(SIGMA.prove(below, [NO_GAIN, "t = 1/2"]))
    assert_proved(SIGMA.prove("forall(d, 0 < d <= 1, s(d) + s(-d) <= 2*s(0))", [below, "t = 1/2"]))
    # Twin: a convex sigma has a lower threshold.
    convex = {"s(d)": "(2 + d)**2", "x": 1}
    assert_refuted(sigma.refute("ratio(x) >= 1/2", margin, at=convex))
