"""Threads get the results that one thread gets, and leave the user's settings alone."""

import json
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Event

import mpmath
import pytest
from flint import ctx

import symloss
from symloss.algebra.worker import Job, WorkerFailed
from symloss.kernel import precision as turns
from symloss.kernel.caching import cached_property
from symloss.kernel.precision import give_way, precision
from symloss.kernel.terms import Term, var
from symloss.numeric import evaluation
from symloss.search.memory import clear_caches

WAIT = 120  # seconds, after which a thread is taken to be stuck
CERTIFICATES = Path(__file__).parents[1] / "released/certificates"


def stored(name):
    return [theorem.finding for theorem in symloss.verify(CERTIFICATES / f"{name}.json")]


QUESTIONS = [
    partial(symloss.prove, "log(x) <= x - 1", "x > 0"),
    partial(symloss.prove, "exp(x) >= 1 + x + x**2/2"),
    partial(symloss.prove, "sin(x) + exp(-x**2) < 1.41", "0 < x < 2"),
    partial(symloss.analyze, "focal", "gamma=2", at="0.9"),
    partial(symloss.analyze, "logistic"),
    partial(symloss.analyze, "sum((q - y)**2)", classes=3),
    partial(symloss.compare, "mse", "mae"),
    partial(symloss.cfm, "d**3", classes=3, at="0.7"),
    partial(symloss.check_objective, ("q - y", "1/4"), loss="cross-entropy"),
    partial(stored, "rule-squeeze"),
]


def answer(question):
    result = question()
    if isinstance(result, list):
        return result
    return json.dumps([result.to_dict(), getattr(result, "certificate", None)])


@pytest.fixture(scope="module")
def expected():
    return [answer(question) for question in QUESTIONS]


@pytest.fixture
def restless(monkeypatch):
    """Switch between threads as often as possible."""
    usual = sys.getswitchinterval()
    monkeypatch.setattr(turns, "_SLICE", 0)
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


@contextmanager
def held_by_another_thread():
    taken, done = Event(), Event()

    def hold():
        with precision(777):
            taken.set()
            done.wait(WAIT)

    with ThreadPoolExecutor() as threads:
        threads.submit(hold)
        assert taken.wait(WAIT)
        try:
            yield
        finally:
            done.set()


def test_threads_agree_with_one_thread(expected, restless):
    clear_caches()
    before = ctx.prec, mpmath.mp.prec, evaluation.mp.prec
    with ThreadPoolExecutor(6) as threads:
        found = list(threads.map(answer, [x for x in QUESTIONS for _ in range(2)]))
    assert found == [x for x in expected for _ in range(2)]
    assert (ctx.prec, mpmath.mp.prec, evaluation.mp.prec) == before


def test_the_users_precision_neither_matters_nor_changes(expected, monkeypatch):
    clear_caches()
    monkeypatch.setattr(ctx, "prec", 2)
    monkeypatch.setattr(ctx, "cap", 1)
    monkeypatch.setattr(mpmath.mp, "prec", 4)
    assert [answer(question) for question in QUESTIONS] == expected
    assert (ctx.prec, ctx.cap, mpmath.mp.prec) == (2, 1, 4)


def test_a_term_that_another_thread_makes_meanwhile_is_whole_and_the_same():
    """The other thread runs before each line of the constructor in turn."""
    x = var("x")
    for line in range(1, 25):
        build, theirs, lines = partial(Term, "race", (x,), line), [], iter(range(1, 10**6))

        def trace(frame, event, _, line=line, build=build, theirs=theirs, lines=lines):
            if event == "line" and frame.f_code is Term.__new__.__code__ and next(lines) == line:
                with ThreadPoolExecutor() as thread:
                    theirs.append(thread.submit(lambda: (build(), build().names)).result(WAIT))
            return trace

        usual = sys.gettrace()
        sys.settrace(trace)
        try:
            ours = build()
        finally:
            sys.settrace(usual)
        assert theirs in ([(ours, {"x"})], [])
        assert theirs or line > 8


def test_a_long_search_gives_way_and_gets_its_precision_back(restless):
    def other():
        with precision(99):
            return ctx.prec

    with ThreadPoolExecutor() as thread, precision(500), precision(300):
        waiting = thread.submit(other)
        while not waiting.done():
            assert ctx.prec == 300
            give_way()
        assert (waiting.result(), ctx.prec) == (99, 300)


def test_a_cached_attribute_blocks_no_other_thread():
    class Nested:
        def __init__(self, inner):
            self.inner = inner

        @cached_property
        def depth(self):
            if self.inner is None:
                return 0
            return 1 + thread.submit(lambda: self.inner.depth).result(WAIT)

    with ThreadPoolExecutor() as thread:
        nested = Nested(Nested(None))
        assert nested.depth == vars(nested)["depth"] == 1


def test_mpmath_cannot_move_our_precision(monkeypatch):
    """Its own functions raise the precision while they run."""
    seen, exp = [], evaluation.mp.exp
    monkeypatch.setattr(evaluation.mp, "exp", lambda x: seen.append(evaluation.mp.prec) or exp(x))
    assert evaluation.decimal(evaluation.evaluate("sigmoid(log(3))"), 75) == "0.75"
    assert set(seen) == {evaluation.mp.prec}


def test_killing_one_job_spares_another():
    with Job("time:sleep", 600) as hanging, Job("math:sqrt", 4) as other:
        with pytest.raises(WorkerFailed):
            hanging.result(0)
        assert other.result(WAIT) == 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_during_another_threads_turn():
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(1, context) as pool:
        with held_by_another_thread():
            future = pool.submit(symloss.prove, "exp(1) < 3")
        assert future.result(WAIT).verdict == "proved"
