"""GitHub typesets the formulas in our Markdown."""

import re
from pathlib import Path

import pytest

import symloss
from symloss.kernel.functions import FUNCTIONS
from symloss.kernel.terms import call, var
from symloss.render.text.notation import USUAL
from symloss.render.text.prose import ProseWriter

ROOT = Path(__file__).parents[2]
# It refuses macros that could redefine others or hide text, and leaves some packages out.
REFUSED = re.compile(
    r"operatorname|DeclareMath|DeclarePaired|tagform|colorbox|phantom|Newextarrow|definecolor"
    r"|mathchoice|unicode|mmlToken|\\(newcommand|def|let|bbox|href|require)\b"
)


def faults(markdown):
    """Refused macros, and escapes whose backslash Markdown removes before TeX is read."""
    formulas = re.findall(r"\$\$?([^$]+)\$", markdown)
    assert formulas
    return [tex for tex in formulas if REFUSED.search(tex) or re.search(r"\\[^A-Za-z ]", tex)]


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
def test_every_function(name):
    assert faults(ProseWriter("markdown", USUAL).inline([call(name, var("x"))])) == []


def test_the_catalog():
    assert faults((ROOT / "docs/catalog.md").read_text(encoding="utf-8")) == []


def test_a_derivation_and_a_notebook_cell():
    analysis = symloss.analyze("logistic")
    assert faults(symloss.derive(analysis).to_markdown()) == []
    assert faults(analysis._repr_markdown_()) == []
