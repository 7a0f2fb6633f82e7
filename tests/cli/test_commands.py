"""The commands: their output, their exit statuses, and what they load."""

import json
import os
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from symloss import CATALOG
from symloss.analysis import claims
from symloss.analysis.binary.cross_check import BinaryChecker
from symloss.cli import COMMANDS, main
from symloss.kernel.findings import Optimum, Written
from symloss.search.binary.study import BinaryStudy
from symloss.search.budget import Unknown

CROSS_ENTROPY = "-y*log(q) - (1-y)*log(1-q)"


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command):
    assert command in run("--help").stdout
    assert run(command, "--help").exit_code == 0


def test_list():
    assert [entry["name"] for entry in json.loads(run("list", "--json").stdout)] == list(CATALOG)
    assert "abs(q-y)**R, where R>1" in run("list").stdout


@pytest.mark.parametrize(
    "words",
    [
        [CROSS_ENTROPY, "--json", "--at", "0.30"],
        ["--at", "0.30", "--json", CROSS_ENTROPY],
        ["--at=0.30", "--json", "--", CROSS_ENTROPY],
    ],
)
def test_a_formula_may_begin_with_a_minus(words):
    record = json.loads(run("analyze", *words).stdout)
    assert (record["schema"], record["loss"]) == (1, CROSS_ENTROPY)
    assert record["optimum"]["at"] == {"0.30": "0.3"}


def test_so_may_a_claim_and_a_condition():
    assert run("prove", "-h*h > -1", "--where", "-1<h<1").exit_code == 0


def test_the_report_leads_with_the_practical_question():
    lines = run("analyze", "weighted-bce").stdout.splitlines()
    assert lines[1] == "Problem: a binary loss of a probability q; labels are 1 or 0."
    assert lines[3].startswith("The output is a probability only if w = 1.")
    assert lines[5].endswith("symloss analyze weighted-bce --where w=2")
    assert lines[7].startswith("Is the output a probability?")
    assert "only if w = 1" in lines[7]
    assert "to recover the posterior" in lines[8]


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["analyze", "mae"], 0),
        (["analyze", "mse", "--require", "proper,strictly-proper", "--require", "convex"], 0),
        (["analyze", "mae", "--require", "convex,proper"], 1),
        (["prove", "x**2 >= 0"], 0),
        (["prove", "x**2 > 0"], 1),
    ],
)
def test_exit_statuses(words, status):
    assert run(*words).exit_code == status


def test_a_gate_does_not_pass_on_unknown(monkeypatch, tmp_path):
    monkeypatch.setattr(BinaryStudy, "verdict", lambda study, name: Unknown("too hard"))
    monkeypatch.setattr(claims, "decide", lambda *_: Unknown("too hard"))
    assert run("analyze", "mse", "--require", "proper").exit_code == 3
    result = run("prove", "exp(x) > 0", "--certificate", tmp_path / "none.json")
    assert result.exit_code == 3
    assert result.stdout.startswith("unknown: too hard\nevidence, not proof: it held")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "words",
    [
        ["analyze", "2q - y"],
        ["analyze", ""],
        ["analyze", "focall"],
        ["analyze", "9**9**9*(q-y)"],
        ["analyze", "mse", "--at", "2"],
        ["analyze", "mse", "--where"],
        ["analyze", "mse", "--wher", "a>0"],
        ["analyze", "mse", "--timeout", "-1"],
        ["analyze", "mse", "--timeout", "nan"],
        ["analyze", "mse", "--require", "nice"],
        ["analyze", "hinge", "--require", "proper"],
        ["analyze", "mse", "--certificate", "no/such/folder/mse.json"],
        ["prove", "x + 1"],
        ["prove", "x = 1"],
        ["verify", "no-such-file.json"],
    ],
    ids=" ".join,
)
def test_bad_input(words):
    result = run(*words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "error" in result.stderr.lower()
    assert "Traceback" not in result.stderr


def test_a_planted_wrong_optimum_is_a_loud_internal_error(monkeypatch):
    check = BinaryChecker.check
    wrong = Optimum(Written("p/2"))
    monkeypatch.setattr(BinaryChecker, "check", lambda self, found: check(self, [wrong]))
    result = run("analyze", "mse")
    assert (result.exit_code, result.stdout) == (4, "")
    assert "INTERNAL ERROR" in result.stderr


def test_a_crash_is_not_mistaken_for_a_refutation(monkeypatch):
    monkeypatch.setattr(claims, "decide", lambda statement, budget: 1 / 0)
    assert run("prove", "x > 0").exit_code == 4


@pytest.mark.parametrize(
    ("words", "key", "other"),
    [
        (["prove", "exp(x) >= 1 + x"], "claim", "exp(x) > 1 + x"),
        (["prove", "x**2 > 0"], "claim", "x**2 >= 0"),
        (["analyze", "minkowski"], "where", ["R>0"]),
        (["analyze", "u**2", "--form", "f"], "form", "f-prime"),
    ],
)
def test_a_certificate_verifies_for_its_own_statement_only(words, key, other, tmp_path):
    path = tmp_path / "certificate.json"
    run(*words, "--certificate", path)
    assert run("verify", path).exit_code == 0
    assert json.loads(run("verify", path, "--json").stdout)["findings"]
    path.write_text(json.dumps(json.loads(path.read_text()) | {key: other}))
    assert run("verify", path).exit_code == 1


@pytest.mark.parametrize("content", [b"", b"\xff\xfe\x00", b"[]", b'{"claim": "1 > 0"}'])
def test_verify_rejects_what_is_no_certificate(content, tmp_path):
    (tmp_path / "file").write_bytes(content)
    result = run("verify", tmp_path / "file")
    assert result.exit_code == 1
    assert result.stderr.startswith("rejected: ")


def test_what_each_command_leaves_unloaded(tmp_path):
    for words, absent in [
        (["--help"], "sympy numpy rich mpmath"),
        (["prove", "exp(x) > 0", "--json", "--certificate", "c.json"], "sympy numpy rich mpmath"),
        (["verify", "c.json"], "sympy numpy rich mpmath"),
        (["analyze", "mse", "--json"], "sympy numpy rich"),
    ]:
        command = [sys.executable, "-X", "importtime", "-m", "symloss", *words]
        log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        loaded = {line.rpartition("|")[2].strip() for line in log.stderr.splitlines()}
        assert "click" in loaded
        assert loaded.isdisjoint(absent.split()), words


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_leaves_no_process_behind():
    """The worker shares the command's stderr, which therefore closes only when both have ended."""
    script = (
        "from symloss.analysis.binary import symbolic\n"
        "from symloss.cli import main\n"
        "job = symbolic.Job\n"
        "def hang(*call):\n"
        "    started = job('time:sleep', 600)\n"
        "    print('hanging', flush=True)\n"
        "    return started\n"
        "symbolic.Job, symbolic.PATIENCE = hang, 600\n"
        "main(['analyze', 'mse'])\n"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == "hanging\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120) == ("", "interrupted\n")
    assert process.returncode == 130
