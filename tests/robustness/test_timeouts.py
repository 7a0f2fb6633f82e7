"""Little is done after the deadline, wherever it falls, and what is reported is still whole.

Time is counted in calls of Python functions, so that no result depends on the machine.
"""

import shlex
import sys

import pytest
from click.testing import CliRunner

from symloss.algebra.worker import WorkerFailed
from symloss.analysis.binary import symbolic
from symloss.cli import main
from symloss.search import budget
from symloss.search.memory import clear_caches

CALLS_A_SECOND = 1_000_000


class Overrun(BaseException):
    pass


class Clock:
    """Stands still until it is first read, which is when the budget starts."""

    def __init__(self, limit):
        self.calls, self.limit = 0, limit * CALLS_A_SECOND

    def __call__(self):
        if self.calls == 0:
            sys.settrace(self._count)
        return self.calls / CALLS_A_SECOND

    def _count(self, frame, event, argument):
        self.calls += 1
        if self.calls > self.limit:
            raise Overrun


class SilentJob:
    """SymPy's process keeps real time, so it is left out."""

    def __init__(self, *call):
        pass

    def result(self, seconds):
        raise WorkerFailed("SymPy ran out of time")

    def cancel(self):
        pass


@pytest.fixture
def run(monkeypatch):
    """Runs a command. Raises Overrun if that takes 0.7 seconds more than its timeout."""

    def run(line, timeout):
        clear_caches()
        monkeypatch.setattr(budget, "monotonic", Clock(timeout + 0.7))
        usual = sys.gettrace()
        try:
            return CliRunner().invoke(main, [*shlex.split(line), f"--timeout={timeout}"])
        finally:
            sys.settrace(usual)

    monkeypatch.setattr(symbolic, "Job", SilentJob)
    return run


RANKED = '"sum((cumsum(q)-cumsum(y))**2)"'
WIGGLY = '"(q-y)**2*(1 + a*q + b*q**2 + sin(q))**9" --where a>0 --where b>0'


@pytest.mark.parametrize(
    "line",
    [
        'analyze "max(z*(1-y)+1-y) - sum(y*z)" --classes 2000 --independent',
        f"analyze {WIGGLY}",
        'analyze "a*(q-y)**2 + b*q + c*q**2" --where "b*c*a == 3 + sin(c)" '
        '--where "c**5 + a**3 == b**3 + 7/3"',
        f"derive {WIGGLY}",
        f"export {RANKED} --classes 20",
        f'compare {RANKED} "sum((q-y)**2)" --classes 20',
        f'compare {WIGGLY} "abs(q-y)**R*exp(k*q)" --where R>1',
        'boosting "(q-y)*(1 + a*z**2 + sin(z))**9" "1 + tanh(z)**8*exp(a*z)"',
        'cfm "a*sigmoid(b*d+c) + erf(d)**9 + tanh(5*d)**7" --where a>0 --where b>0',
        'prove "exp(exp(x))*sin(exp(x))**2 + (x**2 + w**2 + v**2 + 1)**60 > erf(x*w*v)**2 + 1/2"',
    ],
    ids=lambda line: line.split()[0],
)
def test_a_hard_problem_stops_at_the_deadline(line, run):
    result = run(line, 0.6)
    assert result.exit_code in (0, 1, 3), result.output


def test_the_cross_check_stops_too(run):
    """The search leaves it some of the time, so it starts before the deadline."""
    result = run(f"analyze {RANKED} --classes 40", 3)
    assert result.exit_code == 0, result.output
    assert "the time ran out" in result.output


@pytest.mark.parametrize(
    "line",
    [
        'prove "log(x) <= x - 1" --where x>0',
        "analyze weighted-cross-entropy --require convex",
        'analyze "sum((q-y)**2)" --classes 3 --at 0.6,0.3,0.1 --require proper',
        "compare mse cross-entropy --require same_optimum",
        'compare "sum((q-y)**2)" "-sum(y*log(q))" --classes 3 --require same_optimum',
        'boosting "q - y" "q*(1 - q)" --loss cross-entropy',
        'cfm "d**3" --classes 3 --at 0.7',
        "export weighted-cross-entropy --where w=4",
        "derive hinge",
    ],
    ids=lambda line: line.split()[0],
)
def test_an_early_deadline_gives_a_result_or_unknown(line, run):
    for timeout in (0.00001, 0.002, 0.01, 0.03, 0.1):
        result = run(line, timeout)
        assert result.exit_code in (0, 3), result.output
