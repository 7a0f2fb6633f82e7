"""The command's exit status and files are right, whatever happens to its output."""

import errno
import json
import os
import subprocess
import sys
import types

import click
import pytest
from click.testing import CliRunner

import symloss
from symloss.analysis import claims
from symloss.cli import main

COMMAND = [sys.executable, "-m", "symloss"]


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["prove", "exp(x) > 0"], 0),
        (["prove", "exp(x) > 1", "--json"], 1),
        (["analyze", "mse", "--require", "proper"], 0),
    ],
)
def test_a_closed_pipe_changes_neither_status_nor_certificate(words, status, closed_pipe, tmp_path):
    file = tmp_path / "proof.json"
    command = [*COMMAND, *words, "--certificate", file]
    run = subprocess.run(command, stdout=closed_pipe, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr) == (status, "")
    assert symloss.verify(file)


@pytest.mark.parametrize(("words", "status"), [(["--help"], 0), (["list"], 0), (["prove", "("], 2)])
def test_both_streams_may_be_closed(words, status, closed_pipe):
    run = subprocess.run([*COMMAND, *words], stdout=closed_pipe, stderr=closed_pipe)
    assert run.returncode == status


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_a_plain_error_and_loses_no_certificate(tmp_path):
    file = tmp_path / "proof.json"
    with open("/dev/full", "w") as full:
        command = [*COMMAND, "prove", "exp(x) > 0", "--certificate", file]
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.stderr == f"error: cannot write the output: {os.strerror(errno.ENOSPC)}\n"
    assert run.returncode == 2
    assert json.loads(file.read_text())["claim"] == "exp(x) > 0"


def test_a_full_disk_anywhere_else_is_no_bug(monkeypatch):
    def fail(*args, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(claims, "prove", fail)
    result = CliRunner().invoke(main, ["prove", "exp(x) > 0"])
    assert (result.exit_code, result.stderr) == (2, "error: No space left on device\n")


def test_a_product_is_no_pattern_of_file_names_on_windows(monkeypatch, tmp_path, capsys):
    (tmp_path / "x_or_y>=0").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(click.core, "os", types.SimpleNamespace(**{**vars(os), "name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["symloss", "prove", "x*y>=0", "--where=x>0", "--where=y>0"])
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 0
    assert capsys.readouterr().out.startswith("proved")
