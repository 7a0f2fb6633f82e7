"""What symloss writes in LaTeX compiles, and fits the page."""

import json
from pathlib import Path

import pytest

import symloss
from symloss.kernel.terms import var
from symloss.kernel.text.parser import parse_formula
from symloss.render.table.cells import Cell, TableLine
from symloss.render.table.tabular import latex_table
from symloss.render.text.notation import USUAL
from symloss.render.text.prose import Text, say
from symloss.testing import assert_proved, assert_refuted
from symloss.testing.journal import recording
from symloss.testing.report import as_latex, gather

ROOT = Path(__file__).parents[2]
LABELS = [
    "a_b 5% & #1",
    r"~^\{}",
    "[1] $x$ <é> Bröcker ß",
    "*" + "unbroken" * 9,
    "\N{GREEK SMALL LETTER GAMMA} ≤ 2",
]


@pytest.fixture(scope="module")
def catalog():
    return symloss.table([name for name in symloss.CATALOG if not symloss.Loss(name).classes])


def test_the_catalog_table_is_current_and_compiles(catalog, request):
    stored = (ROOT / "docs/catalog.md").read_text(encoding="utf-8")
    assert catalog.to_markdown() == stored, "run: symloss table --catalog -o docs/catalog.md"
    assert request.getfixturevalue("pdflatex")(catalog.to_latex(standalone=True)) == []


def test_faults_are_noticed(pdflatex):
    wide, wrong = r"\mbox{" + "wide " * 40 + "}", r"text \nosuchcommand"
    assert "Overfull" in pdflatex("% Needs \\relax\n" + wide)[0]
    assert "Undefined" in pdflatex("% Needs \\relax\n" + wrong)[0]


def test_the_claims_table(pdflatex):
    report = json.loads((ROOT / "tests/plugin/report-v1.json").read_text(encoding="utf-8"))
    assert pdflatex(as_latex(report)) == []


def test_the_claims_table_typesets_what_fits(pdflatex):
    theory = symloss.Theory("f(u)", "g(u) = where(u > 0, f(u), 0)", given="forall(u, f(u) >= 0)")
    with recording() as checks:
        assert_proved(theory.prove("sum(i, N, f(i)) >= 0"))
        assert_refuted("abs(erf(x)) < x", "x >= 0", at={"x": 0})
        assert_proved(" + ".join(f"x**{2 * k}" for k in range(1, 40)) + " >= 0")
    table = as_latex(gather([{"id": "A", "test": "t", "status": "proved", "checks": checks}]))
    assert r"$\sum_{i=1}^{N}\bigl(f(i)\bigr) \ge 0$, given (1), (2)." in table
    assert r"(2)~for all $u$" in table and "given (3), at $x = 0$." in table
    assert pdflatex(table) == []


def test_a_long_range_of_the_posterior_map_is_broken(pdflatex):
    bound = parse_formula(" + ".join(f"a**{k}/{k + 1}" for k in range(1, 16)))
    cell = Cell(math=(var("p"), "=", var("q")), text=say(" for {}", (var("p"), "<", bound)))
    lines = [TableLine("long", Text(), {"posterior": cell})]
    assert pdflatex(latex_table(["posterior"], lines, USUAL, False, None)) == []


def test_a_subscript_counts_towards_the_width(pdflatex, analysed):
    loss = analysed("gamma_positive*y*(1-q)**2 + (1-y)*q**2", "gamma_positive > 0")
    assert pdflatex(symloss.table([loss], columns="proper,calibrated,symmetric").to_latex()) == []


@pytest.mark.parametrize("columns", [None, "properties", "optimum,proper", "condition,hessian"])
def test_a_bare_table_fits_an_article(pdflatex, analysed, columns):
    losses = [analysed(name) for name in ("minkowski", "focal", "r-family", "modified-huber")]
    assert pdflatex(symloss.table(losses, columns=columns).to_latex()) == []


def test_a_table_fits_one_of_two_columns(pdflatex, analysed):
    table = symloss.table([analysed("minkowski"), analysed("focal")]).to_latex(width=230)
    assert pdflatex(table.replace("booktabs}", r"booktabs}\textwidth=230pt\parindent=0pt", 1)) == []


@pytest.mark.parametrize("standalone", [False, True])
def test_labels_stay_text(pdflatex, analysed, standalone):
    table = symloss.table(dict.fromkeys(LABELS, analysed("mse")))
    assert pdflatex(table.to_latex(standalone=standalone)) == []


@pytest.mark.parametrize(
    ("name", "symbols"),
    [("minkowski", "hp"), ("focal", "hp"), ("modified-huber", "gms"), ("r-family", None)],
)
def test_derivations(pdflatex, analysed, name, symbols):
    derivation = symloss.derive(analysed(name), symbols=symbols)
    assert pdflatex(derivation.to_latex(standalone=symbols == "hp")) == []
