"""Indices, well-formed terms, the chain rule and continuity in generic claims."""

import pytest

from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import (
    HALF,
    INFINITY,
    NIL,
    ONE,
    TRUE,
    Term,
    add,
    all_of,
    any_of,
    bind,
    call,
    compare,
    holds,
    num,
    substitute,
    var,
)
from symloss.kernel.theory.language import (
    applied,
    continuity,
    forall,
    is_plain,
    is_sentence,
    slope,
    total,
)
from tests.kernel.theory.sequents import closes, term

X = var("x")
UNIVERSAL = term("forall(u, f(u) > 0)")
TESTING = call("where", holds(term("1/x > 0")), 1, 0)  # defining 1/0 could change its value


def at(formula, x):
    return substitute(formula, {"x": term(x)})


@pytest.mark.parametrize(("size", "value"), [("0", 0), ("3", 6), ("100", 5050)])
def test_a_short_sum_is_written_out(size, value):
    assert term(f"sum(i, {size}, i)") is num(value)


@pytest.mark.parametrize("text", ["sum(i, 5/2, i)", "integral(x, 2, x)", "limit(x, 2, x)"])
def test_no_other_total_is_written_out(text):
    assert term(text).op == text.partition("(")[0]


def test_a_sum_is_not_written_out_at_any_length():
    body = add(*(X**power for power in range(300)))
    with pytest.raises(Rejected, match="more than 20000 parts"):
        total("sum", num(100), bind("x", body))


@pytest.mark.parametrize("x", ["0", "1", "3/2", "2", "3"])
def test_the_members_of_a_short_range(x):
    assert context().truth(term(f"index({x}, 2)")) == (x in ("1", "2"))


def test_an_index_is_within_its_range():
    assert closes("arithmetic", "1 <= i <= N", ["index(i, N)"], [[0, 1, 2]])


@pytest.mark.parametrize(
    "args", [(HALF, X), (num(-2), X), (X, X), (ONE,)], ids=["1/2", "-2", "x", "no argument"]
)
def test_a_function_has_a_whole_order_and_an_argument(args):
    with pytest.raises(Rejected):
        is_plain(Term("apply", args, "f"))


@pytest.mark.parametrize(
    "formula",
    [
        Term("sum", (INFINITY, bind("x", X))),
        Term("sum", (TESTING, bind("x", X))),
        Term("limit", (TESTING, bind("x", X))),
        Term("sum", (ONE, bind("x", TESTING))),
        applied("f", 0, TESTING),
    ],
)
def test_each_part_of_a_plain_term_is_plain(formula):
    assert not is_plain(formula)


@pytest.mark.parametrize(
    "condition",
    [
        any_of(TRUE, UNIVERSAL),
        all_of(UNIVERSAL, compare(TESTING, ">")),
        forall("x", UNIVERSAL, TRUE),
        forall("x", TRUE, any_of(TRUE, UNIVERSAL)),
        Term("forall", (bind("x", call("max", X, X)),)),
        Term("iid", (TESTING, bind("x", X))),
        Term("iid", (NIL, bind("x", TESTING))),
    ],
)
def test_quantifiers_stand_only_in_conjunctions_and_claims(condition):
    assert is_sentence(all_of(UNIVERSAL, forall("x", TRUE, UNIVERSAL)))
    assert not is_sentence(condition)


@pytest.mark.parametrize(
    ("formula", "x", "value"),
    [
        ("max(x**2, 1)", "2", 4),
        ("min(x**2, 1)", "2", 0),
        ("where(x > 0, x**2, x)", "2", 4),
        ("where(pi > 3 and pi < 4, x**2, x)", "2", 4),
    ],
)
def test_a_slope_follows_the_branch(formula, x, value):
    assert context().normal(at(slope(term(formula), "x"), x)) is num(value)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (call("max", X, 0, 1), "this max"),
        (term("where(x > 0 and x < 1, 1, 0)"), "this where"),
        (term("a(1, x)"), "a in a later argument"),
        (applied("f", -1, X), "derivative of f"),
        (term("sum(i, x, i)"), "this sum"),
        (term("integral(u, X, u*x)"), "this integral"),
    ],
)
def test_a_slope_that_the_chain_rule_does_not_give(formula, message):
    with pytest.raises(Rejected, match=message):
        slope(formula, "x")


@pytest.mark.parametrize(
    "formula", ["abs(x)", "max(x, 0) + abs(x)**2", "x*sqrt(0*pi)", "abs(x)**0"]
)
def test_a_kink_is_continuous(formula):
    assert context().truth(at(continuity(term(formula), "x"), "0"))


@pytest.mark.parametrize("formula", ["x + where(x > 0, 1, 0)", "1/x", "x**-1", "sqrt(x)"])
def test_a_jump_or_an_edge_is_not_seen_to_be_continuous(formula):
    assert not context().truth(holds(at(continuity(term(formula), "x"), "0")))


def test_a_composition_needs_each_function_to_be_continuous():
    needed = conjuncts(continuity(term("a(g(x), c)"), "x"))
    assert {term("continuous(g(x))"), term("continuous(a(g(x), c))")} <= set(needed)


def test_a_constant_is_continuous_where_it_is_defined():
    assert continuity(term("f(c)"), "x") is term("defined(f(c))")


def test_continuity_in_the_first_argument_says_nothing_of_the_others():
    with pytest.raises(Rejected, match="later argument"):
        continuity(applied("h", 0, X, ONE, X), "x")


def test_a_continuous_function_need_not_have_a_continuous_derivative():
    condition = continuity(term("f'(x)"), "x")
    assert condition is compare(slope(term("f'(x)"), "x"), condition.data)
