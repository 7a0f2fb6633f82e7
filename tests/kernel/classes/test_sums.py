"""Algebra with sums over the classes, and the losses that it takes apart."""

import pytest

from symloss import Rejected
from symloss.kernel.classes import sums as module
from symloss.kernel.classes.model import entry
from symloss.kernel.classes.sums import Q, Sums, Table, opened
from symloss.kernel.context import context
from symloss.kernel.proofs import Goal
from symloss.kernel.terms import NIL, compare
from symloss.kernel.text.parser import parse_formula as term
from tests.kernel.classes.uses import BRIER, CE, PLAIN, accepts, assert_refused, has


def form_of(formula, **options):
    """The sums of a formula in q, and its form."""
    claim = has(f"{formula} + 0*q[y]", "convex")
    sums = Sums(Goal(context(), claim), **options)
    return sums, sums.form(opened(sums.loss.bodies[0]))


@pytest.mark.parametrize(
    "difference",
    [
        "sum(q + q**2) - 1 - sum(q**2)",
        "sum((1 + q)/q) - 3 - sum(1/q)",
        "sum((q + sum(q**2))/(1 + q)) - sum(q/(1 + q)) - sum(q**2)*sum(1/(1 + q))",
        "sum([1, 2, 4]) - 7",
    ],
)
def test_sums_are_linear(difference):
    assert form_of(difference)[1] is NIL


def test_a_quotient_of_polynomials_stays_one_sum():
    assert len(form_of("sum((1 + 2*q)/(1 + q))")[0].bodies) == 1


@pytest.mark.parametrize(
    ("formula", "relation"), [("sum(q - q**2)", ">"), ("sum(q**2 - q)", "<"), ("[1,2,3][y]", ">")]
)
def test_the_sign_that_all_classes_share(formula, relation):
    sums, form = form_of(formula)
    assert sums.evident(compare(form, relation))


def test_the_closed_simplex():
    sums, _ = form_of("0", closed=True)
    assert sums.evident(compare(Q * (1 - Q), ">="))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("abs(2*q[y] - 1)", "kink"),
        ("log([1, -2, 3][y])", "kink"),
        ("max(q)", "a maximum is no sum"),
        ("sum(exp(q*q[y]))", "depends on the label's output"),
    ],
)
def test_what_has_no_form(formula, message):
    with pytest.raises(Rejected, match=message):
        form_of(formula)


def test_a_sum_of_entries_of_both_signs_may_be_zero():
    sums, _ = form_of(CE)
    sums.assume(compare(term("2*q - 1"), "!="))
    with pytest.raises(Rejected):
        sums.form(1 / sums.summed(term("1/(2*q - 1)")))


def test_two_entries_never_share_a_variable(monkeypatch):
    with pytest.raises(Rejected, match="numbers its classes"):
        opened(entry("q", 0))
    goal = Goal(context(), has("([1,2,3]*q + [3,2,1])[y]", "convex"))
    monkeypatch.setattr(module, "name_of", lambda _: "_w")
    with pytest.raises(Rejected, match="share a name"):
        Table(goal)


def test_the_change_of_variable():
    assert accepts(has("-q[y]/norm(q)", "calibrated"), "swap_outputs", "2")
    assert accepts(has("-log_softmax(z*exp(a))[y]", "calibrated"), "swap_outputs", "exp(a)")
    for message, *chart in (
        ("not positive", "-1", "1"),
        ("not positive", "0", "1"),
        ("not positive", "1", "0"),
        ("cannot be used", "exp(_sum0)", "1"),
    ):
        assert_refused(message, has(CE, "proper"), "common_slope", *chart, "p", 1)


@pytest.mark.parametrize(
    "formula", ["q[y]*sum(q**2)", "[1,2,3][y]*sum(q**2) + sum(q**3)", "sum(q**2)**2 - q[y]"]
)
def test_a_coupled_loss_is_no_sum(formula):
    assert_refused("not a sum over the classes", has(formula, "convex"), "convex_terms", *PLAIN)


def test_a_weight_for_the_label_tilts_the_posterior():
    assert_refused(
        "is another", has(f"[1,2,3][y]*{BRIER}", "proper"), "common_slope", *PLAIN, "p", 1
    )
