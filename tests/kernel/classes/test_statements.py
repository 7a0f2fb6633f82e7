"""What a finding about N classes claims, and the terms that it is made of."""

import pytest

from symloss import InputError, Rejected
from symloss.kernel.classes.binary import line_of
from symloss.kernel.classes.model import MAX_CLASSES, OWN, Classes, entry, vector
from symloss.kernel.classes.statement import ClassStatement, given
from symloss.kernel.terms import NIL, ONE, call, substitute, subterms
from symloss.kernel.text.parser import parse_formula as term
from tests.kernel.classes.uses import (
    ANY_WEIGHTS,
    CE,
    CORNER,
    FREE,
    HINGE,
    ONES,
    ZEROS,
    P,
    counterexample,
    finding,
    is_false,
    read,
    values,
)
from tests.kernel.stored import claim_of, described


def test_what_the_label_picks_out():
    assert read("sum(y*log(q))").loss.bodies == [call("log", entry("q", OWN))]
    assert "log" in {part.op for part in subterms(*read("sum(0*log(q)) + q[y]").loss.bodies)}
    assert read("y[0]*([1,2,3]*q)[0]*exp(y[0] - 1)").loss.bodies[1:] == [NIL, NIL]
    assert read("([1,2,3]*q)[0]*y[0]").loss.bodies[0] is entry("q", 0)
    assert read("q[0]/y[0]").loss.bodies[1] is entry("q", 0) / 0


def test_the_number_of_classes():
    loss = read(CE, classes="any").loss.term
    for size, message in (("N", "not given"), ("5/2", "not given"), ("1", "out of range")):
        with pytest.raises(Rejected, match=message):
            Classes(substitute(loss, {"N": term(size)})).is_posterior([])
    assert read(CE, classes=MAX_CLASSES).loss.count == MAX_CLASSES
    with pytest.raises(Rejected, match="not about a loss"):
        Classes(NIL)


def test_any_number_of_classes_is_at_least_two():
    domain = read(CE, classes="any").reading.domain
    assert [is_false(substitute(domain, {"N": term(n)})) for n in "123"] == [True, False, False]


def test_the_options_of_a_statement():
    assert not read("u**2", form="f").loss.independent
    with pytest.raises(InputError, match="true or false"):
        ClassStatement({"loss": CE, "classes": 3, "independent": "no"})


def test_vectors_have_an_entry_for_each_class():
    loss, short = read(CE).loss, values("[1/2, 1/2]")
    for method in (loss.inside, loss.is_posterior, loss.partials):
        with pytest.raises(Rejected, match=r"wrong length|sizes differ"):
            method(short)


def test_the_range_of_a_vector():
    small = values("[1/4, 1/4, 1/4]")
    assert is_false(read(CE).loss.inside(small))
    assert is_false(read(CE).loss.is_posterior(small))
    assert is_false(read(HINGE).loss.inside(values("[0, log(0), 0]")))


def test_equal_weights_treat_the_classes_alike():
    loss = given(read("w[y]*q[y]").loss.term, {"w": vector(values("[2, 2, 2]"))})
    assert loss.symmetric
    assert line_of(loss, 0, "q").risk(ONE, ONE) is term("2")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"property": "symmetric", "verdict": "proved"}, "no such property"),
        ({"property": "sigmoid_is_posterior", "verdict": "proved"}, "no such property"),
        ({"property": "convex", "holds_iff": "b > 0"}, "not on the parameters"),
        ({"optimum": 1}, "not a string"),
        ({"optimum": "q"}, "stray name"),
        ({"optimum": "p[a]"}, "tells the classes apart"),
        ({"optimum": "cumsum(p)"}, "tells the classes apart"),
        ({"at": "(1/2, 1/4, 1/4)", "between": [P, P]}, "malformed"),
        ({"at": P, "between": [P, "[1, 1]"]}, "wrong length"),
        (counterexample("proper", {"a": "1", "p": P, "q": P}), "has no value"),
        (counterexample("proper", {"a": "1", "w": P, "p": P}), "do not refute"),
        (
            counterexample(
                "convex", dict.fromkeys(("w", "left", "middle", "right"), P) | {"a": "1", "y": "3"}
            ),
            "no such label",
        ),
    ],
)
def test_a_malformed_finding(content, message):
    with pytest.raises(Rejected, match=message):
        claim_of(read(f"a + {ANY_WEIGHTS}"), content)


@pytest.mark.parametrize(
    "content",
    [
        counterexample("calibrated", {"p": P}),
        {"property": "convex", "verdict": "proved"},
        {"property": "convex", "holds_iff": "True"},
        {"optimum": "p"},
        {"posterior": "q"},
        {"at": P, "between": [P, P]},
    ],
)
def test_a_finding_has_no_stray_key(content):
    with pytest.raises(Rejected, match="no finding"):
        claim_of(read(CE), content | {"note": ""})


def test_a_condition_on_the_parameters_is_proved_both_ways():
    claim = claim_of(read(f"a + {CE}"), {"property": "convex", "holds_iff": "a > 0"})
    assert claim.op == "and"
    assert [part.args[-1].op for part in claim.args] == ["classes_have", "classes_lack"]


@pytest.mark.parametrize(
    ("where", "content"),
    [
        ("a>0", counterexample("calibrated", {"a": "0", "w": ONES, "p": P})),
        ("w>0", counterexample("calibrated", {"a": "0", "w": CORNER, "p": P})),
        ("N>3", {"at": P, "between": [P, P]}),
        ("N>2", {"at": ONES, "between": [P, P]}),
    ],
)
def test_a_finding_at_one_point_is_in_range(where, content):
    classes = "any" if "N" in where else 3
    assert is_false(claim_of(read(f"a + {ANY_WEIGHTS}", classes, where=where), content))


def test_the_posterior_of_a_counterexample_is_no_score():
    assert is_false(claim_of(read(HINGE), counterexample("calibrated", {"p": ONES})))


def test_a_formula_may_use_every_constant():
    assert finding(CE, {"optimum": "p*N*pi*E"}).op == "sole_optimum"


def test_the_properties_of_independent_scores():
    proved = {"property": "sigmoid_is_posterior", "verdict": "proved"}
    assert finding("z[y]", proved, **FREE).data == "sigmoid_is_posterior"
    for formula, options in ((HINGE, {}), (CE, FREE)):
        with pytest.raises(Rejected, match="no such property"):
            finding(formula, proved, **options)


def test_what_a_finding_is_said_to_establish():
    statement = read(HINGE, "any")
    subject = f"{HINGE} (any number of classes, through softmax): "
    for bounds, place in (((P, P), f"= {P}"), ((ZEROS, P), f"between {ZEROS} and {P}")):
        said = f"at p = {P} the only minimiser has softmax(z) {place}"
        assert described(statement, {"at": P, "between": list(bounds)}) == subject + said


def test_a_map_for_some_outputs_is_described_with_their_bounds():
    assert "1/9 < q < 1" in described(read(CE), {"posterior": "q", "on": ["1/9", "1"]})
    assert "every interior minimiser" in described(read(CE), {"posterior": "q"})
