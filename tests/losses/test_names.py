"""Names that could be read in two ways are asked about, and no others are."""

import re

import pytest

from symloss import Loss, analyze, prove
from symloss.losses.catalog import CATALOG, CLASS_CATALOG
from symloss.losses.names import refuse_ambiguous_loss, refuse_ambiguous_names
from symloss.losses.problem import Ambiguous
from symloss.results.undefined import undefined_part
from symloss.testing import assert_optimum

DOUBLE_STRUCK_E = "\N{MATHEMATICAL DOUBLE-STRUCK CAPITAL E}"
ITALIC_E = "\N{MATHEMATICAL ITALIC CAPITAL E}"
ITALIC_X = "\N{MATHEMATICAL ITALIC SMALL X}"
BOLD_X = "\N{MATHEMATICAL BOLD SMALL X}"
CE = "(-y*log(q) - (1-y)*log(1-q))"


@pytest.mark.parametrize(
    ("claim", "where", "shown"),
    [
        ("x*log(x) >= -1/e", ["x>0"], "x*log(x) >= -1/E"),
        ("log(x) <= x/e", ["0<x<e"], "log(x) <= x/E"),
        ("x*log(x) >= -1/e", ["x>=1/e"], "-1/E"),
        ("a < 1", ["a=1/e"], "1/E"),
        ("e > 2", [], "E > 2"),
        ("\N{SCRIPT SMALL E} > 2", [], "E > 2"),
        ("limit(n, oo, (1 + 1/n)**n) == e", [], "== E"),
        ("f(1) > 2", ["f(u) = e*u"], "E*u"),
        ("atan(x) < PI/2", [], "atan(x) < pi/2"),
        ("exp(x) < Inf", [], "every number is finite"),
        (f"{DOUBLE_STRUCK_E} > 2", [], "an expectation cannot be written"),
        (f"{ITALIC_E} > 2", [], "If it is Euler's number"),
        ("\N{DOUBLE-STRUCK CAPITAL N} > 0", [], "would be read as N"),
        ("\N{SCRIPT SMALL L} - l == 0", [], "rename one of them"),
        (f"{BOLD_X} > 0", ["x>0"], "rename one of them"),
        ("π*(1-π) <= 1/4", [], "prior*(1-prior)"),
        ("pi*(1-pi) <= 1/4", [], "math.pi*(1-math.pi)"),
        ("π*x <= x", ["x>0"], "prior*x"),
        ("x < 1", ["0<x<π"], "0<x<prior"),
        ("x**2 + y**2 >= 2*xy", [], "2*(x*y)"),
        ("logx <= x - 1", ["x>0"], "log(x) <= x - 1"),
    ],
)
def test_a_claim_with_an_ambiguous_name_shows_each_reading(claim, where, shown):
    with pytest.raises(Ambiguous, match=re.escape(shown)) as caught:
        refuse_ambiguous_names([claim], where)
    assert len(caught.value.readings) == 2


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("x + e > x", ["e>0"]),
        ("e < 1", ["0<e<d", "d<1"]),
        ("e**2 < 1", ["abs(e) < 1"]),
        ("e > 2", ["e=3"]),
        ("x*log(x) >= -1/math.e", ["x>0"]),
        ("self.e*x >= 0", []),
        ("1e-3 < 1", []),
        ("forall(e, e > 0, f(e) > 0)", ["f(u)"]),
        ("limit(e, 0, f(e)) == 1", ["f(u)"]),
        ("sum(i, N, e(i)) > 0", ["e(i)"]),
        ("f(1) > 0", ["f(e)"]),
        ("f(x) > fx", ["f(u)"]),
        ("g(1) == 2", ["g(e) = 2*e"]),
        ("clamp(a, min=0) > 0", ["clamp(a, min=0) > 1"]),
        ("π > 3", []),
        ("E**π > π**E", []),
        ("sin(x) >= 2*x/π", ["0<=x<=π/2"]),
        ("atan(x) < π/2", []),
        ("erf(x) <= 2*x/√(π)", ["x>0"]),
        ("exp(-x**2/2)/sqrt(2*π) < 1", []),
        ("x**2 + log(2*π*s**2) > 0", ["s>1"]),
        ("pi*r**2 >= 0", []),
        ("math.pi*(1 - math.pi) < 0", []),
        (f"{ITALIC_X} > 0", ["x>0"]),
        ("\N{SCRIPT SMALL L}**2 >= 0", []),
        ("λ > 0", ["lambda>1"]),
        ("x + dx > x*d", []),
        ("ab > a*b", ["ab > a*b + 1"]),
        ("zeta + z > eta", []),
    ],
)
def test_a_plain_claim_is_not_asked_about(claim, where):
    assert refuse_ambiguous_names([claim], where) is None


@pytest.mark.parametrize(
    ("formula", "where", "shown"),
    [
        ("-π*y*log(q) - (1-π)*(1-y)*log(1-q)", (), "-prior*y*log(q) - (1-prior)"),
        ("-pi*y*log(q) - (1-pi)*(1-y)*log(1-q)", (), "could be the constant, or a prior"),
        ("-y*log(q)/pi - (1-y)*log(1-q)", (), "log(q)/prior"),
        ("softplus(-(2*y-1)*(z + t*log(pi)))", "t>0", "log(prior)"),
        ("(1-π)*y*sin(q) + π*(1-y)*q", (), "(1-prior)"),
        ("(q-y)**2/e", (), "(q-y)**2/E"),
        ("focal", "gamma=1/e", "1/E"),
        ("-y*logq - (1-y)*log(1-q)", (), "-y*log(q)"),
        ("softplus(z) - y*z + λz", (), "(lambda*z)"),
        ("-y*log(q) - (1-y_true)*log(1-q)", (), "(1-y)*log(1-q)"),
        ("(1-probs)**2*softplus(-(2*y-1)*z)", (), "(1-sigmoid(z))**2"),
        (f"(1-p_t)**2*{CE}", "0<p_t<1", "(1-(y*q + (1-y)*(1-q)))**2"),
        (f"alpha_t*{CE}", "alpha_t>0", "(y*alpha + (1-y)*(1-alpha))"),
    ],
)
def test_a_binary_loss_with_an_ambiguous_name_is_asked_about(formula, where, shown):
    with pytest.raises(Ambiguous, match=re.escape(shown)):
        refuse_ambiguous_loss(Loss(formula, where))


@pytest.mark.parametrize(
    "formula",
    [
        "1 - cos(π*(q - y)/2)",
        "(y - z)**2/2 + log(2*π)/2",
        "pi*(q - y)**2",
        "log(pi) + log(1 + (z - y)**2)",
        "-math.pi*y*log(q) - (1-y)*log(1-q)",
    ],
)
def test_pi_is_the_constant_where_it_plainly_is(formula):
    assert refuse_ambiguous_loss(Loss(formula)) is None


@pytest.mark.parametrize(
    ("formula", "where", "name"),
    [
        ("-sum(alpha*y*log(q))", "alpha>0", "alpha"),
        ("-alpha*y*log(q)", "alpha>0", "alpha"),
        ("-sum(alpha*y*(1-q)**gamma*log(q))", ["alpha>0", "gamma>=0"], "alpha"),
        ("-sum(y[k]*log(q[k])/n)", "n>1", "n"),
        ("-sum(log(w - 1)*y*log(q))", "w>2", "w"),
        ("-sum(w*y*log(q))/sum(w)", "w>0", "w"),
        ("-sum(y*log(softmax(z + tau*log(prior))))", "prior>0", "prior"),
        ("-log_softmax(z + b)[y]", (), "b"),
        ("-sum(y*log(n*exp(z)/sum(n*exp(z))))", "n>0", "n"),
        ("-sum(w*y*log(q)) + lam*sum(q**2)", ["w>0", "lam>0"], "w"),
        ("sum(c*(q-y)**2)", "c>0", "c"),
    ],
)
@pytest.mark.parametrize("classes", [3, 1000, "any"])
def test_a_name_that_does_nothing_as_one_number_is_asked_about(formula, where, name, classes):
    with pytest.raises(Ambiguous, match=f"^{name} could be a vector") as caught:
        refuse_ambiguous_loss(Loss(formula, where, classes=classes))
    indexed = re.fullmatch(r"write (.*), or add .*", caught.value.readings[0][1])[1]
    assert Loss(indexed, where, classes=classes).meaning.loss.free == [name]
    assert refuse_ambiguous_loss(Loss(indexed, where, classes=classes)) is None


@pytest.mark.parametrize(
    ("formula", "where", "shown"),
    [
        ("-sum(w*y*log(q))", ["w=1/prior", "prior>0"], 'add --where "prior=[..., ...]"'),
        ("sum(w*cumsum(q-y)**2)", "w>0", 'add --where "w=[..., ...]"'),
        ("-sum(y*log(pi*exp(z)/sum(pi*exp(z))))", (), "could be the constant, or a prior"),
        ("-sum((y*(1-eps) + eps/num_classes)*log(q))", "num_classes>0", "eps/N"),
        ("-(1-pt)**2*log(q[y])", (), "(1-q[y])**2"),
        ("-w_c*log(q[y])", "w_c>0", "-w[y]*log(q[y])"),
        ("-alpha_t*log(q[y])", "alpha_t>0", "-alpha[y]*log(q[y])"),
    ],
)
def test_other_ambiguous_names_of_several_classes(formula, where, shown):
    with pytest.raises(Ambiguous, match=re.escape(shown)):
        refuse_ambiguous_loss(Loss(formula, where, classes=3))


@pytest.mark.parametrize(
    ("formula", "where"),
    [
        ("-alpha*sum(y*log(q))", "alpha>0"),
        ("-alpha*log(q[y])", "alpha>0"),
        ("-sum(alpha*y*log(q))", "alpha=2"),
        ("-sum(w*y*log(q))", "w=[1,2,3]"),
        ("-sum(w*y*log(q))", ["w=[a,2*a,3*a]", "a>0"]),
        ("-sum(e[i]*y*log(q))", ()),
        ("-sum(y*(1-q)**gamma*log(q))", "gamma>=0"),
        ("-sum(w*y*(1-q)**gamma*log(q))", ["gamma>=0", "w=[1,2,3]"]),
        ("-sum(y*log_softmax(z/T))", "T>0"),
        ("-sum(y*log_softmax(s*(z - m*y)))", ["s>0", "m>0"]),
        ("-sum(y*log_softmax(z + tau*log(prior)))", "prior=[1,2,3]"),
        ("-sum(y*log(q)) + sum(beta*q*log(q))", "beta>=0"),
        ("-sum((1-eps)*y*log(q)) - sum(eps/K*log(q))", "0<=eps<1"),
        ("-sum(y*log(q + eps))", "eps>0"),
        ("-sum(y*log(max(q, eps)))", "eps>0"),
        ("-sum(y*log(q/prior))", "prior>0"),
        ("sum(y*(1 - q**a)/a)", "0<a<1"),
    ],
)
def test_a_true_scalar_is_not_asked_about(formula, where):
    assert refuse_ambiguous_loss(Loss(formula, where, classes=3)) is None


def test_no_formula_of_the_catalog_is_asked_about_when_it_is_typed():
    for entry in CATALOG.values():
        assert refuse_ambiguous_loss(Loss(entry.formula, entry.where, form=entry.form)) is None
    for entry in CLASS_CATALOG.values():
        assert refuse_ambiguous_loss(Loss(entry.formula, entry.where, classes=4)) is None


def test_a_later_condition_can_answer_the_question():
    weighted = Loss("-sum(w*y*log(q))", classes=3)
    assert refuse_ambiguous_loss(weighted.given({"w": [1, 2, 3]})) is None
    assert refuse_ambiguous_loss(Loss("e*(q-y)**2").given("e>0")) is None


@pytest.mark.parametrize(
    ("claim", "where", "part"),
    [
        ("x/x == 1", (), "x/x"),
        ("exp(log(x)) == x", "x>=0", "log(x)"),
        ("x > 0 or 1/x < 0", (), "1/x"),
        ("where(x == 0, 1/x**2, log(x)) < 9", "0<=x<1", "1/x**2"),
        ("sqrt(a) >= 0", "a=-1", "sqrt(-1)"),
        ("x**2 > 0", (), None),
        ("x > 0 and 1/x > 0", "x>=0", None),
        ("x**2 >= 0", (), None),
    ],
)
def test_the_undefined_part_of_a_refuted_claim_is_found(claim, where, part):
    assert undefined_part(prove(claim, where).theorem) == part


@pytest.mark.parametrize("classes", [3, "any"])
@pytest.mark.parametrize(
    ("total", "where"),
    [
        ("sum(w)", ["w=1"]),
        ("sum(w)", ["w==1"]),
        ("sum(w)", ["w=a"]),
        ("(2*w*q[y]).sum()", ["w=1"]),
        ("s", ["w=1", "s=sum(w)"]),
        ("sum(u)", ["u=v", "v=2*w", "w=1"]),
        ("a", ["w=1", "a>sum(w)"]),
    ],
)
def test_the_sum_of_a_number_that_fills_a_vector_is_asked_about(total, where, classes):
    with pytest.raises(Ambiguous, match="also used as a vector"):
        analyze(f"-log(q[y]) + ({total} - w[y])*q[y]", where, classes=classes)


def test_so_is_that_sum_in_a_claimed_optimum():
    with pytest.raises(Ambiguous, match="also used as a vector"):
        assert_optimum("-w[y]*log(q[y])", "w*p/sum(w)", "w=2", classes=3)


@pytest.mark.parametrize(
    "total", ["sum(w[i])", "sum(w[y])", "mean(w)", "sum(w*q)", "sum(sum(w*y))", "sum(m)"]
)
def test_other_sums_of_such_a_number_are_not(total):
    loss = Loss(f"w[y]*q[y] + {total} + m*q[y]**2", ["w=2", "m=mean(w)"], classes=3)
    assert refuse_ambiguous_loss(loss) is None
