"""The numerical cross-check, given true findings and planted false ones."""

import pytest

from symloss import Contradiction, Loss
from symloss.analysis.binary.cross_check import BinaryChecker
from symloss.kernel.binary.findings import binary_finding
from symloss.kernel.terms import num
from symloss.search.budget import Budget


def checker(loss, settings=()):
    return BinaryChecker(Loss(loss).reading, settings, Budget(None))


@pytest.mark.parametrize(
    ("loss", "finding"),
    [
        ("mse", {"optimum": "p"}),
        ("abs(q-y)**3", {"optimum": "sqrt(p)/(sqrt(p) + sqrt(1-p))"}),
        ("exponential", {"posterior": "sigmoid(2*z)", "on": ["0", "1"]}),
        ("hinge", {"at": "0.3", "between": ["-1", "-1"]}),
        ("mae", {"at": "0.8", "between": ["1", "1"]}),
        ("sigmoid-loss", {"at": "0.3", "between": ["-oo", "-oo"]}),
        ("ramp", {"minimisers": [["p == 1/2", [["-oo", "-1", "[]"], ["1", "oo", "[]"]]]]}),
        ("mse", {"minimal_risk": "p*(1 - p)"}),
        ("-log(1 + erf((2*y-1)*z))", {"posterior": "(1 + erf(z))/2", "on": ["0", "1"]}),
    ],
)
def test_it_agrees_with_true_optima(loss, finding):
    result = checker(loss).check([binary_finding(finding)])
    assert (result.status, result.digits) == ("agrees", 30)


def test_a_loss_given_by_its_derivative_is_checked_at_sample_parameters():
    assert (
        checker("r-family", [{"r": num(2)}]).check([binary_finding({"optimum": "p"})]).status
        == "agrees"
    )


@pytest.mark.parametrize(
    ("loss", "planted"),
    [
        ("abs(q-y)**3", {"optimum": "p"}),
        ("mse", {"optimum": "p + 1e-5"}),
        ("logistic", {"at": "0.3", "between": ["-0.8000001", "-0.8"]}),
        ("1 - (q-y)**2", {"optimum": "p"}),
        ("abs(q-y)**3", {"property": "proper", "verdict": "proved"}),
        ("exponential", {"property": "sigmoid_is_posterior", "verdict": "proved"}),
        ("savage", {"property": "convex", "verdict": "proved"}),
        ("poisson", {"property": "symmetric", "verdict": "proved"}),
    ],
)
def test_it_catches_a_planted_wrong_result(loss, planted):
    with pytest.raises(Contradiction, match="Arb confirms"):
        checker(loss).check([binary_finding(planted)])


@pytest.mark.parametrize(
    ("loss", "finding"),
    [
        ("mse", {"posterior": "q**2", "on": ["0", "1"]}),
        ("mse", {"at": "0.3", "between": ["0", "0"]}),
        ("-9*y*log(q) - (1-y)*log(1-q)", {"property": "calibrated", "verdict": "proved"}),
        ("sigmoid-loss", {"at": "0.3", "between": ["oo", "oo"]}),
        ("ramp", {"minimisers": [["True", [["-oo", "oo", "[]"]]]]}),
        ("ramp", {"minimisers": [["p < 1/2", [["-2", "-1", "[]"]]]]}),
        ("mse", {"minimal_risk": "p*(1 - p) - 1e-5"}),
        ("ramp", {"property": "calibrated", "verdict": "proved"}),
    ],
)
def test_what_it_cannot_confirm_is_inconclusive(loss, finding):
    result = checker(loss).check([binary_finding(finding)])
    assert result.status == "inconclusive"
    assert result.reason


def test_evidence_names_a_point_only_where_one_seems_to_fail():
    assert "seems to fail near y = " in checker("savage").evidence("convex")
    assert "no failure" in checker("mse").evidence("convex")
