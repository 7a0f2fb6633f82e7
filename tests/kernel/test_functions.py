"""Every fact about each function, and every spelling of it, against the others.

The reference is the fuzzers' oracle, which shares no code with symloss. It reads the function's
spelling in the formula language.
"""

from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import arb, arb_series, fmpq

import symloss
from symloss.algebra.bridge import from_sympy, to_sympy
from symloss.formulas.derivatives import differentiate
from symloss.formulas.printing import show
from symloss.formulas.spellings import SPELLINGS
from symloss.kernel.balls import Unsure, enclose
from symloss.kernel.calculus import derivative
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected, TooBig
from symloss.kernel.functions import FUNCTIONS, KEYS, POLYGAMMAS, PRIMITIVES
from symloss.kernel.precision import precision
from symloss.kernel.terms import PI, call, num, substitute, var
from symloss.kernel.text.parser import RESERVED_NAMES, parse_formula
from symloss.numeric import bigfloat, evaluation
from symloss.numeric.arrays import in_floats
from symloss.render.export import source
from tests.fuzz import oracle
from tests.fuzz.oracle import mp, real

X = var("x")
POINTS = [Fraction(n, 100) for n in (-370, -100, -37, -36, -3, 0, 7, 50, 90, 100, 146, 420)]
# The polygamma functions share their code, so a few orders stand for all.
SOME = [key for key in FUNCTIONS if key not in POLYGAMMAS[4:-2] + POLYGAMMAS[-1:]]
each_function = pytest.mark.parametrize("key", SOME)


@pytest.fixture(autouse=True)
def few_digits():
    with mp.workdps(60):
        yield


def value(term, x=0):
    """The oracle's value, or None where there is none."""
    try:
        return real(oracle.value(show(term), x=x))
    except oracle.Undefined:
        return None


def graph(key):
    """The points that are in the function's domain, with its values."""
    pairs = [(x, value(call(key, X), x)) for x in POINTS]
    return [(x, y) for x, y in pairs if y is not None]


def close(found, expected, tolerance=1e-25):
    return abs(found - expected) <= tolerance * (1 + abs(expected))


def rational(x):
    return fmpq(x.numerator, x.denominator)


def midpoint(ball):
    return mp.mpf(ball.mid().str(45, radius=False))


def test_the_tables_have_the_same_functions():
    assert SPELLINGS.keys() == FUNCTIONS.keys()
    neither = [key for key, f in FUNCTIONS.items() if (f.definition is None) == (f.enclose is None)]
    assert neither == ["abs"]


@each_function
def test_the_kernel_has_the_domain_and_the_values(key):
    for x in POINTS:
        expected, term = value(call(key, X), x), call(key, rational(x))
        if expected is None:
            with pytest.raises(Rejected):
                context().normal(term)
            with pytest.raises(Unsure):
                enclose(term, {})
        else:
            with precision(200):
                assert close(midpoint(enclose(context().normal(term), {})), expected)


@each_function
def test_the_slope(key):
    step = Fraction(1, 10**15)
    for x, _ in graph(key):
        slope = value(FUNCTIONS[key].slope(X), x)
        if slope is None:
            assert key not in PRIMITIVES
            continue
        after, before = value(call(key, X), x + step), value(call(key, X), x - step)
        assert close((after - before) / (2 * real(step)), slope, 1e-20)
        assert close(value(differentiate(call(key, X), "x"), x), slope)


@pytest.mark.parametrize("key", [key for key in SOME if key in PRIMITIVES])
def test_balls_and_series_enclose(key):
    term = call(key, X**2 / 8 + X)
    with precision(200):
        for x in (fmpq(1, 10), fmpq(3, 2), fmpq(40)):
            for radius in (0, 0.001):
                ball = arb(x) + arb(0, radius)
                series = enclose(term, {X: arb_series([ball, 1], prec=3)})
                assert series.prec == 3
                for inside in (ball.lower(), ball.mid(), ball.upper()):
                    assert enclose(term, {X: ball}).overlaps(enclose(term, {X: inside}))
                    assert series[1].overlaps(enclose(derivative(term, "x"), {X: inside}))
                    if key != POLYGAMMAS[-2]:
                        second = derivative(derivative(term, "x"), "x")
                        assert (2 * series[2]).overlaps(enclose(second, {X: inside}))
                assert radius or series[2].rad() < 1e-30 * (1 + abs(series[2]))


@pytest.mark.parametrize("key", [key for key in SOME if FUNCTIONS[key].above is not None])
def test_a_ball_that_reaches_the_edge_of_the_domain_is_refused(key):
    edge = enclose(FUNCTIONS[key].above, {})
    for ball in (edge, edge + arb(0.5, 0.5), edge - 0.5):
        for x in (ball, arb_series([ball, 1], prec=2)):
            with pytest.raises(Unsure):
                enclose(call(key, X), {X: x})


@each_function
def test_the_other_facts(key):
    facts, f = FUNCTIONS[key], call(key, X)
    low, high, low_closed, high_closed = facts.range
    for x, y in graph(key):
        assert low is None or y > value(num(low)) or (low_closed and y == value(num(low)))
        assert high is None or y < value(num(high)) or (high_closed and y == value(num(high)))
        if facts.root is not None:
            assert mp.sign(y) == mp.sign(real(x) - value(facts.root))
        if facts.parity is not None:
            assert close(value(f, -x), facts.parity * y)
        if facts.periodic:
            assert close(value(call(key, X + 2 * PI), x), y)
        if facts.step is not None:
            assert close(value(facts.step(X), x), value(f, x + 1) - y)
        if facts.inverse is not None:
            assert close(value(facts.inverse(f), x), real(x))
        if facts.exponential is not None and (power := value(facts.exponential(X), x)) is not None:
            assert close(power, mp.exp(y))
    for point, result in facts.values.items():
        assert close(value(call(key, point)), value(result))


@pytest.mark.parametrize("key", [key for key in SOME if FUNCTIONS[key].asymptotes])
def test_the_asymptotes(key):
    for end, formula in FUNCTIONS[key].asymptotes.items():
        near = end.data * num(10) ** 600 if end.op == "oo" else end + num(10) ** -300
        ratio = bigfloat.value(call(key, near) / formula(near), {})
        assert ratio == pytest.approx(1, abs=0.01)  # W(x)/log(x) is that slow


@each_function
def test_the_spellings_in_symloss(key):
    term = call(SPELLINGS[key].key, X)
    assert parse_formula(show(call(key, X))) is term
    for x in POINTS:
        expected, point = value(term, x), {"x": evaluation.evaluate(num(rational(x)))}
        if expected is None:
            assert not np.isfinite(bigfloat.value(term, {"x": rational(x)}))
            assert not np.isfinite(in_floats(term)(np.array([float(x)]))[0])
            with pytest.raises(ArithmeticError):
                evaluation.evaluate(term, point)
            continue
        assert close(mp.mpf(evaluation.evaluate(term, point)), expected)
        assert close(midpoint(bigfloat.precise(term, {"x": rational(x)})), expected)
        assert close(in_floats(term)(np.array([float(x)]))[0], expected, 1e-12)
    for x in (fmpq(1, 2), fmpq(7, 10)):
        in_sympy, expected = to_sympy(substitute(term, {"x": num(x)})), value(call(key, x))
        assert close(mp.mpf(str(sympy.N(in_sympy, 40))), expected)
        assert close(value(from_sympy(in_sympy)), expected)


@pytest.mark.parametrize("to", ["numpy", "torch", "jax"])
def test_the_spellings_in_exported_code(to):
    library = pytest.importorskip({"numpy": "scipy", "jax": "jax.numpy"}.get(to, to))
    array = np.asarray if to == "numpy" else library.asarray
    for key in SOME[: SOME.index(POLYGAMMAS[3]) + 1]:
        body = [f"return {source.DIALECTS[to].spellings[key].format('x')}"]
        namespace = {}
        exec(source._text(to, "x", (), source.quietly(body, to)), namespace)
        points, expected = np.array(graph(key), dtype=float).T
        found = np.asarray(namespace[source.FUNCTION](array(points)))
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-6), key


def test_exported_lambertw_is_accurate_over_its_whole_domain():
    function = source.compiled("x", source.quietly(["return lambertw(x)"], "numpy"))
    sizes = 10.0 ** np.arange(-300, 301, 20)
    x = np.r_[-np.exp(-1) + 10.0 ** np.arange(-9, 0), -sizes[:15], 0, sizes, np.linspace(-0.3, 9)]
    assert function(x) == pytest.approx(in_floats(call("lambertw", X))(x), rel=1e-11, abs=0)
    assert function(np.array([np.inf])) == np.inf


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("lambertw(0) == 0 and lambertw(E) == 1 and lambertw(-1/E) == -1", None),
        ("lambertw(x)*exp(lambertw(x)) == x", "x > 0"),
        ("lambertw(x)*exp(lambertw(x)) == x", "x >= -1/E"),
        ("lambertw(x) >= -1", "x >= -1/E"),
        ("lambertw(x*exp(x)) == x", "x > 0"),
        ("lambertw(x) < x", "x > 0"),
        ("lgamma(1) == 0 and lgamma(5) == log(24) and 2*lgamma(1/2) == log(pi)", None),
        ("lgamma(x + 1) - lgamma(x) == log(x)", "x > 0"),
        ("digamma(x + 2) == digamma(x) + 1/x + 1/(x + 1)", "x > 0"),
        ("trigamma(x + 2) > 0 and polygamma(2, x) < 0 and polygamma(3, x) > 0", "x > 0"),
        ("digamma(x) < digamma(x + a)", ["x > 0", "a > 0"]),
        ("lgamma(x) < 0", "1 < x < 2"),
    ],
)
def test_true_claims_are_proved(claim, where):
    assert symloss.prove(claim, where=where).verdict == "proved"


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("lambertw(x*exp(x)) == x", "x < 0"),
        ("lambertw(-2*exp(-2)) == -2", None),
        ("lambertw(x) > -1", "x >= -1/E"),
        ("lambertw(x) < 1", "x < 1"),
        ("lgamma(x + 1) - lgamma(x) == log(abs(x))", "x > -1 and x != 0"),
        ("lgamma(x) > -0.12", "x > 0"),
        ("trigamma(x) > 0", "-1 < x < 0"),
    ],
)
def test_their_false_twins_are_refuted(claim, where):
    assert symloss.prove(claim, where=where).verdict == "refuted"


@pytest.mark.parametrize("order", ["n", "1/2", "-1", "33"])
def test_the_order_of_polygamma_is_a_small_whole_number(order):
    with pytest.raises(InputError, match="whole number from 0 to 32"):
        parse_formula(f"polygamma({order}, x)")


def test_the_last_polygamma_has_no_derivative():
    with pytest.raises(TooBig):
        derivative(parse_formula("polygamma(32, x)"), "x")


def test_no_more_names_are_ever_reserved():
    assert len(RESERVED_NAMES) == 55


@pytest.mark.parametrize("name", sorted({*KEYS, "polygamma", "gamma"} - RESERVED_NAMES))
def test_a_name_is_a_function_only_where_it_is_called(name):
    assert parse_formula(f"{name}*lgamma({name})") is var(name) * call("lgamma", var(name))
    assert symloss.Loss(f"{name}*(q - y)**2", where=f"{name} > 0").parameters == (name,)
    assert symloss.prove(f"{name} > 1", where=f"{name}=2").verdict == "proved"
    theory = symloss.Theory(f"{name}(u) = u + 7")
    assert theory.prove(f"{name}(1) == 8").verdict == "proved"


@pytest.mark.parametrize(
    ("loss", "posterior"),
    [
        ("(lambertw(q) - y)**2", "lambertw(q)"),
        ("-y*digamma(1 + q) - (1 - y)*digamma(2 - q)", "trigamma(2 - q)/(trigamma(2 - q) + "),
    ],
)
def test_a_loss_is_analysed_and_written_out(loss, posterior):
    analysis = symloss.analyze(loss)
    assert posterior in str(analysis)
    assert analysis.to_dict()["properties"]["convex"]["verdict"] == "proved"
    assert "mpmath agrees" in str(analysis)
    assert "proposition" in symloss.derive(analysis).to_latex()


def test_a_missing_product_sign_after_gamma_is_not_taken_for_lgamma():
    with pytest.raises(InputError, match=r"gamma\*\("):
        symloss.Loss("gamma(q - y)**2")
