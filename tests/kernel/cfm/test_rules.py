"""The kernel's rules and statement for figures of merit reject what is false."""

import json
from pathlib import Path

import pytest

from symloss import InputError, Rejected, verify
from symloss.kernel.binary.shapes import BOUND, X
from symloss.kernel.certificate import goal_of
from symloss.kernel.cfm.statement import REDUCTION, CfmStatement
from symloss.kernel.context import context
from symloss.kernel.proofs import Goal, Step
from symloss.kernel.terms import POS, Term, bind, compare, substitute, var
from symloss.kernel.text.parser import parse_condition, parse_formula
from symloss.search.budget import Budget
from symloss.search.cfm.margins import Tie
from symloss.search.cfm.study import CfmProver
from symloss.search.points.numbers import precision
from tests.kernel.stored import claim_of, described

SAMPLE = Path(__file__).with_name("certificate-v1.json")


def in_margin(text, parse=parse_formula):
    return bind(BOUND, substitute(parse(text), {"d": X}))


def one_margin(sigma, p, condition):
    parts = (in_margin(sigma), parse_formula(p), in_margin(condition, parse_condition))
    return Goal(context(), Term("one_margin", parts))


def proves(goal, rule=None, *args):
    """Whether the search proves a goal, starting with the rule if one is given."""
    prover, found = CfmProver(Budget()), None
    ties = [Tie(parse_formula("0"), parse_formula("1"))]
    with precision(), prover.budget.allowance(3000):
        found = prover.use(goal, rule, *args) if rule else prover.beating(ties, prover.solve)(goal)
    return found is not None


@pytest.mark.false_use("best_margin")
def test_the_named_margin_must_beat_every_other():
    assert proves(one_margin("-(1 - d)**2", "3/4", "d == 1/2"), "best_margin")
    assert not proves(one_margin("-(1 - d)**2", "3/4", "d == 1"), "best_margin")
    assert not proves(one_margin("d", "1/2", "d == 1"), "best_margin")  # a tie
    assert not proves(one_margin("d", "3/4", "d == 2"), "best_margin")  # out of range
    for condition in ("d >= 1", "d == d", "d == 1 - d", "2*d == 1"):
        with pytest.raises(Rejected):
            Step(one_margin("d", "3/4", condition), "best_margin")


@pytest.mark.false_use("margin_as_loss")
@pytest.mark.parametrize(
    ("sigma", "p", "condition"),
    [
        ("-(1 - d)**2", "3/4", "d == 1/3"),
        ("-(1 - d)**2", "3/4", "0.6 < d < 0.7"),
        ("d", "1/2", "0 <= d <= 1"),  # not unique
        ("d", "2", "d == 1"),  # not a posterior
        ("where(d == 1, 9, -(1 - d)**2)", "3/4", "d == 1/2"),  # an end is above its limit
        ("where(d == 1, 9, -(1 - d)**2)", "3/4", "0.4 < d < 0.6"),
        ("where(d == 0, 9, -(1 - d)**2)", "3/4", "d == 1/2"),
        ("where(d == 0, -9, d)", "1/4", "d == 0"),  # the end is below its limit
        ("where(d == -1, -9, d)", "3/4", "d >= 1"),
    ],
)
def test_the_loss_must_agree_with_the_score(sigma, p, condition):
    assert not proves(one_margin(sigma, p, condition), "margin_as_loss")


@pytest.mark.parametrize("sigma", ["-(1 - d)**2", "where(d == 0, -9, -(1 - d)**2)"])
def test_the_loss_gives_a_true_margin(sigma):
    assert proves(one_margin(sigma, "3/4", "d == 1/2"), "margin_as_loss")


@pytest.mark.false_use("single_peak")
def test_a_peak_must_be_the_only_and_the_highest_one():
    def peak(sigma, marks="0.3 0.49 0.5 0.51 0.7", form="q - q**2 - 1", low="0.49", high="0.51"):
        goal = one_margin(sigma, "3/4", "True")
        between = in_margin(f"d > {low} and d < {high}", parse_condition)
        goal = goal._replace(claim=Term("one_margin", (*goal.claim.args[:2], between)))
        numbers = tuple(map(parse_formula, marks.split()))
        return proves(goal, "single_peak", numbers, parse_formula(form))

    assert peak("-(1 - d)**2")
    assert not peak("-(1 - d)**2", "0.3 0.51 0.5 0.52 0.7", low="0.51", high="0.52")  # no turn
    assert not peak("-(1 - d)**2", low="0.6", high="0.61")  # the marks are not the claim's
    assert not peak("-(1 - d)**2", "0.3 0.49 0.5 0.51")
    assert not peak("-(1 - d)**2 + where(d == 1, 1, 0)")  # a higher point outside
    assert not peak("-(1 - d)**2 + where(d == 0.3, 1, 0)")
    assert not peak("-(1 - d)**2 + where(d == 0.6, 1, 0)")  # and inside
    assert not peak("-(1 - d)**2 + where(d == 1, 1, 0)", "0.3 0.49 0.5 0.51 2")
    assert not peak("-(1 - d)**2 + where(d == 1, 1/3, 0)")  # an equally high one
    assert not peak("-(1 - d)**2 - where(d == 0.5, 1, 0)", "0.3 0.49 0.495 0.51 0.7")  # a hole
    assert not peak("-(1 - d)**2", "0.3 0.5 0.5 0.51 0.7", low="0.5")  # the peak is at an end
    assert not peak("-(1 - d)**2", "0.3 0.49 0.5 0.5 0.7", high="0.5")
    assert not peak("-(1 - d)**2 + where(d >= 1, d**9, 0)", "0.3 0.49 2 0.51 0.7")  # no margins
    assert not peak("-(3 - d)**2", "0.3 1.4 1.5 1.6 2", "3*q - q**2 - 9", "1.4", "1.6")
    ripples = "-(1 - d)**2 + 9000*(d**2 - 1/4)**4*(d**2 - 0.09)*(0.49 - d**2)"
    form = "q - q**2 - 1 + 9000*(q**2 - 1/4)**4*(q**2 - 0.09)*(0.49 - q**2)"
    assert not peak(ripples, form=form)  # not concave


@pytest.mark.false_use("from_above")
def test_a_limit_is_from_above_and_finite():
    def starts(function, value):
        claim = Term("starts", (in_margin(function), parse_formula(value)))
        return proves(Goal(context(), claim), "from_above")

    assert starts("abs(d)/d", "1")
    assert not starts("abs(d)/d", "-1")
    assert not starts("where(d > 0, 1, 0)", "0")
    assert not starts("1/d", "0")
    assert not starts("sqrt(-d)", "0")


@pytest.mark.false_use("over_items")
def test_induction_needs_its_start_its_step_and_its_end():
    claim = REDUCTION.args[0]
    goal = Goal(context(), claim)
    assert proves(goal)
    for invariant in ("rest < mass*low", "rest == mass*low", "mass >= 0", "False"):
        assert not proves(goal, "over_items", parse_condition(invariant))
    with pytest.raises(Rejected, match="one item"):
        Step(goal, "over_items", parse_condition("rest <= mass*value"))
    with pytest.raises(Rejected, match="in use"):
        Step(Goal(context(((var("mass"), POS),)), claim), "over_items", compare(0, "==", 0))


@pytest.mark.parametrize("rule", ["best_margin", "margin_as_loss", "from_above", "over_items"])
def test_a_rule_takes_only_its_own_kind_of_claim(rule):
    args = [parse_condition("True")] * (rule == "over_items")
    with pytest.raises(Rejected, match="the claim is not about"):
        Step(Goal(context(), parse_condition("1 < 0")), rule, *args)


def refuted(name, **values):
    return {"property": name, "verdict": "refuted", "counterexample": values}


def at(p, low, high):
    return {"at": p, "between": [low, high]}


def move(way, jump="0"):
    return {"move": way, "jump": jump, "slope": "2*p - 1"}


CURVED = "-(1 - d)**2"
CALIBRATED = {"property": "calibrated", "verdict": "proved"}


@pytest.mark.parametrize(
    ("sigma", "true", "false"),
    [
        ("d", at("1/4", "0", "0"), at("0", "0", "0")),
        ("d", at("1", "1", "1"), at("2", "1", "1")),
        (CURVED, at("3/4", "1/2", "1/2"), at("3/4", "3/4", "3/4")),
        (CURVED, at("3/4", "0.4", "0.6"), at("3/4", "1/4", "1/4")),
        ("0*d", refuted("calibrated", p="1"), refuted("calibrated", p="2")),
        ("d", {"threshold": ["0", "1/2"]}, {"threshold": ["-1", "1/2"]}),
        (CURVED, {"when": "p > 1/2", "only": "d == 2*p - 1"}, {"when": "True", "only": "d == 1"}),
        (
            "d",
            {"when": "p == 1/2", "all": "True", "such_as": "0"},
            {"when": "p >= 1/2", "all": "True", "such_as": "0"},
        ),
        ("d", move("up"), move("up", "p**2*(1 - p)**2")),
        ("d", move("up"), move("up", "-p**2*(1 - p)**2")),
    ],
)
def test_a_true_finding_is_proved_and_its_false_twin_is_not(sigma, true, false):
    statement = CfmStatement({"cfm": sigma, "classes": 2})
    assert proves(goal_of(statement, true))
    assert not proves(goal_of(statement, false))


@pytest.mark.parametrize(
    "finding",
    [
        refuted("calibrated", b="0", p="3/4"),
        refuted("strictly_increasing", b="0", left="0", right="1"),
        refuted("strictly_increasing", b="1", left="0", right="1"),
        refuted("strictly_increasing", b="1", left="-2", right="-1"),
    ],
)
def test_a_counterexample_is_in_range_and_breaks_the_property(finding):
    assert not proves(goal_of(CfmStatement({"cfm": "b*max(d, -1)", "where": ["b > 0"]}), finding))


@pytest.mark.parametrize(
    ("sigma", "margin", "beats"), [("d", "1", True), ("d", "0", False), ("max(d, 1)", "2", False)]
)
def test_a_tie_is_beaten_strictly_and_by_a_margin(sigma, margin, beats):
    claim = claim_of(CfmStatement({"cfm": sigma, "classes": 2}), CALIBRATED).args[-1]
    (goal,) = Step(Goal(context(), claim), "assume").premises
    assert proves(goal, "pick", parse_formula(margin)) == beats


ONLY = {"when": "p > 1/2", "only": "d == 1"}
DESCRIBED = [
    (CALIBRATED, "calibrated is proved"),
    (refuted("calibrated", p="1/2"), "calibrated is refuted at p = 1/2"),
    (move("up"), "up has the slope 2*p - 1"),
    (move("down", "-p"), "among 3 or more, has the slope 2*p - 1 after a jump of -p"),
    ({"threshold": ["0", "1"]}, "optimal if p <= 0, and the decision is Bayes's if p > 1"),
    (at("3/4", "1", "1"), "margin is 1"),
    (at("3/4", "0", "1"), "margin is between 0 and 1"),
    (ONLY, "if p > 1/2, one margin is optimal, and it has d == 1"),
    ({"when": "p > 1/2", "all": "d > 0", "such_as": "1"}, "those with d > 0"),
]


@pytest.mark.parametrize(("finding", "ending"), DESCRIBED)
def test_a_finding_is_described(finding, ending):
    text = described(CfmStatement({"cfm": "d", "classes": 3}), finding)
    assert text.startswith("the CFM with sigma = d, 3 classes: ")
    assert text.endswith(ending)


@pytest.mark.parametrize(
    "finding",
    [
        *(finding | {"note": ""} for finding, _ in DESCRIBED),
        refuted("calibrated", p="1/2", left="0"),
        refuted("proper", p="1/2"),
        move("sideways"),
        ONLY | {"when": True},
        ONLY | {"when": "d > 0"},
    ],
)
def test_a_malformed_finding_is_refused(finding):
    with pytest.raises(Rejected):
        claim_of(CfmStatement({"cfm": "d"}), finding)


@pytest.mark.parametrize(
    "spec", [{"cfm": 3}, {"cfm": "d", "where": {}}, {"cfm": "d", "where": [1]}]
)
def test_a_statement_is_text(spec):
    with pytest.raises(InputError, match="must be a string"):
        CfmStatement(spec)


@pytest.mark.parametrize(
    ("sigma", "classes", "finding"),
    [
        ("d", 2, {"threshold": ["0.49", "0.49"]}),
        ("d", 2, {"threshold": ["0.51", "0.51"]}),
        ("d", 2, {"threshold": ["1/2", "2"]}),
        ("d", 3, {"property": "calibrated", "verdict": "proved"}),
        ("d", 2, {"property": "calibrated", "verdict": "refuted", "counterexample": {"p": "1/2"}}),
        ("d", 2, {"when": "p >= 1/2", "only": "d == 1"}),
        ("d", 2, {"when": "p == 1/2", "all": "d > 0", "such_as": "1"}),
        ("d", 2, {"when": "p > 1/2", "all": "d > 0", "such_as": "1"}),
        ("d", 2, {"when": "p > 1/2", "all": "False", "such_as": "2"}),
        ("d", 2, {"move": "down", "jump": "0", "slope": "1 - 2*p"}),
        ("d", 2, {"move": "up", "jump": "0", "slope": "2*p**2 - 1"}),  # right at 0 and 1 only
        ("d", 2, {"move": "up", "jump": "p*(1 - p)", "slope": "2*p - 1"}),
        ("d**2", 2, {"when": "True", "only": "d == 1"}),  # true of G, but sigma falls
        ("max(d, 0)", 2, {"property": "strictly_increasing", "verdict": "proved"}),
        ("where(d < 1, d, 0)", 2, {"property": "non_decreasing", "verdict": "proved"}),
        ("where(d > -1, d, 0)", 2, {"property": "non_decreasing", "verdict": "proved"}),
        (
            "min(d, 1)",
            2,
            {
                "property": "strictly_increasing",
                "verdict": "refuted",
                "counterexample": {"left": "1", "right": "2"},
            },
        ),
    ],
)
def test_false_findings(sigma, classes, finding):
    assert not proves(goal_of(CfmStatement({"cfm": sigma, "classes": classes}), finding))


def test_the_stored_certificate():
    assert "a tie is optimal if p <= 1/2" in " ".join(t.describe() for t in verify(SAMPLE))


@pytest.mark.parametrize(
    "change",
    [
        {"cfm": "-(1 - d)**4"},
        {"cfm": "(1 - d)**2"},
        {"cfm": 3},
        {"classes": 2},
        {"classes": True},
        {"classes": [3]},
        {"where": "b > 0"},
        {"form": "f"},
        {"findings": [{"threshold": ["q", "q"], "proof": 0}]},
        {"findings": [{"when": 1, "only": "d == 1", "proof": 0}]},
        {"findings": [{"move": ["up"], "jump": "0", "slope": "0", "proof": 0}]},
    ],
)
def test_a_changed_certificate(change):
    with pytest.raises(Rejected):
        verify(json.loads(SAMPLE.read_text()) | change)


def test_a_parameter_cannot_become_the_margin():
    """Where q != 1/4 this sigma is d, but with q read as the margin it peaks at 1/4."""
    with pytest.raises(Rejected, match="q is already in use"):
        Step(one_margin("where(q == 1/4, 100, 1)*d", "3/4", "d == 1/4"), "margin_as_loss")
