"""The plugin, run on small suites in a process of their own, as a user would run it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SAMPLE = Path(__file__).with_name("report-v1.json")
SUITE = """
import pytest
from symloss.testing import *

@pytest.mark.claim("A-10", "A-2")
def test_holds():
    assert_proved("x**2 >= x", "x >= 1")
    assert_unproved("x**2 >= x", "x >= 0")

@pytest.mark.claim("B", corrected=True)
def test_corrected():
    assert_refuted("x**2 > 0", at={"x": 0})
    assert_proved("x**2 >= 0")

@pytest.mark.claim("C")
def test_cited():
    assume("polynomials are dense in C[0, 1]", citing="Weierstrass")

def test_unmarked():
    assert_refuted("x > 0", at={"x": -1})

def test_unrelated():
    assert True
"""


def run(folder, source, *options):
    (folder / "test_suite.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("workers", ["0", "2"])
def test_the_report_keeps_its_format_with_and_without_xdist(tmp_path, workers):
    files = [f"--symloss-report=claims.{suffix}" for suffix in ("json", "md", "tex")]
    result = run(tmp_path, SUITE, "-n", workers, "--strict-markers", *files)
    assert result.returncode == 0, result.stdout
    report = json.loads((tmp_path / "claims.json").read_text())
    parts = [check.pop("parts", None) for claim in report["claims"] for check in claim["checks"]]
    assert report == json.loads(SAMPLE.read_text())
    assert any(part and part["verdict"] == "refuted" and part["at"] for part in parts)
    assert "| B | corrected |" in (tmp_path / "claims.md").read_text()
    assert "B & corrected &" in (tmp_path / "claims.tex").read_text()


def test_a_claim_is_never_reported_better_than_its_worst_test(tmp_path):
    source = """
import pytest
from symloss.testing import *

@pytest.mark.claim("false", "skipped", "teardown")
def test_good():
    assert_proved("exp(x) > 0")

@pytest.mark.claim("false")
def test_false():
    assert_proved("log(x) < x - 1", "x > 0")

@pytest.mark.claim("skipped")
@pytest.mark.skip
def test_skipped(): ...

@pytest.fixture
def broken():
    yield
    raise OSError

@pytest.mark.claim("teardown")
def test_teardown(broken):
    assert_proved("exp(x) > 0")

@pytest.mark.claim("empty")
def test_empty():
    assert_unproved("x > 0")

@pytest.mark.claim("uncorrected", corrected=True)
def test_uncorrected():
    assert_proved("exp(x) > 0")

@pytest.mark.claim("caught")
def test_caught():
    assert_proved("exp(x) > 0")
    with pytest.raises(AssertionError):
        assert_proved("x > 0")

@pytest.mark.claim("expected")
@pytest.mark.xfail
def test_expected():
    assert_proved("x > 0")

@pytest.mark.claim("misspelt", correct=True)
def test_misspelt():
    assert_proved("exp(x) > 0")
"""
    result = run(tmp_path, source, "--symloss-report", "claims.json")
    assert result.returncode == 1
    assert "counterexample: x = 1" in result.stdout
    claims = json.loads((tmp_path / "claims.json").read_text())["claims"]
    statuses = {claim["id"]: claim["status"] for claim in claims}
    assert statuses.pop("skipped") == "skipped"
    assert list(statuses.values()) == ["failed"] * 7


@pytest.mark.parametrize("name", ["claims.txt", "missing/claims.json"])
def test_a_bad_file_name_is_refused_before_the_tests_run(tmp_path, name):
    result = run(tmp_path, SUITE, "--symloss-report", name)
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert "--symloss-report" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_run_that_breaks_off_leaves_the_old_report(tmp_path):
    (tmp_path / "claims.json").write_text("old")
    result = run(tmp_path, "import nowhere", "--symloss-report", "claims.json")
    assert "no report was written" in result.stdout
    assert (tmp_path / "claims.json").read_text() == "old"


def test_unused_it_imports_nothing(tmp_path):
    source = """
import sys

def test_light():
    loaded = {m for m in sys.modules if m.split(".")[0] in ("symloss", "sympy", "flint")}
    assert loaded == {"symloss", "symloss.plugin"}
"""
    result = run(tmp_path, source)
    assert result.returncode == 0, result.stdout
