"""Enclosures and limits."""

import pytest
from flint import arb, arb_series, fmpq

from symloss.kernel import balls, germs
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.terms import ANY, NEG, NONNEG, NONPOS, POS, ZERO, holds, var
from tests.kernel.uses import region, term


def box_signs(text, order, **sides):
    box = {name: tuple(map(fmpq, ends.split())) for name, ends in sides.items()}
    return balls.box_signs(term(text), box, order, 64)


@pytest.mark.parametrize("order", range(5))
@pytest.mark.parametrize(
    "text",
    [
        *(f"0*{part} + 1" for part in ("(1/x)", "x**(-2)", "log(x)", "sqrt(x)", "log(x - 2)")),
        *("log(x)**0", "(1/x)**0", "(0*x)**x + 1", "(x - 2)**(1/2)", "atan(exp(exp(exp(9))))"),
        *("where(x > 0, 1, -1)", "where(x >= 0 and x < 9, 1, -1)", "where(not x < 0, 1, -1)"),
        *("where(x < 0 or x > 9, 1, -1)", "where(x != 0, 1, -1)", "where(x**2 > 0, 1, -1)"),
        *("1/2 - abs(x)", "1/2 - max(x, 0)", "1/2 + min(x, 0)", "abs(x) - 1/2"),
        *(f"0.99 - x**{n}" for n in range(1, 6)),
        *("x**3 + 0.99", "exp(x) - 2.7", "0.99 - x*w", "0.99 - x**2*w**2", "1.99 - x - w"),
    ],
)
def test_no_sign_is_claimed_for_what_changes_sign_or_is_undefined(text, order):
    assert box_signs(text, order, x="-1 1", w="-1 1") == ANY


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("where(x > 2, 1, -1) + where(x > 0 and x > 2, 9, 0)", NEG),
        ("where(x > 0 or x > 2, 1, -1)*where(not x > 0, -1, 1)", POS),
        ("max(x, 3) - 2", POS),
        ("min(x, 3) - 2", NEG),
        ("max(x, 3) - 2.99", POS),
        ("max(3, x) - 2.99", POS),
        ("max(x, 0) - 1.02", None),
        ("abs(-x) - 1/2", POS),
        ("x**(-2) - 1.1", NEG),
        ("x**0 - 1/2", POS),
        ("2**x - 1.9", POS),
        ("0**2 + (0*1)**(1/2) - x", NEG),
        ("pi - 3*x", None),
        ("erf(x) + sin(x) + cos(x) + atan(x) - log(x) - 2", POS),
    ],
)
def test_the_sign_on_a_box(text, expected, order):
    assert box_signs(text, order, x="1 11/10") == (expected or ANY)


def test_the_signs_of_a_ball():
    found = [balls.ball_signs(x) for x in (arb(1), arb(-1), arb(0), arb(0, 1), arb.nan())]
    assert found == [POS, NEG, ZERO, ANY, ANY]
    weak = arb(0, 1).nonnegative_part()
    assert (balls.ball_signs(weak), balls.ball_signs(-weak)) == (NONNEG, NONPOS)
    assert balls.ball_signs(arb_series([0, 1])) == ANY


@pytest.mark.parametrize("text", ["1/x", "x**(-1)", "log(x)", "x**(1/3)"])
def test_each_operation_checks_its_domain(text):
    weak = arb(0, 1).nonnegative_part()
    for ball in (arb(0, 1), weak, -weak):
        with pytest.raises(balls.Unsure, match="domain"):
            balls.enclose(term(text), {var("x"): ball})
    assert balls.enclose(term("x**0"), {var("x"): arb(0, 1)}) == 1


def test_an_enclosure_that_is_not_finite_is_refused():
    for value in (arb.nan(), arb_series([1, arb.nan()])):
        with pytest.raises(balls.Unsure, match="not finite"):
            balls.enclose(term("x + 1"), {var("x"): value})


def test_a_series_that_was_cut_short_is_not_used():
    assert box_signs("exp(x)", 20, x="0 1") == ANY


def test_a_variable_without_a_ball_has_no_enclosure():
    with pytest.raises(balls.Unsure):
        balls.enclose(term("x + w"), {var("x"): arb(1)})


def test_a_constant_has_a_sign_only_once_it_is_resolved():
    assert balls.constant_signs(term("exp(1e-100) - 1 - 1e-100")) == POS
    assert balls.constant_signs(term("log(2) + log(3) - log(6)")) == ANY
    assert balls.constant_signs(term("3 - pi")) == NEG
    for text, signs in (("x - log(2)", ANY), ("x - log(2) + 7/10", POS), ("x*log(3) - x", POS)):
        inside = region("x > 0")
        assert inside.signs(inside.normal(term(text))) == signs


def limit(text, point, side, *facts):
    return germs.one_sided(region(*facts), term(text), "x", term(point), side)


@pytest.mark.parametrize(
    ("text", "point", "side", "expected"),
    [
        ("1/x", "0", 1, "oo"),
        ("1/x", "0", -1, "-oo"),
        ("x", "-oo", 1, "-oo"),
        ("x*log(x)", "0", 1, "0"),
        ("x**x", "0", 1, "1"),
        ("log(x)/(x - 1)", "1", -1, "1"),
        ("sin(x)/x", "0", 1, "1"),
        ("(1 - cos(x))/x**2", "0", -1, "1/2"),
        ("(exp(x) - 1 - x)/x**2", "0", 1, "1/2"),
        ("(1 + 1/x)**x", "oo", -1, "E"),
        ("sqrt(x**2 + x) - x", "oo", -1, "1/2"),
        ("x*log(1 + 1/x)*x - x", "oo", -1, "-1/2"),
        ("softplus(x) - x", "oo", -1, "0"),
        ("softplus(x)*exp(-x)", "-oo", 1, "1"),
        ("x*(pi/2 - atan(x))", "oo", -1, "1"),
        ("atan(x)", "-oo", 1, "-pi/2"),
        ("erf(x)", "-oo", 1, "-1"),
        ("x*exp(x**2)*(1 - erf(x))", "oo", -1, "1/sqrt(pi)"),
        ("exp(x)/x**9", "oo", -1, "oo"),
        ("exp(x**2 - 9*x) - exp(9*x)", "oo", -1, "oo"),
        ("log(x)**9 - sqrt(x)", "oo", -1, "-oo"),
        ("log(x)/log(2*x)", "oo", -1, "1"),
        ("1/log(x)", "oo", -1, "0"),
        ("exp(x)*(exp(1/x) - 1)*x/exp(x)", "oo", -1, "1"),
        ("(exp(x + 1/x) - exp(x))/x", "oo", -1, "oo"),
        ("(exp(x + 1/x) - exp(x) + 1)*x/exp(x)", "oo", -1, "1"),
        ("x**2*(atan(x) - pi/2) + x", "oo", -1, "0"),
        ("(x**2*(exp(1/x) - 1) + x*atan(x) + 1)/x", "oo", -1, "1 + pi/2"),
        ("abs(x)/x", "0", -1, "-1"),
    ],
)
def test_limit(text, point, side, expected):
    value = term(expected)
    assert limit(text, point, side) is (value if value.op == "oo" else context().normal(value))


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("sin(x)", "a > 0"),
        ("cos(x)/2", "a > 0"),
        ("log(-x)", "a > 0"),
        ("exp(sqrt(x))/x", "a > 0"),
        ("exp(x**3 - x**2)", "a > 0"),
        ("sin(log(x))", "a > 0"),
        ("a*x", "a >= 0"),
        ("a*x", "a != 0"),
        ("x**a", "a >= 0"),
        ("exp(a*x)", "a <= 0"),
        ("1/(a + 1/x)", "a >= 0"),
        ("a*x**2 - x", "a >= 0"),
        ("a*x**2 - x", "a == 0"),
        ("log(a + 1/x)", "a == 0"),
    ],
)
def test_no_limit_is_given_where_none_is_established(text, fact):
    with pytest.raises(Rejected):
        limit(text, "oo", -1, fact)


def test_a_limit_is_not_the_value_at_a_jump():
    with pytest.raises(Rejected, match="no derivative"):
        germs.limit(context(), term("where(x > 0, 1, 0)"), "x", term("0"), 1)


def test_a_leading_term_has_to_be_there():
    with pytest.raises(germs.NoLimit, match="vanishes"):
        limit("1/(a*x + 1)", "oo", -1, "a == 0")


def test_infinity_is_approached_from_one_side():
    assert germs.limit(context(), term("1/x"), "x", term("oo"), -1) is term("0")
    with pytest.raises(Rejected, match="beyond infinity"):
        limit("x", "oo", 1)


def test_the_variable_of_a_limit_is_free():
    with pytest.raises(Rejected, match="not free"):
        limit("x", "0", 1, "x > 1")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x - sin(x) > 0", True),
        ("log(1 + x) >= x", False),
        ("x**2 < 1e-100*x", True),
        ("exp(-1/x) > x**9", False),
        ("sqrt(-x) >= 0", False),
    ],
)
def test_what_is_true_just_above_zero(text, expected):
    assert germs.eventually(context(), holds(term(text)), "x", term("0"), 1) is expected


@pytest.mark.parametrize(
    ("text", "value"),
    [("x**3*y - 2*x**2 + y/3", fmpq(17)), ("x**2/7 + 10**30", fmpq(4, 7) + 10**30)],
)
def test_a_polynomial_is_enclosed_with_its_powers(text, value):
    found = balls.enclose(context().normal(term(text)), {var("x"): arb(2), var("y"): arb(3)})
    assert found.overlaps(arb(value))
    assert found.rad() < value / 10**10
