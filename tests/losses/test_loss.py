"""The ways to give a loss."""

import pickle
from fractions import Fraction

import pytest
import sympy

from symloss import CATALOG, InputError, Loss
from symloss.algebra.bridge import from_sympy, to_sympy
from symloss.kernel.functions import KEYS
from symloss.kernel.text.parser import parse_formula
from symloss.losses.catalog import NAMES
from symloss.numeric.evaluation import evaluate, mp

q, y = sympy.symbols("q y")


def test_every_catalog_name_and_alias_is_a_loss():
    assert len(CATALOG) >= 25
    binary = [
        name for name, entry in NAMES.items() if entry.classes is None and not entry.regression
    ]
    assert len(binary) == sum(1 + len(entry.aliases) for entry in CATALOG.values())
    for name, entry in ((name, NAMES[name]) for name in binary):
        assert Loss(name).name == entry.name


def test_a_name_resolves_to_its_formula_and_range():
    assert Loss("Minkowski_R", {"R": 1.5}).spec == {
        "loss": "abs(q-y)**R",
        "where": ["R>1", "R=1.5"],
    }


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean cross-entropy"):
        Loss("crossentropy")


def test_a_value_outside_the_catalog_range_is_refused():
    with pytest.raises(InputError, match="gamma>=0 and gamma=-1"):
        Loss("focal", "gamma=-1")


def test_a_sympy_expression_brings_its_assumptions():
    weight, power = sympy.Symbol("w", positive=True), sympy.Symbol("R")
    loss = Loss(weight * abs(q - y) ** power, power > 1)
    assert loss.where == ("w>0", "R > 1")
    assert loss.parameters == ("R", "w")


@pytest.mark.parametrize(
    "bad", [sympy.gamma(q) * y, sympy.I * q + y, sympy.Piecewise((y, q > 0)), [q]]
)
def test_what_the_language_lacks_is_refused(bad):
    with pytest.raises(InputError):
        Loss(bad)


def test_partial_losses_cannot_spill_into_each_other():
    assert Loss.from_partials(-sympy.log(q), "q").reading.one is parse_formula("-log(q)")
    with pytest.raises(InputError, match="unbalanced"):
        Loss.from_partials("q, 1) + where(y == 1, q", "q")


def test_targets_are_exact():
    assert Loss("mse", targets=(0.9, Fraction(1, 3))).spec["targets"] == ["0.9", "1/3"]


def test_a_loss_is_a_value():
    loss = Loss("r-family", "r>0", targets=(0.9, 0.1), notes=["a note"])
    copy = pickle.loads(pickle.dumps(loss))
    assert (copy, hash(copy), copy.notes, copy.name) == (loss, hash(loss), loss.notes, loss.name)


@pytest.mark.parametrize(
    "text",
    [
        *(f"{name}(x/2)" for name in sorted(KEYS)),
        "max(x, 1/2)**(3/2) - min(x, pi)/E",
        "where(0 < x < 1 and not x == 1/2, x**x, -1/x**2)",
    ],
)
def test_the_bridge_keeps_values(text):
    term, point = parse_formula(text), {"x": mp.mpf(3) / 10}
    expected = evaluate(term, point)
    assert mp.almosteq(evaluate(from_sympy(to_sympy(term)), point), expected, 1e-60)
    assert float(to_sympy(term).subs("x", 0.3)) == pytest.approx(float(expected))
