"""The slope and Hessian, by SymPy and by the plain chain rule, against finite differences."""

import pytest

from symloss import CATALOG, Loss
from symloss.algebra.derivation import derive, solve
from symloss.formulas.derivatives import differentiate, mixed, partial_slopes
from symloss.formulas.printing import show
from symloss.kernel.functions import KEYS
from symloss.kernel.text.parser import parse_formula
from symloss.numeric.evaluation import evaluate, mp


def derived(loss):
    losses = loss.reading
    return derive(losses.output, losses.one, losses.zero, losses.slopes)


def assert_derivative(slope, term, name, point):
    step = mp.mpf(10) ** -25
    below, above = (evaluate(term, point | {name: point[name] + k * step}) for k in (-1, 1))
    assert mp.almosteq(evaluate(show(slope), point), (above - below) / (2 * step), 1e-30, 1e-30)


@pytest.mark.parametrize("name", [*CATALOG, "max(0, 1 - (2*y-1)*z)**k", "abs(log(q) + y)**k"])
def test_derivatives(name):
    loss = Loss(name)
    found, plain = derived(loss), mixed(*partial_slopes(loss.reading))
    for x in ("0.137", "0.771") if loss.output == "q" else ("-1.37", "0.432", "2.1"):
        point = dict.fromkeys(loss.parameters, mp.mpf("0.6"))
        point |= {loss.output: mp.mpf(x), "p": mp.mpf("0.3")}
        for slope in (found["slope"], plain) if not loss.reading.slopes else ():
            assert_derivative(slope, mixed(loss.reading.one, loss.reading.zero), loss.output, point)
        for hessian in (found["hessian"], differentiate(plain, loss.output)):
            assert_derivative(hessian, plain, loss.output, point)


@pytest.mark.parametrize("name", sorted(KEYS))
def test_the_chain_rule_knows_every_function(name):
    term = parse_formula(f"{name}(x**x/2)")
    assert_derivative(differentiate(term, "x"), term, "x", {"x": mp.mpf("0.3")})


@pytest.mark.parametrize(
    ("name", "slope", "posterior"),
    [
        ("mse", "2*(q - p)", "q"),
        ("cross-entropy", "(q - p)/(q*(1 - q))", "q"),
        ("log(1 + exp(-(2*y-1)*z))", "sigmoid(z) - p", "sigmoid(z)"),
    ],
)
def test_formulas_are_written_as_a_person_would(name, slope, posterior):
    found = derived(Loss(name))
    assert (show(found["slope"]), show(found["posterior"][0])) == (slope, posterior)


def test_solve_proposes_roots_and_gives_up_on_mixed_equations():
    (root,) = solve("z", derived(Loss("tangent"))["slope"])
    assert mp.almosteq(evaluate(root, {"p": mp.mpf(1)}), mp.tan(0.5))
    assert solve("q", derived(Loss("focal", "gamma=2"))["slope"]) == []
