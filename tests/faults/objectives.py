"""Boosting objectives that are easy to misread. Some have a planted bug, and say so."""

import numpy as np
from scipy.special import expit, softmax


def swapped(y_pred, y_true):
    """Bug: the scikit-learn interfaces pass the labels first, whatever the names."""
    q = expit(y_pred)
    return q - y_true, q * (1 - q)


def short_names(a, b):
    return swapped(b, a)


def huber(raw, data):
    return np.clip(raw - data.get_label(), -0.9, 0.9), np.ones_like(raw)


def clipped_in_place(raw, data):
    g = raw - data.get_label()
    np.clip(g, -10, 10, out=g)
    return g, np.ones_like(raw)


def pinball(y_true, raw):
    return np.where(raw > y_true, 0.1, -0.9), np.ones_like(raw)


def squared_log(raw, data):
    gap = np.log1p(raw) - np.log1p(data.get_label())
    return gap / (1 + raw), (1 - gap) / (1 + raw) ** 2


def flat(raw, data):
    """Right for XGBoost, wrong for LightGBM."""
    q = softmax(raw, axis=1)
    return (q - np.eye(3)[data.get_label().astype(int)]).flatten(), (2 * q * (1 - q)).flatten()


def uncast(raw, data):
    """Bug: both libraries give float labels, which cannot index."""
    q = softmax(raw, axis=1)
    return q - np.eye(3)[data.get_label()], 2 * q * (1 - q)


def focal(raw, data):
    hot, q = np.eye(raw.shape[1])[data.get_label().astype(int)], softmax(raw, axis=1)
    t = (q * hot).sum(1, keepdims=True)
    a, slope = 2 * (1 - t) * t * np.log(t) - (1 - t) ** 2, 2 * (1 - 2 * t) * np.log(t) + 4 * (1 - t)
    return a * (hot - q), slope * t * (hot - q) ** 2 - a * q * (1 - q)
