"""Axes and legends for every plot, and the curves of a loss of classes, drawn with matplotlib."""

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
from symloss.kernel.terms import TRUE, Term, call, substitute, var
from symloss.numeric.arrays import Array, in_floats, logit, sigmoid
from symloss.numeric.evaluation import evaluate
from symloss.numeric.functions import Functions
from symloss.render.text.escaping import one_line
from symloss.render.text.latex import Typesetter, applied, starred
from symloss.render.text.notation import USUAL, Notation
from symloss.render.text.prose import plain_math
from symloss.render.text.statement import risk_of

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.5, 1, 1.5)), (0, (1, 1.2)))
_TAIL = sigmoid(np.linspace(-16, -5.5, 22))
_UNIT = np.concatenate([_TAIL, np.linspace(0.005, 0.995, 396), 1 - _TAIL[::-1]])
_BODY = slice(len(_TAIL), -len(_TAIL))
_BESIDE = 5  # curves, past which the legend goes beside the axes
_INSIDE, _LINE = 30, 46  # characters of a label inside the axes, and of a line of one below them
_OF_ONE_CLASS = " of class 0, with the others equal"
_FEW = 30  # points of a curve that are each marked
_FORMULA = 22  # ems
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


class Trace(NamedTuple):
    """One loss at one setting of its parameters.

    If it is ``of_classes``, the ``functions`` are those of its first class against equal others,
    and ``points`` has rows of a posterior and that class's certified optimum.
    """

    label: str
    functions: Functions
    of_classes: bool = False
    points: Array | None = None

    def optima(self, p: Array) -> tuple[Array, Array]:
        """Posteriors, and the optimum at each that the loss was posed for."""
        if self.points is not None:
            return self.points[:, 0], self.points[:, 1]
        functions = self.functions
        is_posed = in_floats(substitute(functions.losses.posteriors, functions.setting))(p)
        return p, np.where(is_posed, functions.optimum(p), np.nan)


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


def axes_for(
    panels: int, labels: Sequence[str], ax: Axes | None, *, outside: bool = False
) -> tuple[Figure, list[Axes]]:
    """The user's own, or new ones that have room for a legend with these labels."""
    if ax is not None:
        return ax.figure, [ax]
    height = 3.6
    if (
        labels and len(labels) <= _BESIDE and _legend_place(labels, outside=outside)
    ):  # the legend goes below
        height += 0.22 * sum(1 + wrapped(x).count("\n") for x in labels)
    return new_figure(panels, 6.4 if len(labels) > _BESIDE else 4.2, height)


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

    def text(self, words: str) -> str:
        """A user's own words, in which no dollar starts a formula."""
        return one_line(words).replace("$", r"\$")

    def valuation(self, fixed: Mapping[str, Term], values: Mapping[str, str]) -> list[str]:
        texts = {name: _number(value) for name, value in fixed.items()} | dict(values)
        return [f"{self.symbol(var(name))} = {text}" for name, text in texts.items()]

    def _posterior_label(self, traces: Sequence[Trace]) -> str:
        others = _OF_ONE_CLASS if any(x.of_classes for x in traces) else ""
        return f"posterior {self.symbol(var('p'))}{others}"

    def _output_label(self, traces: Sequence[Trace], *, best: bool) -> str:
        outputs = sorted({trace.functions.losses.output for trace in traces})
        first, *other = (starred(x) if best else var(x) for x in outputs)
        return " or ".join(map(self.symbol, [first, *(call("sigmoid", x) for x in other)]))

    def optimum(self, ax: Axes, traces: Sequence[Trace]) -> None:
        squash = any(trace.functions.on_unit for trace in traces)
        grid = np.r_[0, _UNIT, 1] if squash else _UNIT
        optima, labels = [], []
        for trace in traces:
            p, best = trace.optima(grid)
            optima.append((p, sigmoid(best) if squash and not trace.functions.on_unit else best))
            is_infinite = np.isinf(optima[-1][1]).any()
            labels.append(f"{trace.label}, infinite at the edge" if is_infinite else trace.label)
        curves = [best[(p > 0.004) & (p < 0.996)] for p, best in optima]
        limits = (0.0, 1.0) if squash else limits_of(np.concatenate(curves))
        lines = [broken(p, _pinned(best, limits), limits) for p, best in optima]
        self.lines(ax, lines, labels, diagonal=squash)
        frame(ax, (0, 1), limits)
        if not any(np.isfinite(x).sum() > 1 for x in curves):  # so the axis has no scale
            ax.set_yticks(limits, [r"$-\infty$", r"$\infty$"])
        ax.set_xlabel(self._posterior_label(traces))
        ax.set_ylabel(f"optimal output {self._output_label(traces, best=True)}")

    def posterior(self, ax: Axes, traces: Sequence[Trace]) -> None:
        squash = any(trace.functions.on_unit for trace in traces)
        lines = []
        for trace in traces:
            if trace.points is None:
                low, high = trace.functions.span
                x = trace.functions.optimum(low + (high - low) * _UNIT)
                p = trace.functions.posterior(x)
            else:
                p, x = trace.points.T
            lines.append((sigmoid(x) if squash and not trace.functions.on_unit else x, p))
        self.lines(ax, lines, [trace.label for trace in traces], diagonal=squash)
        outputs = np.concatenate([x[_BODY] if len(x) == len(_UNIT) else x for x, _ in lines])
        frame(ax, (0, 1) if squash else limits_of(outputs), (0, 1))
        ax.set_xlabel(f"output {self._output_label(traces, best=False)}")
        ax.set_ylabel(f"recovered {self._posterior_label(traces)}")

    def loss(self, ax: Axes, traces: Sequence[Trace]) -> None:
        """That of a positive example, and thinly a negative one's unless that is its mirror."""
        squash = any(trace.functions.on_unit for trace in traces)
        x = _UNIT if squash else np.linspace(-3, 3, 401)
        ones, zeros = [], []
        for functions in (trace.functions for trace in traces):
            outputs = logit(x) if squash and not functions.on_unit else x
            ones.append(functions.risk(1, outputs))
            zeros.append(functions.risk(0, outputs))
        self.lines(ax, [(x, one) for one in ones], [trace.label for trace in traces])
        is_mirrored = np.allclose(ones, np.flip(zeros, axis=1), atol=1e-6, equal_nan=True)
        for n, zero in enumerate([] if is_mirrored else zeros):
            ax.plot(x, zero, color=COLOURS[n % len(COLOURS)], linewidth=0.6)
        drawn = np.array(ones if is_mirrored else ones + zeros)[:, 40:-40]
        low, high = limits_of(drawn.ravel(), centred=False)
        typical = float(np.nanmedian(np.nanmax(drawn, axis=1)))  # one steep loss hides no other
        frame(ax, (x[0], x[-1]), (low, min(high, 2 * typical - low) if typical > low else high))
        of_classes = any(trace.of_classes for trace in traces)
        others = _OF_ONE_CLASS if of_classes else ""
        ax.set_xlabel(f"output {self._output_label(traces, best=False)}{others}")
        own, other = (
            ("class 0", "the others")
            if of_classes
            else (f"{self.symbol(var('y'))} = {y}" for y in (1, 0))
        )
        caveat = ", up to a constant" if any(x.functions.losses.slopes for x in traces) else ""
        ax.set_ylabel(f"loss for {own}{'' if is_mirrored else f' (thin: {other})'}{caveat}")

    def psi(self, ax: Axes, traces: Sequence[Trace]) -> None:
        t, lines = np.linspace(0, 0.999, 400), []
        for functions in (trace.functions for trace in traces):
            bound = functions.terms.get("regret_bound") or functions.terms["regret_at_least"]
            lines.append((t, in_floats(substitute(bound, functions.setting))(t).astype(float)))
        self.lines(ax, lines, [trace.label for trace in traces])
        frame(ax, (0, 1), limits_of(np.concatenate([psi for _, psi in lines])))
        ax.set_xlabel(f"excess error rate {self.symbol(var('t'))}")
        ax.set_ylabel(f"least excess risk {self.symbol(applied('psi', var('t')))}")

    def risk(self, ax: Axes, trace: Trace, posteriors: Sequence[str]) -> None:
        functions, values = trace.functions, [float(evaluate(p)) for p in posteriors]
        if functions.losses.posteriors is not TRUE:  # so its formulas may not hold at these
            functions = Functions(
                functions.losses, {}, {k: show(x) for k, x in functions.setting.items()}
            )
        best = functions.optimum(values)
        reach = max([3, *(1.4 * abs(x) for x in best if np.isfinite(x))])
        span = (0.0, 1.0) if functions.on_unit else (-reach, reach)
        x = _UNIT if functions.on_unit else np.linspace(-reach, reach, 401)
        best = np.clip(best, x[0], x[-1])
        risks = [functions.risk(p, x) for p in values]
        lowest = [float(functions.risk(p, best[n : n + 1])[0]) for n, p in enumerate(values)]
        names = [f"{self.symbol(var('p'))} = {p}" for p in posteriors]
        self.lines(ax, [(x, risk) for risk in risks], names)
        for n, point in enumerate(zip(best, lowest, strict=True)):
            ax.plot(*point, "o", color=COLOURS[n % len(COLOURS)], markeredgecolor="white", zorder=3)
        central = np.concatenate([lowest, *(risk[60:-60] for risk in risks)])
        frame(ax, span, limits_of(central, centred=False))
        output = var(functions.losses.output)
        others = _OF_ONE_CLASS if trace.of_classes else ""
        ax.set_xlabel(f"output {self.symbol(output)}{others}")
        caveat = ", up to a constant" if functions.losses.slopes else ""
        ax.set_ylabel(f"risk {self.symbol(risk_of(output))}{caveat}")
        ax.set_title(wrapped(trace.label), fontsize="medium")

    def lines(
        self,
        ax: Axes,
        lines: Sequence[tuple[Array, Array]],
        labels: Sequence[str],
        *,
        diagonal: bool = False,
        outside: bool = False,
    ) -> None:
        """With a legend, if there are labels. It is ``outside`` the axes if asked, or if long."""
        if diagonal:
            ax.axline((0, 0), (1, 1), color="0.8", linewidth=0.8, zorder=1)
        handles = [
            ax.plot(
                *line,
                color=COLOURS[n % len(COLOURS)],
                linestyle=_DASHES[n % len(_DASHES)],
                linewidth=1.7,
                marker="." if 2 < len(line[0]) < _FEW else None,
                label=labels[n] if labels else "",
            )[0]
            for n, line in enumerate(lines)
        ]
        if not labels:
            return
        # Passed by name, since a legend would skip a label that starts with an underscore.
        place = _legend_place(labels, outside=outside)
        style = {"edgecolor": "none", "fontsize": "small", **place}
        legend = ax.legend(handles, ["label"] * len(handles), **style)
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(wrapped(label))
        legend.set_in_layout(bool(place))


def _length(label: str) -> int:
    return len(re.sub(r"\\[A-Za-z]+", "x", re.sub(r"[${}^_]", "", label)))


def _legend_place(labels: Sequence[str], *, outside: bool) -> dict[str, Any]:
    """Nothing, for the best place inside the axes."""
    if len(labels) > _BESIDE:
        return {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    if outside or max(map(_length, labels)) > _INSIDE:
        return {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2)}
    return {}


def wrapped(label: str) -> str:
    """Broken at spaces, but never inside a formula."""
    glued = re.sub(r"(?<!\\)\$.*?\$", lambda found: found[0].replace(" ", "\0"), label)
    width = _LINE + len(label) - _length(label)
    lines = textwrap.wrap(glued, width, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines).replace("\0", " ")


def limits_of(values: Array, *, centred: bool = True) -> tuple[float, float]:
    """A range that holds the finite values, and zero too if ``centred``."""
    finite = np.append(values[np.isfinite(values)], [0.0] if centred else [])
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    return (low, high) if high - low > 1e-12 else (low - 1, high + 1)


def _pinned(values: Array, limits: tuple[float, float]) -> Array:
    """With an infinite optimum on the edge of the frame."""
    return np.where(np.isinf(values), np.clip(values, *limits), values)


def broken(x: Array, y: Array, limits: tuple[float, float]) -> tuple[Array, Array]:
    """With a gap at each jump, which is a step far larger than those on both sides of it."""
    steps = np.abs(np.diff(y))
    beside = np.maximum(np.r_[np.inf, steps[:-1]], np.r_[steps[1:], np.inf])
    jumps = 1 + np.flatnonzero((steps > 0.02 * (limits[1] - limits[0])) & (steps > 12 * beside))
    return np.insert(x, jumps, np.nan), np.insert(y, jumps, np.nan)


def frame(ax: Axes, across: tuple[float, float], up: tuple[float, float]) -> None:
    for setter, (low, high) in ((ax.set_xlim, across), (ax.set_ylim, up)):
        setter(low - 0.03 * (high - low), high + 0.03 * (high - low))
    ax.spines[["top", "right"]].set_visible(False)
