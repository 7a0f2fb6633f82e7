"""What counts as a counterexample to a generic claim, and what a theorem's description says."""

import pytest

from symloss.kernel.certificate import goal_of
from symloss.kernel.errors import Rejected
from symloss.kernel.theory.statement import TheoryStatement
from tests.kernel.stored import claim_of, described
from tests.kernel.uses import provable

FUNCTIONS = ["f(u)", "g(u) = 2*f(u)", "c = 3"]
PROVED = {"verdict": "proved"}


def statement(claim, given=(), functions=FUNCTIONS):
    return TheoryStatement({"theorem": claim, "functions": functions, "where": list(given)})


def refuted(**values):
    """A finding, in which F is the formula for f(u)."""
    heads = {name.replace("F", "f(u)"): value for name, value in values.items()}
    return {"verdict": "refuted", "counterexample": heads}


@pytest.mark.parametrize(
    ("claim", "given", "true", "false"),
    [
        ("x > 0", [], refuted(x="0"), refuted(x="1")),
        ("x > 1", ["x > 0"], refuted(x="1"), refuted(x="0")),
        ("False", [], refuted(x="1"), refuted(x="log(1 - pi)")),
        ("False", ["forall(v, v > 0, g(v) > 0)"], refuted(F="u"), refuted(F="u - 1")),
        ("False", ["index(i, N)"], refuted(i="2", N="2"), refuted(i="3/2", N="2")),
        ("False", ["continuous(f(0))"], refuted(F="abs(u)"), refuted(F="where(u > 0, 1, 0)")),
        ("False", ["defined(f'(0))"], refuted(F="u"), refuted(F="abs(u)")),
        ("f(1/x) > 0", [], refuted(F="0", x="1"), refuted(F="0", x="0")),
        ("f(0) > 0", [], refuted(F="where(u > 0, 1, 0)"), refuted(F="1/u")),
        ("sum(i, N, f(i)) < 3", [], refuted(F="u", N="2"), refuted(F="u", N="1")),
        ("f > 0", [], refuted(f="0"), refuted(f="1")),  # a number may have a function's name
        ("False", ["f > 0"], refuted(f="1"), refuted(f="0")),
    ],
)
def test_a_counterexample_meets_the_hypotheses_and_breaks_the_claim(claim, given, true, false):
    assert provable(goal_of(statement(claim, given), true))
    assert not provable(goal_of(statement(claim, given), false))


@pytest.mark.parametrize(
    ("claim", "finding", "message"),
    [
        ("True", PROVED | {"note": ""}, "no finding"),
        ("False", refuted() | {"note": ""}, "no finding"),
        ("forall(v, v > 0)", refuted(), "leave its variables free"),
        ("c > 0", refuted(c="0"), "already has a definition"),
        ("False", refuted(**{"g(u)": "0"}), "already has a definition"),
        ("f(0) > 0", refuted(f="0"), "give its parameters"),
        ("x > 0", refuted(), "gives x no value"),
        ("f(0) > 0", refuted(), "gives f no formula"),
        ("f(0) > 0", refuted(**{"f(u)": "1", "f(v)": "0"}), "repeated"),
        ("f(x) > 0", refuted(F="x", x="0"), "cannot depend on x"),
        ("f(0) > 0", refuted(**{"f(u, v)": "0"}), "another number of parameters"),
        ("limit(x, 0, 1/x) > 0", refuted(), "a limit is infinite"),
        ("sum(i, N, i) < 0", refuted(N="5/2"), "not a small whole number"),
        ("index(1/2, N)", refuted(N="5/2"), "not small"),
    ],
)
def test_a_malformed_finding_is_refused(claim, finding, message):
    with pytest.raises(Rejected, match=message):
        claim_of(statement(claim), finding)


@pytest.mark.parametrize(
    ("given", "functions", "finding", "text"),
    [
        ([], [], PROVED, "proved: x > 0"),
        (["x < 1"], [], refuted(x="0"), "refuted: x > 0 where x < 1, at x = 0"),
        (
            ["iid(t, f(t), x)"],
            ["f(u)"],
            PROVED,
            "proved almost surely: x > 0 where iid(t, f(t), x), for f(u)",
        ),
        (
            ["g'(x) > 0"],
            FUNCTIONS[:2],
            PROVED,
            "proved: x > 0 where g'(x) > 0, for f(u), g(u) = 2*f(u), "
            "if each part of g has a derivative where the whole is given one",
        ),
    ],
)
def test_a_description_holds_all_that_was_assumed(given, functions, finding, text):
    assert described(statement("x > 0", given, functions), finding) == text
