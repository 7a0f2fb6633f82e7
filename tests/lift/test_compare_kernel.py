"""The kernel accepts no false finding about two losses, however hard the search tries."""

import json
from pathlib import Path

import pytest

import symloss
from symloss.kernel import certificate
from symloss.kernel.comparison import ComparisonStatement
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.parser import parse_condition
from symloss.kernel.proofs import Goal, Step
from symloss.losses.loss import Loss
from symloss.search.budget import Budget
from symloss.search.comparison import PairProver

SAMPLE = Path(__file__).with_name("compare-v1.json")
SLOPE = Loss("2*(q - y)", form="gradient")


def statement(first, second):
    specs = [(x if isinstance(x, Loss) else Loss(x)).spec for x in (first, second)]
    return ComparisonStatement({"compare": specs})


def established(first, second, finding):
    return PairProver(statement(first, second), Budget()).establish(finding) is not None


def rescaled(factor, **rest):
    return {"relation": "rescaled", "factor": factor, **rest}


def different(p, **rest):
    return {"relation": "different", "p": p, **rest}


IDENTICAL = {"relation": "identical"}
WEIGHTED = Loss("weighted-bce", "w=4")
APART = {"optima": [["1/2", "1/2"], ["1/5", "1/5"]]}


@pytest.mark.parametrize(
    ("first", "second", "true", "false"),
    [
        (
            "2*(q-y)**2 + y",
            "mse",
            rescaled("2", shifts=["1", "0"]),
            rescaled("2", shifts=["0", "1"]),
        ),
        ("(q-y)**2 + 1", "mse", rescaled("1", shifts=["1", "1"]), IDENTICAL),
        ("mse", "mse", IDENTICAL, rescaled("2", shifts=["-(q-1)**2", "-q**2"])),
        ("mse", SLOPE, rescaled("1"), IDENTICAL),
        (
            "(1+k**2)*(q-y)**2",
            "k*(q-y)**2",
            rescaled("2", shifts=["0", "0"]) | {"with": {"k": "1"}},
            rescaled("-2", shifts=["0", "0"]) | {"with": {"k": "-1"}},
        ),
        (  # a value outside the parameter's range
            "mse",
            Loss("k**2*(q-y)**2", "k > 0"),
            IDENTICAL | {"with": {"k": "1"}},
            IDENTICAL | {"with": {"k": "-1"}},
        ),
        (
            "mse",
            "logistic",
            {"relation": "same_optimum", "optima": ["p", "logit(p)"]},
            {"relation": "same_optimum", "optima": ["p", "logit(p)"], "with": {"p": "1/2"}},
        ),
        (  # each optimum is right, and they differ
            WEIGHTED,
            "mse",
            different("1/5", cut="1/3", **APART),
            {"relation": "same_optimum", "optima": ["4*p/(1 + 3*p)", "p"]},
        ),
        (
            WEIGHTED,
            "mse",
            {"of": "first", "threshold": "1/5"},
            {"relation": "same_optimum", "posteriors": ["q/(4 - 3*q)", "q"]},
        ),
        (
            WEIGHTED,
            "mse",
            different("1/5", cut="1/3", **APART),
            different("1/5", cut="2/3", **APART),
        ),
        (  # q = 1/2 and z = 0 are one output
            "mse",
            "logistic",
            {"relation": "same_optimum", "posteriors": ["q", "sigmoid(z)"]},
            different("1/2", cut="1/4", optima=[["1/2", "1/2"], ["0", "0"]]),
        ),
        (
            "mae",
            "mse",
            different("1/2", only="first", minimiser="1/4"),
            different("1/2", only="first", minimiser="1/2"),
        ),
        (
            "mae",
            "mse",
            different("1/5", only="second", minimiser="1/5"),
            different("1/5", only="second", minimiser="1/4"),
        ),
        ("mae", "mse", {"unequal": "1/2", "y": "1"}, {"unequal": "3", "y": "1"}),
        ("(q-y)**2 + y", "mse", {"unequal": "1/2", "y": "1"}, {"unequal": "1/2", "y": "0"}),
        ("mae", "mse", {"unscaled": ["1/2", "1/4"]}, {"unscaled": ["1/4", "3/4"]}),
    ],
)
def test_a_true_finding_is_proved_and_its_false_twin_is_not(first, second, true, false):
    assert established(first, second, true)
    assert not established(first, second, false)


def of_three(formula, *where):
    return Loss(formula, where, classes=3)


P, MOVED = "[3/5, 3/10, 1/10]", "[2/5, 2/5, 1/5]"
SMOOTHED = "label-smoothing"


@pytest.mark.parametrize(
    ("first", "second", "true", "false"),
    [
        (
            "-2*log(q[y]) + y[2]",
            "ce",
            rescaled("2", shifts=["0", "0", "1"]),
            rescaled("2", shifts=["0", "0"]),
        ),
        ("-log(q[y]) + y[2]", "ce", {"unequal": P, "y": "2"}, IDENTICAL),
        ("mse", "ce", {"unequal": P, "y": "0"}, {"unequal": "[1/2, 1/2, 1/2]", "y": "0"}),
        ("mse", "ce", {"unscaled": [P, MOVED]}, rescaled("1")),
        (  # the texts are equal, but each loss has its own eps
            of_three(SMOOTHED, "eps=0.1"),
            of_three(SMOOTHED, "eps=0.2"),
            {"unequal": P, "y": "0"},
            {"relation": "same_optimum", "optima": ["(1 - eps)*p + eps/3"] * 2},
        ),
    ],
)
def test_twins_with_several_classes(first, second, true, false):
    first, second = (x if isinstance(x, Loss) else of_three(x) for x in (first, second))
    assert established(first, second, true)
    assert not established(first, second, false)


@pytest.mark.parametrize(
    ("first", "changes"),
    [
        (of_three("-w[y]*log(q[y])", "w=[1,2,3]"), {"class": "1"}),
        (of_three("-w[y]*log(q[y])", "w=[1,2,3]"), {"cut": "0.7"}),
        (of_three("logsumexp(q) - q[y]"), {"better": "[1/10, 3/10, 3/5]"}),
        (of_three("logsumexp(q) - q[y]"), {"better": "[6, 1/10, 1/10]"}),
        (of_three("logsumexp(q) - q[y]"), {"only": "first"}),
    ],
)
def test_an_altered_counterexample_with_classes_is_rejected(first, changes):
    saved = symloss.compare(first, of_three("ce"), at=P).certificate
    assert changes.keys() <= symloss.verify(saved)[0].finding.keys()
    saved["findings"][0].update(changes)
    with pytest.raises(Rejected):
        symloss.verify(saved)


@pytest.mark.false_use("swap", "same_slopes")
@pytest.mark.parametrize(
    ("loss", "factor"),
    [
        ("2*(q-y)**2", "1/2"),  # the factor the wrong way round
        ("(q-y)**2 + where(q > 1/2, 1, 0)", "1"),  # a jump
        ("(q-y)**2 + where(q == 1/2, -1, 0)", "1"),
        ("(q-y)**2 + max(q - 0.999, 0)", "1"),  # another slope on one piece
        ("(q-y)**2 + (1-y)*q", "1"),  # for one label
    ],
)
def test_slopes_must_agree_everywhere_and_the_losses_be_continuous(loss, factor):
    assert established("2*(q-y)**2 + y", SLOPE, rescaled("2"))
    assert not established(loss, SLOPE, rescaled(factor))
    assert not established(SLOPE, loss, rescaled(f"1/({factor})"))


@pytest.mark.false_use("swap", "same_slopes")
def test_the_rules_apply_to_two_losses_only():
    for rule in ("swap", "same_slopes"):
        with pytest.raises(Rejected):
            Step(Goal(context(), parse_condition("1 < 0")), rule)


def test_a_counterexample_needs_a_range_that_is_not_empty():
    nowhere = Loss("mse", "pi < 3")
    assert not established(nowhere, nowhere, different("1/5", cut="1/3", **APART))


def test_a_certificate_of_version_1_is_still_read():
    theorems = certificate.verify_json(SAMPLE.read_text())
    assert "with w = 1/2, A is (6)*B plus a shift" in theorems[0].describe()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"factor": "6"', '"factor": "3"'),
        ('"w": "1/2"', '"w": "1/3"'),
        ('"w>0"', '"w>1"'),
        ("-3*y", "-4*y"),
        ('"rescaled"', '"identical"'),
        ('"where": []', '"where": [], "form": "gradient"'),
    ],
)
def test_an_altered_certificate_is_rejected(old, new):
    text = json.dumps(json.loads(SAMPLE.read_text()))
    assert old in text
    with pytest.raises(symloss.Rejected):
        certificate.verify_json(text.replace(old, new))
