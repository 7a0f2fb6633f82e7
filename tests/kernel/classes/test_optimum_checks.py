"""The rules that enclose a minimiser make each of their checks, and so does their arithmetic."""

from math import inf
from sys import float_info

import pytest
from flint import arb, fmpq

from symloss import Rejected
from symloss.kernel.classes.model import vector
from symloss.kernel.classes.optimum.boxes import MAX_BOXES, _on_simplex, confine
from symloss.kernel.classes.optimum.ranges import EVERYTHING, Ranges, range_of
from symloss.kernel.classes.optimum.written import WrittenRisk, groups_of
from symloss.kernel.precision import precision
from symloss.kernel.terms import Term, var
from symloss.kernel.text.parser import parse_formula as term
from tests.kernel.classes.uses import (
    ANY_WEIGHTS,
    BRIER,
    CE,
    CONSTANT,
    CORNER,
    FREE,
    NUMBERED,
    ONES,
    ZEROS,
    P,
    accepts,
    asks,
    assert_refused,
    enclosed,
    fails,
    read,
    values,
)

REST, RADII, RADIUS_EACH = "[3/10, 1/5]", "[1/50, 1/50]", "[1/50, 1/50, 1/50]"
DYADIC = "[1/2, 1/4, 1/4]"
HOME = fmpq(1, 8), fmpq(3, 8)


@pytest.mark.parametrize("number", [fmpq(1, 3), fmpq(1, 10)])
def test_the_floats_around_a_number_are_on_both_sides_of_it(number):
    with precision(200):
        low, high = (fmpq(*end.as_integer_ratio()) for end in range_of(arb(number)))
    assert low < number < high


def test_the_floats_around_a_float_or_a_huge_number():
    assert range_of(arb(3)) == (3, 3)
    assert range_of(arb(2) ** 2000) == (float_info.max, inf)
    assert range_of(-(arb(2) ** 2000)) == (-inf, -float_info.max)


@pytest.mark.parametrize(
    ("text", "side", "expected"),
    [
        ("0*x", EVERYTHING, (0, 0)),
        ("max(1/x, -5) - min(1/x, -5)", (-0.125, 0.0), (3, inf)),
        ("x**0", (2.0, 3.0), (1, 1)),
        ("sin(x)", (0.0, inf), EVERYTHING),
        ("where(x > 0, 1, 5)", (0.0, 1.0), (1, 5)),
        ("where(not x > 2, 1, 5)", (0.0, 1.0), (1, 1)),
        ("where(not x > 2, 1, 5)", (0.0, 3.0), (1, 5)),
    ],
)
def test_a_range_at_a_zero_an_infinity_or_a_seam(text, side, expected):
    assert Ranges([term(text)], ["x"]).on([side]) == [pytest.approx(expected)]


def test_an_unknown_operation_has_no_range():
    with pytest.raises(Rejected, match="no range"):
        Ranges([Term("apply", (var("x"),), "f")], ["x"])


def test_a_box_is_dropped_only_if_it_misses_the_simplex():
    assert _on_simplex([(0.0, 0.0), (1.0, 1.0)]) == [(0, 0), (1, 1)]
    assert _on_simplex([(0.0, 0.25), (0.0, 0.25)]) is None


@pytest.mark.parametrize(
    ("message", "second", "limit"),
    [
        ("not ruled out", HOME, 500),  # the other minimiser has the same x
        ("too small", (fmpq(1, 4), fmpq(1, 4)), 500),
        ("too many boxes", (fmpq(0), fmpq(1)), MAX_BOXES + 1),
    ],
)
def test_minimisers_are_confined_in_every_variable(message, second, limit):
    wells = term("(x - 1/4)**2 + (y - 1/4)**2*(y - 5/8)**2")
    with pytest.raises(Rejected, match=message):
        confine(wells, ["x", "y", "z"], {"x": HOME, "y": second}, arb(0), limit)


@pytest.mark.parametrize(("formula", "groups"), [(CE, [0, 1, 1]), (NUMBERED, [0, 1, 2])])
def test_only_classes_that_are_treated_alike_share_an_output(formula, groups):
    assert groups_of(read(formula).loss, values("[1/3, 1/3, 1/3]"), tied=True) == groups


def test_a_written_risk_has_no_parameter():
    with pytest.raises(Rejected, match="has no value"):
        WrittenRisk(read(f"a*{BRIER}").loss, values(P), [0, 1, 2], 0)


def anywhere(formula, p=P, **options):
    """The claim that there is just one minimiser. Its bounds leave out no outputs."""
    return enclosed(formula, "[-9, -9, -9]", "[9, 9, 9]", p, **options)


def of_softmax(formula, **options):
    vectors = (vector(values(text)) for text in (P, ZEROS, ONES))
    return read(formula, **options).loss.says("softmax_enclosed", *vectors)


SEVENTHS = f"[{', '.join(['1/7'] * 7)}]"
SEVEN_CLASSES = enclosed(CE, SEVENTHS, SEVENTHS, SEVENTHS, classes=7)
TERMS_AT_P = "-1", P, "0", RADIUS_EACH, 500
REFUSALS = {
    "convex_minimum": [
        ("wrong length", anywhere(CE), 0, P, "0"),
        ("argument is not rational", anywhere(CE), 0, "[1/pi, 1/5]", "0"),
        ("bound is not rational", enclosed(CE, ZEROS, "[1, 1, pi]"), 0, REST, "0"),
        ("not within", enclosed(CE, ZEROS, "[1, 1, 1/10]"), 0, REST, "1e-6"),
        ("too many classes differ", anywhere(CE), 3, P, "0"),
        ("falls from an edge", anywhere(CONSTANT), 0, "[0, 0]", "0"),
        ("domain", anywhere("sum(log(q - 2))/99 - q[y]"), 0, "[0, 0]", "0"),
    ],
    "convex_ridge": [
        ("too many kinks", anywhere(BRIER), 0, (var("_x1"),) * 7, REST, "0"),
        ("on no kink", anywhere(BRIER), 0, (var("_x1"), var("_x2")), "[0, 1/5]", "0"),
        ("not interior", anywhere(BRIER), 0, (), "[-1/10, 1/5]", "0"),
    ],
    "lowest_box": [
        ("too many classes", SEVEN_CLASSES, 0, REST, "0", RADII, 9),
        ("no larger than the error", anywhere(BRIER), 0, REST, "1/50", RADII, 9),
        ("leaves the range", anywhere(BRIER), 0, REST, "0", "[1/50, 1/5]", 9),
        ("leaves the range", anywhere(BRIER), 0, "[4/5, 1/10]", "0", "[1/5, 1/50]", 9),
        ("leaves the range", anywhere(BRIER), 0, "[0, 1/5]", "0", "[1, 1/50]", 9),
    ],
    "lowest_terms": [
        ("has no value", anywhere(f"a*{BRIER}"), *TERMS_AT_P),
        ("has no value", anywhere(ANY_WEIGHTS), *TERMS_AT_P),
        ("not in q", anywhere(CE, **FREE), *TERMS_AT_P),
        ("no one formula", anywhere(NUMBERED), *TERMS_AT_P),
        ("no larger than the error", anywhere(CE), "-1", P, "1/50", RADIUS_EACH, 500),
        ("not curved", anywhere(CONSTANT), *TERMS_AT_P),
        # The last term is defined at the centre, and its slope is 0 everywhere.
        ("domain", anywhere(f"{CE} + sum(log(q - 0.19)**0)"), *TERMS_AT_P),
        ("falls from an edge", anywhere("-q[y]", DYADIC), "-1/2", "[1, 0]", "0", RADII, 500),
        ("falls from an edge", anywhere("-q[y]", DYADIC), "-1/4", "[1, 0]", "0", RADII, 500),
    ],
    "softmax_between": [
        ("not independent scores", of_softmax(BRIER, **FREE), ZEROS, ZEROS),
        ("not independent scores", of_softmax("logsumexp(z) - z[y]"), ZEROS, ZEROS),
    ],
}


@pytest.mark.parametrize(
    ("rule", "message", "claim", "args"),
    [(rule, text, claim, args) for rule, rows in REFUSALS.items() for text, claim, *args in rows],
)
def test_a_step_that_does_not_fit_is_refused(rule, message, claim, args):
    assert_refused(message, claim, rule, *args)


def test_independent_outputs_have_no_pivot_and_scores_have_no_edge():
    assert accepts(enclosed(BRIER, P, P, **FREE), "convex_minimum", 0, P, "0")
    flat_at_zero = enclosed("sum(z**2) + 0*z[y]", ZEROS, ZEROS, **FREE)
    assert accepts(flat_at_zero, "convex_minimum", 0, ZEROS, "0")


@pytest.mark.parametrize("centre", ["[1/4, 3/20]", "[7/20, 1/4]"])
def test_a_centre_with_a_slope_either_way_is_no_minimiser(centre):
    assert fails(anywhere(CE), "convex_minimum", 0, centre, "0")


@pytest.mark.parametrize(
    "arguments",
    [
        ("convex_minimum", 0, REST, "0"),
        ("convex_corner", 0, REST, "1/100"),
        ("lowest_box", 0, REST, "0", RADII, 3000),
        ("lowest_terms", *TERMS_AT_P),
    ],
)
def test_a_centre_above_its_bound_is_not_enclosed(arguments):
    assert not fails(anywhere(CE), *arguments)
    assert fails(enclosed(CE, ZEROS, DYADIC), *arguments)


def test_a_local_minimum_is_global_only_if_the_loss_is_convex():
    assert "classes_have" in asks(anywhere(CE), "convex_ridge", 0, (), REST, "0")
    assert "classes_have" in asks(anywhere(CE), "convex_corner", 0, REST, "1/100")


@pytest.mark.parametrize("centre", ["[-1, 1/2, 1/2]", "[2, 1/2, 1/2]"])
def test_a_corner_outside_the_range_is_no_minimiser(centre):
    claim = anywhere(BRIER, **FREE)
    assert fails(claim, "convex_corner", 0, centre, "1/100", _x0=9, _x1=9, _x2=9)


@pytest.mark.parametrize("level", ["-1.001", "-0.999"])
def test_an_exact_centre_has_exactly_the_level_for_its_slope(level):
    assert fails(anywhere(CE), "lowest_terms", level, *TERMS_AT_P[1:])


def test_terms_may_all_be_least_at_an_edge():
    claim = enclosed("-q[y]", CORNER, CORNER)
    assert accepts(claim, "lowest_terms", "-2/5", CORNER, "0", RADIUS_EACH, 500)
