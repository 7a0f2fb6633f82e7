"""One of each public result and error. A process of a pool imports this by name."""

import re

import numpy as np

import symloss
from symloss.algebra.worker import Job


def log_loss(q, y):
    return -y * np.log(q) - (1 - y) * np.log(1 - q)


def coupled(q, y):
    return np.max((q - y) ** 2)


def rising():
    return symloss.Theory("f(u)", given="forall(u, f'(u) > 0)")


RESULTS = {
    "Analysis": lambda: symloss.analyze("weighted-cross-entropy"),
    "Analysis with kinks": lambda: symloss.analyze("hinge", at="0.7"),
    "ClassAnalysis": lambda: symloss.analyze("-sum(w*y*log(q))", "w=[1, 2, 3]", classes=3),
    "Verdict": lambda: symloss.prove("log(x) <= x - 1", "x > 0"),
    "Verdict, refuted": lambda: symloss.prove("exp(x) > 1"),
    "Verdict of a theory": lambda: rising().prove("f(a) < f(b)", "a < b"),
    "RegressionAnalysis": lambda: symloss.analyze("abs(z-y)/y", "y>0", regression=True),
    "Analysis of several labels": lambda: symloss.analyze("mse", classes=2, multilabel=True),
    "Calculation": lambda: symloss.calculate("x + 1/x", "x > 0").step(">=", 2),
    "Comparison": lambda: symloss.compare("mse", "cross-entropy"),
    "ObjectiveCheck": lambda: symloss.check_objective(("q - y", "1/4"), loss="cross-entropy"),
    "FigureOfMerit": lambda: symloss.cfm("d**3", classes=3),
    "Construction": lambda: symloss.construct("1/(u*(1 - u))"),
    "Decomposition": lambda: symloss.decompose("mse"),
    "Lifted": lambda: symloss.from_code(log_loss, output="probability"),
    "Loss": lambda: symloss.Loss("focal", "gamma=2"),
    "Loss of classes": lambda: symloss.Loss("-sum(y*log(softmax(z)))", classes="any"),
    "Problem": lambda: symloss.analyze("mse").problem,
    "Theory": rising,
    "Derivation": lambda: symloss.derive("mse"),
    "Table": lambda: symloss.table(["mse", "hinge"]),
}
ERRORS = {
    "InputError": lambda: symloss.prove("x >"),
    "Ambiguous": lambda: symloss.analyze("log(1 + exp(-y*z))"),
    "Rejected": lambda: symloss.verify({}),
    "Undecided": lambda: bool(symloss.Verdict(reason="no reason")),
    "LiftError": lambda: symloss.from_code(lambda q, y: float(q[0]), output="probability"),
    "BatchCoupled": lambda: symloss.from_code(coupled, output="probability"),
}


def make(name):
    return (RESULTS | ERRORS)[name]()


def summary(result):
    """All that a user can ask of a result without giving an argument."""
    found = {"type": type(result), "text": str(result)}
    for name in dir(result):
        if name.startswith("_") and name != "_repr_markdown_":
            continue
        try:
            value = getattr(result, name)
        except symloss.InputError as error:  # it does not apply
            value = error
        if name.startswith(("to_", "_repr")):
            value = value()
        if not callable(value):
            found[name] = re.sub(r" at 0x\w+", "", repr(value))
    return found


def worker_pid():
    return Job("os:getpid").result(60)
