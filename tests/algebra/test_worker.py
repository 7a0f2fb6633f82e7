"""The process in which SymPy runs."""

import os
import subprocess
import sys

import pytest

from symloss.algebra.worker import Job, WorkerFailed


def worker_pid():
    return Job("os:getpid").result(60)


def test_it_is_another_process_and_is_reused():
    assert worker_pid() == worker_pid() != os.getpid()


@pytest.mark.parametrize(
    "hang", [("time:sleep", 600), ("builtins:sum", range(10**15))], ids=["waiting", "in C code"]
)
def test_a_job_that_hangs_is_killed_and_the_next_one_runs(hang):
    before = worker_pid()
    with pytest.raises(WorkerFailed, match="time"):
        Job(*hang).result(0.1)
    assert worker_pid() != before
    if os.name == "posix":
        with pytest.raises(ProcessLookupError):
            os.kill(before, 0)


def test_an_exception_is_reported_and_the_worker_lives_on():
    before = worker_pid()
    with pytest.raises(WorkerFailed, match="ValueError"):
        Job("math:sqrt", -1).result(60)
    assert worker_pid() == before


def test_a_worker_that_dies_is_replaced():
    with pytest.raises(WorkerFailed):
        Job("os:_exit", 1).result(60)
    assert worker_pid() != os.getpid()


def test_an_unguarded_script_runs_once_and_leaves_no_process(tmp_path):
    """The worker shares the script's stderr, so the run returns only when both have ended."""
    script = tmp_path / "script.py"
    script.write_text(
        "import os\n"
        "from symloss.algebra.worker import Job\n"
        "print('started', flush=True)\n"
        "Job('time:sleep', 600)\n"
        "os._exit(0)\n"
    )
    run = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert (run.stdout, run.stderr) == ("started\n", "")
