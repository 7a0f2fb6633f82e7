"""Runs the ``$ symloss ...`` lines in the README and the docs, and compares what they print."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from symloss.cli import main

ROOT = Path(__file__).parents[2]
COMMAND = re.compile(r"^\$ (?:symloss|python3 run\.py) (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
FILE = re.compile(r"^```python\n# (\w+\.py)\n(.*?)^```", re.MULTILINE | re.DOTALL)
TEXTS = {
    page.name: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
GROUPS = {
    (page, ".py:" in command): None
    for page, text in TEXTS.items()
    for command, _ in COMMAND.findall(text)
}


@pytest.mark.parametrize(("page", "runs_code"), GROUPS)
def test_transcripts(page, runs_code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if runs_code:
        pytest.importorskip("torch")
    for name, source in FILE.findall(TEXTS[page]):
        Path(name).write_text(source, encoding="utf-8")
    for command, expected in COMMAND.findall(TEXTS[page]):
        if (".py:" in command) != runs_code:
            continue
        printed = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False).output
        matches = doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS)
        assert matches, f"$ symloss {command}\n{printed}"
