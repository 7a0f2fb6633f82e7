"""Keras 3's losses, as objects, classes and functions, on its PyTorch and JAX back ends."""

import os
import subprocess
import sys
import types

import pytest

import symloss
from symloss import InputError, LiftError, from_code

CLIPPED = "min(max(q[y]/sum(q), 1/10000000), 9999999/10000000)"


@pytest.fixture(scope="module")
def losses():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KERAS_BACKEND", "torch")
        return pytest.importorskip("keras").losses


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("BinaryCrossentropy", "cross-entropy"),
        ("binary_crossentropy", "cross-entropy"),
        ("BinaryFocalCrossentropy", symloss.Loss("focal", "gamma=2")),
    ],
)
def test_binary_losses_take_the_label_first(losses, name, meant):
    lifted = from_code(getattr(losses, name), output="probability", ignore_clamps=True)
    assert (lifted.problem.output_arg, lifted.problem.target_arg) == ("y_pred", "y_true")
    assert symloss.compare(lifted, meant).relation == "identical"


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("CategoricalCrossentropy", f"-log({CLIPPED})"),
        ("SparseCategoricalCrossentropy", f"-log({CLIPPED})"),
        ("CategoricalFocalCrossentropy", f"-log({CLIPPED})*(1 - {CLIPPED})**2/4"),
    ],
)
def test_losses_of_several_classes(losses, name, formula):
    assert from_code(getattr(losses, name)(), output="probability", classes=10).value == formula


def test_logits_with_smoothing(losses):
    loss = losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.1)
    assert str(symloss.analyze(loss, output="logit", classes=1000).optimum) == "9*p/10 + 1/10000"


def test_huber(losses):
    lifted = from_code(losses.Huber(delta=2.0), regression=True)
    assert float(symloss.analyze(lifted).optimum_at([0, 1, 20])) == pytest.approx(1.5)


def test_the_jax_back_end():
    """In a process of its own, since Keras chooses its back end once."""
    pytest.importorskip("jax")
    script = """
import keras, symloss
for loss, options in [
    (keras.losses.SparseCategoricalCrossentropy(), dict(output="probability", classes=10)),
    (keras.losses.mean_squared_error, dict(regression=True)),
]:
    lifted = symloss.from_code(loss, **options)
    print(lifted.framework, lifted.value)
"""
    environment = {**os.environ, "KERAS_BACKEND": "jax"}
    found = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert found.splitlines() == [f"JAX -log({CLIPPED})", "JAX (y - z)**2"]


def test_a_file_that_imports_tensorflow_is_told_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    (tmp_path / "old.py").write_text("import tensorflow as tf\n")
    with pytest.raises(InputError, match="set KERAS_BACKEND=torch"):
        from_code(f"{tmp_path}/old.py:loss", output="logit")


def test_so_is_code_that_runs_on_tensorflow():
    tf = types.ModuleType("tensorflow")
    with pytest.raises(LiftError, match=r"runs on TensorFlow.*keras\.ops"):
        from_code(lambda y_true, y_pred: tf.square(y_true - y_pred), output="probability")
