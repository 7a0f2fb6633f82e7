"""A hypothesis about a defined function's derivative says no more than it does on paper."""

import pytest

import symloss
from symloss import Rejected, Theory

# Each of these has a derivative at a point where the chain rule gives none.
THEORY = Theory(
    "f(u)",
    "h(u)",
    "hinge(u) = max(0, 1 - u)**2",
    "ramp(u) = where(u > 0, u**2, 0)",
    "cube(u) = abs(u)**3",
    "gap(u) = f(u) - h(u)",
    "squared(u) = f(u)**2",
    "rate(u) = hinge'(u)",
    "logarithm(u) = log(u)",
    "c = hinge'(x)",
)
SMOOTH = "forall(u, defined(f'(u)) and defined(h'(u)))"


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("x > 1", "hinge'(x) == 0"),
        ("x > 1", "rate(x) == 0"),
        ("x > 1", "c == 0"),
        ("x != 1", "defined(hinge'(x))"),
        ("x != 1", ["hinge'(x) == 0", "hinge'(x) <= 0"]),
        ("x != 1", "sum(i, 2, hinge'(i*x)) == 0"),
        ("x < 0", "ramp'(x) == 0"),
        ("x != 0", "cube''(x) >= 0"),
        ("forall(u, hinge'(u) == 0, u > 1)", []),
        ("forall(u, defined(hinge'(u)), u != 1)", []),
        ("f'(x) == h'(x)", "gap'(x) == 0"),
        ("defined(f'(x))", "defined(squared'(x))"),
        ("f'(x) == h'(x)", "forall(u, gap'(u) == 0)"),
        ("f'(x) == h'(x)", "gap'(x) == 0 and gap'(x) >= 0"),
        ("f'(1) == h'(1)", ["forall(u, gap'(u) == 0)", "forall(u, u < 1, f'(u) == h'(u))"]),
        ("False", "forall(u, hinge'(u) <= 0) and hinge'(1) == 0"),
    ],
)
def test_what_follows_only_from_the_stronger_reading_is_unknown(claim, where):
    verdict = THEORY.prove(claim, where)
    assert verdict.verdict == "unknown"
    assert "Add hypotheses that each part" in verdict.reason


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("x > 1", ["hinge'(x) == 0", "x != 1"]),
        ("x > 1", "x != 1 and hinge'(x) == 0"),
        ("forall(u, u != 1 and hinge'(u) == 0, u > 1)", []),
        ("x == 1", "logarithm'(x) == 1"),
        ("f'(x) == h'(x)", ["gap'(x) == 0", SMOOTH]),
        (
            "f'(1) == h'(1)",
            ["forall(u, u > 0, gap'(u) == 0)", "forall(u, u > 0, f'(u) > 0 and h'(u) > 0)"],
        ),
        (
            "sum(i, N, gap'(i)) >= 0",
            ["sum(i, N, gap'(i)) == 0", "forall(i, index(i, N), f'(i) > 0 and h'(i) > 0)"],
        ),
    ],
)
def test_where_the_readings_agree_the_theorem_is_as_written(claim, where):
    verdict = THEORY.prove(claim, where)
    assert verdict.verdict == "proved"
    (theorem,) = symloss.verify(verdict.certificate)
    assert "each part" not in theorem.describe()


def test_a_derivative_in_the_claim_assumes_nothing():
    verdict = THEORY.prove("gap'(x) == 0", "f'(x) == h'(x)")
    assert verdict.verdict == "proved"
    assert "derivatives" not in verdict.certificate


def test_a_proof_of_the_stronger_reading_verifies_only_as_such():
    content = THEORY.prove("x > 1", ["hinge'(x) == 0", "x != 1"]).certificate
    (finding,) = content["findings"]
    rule, _, (implication, _) = content["steps"][finding["proof"]]
    assert rule == "split"
    content = content | {"findings": [finding | {"proof": implication}]}
    with pytest.raises(Rejected):
        symloss.verify(content)
    del content["derivatives"]
    (theorem,) = symloss.verify(content)
    assert "if each part of hinge has a derivative" in theorem.describe()
    with pytest.raises(Rejected, match="must be one of exact"):
        symloss.verify(content | {"derivatives": "any"})
