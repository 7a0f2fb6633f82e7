"""Shapes that code expects, and coupling or state that one small batch does not show."""

import random

import numpy as np
import pytest

from symloss import BatchCoupled, LiftError, from_code

LOGISTIC = "where(y == 1, softplus(-z), softplus(z))"


def logistic(z, y):
    assert z.shape == y.shape
    return np.logaddexp(0, z) - y * z


def cross_entropy(z, y):
    return np.log(np.exp(z).sum(1)) - z[np.arange(len(z)), y]


@pytest.mark.parametrize(
    ("code", "shapes"),
    [
        (lambda z, y: logistic(z.squeeze(1), y), "(B, 1) and targets of shape (B,)"),
        (lambda z, y: logistic(z[:, None], y), "(B,) and targets of shape (B, 1)"),
        (lambda z, y: logistic(z[:, 0, :, :], y), "(B, 1, 1, 1) and targets of shape (B, 1, 1)"),
    ],
)
def test_outputs_and_targets_may_differ_by_an_axis(code, shapes):
    lifted = from_code(code, output="logit")
    assert lifted.value == LOGISTIC
    assert shapes in repr(lifted)


def over_a_sequence(z, y):
    count, length, classes = z.shape
    return cross_entropy(z.reshape(count * length, classes), y.ravel())


@pytest.mark.parametrize(
    "code", [over_a_sequence, lambda z, y: cross_entropy(z.reshape(-1, 3), y.ravel())]
)
def test_classes_may_lie_on_the_last_axis(code):
    assert from_code(code, output="logit", classes=3).value == "logsumexp(z) - z[y]"


def dice(q, y, axes):
    return 1 - (2 * (q * y).sum(axes) + 1) / (q.sum(axes) + y.sum(axes) + 1)


@pytest.mark.parametrize("axes", [1, -1, (1, 2), (2, 3), (2, 3, 4)])
def test_dice_is_coupled_whichever_axes_hold_the_pixels(axes):
    lifted = from_code(lambda q, y: dice(q, y, axes), output="probability")
    assert lifted.problem.large_batch.over == "image"


def test_dice_for_each_class_is_coupled():
    def by_class(q, y):
        return dice(q.reshape(len(q), 3, -1), y.reshape(len(q), 3, -1), 2)

    lifted = from_code(by_class, output="probability", classes=3)
    assert [x.name for x in lifted.problem.large_batch.constants] == ["D[i]", "S[i]"]


@pytest.mark.parametrize("level", [0.05, 30])
def test_a_switch_on_the_mean_of_the_batch_is_coupling(level):
    with pytest.raises(BatchCoupled):
        from_code(lambda z, y: abs(logistic(z, y).mean() - level), output="logit")


@pytest.mark.parametrize(
    "hardest",
    [
        lambda losses: np.sort(losses)[-100_000:],
        lambda losses: losses[losses.argsort()[-512:]],
        lambda losses: sorted(losses)[-512:],
    ],
)
def test_mining_that_keeps_all_of_a_small_batch_is_coupling(hardest):
    with pytest.raises(BatchCoupled, match="sorts the examples"):
        from_code(lambda z, y: np.mean(hardest(logistic(z, y))), output="logit")


@pytest.mark.parametrize("shape", [(3,), (4,), (1, 3, 1, 1)])
def test_a_weight_for_each_label_is_not_averaged_away(shape):
    weights = np.arange(1.0, 1 + max(shape)).reshape(shape)

    def multilabel(z, y):
        return (weights * y + 1 - y) * logistic(z, y)

    with pytest.raises(LiftError, match=f"Add --classes {max(shape)}"):
        from_code(multilabel, output="logit")


class WarmUp:
    def __init__(self):
        self.step = 0

    def __call__(self, z, y):
        self.step += 1
        return logistic(z, y) * (1 + y * (self.step > 5000))


@pytest.mark.parametrize("code", [WarmUp, WarmUp(), WarmUp().__call__])
def test_a_schedule_that_starts_late_is_refused(code):
    with pytest.raises(LiftError, match="step changes at each call"):
        from_code(code, output="logit")


@pytest.mark.parametrize("code", [WarmUp, WarmUp()])
def test_one_moment_of_a_schedule_can_be_chosen(code):
    lifted = from_code(code, output="logit", arguments={"step": 6000})
    assert lifted.value == "where(y == 1, 2*softplus(-z), softplus(z))"


class Counting:
    def __init__(self):
        self.calls, self.sizes, self.positives = 0, [], np.zeros(1)

    def __call__(self, z, y):
        self.calls += 1
        self.sizes.append(len(z))
        self.positives += y.sum()
        return logistic(z, y)


def test_state_that_the_loss_ignores_is_allowed_and_put_back():
    code = Counting()
    assert from_code(code, output="logit").value == LOGISTIC
    assert (code.calls, code.sizes, code.positives.tolist()) == (0, [], [0])


@pytest.mark.parametrize("draw", [random.random, np.random.rand])
def test_a_rare_coin_flip_is_random(draw):
    with pytest.raises(LiftError, match="is random"):
        from_code(lambda z, y: logistic(z, 1 - y if draw() < 1e-12 else y), output="logit")
