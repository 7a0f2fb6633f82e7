"""Code that couples a batch: its effective loss against real autograd and real training."""

import json
import pickle
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import sympy

import symloss
from symloss import BatchCoupled, from_code
from symloss.lift.lifting import as_callable
from symloss.testing import assert_property

torch = pytest.importorskip("torch")
F = torch.nn.functional
FAULTS = Path(__file__).parents[2] / "faults" / "losses.py"
WRITTEN = Path(__file__).with_name("coupled_losses.py")


def dice(q, y, smooth=0.0):
    return 1 - (2 * (q * y).sum() + smooth) / (q.sum() + y.sum() + smooth)


def bce(z, y):
    return F.binary_cross_entropy_with_logits(z, y)


def evaluate(text, names):
    """A formula or a definition as the report shows it, in torch. Rows are examples."""
    functions = {
        "sum": lambda x: x.sum(1, keepdim=True),
        "mean": lambda x: x.mean(0, keepdim=True),
        "softmax": lambda x: x.softmax(1),
        "logsumexp": lambda x: x.logsumexp(1, keepdim=True),
        "max": lambda x, floor: x.clamp(min=floor),
        "softplus": F.softplus,
        **{name: getattr(torch, name) for name in ("where", "sigmoid", "log", "sqrt", "exp")},
    }
    return eval(re.sub(r"\[(\d+)\]", r"[:, [\1]]", text.replace("[i]", "")), functions | names)


def assert_has_the_gradient(code, lifted, arrange=lambda rows: rows.T[None, :, None], index=None):
    """In one large image, with the constants worked out from the definitions that are shown."""
    generator, classes = torch.Generator().manual_seed(0), lifted.classes
    count = classes or 2
    labels = torch.multinomial(torch.arange(1.0, count + 1), 60_000, True, generator=generator)
    y = F.one_hot(labels, count).double()[:, 0 if classes else 1 :]
    z = torch.randn(y.shape, generator=generator, dtype=torch.float64) + 2 * y - 1
    output = (z if lifted.output == "z" else z.sigmoid()).requires_grad_()
    names = {lifted.output: output.detach(), "y": y}
    for constant in lifted.problem.large_batch.constants:
        names[constant.name.removesuffix("[i]")] = evaluate(constant.definition, names)
    for condition in lifted.where:
        if listed := re.fullmatch(r"(\w+)=(\[.*)", condition):
            names[listed[1]] = torch.tensor(eval(listed[2]), dtype=torch.float64)
        else:
            parts = re.split(r" ([<>]) ", condition)
            for k in range(1, len(parts), 2):
                assert evaluate(" ".join(parts[k - 1 : k + 2]), names).all(), condition
    effective = evaluate(lifted.value, names | {lifted.output: output}).sum()
    target = arrange(y) if index is None else index(labels)
    expected, actual = (
        torch.autograd.grad(loss, output)[0] for loss in (effective, code(arrange(output), target))
    )
    assert torch.allclose(actual / actual.norm(), expected / expected.norm(), rtol=2e-3, atol=1e-6)


def as_image(labels):
    return labels[None, None]


@pytest.mark.parametrize(
    "name",
    [
        "bce_dice",
        "log_cosh_dice",
        "focal_tversky",
        "log_iou",
        "balanced_bce",
        "mean_of_each_class",
        "per_positive",
        "matthews",
    ],
)
def test_binary_losses_as_people_write_them(name):
    code = as_callable(f"{WRITTEN}:{name}")
    lifted = from_code(code, output="probability" if name == "matthews" else "logit")
    assert_has_the_gradient(code, lifted)


@pytest.mark.parametrize(
    "name",
    [
        "focal_after_the_mean",
        "soft_f1",
        "dice_by_class",
        "inverse_frequency",
        "weighted_ce_and_dice",
    ],
)
def test_losses_of_classes_as_people_write_them(name):
    code = as_callable(f"{WRITTEN}:{name}")
    lifted = from_code(code, output="logit", classes=3)
    if name == "soft_f1":
        assert_has_the_gradient(code, lifted, lambda rows: rows, lambda labels: labels)
    else:
        assert_has_the_gradient(code, lifted, index=as_image)


def test_other_frameworks_give_the_same_formulas():
    lifted = from_code(f"{WRITTEN}:channels_last_dice", output="logit", classes=3)
    assert lifted.value == "sum(softmax(z)[i]*(D[i] - 2*y[i])/S[i])"
    assert (
        from_code(f"{WRITTEN}:numpy_jaccard", output="probability").value
        == "where(y == 1, -q, J*q)"
    )


@pytest.mark.parametrize(
    ("name", "settings", "classes"),
    [
        ("DiceLoss", {"sigmoid": True, "squared_pred": True, "batch": True}, None),
        ("DiceFocalLoss", {"sigmoid": True}, None),
        ("DiceFocalLoss", {"softmax": True}, 3),
        ("DiceCELoss", {"softmax": True, "include_background": False}, 21),
    ],
)
def test_monai(name, settings, classes):
    code = getattr(pytest.importorskip("monai.losses"), name)(**settings)
    lifted = from_code(code, output="logit", classes=classes)
    assert lifted.problem.large_batch.over == ("batch" if "batch" in settings else "image")
    assert_has_the_gradient(code, lifted)


def test_kornia():
    losses = pytest.importorskip("kornia.losses")
    for code in (losses.DiceLoss(average="macro"), losses.TverskyLoss(0.3, 0.7)):
        assert_has_the_gradient(code, from_code(code, output="logit", classes=3), index=as_image)


def test_class_weights_tilt_the_posterior():
    result = symloss.analyze(f"{FAULTS}:weighted", output="logit", classes=3)
    assert result.optimum_at([0.6, 0.3, 0.1]) == tuple(sympy.Rational(k, 5) for k in (2, 2, 1))
    assert result.convex.verdict == "proved"  # its weights come from the labels alone
    assert "large batches" in result.problem.sentence
    assert result.to_dict()["problem"]["large_batch"]["over"] == "batch"


@pytest.mark.parametrize(("classes", "last"), [(100, 0.25), (1000, 0.5)])
def test_a_weighted_mean_of_many_classes(classes, last):
    weights = 1 + torch.arange(classes) % (7 if classes == 1000 else 1) / 4
    weights[-1] = last
    lifted = from_code(torch.nn.CrossEntropyLoss(weight=weights), output="logit", classes=classes)
    assert eval(lifted.where[0].removeprefix("w=")) == weights.tolist()
    assert lifted.problem.large_batch is not None


def test_training_on_mixed_posteriors_cuts_at_half_the_dice_score():
    result = symloss.analyze(f"{FAULTS}:soft_dice", output="probability")
    (constant,) = json.loads(json.dumps(result.to_dict()))["problem"]["large_batch"]["constants"]
    assert (constant["name"], constant["range"]) == ("D", "0 < D < 1")
    posteriors = torch.arange(1, 20) / 20
    labels = (torch.arange(200) < (200 * posteriors[:, None]).round()).float()
    z = torch.zeros(19, 1, requires_grad=True)
    optimiser = torch.optim.Adam([z], lr=0.2, eps=1e-12)
    for _ in range(400):
        optimiser.zero_grad()
        (loss := dice(z.sigmoid().expand(19, 200), labels)).backward()
        optimiser.step()
    threshold = float(result.threshold.subs("D", 1 - loss.item()))
    assert 0.3 < threshold < 0.4
    assert torch.allclose(z.sigmoid()[:, 0], (posteriors > threshold).float(), atol=0.02)


def test_each_of_several_labels_has_its_own_dice_score():
    def by_label(q, y):
        return (1 - 2 * (q * y).sum(0) / (q.sum(0) + y.sum(0))).mean()

    for code, words in ((by_label, "its own constants"), (dice, "share their constants")):
        lifted = from_code(code, output="probability", classes=4, multilabel=True)
        assert lifted.value == "where(y == 1, q*(D - 2)/2, D*q/2)"
        assert words in repr(lifted)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (lambda z, y: (z * (1 - 2 * y)).exp().flatten().topk(3).values.mean(), "ranks"),
        (lambda z, y: (bce(z, y) - 0.05).abs(), "switches on a mean"),
        (lambda z, y: (bce(z, y) - 30) ** 2, "fall or rise"),
        (lambda z, y: bce(z, y) + (z.sigmoid().mean() - y.mean()) ** 2, "once the model is calib"),
        (lambda z, y: bce(z, y) * y.numel() + dice(z.sigmoid(), y), "grow differently"),
        (lambda z, y: 1 - (z.sigmoid() * y).sum() / (z.sigmoid() + y).sum().detach(), "detached"),
    ],
)
def test_what_has_no_effective_loss_is_refused_with_the_reason(code, reason):
    with pytest.raises(BatchCoupled, match=reason) as refusal:
        from_code(code, output="logit")
    rows = re.findall(r"p = 0\.\d +(.*)", str(refusal.value))
    assert len(set(rows)) == len(rows)  # a table that says the same of every posterior is left out


def test_a_root_mean_square_may_be_a_regression_loss():
    with pytest.raises(symloss.InputError, match="--regression"):
        symloss.analyze(lambda z, y: F.mse_loss(z, y).sqrt(), output="logit")


def test_a_linear_effective_loss_does_not_make_dice_convex():
    with pytest.raises(AssertionError, match="not applicable"):
        assert_property(dice, "convex", output="probability")


def test_a_gate_does_not_vouch_for_the_means_of_each_image():
    def by_image(q, y):
        return ((q - y) ** 2).flatten(1).mean(1).sqrt().mean()

    with pytest.raises(symloss.InputError, match="each image"):
        assert_property(by_image, "proper", output="probability")
    assert_property(lambda q, y: ((q - y) ** 2).mean().sqrt(), "proper", output="probability")


def test_compare_shows_a_batch_that_two_losses_rank_oppositely():
    def by_image(q, y):
        q, y = q.flatten(1), y.flatten(1)
        return (1 - 2 * (q * y).sum(1) / (q + y).sum(1)).mean()

    result = symloss.compare(dice, by_image, output="probability")
    assert (result.relation, result.meets("rescaled")) == ("different", "refuted")
    batch = json.loads(json.dumps(result.to_dict()))["batch"]
    y = torch.tensor(batch["labels"])
    before, after = (
        [float(f(torch.tensor(q), y)) for f in (dice, by_image)] for q in batch["probabilities"]
    )
    assert np.allclose([before, after], batch["values"], atol=1e-6)
    assert (after[0] - before[0]) * (after[1] - before[1]) < 0
    assert "oppositely" in repr(result)


def test_effective_losses_that_read_alike_are_not_called_identical():
    assert (
        symloss.compare(dice, partial(dice, smooth=1.0), output="probability").meets("identical")
        == "refuted"
    )
    assert symloss.compare(dice, dice, output="probability").relation == "unknown"
    result = symloss.compare(
        f"{FAULTS}:weighted", "-sum([1,2,3]*y*log_softmax(z))", output="logit", classes=3
    )
    assert (result.relation, result.meets("identical")) == ("same_optimum", "unknown")


def test_a_coupled_lift_can_be_sent_between_processes():
    lifted = from_code(lambda q, y: dice(q, y), output="probability")
    assert repr(pickle.loads(pickle.dumps(lifted))) == repr(lifted)
    assert json.dumps(lifted.to_dict())
