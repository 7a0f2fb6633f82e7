"""Verdicts on boosting objectives, against real training in XGBoost and LightGBM.

The data have one feature with three values, so that trees can reach the optimum of each group.
"""

import runpy
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit, softmax

import symloss
from symloss.lift.boosting.libraries import NATIVE, SCIKIT, Caller
from symloss.lift.boosting.rehearsal import Crash, Rehearsal
from symloss.losses.problem import Ambiguous

xgboost = pytest.importorskip("xgboost")
lightgbm = pytest.importorskip("lightgbm")
pytest.importorskip("sklearn")

pytestmark = pytest.mark.filterwarnings("ignore")

faults = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "faults" / "objectives.py"))

LIBRARIES = ["xgboost", "lightgbm"]
ORDER = np.random.default_rng(0).permutation(300)
GROUP = np.repeat([0, 1, 2], 100)[ORDER]
POSTERIORS = np.array([0.2, 0.5, 0.9])
SHARES = np.array([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.2, 0.2, 0.6]])


def labels_with(shares, values):
    counts = np.rint(100 * np.array(shares)).astype(int)
    return np.concatenate([np.repeat(values, row) for row in counts])[ORDER]


BINARY = labels_with(np.c_[POSTERIORS, 1 - POSTERIORS], [1, 0])
CLASSES = labels_with(SHARES, [0, 1, 2])


def train(objective, library, interface, y, *, classes=None, weights=None, rounds=60, real=False):
    """The raw scores that training gives to each group."""
    x, groups = GROUP[:, None].astype(float), np.arange(3.0)[:, None]
    settings = {"learning_rate": 0.5, "n_jobs": 1, "min_child_weight": 0, "reg_lambda": 0}
    several = {"num_class": classes} if classes else {}
    if library == "xgboost" and interface == NATIVE:
        data = xgboost.DMatrix(x, y, weight=weights)
        model = xgboost.train({**settings, **several}, data, rounds, obj=objective)
        return model.predict(xgboost.DMatrix(groups), output_margin=True)
    if library == "xgboost":
        kind = xgboost.XGBRegressor if real else xgboost.XGBClassifier
        model = kind(objective=objective, n_estimators=rounds, **settings)
        return model.fit(x, y, sample_weight=weights).predict(groups, output_margin=True)
    if interface == NATIVE:
        settings |= {**several, "objective": objective, "verbose": -1}
        model = lightgbm.train(settings, lightgbm.Dataset(x, y, weight=weights), rounds)
        return model.predict(groups, raw_score=True)
    kind = lightgbm.LGBMRegressor if real else lightgbm.LGBMClassifier
    model = kind(objective=objective, n_estimators=rounds, verbose=-1, **settings)
    return model.fit(x, y, sample_weight=weights).predict(groups, raw_score=True)


def through(interface, pair):
    """A function of (y, z), as an objective for the interface."""
    if interface == NATIVE:
        return lambda raw, data: pair(data.get_label(), raw)
    return lambda y, raw: pair(y, raw)


def logistic(y, z):
    return expit(z) - y, expit(z) * expit(-z)


def weighted(y, z):
    return tuple((1 + 3 * y) * part for part in logistic(y, z))


def exponential(y, z):
    sign = 2 * y - 1
    return -sign * np.exp(-sign * z), np.exp(-sign * z)


def focal(y, z):
    """Not convex, so h is a constant above the derivative."""
    sign = 2 * y - 1
    t = expit(sign * z)
    return sign * (1 - t) ** 2 * (2 * t * np.log(t) - (1 - t)), np.ones_like(z)


def cross_entropy(y, z):
    q = softmax(z, axis=1)
    return q - np.eye(3)[y.astype(int)], 2 * q * (1 - q)


@pytest.mark.parametrize("interface", [NATIVE, SCIKIT])
@pytest.mark.parametrize("pair", [logistic, weighted, exponential, focal])
def test_a_pass_trains_to_the_predicted_optimum(pair, interface):
    objective = through(interface, pair)
    check = symloss.check_objective(objective)
    assert check.status == "proved"
    predicted = [float(check.analysis.optimum_at(str(p))) for p in POSTERIORS]
    for library in LIBRARIES:
        assert check.libraries[library].interfaces == (interface,)
        assert train(objective, library, interface, BINARY) == pytest.approx(predicted, abs=1e-2)


@pytest.mark.parametrize("interface", [NATIVE, SCIKIT])
def test_softmax_trains_to_the_posterior(interface):
    objective = through(interface, cross_entropy)
    check = symloss.check_objective(objective, classes=3)
    assert check.status == check.verdicts["softmax_is_stationary"].verdict == "proved"
    for library in LIBRARIES:
        scores = train(objective, library, interface, CLASSES, classes=3)
        assert softmax(scores, axis=1) == pytest.approx(SHARES, abs=1e-2)


@pytest.mark.parametrize("library", LIBRARIES)
def test_labels_go_first_whatever_the_names(library):
    assert symloss.check_objective(faults.short_names, library=library).status == "proved"
    learned = expit(train(faults.short_names, library, SCIKIT, BINARY))
    assert learned == pytest.approx(POSTERIORS, abs=1e-2)

    assert symloss.check_objective(faults.swapped, library=library).status == "refuted"
    scores = train(faults.swapped, library, SCIKIT, BINARY)
    assert np.abs(scores).min() > 1e6
    assert np.mean((scores[GROUP] > 0) == BINARY) < 0.6


def flat_by_class(raw, data):
    return tuple(part.flatten("F") for part in cross_entropy(data.get_label(), raw))


@pytest.mark.parametrize(
    ("objective", "right", "wrong"),
    [(faults.flat, "xgboost", "lightgbm"), (flat_by_class, "lightgbm", "xgboost")],
)
def test_a_flat_result_is_right_for_one_library(objective, right, wrong):
    with pytest.raises(Ambiguous, match=f"--library {right}"):
        symloss.check_objective(objective, classes=3)

    check = symloss.check_objective(objective, classes=3, library=right)
    assert (check.status, list(check.libraries)) == ("proved", [right])
    learned = softmax(train(objective, right, NATIVE, CLASSES, classes=3), axis=1)
    assert learned == pytest.approx(SHARES, abs=1e-2)

    with pytest.raises(symloss.LiftError, match="returns a flat g"):
        symloss.check_objective(objective, classes=3, library=wrong)
    learned = softmax(train(objective, wrong, NATIVE, CLASSES, classes=3), axis=1)
    assert np.abs(learned - SHARES).max() > 0.3


@pytest.mark.parametrize("library", LIBRARIES)
def test_float_labels_cannot_index(library):
    with pytest.raises(symloss.LiftError, match="IndexError"):
        symloss.check_objective(faults.uncast, classes=3, library=library)
    with pytest.raises(IndexError):
        train(faults.uncast, library, NATIVE, CLASSES, classes=3)


@pytest.mark.parametrize(
    ("gradient", "fault"),
    [
        (lambda y, q: 1 - y - q, "unimodal"),
        (lambda y, q: q - 2 * y, "bounded"),
        (lambda y, q: y - q, "descends"),
    ],
)
def test_steps_that_lead_to_no_minimum_run_off(gradient, fault):
    objective = through(NATIVE, lambda y, z: (gradient(y, expit(z)), np.ones_like(z)))
    assert fault in symloss.check_objective(objective, labels=(1, 0)).faults
    for library in LIBRARIES:
        assert np.abs(train(objective, library, NATIVE, BINARY)).max() > 20


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_pass_for_real_labels_holds_for_them(library):
    y = labels_with([[0.75, 0.25]] * 3, [0, 10]) - 4.0 * GROUP
    check = symloss.check_objective(faults.huber, "delta=0.9", loss="huber", library=library)
    assert (check.status, check.problem.task) == ("proved", "regression")
    # Three labels within delta of the score balance one that is far above it.
    learned = train(faults.huber, library, NATIVE, y)
    assert learned == pytest.approx(0.3 - 4 * np.arange(3), abs=1e-2)

    def folded(y, z):
        return z - np.abs(y), np.ones_like(z)

    with pytest.raises(Ambiguous, match="depends on its labels"):
        symloss.check_objective(folded, loss="(z - y)**2/2", library=library)
    assert train(folded, library, SCIKIT, y, real=True)[2] > 0 > y[GROUP == 2].mean()


def signs_in_place(raw, data):
    y = data.get_label()
    y *= 2
    y -= 1
    return -y * expit(-y * raw), expit(raw) * expit(-raw)


def test_labels_changed_in_place_stay_changed_in_lightgbm():
    with pytest.raises(Ambiguous, match=r"In LightGBM.*second round"):
        symloss.check_objective(signs_in_place)
    assert symloss.check_objective(signs_in_place, library="xgboost").status == "proved"
    for library, right in (("xgboost", True), ("lightgbm", False)):
        learned = expit(train(signs_in_place, library, NATIVE, BINARY))
        assert np.allclose(learned, POSTERIORS, atol=1e-2) == right


def times(weights, pair):
    return pair[0] * weights, pair[1] * weights


def guards_none(raw, data):
    weights = data.get_weight()
    return times(1 if weights is None else weights, logistic(data.get_label(), raw))


def guards_size(raw, data):
    weights = data.get_weight()
    return times(weights if weights.size else 1, logistic(data.get_label(), raw))


def optional_weights(y, z, sample_weight=None):
    return times(1 if sample_weight is None else sample_weight, logistic(y, z))


def third_parameter(y, z, weight):
    return times(weight, logistic(y, z))


@pytest.mark.parametrize(
    ("objective", "interface", "expected"),
    [
        (through(NATIVE, logistic), NATIVE, ["ignored", "ignored"]),
        (guards_none, NATIVE, ["required", "applied"]),
        (guards_size, NATIVE, ["applied", "required"]),
        (logistic, SCIKIT, ["rejected", "ignored"]),
        (optional_weights, SCIKIT, ["applied", "applied"]),
        (third_parameter, SCIKIT, [None, "required"]),
    ],
)
def test_what_is_said_of_weights_is_what_happens(objective, interface, expected):
    check = symloss.check_objective(objective)
    assert check.status == "proved"
    assert [check.libraries[library].weights for library in LIBRARIES] == expected
    tilted = 4 * POSTERIORS / (1 + 3 * POSTERIORS)
    outcomes = {  # without weights, and with them; None is a crash
        "applied": (POSTERIORS, tilted),
        "ignored": (POSTERIORS, POSTERIORS),
        "required": (None, tilted),
        "rejected": (POSTERIORS, None),
        None: (None, None),
    }
    for library, said in zip(LIBRARIES, expected, strict=True):
        for weights, outcome in zip((None, 1 + 3.0 * BINARY), outcomes[said], strict=True):
            if outcome is None:
                with pytest.raises((TypeError, ValueError, AttributeError)):
                    train(objective, library, interface, BINARY, weights=weights)
            else:
                learned = expit(train(objective, library, interface, BINARY, weights=weights))
                assert learned == pytest.approx(outcome, abs=1e-2)


def summary(item):
    if isinstance(item, np.ndarray):
        return item.dtype.name, item.shape, item.flags.c_contiguous
    return item


@pytest.mark.parametrize(
    ("library", "interface", "classes", "weights"),
    list(product(LIBRARIES, [NATIVE, SCIKIT], [None, 3], [None, 1.0 + BINARY])),
)
def test_the_stand_ins_pass_what_the_libraries_pass(library, interface, classes, weights):
    calls = []

    def native(raw, data):
        kind = xgboost.DMatrix if library == "xgboost" else lightgbm.Dataset
        arrays = map(summary, (raw, data.get_label(), data.get_weight()))
        calls.append([*arrays, isinstance(data, kind), data.get_label() is data.get_label()])
        return raw, 1 + 0 * raw

    def scikit(y, raw, sample_weight="left out", group="left out"):
        calls.append(list(map(summary, (y, raw, sample_weight, group))))
        return raw, 1 + 0 * raw

    objective, y = native if interface == NATIVE else scikit, CLASSES if classes else BINARY
    train(objective, library, interface, y, classes=classes, weights=weights, rounds=1)
    rehearsal = Rehearsal(objective, {}, classes, Caller(library, interface))
    rehearsal.round(np.zeros((300, 3) if classes else 300), rehearsal.training_set(y, weights))
    real, ours = calls
    assert ours == real


RESULTS = {
    "a number": lambda h: 1.0,
    "an array of no axes": lambda h: np.array(1.0),
    "a list": lambda h: h.tolist(),
    "a tuple": lambda h: tuple(h.tolist()),
    "a column": lambda h: h.reshape(-1, 1),
    "a row": lambda h: h.reshape(1, -1),
    "flat": lambda h: h.ravel(),
    "transposed": lambda h: h.T,
    "integers": lambda h: h.astype(int),
    "one more axis": lambda h: h[..., None],
    "too short": lambda h: h[1:],
}


@pytest.mark.parametrize(
    ("library", "classes", "kind"), list(product(LIBRARIES, [None, 3], RESULTS))
)
def test_the_stand_ins_reject_what_the_libraries_reject(library, classes, kind):
    def objective(raw, data):
        return raw - 1, RESULTS[kind](1 + 0 * raw)

    def runs(call, errors):
        try:
            call()
        except errors:
            return False
        return True

    y = CLASSES if classes else BINARY
    rehearsal = Rehearsal(objective, {}, classes, Caller(library, NATIVE))
    real = runs(lambda: train(objective, library, NATIVE, y, classes=classes, rounds=1), Exception)
    assert runs(lambda: rehearsal.table([0, 1]), Crash) == real
