"""Unmodified losses of the usual libraries: ``python -m benchmarks.real_code [WORD ...]``.

Each is analysed in a new process, in which only its library has been imported. Its time is
processor time, in units of ``python -c "import sympy"``. With words, only the losses whose row
has one of them are run.

An answer is full if it decides whether the output is the posterior (or the mean), and says what
is learned instead. The optimum that it gives for one posterior is then put to the original code:
on a batch with the labels in that proportion, autograd must push back from every side.
"""

import importlib
import importlib.util
import multiprocessing
import os
import resource
import subprocess
import sys
from collections import Counter
from functools import partial
from itertools import groupby
from statistics import median
from types import ModuleType

import numpy as np

from benchmarks.real_losses import CASES
from benchmarks.timing import print_table

SECONDS = 120  # on the clock, for one analysis
REAL_LABELS = [0.5, 1.0, 1.25, 2.0, 7.0]
# For each way to take a batch: the arguments, from rows of outputs, the labels and one-hot rows.
TARGETS = {
    "vector": lambda x, y, hot: (x[:, 0], y),
    "column": lambda x, y, hot: (x, y[:, None]),
    "indices": lambda x, y, hot: (x, hot.argmax(1)),
    "one-hot": lambda x, y, hot: (x, hot),
    "quantiles": lambda x, y, hot: (x[:, None], y[:, None]),
    "gaussian": lambda x, y, hot: (x[:, 0], y, x[:, 1]),
    "ranking": lambda x, y, hot: (x[:, 0], 0 * y, y),
    "pair": lambda x, y, hot: (x[:, 0] * y, x[:, 0] * (1 - y)),
}


def processor_seconds():
    both = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in both)


def sympy_import():
    def once():
        start = processor_seconds()
        subprocess.run([sys.executable, "-c", "import sympy"], check=True)
        return processor_seconds() - start

    return median(once() for _ in range(5))


def forked(work, *args):
    """The result of the work, done in a copy of this process."""
    forking = multiprocessing.get_context("fork")
    receiver, sender = forking.Pipe(duplex=False)
    process = forking.Process(target=lambda: sender.send(work(*args)))
    process.start()
    sender.close()
    result = receiver.recv()
    process.join()
    return result


def library(name):
    os.environ.setdefault("KERAS_BACKEND", "torch")
    # It fails unless torchvision was compiled for this very torch, and no loss needs it.
    sys.modules["torchvision._meta_registrations"] = ModuleType("empty")
    package = name.partition(".")[0]
    if package in ("open_clip", "segmentation_models_pytorch"):  # these would load their models
        sys.modules[package] = importlib.util.module_from_spec(importlib.util.find_spec(package))
    return importlib.import_module(name)


def sample_of(case):
    """Labels in the proportions of one posterior, and that posterior as ``--at`` takes it."""
    options = case.options
    if options.get("regression"):
        return np.array(REAL_LABELS), REAL_LABELS
    if options.get("multilabel") or not options.get("classes"):
        return np.repeat(options.get("labels", (1, 0)), [4, 1]).astype(float), "4/5"
    counts = np.ones(options["classes"], dtype=int)
    counts[:2] = 2 * len(counts), len(counts) // 2 + 1
    return np.arange(len(counts)).repeat(counts), [f"{k}/{counts.sum()}" for k in counts]


def optimum_in(record):
    """The outputs that an analysis gives as optimal at the posterior, or None."""
    optimum = record["optimum"]
    (found,) = optimum["at"].values()
    found = found or next(iter((optimum.get("numerical") or {}).values()), None)
    if found is None:
        return None
    if "statistic" in record:  # the least minimiser of each output
        entries = [ends[0] for ends in (found.values() if isinstance(found, dict) else [found])]
    else:
        entries = found.strip("[]").split(",")
    return np.array([float(entry.replace("oo", "inf")) for entry in entries])


def what_is_missing(record):
    """What keeps an answer from being full, or None."""
    verdicts = {name: entry["verdict"] for name, entry in record["properties"].items()}
    names = ("learns_mean", "proper", "sigmoid_is_posterior")
    if "outputs" in record:  # each has its statistic in place of a verdict
        return None if all(record["statistic"].values()) else "what is learned"
    if not any(verdicts.get(name) in ("proved", "refuted") for name in names):
        return "the verdict"
    optimum = record["optimum"]
    learned = [record.get(key) for key in ("statistic", "posterior")]
    learned += [optimum.get(key) for key in ("closed_form", "least")]
    if not any(learned) and not any(optimum["at"].values()):
        return "what is learned"
    return None


def slope_along(case, code, labels, output, step):
    """The original's derivative at the output, in the direction of the step."""
    hot = np.eye(len(output))[labels] if labels.dtype.kind == "i" else None

    def total(x, array):
        rows = x + array(np.zeros((len(labels), 1)))
        first, *others = TARGETS[case.arrays](
            rows, array(labels), hot if hot is None else array(hot)
        )
        is_label_first = case.module.startswith(("keras", "sklearn"))
        return code(*others, first) if is_label_first else code(first, *others)

    if case.module.startswith("sklearn"):  # it has no autograd
        after, before = (total(output + side * 1e-3 * step, np.array) for side in (1, -1))
        return (after - before) / 2e-3
    if case.module.startswith("optax"):
        import jax

        return float(jax.grad(lambda x: total(x, jax.numpy.array).sum())(output) @ step)
    import torch

    x = torch.tensor(output, dtype=torch.float32, requires_grad=True)
    total(x, partial(torch.tensor, dtype=torch.float32)).sum().backward()
    return float(x.grad.numpy() @ step)


def agrees_with_autograd(case, code, record):
    """Whether no small step from the optimum leads downhill. None if that cannot be tried."""
    best = optimum_in(record)
    if case.arrays is None or best is None:
        return None
    labels, kind = sample_of(case)[0], case.options.get("output")
    as_shares = kind in ("probability", "log-probability")
    if as_shares or record["optimum"].get("of") == "softmax(z)":
        shares = np.clip(best, 1e-5, 1 - 1e-5)
        best = np.log(shares if len(best) > 1 else shares / (1 - shares))

    def given(scores):
        if not as_shares:
            return scores
        shares = np.exp(scores) / (np.exp(scores).sum() + (len(scores) == 1))
        return np.log(shares) if kind == "log-probability" else shares

    best, generator = np.clip(best, -12, 12), np.random.default_rng(0)
    for step in generator.normal(scale=0.02, size=(8, len(best))):
        for near in (best + step, best - step):
            away = given(near + (near - best) / 100) - given(near)
            if slope_along(case, code, labels, given(near), 100 * away) < -1e-5:
                return False
    return True


def run(case, module):
    """The outcome, a remark, the seconds, and the peak memory in MB."""
    code = eval(case.code, {"torch": sys.modules.get("torch"), "partial": partial, **vars(module)})
    start = processor_seconds()
    import symloss

    record, at = None, [sample_of(case)[1]]
    try:
        record = symloss.analyze(code, at=at, timeout=SECONDS, **case.options).to_dict()
    except symloss.InputError as error:
        outcome, remark = "refused fairly" if case.fair else "refused", str(error)
    seconds = processor_seconds() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    if record is not None:
        agrees, missing = agrees_with_autograd(case, code, record), what_is_missing(record)
        if case.fair or agrees is False:
            outcome, remark = "wrong", record["loss"]
        elif missing:
            outcome, remark = "partial", f"lacks {missing}"
        else:
            outcome, remark = "full", "autograd agrees" if agrees else ""
    return outcome, remark.partition("\n")[0][:100], seconds, megabytes


def run_library(name, cases, unit):
    """Prints a row for each case, and returns its outcome, its time and its memory."""
    module, results = library(name), []
    for case in cases:
        try:
            outcome, remark, seconds, megabytes = forked(run, case, module)
        except EOFError:  # its traceback has been printed
            outcome, remark, seconds, megabytes = "crashed", "", 0, 0
        row = title(case), outcome, f"{seconds / unit:.1f}", str(megabytes), remark
        print(f"| {' | '.join(row)} |", flush=True)
        results.append((outcome, seconds / unit, megabytes))
    return results


def title(case):
    classes = case.options.get("classes")
    return f"{case.module.partition('.')[0]} `{case.code}`" + (f", {classes}" if classes else "")


def main():
    words, unit, results = sys.argv[1:], sympy_import(), []
    chosen = [case for case in CASES if not words or any(word in title(case) for word in words)]
    print_table(["loss, classes", "outcome", "imports", "MB", "remark"], [])
    for name, cases in groupby(chosen, key=lambda case: case.module):
        results += forked(run_library, name, list(cases), unit)
    outcomes, times, memory = zip(*results, strict=True)
    print("\n" + ", ".join(f"{count} {name}" for name, count in Counter(outcomes).most_common()))
    print(f"imports of {unit:.2f} s: median {median(times):.1f}, most {max(times):.1f}")
    print(f"memory: at most {max(memory)} MB")


if __name__ == "__main__":
    main()
