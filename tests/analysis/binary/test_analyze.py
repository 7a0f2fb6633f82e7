"""The Python API, from a loss to its account."""

import itertools

import pytest
import sympy

import symloss
from symloss import InputError, Loss, Undecided, analyze, prove, verify
from symloss.analysis.binary import symbolic
from symloss.search.binary.study import BinaryStudy
from symloss.search.budget import Unknown

p, q, y, R = sympy.symbols("p q y R")


def test_every_public_name_exists():
    assert all(getattr(symloss, name) is not None for name in symloss.__all__)


def test_squared_error_from_a_sympy_expression():
    result = analyze((q - y) ** 2)
    assert all(result.properties.values())
    assert (result.optimum, result.posterior, result.threshold) == (p, q, sympy.Rational(1, 2))
    assert sympy.expand(result.risk.diff(q) - result.slope) == 0
    assert sympy.solve(result.stationarity, q) == [p]
    assert (result.hessian, result.posterior_range) == (2, (0, 1))
    assert result.cross_check.status == "agrees"
    assert len(verify(result.certificate)) == len(result.theorems)


def test_minkowski_has_the_root_formula():
    result = analyze("minkowski")
    assert result.proper.holds_iff == sympy.Eq(R, 2)
    assert result.rank_preserving
    for power, posterior in itertools.product((1.5, 3), (0.2, 0.9)):
        a, b = (x ** (1 / (power - 1)) for x in (posterior, 1 - posterior))
        assert float(result.optimum.subs({R: power, p: posterior})) == pytest.approx(a / (a + b))
    with pytest.raises(InputError, match="needs a value for R"):
        result.optimum_at(0.3)


def test_focal_loss_has_a_posterior_map_and_certified_numbers():
    result = analyze("focal", {"gamma": 2})
    optimum = result.optimum_at(0.9)
    assert result.optimum is None
    assert float(optimum) == pytest.approx(0.694, abs=1e-3)
    assert abs(result.posterior.subs(q, optimum) - sympy.Rational(9, 10)) < 1e-25


@pytest.mark.parametrize("loss", [Loss("mse"), Loss("ce"), Loss("u**2", form="h-prime")])
def test_soft_targets_move_the_optimum_to_their_mean(loss):
    result = analyze(loss.given(targets=(0.9, 0.2)))
    assert sympy.simplify(result.optimum - (9 * p + 2 * (1 - p)) / 10) == 0
    assert "The targets are 0.9 and 0.2" in repr(result)


def test_symbolic_targets():
    result = analyze(Loss("mse", "0 < D0 < D < 1", targets=("D", "D0")))
    assert sympy.expand(result.optimum - sympy.sympify("D*p + D0*(1 - p)")) == 0


def test_the_family_given_by_its_derivative():
    result = analyze("r-family")
    assert result.strictly_proper
    assert result.convex.holds_iff.as_set() == sympy.Interval(0, 1)
    assert result.risk is None
    assert "r ranges over all real numbers" in repr(result)


def test_a_score_is_not_asked_to_be_a_probability():
    result = analyze("logistic")
    assert result.sigmoid_is_posterior
    assert result.proper.verdict == "not_applicable"
    with pytest.raises(Undecided):
        bool(result.proper)


def test_optima_at_infinity_and_ties():
    assert analyze("sigmoid-loss").optimum_at(0.3) == -sympy.oo
    assert analyze("mae").optimum_at(0.5) is None


def test_unknown_is_neither_true_nor_false_and_its_evidence_is_labelled(monkeypatch):
    monkeypatch.setattr(BinaryStudy, "verdict", lambda study, name: Unknown("the steps ran out"))
    result = analyze("savage")
    with pytest.raises(Undecided, match="the steps ran out"):
        bool(result.convex)
    assert "evidence, not proof: it seems to fail near" in repr(result)


def test_the_verdicts_survive_sympy_hanging(monkeypatch):
    job = symbolic.Job
    monkeypatch.setattr(symbolic, "Job", lambda *call: job("time:sleep", 600))
    monkeypatch.setattr(symbolic, "PATIENCE", 0.1)
    result = analyze("cross-entropy")
    assert result.proper
    assert result.to_dict()["derived_by"] == "chain rule"
    assert sympy.simplify(result.slope - (q - p) / (q * (1 - q))) == 0


def test_sympy_is_credited_only_with_formulas_that_are_its_own(monkeypatch):
    assert analyze("cross-entropy").to_dict()["derived_by"] == "sympy"
    # SymPy still agrees, but its formulas are now the longer ones.
    monkeypatch.setattr(symbolic.SymbolicWork, "_neater", lambda work, x: (x + x + x) / 3)
    assert analyze("cross-entropy").to_dict()["derived_by"] == "chain rule"


def test_when_no_time_is_left_there_is_still_an_account():
    record = analyze("focal", timeout=1e-9).to_dict()
    assert record["slope"] and record["hessian"]
    assert record["cross_check"]["status"] == "inconclusive"


@pytest.mark.parametrize(
    ("loss", "where", "message"),
    [
        ("(1 - (y*q + (1-y)*(1-q))**a)/a", [], r'undefined at .*a = 0.*\n.*--where "a>0"'),
        ("y*log(q - 1/2) + q", [], r"undefined at .*q = .*\n.*0 < q < 1"),
        ("y*log(z)", [], "every real z"),
        ("abs(q-y)**R", ["R>2", "R<1"], "range is empty"),
    ],
)
def test_a_range_that_cannot_be_meant(loss, where, message):
    with pytest.raises(InputError, match=message):
        analyze(loss, where)


@pytest.mark.parametrize("posterior", [0, 1, -0.3, "p", "1/0"])
def test_at_needs_a_posterior(posterior):
    with pytest.raises(InputError, match="strictly between"):
        analyze("mse", at=posterior)


def test_prove_takes_sympy_claims_with_their_assumptions():
    x = sympy.Symbol("x", positive=True)
    assert prove(sympy.log(x) <= x - 1)
    assert prove(sympy.log(x) < x - 1).counterexample == {"x": 1}


def test_nothing_is_proved_of_an_empty_range():
    with pytest.raises(InputError, match="range is empty"):
        prove("x > 0", ["x > 1", "x**2 < 1"])
