"""How cost grows at ten times the usual size: ``python -m benchmarks.scaling [WORD]``."""

import sys
import time
from math import factorial

import numpy as np

import symloss
from benchmarks.timing import print_table, timed

MAX_SECONDS = 60


def _proved(claim, where):
    return lambda: symloss.prove(claim, where).verdict == "proved"


def _analysed(loss, **options):
    def decided():
        verdicts = symloss.analyze(loss, **options).properties.values()
        return all(verdict.verdict != "unknown" for verdict in verdicts)

    return decided


def atoms(n):
    return _proved(" + ".join(f"(exp({k}*x) - 1 - {k}*x)" for k in range(1, n + 1)) + " >= 0", [])


def fractions(n):
    return _proved(" + ".join(f"x/(x + {k})" for k in range(1, n + 1)) + f" < {n}", ["x > 0"])


def taylor(n):
    series = " + ".join(f"x**{k}/{factorial(k)}" for k in range(n + 1))
    return _proved(f"exp(x) > {series}", ["x > 0"])


def degree(n):
    return _proved(f"x**{n} - {n}*x + {n - 1} >= 0", [])


def loss_terms(n):
    return _analysed(" + ".join(f"abs(q - y)**{k + 1}/{k}" for k in range(1, n + 1)))


def loss_degree(n):
    return _analysed(f"(q - y)**{n}")


def classes(n):
    return _analysed("-sum(y*log(q))", classes=n)


def rows(n):
    losses = [f"{k}*y*(1 - q)**2 + (1 - y)*q**2" for k in range(2, n + 2)]
    return lambda: "unknown" not in repr(symloss.table(losses))


def outputs(n):
    posterior = symloss.analyze("focal", "gamma = 2").posterior_function()
    values = np.random.default_rng(0).uniform(0.001, 0.999, n)
    return lambda: bool(np.isfinite(posterior(values)).all())


SERIES = {
    "terms in a claim: exponentials": (atoms, 3),
    "terms in a claim: fractions": (fractions, 5),
    "terms in a claim: a Taylor bound": (taylor, 3),
    "terms in a loss": (loss_terms, 2),
    "degree of a claim": (degree, 6),
    "degree of a loss": (loss_degree, 4),
    "classes": (classes, 3),
    "rows in a table": (rows, 5),
    "outputs through a posterior map": (outputs, 10**6),
}


def measure(task):
    """Elapsed time, since analyses and tables use further processes."""
    prepare, size = task
    symloss.prove("exp(t) > t")
    if prepare in (loss_terms, loss_degree, classes, rows):
        symloss.analyze("(q - y)**2")  # starts SymPy
    work, start = prepare(size), time.perf_counter()
    return work(), time.perf_counter() - start


def row(name, prepare, size):
    cells, times = [name], []
    for n in (size, 10 * size):
        ((result, _),) = timed(measure, [(prepare, n)], MAX_SECONDS)
        decided, seconds = result or (False, MAX_SECONDS)
        cells += [f"{n:,}", f"{1000 * seconds:,.1f} ms" + ("" if decided else ", undecided")]
        times.append(seconds)
    return [*cells, f"{times[1] / times[0]:.1f}"]


if __name__ == "__main__":
    chosen = [name for name in SERIES if all(word in name for word in sys.argv[1:])]
    header = ["what grows", "usual size", "time", "ten times", "time", "ratio"]
    print_table(header, (row(name, *SERIES[name]) for name in chosen))
