"""The rules of ``test_decisions`` make each of their checks, and leave each premise in full."""

import pytest

from symloss import Rejected
from symloss.kernel.classes.composition import _is_positive, _is_total
from symloss.kernel.classes.decisions import _summands
from symloss.kernel.classes.lists import for_label
from symloss.kernel.classes.model import OWN, entry, vector
from symloss.kernel.classes.pairs import LABEL, RIVAL, Pair
from symloss.kernel.context import context
from symloss.kernel.proofs import Goal, Step
from symloss.kernel.terms import ANY, INFINITY, NIL, ONE, POS, TRUE, compare, var
from symloss.kernel.text.parser import parse_formula as term
from tests.kernel.classes.uses import (
    ANY_WEIGHTS,
    BRIER,
    CE,
    CORNER,
    FREE,
    HESSIAN,
    HINGE,
    MAE,
    NUMBERED,
    PLAIN,
    SLOPES,
    WEIGHTED,
    P,
    accepts,
    asks,
    assert_refused,
    demands,
    enclosed,
    fails,
    finding,
    has,
    lacks,
    read,
    refutes,
    step,
    values,
)

SOFTMAX = "logsumexp(z) - z[y]"
RIDGE = f"{SOFTMAX} + sum(z**2)"
NORMALISED = "log(q[y])/sum(log(q))"
MIDDLE = "1/4", "3/5"
CENTRED = {"sum_zero": True}
SIGNS = (ANY,) * 4
MOVED = "[9/20, 7/20, 1/5]"  # P, with two entries changed
TWOS = entry("", OWN, values("[2, 2, 2]"))  # a list that tells no classes apart
LINE = {"left": "[1/4, 1/4, 1/2]", "middle": "[1/3, 1/3, 1/3]", "right": "[5/12, 5/12, 1/6]"}


def grows(formula, **options):
    return read(formula, **options).loss.says("classes_grow")


def tolerant(formula, **options):
    return read(formula, **options).loss.says("constant_total")


def calibrated(formula, **options):
    return has(formula, "calibrated", **options)


def curved(formula):
    return has(formula, HESSIAN, **FREE)


def undone(formula, back, **options):
    return finding(formula, {"posterior": back}, **options)


def undone_within(formula, back="q", low="1/100", **options):
    return finding(formula, {"posterior": back, "on": [low, "1"]}, **options)


def proper_within(formula, low="0", high="1", **options):
    return finding(formula, {"proper_within": [low, high]}, **options)


def above_half(formula, **options):
    return finding(formula, {"bayes_above": "1/2"}, **options)


def beaten(formula, keys=("p", "q")):
    """The claim that MOVED beats the truth, about the loss as it is read."""
    vectors = (vector(values(text)) for text in (P, MOVED))
    return read(formula).loss.says("refutes", *vectors, data=("proper", keys))


REFUSALS = {
    "rises_on_rays": [
        ("no scores", grows(BRIER), "0", "1"),
        ("reserved", grows(SOFTMAX), "-_lead", "1"),
    ],
    "parts_ties": [
        ("maximum", calibrated(f"{HINGE} + sum(z**2)", **FREE), SIGNS),
        ("not treated alike", calibrated("sum([1, 2, 3]*z**2) - z[y]", **FREE), SIGNS),
        ("no scores", calibrated(BRIER), SIGNS),
    ],
    "outvoted": [("a product", above_half("prod(exp(z)) - z[y]", **FREE), "1", SIGNS)],
    "solve_scores": [
        ("not independent", undone(SOFTMAX, "q"), SIGNS),
        ("tells the classes apart", undone(RIDGE, "[1, 2, 3]*z", **FREE), SIGNS),
        (
            "another vector",
            read(RIDGE, **FREE).loss.says("undone_by", entry("z", OWN) + entry("p", OWN)),
            SIGNS,
        ),
    ],
    "swap_pieces": [
        ("not treated alike", calibrated(WEIGHTED), *MIDDLE, 0),
        ("are independent", calibrated(CE, **FREE), *MIDDLE, 0),
        ("reserved", calibrated(CE), "q", "3/5", 0),
        ("are bounded", calibrated(CE), "1/4", INFINITY, 0),
        ("anything above 0", calibrated("exp(-z[y])", **CENTRED), "-1", "1", 0),
        ("anything above 0", calibrated("exp(-z[y])", **CENTRED), "-1", INFINITY, 1),
    ],
    "swap_normalised": [
        ("not in q on the simplex", calibrated(f"{NORMALISED} - q[y]", **FREE), 0, *MIDDLE),
        ("no such addend", calibrated(f"{NORMALISED} - q[y]"), 2, *MIDDLE),
        ("a part is a sum", calibrated("(log(q[y]) + 9*q[y])/sum(log(q)) - q[y]"), 0, *MIDDLE),
        ("divisor is no sum", calibrated("log(q[y])/max(log(q)) - q[y]"), 0, *MIDDLE),
        ("not of one output", calibrated("log(q[y])/sum(log(q*q[y])) - q[y]"), 0, *MIDDLE),
    ],
    "normalised_corner": [
        ("is unbounded", enclosed(f"{NORMALISED} + {CE}", CORNER, CORNER), 0),
        (
            "not rational",
            enclosed(f"{NORMALISED} - q[y]", CORNER, CORNER, "[1/2, 1/2 - 1/pi, 1/pi]"),
            0,
        ),
    ],
    "swap_penalised": [("not independent scores", calibrated(BRIER, **FREE), *MIDDLE)],
    "curved_addend": [
        ("no scores", curved(BRIER), 0),
        ("no such addend", curved("sum(z**2) - z[y]"), 2),
        ("has a sum", curved("exp(sum(z**2)) - z[y]"), 0),
        ("is no sum", curved("z[y]*sum(z**2)"), 0),
        ("one combination", curved("sum(z**2*z[y]**2)"), 0),
    ],
    "any_entries": [
        ("not of the kind", lacks(WEIGHTED, "proper")),
        ("no one formula", has(NUMBERED, "convex")),
    ],
    "entries_of_label": [
        ("another property", beaten(WEIGHTED)),
        ("no one formula", refutes(NUMBERED, "convex", LINE | {"y": "1"})),
    ],
    "two_terms": [
        ("another property", refutes(WEIGHTED, "calibrated", {"p": P}), "1", 0, 1),
        ("outputs are missing", beaten(WEIGHTED, ("p", "z")), "1", 0, 1),
        ("has no value", beaten(ANY_WEIGHTS), "1", 0, 1),
        ("no such classes", beaten(WEIGHTED), "1", 0, 0),
        ("no such classes", beaten(WEIGHTED), "1", 0, 3),
        ("not rational", beaten("-([1, 2, pi]*log(q))[y]"), "1", 0, 1),
    ],
    "total_by_sums": [("not of the kind", has(MAE, "proper"))],
    "total_by_terms": [
        ("no one formula", tolerant(NUMBERED)),
        ("no one formula", tolerant("u*(1 - u)", **SLOPES)),
    ],
    "total_written_out": [("too many classes", tolerant(MAE, classes=41))],
    "between_kinks": [
        ("not in q on the simplex", undone_within(CE, **FREE), *PLAIN),
        ("couples the classes", undone_within(f"{CE} + max(sum(q**2), 1/2)"), *PLAIN),
    ],
    "priced_terms": [
        ("not in q on the simplex", proper_within(CE, **FREE), "-1"),
        ("differ between classes", proper_within(WEIGHTED), "-1"),
        ("differ between classes", proper_within(BRIER), "p"),
    ],
    "solve_coupled": [
        ("sum is not 1", undone(CE, "2*q")),
        ("tied to a sum", undone(f"{CE} + w[y]*sum(q**2) + sum(q**3)", "q")),
    ],
    "level_scores": [
        ("slopes are known", read("u*(1 - u)", **SLOPES).loss.says("undone_by", ONE)),
        (
            "uses the outputs",
            read("0*z[y]", **CENTRED).loss.says("sole_optimum", entry("q", OWN)),
        ),
        ("no one formula of scores", undone(BRIER, "q")),
    ],
}


@pytest.mark.parametrize(
    ("rule", "message", "claim", "args"),
    [(rule, text, claim, args) for rule, rows in REFUSALS.items() for text, claim, *args in rows],
)
def test_a_step_that_does_not_fit_is_refused(rule, message, claim, args):
    assert_refused(message, claim, rule, *args)


def test_a_name_for_a_list_is_in_no_fact():
    region = context().given(var("list0"), POS)
    with pytest.raises(Rejected, match="in use"):
        Step(Goal(region, has(WEIGHTED, "convex")), "any_entries")
    with pytest.raises(Rejected, match="in use"):
        Step(Goal(region, beaten(WEIGHTED)), "two_terms", ONE, 0, 1)


def test_a_ray_is_not_followed_backwards():
    assert fails(grows(SOFTMAX), "rises_on_rays", "0", "-1")


def test_a_decision_needs_a_minimiser():
    assert "classes_grow" in asks(calibrated(SOFTMAX), "parts_ties", SIGNS)
    assert "classes_grow" in asks(above_half(HINGE), "outvoted", "2", ())
    assert "classes_grow" in asks(has(SOFTMAX, HESSIAN), "definite_pivots", "0")
    assert {"classes_grow", "classes_have"} <= asks(curved("sum(z**2) - z[y]"), "curved_addend", 0)
    assert "attained" in asks(proper_within(CE), "priced_terms", "-1")


def test_a_loss_that_ignores_the_label_parts_no_tie():
    assert fails(calibrated("sum(z**2) + 0*z[y]", **FREE), "parts_ties", SIGNS)


@pytest.mark.parametrize(
    ("whole", "parts"),
    [
        ("a*abs(_x) + exp(_y)/a + a", ["abs(_x)", "exp(_y)"]),
        ("_x*_y + a/_x", ["_x*_y", "a/_x"]),
    ],
)
def test_smoothness_is_asked_of_each_summand_less_its_constant_factor(whole, parts):
    assert list(_summands(term(whole))) == list(map(term, parts))


def test_a_posterior_of_the_scores_is_exact():
    for error in ("+ 1", "- 1"):
        claim = undone(RIDGE, f"softmax(z) + 2*z {error}", **FREE)
        assert fails(claim, "solve_scores", SIGNS, _label=0, _rival=0, _rest1=1, _rest2=0)
    assert step(read(RIDGE, **FREE).loss.says("undone_by", TWOS), "solve_scores", SIGNS)


def test_a_vote_needs_a_positive_scale_and_a_loss_with_no_jump():
    assert demands("2 > 0", above_half(HINGE), "outvoted", "2", ())
    jump = above_half("sum(z**2) + where(z[y] > 0, 5, 7)", **FREE)
    assert demands("5 == 7", jump, "outvoted", "2", SIGNS)


@pytest.mark.parametrize("ends", [("1/3", "3/5"), ("1/4", "1/2")])
def test_winners_that_tie_are_strictly_between_the_ends(ends):
    assert fails(calibrated(CE), "swap_pieces", *ends, 0)


@pytest.mark.parametrize("addend", ["sum((2*z - z[y])**2)", "sqrt(2)*sum((z/pi - z[y])**2)"])
def test_a_curved_addend_may_have_constant_factors(addend):
    assert not fails(curved(addend), "curved_addend", 0)


def pair_of(formula):
    claim = calibrated(formula, **FREE)
    return Pair(Goal(context(), claim), read(formula, **FREE).loss, lambda _: ANY)


def test_two_outputs_are_not_taken_to_be_tied():
    tied = compare(LABEL, "==", RIVAL)
    assert pair_of(SOFTMAX).supposing(TRUE, tied).claim is tied


@pytest.mark.parametrize(
    ("formula", "is_known"),
    [
        ("max(z - z[y])", True),
        ("sum(z - z[y])", False),  # it depends on the number of classes
        ("max(z*z[y])", False),  # on the class that has the maximum
        ("max(z - abs(z[y]))", False),  # on a mixture at the kink
    ],
)
def test_the_slope_of_the_other_classes_is_known_only_if_a_maximum_shares_it(formula, is_known):
    assert ("_rest2" not in pair_of(formula).slope(ONE, NIL, TRUE).names) == is_known


@pytest.mark.parametrize(
    "claim", [has("-([1, 2, pi]*log(q))[y]", "convex"), read(CE).loss.says("undone_by", TWOS)]
)
def test_only_a_list_of_differing_rationals_is_set_free(claim):
    assert [premise.claim for premise in step(claim, "any_entries").premises] == [claim]


def test_a_list_inside_a_sum_keeps_its_entries_for_one_label():
    loss = read("sum([1, 2, 3]*q)*([4, 5, 6]*q)[y]").loss
    assert for_label(loss, 1).partials(values(P))[1] is loss.partials(values(P))[1]


def test_the_truth_does_not_beat_itself():
    assert fails(refutes(CE, "proper", {"p": P, "q": P}), "two_terms", "1", 0, 1)


def test_two_outputs_keep_their_sum():
    smaller = {"p": P, "z": "[log(1/4), log(1/4), log(1/5)]"}
    assert fails(refutes("z[y] - logsumexp(z)", "proper", smaller), "two_terms", "1", 0, 1)


def test_two_tilted_terms_are_compared_for_every_larger_total():
    claim = refutes(CE, "proper", {"p": P, "q": MOVED})
    assert fails(claim, "two_terms", "2", 0, 1, _total=2)


def test_two_classes_do_not_share_an_entry_of_a_list_that_is_only_in_a_sum():
    """Both counterexamples are false, but would be true if the two classes had one weight."""
    worse = {"p": P, "q": "[49/100, 31/100, 1/5]"}
    claim = refutes("sum([2, pi, 2]*q**2) - 2*q[y]", "proper", worse)
    assert_refused("not rational", claim, "two_terms", "1", 0, 1)
    claim = refutes("sum([1, 10*pi, 10*pi]*q**2) + q[y]/10", "calibrated", {"p": P})
    assert_refused("not rational", claim, "outbid", "1", 0, 1)


def test_a_rival_outbids_only_with_a_lower_slope_and_no_larger_tilt():
    level = refutes(WEIGHTED, "calibrated", {"p": "[1/2, 1/4, 1/4]"})
    assert not accepts(level, "outbid", "1", 0, 1)
    adjusted = refutes("-log_softmax(z + log([2, 3, 1]))[y]", "calibrated", {"p": P})
    assert demands("3 <= 2", adjusted, "outbid", var("list0"), 0, 1)


@pytest.mark.parametrize("sign", "+-")
def test_a_total_that_is_extreme_at_the_centre_is_not_constant(sign):
    formula = f"{sign}sum((q - 1/2)**2) + 0*q[y]"
    assert fails(tolerant(formula, **FREE), "total_by_terms", q="1/4")
    assert fails(tolerant(formula), "total_written_out", _x0="1/2", _x1="1/4")


def test_a_total_that_is_constant_only_on_the_simplex():
    assert fails(tolerant(MAE, **FREE), "total_written_out", _x0="1/4", _x1="1/4", _x2="1/4")


def test_a_clamp_narrows_the_range_of_the_outputs_but_not_of_their_transforms():
    def covers_small_values(formula, back, *args):
        (premise,) = step(undone_within(formula, back), "between_kinks", *args).premises
        return premise.context.signs(premise.context.normal(term("q - 1/100"))) != POS

    assert not covers_small_values(CE, "q", *PLAIN)
    assert covers_small_values(CE, "q", "1", "2")
    assert covers_small_values("-log(q[y]**2/sum(q**2))", "q**2/sum(q**2)", "2", "1")
    assert accepts(undone_within(CE, low="0"), "between_kinks", *PLAIN)


def test_priced_terms_are_least_at_the_posterior_and_not_above_it():
    assert not accepts(proper_within(CE), "priced_terms", "-1/2")


@pytest.mark.parametrize("ends", [("-1", "1"), ("0", "2")])
def test_priced_terms_are_only_for_posteriors(ends):
    assert fails(proper_within(CE, *ends), "priced_terms", "-1")


@pytest.mark.parametrize("content", [{"optimum": "p"}, {"posterior": "q"}])
def test_a_flat_loss_of_scores_tells_nothing_of_the_posterior(content):
    assert fails(finding("0*z[y]", content, **CENTRED), "level_scores")


def test_a_curved_loss_may_not_fall_without_bound_at_the_boundary():
    with pytest.raises(Rejected):
        step(has(f"{CE} + 9*sum(log(q))", HESSIAN), "definite_pivots", "-log(q)")


def test_a_claim_about_a_posterior_alone_is_carried_over_to_q():
    (premise,) = step(refutes(SOFTMAX, HESSIAN, {"p": P}), "on_the_simplex").premises
    assert premise.claim is refutes(CE, HESSIAN, {"p": P})


@pytest.mark.parametrize(
    ("constant", "is_total", "is_positive"),
    [
        ("exp(t)/(1 + exp(t))", True, True),
        ("0", True, False),
        ("1 + t", True, False),
        ("1/t", False, False),
        ("t + log(t)", False, False),
    ],
)
def test_a_constant_is_plainly_defined_or_positive(constant, is_total, is_positive):
    assert (_is_total(term(constant)), _is_positive(term(constant))) == (is_total, is_positive)
