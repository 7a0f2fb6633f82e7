"""Code that is given the wrong kind of output, or a weight that the label decides."""

import numpy as np
import pytest

from symloss import from_code
from symloss.losses.problem import Ambiguous


def log_loss(y_true, y_pred, from_logits=False):
    q = 1 / (1 + np.exp(-y_pred)) if from_logits else np.clip(y_pred, 1e-7, 1 - 1e-7)
    return -np.mean(y_true * np.log(q) + (1 - y_true) * np.log(1 - q))


def test_logits_are_not_given_to_code_that_is_set_for_probabilities():
    with pytest.raises(Ambiguous, match="--arg from_logits=True"):
        from_code(log_loss, output="logit")
    assert from_code(log_loss, output="logit", arguments={"from_logits": True}).output == "z"


@pytest.mark.parametrize("from_logits", [True, False])
def test_a_second_sigmoid_is_pointed_out(from_logits):
    lifted = from_code(log_loss, output="probability", arguments={"from_logits": from_logits})
    assert any("use --output logit" in note for note in lifted.notes) == from_logits


def test_a_weight_that_is_named_after_the_classes_is_asked_about():
    def brier(q, y, class_weights):
        return np.mean(class_weights * (q - y) ** 2)

    with pytest.raises(Ambiguous, match="depends on the label"):
        from_code(brier, output="probability")
    lifted = from_code(brier, output="probability", per_example="class_weights")
    assert lifted.value == "where(y == 1, (q - 1)**2, q**2)"
