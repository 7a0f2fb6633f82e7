"""Runs the ``$ symloss ...`` lines in the README and the docs, and compares what they print."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from symloss.cli import main

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "docs/cfm.md", "docs/commands.md", "docs/formulas.md", "docs/json.md"]
COMMAND = re.compile(r"^\$ (?:symloss|python3 run\.py) (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


@pytest.mark.parametrize("page", PAGES)
def test_transcripts(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = COMMAND.findall((ROOT / page).read_text(encoding="utf-8"))
    assert examples
    for command, expected in examples:
        printed = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False).output
        matches = doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS)
        assert matches, f"$ symloss {command}\n{printed}"
