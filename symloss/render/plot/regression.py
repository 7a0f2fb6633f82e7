"""Where a regression loss's optimum falls among some labels; its risk; and the loss itself."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from symloss.formulas.transform import replace
from symloss.kernel.errors import InputError
from symloss.kernel.regression.reading import RegressionLoss
from symloss.kernel.terms import Term, compare, substitute, var
from symloss.kernel.text.parser import parse_formula
from symloss.numeric.arrays import Array, on_arrays
from symloss.numeric.regression import minimise
from symloss.render.plot.figure import COLOURS, Painter, frame, limits_of, wrapped
from symloss.render.text.latex import applied, starred
from symloss.render.text.notation import LOSS
from symloss.render.text.statement import risk_of
from symloss.results.regression import Statistic

SKEW = 0.75  # the standard deviation of the logarithm of the labels that are drawn by default
_QUANTILES = 1001  # of those labels
_Y = var("y")


class Fit(NamedTuple):
    """One loss at one ``setting`` of its parameters, with what each output is proved to learn."""

    label: str
    loss: RegressionLoss
    setting: Mapping[str, float]
    statistics: Mapping[str, Statistic | None]

    def value(self, term: Term, /, **arrays: Array | float) -> Array:
        point = {**self.setting, **arrays}
        return np.asarray(on_arrays(term, {name: np.asarray(x) for name, x in point.items()}))

    def span(self, name: str) -> tuple[float, float]:
        """The range of the label, or of an output."""
        ends = self.loss.ranges[name][:2]
        low, high = (x.data * math.inf if x.op == "oo" else float(self.value(x)) for x in ends)
        return low, high


class Labels(NamedTuple):
    """Equally likely labels, in order. If they ``are_quantiles``, they stand for a density."""

    values: Array
    are_quantiles: bool


def labels_for(fits: Sequence[Fit], given: Sequence[float], skew: float = SKEW) -> Labels:
    """Those that were given, or else a log-normal distribution that is bent to fit the range."""
    values = np.sort(np.asarray(given, float))
    if not len(given):
        levels = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
        values = np.exp(skew * np.array([NormalDist().inv_cdf(level) for level in levels]))
        low = max(fit.span("y")[0] for fit in fits)
        high = min(fit.span("y")[1] for fit in fits)
        if math.isfinite(high - low):
            values = low + (high - low) * values / (values + 4)
        elif math.isfinite(high):
            values = high - values[::-1]
        elif math.isfinite(low):
            values = low + values
    for fit in fits:
        is_label = np.broadcast_to(fit.value(fit.loss.labels, y=values), values.shape)
        if not (is_label & np.isfinite(values)).all():
            outside = values[~(is_label & np.isfinite(values))][0]
            raise InputError(
                f"the label {outside:g} is outside the range of y\nChoose the labels with --at."
            )
    return Labels(values, are_quantiles=not len(given))


class Forecast(NamedTuple):
    """The optimal values of an output, as labels.

    ``name`` is the formula in the output that is such a label, or the equation that it solves.
    """

    name: Term
    low: float
    high: float


def forecasts(fit: Fit, labels: Array) -> Iterator[Forecast]:
    """Each output that stands for a label. A variance, for one, does not."""
    for output, ends in _minimised(fit, labels).items():
        statistic = fit.statistics.get(output)
        statistic = statistic and (statistic.clipped or statistic)
        if statistic is None or statistic.kind == "implicit":
            if output == fit.loss.output:
                yield Forecast(starred(output), *ends)
            continue
        link, of = (parse_formula(str(text)) for text in (statistic.link, statistic.of))
        if (link.names | of.names) & (set(fit.loss.outputs) - {output}):
            continue
        linked = np.sort(fit.value(link, **{output: np.array(ends)}))
        if substitute(of, {"y": var(output)}) is link:
            yield Forecast(starred(output), *ends)
        elif of is _Y:
            yield Forecast(replace(link, {var(output): starred(output)}), *linked)
        else:
            grid = np.linspace(labels[0], labels[-1], 20_001)
            scale = fit.value(of, y=grid)
            if np.diff(scale).min() >= 0 or np.diff(scale).max() <= 0:  # so it can be undone
                order = np.argsort(scale)
                name = compare(of, "==", replace(link, {var(output): starred(output)}))
                yield Forecast(name, *np.sort(np.interp(linked, scale[order], grid[order])))


def _minimised(fit: Fit, labels: Array) -> dict[str, tuple[float, float]]:
    try:
        return minimise(fit.loss, labels, setting=fit.setting)
    except ArithmeticError as error:
        raise InputError(f"no optimum was found for these labels: {error}") from None


def draw_optimum(painter: Painter, ax: Axes, fits: Sequence[Fit], labels: Labels) -> None:
    values = labels.values
    found = [(fit, forecast) for fit in fits for forecast in forecasts(fit, values)]
    marks = {"median": float(np.median(values)), "mean": float(values.mean())}
    body = np.quantile(values, [0.001, 0.97]) if labels.are_quantiles else values[[0, -1]]
    ends = [end for _, forecast in found for end in forecast[1:]]
    across = limits_of(np.array([*body, *marks.values(), *ends]), centred=False)
    if labels.are_quantiles:
        heights = 1 / (len(values) * np.gradient(values))
        ax.fill_between(values, heights, color="0.9", linewidth=0)
    else:
        heights, _, _ = ax.hist(values, bins=min(60, 5 * len(values) + 10), color="0.85")
    top = 1.15 * float(np.max(heights))
    for side, (word, x) in zip(
        ("right", "left"), sorted(marks.items(), key=lambda mark: mark[1]), strict=True
    ):
        ax.axvline(x, color="0.6", linewidth=4, alpha=0.6, zorder=1)
        ax.text(
            x,
            1.0,
            f" {word} ",
            transform=ax.get_xaxis_transform(),
            ha=side,
            va="bottom",
            size="small",
            color="0.3",
        )
    lines, names = [], []
    for n, (fit, (name, low, high)) in enumerate(found):
        left, right = np.clip([low, high], *across)
        lines.append((np.array([left, left]), np.array([0, top])))
        verb = "at" if name.op == "compare" else "="
        value = f"{verb} {low:.3g}" if low == high else f"from {low:.3g} to {high:.3g}"
        names.append(f"{fit.label}: {painter.symbol(name)} {value}".removeprefix(": "))
        if low != high:
            ax.axvspan(left, right, color=COLOURS[n % len(COLOURS)], alpha=0.2, linewidth=0)
    painter.lines(ax, lines, names, outside=True)
    frame(ax, across, (0, top))
    ax.set_ylim(0, top)
    ax.set_xlabel(f"label {painter.symbol(_Y)}")
    ax.set_ylabel("density of the labels" if labels.are_quantiles else "number of labels")


def draw_risk(painter: Painter, ax: Axes, fit: Fit, labels: Labels) -> None:
    """With several outputs it is the risk in the first, with the others at their best."""
    output, values = fit.loss.output, labels.values
    best = {name: ends[0] for name, ends in _minimised(fit, values).items()}
    centre = best[output] if math.isfinite(best[output]) else 0.0
    z = _window(fit, centre, 1.5 * float(values.std()) or 1.0)
    some = values[np.linspace(0, len(values) - 1, min(len(values), 2000)).astype(int)]
    risk = _losses(fit, z, some, best)
    painter.lines(ax, [(z, risk)], [])
    if math.isfinite(best[output]):
        ax.plot(centre, np.interp(centre, z, risk), "o", color=COLOURS[0], zorder=3)
    frame(ax, (z[0], z[-1]), limits_of(risk[20:-20], centred=False))
    ax.set_xlabel(f"output {painter.symbol(var(output))}")
    caveat = ", up to a constant" if fit.loss.slopes else ""
    ax.set_ylabel(f"risk {painter.symbol(risk_of(var(output)))}{caveat}")
    ax.set_title(wrapped(fit.label), fontsize="medium")


def draw_loss(painter: Painter, ax: Axes, fits: Sequence[Fit], labels: Labels) -> None:
    """For one label: the median of those that are given."""
    label = float(labels.values[len(labels.values) // 2])
    lines = []
    for fit in fits:
        if len(fit.loss.outputs) > 1:
            raise InputError("--kind loss is for one output; for several, use --kind risk")
        z = _window(fit, label, 3 * max(abs(label), 1))
        lines.append((z, _losses(fit, z, np.array([label]), {})))
    painter.lines(ax, lines, [fit.label for fit in fits])
    across = limits_of(np.concatenate([z for z, _ in lines]), centred=False)
    low, high = limits_of(np.concatenate([loss[20:-20] for _, loss in lines]), centred=False)
    # So that one steep loss does not flatten the rest.
    typical = float(np.median([np.nanmax(loss[20:-20]) for _, loss in lines]))
    frame(ax, across, (low, min(high, low + 2 * (typical - low)) if typical > low else high))
    x = var(fits[0].loss.output)
    ax.set_xlabel(f"output {painter.symbol(x)}")
    caveat = ", up to a constant" if any(fit.loss.slopes for fit in fits) else ""
    ax.set_ylabel(
        f"loss {painter.symbol(applied(LOSS, x, _Y))} at {painter.symbol(_Y)} = {label:.3g}{caveat}"
    )


def _window(fit: Fit, centre: float, reach: float) -> Array:
    """Outputs about a centre, inside their range."""
    low, high = fit.span(fit.loss.output)
    centre = min(max(centre, low), high)
    return np.linspace(max(centre - reach, low), min(centre + reach, high), 403)[1:-1]


def _losses(fit: Fit, z: Array, labels: Array, others: Mapping[str, float]) -> Array:
    """The mean loss at each value of the first output."""
    point: dict[str, Array | float] = {**others, fit.loss.output: z[:, None], "y": labels}
    values = fit.value(fit.loss.loss, **point)
    mean = np.broadcast_to(values, (len(z), len(labels))).mean(axis=1)
    if not fit.loss.slopes:
        return np.asarray(mean)
    integral = np.r_[0, np.cumsum(np.diff(z) * (mean[1:] + mean[:-1]) / 2)]
    return np.asarray(integral - integral.min())
