"""An example shows that a range is not empty, and no false one checks."""

import json
import pickle
from pathlib import Path

import pytest

from symloss import prove, verify
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.cfm.statement import CfmStatement
from symloss.kernel.classes.statement import ClassStatement
from symloss.kernel.compare.statement import ComparisonStatement
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Step
from symloss.kernel.statements import ClaimStatement
from tests.kernel.uses import provable

STORED = Path(__file__).parents[1] / "released" / "certificates"


def claim(*where):
    return ClaimStatement({"claim": "x > y", "where": list(where)})


def weighted(*where):
    return {"loss": "w*(q - y)**2", "where": list(where)}


def classes(*where):
    return ClassStatement({"loss": "-w[y]*log(q[y])", "where": list(where), "classes": "any"})


@pytest.mark.parametrize(
    ("statement", "true", "false"),
    [
        (claim("x > 0"), {"x": "1"}, {"x": "0"}),
        (claim("x**2 == 2"), {"x": "sqrt(2)"}, {"x": "1.41421356237309504880168872420969808"}),
        (claim("log(x) < 1"), {"x": "1"}, {"x": "-1"}),
        (claim("x > 0"), {"x": "1", "y": "1"}, {"x": "1", "y": "log(1 - pi)"}),
        (claim("y = log(x)"), {"x": "1"}, {"x": "0"}),
        (LossStatement(weighted("w > 0")), {"w": "1"}, {"w": "-1"}),
        (CfmStatement({"cfm": "b*d", "where": ["b > 0"]}), {"b": "1"}, {"b": "0"}),
        (classes("w > 0"), {"N": "2", "w": "1"}, {"N": "1", "w": "1"}),
        (classes("w > 0"), {"N": "2", "w": "1"}, {"N": "2", "w": "0"}),
        (classes("w > N"), {"N": "2", "w": "3"}, {"N": "3", "w": "3"}),
        (
            ComparisonStatement({"compare": [weighted("w > 0"), weighted("w < 2")]}),
            {"w": "1"},
            {"w": "2"},
        ),
        (
            ComparisonStatement({"compare": [weighted("w > 0"), weighted("w < 2")]}),
            {"w": "1"},
            {"w": "0"},
        ),
    ],
)
def test_an_example_has_to_be_in_range(statement, true, false):
    assert provable(statement.example_goal(true))
    assert not provable(statement.example_goal(false))


@pytest.mark.parametrize(
    ("statement", "values", "message"),
    [
        (claim("x > 0"), {}, "without a value"),
        (claim("x > 0"), {"x": "1", "t": "1"}, "stray name"),
        (LossStatement(weighted("w > 0")), {}, "example leaves a name without a value"),
        (LossStatement(weighted("w > 0")), {"w": "1", "t": "1"}, "stray name"),
        (claim("x > y"), {"x": "y + 1", "y": "0"}, "may not"),
        (classes("2 < N < 3"), {"N": "5/2"}, "not a whole number"),
        (classes(), {"N": "pi"}, "not a whole number"),
        (ComparisonStatement({"compare": [classes().spec] * 2}), {"N": "5/2"}, "not a whole"),
    ],
)
def test_a_malformed_example_is_refused(statement, values, message):
    with pytest.raises(Rejected, match=message):
        statement.example_goal(values)


def test_an_example_needs_its_own_proof():
    statement = claim("x > 0")
    proof = Step(statement.example_goal({"x": "1"}), "evident").close([])
    for values, wrong in [({"x": "-1"}, proof), ({"x": "1"}, Step(proof.goal, "evident"))]:
        with pytest.raises(Rejected, match="of something else"):
            statement.add_example(values, wrong)
    assert statement.example_values is None
    statement.add_example({"x": "1"}, proof)
    assert pickle.loads(pickle.dumps(statement)).example_values == {"x": "1"}


@pytest.fixture
def certificate():
    return json.loads(json.dumps(prove("x > 1", ["x > 0", "x**2 == 2"]).certificate))


def test_a_certificate_carries_its_example_beside_its_one_theorem(certificate):
    (theorem,) = verify(certificate)
    assert theorem.example == {"x": "sqrt(2)"}
    del certificate["example"]
    (theorem,) = verify(certificate)
    assert theorem.example is None


@pytest.mark.parametrize(
    "change",
    [
        {"values": {"x": "-sqrt(2)"}},
        {"values": {"x": "2"}},
        {"values": {"x": 2}},
        {"values": {}},
        {"values": ["x"]},
        {"proof": None},
        {"proof": 10**6},
        {"note": ""},
    ],
)
def test_an_altered_example_is_rejected(certificate, change):
    certificate["example"] |= change
    with pytest.raises(Rejected, match="example"):
        verify(certificate)


@pytest.mark.parametrize("entry", [None, {}, [], "x = 1"])
def test_so_is_one_that_is_no_example(certificate, entry):
    with pytest.raises(Rejected, match="the example is malformed"):
        verify(certificate | {"example": entry})


@pytest.mark.parametrize("path", sorted(STORED.glob("example-*.json")), ids=lambda path: path.stem)
def test_a_stored_example_still_checks(path):
    content = json.loads(path.read_text(encoding="utf-8"))
    assert verify(content)[0].example == content.get("example", {}).get("values")
