import json
import subprocess
import sys
from pathlib import Path

import pytest
import sympy

import symloss
from symloss import InputError, Rejected, Theory
from symloss.kernel.functions import KEYS

ANY = Theory("f(u)", "g(u)", "a(i, j)")
RISING = "forall(u, f'(u) > 0)"
LAWS = ["sum(i, N, f(i)) == 1", "sum(i, N, g(i)) == 1", "forall(i, f(i) > 0 and g(i) > 0)"]
SAMPLE = Path(__file__).with_name("theorem-v1.json")


@pytest.mark.parametrize(
    ("claim", "where", "lemma"),
    [
        ("f(x) < f(z)", [RISING, "x < z"], "mean value theorem"),
        ("f(x) == f(0)", "forall(u, f'(u) == 0)", "mean value theorem"),
        ("f'(x) == 0", ["forall(u, f(u) >= f(x))", "defined(f'(x))"], "Fermat's theorem"),
        ("sum(i, N, i**2) == N*(N + 1)*(2*N + 1)/6", "index(N, N)", "induction"),
        (
            "sum(i, N, f(i)**2 + g(i)**2) >= 2*sum(i, N, f(i)*g(i))",
            [],
            "linearity and monotonicity",
        ),
        ("sum(i, N, f(i)**2) >= f(k)**2 + f(m)**2", ["index(k, N)", "index(m, N)", "k != m"], None),
        ("sum(i, N, sum(j, M, a(i, j))) == sum(j, M, sum(i, N, a(i, j)))", [], None),
        ("limit(n, oo, sum(t, n, f(t))/n) == m", "iid(t, f(t), m)", "law of large numbers"),
        ("limit(x, 0, sin(x)/x) == 1", [], "l'Hopital's rule"),
        ("sum(i, N, f(i)) == f(1) + f(2)", {"N": 2}, None),
        ("f(abs(x)) == f(-x)", "x < 0", None),
        ("f(x) - f(z) >= f'(z)*(x - z)", "forall(u, f''(u) >= 0)", "mean value theorem"),
        ("f(2*x) > f(x)", [RISING, "x > 0"], "mean value theorem"),
        ("f'(x) == f'(-x)", ["forall(u, f(-u) == -f(u))", RISING], "Fermat's theorem"),
        ("sum(i, N, exp(f(i))) > 0", "index(N, N)", None),
        ("log(sum(i, N, exp(f(i)))) >= f(k)", "index(k, N)", None),
        ("abs(sum(i, N, f(i))) <= sum(i, N, abs(f(i)))", [], None),
        ("sum(i, N, f(i)*log(f(i))) <= 0", LAWS, None),
        ("sum(i, N, sqrt(f(i)*g(i))) <= 1", LAWS, None),
        ("sum(i, N, f(i)**2/g(i)) >= 1", LAWS, None),
        (
            "sum(i, N, g(i)*f(i)) <= 1",
            ["sum(i, N, g(i)) == 1", "forall(i, g(i) >= 0 and f(i) <= 1)"],
            None,
        ),
        ("sum(i, N, f(i)*log(f(i)/g(i))) >= 0", LAWS, None),
    ],
)
def test_a_theorem_is_proved_and_its_certificate_verifies(claim, where, lemma):
    verdict = ANY.prove(claim, where)
    assert verdict.verdict == "proved"
    assert lemma is None or lemma in verdict.lemmas
    (theorem,) = symloss.verify(json.loads(json.dumps(verdict.certificate)))
    assert claim in theorem.describe()


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("f(x) < f(z)", [RISING, "x <= z"]),
        ("f(0) < f(1)", "forall(u, 0 < u < 1, f'(u) > 0)"),
        ("f'(x) == 0", "forall(u, f(u) >= f(x))"),
        ("f'(x) > 0", ["forall(u, v, u < v, f(u) < f(v))", "defined(f'(x))"]),
        ("sum(i, N, 1) == N", "N > 0"),
        ("sum(i, N, exp(f(i))) > 0", []),
        ("sum(i, N, log(f(i))) == sum(i, N, log(f(i)))", []),
        ("integral(x, X, f(x)**2) >= 0", []),
        ("limit(n, oo, 1/n) > 0", []),
        ("sum(i, N, f(i)*g(i)) == sum(i, N, f(i))*sum(i, N, g(i))", []),
        ("forall(x, f(x) > 0)", "f(x) > 0"),
    ],
)
def test_what_does_not_follow_is_not_proved(claim, where):
    assert ANY.prove(claim, where).verdict != "proved"


def test_a_familiar_counterexample_is_found():
    verdict = ANY.prove("f(x) < f(z)", [RISING, "x <= z"])
    assert verdict.verdict == "refuted"
    assert verdict.counterexample["x"] == verdict.counterexample["z"]
    assert symloss.verify(verdict.certificate)


def test_a_sum_of_one_term_is_tried_as_a_counterexample():
    assert ANY.prove("sum(i, N, f(i)*g(i)) <= 1/2", LAWS).counterexample["N"] == 1


def test_a_step_has_to_be_proved_too_and_is_named_if_it_is_not():
    verdict = ANY.prove("f(x)**2 >= 0", steps=["f(x) > 1"])
    assert verdict.verdict == "unknown"
    assert "f(x) > 1" in verdict.reason


def test_a_definition_does_not_capture_a_name():
    theory = Theory("f(u)", "shift(u) = u + i", "total(u) = sum(i, N, f(i)*u)")
    assert theory.prove("sum(i, 2, shift(i)) == 3 + 2*i")
    assert theory.prove("sum(i, 2, total(i)) == 3*sum(k, N, f(k))")


@pytest.mark.parametrize(
    "body", [*(f"{name}(u/2)" for name in sorted(KEYS)), "u**u", "max(u, u**2)", "min(1/u, u)"]
)
def test_each_derivative_agrees_with_a_difference_quotient(body):
    theory = Theory(f"F(u) = {body}")
    gap = theory.derive("F'(7/10) - (F(7/10 + 1e-12) - F(7/10 - 1e-12))/2e-12")
    assert abs(gap.evalf(40)) < 1e-20


@pytest.mark.parametrize(
    ("body", "point"), [("abs(u)", 0), ("log(u)", -1), ("where(u > 0, 1, 0)", 0), ("u + log(c)", 1)]
)
def test_a_derivative_is_undefined_where_there_may_be_none(body, point):
    assert Theory(f"F(u) = {body}").prove(f"defined(F'({point}))").verdict == "unknown"


def test_derive_gives_the_condition_for_an_unknown_function():
    p, slope = sympy.Symbol("p"), sympy.Function("f'")
    theory = Theory("f(u)", "risk(q, p) = p*f(1 - q) + (1 - p)*f(q)")
    assert theory.derive("risk'(p, p)") == (1 - p) * slope(p) - p * slope(1 - p)


def test_a_counterexample_meets_the_hypotheses_and_breaks_the_claim():
    def verdict(**at):
        return ANY.refute("f(x) > 0", RISING, at={"f(u)": at["f"], "x": at["x"]})

    refuted = verdict(f="u", x=0)
    assert refuted.verdict == "refuted"
    assert refuted.counterexample == {"f(u)": sympy.Symbol("u"), "x": 0}
    assert symloss.verify(refuted.certificate)
    assert RISING in verdict(f="u**3", x=0).reason
    assert RISING in verdict(f="log(u)", x=1).reason
    assert "breaks the claim" in verdict(f="u", x=1).reason


def test_a_witness_that_is_undefined_refutes_nothing():
    assert ANY.refute("f(x) == f(x)", at={"f(u)": "1/u", "x": 0}).verdict == "unknown"
    guarded = "forall(u, f(u) > 0 or f(u) <= 0, False)"
    assert ANY.refute("False", guarded, at={"f(u)": "log(-1 - u**2)"}).verdict == "unknown"


def test_a_theorem_about_draws_holds_almost_surely():
    average = ANY.prove("limit(n, oo, sum(t, n, f(t))/n) == m", "iid(t, f(t), m)")
    assert average.theorem.describe().startswith("proved almost surely")


def test_a_counterexample_cannot_change_a_definition():
    verdict = Theory("c = 3").refute("c > x", at={"c": 5, "x": 4})
    assert verdict.counterexample == {"x": 4}
    verdict.certificate["findings"][0]["counterexample"]["c"] = "5"
    with pytest.raises(Rejected, match="already has a definition"):
        symloss.verify(verdict.certificate)


def test_a_table_of_values():
    at = {"N": 2, "a(i, j)": [[1, 2], ["3", 4]]}
    assert ANY.refute("sum(i, N, a(i, 1)) != 4", at=at).verdict == "refuted"


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Theory("f"), "needs its parameters"),
        (lambda: Theory("f(u)", "f(v)"), "declared twice"),
        (lambda: Theory("f(u, u)"), "distinct names"),
        (lambda: Theory("log(u)"), "cannot be declared"),
        (lambda: Theory("index(i, N)"), "cannot be declared"),
        (lambda: Theory("f(u) = u +"), "cannot be read"),
        (lambda: Theory("f(u) = f(u) + 1"), "unknown function f"),
        (lambda: Theory("f(u) = c*u", "c = 2"), "used before"),
        (lambda: Theory(given="c = c + 1"), "used before"),
        (lambda: ANY.prove("h(x) > 0"), "Declare it first"),
        (lambda: ANY.prove("f(x, z) > 0"), r"declared as f\(u\)"),
        (lambda: ANY.prove("sum(f(i)) > 0"), r"sum\(i, N, term\)"),
        (lambda: ANY.prove("f(x)"), "not a condition"),
        (lambda: ANY.prove("not forall(u, f(u) > 0)"), "stand alone"),
        (lambda: ANY.prove("iid(t, f(t), m)"), "iid is a hypothesis"),
        (lambda: ANY.prove("True", "forall(c, iid(t, a(t, c), m))"), "over an index"),
        (lambda: ANY.prove("True", ["x > 1", "x < 0"]), "range is empty"),
        (lambda: ANY.prove("f(x) > 5", ["f(x) > 1", "f(x) < 0"]), "contradict"),
        (lambda: ANY.prove("f(1) > 5", ["forall(u, f(u) > 1)", "f(1) < 0"]), "contradict"),
        (lambda: ANY.extend("F(u) = a(1, u)").prove("F'(0) > 0"), "later argument"),
        (lambda: ANY.extend("F(u) = integral(x, X, f(u*x))").prove("F'(0) > 0"), "this integral"),
        (lambda: ANY.prove("1 == 2", "not defined(f'(0))"), "cannot deny"),
        (lambda: ANY.prove("continuous(f(x))", "continuous(f(x)) or x > 0"), "cannot deny"),
        (lambda: ANY.prove("forall(x, not continuous(f(x)), False)"), "cannot deny"),
        (lambda: Theory("k(u) = where(defined(1/u), 0, 1)", given="k(x) == c"), "cannot deny"),
        (lambda: Theory("f(u)", "k(u) = exp(f(u))", given="continuous(k(x))"), "has a formula"),
        (lambda: ANY.extend("k(u) = 0*f(u)").prove("forall(x, continuous(k(x)), True)"), "formula"),
        (lambda: Theory(["f(u)", "g(u)"]), "as an argument"),
        (lambda: ANY.refute("f(1) > 0", at=["u"]), "maps names to values"),
        (lambda: ANY.refute("f(1) > 0", at={"f": "u"}), "give its parameters"),
        (lambda: ANY.refute("f(1) > 0", at={"f(u)": "x"}), "cannot depend on x"),
        (lambda: ANY.refute("f(x) > 0", at={"x": 1}), "gives f no formula"),
        (lambda: ANY.refute("f(x) > 0", at={"f(u)": 0}), "gives x no value"),
        (lambda: ANY.refute("forall(u, f(u) > 0)", at={"f(u)": 0}), "leave its variables free"),
        (lambda: ANY.refute("sum(i, N, 1) > 9", at={"N": "1/2"}), "small whole number"),
        (lambda: ANY.refute("f(1) > 0", at={"f(u)": [[1]]}), "one list of values"),
    ],
)
def test_bad_input_is_explained(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


@pytest.mark.parametrize(
    "definitions",
    [
        ["F0(u) = u", *(f"F{k + 1}(u) = F{k}(u) + F{k}(u + 1)" for k in range(40))],
        ["F40(u) = sum(i, 100, sum(j, 100, sum(k, 100, sum(m, 100, exp(u*i + j*k*m)))))"],
    ],
    ids=["definitions", "sums"],
)
def test_a_formula_that_explodes_is_refused(definitions):
    with pytest.raises(InputError, match="more than"):
        Theory(*definitions).prove("F40(x) > 0")


def test_the_stored_certificate_verifies_and_cannot_be_altered():
    stored = json.loads(SAMPLE.read_text(encoding="utf-8"))
    (theorem,) = symloss.verify(stored)
    assert theorem.lemmas == ("linearity and monotonicity", "mean value theorem")
    for change in (
        {"where": stored["where"][1:]},
        {"theorem": stored["theorem"].replace("<=", "<")},
        {"functions": ["f(u) = -u", *stored["functions"][1:]], "where": stored["where"][1:]},
    ):
        with pytest.raises(Rejected):
            symloss.verify(stored | change)


def test_proving_does_not_import_sympy():
    code = "import sys, symloss; assert symloss.Theory('f(u)').prove('f(x) == f(x)')"
    code += "; assert 'sympy' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
