"""Each argument of code gets its own role, and the right entry of its result is the loss."""

import json
from collections import namedtuple
from functools import partial

import numpy as np
import pytest
import sympy

import symloss
from symloss import Ambiguous, InputError, from_code
from symloss.testing import assert_implements, assert_property

LOG_LOSS = "where(y == 1, -log(q), -log(1 - q))"
P = sympy.Symbol("p")


def log_loss(q, y):
    return -np.mean(y * np.log(q) + (1 - y) * np.log(1 - q))


def expectile(a, b):
    return np.mean(np.where(b > a, 4, 1) * (a - b) ** 2)


@pytest.mark.parametrize("name", ["target_first", "output_first"])
def test_names_are_read_as_whole_words(code, name):
    result = symloss.analyze(code(name), output="probability")
    assert result.optimum.equals(4 * P / (1 + 3 * P))
    assert (result.problem.output_arg, result.problem.target_arg) == ("forecast", "outcome")


@pytest.mark.parametrize(
    ("function", "target"),
    [
        (lambda a, b: log_loss(a, b), "b"),
        (lambda a, b: log_loss(b, a), "a"),
        (lambda p, q: log_loss(q, p), "p"),
        (lambda y, t: log_loss(y, t), "t"),
        (lambda gtMask, predMask: log_loss(predMask, gtMask), "gtMask"),
        (lambda *pair: log_loss(*pair[::-1]), "1"),
        (lambda *, labels, probs: log_loss(probs, labels), "labels"),
    ],
)
def test_the_order_in_which_code_is_a_loss_is_taken(function, target):
    lifted = from_code(function, output="probability")
    assert (lifted.value, lifted.problem.target_arg) == (LOG_LOSS, target)


def test_where_both_orders_are_losses_the_user_chooses():
    with pytest.raises(Ambiguous, match="--output-arg b --target-arg a"):
        from_code(expectile, output="probability")
    assert (
        symloss.analyze(expectile, output="probability", target_arg="b").threshold == sympy.S(1) / 5
    )
    assert (
        symloss.analyze(expectile, output="probability", output_arg="b").threshold == sympy.S(4) / 5
    )
    for options in ({"output_arg": "c"}, {"output_arg": "a", "target_arg": "a"}):
        with pytest.raises(InputError, match=r"arguments: a, b|both the output and the label"):
            from_code(expectile, output="probability", **options)


def test_the_label_need_not_be_among_the_first_two():
    def scaled(probs, scale, labels):
        return scale * log_loss(probs, labels)

    assert from_code(scaled, "scale = 1", output="probability").value == LOG_LOSS
    with pytest.raises(Ambiguous, match="--target-arg labels"):
        from_code(lambda probs, extra, labels=None: log_loss(probs, extra), output="probability")


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: np.logaddexp(0, b - a),
        lambda pos_scores, neg_scores: np.maximum(0, 1 - pos_scores + neg_scores),
        lambda logits, target_logits: (logits - target_logits) ** 2,
        lambda x1, x2, y: np.maximum(0, -y * (x1 - x2)),
    ],
)
def test_a_second_output_is_not_fed_labels(function):
    with pytest.raises(Ambiguous, match="--pair"):
        from_code(function, output="logit")


def test_a_teachers_probabilities_are_soft_labels():
    def distilled(logits, teacher_probs):
        return np.logaddexp(0, logits) - teacher_probs * logits

    assert "a soft label mixes the classes' losses" in repr(from_code(distilled, output="logit"))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("analyze losses.py:reward --output logit", "--pair"),
        ("analyze losses.py:ipo --output logit", "--pair"),
        ("analyze torch.nn:NLLLoss --output logit --classes 3", "--output log-probability"),
        ("lift losses.py:two_totals --output logit", "--entry total_loss"),
        ("lift losses.py:scores_then_loss --output logit", "--entry 1"),
        ("lift losses.py:two_totals --output logit --entry 3", "entries are: loss, total_loss"),
        ("lift losses.py:bce --output logit --entry 0", "returns one thing"),
        ("analyze mse --target-arg y", "is for a loss that is given as code"),
    ],
)
def test_the_command_asks(command, line, words):
    result = command(line)
    assert result.exit_code == 2
    assert words in result.stderr


def test_log_probabilities(command):
    line = "analyze torch.nn:NLLLoss --output log-probability --classes 3 --require proper --json"
    result = command(line)
    assert result.exit_code == 0
    problem = json.loads(result.stdout)["problem"]
    assert (problem["task"], problem["output"]) == ("classes", "log-probability")
    assert (problem["output_arg"], problem["target_arg"]) == ("input", "target")


def test_scores_with_a_penalty_on_their_logsumexp_go_through_softmax(code):
    record = symloss.analyze(code("z_loss"), output="logit", classes=3).to_dict()
    assert (record["optimum"]["of"], record["optimum"]["closed_form"]) == ("softmax(z)", "p")
    assert record["properties"]["proper"]["verdict"] == "proved"


def test_the_chosen_entry_is_the_loss(command):
    for entry, has_ridge in (("loss", False), ("total_loss", True)):
        line = f"lift losses.py:two_totals --output logit --entry {entry} --json"
        record = json.loads(command(line).stdout)
        assert ("z**2" in record["value"], record["problem"]["entry"]) == (has_ridge, entry)
    assert "softplus" in command("lift losses.py:scores_then_loss --output logit --entry 1").stdout


def brier(q, y):
    return np.mean((q - y) ** 2)


@pytest.mark.parametrize(
    "function",
    [
        lambda q, y: (log_loss(q, y), {"accuracy": np.mean((q > 0.5) == y)}),
        lambda q, y: (log_loss(q, y), np.mean((q > 0.5) != y), q),
        lambda q, y: {"mean": q.mean(), "loss": log_loss(q, y), "sum": 9 * log_loss(q, y)},
        lambda q, y: {
            "loss": log_loss(q, y),
            "part": log_loss(q, y) - brier(q, y),
            "b": brier(q, y),
        },
        lambda q, y: namedtuple("Result", "probs loss")(q, log_loss(q, y)),
    ],
)
def test_metrics_and_parts_beside_the_loss_are_no_reason_to_ask(function):
    assert from_code(function, output="probability").value == LOG_LOSS


@pytest.mark.parametrize(
    "function",
    [
        lambda q, y: (log_loss(q, y), brier(q, y), log_loss(q, y) + brier(q, y)),
        lambda q, y: (brier(q, y), log_loss(q, y)),
        lambda q, y: {"loss": log_loss(q, y), "final": brier(q, y)},
        lambda q, y: {"ce": log_loss(q, y), "brier": brier(q, y)},
        lambda q, y: ("name", log_loss(q, y)),
    ],
)
def test_two_candidates_for_the_loss_are(function):
    with pytest.raises(Ambiguous, match="--entry"):
        from_code(function, output="probability")


def test_a_pin_never_changes_what_it_pins(code):
    focal, where = code("Focal"), {"alpha": 0.25, "gamma": 2}
    with pytest.raises(AssertionError, match=r"It keeps its own alpha = 0\.75"):
        assert_implements(focal(0.75, 5.0), "alpha-focal", where, output="logit")
    assert_implements(focal(), "alpha-focal", where, output="logit")
    assert_implements(focal, "alpha-focal", {"alpha": 0.5, "gamma": 1}, output="logit")
    with pytest.raises(AssertionError):
        assert_implements(
            focal(0.25, 5.0), "alpha-focal", ["alpha=1/4", "0<gamma<3"], output="logit"
        )
    with pytest.raises(InputError, match=r"Focal has gamma = 2\.0"):
        assert_property(focal(0.5), "sigmoid_is_posterior", where="gamma=0", output="logit")


def test_a_pin_leaves_the_arguments_of_a_partial():
    def weighted(q, y, w=1):
        return -(w * y * np.log(q) + (1 - y) * np.log(1 - q))

    options = {"where": "w=3", "output": "probability"}
    assert_implements(weighted, "weighted-bce", **options)
    assert_implements(partial(weighted, w=3), "weighted-bce", **options)
    with pytest.raises(AssertionError):
        assert_implements(partial(weighted, w=5), "weighted-bce", **options)
    with pytest.raises(InputError, match="has w = 5"):
        assert_implements(partial(weighted, w=5), partial(weighted, w=3.5), **options)


def test_rounding_of_boolean_targets_is_no_second_loss():
    def weighted(q, y):
        return np.mean((1 + np.log1p(y)) * (q - y) ** 2)

    threshold = symloss.analyze(weighted, output="probability").threshold
    assert float(threshold) == pytest.approx(1 / (2 + np.log(2)))


@pytest.mark.parametrize("option", ["output_arg", "target_arg"])
def test_a_role_that_neither_of_two_losses_has_is_refused(option):
    with pytest.raises(InputError, match="neither loss has an argument named lables"):
        symloss.compare(log_loss, brier, output="probability", **{option: "lables"})
