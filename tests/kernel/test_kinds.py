"""Each kind of statement trusts only its own rules and operations, whatever has been imported."""

import json
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

from symloss.kernel import certificate
from symloss.kernel.certificate import STATEMENTS, Theorem, goal_of
from symloss.kernel.compare.statement import ComparisonStatement
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Holds, OptimumAt, Written
from symloss.kernel.proofs import RULES, Rule, Step
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import INFINITY, num

RELEASED = Path(__file__).parents[1] / "released" / "certificates"
TRIVIAL = {
    "certificate": 1,
    "claim": "1 > 0",
    "findings": [{"verdict": "proved", "proof": 0}],
    "terms": [],
    "steps": [["evident", [], []]],
}
WITH_A_FUNCTION = TRIVIAL | {"terms": [["num", "0", []], ["apply", "f", [0, 0]]]}
WITH_A_RULE_OF_THEORY = TRIVIAL | {"steps": [["arithmetic", [], []]]}
REFUSALS = ["a term has an unknown operation", "a step names an unknown rule"]
FRESH = """
import json, sys
from symloss.kernel import certificate, errors
assert "symloss.kernel.theory.language" not in sys.modules
for content in json.load(sys.stdin):
    try:
        certificate.verify(content)
    except errors.Rejected as error:
        print(error)
"""


def parts_trusted(statement):
    """The folders of the kernel that hold a statement's rules."""
    modules = {RULES[name].premises.__module__ for name in statement.rules}
    return {module.split(".")[2] for module in modules if module.count(".") > 2}


@pytest.mark.parametrize(
    ("kind", "parts"),
    [
        ("claim", set()),
        ("loss", {"binary"}),
        ("cfm", {"binary", "cfm"}),
        ("classes", {"binary", "classes"}),
        ("shift", {"binary", "classes"}),
        ("regression", {"regression"}),
        ("theorem", {"theory"}),
    ],
)
def test_a_kind_has_every_rule_of_its_own_parts_and_no_other(kind, parts):
    statement = resolve_name(STATEMENTS[kind])
    assert parts_trusted(statement) == parts
    folders = tuple(f"symloss.kernel.{part}." for part in parts)
    own = {name for name, rule in RULES.items() if rule.premises.__module__.startswith(folders)}
    assert statement.rules == own | ClaimStatement.rules


def test_a_comparison_trusts_the_rules_of_its_losses():
    binary, of_three = {"loss": "(q - y)**2"}, {"loss": "-log(q[y])", "classes": 3}
    assert parts_trusted(ComparisonStatement({"compare": [binary] * 2})) == {"binary", "compare"}
    assert "classes" in parts_trusted(ComparisonStatement({"compare": [of_three] * 2}))


def test_what_is_refused_does_not_depend_on_what_was_imported():
    contents = [WITH_A_FUNCTION, WITH_A_RULE_OF_THEORY]
    assert "arithmetic" in RULES
    assert certificate.verify(TRIVIAL)
    for content, refusal in zip(contents, REFUSALS, strict=True):
        with pytest.raises(Rejected, match=refusal):
            certificate.verify(content)
    command, text = [sys.executable, "-c", FRESH], json.dumps(contents)
    fresh = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    assert fresh.stdout.splitlines() == REFUSALS


@pytest.fixture
def by_a_foreign_rule(monkeypatch):
    """Proves any goal, with the foreign rule below the top step."""
    monkeypatch.setitem(RULES, "anything", Rule("anything", lambda goal: [], (), ()))

    def prove(goal):
        step = Step(goal, "have", goal.claim)
        return step.close([Step(premise, "anything").close([]) for premise in step.premises])

    return prove


def test_a_theorem_is_refused_if_any_step_uses_a_foreign_rule(by_a_foreign_rule):
    statement, proved = ClaimStatement({"claim": "x > 0"}), Holds().stored()
    proof = by_a_foreign_rule(goal_of(statement, proved))
    with pytest.raises(Rejected, match="another kind of statement: anything"):
        Theorem(statement, proved, proof)


def test_an_example_is_refused_if_any_step_uses_a_foreign_rule(by_a_foreign_rule):
    statement = ClaimStatement({"claim": "x > 0", "where": ["x > 1"]})
    proof = by_a_foreign_rule(statement.example_goal({"x": "2"}))
    with pytest.raises(Rejected, match="another kind of statement"):
        statement.add_example({"x": "2"}, proof)


def test_each_released_finding_is_stored_again_byte_for_byte():
    for path in RELEASED.glob("*.json"):
        content = json.loads(path.read_text(encoding="utf-8"))
        kind = resolve_name(next(name for key, name in STATEMENTS.items() if key in content))
        statement = kind(certificate.spec_in(content))
        for stored in content["findings"]:
            del stored["proof"]
            assert json.dumps(statement.read_finding(stored).stored()) == json.dumps(stored)


def test_a_finding_keeps_its_text_and_takes_its_terms_from_it():
    stored = {"at": "0.50", "between": ["oo", "oo"]}
    found = ClaimStatement({"claim": "1 > 0"}).read_finding(stored)
    assert found == OptimumAt(Written("0.50"), Written("oo"), Written("oo"))
    assert (found.p.term, found.low.term, found.is_exact) == (num(1) / 2, INFINITY, True)
