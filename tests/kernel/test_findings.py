"""A finding is used only as what it is."""

import pytest

import symloss
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Fails, Holds, Written


def test_a_vector_is_written_in_square_brackets():
    assert [entry.text for entry in Written("[1/2, 1/4]").entries] == ["1/2", "1/4"]
    with pytest.raises(Rejected, match="malformed"):
        _ = Written("(1/2, 1/4)").entries


def test_a_theorem_gives_its_finding_only_as_its_own_kind():
    theorem = symloss.prove("x**2 >= 0").theorem
    assert isinstance(theorem.found_as(Holds), Holds)
    with pytest.raises(TypeError, match="no Fails"):
        theorem.found_as(Fails)
