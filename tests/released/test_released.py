"""Certificates that a release wrote must verify for ever.

The files in ``certificates/`` stand for those that users keep, so none is ever regenerated, edited
or deleted. If one fails, the change to the kernel is at fault.

| files | what they hold |
|---|---|
| ``catalog-*`` | the analysis of each named loss and figure of merit |
| ``claim-*``, ``loss-*``, ``classes-*``, ``compare-*``, ``cfm-*``, ``shift-*`` | findings |
| ``text-*`` | text that the commands may refuse as ambiguous, but that the kernel still reads |
| ``function-*`` | a function that no file above uses |
| ``rule-*`` | a rule that no file above uses |

A new rule or kind of statement needs a new file. Run a command whose proof uses it, with
``--certificate tests/released/certificates/rule-NAME.json``. If the search never takes the rule,
build the proof with ``Step`` and store the result of ``certificate.write``.
"""

import json
from pathlib import Path

import pytest

from symloss import verify
from symloss.kernel.certificate import STATEMENTS
from symloss.kernel.proofs import RULES

FILES = sorted((Path(__file__).parent / "certificates").glob("*.json"))


def stored(path):
    return json.loads(path.read_text(encoding="utf-8"))


def rules_used(content):
    """The rules of the steps that a finding rests on. Other steps are never checked."""
    pending, reached = [finding["proof"] for finding in content["findings"]], set()
    while pending:
        number = pending.pop()
        if number not in reached:
            reached.add(number)
            pending += content["steps"][number][2]
    return {content["steps"][number][0] for number in reached}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_stored_certificate_verifies_with_all_its_findings(path):
    findings = stored(path)["findings"]
    for finding in findings:
        del finding["proof"]
    theorems = verify(path)
    assert [theorem.finding for theorem in theorems] == findings
    assert all(theorem.describe() for theorem in theorems)


def test_every_kind_of_statement_is_in_a_stored_certificate():
    kinds = {next(key for key in STATEMENTS if key in stored(path)) for path in FILES}
    assert kinds == STATEMENTS.keys()


def test_every_rule_is_in_a_stored_certificate():
    used = set().union(*(rules_used(stored(path)) for path in FILES))
    assert sorted(RULES.keys() - used) == []
