"""Signs, normal forms and truth values: what the kernel takes to be evident."""

from fractions import Fraction
from itertools import product

import pytest
from flint import fmpq

from symloss.formulas.printing import show
from symloss.kernel import algebra, signs
from symloss.kernel.calculus import derivative
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import SignNeeded, Undefined
from symloss.kernel.spans import Span
from symloss.kernel.terms import (
    ANY,
    FALSE,
    NEG,
    NONZERO,
    POS,
    TRUE,
    ZERO,
    between,
    bind,
    holds,
    implies,
    negate,
    substitute,
    subterms,
    var,
)
from tests.fuzz import oracle
from tests.kernel.uses import region, term

EXAMPLES = {NEG: (-2, -1), ZERO: (0,), POS: (1, 2)}


def members(allowed):
    return [x for sign, values in EXAMPLES.items() if sign & allowed for x in values]


def signs_of(values):
    return sum({(ZERO, POS, NEG)[(x > 0) - (x < 0)] for x in values})


def test_the_arithmetic_of_signs_is_that_of_numbers():
    for left, right in product(range(1, ANY + 1), repeat=2):
        pairs = list(product(members(left), members(right)))
        assert signs.product(left, right) == signs_of(a * b for a, b in pairs)
        mixed = (left | right) & NONZERO == NONZERO
        assert signs.total(left, right) == (ANY if mixed else signs_of(a + b for a, b in pairs))
        assert signs.within(left, right) == (set(members(left)) <= set(members(right)))
    for allowed in range(1, ANY + 1):
        assert signs.flip(allowed) == signs_of(-x for x in members(allowed))
        assert signs.is_single(allowed) == (allowed in EXAMPLES)
        for n in (-2, -1, 1, 2, 3):
            expected = signs_of(x**n for x in members(allowed) if x or n > 0)
            assert signs.power(allowed, n) == expected
    assert [signs.of(fmpq(x)) for x in (-1, 0, 1)] == [NEG, ZERO, POS]


def test_a_span_keeps_every_point_that_meets_its_bounds():
    bounds = list(product((0, 1), range(1, ANY + 1)))
    for chosen in product(bounds, repeat=2):
        span = Span()
        for point, side in chosen:
            span = span.meet(fmpq(point), side)
        for x in (fmpq(n, 2) for n in range(-1, 4)):
            above = span.low is None or x > span.low or (span.low_closed and x == span.low)
            below = span.high is None or x < span.high or (span.high_closed and x == span.high)
            inside = all(signs.of(x - point) & side for point, side in chosen)
            gaps = any(side == NONZERO for _, side in chosen)
            assert (above and below) == inside or (gaps and not inside)


RANGES = [(), ("> 0",), (">= 0",), ("< 0",), ("<= 0",), (">= 1",), ("<= -1",), ("== 1",)]
RANGES += [(f"{low} 0", f"{high} 1") for low in (">", ">=") for high in ("<", "<=")]
RANGES += [(">= -1", "<= 2"), (">= -1", "<= 0")]
POINTS = [Fraction(n, 2) for n in (-6, -2, -1, 0, 1, 2, 3, 4, 20)]


def points_in(bounds):
    return [x for x in POINTS if all(oracle.value(f"x {bound}", x=x) for bound in bounds)]


def assert_encloses(text, **ranges):
    """Every sign that the formula takes is among those that the kernel gives."""
    facts = (f"{name} {bound}" for name, bounds in ranges.items() for bound in bounds)
    place = region(*facts)
    found = place.signs(place.normal(term(text)))
    for values in product(*map(points_in, ranges.values())):
        value = oracle.value(text, **dict(zip(ranges, values, strict=True)))
        assert signs_of([value]) & found, (ranges, values)


@pytest.mark.parametrize(
    "text",
    [
        *("x", "1 - x", "x + 1", "x**2 - 2", "x**3 + 2", "2*x**2 - 1", "x**2 - x + 1/5"),
        *("exp(x) - 1", "exp(-x) - 1", "exp(x) - 1/9", "exp(x) - 2", "atan(x)", "erf(x)"),
        *("atan(x) - 7/5", "atan(x) + 6/5", "erf(x) - 0.999", "erf(x) + 0.999", "cos(x) - 1"),
        *("sin(x) - 0.99", "sin(x) + 0.8", "cos(x) + 0.98", "log(1 + x**2)", "log(x**2 + 3/4)"),
        *("x - sqrt(2)", "x - pi/4", "x**2 + x*log(2)", "x**200 + x**101 - 2*x**100"),
    ],
)
def test_evident_signs_in_one_variable(text):
    for bounds in RANGES:
        assert_encloses(text, x=bounds)


@pytest.mark.parametrize(
    "text",
    [
        "x + w",
        "x - w",
        "x**2 + w**2",
        "1 - x*w",
        "x + w - x*w",
        "x**2 + w",
        "x**151*w**151 + x**150",
    ]
    + [f"x**150*w**150 + {rest}" for rest in ("x**2 + w**2", "x + w", "x + w - 2")],
)
def test_evident_signs_in_two_variables(text):
    for first, second in product(RANGES, RANGES[::2]):
        assert_encloses(text, x=first, w=second)


@pytest.mark.parametrize("fact", ["x**2 > 1", "x + w > 0"])
def test_only_a_linear_fact_bounds_a_variable(fact):
    assert region(fact).span(var("x")) == region(fact).span(var("w")) == Span()


@pytest.mark.parametrize("wave", ["sin(x)", "cos(x - pi/2)", "cos(x)", "sin(x + pi/2)"])
def test_a_wave_is_positive_only_within_its_half_turn(wave):
    low, high = ("0", "pi") if wave in ("sin(x)", "cos(x - pi/2)") else ("-pi/2", "pi/2")

    def signs_where(*facts):
        return region(*facts).signs(context().normal(term(wave)))

    assert signs_where(f"x > {low} + 1", f"x < {high} - 1") & POS
    for facts in ((f"x >= {low}", f"x < {high}"), (f"x > {low}", f"x <= {high}")):
        assert signs_where(*facts) & ZERO
    for fact in (f"x > {low}", f"x < {high}", "x > 0", "x < 1"):
        assert signs_where(fact) == ANY


def test_a_wave_is_zero_at_the_ends_of_its_half_turn():
    closed = region("x >= 0", "x <= 1")
    assert closed.signs(closed.normal(term("sin(pi*x)"))) & ZERO


def test_a_root_at_an_end_is_not_missed():
    place = region("x >= 0", "x <= 1")
    assert place.factor_signs(place.normal(term("x*(x**2 - x + 0.3)"))) & (ZERO | POS) == ZERO | POS


@pytest.mark.parametrize(
    "text",
    [
        *("sqrt(x)**2 == x", "sin(x)**2 + cos(x)**2 == 1", "log(x) > 0", "(x - x)**0 == 1"),
        *("(x**(1/3))**2 == x**(2/3)", "exp(x)**2 == exp(2*x)", "exp(exp(x)**2) == exp(exp(2*x))"),
    ],
)
def test_an_evident_claim(text):
    assert region("x > 1").truth(term(text))


def test_a_sum_of_many_weakly_signed_terms_can_be_zero():
    names = "abcdefghij"
    place = region(*(f"{n} {bound}" for n in names for bound in (">= 0", "<= 1")))
    assert place.signs(place.normal(term(" + ".join(names)))) == ZERO | POS


@pytest.mark.parametrize("text", ["1 - sin(x)", "1 + sin(x)", "1 - cos(x)", "1 + cos(x)"])
def test_a_wave_reaches_its_bounds(text):
    assert context().signs(context().normal(term(text))) == ZERO | POS


FORMULAS = """
    sqrt(x)**3; x**(7/10)*x**(2/5); 1/sqrt(x); x**(1/300); x**(299/300); x**(-301/300); x**w;
    (x/w)**(w + 1/2); exp(x/2 - w)/exp(x); exp((x**2 + 1)/(x + w)); exp(2*x) - 1; 1/(1 + sqrt(x));
    log(12*x**2/w/35); log((1 - x)*exp(2*w)); log((x - 1)*(x - 2)); log(sqrt(x)); sigmoid(x);
    logit(x); softplus(x); sinh(x); cosh(x); tanh(x); asinh(x); atanh(x); tan(x); asin(x); acos(x);
    atan(1); atan(-1); atan(2); atan(-x); erf(1); erf(-x); erf(0); sin(atan(x)); cos(atan(x));
    cos(x)**3; 1/cos(x); sin(-x); cos(-x); sin(1/x + pi); abs(x - 1); abs(x); max(x, 1); min(x, 1);
    max(1, x); min(1, x); where(x > 1, 1/0, x); (x + w)**5/(x - w)**2; (x - x)**w; x**0; 2**x;
    (x**(7/10) + w**(7/10))**2; sqrt(x) + x**(1/3) - x**(5/6); (x**2 - w**2)/(x + w)
"""
WAVES = [f"{f}({x} + {n}*pi/12)" for f in ("sin", "cos") for n in range(-7, 24, 3) for x in "x0"]
WAVES += [f"{f}(pi/{n})" for f in ("sin", "cos") for n in (3, 4, 6)]
NEAR = {"x": Fraction(2, 7), "w": Fraction(5, 3)}


def around():
    return region("x > 1/4", "x < 1/3", "w > 3/2", "w < 2", "cos(x) > 0")


def value_at(text, **moves):
    return oracle.real(oracle.value(text, **{n: x + moves.get(n, 0) for n, x in NEAR.items()}))


@pytest.mark.parametrize("text", [*map(str.strip, FORMULAS.split(";")), *WAVES])
def test_a_form_has_the_value_and_the_derivative_of_its_term(text):
    form, step = around().normal(term(text)), Fraction(1, 10**30)
    assert abs(value_at(show(form)) - value_at(text)) < 1e-80
    slope = (value_at(text, x=step) - value_at(text)) / oracle.real(step)
    assert abs(value_at(show(around().normal(derivative(form, "x")))) - slope) < 1e-25
    scale, parts = algebra.factors(form)
    rebuilt = "*".join([f"({scale})", *(f"({show(factor)})**({n})" for factor, n in parts)])
    assert abs(value_at(rebuilt) - value_at(text)) < 1e-80


@pytest.mark.parametrize("text", ["abs(x)", "max(x, 0)", "sqrt(x)", "x**w", "where(x > 0, 1, 0)"])
def test_only_analytic_operations_have_a_derivative(text):
    with pytest.raises(Rejected, match="no derivative"):
        derivative(term(f"exp({text})"), "x")


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        *((text, "x == 0") for text in ("x/x", "x**(-2)", "log(x)", "x**x", "x**(x - 1)")),
        *((text, "x < 0") for text in ("sqrt(x)**2", "x**(x/x)", "0*log(x)", "logit(x)")),
        *((text, "x > 1") for text in ("asin(x)", "acos(x)", "atanh(x)", "logit(x)")),
        *((text, "x == 1") for text in ("atanh(x)", "logit(x)", "tan(pi/2)", "log(x - 1)**0")),
        ("log(x)", "x <= 0"),
        ("where(log(x) > 0, 1, 1)", "x < 0"),
    ],
)
def test_a_term_that_is_nowhere_defined(text, fact):
    with pytest.raises(Undefined):
        region(fact).normal(term(text))
    assert region(fact).truth(holds(term(f"{text} == {text}"))) is False


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        *((text, "x >= 0") for text in ("x/x", "x**(-1)", "log(x)", "x**(-1/2)", "0**x")),
        *((text, "x <= 0") for text in ("1/x", "sqrt(x)", "log(-x)")),
        *((text, "x != 0") for text in ("log(x)", "sqrt(x)", "abs(x)", "max(x, 0)", "log(x**2)")),
    ],
)
def test_a_term_that_needs_a_case_split(text, fact):
    with pytest.raises(SignNeeded) as caught:
        region(fact).normal(term(text))
    assert not caught.value.defined


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x > 0 or 1 > 0", True),
        ("x > 0 and 1 < 0", False),
        ("1 > 0 or 1/0 > 0", True),
        ("1 < 0 and 1/0 > 0", False),
        ("not 1 < 0 and 2 > 1", True),
        ("1 < 0 or 2 < 1", False),
        ("x > 0 or 1 < 0", "defined"),
        ("x > 0 and w > 0", "defined"),
        ("not x > 0", "defined"),
        ("log(x) > 0 or 1 > 0", "unsure"),
        ("x > 0 or 1/0 > 0", "unsure"),
        ("x > 0 or log(w) > 0 or 1 > 0", "unsure"),
        ("where(x > 0, 1/0, 1) > 0", "unsure"),
        ("1/0 > 0 or 1 > 0", "undefined"),
    ],
)
def test_truth_is_read_from_the_left(text, expected):
    try:
        found = context().truth(term(text))
    except SignNeeded as error:
        found = "defined" if error.defined else "unsure"
    except Undefined:
        found = "undefined"
    assert found == expected


def test_what_is_defined_in_part_neither_holds_nor_fails():
    with pytest.raises(SignNeeded):
        context().truth(negate(holds(term("x/x == 1"))))


def test_only_formulas_have_forms_and_only_conditions_have_truth_values():
    for attempt in (
        lambda: context().normal(term("oo")),
        lambda: context().truth(term("x")),
        lambda: algebra.power(term("0"), -1),
        lambda: context().normal(term("0") ** -1),
        lambda: context().choose(term("1"), NEG),
        lambda: context().given(context().normal(term("1/(1 + x**2)")), POS),
    ):
        with pytest.raises(Rejected):
            attempt()


def test_substitution_respects_bound_variables():
    function = bind("t", term("t + x"))
    assert substitute(function, {"t": term("1"), "x": var("w")}) is bind("t", term("t + w"))
    with pytest.raises(Rejected, match="capture"):
        substitute(function, {"x": var("t")})


def test_the_constructors_of_conditions():
    for x, inside in zip("01234", (False, False, True, False, False), strict=True):
        assert context().truth(between(term("1"), term(x), term("3"))) is inside
    assert between(term("-oo"), var("x"), term("oo")) is TRUE
    assert context().truth(implies(FALSE, FALSE))
    assert not context().truth(implies(TRUE, FALSE))


def test_a_shared_part_is_listed_once():
    assert list(subterms(term("exp(x) + x"))) == [var("x"), term("exp(x)"), term("exp(x) + x")]


@pytest.mark.parametrize("values", [("w", "x"), ("x", "w"), ("x", "x"), ("x + 1", "1/w")])
def test_a_polynomial_at_other_arguments(values):
    polynomial = around().normal(term("x**2*w + 3*x"))
    moved = substitute(polynomial, dict(zip("xw", map(term, values), strict=True)))
    assert around().normal(moved) is around().normal(
        term("({0})**2*({1}) + 3*({0})".format(*values))
    )


@pytest.mark.parametrize("value", ["w + 1", "3", "1/w"])
def test_a_polynomial_in_one_variable_at_another_form(value):
    positive, square = region("w > 0"), term("x**2 + x")
    moved = (substitute(x, {"x": term(value)}) for x in (square, context().normal(square)))
    assert len(set(map(positive.normal, moved))) == 1


def test_a_polynomial_is_factored():
    assert len(algebra.factors(context().normal(term("x**2 - 1")))[1]) == 2


def test_polynomials_are_equal_by_value():
    first, second = (context().normal(term(text)).data for text in ("x + 1", "x + 2"))
    assert first != second


def test_contexts_with_other_facts_differ():
    assert region("x > 0") != region("x < 0")
    assert region("x > 0", "w > 0").without("x") == region("w > 0")
