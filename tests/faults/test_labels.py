"""A loss that is meant for other labels is never answered as though they were 1 and 0."""

import json

import numpy as np
import pytest
import sympy

import symloss
from symloss import Ambiguous, InputError, Loss
from symloss.testing import assert_implements, assert_property

HUBER = "where(abs(z-y)<1, (z-y)**2/2, abs(z-y)-1/2)"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (
            "compare losses.py:poisson_short losses.py:poisson_full --output logit "
            "--require identical",
            ["at z = 2, y = 5 they differ", "--regression"],
        ),
        (
            "compare torch.nn:HuberLoss torch.nn:MSELoss --output logit --require same_optimum",
            ["not in proportion", "--regression"],
        ),
        ("compare 'exp(z) - y*z' 'exp(z) - y**2*z' --require identical", ["--regression"]),
        ("compare 'exp(z) - y*z' 'exp(z) - y**2*z'", ["--regression"]),
        ("compare '(z-y)**2' '(1 + y**2 - y)*(z-y)**2' --require same_optimum", ["--regression"]),
        ("compare torch.nn:MSELoss mse --output logit", ["write z in place of q"]),
        ("export losses.py:tweedie --output probability", ["--regression"]),
        ("export 'exp(z) - y*z'", ["--regression"]),
        ("analyze torch.nn:L1Loss --output logit", ["--regression"]),
        ("table torch.nn:SmoothL1Loss --output logit", ["--regression"]),
        ("analyze '(z-y)**2 + y*(y-1)*log(1 + (z-y)**2)' --require convex", ["--regression"]),
        (
            "compare losses.py:multilabel_first_only losses.py:multilabel --output logit "
            "--classes 3 --independent",
            ["at z = 0.5, -1, 2, A is 2.643923 and B 3.591297", "--multilabel"],
        ),
        ("analyze losses.py:multilabel --output logit --classes 3", ["--multilabel"]),
        ("analyze 'log(1+exp(-y*z))'", ["--labels 1 -1"]),
        ("analyze 'max(0,1-y*z)'", ["--labels 1 -1"]),
        ("analyze 'softplus(-y*z) + z**2/100'", ["--labels 1 -1"]),
        ("analyze '(1+y)*softplus(-z) + (1-y)*softplus(z)/3'", ["--labels 1 -1"]),
        ("analyze '-(1+y)*log(q) - (1-y)*log(1-q)'", ["--labels 1 -1"]),
        ("analyze '-y*sigmoid(-y*z)' --form gradient", ["--labels 1 -1"]),
        ("derive '(tanh(z) - y)**2'", ["--labels 1 -1"]),
        ("compare 'max(0,1-y*z)' hinge", ["--labels 1 -1"]),
        ("analyze torch.nn:SoftMarginLoss --output logit", ["--labels 1 -1"]),
        ("analyze '-y*log(q)'", ["--classes N"]),
    ],
)
def test_it_asks_and_shows_the_option_for_each_reading(command, line, words):
    result = command(line)
    assert (result.exit_code, result.stdout) == (2, "")
    for word in ["--labels 1 0", *words]:
        assert word in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "compare torch.nn:HuberLoss torch.nn:MSELoss --output logit --labels 1 0 "
        "--require same_optimum",
        "compare losses.py:poisson_short losses.py:poisson_full --output logit --require rescaled",
        f"compare torch.nn:HuberLoss '{HUBER}' --output logit --require identical",
        "compare 'z + y*exp(-z)' '2*z + 2*y/exp(z)' --require rescaled",
        "compare 'where(y == 1, (z-1)**2, z**2)' '(z-y)**2' --require identical",
        "compare 'q - y*log(q)' mse --require same_optimum",
        "compare 'max(0,1-y*z)' hinge --labels 1 -1 --require identical",
        "compare 'max(0,1-y*z)' 'max(0, 1-(2*y-1)*z)' --labels 1 -1 --require identical",
        "compare torch.nn:SoftMarginLoss 'softplus(-y*z)' --output logit --labels 1 -1 "
        "--require identical",
        "compare torch.nn:SoftMarginLoss 'softplus(z) - y*z' --output logit --labels 1 -1 "
        "--require identical",
        "analyze torch.nn:MSELoss --output probability --require proper",
        "analyze torch.nn:BCEWithLogitsLoss --output logit --classes 3 --require calibrated",
        "analyze '(z-y)**2' --require convex",
        "analyze hinge --labels 1 -1 --require symmetric",
        "analyze 'y*sigmoid(-z) + 3*(1-y)*sigmoid(z)'",
        "analyze 'where(y == 1, -log(q), 0)'",
        "export poisson",
    ],
)
def test_it_does_not_ask_what_cannot_change_the_answer_or_was_said(command, line):
    assert command(line).exit_code == 0


@pytest.mark.parametrize(
    "loss", ["y*exp(-z) + (1-y)*exp(z) + (z-1)**2/2", "y*cosh(z-1) + (1-y)*(z+2)**2"]
)
def test_a_loss_that_overflows_below_at_the_label_minus_1_is_not_meant_for_it(loss):
    assert symloss.analyze(loss).convex.verdict == "proved"


def test_signed_labels_go_into_a_formula(command):
    record = json.loads(command("analyze 'log(1+exp(-y*z))' --labels 1 -1 --json").stdout)
    p = sympy.Symbol("p")
    assert sympy.sympify(record["optimum"]["closed_form"]) == sympy.log(p / (1 - p))
    assert record["problem"]["task"] == "binary"
    assert (record["problem"]["labels"], record["problem"]["output"]) == (["1", "-1"], "logit")
    hinge = symloss.analyze("max(0, 1 - y*z)", labels=(1, -1))
    assert hinge.calibrated
    assert symloss.verify(hinge.certificate)


@pytest.mark.parametrize(
    "options",
    [
        {"labels": (1, 1)},
        {"labels": "10"},
        {"labels": (1, "x")},
        {"labels": (1, float("nan"))},
        {"labels": (1, -1), "targets": (0.9, 0.1)},
    ],
)
def test_bad_labels_are_refused(options):
    with pytest.raises(InputError, match="labels"):
        Loss("(z-y)**2", **options)


def test_a_typed_regression_loss_keeps_its_labels_and_says_so(command):
    report = command("analyze '(z-y)**2'").stdout
    assert "labels are 1 or 0" in report and "--regression" in report
    assert "--regression" not in command("analyze '(z-y)**2' --labels 1 0").stdout
    assert "--regression" not in command("analyze '(q-y)**2'").stdout


def test_a_loss_without_a_value_at_the_label_0_is_named_as_regression():
    def percentage_error(y_true, y_pred):
        return np.mean(np.abs(y_true - y_pred) / np.abs(y_true))

    with pytest.raises(InputError, match="looks like a regression loss"):
        symloss.analyze(percentage_error, output="logit")


def test_a_lift_shows_regression_code_but_is_not_analysed_unasked():
    lifted = symloss.from_code(lambda z, y: np.abs(z - y), output="logit")
    assert lifted.to_dict()["other_reading"] == "regression"
    for subject in (lifted, lifted.loss):
        with pytest.raises(Ambiguous):
            assert_property(subject, "convex")
    assert symloss.analyze(lifted, labels=(1, 0)).convex
    with pytest.raises(InputError, match="from_code"):
        symloss.analyze(lifted, labels=(1, -1))


def test_a_pin_fails_on_a_label_that_loses_its_sign(code):
    with pytest.raises(AssertionError, match=r"z = 2, y = -2 they differ: A is 0 and B is 3\.5"):
        assert_implements(code("huber_of_abs"), HUBER, output="logit")


def test_a_pin_does_not_pass_code_that_clips_real_labels():
    with pytest.raises(Ambiguous):
        assert_implements(lambda z, y: (z - np.clip(y, 0, 1)) ** 2, "(z-y)**2", output="logit")


def test_padding_is_reported_and_compared(code):
    torch = pytest.importorskip("torch")
    buggy, right = code("padding_as_class_zero"), torch.nn.functional.cross_entropy
    result = assert_implements(buggy, "cross-entropy", output="logit", classes=5)
    assert "the label -100 is trained on as class 0" in repr(result)
    with pytest.raises(
        AssertionError, match="-100 is trained on as class 0, and in B it is ignored"
    ):
        assert_implements(buggy, right, output="logit", classes=5)
    assert_implements(buggy, right, output="logit", classes=5, labels=(1, 0))


def test_soft_labels_are_reported_and_compared():
    functional = pytest.importorskip("torch").nn.functional
    bce = functional.binary_cross_entropy_with_logits

    def hardened(z, y):
        return functional.cross_entropy(z, y.argmax(1))

    result = assert_implements(hardened, "cross-entropy", output="logit", classes=3)
    assert "a soft label is trained on as class 0" in repr(result)
    with pytest.raises(AssertionError, match="soft label"):
        assert_implements(hardened, functional.cross_entropy, output="logit", classes=3)
    for wrong in (lambda z, y: bce(z, (y > 0.5).float()), lambda z, y: bce(z, y * y)):
        with pytest.raises(AssertionError, match="soft label"):
            assert_implements(wrong, bce, output="logit")


def test_two_implementations_for_hard_labels_need_no_option():
    torch = pytest.importorskip("torch")
    functional = torch.nn.functional

    def by_cases(z, y):
        return torch.where(y == 1, functional.softplus(-z), functional.softplus(z)).mean()

    def by_index(z, y):
        return -z.log_softmax(1).gather(1, y[:, None]).mean()

    def focal_by_sum(q, y):
        return -y * (1 - q) ** 2 * np.log(q) - (1 - y) * q**2 * np.log(1 - q)

    def focal_by_hit(q, y):
        hit = y * q + (1 - y) * (1 - q)
        return -((1 - hit) ** 2) * np.log(hit)

    def log_loss(z, y):
        return -(y * functional.logsigmoid(z) + (1 - y) * functional.logsigmoid(-z)).mean()

    assert_implements(log_loss, functional.binary_cross_entropy_with_logits, output="logit")
    assert symloss.compare(by_cases, log_loss, output="logit").relation != "unknown"
    assert_implements(by_index, functional.cross_entropy, output="logit", classes=3)
    assert_implements(focal_by_sum, focal_by_hit, output="probability")


def softplus(x):
    return np.logaddexp(0, x)


def log_softmax(z):
    return z - np.log(np.exp(z).sum(-1, keepdims=True))


def tags(z, y):
    return (softplus(z) - y * z).sum(-1)


@pytest.mark.parametrize(
    ("function", "classes", "doubt"),
    [
        (lambda z, t: np.exp(z) * t - z, None, "regression"),
        (lambda z, y: (z - (y - 250_000) / 100_000) ** 2, None, "regression"),
        (lambda z, y: (1 + 4 / (1 + np.exp(-z)) - y) ** 2, None, "the same way"),
        (lambda logits, ref: softplus(0.1 * (ref - logits)), None, "the same way"),
        (lambda z, y: (y != -1) * (softplus(z) - y * z) + (y == -1) * z**2, None, "tests for"),
        (lambda z, t: np.where(t > 0, t * softplus(-z), softplus(z)), None, "a time, a count"),
        (lambda z, y: tags(z, y) / y.sum(-1), 3, "multi-label"),
        (lambda z, y: -(y / y.sum(-1, keepdims=True) * log_softmax(z)).sum(-1), 3, "multi-label"),
        (lambda z, y: -(np.exp(log_softmax(y / 2)) * log_softmax(z)).sum(-1), 3, "teacher"),
        (lambda z, y: (np.exp(1.0 * y) * (y - log_softmax(z))).sum(-1), 3, "log-probabilities"),
        (lambda z, y: z[:, 1] + (y - z[:, 0]) ** 2 * np.exp(-z[:, 1]), 2, "as a number"),
    ],
)
def test_code_for_another_task_is_asked_about(function, classes, doubt):
    lifted = symloss.from_code(function, output="logit", classes=classes)
    with pytest.raises(Ambiguous, match=doubt):
        symloss.analyze(lifted)
    with pytest.raises(Ambiguous):
        symloss.export(lifted)


def test_a_loss_for_tags_is_compared_on_rows_with_several():
    with pytest.raises(AssertionError, match="multi-label row"):
        assert_implements(lambda z, y: tags(z, y) / y.sum(-1), tags, output="logit", classes=3)
    with pytest.raises(Ambiguous):
        assert_implements(
            lambda z, y: tags(z, y) / y.sum(-1), "one-vs-all", output="logit", classes=3
        )
    assert_implements(tags, "one-vs-all", output="logit", classes=3)


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (lambda z, y: softplus(-z) + y * z, {}),  # the classes are swapped
        (lambda z, y: (softplus(z) - y * z) * (1 + np.exp((2 * y - 1) * z)) ** (3 * y - 4), {}),
        (lambda z, y: 1 - (2 * y - 1) * np.tanh(z), {}),
        (lambda z, y: (y != -100) * (softplus(z) - y * z), {}),
        (
            lambda z, y: (np.exp(log_softmax(z)) * (np.arange(3) - y[:, None]) ** 2).sum(1),
            {"classes": 3},
        ),
        (lambda q, y: 1 - (q * y).sum(1) / np.sqrt((q**2).sum(1) * (y**2).sum(1)), {"classes": 3}),
    ],
)
def test_unusual_classification_code_is_not(function, options):
    output = "probability" if function.__code__.co_varnames[0] == "q" else "logit"
    assert symloss.analyze(function, output=output, timeout=3, **options).problem.labels == (
        "1",
        "0",
    )


def test_a_heat_map_loss_is_compared_on_its_soft_labels():
    def focal(q, y, fade):
        return -np.where(y == 1, (1 - q) ** 2 * np.log(q), fade * q**2 * np.log(1 - q))

    with pytest.raises(AssertionError, match="counts for less as it nears 1"):
        assert_implements(
            lambda q, y: focal(q, y, 1),
            lambda q, y: focal(q, y, (1 - y) ** 4),
            output="probability",
        )


def test_the_problem_names_the_only_shape_in_which_code_is_right():
    torch = pytest.importorskip("torch")

    def last_axis(z, y):
        return torch.nn.functional.nll_loss(z.log_softmax(-1), y)

    def column(z, y):
        return np.mean(softplus(z.reshape(-1, 1)) - y * z.reshape(-1, 1))

    lifted = symloss.from_code(last_axis, output="logit", classes=3)
    assert lifted.problem.shapes == ("(B, 3)", "(B,)")
    assert "This is NOT for outputs of shape" in repr(lifted)
    assert symloss.from_code(column, output="logit").problem.shapes[1] == "(B, 1)"
    assert (
        symloss.from_code(torch.nn.CrossEntropyLoss, output="logit", classes=3).problem.shapes
        is None
    )


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (lambda z, y: (y != 2) * (softplus(z) - y * z), lambda z, y: softplus(z) - y * z),
        (
            lambda z, y: np.where(np.isnan(y), 0, softplus(z) - np.nan_to_num(y) * z),
            lambda z, y: softplus(z) - np.nan_to_num(y) * z,
        ),
    ],
)
def test_a_label_for_uncertain_or_missing_is_compared(right, wrong):
    with pytest.raises(AssertionError, match="is ignored"):
        assert_implements(wrong, right, output="logit")


def test_the_background_label_is_compared():
    def detector(z, y):
        return tags(z, np.eye(4)[y, :3])

    with pytest.raises(AssertionError, match="the label 3"):
        assert_implements(
            lambda z, y: detector(z, np.minimum(y, 2)), detector, output="logit", classes=3
        )


def test_a_formula_for_a_heat_map_is_held_to_its_soft_labels():
    formula = "-where(y == 1, log(q), (1 - y)**4*log(1 - q))"

    def fading(sign):
        return lambda q, y: -np.where(y == 1, np.log(q), (1 + sign * y) ** 4 * np.log(1 - q))

    assert_implements(fading(-1), formula, output="probability")
    with pytest.raises(AssertionError, match=r"soft label 0\.75"):
        assert_implements(fading(1), formula, output="probability")
