"""A formula that is derived from a loss has the values that it should."""

import pytest

from symloss import Rejected
from symloss.kernel.classes.sums import opened
from symloss.kernel.classes.variants import in_probabilities, split
from symloss.kernel.context import context
from symloss.kernel.terms import add, compare
from symloss.kernel.text.parser import parse_formula as term
from tests.kernel.classes.uses import BRIER, NUMBERED, P, read, values


def equal(first, second):
    return context().truth(compare(first, "==", second))


@pytest.mark.parametrize(
    ("formula", "one", "zero"),
    [("pi*sum(q**2) - q[y]", "pi*q**2 - q", "pi*q**2"), ("sum((1 - y)*q)/pi", "0", "q/pi")],
)
def test_a_sum_is_split_into_its_terms(formula, one, zero):
    parts = map(opened, split(read(formula).loss.bodies[0]))
    assert all(map(equal, parts, map(term, (one, zero))))


@pytest.mark.parametrize(
    "formula",
    ["sum(q*q[y])", "sum(q/sum(q**2))", "q[y]*sum(q**2)", "pi/sum(q**2)", "exp(sum(q**2))"],
)
def test_what_is_no_sum_of_terms_is_not_split(formula):
    with pytest.raises(Rejected, match="not written as a sum"):
        split(read(f"{formula} - q[y]").loss.bodies[0])


@pytest.mark.parametrize(
    ("formula", "bodies"),
    [
        (BRIER, 1),
        ("q[y]/sum(q**2)", 1),
        ("q[y]/sum((1 - y)*q**2)", 1),
        ("q[y]*max(q)", 1),
        ("1/sum(q*q[y])", 3),
        ("1/sum((1 - y)*q*q[y])", 3),
        (NUMBERED, 3),
    ],
)
def test_noise_mixes_the_losses_of_the_labels(formula, bodies):
    noisy = read(formula, noise="1/5").loss
    clean = read(formula).loss.partials(values(P))
    mixed = [(7 * own + add(*clean)) / 10 for own in clean]
    assert all(map(equal, noisy.partials(values(P)), mixed))
    assert len(noisy.bodies) == bodies


@pytest.mark.parametrize(
    ("formula", "simpler", "classes"),
    [
        ("exp(log(q[y]))*sum(q)", "q[y]", "any"),
        ("y[0]*(q[0] + q[1] + q[2])*q[0]", NUMBERED, 3),
    ],
)
def test_a_loss_on_the_simplex_is_simplified(formula, simpler, classes):
    assert in_probabilities(read(formula, classes).loss.term) is read(simpler, classes).loss.term


@pytest.mark.parametrize(
    "formula",
    [
        "exp(log(q[y] - 1))",  # neither logarithm need be defined
        "exp(log(w[y]))*q[y]",
        "sum(q**2)*q[y]",
        "y[0]*(q[0] + q[1] + q[1])",
        "y[0]*(q[0] + q[1] + q[2] + q[2])",
    ],
)
def test_what_only_looks_simpler_is_kept(formula):
    loss = read(formula).loss.term
    assert in_probabilities(loss) is loss
