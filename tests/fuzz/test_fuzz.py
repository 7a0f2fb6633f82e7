"""A seeded sample of each fuzzer, and planted errors that the oracle has to notice."""

import random
from collections import Counter
from fractions import Fraction

import pytest

from tests.fuzz import certificates, claims, classes, evaluation, forgeries, losses, oracle, texts


@pytest.mark.parametrize(
    ("fuzzer", "cases", "expected"),
    [
        (claims, 100, {"proved", "refuted"}),
        (losses, 3, {"theorems agreed"}),
        (classes, 2, {"theorems agreed"}),
        (evaluation, 300, {"limits", "derivatives", "enclosures"}),
        (forgeries, 8, {"false goals resisted", "random steps"}),
        (certificates, 25, {"mutants rejected"}),
        (
            texts,
            600,
            {"formulas read", "formulas refused", "statements read", "certificates refused"},
        ),
    ],
    ids=["claims", "losses", "classes", "evaluation", "forgeries", "certificates", "texts"],
)
def test_a_seeded_sample_finds_nothing_wrong(fuzzer, cases, expected):
    counts = Counter(label for seed in range(cases) for label in fuzzer.run(random.Random(seed)))
    assert expected <= counts.keys()


@pytest.mark.parametrize(
    ("claim", "finding"),
    [
        ("x - 1 - log(x) > 0", {"verdict": "proved"}),
        ("x - 1 - log(x) + 10**(-40)*(x - 1) >= 0", {"verdict": "proved"}),
        ("(x - 1)/(x - 1) == 1", {"verdict": "proved"}),
        ("log(x) <= x - 1", {"verdict": "refuted", "counterexample": {"x": "2"}}),
        ("x > 0", {"verdict": "refuted", "counterexample": {"x": "-1"}}),
    ],
)
def test_the_oracle_catches_a_wrong_verdict_on_a_claim(claim, finding):
    case = claims.Case(claim, {"x": claims.Interval(Fraction(0), None)}, ({"x": Fraction(1)},))
    with pytest.raises(oracle.Wrong):
        claims.check(claim, case.where, finding, claims.points(case, random.Random(0)))


@pytest.mark.parametrize(
    ("loss", "finding"),
    [
        ("(q - y)**2 + 10**(-6)*q", {"property": "proper"}),
        ("0*q*y", {"property": "strictly_proper"}),
        ("abs(q - y)", {"property": "rank_preserving"}),
        ("(1 + y)*(q - y)**2", {"property": "calibrated"}),
        ("sqrt(abs(q - y))", {"property": "convex"}),
        ("(q - y)**2 + 10**(-40)*y", {"property": "symmetric"}),
        ("(q - y)**2 + abs(q - 1/3)", {"property": "hessian_positive"}),
        ("(q - y)**2", {"property": "proper", "counterexample": {"p": "1/3", "q": "1/2"}}),
        ("(q - y)**2", {"property": "calibrated", "counterexample": {"p": "1/3", "q": "1/2"}}),
        ("(q - y)**4", {"optimum": "p"}),
        ("(q - y)**4", {"posterior": "q", "on": ["0", "1"]}),
        ("(q - y)**2", {"at": "3/10", "between": ["0.301", "0.302"]}),
        ("(q - y)**2", {"threshold": "1/3"}),
        ("(q - y)**2", {"property": "noise_tolerant"}),
        ("abs(q - y)**3", {"property": "proper", "holds_on": ["1/10", "9/10"]}),
        ("abs(q - y)", {"minimisers": [["p < 1/2", [["0", "0", "[]"]]], ["p > 1/2", []]]}),
        ("abs(q - y)", {"minimisers": [["True", [["0", "1", "[]"]]]]}),
        ("0*q*y", {"minimisers": [["True", [["0", "1/2", "[]"]]]]}),
        ("(q - y)**2", {"minimal_risk": "p*(1 - p) + 10**(-6)"}),
        ("(q - y)**2", {"minimal_risk": "p*(1 - p) - 10**(-6)"}),
        ("(q - y)**2", {"minimal_risk_by_output": "q", "on": ["0", "1"]}),
        ("(q - y)**2", {"regret_bound": "regret**2/5", "risks": []}),
        ("(q - y)**2", {"regret_at_least": "regret**2/3"}),
        ("(q - y)**2", {"weight": "3", "of": None}),
        ("(q - y)**2", {"strongly_proper": "3", "weight": "2", "of": None}),
    ],
)
def test_the_oracle_catches_a_wrong_finding_on_a_loss(loss, finding):
    case = losses.Case({"loss": loss, "where": []}, loss, "q")
    with pytest.raises(oracle.Wrong):
        losses.check(case, finding, losses.oracles(case, random.Random(0)))
