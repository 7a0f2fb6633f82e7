"""The search decides the model-labelled corpus, and agrees with every label."""

import json
from itertools import product
from pathlib import Path

import pytest
from flint import fmpq

from symloss.kernel import certificate
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import num
from symloss.kernel.text.parser import parse_condition, parse_formula
from symloss.search.binary.study import BinaryStudy
from symloss.search.budget import Budget
from symloss.search.claims import decide
from symloss.search.points.grid import confirmed

OPEN_REGIONS = {("trap-large-k-proper", "calibrated")}
GRID = [num(fmpq(x)) for x in ("-3", "-2", "0", "1/4", "1/2", "3/4", "1", "3/2", "2", "3", "6")]
GRID += [num(k * 10**8) for k in (5, 6, 20, 21)]


def corpus(name):
    cases = json.loads((Path(__file__).parents[1] / "corpus" / name).read_text(encoding="utf-8"))
    return pytest.mark.parametrize("case", cases, ids=[case["id"] for case in cases])


@corpus("inequalities.json")
def test_an_inequality(case):
    statement = ClaimStatement({"claim": case["claim"], "where": case["where"]})
    theorem = decide(statement, Budget())
    assert theorem.finding["verdict"] == ("proved" if case["truth"] else "refuted")
    stored = json.dumps(certificate.write(statement, [theorem]))
    assert [found.finding for found in certificate.verify_json(stored)] == [theorem.finding]


@corpus("losses.json")
def test_a_loss(case):
    study = BinaryStudy(LossStatement({"loss": case["loss"], "where": case["where"]}), Budget())
    labels = {name: label for name, label in case["expect"].items() if label is not None}
    for name, label in labels.items():
        assert study.verdict(name).finding["verdict"] == ("proved" if label is True else "refuted")
        if study.parameters and label is not True and (case["id"], name) not in OPEN_REGIONS:
            assert_alike(study, study.region(name).finding["holds_iff"], str(label))
    for p, expected in list(case.get("optimum", {}).items())[1:2]:
        low, _ = study.optimum_at(p).finding["between"]
        assert low == expected if "oo" in expected else is_close(low, expected)
    if case.get("closed_form"):
        assert "optimum" in study.closed_form().finding
    if labels.get("rank_preserving") is True:
        assert "posterior" in study.posterior().finding


def assert_alike(study, found, expected):
    for values in product(GRID, repeat=len(study.parameters)):
        point = dict(zip(study.parameters, values, strict=True))
        if confirmed(study.domain, point):
            first, second = (confirmed(parse_condition(text), point) for text in (found, expected))
            assert first == second, (found, point)


def is_close(found, expected):
    return confirmed(
        parse_condition("abs(gap) < 1e-25"), {"gap": parse_formula(f"{found} - ({expected})")}
    )
