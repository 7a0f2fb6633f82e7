"""The benchmarks put the right question to each peer, and stop one that takes too long."""

import pytest

from benchmarks import peers, timing


@pytest.mark.parametrize("tool", [*peers.OURS, *peers.PACKAGES])
def test_each_tool_decides_easy_claims(tool):
    if tool in peers.PACKAGES:
        pytest.importorskip(tool)
    claims = {"x**2 + sqrt(x) > 0": True, "-1/x > 0": False, "exp(x) > 0": True}
    found = {text: peers.prepare(tool, {"claim": text, "where": ["x > 0"]})() for text in claims}
    assert found == claims


@pytest.mark.parametrize("tool", ["z3", "cvc5"])
@pytest.mark.parametrize("claim", ["x/x == 1", "sqrt(x) >= 0", "0*log(x) == 0"])
def test_a_solver_is_told_about_the_domain(tool, claim):
    pytest.importorskip(tool)
    assert peers.prepare(tool, {"claim": claim, "where": []})() is False


@pytest.mark.filterwarnings("ignore:.*fork")
def test_work_past_the_limit_is_stopped_and_the_rest_goes_on():
    results = timing.timed(lambda count: sum(range(count)), [3, 10**12, 4], seconds=0.2)
    assert [result for result, _ in results] == [3, None, 6]


@pytest.mark.parametrize("tool", ["z3", "cvc5"])
def test_a_range_leaves_out_the_points_at_which_it_is_undefined(tool):
    pytest.importorskip(tool)
    assert peers.prepare(tool, {"claim": "x > 0", "where": ["1/x > 1"]})() is True


def test_sympy_leaves_a_compound_claim_unknown():
    assert peers.prepare("sympy", {"claim": "x > 0 or x < 1", "where": []})() is None
