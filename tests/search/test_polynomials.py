"""The methods for polynomials, equations, orders and roots. Each true claim has a false twin."""

import pytest
import sympy

from symloss import InputError, prove, verify

# A claim, its hypotheses, and a slightly stronger claim that is false.
CLAIMS = {
    "a name in the hypotheses only": ("r >= 2", ["x > 0", "r*x == x**2 + 1"], "r > 2"),
    "a product of hypotheses": ("m**2 > 3*n", ["3*t**2 - 2*m*t + n < 0"], "m**2 > 4*n"),
    "an equation for a root": ("3*s <= 3 + x", ["s**3 == 1 + x", "s >= 0"], "3*s < 3 + x"),
    "a circle": ("x*y <= 1/2", ["x**2 + y**2 == 1"], "x*y < 1/2"),
    "a narrow arc": ("x + y < 3/2", ["x**2 + y**2 == 1"], "x + y < 7/5"),
    "a sphere": ("x + 2*y + 2*z <= 3", ["x**2 + y**2 + z**2 == 1"], "x + 2*y + 2*z < 3"),
    "an odd power": ("u**7 + u**3 < v**7 + v**3", ["u < v"], "u**7 - u**3 < v**7 - v**3"),
    "the converse": ("u < v", ["u**9 < v**9"], "u + 1 < v"),
    "a falling function": ("log(u)/u > log(v)/v", ["3 <= u < v"], "log(u)/u > log(v)/v + 1/99"),
    "implied bounds": ("u + v*w < 3", ["0 < u < v < w < 1.3"], "u + v*w < 2.98"),
    "squares with zeros": ("a**4+b**4+c**4+d**4 >= 4*a*b*c*d", [], "a**4+b**4+c**4+d**4 > a*b*c*d"),
    "no sum of squares": (
        "x**4*y**2 + x**2*y**4 + 1 >= 3*x**2*y**2",
        [],
        "x**4*y**2 + x**2*y**4 + 1 > 3*x**2*y**2",
    ),
    "a box that is not needed": (
        "x**2 + y**2 + z**2 - x*y - y*z + 1e-6 > 0",
        ["abs(x) <= 9", "abs(y) <= 9", "abs(z) <= 9"],
        "x**2 + y**2 + z**2 - x*y - y*z > 0",
    ),
    "parts with no variable in common": (
        "a*b**3 - a*b + c*d**3 - c*d + f*g**3 - f*g >= -1.1548",
        [f"0 <= {name} <= 1" for name in "abcdfg"],
        "a*b**3 - a*b + c*d**3 - c*d + f*g**3 - f*g >= -1.1",
    ),
    "high powers": ("(x + y)**40 < (x + y + 1)**41", ["x > 0", "y > 0"], "(x + y)**40 < 1"),
    "alternatives": ("x**2 > 2 or x**3 < 3", [], "x**2 > 2.1 or x**3 < 3"),
    "a double zero": ("x**3 + 4*sqrt(6)/9 >= 2*x", ["x >= 0"], "x**3 + 4*sqrt(6)/9 > 2*x"),
    "nested roots": (
        "sqrt(1 - sqrt(1 - x)) >= sqrt(x/2)",
        ["0 <= x <= 1"],
        "sqrt(1 - sqrt(1 - x)) >= sqrt(x/1.99)",
    ),
    "roots of sums of squares, which may be zero": (
        "sqrt((a + c)**2 + (b + d)**2) <= sqrt(a**2 + b**2) + sqrt(c**2 + d**2)",
        [],
        "sqrt((a + c)**2 + (b + d)**2) < sqrt(a**2 + b**2) + sqrt(c**2 + d**2)",
    ),
    "many easy cases at closed ends": (
        "(sqrt(p) - sqrt(q))**2 + (sqrt(1 - p) - sqrt(1 - q))**2 <= 2*abs(p - q)",
        ["0 <= p <= 1", "0 <= q <= 1"],
        "(sqrt(p) - sqrt(q))**2 + (sqrt(1 - p) - sqrt(1 - q))**2 <= 1.9*abs(p - q)",
    ),
    "two small discs": (
        "a*d - b*c <= 1",
        ["a**2 + b**2 <= 1", "c**2 + d**2 <= 1"],
        "a*d - b*c < 1",
    ),
    "a kink with no formula": (
        "abs(sin(x) - sin(y)) <= abs(x - y)",
        [],
        "abs(sin(x) - sin(y)) <= 0.99*abs(x - y)",
    ),
    "a range of one root": ("x < 1.2", ["x**5 == x + 1"], "x < 1.1"),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_is_proved_and_its_twin_refuted(name):
    claim, where, twin = CLAIMS[name]
    for text, verdict in ((claim, "proved"), (twin, "refuted")):
        result = prove(text, where)
        assert result.verdict == verdict
        assert verify(result.certificate)[0].finding["verdict"] == verdict


def test_a_counterexample_may_be_a_root():
    x = sympy.Symbol("x")
    (value,) = prove("x**3 + 1 != 3*x", "0 < x < 1").counterexample.values()
    assert value == sympy.CRootOf(x**3 - 3 * x + 1, 1)
    assert prove("cos(x) != x").failing_values() == {"x": "root_of(cos(x) - x, 0, 1)"}


@pytest.mark.parametrize(
    ("where", "name"),
    [
        (["X > 0"], "X"),
        (["x > 0", "gama > 0"], "gama"),
        (["x > 0 and Y > 0"], "Y"),
        (["x > lo"], "lo"),
        (["x > 0", "a < b", "b < 1"], "a"),
    ],
)
def test_a_name_that_constrains_nothing_is_refused(where, name):
    with pytest.raises(InputError, match=f"--where names {name}, which is not in the formula"):
        prove("exp(x) > x", where)


@pytest.mark.parametrize(
    ("claim", "where", "condition"),
    [
        ("log(1 + x) <= c*x", "x > 0", "c >= 1"),
        ("exp(x) >= c*x", (), "0 <= c <= E"),
        ("exp(x) >= 1 + c*x", (), "c == 1"),
        ("x**2 + c*x + 1 > 0", (), "-2 < c < 2"),
        ("sin(x) >= c*x", "0 <= x <= pi/2", "c <= 2/pi"),
        ("(1 + x)**c >= 1 + c*x", ["x > -1", "c > 0"], "c >= 1"),
        ("(u + v + w)**2 <= c*(u**2 + v**2 + w**2)", (), "c >= 3"),
        ("softplus(z) <= max(z, 0) + c", (), "c >= log(2)"),
        ("(1 - x)*x**(c - 1) == x*(1 - x)**(c - 1)", ["0 < x < 1", "c > 1"], "c == 2"),
        ("x**2 <= c", (), "False"),
        ("c**2 > 2", (), "c < -sqrt(2) or c > sqrt(2)"),
    ],
)
def test_the_condition_on_a_parameter_is_found(claim, where, condition):
    result = prove(claim, where, find="c")
    assert result.to_dict()["holds_iff"] == condition
    assert len(verify(result.certificate)) == 2


def test_the_parameter_has_to_be_in_the_claim():
    with pytest.raises(InputError, match="--find names k, which is not free in the claim"):
        prove("x**2 >= c", find="k")
