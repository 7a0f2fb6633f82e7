"""What ``analyze`` says of well-known losses of several classes."""

import json
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy
from click.testing import CliRunner

import symloss
from symloss import Contradiction, Loss, Rejected, analyze, verify
from symloss.analysis.classes.cross_check import ClassChecker
from symloss.analysis.classes.driver import class_study
from symloss.cli import main
from symloss.kernel.findings import common_finding
from symloss.losses.catalog import CLASS_CATALOG
from symloss.search.budget import Budget
from symloss.testing import assert_lacks, assert_optimum, assert_property

NAMES = ("proper", "strictly_proper", "calibrated", "convex", "hessian_positive")
MARKS = {"proved": "+", "refuted": "-", "unknown": "?", "not_applicable": "."}
WEIGHTS = "w=[1, 2, 3]"
SAMPLE = Path(__file__).with_name("certificate-v1.json")


def marks(result):
    return "".join(MARKS[result.properties[name].verdict] for name in NAMES)


def checked(loss, where=(), **options):
    """An analysis whose certificate has survived a trip through JSON."""
    result = analyze(loss, where, **options)
    theorems = verify(json.loads(json.dumps(result.certificate)))
    assert [t.finding for t in theorems] == [t.finding for t in result.theorems]
    return result


@pytest.mark.parametrize(
    ("loss", "where", "classes", "expected"),
    [
        ("-sum(y*log(q))", (), "any", "+++++"),
        ("-sum(y*log(softmax(z)))", (), "any", "+++++"),
        ("sum(y*log(y/q))", (), 4, "+++++"),
        ("brier", (), "any", "+++++"),
        ("sum((softmax(z) - y)**2)", (), 3, "+++-+"),
        ("1 - sum(y*q)/sqrt(sum(q**2))", (), 2, "+++-+"),
        ("spherical", (), 5, "+++-+"),
        ("pseudospherical", "alpha=3", "any", "+++-+"),
        ("tsallis", "alpha=4", 3, "+++-+"),
        ("-sum(w*y*log(q))", WEIGHTS, 3, "---++"),
        ("weighted-cross-entropy", (), "any", "---++"),
        ("w[y]*sum((q-y)**2)", WEIGHTS, 3, "---++"),
        ("sum(w*(q-y)**2)", WEIGHTS, 3, "+++++"),
        ("-sum(w*y*log(q))", "w=[1, 0, 2]", 3, "---+-"),
        ("label-smoothing", "eps=0.1", 1000, "--+++"),
        ("focal", "gamma=2", 50, "--+++"),
        ("softmax-focal", "gamma=2", 3, "--+-+"),
        ("mae", (), "any", "--++-"),
        ("-log(q[y] + 1e-7)", (), 3, "--++-"),
        ("rps", (), 3, "+++++"),
        ("-log(q[y]) - q[y]/norm(q)", (), "any", "+++-+"),
        ("-log(softmax(softmax(z))[y])", (), 4, "--+--"),
        ("sum(log(cosh(q-y)))", (), 3, "--+++"),
        ("sum(abs(q-y)**1.5)", (), "any", "--+++"),
        ("logsumexp(z - m*y) - z[y]", "m>0", "any", "--+++"),
        ("dice", (), 2, "--+-+"),
        ("crammer-singer", (), 5, "---+-"),
        ("weston-watkins", (), 3, "---+-"),
        ("weston-watkins", (), 2, "--++-"),
    ],
)
def test_on_the_simplex_or_through_softmax(loss, where, classes, expected):
    assert marks(checked(loss, where, classes=classes)) == expected


@pytest.mark.parametrize(
    ("loss", "classes", "expected"),
    [
        ("sum((q-y)**2)", "any", "+++++"),
        ("bce", 3, "+++++"),
        ("-sum(y*log(q))", 3, "---+-"),
        ("mae", 2, "--++-"),
        ("mae", 3, "---+-"),
        ("one-vs-all", "any", "..+++"),
        ("hinge", 3, "..-+-"),
        ("logsumexp(z) - z[y] + logsumexp(z)**2/10000", 2, "..?-?"),
        ("1 - sum(y*q)/sqrt(sum(q**2))", 3, "+-?--"),
    ],
)
def test_with_independent_outputs(loss, classes, expected):
    assert marks(checked(loss, classes=classes, independent=True)) == expected


@pytest.mark.parametrize(
    ("loss", "name", "condition"),
    [
        (Loss("softmax-focal"), "convex", "gamma == 0"),
        (Loss("label-smoothing", classes="any"), "proper", "eps == 0"),
        (Loss("weighted-cross-entropy", "w=[1,a,b]", classes=3), "calibrated", "a == 1 and b == 1"),
        (Loss("gce", classes=3), "hessian_positive", "a < 1"),
        (Loss("-log_softmax(z/T)[y]", "T>0", classes=3), "strictly_proper", "T == 1"),
        (Loss("r-family", classes="any", independent=True), "convex", "0 <= r <= 1"),
    ],
)
def test_conditions_on_parameters(loss, name, condition):
    found = checked(loss).properties[name].to_dict()["holds_iff"]
    assert sorted(found.split(" and ")) == sorted(condition.split(" and "))


def test_optimum_and_posterior_undo_each_other():
    result = analyze("label-smoothing", classes="any")
    p, q, eps, n = sympy.symbols("p q eps N")
    assert sympy.simplify(result.optimum - ((1 - eps) * p + eps / n)) == 0
    assert sympy.simplify(result.posterior.subs(q, result.optimum) - p) == 0
    assert result.cross_check.status == "agrees"


def test_a_counterexample_has_the_lower_risk():
    point = analyze("focal", "gamma=2", classes=3).proper.counterexample
    p, q = (np.array(point[key], dtype=float) for key in "pq")
    assert sum(point["p"]) == sum(point["q"]) == 1
    assert -p @ ((1 - q) ** 2 * np.log(q)) < -p @ ((1 - p) ** 2 * np.log(p))


def test_a_certified_optimum_is_stationary():
    result = checked("focal", "gamma=2", classes=3, at=[0.6, 0.3, 0.1])
    q = np.array(result.optimum_at("0.6, 0.3, 0.1"), dtype=float)
    slopes = np.array([0.6, 0.3, 0.1]) * (2 * (1 - q) * np.log(q) - (1 - q) ** 2 / q)
    assert q.sum() == pytest.approx(1) and np.ptp(slopes) < 1e-12
    assert result.cross_check.digits == 30


@pytest.mark.parametrize(
    "p", ["1/2,1/4,1/4", "[0.5 0.25 0.25]", [Fraction(1, 2), "1/4", 0.25], np.array([2, 1, 1]) / 4]
)
def test_ways_to_write_a_posterior(p):
    result = analyze("-sum(w*y*log(q))", {"w": np.array([1, 2, 4])}, classes=3, at=p)
    assert list(result.to_dict()["optimum"]["at"].values()) == ["[0.25, 0.25, 0.5]"]


@pytest.mark.parametrize(
    ("loss", "where", "count"),
    [
        ("focal", {"gamma": 0.5}, 5),
        ("-y*(1-q)**2*log(q) - (1-y)*q**2*log(1-q)", {}, 3),
        ("alpha-focal", {"gamma": 2, "alpha": list(range(1, 13))}, 12),
        ("-log_softmax(z/2 + b)[y]", {"b": [0, 1, -1]}, 3),
    ],
)
def test_mpmath_agrees_with_certified_optima(loss, where, count):
    p = [Fraction(2 * k, count * (count + 1)) for k in range(1, count + 1)]
    record = checked(loss, where, classes=count, at=p).to_dict()
    assert all(record["optimum"]["at"].values()) and record["cross_check"]["digits"] == 30


def test_optima_on_the_boundary_and_ties():
    assert analyze("mae", classes="any").optimum_at([0.2, 0.5, 0.2, 0.1]) == (0, 1, 0, 0)
    assert analyze("mae", classes=3).optimum_at([0.4, 0.4, 0.2]) is None
    twice = analyze("-log(softmax(softmax(z))[y])", classes=4)
    assert twice.optimum_at([0.6, 0.25, 0.1, 0.05]) == (1, 0, 0, 0)


def numbered(term, count):
    return " + ".join(f"y[{k}]*({term(k)})" for k in range(count))


def test_a_formula_that_numbers_its_classes_is_decided_like_its_vector_form():
    total = "log(exp(z[0]) + exp(z[1]) + exp(z[2]))"
    smoothed = numbered(lambda k: f"{total} - 0.9*z[{k}] - (z[0] + z[1] + z[2])/30", 3)
    assert marks(checked(smoothed, classes=3)) == "--+++"
    assert_optimum(Loss(smoothed, classes=3), "0.9*p + 1/30")
    weighted = numbered(lambda k: f"-{k + 1}*log(q[{k}])", 3)
    assert_optimum(Loss(weighted, classes=3), "[1, 2, 3]*p/sum([1, 2, 3]*p)")
    spherical = numbered(lambda k: f"-q[{k}]/sqrt(q[0]**2 + q[1]**2 + q[2]**2)", 3)
    assert marks(checked(spherical, classes=3)) == "+++-+"


def test_pytorch_losses():
    nn = pytest.importorskip("torch").nn
    result = checked(nn.CrossEntropyLoss(label_smoothing=0.1), output="logit", classes=5)
    assert marks(result) == "--+++"
    assert result.optimum.subs("p", 0) == sympy.Rational(1, 50)
    assert marks(checked(nn.MultiMarginLoss(), output="logit", classes=4)) == "---+-"


def test_the_assertions():
    weighted = Loss("-w[y]*log(q[y])", "w>0", classes="any")
    assert_property(Loss("mmi"), "strictly_proper", "hessian_positive")
    assert_lacks(weighted, "proper", "calibrated")
    assert_optimum(weighted, "w*p/sum(w*p)")
    with pytest.raises(AssertionError, match=r"(?s)refuted.*counterexample: w=\["):
        assert_optimum(weighted, "p")
    with pytest.raises(AssertionError, match="counterexample: N = 3"):
        assert_property(weighted, "proper")
    with pytest.raises(symloss.InputError, match="may use the vector p"):
        assert_optimum(weighted, "q")


def test_the_cross_check_catches_planted_errors():
    checker = ClassChecker(class_study(Loss("focal", "gamma=2", classes=3), Budget()))
    for finding in ({"optimum": "p"}, {"property": "proper", "verdict": "proved"}):
        with pytest.raises(Contradiction):
            checker.check([common_finding(finding)])
    assert checker.check([common_finding({"posterior": "q"})]).status == "inconclusive"
    many = Loss("weighted-cross-entropy", {"w": list(range(1, 13))}, classes=12)
    with pytest.raises(Contradiction):
        ClassChecker(class_study(many, Budget())).check([common_finding({"optimum": "p"})])
    checker = ClassChecker(class_study(Loss("spherical", classes=3), Budget()))
    with pytest.raises(Contradiction):
        checker.check([common_finding({"property": "convex", "verdict": "proved"})])


def test_a_certificate_of_version_1_still_checks():
    said = [theorem.describe().partition(": ")[2] for theorem in verify(SAMPLE)]
    assert "hessian_positive is proved" in said
    assert "the only minimiser is q = w*p/sum(w*p)" in said


@pytest.mark.parametrize(
    "change",
    [
        {"independent": True},
        {"classes": 4},
        {"classes": "any"},
        {"where": ["w=[3, 2, 1]"]},
        {"loss": "-sum(w*y*sqrt(q))"},
    ],
)
def test_an_altered_certificate_is_rejected(change):
    with pytest.raises(Rejected):
        verify(json.loads(SAMPLE.read_text()) | change)


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_the_json_has_the_keys_of_a_binary_analysis():
    binary = json.loads(run("analyze", "mse", "--json").stdout)
    several = json.loads(run("analyze", "mse", "--classes", "3", "--json").stdout)
    assert several.keys() - binary.keys() == {
        "classes",
        "independent",
        "r",
        "within",
        "bayes_above",
    }
    assert binary.keys() <= several.keys()
    assert several["properties"].keys() == binary["properties"].keys()
    assert several["properties"]["symmetric"]["verdict"] == "not_applicable"


def test_the_command_gates_and_writes_certificates(tmp_path):
    file, focal = str(tmp_path / "c.json"), ("analyze", "focal", "--where", "gamma=2", "--classes")
    assert run(*focal, "3", "--require", "calibrated,convex", "--certificate", file).exit_code == 0
    assert "3 classes, on the simplex" in run("verify", file).stdout
    refused = run(*focal, "500", "--require", "proper")
    assert refused.exit_code == 1 and "(499 times)" in refused.stderr
    assert run(*focal, "3", "--require", "proper", "--timeout", "1e-6").exit_code == 3


def test_the_catalog():
    listed = json.loads(run("list", "--classes", "--json").stdout)
    assert [entry["name"] for entry in listed] == list(CLASS_CATALOG)
    for entry in CLASS_CATALOG.values():
        for name in (entry.name, *entry.aliases):
            loss = Loss(name, classes=3)
            assert loss.formula == entry.formula and pickle.loads(pickle.dumps(loss)) == loss
