"""Unmodified losses from torch, kornia, optax, torchvision and timm are lifted and analysed."""

import importlib
import importlib.util
import sys

import pytest
import sympy

import symloss
from symloss.testing.code import assert_implements

FOCAL = ["gamma=2", "alpha=1/4"]


@pytest.fixture(scope="module")
def nn():
    return pytest.importorskip("torch").nn


@pytest.fixture(scope="module")
def vision(nn):
    """Imports a loss module alone: these packages' initialisers need compiled operators."""
    packages = ("torchvision", "torchvision.ops", "timm")
    for name in packages:
        if (spec := importlib.util.find_spec(name)) is None:
            pytest.skip(f"{name} is not installed")
        sys.modules.setdefault(name, importlib.util.module_from_spec(spec))
    yield importlib.import_module
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]


def verdicts(analysis, *names):
    return [analysis.properties[name].verdict for name in names]


def test_bce_is_proper_with_its_clamps_and_cross_entropy_without(nn):
    assert symloss.analyze(nn.BCELoss(), output="probability").strictly_proper
    assert_implements(nn.BCELoss(), "cross-entropy", output="probability", ignore_clamps=True)


def test_bce_with_logits_for_every_positive_weight(nn):
    analysis = symloss.analyze(nn.BCEWithLogitsLoss, "pos_weight > 0", output="logit")
    assert str(analysis.sigmoid_is_posterior.holds_iff) == "Eq(pos_weight, 1)"
    assert str(analysis.threshold) == "1/(pos_weight + 1)"
    assert analysis.rank_preserving


def test_bce_with_logits_as_an_instance(nn):
    loss = nn.BCEWithLogitsLoss(pos_weight=pytest.importorskip("torch").tensor([3.0]))
    assert symloss.compare(loss, "weighted-bce", output="logit").matched == {"w": 3}


def test_cross_entropy_with_label_smoothing(nn):
    lifted = symloss.from_code(nn.CrossEntropyLoss(label_smoothing=0.1), output="logit", classes=3)
    analysis = symloss.analyze(lifted)
    assert verdicts(analysis, "proper", "calibrated", "convex") == ["refuted", "proved", "proved"]
    assert analysis.optimum.equals(sympy.sympify("9*p/10 + 1/30"))
    matched = symloss.compare(lifted, "label-smoothing", classes=3).matched
    assert matched == {"eps": sympy.Rational(1, 10)}


def test_soft_margin(nn):
    lifted = symloss.from_code(nn.SoftMarginLoss(), output="logit", labels=(1, -1))
    assert symloss.analyze(lifted).sigmoid_is_posterior
    assert {hazard.kind for hazard in lifted.hazards} == {"infinite", "nan"}
    assert "--labels 1 -1" in repr(symloss.from_code(nn.SoftMarginLoss(), output="logit"))


def test_huber(nn):
    analysis = symloss.analyze(nn.HuberLoss(delta=0.5), output="probability")
    assert verdicts(analysis, "proper", "convex", "calibrated") == ["refuted", "proved", "proved"]
    assert analysis.optimum_at("0.1") == sympy.Rational(1, 18)
    assert symloss.analyze(nn.HuberLoss(), output="probability").strictly_proper


def check_focal(code):
    assert_implements(code, symloss.Loss("alpha-focal", FOCAL), output="logit")
    analysis = symloss.analyze(code, output="logit")
    assert verdicts(analysis, "sigmoid_is_posterior", "rank_preserving") == ["refuted", "proved"]
    assert analysis.threshold == sympy.Rational(3, 4)


def test_kornia_focal(nn):
    check_focal(pytest.importorskip("kornia.losses").binary_focal_loss_with_logits)


def test_torchvision_focal(vision):
    focal = vision("torchvision.ops.focal_loss").sigmoid_focal_loss
    check_focal(focal)
    assert_implements(focal, "alpha-focal", ["0 < alpha < 1", "gamma > 0"], output="logit")


def test_timm_asymmetric_without_a_margin_is_the_papers_formula(vision):
    loss = vision("timm.loss").AsymmetricLossMultiLabel(clip=0)
    paper = symloss.Loss("asymmetric", ["gamma_pos=1", "gamma_neg=4"])
    assert_implements(loss, paper, output="logit", ignore_clamps=True)


def test_timm_asymmetric_moves_across_the_threshold_when_its_weight_is_detached(vision):
    loss = vision("timm.loss").AsymmetricLossMultiLabel
    pair = [
        symloss.from_code(
            loss(disable_torch_grad_focal_loss=flag), output="logit", ignore_clamps=True
        )
        for flag in (False, True)
    ]
    result = symloss.compare(*pair, at="0.1")
    shares = [float(1 / (1 + sympy.exp(-z))) for z in result.optima]
    assert (result.relation, shares) == ("different", pytest.approx([0.468, 0.528], abs=5e-4))
    analysis = symloss.analyze(loss(disable_torch_grad_focal_loss=True), output="logit")
    assert verdicts(analysis, "sigmoid_is_posterior", "calibrated") == ["refuted", "refuted"]


def test_optax_sigmoid_cross_entropy():
    loss = pytest.importorskip("optax").sigmoid_binary_cross_entropy
    analysis = symloss.analyze(loss, output="logit")
    assert verdicts(analysis, "sigmoid_is_posterior", "convex") == ["proved", "proved"]


def test_optax_focal():
    lifted = symloss.from_code(pytest.importorskip("optax").sigmoid_focal_loss, output="logit")
    assert symloss.compare(lifted, "focal").matched == {"gamma": 2}
    analysis = symloss.analyze(lifted)
    assert verdicts(analysis, "sigmoid_is_posterior", "calibrated") == ["refuted", "proved"]


def test_optax_hinge():
    hinge = pytest.importorskip("optax").hinge_loss
    analysis = symloss.analyze(symloss.from_code(hinge, output="logit", labels=(1, -1)))
    assert verdicts(analysis, "calibrated", "rank_preserving") == ["proved", "refuted"]
    assert analysis.optimum_at("0.8") == 1
