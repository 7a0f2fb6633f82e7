"""What the text of a regression loss and each of its findings mean."""

import pytest

import symloss
from symloss.formulas.printing import show
from symloss.kernel.certificate import goal_of
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.regression.pieces import is_continuous, pieces_of
from symloss.kernel.regression.reading import read_regression
from symloss.kernel.regression.statement import RegressionStatement
from symloss.kernel.terms import TRUE, call, substitute
from tests.kernel.regression.uses import provable, written
from tests.kernel.uses import term

SQUARED, ABSOLUTE, CAUCHY = "(z - y)**2", "abs(z - y)", "log(1 + (z - y)**2)"
GAUSSIAN = {"regression": "log(v) + (y - m)**2/v", "where": ["v>0"], "outputs": ["m", "v"]}


def spec(loss):
    if isinstance(loss, dict):
        return loss
    text, *where = (loss,) if isinstance(loss, str) else loss
    found = {"regression": text, "where": [x for x in where if x != "gradient"]}
    return found | ({"form": "gradient"} if "gradient" in where else {})


def interval(loss, name):
    low, high, low_closed, high_closed = read_regression(spec(loss)).ranges[name]
    return f"{'[' if low_closed else '('}{show(low)}, {show(high)}{']' if high_closed else ')'}"


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ([], "(-oo, oo)"),
        (["0<z<=1"], "(0, 1]"),
        (["1>=z", "z>=0"], "[0, 1]"),
        (["1 + 2*z > 0"], "(-1/2, oo)"),
        (["1 - z >= 0"], "(-oo, 1]"),
        (["2*z > z"], "(0, oo)"),
        (["z < 2*z"], "(0, oo)"),
        (["z>0", "z>=1"], "[1, oo)"),
        (["z>=1", "z>0"], "[1, oo)"),
        (["z<1", "z<=0"], "(-oo, 0]"),
        (["z<=0", "z<1"], "(-oo, 0]"),
        (["z>0", "z>=0"], "(0, oo)"),
        (["z>=0", "z>0"], "(0, oo)"),
        (["z>=0", "z>=log(1)"], "[log(1), oo)"),
        (["z>c", "z>=c"], "(c, oo)"),
        (["log(c)<z"], "(log(c), oo)"),
        (["z>c", "c=2"], "(2, oo)"),
    ],
)
def test_the_range_of_an_output(where, expected):
    assert interval((SQUARED, *where), "z") == expected


def test_conditions_go_to_the_label_the_outputs_and_the_parameters():
    loss = read_regression(spec(("abs(z - y)/abs(y)**p", "y != 0 and y < 9", "p > 0", "0<z<c")))
    assert show(loss.labels) == "y != 0 and y < 9"
    assert written(loss.domain) == "(p > 0 and 0 < c)"
    assert loss.parameters == ("c", "p")
    assert written(loss.everywhere) == "(p > 0 and 0 < c and y != 0 and y < 9 and z > 0 and z < c)"
    assert show(loss.ranges["y"].high) == "9"


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        ("z**2", "no label y"),
        ("(q - y)**2", r"Write: \(z - y\)"),
        ("(x - y)**2", "no output z"),
        ("lg(z)", "unknown function lg"),
        ("e**z - y*z", "Euler"),
        ((SQUARED, "z>y"), "ties y to z"),
        ((SQUARED, "y=1"), "y is the label"),
        ((SQUARED + "*k", "k=z"), "z is the model's output"),
        ((SQUARED, "z!=0"), "is an interval"),
        ((SQUARED, "z**2>1"), "is an interval"),
        ((SQUARED, "z + z**2>1"), "is an interval"),
        ((SQUARED, "c*z>1"), "is an interval"),
        ((SQUARED, "z + exp(z)>1"), "is an interval"),
        ((SQUARED, "exp(z)>1"), "is an interval"),
        ((SQUARED, "log(z)>1"), "is an interval"),
        ((SQUARED, "z<0 or z>1"), "is an interval"),
        ((SQUARED, "z>a", "z>b"), "two lower bounds"),
        ((SQUARED, "k>0"), "not in the formula"),
        ("left*(z - y)**2", "rename the parameter"),
        ({"regression": SQUARED, "form": "f"}, "--form is gradient"),
        (GAUSSIAN | {"form": "gradient"}, "only one"),
        (GAUSSIAN | {"outputs": ["m", "s"]}, "names s"),
        (GAUSSIAN | {"outputs": ["m", "m"]}, "different names"),
        (GAUSSIAN | {"outputs": ["m", "y"]}, "different names"),
        (GAUSSIAN | {"outputs": [f"m{k}" for k in range(21)]}, "limit"),
        (GAUSSIAN | {"regression": "z*m*v*y"}, "rename the parameter"),
    ],
)
def test_text_that_is_refused(loss, message):
    with pytest.raises(InputError, match=message):
        read_regression(spec(loss))


def holds_at(condition, x):
    return context().truth(substitute(condition, {"x": term(x)}))


@pytest.mark.parametrize(
    ("formula", "x", "slope", "regular", "smooth"),
    [
        ("abs(x)", "2", "1", True, True),
        ("abs(x)", "-2", "-1", True, True),
        ("abs(x)", "0", None, False, False),
        ("max(x, 2*x)", "-1", "1", True, True),
        ("min(x, 2*x)", "-1", "2", True, True),
        ("max(x, x)", "1", "1", True, False),
        ("min(3*x, x + 2*x)", "1", "3", True, False),
        ("abs(abs(x) - 1)", "1", None, False, False),
        ("abs(abs(x) - 1)", "-1", None, False, False),
        ("where(0*x == 0, abs(x), 0)", "0", None, False, False),
        ("where(pi - pi == 0, abs(x), 0)", "0", None, False, False),
        ("where(pi - pi == 0, abs(x), 0)", "1", "1", True, True),
        ("sqrt(x**2)", "0", None, False, False),
        ("sqrt(x**2)", "-3", "-1", True, True),
        ("max(x, 0)**(3/2)", "-1", "0", True, True),
        ("where(x > 0 and log(x) > 0, x, 2*x)", "-1", "2", True, True),
        ("where(not (x < 0 or x > 1), x**2, 5*x)", "1/2", "1", True, True),
        ("where(x <= 0, x, 2*x)", "1", "2", True, True),
        ("where(pi > 0, abs(x), 0)", "0", None, False, False),
        ("where(x != 1, tanh(x), 0)", "0", "1", True, True),
    ],
)
def test_the_slope_of_a_formula_with_kinks(formula, x, slope, regular, smooth):
    pieces = pieces_of(term(formula), "x")
    assert (holds_at(pieces.regular, x), holds_at(pieces.smooth, x)) == (regular, smooth)
    if slope is not None:
        assert context().normal(substitute(pieces.derivatives[1], {"x": term(x)})) is term(slope)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("where(x > 0, x, 0)", True),
        ("where(x > 0, 2, 1)*x", True),
        ("where(pi - pi == 0, x, x + 1)", True),
        ("where(x > 0, 1, 0)", False),
        ("where(x >= 0, 1, 0)", False),
        ("where(x == 0, 1, 0)", False),
        ("where(where(x > 0, 1, -1) > 0, 1, 0)", False),
        ("abs(where(x < 0, x - 1, x))", False),
        ("where(x > 1, 0, where(x < 0, 1, 0))", False),
    ],
)
def test_continuity_at_zero(formula, expected):
    assert holds_at(is_continuous(term(formula), "x"), "0") is expected


def test_too_many_kinks_are_refused():
    with pytest.raises(Rejected, match="too many kinks"):
        pieces_of(term(" + ".join(f"abs(x - {k})" for k in range(8))), "x")
    with pytest.raises(Rejected, match="too many kinks"):
        is_continuous(term(" + ".join(f"where(x > {k}, x**{k}, 0)" for k in range(1, 12))), "x")


@pytest.mark.parametrize("kink", [call("where", TRUE, term("x"), 0), call("max", term("x"), 0, 1)])
def test_a_kink_that_no_text_gives_is_refused(kink):
    with pytest.raises(Rejected):
        pieces_of(kink, "x")


def refutes(loss, name, **values):
    finding = {"property": name, "verdict": "refuted", "counterexample": values}
    return provable(goal_of(RegressionStatement(spec(loss)), finding)) is not None


def two(low, high, p, z, **others):
    return {"y_low": low, "y_high": high, "p_high": p, "z": z, **others}


def chord(y, left, middle, right):
    return {"y": y, "left": left, "middle": middle, "right": right}


@pytest.mark.parametrize(
    ("loss", "name", "values"),
    [
        (ABSOLUTE, "learns_mean", two("0", "3", "1/3", "1")),
        (ABSOLUTE, "learns_mean", two("0", "2", "1/2", "1", z_other="0")),
        ("-(z - y)**2", "learns_mean", two("0", "0", "1/2", "0")),
        ((SQUARED, "z>0"), "learns_mean", two("-1", "-1", "1/2", "-1")),
        ((SQUARED, "z<0"), "learns_mean", two("1", "1", "1/2", "1")),
        (SQUARED, "learns_median", two("0", "3", "1/3", "0", z_other="1")),
        (SQUARED, "learns_median", two("0", "3", "2/3", "3", z_other="2")),
        (SQUARED, "learns_median", two("0", "2", "1/2", "0", z_other="1")),
        (SQUARED, "learns_median", two("0", "2", "1/2", "2", z_other="1")),
        (ABSOLUTE, "mean_recoverable", two("0", "3", "1/3", "0", y="0")),
        (("k*abs(z - y)", "k>=0"), "learns_median", two("0", "0", "1/2", "0", z_other="1", k="0")),
        (CAUCHY, "convex", chord("0", "1", "2", "3")),
        (CAUCHY, "convex", {"y": "0", "z": "2"}),
        (CAUCHY, "convex", {"y": "0", "left": "1", "right": "2"}),
    ],
)
def test_a_counterexample_is_accepted(loss, name, values):
    assert refutes(loss, name, **values)


@pytest.mark.parametrize(
    ("loss", "name", "values"),
    [
        # Not a distribution, or not its statistic
        (SQUARED, "learns_mean", two("0", "3", "1/3", "2")),
        (SQUARED, "learns_mean", two("0", "3", "1/3", "0")),
        (SQUARED, "learns_mean", two("0", "3", "1/3", "2", z_other="1")),
        (ABSOLUTE, "learns_mean", two("0", "3", "2", "6")),
        (ABSOLUTE, "learns_mean", two("0", "3", "0", "0", z_other="0")),
        (SQUARED, "learns_median", two("0", "3", "2", "3", z_other="6")),
        ((ABSOLUTE, "y>0"), "learns_mean", two("0", "3", "1/3", "1")),
        ((ABSOLUTE, "y>0"), "learns_mean", two("0", "3", "1/3", "1", z_other="0")),
        (ABSOLUTE, "learns_median", two("0", "3", "1/3", "3", z_other="0")),
        (ABSOLUTE, "learns_median", two("0", "3", "2/3", "0", z_other="3")),
        (ABSOLUTE, "learns_median", two("0", "3", "1/3", "1")),
        (ABSOLUTE, "learns_median", two("0", "3", "1/3", "-1")),
        (ABSOLUTE, "learns_median", two("0", "3", "2/3", "1")),
        (ABSOLUTE, "learns_median", two("0", "3", "2/3", "4")),
        (ABSOLUTE, "learns_median", two("0", "3", "1/2", "4")),
        (ABSOLUTE, "learns_median", two("0", "3", "1/2", "-1")),
        (ABSOLUTE, "learns_median", two("3", "0", "1/2", "3", z_other="1")),
        (SQUARED, "learns_median", two("3", "0", "1/3", "3", z_other="2")),
        # Not beaten
        (SQUARED, "learns_mean", two("0", "2", "1/2", "1")),
        (SQUARED, "learns_mean", two("0", "2", "1/2", "1", z_other="1")),
        (SQUARED, "learns_mean", two("0", "2", "1/2", "1", z_other="2")),
        ("(z - y)**4", "learns_mean", two("0", "0", "1/2", "0")),
        (ABSOLUTE, "learns_median", two("0", "2", "1/2", "1", z_other="2")),
        (ABSOLUTE, "learns_median", two("0", "2", "1/3", "0")),
        (("z - y*log(abs(z) + 1)", "z>=0"), "learns_mean", two("0", "0", "1/2", "0")),
        (("z - y*log(abs(z) + 1)", "z>0"), "learns_mean", two("0", "0", "1/2", "0")),
        (("(z - y)**2 - z", "z<=0"), "learns_mean", two("0", "0", "1/2", "0")),
        (("(z - y)**2 + z", "z>=0"), "learns_mean", two("0", "0", "1/2", "0", z_other="-1/2")),
        (("k*abs(z - y)", "k>0"), "learns_median", two("0", "0", "1/2", "0", z_other="1", k="0")),
        # The means agree, or the output is no minimiser for both
        (SQUARED, "mean_recoverable", two("0", "2", "1/2", "1", y="1")),
        (SQUARED, "mean_recoverable", two("0", "2", "1/2", "1", y="0")),
        (SQUARED, "mean_recoverable", two("0", "2", "1/2", "0", y="0")),
        (ABSOLUTE, "mean_recoverable", two("3", "0", "2/3", "0", y="0")),
        # Convex after all
        (SQUARED, "convex", chord("0", "1", "2", "3")),
        (ABSOLUTE, "convex", chord("0", "1", "2", "3")),
        (SQUARED, "convex", chord("0", "2", "1", "3")),
        (SQUARED, "convex", chord("0", "1", "3", "2")),
        ((CAUCHY, "z<1"), "convex", chord("0", "0", "2", "9")),
        ((CAUCHY, "y>0"), "convex", chord("0", "1", "2", "3")),
        (ABSOLUTE, "convex", {"y": "0", "z": "1"}),
        ((CAUCHY, "z<1"), "convex", {"y": "0", "z": "2"}),
        ((CAUCHY, "y>0"), "convex", {"y": "0", "z": "2"}),
        ("where(z == y, -(z - y)**2, abs(z - y))", "convex", {"y": "0", "z": "0"}),
        (SQUARED, "convex", {"y": "0", "left": "2", "right": "1"}),
        (ABSOLUTE, "convex", {"y": "0", "left": "1", "right": "2"}),
        ("where(z == y, 5*z, abs(z - y))", "convex", {"y": "0", "left": "0", "right": "1"}),
        ("where(z == y, -5*z, abs(z - y))", "convex", {"y": "0", "left": "-1", "right": "0"}),
        ("-z**2 + 0*y", "convex", {"y": "log(-1)", "z": "0"}),
    ],
)
def test_a_false_counterexample_is_not(loss, name, values):
    assert not refutes(loss, name, **values)


MEAN = {"output": "z", "statistic": "mean", "link": "z", "of": "y", "weight": "1"}
MEAN |= {"level": None, "clipped": False}


def place(output, *intervals, exact=True):
    return {"output": output, "intervals": [list(x) for x in intervals], "exact": exact}


def at(*places):
    return {"labels": ["0", "2"], "weights": ["1", "1"], "minimisers": list(places)}


def failing(name, values):
    return {"property": name, "verdict": "refuted", "counterexample": values}


@pytest.mark.parametrize(
    ("loss", "finding"),
    [
        (SQUARED, {"verdict": "proved"}),
        (SQUARED, {"property": "proper", "verdict": "proved"}),
        (SQUARED, {"property": "mean_recoverable", "verdict": "proved"}),
        (SQUARED, {"property": "convex", "holds_iff": "y > 0"}),
        (SQUARED, {"optimum": "p"}),
        (SQUARED, failing("convex", two("0", "1", "1/2", "0", z_other="1"))),
        (SQUARED, failing("convex", two("0", "1", "1/2", "0"))),
        (ABSOLUTE, failing("learns_median", two("0", "3", "1/3", "0", y="0"))),
        (CAUCHY, failing("learns_mean", chord("0", "1", "2", "3"))),
        (CAUCHY, failing("learns_mean", {"y": "0", "z": "2"})),
        (CAUCHY, failing("learns_mean", {"y": "0", "left": "1", "right": "2"})),
        (("z - y", "gradient"), failing("convex", chord("0", "1", "2", "3"))),
        (GAUSSIAN, {"property": "convex", "verdict": "proved"}),
        (SQUARED, MEAN | {"output": "q"}),
        (SQUARED, MEAN | {"statistic": "mode", "level": "1/2"}),
        (SQUARED, MEAN | {"statistic": "quantile"}),
        (SQUARED, MEAN | {"level": "1/3"}),
        (SQUARED, MEAN | {"link": "z - y"}),
        (SQUARED, MEAN | {"of": "z"}),
        (SQUARED, MEAN | {"weight": "z"}),
        (SQUARED, MEAN | {"statistic": "quantile", "level": "y"}),
        (SQUARED, MEAN | {"clipped": 0}),
        (SQUARED, MEAN | {"note": ""}),
        (SQUARED, {"leans": True, "of": "y", "weight": "y"}),
        (SQUARED, {"leans": 0, "of": "y", "weight": "y"}),
        (SQUARED, {"leans": 1, "of": "y", "weight": "z"}),
        (SQUARED, {"output": "z", "equation": "k"}),
        (SQUARED, at()),
        (SQUARED, at("z")),
        (SQUARED, at(place("z", ["1"]))),
        (SQUARED, at(place("z", ["y", "y"]))),
        (SQUARED, at(place("z", ["1", "1"])) | {"weights": ["1"]}),
        (SQUARED, at(place("z", ["1", "1"])) | {"weights": [], "labels": []}),
        (GAUSSIAN, at(place("m", ["1", "1"]))),
        (GAUSSIAN, at(place("m", ["0", "2"], exact=False), place("v", ["1", "1"]))),
        (GAUSSIAN, at(place("m", ["0", "oo"]), place("v", ["1", "1"]))),
    ],
)
def test_a_malformed_finding_is_refused(loss, finding):
    with pytest.raises(Rejected):
        goal_of(RegressionStatement(spec(loss)), finding)


@pytest.mark.parametrize(
    "change", [{"loss": ABSOLUTE}, {"regression": False}, {"regression": SQUARED}, {"loss": None}]
)
def test_a_certificate_is_about_its_own_loss_with_real_labels(change):
    stored = symloss.analyze(SQUARED, regression=True).certificate
    assert (stored["loss"], stored["regression"]) == (SQUARED, True)
    assert symloss.verify(stored)
    with pytest.raises(Rejected):
        symloss.verify({key: x for key, x in (stored | change).items() if x is not None})


def claim(loss, finding):
    return written(goal_of(RegressionStatement(spec(loss)), finding).claim.args[1])


def test_a_finding_about_one_output_holds_for_all_values_of_the_others():
    loss = GAUSSIAN | {"regression": "k*log(v) + (y - m)**2/v", "where": ["v>0", "k>0"]}
    exists, _ = goal_of(RegressionStatement(loss), MEAN | {"output": "m", "link": "m"}).claim.args
    parts = "defined((y - m)**2/v) and defined(k*log(v))"
    assert written(exists) == f"(holds((k > 0 and v > 0)) -> ({parts}))"
    assert claim(loss, MEAN | {"output": "m", "link": "m"}) == (
        "(holds((k > 0 and v > 0)) -> statistic(m, y, 1, 1/2, ('mean', False)))"
    )
    assert claim(loss, {"output": "v", "equation": "v"}) == "(holds(k > 0) -> proportional(v))"


@pytest.mark.parametrize(
    ("loss", "share"),
    [
        ("(abs(a - y) + abs(b - y) + y)/3", "abs(a - y)/3"),
        ("b*(a + y)/(1 + y)", "b*a/(1 + y)"),
        ("(a + b)*(a + y)", "(a + b)*(a + y)"),
        ("y/(a + b)", "y/(a + b)"),
        ("(a + y)/(a + b)", "(a + y)/(a + b)"),
        ("exp(a + b) + y", "exp(a + b)"),
    ],
)
def test_an_output_keeps_all_of_the_loss_that_moves_with_it(loss, share):
    statement = RegressionStatement({"regression": loss, "outputs": ["a", "b"]})
    assert statement.model("a").given is term(share)


@pytest.mark.parametrize(
    ("where", "domain"),
    [("0<y<c", "0 < c"), ("0<=y<c", "0 < c"), ("0<=y<=c", "0 <= c"), ("0<=z<=c", "0 < c")],
)
def test_parameters_that_leave_no_label_or_output_are_out_of_range(where, domain):
    assert show(read_regression(spec((SQUARED, where))).domain) == domain


def test_each_output_has_its_place_given_the_earlier_ones():
    loss = {"regression": "k*a*b*c*y", "where": ["k>0", "a>0", "c>0"], "outputs": ["a", "b", "c"]}
    places = place("a", ["1", "1"], ["2", "3"]), place("b", ["4", "4"]), place("c", ["0", "oo"])
    labels, in_a = "[[0, 2], [1, 1]]", "(a == 1 or (a >= 2 and a <= 3))"
    assert claim(loss, at(*places)) == (
        f"((holds((k > 0 and c > 0)) -> real_minimisers({labels}, [1, 1, 2, 3], True))"
        " and (holds(k > 0) -> (1 > 0 and 1 > 0 and 2 > 0 and 3 > 0))"
        f" and (holds((k > 0 and {in_a} and c > 0)) -> real_minimisers({labels}, [4, 4], True))"
        " and (holds(k > 0) -> True)"
        f" and (holds((k > 0 and {in_a} and b == 4)) -> real_minimisers({labels}, [0, oo], True)))"
    )


@pytest.mark.parametrize(
    ("loss", "finding", "words"),
    [
        (SQUARED, MEAN, "(real labels): z is a minimiser exactly when z is the mean of y"),
        (
            ("z - y", "gradient"),
            MEAN | {"clipped": True},
            "gradient): z is a minimiser exactly when z is as close as",
        ),
        (
            SQUARED,
            MEAN | {"statistic": "quantile", "level": "1/3", "weight": "y"},
            "a 1/3 quantile of y, weighted by y",
        ),
        (SQUARED, {"leans": -1, "of": "y", "weight": "1/y"}, "no statistic above"),
        (SQUARED, {"leans": 1, "of": "y", "weight": "y"}, "no statistic below"),
        (SQUARED, at(place("z", ["0", "2"], exact=False)), "in z lie in [0, 2]"),
        (GAUSSIAN, at(place("m", ["1", "1"]), place("v", ["1", "1"])), "in m are 1; then the"),
    ],
)
def test_what_a_finding_is_said_to_establish(loss, finding, words):
    statement = RegressionStatement(spec(loss))
    assert words in statement.describe(statement.read_finding(finding))
