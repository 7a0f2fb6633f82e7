import pytest

import symloss
from symloss.formulas.printing import show
from symloss.kernel.text.parser import parse_formula
from symloss.render.text.branches import rows
from symloss.render.text.latex import Typesetter
from symloss.render.text.notation import notation_for


@pytest.mark.parametrize(
    ("formula", "tex"),
    [
        ("-q + 1", "1 - q"),
        ("a - (b + c)", "a - (b + c)"),
        ("(-q)**2 - q**2", "(-q)^{2} - q^{2}"),
        ("(q**a)**b", "(q^{a})^{b}"),
        ("a/(b*c)", "a/(b c)"),
        ("a/(b/c)", "a/(b/c)"),
        ("(a/b)*c", "(a/b) c"),
        ("log(q)/2", r"(\log q)/2"),
        ("log(q)*a", r"\log q \cdot a"),
        ("log(q)**2", r"(\log q)^{2}"),
        ("2*3**q", r"2 \cdot 3^{q}"),
        ("lambda*gamma_pos + 0.2 + eps", r"\lambda\gamma_{\mathrm{pos}} + \varepsilon + 0.2"),
        ("abs(q - y)**R", r"\lvert q - y\rvert^{R}"),
    ],
)
def test_brackets_and_letters(formula, tex):
    assert Typesetter().inline(parse_formula(formula)).tex == tex


def test_a_wide_formula_is_broken_and_loses_nothing():
    term = parse_formula(" + ".join(f"{n}*q**{n}" for n in range(2, 40)))
    lines = Typesetter().lines(term, 20)
    assert len(lines) > 3 and all(line.width <= 20 for line in lines)
    assert "".join(line.tex for line in lines) == Typesetter().box(term).tex


def test_nested_branches_become_rows_in_order():
    table = rows(parse_formula("where(z >= 1, 1, where(z > -1, z, 0))"))
    assert [(show(value), show(test)) for value, test in table] == [
        ("0", "z <= -1"),
        ("z", "z < 1 and z > -1"),
        ("1", "z >= 1"),
    ]


@pytest.mark.parametrize(
    ("symbols", "message"),
    [
        ("nobody", "one of hp, gms"),
        ({"k": "x"}, "no symbol 'k'"),
        ({"q": "R"}, "would both be written R"),
        ({"q": r"\hat{y"}, "balanced braces"),
    ],
)
def test_bad_symbols(symbols, message):
    with pytest.raises(symloss.InputError, match=message):
        notation_for(symbols, ["R"])


def test_results_are_typeset_in_notebooks(analysed):
    result = analysed("minkowski")
    assert r"\frac{p^{k}}{p^{k} + (1 - p)^{k}}" in result._repr_markdown_()
    assert "only if $R = 2$" in result.proper._repr_markdown_()
    assert r"with $R \gt 1$" in result.loss._repr_markdown_()
    refuted = symloss.prove("log(x) < x - 1", "x > 0")._repr_markdown_()
    assert refuted == r"$\log x \lt x - 1$ for $x \gt 0$: refuted at $x = 1$"
    assert "(q - y)^{2}" in symloss.compare("mse", "2*(q-y)**2")._repr_markdown_()
    lifted = symloss.from_code(lambda q, y: (q - y) ** 2, output="probability")
    assert "$$" in lifted._repr_markdown_()
    assert r"\sigma(z)" in symloss.check_objective(("q - y", "1/4"))._repr_markdown_()


def test_a_name_stays_text_in_a_notebook():
    shown = symloss.Loss("(q-y)**2", name="<b>$x$ | *a*")._repr_markdown_()
    assert "<b>" not in shown and "$x$" not in shown and "|" not in shown


def test_a_theorem_about_unknown_functions_is_typeset_with_its_hypotheses():
    theory = symloss.Theory("f(u)", "g(i) = 2*f(i)", given="forall(u, u > 0, f(u) >= 0)")
    shown = theory.prove("sum(i, N, g(i)) >= 0")._repr_markdown_()
    assert shown.splitlines() == [
        r"proved: $\sum_{i=1}^{N}\bigl(g(i)\bigr) \ge 0$",
        "",
        "- given that $g(i) = 2f(i)$",
        r"- given that for all $u$ such that $u \gt 0$, $f(u) \ge 0$",
    ]
    assert "at $f(u) = u$" in theory.refute("g(1) == 0", at={"f(u)": "u"})._repr_markdown_()


def test_a_loss_of_several_classes_is_typeset():
    loss = symloss.Loss("-w[y]*log(q[y])", "w = [1, 2, 3]", classes=3)
    assert r"$$\ell(q, y) = -w_{y}\log q_{y}$$" in loss._repr_markdown_()
    assert "3 classes and $w = (1, 2, 3)$" in loss._repr_markdown_()
    assert r"q^{\ast}_{i} = " in symloss.analyze(loss)._repr_markdown_()
