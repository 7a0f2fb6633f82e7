"""Each rule for N classes, applied to a false claim, is rejected or leaves a false premise."""

import pytest

from symloss import Rejected
from symloss.kernel.context import context
from symloss.kernel.proofs import Goal, Step
from symloss.kernel.terms import NIL, ONE, POS, var
from symloss.kernel.text.parser import parse_formula as term
from tests.kernel.classes.uses import (
    BRIER,
    CE,
    FOCAL,
    HINGE,
    MAE,
    PLAIN,
    WEIGHTED,
    P,
    accepts,
    enclosed,
    finding,
    has,
    lacks,
    read,
    refutes,
    values,
)
from tests.kernel.stored import claim_of


@pytest.mark.false_use("common_slope")
def test_common_slope():
    assert accepts(has(CE, "strictly_proper"), "common_slope", *PLAIN, var("p"), 1)
    for convex in (0, 1):
        assert not accepts(has(FOCAL, "proper"), "common_slope", *PLAIN, var("p"), convex)
        assert not accepts(has("log(q[y])", "proper"), "common_slope", *PLAIN, var("p"), convex)
        flat = has("0*q[y]", "strictly_proper")
        assert not accepts(flat, "common_slope", *PLAIN, var("p"), convex)
    root = "-sqrt(q[y])"  # stationary at p**2, which is not p
    assert not accepts(has(root, "proper"), "common_slope", *PLAIN, term("p**2"), 1)
    assert not accepts(has(root, "convex"), "common_slope", *PLAIN, term("p**2"), 1)
    right, wrong = (finding(root, {"optimum": text}) for text in ("p**2/sum(p**2)", "p**2"))
    assert accepts(right, "common_slope", *PLAIN, term("p**2"), 1)
    assert not accepts(wrong, "common_slope", *PLAIN, term("p**2"), 1)


@pytest.mark.false_use("common_slope")
def test_the_change_of_variable_is_one_to_one():
    for power, tilt in (("-1", "1"), ("0", "1"), ("1", "-1"), ("1", "q"), ("p", "1")):
        assert not accepts(has(CE, "proper"), "common_slope", term(power), term(tilt), var("p"), 1)
    free = has(CE, "proper", independent=True)
    assert not accepts(free, "common_slope", *PLAIN, var("p"), 1)


def test_a_rule_refuses_a_context_that_speaks_of_its_variables():
    narrow = context(((var("q"), POS),))
    with pytest.raises(Rejected, match="q is in use"):
        Step(Goal(narrow, has(CE, "convex")), "convex_terms", *PLAIN)


@pytest.mark.false_use("steep_at_zero", "nowhere_curved")
def test_rules_on_curvature():
    name = "hessian_positive"
    assert accepts(has(FOCAL, name), "steep_at_zero", *PLAIN)
    assert not accepts(has("-log(q[y] + 1)", name), "steep_at_zero", *PLAIN)
    assert not accepts(has("-log(q[y]) - 50*sum(q**2)", name), "steep_at_zero", *PLAIN)
    assert accepts(lacks(MAE, name), "nowhere_curved", *PLAIN)
    assert not accepts(lacks(CE, name), "nowhere_curved", *PLAIN)


@pytest.mark.false_use("none_left_out", "curved_in_scores")
def test_rules_that_keep_the_minimiser_inside():
    name, quartic = "hessian_positive", "sum((q-y)**4)"
    assert accepts(has(quartic, name), "none_left_out", ONE)
    assert not accepts(has(quartic, name, classes=4), "none_left_out", ONE)
    for formula in ("sum(q**2) - 3*q[y]", "sum(q**2 + q) - 3*q[y]", "sum([1,1,9]*(q-y)**4)", MAE):
        assert not accepts(has(formula, name), "none_left_out", ONE)
    assert accepts(has("logsumexp(z - 3*y) - z[y]", name), "curved_in_scores", *PLAIN)
    for formula in (CE, "1 - softmax(z)[y]", "log(1/softmax(z)[y] - 1)", "sum(z) - 3*z[y]"):
        assert not accepts(has(formula, name), "curved_in_scores", *PLAIN)


@pytest.mark.false_use("swap_outputs", "reverse_outputs", "swap_coupled")
def test_rules_on_order():
    name = "calibrated"
    assert accepts(has(FOCAL, name), "swap_outputs", ONE)
    for formula in (WEIGHTED, "q[y]", "0*q[y]", "-q[y] + sum(log(q))"):
        assert not accepts(has(formula, name), "swap_outputs", ONE)
    assert accepts(lacks("q[y]", name), "reverse_outputs", ONE)
    assert not accepts(lacks(CE, name), "reverse_outputs", ONE)
    assert accepts(has("-q[y]/sum(q**2)", name), "swap_coupled", NIL)
    assert not accepts(has("q[y]/(1 + sum(q**2))", name), "swap_coupled", NIL)
    assert not accepts(has("-([1,2,3]*q)[y]/(1 + sum(q**2))", name), "swap_coupled", NIL)
    assert accepts(has("log(sum(q**2)/q[y])", name), "swap_coupled", term("-log(q)"))
    assert not accepts(has("log(sum(q**2)/q[y])", name), "swap_coupled", NIL)
    assert not accepts(has("log(sum(q**2)*(1-q[y]))", name), "swap_coupled", term("log(1-q)"))
    ties_at_corners = "(2 - q[y])*sum(q**2*(1-q)**2)"
    assert not accepts(has(ties_at_corners, name), "swap_coupled", NIL)


@pytest.mark.false_use("convex_terms", "convex_pivots", "convex_by_parts")
def test_rules_on_convexity():
    assert accepts(has("-log_softmax(z)[y]", "convex"), "convex_terms", *PLAIN)
    for formula in ("sum((softmax(z)-y)**2)", "1 - softmax(z)[y]", "-q[y]**2", "-sum(q**2) - q[y]"):
        assert not accepts(has(formula, "convex"), "convex_terms", *PLAIN)
    spherical = has("-q[y]/norm(q)", "convex")
    assert not accepts(spherical, "convex_terms", term("2"), ONE)
    assert accepts(has("sum(cumsum(q-y)**2)", "convex"), "convex_pivots")
    saddle, concave = "q[0]*q[1] - q[y]", "-sum(q**2) - q[y]"  # the second has a determinant > 0
    for claim in (spherical, has(saddle, "convex"), has(concave, "convex")):
        assert not accepts(claim, "convex_pivots")
    assert accepts(has(HINGE, "convex"), "convex_by_parts")
    for formula in (
        "min(1 - y + z) - z[y]",
        "z[y] - logsumexp(z)",
        "sum((q-y)**3)",
        "sum(([1,-1,1])*(q-y)**2)",
        "sum(max(q - y - 2, -3)**2)",
        "log(sum(q)) + log(q[y])",
        "prod(q) - q[y]",
        "abs(sum(q**2) - 1/2) - q[y]",
    ):
        assert not accepts(has(formula, "convex"), "convex_by_parts"), formula


@pytest.mark.false_use("solve_for_posterior")
def test_solve_for_posterior():
    def claim(text, formula=WEIGHTED):
        return finding(formula, {"posterior": text})

    assert accepts(claim("q/[1,2,3]/sum(q/[1,2,3])"), "solve_for_posterior", *PLAIN)
    assert not accepts(claim("q"), "solve_for_posterior", *PLAIN)
    assert not accepts(claim("q/[1,2,3]"), "solve_for_posterior", *PLAIN)
    assert not accepts(claim("q", "0*q[y]"), "solve_for_posterior", *PLAIN)


@pytest.mark.false_use("slopes_cross")
def test_slopes_cross():
    def tries(formula, bounds, level, shares):
        move = *PLAIN, term(level), *map(values, shares), 3
        return accepts(enclosed(formula, *bounds), "slopes_cross", *move)

    other = "[1/2, 1/4, 1/4]"
    assert tries(CE, (P, P), "-1", (P, P))
    assert not tries(CE, (other, other), "-1", (other, other))
    assert not tries(CE, (other, other), "-1", (P, P))
    halves = "[1/4, 3/20, 1/10]"  # equal slopes, off the simplex
    assert not tries(CE, (P, P), "-2", (halves, halves))
    assert not tries("log(q[y])", (P, P), "1", (P, P))
    everything = "[0, 0, 0]", "[1, 1, 1]"
    assert not tries("0*q[y]", ("[0, 0, 0]", "[1000, 1000, 1000]"), "0", everything)


@pytest.mark.false_use("uneven")
def test_uneven():
    for name in ("proper", "calibrated"):
        assert accepts(lacks(WEIGHTED, name), "uneven", *PLAIN, 0, 1)
        assert not accepts(lacks("sum([1,2,3]*(q-y)**2)", name), "uneven", *PLAIN, 0, 1)
    assert not accepts(lacks(WEIGHTED, "convex"), "uneven", *PLAIN, 0, 1)


@pytest.mark.false_use("starved")
def test_starved():
    def tries(formula, index, ends):
        claim = refutes(formula, "hessian_positive", {"p": P})
        return accepts(claim, "starved", *PLAIN, index, values(ends))

    assert tries(MAE, 2, "[1, 0, 0]")
    assert not tries(BRIER, 2, "[1/2, 1/2, 0]")
    assert not tries(BRIER, 2, "[1/10, 1/10, 0]")
    assert not tries(CE, 2, "[1/2, 1/2, 0]")


@pytest.mark.false_use("term_by_term")
def test_term_by_term():
    free = {"independent": True}
    assert accepts(has(BRIER, "strictly_proper", **free), "term_by_term", 0)
    assert not accepts(has(CE, "proper", **free), "term_by_term", 0)
    assert not accepts(has("sum(abs(q-y))", "calibrated", **free), "term_by_term", 1)
    assert not accepts(
        has("sum([1,2,3]*y*(q-1)**2 + (1-y)*q**2)", "calibrated", **free), "term_by_term", 0
    )
    assert not accepts(has("q[y]*sum((q-y)**2)", "proper", **free), "term_by_term", 0)
    each = "p/(2 - p)"  # the optimum of a term, which the simplex does not allow
    biased = "sum(y*(q-1)**2 + 2*(1-y)*q**2)"
    assert accepts(finding(biased, {"optimum": each}, **free), "term_by_term", 0)
    assert not accepts(finding(biased, {"optimum": each}), "term_by_term", 0)


@pytest.mark.false_use("two_classes", "lacks_on_a_line")
def test_rules_on_lines():
    both = "sum((q-y)**4)"
    assert accepts(has(both, "calibrated", classes=2), "two_classes")
    assert not accepts(has(both, "proper", classes=2), "two_classes")
    assert not accepts(has(CE, "proper"), "two_classes")
    assert not accepts(has(CE, "proper", classes=2, independent=True), "two_classes")
    assert accepts(lacks(FOCAL, "proper"), "lacks_on_a_line", 0)
    assert not accepts(lacks(CE, "proper"), "lacks_on_a_line", 0)
    # One class against the rest has its threshold at 1/3, and that is no fault.
    assert not accepts(lacks(MAE, "calibrated"), "lacks_on_a_line", 0)
    biased = lacks("sum(y*(q-1)**2 + 2*(1-y)*q**2)", "calibrated", independent=True)
    assert not accepts(biased, "lacks_on_a_line", 0)


@pytest.mark.false_use("each_enclosed", "takes_all", "cornered")
def test_rules_on_bounds():
    ones, corner = "[1, 1, 1]", "[1, 0, 0]"
    assert accepts(enclosed(CE, ones, ones, independent=True), "each_enclosed")
    assert not accepts(enclosed(CE, ones, ones), "each_enclosed")
    assert not accepts(enclosed(CE, P, P, independent=True), "each_enclosed")
    assert accepts(enclosed(MAE, corner, corner), "takes_all", 0)
    assert not accepts(enclosed(MAE, "[0, 1, 0]", "[0, 1, 0]"), "takes_all", 1)
    assert not accepts(enclosed(MAE, "[0, 1, 0]", "[0, 1, 0]"), "takes_all", 0)
    assert not accepts(enclosed(BRIER, corner, corner), "takes_all", 0)
    hints = {"enclosed": ("takes_all", 0)}
    assert accepts(refutes(MAE, "hessian_positive", {"p": P}), "cornered", 0, hints=hints)
    assert not accepts(refutes(BRIER, "hessian_positive", {"p": P}), "cornered", 0, hints=hints)


@pytest.mark.false_use("one_output_fails", "overtaken")
def test_counterexamples_from_one_output():
    def tries(formula, q):
        claim = refutes(formula, "proper", {"p": P, "q": q}, independent=True)
        return accepts(claim, "one_output_fails", 0, (), ())

    assert tries(CE, "[9/10, 3/10, 1/5]")
    assert not tries(CE, "[9/10, 1/1000, 1/5]")
    assert not tries(BRIER, "[9/10, 3/10, 1/5]")
    flat = refutes("sum((q-y)**2)", "hessian_positive", {"p": P}, independent=True)
    assert not accepts(flat, "one_output_fails", 0, ("p",), (term("1/2"),))

    def ranks(formula, index, mark):
        claim = refutes(formula, "calibrated", {"p": P}, independent=True)
        return accepts(claim, "overtaken", index, term(mark))

    assert ranks(CE, 1, "1")
    assert not ranks(BRIER, 1, "2/5")
    assert not ranks(BRIER, 0, "1/2")


@pytest.mark.false_use("truthful")
def test_truthful():
    assert accepts(has(CE, "calibrated"), "truthful")
    assert not accepts(has("-q[y]/norm(q)", "convex"), "truthful")
    assert not accepts(has(WEIGHTED, "calibrated"), "truthful")
    assert not accepts(finding(CE, {"optimum": "p**2"}), "truthful")
    assert not accepts(enclosed(CE, "[1, 0, 0]", "[1, 0, 0]"), "truthful")


@pytest.mark.false_use("beats_truth", "over_chord")
def test_counterexamples_by_values():
    rival = {"p": P, "q": "[9/10, 1/20, 1/20]"}
    assert accepts(refutes(MAE, "proper", rival), "beats_truth")
    assert not accepts(refutes(CE, "proper", rival), "beats_truth")
    assert not accepts(refutes(CE, "strictly_proper", {"p": P, "q": P}), "beats_truth")
    shifted = {"p": P, "z": "[log(5), log(3), log(2)]"}
    assert not accepts(refutes("-log_softmax(z)[y]", "strictly_proper", shifted), "beats_truth")

    def bulges(formula, middle, share):
        ends = {"left": "[1/10, 1/10, 4/5]", "right": "[1/2, 1/10, 2/5]"}
        claim = refutes(formula, "convex", {"y": "0", "middle": middle, **ends})
        return accepts(claim, "over_chord", term(share))

    assert bulges("log(q[y])", "[3/10, 1/10, 3/5]", "1/2")
    assert not bulges(CE, "[3/10, 1/10, 3/5]", "1/2")
    assert not bulges(CE, "[1/100, 1/10, 89/100]", "1/2")
    assert not bulges(CE, "[7/10, 1/10, 1/5]", "3/2")


@pytest.mark.false_use("misplaced", "outranked")
def test_counterexamples_to_calibration():
    hints = {"enclosed": ("truthful",)}
    claim = refutes(CE, "calibrated", {"p": P})
    for rival in (0, 1):
        assert not accepts(claim, "misplaced", rival, values(P), values(P), hints=hints)
    swapped = values("[3/10, 1/2, 1/5]")
    assert not accepts(claim, "misplaced", 1, swapped, swapped, hints=hints)

    def tries(formula, p, tied):
        return accepts(refutes(formula, "calibrated", {"p": p}), "outranked", 1, (NIL,) * 3, tied)

    assert tries(HINGE, "[2/5, 3/10, 3/10]", 1)
    assert not tries(HINGE, "[3/5, 1/5, 1/5]", 1)
    assert not tries("-log_softmax(z)[y]", P, 0)
    lopsided = f"{HINGE} + 5*max(z[1] - z[2], -1)"  # least where the tied classes part
    assert not tries(lopsided, "[2/5, 3/10, 3/10]", 1)


@pytest.mark.false_use("tangent_pivots", "piecewise_linear")
def test_rules_on_the_written_hessian():
    assert accepts(has("sum(cumsum(q-y)**2)", "strictly_proper"), "tangent_pivots")
    negative = "-sum((q-y)**2)"  # its determinant is positive
    for formula in (FOCAL, negative, "(q[0] - y[0])**2"):
        assert not accepts(has(formula, "hessian_positive"), "tangent_pivots")
    assert accepts(lacks(HINGE, "hessian_positive"), "piecewise_linear")
    for formula in (BRIER, "sum((q-y)*(q-y))", "prod(q) - q[y]"):
        assert not accepts(lacks(formula, "hessian_positive"), "piecewise_linear")


@pytest.mark.false_use("written_as_sum", "add_losses", "scale_free")
def test_rules_that_trade_losses():
    def tries(formula, one):
        return accepts(has(formula, "proper"), "written_as_sum", *PLAIN, term(one), NIL, ())

    assert tries("-y[0]*log(q[0]) - y[1]*log(q[1]) - y[2]*log(q[2])", "-log(q)")
    assert not tries("-y[0]*log(q[0]) - y[1]*log(q[1]) - 2*y[2]*log(q[2])", "-log(q)")
    assert accepts(has(f"{CE} - q[y]/norm(q)", "strictly_proper"), "add_losses", (0,))
    assert not accepts(has(f"{CE} - q[y]", "strictly_proper"), "add_losses", (0,))
    assert not accepts(has(f"{CE} - q[y]/norm(q)", "calibrated"), "add_losses", (0,))
    free = {"independent": True}
    assert accepts(has("-q[y]/norm(q)", "proper", **free), "scale_free")
    assert not accepts(has("-q[y]/norm(q)", "strictly_proper", **free), "scale_free")
    assert not accepts(has(CE, "proper", **free), "scale_free")
    assert not accepts(lacks(BRIER, "hessian_positive", **free), "scale_free")


@pytest.mark.parametrize(
    "point",
    [
        {"p": "[1/2, 1/2, 1/2]", "q": P},
        {"p": "[1, 0, 0]", "q": P},
        {"p": P, "q": "[9/10, 9/10, 9/10]"},
    ],
)
def test_a_counterexample_is_on_the_simplex(point):
    claim = claim_of(
        read(CE), {"property": "proper", "verdict": "refuted", "counterexample": point}
    )
    assert not all(context().truth(part) for part in claim.args[:-1])


@pytest.mark.parametrize("count", ["5/2", "1", "4"])
def test_a_counterexample_has_a_whole_number_of_classes(count):
    point = {"N": count, "p": P, "q": P}
    with pytest.raises(Rejected):
        refutes(CE, "proper", point, classes="any")


@pytest.mark.false_use("convex_terms")
def test_a_term_that_is_convex_in_the_logit_also_has_to_fall():
    """The logit is concave in z, so a rising function of it need not be convex."""
    assert accepts(has("-log(softmax(z)[y])", "convex"), "convex_terms", *PLAIN)
    assert not accepts(has("-log(1 - softmax(z)[y])", "convex"), "convex_terms", *PLAIN)


@pytest.mark.false_use("overtaken")
def test_the_less_probable_class_has_to_reach_the_mark():
    claim = refutes(BRIER, "calibrated", {"p": P}, independent=True)
    assert not accepts(claim, "overtaken", 1, "3/4")
