"""Rewriting for the reader never changes a value."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symloss
from symloss.formulas.printing import show
from symloss.formulas.simplify import neat
from symloss.kernel.text.parser import parse_formula
from symloss.numeric.evaluation import evaluate, mp

PATTERNS = [
    "({} + {})",
    "({} - {})",
    "({}*{})",
    "({}/{})",
    "(-{})",
    "({})**2",
    "({})**-1",
    "({})**a",
]
PATTERNS += [f"{name}({{}})" for name in ("log", "exp", "sqrt", "abs", "tanh", "cosh", "sigmoid")]
PATTERNS += ["max({}, {})", "min({}, {})", "where({} > 1/2, {}, q)", "(exp({0})/(exp({0}) + 1)**2)"]
FORMULAS = st.recursive(
    st.sampled_from(
        ["q", "p", "(1 - q)", "(q - 1)", "(1 - p)", "z", "a", "2", "(1/3)", "q**(a - 1)"]
    ),
    lambda part: st.builds(str.format, st.sampled_from(PATTERNS), part, part),
    max_leaves=12,
)
PULL = "q**2*(q - 2*(1 - q)*log(1 - q))"
POINTS = [("0.31", "0.77", "-1.3", "0.6"), ("0.83", "0.11", "0.7", "-1.7")]


@settings(max_examples=400)
@given(FORMULAS, st.booleans())
def test_the_value_is_kept(text, cancel):
    for values in POINTS:
        point = dict(zip("qpza", map(mp.mpf, values), strict=True))
        try:
            expected = evaluate(text, point)
        except (ArithmeticError, symloss.InputError):
            continue
        found = evaluate(show(neat(parse_formula(text), cancel=cancel)), point)
        assert mp.almosteq(found, expected, 1e-25, 1e-25)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("max(2*(1 - q), q - 1)", "2*(1 - q)"),
        ("where(z > a, where(z > a, 1, 2), where(1 <= 0, 3, 4))", "where(z > a, 1, 4)"),
        ("exp(log(p))*exp(a)*exp(z)", "p*exp(a + z)"),
        ("exp(z)/(exp(z) + 1)**3", "sigmoid(z)*sigmoid(-z)**2"),
    ],
)
def test_kinks_and_exponentials_are_folded(text, expected):
    assert show(neat(parse_formula(text))) == expected


@pytest.mark.parametrize(
    ("loss", "where", "key", "expected"),
    [
        ("focal", "gamma=2", "posterior", f"{PULL}/({PULL} + (1 - q)**2*(1 - q - 2*q*log(q)))"),
        ("minkowski", "R=4", "posterior", "q**3/(q**3 + (1 - q)**3)"),
        ("boosting", (), "slope", "(q - p)/(2*q**(3/2)*(1 - q)**(3/2))"),
        ("log-cosh", (), "slope", "(1 - p)*tanh(q) - p*tanh(1 - q)"),
    ],
)
def test_the_report_is_written_as_a_person_would(loss, where, key, expected):
    result = symloss.analyze(loss, where)
    assert result.to_dict()[key] == expected
    if key == "posterior":  # and the kernel has checked that very text
        assert expected in [x.finding.get(key) for x in symloss.verify(result.certificate)]
