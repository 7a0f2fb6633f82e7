"""Losses that couple a batch, as people write them."""

import jax
import jax.numpy as jnp
import numpy as np
import torch
import torch.nn.functional as F


def bce_dice(logits, target, smooth=1.0):
    q, y = torch.sigmoid(logits).view(-1), target.view(-1)
    dice = (2 * (q * y).sum() + smooth) / (q.sum() + y.sum() + smooth)
    return 0.5 * F.binary_cross_entropy(q, y) + (1 - dice)


def log_cosh_dice(logits, target):
    q = logits.sigmoid()
    x = 1 - (2 * (q * target).sum() + 1) / (q.sum() + target.sum() + 1)
    return torch.log((torch.exp(x) + torch.exp(-x)) / 2)


def focal_tversky(logits, target, alpha=0.7, beta=0.3, gamma=0.75):
    q, y = logits.sigmoid().flatten(1), target.flatten(1)
    tp, fp, fn = (q * y).sum(1), (q * (1 - y)).sum(1), ((1 - q) * y).sum(1)
    return ((1 - (tp + 1) / (tp + alpha * fn + beta * fp + 1)) ** gamma).mean()


def log_iou(logits, target):
    q = logits.sigmoid()
    intersection = (q * target).sum()
    union = q.sum() + target.sum() - intersection
    bce = F.binary_cross_entropy_with_logits(logits, target)
    return bce - torch.log((intersection + 1e-15) / (union + 1e-15))


def focal_after_the_mean(logits, target):
    ce = F.cross_entropy(logits, target)
    return (1 - torch.exp(-ce)) ** 2 * ce


def balanced_bce(logits, target):
    positives, negatives = target.sum(), (1 - target).sum()
    beta = negatives / (positives + negatives)
    weight = torch.where(target > 0.5, beta, 1 - beta)
    return F.binary_cross_entropy_with_logits(logits, target, weight=weight)


def mean_of_each_class(logits, target):
    each = F.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return each[target == 1].mean() + each[target == 0].mean()


def per_positive(logits, target):
    p, ce = logits.sigmoid(), F.binary_cross_entropy_with_logits(logits, target, reduction="none")
    pt = p * target + (1 - p) * (1 - target)
    focal = (0.25 * target + 0.75 * (1 - target)) * (1 - pt) ** 2 * ce
    return focal.sum() / max(1, int(target.sum().item()))


def soft_f1(logits, target):
    q, y = logits.softmax(1), F.one_hot(target, logits.shape[1]).float()
    tp, fp, fn = (q * y).sum(0), (q * (1 - y)).sum(0), ((1 - q) * y).sum(0)
    precision, recall = tp / (tp + fp + 1e-7), tp / (tp + fn + 1e-7)
    f1 = (2 * precision * recall / (precision + recall + 1e-7)).clamp(1e-7, 1 - 1e-7)
    return 1 - f1.mean()


def matthews(probs, target):
    tp, tn = (probs * target).sum(), ((1 - probs) * (1 - target)).sum()
    fp, fn = (probs * (1 - target)).sum(), ((1 - probs) * target).sum()
    root = torch.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return 1 - (tp * tn - fp * fn) / (root + 1)


def dice_by_class(logits, target):
    q, total = logits.softmax(1), 0.0
    for c in range(logits.shape[1]):
        y = (target == c).float()
        total += 1 - (2 * (q[:, c] * y).sum() + 1e-5) / (
            (q[:, c] ** 2).sum() + (y * y).sum() + 1e-5
        )
    return 0.5 * total / logits.shape[1] + 0.5 * F.cross_entropy(logits, target)


def inverse_frequency(logits, target):
    counts = torch.bincount(target.flatten(), minlength=logits.shape[1]).to(logits.dtype)
    return F.cross_entropy(logits, target, weight=counts.sum() / counts.clamp(min=1))


def weighted_ce_and_dice(logits, target):
    q, y = logits.softmax(1), F.one_hot(target, 3).permute(0, 3, 1, 2).to(logits)
    dice = (2 * (q * y).sum((0, 2, 3)) + 1) / ((q + y).sum((0, 2, 3)) + 1)
    weight = torch.tensor([0.2, 1.0, 2.0], dtype=logits.dtype)
    return F.cross_entropy(logits, target, weight=weight) + 1 - dice[1:].mean()


def channels_last_dice(logits, labels):
    q, y = jax.nn.softmax(logits), jax.nn.one_hot(labels, logits.shape[-1])
    overlap, size = jnp.sum(q * y, axis=(1, 2)), jnp.sum(q + y, axis=(1, 2))
    return 1 - jnp.mean((2 * overlap + 1e-6) / (size + 1e-6))


def numpy_jaccard(y_true, y_pred, smooth=100):
    intersection = np.sum(np.abs(y_true * y_pred))
    total = np.sum(np.abs(y_true) + np.abs(y_pred))
    return (1 - (intersection + smooth) / (total - intersection + smooth)) * smooth
