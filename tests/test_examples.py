"""Every public function and class shows its use in a doctest."""

import doctest

import pytest

import symloss
import symloss.testing


def needs_example(value):
    is_error = isinstance(value, type) and issubclass(value, Exception)
    return callable(value) and not is_error


@pytest.mark.parametrize("package", [symloss, symloss.testing], ids=lambda x: x.__name__)
def test_public_names_have_examples(package):
    parser = doctest.DocTestParser()
    lacking = []
    for name in package.__all__:
        value = getattr(package, name)
        if needs_example(value) and not parser.get_examples(value.__doc__ or ""):
            lacking.append(name)
    assert lacking == []
