"""The setting of sections 3.1 and 3.2: a training set, its prototypes, and their regions."""

from symloss import Theory

from ..setting import by_class, each

# Each sample is one of four equally likely pairs of a prototype and a class, drawn independently.
# The input v is one of three points, of which the first two lie in the first prototype's region.
TWO_PROTOTYPES = {
    "M": 2,
    "N": 2,
    "X(t)": "draw(1, 1, 1, 2)",
    "C(t)": "draw(1, 1, 2, 2)",
    "P(x)": ["3/4", "1/4"],
    "p(x, i)": [["2/3", "1/3"], [0, 1]],
    "q(x, i)": [["3/5", "2/5"], ["1/5", "4/5"]],
    "V": 3,
    "rho(v)": ["1/2", "1/4", "1/4"],
    "prototype(v)": [1, 1, 2],
}

# Sample t has the prototype X(t) and the class C(t).
SAMPLES = Theory(
    "X(t)",
    "C(t)",
    "q(x, i)",
    "at(t, x) = where(X(t) == x, 1, 0)",
    "label(t, i) = where(C(t) == i, 1, 0)",
    "members(x, i, n) = sum(t, n, at(t, x)*label(t, i))",
    "others(x, i, n) = sum(t, n, at(t, x)*(1 - label(t, i)))",
    example=TWO_PROTOTYPES,
)
# What output i costs at prototype x, for a sample of class i and for any other.
ANY_COSTS = ("f(u)", "hit(x, i) = f(1 - q(x, i))", "miss(x, i) = f(q(x, i))")
COUNTED = "counted(x, i, n) = members(x, i, n)*hit(x, i) + others(x, i, n)*miss(x, i)"

# Samples are independent. Prototype x has the probability P(x), and class i the posterior p(x, i).
DRAWN = [
    each("iid(t, at(t, x)*label(t, i), P(x)*p(x, i))"),
    each("iid(t, at(t, x)*(1 - label(t, i)), P(x)*(1 - p(x, i)))"),
]
EXPECTED = "expected(x, i) = P(x)*(p(x, i)*hit(x, i) + (1 - p(x, i))*miss(x, i))"
TERMS = (COUNTED, "term(x, i, n) = counted(x, i, n)/n", EXPECTED)
LIMIT = "limit(n, oo, sum(i, N, sum(x, M, term(x, i, n))))"  # of the training error (7)
NINE = f"{LIMIT} == sum(i, N, sum(x, M, expected(x, i)))"
TO_NINE = [
    each(
        "limit(n, oo, term(x, i, n)) == hit(x, i)*limit(n, oo, members(x, i, n)/n)"
        " + miss(x, i)*limit(n, oo, others(x, i, n)/n)"
    ),
    each("limit(n, oo, term(x, i, n)) == expected(x, i)"),
    by_class("limit(n, oo, sum(x, M, term(x, i, n))) == sum(x, M, limit(n, oo, term(x, i, n)))"),
    by_class("sum(x, M, limit(n, oo, term(x, i, n))) == sum(x, M, expected(x, i))"),
    f"{LIMIT} == sum(i, N, limit(n, oo, sum(x, M, term(x, i, n))))",
    "sum(i, N, limit(n, oo, sum(x, M, term(x, i, n)))) == sum(i, N, sum(x, M, expected(x, i)))",
]

# Section 3.1.1: the input v, of density rho on the space V, lies in the region of one prototype.
REGIONS = (
    "rho(v)",
    "prototype(v)",
    "within(v, x) = where(prototype(v) == x, 1, 0)",
    "P(x) = integral(v, V, within(v, x)*rho(v))",
)
WELL_BEHAVED = ["forall(v, index(prototype(v), M))", "forall(x, index(x, M), defined(P(x)))"]


def over_inputs(g):
    """The integral of g(x, i) against the density, where x is the input's prototype."""
    return f"integral(v, V, {g}(prototype(v), i)*rho(v))"


def to_integral(g):
    """Steps to: the sum of P(x)*g(x, i) over the prototypes is ``over_inputs(g)``."""
    part = f"within(v, x)*rho(v)*{g}(x, i)"
    by_region = f"sum(x, M, integral(v, V, {part}))"
    by_input = f"integral(v, V, sum(x, M, {part}))"
    return [
        each(f"integral(v, V, {part}) == P(x)*{g}(x, i)"),
        by_class(f"{by_region} == sum(x, M, P(x)*{g}(x, i))"),
        by_class(f"{by_region} == {by_input}"),
        f"forall(v, i, index(i, N), sum(x, M, {part}) == {g}(prototype(v), i)*rho(v))",
        by_class(f"{over_inputs(g)} == {by_input}"),
        by_class(f"sum(x, M, P(x)*{g}(x, i)) == {over_inputs(g)}"),
    ]
