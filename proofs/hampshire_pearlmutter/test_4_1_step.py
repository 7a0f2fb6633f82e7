"""Section 4.1: the step function, whose value at a tie is h."""

import pytest

from symloss import Theory
from symloss.testing import assert_proved, assert_refuted

from .merit import BOUND, MODE, RANKED, C, example

STEP = [
    "0 <= h <= 1",
    "forall(d, d > 0, s(d) == 1)",
    "forall(d, d < 0, s(d) == 0)",
    "s(0) == h",
]
ONE_MODE = "forall(i, index(i, N) and i != m, p(i) < p(m))"


def step(h):
    return f"where(d > 0, 1, where(d < 0, 0, {h}))"


@pytest.mark.claim("HP-4.1", corrected=True)
@pytest.mark.claim("D-step")
def test_the_step_counts_correct_decisions():
    """A lead of any size scores the leader's posterior, and a tie scores h at most."""
    classifier = RANKED.extend(given=STEP, example={"s(d)": step(0.5), "h": 0.5})
    tie = example(step(0.5), [0.4, 0.3, 0.3], [0, 0, 0], h=0.5)
    assert_refuted(classifier.refute(f"{C} <= p(m)", [*MODE, ONE_MODE], at=tie))

    steps = ["s(Delta(k)) == 1", f"{C} == p(k)*s(Delta(k))"]
    assert_proved(classifier.prove(f"{C} == p(k)", "Delta(k) > 0", steps=steps))
    steps = ["s(Delta(k)) == s(0) and s(-Delta(k)) == s(0)"]
    assert_proved(classifier.prove(f"{C} <= h", ["Delta(k) == 0", BOUND], steps=steps))
    # BOUND applies, because the step does not decrease.
    assert_proved(Theory(f"s(d) = {step('h')}").prove("s(a) <= s(b)", ["a <= b", "0 <= h <= 1"]))

    # So with one mode and h < p*, nothing but a lead of the mode scores p*.
    steps = ["s(Delta(k)) == 1", f"{C} == p(k)*s(Delta(k))"]
    wrong_leader = [*MODE, ONE_MODE, "k != m", "Delta(k) > 0"]
    such_as = example(step(0.5), [0.6, 0.3, 0.1], [0, 1, 0], h=0.5)
    assert_proved(classifier.prove(f"{C} < p(m)", wrong_leader, steps=steps, example=such_as))
    # Twin: a tie does not score the leader's posterior.
    assert_refuted(classifier.refute(f"{C} == p(k)", at=tie))
