"""Derivations that a user builds: lemmas, calculations, derivatives and the user's own symbols."""

import pickle

import pytest
import sympy

import symloss
from symloss import InputError, Loss, Rejected, Theory, calculate, prove, verify

RISING = Theory("f(u)", given="forall(u, 0 < u < 1, f'(u) > 0)")


def rules_of(verdict):
    return verdict.theorem.proof.rules


@pytest.mark.parametrize(
    ("claim", "where", "verdict"),
    [
        ("diff(x*log(x), x, 2) > 0", "x > 0", "proved"),
        ("diff(softplus(z), z) == sigmoid(z)", (), "proved"),
        ("diff(x**3, x) == 12", "x=2", "proved"),
        ("diff(b*x, x) == 1 - 2*x", "b=1-x", "proved"),
        ("diff(abs(x), x)**2 == 1", "x != 0", "proved"),
        ("diff(sin(x), x) >= 0", (), "refuted"),
        ("diff(log(x), x) != 0", "x < 0", "refuted"),
        ("diff(max(0, x)**2, x) >= 0", (), "unknown"),  # it has a derivative at the kink
        ("log(diff(x*abs(x) + x - 5, x)) >= 0", (), "unknown"),
        ("diff(x*abs(x), x) == 0", "x=0", "unknown"),
        ("diff(x*abs(x), x) <= 1", (), "refuted"),
    ],
)
def test_a_claim_may_use_diff(claim, where, verdict):
    assert prove(claim, where).verdict == verdict


@pytest.mark.parametrize(
    ("claim", "where"),
    [
        ("diff(x) > 0", ()),
        ("diff(x, 2) > 0", ()),
        ("diff(x, x, 0) > 0", ()),
        ("diff(x, x, 7) > 0", ()),
        ("diff(x, x, x) > 0", ()),
        ("diff(x**2, x, n**2) == 2", ()),
        ("diff(x, x, 1, 1) > 0", ()),
        ("diff(x, x, n=2) > 0", ()),
        ("diff(pi*x, pi) > 0", ()),
        ("diff(b*x, x) > 0", ["x=2", "b=x"]),
        ("x > 0", "diff(x**2, x) > 0"),
        ("diff(y, x) == 0", "y == x**2"),
    ],
)
def test_a_misused_diff_is_refused(claim, where):
    with pytest.raises(InputError):
        prove(claim, where)


def test_a_claim_is_a_lemma_for_the_next():
    tangent = prove("log(x) <= x - 1", "x > 0")
    joined = prove("log(a) + log(b) <= a + b - 2", ["a > 0", "b > 0"], using=tangent)
    assert joined and "instance" in rules_of(joined) and verify(joined.certificate)
    assert prove("log(a) + log(b) <= a - 2", ["a > 0", "b > 0"], using=tangent).verdict == "refuted"


def test_a_theorem_is_a_lemma_for_the_next():
    order = RISING.prove("f(a) < f(b)", "0 < a < b < 1")
    joined = RISING.prove("f(s/2) < f(s)", "0 < s < 1", using=order)
    assert joined and "cite" in rules_of(joined) and verify(joined.certificate)
    assert RISING.prove("f(s/2) < f(s)", "0 < s < 3", using=order).verdict != "proved"


def test_a_lemma_needs_its_hypotheses():
    order = RISING.prove("f(a) < f(b)", "0 < a < b < 1")
    verdict = Theory("f(u)").prove("f(1/3) < f(1/2)", using=order)
    assert verdict.verdict != "proved"
    certificate = dict(RISING.prove("f(1/3) < f(1/2)", using=order).certificate)
    del certificate["example"]
    with pytest.raises(Rejected):
        verify(certificate | {"where": []})


def test_a_real_claim_is_a_lemma_in_a_theory():
    bound = prove("exp(x) >= 1 + x")
    verdict = Theory("f(u)").prove("exp(f(a)) > f(a)", using=bound)
    assert verdict and "cite" in rules_of(verdict)


@pytest.mark.parametrize(
    ("lemma", "message"),
    [
        (lambda: "x > 0", "using takes what prove"),
        (lambda: prove("x > 0"), "has to be proved"),
        (lambda: symloss.analyze("mse").proper, "not a loss's property"),
        (lambda: RISING.prove("f(a) <= f(a)"), "has a formula in this theory"),
        (lambda: prove("x**2 >= 0").at(t=1), "no name t"),
    ],
)
def test_a_lemma_that_cannot_be_used_is_refused(lemma, message):
    with pytest.raises(InputError, match=message):
        Theory("f(u) = u**2").prove("f(a) >= 0", using=lemma())


def test_a_failure_shows_what_is_left():
    theory = Theory("f(u)", "C(q) = f(q) + f(1 - q)", given="forall(u, 0 < u < 1, f''(u) > 0)")
    verdict = theory.prove("C''(q) > 0", ["q > 0", "sin(f(2)) == 1/7"])
    assert verdict.remaining[0].startswith("to show: ")
    assert "f''(1 - q)" in verdict.remaining[0]
    assert "a hypothesis would apply if q < 1" in verdict.remaining


def test_a_calculation_is_checked_step_by_step():
    start = calculate("p*log(q/p) + (1 - p)*log((1 - q)/(1 - p))", ["0 < p < 1", "0 < q < 1"])
    bounded = start.step("<=", "p*(q/p - 1) + (1 - p)*((1 - q)/(1 - p) - 1)", because="a tangent")
    done = bounded.step("=", 0)
    assert done and len(done.steps) == 2 and len(bounded.steps) == 1
    assert verify(done.verdict.certificate)[0].statement.spec["claim"].endswith("<= (0)")
    assert "a tangent" in repr(done) and r"\log" in done._repr_markdown_()
    assert pickle.loads(pickle.dumps(done)).steps[0].verdict


def test_a_wrong_step_is_refuted_and_ends_the_calculation():
    wrong = calculate("(a + b)**2").step("=", "a**2 + b**2")
    assert not wrong and wrong.steps[0].verdict.failing_values() == {"a": "1", "b": "1"}
    assert "refuted at a = 1, b = 1" in repr(wrong)
    with pytest.raises(InputError, match="the last step is refuted"):
        wrong.step(">=", 0)
    with pytest.raises(InputError, match="there is no conclusion"):
        _ = wrong.verdict


def test_a_calculation_goes_one_way():
    with pytest.raises(InputError, match="goes the other way"):
        calculate("x").step("<", "x + 1").step(">", "x")


def test_the_users_functions_go_in_and_come_back():
    f, risk = sympy.Function("f"), sympy.Function("C")
    u, q, p = sympy.symbols("u q p", positive=True)
    definition = p * f(1 - q) + (1 - p) * f(q)
    theory = Theory(f(u), sympy.Eq(risk(q, p), definition), given="forall(u, defined(f'(u)))")
    slope = theory.derive(risk(q, p).diff(q))
    assert sympy.simplify(slope - definition.diff(q)) == 0
    assert theory.prove(sympy.Eq(risk(q, p).diff(q), slope, evaluate=False))
    assert theory.calculate(risk(q, p).diff(q)).step("=", slope).expression == slope


def test_what_derive_returns_can_be_proved():
    theory = Theory("f(u)", "w(i)", given="forall(u, defined(f'(u)))")
    formula = "sum(i, N, w(i)*f'(1 - q))"
    assert theory.calculate(formula).step("=", theory.derive(formula))


def test_a_loss_is_added_scaled_and_linked():
    g = sympy.Symbol("g", positive=True)
    q, z = sympy.symbols("q z")
    mixed = Loss("cross-entropy") + g * Loss("u**2", form="f")
    assert mixed.where == ("g>0",)
    assert sympy.expand(mixed.partial_losses[0] + sympy.log(q) - g * (1 - q) ** 2) == 0
    assert mixed.expression.diff(g) != 0
    linked = (mixed / 2).with_link("sigmoid(z)")
    assert linked.output == "z" and linked.partial_losses[1].free_symbols == {z, g}
    assert sum([Loss("mse"), Loss("mse")]).partial_losses[1] == 2 * q**2


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Loss("mse") + Loss("hinge"), "one output first"),
        (lambda: Loss("mse") + Loss("mse", classes=3), "different problems"),
        (lambda: Loss("focal") + Loss("focal", "gamma=2"), "fixed in one loss"),
        (lambda: Loss("mse") * "q", "cannot depend on q"),
        (lambda: Loss("u", form="f-prime") * 2, "only by its slope"),
        (lambda: Loss("mse").with_link("2"), "one new output"),
        (lambda: Loss("mse", noise=0.1) * 2, "then give the noise"),
    ],
)
def test_losses_that_do_not_combine_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_an_analysis_is_in_the_users_symbols():
    w, (q, y, p) = sympy.Symbol("w", positive=True), sympy.symbols("q y p")
    result = symloss.analyze(-w * y * sympy.log(q) - (1 - y) * sympy.log(1 - q))
    assert result.risk.diff(w) == -p * sympy.log(q)
    assert result.optimum.subs(w, 1) == p and result.threshold == 1 / (w + 1)
    assert result.proper.holds_iff == sympy.Eq(w, 1)
    assert w in result.minimal_risk.free_symbols
    assert pickle.loads(pickle.dumps(result)).hessian.has(w)
