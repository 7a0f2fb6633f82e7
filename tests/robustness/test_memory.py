"""A process that analyses one loss after another must not keep growing."""

import gc

from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

import symloss
from symloss.kernel.algebra import from_rows
from symloss.kernel.terms import terms_in_use, var
from symloss.search import memory


@st.composite
def polynomials(draw, size=3):
    powers = st.tuples(*[st.sampled_from([0, 0, 1, 2, 11])] * size)
    numbers = st.builds(fmpq, st.sampled_from([-(10**30), -7, -1, 1, 2]), st.integers(1, 3))
    return from_rows(size, draw(st.dictionaries(powers, numbers, max_size=5)).items())


@given(st.sampled_from([0, 1, 3, 12]).flatmap(polynomials))
def test_a_polynomial_is_written_as_flint_writes_it(polynomial):
    """Flint's own ``str`` leaks memory, but stored certificates depend on its spelling."""
    assert str(polynomial) == str(polynomial.value)


@given(polynomials(1), polynomials(1))
def test_polynomials_are_equal_when_their_texts_are(left, right):
    assert (left == right) == (str(left) == str(right))
    assert left != right or hash(left) == hash(right)


def test_a_term_that_is_dropped_takes_its_parts_with_it():
    gc.collect()
    before, term = terms_in_use(), var("dropped")
    for _ in range(5000):
        term = term**2
    assert terms_in_use() == before + 5001
    del term
    assert terms_in_use() == before


def test_the_caches_stay_bounded_and_results_do_not_change(monkeypatch):
    def claim(n):
        return symloss.prove(f"log({n}*x) <= {n}*x - 1 + x**2/{n}", "x > 0")

    first = claim(2).certificate
    memory.clear_caches()
    gc.collect()
    start, counts = terms_in_use(), []
    monkeypatch.setattr(memory, "MAX_CACHED_TERMS", 300)
    monkeypatch.setattr(memory, "_kept", start)
    for n in range(3, 25):
        assert claim(n)
        gc.collect(1)
        counts.append(terms_in_use() - start)
    assert max(counts) < 1000
    assert claim(2).certificate == first
