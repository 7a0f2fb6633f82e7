"""Lifting JAX code."""

import numpy as np
import pytest

from symloss.lift.errors import LiftError
from symloss.lift.lifting import from_code

jax = pytest.importorskip("jax")
jnp = jax.numpy


@jax.custom_vjp
def halved(z):
    return z


halved.defvjp(lambda z: (z, None), lambda _, grad: (grad / 2,))


def test_stop_gradient_is_seen_even_where_numpy_arrays_would_pass_through_it():
    lifted = from_code(lambda q, y: jax.lax.stop_gradient(q) * (q - y) ** 2, output="probability")
    assert lifted.framework == "JAX"
    assert lifted.loss.spec["loss"] == "where(y == 1, 2*q*(q - 1), 2*q**2)"


def test_a_custom_vjp_decides_the_gradient():
    lifted = from_code(lambda z, y: (halved(z) - y) ** 2, output="logit")
    assert lifted.gradient == ("where(y == 1, z - 1, z)",)
    assert lifted.mismatch.gradient == pytest.approx(lifted.mismatch.derivative / 2)


def test_vmap_cond_and_indexing():
    def one(z, y):
        logs = jax.nn.log_softmax(jnp.array([0.0, z]))
        return jax.lax.cond(y > 0, lambda: -logs[1], lambda: -logs[0])

    lifted = from_code(jax.vmap(one), output="logit")
    assert (lifted.value, lifted.mismatch) == ("where(y == 1, softplus(-z), softplus(z))", None)


def test_a_scan_is_unrolled():
    def powers(z, y):
        last, each = jax.lax.scan(lambda x, k: (x * (z - y), k * x), 1 + 0 * z, jnp.arange(2.0))
        return last + each[1]

    assert from_code(powers, output="logit").value == "where(y == 1, (z - 1)**2 + z - 1, z**2 + z)"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (lambda z, y: jnp.sum(z - y) if z[0] > 0 else jnp.sum(y), "Python branch"),
        (lambda z, y: jnp.sum(np.exp(z) - y), "leaves the framework"),
        (lambda z, y: (z - y + jax.random.normal(jax.random.key(0))) ** 2, "random"),
        (lambda z, y: jax.lax.bessel_i0e(z + y), "no rule for the operation jax bessel_i0e"),
    ],
)
def test_refusals_name_the_cause(code, words):
    with pytest.raises(LiftError, match=words):
        from_code(code, output="logit")
