"""The table of properties agrees with the kernel, and each wording can be typeset."""

import pytest

from symloss.kernel.classes.statement import CLASS_PROPERTIES
from symloss.losses.properties import PROPERTIES
from symloss.render.derive.wording import worded
from symloss.render.text.notation import USUAL
from symloss.render.text.prose import ProseWriter

WRITER = ProseWriter("text", USUAL)


def test_no_property_of_classes_is_marked_binary():
    assert not any(PROPERTIES[name].binary_only for name in CLASS_PROPERTIES)


@pytest.mark.parametrize("output", "qz")
@pytest.mark.parametrize("name", PROPERTIES)
def test_no_placeholder_is_left_in_a_wording(name, output):
    entry = PROPERTIES[name]
    for wording in (entry.has, entry.lacks, entry.statement):
        text = WRITER.inline(worded(wording, output))
        assert not any(word in text for word in ("$", "best", "centre"))


@pytest.mark.parametrize(
    ("name", "output", "expected"),
    [
        ("symmetric", "q", "loss(q, 1) = loss(1 - q, 0)"),
        ("symmetric", "z", "loss(z, 1) = loss(-z, 0)"),
        ("calibrated", "z", "z* > 0 if p > 1/2, and z* < 0 if p < 1/2"),
        ("hessian_positive", "q", "the minimiser is unique and interior, with C''(q*) > 0"),
    ],
)
def test_a_statement_is_in_the_loss_s_own_output(name, output, expected):
    assert WRITER.inline(worded(PROPERTIES[name].statement, output)) == expected
