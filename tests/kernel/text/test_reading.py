"""What a statement means: the label, the ranges, the papers' forms and soft targets."""

import pytest

from symloss.kernel.context import context
from symloss.kernel.errors import InputError
from symloss.kernel.terms import FALSE, TRUE, num, substitute
from symloss.kernel.text.parser import parse_condition, settle
from symloss.kernel.text.reading import read_claim, read_loss
from symloss.numeric.evaluation import evaluate, mp


def assert_partials(spec, one, zero):
    losses = read_loss(spec)
    for q in (mp.mpf("0.05"), mp.mpf("0.3"), mp.mpf("0.95")):
        for term, expected in ((losses.one, one), (losses.zero, zero)):
            assert mp.almosteq(evaluate(term, {"q": q}), evaluate(expected, {"q": q}), 1e-60)


@pytest.mark.parametrize(
    "formula",
    [
        "y*log(y/q) + (1-y)*log((1-y)/(1-q))",
        "y*(log(y) - log(q)) + (log(1-y) - log(1-q))*(1-y)",
        "-y*log(q/y) - (1-y)*log((1-q)/(1-y))",
        "xlogy(y, y/q) + xlogy(1-y, (1-y)/(1-q))",
    ],
)
def test_zero_log_zero_is_zero_for_the_label(formula):
    assert_partials({"loss": formula}, "-log(q)", "-log(1-q)")


@pytest.mark.parametrize("formula", ["q + log(y)", "q + y*log(0)", "q + 0*log(y)", "q + y/y"])
def test_nothing_else_is_forgiven(formula):
    with pytest.raises(ArithmeticError):
        evaluate(read_loss({"loss": formula}).zero, {"q": mp.mpf(0.5)})


def test_a_claim_has_no_label():
    claim = read_claim({"claim": "y*log(y) == 0", "where": ["y=0"]}).claim
    with pytest.raises(ArithmeticError):
        evaluate(claim)


def test_where_fixes_and_bounds():
    where = ["b=2*a", "a == 3", "a>0", "0<=c<b"]
    losses = read_loss({"loss": "a*b*c*(q-y)**2", "where": where})
    assert dict(losses.fixed) == {"a": num(3), "b": num(6)}
    assert losses.domain is parse_condition("0 <= c < 6")
    assert losses.parameters == ("c",)
    assert read_claim({"claim": "p + q > z*y"}).domain is TRUE


@pytest.mark.parametrize(
    ("spec", "one", "zero"),
    [
        ({"loss": "u**3", "form": "f"}, "(1-q)**3", "q**3"),
        ({"loss": "u**2", "form": "f-prime"}, "-(1-q)**2", "q**2"),
        ({"loss": "1/(1-u)", "form": "h-prime"}, "-1/q", "1/(1-q)"),
        ({"loss": "q - y", "form": "gradient"}, "q - 1", "q"),
        ({"loss": "where(y == 1, -log(q), q)"}, "-log(q)", "q"),
    ],
)
def test_forms(spec, one, zero):
    assert_partials(spec, one, zero)
    assert read_loss(spec).slopes == (spec.get("form") not in (None, "f"))


@pytest.mark.parametrize(
    ("spec", "reading", "partial"),
    [
        ({"loss": "(q-y)**4"}, "substitute", "(q-D)**4"),
        ({"loss": "u**3", "form": "f"}, "substitute", "abs(q-D)**3"),
        ({"loss": "u**2", "form": "f-prime"}, "substitute", "(q-D)*abs(q-D)"),
        (
            {"loss": "u**3", "form": "f", "soft_targets": "mixture"},
            "mixture",
            "D*(1-q)**3 + (1-D)*q**3",
        ),
        ({"loss": "u**2", "form": "h-prime"}, "mixture", "q*(q-D)"),
        ({"loss": "where(y == 1, -log(q), q)"}, "mixture", "-D*log(q) + (1-D)*q"),
    ],
)
def test_soft_targets(spec, reading, partial):
    spec = spec | {"targets": ["0.9", "0.1"]}
    assert read_loss(spec).soft_targets == reading
    assert_partials(spec, partial.replace("D", "0.9"), partial.replace("D", "0.1"))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"loss": "-y*log(p)"}, "Write: -y*log(q)"),
        ({"loss": "q**2"}, "no label y"),
        ({"loss": "(q-t)**2"}, "Write: (q-y)**2"),
        ({"loss": "(y_pred-y)**2"}, "Write: (q-y)**2"),
        ({"loss": "q*z - y"}, "not both"),
        ({"loss": "u**2"}, "--form f"),
        ({"loss": "q**2", "form": "f"}, "Write: u**2"),
        ({"loss": "u**2", "form": "g"}, "must be one of"),
        ({"loss": "left*(q-y)"}, "rename"),
        ({"loss": "R*(q-y)", "where": ["r>1"]}, "Write: R>1"),
        ({"loss": "R*(q-y)", "where": ["q>0"]}, "--where is for parameters"),
        ({"loss": "R*(q-y)", "where": ["R=q"]}, "--where is for parameters"),
        ({"loss": "R*(q-y)", "where": ["R=1", "R=2"]}, "already has a value"),
        ({"loss": "R*(q-y)", "where": ["R=R+1"]}, "in terms of itself"),
        ({"loss": "R*(q-y)", "where": ["R=1", "R>1"]}, "range is empty"),
        ({"loss": "R*(q-y)", "where": ["R"]}, "not a condition"),
        ({"loss": "R*(q-y)", "where": "R>1"}, "list of strings"),
        ({"loss": "q-y", "targets": ["1"]}, "two targets"),
        ({"loss": "q-y", "targets": ["q", "0"]}, "a target cannot depend on it"),
        ({"loss": "q-y", "soft_targets": "mixture"}, "none were given"),
        ({"loss": 3}, "must be a string"),
    ],
)
def test_errors(spec, message):
    with pytest.raises(InputError) as caught:
        read_loss(spec)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("loss", "where", "fix"),
    [
        ("(y_pred - y_true)**2", [], "Write: (q - y)**2"),
        ("-Y*log(Q)", [], "Write: -y*log(q)"),
        ("-log(p_t)", [], "Write: -log((y*q + (1-y)*(1-q)))"),
        ("e^(-(2*y-1)*z)", [], "Write: E^(-(2*y-1)*z)"),
        ("F.binary_cross_entropy(q, y)", [], "symloss list"),
        ("abs(q-y)**R", ["R=>2"], "Write: R>=2"),
        ("abs(q-y)**R", ["R=1,5"], "decimals with a point"),
        ("abs(q-y)**R", ["R in [1, 2]"], "1<=R<=2"),
        ("abs(q-y)**R", ["1<R<inf"], "Leave out an infinite bound"),
    ],
)
def test_an_error_shows_what_was_probably_meant(loss, where, fix):
    with pytest.raises(InputError) as error:
        read_loss({"loss": loss, "where": where})
    assert fix in str(error.value)


def test_e_is_a_parameter_when_it_is_bounded_or_used_as_one():
    assert read_loss({"loss": "e**(y*z)", "where": ["e>1"]}).parameters == ("e",)
    assert read_loss({"loss": "(q - y)**2 + e**2", "where": []}).parameters == ("e",)


def test_a_name_that_only_looks_like_a_parameter_is_refused():
    with pytest.raises(InputError, match="one number for every label"):
        read_loss({"loss": "w_y*(q - y)**2"})
    with pytest.raises(InputError, match="pi is a constant"):
        read_loss({"loss": "pi*(q - y)**2", "where": ["pi>0"]})
    assert read_loss({"loss": "pi*a*(q - y)**2", "where": ["a<pi"]}).parameters == ("a",)


def test_a_margin_loss_is_a_function_of_the_signed_score():
    margin = read_loss({"loss": "max(0, m - u)", "form": "margin"})
    typed = read_loss({"loss": "max(0, m - (2*y - 1)*z)"})
    assert margin == typed


def test_noise_mixes_each_partial_loss_with_the_other():
    noisy = read_loss({"loss": "where(y == 1, 100, 1000) + 0*q", "noise": ["1/10", "1/5"]})
    at_zero = [substitute(part, {"q": num(0)}) for part in (noisy.one, noisy.zero)]
    assert at_zero == [num(190), num(820)]


def test_a_noise_rate_may_be_a_parameter_and_is_then_a_chance():
    noisy = read_loss({"loss": "(q - y)**2", "where": ["r < 2"], "noise": ["r", "0"]})
    assert noisy.parameters == ("r",)
    inside = [settle(substitute(noisy.domain, {"r": num(r)})) is TRUE for r in (-1, 0, 1)]
    assert inside == [False, True, True]
    assert settle(substitute(noisy.domain, {"r": num(3) / 2})) is FALSE


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": ["1.5", "0"]}, "1.5 is not"),
        ({"noise": ["0", "-0.1"]}, "-0.1 is not"),
        ({"noise": ["r", "r"], "where": ["r=2"]}, "r is not"),
        ({"noise": ["0.1"]}, "two noise rates"),
        ({"noise": ["q", "0"]}, "a noise rate cannot depend on it"),
        ({"form": "margin"}, "takes a function of u alone"),
        ({"form": "margin", "loss": "1"}, "takes a function of u"),
    ],
)
def test_bad_noise_and_margins_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        read_loss({"loss": "(q - y)**2"} | options)


@pytest.mark.parametrize(
    ("claim", "is_refuted"), [("1/x > 0", True), ("diff(abs(x)**2, x) == 0", False)]
)
def test_a_derivative_at_a_kink_is_not_refuted_for_having_no_formula(claim, is_refuted):
    denial = substitute(read_claim({"claim": claim}).denial, {"x": num(0)})
    assert context().truth(denial) == is_refuted


def test_only_a_margin_is_a_form_in_z():
    assert read_loss({"loss": "u**2", "form": "margin"}).output == "z"
    assert read_loss({"loss": "u**2", "form": "f"}).output == "q"


def test_noise_mixes_the_two_losses():
    spec = {"loss": "(q - y)**2", "noise": ["1/4", "1"]}
    assert_partials(spec, "3*(1 - q)**2/4 + q**2/4", "(1 - q)**2")


def test_a_label_that_is_never_flipped_keeps_its_own_loss():
    spec = {"loss": "(q - y)**2"}
    assert read_loss(spec | {"noise": ["0", "1/4"]}).one is read_loss(spec).one


def test_a_noise_rate_narrows_the_range():
    losses = read_loss({"loss": "a*(q - y)**2", "noise": ["r", "0"], "where": ["a > 0"]})
    assert losses.domain is parse_condition("a > 0 and r >= 0 and r <= 1")


@pytest.mark.parametrize(
    ("bounds", "room"),
    [
        ("p > a", "a < 1"),
        ("a <= p", "a < 1"),
        ("p <= a", "0 < a"),
        ("a > p", "0 < a"),
        ("a < p < 1/2", "a < 1 and a < 1/2"),
    ],
)
def test_bounds_on_the_posterior_leave_it_room(bounds, room):
    losses = read_loss({"loss": "a*(q - y)**2", "where": [bounds]})
    assert losses.posteriors is parse_condition(bounds)
    assert losses.domain is parse_condition(room)


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ("p >= 1", "range is empty"),
        ("p > c", "but not c"),
        ("p**2 < 1/2", "not a bound on p"),
        ("p < 1 - p", "not a bound on p"),
        ("p < 1/4 or p > 3/4", "not a bound on p"),
        ("p != 1/2", "not a bound on p"),
    ],
)
def test_other_conditions_on_the_posterior_are_refused(bounds, message):
    with pytest.raises(InputError, match=message):
        read_loss({"loss": "(q - y)**2", "where": [bounds]})
