"""The exact term that a text stands for, and the texts that are refused.

The expected terms are built without the parser, so a misreading cannot cancel out.
"""

import pytest
from flint import fmpq

from symloss.kernel.errors import InputError
from symloss.kernel.functions import MAX_POLYGAMMA, polygamma
from symloss.kernel.meter import metered
from symloss.kernel.terms import (
    ANY,
    FALSE,
    NIL,
    ONE,
    PI,
    TRUE,
    all_of,
    any_of,
    call,
    compare,
    div,
    mul,
    negate,
    num,
    var,
)
from symloss.kernel.text.parser import parse_condition, parse_formula, settle, vanishes
from symloss.kernel.text.reading import read_claim, read_loss, read_where
from symloss.kernel.text.source import Source, whole_number

a, b, q, x = map(var, "abqx")
POSITIVE, NEGATIVE = compare(x, ">"), compare(x, "<")


def log(term):
    return call("log", term)


FORMULAS = [
    ("a - b", a - b),
    ("a/b*x", mul(div(a, b), x)),
    ("-x", -x),
    ("1.25e2", num(125)),
    ("1.25E\N{MINUS SIGN}1", num(fmpq(1, 8))),
    ("x⁻²", x**-2),
    ("x²*a³", x**2 * a**3),
    ("¾", num(fmpq(3, 4))),
    ("E**x", call("exp", x)),
    ("E**2", call("exp", 1) ** 2),
    ("a**x", call("pow", a, x)),
    ("2**10000", num(2**10000)),
    ("polygamma(0, x)", polygamma(0, x)),
    (f"polygamma({MAX_POLYGAMMA}, x)", polygamma(MAX_POLYGAMMA, x)),
    ("pow(x, 3)", x**3),
    ("square(x)", x**2),
    ("np.e*np.pi", call("exp", 1) * PI),
    ("np.log(a)*b", log(a) * b),
    ("Δ*δ*Λ", var("Delta") * var("delta") * var("Lambda")),
    ("log1p(x)", log(1 + x)),
    ("expm1(x)", call("exp", x) - 1),
    ("log2(x)", log(x) / log(2)),
    ("log10(x)", log(x) / log(10)),
    ("logsigmoid(x)", -call("softplus", -x)),
    ("erfc(x)", 1 - call("erf", x)),
    ("relu(x)", call("max", 0, x)),
    ("rsqrt(x)", 1 / call("sqrt", x)),
    ("sign(x)", call("where", POSITIVE, 1, call("where", NEGATIVE, -1, 0))),
    ("xlogy(a, x)", call("where", compare(a, "=="), 0, a * log(x))),
    ("clamp(x, a, b)", call("min", call("max", x, a), b)),
    ("max(a, b, x)", call("max", call("max", a, b), x)),
    ("a if x > 0 else b", call("where", POSITIVE, a, b)),
    ("where(True, a, b)", a),
    ("where(False, a, b)", b),
    ("(x > 0)*a", call("where", POSITIVE, 1, 0) * a),
    ("(1 > 0)*a", a),
    ("(1 < 0)*a", 0 * a),
]
SAME = {
    "log(x)": ["ln(x)"],
    "abs(x)": ["Abs(x)", "fabs(x)", "absolute(x)"],
    "sigmoid(x)": ["expit(x)"],
    "logsigmoid(x)": ["log_sigmoid(x)"],
    "max(x, a)": ["maximum(x, a)", "Max(x, a)", "x.clamp_min(a)", "clamp(x, min=a)"],
    "min(x, a)": ["minimum(x, a)", "Min(x, a)", "x.clamp_max(a)", "clip(x, a_max=a)"],
    "clamp(x, a, b)": ["clip(x, a, b)", "clip_by_value(x, a, b)"],
    "x**a": ["power(x, a)", "x^a", "x^{a}"],
    **{f"a{name}(x)": [f"arc{name}(x)"] for name in ("sin", "cos", "tan", "sinh", "tanh")},
    "x - a": [f"x {dash} a" for dash in "\u2212\u2013\u2014\u2010"],
    "x*a": [f"x {dot} a" for dot in "\u00d7\u00b7\u22c5\u2217\u2219"],
    "x/a": [f"x {slash} a" for slash in "\u00f7\u2215"],
    "sqrt(x)": ["√(x)"],
    "x**1234*a**5678*b**90": ["x¹²³⁴*a⁵⁶⁷⁸*b⁹⁰"],
}


@pytest.mark.parametrize(("text", "term"), FORMULAS, ids=[text for text, _ in FORMULAS])
def test_a_formula(text, term):
    assert parse_formula(text) is term


@pytest.mark.parametrize(("plain", "others"), SAME.items())
def test_other_spellings(plain, others):
    assert {parse_formula(text) for text in others} == {parse_formula(plain)}


@pytest.mark.parametrize(
    ("texts", "term"),
    [
        (["True"], TRUE),
        (["False"], FALSE),
        (["x < 0"], NEGATIVE),
        (["x > 0"], POSITIVE),
        (["x == 0"], compare(x, "==")),
        (["x <= 0", "x ≤ 0", "x ⩽ 0"], compare(x, "<=")),
        (["x >= 0", "x ≥ 0", "x ⩾ 0"], compare(x, ">=")),
        (["x != 0", "x ≠ 0"], compare(x, "!=")),
        (["a < x <= b"], all_of(compare(a, "<", x), compare(x, "<=", b))),
        (["x > 0 and x < 0", "x > 0 && x < 0", "(x > 0) & (x < 0)"], all_of(POSITIVE, NEGATIVE)),
        (["x > 0 or x < 0", "x > 0 || x < 0", "(x > 0) | (x < 0)"], any_of(POSITIVE, NEGATIVE)),
        (["not x > 0", "~(x > 0)"], negate(POSITIVE)),
    ],
)
def test_a_condition(texts, term):
    assert {parse_condition(text) for text in texts} == {term}


@pytest.mark.parametrize("relation", ["<", "<=", "==", "!=", ">=", ">"])
def test_a_comparison_of_numbers_is_settled(relation):
    true_at = {"<": [1], "<=": [1, 2], "==": [2], "!=": [1, 3], ">=": [2, 3], ">": [3]}[relation]
    for left in (1, 2, 3):
        assert settle(compare(left, relation, 2)) is (TRUE if left in true_at else FALSE)


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("not 1 > 0", FALSE),
        ("not 1 < 0", TRUE),
        ("not x > 0", negate(POSITIVE)),
        ("1 > 0 and x > 0", POSITIVE),
        ("1 < 0 and x > 0", FALSE),
        ("1 < 0 or x > 0", POSITIVE),
        ("1 > 0 or x > 0", TRUE),
        ("x > 0 and 1 < 0 and x < 0", all_of(POSITIVE, FALSE)),
        ("x > 0 or x < 0", any_of(POSITIVE, NEGATIVE)),
    ],
)
def test_settling_keeps_what_comes_before_the_deciding_part(text, term):
    assert settle(parse_condition(text)) is term


def test_what_visibly_vanishes():
    for text in ("0", "0*x", "0*x + 0*a", "0/x"):
        assert vanishes(parse_formula(text))
    for text in ("1", "x", "0*x + a", "x/0", "exp(0)", "a*x"):
        assert not vanishes(parse_formula(text))


@pytest.mark.parametrize(
    ("text", "value"),
    [("3", 3), ("-3", -3), ("0", 0), ("1.5", None), ("-1.5", None), ("x", None), ("9" * 20, None)],
)
def test_whole_numbers(text, value):
    assert whole_number(Source(text).tree) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("ж + 1", "cannot be a name"),
        ("x % 2", "no meaning"),
        ("(x]", "never opened"),
        ("2[x]", "missing here"),
        ("2(x)", "missing here"),
        ("x[1]", "indexing"),
        ("(x)[1]", "indexing"),
        ("log(x, a)", "takes 1 argument, not 2"),
        ("pow(x)", "takes 2 arguments, not 1"),
        *((f"polygamma({n}, x)", "whole number") for n in ("a", "1/2", -1, MAX_POLYGAMMA + 1)),
        ("x*10**3000*10**3000/10**3000", "limit on a number"),
        ("-" * 2001 + "x", "2000 operators"),
        ("x = 1", "= cannot stand"),
        ("x +", "cannot be read here"),
        ("|x|", "bars"),
        ("log + 1", "needs an argument"),
        ("max + 1", "needs an argument"),
        ("f' + 1", "needs an argument"),
        ("sigma(x)", "unknown function"),
        ("log(x, base=2)", "no named arguments"),
        ("clamp(x)", "clamp's arguments"),
        ("clamp(min=0)", "clamp's arguments"),
        ("clamp(x, 0, min=1)", "clamp's arguments"),
        ("clamp(x, 0, 1, 2)", "clamp's arguments"),
        ("K.clamp(q, 0)", "library"),
        ("K.max(q)", "library"),
        ("x**(100001/2)", "limit on an exponent"),
        ("1e4001*0", "limit on a number"),
        ("10**3999*10**3999/10**3999", "limit on a number"),
        ("9e3999*9e3999*x/9e3999", "limit on a number"),
        ("(10**100)**10000", "limit on a number"),
        ("(10**3000*x)*(10**3000*x)", "limit on a number"),
        ("1/(10**3000 + 1) + 1/10**3000", "limit on a number"),
        ("x" + "+x" * 2001, "2000 operators"),
        ("(" * 101 + "x" + ")" * 101, "limit on nesting"),
    ],
    ids=lambda text: text[:20],
)
def test_a_refused_formula(text, message):
    with pytest.raises(InputError, match=message):
        parse_formula(text)


def test_a_mistake_in_a_formula_comes_before_its_being_no_condition():
    with pytest.raises(InputError, match="unknown function"):
        parse_condition("lgo(x)")


@pytest.mark.parametrize(
    ("before", "after", "shown", "column"),
    [
        (30, 15, "x+" * 30 + "%" + "+x" * 15, 60),
        (40, 20, "..." + "x+" * 30 + "%" + "+x" * 15 + "...", 63),
    ],
)
def test_an_error_shows_the_text_around_the_place(before, after, shown, column):
    with pytest.raises(InputError) as caught:
        Source("x+" * before + "%" + "+x" * after)
    assert str(caught.value).splitlines()[1:] == [f"  {shown}", "  " + " " * column + "^"]


def test_fixed_names_cannot_be_written_out_without_limit():
    where = ["a0=x+x", *(f"a{n + 1}=a{n}+a{n}" for n in range(14))]
    with pytest.raises(InputError, match="more than 100000 parts"):
        read_claim({"claim": "a14 + a14 > 0", "where": where})


@pytest.mark.parametrize(
    ("loss", "zero"),
    [
        ("y*log(y) + q", q),
        ("y*log1p(y - 1) + q", q),
        ("y*log1p(y) + q", 0 * log(1) + q),
        ("y*logsigmoid(y) + q", 0 * -call("softplus", 0) + q),
        ("y*exp(log(y)) + q", 0 * call("exp", 0) + q),
        ("y*log(2*(y + q))", 0 * log(2 * q)),
        ("y*log(y + q)", 0 * log(q)),
        ("y*log(q*(1/y))", NIL),
        ("y*log(q/y/q)", NIL),
        ("y*sqrt(y) + q", 0 * call("sqrt", 0) + q),
        ("(1 - y)*log(y) + q", log(0) + q),
        ("log(y)/y + q", div(log(0), 0) + q),
        ("y*q + log(y)", 0 * q + log(0)),
    ],
)
def test_only_the_label_times_its_own_logarithm_is_forgiven(loss, zero):
    assert read_loss({"loss": loss}).zero is zero


@pytest.mark.parametrize(
    ("form", "one", "zero", "soft"),
    [
        ("f", log(1 - q), log(q), log(call("abs", q - a))),
        (
            "f-prime",
            -log(1 - q),
            log(q),
            call("where", compare(q, ">=", a), log(q - a), -log(a - q)),
        ),
        ("h-prime", log(q) * (q - 1) / q, log(q), log(q) * (q - a) / q),
    ],
)
def test_a_form_at_each_label(form, one, zero, soft):
    spec = {"loss": "log(u)", "form": form}
    assert (read_loss(spec).one, read_loss(spec).zero) == (one, zero)
    assert read_loss(spec | {"targets": ["a", "0"], "soft_targets": "substitute"}).one is soft


def test_a_comparison_picks_the_reading_only_if_it_tests_the_label_alone():
    spec = {"loss": "where(q > y, q, y)", "targets": ["0.9", "0.1"]}
    assert read_loss(spec).soft_targets == "substitute"


def test_the_parameters_are_those_of_both_labels_and_the_range():
    spec = {"loss": "where(y == 1, a, b)*q + where(y == 2, c, 0)", "where": ["c > 0"]}
    assert read_loss(spec).parameters == ("a", "b", "c")


@pytest.mark.parametrize(
    ("where", "fixed", "domain"),
    [
        (["a == 1"], {"a": ONE}, TRUE),
        (["1 == a"], {"a": ONE}, TRUE),
        (["pi == a"], {"a": PI}, TRUE),
        (["a == pi"], {"a": PI}, TRUE),
        (["a == pi*E"], {"a": PI * call("exp", 1)}, TRUE),
        (["pi*E == a"], {"a": PI * call("exp", 1)}, TRUE),
        (["a = x"], {"a": x}, TRUE),
        (["a = b", "b > 0"], {"a": b}, compare(b, ">")),
        (["a == x"], {}, compare(a, "==", x)),
        (["2*x == a"], {}, compare(2 * x, "==", a)),
        (["2*a == pi"], {}, compare(2 * a, "==", PI)),
        (["1 == (a)"], {}, compare(1, "==", a)),
        (["(a) == 1"], {}, compare(a, "==", 1)),
        (["a > 1", "x < 0"], {}, all_of(compare(a, ">", 1), NEGATIVE)),
        (["1 < 2"], {}, TRUE),
        (["pi == E"], {}, compare(PI, "==", call("exp", 1))),
    ],
)
def test_what_where_fixes_and_what_it_bounds(where, fixed, domain):
    assert read_where(where, {"a", "x"}) == (fixed, domain)


def test_a_claim_needs_its_fixed_values_to_be_defined():
    reading = read_claim({"claim": "a + b > x", "where": ["a = log(x)", "b = 2", "x < 0"]})
    assert reading.domain is all_of(NEGATIVE, compare(log(x), ANY))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"loss": "q*y", "classes": 3}, "binary loss"),
        ({"loss": "lgo(x)"}, "unknown function"),
        ({"loss": "p*q*y"}, "true posterior"),
        ({"loss": "u*q"}, "has no label y"),
        ({"loss": "u*y"}, "has no output q or z\n"),
        ({"loss": "a"}, "has no output q or z\n"),
        ({"loss": "u*y", "form": "f-prime"}, "u alone"),
        ({"loss": "a", "form": "f"}, "takes a function of u"),
        ({"loss": "u", "form": "f", "where": ["u > 0"]}, "the function's argument"),
        ({"loss": "q*y", "where": ["pi = 3"]}, "already has a value"),
        ({"loss": "a*q*y", "where": ["a = b = 1"]}, "fixes one name"),
        ({"loss": "a*q*y", "where": ["a ="]}, "cannot"),
        ({"loss": "a*q*y", "where": ["b = 1"]}, "not in the formula"),
        ({"loss": "a*q*y", "where": ["a > 0", 1]}, "list of strings"),
        ({"loss": "left*q*y", "where": ["left = 1"]}, "rename"),
    ],
)
def test_a_refused_loss(spec, message):
    with pytest.raises(InputError, match=message):
        read_loss(spec)


def test_reading_counts_as_work():
    work = []
    with metered(work.append):
        Source("x" * 100)
    assert sum(work) >= 100


def test_a_slope_may_be_constant():
    assert read_loss({"loss": "1", "form": "f-prime"}).zero is ONE


def test_a_claim_about_a_plain_e_is_refused():
    with pytest.raises(InputError, match="Euler"):
        read_claim({"claim": "e**x > 0"})
    assert read_claim({"claim": "e**x > e"}).claim.names == {"e", "x"}
