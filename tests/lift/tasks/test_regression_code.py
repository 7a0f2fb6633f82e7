"""Regression code: the formula, the statistic that it learns, and what is refused."""

import math

import numpy as np
import pytest

import symloss
from symloss import from_code
from symloss.kernel.errors import InputError
from symloss.lift.errors import BatchCoupled, LiftError
from symloss.losses.problem import Ambiguous

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional
LABELS = [1.0, 2.0, 7.0]


def assert_stationary(code, outputs, labels=LABELS):
    """Autograd's gradient for a constant prediction vanishes at these outputs."""
    point = torch.tensor(outputs, dtype=torch.float64, requires_grad=True)
    code(point.expand(len(labels), -1).squeeze(-1), torch.tensor(labels).double()).backward()
    assert point.grad.abs().max() < 1e-9


def optimum(result, output=None, labels=LABELS):
    found = result.optimum_at(labels)
    return float((found[output] if output else found).least)


def rmse(pred, target):
    return torch.sqrt(F.mse_loss(pred, target))


def tweedie(mean, amount):
    return (2 * amount / mean.sqrt() + 2 * mean.sqrt()).mean()


def gaussian(output, target):
    mean, log_variance = output[:, 0], output[:, 1]
    return (log_variance + (target - mean) ** 2 * torch.exp(-log_variance)).mean() / 2


def quantiles(preds, target):
    levels, errors = preds.new_tensor([0.1, 0.5, 0.9]), target[:, None] - preds
    return torch.maximum(levels * errors, (levels - 1) * errors).mean()


@pytest.mark.parametrize(
    ("code", "where", "best"),
    [
        (nn.MSELoss(), [], 10 / 3),
        (nn.L1Loss(), ["y>0"], 2),
        (nn.HuberLoss(delta=2.0), [], 2.5),
        (nn.SmoothL1Loss(beta=2.0), [], 2.5),
        (nn.PoissonNLLLoss(), ["target>0"], math.log(10 / 3)),
        (tweedie, ["mean>0", "amount>=0"], 10 / 3),
        (rmse, [], 10 / 3),
    ],
)
def test_the_optimum_is_where_autograd_stops(code, where, best):
    result = symloss.analyze(code, where, regression=True)
    assert optimum(result) == pytest.approx(best)
    assert_stationary(code, [best])


def test_a_mean_and_a_log_variance_in_columns():
    result = symloss.analyze(gaussian, outputs=["mean", "log_variance"])
    found = [optimum(result, name, [1, 1.25]) for name in ("mean", "log_variance")]
    assert found == pytest.approx([1.125, math.log(1 / 64)])
    assert_stationary(gaussian, found, [1, 1.25])


def test_outputs_in_their_own_arguments_keep_to_the_range_of_a_clamp():
    result = symloss.analyze(nn.GaussianNLLLoss(), "var>0", outputs="mean,var")
    assert "var>1e-06" in result.loss.where
    assert result.problem.output_arg == "input, var"
    found = [optimum(result, name) for name in ("mean", "var")]
    assert found == pytest.approx([np.mean(LABELS), np.var(LABELS)])
    assert_stationary(lambda out, y: F.gaussian_nll_loss(out[:, 0], y, out[:, 1]), found)


def test_a_level_for_each_column_is_not_averaged_by_broadcasting():
    with pytest.raises(LiftError, match=r"3 outputs.*--outputs z1,z2,z3"):
        from_code(quantiles, regression=True)
    found = symloss.analyze(quantiles, outputs="q10,q50,q90").statistics
    assert [x.level for x in found.values()] == ["1/10", "1/2", "9/10"]


def test_optax_log_cosh():
    optax = pytest.importorskip("optax")
    best = optimum(symloss.analyze(optax.log_cosh, regression=True))
    assert np.tanh(best - np.array(LABELS)).sum() == pytest.approx(0, abs=1e-9)


def test_the_label_is_traced_on_both_sides_of_zero():
    def loses_the_sign(y_true, y_pred):
        return np.mean((y_pred - np.abs(y_true)) ** 2)

    assert not symloss.analyze(loses_the_sign, regression=True).learns_mean
    assert from_code(loses_the_sign, "y>0", regression=True).value == "(z - y)**2"


def test_a_label_of_zero_has_its_own_formula_where_the_code_gives_it_one():
    def deviance(pred, y):
        return (torch.xlogy(y, y) - y + pred - y * pred.log()).mean()

    assert from_code(deviance, ["y>=0", "z>0"], regression=True).value.startswith("where(y == 0")


def test_a_detached_weight_is_analysed_by_its_gradient():
    def relative(pred, target):
        return ((pred - target) ** 2 / (pred.detach() ** 2 + 1)).mean()

    lifted = from_code(relative, regression=True)
    assert lifted.loss.form == "gradient"
    assert optimum(symloss.analyze(lifted)) == pytest.approx(10 / 3)
    assert_stationary(relative, [10 / 3])


@pytest.mark.parametrize(
    ("code", "options", "message"),
    [
        (tweedie, {}, 'output z = 0\n.*--where "z>0"'),
        (lambda pred, y: np.mean((pred - np.log1p(y)) ** 2), {}, 'label y = -1\n.*"y>-1"'),
        (nn.GaussianNLLLoss(), {}, "--outputs input,var"),
        (nn.GaussianNLLLoss(), {"outputs": "mean,var"}, 'output var.*\n.*"var>0"'),
        (gaussian, {}, "2 columns"),
        (nn.HuberLoss, {"where": "delta>0"}, "--arg delta=VALUE"),
        (gaussian, {"outputs": "a,b,c"}, "names c, which gaussian does not use"),
        (nn.MSELoss(), {"output": "probability"}, "0<=y<=1"),
        (nn.MSELoss(), {"classes": 3}, "different tasks"),
        (nn.MSELoss(), {"labels": (1, 0)}, "real labels"),
        (nn.MSELoss(), {"where": ["y>2", "y<1"]}, "empty"),
    ],
)
def test_a_refusal_says_what_to_add(code, options, message):
    with pytest.raises(InputError, match=message):
        from_code(code, regression=True, **options)


def test_nameless_arguments_are_asked_about_only_if_their_order_matters():
    assert from_code(lambda a, b: (a - b) ** 2, regression=True).value == "(z - y)**2"
    with pytest.raises(Ambiguous, match="--target-arg b"):
        from_code(lambda a, b: np.exp(a) - a * b, regression=True)


def test_soft_labels_are_real_labels_between_0_and_1():
    result = symloss.analyze(nn.BCEWithLogitsLoss(), "0<y<1", regression=True)
    assert optimum(result, labels=[0.5, 0.9]) == pytest.approx(math.log(0.7 / 0.3))


@pytest.mark.parametrize(
    ("code", "value", "is_linear"),
    [
        (lambda z, y: np.abs(z - y).sum() / np.abs(y).sum(), "abs(z - y)", True),
        (lambda z, y: 10 * np.log10(np.mean((z - y) ** 2)), "(z - y)**2", False),
        (lambda z, y: (z - y)[y < 80].abs().mean(), "where(y < 80, abs(z - y), 0)", True),
    ],
)
def test_an_increasing_function_of_one_sum_is_read_as_its_inner_loss(code, value, is_linear):
    lifted = from_code(code, regression=True)
    assert (lifted.value, lifted.problem.large_batch.is_linear) == (value, is_linear)


@pytest.mark.parametrize(
    "code",
    [
        lambda z, y: np.mean((z - y) ** 2) - np.mean(z - y) ** 2 / 2,
        lambda z, y: np.sqrt(np.mean((z - y) ** 2)) + np.mean(np.abs(z - y)),
        lambda z, y: np.mean((z - (y - y.mean())) ** 2),
        lambda z, y: np.mean(np.minimum((z - y) ** 2, 0.2 * np.abs(z - y).max())),
    ],
)
def test_other_coupled_code_is_refused(code):
    with pytest.raises(BatchCoupled):
        from_code(code, regression=True)
