"""Results from the literature, real libraries' losses, and a corpus, all as users type them."""

import json
from fractions import Fraction
from pathlib import Path
from random import Random

import numpy as np
import pytest
import sympy

import symloss
from symloss import InputError, Loss

CORPUS = json.loads((Path(__file__).parents[2] / "corpus" / "classes.json").read_text("utf-8"))
CROSS_ENTROPY = "logsumexp(z) - z[y]"
CLAMP = "clamp(q/sum(q), 1e-7, 1 - 1e-7)"


def analyze(formula, where=(), *, at=(), theory=False, **options):
    result = symloss.analyze(Loss(formula, where, **options), at=at, all=theory)
    assert len(symloss.verify(result.certificate)) == len(result.theorems)
    return result


def verdicts(result, *names):
    return [result.properties[name].verdict for name in names]


def floats(vector):
    return [float(x) for x in vector]


def optimum(result):
    (text,) = result.to_dict()["optimum"]["at"].values()
    return [float(x) for x in text.strip("[]").split(",")]


@pytest.mark.parametrize("case", CORPUS, ids=lambda case: case["id"])
def test_the_corpus(case):
    result = analyze(case["loss"], classes=case["classes"], at=list(case["optimum"]))
    expected = ["proved" if holds else "refuted" for holds in case["expect"].values()]
    assert verdicts(result, *case["expect"]) == expected
    assert [optimum(result)] == [pytest.approx(x, abs=1e-6) for x in case["optimum"].values()]
    assert result.cross_check.status == "agrees"


def test_the_absolute_error_is_noise_tolerant_and_cross_entropy_is_not():
    """Ghosh, Kumar and Sastry (2017)."""
    assert analyze("sum(abs(q - y))", classes="any", theory=True).noise_tolerant
    assert not analyze(CROSS_ENTROPY, classes=5, theory=True).noise_tolerant
    assert "noise_tolerant" not in analyze("1 - q[y]", classes=3).properties


def test_crammer_singer_is_bayes_where_the_largest_posterior_exceeds_a_half():
    """Liu (2007)."""
    result = analyze("max(1 - y + z) - z[y]", classes=4)
    assert not result.calibrated
    assert result.bayes_above == sympy.Rational(1, 2)


def test_a_hinge_of_scores_that_add_up_to_zero_is_calibrated():
    """Lee, Lin and Wahba (2004)."""
    hinge = "sum((1 - y)*max(0, z + 1/(N - 1)))"
    result = analyze(hinge, classes=3, sum_zero=True, at="0.3,0.45,0.25")
    assert result.calibrated
    assert optimum(result) == [-0.5, 1, -0.5]


def test_samme_learns_a_multiple_of_the_centred_log_posterior():
    """Zhu, Zou, Rosset and Hastie (2009)."""
    result = analyze("exp(-z[y]/(N - 1))", classes="any", sum_zero=True, at="0.5,0.3,0.2")
    assert result.to_dict()["optimum"]["closed_form"] == "(N - 1)*(log(p) - mean(log(p)))"
    logarithms = np.log([0.5, 0.3, 0.2])
    assert optimum(result) == pytest.approx(2 * (logarithms - logarithms.mean()))
    assert result.optimum.free_symbols == set(sympy.symbols("N p"))


def test_unequal_margins_in_a_softmax_are_not_calibrated():
    """After Cao et al. (2019)."""
    result = analyze("logsumexp(z - m*y) - (z - m)[y]", "m=[1,2,3]", classes=3, at="0.35,0.33,0.32")
    assert not result.calibrated
    assert np.argmax(optimum(result)) == 2


def test_label_noise_mixes_the_posterior_with_the_other_classes():
    assert floats(analyze(CROSS_ENTROPY, classes=3, noise=0.2).optimum_at([0.6, 0.3, 0.1])) == [
        0.52,
        0.31,
        0.17,
    ]
    pairwise = analyze("sum((1 - y)*softplus(z - z[y]))", classes=3, noise=0.2, at="0.6,0.3,0.1")
    assert pairwise.calibrated
    assert optimum(pairwise) == pytest.approx([0.52, 0.31, 0.17])
    by_term = analyze("u**2", form="f", classes=3, independent=True, noise=0.2, at="0.6,0.3,0.1")
    assert optimum(by_term) == [0.52, 0.31, 0.17]
    assert not analyze("1 - q[y]", classes=3, noise=0.7).calibrated  # a wrong label is likelier


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("-log(q[y])", {"sum_zero": True}, "for scores z"),
        ("exp(-z[y])", {"sum_zero": True, "independent": True}, "not independent"),
        ("-log(q[y])", {"noise": 1.5}, "a chance"),
        ("-log(q[y])", {"noise": "q"}, "cannot depend on it"),
        ("sum(exp(z - z[y]))", {"noise": 0.1, "classes": "any"}, "needs --classes N"),
    ],
)
def test_options_that_do_not_fit_the_loss_are_refused(formula, options, message):
    with pytest.raises(InputError, match=message):
        Loss(formula, **{"classes": 3} | options)


@pytest.mark.parametrize("count", [10, 1000])
def test_keras_cross_entropy_is_proper_except_where_its_clamp_acts(count):
    result = analyze(f"-sum(y*log({CLAMP}))", classes=count)
    assert verdicts(result, "proper", "calibrated") == ["refuted", "proved"]
    assert result.to_dict()["within"]["outputs"] == ["1/10000000", "9999999/10000000"]
    assert floats(result.proper_within) == [3e-7, 1 - 1e-7]


def test_the_map_of_a_clamped_focal_loss_is_exported():
    loss = Loss(f"-sum(y*(1 - {CLAMP})**2*log({CLAMP}))/4", classes=10)
    source, scope = symloss.export(loss, to="numpy"), {}
    exec(source, scope)
    p = [Fraction(k, 55) for k in range(1, 11)]
    best = floats(symloss.analyze(loss).optimum_at(p))
    assert scope["to_probability"](np.array(best)) == pytest.approx(floats(p))
    assert "between 1.0e-7 and 0.9999999" in " ".join(source.split())


REVERSE = "-sum(clamp(softmax(z), 1e-7, 1)*log(clamp(y, 1e-4, 1)))"
SHARE = "softmax(z)*y + (1 - softmax(z))*(1 - y)"
REAL = {
    "multi-margin": ("sum((1 - y)*max(0, 1 - z[y] + z))/N", (), False),
    "symmetric": (f"({CROSS_ENTROPY})/10 {REVERSE}", (), True),
    "asymmetric": (f"-sum((0.9*y + 0.1/N)*log_softmax(z)*(1 - ({SHARE}))**(4 - 3*y))", (), True),
    "normalised": ("log_softmax(z)[y]/sum(log_softmax(z)) + 4*(1 - softmax(z)[y])", (), True),
    "z-loss": (f"{CROSS_ENTROPY} + 1e-4*logsumexp(z)**2", (), True),
    "distillation": (f"{CROSS_ENTROPY} - 4*sum(t*log_softmax(z/2))", "t=[0.2,0.3,0.5]", False),
    "lasso": (f"{CROSS_ENTROPY} + sum(abs(z))/10", (), False),
}


@pytest.mark.parametrize("name", REAL)
def test_real_losses_get_a_decision_and_an_optimum(name):
    formula, where, is_calibrated = REAL[name]
    result = analyze(formula, where, classes=3, at="0.6,0.25,0.15")
    assert bool(result.proper) == (name == "z-loss")
    assert bool(result.calibrated) == is_calibrated
    assert sum(optimum(result)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("formula", "best"),
    [
        (f"w[y]*({CROSS_ENTROPY})", "w*p/sum(w*p)"),
        ("-log_softmax(z + log(w))[y]", "p/w/sum(p/w)"),
        ("-w[y]*(1 - softmax(z)[y])**2*log_softmax(z)[y]", None),
    ],
)
def test_a_weight_for_each_of_thousands_of_classes_needs_no_longer_proof(formula, best):
    def steps(count):
        random = Random(0)
        weights = [0.5, 2, *(round(random.uniform(0.5, 2), 6) for _ in range(count - 2))]
        result = analyze(formula, f"w={weights}", classes=count)
        assert verdicts(result, "proper", "calibrated", "hessian_positive") == [
            "refuted",
            "refuted",
            "proved",
        ]
        assert result.to_dict()["optimum"]["closed_form"] == best
        return len(result.certificate["steps"])

    assert steps(3000) <= steps(30) + 5


def test_the_map_of_a_loss_with_a_ridge_on_the_scores_takes_the_scores():
    scope = {}
    exec(symloss.export(Loss(f"{CROSS_ENTROPY} + sum(z**2)/20", classes=3), to="numpy"), scope)
    p, z = np.array([0.6, 0.3, 0.1]), np.zeros(3)
    for _ in range(500):  # gradient descent on the risk
        z -= np.exp(z) / np.exp(z).sum() - p + z / 10
    assert scope["to_probability"](z) == pytest.approx(p)
