"""Multi-label code is read as the loss of one label."""

import numpy as np
import pytest

import symloss
from symloss import from_code
from symloss.kernel.errors import InputError
from symloss.lift.errors import LiftError

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional
THREE = {"output": "logit", "classes": 3, "multilabel": True}


@pytest.mark.parametrize(
    "code", [nn.BCEWithLogitsLoss(reduction="sum"), nn.MultiLabelSoftMarginLoss()]
)
def test_a_sum_and_a_mean_over_the_labels_give_one_labels_loss(code):
    loss = from_code(code, **THREE).loss
    assert loss.formula == "where(y == 1, softplus(-z), softplus(z))"
    assert (loss.problem.task, loss.problem.classes) == ("multilabel", 3)


def test_each_labels_weight_moves_its_own_optimum_as_autograd_says():
    code = nn.BCEWithLogitsLoss(pos_weight=torch.tensor([1.0, 4.0, 0.5]))
    result = symloss.analyze(code, **THREE)
    assert result.loss.per_label == {"w": ("1", "4", "1/2")}
    formula = result.optimum
    best = [
        float(formula.subs({x: {"p": 0.25, "w": w}[x.name] for x in formula.free_symbols}))
        for w in (1, 4, 0.5)
    ]
    scores = torch.tensor(best, requires_grad=True)
    code(scores.expand(4, 3), torch.eye(4)[:, :3]).backward()
    assert scores.grad.abs().max() < 1e-6


def test_weights_that_add_up_to_one_share_a_parameter():
    def balanced(y_true, y_pred):
        share = np.array([0.1, 0.2, 0.4])
        on, off = y_true * np.log(y_pred), (1 - y_true) * np.log(1 - y_pred)
        return -np.sum((1 - share) * on + share * off)

    lifted = from_code(balanced, output="probability", classes=3, multilabel=True)
    assert lifted.where == ("w=[9/10, 4/5, 3/5]",)
    assert lifted.value == "where(y == 1, -w*log(q), (w - 1)*log(1 - q))"


def test_a_margin_for_each_label_is_a_parameter_too():
    def adjusted(logits, y):
        return F.binary_cross_entropy_with_logits(logits + logits.new_tensor([0, 1, 2.5]), y)

    lifted = from_code(adjusted, **THREE)
    assert lifted.where == ("w=[0, 1, 5/2]",)


@pytest.mark.parametrize(
    "code",
    [
        lambda z, hot: (((-z).exp() * hot).sum(-1).log1p() + (z.exp() * (1 - hot)).sum(-1)).mean(),
        lambda z, hot: ((F.softplus(z) - hot * z).sum(1) / (1 + hot.sum(1))).mean(),
        lambda z, hot: F.cross_entropy(z, hot),
    ],
)
def test_labels_that_interact_are_refused(code):
    with pytest.raises(LiftError, match="not a sum of one term for each label"):
        from_code(code, **THREE)


def test_labels_with_unlike_losses_are_not_averaged():
    def mixed(z, y):
        return (F.softplus(z[:, :2]) - y[:, :2] * z[:, :2]).sum() + (z[:, 2] - y[:, 2]).abs().sum()

    with pytest.raises(LiftError, match="different losses"):
        from_code(mixed, **THREE)


def test_the_number_of_labels_is_needed():
    with pytest.raises(InputError, match="--classes"):
        from_code(nn.BCEWithLogitsLoss(), output="logit", multilabel=True)
