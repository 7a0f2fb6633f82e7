"""The pytest plugin: the ``claim`` marker and ``--symloss-report``.

It loads in every pytest run, so it imports nothing else of symloss until one of those is used.
For the same reason it uses only what pytest 6.2 and pluggy 0.13 already had.
"""

from __future__ import annotations

from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from symloss.testing.journal import Check
    from symloss.testing.report import ClaimPart

_CHECKS = "_symloss_checks"  # an attribute of each test that is being recorded
_USAGE = 'write @pytest.mark.claim("ID", ..., corrected=False)'


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("symloss").addoption(
        "--symloss-report",
        action="append",
        default=[],
        metavar="FILE",
        help="write each claim's status, hypotheses and lemmas to a .json, .md or .tex file",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "claim(*ids, corrected=False): the test establishes these claims with symloss's assertions",
    )
    names = config.getoption("symloss_report")
    if names and not hasattr(config, "workerinput"):
        paths = [config.invocation_params.dir / name for name in names]
        config.pluginmanager.register(Reporter(paths))


@pytest.fixture
def symloss_checks(request: pytest.FixtureRequest) -> list[Check]:
    """What symloss's assertions have checked so far in this test."""
    checks: list[Check] = getattr(request.node, _CHECKS)
    return checks


def _marks(item: pytest.Item) -> list[pytest.Mark]:
    return list(item.iter_markers("claim"))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, Any, None]:
    wanted = "symloss_checks" in getattr(item, "fixturenames", ())
    with ExitStack() as stack:
        if wanted or item.config.getoption("symloss_report") or _marks(item):
            from symloss.testing.journal import recording

            setattr(item, _CHECKS, stack.enter_context(recording()))
        yield


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """A test that names a claim has to check something. This runs only once it has passed."""
    for mark in _marks(item):
        named = mark.args and all(isinstance(name, str) and name for name in mark.args)
        if not named or not mark.kwargs.keys() <= {"corrected"}:
            pytest.fail(f"the claim marker is malformed: {_USAGE}", pytrace=False)
        outcomes = {check["outcome"] for check in getattr(item, _CHECKS, [])}
        if "failed" in outcomes:
            pytest.fail("an assertion of symloss failed, and was caught", pytrace=False)
        if mark.kwargs.get("corrected") and not {"proved", "refuted"} <= outcomes:
            problem = "a corrected claim needs a refutation and a proof"
            pytest.fail(f"{', '.join(mark.args)}: {problem}", pytrace=False)
        if not outcomes & {"proved", "refuted", "assumed"}:
            problem = "nothing was proved: use the assertions of symloss.testing"
            pytest.fail(f"{', '.join(mark.args)}: {problem}", pytrace=False)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    outcome = yield
    if hasattr(item, _CHECKS) and outcome.excinfo is None:
        claims = {
            str(name): bool(mark.kwargs.get("corrected"))
            for mark in _marks(item)
            for name in mark.args
        }
        outcome.get_result().symloss = {"claims": claims, "checks": list(getattr(item, _CHECKS))}


class Reporter:
    """Gathers the claims from the test reports, which is all that a worker sends back."""

    def __init__(self, paths: list[Path]) -> None:
        from symloss.testing.report import FORMATS

        for path in paths:
            if path.suffix.lower() not in FORMATS:
                raise pytest.UsageError(
                    f"--symloss-report writes {', '.join(FORMATS)} files, not {path.name}"
                )
            if not path.parent.is_dir() or path.is_dir():
                raise pytest.UsageError(f"--symloss-report cannot write {path}: check its folder")
        self.paths, self.messages = paths, list[str]()
        self.tests: dict[str, dict[str, Any]] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        test = self.tests.setdefault(report.nodeid, {"claims": {}, "checks": [], "passed": False})
        test.update(getattr(report, "symloss", {}))
        if report.failed or (report.skipped and hasattr(report, "wasxfail")):
            test["trouble"] = "failed"
        elif report.skipped:
            test.setdefault("trouble", "skipped")
        test["passed"] |= report.when == "call" and report.passed

    def _entries(self) -> list[ClaimPart]:
        from symloss.testing.report import status_of

        entries: list[ClaimPart] = []
        for name, test in self.tests.items():
            checks = test["checks"]
            trouble = test.get("trouble") or (None if test["passed"] else "skipped")
            for claim, corrected in (test["claims"] or ({name: False} if checks else {})).items():
                status = trouble or status_of(checks, corrected=corrected)
                entries.append({"id": claim, "test": name, "status": status, "checks": checks})
        return entries

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        from symloss.kernel.errors import InputError
        from symloss.render.files import write_file
        from symloss.testing.report import FORMATS, gather

        complete = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if not complete or not self.tests:
            self.messages.append("no report was written, because the tests did not run through")
            return
        report = gather(self._entries())
        for path in self.paths:
            try:
                write_file(path, FORMATS[path.suffix.lower()](report))
                self.messages.append(f"wrote {len(report['claims'])} claims to {path}")
            except InputError as error:
                self.messages.append(str(error))
                session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for message in self.messages:
            terminalreporter.write_line(f"symloss: {message}")
