"""The rules for N classes leave each premise that they need, in its full strength."""

import pytest

from symloss.kernel.classes.binary import line_of, term_of
from symloss.kernel.classes.rewriting import addends
from symloss.kernel.terms import NIL, ONE, substitute
from symloss.kernel.text.parser import parse_formula as term
from tests.kernel.classes.uses import (
    BRIER,
    CE,
    CONSTANT,
    CORNER,
    FREE,
    HESSIAN,
    HINGE,
    MAE,
    ONES,
    PLAIN,
    TIED,
    WEIGHTED,
    ZEROS,
    P,
    accepts,
    asks,
    assert_refused,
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

THIRDS = "[1/3, 1/3, 1/3]"


def partial_losses(binary, x, **point):
    at = {name: term(value) for name, value in point.items()}
    return tuple(substitute(binary.risk(label, term(x)), at) for label in (ONE, NIL))


def test_the_binary_losses_that_stand_for_a_class():
    for formula in (f"{BRIER}/a", f"{BRIER}*(a - 3/2)"):
        found = partial_losses(term_of(read(formula, **FREE).loss), "1/5", a="2")
        assert found == values("[8/25, 1/50]")
    line = line_of(read("([1,2,3]*q)[y]").loss, 1, "q")
    assert partial_losses(line, "1/5") == values("[2/5, 4/5]")


def test_two_scores_are_judged_as_scores():
    assert not accepts(has("sum((softmax(z)-y)**2)", "convex", classes=2), "two_classes")


@pytest.mark.parametrize(
    "content",
    [{"optimum": "p/2"}, {"optimum": "(1+p)/2"}, {"posterior": "q/2"}, {"posterior": "(1+q)/2"}],
)
def test_a_formula_for_each_output_is_exact(content):
    claim = finding(BRIER, content, **FREE)
    assert not accepts(claim, "term_by_term", 0)
    assert "attained" in asks(claim, "term_by_term", 0)


def test_the_optimum_of_two_classes_is_right_for_both():
    for text in ("p*[1, 2]", "p*[1, 1/2]"):
        assert fails(finding(BRIER, {"optimum": text}, classes=2), "two_classes", p="1/2")
    assert not accepts(finding(BRIER, {"optimum": "1-p"}, classes=2), "two_classes")


def test_premises_about_one_output():
    assert accepts(lacks(CE, "proper", **FREE), "lacks_on_a_line", 0)
    too_high = enclosed(BRIER, ONES, ONES, **FREE)
    assert not accepts(too_high, "each_enclosed")
    assert "attained" in asks(too_high, "each_enclosed")
    line = {key: f"[{k}/4, 1/2, 1/2]" for k, key in enumerate(("left", "middle", "right"), 1)}
    for label in (0, 1):
        claim = refutes("log(q[y])", "convex", {"y": str(label), **line}, **FREE)
        assert accepts(claim, "one_output_fails", 0, (), ()) == (label == 0)


def test_a_coupled_loss_falls_strictly():
    assert fails(has(CONSTANT, "calibrated"), "swap_coupled", "0", q="1/2")
    point = {"_x0": "9/10", "_x1": "1/20", "_x2": "1/20"}
    assert fails(enclosed(BRIER, CORNER, CORNER), "takes_all", 0, **point)
    assert fails(enclosed(MAE, CORNER, CORNER, TIED), "takes_all", 0, **point)


@pytest.mark.parametrize(
    "formula",
    [
        "sum(abs(q-y)) + 2*sum((q-y)**2) + 0*sum(q**2)",
        "sum(max(0, 1 - y*z)**3) + sum(abs(z-y)**3)",
        "sum(exp(z-y))/exp(a) + a*z[y] - 2*min(z-y)",
        "log(1 + exp(z[y])) + logsumexp(z)",
        CE,
    ],
)
def test_convex_compositions(formula):
    assert accepts(has(formula, "convex", **FREE), "convex_by_parts")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("-sum(abs(q-y))", "covers abs"),
        ("-sum(exp(z-y))", "covers exp"),
        ("1/(q[y] - 2)", "covers div"),
        ("(2*q[y] - 1)**-2", "covers ipow"),
        ("q[y]**0", "covers ipow"),
        ("log(prod(exp(z)) + z[y])", "no sum of exponentials"),
        ("sum((w - w[y])*q**2)", "couples the classes"),
        ("sum(w*w[y])*q[y]**2", "couples the classes"),
        ("sum(w)*q[y]**2 + w[y]", "couples the classes"),
    ],
)
def test_what_composition_does_not_cover(formula, message):
    assert_refused(message, has(formula, "convex", **FREE), "convex_by_parts")


def test_the_constants_of_a_composition_are_checked():
    for formula, a in (("z[y]/a", 0), ("log(a**2*exp(z[y]))", 0), ("a*z[y]**2", -1)):
        assert fails(has(formula, "convex", **FREE), "convex_by_parts", a=a)
    every_kind = "max(abs(z[y]), max(z)) + max(z)/exp(a) - min(z[y], 1)"
    assert accepts(lacks(every_kind, HESSIAN, **FREE), "piecewise_linear")


def test_what_follows_from_the_truth():
    assert accepts(has(BRIER, "calibrated", **FREE), "truthful")
    assert accepts(finding(CE, {"optimum": "p"}), "truthful")
    for bound in (ZEROS, ONES):
        assert fails(enclosed(CE, bound, bound), "truthful")


def test_a_counterexample_is_strict_and_in_line():
    ends = {"y": "0", "left": "[1/4, 1/2, 1/2]", "right": "[3/4, 1/2, 1/2]"}
    for formula, x in ((MAE, "1/2"), (MAE, "1/3"), ("q[y]", "2/3")):
        claim = refutes(formula, "convex", {"middle": f"[{x}, 1/2, 1/2]", **ends}, **FREE)
        assert fails(claim, "over_chord", "1/2")
    assert fails(refutes(CONSTANT, "proper", {"p": P, "q": THIRDS}), "beats_truth")


def test_a_rival_is_level_with_all_of_the_likeliest():
    bounds = "[1/2, 1/5, 3/10]"
    assert fails(refutes(CE, "calibrated", {"p": TIED}), "misplaced", 2, bounds, bounds)
    assert fails(refutes(HINGE, "calibrated", {"p": TIED}), "outranked", 2, CORNER, 0)


def test_the_best_outputs_are_in_range_and_unbeaten_there():
    assert fails(refutes(WEIGHTED, "calibrated", {"p": P}), "outranked", 1, "[2, 2, 2]", 0)
    claim = refutes(MAE, "calibrated", {"p": P})
    assert fails(claim, "outranked", 1, THIRDS, 0, _x0="9/10", _x1="1/20")
    assert not fails(claim, "outranked", 1, THIRDS, 0, _x0=2, _x1=2)
    assert "classes_have" in asks(claim, "outranked", 1, THIRDS, 1)


def test_pivots():
    assert accepts(has(CE, "convex"), "convex_pivots")
    assert accepts(has("-log_softmax(z)[y]", HESSIAN), "tangent_pivots")
    assert fails(has(f"a*{BRIER}", HESSIAN), "tangent_pivots", a=0, _u0=1, _u1=1)


@pytest.mark.parametrize(
    ("formula", "power", "tilt"),
    [
        ("softmax(z)[y]", "1", "1"),
        ("q[y]**2/sum(q**2)", "2", "1"),
        ("q[y]**2/sum(q**2)", "2", "2"),
    ],
)
def test_a_loss_is_written_as_a_sum_in_r(formula, power, tilt):
    use = has(formula, "convex"), "written_as_sum", power, tilt
    point = {"_x0": "1/2", "_x1": "1/3"} | ({"_x2": 1} if "z" in formula else {})
    assert not fails(*use, "q", "0", (), **point)
    assert fails(*use, "q + 1", "0", (), **point)
    assert "classes_have" in asks(*use, "q", "0", ())


def test_independent_outputs_are_compared_off_the_simplex():
    claim, point = has("sum(q)*q[y]", "convex", **FREE), {f"_x{i}": "1/2" for i in range(3)}
    assert fails(claim, "written_as_sum", *PLAIN, "q", "0", (), **point)


def test_addends():
    def body(formula):
        return read(formula).loss.bodies[0]

    parts = ["2*q[y]", "2*sum(q**2)", "q[y]*(q[y] + 1)", "exp(q[y] + 1)"]
    whole = body(f"2*(q[y] + sum(q**2)) + {parts[2]} + {parts[3]}")
    assert addends(whole) == [body(f"{part} + 0*y[y]") for part in parts]


def test_what_is_asked_of_the_losses_that_are_added():
    first, second = "softmax(z)[y]", "softmax(z)[y]**2"

    def premises(name):
        return {
            p.claim for p in step(has(f"{first} + {second}", name), "add_losses", (0,)).premises
        }

    assert premises("strictly_proper") == {has(first, "strictly_proper"), has(second, "proper")}
    needs = {has(part, name) for part in (first, second) for name in ("strictly_proper", HESSIAN)}
    assert premises(HESSIAN) >= needs
    assert not accepts(has("q[y]/sum(q)", "proper", **FREE), "scale_free")


def test_a_positive_hessian_is_not_zero():
    flat = has("sum(q**4 - 4*q**3/3 + q**2/2) - (2*q[y] - 1)**3/6", HESSIAN)  # at q = p = 1/2
    assert fails(flat, "common_slope", *PLAIN, "p", 0, p="1/2", q="1/4")
    assert fails(flat, "none_left_out", ONE, p="1/4", q="1/3")
    assert fails(has(f"{CE} - sum(q**2)", HESSIAN), "steep_at_zero", *PLAIN, p="1/2", q="1/2")
    level_at_0 = has("sum(q**3)/3 - q[y]**2/2", HESSIAN)
    assert fails(level_at_0, "none_left_out", ONE, p="1/4", q="1/2")
    linear = lacks("-([1,2,3]*q)[y]", "calibrated")
    assert fails(linear, "uneven", *PLAIN, 0, 1, p="1/2", q="1/2")


@pytest.mark.parametrize(
    ("formula", "bounds", "level", "shares"),
    [
        (CONSTANT, (P, P), "0", (P, P)),
        (BRIER, (CORNER, CORNER), "0", (CORNER, CORNER)),
        (CE, (THIRDS, THIRDS), "0", (THIRDS, THIRDS)),
        (CE, (THIRDS, THIRDS), "-10", (THIRDS, THIRDS)),
        ("-q[y]**2", (CORNER, CORNER), "-1/2", (CORNER, CORNER)),
        (MAE, (ZEROS, "[2, 2, 2]"), "-2/5", ("[9/10, 0, 0]", CORNER)),
        (CE, (ONES, ONES), "-1", (P, P)),
        (CE, (ZEROS, ZEROS), "-1", (P, P)),
    ],
)
def test_slopes_that_do_not_fix_the_minimiser(formula, bounds, level, shares):
    use = enclosed(formula, *bounds), "slopes_cross", *PLAIN, level, *shares, 3
    assert fails(*use, p="1/2", q="1/2")


def test_straight_terms_fix_a_corner():
    assert accepts(enclosed(MAE, CORNER, CORNER), "slopes_cross", *PLAIN, "-2/5", CORNER, CORNER, 3)


@pytest.mark.parametrize("formula", ["-q[y]**2", CONSTANT])
def test_a_class_is_starved_by_convex_terms_with_lower_slopes(formula):
    use = refutes(formula, HESSIAN, {"p": P}), "starved", *PLAIN, 2, CORNER
    assert fails(*use, p="1/2", q="1/2")
