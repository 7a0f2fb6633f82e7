"""Boosting objectives of many classes."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, softmax

import symloss
from symloss.numeric import bigfloat

FAULTS = Path(__file__).parents[2] / "faults" / "objectives.py"


def cross_entropy(y, z):
    q = softmax(z, axis=1)
    return q - (np.arange(z.shape[1]) == y[:, None]), 2 * q * (1 - q)


def test_focal_loss_has_an_exact_diagonal_that_is_negative_in_places():
    check = symloss.check_objective(f"{FAULTS}:focal", classes=4)
    assert (check.hessian, check.faults) == ("derivative", ["positive"])
    point = {"z0": -3, "z1": 1, "z2": 0, "z3": 0}
    h = check.objective.hessian[0]
    assert bigfloat.value(h[0], point) == pytest.approx(-0.0397775, abs=1e-7)
    found = check.verdicts["positive"].counterexample
    assert min(bigfloat.values(h, {name: float(x) for name, x in found.items()})) <= 0


def test_the_proofs_do_not_grow_with_the_number_of_classes():
    checks = [symloss.check_objective(cross_entropy, classes=n) for n in (6, 120)]
    for check in checks:
        assert {x.verdict for name, x in check.verdicts.items() if name != "exact"} == {"proved"}
        assert all(map(symloss.verify, check.certificates))
    few, many = (sum(len(x["steps"]) for x in check.certificates) for check in checks)
    assert many <= 2 * few
    assert checks[1].problem.classes == 120


def test_a_weight_for_each_label():
    def objective(y, z):
        weight = np.linspace(2, 5, 25)[y.astype(int), None]
        return tuple(weight * part for part in cross_entropy(y, z))

    check = symloss.check_objective(objective, classes=25)
    assert (check.status, check.verdicts["softmax_is_stationary"].verdict) == ("proved", "refuted")
    assert check.to_dict()["class_weights"][-1] == 2.5


def test_one_score_against_the_rest():
    def objective(y, z):
        return expit(z) - (np.arange(30) == y[:, None]), np.full(z.shape, 0.2)

    assert symloss.check_objective(objective, classes=30).faults == ["bound"]


def one_small_hessian(y, z):
    g, h = cross_entropy(y, z)
    return g, h * np.where(np.arange(z.shape[1]) == 17, 0.9999, 1)


def one_negative_weight(y, z):
    return tuple(np.where(y == 17, -1, 1)[:, None] * part for part in cross_entropy(y, z))


def one_label_is_clipped(y, z):
    return cross_entropy(y, np.where((y == 17)[:, None], np.clip(z, -9, 9), z))


def sees_each_other_score(y, z):
    g, h = cross_entropy(y, z)
    return g + 1e-9 * (softmax(z, axis=1) ** 2).sum(1, keepdims=True), h


@pytest.mark.parametrize(
    "objective",
    [one_small_hessian, one_negative_weight, one_label_is_clipped, sees_each_other_score],
)
def test_four_scores_stand_for_all_only_if_nothing_is_lost(objective):
    with pytest.raises(symloss.LiftError, match="has to treat them alike"):
        symloss.check_objective(objective, classes=21)


def test_the_number_of_classes_has_a_limit():
    with pytest.raises(symloss.InputError, match="from 2 to 10000 classes"):
        symloss.check_objective(cross_entropy, classes=10**6)
