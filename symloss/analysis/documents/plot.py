"""``plot``: finds what each curve shows, and has it drawn. It needs matplotlib."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from symloss.analysis.cfm.driver import largest_posterior
from symloss.analysis.cfm.merit import Merit
from symloss.analysis.claims import start_budget
from symloss.analysis.documents.curves import check_drawable, class_trace, reward_of
from symloss.analysis.documents.rows import (
    Found,
    LossRow,
    Posed,
    notation_of,
    problem_phrases,
    result_of,
)
from symloss.analysis.domains import study_of
from symloss.kernel.errors import InputError
from symloss.kernel.findings import PosteriorMap
from symloss.kernel.regression.reading import RegressionLoss
from symloss.losses.loss import Loss
from symloss.losses.text import as_text, conditions
from symloss.numeric.evaluation import evaluate
from symloss.numeric.functions import Functions, setting_of
from symloss.render.plot import cfm, regression
from symloss.render.plot.figure import Painter, Trace, axes_for
from symloss.render.text.escaping import one_line
from symloss.render.text.notation import Symbols
from symloss.render.text.prose import ProseWriter, terms_in
from symloss.render.text.statement import definition
from symloss.results.binary import posterior_text, terms_of
from symloss.results.classes import ClassAnalysis
from symloss.results.errors import Undecided
from symloss.results.regression import RegressionAnalysis

KINDS = ("optimum", "posterior", "risk", "loss", "psi")
MAX_CURVES = 24
_POSTERIORS = ("0.1", "0.3", "0.5", "0.8")
# The formulas of which a binary loss's curve needs one, if it is not to be numerical or missing.
_NEEDED = {
    "optimum": ("optimum", "posterior", "least"),
    "posterior": ("posterior",),
    "risk": ("optimum", "posterior", "least"),
    "psi": ("regret_bound", "regret_at_least"),
}


class _Curve(NamedTuple):
    """A row at one setting of its parameters."""

    row: LossRow
    values: dict[str, str]
    label: str


def plot_rows(
    rows: Sequence[LossRow],
    kind: str,
    vary: Mapping[str, list[str]],
    at: Any,
    symbols: Symbols,
    ax: Axes | None,
    timeout: float | None,
) -> Figure:
    if kind not in KINDS:
        raise InputError(f"the kind of plot is one of {', '.join(KINDS)}, not {kind!r}")
    family = _family(rows, kind)
    painter = Painter(notation_of(rows, symbols))
    curves = [
        _Curve(row, values, _label(painter, row, values, named=len(rows) > 1))
        for row, values in _settings(rows, vary)
    ]
    if ax is not None and kind == "risk" and len(curves) > 1:
        raise InputError("the risk of each loss and setting needs axes of its own")
    plotter = _Plotter(curves, kind, painter, ax, timeout)
    if family == "regression":
        return plotter.regression(_numbers(at))
    posteriors = as_texts(at)
    if posteriors and kind != "risk":
        raise InputError("--at chooses the posteriors for --kind risk")
    return plotter.merit(posteriors) if family == "cfm" else plotter.classification(posteriors)


def as_texts(values: Any) -> list[str]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return [as_text(value) for value in values]
    return [as_text(values)]


def _numbers(labels: Any) -> Sequence[float]:
    """A user's own labels, which may be a long array."""
    try:
        if hasattr(labels, "__array__"):
            return list(np.asarray(labels, float).ravel())
        return [float(evaluate(x)) for text in as_texts(labels) for x in text.split(",")]
    except (ArithmeticError, KeyError, ValueError):
        raise InputError("--at takes the labels as numbers, such as 1,2,7") from None


def _family(rows: Sequence[LossRow], kind: str) -> str:
    """Which losses can share axes: those of classes, regression losses, or figures of merit."""
    losses = [row.loss for row in rows]
    names = {
        "cfm" if isinstance(x, Merit) else "regression" if x.regression else "" for x in losses
    }
    if len(names) > 1:
        raise InputError(
            "losses of classes, regression losses and figures of merit have different axes\n"
            "Draw each kind in a plot of its own."
        )
    family = names.pop()
    if kind == "psi" and not all(isinstance(x, Loss) and x.is_binary for x in losses):
        raise InputError("--kind psi is for binary losses")
    if kind == "posterior" and family:
        raise InputError("--kind posterior is for losses of classes: choose optimum, risk or loss")
    return family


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
        if isinstance(row.loss, Loss) and row.loss.classes is not None:
            check_drawable(row.loss)
        names = row.loss.parameters
        for name in names:
            if name not in vary:
                flags = f"--where {name}=VALUE or --vary {name}=VALUE,VALUE"
                raise InputError(f"a curve needs a value for {name}: add {flags}")
        if len(settings) + math.prod(len(vary[name]) for name in names) > MAX_CURVES:
            raise InputError(f"a plot holds at most {MAX_CURVES} curves")
        for chosen in product(*(vary[name] for name in names)):
            settings.append((row, dict(zip(names, chosen, strict=True))))
            setting_of(row.loss.meaning, settings[-1][1])
    return settings


def _label(painter: Painter, row: LossRow, values: Mapping[str, str], *, named: bool) -> str:
    loss = row.loss
    formula = None
    if isinstance(loss, Loss) and not (loss.name or loss.form or loss.classes):
        formula = terms_in(definition(loss))[-1]
    if row.label is None:
        fixed = {key: x for key, x in loss.meaning.fixed.items() if x.op != "list"}
        name = (
            painter.text(loss.name or loss.formula) if formula is None else painter.formula(formula)
        )
    else:
        name, fixed = painter.text(row.label), {}
    parts = [name] if named or row.label or not values else []
    parts += painter.valuation(fixed, values)
    if isinstance(loss, Merit) or not loss.regression:
        parts += map(ProseWriter("text", painter.notation).inline, problem_phrases(loss))
    return ", ".join(parts)


class _Plotter:
    def __init__(
        self,
        curves: Sequence[_Curve],
        kind: str,
        painter: Painter,
        ax: Axes | None,
        timeout: float | None,
    ) -> None:
        self.curves, self.kind, self.painter, self.ax = curves, kind, painter, ax
        self.budget = start_budget(timeout)
        self._results: dict[Posed, Found | None] = {}

    def _result(self, curve: _Curve, is_enough: Callable[[Any], bool]) -> Any:
        """One analysis serves every curve of a row, unless it says less than a member's would."""

        def analysed(row: LossRow) -> Found | None:
            if row.loss not in self._results:
                left = self.budget.remaining()
                timeout = None if left is None else max(left, 1e-3)
                self._results[row.loss] = None  # which stands if the loss is undefined somewhere
                self._results[row.loss] = result_of(row, theory=self.kind == "psi", timeout=timeout)
            return self._results[row.loss]

        if not curve.values:
            return analysed(curve.row)
        with suppress(InputError):
            if (whole := analysed(curve.row)) is not None and is_enough(whole):
                return whole
        return analysed(curve.row.given(conditions(curve.values)))

    def _drawn(
        self, items: Sequence[Any], draw: Callable[..., None], labels: Sequence[str]
    ) -> Figure:
        """The risk has a panel for each item. The other kinds have one for all."""
        if self.kind != "risk":
            is_crossed = isinstance(items[0], regression.Fit) and self.kind == "optimum"
            figure, (ax,) = axes_for(1, labels, self.ax, outside=is_crossed)
            draw(ax, items)
            return figure
        figure, axes = axes_for(len(items), labels, self.ax)
        for ax, item in zip(axes, items, strict=True):
            draw(ax, item)
        return figure

    def classification(self, at: Sequence[str]) -> Figure:
        posteriors, painter = [posterior_text(p) for p in at] or _POSTERIORS, self.painter
        traces = [self._trace(curve) for curve in self.curves]
        if self.kind == "risk":
            return self._drawn(traces, partial(painter.risk, posteriors=posteriors), posteriors)
        return self._drawn(traces, getattr(painter, self.kind), [x.label for x in traces])

    def _trace(self, curve: _Curve) -> Trace:
        loss, label = curve.row.loss, curve.label
        assert isinstance(loss, Loss)
        if not loss.is_binary:
            if self.kind == "posterior" and not _has_a_map(self._result(curve, _has_a_map)):
                raise _nothing_to_draw(curve, "posterior map")
            budget = self.budget if self.kind in ("optimum", "posterior") else None
            if loss.output == "z" and not loss.independent:
                label += ", q = softmax(z)"
            return class_trace(label, loss.given(curve.values), budget)
        if self.kind == "loss":
            study_of(loss.given(curve.values), self.budget)  # which refuses an undefined loss
            return Trace(label, Functions(loss.reading, {}, curve.values))
        needed = _NEEDED[self.kind]
        terms = terms_of(self._result(curve, lambda x: not terms_of(x).keys().isdisjoint(needed)))
        if terms.keys().isdisjoint(needed):
            if self.kind in ("posterior", "psi"):
                raise _nothing_to_draw(
                    curve, "regret bound" if self.kind == "psi" else "posterior map"
                )
            label += " (numerical)"
        elif self.kind == "psi" and "regret_bound" not in terms:
            label += " (may not be tight)"
        return Trace(label, Functions(loss.reading, terms, curve.values))

    def regression(self, at: Sequence[float]) -> Figure:
        fits = []
        for curve in self.curves:
            meaning = curve.row.loss.meaning
            assert isinstance(meaning, RegressionLoss)
            statistics = self._result(curve, _names_a_statistic).statistics
            setting = {name: float(evaluate(value)) for name, value in curve.values.items()}
            fits.append(regression.Fit(curve.label, meaning, setting, statistics))
        draw = getattr(regression, f"draw_{self.kind}")
        labels = regression.labels_for(fits, at)
        legend = [] if self.kind == "risk" else [fit.label for fit in fits]
        return self._drawn(fits, partial(draw, self.painter, labels=labels), legend)

    def merit(self, at: Sequence[str]) -> Figure:
        rewards, posteriors = [], list(at) or ["0.55", "0.7", "0.9"]
        for row, values, label in self.curves:
            assert isinstance(row.loss, Merit)
            for p in at:
                largest_posterior(p, row.loss.statement)
            member = row.given(conditions(values)) if values else row
            result = self._result(_Curve(member, {}, label), bool)
            rewards.append(
                reward_of(label, row.loss, values)._replace(margin=result.optimal_margin)
            )
        if self.kind == "risk":
            draw = partial(cfm.draw_reward, self.painter, posteriors=posteriors)
            return self._drawn(rewards, draw, posteriors)
        draw = partial(cfm.draw_sigma if self.kind == "loss" else cfm.draw_optimum, self.painter)
        return self._drawn(rewards, draw, [reward.label for reward in rewards])


def _has_a_map(result: ClassAnalysis) -> bool:
    return any(isinstance(theorem.found, PosteriorMap) for theorem in result.theorems)


def _names_a_statistic(result: RegressionAnalysis) -> bool:
    return all(x and (x.clipped or x).kind != "implicit" for x in result.statistics.values())


def _nothing_to_draw(curve: _Curve, what: str) -> Undecided:
    loss = curve.row.loss
    name = one_line((loss.name or loss.formula) if curve.row.label is None else curve.row.label)
    return Undecided(f"no {what} was proved for {name}, so there is none to draw")
