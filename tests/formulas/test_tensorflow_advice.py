"""Formulas that are copied from TensorFlow code."""

import pytest

from symloss import InputError, Loss


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("K.mean(K.square(y_pred - y_true), axis=-1)", "(square(q - y))"),
        ("K.maximum(0, 1 - (2*y - 1)*z)", "maximum(0, 1 - (2*y - 1)*z)"),
        ("-y*log(q + K.epsilon()) + q", "-y*log(q + 1e-7) + q"),
        ("tf.reduce_mean(tf.math.square(q - y))", "(square(q - y))"),
    ],
)
def test_the_advice_is_a_formula_that_is_read(typed, plain):
    with pytest.raises(InputError) as error:
        Loss(typed)
    assert f"plain names: {plain}\n" in str(error.value)
    assert Loss(plain).parameters == ()


def test_a_parameter_may_still_be_called_k():
    assert Loss("K.exp()*(q - y)**2").parameters == ("K",)
