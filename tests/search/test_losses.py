"""Losses that are not in the corpus, with answers worked out by calculus."""

import mpmath
import pytest

from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.text.parser import parse_condition
from symloss.numeric.evaluation import evaluate, mp
from symloss.search.binary.minimisers import every_minimiser
from symloss.search.binary.study import BinaryStudy
from symloss.search.budget import TIMED_OUT, Budget, Unknown
from symloss.search.claims import is_empty

COST = "where(q > c, c*(1 - y), (1 - c)*y)"
CLOGLOG = "-y*log(1 - exp(-exp(z))) + (1 - y)*exp(z)"
ENTROPY = "sigmoid(z)*softplus(-z) + sigmoid(-z)*softplus(z)"
GUARDED_FOCAL = "-y*(1 - q)**2*log(q + 1e-8) - (1 - y)*q**2*log(1 - q + 1e-8)"
LEAKED_WEIGHT = (
    "y*(1 - sigmoid(z)**(1/4))**2*softplus(-z) + 3*(1 - y)*(1 - sigmoid(-z)**(3/4))**2*softplus(z)"
)


def study(loss, *where, budget=None, **options):
    return BinaryStudy(
        LossStatement({"loss": loss, "where": list(where), **options}), budget or Budget()
    )


@pytest.mark.parametrize(
    ("loss", "name", "verdict"),
    [
        ("((q - y)**2 - (1/5 - y)**2)/where(q > 1/5, 16, 1)", "hessian_positive", "refuted"),
        (COST.replace("c", "0.3"), "rank_preserving", "refuted"),
        (CLOGLOG, "rank_preserving", "proved"),
        (CLOGLOG, "hessian_positive", "proved"),
        (LEAKED_WEIGHT, "rank_preserving", "proved"),
        ("(q - y)**2 + where(q == 1/3, -1e-10, 0)", "proper", "refuted"),
        ("(q - y)**2 - 1e-6*exp(-1e8*(q - 0.4)**2)", "proper", "refuted"),
        ("(q - y)**2 - 1e-6*exp(-1e8*(q - 0.4)**2)", "convex", "refuted"),
        ("(4*q*(1 - q) - y)**2", "calibrated", "refuted"),
        ("softplus(z) - y*z - 1e-30*z**2", "calibrated", "refuted"),
        ("(q**(1 + 1e-20) - y)**2", "rank_preserving", "proved"),
        ("(q - y)**2 + where(q == 1/4, 1, 0)", "proper", "refuted"),
        ("(q - y)**2 + where(q == 1/4, 1, 0)", "rank_preserving", "refuted"),
        ("1 - exp(-(q - y)**2/(2*0.3**2))", "calibrated", "proved"),
        ("1 - exp(-(1 - (2*y - 1)*z)**2/2)", "rank_preserving", "proved"),
        ("min(max(0, 1 - (2*y - 1)*z)**2, 4)", "rank_preserving", "proved"),
        ("(q - y)**2 + y*max(0, 1e-20 - q)", "symmetric", "refuted"),
        ("(q - y)**2 + (1 - y)*max(0, q - 1 + 1e-20)", "symmetric", "refuted"),
        (f"softplus(z) - y*z - ({ENTROPY})/10", "rank_preserving", "proved"),
        (GUARDED_FOCAL, "rank_preserving", "proved"),
        ("softplus(z) - y*z + max(0, z - 1000)**2", "calibrated", "proved"),
    ],
)
def test_a_verdict(loss, name, verdict):
    assert study(loss).verdict(name).finding["verdict"] == verdict


@pytest.mark.parametrize(
    ("loss", "options", "expected"),
    [
        ("exp(2*(q - y)) - 2*(q - y)", {}, lambda p: -mpmath.log(1 - p + p * mpmath.exp(-2)) / 2),
        ("softplus(-(2*y - 1)*(z - 1e-35))", {}, lambda p: mpmath.log(p / (1 - p)) + 1e-35),
        (CLOGLOG, {}, lambda p: mpmath.log(-mpmath.log(1 - p))),
        (
            "where(y == 1, where(z >= -18, -sigmoid(-z), 0), where(z >= -3, sigmoid(z), 0))",
            {"form": "gradient"},
            lambda p: mpmath.log(p / (1 - p)),
        ),
    ],
)
def test_an_irrational_optimum(loss, options, expected):
    low, high = study(loss, **options).optimum_at("0.3").finding["between"]
    with mpmath.workdps(60):
        assert mpmath.mpf(low) < expected(mpmath.mpf("0.3")) < mpmath.mpf(high)
        assert mpmath.mpf(high) - mpmath.mpf(low) < 1e-30


@pytest.mark.parametrize(
    ("loss", "where", "name", "expected"),
    [
        (COST, "0 < c < 1", "rank_preserving", "False"),
        (COST, "0 < c < 1", "symmetric", "False"),
        (COST, "0 < c < 1", "calibrated", "False"),
        ("(1 + (c - 1)*y)*sqrt(abs(q - y))", "c > 0", "calibrated", "c == 1"),
        ("log(1 + (q - y)**2/c**2)", "c > 0", "rank_preserving", "c >= 1/2"),
        ("-y*log(q) - (1 - y)*log(1 - q) + c*q**2", "c >= 0", "calibrated", "c == 0"),
        ("exp(c*(q - y)) - c*(q - y)", "c > 0", "calibrated", "False"),
        # The second derivative is exp(z - 3) - c*(z - 2), which touches 0 at z = 3 when c = 1.
        ("exp(z - 3) - c*(z - 2)**3/6 - y*z", "c > 0", "convex", "c <= 1"),
    ],
)
def test_a_region(loss, where, name, expected):
    found = study(loss, where).region(name).finding["holds_iff"]
    differ = f"{where} and (({found}) and not ({expected}) or ({expected}) and not ({found}))"
    assert is_empty(parse_condition(differ), Budget())


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("sqrt(1 + z**2) - (2*y - 1)*z", lambda p: (2 * p - 1) / (2 * mpmath.sqrt(p * (1 - p)))),
        ("1 - cos(pi*(q - y)/2)", lambda p: 2 * mpmath.atan(p / (1 - p)) / mpmath.pi),
        (
            "((2*q - 1)**3/2 + 1/2 - y)**2",
            lambda p: (1 + mpmath.sign(2 * p - 1) * mpmath.cbrt(abs(2 * p - 1))) / 2,
        ),
    ],
)
def test_a_closed_form(loss, expected):
    found = study(loss).closed_form().finding["optimum"]
    for p in (0.25, 0.875):
        assert float(evaluate(found, {"p": mp.mpf(p)})) == pytest.approx(float(expected(p)))


def test_a_rising_link_settles_an_optimum_of_a_loss_that_is_not_convex():
    loss = study("y*sqrt(sigmoid(-z))*softplus(-z) + (1 - y)*sqrt(sigmoid(z))*softplus(z)")
    low, _ = loss.optimum_at("0.1").finding["between"]
    slope = mpmath.diff(
        lambda z: sum(
            weight * mpmath.sqrt(mpmath.sigmoid(x)) * mpmath.log1p(mpmath.exp(x))
            for weight, x in ((0.1, -z), (0.9, z))
        ),
        mpmath.mpf(low),
    )
    assert abs(slope) < 1e-12
    assert loss.budget.used < 8000


def test_a_convex_loss_is_decided_by_its_tangents():
    loss = study("-y*log(q) - (1 - y)*max(q - m, 0)**4*log(1 - max(q - m, 0))", "0 <= m < 1/2")
    assert "tangent" in loss.threshold().proof.rules
    assert loss.budget.used < 2000


def test_a_formula_is_not_tried_where_the_minimiser_is_infinite():
    loss = study("min(softplus(-(2*y - 1)*z), 5)")
    assert isinstance(loss.closed_form(), Unknown)
    assert loss.budget.used < 200


def test_a_closed_form_whose_equation_degenerates_at_irrational_outputs():
    loss = study("-y*log(q) - (1 - y)*log(1 - q) - 4*(1 - y*q - (1 - y)*(1 - q))")
    assert "optimum" in loss.closed_form().finding
    assert loss.budget.used < 2000


def test_a_tie_at_both_ends_of_a_sum_of_square_roots():
    loss = study("sqrt(abs(q - y))")
    assert every_minimiser(loss).finding["minimisers"][-1][0] == "p == 1/2"
    assert loss.budget.used < 1000


def test_two_bounds_on_a_parameter_are_written_as_a_chain():
    family = study("u**r*(1 - u)**(r - 1)", form="f-prime")
    assert family.region("convex").finding["holds_iff"] == "0 <= r <= 1"


def test_an_optimum_whose_first_digits_are_all_nines():
    found = study("abs(q - y)**1.01").optimum_at("0.85").finding["between"]
    assert found == [f"{'9' * 38}e-38", "1"]  # it is about 1 - (3/17)**100


@pytest.mark.parametrize(
    ("loss", "on", "output", "p"),
    [
        ("where(abs(q - y) < 1/4, (q - y)**2, abs(q - y)/2 - 1/16)", ["0", "1"], 0.125, 1 / 3),
        ("where(abs(q - y) < 1/4, (q - y)**2, abs(q - y)/2 - 1/16)", ["0", "1"], 0.625, 1 / 2),
        ("-log(max(y*q + (1 - y)*(1 - q), 1e-12))", ["1/1000000", "999999/1000000"], 0.25, 1 / 4),
    ],
)
def test_a_posterior_map_across_a_flat_piece_or_short_of_a_clamp(loss, on, output, p):
    found = study(loss).posterior().finding
    assert found["on"] == on
    assert float(evaluate(found["posterior"], {"q": mp.mpf(output)})) == pytest.approx(p)


def test_a_threshold_that_is_almost_a_half():
    loss = study("-y*log(q + 1e-7) - (1 - y)*log(1 - q)")
    assert loss.threshold().finding == {"threshold": "5000001/10000001"}


def test_a_long_question_does_not_hold_up_a_short_one():
    loss, asked = study("(q - y)**2"), []

    def question(name, steps):
        def ask():
            asked.append(name)
            loss.budget.spend(steps)
            return Unknown(name)

        return ask

    questions = {
        name: question(name, n) for name, n in (("endless", 10**9), ("long", 4000), ("short", 1))
    }
    answers = loss.in_rounds(questions)
    assert asked == ["endless", "long", "short", "endless", "long", "endless", "endless"]
    assert [answer.reason for answer in answers.values()] == [
        "the search ran out of steps",
        "long",
        "short",
    ]


def test_nothing_is_searched_after_the_deadline():
    assert study("(q - y)**2", budget=Budget(-1)).verdict("proper") is TIMED_OUT
