"""A process that analyses one loss after another must not keep growing."""

from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from symloss.kernel.algebra import from_rows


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
