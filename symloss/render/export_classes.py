"""``export`` for a loss of N classes, whose outputs lie along the last axis."""

from __future__ import annotations

from itertools import product

import numpy as np

from symloss.analysis.claims import start_budget
from symloss.analysis.classes import class_study
from symloss.analysis.errors import Undecided
from symloss.kernel.classes.model import Classes, depends_on_label, rewrite
from symloss.kernel.terms import Term, var
from symloss.lift import numeric
from symloss.losses.loss import Loss
from symloss.render.source import (
    DIALECTS,
    GOOD,
    Writer,
    accuracy,
    compiled,
    literal,
    module,
    quietly,
)
from symloss.search.budget import Unknown

Clip = tuple[float, float]
_CLIPS: dict[str, list[Clip]] = {  # the widest of each is for float64, to measure the others by
    "q": [(1e-60, 1 - 1e-15), *product((1e-30, 1e-12, 1e-7), (1 - 2**-24, 1 - 1e-6, 1 - 1e-4))],
    "z": [(-reach, reach) for reach in (100.0, 80.0, 30.0, 16.0, 8.0)],
}


def _steps(posterior: Term, loss: Classes, to: str) -> list[str]:
    """Statements that compute p, with one for each list and each sum over the classes."""
    dialect, lines = DIALECTS[to], []
    x = "q" if loss.softmax else loss.output
    names: dict[object, Term] = {}

    def assign(name: str, term: Term, template: str = "{}") -> Term:
        writer = Writer(dialect, rewrite(term, lower), prefix=f"{name}_")
        lines.extend([*writer.statements, f"{name} = {template.format(writer.result)}"])
        return var(name)

    def lower(node: Term) -> Term | None:
        if node.op == "entry" and node.args and node.args not in names:
            names[node.args] = var(f"w{len(names)}")
            numbers = ", ".join(literal(numeric.value(entry, {})) for entry in node.args)
            lines.append(f"{names[node.args].data} = {dialect.like.format(f'[{numbers}]', x)}")
        if node.op == "entry":
            return names[node.args] if node.args else var(x)
        if node.op == "over" and node not in names:
            if node.data != ("sum", True) or depends_on_label(node):
                raise Undecided("the posterior map has a reduction that cannot be exported")
            names[node] = var(f"s{len(names)}")
            assign(names[node].data, node.args[0], "({}).sum(-1, keepdims=True)")
        return names.get(node)

    if "N" in posterior.names:
        lines.append(f"N = {x}.shape[-1]")
    assign("p", posterior)
    return lines


def _body(posterior: Term, loss: Classes, clip: Clip, to: str) -> list[str]:
    dialect, x = DIALECTS[to], "q" if loss.softmax else loss.output
    lines = [f"{loss.output} = {dialect.to_float.format(loss.output)}"]
    lines += [dialect.softmax] * loss.softmax
    lines.append(f"{x} = {dialect.module}.clip({x}, {', '.join(map(literal, clip))})")
    lines += quietly(_steps(posterior, loss, to), to)
    if loss.independent:
        return [*lines, f"return {dialect.module}.clip(p, 0, 1)"]
    return [*lines, f"p = {dialect.module}.clip(p, 0, 1)", "return p / p.sum(-1, keepdims=True)"]


def _test_rows(loss: Classes) -> np.ndarray:
    count = 4 if loss.size.names else min(loss.count, 1000) if loss.symmetric else loss.count
    scores = np.random.default_rng(0).normal(size=(300, count))
    scores *= np.geomspace(0.1, 300, len(scores))[:, None]
    if loss.output == "q":
        total = np.logaddexp.reduce(scores, 1, keepdims=True)
        scores = np.exp(scores - (np.logaddexp(0, scores) if loss.independent else total))
    return scores.astype(np.float32)


def export_classes(loss: Loss, to: str, timeout: float | None) -> str:
    study = class_study(loss, start_budget(timeout))
    if isinstance(found := study.posterior(), Unknown):
        raise Undecided(f"no posterior map was proved: {found.reason}")
    classes, reported = study.classes, study.about.reported
    posterior = study.about.entry_formula(found.finding["posterior"], reported)
    rows, (widest, *clips) = _test_rows(classes), _CLIPS[reported]

    def run(clip: Clip, outputs: np.ndarray) -> np.ndarray:
        return np.asarray(compiled(loss.output, _body(posterior, classes, clip, "numpy"))(outputs))

    truth = run(widest, rows.astype(float))
    errors = {c: float(np.nan_to_num(np.abs(run(c, rows) - truth), nan=1).max()) for c in clips}
    clip = next(c for c in clips if errors[c] <= max(2 * min(errors.values()), GOOD))
    kind = "outputs q" if loss.output == "q" else "raw scores z"
    sentences = [
        "symloss proved that this map undoes the loss's optimum wherever no output is at an end",
        "of its range. A posterior that puts an output there cannot be recovered.",
        "It assumes that training reached the optimum.",
        accuracy(errors[clip]),
    ]
    summary = f"Turn the model's {kind}, with classes along the last axis, into posteriors."
    return module(to, loss, summary, sentences, _body(posterior, classes, clip, to))
