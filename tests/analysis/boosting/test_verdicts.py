"""Custom objectives for XGBoost and LightGBM."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import symloss
from symloss.cli import main


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


@pytest.mark.parametrize(
    ("gradient", "hessian", "kind", "status"),
    [
        ("q - y", "q*(1-q)", "derivative", "proved"),
        ("q - y", "1/4", "upper_bound", "proved"),
        ("q - y", "max(q*(1-q), 1e-16)", "upper_bound", "proved"),
        ("q - y", "0.2499", "wrong", "refuted"),
        ("q - y", "q*(1-q)/2", "wrong", "refuted"),
        ("y - q", "q*(1-q)", "wrong", "refuted"),
        ("where(z > y, 20, 2)*(z - y)", "where(z > y, 20, 2)", "derivative", "proved"),
        ("max(-1, min(1, z - y))", "where(abs(z - y) < 1, 1, 0)", "derivative", "refuted"),
        ("max(-1, min(1, z - y))", "1", "upper_bound", "proved"),
        ("log(z) - y", "1/z", "wrong", "refuted"),
        ("where(z > y, 1, -1)", "1", "stand_in", "proved"),
        ("2*(z - y) + sign(z - y)", "1", "wrong", "refuted"),  # too small between the jumps
    ],
)
def test_the_hessian_is_classified(gradient, hessian, kind, status):
    check = symloss.check_objective((gradient, hessian))
    assert (check.hessian, check.status) == (kind, status)
    for verdict in check.verdicts.values():
        assert verdict.theorem is None or symloss.verify(verdict.certificate)


@pytest.mark.parametrize(
    ("gradient", "words"),
    [
        ("y - q", "do not flip the sign"),
        ("(q - y)/(q*(1-q))", "multiply it by q*(1 - q)"),
        ("3*(q - y)", "(3) times"),
    ],
)
def test_the_usual_mistakes_are_named(gradient, words):
    check = symloss.check_objective((gradient, "1"), loss="cross-entropy")
    assert check.verdicts["matches_loss"].verdict == "refuted"
    assert words in check.mistake


def native(predt, dtrain, w=3):
    y, q = dtrain.get_label(), sigmoid(predt)
    weight = np.where(y == 1, w, 1)
    return weight * (q - y), weight * q * (1 - q)


def scikit(y_true, y_pred, w=3):
    weight = 1 + (w - 1) * y_true
    return weight * (sigmoid(y_pred) - y_true), weight * sigmoid(y_pred) * sigmoid(-y_pred)


@pytest.mark.parametrize("objective", [native, scikit])
def test_both_calling_conventions_with_a_symbolic_argument(objective):
    check = symloss.check_objective(objective, "w > 0", loss="weighted-bce")
    assert (check.hessian, check.status) == ("derivative", "proved")
    assert str(check.analysis.threshold) == "1/(w + 1)"


def test_a_softmax_objective_written_with_loops_and_a_floor():
    def looped(predt, data):
        labels, weights = data.get_label(), data.get_weight()
        gradient, hessian = np.zeros(predt.shape), np.zeros(predt.shape)
        for row, scores in enumerate(predt):
            shares = np.exp(scores) / np.sum(np.exp(scores))
            for k, share in enumerate(shares):
                gradient[row, k] = (share - (k == labels[row])) * weights[row]
                hessian[row, k] = max((2 * share * (1 - share) * weights[row]).item(), 1e-6)
        return gradient, hessian

    check = symloss.check_objective(looped, classes=3)
    assert (check.hessian, check.status) == ("upper_bound", "proved")


def floored(predt, dtrain):
    gradient, hessian = native(predt, dtrain)
    return gradient, np.maximum(hessian, 1e-16)


def with_weights(y_true, y_pred, weight):
    return list(weight * (y_pred - y_true)), list(weight)


@pytest.mark.parametrize(
    ("objective", "kind"), [(floored, "upper_bound"), (with_weights, "derivative")]
)
def test_floors_weights_and_lists(objective, kind):
    check = symloss.check_objective(objective)
    assert (check.hessian, check.status) == (kind, "proved")


def test_an_objective_that_autograd_differentiates():
    torch = pytest.importorskip("torch")

    def automatic(predt, dtrain):
        z, y = torch.tensor(predt, requires_grad=True), torch.tensor(dtrain.get_label())
        (g,) = torch.autograd.grad((z.exp() - y * z).sum(), z, create_graph=True)
        (h,) = torch.autograd.grad(g.sum(), z)
        return g.detach().numpy(), h.numpy()

    check = symloss.check_objective(automatic, loss="exp(z) - y*z")
    assert (check.hessian, check.status) == ("derivative", "proved")


@pytest.mark.parametrize(
    ("objective", "words"),
    [
        (lambda y_true, z: (z - y_true + z.mean(), 2 + 0 * z), "one row's g depends on the others"),
        (
            lambda y_true, z: (z - y_true, 1 + y_true.mean() + 0 * z),
            "one row's h depends on the others",
        ),
        (lambda y_true, z: scikit(y_true, z, 1)[::-1], "in that order"),
    ],
)
def test_objectives_that_are_refused(objective, words):
    with pytest.raises(symloss.LiftError, match=words):
        symloss.check_objective(objective)


def test_a_near_miss_is_measured():
    check = symloss.check_objective(("q - y", "q*(1-q) + 1e-6"))
    assert "by at most 1e-06" in repr(check)


def run(*arguments):
    return CliRunner().invoke(main, ["boosting", *arguments], catch_exceptions=False)


def test_the_command():
    good = run(f"{__file__}:native", "--arg", "w=2", "--json")
    assert good.exit_code == 0
    assert json.loads(good.stdout)["analysis"]["threshold"] == "1/3"
    bad = run("2*(y - z)", "2")
    assert bad.exit_code == 1
    assert "check its sign" in bad.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["q - y"], "two formulas"),
        (["p - y", "1"], "true posterior"),
        (["x", "1"], "the label y"),
        (["q - y", "1", "--classes", "3"], "given as code"),
        ([f"{__file__}:sigmoid"], "failed"),
        (["numpy:subtract"], "not the pair"),
    ],
)
def test_bad_input(arguments, words):
    result = run(*arguments)
    assert result.exit_code == 2
    assert words in result.stderr
