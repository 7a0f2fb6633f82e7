"""The rules of logic and of signs. Each false use breaks one check, and passes the others."""

import pytest

from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import RULES, Goal, Proof, Step, rule
from symloss.kernel.rules import defined, evident
from symloss.kernel.terms import NIL, POS, Term
from tests.kernel.uses import claim, exists, false_use, misuse, region, term, true_use

UNIT = ("x >= 0", "x <= 1")
UPWARDS = ("x", "0", "oo", 1)

USES = [
    true_use("evident", claim("x**2 >= 0")),
    misuse("evident", claim("x**2 > 0")),
    misuse("evident", claim("1 > 2")),
    misuse("evident", claim("x/x == 1")),
    true_use("split", claim("x > 0 and x > -1", "x > 0")),
    false_use("split", claim("x > 0 and x > 1", "x > 0")),
    false_use("split", claim("x > 1 and x > 0", "x > 0")),
    misuse("split", claim("not x > 0", "x > 0")),
    true_use("assume", claim("not x > 1 or x > 0")),
    true_use("assume", claim("not x**2 < 0 or 1 < 0")),
    false_use("assume", claim("not x > 0 or x > 1")),
    false_use("assume", claim("not x >= 0 or x > 0")),
    false_use("assume", claim("not -x > 0 or x > 0")),
    false_use("assume", claim("not x**2 > 0 or x > 0")),
    false_use("assume", claim("not x*w > 0 or x > 0")),
    false_use("assume", claim("not x*w >= 0 or x >= 0", "w >= 0")),
    false_use("assume", claim("not (x > 0 or x < -1) or x > 0")),
    false_use("assume", claim("not log(x) > 0 or True")),
    false_use("assume", claim("not x <= 0 or x != 0")),
    false_use("assume", claim("not (x*w > 0 and where(x*w > 0, 1/0, 1) > 0) or True")),
    false_use("assume", claim("not 1/x > 0 or True")),
    misuse("assume", claim("not x > 0 and x > 0")),
    misuse("assume", claim("(x > 0 and x > 0) or x > 0")),
    misuse("assume", claim("not x > 0 or x > 0 or 1 < 0")),
    true_use("cases", claim("abs(x) >= 0"), "x", (">=", "<")),
    false_use("cases", claim("x >= 0"), "x", (">=", "<")),
    misuse("cases", claim("x**2 > 0"), "x", (">", "<")),
    misuse("cases", claim("x > 0"), "-x", (">=", "<")),
    misuse("cases", claim("x > 0"), "x**2", (">=", "<")),
    misuse("cases", claim("x > 0"), "x*w", (">=", "<")),
    misuse("cases", claim("x > 0"), "log(x)", (">=", "<")),
    true_use("have", claim("exp(x) > x"), "exp(x) >= 1 + x"),
    false_use("have", claim("x > 0"), "x > 0"),
    false_use("have", claim("x > 0"), "x**2 >= 0"),
    true_use("absurd", claim("False", "x > 1", "x < 0"), 0),
    false_use("absurd", claim("False", "x > 0"), 0),
    false_use("absurd", claim("False", "x >= 0", "x <= 0"), 0),
    misuse("absurd", claim("False", "x > 0"), 1),
    true_use("weaken", claim("x > -1", "x > 1"), ["x > 0"]),
    false_use("weaken", claim("x > 2", "x > 1"), ["x > 0"]),
    misuse("weaken", claim("x > 0", "x < 0"), ["x > 0"]),
    misuse("weaken", claim("x > 0", "x > -1"), ["x > -1"]),
    misuse("weaken", claim("x > 0", "x < 0"), ["-1/x > 0"]),
    misuse("weaken", claim("x > 0", "x < 0"), ["abs(x) > 0"]),
    misuse("weaken", claim("x > 0", "x < 0"), ["x < 0 and x < 1"]),
    true_use("substitute", claim("x**2 == 4", "x == 2"), "x", "2"),
    false_use("substitute", claim("x > 0"), "x", "1"),
    false_use("substitute", claim("x > 0"), "x", "x"),
    false_use("substitute", claim("x >= 1", "x <= 1"), "x", "1"),
    false_use("substitute", claim("x <= 1", "x >= 1"), "x", "1"),
    false_use("substitute", claim("x > 2", "x == 2"), "x", "2"),
    true_use("instance", claim("log(x) < x", "x > 1"), "not t > 0 or log(t) < t", "t", "x"),
    false_use("instance", claim("x > 0"), "not t > 0 or t > 0", "t", "x"),
    false_use("instance", claim("x > 1", "x > 0"), "not t > 0 or t > 1", "t", "x"),
    false_use("instance", claim("x > 0", "t > 0"), "not True or t > 0", "t", "x"),
    misuse("instance", claim("x > 1", "x > 0"), "not t > 0 or t > 0", "t", "x"),
    misuse("instance", claim("1/x == 1/x"), "not True or t == t", "t", ["1/x"]),
    misuse("instance", claim("x > 0"), "(1 > 0 and 2 > 0) or t > 0", "t", "x"),
    misuse("instance", claim("x > 0"), "not True and t > 0", "t", "x"),
    misuse("instance", claim("x > 0"), "not True or t > 0 or True", "t", "x"),
    misuse("instance", claim("x > 0"), "not True or t > 0", "tu", "x"),
    true_use("add", claim("x + w > 0", "x > 0", "w >= 0"), ["x > 0", "w >= 0"]),
    false_use("add", claim("x + w > 0", "x > 0"), ["x > 0", "w >= 0"]),
    misuse("add", claim("x + w > 0", "x >= 0", "w >= 0"), ["x >= 0", "w >= 0"]),
    misuse("add", claim("x + w != 0", "x > 0", "w < 0"), ["x > 0", "w < 0"]),
    misuse("add", claim("x - 1 > 0", "x > 0"), ["x > 0"]),
    misuse("add", claim("0 > 0"), []),
    misuse("add", lambda: Goal(region("x > 0"), Term("iid", (term("x"), NIL), POS)), ["x > 0"]),
    true_use("multiply", claim("x/w < 0", "x > 0", "w < 0"), ["x > 0", "w < 0"], (1, -1)),
    false_use("multiply", claim("x*w > 0", "x > 0"), ["x > 0", "w > 0"], (1, 1)),
    misuse("multiply", claim("x**2 > 0", "x >= 0"), ["x >= 0"], (2,)),
    misuse("multiply", claim("x**2 < 0", "x < 0"), ["x < 0"], (2,)),
    misuse("multiply", claim("-x > 0", "x > 0"), ["x > 0"], (1,)),
    misuse("multiply", claim("w >= 0", "x == 0"), ["x*w >= 0", "x >= 0"], (1, -1)),
    misuse("multiply", claim("1 == 0"), ["0 == 0"], (0,)),
    misuse("multiply", claim("1 > 0"), ["1 > 0", "1 > 0"], (1, 0)),
    misuse("multiply", claim("1 > 0"), ["1 > 0"], (1, 1)),
    true_use("logarithms", claim("x**3 > x", "x > 1"), "x**3", "x"),
    false_use("logarithms", claim("x**3 > x", "x > 0"), "x**3", "x"),
    false_use("logarithms", claim("-2 > -1"), "-2", "-1"),
    misuse("logarithms", claim("1 > 2"), "2", "1"),
    misuse("logarithms", claim("2 > 1 and 1 > 0"), "2", "1"),
    true_use("angles", claim("sin(2*x + w) == sin(2*x)*cos(w) + cos(2*x)*sin(w)")),
    true_use("angles", claim("cos(3*x) == 4*cos(x)**3 - 3*cos(x)")),
    false_use("angles", claim("cos(x + w) == cos(x)*cos(w) + sin(x)*sin(w)")),
    false_use("angles", claim("sin(x + w) == sin(x)*cos(w) - cos(x)*sin(w)")),
    false_use("angles", claim("atan(x + w) == cos(x)*cos(w) - sin(x)*sin(w)")),
    true_use("exponentials", claim("log(x) > 0", "x > 1")),
    false_use("exponentials", claim("x > 0", "x >= 0")),
    true_use("monotone", claim("exp(x) > 1 + x", "x > 0"), *UPWARDS, "==", ">"),
    true_use("monotone", claim("log(x) < 0", "x > 0", "x < 1"), "x", "0", "1", -1, "==", ">"),
    false_use("monotone", claim("exp(x) > 1 + x", "x >= 0"), *UPWARDS, "==", ">"),
    false_use("monotone", claim("x < 1", "x > 0", "x <= 1"), "x", "0", "1", -1, "==", ">"),
    false_use("monotone", claim("exp(x) > 2 + x", "x > 0"), *UPWARDS, "==", ">"),
    false_use("monotone", claim("exp(x) < 1 + x", "x > 0"), *UPWARDS, "==", "<"),
    false_use("monotone", claim("x*(1 - x) > 0", "x > 0"), *UPWARDS, "==", ">"),
    false_use("monotone", claim("-1/x > 1", "x > 0"), "x", "-1", "oo", 1, "==", ">"),
    misuse("monotone", claim("0*x > 0", "x > 0"), *UPWARDS, "==", ">="),
    misuse("monotone", claim("x > 1", "x > 0", "x < 1"), "x", "0", "1", -1, "==", ">"),
    misuse("monotone", claim("log(x) > 0", "x > 0"), *UPWARDS, ">=", ">"),
    misuse("monotone", claim("x > 0", "x > 0"), "x", "0", "2*x", 1, "==", ">"),
    misuse("monotone", claim("1/x > 0", "x > 0"), "x", "oo", "oo", 1, "==", ">"),
    true_use("intervals", claim("exp(x) > x", *UNIT), 0, 64, (0, -1, -1)),
    true_use("intervals", claim("x*x - x > -0.3", *UNIT), 2, 64, (-1,)),
    misuse("intervals", claim("x < 0.6", *UNIT), 0, 64, (0, -1)),
    misuse("intervals", claim("x < 0.6", *UNIT), 0, 64, (0, -1, -1)),
    misuse("intervals", claim("x > 0.4", *UNIT), 0, 64, (0, -1, -1)),
    misuse("intervals", claim("x > 0", *UNIT), 3, 64, (-1,)),
    misuse("intervals", claim("x > 2", *UNIT), 0, 64, (-1,)),
    misuse("intervals", claim("x > 2", *UNIT), 0, 64, ()),
    misuse("intervals", claim("x < 2", "x > 0"), 0, 64, (-1,)),
    misuse("intervals", claim("x > -2", "x < 0"), 0, 64, (-1,)),
    misuse("intervals", lambda: claim(defined(term("1/x")), *UNIT)(), 0, 64, (-1,)),
    misuse("intervals", claim("x < 2", *UNIT), 0, 64, (-1, -1)),
    misuse("intervals", claim("x < 2", *UNIT), 0, 64, (1, -1, -1)),
    misuse("intervals", claim("x < 2", *UNIT), 0, 64, (-2,)),
    misuse("intervals", claim("x < 2", *UNIT), 10, 64, (-1,)),
    misuse("intervals", claim("x < 2", *UNIT), 0, 1, (-1,)),
    misuse("intervals", claim("x < 2", *UNIT), 0, 10**5, (-1,)),
    misuse("intervals", claim("x < 2", "x > 1e-3000", "x < 1"), 0, 64, (0, -1, -1)),
    misuse("intervals", claim("x < 2", *UNIT), 0, 64, (0, 0, -1) * 20_000),
    misuse("intervals", claim("not x < 2", *UNIT), 0, 64, (-1,)),
    true_use("pick", exists("x", "x**2 == 2"), "sqrt(2)"),
    false_use("pick", exists("x", "x**2 < 0"), "0"),
    false_use("pick", exists("x", "True"), "1/0"),
    misuse("pick", claim("x > 0"), "1"),
    true_use("near", exists("x", "log(x) < -1000"), "0", 1),
    misuse("near", exists("x", "log(x) > x"), "oo", -1),
    misuse("near", exists("x", "log(x) < 0"), "0", -1),
    misuse("near", exists("x", "x == 0"), "0", 1),
    misuse("near", exists("x", "x > 0"), "oo", 1),
    misuse("near", exists("x", "x > 0"), "x", 1),
    misuse("near", exists("x", "x == 0"), "0", 0),
    misuse("near", claim("not not x > 0"), "0", 1),
    true_use("at_root", exists("x", "x**3 == 2 and x > 1"), "x**3 - 2", "1", "2"),
    false_use("at_root", exists("x", "x**2 == -1"), "x**2 + 1", "0", "1"),
    false_use("at_root", exists("x", "x**2 == -1"), "x", "1", "-1"),
    false_use("at_root", exists("x", "x**2 == -1"), "x", "0", "1"),
    false_use("at_root", exists("x", "x**3 == 2 and x > 2"), "x**3 - 2", "1", "2"),
    misuse("at_root", exists("x", "x**2 == -1"), "1/x", "-1", "1"),
    misuse("at_root", exists("x", "x**2 == -1"), "where(x > 0, 1, -1)", "-1", "1"),
    misuse("at_root", exists("x", "x**2 == -1"), "where(x < 1, 1, -1)", "0", "1"),
    misuse("at_root", exists("x", "x**2 == -1"), "where(x > 0, 1, -1)", "0", "1"),
    misuse("at_root", exists("x", "x**2 == -1"), "x", "x - 1", "1"),
    misuse("at_root", exists("x", "x**2 == -1"), "x", "-1", "x + 1"),
    misuse("at_root", claim("x > 0"), "x", "-1", "1"),
    true_use("angles", claim("sin(2*x) == 2*sin(x)*cos(x)")),
    true_use("angles", claim("cos(x + w) == cos(x)*cos(w) - sin(x)*sin(w)")),
    true_use("angles", claim("sin(x - w) == sin(x)*cos(w) - cos(x)*sin(w)")),
    false_use("angles", claim("sin(2*x) == sin(x)*cos(x)")),
    false_use("angles", claim("cos(x + w) == cos(x)*cos(w) + sin(x)*sin(w)")),
    false_use("angles", claim("sin(2*x) < 2*sin(x)*cos(x)")),
    misuse("angles", claim("sin(2*x)/x == 2*sin(x)*cos(x)/x")),
]


@pytest.mark.parametrize("check", USES)
def test_use(check):
    check()


def proof_of(text, *facts):
    return Step(claim(text, *facts)(), "evident").close([])


def test_a_step_closes_only_with_proofs_of_exactly_its_premises():
    step = Step(claim("x**2 >= 0 and x > 0")(), "split")
    square = proof_of("x**2 >= 0")
    for proofs in (
        [square],
        [square, square],
        [square, proof_of("x > 0", "x > 0")],
        [square, Step(step.premises[1], "cases", term("x"), (7,))],
    ):
        with pytest.raises(Rejected, match="not proved"):
            step.close(proofs)
    with pytest.raises(Rejected, match="not proved"):
        Step(square.goal, "evident").close([None])


def test_a_proof_cannot_be_made_outside_the_kernel():
    with pytest.raises(Rejected, match="only the kernel"):
        Proof(object(), Step(claim("x > 0 and x < 0")(), "split"), ())


def test_a_rule_has_to_exist_and_cannot_be_replaced():
    with pytest.raises(Rejected, match="no rule"):
        Step(claim("x > 0")(), "trust_me")
    before = RULES["evident"]
    with pytest.raises(ValueError, match="two rules"):
        rule()(evident)
    assert RULES["evident"] is before
