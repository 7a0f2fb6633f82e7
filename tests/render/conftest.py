import functools
import re
import shutil
import subprocess

import pytest
from click.testing import CliRunner

import symloss
from symloss.cli import main


@pytest.fixture(scope="session")
def analysed():
    """``analyze``, once for each loss."""
    return functools.cache(
        lambda loss, *where, **options: symloss.analyze(symloss.Loss(loss, where, **options))
    )


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.fixture
def pdflatex(tmp_path):
    """Gives the errors and overfull boxes of a document, or of a fragment put in an article."""
    if shutil.which("pdflatex") is None:
        pytest.skip("pdflatex is not installed")

    def faults(source):
        if needs := re.match(r"% Needs (.*?)\.?\n", source):
            source = (
                rf"\documentclass{{article}}{needs[1]}\begin{{document}}{source}\end{{document}}"
            )
        (tmp_path / "test.tex").write_text(source, encoding="utf-8")
        for _ in range(2):  # a longtable settles its widths on the second run
            command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "test.tex"]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
        log = done.stdout.decode(errors="replace")
        assert "Output written" in log, log
        return re.findall(r"(?m)^(?:!|Overfull).*", log)

    return faults
