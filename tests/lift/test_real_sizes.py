"""What shows only in large batches, in images, with another dtype, or far out in a tail."""

from pathlib import Path

import numpy as np
import pytest

from symloss import BatchCoupled, LiftError, from_code
from symloss.lift.calling.options import sort_arguments
from symloss.lift.reading import read

LOGISTIC = "where(y == 1, softplus(-z), softplus(z))"
CROSS_ENTROPY = "logsumexp(z) - z[y]"
LOSSES = Path(__file__).parents[1] / "faults" / "losses.py"


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


def logistic(z, y):
    return np.logaddexp(0, z) - y * z


def log_softmax(z, axis):
    return z - np.log(np.exp(z).sum(axis, keepdims=True))


def test_dice_beside_cross_entropy_is_coupled(torch):
    lifted = from_code(f"{LOSSES}:dice_plus_ce", output="logit", classes=3)
    assert lifted.problem.large_batch.over == "image"


@pytest.mark.parametrize("name", ["DiceCELoss", "DiceFocalLoss"])
@pytest.mark.parametrize("indices", [True, False])
def test_monai_dice_with_another_term_is_coupled(name, indices):
    loss = getattr(pytest.importorskip("monai.losses"), name)(to_onehot_y=indices, softmax=True)
    assert from_code(loss, output="logit", classes=3).problem.large_batch.over == "image"


def test_a_cap_on_the_negatives_is_coupled(torch):
    with pytest.raises(BatchCoupled, match="A small batch hides this") as refusal:
        from_code(f"{LOSSES}:at_most_128_negatives", output="logit")
    assert refusal.value.optima[0.1]["full"] == pytest.approx(96 / (96 + 128), abs=1e-3)


def mined_above(size):
    def mined(z, y):
        each = logistic(z, y).ravel()
        return each.mean() if each.size <= size else np.sort(each)[-size:].mean()

    return mined


def normalised_by_at_least_100_positives(z, y):
    return logistic(z, y).sum() / max(y.sum(), 100)


def boosts_a_rare_label(z, y):
    rare = y.size > 1000 and y.mean() < 0.01
    return logistic(z, y) * (1 + 9 * y * rare)


def skips_a_large_batch_without_positives(z, y):
    return logistic(z, y) * (y.size < 100 or y.any())


def weighted_at_boundaries(z, y):
    return logistic(z, y) * (1 + 5 * abs(y - np.roll(y, 1, -1)) * (y.ndim == 4))


@pytest.mark.parametrize(
    "code",
    [
        mined_above(2000),
        mined_above(100_000),
        normalised_by_at_least_100_positives,
        boosts_a_rare_label,
        skips_a_large_batch_without_positives,
        weighted_at_boundaries,
    ],
)
def test_coupling_that_a_small_batch_hides(code):
    with pytest.raises(BatchCoupled):
        from_code(code, output="logit")


def drops_the_last_chunk(z, y):
    kept = len(z) if len(z) < 256 else len(z) // 256 * 256
    return logistic(z[:kept], y[:kept]).mean()


def discounted_along_a_sequence(z, y):
    return logistic(z, y) * (0.99 ** np.arange(z.shape[-1]) if z.ndim > 1 else 1)


def smoothed_on_images_only(z, y):
    return logistic(z, 0.9 * y if z.ndim == 4 else y)


@pytest.mark.parametrize(
    "code", [drops_the_last_chunk, discounted_along_a_sequence, smoothed_on_images_only]
)
def test_a_loss_that_depends_on_shape_or_place_is_refused(code):
    with pytest.raises(LiftError, match="shape or size of the batch, or on the place"):
        from_code(code, output="logit")


def test_a_weight_for_the_classes_that_are_present_is_coupling():
    def code(z, y):
        absent = len(y) > 100 and len(np.unique(y)) < 3
        return -log_softmax(z, 1)[np.arange(len(y)), y] * (1 + absent)

    with pytest.raises(BatchCoupled):
        from_code(code, output="logit", classes=3)


def in_chunks(z, y):
    return sum(logistic(z[i : i + 100], y[i : i + 100]).sum() for i in range(0, len(z), 100))


def two_columns(z, y):
    both = np.concatenate([np.logaddexp(0, z), np.logaddexp(0, -z)], axis=1)
    return np.take_along_axis(both, y.astype(int), axis=1)


@pytest.mark.parametrize(
    "code",
    [
        in_chunks,
        two_columns,
        lambda z, y: logistic(z, y.reshape(-1, 1)),
        lambda z, y: logistic(z[:, 0], y[:, 0]),
        lambda z, y: logistic(z[..., -1], y[..., -1]) if z.ndim > 1 else None,
        lambda z, y: logistic(z, y).sum(-1).mean(),
        lambda z, y: logistic(z.astype(np.float32), y.astype(np.float32)).mean(),
        lambda z, y: np.sum(y.T @ np.logaddexp(0, -z) + (1 - y).T @ np.logaddexp(0, z)),
        lambda z, y: np.dot(y, np.logaddexp(0, -z).T) + np.dot(1 - y, np.logaddexp(0, z).T),
    ],
)
def test_a_shape_that_runs_by_accident_does_not_refuse_a_binary_loss(code):
    assert from_code(code, output="logit").value == LOGISTIC


def test_an_epsilon_beside_the_size_of_the_batch_is_only_a_factor():
    lifted = from_code(lambda z, y: ((z - y) ** 2).sum() / (z.size + 1e-6), output="logit")
    assert lifted.check.largest_batch > 4000


def test_a_product_of_all_pairs_is_an_accident_of_shape():
    lifted = from_code(lambda z, y: (z - y).T @ (z - y), output="logit")
    assert lifted.value == "where(y == 1, (z - 1)**2, z**2)"


@pytest.mark.parametrize(
    "code",
    [
        lambda z, y: -(y * log_softmax(z, -1)).sum(-1).mean(),
        lambda z, y: -(y * log_softmax(z, 1)).sum(-1).mean(),
        lambda z, y: -(np.eye(3)[y] * log_softmax(z, 1)).sum(1),
        lambda z, y: -log_softmax(z.reshape(-1, 3), 1)[np.arange(y.size), y.ravel()],
        lambda z, y: -np.take_along_axis(log_softmax(z, 1), y.astype(int), 1),
        lambda z, y: -log_softmax(z, 1)[np.arange(len(y)), y.astype(int)],
        lambda z, y: -np.take_along_axis(log_softmax(z, -1), y[:, None], -1),
    ],
)
def test_a_shape_that_runs_by_accident_does_not_refuse_a_loss_for_classes(code):
    assert from_code(code, output="logit", classes=3).value == CROSS_ENTROPY


def test_code_for_rows_may_call_the_class_axis_both_1_and_minus_1(torch):
    lifted = from_code(f"{LOSSES}:z_loss", output="logit", classes=3)
    assert lifted.value == f"logsumexp(z)**2/10000 + {CROSS_ENTROPY}"


def test_a_dtype_that_hides_the_label_is_passed_over(torch):
    lifted = from_code(f"{LOSSES}:boolean_log_loss", output="probability")
    assert lifted.value == "where(y == 1, -log(q), -log(1 - q))"


def weights_like_the_targets(z, y):
    weights = np.ones_like(y)
    weights[y == 1] = 2.5
    return weights * logistic(z, y)


@pytest.mark.parametrize(
    "code",
    [weights_like_the_targets, lambda z, y: y * np.logaddexp(0, -z) + ~y * np.logaddexp(0, z)],
)
def test_dtypes_that_disagree_are_asked_about(code):
    with pytest.raises(LiftError, match=r"--target-dtype \w+ or --target-dtype \w+"):
        from_code(code, output="logit")


@pytest.mark.parametrize(("dtype", "weight"), [("float", 2.5), ("integer", 2), ("boolean", 1)])
def test_the_dtype_of_the_targets_can_be_named(dtype, weight):
    from symloss.numeric import bigfloat

    given = sort_arguments(weights_like_the_targets, {}, [])
    paths = read(given, "logit", None, (1, 0), None, dtype).paths
    assert bigfloat.value(paths[1].value, {"z": 0.0}) == pytest.approx(weight * np.log(2))


def test_a_clip_in_place_is_in_the_formula(torch):
    lifted = from_code(f"{LOSSES}:clipped_in_place", output="probability")
    assert "min(max(q, 1/100), 99/100)" in lifted.value


def unseen(step):
    """The step is taken on floats only, so a trace cannot see it."""
    return lambda x: x if x.dtype == object else step(x)


@pytest.mark.parametrize(
    "step",
    [
        lambda z: np.clip(z, -10, 10),
        lambda z: np.clip(z, -500, 500),
        lambda z: np.maximum(z, -1e6),
        lambda z: np.where(z > 50, 0, z),
        lambda z: z + 1e-12 * z**3,
    ],
)
def test_a_difference_in_a_far_tail_fails_the_lift(step):
    with pytest.raises(LiftError, match="does not match it from about z = "):
        from_code(lambda z, y: logistic(unseen(step)(z), y), output="logit")


@pytest.mark.parametrize("step", [lambda q: np.maximum(q, 1e-30), lambda q: q.clip(0, 1 - 1e-12)])
def test_a_difference_near_0_or_1_fails_the_lift(step):
    def code(q, y):
        return -np.log(np.where(y == 1, unseen(step)(q), 1 - unseen(step)(q)))

    with pytest.raises(LiftError, match="does not match it from about q = "):
        from_code(code, output="probability")


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def log_loss(q, y, eps=0.0):
    return -np.log(np.where(y == 1, q, 1 - q) + eps)


@pytest.mark.parametrize(
    "code",
    [
        lambda z, y: log_loss(sigmoid(z), y),
        lambda z, y: log_loss(sigmoid(z), y, 1e-15),
        lambda z, y: log_loss(sigmoid(z), y, 1e-30),
        lambda z, y: log_loss(sigmoid(z.astype(np.float32)), y, 1e-10),
        lambda z, y: log_loss((1 + np.tanh(z)) / 2, y, 1e-20),
        lambda z, y: np.nan_to_num(log_loss(np.exp(z) / (1 + np.exp(z)), y)),
        lambda z, y: np.minimum(np.log1p(np.exp(z)), 1e4) - y * z,
        lambda z, y: np.minimum(np.log1p(np.exp(z.astype(np.float32))), 1e4) - y * z,
        lambda z, y: (1 - sigmoid((2 * y - 1) * z)) ** 0.1,
    ],
)
def test_floats_that_run_out_are_a_hazard_and_not_a_refusal(code):
    assert from_code(code, output="logit", dtype="float32").hazards


def test_digits_that_cancel_far_out_are_not_a_refusal():
    def code(z, y):
        return (np.sqrt(1 + z * z) - (2 * y - 1) * z) * np.sqrt(1 + z * z)

    assert "sqrt" in from_code(code, output="logit").value


def test_an_epsilon_may_follow_the_dtype(torch):
    def code(q, y):
        q = q.clamp(torch.finfo(q.dtype).eps, 1 - torch.finfo(q.dtype).eps)
        return -y * q.log() - (1 - y) * (1 - q).log()

    assert "max(" in from_code(code, output="probability").value


def test_log_probabilities_have_no_hazard_from_the_logarithm(torch):
    assert not from_code(torch.nn.NLLLoss(), output="log-probability", classes=3).hazards


def test_a_real_hazard_of_log_probabilities_is_still_found(torch):
    def code(logs, y):
        return torch.nn.functional.nll_loss(logs.exp().log(), y)

    hazards = from_code(code, output="log-probability", classes=3).hazards
    assert any(hazard.kind == "infinite" and 0 < hazard.output < 1e-37 for hazard in hazards)
