"""Settings for every test: seeded Hypothesis, the quick tier, and CI's ban on skips."""

from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The kernel, the stored certificates and one pass through the layers above, with no framework.
QUICK = [
    Path(__file__).parent / "tests" / name
    for name in (
        "kernel/test_rules.py",
        "kernel/test_certificates.py",
        "kernel/test_registry.py",
        "kernel/binary",
        "kernel/text",
        "released",
        "formulas",
        "losses/test_loss.py",
        "search/test_claims.py",
        "analysis/binary/test_analyze.py",
        "test_docs.py",
        "test_imports.py",
    )
]
# Examples in docstrings that need an extra.
NEEDS = {"symloss.api.plot": "matplotlib", "symloss.api.explore": "ipywidgets"}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run the quick tier alone")
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_ignore_collect(collection_path, config):
    if not config.getoption("--quick"):
        return None
    for path in QUICK:
        if path.is_relative_to(collection_path) or collection_path.is_relative_to(path):
            return None
    return True


def pytest_collection_modifyitems(items):
    for item in items:
        if item.name in NEEDS and find_spec(NEEDS[item.name]) is None:
            item.add_marker(pytest.mark.skip(reason=f"needs {NEEDS[item.name]}"))


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    if skipped and session.config.getoption("--no-skips"):
        for report in skipped:
            reporter.write_line(f"\n--no-skips: {report.nodeid} was skipped", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
