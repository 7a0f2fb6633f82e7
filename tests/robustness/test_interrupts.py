"""Ctrl-C always stops the work, and leaves symloss usable."""

import gc
import json
import subprocess
import sys

import pytest
from flint import ctx

import symloss
from symloss.kernel.context import Context
from symloss.kernel.text.parser import parse_formula
from symloss.search.budget import Budget
from symloss.search.memory import clear_caches


def test_no_python_code_runs_when_terms_die():
    """Python would discard a Ctrl-C that fell there."""
    terms = [Context(()).normal(parse_formula(f"log(1 + doomed**2)*{n} + 7")) for n in range(9)]
    clear_caches()
    gc.collect()
    called = []
    sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code.co_name))
    try:
        terms.clear()
    finally:
        sys.setprofile(None)
    assert called == []


def test_the_command_stops_even_if_ctrl_c_falls_in_a_finaliser():
    script = (
        "import signal, time\n"
        "from symloss.analysis import claims\n"
        "from symloss.cli import main\n"
        "class Finaliser:\n"
        "    def __del__(self): raise KeyboardInterrupt\n"
        "def prove(*args, **options):\n"
        "    Finaliser()\n"
        "    for _ in range(6000): time.sleep(0.01)\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "claims.prove = prove\n"
        "main(['prove', 'exp(x) > 0'])\n"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (130, "interrupted\n")


@pytest.mark.parametrize("step", [1, 5, 20, 60])
def test_an_interrupted_analysis_leaves_nothing_behind(step, monkeypatch):
    spend, steps = Budget.spend, iter(range(1, 10**9))

    def interrupting(budget, *args):
        if next(steps) == step:
            raise KeyboardInterrupt
        spend(budget, *args)

    monkeypatch.setattr(Budget, "spend", interrupting)
    before = ctx.prec
    with pytest.raises(KeyboardInterrupt):
        symloss.analyze("abs(q - y)**3")
    assert ctx.prec == before
    assert symloss.analyze("abs(q - y)**3").proper.verdict == "refuted"


def test_ctrl_c_prints_what_is_settled_and_saves_its_certificate(tmp_path):
    script = (
        "import signal, sys\n"
        "from symloss.cli import main\n"
        "from symloss.search.watch import Watch\n"
        "add = Watch.add\n"
        "def add_and_interrupt(watch, theorem):\n"
        "    add(watch, theorem)\n"
        "    signal.raise_signal(signal.SIGINT)\n"
        "Watch.add = add_and_interrupt\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "main(['analyze', 'focal', '--json', '--certificate', sys.argv[1]])\n"
    )
    path = tmp_path / "part.json"
    run = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (130, "interrupted\n")
    properties = json.loads(run.stdout)["properties"]
    assert properties["proper"]["verdict"] == "refuted"
    assert properties["convex"]["verdict"] == "unknown"
    assert [theorem.finding["property"] for theorem in symloss.verify(path)] == ["proper"]
