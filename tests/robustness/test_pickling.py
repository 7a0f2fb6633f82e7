"""Results and errors come back whole from another process, and theorems through the kernel."""

import copy
import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

import symloss
from symloss.algebra.worker import Job
from symloss.kernel.certificate import Theorem
from symloss.kernel.context import context
from symloss.kernel.proofs import Goal
from symloss.kernel.terms import FALSE
from tests.robustness import results

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")  # other tests have started threads
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.fixture(scope="module")
def pool():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2])
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            yield executor


def test_every_public_class_is_tried():
    classes = {name for name in symloss.__all__ if isinstance(getattr(symloss, name), type)}
    errors = {name for name in classes if issubclass(getattr(symloss, name), Exception)}
    assert classes - errors <= results.RESULTS.keys()


@pytest.mark.parametrize("name", results.RESULTS)
def test_a_result_comes_back_whole(name, pool):
    future = pool.submit(results.make, name)
    local = results.make(name)
    expected = results.summary(local)
    remote = future.result()
    assert results.summary(remote) == expected
    assert results.summary(copy.deepcopy(local)) == expected  # now with its cached attributes
    if getattr(remote, "certificate", None):
        assert symloss.verify(remote.certificate)


@pytest.mark.parametrize("name", results.ERRORS)
def test_an_error_comes_back_whole(name, pool):
    with pytest.raises(getattr(symloss, name)) as local:
        results.make(name)
    remote = pool.submit(results.make, name).exception()
    assert (type(remote), str(remote)) == (local.type, str(local.value))
    assert vars(remote) == vars(local.value)


def test_a_result_can_be_asked_new_questions():
    analysis = pickle.loads(pickle.dumps(symloss.analyze("weighted-cross-entropy", "w=3")))
    assert str(analysis.optimum_at("1/4")) == "1/2"
    assert analysis.posterior_function()(0.5) == pytest.approx(0.25)
    assert "w" in symloss.derive(analysis).to_latex()


def test_a_process_that_has_imported_nothing_loads_any_theorem():
    names = ("ClassAnalysis", "Verdict of a theory", "Comparison", "FigureOfMerit")
    script = "import pickle, sys; print(ascii(pickle.load(sys.stdin.buffer)))"
    for result in map(results.make, names):
        run = subprocess.run(
            [sys.executable, "-c", script], input=pickle.dumps(result), capture_output=True
        )
        assert run.stdout.decode().splitlines() == ascii(result).splitlines(), run.stderr


def test_a_pickle_with_another_claim_is_rejected():
    stored = pickle.dumps(symloss.prove("exp(x) > 0").theorem)
    assert stored.count(b"exp(x) > 0") == 1
    with pytest.raises(symloss.Rejected, match="something else"):
        pickle.loads(stored.replace(b"exp(x) > 0", b"exp(x) < 0"))


def test_a_proof_that_was_altered_is_rejected():
    proof = copy.deepcopy(symloss.prove("exp(x) > 0").theorem.proof)
    proof.goal = Goal(context(), FALSE)
    with pytest.raises(symloss.Rejected):
        pickle.loads(pickle.dumps(proof))


def test_a_theorem_that_was_altered_is_rejected():
    theorem = symloss.prove("exp(x) > 1").theorem
    forged = Theorem(theorem.statement, theorem.finding, theorem.proof)
    forged.finding = {"verdict": "proved"}
    with pytest.raises(symloss.Rejected):
        pickle.loads(pickle.dumps(forged))


@forks
def test_a_forked_pool_has_workers_of_its_own():
    ours = Job("os:getpid").result(60)
    expected = symloss.analyze("mse").to_dict()
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as executor:
        found = [result.to_dict() for result in executor.map(symloss.analyze, ["mse"] * 2)]
        theirs = executor.submit(results.worker_pid).result()
    assert found == [expected] * 2
    assert theirs != ours == Job("os:getpid").result(60)


@forks
def test_a_forked_child_that_exits_leaves_our_job_running():
    script = (
        "import os, sys\n"
        "from symloss.algebra.worker import Job\n"
        "job = Job('os:getppid')\n"
        "if os.fork() == 0:\n"
        "    job.cancel()\n"
        "    sys.exit()\n"
        "os.wait()\n"
        "print(job.result(60) == Job('os:getppid').result(60) == os.getpid())\n"
    )
    run = subprocess.run([sys.executable, "-Xdev", "-c", script], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("True\n", "")


def test_a_deep_formula():
    claim = "x**2 + 1"
    for _ in range(30):
        claim = f"exp(2*({claim}) + 1)"
    verdict = symloss.prove(f"{claim} > 0")
    assert pickle.loads(pickle.dumps(verdict)).verdict == "proved"
