"""Each rule for generic claims has a true use, and uses that would prove something false."""

import pytest

from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, Step
from symloss.kernel.terms import (
    INFINITY,
    NIL,
    ONE,
    TRUE,
    Term,
    between,
    bind,
    compare,
    holds,
    negate,
    var,
)
from symloss.kernel.theory.language import bound_name, forall
from symloss.kernel.theory.logic import Abstraction, Sequent
from tests.kernel.theory.sequents import READER, closes, step, term
from tests.kernel.uses import provable

RISING = "forall(u, 0 < u < 1, f'(u) > 0)"
POSITIVE = "forall(i, index(i, N), f(i) > 0)"
SUM = "sum(i, N, f(i))"


def true_use(rule, claim, given, *args):
    return pytest.param(rule, claim, given, args, True, id=f"{rule}-true")


def false_use(rule, claim, given, *args):
    marks = pytest.mark.false_use(rule)
    return pytest.param(rule, claim, given, args, False, id=f"{rule}-false", marks=marks)


DOUBLE = "sum(i, N, sum(j, M, a(i, j)))"
TRIANGLE = "sum(i, N, sum(j, i, a(i, j)))"
AVERAGE = "limit(n, oo, sum(t, n, f(t))/n)"
DECAY = "limit(x, oo, exp(-c*x))"
CONTINUOUS = "continuous(f(x))"
ENDLESS = "limit(x, oo, x)"
EMPTY = "sum(i, N, sum(j, 1/x, 1))"  # it has a value for N = 0, whatever x is
AREA = "integral(x, X, f(x))"
DRAWS = READER.read("iid(t, f(t), m)", assumed=True)
SELF_NAMED = compare(bound_name("a", 99) ** 2, ">=")  # with the name that "cite" would bind
# Where the claim is True, only the hypotheses of the lemma can fail.
USES = [
    true_use("arithmetic", "f(1 - (1 - x)) > 0", ["f(x) > 1"], [0]),
    false_use("arithmetic", "f(1 - x) > 0", ["f(x) > 1"], [0]),
    false_use("arithmetic", "g(x) > 0", ["f(x) > 1"], [0]),
    false_use("arithmetic", "f'(x) > 0", ["f(x) > 1"], [0]),
    false_use("arithmetic", "f'(x) == f'(x)", [], []),
    false_use("arithmetic", "f(1/x) == f(1/x)", [], []),
    false_use("arithmetic", "sum(i, N, 1/f(i))*0 == 0", [], []),
    false_use("arithmetic", "f(x) == v_0", [], []),
    false_use("arithmetic", "f(2) > 0", [RISING.replace("f'", "f")], [0]),
    false_use("arithmetic", f"{DOUBLE} == sum(i, N, sum(j, M, a(j, i)))", [], []),
    false_use("arithmetic", f"{SUM} == sum(i, M, f(i))", [], []),
    true_use("arithmetic", "f(where(x + 1 > x, x, 0)) == f(x**0*x)", [], []),
    true_use("combine", "f(x) > 0", ["2*f(x) >= 1"], [0], ["1/2"]),
    false_use("combine", "f(x) > 1/2", ["2*f(x) >= 1"], [0], ["1/2"]),
    false_use("combine", "f(x) <= 0", ["f(x) >= 0"], [0], ["1"]),
    false_use("combine", "-f(x) >= 0", ["f(x) >= 0"], [0], ["-1"]),
    false_use("combine", "c*f(x) >= 0", ["f(x) >= 0"], [0], ["c"]),
    false_use("combine", "1/x == 1/x", [], [], []),
    true_use("squeeze", "f(x) == 0", ["f(x) >= 0", "f(x) <= 0"]),
    false_use("squeeze", "f(x) == 0", ["f(x) >= 0"]),
    false_use("squeeze", "f(x) > 0", ["f(x) == 0"]),
    true_use("hypothesis", "f(x) > 0 and x > 0", ["f(x) > 0", "x > 1"]),
    false_use("hypothesis", "f(x) > 0 and x > 0", ["f(x) > 0"]),
    true_use("interpose", "f(x) > 0", ["f(x) > 2"], "f(x) > 1"),
    false_use("interpose", "f(x) > 0", [], "f(x) > 1"),
    false_use("interpose", "f(x) > 0", ["f(x) > 0"], holds(term("f(x) > 0"))),
    true_use("cite", "True", [RISING], [RISING, "0 < a", "a < 1"], "f'(a) > 0", ["a"]),
    false_use("cite", "True", [RISING], [RISING, "0 < a"], "f'(a) > 0", ["a"]),
    false_use("cite", "True", [], [RISING, "0 < a", "a < 1"], "f'(a) > 0", ["a"]),
    false_use("cite", "True", [], ["a > 1"], "a > 0", []),
    false_use("cite", "b > 0", [], ["a > 1"], "a > 0", ["a"]),
    false_use("cite", "True", [], ["forall(u, f(u) > a)"], "f(0) > a", ["a"]),
    false_use("cite", "True", ["iid(t, f(t), m)"], [DRAWS], "True", []),
    false_use("cite", "True", [], [], SELF_NAMED, ["a"]),
    false_use("cite", "True", [], [], SELF_NAMED, ["a", "b"]),
    true_use("alternatives", "abs(f(x)) >= 0", [], ["x > 0", "x <= 0"]),
    false_use("alternatives", "x**2 > 0", [], ["x > 0", "x < 0"]),
    true_use("generalise", "forall(u, u > 1, u + f(x) > 1)", ["f(x) > 0"], "v"),
    false_use("generalise", "forall(u, f(u) > 0)", ["f(x) > 0"], "x"),
    false_use("generalise", "forall(u, f(u) > 0)", ["f(x) > 0"], "v"),
    true_use("specialise", "f'(1/2) > 0", [RISING], 0, ["1/2"]),
    false_use("specialise", "f'(1) > 0", [RISING], 0, ["1"]),
    false_use("specialise", "defined(1/x)", ["forall(u, f(u) > 0)"], 0, ["1/x"]),
    false_use("specialise", "f(3/2) > 0", [POSITIVE, "N > 2"], 0, ["3/2"]),
    true_use("equate", "f(x) == f(2*z)", ["x == 2*z"], "x", "2*z"),
    false_use("equate", "f(x) == f(z)", ["x >= z"], "x", "z"),
    false_use("equate", "f(x) == f(z)", ["x <= z"], "x", "z"),
    true_use("congruence", "f(abs(x)) == f(x)", ["x > 0"], "f(abs(x))", "f(x)"),
    false_use("congruence", "f(abs(x)) == f(x)", [], "f(abs(x))", "f(x)"),
    false_use("congruence", "f(x) == g(x)", [], "f(x)", "g(x)"),
    false_use("congruence", "f(x) == f'(x)", [], "f(x)", "f'(x)"),
    false_use("congruence", "defined(f'(x))", [], "f'(x)", "f'(x)"),
    true_use("everywhere", "defined(sum(i, N, 1/f(i)))", [POSITIVE], "k"),
    false_use("everywhere", "defined(sum(i, N, 1/f(i)))", ["f(k) > 0"], "k"),
    false_use("everywhere", "defined(f'(x))", [], "k"),
    false_use("everywhere", "continuous(f(x))", [], "k"),
    false_use("everywhere", "defined(integral(x, X, f(x)))", [], "k"),
    false_use("everywhere", "f(x) > 0", [], "k"),
    false_use("everywhere", "defined(sum(i, 1/x, 1))", [], "k"),
    false_use("everywhere", "defined(a(1, 1/x))", [], "k"),
    true_use("mentioned", "continuous(f(x))", ["f'(x) > 0"], 0, "f'(x)", "k"),
    false_use("mentioned", "defined(f''(x))", ["f'(x) > 0"], 0, "f'(x)", "k"),
    false_use("mentioned", "continuous(f(x))", ["f(x) > 0"], 0, "f(x)", "k"),
    false_use("mentioned", "defined(f'(z))", ["f'(x) > 0"], 0, "f'(x)", "k"),
    false_use("mentioned", "defined(f'(x))", ["x > 0 or f'(x) > 0"], 0, "f'(x)", "k"),
    false_use("mentioned", "defined(f'(x))", ["where(x > 0, 1, f'(x)) > 0"], 0, "f'(x)", "k"),
    false_use("mentioned", "defined(f'(x + 0*log(x)))", ["f'(x) > 0"], 0, "f'(x)", "k"),
    false_use("mentioned", "f'(x) < 0", ["f'(x) > 0"], 0, "f'(x)", "k"),
    false_use("mentioned", "defined(g'(x))", ["f'(x) > 0"], 0, "f'(x)", "k"),
    false_use("mentioned", "defined(a'(x, z))", ["a'(x, x) > 0"], 0, "a'(x, x)", "k"),
    true_use("mentioned", "continuous(f(2*x - x))", [CONTINUOUS], 0, term(CONTINUOUS).args[0], "k"),
    true_use("mean_value", "f(2/3) > f(1/3)", [RISING], "f(x)", "1/3", "2/3", ">", "t"),
    false_use("mean_value", "f(1/3) > f(2/3)", [RISING], "f(x)", "2/3", "1/3", ">", "t"),
    false_use("mean_value", "f(1) > f(1/2)", [RISING], "f(x)", "1/2", "1", ">", "t"),
    false_use("mean_value", "f(1) > f(0)", ["f'(t) > 0"], "f(x)", "0", "1", ">", "t"),
    false_use("mean_value", "True", [], "1/x", "-1", "1", "<", "t"),
    false_use("mean_value", "True", [], "where(x > 0, 1, 0)", "-1", "1", "==", "t"),
    false_use("mean_value", "True", [], "where(x > 0, 1, 0)", "0", "1", "==", "t"),
    false_use("mean_value", "True", [], "where(x < 1, 0, 1)", "0", "1", "==", "t"),
    false_use("mean_value", "True", [], "x", "0", "0", ">", "t"),
    false_use("mean_value", "True", [], "x", "0", "1", "<", "t"),
    *(
        use(
            "one_sided",
            claim,
            ["forall(u, 0 < u < 1, f(u) > f(0))", *exists],
            *("f(x)", "0", there, side, signs, "t"),
        )
        for use, claim, exists, there, side, signs in [
            (true_use, "f'(0) >= 0", ["defined(f'(0))"], "1", 1, ">="),
            (false_use, "f'(0) > 0", ["defined(f'(0))"], "1", 1, ">"),
            (false_use, "f'(0) <= 0", ["defined(f'(0))"], "1", -1, "<="),
            (false_use, "f'(0) <= 0", ["defined(f'(0))"], "0", 1, "<="),
            (false_use, "f'(0) <= 0", ["defined(f'(0))"], "1", 1, "<="),
        ]
    ),
    false_use(
        "one_sided", "f'(0) >= 0", ["forall(u, f(u) >= f(0))"], "f(x)", "0", "1", 1, ">=", "t"
    ),
    true_use("termwise", f"{SUM} >= 0", [POSITIVE], ["1"], [SUM], ">=", "k"),
    false_use("termwise", f"{SUM} > 0", [POSITIVE], ["1"], [SUM], ">", "k"),
    false_use("termwise", f"{SUM} >= 0", ["f(k) > 0"], ["1"], [SUM], ">=", "k"),
    false_use(
        "termwise",
        f"{SUM} == sum(i, M, f(i))",
        [],
        ["1", "-1"],
        [SUM, "sum(i, M, f(i))"],
        "==",
        "k",
    ),
    false_use("termwise", "integral(x, X, 1) >= 0", [], ["1"], ["integral(x, X, 1)"], ">=", "k"),
    false_use("termwise", "defined(limit(x, oo, x))", [], ["0"], ["limit(x, oo, x)"], "==", "k"),
    false_use("termwise", f"defined({ENDLESS})", ["c == 0"], ["c"], [ENDLESS], "==", "k"),
    false_use("termwise", f"{SUM} <= 0", [POSITIVE], ["1"], [SUM], "<=", "k"),
    false_use("termwise", "defined(sum(i, 1/x, 0))", [], ["1"], ["sum(i, 1/x, 0)"], "==", "k"),
    false_use("termwise", f"{AREA} >= 0", ["forall(u, f(u) > 0)"], ["1"], [AREA], ">=", "k"),
    false_use(
        "termwise", "True", ["forall(i, index(i, N), 1/x*f(i) >= 0)"], ["1/x"], [SUM], ">=", "k"
    ),
    true_use("set_apart", f"{SUM} > 0", [POSITIVE, "index(m, N)"], ["1"], [SUM], ">=", "k", ["m"]),
    false_use("set_apart", f"{SUM} >= f(m)", [POSITIVE], ["1"], [SUM], ">=", "k", ["m"]),
    false_use(
        "set_apart",
        f"{SUM} >= 2*f(m)",
        [POSITIVE, "index(m, N)"],
        *(["1"], [SUM], ">=", "k", ["m", "m"]),
    ),
    false_use(
        "set_apart", f"{SUM} <= f(m)", [POSITIVE, "index(m, N)"], ["1"], [SUM], "<=", "k", ["m"]
    ),
    false_use(
        "set_apart",
        "f(m) != 0",
        ["forall(i, i != m, f(i) > 0)", "index(m, N)"],
        *(["1"], ["sum(i, N, 1/f(i))"], ">=", "k", ["m"]),
    ),
    true_use(
        "telescope", "sum(i, N, 1) == N", ["index(N, N)"], ["1"], ["sum(i, N, 1)"], "==", "k", "-x"
    ),
    false_use(
        "telescope", "sum(i, N, 1) == N", ["N > 1"], ["1"], ["sum(i, N, 1)"], "==", "k", "-x"
    ),
    false_use(
        "telescope", "sum(i, N, i) == N", ["index(N, N)"], ["1"], ["sum(i, N, i)"], "==", "k", "-x"
    ),
    true_use("interchange", f"{DOUBLE} == sum(j, M, sum(i, N, a(i, j)))", [], DOUBLE),
    false_use("interchange", f"{TRIANGLE} == {TRIANGLE}", [], TRIANGLE),
    false_use(
        "interchange",
        "defined(limit(x, oo, sum(i, N, a(i, x))))",
        [],
        "sum(i, N, limit(x, oo, a(i, x)))",
    ),
    false_use("interchange", "True", [], "limit(x, oo, limit(z, oo, a(x, z)))"),
    false_use("interchange", "True", [f"defined({EMPTY})"], EMPTY),
    true_use("large_numbers", f"{AVERAGE} == m", ["iid(t, f(t), m)"], 0, "n"),
    false_use("large_numbers", f"{AVERAGE} == m", ["f(1) == m"], 0, "n"),
    false_use("large_numbers", f"{AVERAGE} == n", ["iid(t, f(t), n)"], 0, "n"),
    true_use("approach", f"{DECAY} == 0", ["c > 0"], DECAY, "exp(-c*t)", "0", "t", "c > 0"),
    false_use("approach", f"{DECAY} == 0", ["c >= 0"], DECAY, "exp(-c*t)", "0", "t", "c >= 0"),
    false_use("approach", f"{DECAY} == 0", [], DECAY, "exp(-c*t)", "0", "t", "c > 0"),
    false_use("approach", f"{DECAY} == 1", ["c > 0"], DECAY, "1", "1", "t", "c > 0"),
    false_use("approach", f"{DECAY} == -1", ["c > 0"], DECAY, "-1", "-1", "t", "c > 0"),
]


@pytest.mark.parametrize(("rule", "claim", "given", "args", "accepted"), USES)
def test_a_use_of_a_rule(rule, claim, given, args, accepted):
    assert closes(rule, claim, given, args) == accepted


@pytest.mark.parametrize(
    ("rule", "given", "args"),
    [(rule, given, args) for (rule, _, given, args, true), *_ in USES if true],
)
def test_a_true_use_proves_nothing_else(rule, given, args):
    assert not closes(rule, "1 < 0", given, args)


@pytest.mark.parametrize(
    ("message", "rule", "claim", "given", "args"),
    [
        ("no such hypothesis", "arithmetic", "x > 0", ["x > 1"], [[1]]),
        ("no quantifiers", "arithmetic", "x > 0", [RISING], [[0]]),
        ("not comparisons", "combine", "x > 0", ["x > 1 or x < 0"], [[0], ["1"]]),
        ("more than a constant", "combine", "f(x) > 0", [], [[], []]),
        ("not universal", "generalise", "x > 0", [], ["v"]),
        ("not universal", "specialise", "x > 0", [RISING], [0, ["1/2", "1/2"]]),
        ("needs a factor", "termwise", "x > 0", [], [[], [], "==", "k"]),
        ("needs a factor", "termwise", "x > 0", [], [["1"], [SUM, SUM], "==", "k"]),
        ("only a sum", "set_apart", "x > 0", [], [["1"], [AREA], ">=", "k", ["m"]]),
        ("only a sum", "telescope", "x > 0", [], [["1"], [AREA], "==", "k", "-x"]),
        ("not a sum of totals", "interchange", "x > 0", [], [f"integral(z, X, {AREA})"]),
        ("not a sum of totals", "interchange", "x > 0", [], [SUM]),
        ("not a limit", "approach", "x > 0", [], ["sum(i, N, 1)", "1", "1", "t", "True"]),
        ("not elementary", "approach", "x > 0", [], [DECAY, "f(t)", "0", "t", "True"]),
        ("not about a limit", "converge", "x > 0", ["x > 1", "x > 2"], ["t"]),
        ("with a quantifier", "cite", "True", [], [["forall(u, f(u) > a)"], "f(0) > a", ["a"]]),
    ],
)
def test_a_step_that_does_not_fit_is_refused(message, rule, claim, given, args):
    with pytest.raises(Rejected, match=message):
        step(rule, claim, given, args)


def test_a_lemma_is_cited_under_all_its_hypotheses_together():
    cited = step("cite", "True", [], [["a > 0", "a < 1"], "a**2 < a", ["a"]]).premises[-1]
    a = bound_name("a", 99)
    assert Sequent.of(cited).hypothesis(0) is forall(
        a.data, between(NIL, a, ONE), compare(a**2, "<", a)
    )


def test_a_quantifier_is_never_denied():
    denied = negate(term(RISING))
    with pytest.raises(Rejected, match="out of place"):
        Sequent.of(Goal(context(), Term("sequent", (TRUE, denied))))
    with pytest.raises(Rejected, match="out of place"):
        Sequent((), TRUE).using(denied)


def converge(body, value, name):
    goal = Goal(context(), Term("tends", (bind("x", term(body)), INFINITY, term(value))))
    return Step(goal, "converge", name)


@pytest.mark.parametrize("value", ["-1", "0", "1"])
def test_a_limit_has_one_value(value):
    assert all(map(provable, converge("1/x", value, "s").premises)) == (value == "0")


@pytest.mark.false_use("converge")
@pytest.mark.parametrize(
    ("body", "value", "name"), [("x", "0", "s"), ("sin(x)", "0", "s"), ("c/x", "1", "c")]
)
def test_a_limit_that_is_infinite_or_missing_or_captures_a_name(body, value, name):
    with pytest.raises(Rejected):
        converge(body, value, name)


def test_the_rules_take_no_other_goal():
    goal = Goal(context(), term("f(x) > 0"))
    with pytest.raises(Rejected, match="no sequent"):
        Step(goal, "hypothesis")


def test_an_atom_gets_a_variable_that_nobody_else_has():
    names = frozenset({"v0", "v_0", "v__0", "v___0"})
    found = Abstraction(names)(term("f(x)"))
    assert found.op == "var"
    assert found not in map(var, names)
