"""The setting of section 4: one prototype, N classes, and the paper's sigma, here called s.

A fact that one proof establishes and later ones use is a constant here, so that its text is the
same in both. The test that proves it is named beside it.
"""

from symloss import Theory
from symloss.testing import assert_proved

C = "sum(i, N, p(i)*s(Delta(i)))"  # the CFM at one prototype, from (43)
G = "G(d, w) = w*s(d) + (1 - w)*s(-d)"


def example(s, p, q, **more):
    """Values for everything, from sigma, the posteriors and the outputs, with (42) worked out."""
    classes = range(len(q))
    rivals = [max((j for j in classes if j != i), key=q.__getitem__) for i in classes]
    return {
        "s(d)": s,
        "N": len(q),
        "p(i)": p,
        "q(i)": q,
        "r(i)": [j + 1 for j in rivals],
        "Delta(i)": [f"{q[i]} - {q[j]}" for i, j in enumerate(rivals)],
        "k": 1 + q.index(max(q)),
        "m": 1 + p.index(max(p)),
        **more,
    }


# Three classes. The most probable one leads, and the others tie.
LEADING = example("d", [0.6, 0.3, 0.1], [1, 0, 0])

# Equation (42): r(i) is a class, other than i, with the largest output.
OUTPUTS = Theory(
    "q(i)",
    "r(i)",
    "Delta(i) = q(i) - q(r(i))",
    given=[
        "forall(i, index(i, N), 0 <= q(i) <= 1)",
        "forall(i, index(i, N), index(r(i), N) and r(i) != i)",
        "forall(i, j, index(i, N) and index(j, N) and j != i, q(j) <= q(r(i)))",
    ],
    example=LEADING,
)
POSTERIORS = ["forall(i, index(i, N), p(i) >= 0)", "sum(i, N, p(i)) == 1"]
ON_TOP = ["index(k, N)", "forall(i, index(i, N), q(i) <= q(k))"]  # k has a largest output
MODE = ["index(m, N)", "forall(i, index(i, N), p(i) <= p(m))"]  # m is a most probable class
LEVEL = "forall(i, index(i, N) and i != j, q(i) == c)"  # every output but j's is c

NON_DECREASING = "forall(a, b, -1 <= a <= b <= 1, s(a) <= s(b))"
INCREASING = "forall(a, b, -1 <= a < b <= 1, s(a) < s(b))"
NO_GAIN = "forall(d, 0 <= d <= 1, s(d) + s(-d) <= 2*s(0))"  # as for a concave or an odd s

# test_table_3: the top output leads by Delta(k), and each other trails by at least as much.
LEAD = "0 <= Delta(k) <= 1"
TRAIL = "forall(j, index(j, N) and j != k, -1 <= Delta(j) <= -Delta(k))"
TABLE_3 = "forall(j, index(j, N) and j != k, Delta(j) == q(j) - q(k))"

# What follows needs no more of the margins than that.
CLASSES = Theory("s(d)", "p(i)", "q(i)", "Delta(i)", G, given=POSTERIORS, example=LEADING)
RANKED = CLASSES.extend(given=["index(k, N)", LEAD, TRAIL])

# test_upper_bound
BOUND = f"{C} <= G(Delta(k), p(k))"
# test_bound_is_attained: some outputs score G(d, p(m)), so a maximiser scores no less.
MAXIMAL = f"forall(d, 0 <= d <= 1, {C} >= G(d, p(m)))"


def assert_score(outputs, where, own, others, steps, such_as):
    """Class j has the margin ``own`` and each other class ``others``, so C is their mixture."""
    margins = [f"Delta(j) == {own}", f"forall(i, index(i, N) and i != j, Delta(i) == {others})"]
    assert_proved(
        outputs.prove(" and ".join(margins), ["index(j, N)", *where], steps=steps, example=such_as)
    )
    steps = [
        f"s(Delta(j)) == s({own})",
        f"forall(i, index(i, N) and i != j, s(Delta(i)) == s({others}))",
        f"{C} - s({others})*sum(i, N, p(i)) == p(j)*(s(Delta(j)) - s({others}))",
    ]
    mixture = f"{C} == p(j)*s({own}) + (1 - p(j))*s({others})"
    assert_proved(CLASSES.prove(mixture, ["index(j, N)", *margins], steps=steps, example=such_as))
