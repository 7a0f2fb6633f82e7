"""Section 4.2: equations (46) to (49), the slopes of C as one output leaves a tie.

Class j moves by t from outputs that all equal c. C is found exactly, for any N, and then
differentiated at t = 0. Equations (46) and (48) are one formula in the posterior w of the class
that moves, and so are (47) and (49).
"""

import pytest

from symloss import Theory
from symloss.testing import assert_proved, assert_refuted

from .merit import CLASSES, LEVEL, MODE, OUTPUTS, G, assert_score, example

MOVES = Theory(
    "s(d)",
    G,
    "raised(t, w) = G(t, w)",
    "lowered(t, w) = w*s(-t) + (1 - w)*s(0)",
    "lowered_of_two(t, w) = G(-t, w)",
    given="s'(0) > 0",
)
# There are three classes or more: beside j and any i there is a third.
THIRD = "forall(i, index(i, N), index(o(i), N) and o(i) != i and o(i) != j)"


def linear(w):
    return {"s(d)": "d", "w": w}


@pytest.mark.claim("HP-46", "HP-48")
def test_raising_one_output():
    """test_bound_is_attained shows that C is G(t, w) here."""
    assert_proved(MOVES.prove("raised'(0, w) == s'(0)*(2*w - 1)"))
    assert_proved(MOVES.prove("raised'(0, w) > 0", "w > 1/2"))
    assert_proved(MOVES.prove("raised'(0, w) <= 0", "w <= 1/2"))
    # Twin: being the most probable class is not enough.
    assert_refuted(MOVES.refute("raised'(0, w) > 0", "w > 1/3", at=linear(0.4)))


@pytest.mark.claim("HP-48", corrected=True)
def test_the_sign_of_48():
    assert_refuted(MOVES.refute("raised'(0, w) == s'(0)*(1 - 2*w)", at=linear(0.3)))
    assert_proved(MOVES.prove("raised'(0, w) < 0", "w < 1/2"))
    # A class other than the mode has at most half of the probability.
    steps = "sum(i, N, p(i)) >= p(j) + p(m)"
    assert_proved(CLASSES.prove("p(j) <= 1/2", [*MODE, "index(j, N)", "j != m"], steps=steps))
    # Twin: at exactly a half the slope is zero.
    assert_refuted(MOVES.refute("raised'(0, w) < 0", "w <= 1/2", at=linear(0.5)))


@pytest.mark.claim("HP-47", "HP-49", "HP-4-kink", "HP-4.2-any")
def test_lowering_one_output():
    """Among three or more, the other classes still tie with each other."""
    lowered = ["q(j) == c - t", LEVEL, "forall(i, index(i, N), q(i) <= c)"]
    steps = [
        "forall(i, index(i, N), q(o(i)) == c and q(o(i)) <= q(r(i)))",
        "forall(i, index(i, N), q(r(i)) == c)",
    ]
    such_as = example("d", [0.5, 0.3, 0.2], [0.25, 0.5, 0.5], j=1, c=0.5, t=0.25)
    three = OUTPUTS.extend("o(i)", given=THIRD)
    assert_score(three, lowered, "-t", "0", steps, such_as | {"o(i)": [2, 3, 2]})
    assert_proved(MOVES.prove("lowered'(0, w) == -s'(0)*w"))
    assert_proved(MOVES.prove("lowered'(0, w) < 0", "w > 0"))
    # Twin: a class that never occurs.
    assert_refuted(MOVES.refute("lowered'(0, w) < 0", "w >= 0", at=linear(0)))


@pytest.mark.claim("HP-47", "HP-49", corrected=True)
def test_lowering_one_of_two():
    """With two classes, the other one gains what this one loses."""
    assert_refuted(MOVES.refute("lowered_of_two'(0, w) == -s'(0)*w", at=linear(0.75)))  # (47)
    assert_refuted(MOVES.refute("lowered_of_two'(0, w) < 0", at=linear(0.25)))  # (49)

    two = Theory("s(d)", G, "score(a, b, w) = w*s(a - b) + (1 - w)*s(b - a)")
    assert_proved(two.prove("score(c - t, c, w) == G(-t, w)"))
    assert_proved(MOVES.prove("lowered_of_two'(0, w) == s'(0)*(1 - 2*w)"))
    # Twin: the sign is flipped.
    assert_refuted(MOVES.refute("lowered_of_two'(0, w) == s'(0)*(2*w - 1)", at=linear(0.75)))


@pytest.mark.claim("HP-4-kink", corrected=True)
def test_the_kink():
    """A differentiable C has opposite slopes in opposite directions. So it has, for two classes."""
    assert_refuted(
        MOVES.refute("raised'(0, w) != -lowered_of_two'(0, w)", "w < 1", at=linear(0.75))
    )
    assert_proved(MOVES.prove("raised'(0, w) == -lowered_of_two'(0, w)"))
    assert_proved(MOVES.prove("raised'(0, w) < -lowered'(0, w)", "w < 1"))
    # Twin: a class that is certain has no kink of its own.
    assert_refuted(MOVES.refute("raised'(0, w) < -lowered'(0, w)", "w <= 1", at=linear(1)))


@pytest.mark.claim("HP-4.2-any", corrected=True)
def test_moving_a_loser_either_way():
    assert_refuted(MOVES.refute("lowered_of_two'(0, w) < 0", "0 < w < 1/2", at=linear(0.25)))
    both = "raised'(0, w) < 0 and lowered'(0, w) < 0"
    assert_proved(MOVES.prove(both, "0 < w < 1/2"))
    # Twins: the posteriors (1/2, 1/2, 0).
    assert_refuted(MOVES.refute(both, "0 < w <= 1/2", at=linear(0.5)))
    assert_refuted(MOVES.refute(both, "0 <= w < 1/2", at=linear(0)))
