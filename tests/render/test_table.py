import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
import sympy

import symloss
from symloss.analysis.documents import pool
from symloss.kernel.text.parser import parse_formula
from symloss.results.verdict import symbolic

SAMPLE = Path(__file__).with_name("rows-v1.toml")


def records(table):
    return list(csv.DictReader(io.StringIO(table.to_csv())))


def test_the_sample_file():
    first, weighted, soft = records(symloss.table(SAMPLE, columns="optimum,threshold,proper"))
    p = sympy.Symbol("p")
    assert list(first.values()) == [
        "Squared error (Bröcker's 100% choice)",
        "",
        "p",
        "1/2",
        "proved",
    ]
    assert (weighted["assumptions"], weighted["threshold"]) == ("w = 3", "1/4")
    assert sympy.expand(symbolic(soft["optimum"]) - (1 + 8 * p) / 10) == 0
    assert soft["proper"] == "refuted" and "targets" in soft["assumptions"]


def test_a_file_from_windows_reads_the_same(tmp_path):
    path = tmp_path / "ROWS.TOML"
    path.write_text(SAMPLE.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert symloss.table(str(path)).to_latex() == symloss.table(SAMPLE).to_latex()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "must hold"),
        (b'[[loss]]\nloss = "mse"', "has the key 'loss'"),
        (b'version = 2\n[[row]]\nloss = "mse"', "version = 1"),
        (b'[[row]]\nlabel = "a"', "row 1: it needs loss"),
        (b'[[row]]\nloss = "mse"\n[[row]]\nformula = "mse"', "row 2: there is no key 'formula'"),
        (b"[[row]]\nloss = 3", "text in quotes"),
        (b'[[row]]\nloss = "mse"\nlabel = "\\gamma"', "'single' ones"),
        (b'[[row]]\nloss = "mse"\nlabel = "\xe9"', "Save it as UTF-8"),
        (b'[[row]]\nloss = "focal"\nwhere = [[2]]', "row 1: expected text"),
        (b'[[row]]\nloss = "mse"\n' * 501, "more than 500"),
    ],
    ids=range(10),
)
def test_bad_files(tmp_path, content, message):
    (tmp_path / "rows.toml").write_bytes(content)
    with pytest.raises(symloss.InputError, match=message):
        symloss.table(tmp_path / "rows.toml")


def test_the_four_verdicts_look_different(analysed):
    losses = [analysed(name) for name in ("mse", "mae", "minkowski")]
    table = symloss.table([*losses, symloss.analyze("focal", timeout=1e-6)], columns="proper")
    assert [row["proper"] for row in records(table)] == [
        "proved",
        "refuted",
        "iff R = 2",
        "unknown",
    ]
    rows = [line for line in table.to_latex().splitlines() if line.startswith(r"\parbox")]
    marks = [row.split(" & ")[1].removesuffix(r" \\") for row in rows]
    assert marks == [r"$\checkmark$", r"$\times$", "iff $R = 2$", "?"]
    assert "$R > 1$" in rows[2]
    cells = [line.split(" | ")[-1] for line in table.to_markdown().splitlines()[2:6]]
    assert cells == ["✓ |", "✗ |", "iff $R = 2$ |", "? |"]


def test_labels_stay_text(analysed):
    table = symloss.table({"=a_b|~^\\{}%&#é": analysed("mse")}, columns="proper")
    escaped = r"=a\_b\textbar{}\textasciitilde{}\textasciicircum{}\textbackslash{}\{\}\%\&\#é"
    assert escaped in table.to_latex()
    assert table.to_markdown().splitlines()[2].count("|") == 4
    assert records(table)[0]["loss"] == " =a_b|~^\\{}%&#é"


def test_a_condition_goes_to_the_losses_that_have_its_names():
    table = symloss.table(["mse", "minkowski"], "R=2", columns="proper")
    assert [tuple(row.values()) for row in records(table)] == [
        ("mse", "", "proved"),
        ("minkowski", "R = 2", "proved"),
    ]
    with pytest.raises(symloss.InputError, match="not about the free parameters"):
        symloss.table(["mse", "minkowski"], "gamma=2")


def test_check_and_failures_leave_the_file_whole(run):
    command = ["table", "mse", "--columns", "proper", "-o", "t.tex"]
    assert run(*command, "--check").exit_code == 1 and not os.listdir()
    assert run(*command).exit_code == 0
    stored = Path("t.tex").read_text()
    assert stored.splitlines()[1].startswith(r"\begin{tabular}")
    assert run(*command, "--check").exit_code == 0
    stale = run(*command, "mae", "--check")
    assert stale.exit_code == 1 and "stale" in stale.stderr
    failed = run(*command, "log(q - 2)*y")
    assert failed.exit_code == 2 and "undefined" in failed.stderr
    assert Path("t.tex").read_text() == stored and os.listdir() == ["t.tex"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "at least one loss"),
        (["mse", "--check"], "name it with -o"),
        (["mse", "--columns", "colour"], "no column 'colour'"),
        (["mse", "--format", "csv", "--standalone"], "for LaTeX"),
        (["mse", "--width", "3"], "in points"),
        (["mse", "--symbol", "q"], "--symbol q=theta"),
        (["mse", "mae", "--output", "logit"], "for code"),
        (["missing.toml"], "cannot read missing.toml"),
    ],
)
def test_bad_commands(run, arguments, message):
    result = run("table", *arguments)
    assert result.exit_code == 2 and message in result.stderr


def test_every_run_gives_the_same_bytes():
    names = ["minkowski", "weighted-bce", "hinge", "savage", "mse"]
    command = [sys.executable, "-m", "symloss", "table", *names, "--columns", "all"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert printed == symloss.table(names, columns="all").to_latex().encode()


def test_the_pool_keeps_order_uses_another_process_and_raises(monkeypatch):
    monkeypatch.setattr(pool, "_cores", lambda: 2)
    parents = pool.parallel_map(
        subprocess.getoutput, [f"sleep 0.2; echo {n} $PPID" for n in range(24)]
    )
    numbers, processes = zip(*map(str.split, parents), strict=True)
    assert list(map(int, numbers)) == list(range(24)) and len(set(processes)) == 2
    with pytest.raises(symloss.InputError):
        pool.parallel_map(parse_formula, ["1", "2", "3", "(", "5"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("table", "rows.toml", "-o", "./rows.toml", "--format", "csv"), "is an input"),
        (("derive", "mine.py:loss", "-o", "mine.py", "--format", "text"), "is an input"),
        (("table", "mse", "-o", "paper.pdf"), "should end in one of .tex, .md, .csv"),
        (("derive", "mse", "-o", "paper.pdf"), "should end in one of .tex, .md, .txt"),
    ],
)
def test_a_slip_in_the_output_name_costs_no_file(run, arguments, message):
    Path(arguments[3]).write_text("mine")
    result = run(*arguments)
    assert result.exit_code == 2 and message in result.stderr
    assert Path(arguments[3]).read_text() == "mine"


def test_an_invisible_fault_in_a_row_file_is_shown(run):
    Path("rows.toml").write_text('[[row]]\nloss\N{NO-BREAK SPACE}= "mse"\n', encoding="utf-8")
    assert r"loss\xa0=" in run("table", "rows.toml").stderr
