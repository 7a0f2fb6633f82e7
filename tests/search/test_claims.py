"""Classical inequalities that are not in the corpus, each of which needs a different move."""

import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from symloss import InputError, prove
from symloss.kernel.terms import num
from symloss.kernel.text.parser import parse_formula
from symloss.search.points.numbers import simplest, spell

TRUE = [
    ("sin(x) >= 2*x/pi", ["0<=x<=pi/2"]),
    ("cos(x) <= 1-x**2/2+x**4/24", []),
    ("atan(x) > 3*x/(1+2*sqrt(1+x**2))", ["x>0"]),
    ("1-erf(x) < exp(-x**2)/(x*sqrt(pi))", ["x>0"]),
    ("x*sigmoid(x) > -0.2785", []),
    ("log(1-p+p*exp(t)) <= p*t+t**2/8", ["0<=p<=1"]),
    ("(p-q)*(logit(p)-logit(q)) >= 4*(p-q)**2", ["0<p<1", "0<q<1"]),
    ("(1+1/x)**x < E", ["x>0"]),
    ("(1+x)**r >= 1+r*x", ["x>-1", "r>=1"]),
    ("a*b <= a**r/r+b**(r/(r-1))*(r-1)/r", ["a>0", "b>0", "r>1"]),
    ("a/(b+c)+b/(a+c)+c/(a+b) >= 3/2", ["a>0", "b>0", "c>0"]),
    ("(a+b)*log((a+b)/(c+d)) <= a*log(a/c)+b*log(b/d)", ["a>0", "b>0", "c>0", "d>0"]),
    ("softplus(a) <= softplus(b)+sigmoid(b)*(a-b)+(a-b)**2/8", []),
    ("exp(x) <= 1+x+x**2", ["x<=1.79"]),
    ("sin(2*x) == 2*sin(x)*cos(x)", []),
    ("cos(a+b) == cos(a)*cos(b)-sin(a)*sin(b)", []),
    ("sin(x)+cos(x) <= sqrt(2)", []),
    ("sin(x)*cos(x) <= 1/2", []),
    ("pi*x*(1-x) < sin(pi*x)", ["0<x<1"]),
    ("4*a**2-2.1*a**4+a**6/3+a*b-4*b**2+4*b**4 >= -1.0317", ["-3<=a<=3", "-2<=b<=2"]),
    ("(a**2 + b - 11)**2 + (a + b**2 - 7)**2 >= 0", []),
    ("a*b == 1", ["a=1/b"]),
    ("x > 1", ["log(x) > 0"]),
    ("a*a == 2", ["a=sqrt(2)"]),
    ("x**n >= 0", ["2==n"]),
    ("max(exp(a)*exp(b)/(exp(a) + exp(b))**2, 1e-6) > 0", []),
]
FALSE = [
    ("x*sigmoid(x) > -0.2784", []),
    ("(1+x)**r >= 1+r*x", ["x>-1", "r>0"]),
    ("exp(x) <= 1+x+x**2", ["x<=1.8"]),
    ("(x**2-2)**2 > 0", []),
    ("x*log(x) > -1/E", ["x>0"]),
    ("exp(x) > x**100", ["x>1"]),
    ("tan(x) > x", ["0<x<2"]),
    ("(a-b**2)**2+(b-1/7)**2-10**(-30) >= 0", []),
    ("sigmoid(x) < 1-10**(-50)", []),
    ("log(log(x)) < 5", ["x>1"]),
    ("tan(x)**2 >= 0", ["100<x<104"]),
]


@pytest.mark.parametrize(("claim", "where"), TRUE)
def test_a_true_claim_is_proved(claim, where):
    assert prove(claim, where).verdict == "proved"


@pytest.mark.parametrize(("claim", "where"), FALSE)
def test_a_false_claim_is_refuted(claim, where):
    assert prove(claim, where).verdict == "refuted"


@pytest.mark.parametrize(
    ("claim", "where", "point"),
    [
        ("50 + log(x) > 0", "0 < x < 1", "1e-25"),
        ("x*log(x) > -1/E", "x > 0", "1/E"),
        ("sin(x) < 1", [], "pi/2"),
        ("sigmoid(x)*sigmoid(-x) > 1e-16", "x > 0", "100"),
    ],
)
def test_a_counterexample_is_short(claim, where, point):
    assert prove(claim, where).to_dict()["counterexample"] == {"x": point}


@pytest.mark.parametrize("text", ["1/2 + 1e-40", "1 - 3e-20", "-2e-30", "1/3", "12345678/98765431"])
def test_a_number_is_spelled_as_it_reads(text):
    assert spell(parse_formula(text)) == text


def test_a_name_that_is_fixed_to_no_number_leaves_no_range():
    with pytest.raises(InputError, match="the range is empty"):
        prove("a > 0", "a = sqrt(-1)")


@given(st.fractions(-9, 9, max_denominator=40), st.fractions(-9, 9, max_denominator=40))
def test_the_simplest_rational_has_the_least_denominator(a, b):
    low, high = (fmpq(x.numerator, x.denominator) for x in sorted((a, b)))
    found = simplest(low, high)
    assert low < found < high or low == found == high
    assert low == high or not any(fmpq((low * n).floor() + 1, n) < high for n in range(1, found.q))


def test_a_sum_is_signed_term_by_term_as_it_is_written():
    gap = spell(num(fmpq(1, 10**300)))
    assert prove(f"(x**20 - 2)**2*(x**2 + 1) + {gap} > 0").verdict == "proved"
