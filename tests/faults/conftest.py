"""``losses.py`` and ``objectives.py`` are inputs to tests, and need optional frameworks."""

import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from symloss.cli import main

collect_ignore = ["losses.py", "objectives.py"]


@pytest.fixture
def command(monkeypatch):
    """Runs a command line in this folder."""
    monkeypatch.chdir(Path(__file__).parent)

    def run(line):
        if ".py:" in line or "torch." in line:
            pytest.importorskip("torch")
        return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)

    return run


@pytest.fixture
def code():
    """Looks up a loss of ``losses.py``."""
    pytest.importorskip("torch")
    from symloss.lift.calling.code import load

    return lambda name: load(f"{Path(__file__).parent / 'losses.py'}:{name}")
