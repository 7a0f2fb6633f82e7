"""Losses that a shift of all the scores changes. Their results are about softmax(z)."""

import pytest

import symloss
from symloss import Loss, Rejected
from symloss.kernel.certificate import goal_of
from symloss.kernel.classes.scores import ScoresStatement, _is_total
from symloss.kernel.findings import Holds
from symloss.kernel.terms import NIL, Term, call, div, num, var
from tests.kernel.stored import claim_of
from tests.kernel.uses import provable

CE = "logsumexp(z) - z[y]"


def statement(formula, *where, **options):
    spec = {"loss": formula, "where": list(where), "classes": 3, "shift": "matters"}
    return ScoresStatement(spec | options)


@pytest.mark.parametrize(
    ("formula", "independent"),
    [
        ("sum(softplus(z) - y*z)", True),
        ("w*sum((z - y)**2)/N", True),
        ("softplus(-z[y]) + sum((1 - y)*softplus(z))", True),
        ("y[0]*z[0]**2 + exp(z[1]) + where(y[2] == 1, z[2]**4, 0)", True),
        (f"{CE} + logsumexp(z)**2", False),
        (f"{CE} + sum(z**2)", False),
        ("sum((z - y)**2)**2", False),
        ("sum(z*z[y])", False),
        ("max((z - y)**2)", False),
        ("z[y]/sum(exp(z))", False),
    ],
)
def test_scores_are_independent_only_if_each_has_its_own_term(formula, independent):
    assert Loss(formula, classes=3).problem.independent == independent
    assert Loss(formula, classes=3, independent=True).problem.independent


@pytest.mark.parametrize(
    "penalty",
    ["logsumexp(z)**2/10000", "c*mean(z)**2", "c*sum(z)**4", "abs(max(z) - 3)", "z[0]**2"],
)
def test_a_penalty_on_the_shift_leaves_softmax_proper(penalty):
    result = symloss.analyze(f"{CE} + {penalty}", ["c >= 0"] * ("c*" in penalty), classes=3)
    assert result.strictly_proper
    assert str(result.optimum) == "p"
    assert result.to_dict()["optimum"]["of"] == "softmax(z)"
    assert len(symloss.verify(result.certificate)) == len(result.theorems)


def test_convexity_is_that_of_the_whole_loss():
    assert not symloss.analyze(f"{CE} + logsumexp(z)**2", classes=3).convex
    assert symloss.analyze(f"{CE} + mean(z)**2", classes=3).convex


@pytest.mark.parametrize(
    ("formula", "where"),
    [
        (f"{CE} - logsumexp(z)**2", ()),  # it has no floor
        (f"{CE} + c*logsumexp(z)**2", ("c > -1",)),
        (f"{CE} + logsumexp(z)**2/c", ("c >= 0",)),
        (f"{CE} + logsumexp(z)**3", ()),
        (f"{CE} + logsumexp(z)**(-2)", ()),
        (f"{CE} + logsumexp(z)**0", ()),
        (f"{CE} + mean(z)**2 + y[0]*mean(z)", ()),  # the rest moves with the shift for one label
        (f"{CE} + exp(mean(z))", ()),
        (f"{CE} + z[y]**2", ()),  # each label wants its own shift
        (f"{CE} + sum(z**2)**2", ()),  # no shift makes it 0
        (f"{CE} + (mean(z) + log(z[0] - z[1]))**2", ()),  # it is not always defined
        (f"{CE} + (mean(z) + log(exp(z[0] - z[1]) - 1))**2", ()),
        (f"{CE} + (mean(z) + (z[0] - z[1])/c)**2", ()),
        (f"{CE} + mean(z)**2*max(z)**2", ()),
        (f"{CE} + mean(z)**2 + max(z)**2", ()),  # no shift makes both 0
        (f"{CE} + mean(z)**2 + mean(z)", ()),
        (f"{CE} + y[0]*mean(z)**2", ()),
        (f"{CE} + (z[0] - z[1])**2", ()),
    ],
)
def test_other_terms_are_not_taken_for_such_a_penalty(formula, where):
    assert statement(formula, *where).penalty is None


def test_what_is_plainly_defined_at_all_scores():
    size, x = var("N"), var("x")
    growth = call("exp", x)
    for term in (div(x, size), Term("div", (x, num(2))), call("log", growth + growth)):
        assert _is_total(term, size)
    of_others = Term("over", (growth,), ("sum", False))
    for term in (div(x, x), div(x, NIL), call("log", x), call("log", of_others)):
        assert not _is_total(term, size)


def beats_the_truth(formula, *where, **values):
    finding = {"property": "proper", "verdict": "refuted", "counterexample": values}
    return provable(goal_of(statement(formula, *where), finding)) is not None


def test_scores_refute_propriety_only_at_a_posterior_in_range_and_by_doing_better():
    point = {"p": "[1/2, 1/4, 1/4]", "z": "[0, 0, 0]"}
    ridge = "c*sum(z**2) + 0*z[y]"
    assert beats_the_truth(ridge, "c > 0", c="1", **point)
    assert not beats_the_truth(ridge, "c > 2", c="1", **point)
    assert not beats_the_truth(ridge, "c > 0", c="1", **point | {"p": "[1, 1/2, 1/2]"})
    assert not beats_the_truth(ridge, "c >= 0", c="0", **point)
    two_scores = "z[0]**2 + z[1]**2 + y[0]"
    assert beats_the_truth(two_scores, **point)
    assert not beats_the_truth(two_scores, **point | {"z": "[0, 0, log(-1)]"})


def test_a_property_of_independent_scores_is_none_of_their_softmax():
    with pytest.raises(Rejected, match="no such property"):
        statement(f"{CE} + sum(z**2)").claim(Holds("symmetric"))


def test_a_ridge_on_the_scores_makes_softmax_too_flat():
    result = symloss.analyze(f"{CE} + sum(z**2)/100", classes=3)
    assert not result.proper
    assert result.convex
    assert result.optimum is None
    flatter = [float(x) for x in result.optimum_at([0.6, 0.3, 0.1])]
    assert flatter == pytest.approx([0.584782, 0.298249, 0.116969], abs=1e-6)
    assert "sigmoid_is_posterior" not in result.properties

    certificate = result.certificate
    for z in ("[0, 0, 0]", "[log(8), 0, 0]"):  # the first is worse than the truth, which is last
        finding = certificate["findings"][0]
        point = finding["counterexample"] | {"z": z}
        with pytest.raises(Rejected):
            symloss.verify(certificate | {"findings": [finding | {"counterexample": point}]})
    with pytest.raises(Rejected):
        symloss.verify(certificate | {"loss": f"{CE} + 0*sum(z**2)"})


@pytest.mark.parametrize(
    "finding",
    [
        {"property": "proper", "verdict": "proved"},
        {"property": "sigmoid_is_posterior", "verdict": "proved"},
        {
            "property": "hessian_positive",
            "verdict": "refuted",
            "counterexample": {"p": "[1/2, 1/4, 1/4]"},
        },
        {"property": "proper", "verdict": "refuted", "counterexample": {"p": "[1/2, 1/4, 1/4]"}},
        {"optimum": "p"},
    ],
)
def test_what_is_true_of_free_scores_is_no_finding_about_their_softmax(finding):
    with pytest.raises(Rejected):
        claim_of(statement(f"{CE} + sum(z**2)"), finding)


def test_the_statement_is_of_scores_and_says_that_the_shift_matters():
    for formula, options in (("-log(q[y])", {}), (CE, {"shift": "free"})):
        with pytest.raises(Rejected):
            statement(formula, **options)


def test_a_comparison_sees_the_penalty():
    penalised = f"{CE} + logsumexp(z)**2"
    assert symloss.compare(penalised, CE, classes=3).meets("identical") != "proved"
    assert symloss.compare(penalised, f"{CE} + (logsumexp(z) - 1)**2", classes=3).relation in (
        "same_optimum",
        "unknown",
    )
    assert symloss.compare(penalised, f"logsumexp(z)**2 + {CE}", classes=3).relation == "identical"
    with pytest.raises(symloss.InputError, match=r"write softmax\(z\) for q"):
        symloss.compare(penalised, "cross-entropy", classes=3)


def test_a_theorem_says_when_it_leaves_the_penalty_out():
    """The whole loss has no Hessian at its minimiser, where the penalty has a kink."""
    kinked = statement(f"{CE} + abs(mean(z))")
    assert "leaving out the penalty" in kinked.describe(Holds("hessian_positive"))
    assert "penalty" not in kinked.describe(Holds("convex"))
    assert "penalty" not in statement(f"{CE} + sum(z**2)").describe(Holds("hessian_positive"))
