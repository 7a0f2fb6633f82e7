"""The optimum, the posterior map and the risk, drawn with matplotlib."""

from __future__ import annotations

import io
import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser

from symloss.formulas.printing import show
from symloss.kernel.terms import Term, call, var
from symloss.losses.loss import Loss
from symloss.numeric.arrays import Array, sigmoid
from symloss.numeric.evaluation import evaluate
from symloss.numeric.functions import Functions
from symloss.render.text.escaping import one_line
from symloss.render.text.latex import Typesetter, starred
from symloss.render.text.notation import USUAL, Notation
from symloss.render.text.prose import plain_math, terms_in
from symloss.render.text.statement import definition, risk_of

_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.5, 1, 1.5)), (0, (1, 1.2)))
_TAIL = sigmoid(np.linspace(-16, -5.5, 22))
_UNIT = np.concatenate([_TAIL, np.linspace(0.005, 0.995, 396), 1 - _TAIL[::-1]])
_BODY = slice(len(_TAIL), -len(_TAIL))
_BESIDE = 5  # curves, past which the legend goes beside the axes
_INSIDE, _LINE = 30, 46  # characters of a label inside the axes, and of a line of one below them
_FORMULA = 22  # ems
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


class Trace(NamedTuple):
    """One loss at one setting of its parameters."""

    label: str
    functions: Functions


class Plot(Figure):  # type: ignore[misc]
    """A figure that a notebook shows whether or not pyplot is in use."""

    def _repr_png_(self) -> bytes:
        return image(self, "png", dpi=110)


def new_figure(panels: int = 1, width: float = 4.2, height: float = 3.6) -> tuple[Plot, list[Axes]]:
    columns = min(panels, 3)
    rows = math.ceil(panels / columns)
    figure = Plot(figsize=(width * columns, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, n + 1) for n in range(panels)]


def image(figure: Figure, kind: str, dpi: int = 200) -> bytes:
    """A PDF, SVG or PNG file without a date, and with fonts that publishers accept."""
    out = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "symloss"}):
        figure.savefig(out, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return out.getvalue()


def draw(
    traces: Sequence[Trace], kind: str, posteriors: Sequence[str], painter: Painter, ax: Axes | None
) -> Figure:
    """The risk has a panel for each trace. The other kinds have one for all."""
    panels = len(traces) if kind == "risk" else 1
    width = 6.4 if len(posteriors if kind == "risk" else traces) > _BESIDE else 4.2
    labels = [] if kind == "risk" else [trace.label for trace in traces]
    height = 3.6
    if labels and len(labels) <= _BESIDE and _legend_place(labels):  # the legend goes below
        height += 0.22 * sum(1 + _wrapped(x).count("\n") for x in labels)
    figure, axes = new_figure(panels, width, height) if ax is None else (ax.figure, [ax])
    if kind == "risk":
        for panel, trace in zip(axes, traces, strict=True):
            painter.risk(panel, trace, posteriors or ["0.1", "0.3", "0.5", "0.8"])
    elif kind == "optimum":
        painter.optimum(axes[0], traces)
    else:
        painter.posterior(axes[0], traces)
    return figure


def _number(value: Term) -> str:
    """As a decimal, unless the fraction is much shorter."""
    if value.op != "num":
        return show(value)
    ways = show(value), f"{float(value.data):.15g}"
    return min(ways, key=lambda text: len(text) - 3 if "." in text else len(text))


class Painter:
    """Draws on given axes, in one notation."""

    def __init__(self, notation: Notation = USUAL) -> None:
        self.notation = notation

    def symbol(self, term: Term) -> str:
        tex = f"${Typesetter(self.notation).inline(term).tex}$"
        tex = re.sub(r"\\[lr]vert ?", "|", re.sub(r"\\big[lr]", "", tex))
        try:
            MathTextParser("path").parse(tex)
        except ValueError:  # matplotlib knows only a part of TeX
            return plain_math(term, self.notation)
        return tex

    def formula(self, term: Term) -> str:
        """Typeset if it fits on a line, and otherwise as text, which can be broken."""
        fits = Typesetter(self.notation).inline(term).width <= _FORMULA
        return self.symbol(term) if fits else plain_math(term, self.notation)

    def label(self, loss: Loss, own: str | None, values: Mapping[str, str], *, named: bool) -> str:
        """What a legend calls a loss at these values. ``own`` is the user's label for it."""
        if own is None:
            name = one_line(loss.name or loss.formula).replace("$", r"\$")
            if not loss.name and not loss.form:
                name = self.formula(terms_in(definition(loss))[-1])
            fixed = {key: _number(value) for key, value in loss.reading.fixed.items()}
        else:
            name, fixed = one_line(own).replace("$", r"\$"), {}
        parts = [name] if named or own or not values else []
        parts += [f"{self.symbol(var(key))} = {text}" for key, text in {**fixed, **values}.items()]
        return ", ".join(parts)

    def _output_label(self, traces: Sequence[Trace], *, best: bool) -> str:
        outputs = sorted({trace.functions.losses.output for trace in traces})
        first, *other = (starred(x) if best else var(x) for x in outputs)
        return " or ".join(map(self.symbol, [first, *(call("sigmoid", x) for x in other)]))

    def optimum(self, ax: Axes, traces: Sequence[Trace]) -> None:
        squash = any(trace.functions.on_unit for trace in traces)
        p, curves, labels = np.r_[0, _UNIT, 1] if squash else _UNIT, [], []
        for label, functions in traces:
            best = functions.optimum(p)
            curves.append(sigmoid(best) if squash and not functions.on_unit else best)
            is_infinite = np.isinf(curves[-1]).any()
            labels.append(f"{label}, infinite at the edge" if is_infinite else label)
        limits = (0.0, 1.0) if squash else _limits(np.concatenate([x[_BODY] for x in curves]))
        lines = [_broken(p, _pinned(x, limits), limits) for x in curves]
        self._lines(ax, lines, labels, diagonal=squash)
        _frame(ax, (0, 1), limits)
        if not any(np.isfinite(x).sum() > 1 for x in curves):  # so the axis has no scale
            ax.set_yticks(limits, [r"$-\infty$", r"$\infty$"])
        ax.set_xlabel(f"posterior {self.symbol(var('p'))}")
        ax.set_ylabel(f"optimal output {self._output_label(traces, best=True)}")

    def posterior(self, ax: Axes, traces: Sequence[Trace]) -> None:
        squash = any(trace.functions.on_unit for trace in traces)
        lines = []
        for trace in traces:
            low, high = trace.functions.span
            x = trace.functions.optimum(low + (high - low) * _UNIT)
            p = trace.functions.posterior(x)
            lines.append((sigmoid(x) if squash and not trace.functions.on_unit else x, p))
        self._lines(ax, lines, [trace.label for trace in traces], diagonal=squash)
        _frame(
            ax, (0, 1) if squash else _limits(np.concatenate([x[_BODY] for x, _ in lines])), (0, 1)
        )
        ax.set_xlabel(f"output {self._output_label(traces, best=False)}")
        ax.set_ylabel(f"recovered posterior {self.symbol(var('p'))}")

    def risk(self, ax: Axes, trace: Trace, posteriors: Sequence[str]) -> None:
        functions, values = trace.functions, [float(evaluate(p)) for p in posteriors]
        best = functions.optimum(values)
        reach = max([3, *(1.4 * abs(x) for x in best if np.isfinite(x))])
        span = (0.0, 1.0) if functions.on_unit else (-reach, reach)
        x = _UNIT if functions.on_unit else np.linspace(-reach, reach, 401)
        best = np.clip(best, x[0], x[-1])
        risks = [functions.risk(p, x) for p in values]
        lowest = [float(functions.risk(p, best[n : n + 1])[0]) for n, p in enumerate(values)]
        names = [f"{self.symbol(var('p'))} = {p}" for p in posteriors]
        self._lines(ax, [(x, risk) for risk in risks], names)
        for n, point in enumerate(zip(best, lowest, strict=True)):
            ax.plot(
                *point, "o", color=_COLOURS[n % len(_COLOURS)], markeredgecolor="white", zorder=3
            )
        central = np.concatenate([lowest, *(risk[60:-60] for risk in risks)])
        _frame(ax, span, _limits(central, centred=False))
        output = var(functions.losses.output)
        ax.set_xlabel(f"output {self.symbol(output)}")
        caveat = ", up to a constant" if functions.losses.slopes else ""
        ax.set_ylabel(f"risk {self.symbol(risk_of(output))}{caveat}")
        ax.set_title(_wrapped(trace.label), fontsize="medium")

    def _lines(
        self,
        ax: Axes,
        lines: Sequence[tuple[Array, Array]],
        labels: Sequence[str],
        *,
        diagonal: bool = False,
    ) -> None:
        if diagonal:
            ax.axline((0, 0), (1, 1), color="0.8", linewidth=0.8, zorder=1)
        handles = [
            ax.plot(
                *line,
                color=_COLOURS[n % len(_COLOURS)],
                linestyle=_DASHES[n % len(_DASHES)],
                linewidth=1.7,
                label=label,
            )[0]
            for n, (line, label) in enumerate(zip(lines, labels, strict=True))
        ]
        # Passed by name, since a legend would skip a label that starts with an underscore.
        place = _legend_place(labels)
        style = {"edgecolor": "none", "fontsize": "small", **place}
        legend = ax.legend(handles, ["label"] * len(handles), **style)
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(_wrapped(label))
        legend.set_in_layout(bool(place))


def _length(label: str) -> int:
    return len(re.sub(r"\\[A-Za-z]+", "x", re.sub(r"[${}^_]", "", label)))


def _legend_place(labels: Sequence[str]) -> dict[str, Any]:
    """Nothing, for the best place inside the axes."""
    if len(labels) > _BESIDE:
        return {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    if max(map(_length, labels)) > _INSIDE:
        return {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2)}
    return {}


def _wrapped(label: str) -> str:
    """Broken at spaces, but never inside a formula."""
    glued = re.sub(r"(?<!\\)\$.*?\$", lambda found: found[0].replace(" ", "\0"), label)
    width = _LINE + len(label) - _length(label)
    lines = textwrap.wrap(glued, width, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines).replace("\0", " ")


def _limits(values: Array, *, centred: bool = True) -> tuple[float, float]:
    """A range that holds the finite values, and zero too if ``centred``."""
    finite = np.append(values[np.isfinite(values)], [0.0] if centred else [])
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    return (low, high) if high - low > 1e-12 else (low - 1, high + 1)


def _pinned(values: Array, limits: tuple[float, float]) -> Array:
    """With an infinite optimum on the edge of the frame."""
    return np.where(np.isinf(values), np.clip(values, *limits), values)


def _broken(x: Array, y: Array, limits: tuple[float, float]) -> tuple[Array, Array]:
    """With a gap at each jump, which is a step far larger than those on both sides of it."""
    steps = np.abs(np.diff(y))
    beside = np.maximum(np.r_[np.inf, steps[:-1]], np.r_[steps[1:], np.inf])
    jumps = 1 + np.flatnonzero((steps > 0.02 * (limits[1] - limits[0])) & (steps > 12 * beside))
    return np.insert(x, jumps, np.nan), np.insert(y, jumps, np.nan)


def _frame(ax: Axes, across: tuple[float, float], up: tuple[float, float]) -> None:
    for setter, (low, high) in ((ax.set_xlim, across), (ax.set_ylim, up)):
        setter(low - 0.03 * (high - low), high + 0.03 * (high - low))
    ax.spines[["top", "right"]].set_visible(False)
