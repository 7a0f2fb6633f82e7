"""A theorem is proved only with an example of its hypotheses, and no false example checks."""

import json

import pytest

import symloss
from symloss import InputError, Rejected, Theory
from symloss.kernel.theory.statement import TheoryStatement
from tests.kernel.uses import provable

ANY = Theory("f(u)", "g(u)", "a(i, j)")
WAVES = ["forall(u, f''(u) == -4*f(u))", "f(0) == 1"]
COIN = ["forall(t, f(t) == 0 or f(t) == 1)", "iid(t, f(t), m)", "0 < m < 1"]


def checks(hypothesis, **values):
    """Whether the kernel accepts an example, in which F, G and A stand for the functions."""
    spec = {"theorem": "True", "functions": list(ANY.functions), "where": [hypothesis]}
    heads = {"F": "f(u)", "G": "g(u)", "A": "a(i, j)"}
    example = {heads.get(name, name): value for name, value in values.items()}
    return provable(TheoryStatement(spec).example_goal(example))


@pytest.mark.parametrize("claim", ["f(-1) > 100", "f(-1) < 100"])
def test_a_hypothesis_that_is_undefined_somewhere_proves_nothing(claim):
    verdict = Theory("f(u)", given=["forall(u, f(u) > log(u))"]).prove(claim)
    assert verdict.verdict == "unknown"
    assert "example=" in verdict.reason


@pytest.mark.parametrize("relation", ["<", ">"])
def test_nor_does_the_documented_theory_with_a_sign_flipped(relation):
    flipped = Theory(
        "f(u)",
        "risk(q, p) = p*f(1 - q) + (1 - p)*f(q)",
        given=[
            "forall(u, 0 < u < 1, (1 - u)*f'(u) == -u*f'(1 - u))",
            "forall(u, 0 < u < 1, f'(u) > 0)",
        ],
    )
    claim = f"risk(q, p) {relation} risk(p, p)"
    assert flipped.prove(claim, ["0 < p < 1", "0 < q < 1", "q != p"]).verdict == "unknown"


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("x < 0", ["x > 0", "x**2 == 2", "x**3 == 3"]),
        ("f(x) > 5", ["f(x)**2 < 0"]),
        ("forall(u, u > 1 and u < 0, f(u) > 100)", []),
        ("forall(u, f(u)**2 < 0, f(u) > 100)", []),
        ("forall(u, u > 0, forall(v, v < 0 and v > u, False))", []),
        ("forall(u, x < u < 0, False)", ["x > 0"]),
    ],
)
def test_nothing_vacuous_is_proved(claim, where):
    assert ANY.prove(claim, where).verdict == "unknown"


@pytest.mark.parametrize(
    "where",
    [
        ["forall(u, f(u) > exp(u) + 7)"],
        ["f(3) == 17", "forall(u, f'(u) > 0)"],
        ["forall(u, f'(u) == 5)"],
        ["forall(u, g(u) == 3*f(u) + 1)", "f(0) != f(1)"],
        ["f(0) == 0", "f(1) == 1", "f(2) == 5"],
        ["forall(u, f'(u) == f(u))", "f(0) == 2"],
        ["forall(u, u > 0, f'(u) == u**2)"],
        ["forall(u, f'(u) > 0 and f''(u) < 0)"],
        ["sum(i, N, f(i)) == 1", "N == 7", "forall(i, index(i, N), f(i) > 0)"],
        ["f(x) == 2", "x**2 == 2"],
        ["sum(i, N, f(i)) == m", "m > 4"],
        ["index(k, N)", "index(j, N)", "index(n, N)", "j < k < n"],
        ["index(N, N)", "N > 1000", "forall(i, index(i, N), f(i) > 0)"],
        ["limit(x, 0, f(x)) == 1"],
        ["limit(n, oo, f(n)) == 0", "f(1) > 0"],
        ["iid(t, f(t), m)", "m > 0"],
    ],
    ids=", ".join,
)
def test_an_example_is_found_and_stored(where):
    verdict = ANY.prove("True", where)
    assert verdict.verdict == "proved"
    (theorem,) = symloss.verify(json.loads(json.dumps(verdict.certificate)))
    assert theorem.example
    assert theorem.example == verdict.to_dict()["example"]


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("x > 0", "log(x) > 0 or x < 0"),
        ("f(x) > 0", "log(f(x)) > 0 or f(x) < 0"),
        ("f(x) > 0", "forall(u, log(f(u)) > 0 or f(u) < 0)"),
        ("forall(u, log(u) > 0 or u < 0, u > 0)", []),
    ],
)
def test_an_undefined_alternative_does_not_hide_the_next(claim, where):
    with pytest.raises(InputError, match="read from the left"):
        ANY.prove(claim, where)


def test_a_given_example_is_used_and_completed():
    assert ANY.prove("f''(0) < x", [*WAVES, "x > 0"]).verdict == "unknown"
    verdict = ANY.prove("f''(0) < x", [*WAVES, "x > 0"], example={"f(v)": "cos(2*v)"})
    assert verdict.to_dict()["example"] == {"f(v)": "cos(2*v)", "x": "1/2"}
    verdict.certificate["example"]["values"]["f(v)"] = "cos(3*v)"
    with pytest.raises(Rejected, match="the example does not check"):
        symloss.verify(verdict.certificate)


def test_a_theory_keeps_its_example_for_every_proof_and_extension():
    theory = ANY.extend(given=WAVES, example={"f(u)": "cos(2*u)", "x": 1})
    assert theory.prove("f''(0) < 0")
    assert theory.extend("h(u)", given="x > 5").prove("f''(0) < x")


def test_a_draw_meets_hypotheses_that_no_constant_does():
    claim = "limit(n, oo, sum(t, n, f(t))/n) == m"
    verdict = ANY.prove(claim, COIN, example={"f(t)": "draw(1, 1, 0)"})
    assert verdict.to_dict()["example"] == {"f(t)": "draw(1, 1, 0)", "m": "2/3"}
    assert set(verdict.example) == {"f(t)", "m"}
    assert symloss.verify(verdict.certificate)


@pytest.mark.parametrize(
    ("where", "example", "message"),
    [
        (WAVES, {"f(u)": "cos(u)"}, r"does not satisfy forall\(u, f''"),
        (WAVES, {"f(u)": "sin(2*u)"}, r"does not satisfy f\(0\) == 1"),
        (["forall(u, f(u) < 9)"], {"f(u)": "log(u)"}, "does not satisfy forall"),
        (["x > 0"], {"x": -1}, "does not satisfy x > 0"),
        (["x > 0"], {"x": "log(-1)"}, "not a real number"),
        (["f(x) > 0"], {"f": "u"}, "give its parameters"),
        (["f(x) > 0"], {"f(u)": "x"}, "cannot depend on x"),
        (["f(x) > 0"], ["u"], "maps names to values"),
        (["sum(i, N, i) > 0"], {"N": "5/2"}, "not a small whole number"),
    ],
)
def test_a_wrong_example_is_an_error(where, example, message):
    with pytest.raises(InputError, match=message):
        ANY.prove("True", where, example=example)
    with pytest.raises(InputError, match=message):
        ANY.extend(given=where, example=example)


def test_an_example_that_fails_out_of_sight_is_not_accepted():
    verdict = ANY.prove("True", "forall(u, f(u) > 0)", example={"f(u)": "(u - 1000)**2"})
    assert verdict.reason == "it was not shown that the example meets forall(u, f(u) > 0)"


@pytest.mark.parametrize(
    ("hypothesis", "true", "false"),
    [
        ("x > 0", {"x": "1"}, {"x": "0"}),
        ("True", {"x": "1"}, {"x": "log(1 - pi)"}),
        ("limit(x, 0, f(x)) == 1", {"F": "sin(u)/u"}, {"F": "u"}),
        ("limit(x, 0, f(x)) == 0", {"F": "abs(u)"}, {"F": "where(u > 0, 1, 0)"}),
        ("limit(x, 0, f(x)) == 0", {"F": "max(u, 0)"}, {"F": "sqrt(-u)"}),
        ("limit(x, 0, f(x)) == 0", {"F": "exp(-1/u)"}, {"F": "exp(-1/u) + 1"}),
        ("limit(x, 1/c, f(x)) == 1", {"F": "1", "c": "1"}, {"F": "1", "c": "0"}),
        ("limit(x, oo, f(x)) == 0", {"F": "exp(-u)"}, {"F": "1 + 1/u"}),
        ("iid(t, f(t), 1)", {"F": "1"}, {"F": "2"}),
        ("iid(t, f(t), 1)", {"F": "where(u < 1, 7, 1)"}, {"F": "u"}),
        ("iid(t, f(t), 1)", {"F": "1"}, {"F": "where(u == 9, 0, 1)"}),
        ("iid(t, f(t), 1/3)", {"F": "draw(1, 0, 0)"}, {"F": "draw(1, 1, 0)"}),
        ("iid(t, 1/f(t), 1)", {"F": "draw(1, 1)"}, {"F": "draw(1, 0)"}),
        (
            "iid(t, f(t)*g(t), 0)",
            {"F": "draw(1, 0)", "G": "draw(0, 1)"},
            {"F": "draw(1, 0)", "G": "draw(1, 0)"},
        ),
        (
            "iid(t, f(t)*g(t), 0)",
            {"F": "draw(1, -1)", "G": "2"},
            {"F": "draw(1, -1)", "G": "u"},
        ),
        ("iid(t, f(t)*g(t), 1/2)", {"F": "draw(1, 0)", "G": "1"}, {"F": "draw(1, 0)", "G": "u"}),
        (
            "forall(i, index(i, N), f(i) == 0)",
            {"F": "(u - 1)*(u - 2)", "N": "2"},
            {"F": "u - 1", "N": "2"},
        ),
        ("f(1) > 0", {"F": "draw(1, 2)"}, {"F": "draw(1, 0)"}),
        ("f(1) == f(2)", {"F": "draw(1, 1)"}, {"F": "draw(1, 0)"}),
        ("f(1/x) > 0", {"F": "draw(1, 2)", "x": "1"}, {"F": "draw(1, 2)", "x": "0"}),
        ("sum(i, N, f(i)) == 1", {"F": "1/500", "N": "500"}, {"F": "1/500", "N": "501"}),
        ("index(i, N)", {"i": "500", "N": "500"}, {"i": "501", "N": "500"}),
        ("index(i, N)", {"i": "1", "N": "500"}, {"i": "3/2", "N": "500"}),
        ("index(i, N)", {"i": "1", "N": "500"}, {"i": "pi", "N": "500"}),
        ("not index(i, N)", {"i": "0", "N": "500"}, {"i": "sqrt(4)", "N": "500"}),
        ("forall(i, index(i, 500), f(i) > 0)", {"F": "u"}, {"F": "500 - u"}),
    ],
)
def test_an_example_has_to_meet_the_hypothesis(hypothesis, true, false):
    assert checks(hypothesis, **true)
    assert not checks(hypothesis, **false)


@pytest.mark.parametrize(
    ("hypothesis", "values", "message"),
    [
        ("x > 0", {}, "the example gives x no value"),
        ("defined(limit(x, 0, f(x)))", {"F": "1/u"}, "infinite"),
        ("defined(limit(x, oo, f(x)))", {"F": "sin(u)"}, "could not be worked out"),
        ("defined(limit(x, oo, f(x)))", {"F": "draw(0, 1)"}, "limit of a draw"),
        ("iid(t, f(t) - f(t + 1), 0)", {"F": "draw(0, 1)"}, "another time"),
        ("iid(t, f(1), 1/2)", {"F": "draw(0, 1)"}, "another time"),
        ("iid(t, 1, f(1))", {"F": "draw(0, 1)"}, "a mean is random"),
        ("f(f(1)) >= 0", {"F": "draw(0, 1)"}, "a random time"),
        ("f'(0) == 0", {"F": "draw(0, 1)"}, "no derivative"),
        ("continuous(f(0))", {"F": "draw(0, 1)"}, "not continuous"),
        ("f(0) >= 0", {"F": "draw(0, u)"}, "cannot depend on u"),
        ("f(0) >= g(0)", {"F": "draw(0, 1)", "G": "draw(0, 0, 0)"}, "same number of options"),
        ("sum(i, 500, f(i)) >= 0", {"F": "u"}, "not a small whole number"),
        ("sum(i, 500, f(i)) >= 0", {"F": "draw(0, 1)"}, "not a small whole number"),
        ("sum(i, N, 1) < 0", {"N": "-1"}, "not a small whole number"),
        ("sum(i, N, 1) == N", {"N": "1001/2"}, "not a small whole number"),
    ],
)
def test_an_example_that_cannot_be_checked_is_refused(hypothesis, values, message):
    with pytest.raises(Rejected, match=message):
        checks(hypothesis, **values)
