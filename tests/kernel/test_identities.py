"""The kernel uses a function's facts exactly where they hold."""

import pytest
from flint import arb, fmpq

from symloss.kernel.balls import Unsure, enclose
from symloss.kernel.errors import Rejected, TooBig
from symloss.kernel.functions import (
    FUNCTIONS,
    MAX_POLYGAMMA,
    Function,
    _by_ends,
    _polygamma_facts,
    polygamma,
)
from symloss.kernel.germs import limit
from symloss.kernel.normal import MAX_STEPS, exponential_formula
from symloss.kernel.spans import Span
from symloss.kernel.terms import NIL, ONE, Term, call, num, substitute, var
from tests.kernel.uses import region, term

X = var("x")


def interior_w(x):
    """Lambert's W without its branch point, which no formula can spell."""
    return call("lambertw_interior", x)


def same(left, right, *facts):
    return region(*facts).normal(term(left) - term(right)) is NIL


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("atan(-x)", "-atan(x)"),
        ("lgamma(4)", "log(6)"),
        ("trigamma(1)", "pi**2/6"),
        ("trigamma(2)", "pi**2/6 - 1"),
        ("lgamma(x + 2)", "lgamma(x) + log(x) + log(x + 1)"),
        ("digamma(x + 1) + lgamma(x)", "digamma(x) + 1/x + lgamma(x)"),
        (f"digamma(x + {MAX_STEPS})", f"digamma(x + {MAX_STEPS - 1}) + 1/(x + {MAX_STEPS - 1})"),
        ("polygamma(2, x + 1)", "polygamma(2, x) + 2/x**3"),
        (interior_w(term("x*exp(x)")), "x"),
        (interior_w(term("2*log(2)")), "log(2)"),
        (X, call("exp", interior_w(X)) * interior_w(X)),
    ],
    ids=str,
)
def test_an_identity_is_used(left, right):
    assert same(left, right, "x > 0")


@pytest.mark.parametrize(
    "formula",
    [
        "lgamma(1/3)",
        "lgamma(4/3)",
        "digamma(1)",
        "polygamma(2, 1)",
        "lgamma(x)",
        "digamma(x + 1) - lgamma(x)",
        "digamma(x + 1/2) - digamma(x)",
        "digamma(2*x) - digamma(x)",
    ],
)
def test_no_identity_is_made_up(formula):
    form = region("x > 0").normal(term(formula))
    point = {"x": num(fmpq(3, 7))}
    assert form.op != "num"
    assert enclose(substitute(form, point), {}).overlaps(
        enclose(substitute(term(formula), point), {})
    )


@pytest.mark.parametrize("x", ["-2*exp(-2)", "3*exp(2)", "exp(-1)"])
def test_lambertw_undoes_t_times_exp_t_only_above_minus_one(x):
    assert region().normal(interior_w(term(x))).op == "lambertw_interior"


@pytest.mark.parametrize(
    ("formula", "facts"),
    [
        ("lgamma(0)", []),
        ("digamma(-1/2)", []),
        ("lgamma(x)", ["x >= 0"]),
        (interior_w(term("-1/E")), []),
    ],
    ids=str,
)
def test_a_function_is_refused_outside_its_domain(formula, facts):
    with pytest.raises(Rejected):
        region(*facts).normal(term(formula))


def test_a_form_is_inside_a_span_only_if_it_is_strictly_within_both_ends():
    unit = Span(fmpq(0), fmpq(1))
    assert region("x > 0", "x < 1")._is_inside(X, unit)
    assert not region("x >= 0", "x < 1")._is_inside(X, unit)
    assert not region("x > 0", "x <= 1")._is_inside(X, unit)


def test_a_root_of_an_exponential_has_no_formula():
    assert exponential_formula(Term("expk", (interior_w(X),), fmpq(1, 2))) is None


@pytest.mark.parametrize(
    ("span", "is_positive"),
    [
        (Span(), False),
        (Span(fmpq(-1)), False),
        (Span(fmpq(0), low_closed=True), False),
        (Span(fmpq(0)), True),
        (Span(fmpq(1), low_closed=True), True),
    ],
)
def test_a_positive_function_has_a_range_above_zero(span, is_positive):
    assert Function(slope=lambda x: x, range=span).is_positive == is_positive


def test_the_polygammas_differ_in_their_names_and_known_values():
    facts = [_polygamma_facts(order) for order in range(3)]
    assert [function.names for function in facts] == [None, None, ()]
    assert [bool(function.values) for function in facts] == [False, True, False]


def test_the_highest_polygamma():
    assert polygamma(MAX_POLYGAMMA, X).op == f"polygamma{MAX_POLYGAMMA}"
    with pytest.raises(TooBig):
        polygamma(MAX_POLYGAMMA + 1, X)


def test_an_enclosure_needs_a_value_at_both_ends():
    assert _by_ends(lambda x: arb.pos_inf() if x > 0 else x, arb(0, 1)).is_nan()


def test_an_enclosure_is_refused_at_the_branch_point(monkeypatch):
    # Arb's own answer there is NaN. The check must not rest on that.
    monkeypatch.setitem(vars(FUNCTIONS["lambertw_interior"]), "enclose", lambda x: x)
    assert enclose(interior_w(num(fmpq(-1, 3))), {}).is_finite()
    for x in (num(-1), term("-1/E")):
        with pytest.raises(Unsure):
            enclose(interior_w(x), {})


@pytest.mark.parametrize(
    ("formula", "point", "side", "value"),
    [
        (term("x*digamma(x)"), "0", 1, num(-1)),
        (term("digamma(x)/log(x)"), "oo", -1, ONE),
        (interior_w(X - term("1/E")), "0", 1, num(-1)),
        (call("exp", interior_w(X)) * term("log(x)/x"), "oo", -1, ONE),
        (call("exp", interior_w(X)), "0", 1, ONE),
    ],
    ids=str,
)
def test_a_limit_by_an_asymptote(formula, point, side, value):
    assert limit(region(), formula, "x", term(point), side) is value
