"""Settings for every test: seeded Hypothesis, and the option that CI uses to forbid skips."""

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    if skipped and session.config.getoption("--no-skips"):
        for report in skipped:
            reporter.write_line(f"\n--no-skips: {report.nodeid} was skipped", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
