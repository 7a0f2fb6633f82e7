"""Inputs on which SymPy, mpmath, Arb or an SMT solver gives a wrong answer or invites one."""

import pickle

import pytest
from flint import arb, ctx, fmpq

import symloss
from symloss.kernel import balls, germs
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.errors import Rejected
from symloss.kernel.terms import ANY, POS, var
from symloss.search.binary.study import BinaryStudy
from symloss.search.budget import Budget
from tests.fuzz import oracle
from tests.kernel.uses import region, term


def verdict(claim, *where):
    return symloss.prove(claim, where).verdict


@pytest.mark.parametrize(
    "constant", ["log(1 + 1e-30) - 1e-30/2", "log(1 + 1e-300) - 1e-300/2", "log(1 + exp(-100))"]
)
def test_the_sign_of_a_tiny_constant(constant):
    assert verdict(f"{constant} > 0") == "proved"
    assert verdict(f"{constant} <= 0") == "refuted"


def test_a_limit_that_depends_on_a_parameter():
    def limit(*facts):
        place = region("t > 0", *facts)
        return germs.limit(region(*facts), place.normal(term("(t**a - t)/t")), "t", term("0"), 1)

    assert limit("a > 1") is term("-1")
    assert limit("a > 0", "a < 1") is term("oo")
    with pytest.raises(Rejected):
        limit("a > 0")


def test_a_wave_beyond_its_first_period():
    assert verdict("sin(x) >= 0", "7 <= x <= 20") == "refuted"
    assert verdict("sin(x) < 0", "10 <= x <= 12") == "proved"


@pytest.mark.parametrize(
    "claim", ["x/x == 1", "exp(log(x)) == x", "sqrt(x)**2 == x", "0*log(x) == 0"]
)
def test_cancelling_does_not_erase_the_domain(claim):
    assert verdict(claim) == "refuted"
    assert verdict(claim, "x > 0") == "proved"


def test_substituting_in_turn_does_not_erase_the_domain():
    assert verdict("x/y == 0", "x = 0", "y = 0") == "refuted"


def test_a_root_of_a_real_number_need_not_be_real():
    assert verdict("sqrt(z) == sqrt(z)") == "refuted"


@pytest.mark.parametrize(
    "loss", ["where(q < 1/2, q, 1/2) + 0*y", "where(z < 0, z, -z) + 0*y", "min(q, 1/2)*y"]
)
def test_a_kink_does_not_vanish(loss):
    theorem = BinaryStudy(LossStatement({"loss": loss}), Budget()).verdict("convex")
    assert theorem.finding["verdict"] == "refuted"


def test_a_formula_is_never_run(tmp_path):
    marker = tmp_path / "ran"
    with pytest.raises(symloss.InputError):
        symloss.prove(f"open({str(marker)!r}, 'w') > 0")
    assert not marker.exists()


def test_decimals_and_fractions_are_exact():
    assert verdict("0.1 + 0.2 - 0.3 == 0") == "proved"
    assert verdict("1/3 + 1e-30 == 1/3") == "refuted"


def test_an_enclosure_of_exp_holds_the_true_value():
    text = "exp(3893924827815215/2**50)"
    true_value = fmpq(str(oracle.exact(oracle.value(text))))
    with ctx.workprec(53):
        ball = balls.enclose(term(text), {})
        assert ball.lower().fmpq() < true_value < ball.upper().fmpq()


@pytest.mark.parametrize("text", ["sqrt(x)", "log(x)", "1/x", "log(x - 2)**0", "-sqrt(x - 2)"])
def test_nan_proves_nothing(text):
    for order in (0, 2):
        assert balls.box_signs(term(text), {"x": (fmpq(0), fmpq(1))}, order, 64) == ANY


def test_the_square_of_a_ball_around_zero():
    assert balls.box_signs(term("x**2 + 1/9"), {"x": (fmpq(-1), fmpq(1))}, 0, 64) == POS


def test_the_maximum_of_overlapping_balls():
    known = {var("x"): arb(0, 1), var("w"): arb(0.5, 1)}
    assert balls.enclose(term("max(x, w)"), known).contains(arb(1.5))
    assert balls.enclose(term("min(w, x)"), known).contains(arb(-1))


def test_no_float_stands_for_a_ball():
    tenth = balls.enclose(term("0.1"), {})
    with ctx.workprec(200):
        assert tenth.lower().fmpq() < fmpq(1, 10) < tenth.upper().fmpq()
    assert verdict("exp(-2000) > 0") == "proved"
    assert verdict("exp(-2000) <= 0") == "refuted"
    assert verdict("where(log(1) != 0, 1, 0) == 0") == "proved"


def test_agreement_at_random_points_is_not_equality():
    assert verdict("where(x == 1e-9*pi, 1, 0) == 0") != "proved"
    assert verdict("max(0, 1 - 1e30*abs(x - 2/7)) == 0") == "refuted"


def test_pickling_does_not_simplify():
    quotient = term("p/p")
    assert pickle.loads(pickle.dumps(quotient)) is quotient


def test_a_true_claim_about_log_has_no_counterexample():
    assert verdict("x - 1 - log(x) >= 0", "x > 0") == "proved"
