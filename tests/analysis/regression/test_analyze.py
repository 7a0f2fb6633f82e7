"""``analyze`` with real labels: known answers, the report, messages and the command."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import symloss
from symloss.analysis.regression.cross_check import cross_check
from symloss.cli import main
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Holds, Written
from symloss.kernel.regression.findings import Learns, MinimisersAt, Place
from symloss.losses.catalog import REGRESSION_CATALOG
from symloss.numeric.evaluation import evaluate
from symloss.results.errors import Contradiction, NoPosteriorMap
from symloss.search.budget import Budget

CORPUS = json.loads((Path(__file__).parents[2] / "corpus" / "regression.json").read_text("utf-8"))
PARTS = ("link", "of", "weight", "level")


def analyze(loss, where=(), **options):
    return symloss.analyze(loss, where, regression=True, **options)


def same(first, second):
    point = {"y": 0.3, "z": 0.6, "a": 0.7, "b": 1.3, "k": 0.4, "tau": 0.2}
    return first == second or evaluate(first, point) == pytest.approx(evaluate(second, point))


@pytest.mark.parametrize("case", CORPUS, ids=lambda case: case["id"])
def test_the_corpus(case):
    free = symloss.Loss(case["loss"], case["where"], regression=True).parameters
    checks = [] if free else case["checks"]
    result = analyze(case["loss"], case["where"], at=tuple(check["labels"] for check in checks))
    record = result.to_dict()
    for name, expected in case["expect"].items():
        verdict = record["properties"][name]
        assert verdict["verdict"] == ("proved" if expected is True else "refuted")
        assert verdict["holds_iff"] == (str(expected) if free and expected is not True else None)
    if case["statistic"] is None:
        assert record["statistic"]["kind"] == "implicit"
    else:
        assert record["statistic"]["kind"] == case["statistic"]["kind"]
        assert all(same(record["statistic"][key], case["statistic"][key]) for key in PARTS)
    for check in checks:
        expected = [float(check["least"]), float(check["greatest"])]
        found = record["optimum"]["at"][check["labels"]]
        assert list(map(float, found)) == pytest.approx(expected, rel=1e-13)
    assert record["mean"]["verdict"] != "unknown"
    assert record["cross_check"]["status"] == "agrees"
    assert len(symloss.verify(result.certificate)) == len(result.theorems)


@pytest.mark.parametrize("name", REGRESSION_CATALOG)
def test_every_question_about_a_named_loss_is_answered(name):
    result = analyze(name)
    assert all(result.statistics.values())
    for verdict in result.properties.values():
        assert verdict.verdict != "unknown"
        assert verdict.verdict != "refuted" or verdict.region or not result.loss.parameters
    assert result.cross_check.status == "agrees"
    assert "unknown" not in repr(result)
    assert result._repr_markdown_()


@pytest.mark.parametrize(
    ("loss", "where", "sentence"),
    [
        (
            "abs(z-y)/y",
            "y>0",
            "It learns the median of y with each label weighted by 1/y, so it forecasts low.",
        ),
        (
            "y*(z-y)**2",
            "y>=0",
            "It learns the mean of y with each label weighted by y, so it forecasts high.",
        ),
        ("abs((y-z)/y)", "y!=0", "It learns the median of y with each label weighted by abs(1/y)."),
        ("where(y>0, (z-y)**2, 0)", (), "weighted by where(y > 0, 1, 0)"),
        ("2*(xlogy(y, y/z) - y + z)", ["y>=0", "z>0"], "It learns the mean of y."),
        ("max(0.9*(log(y)-z), 0.1*(z-log(y)))", "y>0", "exp(z) learns the 0.9 quantile of y."),
        (
            "(z-log(y))**2",
            "y>0",
            "It learns the mean of log(y), so undoing the transform forecasts low.",
        ),
        ("(sqrt(z)-sqrt(y))**2", ["y>=0", "z>0"], "sqrt(z) learns the mean of sqrt(y)"),
        ("abs(tanh(z)-y)", "-1<y<1", "tanh(z) learns the median of y."),
        ("(max(z,0)-y)**2", "y>=0", "max(z, 0) learns the mean of y."),
        ("(1/z-y)**2", ["y>0", "z>0"], "1/z learns the mean of y."),
        ("(z-(y-m)/s)**2", "s>0", "learns the mean of y."),
        ("exp(a*(y-z)) - a*(y-z)", "a!=0", "exp(a*z) learns the mean of exp(a*y)."),
        ("(z-y)**2", ["0<y<c", "0<z<1"], "It learns the mean only if c "),
        ("where(y>0, 1, 0)*(z-y)**2", "y>=0", "mean of y with each label weighted by where(y > 0"),
        ("abs(z-y)*where(y!=0, 1, 0)", (), "median of y with each label weighted by where(y != 0"),
        ("(z-1/y)**2", "y>0", "It learns the mean of 1/y."),
        ("(z-y)**2", "z>0", "It learns the mean of y, as nearly as the range of z allows."),
        ("a*abs(z-y) + (1-a)*(z-y)**2", "0<=a<=1", "It learns the median only if a = 1."),
        ("where(abs(z-y)<=1, 0, 1)", (), "What it learns was not found."),
    ],
)
def test_the_report_opens_in_plain_words(loss, where, sentence):
    assert sentence in repr(analyze(loss, where)).split("\n\n")[1]


def test_a_clipped_statistic_is_not_passed_off_as_the_statistic():
    result = analyze("(z-y)**2", "z>0")
    assert (result.statistic.kind, result.statistic.clipped.kind) == ("implicit", "mean")
    assert (result.learns_mean.verdict, result.mean) == ("refuted", None)


def test_a_tie_at_the_end_of_the_labels_refutes_the_mean():
    assert analyze("(max(z,0)-y)**2", "y>=0").learns_mean.verdict == "refuted"


@pytest.mark.parametrize(
    ("gradient", "verdicts"),
    [
        ("z - y", ["proved", "refuted", "proved"]),
        ("y - z", ["refuted", "refuted", "refuted"]),
        ("sign(z - y)", ["refuted", "proved", "proved"]),
        ("(z - y)/(1 + (z - y)**2)", ["refuted", "refuted", "refuted"]),
    ],
)
def test_a_loss_that_is_given_by_its_gradient(gradient, verdicts):
    result = analyze(gradient, form="gradient")
    assert [verdict.verdict for verdict in result.properties.values()] == verdicts


@pytest.mark.parametrize(
    ("loss", "where", "labels", "expected"),
    [
        ("gaussian", (), "1,1.2", {"mean": "11/10", "variance": "1/100"}),
        ("gaussian", (), "3,3", {"mean": "3", "variance": "0"}),
        ("laplace", (), "1,2,4,9", {"location": "[2, 4]", "scale": "5/2"}),
        ("interval-score", "alpha=1/2", "1,2,4,9,11", {"lower": "2", "upper": "9"}),
    ],
)
def test_several_outputs(loss, where, labels, expected):
    result = analyze(loss, where, at=labels)
    assert {name: str(best) for name, best in result.optima[labels].items()} == expected
    assert all(best.certified for best in result.optima[labels].values())
    assert result.convex.verdict == "not_applicable"


def test_seven_quantiles_at_once():
    levels = ["1/50", "1/10", "1/4", "1/2", "3/4", "9/10", "49/50"]
    parts = (f"max({t}*(y-q{k}), ({t}-1)*(y-q{k}))" for k, t in enumerate(levels))
    result = analyze(f"({' + '.join(parts)})/7", outputs=[f"q{k}" for k in range(7)], at="1,2,7,9")
    assert [statistic.level for statistic in result.statistic.values()] == levels
    assert repr(result.optima["1,2,7,9"]["q3"]) == "<[2, 7], certified>"


def test_outputs_may_be_named_in_any_order():
    result = symloss.analyze("s + (y-m)**2*exp(-s)", outputs="s,m", at=[1, 1.2])
    assert (result.statistic["s"].link, result.statistic["m"].of) == ("exp(s)", "y")
    assert result.to_dict()["optimum"]["at"]["1,1.2"]["s"][0].startswith("-4.605170185988091")


@pytest.mark.parametrize(
    ("loss", "advice"),
    [
        ("z - y*log(z)", 'the output z a range, such as: --where "z>0"'),
        ("abs(z-y)/y", 'the label y a range, such as: --where "y>0"'),
        ("(log(1+z) - log(1+y))**2", '--where "z>-1" --where "y>-1"'),
        ("(z-y)**2/k", 'the parameter k a range, such as: --where "k>0"'),
        ("-y*log(z) - (1-y)*log(1-z)", '--where "z>0" --where "z<1"'),
    ],
)
def test_an_undefined_loss_names_the_variable_and_the_range(loss, advice):
    with pytest.raises(InputError) as caught:
        analyze(loss)
    assert advice in str(caught.value)


def test_the_cross_check_catches_a_false_finding():
    loss = symloss.Loss("abs(z-y) + (z-y)**2", regression=True).meaning
    zero, one, z, y = map(Written, "01zy")
    wrong_place = MinimisersAt((zero,), (one,), (Place("z", ((one, one),), True),))
    with pytest.raises(Contradiction):
        cross_check(loss, [wrong_place], [{}], Budget())
    tilted = symloss.Loss("(z-y)**2 + z/1000", regression=True).meaning
    found = cross_check(tilted, [Learns("z", "mean", z, y, one)], [{}], Budget())
    assert found.digits < 7
    cauchy = symloss.Loss("log(1 + (z-y)**2)", regression=True).meaning
    assert cross_check(cauchy, [Holds("convex")], [{}], Budget()).status == "inconclusive"


def test_export_writes_the_map_to_the_mean():
    namespace = {}
    exec(symloss.export("softplus(z) - y*log(softplus(z))", "y>=0", regression=True), namespace)
    assert list(namespace["to_mean"]([0, 1000])) == pytest.approx([0.693147, 1000])
    with pytest.raises(NoPosteriorMap, match="no map to the mean"):
        symloss.export("msle")


@pytest.mark.parametrize(
    ("name", "status"), [("learns_median", 0), ("learns-mean", 1), ("proper", 2)]
)
def test_require(name, status):
    run = CliRunner().invoke(main, ["analyze", "abs(z-y)", "--regression", "--require", name])
    assert run.exit_code == status
