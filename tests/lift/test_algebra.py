"""The tidying that the front ends share never changes a value, and reads constants as meant."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symloss.formulas.printing import show
from symloss.kernel.terms import INFINITY, NIL, var
from symloss.kernel.text.parser import parse_formula
from symloss.lift.tracing import building as al
from symloss.lift.tracing.constants import read_float
from symloss.lift.tracing.tidying import without_repeats
from symloss.numeric import bigfloat

LEAVES = st.sampled_from(["z", "-z", "q", "(1-q)", "a", "1", "2", "0", "(-1)", "0.5"])
UNARY = ["exp(-abs({}))", "abs({})", "sigmoid({})", "softplus({})", "(1-{})", "({})**2", "(-{})"]
UNARY += ["log(1+exp({}))", "log(sigmoid({}))", "max({},0)", "min({},0)", "exp(-softplus({}))"]
BINARY = ["({}+{})", "({}-{})", "({}*{})", "({}/(1+exp({})))", "max({},{})", "min({},{})"]
BINARY += ["where({0}>={1},max({0},{1}),abs({0}-{1}))", "where({0}<0,{1},{0})", "sigmoid({})**{}"]
FORMULAS = st.recursive(
    LEAVES,
    lambda inner: (
        st.builds(str.format, st.sampled_from(UNARY), inner)
        | st.builds(str.format, st.sampled_from(BINARY), inner, inner)
    ),
    max_leaves=7,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(FORMULAS)
def test_tidying_keeps_the_value(text):
    term = parse_formula(text)
    tidy = parse_formula(show(without_repeats(al.replace(term, {}))))
    for z, q, a in [(-1.3, 0.21, 0.7), (0.6, 0.83, -1.9), (2.2, 0.4, 2.3)]:
        point = {"z": z, "q": q, "a": a}
        assert bigfloat.value(tidy, point) == pytest.approx(bigfloat.value(term, point), abs=1e-12)


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("max(z, 0) - z + log(1 + exp(-abs(z)))", "softplus(-z)"),
        ("log(1 + exp(-abs(z))) - min(z, 0)", "softplus(-z)"),
        ("1 - 1/(1 + exp(-z))", "sigmoid(-z)"),
        ("exp(g*log(sigmoid(z)))", "sigmoid(z)**g"),
        ("max(q, 0)", "q"),
        ("q*(1 - q)/q", "1 - q"),
        ("z/z", "z/z"),
        ("exp(log(z))", "exp(log(z))"),
    ],
)
def test_stable_forms_fold_and_domains_stay(text, folded):
    assert show(al.replace(parse_formula(text), {})) == folded


def test_infinities_follow_ieee():
    minus = al.log(NIL)
    assert al.softplus(al.add(var("z"), minus)) is NIL
    assert al.neg(minus) is INFINITY
    assert al.mul(0, minus) is al.add(minus, INFINITY) is al.NAN


@pytest.mark.parametrize(
    ("number", "dtype", "meant"),
    [
        (0.1, np.float64, "1/10"),
        (1e-8, np.float32, "1/100000000"),
        (1 / 3, np.float32, "1/3"),
        (0.1 / 3, np.float64, "1/30"),
        (1 - 0.9, np.float64, "1/10"),
        (1 - 1e-8, np.float64, "99999999/100000000"),
        (1 - 1e-7, np.float32, "9999999/10000000"),
        (1 - 1e-15, np.float64, "999999999999999/1000000000000000"),
        (float(np.float32(0.1)), np.float64, "1/10"),
        (math.log(2), np.float64, "log(2)"),
        (-math.pi, np.float32, "-pi"),
    ],
)
def test_constants_are_read_as_meant_and_listed(number, dtype, meant):
    term, rounding = read_float(float(dtype(number)), dtype)
    assert show(term) == meant
    assert rounding is not None
