"""The kernel accepts no false finding about two losses, however hard the search tries."""

import json
from pathlib import Path

import pytest

import symloss
from symloss.analysis.compare import classes as compare_classes
from symloss.kernel import certificate
from symloss.kernel.compare.statement import ComparisonStatement
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.findings import Holds
from symloss.kernel.proofs import Goal, Step
from symloss.kernel.terms import ONE, Term, subterms
from symloss.kernel.text.parser import parse_condition
from symloss.losses.loss import Loss
from symloss.search.binary.shaping import shaped
from symloss.search.budget import Budget
from symloss.search.compare.prover import PairProver
from tests.kernel.stored import claim_of, described
from tests.kernel.uses import provable

SAMPLE = Path(__file__).with_name("compare-v1.json")
SLOPE = Loss("2*(q - y)", form="gradient")


def statement(first, second):
    specs = [(x if isinstance(x, Loss) else Loss(x)).spec for x in (first, second)]
    return ComparisonStatement({"compare": specs})


def established(first, second, finding):
    both = statement(first, second)
    try:
        finding = both.read_finding(finding)
    except Rejected:
        return False
    return PairProver(both, Budget()).establish(finding) is not None


def rescaled(factor, **rest):
    return {"relation": "rescaled", "factor": factor, **rest}


def different(p, **rest):
    return {"relation": "different", "p": p, **rest}


def alike(**maps):
    return {"relation": "same_optimum", **maps}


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


BEYOND = "(q-y)**2 + y*max(q - 1, 0)"


@pytest.mark.parametrize(
    ("first", "second", "finding"),
    [
        ("mse", "(q-y)**2 + 1", IDENTICAL),
        ("mse", "(q-y)**2 + 1", rescaled("1", shifts=["0", "0"])),
        ("y + 0*q", "mse", rescaled("0", shifts=["1", "0"])),
        ("y + 0*q", SLOPE, rescaled("0")),
        ("pi**2*(q-y)**2", Loss("k**2*(q-y)**2", "k > 0"), IDENTICAL | {"with": {"k": "-pi"}}),
        (BEYOND, "mse", {"unscaled": ["1/2", "2"]}),
        (BEYOND, "mse", {"unscaled": ["2", "1/2"]}),
        ("where(y == 1, 1, z)", "where(y == 1, 2, z)", {"unequal": "log(1 - pi)", "y": "1"}),
        ("mse", "mse", different("1/2", cut="1/4", optima=[["1/2", "1/2"]] * 2)),
        ("mse", WEIGHTED, alike(optima=["p", "4*p/(1 + 3*p)"])),
        ("mse", WEIGHTED, alike(posteriors=["q", "q/(4 - 3*q)"])),
        ("(z - y)**2", "(2 - z - y)**2", alike(posteriors=["1 - abs(z - 1)"] * 2)),
    ],
)
def test_a_false_finding_is_not_proved(first, second, finding):
    assert not established(first, second, finding)


def test_a_relation_is_claimed_only_in_the_range():
    assert established("abs(k)*(q-y)**2", Loss("k*(q-y)**2", "k > 0"), IDENTICAL)


def of_three(formula, *where, **options):
    return Loss(formula, where, classes=3, **options)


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
        ("mse", "ce", {"unequal": P, "y": "0"}, {"unequal": "[1/4, 1/4, 1/4]", "y": "0"}),
        ("mse", "2*q[y]", {"unequal": P, "y": "0"}, {"unequal": "[2, -1/2, -1/2]", "y": "0"}),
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
def test_an_altered_counterexample_with_classes_is_rejected(first, changes, monkeypatch):
    if changes.keys() <= {"better", "only"}:  # which are for when only one optimum is known
        differences = compare_classes._differences
        monkeypatch.setattr(
            compare_classes,
            "_differences",
            lambda pair, p, found: differences(pair, p, [None, found[1]]),
        )
    saved = symloss.compare(first, of_three("ce"), at=P).certificate
    assert changes.keys() <= symloss.verify(saved)[0].finding.keys()
    saved["findings"][0].update(changes)
    with pytest.raises(Rejected):
        symloss.verify(saved)


def follows(first, second, finding):
    """Whether a finding would hold if all that it says of each loss's own minimisers did."""
    parts = claim_of(statement(first, second), finding).args
    shared = (
        part for part in parts if {"loss", "classes"}.isdisjoint(t.op for t in subterms(part))
    )
    return all(provable(Goal(context(), part)) for part in shared)


SQUARES = of_three("(q-y)**2", independent=True)
LINEAR = of_three("-q[y]")
BEATEN = different(P, only="first", minimiser=MOVED, better=P)


@pytest.mark.parametrize(
    ("loss", "true", "false"),
    [
        ("mse", alike(posteriors=["q", "q"]), alike(posteriors=["min(q, 1/2)"] * 2)),
        (SQUARES, alike(optima=["p", "p"]), alike(optima=["p", "p/2"])),
        (SQUARES, alike(optima=["p", "p"]), alike(optima=["p/2", "p"])),
        (LINEAR, BEATEN, BEATEN | {"better": MOVED}),
        (LINEAR, BEATEN, BEATEN | {"minimiser": "[0, 0, 1]"}),  # there the risk is a lower limit
    ],
)
def test_what_joins_the_minimisers_of_two_losses(loss, true, false):
    assert follows(loss, loss, true)
    assert not follows(loss, loss, false)


COORDINATE = different(P, optima=[[P, P], [MOVED, MOVED]], cut="1/2") | {"class": "0"}
BINARY = [
    IDENTICAL,
    rescaled("1"),
    rescaled("1", shifts=["0", "0"]),
    alike(optima=["p", "p"]),
    alike(posteriors=["q", "q"]),
    {"of": "first", "threshold": "1/2"},
]
AT_A_POINT = [
    {"unequal": "1/2", "y": "1"},
    {"unscaled": ["1/2", "1/4"]},
    different("1/5", cut="1/3", **APART),
    different("1/5", only="first", minimiser="1/5"),
]
SCALED, SCALED_OF_THREE = "k*(q-y)**2", of_three("-k*q[y]")


@pytest.mark.parametrize(
    ("loss", "finding", "change"),
    [
        *(("mse", finding, {"note": ""}) for finding in BINARY + AT_A_POINT),
        *((LINEAR, x, {"note": ""}) for x in (alike(optima=["p", "p"]), COORDINATE, BEATEN)),
        *((SCALED, x | {"with": {"k": "1"}}, {"with": {}}) for x in AT_A_POINT),
        (SCALED_OF_THREE, BEATEN | {"with": {"k": "1"}}, {"with": {}}),
        (SCALED, IDENTICAL, {"with": ["k"]}),
        (SCALED, IDENTICAL, {"with": {"k": "j"}}),
        ("mse", AT_A_POINT[0], {"y": "2"}),
        (LINEAR, COORDINATE, {"class": "-1"}),
        (LINEAR, BEATEN, {"better": "[1/2, 1/2]"}),
    ],
)
def test_a_malformed_finding_is_refused(loss, finding, change):
    both = statement(loss, loss)
    claim_of(both, finding)
    with pytest.raises(Rejected):
        claim_of(both, finding | change)


@pytest.mark.parametrize(
    ("loss", "finding"),
    [*((SCALED, x) for x in AT_A_POINT), (SCALED_OF_THREE, BEATEN), (SCALED_OF_THREE, COORDINATE)],
)
def test_a_finding_at_a_point_needs_a_value_for_each_parameter(loss, finding):
    with pytest.raises(Rejected, match="no finding"):
        claim_of(statement(loss, loss), finding)


@pytest.mark.parametrize(
    "finding", [AT_A_POINT[3] | {"only": "third"}, {"of": "third", "threshold": "1/2"}]
)
def test_there_are_two_sides(finding):
    with pytest.raises(Rejected, match="no finding"):
        claim_of(statement("mse", "mse"), finding)


def test_a_finding_about_one_loss_is_none_about_two():
    with pytest.raises(Rejected, match="no finding"):
        statement("mse", "mse").claim(Holds())


def test_a_posterior_has_an_entry_for_each_class():
    with pytest.raises(Rejected, match="wrong length"):
        claim_of(statement(LINEAR, LINEAR), COORDINATE | {"p": "[1/2, 1/2]"})


def test_a_minimiser_in_scores_is_not_read_as_probabilities():
    scores = of_three("(z-y)**2", independent=True)
    with pytest.raises(Rejected, match="not stated as probabilities"):
        claim_of(statement(scores, SQUARES), BEATEN)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({"classes": 2}, {}, "one --classes N"),
        ({"classes": "any"}, {"classes": "any"}, "one --classes N"),
        ({"classes": 21}, {"classes": 21}, "one --classes N"),
        ({"independent": False}, {}, "add --independent"),
        ({"form": "gradient"}, {}, "needs its values"),
        ({}, {"loss": "w[y]*q[y]"}, "needs its values"),
    ],
)
def test_losses_that_cannot_be_compared(first, second, message):
    both = ComparisonStatement({"compare": [SQUARES.spec | first, SQUARES.spec | second]})
    with pytest.raises(InputError, match=message):
        claim_of(both, IDENTICAL)


def test_each_option_of_a_loss_is_known_and_described():
    plain = {"loss": "(q-y)**2"}
    full = plain | {"where": [], "form": None, "targets": ["0.9", "0"], "soft_targets": "mixture"}
    assert described(ComparisonStatement({"compare": [plain, full]}), IDENTICAL) == (
        "A = (q-y)**2; B = (q-y)**2 (targets ['0.9', '0']; soft_targets mixture): "
        "A and B are identical"
    )
    with pytest.raises(Rejected, match="unknown options"):
        ComparisonStatement({"compare": [plain, plain | {"target": ["0.9", "0"]}]})


@pytest.mark.parametrize(
    ("first", "second", "scale"),
    [
        ("mse", "mae", "probabilities"),
        ("mse", "logistic", "scores"),
        (of_three("logsumexp(z) - z[y]"), LINEAR, "probabilities"),
    ],
)
def test_a_description_gives_the_scale_of_its_outputs(first, second, scale):
    for finding in AT_A_POINT[:2]:
        assert described(statement(first, second), finding).endswith(f"given as {scale})")


def test_slopes_in_different_outputs_are_not_compared():
    sides = statement("(q-y)**2", "(z-y)**2").sides
    claim = Term("proportional", (*(shaped(context(), x.loss).term for x in sides), ONE, ONE))
    with pytest.raises(Rejected, match="different outputs"):
        Step(Goal(context(), claim), "same_slopes")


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


def test_a_loss_with_bounds_on_the_posterior_is_not_compared():
    sides = [{"loss": "(q - y)**2"}, {"loss": "(q - y)**2", "where": ["p > 1/2"]}]
    with pytest.raises(InputError, match="p has no bounds"):
        ComparisonStatement({"compare": sides})
