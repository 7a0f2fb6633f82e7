"""``plot``: finds the formulas of each curve. It needs matplotlib."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from symloss.analysis.binary.driver import analyze
from symloss.analysis.claims import start_budget
from symloss.analysis.rows import LossRow, notation_of, problem_phrases
from symloss.kernel.errors import InputError
from symloss.kernel.terms import Term
from symloss.losses.loss import Loss
from symloss.losses.text import Formula, as_text
from symloss.numeric.functions import Functions, setting_of
from symloss.render.plot.figure import Painter, Trace, draw
from symloss.render.text.escaping import one_line
from symloss.render.text.notation import Symbols
from symloss.render.text.prose import ProseWriter
from symloss.results.binary import Analysis, posterior_text, terms_of
from symloss.results.errors import Undecided

KINDS = ("optimum", "posterior", "risk")
MAX_CURVES = 24


def plot_rows(
    rows: Sequence[LossRow],
    kind: str,
    vary: Mapping[str, list[str]],
    at: Formula | Iterable[Formula],
    symbols: Symbols,
    ax: Axes | None,
    timeout: float | None,
) -> Figure:
    if kind not in KINDS:
        raise InputError(f"the kind of plot is one of {', '.join(KINDS)}, not {kind!r}")
    posteriors = [posterior_text(p) for p in as_texts(at)]
    if posteriors and kind != "risk":
        raise InputError("--at chooses the posteriors for --kind risk")
    painter = Painter(notation_of(rows, symbols))
    settings = _settings(rows, vary)
    if ax is not None and kind == "risk" and len(settings) > 1:
        raise InputError("the risk of each loss and setting needs axes of its own")
    traces = list(_traces(settings, kind, painter, timeout, named=len(rows) > 1))
    return draw(traces, kind, posteriors, painter, ax)


def as_texts(values: Any) -> list[str]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return [as_text(value) for value in values]
    return [as_text(values)]


def _settings(
    rows: Sequence[LossRow], vary: Mapping[str, list[str]]
) -> list[tuple[LossRow, dict[str, str]]]:
    for name, values in vary.items():
        if not any(name in row.loss.parameters for row in rows):
            raise InputError(f"--vary {name}: no loss has a free parameter of that name")
        if not values:
            raise InputError(f"--vary {name} needs at least one value")
    settings: list[tuple[LossRow, dict[str, str]]] = []
    for row in rows:
        names = row.loss.parameters
        for name in names:
            if name not in vary:
                flags = f"--where {name}=VALUE or --vary {name}=VALUE,VALUE"
                raise InputError(f"a curve needs a value for {name}: add {flags}")
        if len(settings) + math.prod(len(vary[name]) for name in names) > MAX_CURVES:
            raise InputError(f"a plot holds at most {MAX_CURVES} curves")
        for chosen in product(*(vary[name] for name in names)):
            settings.append((row, dict(zip(names, chosen, strict=True))))
            setting_of(row.loss.reading, settings[-1][1])
    return settings


def _traces(
    settings: Sequence[tuple[LossRow, dict[str, str]]],
    kind: str,
    painter: Painter,
    timeout: float | None,
    *,
    named: bool,
) -> Iterator[Trace]:
    budget, known = start_budget(timeout), dict[Loss, Analysis]()

    def terms(loss: Loss) -> dict[str, Term]:
        if loss not in known:
            left = budget.remaining()
            known[loss] = analyze(loss, timeout=None if left is None else max(left, 1e-3))
        return terms_of(known[loss])

    @cache
    def family_terms(loss: Loss) -> dict[str, Term]:
        """One analysis serves every curve, unless the loss is undefined at values not drawn."""
        try:
            return terms(loss)
        except InputError:
            return {}

    for (label, loss, analysis, _), values in settings:
        if analysis is not None:
            known[loss] = analysis
        found = family_terms(loss) if values else terms(loss)
        if values and found.keys().isdisjoint({"posterior", kind}):  # one member may have a map
            found = terms(loss.given(values))
        if kind == "posterior" and "posterior" not in found:
            name = one_line((loss.name or loss.formula) if label is None else label)
            raise Undecided(f"no posterior map was proved for {name}, so there is none to draw")
        problem = map(ProseWriter("text", painter.notation).inline, problem_phrases(loss))
        text = ", ".join([painter.label(loss, label, values, named=named), *problem])
        if found.keys().isdisjoint({"posterior", "optimum"}):
            text += " (numerical)"
        yield Trace(text, Functions(loss.reading, found, values))
