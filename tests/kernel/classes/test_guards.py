"""The rules for N classes refuse a claim or an argument that they are not made for."""

import pytest

from symloss import Rejected
from symloss.kernel.classes.binary import line_of
from symloss.kernel.classes.model import vector
from symloss.kernel.terms import ONE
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
    ONES,
    PLAIN,
    SLOPES,
    WEIGHTED,
    ZEROS,
    P,
    accepts,
    assert_refused,
    enclosed,
    finding,
    has,
    lacks,
    read,
    refutes,
    values,
)

OTHER = "another property"
RIVAL = {"p": P, "q": "[9/10, 3/10, 1/5]"}


@pytest.mark.parametrize(
    "move",
    [
        ("steep_at_zero", *PLAIN),
        ("swap_outputs", ONE),
        ("swap_coupled", "0"),
        ("none_left_out", ONE),
        ("curved_in_scores", *PLAIN),
    ],
)
def test_a_rule_proves_only_its_own_property(move):
    assert_refused(OTHER, has(CE, "proper"), *move)
    assert_refused("not of the kind", lacks(CE, "proper"), *move)


def test_a_rule_refutes_only_its_own_property():
    by_p = refutes(CE, "calibrated", {"p": P})
    assert_refused(OTHER, lacks(CE, "proper"), "reverse_outputs", ONE)
    assert_refused(OTHER, by_p, "starved", *PLAIN, 2, CORNER)
    assert_refused(OTHER, by_p, "over_chord", "1/2")
    assert_refused(OTHER, by_p, "beats_truth")
    assert_refused("wrong property", has(CE, "convex"), "common_slope", *PLAIN, "p", 1)


def test_rules_for_the_simplex_refuse_independent_outputs():
    message = "not on the simplex"
    assert_refused(message, has(BRIER, "proper", classes=2, **FREE), "two_classes")
    assert_refused(message, has(BRIER, HESSIAN, **FREE), "tangent_pivots")
    assert_refused(message, refutes(MAE, HESSIAN, {"p": P}, **FREE), "cornered", 0)
    assert_refused("no probabilities", has("sum((z-y)**2)", "calibrated", **FREE), "truthful")
    with pytest.raises(Rejected, match=message):
        line_of(read(BRIER, **FREE).loss, 0, "q")


def test_rules_for_independent_outputs_refuse_others():
    assert_refused("not independent", refutes(CE, "calibrated", {"p": P}), "overtaken", 1, "1")
    for formula, options in (("-q[y]/norm(q)", {}), ("z[y]", FREE), ("u", SLOPES)):
        assert_refused("not free to scale", has(formula, "proper", **options), "scale_free")
    assert_refused("the scale matters", has(NUMBERED, "proper", **FREE), "scale_free")


def test_a_free_vector_is_in_no_refutation():
    loss, p = read(ANY_WEIGHTS).loss, vector(values(P))
    for move in (("nowhere_curved", *PLAIN), ("piecewise_linear",)):
        assert_refused("may be empty", lacks("w[y]*q[y]", HESSIAN), *move)
    assert_refused("may be empty", lacks("w[y]*q[y]/sum(q)", HESSIAN, **FREE), "scale_free")
    assert_refused("no such class", lacks(ANY_WEIGHTS, "proper"), "uneven", *PLAIN, 0, 1)
    message = "a vector has no value"
    assert_refused(message, loss.says("refutes", p, data=(HESSIAN, ("p",))), "cornered", 0)
    assert_refused(message, enclosed(ANY_WEIGHTS, P, P), "slopes_cross", *PLAIN, "-1", P, P, 3)
    assert_refused(message, has(ANY_WEIGHTS, "proper", classes=2), "two_classes")
    assert_refused("no value here", has(ANY_WEIGHTS, "convex"), "convex_pivots")


def test_a_rule_that_needs_one_formula_refuses_slopes_or_several():
    message = "no one formula"
    assert_refused(message, has(NUMBERED, "convex"), "term_by_term", 0)
    assert_refused(message, has(NUMBERED, "convex"), "convex_terms", *PLAIN)
    for claim in (has(NUMBERED, "convex"), has("u", "convex", **SLOPES)):
        assert_refused(message, claim, "add_losses", (0,))
    assert_refused("slopes are known", has("u", "convex", **SLOPES), "convex_by_parts")
    assert_refused("no value here", has("u", "convex", **SLOPES), "convex_pivots")


def test_a_class_has_to_exist():
    message = "no such class"
    for options in ({}, FREE):
        assert_refused(message, lacks(WEIGHTED, "proper", **options), "lacks_on_a_line", 3)
    assert_refused("tied", lacks(CE, "calibrated", classes=2), "lacks_on_a_line", 2)
    assert_refused(message, lacks(WEIGHTED, "proper"), "uneven", *PLAIN, 0, 3)
    assert_refused(message, refutes(MAE, HESSIAN, {"p": P}), "starved", *PLAIN, 3, CORNER)
    assert_refused(message, enclosed(MAE, ZEROS, ZEROS), "takes_all", 3)
    for p, rival in ((P, 3), ("[1/pi, 1/2, 1/2 - 1/pi]", 0)):
        claim = refutes(CE, "calibrated", {"p": p})
        assert_refused("not rational", claim, "misplaced", rival, P, P)


def test_the_limits_on_classes_that_are_written_out():
    assert_refused("at most 8", has(CE, "convex", classes=9), "convex_pivots")
    corner, uniform = str([1] + [0] * 8), f"[{', '.join(['1/9'] * 9)}]"
    assert_refused("too many", enclosed(MAE, corner, corner, uniform, classes=9), "takes_all", 0)
    claim = lacks("max(z) - z[y]", "convex", classes="any")
    assert_refused("needs a number of classes", claim, "lacks_on_a_line", 0)


@pytest.mark.parametrize(
    "formula",
    [
        "a/sum((q-y)**2)",
        "sum((q-y)**2)**a",
        "exp(sum((q-y)**2))",
        "sum(q)*sum((q-y)**2)",
        "q[y]*sum(q**2)",
        "sum(q*q[y])",
        "sum(q*sum(q)) - q[y]",
        "max(q) - q[y]",
    ],
)
def test_coupled_outputs_have_no_terms_of_their_own(formula):
    assert_refused("not written as a sum", has(formula, "convex", **FREE), "term_by_term", 0)


def test_a_formula_for_independent_outputs_has_no_sum():
    claim = finding(BRIER, {"optimum": "p/sum(p)"}, **FREE)
    assert_refused("couples the classes", claim, "term_by_term", 0)


def test_the_counterexample_for_one_output_is_the_claims():
    def refused(message, claim, *witness):
        assert_refused(message, claim, "one_output_fails", 0, *witness)

    by_vectors = refutes(CE, "proper", RIVAL, **FREE)
    refused("each key needs one value", by_vectors, ("p",), ())
    refused("the vectors are the counterexample", by_vectors, ("p",), "[1/2]")
    pair = {"p": "[1/2, 1/2]", "q": "[1/2, 1/2]"}
    refused("the vectors are the counterexample", refutes(CE, "proper", pair, classes=2), (), ())
    refused("no decision", refutes(CE, "calibrated", {"p": P}, **FREE), ("p",), "[1/2]")
    refused("the posterior is another", refutes(CE, HESSIAN, {"p": P}, **FREE), ("p",), "[1/3]")


def test_bounds_are_well_formed():
    for message, level, lows, highs in (
        ("needs one value", "-1", "[1/2, 1/2]", P),
        (r"not in \[0, 1\]", "-1", P, "[2, 1, 1]"),
        ("out of order", "-1", CORNER, P),
        ("q cannot be used", "q", P, P),
    ):
        assert_refused(message, enclosed(CE, P, P), "slopes_cross", *PLAIN, level, lows, highs, 3)
    for ends in ("[1/10, 1/10, 0]", ONES):
        assert_refused("left over", refutes(MAE, HESSIAN, {"p": P}), "starved", *PLAIN, 2, ends)
    for bounds in (("[0, 0]", P), ("[0, 0]", "[0, 0]")):
        claim = refutes(CE, "calibrated", {"p": P})
        assert_refused("needs its bounds", claim, "misplaced", 1, *bounds)
    assert_refused("not that corner", enclosed(MAE, CORNER, ZEROS), "takes_all", 0)


def test_the_optimum_is_a_positive_formula_in_p():
    for message, best in (("q cannot be used", "q"), ("not interior", "-p"), ("not interior", "0")):
        assert_refused(message, has(CE, "proper"), "common_slope", *PLAIN, best, 1)


def test_the_ends_of_the_terms_are_checked():
    assert_refused("level is infinite", has("sum(q*log(q)) - q[y]", HESSIAN), "none_left_out", ONE)
    for message, formula in (
        ("finite on the boundary", "1 - softmax(z)[y]"),
        ("unbounded", "log(1/softmax(z)[y] - 1)"),
    ):
        assert_refused(message, has(formula, HESSIAN), "curved_in_scores", *PLAIN)


def test_convexity_in_r_is_not_convexity_in_q():
    assert accepts(has(CE, "convex"), "convex_terms", *PLAIN)
    for chart in (("2", "1"), ("2", "2")):
        assert_refused("not linear", has(CE, "convex"), "convex_terms", *chart)


def test_a_written_hessian_is_smooth_and_has_pivots():
    for formula in (HINGE, "abs(q[y] - a)"):
        assert_refused("has a kink", has(formula, "convex"), "convex_pivots")
    saddle = has("q[0]*q[1] - q[y]", "convex", **FREE)
    assert_refused("a pivot is zero", saddle, "convex_pivots")


def test_rivals_are_tied_only_where_the_loss_treats_them_alike():
    claim = refutes(
        "exp(z[3] - z[0]) + 0*y[0]", "calibrated", {"p": "[0.4, 0.2, 0.2, 0.2]"}, classes=4
    )
    assert_refused("not treated alike", claim, "outranked", 1, "[0, 0, 0, 0]", 1)
    claim = refutes(HINGE, "calibrated", {"p": P})
    assert_refused("reserved", claim, "outranked", 1, "[_x0, _x1, 0]", 0)


def test_a_sum_that_stands_for_a_loss_is_well_formed():
    for message, formula, *args in (
        ("incomplete", CE, "1", "1", "q", "0", "[1, 2]"),
        ("no such map", CE, "q", "1", "q", "0", ()),
        ("no such map", CE, "1", "q", "q", "0", ()),
        ("stray name", CE, "1", "1", "a", "0", ()),
        ("a shift matters", HINGE, "1", "1", "z", "0", ()),
    ):
        assert_refused(message, has(formula, "convex"), "written_as_sum", *args)
    assert_refused("a shift matters", has(HINGE, "convex"), "add_losses", (0,))
