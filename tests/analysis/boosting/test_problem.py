"""The problem that a verdict on a boosting objective is about: labels, link and library."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.special import expit, softmax

import symloss
from symloss.cli import main
from symloss.losses.problem import Ambiguous

FAULTS = Path(__file__).parents[2] / "faults" / "objectives.py"
SQUARED = "(z-y)**2/2"
FOCAL = "where(y == 1, (1-q)**2*(2*q*log(q) - (1-q)), q**2*(q - 2*(1-q)*log(1-q)))"


def run(*arguments):
    return CliRunner().invoke(main, ["boosting", *arguments], catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["z - abs(y)", "1", "--loss", SQUARED], 2, "g is not the gradient of the loss (at y = -1"),
        (["z - abs(y)", "1", "--loss", SQUARED, "--labels", "1", "0"], 0, "labels are 1 or 0"),
        (["1 - y*exp(-z)", "y*exp(-z)", "--loss", "z + y*exp(-z)"], 2, "y > 0, it passes"),
        (["1 - y*exp(-z)", "y*exp(-z)", "--labels", "1", "0"], 1, "refuted at y = 0"),
        (["1 - y*exp(-z)", "y*exp(-z)", "--loss", "y/q - log(y/q)"], 2, "y > 0, it passes"),
        (["z - log(y)", "1"], 2, "y > 0, it passes"),
        (["-y*sigmoid(-y*z)", "1/4"], 2, "--labels 1 -1"),
        (["q - y", "1", "--loss", "log(1 + exp(-y*z))"], 2, "--labels 1 -1"),
        (["tanh(z) - y", "1"], 2, "--labels 1 -1"),
        (["-y*sigmoid(-y*z)", "1/4", "--labels", "1", "-1"], 0, "z* = log(p/(1 - p))"),
        (["y*sigmoid(y*z)", "0", "--labels", "1", "-1"], 1, "with y = -1"),
        (["1 - y - q", "1"], 1, "the steps lead away from a stationary point"),
        (["w*(q - y)", "w", "--where", "w > 0", "--example", "w=2"], 0, "upper bound"),
        (["w*(q - y)", "w", "--where", "w > 0", "--example", "w=-2"], 2, "does not satisfy"),
        (["e*(q - y)", "1"], 2, "Euler"),
        (["q - y", "1", "--labels", "1", "1"], 2, "two different numbers"),
        ([f"{FAULTS}:swapped"], 1, "scores go to `y_true` and labels to `y_pred`"),
        ([f"{FAULTS}:short_names"], 0, "LightGBM's scikit-learn interface"),
        ([f"{FAULTS}:flat", "--classes", "3"], 2, "class by class"),
        ([f"{FAULTS}:flat", "--classes", "3", "--library", "xgboost"], 0, "XGBoost's native"),
        ([f"{FAULTS}:flat", "--classes", "3", "--link", "exp"], 2, "of one score"),
        ([f"{FAULTS}:uncast", "--classes", "3"], 2, "LightGBM: IndexError"),
        (
            [f"{FAULTS}:clipped_in_place", "--loss", SQUARED, "--labels", "1", "0"],
            1,
            "not the gradient",
        ),
        ([f"{FAULTS}:clipped_in_place", "--loss", SQUARED], 1, "g is not the gradient of the loss"),
        ([f"{FAULTS}:pinball"], 0, "h is a stand-in"),
    ],
)
def test_the_command(arguments, status, words):
    result = run(*arguments)
    assert result.exit_code == status
    assert words in result.output


@pytest.mark.parametrize(
    "arguments",
    [["z - y", "1", "--loss", SQUARED], [f"{FAULTS}:huber", "--loss=huber", "--where=delta=0.9"]],
)
def test_a_regression_objective_passes_for_every_real_label(arguments):
    result = run(*arguments)
    assert result.exit_code == 0
    assert "labels are any real numbers" in result.stdout
    assert "the link is identity" in result.stdout
    assert "sigmoid" not in result.stdout and "posterior" not in result.stdout
    problem = json.loads(run(*arguments, "--json").stdout)["problem"]
    assert (problem["task"], problem["labels"], problem["link"]) == ("regression", None, "identity")


@pytest.mark.parametrize(
    ("gradient", "hessian", "where", "labels"),
    [
        ("tanh(z - y)", "1", (), None),
        ("where(y > 100, 5, 1)*(z - y)", "5", (), None),
        ("exp(z) - y", "exp(z)", (), "y >= 0"),
        ("z - log(1 + y)", "1", (), "y >= 0"),
        (
            "exp((2-r)*z) - y*exp((1-r)*z)",
            "(2-r)*exp((2-r)*z) + (r-1)*y*exp((1-r)*z)",
            "1 < r < 2",
            "y >= 0",
        ),
    ],
)
def test_real_labels_are_those_that_a_score_can_fit(gradient, hessian, where, labels):
    check = symloss.check_objective((gradient, hessian), where)
    assert (check.status, check.problem.label_range) == ("proved", labels)
    for verdict in check.verdicts.values():
        assert symloss.verify(verdict.certificate)


@pytest.mark.parametrize(
    ("gradient", "hessian", "loss"),
    [
        ("q - y", "1/4", None),
        ("1/(1 + exp(-z)) - 0.9*y - 0.05", "1/4", None),
        ("(1 - 2*y)*exp((1 - 2*y)*z)", "exp((1 - 2*y)*z)", None),
        ("where(y == 1, 3, 1)*(z - y)", "3", None),
        ("2*(z - 2*y + 1)", "2", "least-squares"),
    ],
)
def test_classification_needs_no_flag(gradient, hessian, loss):
    check = symloss.check_objective((gradient, hessian), loss=loss)
    assert (check.status, check.problem.task) == ("proved", "binary")
    assert check.problem.settled_by


@pytest.mark.parametrize(
    ("gradient", "loss", "given", "link", "match", "mistake"),
    [
        ("2*(z - y)", "mse", None, "identity", "proved", None),
        ("2*(q - y)*q*(1 - q)", "mse", None, "sigmoid", "proved", None),
        ("exp(z) - y", "poisson", None, "exp", "proved", None),
        ("exp(z) - y", "z - y*log(z)", "exp", "exp", "proved", None),
        ("z - y", "mse", None, "identity", "refuted", "(1/2) times"),
        ("z**3 - y", "mse", None, "identity", "refuted", "fits no link"),
        ("1 - y*exp(-z)", "poisson", "exp", "exp", "refuted", "multiply it by exp(z)"),
        ("2*(z - y)", "mse", "sigmoid", "sigmoid", "refuted", "on the raw score"),
        ("(z - y)/(z*(1 - z))", "cross-entropy", None, "sigmoid", "refuted", "on the raw score"),
    ],
)
def test_the_link(gradient, loss, given, link, match, mistake):
    check = symloss.check_objective((gradient, "1"), loss=loss, link=given, labels=(1, 0))
    assert (check.problem.link, check.verdicts["matches_loss"].verdict) == (link, match)
    assert check.mistake is None if mistake is None else mistake in check.mistake


@pytest.mark.parametrize(
    ("gradient", "faults"),
    [
        ("1 - y - q", ["unimodal", "bounded"]),
        ("q - 2*y", ["bounded"]),
        ("1 - 2*y + q/2", ["bounded"]),
        ("q*(2 - y)", ["descends"]),  # every score falls for ever
        ("sin(z) + z/4 - y", ["bound", "unimodal"]),  # several minima
        (FOCAL, []),
        ("(1 - 2*y)*q*(1 - q)", []),  # the least loss is a limit
        ("(1 - y)*exp(min(z, 0)) + (1 - y)*max(z, 0) - y", []),  # only mixtures have a minimum
    ],
)
def test_the_steps_must_lead_to_a_minimum(gradient, faults):
    check = symloss.check_objective((gradient, "1"), labels=(1, 0))
    assert (check.faults, check.status) == (faults, "refuted" if faults else "proved")
    for verdict in check.verdicts.values():
        assert verdict.theorem is None or symloss.verify(verdict.certificate)


def test_a_run_off_names_the_posterior_and_the_parameters():
    point = symloss.check_objective(("q - w*y", "1"), "w > 0").verdicts["bounded"].counterexample
    assert point["p"] * point["w"] > 1


@pytest.mark.parametrize(
    ("gradient", "status"),
    [
        (lambda z, hot: (hot @ [[1], [2], [3]]) * (softmax(z, axis=1) - hot), "proved"),
        (lambda z, hot: softmax(z, axis=1) - 0.7 * hot - 0.1, "proved"),
        (lambda z, hot: expit(z) - hot, "proved"),
        (lambda z, hot: z - hot, "proved"),
        (lambda z, hot: 2 / 3 - softmax(z, axis=1) - hot, "refuted"),
        (lambda z, hot: softmax(z, axis=1) - 2 * hot, "unknown"),  # it has no minimum
    ],
)
def test_classes_must_lead_to_a_minimum(gradient, status):
    def objective(y, z):
        return gradient(z, np.eye(3)[y.astype(int)]), np.ones_like(z)

    assert symloss.check_objective(objective, classes=3).status == status


def scaled(factor, y, z):
    return factor * (expit(z) - y), factor * expit(z) * expit(-z)


@pytest.mark.parametrize(
    "objective",
    [
        lambda y, z: scaled(np.where((y == 1) & (0 < y.mean() < 0.01), 10, 1), y, z),
        lambda y, z: scaled((y == 1) | (np.cumsum(y == 0) <= 2000), y, z),
        lambda y, z: scaled(1 / len(y), y, z),
        lambda y, z: (z - y / y.max(), np.ones_like(z)),
        lambda y, z: (z - y / max(1, y.max()), np.ones_like(z)),
    ],
)
def test_rows_that_couple_only_in_some_training_sets(objective):
    with pytest.raises(symloss.InputError, match="couples the rows"):
        symloss.check_objective(objective)


def test_a_crash_in_one_library_leaves_a_pass_for_the_other():
    def objective(y, z, w=3.0):  # LightGBM passes the weights, or None, as w
        return scaled(1 + (w - 1) * y, y, z)

    check = symloss.check_objective(objective)
    assert check.status == "proved"
    assert "NOT for LightGBM, where it fails with TypeError" in repr(check)
    assert check.to_dict()["libraries"]["xgboost"]["interfaces"] == ["scikit-learn"]
    with pytest.raises(symloss.LiftError, match="a third and a fourth parameter"):
        symloss.check_objective(objective, library="lightgbm")


def test_a_finite_difference_needs_the_float64_of_lightgbm():
    def objective(y, z):
        up, down = (np.logaddexp(0, z + step) - y * (z + step) for step in (1e-6, -1e-6))
        return (up - down) / 2e-6, np.ones_like(z)

    with pytest.raises(Ambiguous, match="float32"):
        symloss.check_objective(objective)


def test_weights_on_g_alone_are_refused():
    def objective(y, z, sample_weight=None):
        g, h = scaled(1, y, z)
        return g if sample_weight is None else g * sample_weight, h

    with pytest.raises(symloss.LiftError, match="Multiply both, or neither"):
        symloss.check_objective(objective)


def test_an_objective_for_both_interfaces():
    def objective(first, second):
        if hasattr(second, "get_label"):
            return scaled(1, second.get_label(), first)
        return scaled(1, first, second)

    use = symloss.check_objective(objective).libraries["lightgbm"]
    assert use.interfaces == ("native", "scikit-learn")


class Weighted:
    def __init__(self, w=2.0):
        self.w = w

    def __call__(self, y, z):
        return scaled(1 + (self.w - 1) * y, y, z)


def test_classes_and_instances_take_settings():
    assert str(symloss.check_objective(Weighted, "w > 0").analysis.threshold) == "1/(w + 1)"
    instance = Weighted()
    assert str(symloss.check_objective(instance, arguments={"w": 4}).analysis.threshold) == "1/5"
    assert instance.w == 2


def test_a_condition_never_changes_an_instance():
    check = symloss.check_objective(Weighted(5.0), "w=2", loss="weighted-bce")
    assert check.faults == ["matches_loss"]
    with pytest.raises(symloss.InputError, match="does not meet w=2"):
        symloss.check_objective(Weighted(5.0), "w=2")


def test_contradictory_conditions_prove_nothing():
    check = symloss.check_objective(("w*(q - y)", "w"), ["w > 0", "w**2 == 2", "w**3 == 3"])
    assert check.status == "unknown"
    assert "--example" in repr(check)


def test_a_loss_given_as_code_is_read_with_real_labels_too():
    def objective(y, z):
        return z - y, np.ones_like(z)

    check = symloss.check_objective(
        objective, loss=lambda output, target: (output - target) ** 2 / 2
    )
    assert (check.status, check.problem.label_text) == ("proved", "any real numbers")
    with pytest.raises(Ambiguous):
        symloss.check_objective(objective, loss=lambda z, y: (z - np.abs(y)) ** 2 / 2)


def test_jax_must_return_numpy_arrays():
    jax = pytest.importorskip("jax")

    def in_jax(y, z):
        slope = jax.grad(lambda z, y: jax.nn.softplus(z) - y * z)
        return jax.vmap(slope)(z, y), jax.vmap(jax.grad(slope))(z, y)

    def converted(y, z):
        g, h = in_jax(y, z)
        return np.asarray(g), np.asarray(h)

    assert symloss.check_objective(converted, loss="logistic").status == "proved"
    with pytest.raises(symloss.LiftError, match="must be a NumPy array"):
        symloss.check_objective(in_jax)


@pytest.mark.parametrize("option", [{"link": "tanh"}, {"library": "catboost"}, {"link": []}])
def test_unknown_choices(option):
    with pytest.raises(symloss.InputError, match="is one of"):
        symloss.check_objective(("q - y", "1"), **option)


def test_a_weight_in_the_label_is_no_sign_of_two_classes():
    gradient = "where(y > 0, -y*sigmoid(-z), sigmoid(z))"
    with pytest.raises(symloss.Ambiguous):
        symloss.check_objective((gradient, "sigmoid(z)*sigmoid(-z)"))


def test_a_test_of_the_label_does_not_settle_a_regression_loss():
    with pytest.raises(Ambiguous):
        symloss.check_objective(("z - sign(y)", "1"), loss="(z-y)**2/2")


def test_a_loss_given_as_code_is_asked_about_its_labels():
    with pytest.raises(Ambiguous, match="--labels 1 -1"):
        symloss.check_objective(("q - y", "1"), loss=lambda z, y: np.logaddexp(0, -y * z))
