"""Figures of merit: the results, against the definition of C and against known answers."""

import itertools
import json
import math
import re

import numpy as np
import pytest
import sympy
from click.testing import CliRunner

import symloss
from symloss import Contradiction, InputError, cfm
from symloss.analysis.cfm import cross_check as scores
from symloss.analysis.cfm.driver import SIGMAS
from symloss.cli import main
from symloss.kernel.terms import ONE, TRUE
from symloss.search.budget import Unknown
from symloss.search.cfm.study import CfmStudy

p = sympy.Symbol("p")


def table(result):
    return [(row["when"], row["condition"]) for row in result.to_dict()["margins"]]


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.mark.parametrize(
    ("sigma", "where", "threshold", "above"),
    [
        ("step", (), "h", "0 < d and d <= 1"),
        ("linear", (), "1/2", "d == 1"),
        ("logistic", (), "1/2", "d == 1"),
        ("flat", (), "1/2", "d == tanh(logit(p)/(2*(m - 1)))"),
        ("exponential", (), "1/(exp(b) + 1)", "d == 1"),
        ("(2 + d)**2", (), "3/8", "d == 1"),
        ("d**3", (), "1/2", "d == 1"),
        ("where(d >= 0, d**2, -4*d**2)", (), "4/5", "d == 1"),
        ("-exp(-b*d)", "b > 0", "1/2", "d == logit(p)/(2*b)"),
        ("clamp(d/k, -1, 1)", "0 < k < 1", "1/2", "k <= d and d <= 1"),
        ("where(d > 1/4, 1, 0)", (), "0", "1/4 < d and d <= 1"),
        (
            "a/(1 + exp(c - b*d))",
            ["a > 0", "b > 0"],
            "where(c > 0, (exp(c) + exp(b))/((exp(b) + 1)*(exp(c) + 1)), 1/2)",
            "d == 1",
        ),
        ("sigmoid(b*d)", "b >= 0", "where(b == 0, 1, 1/2)", "d == 1"),
        ("(1 + d)**m", "m > 0", "where(m > 1, 1/2**m, 1/2)", "d == tanh(logit(p)/(2*(1 - m)))"),
    ],
)
def test_everything_is_settled_and_checks_again(sigma, where, threshold, above):
    result = cfm(sigma, where)
    record = result.to_dict()
    assert record["threshold"] == threshold
    assert above in dict(table(result)).values()
    assert all(row["condition"] for row in record["margins"])
    assert not record["reasons"]
    assert all(verdict.verdict != "unknown" for verdict in result.properties.values())
    assert record["cross_check"]["status"] == "agrees"
    again = symloss.verify(json.loads(json.dumps(result.certificate)))
    assert [t.finding for t in again] == [t.finding for t in result.theorems]


@pytest.mark.parametrize(
    ("sigma", "s"),
    [
        ("-(1 - d)**2", lambda d: -((1 - d) ** 2)),
        ("sigmoid(4*d - 2)", lambda d: 1 / (1 + math.exp(2 - 4 * d))),
        ("atan(5*d - 1)", lambda d: math.atan(5 * d - 1)),
        ("min(d, 1/2)", lambda d: min(d, 0.5)),
        ("where(d > 0, 1, 0) - (1 - d)**2", lambda d: (d > 0) - (1 - d) ** 2),
    ],
)
def test_no_outputs_on_a_grid_beat_the_margin(sigma, s):
    def merit(posteriors, q):
        return sum(w * s(q[i] - max(q[:i] + q[i + 1 :])) for i, w in enumerate(posteriors))

    result = cfm(sigma)
    grid = list(itertools.product([0, 0.2, 0.45, 0.7, 1], repeat=4))
    for posteriors in ([0.28, 0.26, 0.24, 0.22], [0.6, 0.3, 0.1, 0], [0.85, 0.05, 0.05, 0.05]):
        margin = float(result.optimal_margin(posteriors[0]))
        best = merit(posteriors, (margin, 0, 0, 0))
        assert all(merit(posteriors, q) <= best + 1e-9 for q in grid)
        assert (margin > 0) == (posteriors[0] > result.threshold)


@pytest.mark.parametrize("classes", [2, 3, 6])
def test_slopes_match_differences(classes):
    def merit(q):
        margins = (q[i] - max(q[:i] + q[i + 1 :]) for i in range(classes))
        return sum(w * max(d, 3 * d + d**2) for w, d in zip(posteriors, margins, strict=True))

    posteriors = [0.3] + [0.7 / (classes - 1)] * (classes - 1)
    slopes = cfm("max(d, 3*d + d**2)", classes=classes).slopes
    assert list(slopes) == ["up", "down_of_two" if classes == 2 else "down"]
    for slope, step in zip(slopes.values(), (1e-7, -1e-7), strict=True):
        moved = merit([0.5 + step] + [0.5] * (classes - 1))
        assert moved / 1e-7 == pytest.approx(float(slope.subs(p, 0.3)), abs=1e-5)


def test_a_step_has_jumps_and_a_root_has_no_slope():
    step = cfm("step")
    assert step.to_dict()["slopes"]["up"] == {"jump": "p - h", "slope": "0"}
    assert step.slopes["up"] is None
    record = cfm("where(d > 0, sqrt(d), d)").to_dict()
    assert record["slopes"]["up"] is None
    assert "infinite" in record["reasons"]["up"]
    assert record["threshold"] == "0"


@pytest.mark.parametrize(
    ("sigma", "where", "classes", "verdict"),
    [
        ("linear", (), 2, "proved"),
        ("linear", (), 3, "refuted"),
        ("exponential", "b >= log(4)", 5, "proved"),
        ("exponential", "b >= 1.38", 5, "refuted"),
        ("exponential", "b = 9", "any", "refuted"),
        ("step", "h = 0", "any", "proved"),
    ],
)
def test_calibration_depends_on_the_classes(sigma, where, classes, verdict):
    assert cfm(sigma, where, classes=classes).calibrated.verdict == verdict


def test_without_closed_forms():
    result = cfm("atan(5*d - 1)", at=0.25)
    d = np.linspace(0.01, 1, 400_001)
    high, low = np.arctan(5 * d - 1), np.arctan(-5 * d - 1)
    assert result.to_dict()["threshold"] is None
    assert float(result.threshold) == pytest.approx(
        min((-np.pi / 4 - low) / (high - low)), abs=1e-9
    )
    assert float(result.margin_at(0.25)) == pytest.approx(d[(high + 3 * low).argmax()], abs=1e-5)
    assert result.optimal_margin(0.25) == pytest.approx(float(result.margin_at(0.25)), abs=1e-6)
    assert len(result.to_dict()["at"]["0.25"]) >= 30
    assert symloss.verify(result.certificate)


def test_a_margin_given_by_its_equation():
    result = cfm("d - exp(-3*d) - (1 - d)**2")
    row = result.to_dict()["margins"][1]
    assert row["unique"]
    assert row["closed_form"] is None
    d = result.margin_at(0.7)
    slope = result.sigma.diff("d")
    assert abs((7 * slope.subs("d", d) - 3 * slope.subs("d", -d)).evalf(40)) < 1e-27


def test_margin_at():
    assert cfm("flat", "m=2").margin_at("3/4").rewrite(sympy.exp).simplify() == sympy.Rational(1, 2)
    assert cfm("flat").margin_at(1) == 1
    assert cfm("linear").margin_at(0.5) is None
    record = cfm("linear", at=[0.5, "1/3"]).to_dict()
    assert record["at"] == {"0.5": None, "1/3": "0"}
    assert "not unique" in record["reasons"]["at 0.5"]


def test_arrays():
    margin = cfm("flat", {"m": 2}).optimal_margin
    posteriors = np.array([[0.2, 0.5, 0.75], [1, 1 + 1e-7, np.nan]])
    np.testing.assert_allclose(margin(posteriors), [[0, 0, 0.5], [1, 1, np.nan]])
    assert margin([]).shape == (0,)
    assert margin(np.float32(0.75)) == pytest.approx(0.5)
    assert list(cfm("step", "h=1/4").optimal_margin([0.2, 0.3])) == [0, 1]
    for bad in ([1.2], [-0.1], ["high"]):
        with pytest.raises(InputError):
            margin(bad)
    with pytest.raises(InputError, match="m=2"):
        cfm("flat").optimal_margin([0.5])


def test_the_grid_search_agrees_with_the_formulas():
    result, posteriors = cfm("-softplus(-4*d) + erf(0)"), np.linspace(0.05, 1, 5000)
    searched = scores.margin_function(result.theorems[0].statement.sigma, [])
    np.testing.assert_allclose(searched(posteriors), result.optimal_margin(posteriors), atol=1e-6)


def test_a_sympy_sigma():
    b, d = sympy.Symbol("b", positive=True), sympy.Symbol("d")
    assert cfm(sympy.exp(b * d)).to_dict()["where"] == ["b>0"]


def test_the_cross_check_catches_a_wrong_margin(monkeypatch):
    monkeypatch.setattr(scores, "_formulas", lambda findings: [(TRUE, ONE / 3)])
    with pytest.raises(Contradiction):
        cfm("linear")


def test_nothing_is_claimed_of_a_sigma_that_may_fall(monkeypatch):
    monkeypatch.setattr(CfmStudy, "order", lambda self, name: Unknown("too hard"))
    result = cfm("linear")
    assert (result.threshold, result.margin, result.calibrated.verdict) == (None, None, "unknown")
    assert run("cfm", "linear").exit_code == 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-d"], "falls from d = 0 to d = 1"),
        (["b*d"], "Bound or fix b"),
        (["d - 2*max(0, d - 0.999)"], "falls"),
        (["log(1 + d)"], "undefined at d = -1"),
        (["tanh(Δ)"], "Write: tanh(d)"),
        (["sigmod(d)"], "Write: sigmoid(d)"),
        (["logistc"], "Did you mean logistic"),
        (["3"], "no margin"),
        ([""], "empty"),
        (["p*d"], "largest posterior"),
        (["flat", "--where", "m=1/2"], "range is empty"),
        (["flat", "--where", "d>0"], "the margin"),
        (["linear", "--where", "b>0"], "not in the formula"),
        (["linear", "--classes", "1"], "2 to"),
        (["linear", "--classes", "many"], "2 to"),
        (["linear", "--classes", "9" * 5000], "2 to"),
        (["linear", "--at", "0"], "above 0"),
        (["linear", "--at", "1/0"], "above 0"),
        (["linear", "--at", "0.2", "--classes", "4"], "at least 1/4"),
        (["linear", "--at", "0.6,0.4"], "only the largest"),
        (["linear", "--timeout", "0"], "timeout"),
    ],
)
def test_bad_input(words, message):
    result = run("cfm", *words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_command(tmp_path):
    path = tmp_path / "proof.json"
    result = run("cfm", "-exp(-2*d)", "--json", "--at", "0.9", "--certificate", path)
    assert result.exit_code == 0
    assert float(json.loads(result.stdout)["at"]["0.9"]) == pytest.approx(math.log(9) / 4)
    assert "the decision is Bayes's if p > 1/2" in run("verify", path).stdout
    late = run("cfm", "flat", "--timeout", "1e-9")
    assert late.exit_code == 3
    assert "the time ran out" in late.stdout


@pytest.mark.parametrize("sigma", [*SIGMAS, "atan(5*d - 1)", "a_1*max(d, 0) + 0*abs(a_1)"])
def test_the_notebook_display(sigma):
    text = cfm(sigma, ["a_1 > 0"] * ("a_1" in sigma), at=0.9)._repr_markdown_()
    rows = [line for line in text.splitlines() if line.startswith("|")]
    assert len(rows) > 12
    assert all(row.count("|") == 3 and row.count("$") % 2 == 0 for row in rows)
    assert not re.search(r"<[a-z]|_\w", re.sub(r"\$.*?\$|\\_", "", text))
