"""The rules and the claims behind every minimiser and a loss's theory, true and false."""

import pytest

from symloss.kernel.binary import theory
from symloss.kernel.binary.findings import Case, Interval
from symloss.kernel.binary.shapes import BOUND
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.certificate import goal_of
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.findings import Written
from symloss.kernel.terms import HALF, bind, compare, implies
from tests.kernel.binary.losses import (
    ABSOLUTE,
    CLAMPED,
    FALLING,
    FLAT,
    HOLE,
    LEDGE,
    LOGISTIC,
    SQUARE,
    WEIGHTED,
    beaten,
    has,
    lacks,
    on_piece,
    witness,
)
from tests.kernel.uses import false_use, misuse, provable, says, slopes, term, true_use

HINGE = "max(0, 1 - (2*y - 1)*z)"
RAMP = "min(1, max(0, 1 - (2*y - 1)*z))"
KINKED = "where(q < 1/2, -q**2, -2*q**2) + 0*y"


def infimum(loss, least, p="1/3"):
    return says(loss, "infimum", p, least, plain=True)


def bends(loss, weight, order=2):
    return lambda: says(loss, "bends", bind(BOUND, term(weight)), data=order)()


def bounded(loss, bounds):
    return {"loss": loss, "where": [bounds]}


USES = [
    true_use("plateau", on_piece(CLAMPED, "False"), 1),
    true_use("plateau", beaten(CLAMPED, 0), 1),
    true_use("plateau", beaten("min(q - 1/2, 0) + 0*y", 2), -1),
    false_use("plateau", on_piece("max(q - 1/2, 0) + 0*y", "False"), 1),  # the cut is a minimiser
    false_use("plateau", beaten("-abs(q - 3/4) + 0*y", 0), 1),  # the piece is not level
    false_use("plateau", on_piece("where(q < 1/4, 0, 1 - q) + 0*y", "False"), 1),  # a jump
    false_use("plateau", on_piece(LEDGE, "False"), 1),
    false_use("plateau", beaten("where(q == 1/4, -5, min(1/2 - q, 0)) + 0*y", 1), 1),
    misuse("plateau", on_piece(FLAT, "False"), 1),
    misuse("plateau", beaten(CLAMPED, 0), -1),
    misuse("plateau", says(CLAMPED, "on_piece", "q", "q", "False", data=0), 1),
    misuse("plateau", says(CLAMPED, "attained", "1/3"), 1),
    misuse("plateau", says("max(abs(q - 1/2), 1/4) + 0*y", "reaches", "1/3", "1", data=1), 1),
    false_use("plateau", beaten("min(1/2 - q, 0) + 0*y", 2), -1),  # the piece falls to that end
    true_use("infimum_at", infimum(SQUARE, "2/9"), "1/3"),
    true_use("infimum_at", infimum(ABSOLUTE, "1/3"), "0"),
    true_use("infimum_at", infimum("1 - (2*y - 1)*z", "-oo"), "-oo"),
    false_use("infimum_at", infimum(SQUARE, "1/5"), "1/3"),
    false_use("infimum_at", infimum(SQUARE, "1/4"), "1/2"),
    false_use("infimum_at", infimum(ABSOLUTE, "2/3"), "1"),
    false_use("infimum_at", infimum(ABSOLUTE, "1/2"), "0"),
    false_use("infimum_at", infimum(FALLING, "-2"), "2"),
    false_use("infimum_at", infimum(ABSOLUTE, "1/4"), "0"),
    # The risk at an end is a limit, however the end is written.
    false_use("infimum_at", infimum("where(q > 0, q, 5) + 0*y", "5"), "log(1)"),
    misuse("infimum_at", infimum(SQUARE, "-oo"), "oo"),
    misuse("infimum_at", infimum(slopes("q - y"), "0"), "1/3"),
    true_use("infimum_of_all", infimum(SQUARE, "2/9")),
    false_use("infimum_of_all", infimum(SQUARE, "1/5")),
    false_use("infimum_of_all", infimum(SQUARE, "1/4")),
    false_use("infimum_of_all", infimum(HOLE, "7")),
    false_use("infimum_of_all", infimum(ABSOLUTE, "7")),
    true_use("bends", bends("q*(1 - q) + 0*y", "2")),
    true_use("bends", bends(KINKED, "where(X < 1/2, 2, 4)")),
    true_use("bends", bends(KINKED, "where(X <= 1/2, 2, 4)")),
    false_use("bends", bends("q*(1 - q) + 0*y", "-2")),
    false_use("bends", bends("q*(1 - q) + 0*y", "2", 1)),
    false_use("bends", bends(KINKED, "where(X < 1/2, 2, where(X > 1/2, 4, 0))")),
    false_use("bends", bends(KINKED, "where(X < 1/2, 2, where(X > 1/2, 4, 9))")),
    true_use("definition", has(ABSOLUTE, "noise_tolerant")),
    true_use("definition", has(slopes("1 - 2*y + 0*q"), "noise_tolerant")),
    false_use("definition", has(SQUARE, "noise_tolerant")),
    false_use("definition", has(f"-{SQUARE}", "noise_tolerant")),
    false_use("definition", has(slopes("q + 0*y"), "noise_tolerant")),
    false_use("definition", has(slopes("-q + 0*y"), "noise_tolerant")),
    false_use("definition", has(slopes("q - y"), "noise_tolerant")),
    false_use("definition", has("where(q < 1/4, 1, 0) + 0*y", "noise_tolerant")),
    witness(true_use, SQUARE, "noise_tolerant", q="1/4", q_other="1/2"),
    witness(false_use, ABSOLUTE, "noise_tolerant", q="1/4", q_other="1/2"),
    witness(false_use, ABSOLUTE, "noise_tolerant", q="2", q_other="1/2"),
    witness(false_use, "min(1 - q, 0) + 0*y", "noise_tolerant", q="1/2", q_other="2"),
    witness(misuse, SQUARE, "convex", q="1/4", q_other="1/2"),
    true_use("fails_somewhere", lacks(SQUARE, "noise_tolerant"), 0, 1),
    false_use("fails_somewhere", lacks(ABSOLUTE, "noise_tolerant"), 0, 1),
    # With bounds on p, no rule may rest a failure on a posterior that is out of range.
    true_use("definition", has(bounded(WEIGHTED, "p > 1/2"), "calibrated")),
    false_use("definition", has(bounded(WEIGHTED, "p > 2/5"), "calibrated")),
    witness(true_use, bounded(WEIGHTED, "p > 1/3"), "calibrated", p="2/5", q="1/2"),
    witness(false_use, bounded(WEIGHTED, "p > 1/2"), "calibrated", p="2/5", q="1/2"),
    false_use("off_centre", lacks(bounded(WEIGHTED, "p >= 1/2"), "calibrated"), 0),
    false_use("off_centre", lacks(bounded("(2 - y)*(q - y)**2", "p <= 1/2"), "calibrated"), 0),
    false_use("fails_somewhere", lacks(bounded(SQUARE, "p > 1/4"), "proper"), 0, 1),
    false_use("lopsided", lacks(bounded(WEIGHTED, "p >= 1/2"), "calibrated"), 1),
    false_use("irregular", lacks(bounded(CLAMPED, "p > 1/4"), "hessian_positive"), "1/5"),
    false_use(
        "fails_somewhere",
        lacks(bounded("(min(q, 1/4) - y)**2 + max(q - 1/4, 0)", "p < 1/4"), "proper"),
        1,
        1,
    ),
]


@pytest.mark.parametrize("check", USES)
def test_a_rule_holds_to_its_inference(check):
    check()


def point(text):
    return [text, text, "[]"]


def hinge_cases(*tie):
    return {"minimisers": [["p > 1/2", [point("1")]], ["p < 1/2", [point("-1")]], *tie]}


def ramp_cases(*intervals):
    sides = [["p > 1/2", [["1", "oo", "[]"]]], ["p < 1/2", [["-oo", "-1", "[]"]]]]
    return {"minimisers": [*sides, ["p == 1/2", list(intervals)]]}


def always(*intervals):
    return {"minimisers": [["True", list(intervals)]]}


def regret(psi, least="p*(1 - p)", wrong="1/4", **options):
    flags = {"symmetric": False, "centred": False}
    return {"regret_bound": psi, "risks": [least, wrong], **flags, **options}


def at_least(psi, output="p", wrong="1/4"):
    return {"regret_at_least": psi, "by": [output, wrong]}


ROOF = "min(2*abs(q - y), 3/2)"  # its gap is concave
ROOF_RISKS = {"least": "min(p, 1 - p)*3/2", "wrong": "min(max(p, 1 - p)*3/2, 1)"}
CLAMPED_RISK = "where(p > 1/4, p*(1 - p), 1/16 + p/2)"
SPIKE = "where(q == 1/2, 1, 0) + 0*y"
FINDINGS = [
    (True, HINGE, hinge_cases(["p == 1/2", [["-1", "1", "[]"]]])),
    (False, HINGE, hinge_cases()),
    (False, HINGE, hinge_cases(["p == 1/2", [point("-1"), point("1")]])),
    (False, HINGE, hinge_cases(["p == 1/2", [["-1", "2", "[]"]]])),
    (False, HINGE, hinge_cases(["p == 1/2", [["-1", "1", "(]"]]])),
    (False, HINGE, hinge_cases(["p == 1/2", [["-1", "0", "[]"], ["0", "1", "[]"]]])),
    (False, HINGE, hinge_cases(["p == 1/2", [["-1", "1", "[]"], ["3", "2", "[]"]]])),
    (False, HINGE, hinge_cases(["p == 1/2", []])),
    (False, HINGE, hinge_cases(["p == 1/2", [["-1", "0", "[)"], ["0", "1", "[]"]]])),  # no gap
    (False, HINGE, hinge_cases(["p == 1/2", [["-1", "0", "[]"], ["0", "1", "(]"]]])),
    (False, HINGE, hinge_cases(["p == 1/2", [["-1", "1", "[]"], ["2", "2", "()"]]])),  # empty
    (True, SPIKE, always(["0", "1/2", "[)"], ["1/2", "1", "(]"])),
    (True, SQUARE, always(point("p"))),
    (False, SQUARE, always(["p", "p", "()"])),
    (False, SQUARE, always(point("0"))),
    (False, SQUARE, always(point("1"))),
    (False, SQUARE, always(["0", "0.0", "[]"], point("p"))),  # an end that is no minimiser
    (False, HOLE, always(point("1/2"))),
    (True, RAMP, ramp_cases(["-oo", "-1", "[]"], ["1", "oo", "[]"])),
    (False, RAMP, ramp_cases(["-oo", "oo", "[]"])),
    (False, RAMP, ramp_cases(["1", "oo", "[]"], ["-oo", "-1", "[]"])),
    (False, FLAT, {"minimisers": [["True", [["-1", "1", "[]"]]]]}),
    (False, FLAT, {"minimisers": [["True", [["0", "2", "[]"]]]]}),
    (True, CLAMPED, {"property": "strictly_proper", "holds_on": ["1/4", "1"]}),
    (False, CLAMPED, {"property": "strictly_proper", "holds_on": ["1/5", "1"]}),
    (False, CLAMPED, {"property": "strictly_proper", "holds_on": ["1/5", "1/5"]}),
    (False, bounded(ABSOLUTE, "p < 1/5"), {"property": "proper", "holds_on": ["1/2", "9/10"]}),
    (False, bounded(CLAMPED, "p > 1/2"), {"property": "strictly_proper", "holds_on": ["1/5", "1"]}),
    (True, bounded(CLAMPED, "p < 1/2"), {"property": "proper", "holds_on": ["1/4", "1"]}),
    (True, CLAMPED, {"property": "convex", "holds_on": ["1/4", "1"]}),
    (False, CLAMPED, {"property": "convex", "holds_on": ["1/5", "1"]}),
    (False, CLAMPED, {"property": "convex", "holds_on": ["1/4", "2"]}),
    (False, CLAMPED, {"property": "symmetric", "holds_on": ["1/4", "3/4"]}),
    (True, HINGE, {"minimal_risk": "2*min(p, 1 - p)"}),
    (False, HINGE, {"minimal_risk": "2*p"}),
    (True, "1 - (2*y - 1)*z", {"minimal_risk": "where(p == 1/2, 1, -oo)"}),
    (False, "1 - (2*y - 1)*z", {"minimal_risk": "-oo"}),
    (False, "1 - (2*y - 1)*z", {"minimal_risk": "where(p == 1/2, 1, 1 - oo)"}),
    (False, "1 - (2*y - 1)*z", {"minimal_risk": "where(p == 1/2, 2, -oo)"}),
    (False, "1 - (2*y - 1)*z", {"minimal_risk": "where(p == 1/2, 1, where(p > 1/2, -oo, 0))"}),
    (True, SQUARE, {"minimal_risk_by_output": "q*(1 - q)", "on": ["0", "1"]}),
    (False, SQUARE, {"minimal_risk_by_output": "q", "on": ["0", "1"]}),
    (True, SQUARE, regret("regret**2/4")),
    (True, SQUARE, regret("regret**2/4", symmetric=True, centred=True)),
    (False, SQUARE, regret("regret**2/5")),
    (False, SQUARE, regret("regret**2/3")),
    (False, SQUARE, regret("regret**2/2", least="1/4 - (2*p - 1)**2/2")),
    (False, SQUARE, regret("regret**2/4", wrong="where(p > 1/2, 9, 1/4)")),
    (False, SQUARE, regret("regret**2/4", wrong="where(p < 1/2, 9, 1/4)")),
    (False, SQUARE, regret("where(regret > 0, regret**2/4, 1)", centred=True)),
    (False, SQUARE, regret("regret**2/5", chord=["False", "1"])),
    (False, SQUARE, regret("regret**3/4", chord=["True", "1"])),
    (False, CLAMPED, regret("regret**2/4", CLAMPED_RISK, symmetric=True)),
    (False, SQUARE, regret("regret**2/4", least="p*(1 - p) + 1", wrong="5/4")),
    (False, SQUARE, regret("regret**2/2", wrong="1/4 + (2*p - 1)**2/4")),
    (False, SQUARE, regret("where(regret > 0, regret**2/4, -1)", centred=True)),
    (False, SQUARE, regret("0*regret", chord=["True", "1000"])),
    (False, SQUARE, regret("regret/4", chord=["True", "1000"])),
    (False, bounded(SQUARE, "p > 1/2"), regret("regret**2/4")),
    (True, ROOF, regret("regret", **ROOF_RISKS, chord=["True", "1"])),
    (False, ROOF, regret("min(3*regret/2, (1 + 3*regret)/4)", **ROOF_RISKS)),
    (False, ROOF, regret("min(3*regret/2, (1 + 3*regret)/4)", **ROOF_RISKS, centred=True)),
    (False, ROOF, regret("min(3*regret/2, (1 + 3*regret)/4)", **ROOF_RISKS, chord=["True", "1"])),
    (True, SQUARE, at_least("regret**2/5")),
    (True, SQUARE, at_least("max(0, regret/4 - 1/16)")),
    (False, SQUARE, at_least("regret**2/3")),
    (False, SQUARE, at_least("regret", wrong="9")),
    (False, "y*(1 - q) + (1 - y)*q", at_least("regret", "where(p > 1/2, 2, -1)", "1/2")),
    (False, SQUARE, at_least("min(regret**2/4, 1/100)")),
    (False, SQUARE, at_least("max(1/100, regret**2/5)")),
    (False, ABSOLUTE, {"regret_at_least": "regret", "by": ["3*p - 1", "1/2"]}),
    (True, SQUARE, {"weight": "2", "of": "p*(1 - p)"}),
    (False, SQUARE, {"weight": "4", "of": "2*p*(1 - p)"}),
    (True, slopes("q - y"), {"weight": "1", "of": None}),
    (False, slopes("q - 2*y"), {"weight": "2", "of": None}),
    (False, slopes("q - y"), {"weight": "2", "of": None}),
    (False, SQUARE, {"weight": "2*p - 1", "of": None}),  # the values are taken for slopes
    (
        False,
        bounded(CLAMPED, "p > 1/4"),
        {"strongly_proper": "2", "weight": "2", "of": "p*(1 - p)"},
    ),
    (
        True,
        LOGISTIC,
        {"strongly_proper": "4", "weight": "1/(p*(1 - p))", "of": "-p*log(p) - (1 - p)*log(1 - p)"},
    ),
    (False, SQUARE, {"strongly_proper": "1", "weight": "2", "of": "p*(1 - p)"}),
    (False, SQUARE, {"strongly_proper": "1", "weight": "1", "of": "p*(1 - p)"}),
]


@pytest.mark.parametrize(("truth", "loss", "finding"), FINDINGS)
def test_a_finding_has_a_proof_just_if_it_is_true(truth, loss, finding):
    statement = LossStatement(loss if isinstance(loss, dict) else {"loss": loss})
    try:
        proof = provable(goal_of(statement, finding), 20_000 if truth else 3_000)
    except (Rejected, InputError):
        proof = None
    assert (proof is not None) == truth


@pytest.mark.parametrize(
    ("loss", "finding", "message"),
    [
        ({"loss": FLAT}, always(["0", "1", "]["]), "interval is malformed"),
        (
            {"loss": SQUARE},
            {"property": "symmetric", "holds_on": ["0", "1"]},
            "not about posteriors",
        ),
        (bounded(f"regret*{SQUARE}", "regret > 0"), regret("regret**3/4"), "is called regret"),
        (slopes("q - y"), at_least("0"), "only the loss's slopes"),
    ],
)
def test_a_finding_with_no_meaning_is_refused(loss, finding, message):
    with pytest.raises(Rejected, match=message):
        goal_of(LossStatement(loss), finding)


def test_slopes_cannot_be_held_on_one_side_of_the_centre():
    with pytest.raises(Rejected, match="only the loss's slopes"):
        theory.wrong_side(LossStatement(slopes("q - y")).loss, 1)


def test_a_centred_bound_is_the_gap_from_a_centre_that_is_a_minimiser():
    statement = LossStatement({"loss": SQUARE})
    loss, parts = statement.loss, goal_of(statement, regret("regret**2/4", centred=True)).claim.args
    is_gap = compare(term("regret**2/4"), "==", theory.gap_from_centre(loss, term("p*(1 - p)")))
    assert implies(term("regret > 0 and regret < 1"), is_gap) in parts
    assert loss.says("minimiser", HALF, HALF) in parts


def test_a_convex_bound_starts_at_or_below_zero():
    assert term("1 <= 0") in theory.is_convex_bound(term("regret + 1")).args


@pytest.mark.parametrize(
    ("ends", "text", "is_interval"),
    [([], "none", True), (["01"], "[0, 1]", True), (["00", "11"], "0 and 1", False)],
)
def test_a_case_says_what_its_minimisers_are(ends, text, is_interval):
    case = Case(Written("p > 0"), tuple(Interval(*map(Written, pair)) for pair in ends))
    assert (str(case), case.is_interval) == (f"{text} if p > 0", is_interval)


def test_an_uneven_loss_may_not_be_taken_for_symmetric():
    statement = LossStatement({"loss": "2*y*(1 - q) + (1 - y)*q"})
    least = "min(2*p, 1 - p)"
    wrong = "where(p > 1/2, (1 + p)/2, where(p > 1/3, 1 - p, (1 + p)/2))"
    above = regret("(1 + 3*regret)/4*where(regret > 0, 1, 0)", least, wrong, symmetric=True)
    assert provable(goal_of(statement, above), 3_000) is None
    assert provable(goal_of(statement, regret("max(0, 3*regret - 1)/4", least, wrong)), 20_000)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("p > 1", "range is empty"),
        ("1/2 <= p <= 1/2", "range is empty"),
        ("p**2 < 1/2", "not a bound on p"),
        ("p < 1/4 or p > 3/4", "not a bound on p"),
        ("p != 1/2", "not a bound on p"),
        ("p > c", "but not c"),
        ("p=1/2", "true posterior"),
    ],
)
def test_only_an_interval_of_posteriors_is_read(where, message):
    with pytest.raises(InputError, match=message):
        LossStatement(bounded(SQUARE, where))
