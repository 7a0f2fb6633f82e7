"""Every minimiser, the theory of a loss, bounds on p and clamps, against known answers."""

import json
import pickle

import numpy as np
import pytest
import sympy

import symloss
from symloss.kernel.findings import Written
from symloss.numeric.evaluation import evaluate, mp

CLAMP = "min(max(q, 1e-7), 1 - 1e-7)"
CLAMPED_CROSS_ENTROPY = f"-y*log({CLAMP}) - (1 - y)*log(1 - {CLAMP})"
CLAMPED_FOCAL = f"-y*(1 - {CLAMP})**2*log({CLAMP}) - (1 - y)*{CLAMP}**2*log(1 - {CLAMP})"
ENTROPY = "-p*log(p) - (1 - p)*log(1 - p)"
LOG_REGRET = "((1 + regret)*log(1 + regret) + (1 - regret)*log(1 - regret))/2"


def same(found, expected, **setting):
    """Whether two formulas in p, or in the regret, agree at some posteriors."""
    for p in map(mp.mpf, (0.0625, 0.3125, 0.5, 0.875)):
        point = {"p": p, "regret": abs(2 * p - 1)} | {k: mp.mpf(x) for k, x in setting.items()}
        first, second = (evaluate(Written(text).term, point) for text in (found, expected))
        if first != second and not abs(first - second) < 1e-40:
            return False
    return True


def checked(loss, *where, **options):
    """The JSON of an analysis whose certificate verifies, and with which mpmath agrees."""
    result = symloss.analyze(loss, where, **options)
    assert len(symloss.verify(json.loads(json.dumps(result.certificate)))) == len(result.theorems)
    assert result.cross_check.status == "agrees"
    return result.to_dict()


@pytest.mark.parametrize(
    ("phi", "least", "greatest", "risk", "psi", "tolerant"),
    [
        (
            "max(0, 1 - u)",
            "where(p <= 1/2, -1, 1)",
            "where(p < 1/2, -1, 1)",
            "2*min(p, 1 - p)",
            "regret",
            False,
        ),
        ("max(0, 1 - u)**2", "2*p - 1", "2*p - 1", "4*p*(1 - p)", "regret**2", False),
        (
            "exp(-u)",
            "logit(p)/2",
            "logit(p)/2",
            "2*sqrt(p*(1 - p))",
            "1 - sqrt(1 - regret**2)",
            False,
        ),
        ("softplus(-u)", "logit(p)", "logit(p)", ENTROPY, LOG_REGRET, False),
        (
            "sigmoid(-u)",
            "where(p <= 1/2, -oo, oo)",
            "where(p < 1/2, -oo, oo)",
            "min(p, 1 - p)",
            "regret/2",
            True,
        ),
        (
            "min(1, max(0, 1 - u))",
            "where(p <= 1/2, -oo, 1)",
            "where(p < 1/2, -1, oo)",
            "min(p, 1 - p)",
            "regret",
            False,
        ),
    ],
)
def test_the_table_of_margin_losses(phi, least, greatest, risk, psi, tolerant):
    found = checked(phi, form="margin", all=True)
    assert same(found["optimum"]["least"], least)
    assert same(found["optimum"]["greatest"], greatest)
    assert same(found["theory"]["minimal_risk"], risk)
    assert same(found["theory"]["regret_bound"], psi)
    assert found["properties"]["noise_tolerant"]["verdict"] == ("proved" if tolerant else "refuted")
    assert found["no_posterior_map"] == (least != greatest)


@pytest.mark.parametrize(
    ("loss", "cases", "between"),
    [
        ("hinge", "1 if p > 1/2; -1 if p < 1/2; [-1, 1] if p == 1/2", True),
        ("min((q - y)**2, 1/2)", "1 if p > 1/2; 0 if p < 1/2; 0 and 1/2 and 1 if p == 1/2", False),
        (
            "where((2*y - 1)*z <= 0, 1, 0)",
            "(0, oo] if p > 1/2; [-oo, 0) if p < 1/2; [-oo, 0) and (0, oo] if p == 1/2",
            False,
        ),
    ],
)
def test_a_tie_is_given_in_full(loss, cases, between):
    result = symloss.analyze(loss)
    assert "; ".join(map(str, result.minimisers)) == cases
    assert result.to_dict()["optimum"]["all_between"] is between
    assert (result.least is None) == ("(" in cases)


def test_one_end_of_a_range_hides_no_formula():
    found = checked("gce")
    power = "p**2/(p**2 + (1 - p)**2)"
    assert same(found["optimum"]["least"], power, a=0.5)
    assert same(found["optimum"]["greatest"], "where(p < 1/2, 0, 1)", a=1)
    assert (found["posterior"], found["partial_posterior"]["when"]) == (None, "a < 1")
    assert not found["no_posterior_map"]


def test_lambert_w_solves_a_penalised_poisson_loss():
    found = checked("exp(z) - y*z + z**2/2")
    assert same(found["optimum"]["closed_form"], "p - lambertw(exp(p))")


def test_an_implicit_optimum_has_its_risk_by_output_and_a_bound():
    found = checked("focal", "gamma=2", all=True)
    theory = found["theory"]
    assert (found["optimum"]["kind"], theory["minimal_risk"]) == ("implicit", None)
    centre = evaluate(theory["minimal_risk_by_output"], {"q": mp.mpf(0.5)})
    assert abs(centre - mp.log(2) / 4) < 1e-60
    assert 0 < evaluate(theory["regret_at_least"], {"regret": mp.mpf(1)}) <= centre


def test_a_link_with_no_inverse_can_still_give_the_minimal_risk():
    assert same(checked("probit", all=True)["theory"]["minimal_risk"], ENTROPY)


def test_a_gap_that_is_not_convex_gives_way_to_its_chord():
    found = checked("sqrt(abs(q - y))", all=True)
    assert same(found["theory"]["regret_bound"], "regret/sqrt(2)")


def test_a_loss_that_is_not_calibrated_bounds_no_small_regret():
    found = checked("hinge", noise=("0.3", "0.1"), all=True)
    assert same(found["optimum"]["least"], "where(p <= 2/3, -1, 1)")
    assert same(found["theory"]["regret_bound"], "max(0, 3*regret - 1)/5")


def test_the_theory_is_computed_when_it_is_asked_for():
    result, p = symloss.analyze("mse"), sympy.Symbol("p")
    assert "theory" not in result.to_dict()
    assert (result.minimal_risk, result.weight) == (p * (1 - p), 2)
    assert not result.noise_tolerant
    assert pickle.loads(pickle.dumps(result.with_theory())).strongly_proper == 2


def test_bartlett_s_distance_weighted_discrimination():
    found = checked("where(u <= g, 2/g - u/g**2, 1/u)", "g > 0", form="margin")
    expected = "where(p < 1/2, -g*sqrt((1 - p)/p), g*sqrt(p/(1 - p)))"
    assert same(found["optimum"]["greatest"], expected, g=3)


@pytest.mark.parametrize(("loss", "constant"), [("bce", 4), ("exponential", 4), ("spherical", 1)])
def test_agarwal_s_strongly_proper_losses(loss, constant):
    assert symloss.analyze(loss).strongly_proper == constant


def test_buja_s_beta_family_is_convex_on_the_unit_square():
    result = symloss.analyze("u**a*(1 - u)**(b - 1)", form="h-prime")
    a, b, p = sympy.symbols("a b p")
    assert result.convex.to_dict()["holds_iff"] == "0 <= b <= 1 and 0 <= a <= 1"
    assert result.weight == p ** (a - 1) * (1 - p) ** (b - 1)


def test_natarajan_s_corrected_loss_learns_the_clean_logit():
    one = "((1 - s)*softplus(-z) - r*softplus(z))/(1 - r - s)"
    zero = "((1 - r)*softplus(z) - s*softplus(-z))/(1 - r - s)"
    corrected = f"y*{one} + (1 - y)*{zero}"
    assert symloss.analyze(corrected, "r + s < 1", noise=("r", "s")).sigmoid_is_posterior
    assert not symloss.analyze("logistic", noise="0.2").sigmoid_is_posterior


def test_bounds_on_the_posterior_bound_every_verdict():
    assert str(symloss.analyze("weighted-bce", "p > 1/2").calibrated.holds_iff) == "w >= 1"
    hinge = symloss.analyze("hinge", "p > 3/5")
    assert hinge.optimum == 1
    assert hinge.optimum_function()([0.2, 0.8]) == pytest.approx([-1, 1])
    assert all(x > 0.6 for k, x in hinge.rank_preserving.counterexample.items() if k[0] == "p")
    assert symloss.analyze(CLAMPED_CROSS_ENTROPY, "0.01 <= p <= 0.99").strictly_proper


def test_a_clamp_spoils_cross_entropy_only_where_it_acts():
    result, gap = symloss.analyze(CLAMPED_CROSS_ENTROPY), sympy.Rational(1, 10**7)
    spoilt = ("strictly_proper", "rank_preserving", "convex", "hessian_positive")
    assert not any(result.properties[name] for name in spoilt)
    assert result.holds_on == dict.fromkeys(spoilt, (gap, 1 - gap))


def test_export_works_through_a_clamp():
    module = {}
    exec(symloss.export(CLAMPED_FOCAL, to="numpy"), module)
    p = np.array([0.001, 0.2, 0.9])
    best = symloss.analyze("focal", "gamma=2").optimum_function()(p)
    assert module["to_probability"](best) == pytest.approx(p)
    assert 0 < module["to_probability"](np.array([0.0]))[0] < 1e-20
