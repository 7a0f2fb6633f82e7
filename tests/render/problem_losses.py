"""Losses whose problem has to be stated, for the rows of ``rows-v1-problems.toml``."""

import numpy as np


def of_log_probability(output, target):
    return -target * output - (1 - target) * np.log1p(-np.exp(output))


def label_first(a, b):
    return -4 * a * np.log(b) - (1 - a) * np.log(1 - b)


def signed(output, target):
    return np.log1p(np.exp(-target * output))
