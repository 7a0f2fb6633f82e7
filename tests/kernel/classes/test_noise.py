"""What label noise and scores that add up to 0 mean, and what is claimed of noise tolerance."""

import pytest

from symloss import InputError, Rejected
from symloss.kernel.classes.reading import read_classes
from symloss.kernel.context import context
from symloss.kernel.terms import all_of, compare, num, substitute
from tests.kernel.classes.uses import CE, HINGE, MAE, P, counterexample, is_false, read, values
from tests.kernel.stored import claim_of

BY_TERM = {"loss": "(q - y)**2", "targets": ["1", "0"]}
OFF_THE_SIMPLEX = "[1/2, 1/2, 1/2]"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"loss": HINGE, "independent": True, "sum_zero": True}, "not independent"),
        ({"loss": CE, "sum_zero": True}, "is for scores"),
        ({"loss": CE, "noise": ["1/5", "1/4"]}, "takes one rate"),
        ({"loss": CE, "noise": ["p"]}, "cannot depend on it"),
        ({"loss": CE, "noise": ["r"], "where": ["r=[0.1, 0.2, 0.3]"]}, "one number for all"),
        ({"loss": f"w[y]*{CE}", "noise": ["w"]}, "one number for all"),
        (BY_TERM | {"where": ["p > 1/2"]}, "only for a binary loss"),
    ],
)
def test_options_that_have_no_meaning_are_refused(spec, message):
    with pytest.raises(InputError, match=message):
        read_classes(spec | {"classes": 3})


@pytest.mark.parametrize("spec", [{"loss": f"a*{MAE}"}, BY_TERM | {"loss": "a*(q - y)**2"}])
@pytest.mark.parametrize(("a", "rate", "is_inside"), [(1, 1, True), (-1, 1, False), (1, 2, False)])
def test_a_rate_is_a_chance_and_the_range_is_kept(spec, a, rate, is_inside):
    domain = read_classes(spec | {"classes": 3, "noise": ["r"], "where": ["a > 0"]}).domain
    assert context().truth(substitute(domain, {"a": num(a), "r": num(rate)})) == is_inside


@pytest.mark.parametrize("classes", [3, "any"])
def test_scores_that_add_up_to_zero_are_centred(classes):
    loss = read("exp(-z[y])", classes, sum_zero=True).loss
    losses = loss.partials(values("[2, 5]"), values("[2, 1]"))  # the scores 2, 2 and 5
    centred = all_of(*map(compare, losses, ("==", "=="), values("[exp(1), exp(-2)]")))
    assert context().truth(substitute(centred, {"N": num(3)}))


@pytest.mark.parametrize(("rate", "is_mild"), [("3/5", True), ("2/3", False)])
def test_a_noisy_loss_is_calibrated_if_the_clean_one_is_and_the_rate_is_mild(rate, is_mild):
    statement = read("sum(exp(z - z[y]))", noise=rate)
    claim = claim_of(statement, {"property": "calibrated", "verdict": "proved"})
    condition, clean = claim.args
    assert claim is all_of(condition, clean)
    assert context().truth(condition) == is_mild
    assert clean is read("sum(exp(z - z[y]))").loss.says("classes_have", data="calibrated")


@pytest.mark.parametrize(
    ("changes", "refutes"),
    [
        ({}, True),
        ({"right": P}, False),
        ({"left": OFF_THE_SIMPLEX}, False),
        ({"right": OFF_THE_SIMPLEX}, False),
        ({"a": "-1"}, False),
    ],
)
def test_noise_tolerance_is_refuted_by_two_totals_that_differ_in_range(changes, refutes):
    point = {"a": "1", "left": P, "right": "[1/3, 1/3, 1/3]"} | changes
    claim = claim_of(read(f"a*{CE}", where="a > 0"), counterexample("noise_tolerant", point))
    assert is_false(claim) != refutes


def test_noise_tolerance_is_not_refuted_by_a_posterior():
    with pytest.raises(Rejected, match="these keys"):
        claim_of(read(CE), counterexample("noise_tolerant", {"p": P, "q": P}))
