"""A lift leaves other threads alone, and the process as it was."""

import io
import math
import pickle
import random
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import flint
import numpy as np
import pytest

from symloss import BatchCoupled, from_code
from symloss.lift.calling.threads import printing_to

LOGISTIC = "where(y == 1, softplus(-z), softplus(z))"


def logistic(z, y):
    return np.logaddexp(0, z) - y * z


def in_another_thread(action):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(action).result()


def test_another_thread_has_the_ordinary_libraries_during_a_trace():
    special = pytest.importorskip("scipy.special")
    seen = []

    def ordinary_work():
        with pytest.raises(UserWarning):
            warnings.warn("heard", stacklevel=1)
        arrays = np.zeros(2), np.empty(2), np.asarray([1.0]), np.full_like(np.ones(1), 2)
        return {array.dtype.name for array in arrays}, special.logsumexp([1e3]), float.fromhex("1")

    def code(z, y):
        if z.dtype == object:
            seen.append(in_another_thread(ordinary_work))
        warnings.warn("silenced", stacklevel=1)
        return logistic(z, y)

    with warnings.catch_warnings(action="error"):
        assert from_code(code, output="logit").value == LOGISTIC
    assert seen
    assert all(result == ({"float64"}, 1e3, 1) for result in seen)


def test_only_this_threads_printing_is_redirected(capsys):
    before, own = sys.stdout, io.StringIO()
    with printing_to(own):
        print("mine")
        in_another_thread(lambda: print("theirs"))
    assert (own.getvalue(), capsys.readouterr().out) == ("mine\n", "theirs\n")
    assert sys.stdout is before


def test_parallel_lifts_leave_everything_as_it_was():
    def state():
        return sys.stdout, flint.ctx.prec, np.zeros, math.exp, math.isnan, list(warnings.filters)

    before = state()
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda _: from_code(logistic, output="logit").value, range(8)))
    assert values == [LOGISTIC] * 8
    assert state() == before


def test_another_threads_random_numbers_are_not_blamed_on_the_code():
    done = threading.Event()

    def draw():
        while not done.wait(0.0005):
            random.random(), np.random.rand()

    thread = threading.Thread(target=draw)
    thread.start()
    try:
        assert from_code(logistic, output="logit").value == LOGISTIC
    finally:
        done.set()
        thread.join()


def test_a_lift_and_a_refusal_can_be_sent_between_processes():
    lifted = from_code(logistic, output="logit")
    assert repr(pickle.loads(pickle.dumps(lifted))) == repr(lifted)
    with pytest.raises(BatchCoupled) as refusal:
        from_code(lambda z, y: abs(logistic(z, y).mean() - 0.5), output="logit")
    again = pickle.loads(pickle.dumps(refusal.value))
    assert (str(again), again.optima) == (str(refusal.value), refusal.value.optima)
