"""The house rule: each proof names its claims, and has a wrong twin that does not pass."""

import pytest


@pytest.fixture(autouse=True)
def wrong_twin(request, symloss_checks):
    yield
    outcomes = [check["outcome"] for check in symloss_checks]
    if outcomes and "failed" not in outcomes:
        marks = list(request.node.iter_markers("claim"))
        assert marks, "this proof names no claim"
        printed = any(mark.kwargs.get("corrected") for mark in marks)  # its refutation is no twin
        twins = outcomes.count("unproved") + outcomes.count("refuted") - printed
        assert twins > 0, "this proof has no wrong twin"
