"""Losses that are easy to mistake for another problem. Some have a planted bug, and say so."""

import numpy as np
import torch
import torch.nn.functional as F


def bce(z, y):
    return F.binary_cross_entropy_with_logits(z, y, reduction="none")


def poisson_full(log_rate, count):
    return F.poisson_nll_loss(log_rate, count, full=True)


def poisson_short(log_rate, count):
    return F.poisson_nll_loss(log_rate, count, full=False)


def tweedie(mean, amount):
    return (2 * amount / mean.sqrt() + 2 * mean.sqrt()).mean()


def huber_of_abs(z, y):
    """Bug: a negative target loses its sign."""
    return F.huber_loss(z, y.abs())


def padding_as_class_zero(z, y):
    """Bug: rows labelled -100 are trained on."""
    return F.cross_entropy(z, y.clamp(min=0))


def multilabel(z, hot):
    off, on = (z.exp() * (1 - hot)).sum(-1), ((-z).exp() * hot).sum(-1)
    return (off.log1p() + on.log1p()).mean()


def multilabel_first_only(z, hot):
    """Bug: of the labels that are on, one is used."""
    return multilabel(z, F.one_hot(hot.argmax(-1), hot.shape[-1]).to(z))


def target_first(outcome, forecast):
    return np.mean(np.where(outcome > forecast, 4, 1) * (outcome - forecast) ** 2)


def output_first(forecast, outcome):
    return target_first(outcome, forecast)


def reward(chosen, rejected):
    return -F.logsigmoid(chosen - rejected).mean()


def ipo(win, lose, ref_win, ref_lose, beta=0.1):
    return (((win - ref_win) - (lose - ref_lose) - 0.5 / beta) ** 2).mean()


def boolean_log_loss(y_true, y_pred):
    return -np.mean(np.where(~y_true, np.log(1 - y_pred), np.log(y_pred)))


def two_totals(logits, target):
    ce = bce(logits, target).mean()
    return {"loss": ce, "total_loss": ce + (logits**2).mean()}


def scores_then_loss(logits, target):
    return logits, bce(logits, target).mean()


def dice_plus_ce(z, y):
    """Dice for each image and class, over any number of spatial axes."""
    q, axes = z.softmax(1), list(range(2, z.ndim))
    hot = F.one_hot(y, z.shape[1]).movedim(-1, 1).to(q)
    dice = 1 - (2 * (q * hot).sum(axes) + 1e-5) / (q.sum(axes) + hot.sum(axes) + 1e-5)
    return dice.mean() + F.cross_entropy(z, y)


def soft_dice(q, y):
    return 1 - 2 * (q * y).sum() / (q.sum() + y.sum())


def at_most_128_negatives(logits, target):
    each = bce(logits, target)
    return (each[target == 1].sum() + each[target == 0][:128].sum()) / each.numel()


def clipped_in_place(y_true, y_pred):
    q = y_pred.copy()
    np.clip(q, 0.01, 0.99, out=q)
    return -np.mean(y_true * np.log(q) + (1 - y_true) * np.log(1 - q))


def z_loss(logits, y):
    return F.cross_entropy(logits, y) + 1e-4 * logits.logsumexp(-1).square().mean()


def renormalised_and_clamped(q, y):
    q = (q / q.sum(-1, keepdim=True)).clamp(1e-7, 1 - 1e-7)
    return -(y * q.log()).sum(-1).mean()


def masked(logits, y, mask):
    return (F.cross_entropy(logits, y, reduction="none") * mask).sum() / mask.sum()


def gaussian(output, target):
    mean, log_variance = output[:, 0], output[:, 1]
    return (log_variance + (target - mean) ** 2 * torch.exp(-log_variance)).mean() / 2


class Focal(torch.nn.Module):
    def __init__(self, alpha=0.25, gamma=2.0):
        super().__init__()
        self.alpha, self.gamma = alpha, gamma

    def forward(self, z, y):
        ce = bce(z, y)
        return (
            (self.alpha * y + (1 - self.alpha) * (1 - y)) * (1 - torch.exp(-ce)) ** self.gamma * ce
        ).mean()


weighted = torch.nn.CrossEntropyLoss(weight=torch.tensor([1.0, 2.0, 3.0]))
smoothed = torch.nn.CrossEntropyLoss(label_smoothing=0.1)
