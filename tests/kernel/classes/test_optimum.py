"""The rules that enclose a minimiser, and the interval arithmetic under them."""

from math import inf
from random import Random

import pytest
from flint import arb, fmpq

from symloss import Loss, Rejected
from symloss.kernel.balls import Unsure, enclose
from symloss.kernel.classes.kinks import partial
from symloss.kernel.classes.optimum.boxes import confine
from symloss.kernel.classes.optimum.ranges import Ranges
from symloss.kernel.classes.scores import ScoresStatement
from symloss.kernel.precision import precision
from symloss.kernel.terms import var
from symloss.kernel.text.parser import parse_formula as term
from tests.kernel.classes.uses import (
    BRIER,
    CE,
    CORNER,
    FREE,
    HESSIAN,
    HINGE,
    ONES,
    ZEROS,
    P,
    accepts,
    assert_refused,
    enclosed,
    refutes,
)
from tests.kernel.stored import claim_of

REST, RADII = "[3/10, 1/5]", "[1/50, 1/50]"
CLAMPED = "-log(max(q[y], 1/100))"
RIDGE = "sum((z - y)**2) + sum(abs(z))/2"  # least at max(p - 1/4, 0)


@pytest.mark.parametrize(
    "text",
    [
        "x*log(x) - 1/(1 - x)",
        "max(x, y)**2.5 + abs(x - y)**3/(x + y)",
        "where(x < y and not x > 0.7, sin(9*x), -sqrt(y))",
        "exp(-1/x)*softplus(y - x) + min(x, 1 - y)**-2",
        "(x - y)**5*(y - 1/3)**4 + x**y + erf(x/y)",
    ],
)
def test_a_range_holds_the_values_and_the_slopes_in_its_box(text):
    random, terms = Random(0), [term(text), partial(term(text), "x")]
    ranges, checked = Ranges(terms, ["x", "y"]), 0
    for _ in range(150):
        box = [
            sorted(random.choices([0.0, 1.0, random.random(), random.random()], k=2)) for _ in "xy"
        ]
        point = {
            var(name): arb(random.uniform(*side)) for name, side in zip("xy", box, strict=True)
        }
        for each, (low, high) in zip(terms, ranges.on(list(map(tuple, box))), strict=True):
            try:
                with precision(200):
                    value = enclose(each, dict(point))
            except Unsure:
                continue
            checked += 1
            assert not value < low and not value > high
    assert checked > 100


def test_a_range_reaches_a_pole_and_is_rounded_outwards():
    pole, third = Ranges([term("-1/(1 - x)"), term("x/3")], ["x"]).on([(0.5, 1.0)])
    assert pole[0] == -inf and -2 <= pole[1] < -1.99
    assert fmpq(*third[1].as_integer_ratio()) > fmpq(1, 3)


def test_a_second_minimiser_or_a_pole_is_never_ruled_out():
    home = {"x": (fmpq(1, 8), fmpq(3, 8))}
    confine(term("(x - 1/4)**2"), ["x", "y"], home, arb(0), 100)
    for text in ("(x - 1/4)**2*(x - 3/4)**2", "(x - 1/4)**2*y", "(x - 1/4)**2 + log(y)/10**9"):
        with pytest.raises(Rejected, match="not ruled out"):
            confine(term(text), ["x", "y"], home, arb(0), 2000)


@pytest.mark.false_use("convex_minimum")
def test_convex_minimum():
    assert accepts(enclosed(CE, P, P), "convex_minimum", 0, REST, "0")
    wrong = "[1/2, 1/4, 1/4]"
    assert not accepts(enclosed(CE, wrong, wrong), "convex_minimum", 0, "[1/4, 1/4]", "0")
    assert not accepts(enclosed(CE, wrong, wrong), "convex_minimum", 0, REST, "0")
    wide = enclosed(CE, ZEROS, ONES)
    assert accepts(wide, "convex_minimum", 0, "[3/10 + 1e-9, 1/5]", "1e-6")
    assert_refused("not curved", wide, "convex_minimum", 0, "[3/10 + 1e-5, 1/5]", "1e-6")
    assert_refused("not within", enclosed(CE, P, P), "convex_minimum", 0, REST, "1e-6")
    assert_refused(
        "falls from an edge", enclosed(BRIER, CORNER, CORNER), "convex_minimum", 0, "[0, 0]", "0"
    )
    assert accepts(enclosed("-q[y]", CORNER, CORNER), "convex_minimum", 0, "[0, 0]", "0")
    assert_refused("leaves the simplex", wide, "convex_minimum", 0, "[3/4, 3/4]", "0")
    # At q = p this has a local minimum, but it is not convex, and it pays to give a class up.
    assert not accepts(enclosed("-log(max(q[y], 1/6))", P, P), "convex_minimum", 0, REST, "0")


@pytest.mark.false_use("convex_minimum")
def test_twins_share_an_output_only_if_the_minimiser_is_unique():
    tied, half = "[2/5, 2/5, 1/5]", "[1/2, 1/2, 0]"
    assert not accepts(enclosed("-q[y]", half, half, tied), "convex_minimum", 0, "[1/2, 0]", "0")


@pytest.mark.false_use("convex_ridge")
def test_convex_ridge():
    best = "[1/4, 1/20, 0]"
    claim = enclosed(RIDGE, best, best, **FREE)
    assert accepts(claim, "convex_ridge", 0, (var("_x2"),), best, "0")
    early = "[1/4, 0, 0]"
    claim = enclosed(RIDGE, early, early, **FREE)
    assert not accepts(claim, "convex_ridge", 0, (var("_x1"), var("_x2")), early, "0")
    for gaps in ((var("_x2") ** 2,), (var("_x2"), 2 * var("_x2"))):
        assert_refused("not affine, or follows", claim, "convex_ridge", 0, gaps, early, "0")
    assert_refused("on no kink", claim, "convex_ridge", 0, (var("_x0"),), early, "0")


@pytest.mark.false_use("convex_corner")
def test_convex_corner():
    wide = enclosed(HINGE, ZEROS, ONES, "[3/5, 3/10, 1/10]")
    assert accepts(wide, "convex_corner", 0, "[-1, -1]", "1/100")
    assert not accepts(wide, "convex_corner", 0, "[0, 0]", "1/100")
    assert_refused("not positive", wide, "convex_corner", 0, "[0, 0]", "0")
    tied = enclosed(HINGE, ZEROS, ONES)  # at p = 1/2, a segment of minimisers
    assert not accepts(tied, "convex_corner", 0, "[-1, -1]", "1/100")
    jump = enclosed("where(q[y] > 0, 0, -1) - q[y]", CORNER, CORNER)
    assert_refused("jump", jump, "convex_corner", 0, "[0, 0]", "1/100")


@pytest.mark.false_use("lowest_box")
def test_lowest_box():
    arguments = "lowest_box", 0, REST, "0", RADII, 3000
    assert accepts(enclosed(CLAMPED, P, P), *arguments)
    assert_refused("not ruled out", enclosed("-log(max(q[y], 1/6))", P, P), *arguments)
    assert_refused("not ruled out", enclosed(CLAMPED, P, P), *arguments[:-1], 5)
    assert_refused("not in q", enclosed(CE, P, P, **FREE), *arguments)
    # Slopes do not see a jump.
    assert not accepts(enclosed(f"{CE} - where(q[y] > 0.9, 99, 0)", P, P), *arguments)


@pytest.mark.false_use("lowest_terms")
def test_lowest_terms():
    radii = "[1/50, 1/50, 1/50]"
    arguments = "lowest_terms", "-1", P, "0", radii, 500
    assert accepts(enclosed(CLAMPED, P, P), *arguments)
    assert_refused("not ruled out", enclosed("-log(max(q[y], 1/6))", P, P), *arguments)
    assert not accepts(enclosed(f"{CE} - where(q[y] > 0.9, 99, 0)", P, P), *arguments)
    wrong = "[1/2, 1/4, 1/4]"
    claim = enclosed(CLAMPED, ZEROS, ONES)
    assert not accepts(claim, "lowest_terms", "-1", wrong, "0", radii, 500)
    assert_refused("misses the level", claim, "lowest_terms", "-1", wrong, "1e-3", radii, 500)
    assert_refused(
        "sum is not 1", claim, "lowest_terms", "-2", "[1/4, 3/20, 1/10]", "0", radii, 500
    )


@pytest.mark.false_use("left_out")
def test_left_out():
    hints = {"enclosed": ("takes_all", 0)}
    assert accepts(refutes("-q[y]", HESSIAN, {"p": P}), "left_out", CORNER, CORNER, hints=hints)
    assert not accepts(refutes(BRIER, HESSIAN, {"p": P}), "left_out", CORNER, CORNER, hints=hints)
    assert_refused("no class", refutes(BRIER, HESSIAN, {"p": P}), "left_out", P, P)
    scores = refutes("sum(z**2) + 0*z[y]", HESSIAN, {"p": P}, **FREE)
    assert_refused("interior", scores, "left_out", ZEROS, ZEROS)


@pytest.mark.false_use("softmax_between")
def test_softmax_between():
    statement = ScoresStatement(Loss("0*logsumexp(z) + sum(z**2) + 0*z[y]", classes=3).spec)

    def claim(low, high):
        between = [f"[{x}, {x}, {x}]" for x in (low, high)]
        return claim_of(statement, {"at": P, "between": between}).args[-1]

    hints = {"enclosed": ("convex_minimum", 0, (term("0"),) * 3, term("0"))}
    assert accepts(claim(0.33, 0.34), "softmax_between", ZEROS, ZEROS, hints=hints)
    assert not accepts(claim(0.33, 0.34), "softmax_between", ONES, ONES, hints=hints)
    assert_refused("not within", claim(0.34, 0.35), "softmax_between", ZEROS, ZEROS)
    assert_refused("not within", claim(0.33, 0.34), "softmax_between", ZEROS, ONES)
