"""The formula language: what is read, what is refused, and what the refusal says."""

import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from symloss.formulas.printing import show
from symloss.kernel.errors import InputError
from symloss.kernel.terms import NIL, call, div, ipow, mul, num, var
from symloss.kernel.text.parser import Parser, parse_condition, parse_formula
from symloss.kernel.text.source import MAX_LIST, Source

x = var("x")


@pytest.mark.parametrize(
    ("pasted", "meant"),
    [
        ("-x^2 + 2^3^2", "-(x**2) + 512"),
        ("x^{a-1}", "x**(a-1)"),
        ("ln(x)", "log(x)"),
        ("np.log(x) + torch.exp(x) + math.pi*math.e", "log(x) + exp(x) + pi*E"),
        ("torch.nn.functional.softplus(x) - F.relu(x)", "softplus(x) - max(0, x)"),
        ("jnp.maximum(x, 0)*tf.math.minimum(x, 1)", "max(x, 0)*min(x, 1)"),
        ("\N{MINUS SIGN}a\N{MULTIPLICATION SIGN}b\N{MIDDLE DOT}c", "-a*b*c"),
        ("\N{GREEK SMALL LETTER GAMMA} + λ + ϵ + Δ + π", "gamma + lambda + epsilon + Delta + pi"),
        ("\N{GREEK SMALL LETTER SIGMA}(x)/\N{GREEK SMALL LETTER SIGMA}", "sigmoid(x)/sigma"),
        ("x² + x⁻¹ + √(x₁)", "x**2 + x**(-1) + sqrt(x1)"),
        ("  a +\n  b \\\n + c\r\n", "a + b + c"),
        ("-[a + b]", "-(a + b)"),
        ("log1p(x) + expm1(x)*log2(x)", "log(1 + x) + (exp(x) - 1)*(log(x)/log(2))"),
        ("torch.clamp(x, min=a, max=b)", "min(max(x, a), b)"),
        ("np.clip(x, None, b)", "min(x, b)"),
        ("(1 - x).pow(2).log()", "log((1 - x)**2)"),
        ("np.square(x) + pow(x, a)", "x**2 + x**a"),
        ("a if x > 0 else b", "where(x > 0, a, b)"),
        ("np.where((x > 0) & (x < 1), a, b)", "where(x > 0 and x < 1, a, b)"),
    ],
)
def test_pasted_forms(pasted, meant):
    assert parse_formula(pasted) is parse_formula(meant)


@pytest.mark.parametrize("name", ["gamma", "beta", "N", "S", "lambda", "I", "e", "O"])
def test_any_other_name_is_a_parameter(name):
    assert parse_formula(name) is var(name)


def test_decimals_are_exact():
    assert parse_formula("0.1 + 0.2 - 0.3") is NIL
    assert parse_formula("1e-8") is num(fmpq(1, 10**8))
    assert parse_formula("1/3 + 10**(-30)") is num(fmpq(1, 3) + fmpq(1, 10**30))
    assert parse_formula("1_000.") is num(1000)


def test_nothing_enlarges_a_domain():
    assert parse_formula("x/x") is div(x, x)
    assert parse_formula("0*log(x)") is mul(0, call("log", x))
    assert parse_formula("sqrt(x)**2") is ipow(call("sqrt", x), 2)
    assert parse_formula("exp(log(x))") is call("exp", call("log", x))
    assert parse_formula("(1/x)**0").names == {"x"}
    assert parse_formula("1/0").op == "div"
    assert parse_formula("where(log(x) > 0 and 1 > 2, a, b)").names == {"x", "a", "b"}


def test_a_fixed_name_is_a_literal():
    assert parse_formula("x**(n+1)", {"n": num(1)}) is ipow(x, 2)
    assert parse_formula("x**n", {"n": num(fmpq(1, 2))}).op == "pow"
    assert parse_formula("x**n").op == "pow"


def test_where_keeps_only_the_branch_that_a_constant_condition_chooses():
    assert parse_formula("where(n == 1, x, log(-1))", {"n": num(1)}) is x
    assert parse_formula("where(not n == 1 or n < 0, 1/0, x)", {"n": num(1)}) is x


def test_chained_comparisons():
    assert parse_condition("0 ≤ x < 1") is parse_condition("0 <= x and x < 1")


@pytest.mark.parametrize(
    ("text", "place", "advice"),
    [
        ("1 + 2q", "q", "Write: 1 + 2*q"),
        ("(a + b)(a - b)", "(a - b)", "Write: (a + b)*(a - b)"),
        ("y(1 - q)", "y(1", "Write: y*(1 - q)"),
        ("1 - lgo(q)", "lgo", "unknown function lgo"),
        ("1 - Log(q)", "Log", "Write: 1 - log(q)"),
        ("2*(q - y", "(q", "Write: 2*(q - y)"),
        ("q - y) + 1", ") + 1", "Write: q - y + 1"),
        ("2*|q - y|", "|q", "abs(x)"),
        ("1 + (q > 0)", "q > 0", "where(condition, 1, 0)"),
        ("1 + max(q)", "max", "2 or more"),
        ("1 + log(q, 2)", "log", "takes 1 argument"),
        ("1 + clamp(q, low=0)", "clamp", "clamp(x, lo, hi)"),
        ("x² +\n\N{GREEK SMALL LETTER GAMMA} $", "$", "no meaning"),
        ("1 + \\log(q)", "\\", "LaTeX"),
        ("1 + oo", "oo", "not a real number"),
        ("1/(1 + E⁻ᶻ)", "⁻", "x**(a - 1)"),
        ("1 + eˣ", "eˣ", "x**(a - 1)"),
        ("1 + x²⁻¹", "⁻¹", "x**(a - 1)"),
        ("1 + x² ** 3", "**", "(x**2)**3"),
        ("1 + x².exp()", ".", "(x**2)**3"),
        ("(1 - x)⁺ - x", "⁺", "max(x, 0)"),
        ("(1 - x)₊ + x", "₊", "max(x, 0)"),
        ("(1 - q**self.q)/2", "q)/2", "Give self.q another name"),
        ("self.a*x + (a)", "a)", "Give self.a another name"),
        ("2*self.pi", "pi", "Give self.pi another name"),
        ("np.max(1 - z, 0)", "0)", "maximum(a, b)"),
        ("(1 - z).min(-1)", "-1", "minimum(a, b)"),
        ("np.maximum(a, b, c)", "c)", "two values at a time"),
        ("1 + K.maximum(0, 1 - z)", "K.", "library"),
        ("1 + ops.max(z)", "ops.", "library"),
        ("1 + th.clamp(q, max=1)", "th.", "library"),
        ("2*math.tau", "tau", "not a known constant"),
    ],
)
def test_an_error_points_at_the_place_and_shows_the_fix(text, place, advice):
    with pytest.raises(InputError) as caught:
        parse_formula(text)
    _, shown, marker, *_ = str(caught.value).splitlines()
    assert shown[marker.index("^") :].startswith(place)
    assert advice in str(caught.value)


def test_nothing_is_executed(tmp_path):
    path = tmp_path / "made"
    for text in (f"open({str(path)!r}, 'w')", "x.__class__", "exit()", "[a for a in b]", "f'{x}'"):
        with pytest.raises(InputError):
            parse_formula(text)
    assert not path.exists()


@pytest.mark.parametrize(
    "text",
    [
        "9**9**9",
        "x**100000",
        "((x**100)**100)**100",
        "1e999999999",
        "9" * 5000,
        "(10**3000)**3000",
        "*".join(["10**3000"] * 500),
        "(" * 200 + "x" + ")" * 200,
        "-" * 1500 + "x",
        "x" + "**x" * 1500,
        "x" + "/x" * 500,
        "x" + "+x" * 5000,
        "x" + " " * 30_000,
    ],
    ids=lambda text: text[:12],
)
def test_limits(text):
    with pytest.raises(InputError, match="limit"):
        parse_formula(text)


def test_large_formulas_fit_within_the_limits():
    assert len(parse_formula("+".join(f"{k}*x**{k}" for k in range(1, 400))).args) == 399
    big = num(fmpq(3**1000, 10**600))
    assert parse_formula(show(big)) is big


PIECES = [
    *"xy012.+-*/^()[],<=>!&| '\n²",
    "**",
    "log",
    "max",
    "where",
    "if",
    "else",
    "not",
    "e",
    "None",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=12))
def test_any_text_is_read_or_refused(text):
    for parse in (parse_formula, parse_condition):
        try:
            term = parse(text)
        except InputError:
            continue
        assert parse(show(term)).names == term.names


@pytest.mark.parametrize(
    ("pasted", "clean"),
    [
        ("½*(q-y)²", "(1/2)*(q-y)**2"),
        ("return (q-y)**2", "(q-y)**2"),
        ("\uff08q\uff0dy\uff09**2", "(q-y)**2"),
        ("self.alpha*tf.keras.backend.log(q)", "alpha*log(q)"),
        ("self.e*np.e + self.exp(x)*exp(self.e)", "e*E + exp(x)*exp(e)"),
        ("pᵢ*xₘₐₓ", "p_i*x_max"),
        ("jax.lax.max(x, 0) + sympy.Max(a, b, 1)", "max(x, 0) + max(a, b, 1)"),
        ("torch.max(q, 1 - q) + q.min(z) + a.maximum(q)", "max(q, 1 - q) + min(q, z) + max(a, q)"),
        ("a.clamp(0, 1)", "min(max(a, 0), 1)"),
        ("xlogy(x, w)", "where(x == 0, 0, x*log(w))"),
        ("(x > 0)*a", "where(x > 0, 1, 0)*a"),
        ("(1 > 0)*a + (1 < 0)*b", "a + 0*b"),
        ("sign(x)", "where(x > 0, 1, where(x < 0, -1, 0))"),
    ],
)
def test_more_pasted_text(pasted, clean):
    assert parse_formula(pasted) is parse_formula(clean)


@pytest.mark.parametrize("name", ["", "w = "])
def test_a_long_list_of_numbers_is_one_token_and_is_free_of_the_limit_on_length(name):
    source = Source(f"{name}[{', '.join(['-1/2', '3'] * 5000)}]")
    assert len(source.tokens) == 1 + len(name.split())


def test_a_long_list_has_the_entries_that_were_typed():
    source = Source(f"[{', '.join(['-1/2', '3'] * 500)}]")
    assert list(map(Parser(source).formula, source.tree.elts)) == [num(-1) / 2, num(3)] * 500


def test_even_a_list_of_numbers_has_a_limit_on_its_length():
    with pytest.raises(InputError, match="the limit is"):
        Source(f"[1, {' ' * MAX_LIST}2]")


def test_a_short_list_is_read_token_by_token():
    assert len(Source("[1, 2]").tokens) == 5
