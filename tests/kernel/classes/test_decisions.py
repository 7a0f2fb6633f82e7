"""The rules for kinks, penalties, centred scores, noise and long lists: true uses and false."""

import pytest

from symloss.kernel.terms import ANY, INFINITY, NONNEG, NONPOS, ONE, ZERO, var
from tests.kernel.classes.uses import (
    BRIER,
    CE,
    CORNER,
    FREE,
    HESSIAN,
    HINGE,
    MAE,
    PLAIN,
    WEIGHTED,
    P,
    accepts,
    assert_refused,
    enclosed,
    finding,
    has,
    read,
    refutes,
)

SOFTMAX = "logsumexp(z) - z[y]"
CLAMPED = "-log(max(q[y], 1/100))"
SQUARED_HINGE = "sum((1 - y)*max(0, 1 + z - z[y])**2)"
NORMALISED = "log(q[y])/sum(log(q))"
MIDDLE = "1/4", "3/5"
CENTRED = {"sum_zero": True}


def grows(formula, **options):
    return read(formula, **options).loss.says("classes_grow")


def tolerant(formula, **options):
    return finding(formula, {"property": "noise_tolerant", "verdict": "proved"}, **options)


def calibrated(formula, **options):
    return has(formula, "calibrated", **options)


@pytest.mark.false_use("rises_on_rays")
def test_rises_on_rays():
    assert accepts(grows(SOFTMAX), "rises_on_rays", "0", "1")
    assert accepts(grows(f"{SOFTMAX} + sum(z**2)", **FREE), "rises_on_rays", "0", "1")
    assert not accepts(grows(SOFTMAX, **FREE), "rises_on_rays", "0", "1")  # a shift is free
    assert not accepts(grows(f"{SOFTMAX} + sum(exp(z))", **FREE), "rises_on_rays", "0", "1")
    assert not accepts(grows("mean(z) - z[y]"), "rises_on_rays", "0", "1")
    unbounded = f"{SOFTMAX} + mean(z) - z[y]"  # the sum over the labels grows, but no risk need
    assert not accepts(grows(unbounded), "rises_on_rays", "-100", "1")
    assert not accepts(grows("sum(softmax(z)**2) + 0*z[y]"), "rises_on_rays", "0", "1")


@pytest.mark.false_use("parts_ties")
def test_parts_ties():
    assert accepts(calibrated(SQUARED_HINGE), "parts_ties", (NONNEG, NONPOS))
    assert not accepts(calibrated(SQUARED_HINGE), "parts_ties", (NONNEG, ZERO))
    assert_refused("missing", calibrated(SQUARED_HINGE), "parts_ties", (NONNEG,))
    hinge = "sum((1 - y)*max(0, 1 + z - z[y]))"
    assert not accepts(calibrated(hinge), "parts_ties", (NONNEG, NONPOS))
    signs = NONNEG, NONNEG
    assert accepts(calibrated(f"{SOFTMAX} + sum(z**2)", **FREE), "parts_ties", signs)
    assert not accepts(calibrated(f"{SOFTMAX} + sum(abs(z))", **FREE), "parts_ties", signs)
    assert not accepts(calibrated("(z[y] + 1)**2 + sum(z**2)", **FREE), "parts_ties", signs)
    assert_refused("maximum", calibrated(HINGE), "parts_ties", signs)


@pytest.mark.false_use("outvoted")
def test_outvoted():
    assert accepts(finding(HINGE, {"bayes_above": "1/2"}), "outvoted", "2", ())
    for scale in ("2", "5/3", "5/2", "0"):
        assert not accepts(finding(HINGE, {"bayes_above": "2/5"}), "outvoted", scale, ())
    assert_refused("reserved", finding(HINGE, {"bayes_above": "1/2"}), "outvoted", "_label", (ANY,))


@pytest.mark.false_use("swap_pieces")
def test_swap_pieces():
    assert accepts(calibrated(CLAMPED), "swap_pieces", *MIDDLE, 0)
    for formula in (
        "-log(max(q[y], 2/5))",  # it is flat where the winners may tie
        "-min(q[y], 2/5)",
        "-q[y] + sum(abs(q - 1/3))",  # a kink holds a tie
        "-q[y] + where(q[y] > 9/10, 9, 0) - 9*sum(q**2)",
    ):
        assert not accepts(calibrated(formula), "swap_pieces", *MIDDLE, 0)
    assert not accepts(calibrated("-log(max(q[y], 2/5))"), "swap_pieces", "2/5", "3/5", 0)
    assert not accepts(calibrated("-min(q[y], 2/5)"), "swap_pieces", "1/4", "2/5", 0)
    assert accepts(calibrated("(q[y] - 9/10)**2"), "swap_pieces", *MIDDLE, 1)
    assert not accepts(calibrated("(q[y] - 9/10)**2"), "swap_pieces", *MIDDLE, 0)
    assert not accepts(calibrated("(q[y] - 7/10)**2"), "swap_pieces", *MIDDLE, 1)
    assert_refused("bounded below", calibrated("sum(log(q)) - q[y]"), "swap_pieces", *MIDDLE, 0)


@pytest.mark.false_use("swap_pieces")
def test_swap_pieces_of_centred_scores():
    hinge = "sum((1 - y)*max(0, z + {}))"
    assert accepts(calibrated(hinge.format(1), **CENTRED), "swap_pieces", "-1/2", INFINITY, 0)
    for low in ("-1/2", "0"):
        assert not accepts(calibrated(hinge.format(0), **CENTRED), "swap_pieces", low, INFINITY, 0)
    assert_refused("not centred", calibrated(HINGE), "swap_pieces", "-1/2", INFINITY, 0)


@pytest.mark.false_use("swap_normalised")
def test_swap_normalised():
    assert accepts(calibrated(f"{NORMALISED} - q[y]"), "swap_normalised", 0, *MIDDLE)
    for formula in (NORMALISED, f"-{NORMALISED} - q[y]/99", "q[y]**2/sum(q**2) - q[y]/99"):
        assert not accepts(calibrated(formula), "swap_normalised", 0, *MIDDLE)
    other = calibrated("log(q[y])/sum(q**2) - q[y]")
    assert_refused("another function", other, "swap_normalised", 0, *MIDDLE)


@pytest.mark.false_use("normalised_corner")
def test_normalised_corner():
    hints = {"enclosed": ("takes_all", 0)}
    assert accepts(
        enclosed(f"{NORMALISED} - q[y]", CORNER, CORNER), "normalised_corner", 0, hints=hints
    )
    claim = enclosed(f"{NORMALISED} + {BRIER}", CORNER, CORNER)
    assert not accepts(claim, "normalised_corner", 0, hints=hints)
    assert_refused(
        "has an output", enclosed(f"{NORMALISED} + {BRIER}", P, P), "normalised_corner", 0
    )
    bounded = enclosed("exp(-q[y])/sum(exp(-q)) - q[y]", CORNER, CORNER)
    assert_refused("finite at 0", bounded, "normalised_corner", 0)


@pytest.mark.false_use("swap_penalised")
def test_swap_penalised():
    def claim(penalty):
        return calibrated(f"-softmax(z)[y] + sum({penalty})", **FREE)

    assert accepts(claim("z**2"), "swap_penalised", *MIDDLE)
    assert not accepts(claim("abs(z)"), "swap_penalised", *MIDDLE)
    assert_refused("escape", claim("exp(z)"), "swap_penalised", *MIDDLE)
    shifted = calibrated("z[y]**3 + sum(z**2)", **FREE)
    assert_refused("a shift changes", shifted, "swap_penalised", *MIDDLE)


@pytest.mark.false_use("curved_addend")
def test_curved_addend():
    assert accepts(has(f"sum(z**2) + {SOFTMAX}", HESSIAN, **FREE), "curved_addend", 0)
    for formula in (
        "sum(z**4) + 0*z[y]",
        "sum(z)**2 + sum((z - z[y])**4)",
        "sum((z - z[y])**2) + sum(z)**4",
    ):
        assert not accepts(has(formula, HESSIAN, **FREE), "curved_addend", 0)
    assert_refused("smooth", has("sum(z**2) + abs(z[y])", HESSIAN, **FREE), "curved_addend", 0)


@pytest.mark.false_use("definite_pivots")
def test_definite_pivots():
    assert accepts(has(f"{CE} + sum(q**2)", HESSIAN), "definite_pivots", "-log(q)")
    assert not accepts(has(f"{CE} - 9*sum(q**2)", HESSIAN), "definite_pivots", "-log(q)")
    assert_refused("finite at 0", has("sum(q**2) - 9*q[y]", HESSIAN), "definite_pivots", "0")
    assert not accepts(has(f"{SOFTMAX} + mean(z) - z[y]", HESSIAN), "definite_pivots", "0")


@pytest.mark.false_use("on_the_simplex")
def test_on_the_simplex():
    assert accepts(has(SOFTMAX, "proper"), "on_the_simplex")
    assert_refused("about z", has("-softmax(z)[y]", "convex"), "on_the_simplex")
    point = {"p": P, "z": "[1/2, 1/4, 1/4]"}
    assert_refused("about z", refutes(SOFTMAX, "proper", point), "on_the_simplex")
    assert_refused(
        "not on the simplex", has("-log(q[y]) + sum(q)", "proper", **FREE), "on_the_simplex"
    )


@pytest.mark.false_use("between_kinks")
def test_between_kinks():
    def claim(back, low):
        return finding(CLAMPED, {"posterior": back, "on": [low, "1"]})

    assert accepts(claim("q", "1/100"), "between_kinks", *PLAIN)
    assert not accepts(claim("q", "1/200"), "between_kinks", *PLAIN)
    assert not accepts(claim("q**2/sum(q**2)", "1/100"), "between_kinks", *PLAIN)
    assert_refused("empty", claim("q", "1"), "between_kinks", *PLAIN)


@pytest.mark.false_use("priced_terms")
def test_priced_terms():
    def claim(low):
        return finding(CLAMPED, {"proper_within": [low, "1"]})

    assert accepts(claim("3/100"), "priced_terms", "-1")
    assert not accepts(claim("2/100"), "priced_terms", "-1")  # below e/100, a class is given up
    assert not accepts(claim("3/100"), "priced_terms", "-2")
    assert not accepts(claim("1/3"), "priced_terms", "-1")  # there is no such posterior


@pytest.mark.false_use("solve_coupled")
def test_solve_coupled():
    twice = "logsumexp(q) - q[y]"
    assert accepts(finding(twice, {"posterior": "softmax(q)"}), "solve_coupled")
    assert not accepts(finding(twice, {"posterior": "q"}), "solve_coupled")
    assert not accepts(finding("sum(q**2)*0 + 0*q[y]", {"posterior": "q"}), "solve_coupled")
    assert_refused("tied to a sum", finding("-q[y]/sum(q**2)", {"posterior": "q"}), "solve_coupled")


@pytest.mark.false_use("level_scores")
def test_level_scores():
    def claim(formula, **content):
        return finding(formula, content, **CENTRED)

    assert accepts(claim("exp(-z[y])", optimum="p"), "level_scores")
    assert accepts(claim("exp(-z[y])", posterior="q"), "level_scores")
    assert not accepts(claim("exp(-z[y]/2)", optimum="p"), "level_scores")
    assert not accepts(claim("exp(-z[y]/2)", posterior="q"), "level_scores")
    assert not accepts(claim("-exp(-z[y])", optimum="p"), "level_scores")  # a maximum
    assert not accepts(claim("exp(-z[y])", optimum="2*p"), "level_scores")


@pytest.mark.false_use("total_by_sums")
@pytest.mark.false_use("total_by_terms")
@pytest.mark.false_use("total_written_out")
def test_a_constant_total():
    for rule in ("total_by_sums", "total_written_out"):
        assert accepts(tolerant(MAE), rule)
        assert accepts(tolerant(NORMALISED), rule)
        for formula in (CE, BRIER, "-([1, 2, 3]*q)[y]", "log(sum(q**2)) - q[y]"):
            assert not accepts(tolerant(formula), rule)
    # Each of N independent outputs is the label's once, and another's N - 1 times.
    assert accepts(tolerant("sum(q) - 3*q[y]", **FREE), "total_by_terms")
    assert accepts(tolerant("sum(abs(q - y))", classes=2, **FREE), "total_by_terms")
    assert not accepts(tolerant("sum(abs(q - y))", **FREE), "total_by_terms")


@pytest.mark.false_use("any_entries")
def test_any_entries():
    assert accepts(has(WEIGHTED, "convex"), "any_entries")
    assert not accepts(has("-([1, 2, -3]*log(q))[y]", "convex"), "any_entries")
    assert not accepts(has(WEIGHTED, "proper"), "any_entries")
    assert_refused("in use", has(f"{WEIGHTED}*list0", "convex"), "any_entries")


@pytest.mark.false_use("entries_of_label")
def test_entries_of_label():
    def claim(label):
        points = {"left": "[1/4, 1/4, 1/2]"}
        points |= {"middle": "[1/3, 1/3, 1/3]", "right": "[5/12, 5/12, 1/6]", "y": label}
        return refutes("-([1, -2, 3]*log(q))[y]", "convex", points)

    hints = {"refutes": ("over_chord", ONE / 2)}
    assert accepts(claim("1"), "entries_of_label", hints=hints)
    assert not accepts(claim("0"), "entries_of_label", hints=hints)


@pytest.mark.false_use("two_terms")
def test_two_terms():
    def claim(formula, outputs):
        return refutes(formula, "proper", {"p": P, "q": outputs})

    assert accepts(claim(WEIGHTED, "[9/20, 7/20, 1/5]"), "two_terms", "1", 0, 1)
    assert not accepts(claim(WEIGHTED, "[11/20, 1/4, 1/5]"), "two_terms", "1", 0, 1)
    assert not accepts(claim(CE, "[9/20, 7/20, 1/5]"), "two_terms", "1", 0, 1)
    assert_refused("moves too", claim(CE, "[0.55, 0.35, 0.1]"), "two_terms", "1", 0, 1)
    larger = refutes(SOFTMAX, "proper", {"p": P, "z": "[0, 0, log(1/5)]"})
    assert not accepts(larger, "two_terms", "1", 0, 1)


@pytest.mark.false_use("outbid")
def test_outbid():
    assert accepts(refutes(WEIGHTED, "calibrated", {"p": P}), "outbid", "1", 0, 1)
    assert not accepts(refutes(CE, "calibrated", {"p": P}), "outbid", "1", 0, 1)
    assert not accepts(
        refutes(WEIGHTED, "calibrated", {"p": "[0.7, 0.2, 0.1]"}), "outbid", "1", 0, 1
    )
    assert_refused("most probable", refutes(WEIGHTED, "calibrated", {"p": P}), "outbid", "1", 1, 2)
    adjusted = refutes("-log_softmax(z + log([3, 1, 1]))[y]", "calibrated", {"p": P})
    assert accepts(adjusted, "outbid", var("list0"), 0, 1)


@pytest.mark.false_use("solve_scores")
def test_solve_scores():
    def claim(formula, back):
        return finding(formula, {"posterior": back}, **FREE)

    ridge, signs = f"{SOFTMAX} + sum(z**2)", (NONNEG, NONNEG)
    assert accepts(claim(ridge, "softmax(z) + 2*z"), "solve_scores", signs)
    assert not accepts(claim(ridge, "softmax(z)"), "solve_scores", signs)
    assert not accepts(claim("0*sum(exp(z))*z[y]", "z"), "solve_scores", signs)
    lasso = claim(f"{SOFTMAX} + sum(abs(z))", "softmax(z) + where(z >= 0, 1, -1)")
    assert not accepts(lasso, "solve_scores", signs)
    assert_refused("one score", claim("sum(exp(z - z[y]))", "z"), "solve_scores", signs)


@pytest.mark.false_use("convex_by_parts")
def test_a_teachers_softmax_is_a_positive_coefficient():
    def claim(teacher):
        return has(f"{SOFTMAX} - sum({teacher}*log_softmax(z[i]))", "convex")

    assert accepts(claim("softmax(t[i])"), "convex_by_parts")
    for teacher in ("log_softmax(t[i])", "(t[i]/sum(exp(t[i])))", "softmax(log(t[i]))"):
        assert not accepts(claim(teacher), "convex_by_parts")
