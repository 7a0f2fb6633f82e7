"""What the text of a generic claim stands for, and the texts that are refused."""

import pytest

from symloss.kernel.context import context
from symloss.kernel.errors import InputError
from symloss.kernel.rules import defined
from symloss.kernel.terms import (
    INFINITY,
    NIL,
    TRUE,
    Term,
    all_of,
    bind,
    call,
    compare,
    num,
    subterms,
    var,
)
from symloss.kernel.text.source import Source
from symloss.kernel.theory.language import CONTINUOUS, applied, bound_name, forall, index
from symloss.kernel.theory.reading import GenericParser, Scope, read_functions

FUNCTIONS = read_functions(
    [
        "f(u)",
        "h(u, v)",
        "c = 3",
        "g(u) = c*f(u)",
        "s(u) = sum(i, N, u*i)",
        "t(u, v) = sum(i, N, u*i*v)",
        "d(u) = u**2",
    ]
)
N, x = var("N"), var("x")


def parser(text, assumed):
    scope = Scope([], [], assumed, [], set(), ())
    return GenericParser(Source(text), FUNCTIONS, scope, {}, draws=assumed)


def formula(text):
    return parser(text, assumed=False).read_formula()


def sentence(text, assumed=True):
    return parser(text, assumed).read_sentence()


def total(name, size, variable, body):
    return Term(name, (size, bind(variable.data, body)))


def test_functions_and_their_derivatives():
    assert formula("f(x)") is applied("f", 0, x)
    assert formula("f''(x)") is applied("f", 2, x)
    assert formula("h'(x, N)") is applied("h", 1, x, N)
    assert formula("g(x)") is 3 * applied("f", 0, x)
    assert context().normal(formula("d'(3)")) is num(6)
    assert formula("f''''(x)") is applied("f", 4, x)
    assert formula("log(x)") is call("log", x)
    assert formula("\N{GREEK SMALL LETTER SIGMA}(x)") is call("sigmoid", x)


def test_totals():
    n = bound_name("n", 0)
    assert formula("limit(n, oo, n)") is total("limit", INFINITY, n, n)
    assert formula("limit(n, x, n)") is total("limit", x, n, n)
    assert formula("integral(n, x, n)") is total("integral", x, n, n)


def test_a_bound_name_hides_a_defined_one():
    c = bound_name("c", 0)
    assert formula("sum(c, N, c)") is total("sum", N, c, c)


def test_an_inner_binder_captures_nothing():
    outer, inner = bound_name("i", 0), bound_name("i", 1)
    expected = total("sum", N, outer, total("sum", N, inner, outer * inner))
    assert formula("sum(i, N, s(i))") is expected
    in_derivative = formula("sum(i, N, t'(x, i))")
    binders = {part.data for part in subterms(in_derivative) if part.op == "bind"}
    assert binders == {outer.data, bound_name("i", 2).data}


def test_conditions():
    u, v = bound_name("u", 0), bound_name("v", 0)
    claim = compare(u, ">", v)
    assert sentence("forall(u, v, u > v)") is forall(u.data, TRUE, forall(v.data, TRUE, claim))
    guarded = forall(u.data, TRUE, forall(v.data, compare(u, ">"), claim))
    assert sentence("forall(u, v, u > 0, u > v)") is guarded
    assert sentence("x > 0 and index(x, N)") is all_of(compare(x, ">"), index(x, N))
    assert sentence("x > 0 or x < 0").op == "or"
    assert sentence("continuous(h(x, N))") is defined(applied("h", CONTINUOUS, x, N))
    assert sentence("iid(u, u, 0)") is Term("iid", (NIL, bind(u.data, u)))


@pytest.mark.parametrize(
    "text",
    [
        "x > 0 and defined(f(x))",
        "x > 0 or defined(f(x))",
        "(x > 0) & defined(f(x))",
        "forall(u, defined(f(u)))",
        "forall(u, defined(f(u)), u > 0)",
        "forall(i, index(i, N), iid(t, h(t, i), 0))",
    ],
)
def test_a_hypothesis_that_is_read(text):
    assert sentence(text).op in ("and", "or", "forall")


def test_a_claim_may_deny_that_something_is_defined():
    assert sentence("not defined(f(x))", assumed=False).op == "not"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("not defined(f(x))", "cannot deny or test"),
        ("defined(f(x)) or x > 0", "cannot deny or test"),
        ("continuous(g(x))", "has a formula"),
        ("continuous(log(x))", "misused"),
        ("x > 0 or forall(u, u > 0)", "stand alone"),
        ("forall(u, forall(v, v > u), u > 0)", "guard cannot hold"),
        ("forall(u, iid(t, h(t, u), 0))", "over an index"),
        ("forall(u, f(u) > 0, iid(t, h(t, u), 0))", "over an index"),
        ("forall(i, u, index(i, N), iid(t, h(t, u), 0))", "over an index"),
        ("forall(u, forall(i, index(i, N), iid(t, h(t, u), 0)))", "over an index"),
        ("forall(x > 0, x > 1)", "misused"),
        ("forall(u, u, u > 0, u > 0)", "misused"),
        ("forall(pi, pi > 0)", "misused"),
        ("forall(u', x > 0)", "misused"),
        ("defined(x, y=1)", "misused"),
        ("index(x)", "index is misused"),
        ("x.sum(N) > 0", "sum is misused"),
        ("sum(i, N, i)", "not a condition"),
        ("sum(i, N) > 0", "misused"),
        ("sum(i, N, i, axis=0) > 0", "misused"),
        ("sum(i, oo, i) > 0", "not a real number"),
        ("index(x, N) > 0", "not a formula"),
        ("f(x, x) > 0", "declared as"),
        ("f(x, v=1) > 0", "declared as"),
        ("k(x) > 0", "Declare it first"),
        ("f'''''(x) > 0", "4 primes"),
    ],
)
def test_a_refused_hypothesis(text, message):
    with pytest.raises(InputError, match=message):
        sentence(text)


@pytest.mark.parametrize("text", ["iid(t, f(t), 0)", "forall(i, index(i, N), iid(t, f(t), 0))"])
def test_draws_cannot_be_claimed(text):
    with pytest.raises(InputError, match="iid is a hypothesis"):
        sentence(text, assumed=False)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["f(u, u)"], "distinct names"),
        (["f(1)"], "distinct names"),
        (["f()"], "does not declare"),
        (["log(u)"], "cannot be declared"),
        (["f'(u)"], "cannot be declared"),
        (["f(pi)"], "cannot be declared"),
        (["f"], "needs its parameters"),
        (["f(u)", "f(v) = v"], "declared twice"),
        (["g(u) = c*u", "c = 1"], "used before"),
    ],
)
def test_a_refused_declaration(texts, message):
    with pytest.raises(InputError, match=message):
        read_functions(texts)


def test_a_name_can_be_a_parameter_a_function_and_a_value():
    functions = read_functions(["g(c, sum) = c", "c(u)", "c = 1"])
    assert list(functions) == ["g", "c", "c="]


def test_definitions_cannot_be_expanded_without_limit():
    texts = ["f0(u) = u", *(f"f{n + 1}(u) = f{n}(u) + f{n}(u)" for n in range(11))]
    scope = Scope([], [], False, [], set(), ())
    with pytest.raises(InputError, match="more than 2000 times"):
        GenericParser(Source("f11(1)"), read_functions(texts), scope, {}).read_formula()


def conditions_of_derivatives(text, assumed):
    reader = parser(text, assumed)
    reader.read_sentence()
    return [use.context for use in reader.scope.chained]


def test_an_assumed_derivative_of_a_definition_is_noted_with_the_conditions_around_it():
    u, i = bound_name("u", 0), bound_name("i", 0)
    assert conditions_of_derivatives("f'(x) > 0", True) == []
    assert conditions_of_derivatives("g'(x) > 0", False) == []
    assert conditions_of_derivatives("x > 0 and g'(x) > 0", True) == [(compare(x, ">"),)]
    assert conditions_of_derivatives("x > 0 or g'(x) > 0", True) == [()]
    assert conditions_of_derivatives("sum(i, N, g'(i)) > 0", True) == [(index(i, N),)]
    assert conditions_of_derivatives("integral(i, N, g'(i)) > 0", True) == [()]
    assert conditions_of_derivatives("forall(u, u > 0, g'(u) > 0)", True) == [(compare(u, ">"),)]


def test_the_guard_of_a_claim_is_assumed():
    assert conditions_of_derivatives("forall(u, g'(u) > 0, u > 0)", False) == [()]
    assert conditions_of_derivatives("forall(u, g'(u) > 0, u > 0)", True) == []
