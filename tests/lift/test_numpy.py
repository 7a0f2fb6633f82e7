"""Lifting NumPy code, which also covers what all frameworks share."""

import math
from math import exp

import numpy as np
import pytest
import sympy

from symloss import compare
from symloss.kernel.errors import InputError
from symloss.lift.errors import BatchCoupled, LiftError
from symloss.lift.lifting import from_code

LOGISTIC = "where(y == 1, softplus(-z), softplus(z))"


def log_loss(y_true, y_pred, eps=1e-7):
    q = np.clip(np.asarray(y_pred, dtype=float), eps, 1 - eps)
    return -np.mean(y_true * np.log(q) + (1 - y_true) * np.log(1 - q))


def focal(q, y, gamma, alpha=0.5):
    hit = np.where(y == 1, q, 1 - q)
    return -np.where(y == 1, alpha, 1 - alpha) * (1 - hit) ** gamma * np.log(hit)


@pytest.mark.parametrize(
    "code",
    [
        lambda z, y: np.logaddexp(0, z) - y * z,
        lambda z, y: (np.maximum(z, 0) - y * z + np.log1p(np.exp(-np.abs(z)))).sum(),
        lambda z, y: -(y @ np.log(1 / (1 + np.exp(-z))) - (1 - y) @ np.logaddexp(z, 0)) / len(z),
        lambda z, y: sum(np.log(1 + np.exp(-a if b else a)) for a, b in zip(z, y, strict=True)),
        lambda z, y: sum(math.log(1 + exp(a)) - a * b for a, b in zip(z, y, strict=True)),
        lambda z, y: math.log1p(math.exp(-z if y == 1 else z)),
        lambda z, y: -float(np.nanmean(y * z - np.logaddexp(0, np.asarray(z, dtype=float)))),
        lambda ys, ts: np.logaddexp(0, ys) - ts * ys,
        lambda t, y: np.logaddexp(0, y) - t * y,
        lambda z, y: np.logaddexp(0, -z) * y - np.log(1 - np.exp(z) / (1 + np.exp(z))) * (1 - y),
        lambda truth, score: np.logaddexp(0, score) - truth * score,
        lambda z, y: np.select([y > 0, z < 0], [-z, 0], 0) + np.logaddexp(0, z),
        lambda z, y: (np.mean(np.logaddexp(0, z) - y * z), {"errors": 3}),
        lambda z, y: np.log(1 + np.exp(z * (1 - 2 * y)[:, None].ravel())).mean(),
    ],
)
def test_spellings_of_the_logistic_loss(code):
    assert from_code(code, output="logit").value == LOGISTIC


def test_scipy_special_functions():
    special = pytest.importorskip("scipy.special")
    original = special.logsumexp

    def by_logsumexp(z, y):
        return special.logsumexp(np.stack([0 * z, z]), axis=0) - y * z

    def by_entropy(q, y):
        return special.rel_entr(y, q) + special.rel_entr(1 - y, 1 - q)

    assert from_code(by_logsumexp, output="logit").value == LOGISTIC
    assert special.logsumexp is original
    assert compare(by_entropy, "cross-entropy", output="probability").relation == "identical"
    huber = compare(lambda q, y: special.huber(0.25, q - y), "huber", output="probability")
    assert (huber.relation, huber.matched) == ("identical", {"delta": sympy.Rational(1, 4)})


def test_the_softmax_of_scipy():
    special = pytest.importorskip("scipy.special")

    def code(z, y):
        return -np.log(special.softmax(z, axis=1))[np.arange(len(y)), y]

    assert from_code(code, output="logit", classes=3).value == "logsumexp(z) - z[y]"


def test_the_normal_distribution_of_scipy():
    norm = pytest.importorskip("scipy.stats").norm

    def probit(z, y):
        return -y * norm.logcdf(z) - (1 - y) * np.log(norm.sf(z))

    assert compare(probit, "probit", output="logit").relation == "identical"


def test_rounding_a_probability_is_the_decision():
    lifted = from_code(lambda q, y: np.round(q) != y, output="probability")
    assert lifted.value == "where(y == 1, where(q <= 1/2, 1, 0), where(q > 1/2, 1, 0))"


def test_the_report_says_which_of_several_results_is_the_loss():
    lifted = from_code(lambda q, y: (np.mean((q - y) ** 2), q.mean()), output="probability")
    assert "the loss is entry 0 of the result" in repr(lifted)


def test_a_jump_that_no_float_meets_is_not_a_hazard():
    def stepped(z, y):
        return (z - y) ** 2 * np.where(1 / (1 + np.exp(-z)) > 0.9, 5, 1)

    for dtype in ("float32", "float64"):
        assert not from_code(stepped, output="logit", dtype=dtype).hazards


def test_an_epsilon_is_kept_listed_and_can_be_left_out():
    lifted = from_code(log_loss, output="probability")
    assert "1/10000000" in lifted.value
    assert "1e-07 is read as 1/10000000" in lifted.roundings
    assert "the output is `y_pred` and the label `y_true`" in repr(lifted)
    assert "With y = 1, a mistake with q < 1e-07 gets no gradient" in repr(lifted)
    plain = from_code(log_loss, output="probability", ignore_clamps=True)
    assert plain.value == "where(y == 1, -log(q), -log(1 - q))"
    assert "only for 1e-07 < q < 1 - 1e-07" in repr(plain)


def test_arguments_are_fixed_or_symbolic():
    lifted = from_code(focal, ["gamma > 0", "alpha = 0.25"], output="probability")
    assert lifted.loss.parameters == ("gamma",)
    assert lifted.where == ("gamma > 0",)
    renamed = from_code(
        focal, "0 < a < 1", output="probability", arguments={"gamma": 2, "alpha": sympy.Symbol("a")}
    )
    assert renamed.loss.parameters == ("a",)


def test_python_branches_are_all_followed():
    def huber(z, y):
        total = 0
        for error in z - y:
            total += error**2 / 2 if abs(error) <= 1000 else 1000 * (abs(error) - 500)
        return total

    assert from_code(huber, output="logit").value.count("where") == 3


def test_a_branch_that_no_sample_meets_is_found_by_the_prover():
    def spiked(z, y):
        return sum((a - b) ** 2 + (7 if a == 3 else 0) for a, b in zip(z, y, strict=True))

    assert "7" in from_code(spiked, output="logit").value


def test_a_check_that_cannot_fail_leaves_no_trace():
    def checked(q, y):
        assert np.all(q * q <= q)
        return (q - y) ** 2

    assert "<" not in from_code(checked, output="probability").value


def raises_far_out(z, y):
    assert np.all(z < 50), "too large"
    return (z - y) ** 2


def too_many_paths(z, y):
    return sum((a - b) ** 2 * sum(1 for k in range(50) if a > k) for a, b in zip(z, y, strict=True))


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (lambda z, y: sum(np.float64(a) for a in z - y), "leaves the framework in a conversion"),
        (lambda z, y: np.floor(z) - y, "no rule for the operation numpy.floor"),
        (lambda z, y: (z - y + np.random.default_rng().normal()) ** 2, "random"),
        (lambda z, y: (z - y) ** 2 * np.arange(1, len(z) + 1), "place in it"),
        (lambda z, y: (z - y * (1 - 1 / (len(z) + 1))) ** 2, "size of the batch"),
        (lambda z, y: y * 2.0, "does not depend on its output"),
        (lambda z, y: (z - y) ** 2 + np.log(1 - y), "infinite on a whole range"),
        (lambda z, y: "loss", "returned a str"),
        (lambda z, y, gamma: z, "--arg NAME=VALUE"),
        (raises_far_out, "AssertionError: too large"),
        (too_many_paths, "were not covered"),
    ],
)
def test_refusals_name_the_cause(code, words):
    with pytest.raises(LiftError, match=words):
        from_code(code, output="logit")


def test_a_write_that_cannot_be_followed_is_refused():
    def aliased(z, y):
        weights = y + 1
        alias = weights
        alias *= z**2
        return weights * (z - y) ** 2

    with pytest.raises(LiftError, match=r"written in place.*test_numpy.py, line"):
        from_code(aliased, output="logit")


def test_coupling_in_a_tail_only_is_still_coupling():
    with pytest.raises(BatchCoupled, match="others' outputs"):
        from_code(lambda z, y: (z - y) ** 2 / max(1, np.abs(z).max() / 500), output="logit")


def test_dice_over_the_pixels_of_each_image_is_coupled():
    def dice(q, y):
        q, y = q.reshape(len(q), -1), y.reshape(len(y), -1)
        return 1 - (2 * (q * y).sum(1) + 1) / (q.sum(1) + y.sum(1) + 1)

    assert from_code(dice, output="probability").problem.large_batch.over == "image"


def test_zero_times_log_zero_is_found_at_the_end():
    lifted = from_code(lambda q, y: -y * np.log(q) - (1 - y) * np.log(1 - q), output="probability")
    assert {(h.kind, h.label, h.output) for h in lifted.hazards} == {("nan", 1, 1), ("nan", 0, 0)}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"output": None}, "--output probability"),
        ({"output": "score"}, "'score' is not an output"),
        ({"where": "delta > 0"}, "not an argument of focal"),
        ({"where": ["gamma > 1", "gamma < 0"]}, "range is empty"),
        ({"where": "gamma > 0", "arguments": {"gamma": 1}}, "keep one"),
        ({"arguments": {"gama": 1}}, "no argument or setting named gama"),
        ({"arguments": {"gamma": sympy.Symbol("p")}}, "cannot name a parameter"),
        ({"labels": (1, 1)}, "two different numbers"),
        ({"classes": 1}, "from 2 to"),
        ({"dtype": "int8"}, "dtype must be"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(InputError, match=words):
        from_code(focal, **{"output": "probability", **options})


@pytest.mark.parametrize(
    ("source", "name", "words"),
    [
        (None, "f", "there is no file"),
        ("def f(q, y): ...", "g", "nothing named 'g'. It defines f"),
        ("def f(q, y): ...", ":g", "nothing named 'g'"),
        ("def f(q, y): ...", "", "losses.py:NAME. It defines f"),
        ("f = 3", "f", "cannot be called"),
        ("import absent_module", "f", r"ModuleNotFoundError.*losses.py, line 1"),
        ("def f(:", "f", "SyntaxError"),
        ("raise SystemExit(0)", "f", "SystemExit"),
    ],
)
def test_bad_files(tmp_path, source, name, words):
    if source is not None:
        (tmp_path / "losses.py").write_text(source)
    with pytest.raises(InputError, match=words):
        from_code(f"{tmp_path / 'losses.py'}:{name}".rstrip(":"), output="logit")
