"""The house rule: each proof names its claims, and has a wrong twin that does not pass."""

import pytest


@pytest.fixture(autouse=True)
def wrong_twin(request, symloss_checks):
    yield
    outcomes = {check["outcome"] for check in symloss_checks}
    if outcomes and "failed" not in outcomes:
        assert request.node.get_closest_marker("claim"), "this proof names no claim"
        assert outcomes & {"unproved", "refuted"}, "this proof has no wrong twin"
