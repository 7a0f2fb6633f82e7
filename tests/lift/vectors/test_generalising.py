"""Terms of three groups become vector terms, whose values and gradients NumPy computes."""

import numpy as np
import pytest

from symloss import Loss
from symloss.kernel.terms import call, var
from symloss.lift.tracing import building as al
from symloss.lift.vectors.evaluation import Evaluation
from symloss.lift.vectors.generalising import generalise
from symloss.lift.vectors.writing import text
from symloss.numeric import bigfloat

COUNTS = (1, 1, 5)
Z = a, b, c = [var(f"z[{k}]") for k in range(3)]
TOTAL = al.add(al.exp(a), al.exp(b), al.mul(5, al.exp(c)))
MEAN = al.div(al.add(a, b, al.mul(5, c)), 7)


def over_all(function):
    return al.add(*(al.mul(count, function(z)) for count, z in zip(COUNTS, Z, strict=True)))


def row(z):
    """What CASES should be for the label 0, with each class on its own."""
    others = z[1:]
    return {
        "cross entropy": np.log(np.exp(z).sum()) - z[0],
        "variance": ((z - z.mean()) ** 2).sum(),
        "margins": np.maximum(1 + others - z[0], 0).sum(),
        "rival": others.max() - z[0],
        "least": z.min(),
        "product": np.prod(1 / (1 + np.exp(-others))),
        "wins": float((z[0] >= others).all()) * z[0],
    }


CASES = {
    "cross entropy": al.sub(al.log(TOTAL), a),
    "variance": over_all(lambda z: al.power(al.sub(z, MEAN), 2)),
    "margins": al.sub(over_all(lambda z: al.maximum(al.add(1, z, al.neg(a)), 0)), 1),
    "rival": al.sub(al.maximum(c, b), a),
    "least": al.minimum(al.minimum(c, a), b),
    "product": al.mul(al.sigmoid(b), al.power(al.sigmoid(c), 5)),
    "wins": al.where(al.all_of(al.compare(a, ">=", b), al.compare(a, ">=", c)), a, 0),
}


@pytest.mark.parametrize("name", CASES)
def test_the_vector_term_holds_where_all_outputs_differ(name):
    term = generalise(CASES[name], COUNTS, 0)
    Loss(f"{text(term)} + z[y]", classes=7)
    for z in np.random.default_rng(0).normal(size=(12, 7)):
        at = Evaluation(term, {"z": np.roll(z, 3)[None]}, np.array([3]), 7)
        assert at.values.item() == pytest.approx(row(z)[name])
        slopes = [(row(z + 1e-6 * e)[name] - row(z - 1e-6 * e)[name]) / 2e-6 for e in np.eye(7)]
        assert np.roll(at.gradient("z")[0], -3) == pytest.approx(slopes, abs=1e-6)


@pytest.mark.parametrize(
    "term",
    [
        al.add(a, b),
        al.add(b, al.mul(4, c)),
        al.add(al.exp(b), al.mul(5, al.sigmoid(c))),
        al.maximum(a, c),
        al.absolute(al.sub(b, c)),
        al.mul(b, c),
    ],
)
def test_a_term_that_singles_out_a_class_has_no_vector_form(term):
    assert generalise(term, COUNTS, 0) is None


def test_an_entry_of_a_vector_keeps_its_own_class_apart_from_the_totals():
    term = generalise(al.sub(al.div(al.exp(b), TOTAL), al.sub(b, MEAN)), COUNTS, 0, at=1)
    z = np.array([[0.5, -1, *[2] * 5]])
    point = {"z[0]": 0.5, "z[1]": -1, "z[2]": 2}
    found = Evaluation(term, {"z": z}, np.array([0]), 7).values
    assert found[0, 1] == pytest.approx(bigfloat.value(call("exp", b) / TOTAL - b + MEAN, point))
    assert found[0] == pytest.approx((np.exp(z) / np.exp(z).sum() - z + z.mean())[0])
