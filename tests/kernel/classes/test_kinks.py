"""Slopes at kinks, and the conditions that a formula has no jump or no kink."""

import pytest

from symloss import Rejected
from symloss.kernel.classes.kinks import differentiable, partial, piecewise_smooth
from symloss.kernel.context import context
from symloss.kernel.terms import NIL, Term, all_of, compare, num, substitute, var
from symloss.kernel.text.parser import parse_formula as term


@pytest.mark.parametrize(
    ("formula", "slope"),
    [
        ("min(x, 5)", "1"),
        ("max(x, 5)", "0"),
        ("x**(3/2)", "3"),
        ("3**x", "81*log(3)"),
        ("x*log(x)", "log(4) + 1"),
    ],
)
def test_the_slope_at_4(formula, slope):
    found = substitute(partial(term(formula), "x"), {"x": num(4)})
    assert context().truth(compare(found, "==", term(slope)))


def test_an_unknown_operation_has_no_slope():
    with pytest.raises(Rejected, match="no derivative"):
        partial(Term("over", (var("x"),), ("max", True)), "x")


def hold_at_zero(conditions):
    return context().truth(substitute(all_of(*conditions), {"x": NIL, "_share0": NIL}))


@pytest.mark.parametrize("sign", "+-")
def test_a_jump_or_a_kink_is_seen_whichever_way_it_goes(sign):
    assert not hold_at_zero(piecewise_smooth(term(f"where(x > 0, {sign}1, 0)"), "x"))
    assert hold_at_zero(piecewise_smooth(term(f"{sign}abs(x)"), "x"))
    assert not hold_at_zero(differentiable(term(f"{sign}abs(x)"), "x"))
