"""Arithmetic stops at the kernel's limits on size, with an error that names the limit."""

import pytest
from flint import fmpq

from symloss.kernel import algebra, terms
from symloss.kernel.context import context
from symloss.kernel.errors import TooBig
from symloss.kernel.meter import metered
from symloss.kernel.terms import call, num, var
from tests.kernel.uses import term

LARGE = fmpq(2) ** 60_000
ROOT = "sqrt(" + "**2 + ".join("abcdefghijklmnopqrstuvw") + "**2 + 1)"


def form(text):
    return context().normal(term(text))


def long_sum(name, count):
    return f"({' + '.join(f'{name}**{n}' for n in range(count))})"


GRID = f"{long_sum('x', 90)}*{long_sum('w', 90)}"


@pytest.mark.parametrize(
    ("work", "limit"),
    [
        (lambda: terms.mul(LARGE, LARGE), "bits"),
        (lambda: terms.add(LARGE, 1 / LARGE), "bits"),
        (lambda: num(LARGE) ** 2, "bits"),
        (lambda: terms.mul(*[var("x")] * 5001), "factors"),
        (lambda: form("x**2001"), "degree"),
        (lambda: form(f"{long_sum('x', 150)}*{long_sum('w', 150)}"), "terms"),
        (lambda: form(f"exp(-u) + {GRID} + v*{GRID} + v**2*{GRID}"), "terms"),
        (lambda: form(f"({long_sum('x', 33)}*{long_sum('w', 33)})**2"), "product"),
        (lambda: form("(x + 1e3999)**8"), "coefficients"),
        (lambda: form(f"1e3999*{long_sum('x', 40)}*{long_sum('w', 40)}"), "coefficients"),
        (lambda: algebra.compose(form("x**60"), (form(ROOT),)), "terms|product"),
        (lambda: algebra.power(form("exp(x)"), 10**20), "exponent"),
    ],
)
def test_a_computation_past_a_limit(work, limit):
    with pytest.raises(TooBig, match=limit):
        work()


def test_a_polynomial_with_vast_factors_is_left_whole():
    product = form("(x**47 - 1)*(w**47 - 1)*(v**47 - 1)")
    assert algebra.factors(product) == (1, ((product, 1),))
    assert algebra.split(algebra.quotient(product, form("x - 1")))[0] is product


def test_a_term_is_one_level_deeper_than_its_deepest_argument():
    fresh = var("not_yet_in_any_term")
    assert call("max", fresh, call("log", fresh)).depth == 2


def test_of_two_equal_terms_that_are_made_at_once_the_first_is_kept():
    first, second = var("made_twice"), object.__new__(terms.Term)
    assert terms._publish(("var", "made_twice", ()), second) is first


@pytest.mark.parametrize("value", [0, 16, 17, -1000])
def test_a_whole_number_of_any_size_is_one_term_with_a_rational_in_it(value):
    assert num(value) is num(fmpq(value))
    assert type(num(value).data) is fmpq


@pytest.mark.parametrize("operation", [algebra.plus, algebra.times])
def test_arithmetic_on_long_numbers_is_reported_as_work(operation):
    reports = []
    with metered(reports.append):
        operation.__wrapped__(num(LARGE), num(3))  # not from the cache
    assert sum(reports) > 10_000
